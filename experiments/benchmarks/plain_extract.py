"""The peers for extraction: pandas or openSMILE, then tsfresh, each used as its docs show.

Usage: plain_extract.py CORPUS.csv openface|audio
"""

import sys
from pathlib import Path

import pandas as pd
import tsfresh

MFCC_CONFIG = Path(__file__).parents[2] / "dasuite" / "features" / "mfcc.conf"
CORRIDORS = [(0, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1), (0.2, 0.8), (0, 1)]
CALCULATORS = {
    "mean": None,
    "standard_deviation": None,
    "agg_autocorrelation": [{"f_agg": name, "maxlag": 40} for name in ("mean", "median", "var")],
    "change_quantiles": [{"ql": a, "qh": b, "isabs": True, "f_agg": "mean"} for a, b in CORRIDORS],
}


def face_frames(files: pd.Series) -> list[pd.DataFrame]:
    clips = [pd.read_csv(file).query("success == 1").assign(id=file) for file in files]
    return [pd.concat(clips).filter(regex=r"^(id$|gaze|pose|AU.*_r)").fillna(0)]


def sound_frames(files: pd.Series) -> list[pd.DataFrame]:
    import opensmile

    sets = [("eGeMAPSv01b", opensmile.FeatureLevel.LowLevelDescriptors), (str(MFCC_CONFIG), "lld")]
    smiles = [
        opensmile.Smile(getattr(opensmile.FeatureSet, name, name), level) for name, level in sets
    ]
    tables = [smile.process_files(files).droplevel(["start", "end"]) for smile in smiles]
    tables[1] = tables[1].drop(columns=tables[1].columns[:4])  # MFCC 1-4 count once
    return [table.rename_axis("id").reset_index() for table in tables]


if __name__ == "__main__":
    table, column = sys.argv[1:3]
    read = face_frames if column == "openface" else sound_frames
    features = [
        tsfresh.extract_features(frames, column_id="id", default_fc_parameters=CALCULATORS)
        for frames in read(pd.read_csv(table)[column])
    ]
    pd.concat(features, axis=1).to_parquet("features.parquet")
