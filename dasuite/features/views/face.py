"""The view `face`, and stand-ins for OpenFace's cues, by tracking the face in a video."""

from collections.abc import Collection
from typing import Any

import numpy as np

from dasuite.config.extraction import Extraction
from dasuite.features.cues import STAND_IN_VIEWS, without_dead
from dasuite.features.extractor import (
    FEWEST_FRAMES,
    Extractor,
    Reading,
    Recording,
    Unusable,
    mean_and_deviation,
    mean_and_deviation_names,
)
from dasuite.features.face import layout
from dasuite.features.face.models import fetch_models


class Face(Extractor):
    name, revision = "face", 3
    columns = ("video",)
    packages = ("av", "tsfresh")
    depends_on = ("calculators", "face_rate")
    cues, tracker = STAND_IN_VIEWS["visual"], "mediapipe"
    notice = "Face cues are MediaPipe's stand-ins for OpenFace's, and loose for action units."
    extra, has_frames = "face", True

    @property
    def views(self) -> list[str]:
        return [*super().views, self.name]

    def offered(
        self, filled: Collection[str], asked: Collection[str], settings: Extraction
    ) -> list[str]:
        # OpenFace files are the published route, so a table that has any is read from them.
        by_default = settings.tracker == "auto" and "openface" not in filled
        cues = self.cue_features(settings) if by_default or settings.tracker == self.tracker else []
        return without_dead(cues, settings) + super().offered(filled, asked, settings)

    def feature_names(self, settings: Extraction) -> list[str]:
        return mean_and_deviation_names(layout.FACE_VALUES)

    def cache_key(self, settings: Extraction) -> dict[str, Any]:
        return super().cache_key(settings) | {"legacy": settings.legacy}

    def prepare(self, settings: Extraction) -> None:
        fetch_models()

    def extract(self, recording: Recording, settings: Extraction) -> Reading:
        from dasuite.features.face import geometry, networks, tracks, video

        models, pictures = networks.networks(), video.pictures(recording, settings.face_rate)
        frames = tracks.main_face(tracks.follow(pictures, models, settings), settings)
        if len(frames) < FEWEST_FRAMES:
            raise Unusable(
                "the face was tracked too briefly" if len(frames) else "no face in any frame"
            )
        time, size, points, blendshape_points, shapes, crops = (
            frames[name] for name in frames.dtype.names or ()
        )
        pose = geometry.gaze_and_pose(points, models.average_face, size)
        cues = np.hstack([models.expressions(blendshape_points), pose])
        landmarks = (points[:, :68, :2] / size[:, np.newaxis]).astype(np.float32)
        distances = geometry.relations(shapes)
        cells, side = layout.TEXTURE_CELLS, layout.CROP_SIZE // layout.TEXTURE_CELLS
        texture = crops.reshape(-1, cells, side, cells, side).mean(axis=(2, 4)) / 255
        values = np.hstack([part.reshape(len(time), -1) for part in (shapes, distances, texture)])
        sequences = {"time": time, "texture": crops, "shape": shapes, "relations": distances}
        return Reading(
            blocks={self.cues: cues},
            vector=mean_and_deviation(values),
            sequences=sequences | {"landmarks": landmarks, "cues": cues},
        )
