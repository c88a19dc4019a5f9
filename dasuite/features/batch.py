"""Extracting many recordings, on all workers and through the cache."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.console import Reporter
from dasuite.features.cache import FeatureCache
from dasuite.features.clip import ClipFeatures, clip_features
from dasuite.features.extractor import Extractor, Recording
from dasuite.workers import WorkerDied, Workers


def _priority(recording: Recording) -> tuple[bool, int]:
    """Sort the largest files first, so that no worker is left alone with one at the end."""
    return not recording.extractor.goes_first, -recording.path.stat().st_size


@dataclass(frozen=True)
class BatchExtractor:
    """Runs the extractors of many recordings, under one set of settings."""

    settings: Extraction
    workers: Workers
    reporter: Reporter

    def __call__(self, recordings: Iterable[Recording]) -> dict[Recording, ClipFeatures]:
        with closing(FeatureCache()) as cache:
            return self._extract(cache, recordings)

    def sequences(
        self, recordings: Sequence[Recording | None]
    ) -> Iterator[tuple[dict[str, np.ndarray], str]]:
        """Yield each recording's frames, one clip at a time, or the reason why it has none."""
        with closing(FeatureCache()) as cache:
            keys = cache.keys(filter(None, recordings), self.settings)
            clips = self._extract(cache, keys)
            for index, recording in enumerate(recordings):
                if recording is None:
                    yield {}, "no recording"
                    continue
                key, clip = keys[recording], clips[recording]
                if not clip.lacking and (stored := cache.get(key, with_sequences=True)):
                    clip = stored
                elif not clip.lacking:
                    # Later entries may be damaged too, so all the workers extract them now.
                    rest = filter(None, recordings[index:])
                    clips |= self._extract(cache, rest, with_sequences=True)
                    clip = cache.get(key, with_sequences=True) or clips[recording]
                if clip.lacking:
                    yield {}, next(iter(clip.lacking.values()))
                else:
                    yield dict(np.load(io.BytesIO(clip.sequences), allow_pickle=False)), ""

    def _extract(
        self, cache: FeatureCache, recordings: Iterable[Recording], with_sequences: bool = False
    ) -> dict[Recording, ClipFeatures]:
        """Cache each result as it comes, so that an interrupted extraction goes on from there."""
        keys = cache.keys(recordings, self.settings)
        stored = ((key, cache.get(key, with_sequences)) for key in set(keys.values()))
        clips = {key: replace(clip, sequences=b"") for key, clip in stored if clip}
        missing = {key: recording for recording, key in keys.items() if key not in clips}
        needed = {recording.extractor.name: recording.extractor for recording in missing.values()}
        for extractor in needed.values():
            extractor.prepare(self.settings)
        with self.reporter.progress("Extracting features", len(missing)) as advance:
            for key, clip in self._results(missing, needed.values()):
                extractor = missing[key].extractor
                if isinstance(clip, WorkerDied):
                    clip = ClipFeatures.without(extractor, str(clip), cacheable=False)
                if clip.cacheable and extractor.revision is not None:
                    cache.put(key, clip)
                clips[key] = replace(clip, sequences=b"")
                advance(1)
        return {recording: clips[key] for recording, key in keys.items()}

    def _results(
        self, recordings: dict[str, Recording], extractors: Collection[Extractor]
    ) -> Iterator[tuple[str, ClipFeatures | WorkerDied]]:
        """Views that can use GPUs run by themselves, so that the others keep all the cores."""

        def run(group: Iterable[Extractor]) -> Iterator[tuple[str, ClipFeatures | WorkerDied]]:
            # Workers on other machines must load the same revision of a model as this one would.
            settings = {extractor.name: extractor.pinned(self.settings) for extractor in group}
            for key, recording in sorted(recordings.items(), key=lambda item: _priority(item[1])):
                if (view := recording.extractor.name) in settings:
                    self.workers.submit(key, clip_features, recording, settings[view])
            return self.workers.results()

        yield from run(extractor for extractor in extractors if not extractor.count_gpus)
        for extractor in extractors:
            if extractor.count_gpus:
                with self.workers.borrowing_gpus(extractor.count_gpus):
                    yield from run([extractor])
