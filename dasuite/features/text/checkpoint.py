"""One revision of a text model's files, in a folder or on Hugging Face."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from dasuite.config.extraction import TEXT_MODEL, TEXT_REVISION
from dasuite.console import Reporter
from dasuite.digests import fingerprint
from dasuite.errors import InputError, require_extra
from dasuite.features.cache import cache_folder
from dasuite.features.pretrained import asking_hub, folder_revision, quiet_hub
from dasuite.tables.write import replacing

NETWORKS, TOKENIZER = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
_SETTINGS = (
    *("config.json", "tokenizer_config.json", "modules.json", "[0-9]_*/config.json"),
    *("sentence_*_config.json", "config_sentence_transformers.json"),
)


@dataclass(frozen=True)
class Checkpoint:
    """A model's `files` under `folder`, its network first. `revision` is a commit or a digest."""

    name: str
    folder: Path
    files: tuple[str, ...]
    revision: str


def find_checkpoint(name: str, revision: str | None, legacy: bool = False) -> Checkpoint:
    """The model of this name and revision. Only what this machine lacks is downloaded."""
    require_extra("text", "The view `text`")
    if (folder := Path(name)).is_dir():
        present = (*folder.glob("*"), *folder.glob("*/*"))
        files = _needed(name, [path.relative_to(folder).as_posix() for path in present])
        revision = folder_revision("text", name, (folder / file for file in files), revision)
        return Checkpoint(name, folder.resolve(), files, revision)
    quiet_hub()
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with asking_hub("text", name, revision):
        local = try_to_load_from_cache(name, TOKENIZER)
    if isinstance(local, str) and revision is None and name != TEXT_MODEL:
        if legacy:  # Format 1 read whatever this machine held.
            return find_checkpoint(str(Path(local).parent), None)
        revision = Path(local).parent.name
    commit, listed = _listing(name, revision)
    files = _needed(name, listed)
    with asking_hub("text", name, revision):
        paths = {file: try_to_load_from_cache(name, file, revision=commit) for file in files}
        if absent := [file for file in files if not isinstance(paths[file], str)]:
            Reporter().say(f"Downloading the text model {name} from huggingface.co.")
            paths |= {file: hf_hub_download(name, file, revision=commit) for file in absent}
    return Checkpoint(name, Path(str(paths[TOKENIZER])).parent, files, commit)


def _needed(name: str, files: Collection[str]) -> tuple[str, ...]:
    network = next((file for file in NETWORKS if file in files), None)
    if network is None or TOKENIZER not in files:
        raise InputError(
            f"The text model {name!r} needs {TOKENIZER} and {' or '.join(NETWORKS)}. "
            f"Name an ONNX export of it, as {TEXT_MODEL} is."
        )
    patterns = TOKENIZER, f"{network}[._]data*", *_SETTINGS  # A large network's weights lie apart.
    return network, *sorted(f for f in files if any(fnmatchcase(f, each) for each in patterns))


def _listing(name: str, revision: str | None) -> tuple[str, list[str]]:
    """The commit and its files. Without the list, a failed download would pass for no setting."""
    if name == TEXT_MODEL and revision in (None, TEXT_REVISION):
        return TEXT_REVISION, [NETWORKS[0], TOKENIZER]
    if not (kept := _listing_file(name, revision)).is_file():
        from huggingface_hub import model_info

        Reporter().say(f"Looking for the text model {name} on huggingface.co.")
        with asking_hub("text", name, revision):
            info = model_info(name, revision=revision, timeout=30)
        found = json.dumps([info.sha, [file.rfilename for file in info.siblings or ()]])
        for path in (_listing_file(name, info.sha), kept):
            with replacing(path) as draft:
                draft.write_text(found, encoding="utf-8")
    commit, files = json.loads(kept.read_bytes())
    return commit, files


def _listing_file(name: str, revision: str | None) -> Path:
    return cache_folder() / "text-models" / f"{fingerprint(name, revision)}.json"
