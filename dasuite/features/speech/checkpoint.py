"""A speech model's files, in a folder or on Hugging Face. Reading them needs no PyTorch."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dasuite.console import Reporter
from dasuite.errors import InputError, require_extra
from dasuite.features.pretrained import asking_hub, folder_revision, quiet_hub, read_json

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
    quiet_hub()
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
    found = folder.name
    if is_local:
        found = folder_revision("speech", name, _files_read(folder), revision)
    name = str(folder) if is_local else name
    return Checkpoint(name, folder, architecture, config[keys[0]], config[keys[1]], found)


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


def _files_read(folder: Path) -> list[Path]:
    if not _has_weights(folder):
        raise InputError(
            f"{folder}: a speech model needs {_WEIGHTS[0]} or {_WEIGHTS[2]}, whole or with all "
            "its shards, as `save_pretrained` writes it."
        )
    names = (CONFIG, *_present(folder, _PREPROCESSORS), *_weight_files(folder))
    return [folder / name for name in names]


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

    with asking_hub("speech", name, revision), suppress(RemoteEntryNotFoundError):
        return hf_hub_download(name, file, revision=revision)
    return None
