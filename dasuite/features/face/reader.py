"""A video to the stand-in face cues and the `face` view."""

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features.cues import STAND_IN_VIEWS
from dasuite.features.face import layout
from dasuite.features.face.geometry import relations
from dasuite.features.face.networks import networks
from dasuite.features.face.tracks import follow, main_face
from dasuite.features.face.video import pictures
from dasuite.features.frames import FEWEST_FRAMES, Reading, Recording, Unusable, mean_and_deviation


def read_face(recording: Recording, settings: Extraction) -> Reading:
    sightings = main_face(follow(pictures(recording, settings.face_rate), networks()))
    if len(sightings) < FEWEST_FRAMES:
        raise Unusable(
            "the face was tracked too briefly" if len(sightings) else "no face in any frame"
        )
    time, cues, landmarks, shapes, crops = (sightings[name] for name in sightings.dtype.names or ())
    distances = relations(shapes)
    cells, side = layout.TEXTURE_CELLS, layout.CROP_SIZE // layout.TEXTURE_CELLS
    texture = crops.reshape(-1, cells, side, cells, side).mean(axis=(2, 4)) / 255
    values = np.hstack([own.reshape(len(time), -1) for own in (shapes, distances, texture)])
    sequences = {"time": time, "texture": crops, "shape": shapes, "relations": distances}
    return Reading(
        blocks={STAND_IN_VIEWS["visual"]: cues},
        vector=mean_and_deviation(values),
        sequences=sequences | {"landmarks": landmarks, "cues": cues},
    )
