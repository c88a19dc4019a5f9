"""Following every large face through a clip, and then choosing one person's."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from dasuite.config.extraction import Extraction
from dasuite.features.face import geometry, layout
from dasuite.features.face.networks import Networks
from dasuite.features.face.regions import Picture, Region
from dasuite.features.face.shots import shows_main_person

_MOST_FACES = 3
_SECONDS_BETWEEN_SEARCHES = 0.4
_LONGEST_PAUSE_SECONDS, _LONGEST_PAUSE_PICTURES = 2.0, 30
_SAME_FACE_OFFSET = 0.35  # Regions nearer than this, by `Region.offset`, hold one face.
_SMALLEST_SHARE = 0.6  # A face below this share of the largest one's size is not followed.

_SIGHTING = np.dtype(
    [
        ("time", float),
        ("size", float, 2),
        ("pose_points", float, (len(layout.POSE_POINTS), 3)),
        ("blendshape_points", np.float32, (len(layout.BLENDSHAPE_POINTS), 2)),
        ("shape", np.float32, (68, 2)),
        ("texture", np.uint8, (layout.CROP_SIZE, layout.CROP_SIZE)),
    ]
)


@dataclass
class Track:
    """One face over an unbroken run of frames. `first` and `last` are its regions at both ends."""

    first: Region
    last: Region
    weight: float = 0.0
    times: list[float] = field(default_factory=list)
    # Many small arrays between large pictures would fragment the heap, by 65 KB a frame.
    sightings: bytearray = field(default_factory=bytearray)

    def overlaps(self, other: "Track") -> bool:
        return not set(self.times).isdisjoint(other.times)


def follow(
    frames: Iterable[tuple[float, Image.Image]], networks: Networks, settings: Extraction
) -> list[Track]:
    """Return the tracks of a clip's faces.

    A search for new faces costs as much as following one. So the longer no face has gone missing,
    the more searches are put off, and a new face is followed back through the pictures that were
    not searched. Format 1 put none off.
    """
    pictures = itertools.starmap(Picture, frames)
    most_kept = 0 if settings.legacy else _LONGEST_PAUSE_PICTURES
    longest_pause = min(_LONGEST_PAUSE_SECONDS, most_kept / settings.face_rate)
    unsearched: deque[tuple[Picture, list[Region]]] = deque(maxlen=most_kept)
    tracks: list[Track] = []
    active: list[Track] = []
    next_due = put_off_until = missed = 0.0
    for picture, following in itertools.pairwise(itertools.chain(pictures, [None])):
        assert picture is not None
        time, known, active = picture.time, active, []
        for track in known:
            if _extend(track, picture, networks, _regions(active)):
                active.append(track)
        if due := time >= next_due - 1e-6:
            next_due = time + _SECONDS_BETWEEN_SEARCHES
        if is_missing := len(active) < max(1, len(known)):
            missed = time
        is_last_chance = following is None and unsearched
        if not (is_missing or is_last_chance or (due and time >= put_off_until - 1e-6)):
            unsearched.appendleft((picture, _regions(active)))
            continue
        for region in _candidates(picture, networks, active, tracks[-1:], due):
            track, taken = Track(region, region), _regions(active)
            if _is_wanted(region, taken) and _extend(track, picture, networks, taken):
                _extend_back(track, unsearched, networks)
                active.append(track)
                tracks.append(track)
        unsearched.clear()
        put_off_until = time + min(time - missed, longest_pause)
    return tracks


def _regions(tracks: list[Track]) -> list[Region]:
    return [track.last for track in tracks]


def _candidates(
    picture: Picture, networks: Networks, active: list[Track], lost: list[Track], due: bool
) -> Iterator[Region]:
    """Yield regions that may hold a face. The costlier searches run only if `active` is empty."""
    yield from networks.detect(picture.image)
    if not active:
        yield from _regions(lost)
    if not active and due:
        yield from networks.detect_small(picture.image)


def _is_wanted(region: Region, taken: list[Region]) -> bool:
    largest = max((other.size for other in taken), default=0)
    is_new = all(region.offset(other) > _SAME_FACE_OFFSET for other in taken)
    has_room = len(taken) < _MOST_FACES or region.size > largest
    return is_new and has_room and region.size >= _SMALLEST_SHARE * largest


def _extend(track: Track, picture: Picture, networks: Networks, taken: list[Region]) -> bool:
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
    if any(region.offset(other) < _SAME_FACE_OFFSET / 2 for other in taken):
        return False
    points, blendshape_points = mesh[layout.POSE_POINTS, :], mesh[layout.BLENDSHAPE_POINTS, :2]
    crop, shape = geometry.align(picture, points[:68, :2], networks.average_face)
    sighting = picture.time, picture.size, points, blendshape_points, shape, crop
    track.sightings += np.array(sighting, _SIGHTING).tobytes()
    track.times.append(picture.time)
    track.last = region
    track.weight += region.size**2
    return True


def _extend_back(
    track: Track, earlier: Iterable[tuple[Picture, list[Region]]], networks: Networks
) -> None:
    """Add earlier pictures, newest first, for as long as they hold a new track's face."""
    now = track.last
    for picture, taken in earlier:
        if not (_is_wanted(track.last, taken) and _extend(track, picture, networks, taken)):
            break
        taken.append(track.last)
        track.first = track.last
    track.times.sort()
    track.last = now


def main_face(tracks: list[Track], settings: Extraction) -> np.ndarray:
    """Return the frames of the face that fills most of the clip, and of its successors at cuts.

    A face that is seen together with that one is someone else's. So is one that looks different,
    though format 1 kept it.
    """
    chosen: list[Track] = []
    for track in sorted(_joined(tracks), key=lambda track: -track.weight):
        if not any(map(track.overlaps, chosen)):
            chosen.append(track)
    sightings = np.frombuffer(b"".join(track.sightings for track in chosen), _SIGHTING)
    sightings = sightings[np.argsort(sightings["time"])]
    if settings.legacy or not len(sightings):
        return sightings
    areas = sightings["pose_points"][:, :, :2].var(axis=1).sum(axis=1)
    return sightings[shows_main_person(sightings["texture"], areas)]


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
