"""The view `opensmile`, which reads a file's row for the clip or summarises its frames."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Self

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.features import smile_files
from dasuite.features.attributes import attribute_names, summarise
from dasuite.features.extractor import Extractor, Recording

_CLIPS_TO_ASK = 20


class OpenSmile(Extractor):
    name, revision = "opensmile", 1
    columns = ("opensmile",)
    packages = ("tsfresh",)
    depends_on = ("calculators",)

    def __init__(self, header: Sequence[str] = (), by_frame: bool = False) -> None:
        self.header, self.by_frame = header, by_frame

    def for_recordings(self, recordings: Iterable[Recording]) -> Self:
        """Take the columns that all files should have from the first that can be read."""
        faults = []
        for path, clips in itertools.groupby(recordings, lambda recording: recording.path):
            try:
                by_frame = all(map(smile_files.has_frames, itertools.islice(clips, _CLIPS_TO_ASK)))
                return type(self)(smile_files.columns(path), by_frame)
            except InputError as fault:
                faults.append(fault)
        raise faults[0]

    def offered(
        self, filled: Collection[str], asked: Collection[str], settings: Extraction
    ) -> list[str]:
        return self.named_features(settings)

    def feature_names(self, settings: Extraction) -> Sequence[str]:
        if not self.by_frame:
            return self.header
        attributes = attribute_names(settings.calculators)
        return [f"{column}__{attribute}" for column in self.header for attribute in attributes]

    def extract(self, recording: Recording, settings: Extraction) -> np.ndarray:
        if not self.by_frame:
            return smile_files.clip_values(recording, self.header)
        frames = smile_files.frames(recording, self.header)
        return summarise(frames, settings.calculators)[1].ravel()
