"""Many recordings to clip vectors, on all workers and through the cache."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass

from dasuite.config.extraction import Extraction
from dasuite.console import Reporter
from dasuite.features.cache import FeatureCache
from dasuite.features.clip import ClipFeatures, clip_features
from dasuite.features.frames import Recording
from dasuite.workers import WorkerDied, Workers


@dataclass(frozen=True)
class Extractor:
    settings: Extraction
    workers: Workers
    reporter: Reporter

    def __call__(self, recordings: Iterable[Recording]) -> dict[Recording, ClipFeatures]:
        with closing(FeatureCache()) as cache:
            keys = {recording: cache.key(recording, self.settings) for recording in recordings}
            found = {key: clip for key in set(keys.values()) if (clip := cache.get(key))}
            missing = {key: recording for recording, key in keys.items() if key not in found}
            # The largest go first, so that no worker is left alone with one at the end.
            for key in sorted(missing, key=lambda key: -missing[key].path.stat().st_size):
                self.workers.submit(key, clip_features, missing[key], self.settings)
            with self.reporter.progress("Extracting features", len(missing)) as advance:
                for key, clip in self.workers.results():
                    if isinstance(clip, WorkerDied):
                        found[key] = ClipFeatures.without(missing[key].modality, str(clip))
                    else:
                        found[key] = clip
                        cache.put(key, clip)
                    advance(1)
        return {recording: found[key] for recording, key in keys.items()}
