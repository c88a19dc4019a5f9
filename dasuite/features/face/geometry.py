"""Computing pose, gaze, an aligned shape and a crop from a face's mesh."""

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from dasuite.features.face import layout
from dasuite.features.face.networks import Region

_EYEBALL_MILLIMETRES = 12.0  # This is its radius.
_CROP_MILLIMETRES = 180.0


def gaze_and_pose(mesh: np.ndarray, average: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the cues of `gaze` and then of `pose`, with OpenFace's axes and units."""
    landmarks = list(layout.LANDMARKS_68)
    observed = mesh[landmarks] - mesh[landmarks].mean(axis=0)
    template = average[landmarks] - average[landmarks].mean(axis=0)
    left, singular, right = np.linalg.svd(observed.T @ template)
    rotation = left * [1, 1, np.linalg.det(left @ right)] @ right
    scale = singular.sum() / (template**2).sum()

    focal_length = 250 * (size[0] / 640 + size[1] / 480)  # OpenFace assumes this of any camera.
    position = np.r_[mesh[landmarks, :2].mean(axis=0) - np.divide(size, 2), focal_length] / scale
    # The mesh is seen along the ray to the face, and angles count from the camera's axis.
    sideways, down = np.arctan(position[:2] / position[2])
    to_camera = Rotation.from_rotvec([-down, sideways, 0]).as_matrix() @ rotation

    eyes = []
    for one_corner, other_corner, iris in layout.EYES:
        offset = (mesh[iris] - (mesh[one_corner] + mesh[other_corner]) / 2) @ rotation / scale
        across = np.clip(offset[:2] / _EYEBALL_MILLIMETRES, -0.7, 0.7)
        eyes.append(to_camera @ np.r_[across, -np.sqrt(1 - across @ across)])
    gaze = np.mean(eyes, axis=0)
    angles = Rotation.from_matrix(to_camera).as_euler("XYZ")
    return np.r_[*eyes, np.arctan2(gaze[:2], -gaze[2]), position, angles]


def align(
    picture: Image.Image, landmarks: np.ndarray, average: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the grey crop, and the 68 landmarks within it on a scale from 0 to 1.

    The crop is moved, turned and scaled to bring the landmarks nearest to the average face's.
    """
    observed, template = landmarks @ [1, 1j], average[layout.LANDMARKS_68, :2] @ [1, 1j]
    template -= template.mean()
    centred = observed - observed.mean()
    side = _CROP_MILLIMETRES * np.vdot(template, centred) / np.vdot(template, template)
    region = Region(observed.mean(), side)
    # Cutting at thrice the size and averaging keeps a large face from aliasing.
    crop = region.cut(picture, 3 * layout.CROP_SIZE).reduce(3).convert("L")
    shape = (observed - region.centre) / side + (0.5 + 0.5j)
    return np.asarray(crop), np.column_stack([shape.real, shape.imag])


def relations(shapes: np.ndarray) -> np.ndarray:
    """Return the distances between the face's parts, for shapes of frames × 68 × 2."""
    gaps = (
        shapes[:, a].mean(axis=1) - shapes[:, b].mean(axis=1) for a, b in layout.RELATIONS.values()
    )
    return np.column_stack([np.linalg.norm(gap, axis=1) for gap in gaps])
