"""The views `audio`, `egemaps` and `mfcc`: 58 cues, by openSMILE."""

from collections.abc import Collection

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features import smile_files
from dasuite.features.cues import EGEMAPS, MFCC, VIEWS
from dasuite.features.extractor import Extractor, Reading, Recording
from dasuite.text import listing


class Audio(Extractor):
    name, revision = "audio", 1
    columns = ("audio", "video", "opensmile")
    packages = ("av", "opensmile", "tsfresh")
    depends_on = ("calculators",)
    cues = VIEWS["audio"]

    def offered(
        self, filled: Collection[str], asked: Collection[str], settings: Extraction
    ) -> list[str]:
        # An openSMILE file may hold anything, so its cues are looked for only on request.
        wanted = "audio" in filled or "video" in filled or any(v in asked for v in self.views)
        return self.cue_features(settings) if wanted else []

    def extract(self, recording: Recording, settings: Extraction) -> Reading:
        if recording.column == "opensmile":
            return self._from_file(recording)
        from dasuite.features import smile

        signal = smile.read_signal(recording)
        egemaps = smile.descriptors(smile.EGEMAPS, signal)
        mfcc = smile.descriptors(smile.MFCC, signal)
        # HTK's order puts MFCC 0 after 12 in each of the three groups.
        mfcc = np.roll(mfcc.reshape(len(mfcc), 3, 13), 1, axis=2).reshape(len(mfcc), 39)
        rest = {cue: index for index, cue in enumerate(MFCC) if cue not in EGEMAPS}
        return Reading({EGEMAPS: egemaps, tuple(rest): mfcc[:, list(rest.values())]})

    def _from_file(self, recording: Recording) -> Reading:
        header = smile_files.columns(recording.path)
        present = tuple(cue for cue in self.cues if cue in header)
        frames = smile_files.frames(recording, present)
        absent = [cue for cue in self.cues if cue not in header]
        lacking = dict.fromkeys(absent, f"the openSMILE file lacks {listing(absent, 2)}")
        return Reading({present: frames} if present else {}, lacking)
