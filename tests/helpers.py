import copy
import io
import os
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dasuite
from dasuite.console import Reporter
from dasuite.corpora.simulate import simulate_pair
from dasuite.features import cues
from dasuite.planning.plan import plan_sweep
from dasuite.workers import Workers

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("DASUITE_DATA", ROOT.parent / "shared" / "data"))
SMALL_SA = {"method": "sa", "params": {"dim": [2, 3], "k": [1, 3, 5]}}
SMALL_DANN = {
    "method": "dann",
    "view": "audio+visual",
    "params": {"feature_dim": [8, 12], "epochs": 3, "lambda": 0.1},
}


def needs(folder):
    return pytest.mark.skipif(not (DATA / folder).exists(), reason=f"{DATA / folder} is absent")


def small_pair(clips=40, **options):
    return simulate_pair(clips, {"audio": 8, "visual": 6}, **options)


def config_for(source=None, target=None, **keys):
    """Write two tables into the current folder, and return a sweep of them."""
    usual = small_pair()
    (usual[0] if source is None else source).to_csv("source.csv", index=False)
    (usual[1] if target is None else target).to_csv("target.csv", index=False)
    corpora = {"source": "source.csv", "target": "target.csv"}
    return {"name": "test", **corpora, "studies": [SMALL_SA]} | keys


def planned(config):
    """Each study's plan, and its source and target."""
    with Workers(0) as workers:
        plans = plan_sweep(dasuite.SweepConfig.load(config), workers, Reporter(quiet=True))
        return [(plan, plan.objective.domains.get()) for plan in plans]


def refusal(config):
    with pytest.raises(dasuite.InputError) as caught:
        planned(config)
    return str(caught.value)


def artifact(result, run_id, name="predictions.csv"):
    return pd.read_csv(io.BytesIO(result.store.read(run_id, name)))


def runs(result, kind):
    from mlflow import MlflowClient

    client = MlflowClient(result.store.location.uri)
    return client.search_runs([result.experiment_id], f"tags.`dasuite.kind` = '{kind}'")


def command(*words):
    return [sys.executable, "-m", "dasuite", *map(str, words)]


def cli(*words):
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=300)


def voice(pitch=150, seconds=1.0, rate=16_000, seed=0):
    """A simulated vowel."""
    time = np.arange(int(seconds * rate)) / rate
    harmonics = sum(np.sin(2 * np.pi * pitch * n * time) / n for n in range(1, 12))
    return 0.2 * harmonics + 0.002 * np.random.default_rng(seed).normal(size=len(time))


def write_wav(path, signal, rate=16_000):
    samples = np.atleast_2d(signal)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(samples), 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(samples.T * 32767).astype("<i2").tobytes())
    return Path(path)


def openface_frames(fps=30, seconds=4, seed=0):
    """Simulated OpenFace output: each cue is a slow wave, the same at any frame rate."""
    time = np.arange(round(fps * seconds)) / fps
    phases = np.random.default_rng(seed).uniform(0, 6, len(cues.VIEWS["visual"]))
    waves = {c: np.sin(2 * time + p) + p for c, p in zip(cues.VIEWS["visual"], phases, strict=True)}
    about = {"frame": np.arange(len(time)) + 1, "face_id": 0, "timestamp": time.round(3)}
    return pd.DataFrame({**about, "confidence": 0.98, "success": 1, **waves})


def write_recordings(name, clips=12, offset=0):
    """A corpus of simulated sound and OpenFace files, in which `high` voices are higher."""
    Path(name).mkdir()
    rows = []
    for clip in range(clips):
        label, seed = ("low", "high")[clip % 2], clip + offset
        write_wav(f"{name}/{clip}.wav", voice(110 + 90 * (clip % 2) + seed, 0.5, seed=seed))
        openface_frames(seconds=2, seed=seed).to_csv(f"{name}/{clip}.csv", index=False)
        rows.append([label, f"s{clip // 2}", "007", f"{clip}.wav", f"{clip}.csv"])
    table = pd.DataFrame(rows, columns=["label", "speaker", "room", "audio", "openface"])
    table.to_csv(f"{name}/corpus.csv", index=False)
    return Path(name, "corpus.csv")


def restored(model):
    """A fitted estimator whose pipeline has been through the arrays that an export stores."""
    state = model.pipeline_.state()
    assert all(array.dtype != object for array in state.values())
    again = copy.copy(model)
    again.pipeline_ = model.pipeline(model._views()).restore(state)
    return again


def network_of(model):
    return model.pipeline_._fitted[-1][0]


def architecture_of(model):
    return network_of(model).feed(network_of(model).dictionary_).architecture
