"""Getting the model files: from a folder that the user names, or once from their publisher."""

import hashlib
import http.client
import os
import urllib.request
from pathlib import Path

from dasuite.console import Reporter
from dasuite.errors import InputError, require_extra
from dasuite.features.cache import cache_folder
from dasuite.tables.write import replacing

FOLDER_VARIABLE = "DASUITE_FACE_MODELS"
PUBLISHER = "https://storage.googleapis.com/"
LANDMARKER, DETECTOR = "face_landmarker.task", "face_detection_full_range_sparse.tflite"
# Each address names one version of its file, so that it goes on matching the hash.
_FILES = {
    LANDMARKER: (
        f"mediapipe-models/face_landmarker/face_landmarker/float16/1/{LANDMARKER}",
        "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
    ),
    DETECTOR: (
        f"mediapipe-assets/{DETECTOR}?generation=1674261618323821",
        "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    ),
}
_MOST_BYTES = 2**24


def model_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or cache_folder() / "face-models")


def fetch_models() -> None:
    """Make sure that both files are in `model_folder`, and have the expected hashes."""
    require_extra("face", "Tracking faces in video")
    for name, (address, digest) in _FILES.items():
        path, url = model_folder() / name, f"{PUBLISHER}{address}"
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest:
            continue
        if os.environ.get(FOLDER_VARIABLE):
            fault = f"its SHA-256 is not {digest}" if path.is_file() else "no such file"
            raise InputError(f"{path}: {fault}. It should be a copy of {url}")
        _download(url, digest, path)


def _download(url: str, digest: str, path: Path) -> None:
    # Even a quiet job says that it is using the network.
    Reporter().say(f"Downloading a face model (Google's MediaPipe, Apache-2.0) from {url}")
    remedy = f"Put both model files in a folder, and name it in {FOLDER_VARIABLE}."
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            content = response.read(_MOST_BYTES)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(f"Could not download {url}: {error}. {remedy}") from error
    if hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{url} does not have the SHA-256 {digest}, and was not kept. {remedy}")
    with replacing(path) as draft:
        draft.write_bytes(content)
