"""Following every large face through a clip, and then choosing one person's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PIL import Image

from dasuite.features.face import geometry, layout
from dasuite.features.face.networks import Networks, Region

_MOST_FACES = 3
_SECONDS_BETWEEN_SEARCHES = 1.0
_SAME_PLACE = 0.35  # in sides of a face's region
_SMALLEST_RIVAL = 0.6  # of the largest face's size


class Sighting(NamedTuple):
    time: float
    cues: np.ndarray
    landmarks: np.ndarray
    shape: np.ndarray
    crop: np.ndarray


@dataclass
class Track:
    """One face over an unbroken run of frames."""

    first: Region
    last: Region
    weight: float = 0.0
    sightings: list[Sighting] = field(default_factory=list)

    def meets(self, other: "Track") -> bool:
        ours, theirs = self.sightings, other.sightings
        return ours[0].time <= theirs[-1].time and theirs[0].time <= ours[-1].time

    def offset(self, other: "Track") -> float:
        """The distance between the two where one ends and the other begins."""
        earlier, later = sorted((self, other), key=lambda track: track.sightings[0].time)
        return earlier.last.offset(later.first)


def follow(pictures: Iterable[tuple[float, Image.Image]], networks: Networks) -> list[Track]:
    tracks: list[Track] = []
    active: list[Track] = []
    searched = -np.inf
    for time, picture in pictures:
        known, active = active, []
        for track in known:
            if _extend(track, time, picture, networks, active):
                active.append(track)
        due = time - searched >= _SECONDS_BETWEEN_SEARCHES - 1e-6
        searched = time if due else searched
        if due or len(active) < max(1, len(known)):
            for region in _candidates(picture, networks, active, tracks[-1:], due):
                smallest = _SMALLEST_RIVAL * max((t.last.size for t in active), default=0)
                track = Track(region, region)
                is_new = all(region.offset(other.last) > _SAME_PLACE for other in active)
                room = len(active) < _MOST_FACES or region.size > max(t.last.size for t in active)
                wanted = is_new and room and region.size >= smallest
                if wanted and _extend(track, time, picture, networks, active):
                    active.append(track)
                    tracks.append(track)
    return tracks


def _candidates(
    picture: Image.Image, networks: Networks, active: list[Track], lost: list[Track], due: bool
) -> Iterator[Region]:
    """Where a face may be. The costlier searches run only while `active` stays empty."""
    yield from networks.detect(picture)
    if not active:
        yield from (track.last for track in lost)
    if not active and due:
        yield from networks.detect_small(picture)


def _extend(
    track: Track, time: float, picture: Image.Image, networks: Networks, others: list[Track]
) -> bool:
    region = track.last
    # A face that has moved is off the centre of its old region, and its mesh is then fitted again.
    for _ in range(2):
        if (fitted := networks.mesh(picture, region)) is None:
            return False
        mesh = fitted
        used, region = region, Region.around(mesh)
        if region.offset(used) < 0.06 and abs(region.side / used.side - 1) < 0.12:
            break
    if any(region.offset(other.last) < _SAME_PLACE / 2 for other in others):
        return False
    landmarks = mesh[layout.LANDMARKS_68, :2]
    crop, shape = geometry.align(picture, landmarks, networks.average_face)
    pose = geometry.gaze_and_pose(mesh, networks.average_face, picture.size)
    cues = np.r_[networks.expression(mesh), pose]
    on_picture = (landmarks / picture.size).astype(np.float32)
    track.sightings.append(Sighting(time, cues, on_picture, shape.astype(np.float32), crop))
    track.last = region
    track.weight += region.size**2
    return True


def main_face(tracks: list[Track]) -> list[Sighting]:
    """The face that fills most of the clip, joined across the frames where it was lost.

    A track seen together with that face is someone else, and so is one that takes up where such a
    person was last seen. Nobody is recognised, so a cut to another person goes unnoticed.
    """
    chosen: list[Track] = []
    others: list[Track] = []
    for track in sorted(tracks, key=lambda track: -track.weight):
        if any(map(track.meets, chosen)):
            others.append(track)
        else:
            chosen.append(track)

    def is_someone_else(track: Track) -> bool:
        to_others = min(map(track.offset, others), default=np.inf)
        return to_others < min(_SAME_PLACE, track.offset(chosen[0]))

    kept = chosen[:1] + [track for track in chosen[1:] if not is_someone_else(track)]
    return sorted((s for track in kept for s in track.sightings), key=lambda s: s.time)
