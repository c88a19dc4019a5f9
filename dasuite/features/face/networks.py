"""The three networks: finding faces, fitting a mesh to one, and reading its expression."""

import cmath
import functools
import itertools
import zipfile
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from dasuite.console import silenced
from dasuite.features.face import layout
from dasuite.features.face.models import DETECTOR, LANDMARKER, model_folder

_DETECTOR_SIZE, _DETECTOR_STRIDE, _MESH_SIZE = 192, 4, 256
_DETECTION_LOGIT = 0.0  # This is a probability of one half. The mesh network must then agree.
_MARGIN = 1.5  # The mesh network expects a quarter of the face's size on each side.


class Region(NamedTuple):
    """A rotated square. Points are complex numbers, and `side` is its top edge as a vector."""

    centre: complex
    side: complex

    @property
    def size(self) -> float:
        return abs(self.side)

    def offset(self, other: "Region") -> float:
        """Return the distance between the two centres, as a multiple of the larger side."""
        return abs(self.centre - other.centre) / max(self.size, other.size)

    def cut(self, picture: Image.Image, pixels: int) -> Image.Image:
        step, corner = self.side / pixels, self.centre - self.side * (0.5 + 0.5j)
        affine = step.real, -step.imag, corner.real, step.imag, step.real, corner.imag
        return picture.transform(
            (pixels, pixels), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR
        )

    @classmethod
    def around(cls, mesh: np.ndarray) -> "Region":
        points = mesh[:, 0] + 1j * mesh[:, 1]
        turn = cmath.rect(1, cmath.phase(points[layout.EYES[1][1]] - points[layout.EYES[0][0]]))
        upright = points / turn
        low, high = (complex(f(upright.real), f(upright.imag)) for f in (np.min, np.max))
        extent = max((high - low).real, (high - low).imag)
        return cls((low + high) / 2 * turn, _MARGIN * extent * turn)


class Networks:
    def __init__(self) -> None:
        with zipfile.ZipFile(model_folder() / LANDMARKER) as bundle, silenced():
            self._detector = _load((model_folder() / DETECTOR).read_bytes())
            self._mesh = _load(bundle.read("face_landmarks_detector.tflite"))
            self._blendshapes = _load(bundle.read("face_blendshapes.tflite"))
            self.average_face = _average_face(
                bundle.read("geometry_pipeline_metadata_landmarks.binarypb")
            )

    def detect(self, picture: Image.Image) -> list[Region]:
        """Find the faces in a picture, largest first."""
        scale = max(picture.size) / _DETECTOR_SIZE
        width, height = (max(1, round(side / scale)) for side in picture.size)
        pixels = np.zeros((_DETECTOR_SIZE, _DETECTOR_SIZE, 3), np.float32)
        pixels[:height, :width] = np.asarray(
            picture.resize((width, height), Image.Resampling.BILINEAR)
        )
        boxes, logits = (output[0] for output in _run(self._detector, pixels / 127.5 - 1))
        faces: list[Region] = []
        likely = np.flatnonzero(logits > _DETECTION_LOGIT)
        for cell in likely[np.argsort(-logits[likely, 0])].tolist():
            row, column = divmod(cell, _DETECTOR_SIZE // _DETECTOR_STRIDE)
            anchor = _DETECTOR_STRIDE * complex(column + 0.5, row + 0.5)
            centre, size, one_eye, other_eye = (
                complex(*xy) for xy in boxes[cell, :8].reshape(4, 2)
            )
            side = cmath.rect(_MARGIN * max(size.real, size.imag), cmath.phase(other_eye - one_eye))
            region = Region(scale * (anchor + centre), scale * side)
            if all(region.offset(other) > 0.3 for other in faces):
                faces.append(region)
        return sorted(faces, key=lambda region: -region.size)

    def detect_small(self, picture: Image.Image) -> list[Region]:
        """Find faces that are too small for `detect`, by searching overlapping tiles."""
        side = max(_DETECTOR_SIZE, max(picture.size) // 3)
        starts = (
            np.linspace(0, max(0, n - side), 1 + -(-max(0, n - side) * 5 // (4 * side)))
            for n in picture.size
        )
        faces = [
            Region(region.centre + complex(x, y), region.side)
            for x, y in itertools.product(*(axis.round().astype(int).tolist() for axis in starts))
            for region in self.detect(picture.crop((x, y, x + side, y + side)))
        ]
        return sorted(faces, key=lambda region: -region.size)

    def mesh(self, picture: Image.Image, region: Region) -> np.ndarray | None:
        """Fit 478 points in pixels (x right, y down, z away), or return None without a face."""
        pixels = np.asarray(region.cut(picture, _MESH_SIZE), np.float32) / 255
        points, presence, *_ = _run(self._mesh, pixels)
        if presence.item() < 0:
            return None
        x, y, z = points.reshape(-1, 3).T.astype(float) / _MESH_SIZE
        flat = region.centre + region.side * (x - 0.5 + 1j * (y - 0.5))
        return np.column_stack([flat.real, flat.imag, region.size * z])

    def expression(self, mesh: np.ndarray) -> list[float]:
        [scores] = _run(self._blendshapes, mesh[layout.BLENDSHAPE_POINTS, :2].astype(np.float32))
        return [sum(scores[list(sides)]) / len(sides) for sides in layout.EXPRESSION_OUTPUTS]


networks = functools.cache(Networks)


def _load(model: bytes) -> Interpreter:
    network = Interpreter(model_content=model, num_threads=1)
    network.allocate_tensors()
    return network


def _run(network: Interpreter, values: np.ndarray) -> list[np.ndarray]:
    network.set_tensor(network.get_input_details()[0]["index"], values[np.newaxis])
    network.invoke()
    return [network.get_tensor(output["index"]) for output in network.get_output_details()]


def _average_face(message: bytes) -> np.ndarray:
    """Read the bundle's average face, in millimetres and on the picture's axes.

    The file's hash is fixed, so its layout is too. After eight bytes come x, y, z, u and v for each
    of 468 points. Each number is a tag byte and a float, in centimetres with y up and z forward.
    """
    numbers = np.frombuffer(message, [("tag", "u1"), ("value", "<f4")], 468 * 5, offset=8)
    return numbers["value"].reshape(468, 5)[:, :3] * np.array([10.0, -10.0, -10.0])
