"""Many recordings to clip vectors, on all workers and through the cache."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.console import Reporter
from dasuite.features.cache import open_cache
from dasuite.features.clip import ClipFeatures, clip_features
from dasuite.features.face.models import fetch_models
from dasuite.features.frames import Recording
from dasuite.workers import WorkerDied, Workers


def _turn(recording: Recording) -> tuple[bool, int]:
    """IS09 takes a recording whole, so it goes first, while the workers are still small. Then the
    largest, so that no worker is left alone with one at the end."""
    return recording.kind != "is09", -recording.path.stat().st_size


@dataclass(frozen=True)
class Extractor:
    settings: Extraction
    workers: Workers
    reporter: Reporter

    def __call__(self, recordings: Iterable[Recording]) -> dict[Recording, ClipFeatures]:
        """Each result is cached as it comes, so an interrupted extraction goes on from there."""
        with open_cache() as cache:
            keys = {recording: cache.key(recording, self.settings) for recording in recordings}
            found = {key: clip for key in set(keys.values()) if (clip := cache.get(key))}
            missing = {key: recording for recording, key in keys.items() if key not in found}
            if any(recording.kind == "mediapipe" for recording in missing.values()):
                fetch_models()
            for key in sorted(missing, key=lambda key: _turn(missing[key])):
                self.workers.submit(key, clip_features, missing[key], self.settings)
            with self.reporter.progress("Extracting features", len(missing)) as advance:
                for key, clip in self.workers.results():
                    if isinstance(clip, WorkerDied):
                        clip = ClipFeatures.without(missing[key].kind, str(clip), lasting=False)
                    if clip.lasting:
                        cache.put(key, clip)
                    found[key] = replace(clip, sequences=b"")
                    advance(1)
        return {recording: found[key] for recording, key in keys.items()}

    def sequences(
        self, recordings: Sequence[Recording | None]
    ) -> Iterator[tuple[dict[str, np.ndarray], str]]:
        """Each recording's frames, one clip in memory at a time, or the reason why it has none."""
        found = self(filter(None, recordings))
        with open_cache() as cache:
            for recording in recordings:
                if recording is None:
                    yield {}, "no recording"
                elif lacking := found[recording].lacking:
                    yield {}, next(iter(lacking.values()))
                else:
                    yield cache.sequences(cache.key(recording, self.settings)), ""
