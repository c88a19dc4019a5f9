"""The view `opensmile`, which reads a file's row for the clip or summarises its frames."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.errors import InputError
from dasuite.features import smile_files
from dasuite.features.attributes import attribute_names, summarise
from dasuite.features.extractor import Extractor, Recording


class OpenSmile(Extractor):
    name, revision = "opensmile", 1
    columns = ("opensmile",)
    packages = ("tsfresh",)
    depends_on = ("calculators",)

    def __init__(self, header: Sequence[str] = (), by_frame: bool = False) -> None:
        self.header, self.by_frame = header, by_frame

    def for_files(self, files: Iterable[Path]) -> Self:
        """Take the columns that all files should have from the first that can be read."""
        faults = []
        for path in files:
            try:
                return type(self)(smile_files.columns(path), smile_files.has_frames(path))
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
