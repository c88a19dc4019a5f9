"""A speech model's files, in a folder or on Hugging Face. Reading them needs no PyTorch."""

import functools
import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dasuite.console import Reporter
from dasuite.digests import fingerprint
from dasuite.errors import InputError, require_extra

ARCHITECTURES = ("whisper", "wav2vec2", "hubert", "wavlm")
CONFIG = "config.json"
# A feature extractor saves the first of these, and a whole processor the second.
_PREPROCESSORS = ("preprocessor_config.json", "processor_config.json")
# This is the order in which transformers looks for them. An index names the files of its shards.
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


@dataclass(frozen=True)
class Checkpoint:
    """One revision of a speech model.

    Attributes
    ----------
    name : str
        Its name on Hugging Face, or its folder.
    folder : Path
        Where its files are on this machine.
    architecture : str
        One of `ARCHITECTURES`.
    depth, width : int
        The number of its encoder's transformer blocks, and of values in a frame.
    revision : str
        Its commit on Hugging Face, or a digest of the folder's files.
    """

    name: str
    folder: Path
    architecture: str
    depth: int
    width: int
    revision: str

    def fetch_weights(self) -> None:
        """Download what this machine lacks of a model from Hugging Face."""
        if Path(self.name).is_dir() or self._is_downloaded():
            return
        Reporter().say(f"Downloading the speech model {self.name} from huggingface.co.")
        for choices in (_PREPROCESSORS, _WEIGHTS):
            if not any(_download(self.name, file, self.revision) for file in choices):
                raise InputError(
                    f"The speech model {self.name!r} has none of {', '.join(choices)}."
                )
        for file in _weight_files(self.folder):
            _download(self.name, file, self.revision)

    def preprocessing(self) -> dict[str, Any]:
        """The settings of its feature extractor. Without any, transformers' defaults hold."""
        files = _present(self.folder, _PREPROCESSORS)
        settings = read_json(self.folder / files[0]) if files else {}
        return settings.get("feature_extractor", settings)

    def _is_downloaded(self) -> bool:
        return bool(_present(self.folder, _PREPROCESSORS)) and _has_weights(self.folder)


def find_checkpoint(name: str, revision: str | None) -> Checkpoint:
    """The model of this name and revision. At most its `config.json` is downloaded for this."""
    require_extra("speech", "The view `speech`")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    is_local = Path(name).is_dir()
    folder = Path(name).resolve() if is_local else _snapshot(name, revision)
    config = read_json(folder / CONFIG)
    if (architecture := config.get("model_type")) not in ARCHITECTURES:
        raise InputError(
            f"The speech model {name!r} has the architecture {architecture!r}. "
            f"These are supported: {', '.join(ARCHITECTURES)}."
        )
    keys = ("num_hidden_layers", "hidden_size")
    if architecture == "whisper":
        keys = ("encoder_layers", "d_model")
    if not all(isinstance(config.get(key), int) and config[key] > 0 for key in keys):
        raise InputError(f"{folder / CONFIG}: `{'` and `'.join(keys)}` must be positive numbers.")
    found = _folder_digest(folder) if is_local else folder.name
    if is_local and revision not in (None, found):
        raise InputError(
            f"The speech model in {name} has changed: `speech_revision` is {revision}, and its "
            f"files now give {found}. Restore them, or extract and sweep again with these."
        )
    name = str(folder) if is_local else name
    return Checkpoint(name, folder, architecture, config[keys[0]], config[keys[1]], found)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(path.read_bytes())}
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: cannot be read as part of a speech model: {error}") from error


def _present(folder: Path, files: Iterable[str]) -> list[str]:
    return [file for file in files if (folder / file).is_file()]


def _weight_files(folder: Path) -> list[str]:
    files = _present(folder, _WEIGHTS)[:1]
    if files and files[0].endswith(".json"):
        files += sorted(set(read_json(folder / files[0]).get("weight_map", {}).values()))
    return files


def _has_weights(folder: Path) -> bool:
    files = _weight_files(folder)
    return bool(files) and _present(folder, files) == files


def _folder_digest(folder: Path) -> str:
    if not _has_weights(folder):
        raise InputError(
            f"{folder}: a speech model needs {_WEIGHTS[0]} or {_WEIGHTS[2]}, whole or with all "
            "its shards, as `save_pretrained` writes it."
        )
    names = (CONFIG, *_present(folder, _PREPROCESSORS), *_weight_files(folder))
    files = [folder / name for name in names]
    return fingerprint([_file_digest(file, file.stat().st_ctime_ns) for file in files])


@functools.cache
def _file_digest(path: Path, changed_at: int) -> str:
    """The time is an argument so that a file is read again once it has been touched."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _snapshot(name: str, revision: str | None) -> Path:
    """The model's folder in Hugging Face's cache, which is named after its commit."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except ValueError as error:
        raise InputError(
            f"The speech model {name!r} is neither a folder nor a name on Hugging Face."
        ) from error
    if isinstance(config := try_to_load_from_cache(name, CONFIG, revision=revision), str):
        return Path(config).parent
    Reporter().say(f"Looking for the speech model {name} on huggingface.co.")
    if not (config := _download(name, CONFIG, revision)):
        raise InputError(f"The speech model {name!r} has no {CONFIG} on Hugging Face.")
    return Path(config).parent


def _download(name: str, file: str, revision: str | None) -> str | None:
    """The file's path, or None if the model has no such file."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return hf_hub_download(name, file, revision=revision)
    except RemoteEntryNotFoundError:
        return None
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        at = f" at the revision {revision}" if revision else ""
        raise InputError(
            f"The speech model {name!r} is no folder, and could not be had from Hugging Face{at}. "
            f"Check its spelling, and the connection. The cause given: {cause}"
        ) from error
