"""Following every large face through a clip, and then choosing one person's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from dasuite.features.cues import STAND_IN_VIEWS
from dasuite.features.face import geometry, layout
from dasuite.features.face.networks import Networks, Region

_MOST_FACES = 3
_SECONDS_BETWEEN_SEARCHES = 0.4
_SAME_FACE_OFFSET = 0.35  # Regions nearer than this, by `Region.offset`, hold one face.
_SMALLEST_SHARE = 0.6  # A face below this share of the largest one's size is not followed.

_SIGHTING = np.dtype(
    [
        ("time", float),
        ("cues", float, len(STAND_IN_VIEWS["visual"])),
        ("landmarks", np.float32, (68, 2)),
        ("shape", np.float32, (68, 2)),
        ("texture", np.uint8, (layout.CROP_SIZE, layout.CROP_SIZE)),
    ]
)


@dataclass
class Track:
    """One face over an unbroken run of frames."""

    first: Region
    last: Region
    weight: float = 0.0
    times: list[float] = field(default_factory=list)
    # Many small arrays between large pictures would fragment the heap, by 65 KB a frame.
    sightings: bytearray = field(default_factory=bytearray)

    def overlaps(self, other: "Track") -> bool:
        return not set(self.times).isdisjoint(other.times)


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
                smallest = _SMALLEST_SHARE * max((t.last.size for t in active), default=0)
                track = Track(region, region)
                is_new = all(region.offset(other.last) > _SAME_FACE_OFFSET for other in active)
                room = len(active) < _MOST_FACES or region.size > max(t.last.size for t in active)
                wanted = is_new and room and region.size >= smallest
                if wanted and _extend(track, time, picture, networks, active):
                    active.append(track)
                    tracks.append(track)
    return tracks


def _candidates(
    picture: Image.Image, networks: Networks, active: list[Track], lost: list[Track], due: bool
) -> Iterator[Region]:
    """Yield regions that may hold a face. The costlier searches run only if `active` is empty."""
    yield from networks.detect(picture)
    if not active:
        yield from (track.last for track in lost)
    if not active and due:
        yield from networks.detect_small(picture)


def _extend(
    track: Track, time: float, picture: Image.Image, networks: Networks, others: list[Track]
) -> bool:
    """Add this picture to a track, unless its face is gone or another track has it."""
    region = track.last
    # A face that has moved is off the centre of its old region, and its mesh is then fitted again.
    for _ in range(2):
        if (fitted := networks.mesh(picture, region)) is None:
            return False
        mesh = fitted
        used, region = region, Region.around(mesh)
        if region.offset(used) < 0.06 and abs(region.side / used.side - 1) < 0.12:
            break
    if any(region.offset(other.last) < _SAME_FACE_OFFSET / 2 for other in others):
        return False
    landmarks = mesh[layout.LANDMARKS_68, :2]
    crop, shape = geometry.align(picture, landmarks, networks.average_face)
    pose = geometry.gaze_and_pose(mesh, networks.average_face, picture.size)
    cues = np.r_[networks.expression(mesh), pose]
    sighting = time, cues, landmarks / picture.size, shape, crop
    track.sightings += np.array(sighting, _SIGHTING).tobytes()
    track.times.append(time)
    track.last = region
    track.weight += region.size**2
    return True


def main_face(tracks: list[Track]) -> np.ndarray:
    """Return the frames of the face that fills most of the clip, and of its successors at cuts.

    A face seen together with that one is someone else's. Nobody is recognised, so a cut to another
    person goes unnoticed.
    """
    chosen: list[Track] = []
    for track in sorted(_joined(tracks), key=lambda track: -track.weight):
        if not any(map(track.overlaps, chosen)):
            chosen.append(track)
    sightings = np.frombuffer(b"".join(track.sightings for track in chosen), _SIGHTING)
    return sightings[np.argsort(sightings["time"])]


def _joined(tracks: list[Track]) -> list[Track]:
    """Join each track that starts where another was lost, since it is the same face."""
    joined: list[Track] = []
    for track in tracks:
        ended = [earlier for earlier in joined if earlier.times[-1] < track.times[0]]
        nearest = min(ended, key=lambda earlier: earlier.last.offset(track.first), default=None)
        if nearest and nearest.last.offset(track.first) < _SAME_FACE_OFFSET:
            nearest.sightings += track.sightings
            nearest.times += track.times
            nearest.last, nearest.weight = track.last, nearest.weight + track.weight
        else:
            joined.append(track)
    return joined
