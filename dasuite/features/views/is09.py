"""The view `is09`: the 384 functionals of the INTERSPEECH 2009 Emotion Challenge."""

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features import smile_files
from dasuite.features.extractor import Extractor, Recording

_DESCRIPTORS = (
    "pcm_RMSenergy_sma{}",
    *(f"pcm_fftMag_mfcc_sma{{}}[{order}]" for order in range(1, 13)),
    *("pcm_zcr_sma{}", "voiceProb_sma{}", "F0_sma{}"),
)
_FUNCTIONALS = (
    *("max", "min", "range", "maxPos", "minPos", "amean"),
    *("linregc1", "linregc2", "linregerrQ", "stddev", "skewness", "kurtosis"),
)


class IS09(Extractor):
    name, revision = "is09", 1
    columns = ("audio", "video", "opensmile")
    packages = ("av", "opensmile")
    goes_first = True  # openSMILE takes the recording whole.

    def feature_names(self, settings: Extraction) -> list[str]:
        return [
            f"{descriptor.format(delta)}_{functional}"
            for delta in ("", "_de")
            for descriptor in _DESCRIPTORS
            for functional in _FUNCTIONALS
        ]

    def extract(self, recording: Recording, settings: Extraction) -> np.ndarray:
        if recording.column == "opensmile":
            return smile_files.clip_values(recording, self.feature_names(settings))
        from dasuite.features import smile

        return smile.functionals(smile.FeatureSet.IS09, smile.read_signal(recording))
