"""The views of recordings, one file each, and which of them a feature belongs to.

A sweep on ready features imports these files too, so each imports its heavy libraries only where
it extracts.
"""

import re
from collections.abc import Iterable

from dasuite.errors import InputError
from dasuite.features.cues import cue_of
from dasuite.features.extractor import TRANSCRIPT, Extractor
from dasuite.features.views.audio import Audio
from dasuite.features.views.face import Face
from dasuite.features.views.is09 import IS09
from dasuite.features.views.mel import Mel
from dasuite.features.views.openface import OpenFace
from dasuite.features.views.opensmile import OpenSmile
from dasuite.features.views.speech import Speech
from dasuite.features.views.text import Text

_BUILT_IN = (Audio(), OpenFace(), Face(), IS09(), Mel(), Speech(), Text(), OpenSmile())

EXTRACTORS: dict[str, Extractor] = {extractor.name: extractor for extractor in _BUILT_IN}
# The columns of a corpus table that name files. A registered view may add to them.
FILE_COLUMNS = ["audio", "video", "openface", "opensmile"]
CLIP_COLUMNS = ("id", "label", "speaker", "start", "end")

_BY_CUE = {cue: extractor for extractor in _BUILT_IN for cue in extractor.cues}
_TAKEN = {"all", "meta", *EXTRACTORS, *(view for known in _BUILT_IN for view in known.views)}


def register_view(extractor: Extractor) -> None:
    """Let this process's commands extract a view of your own.

    Parameters
    ----------
    extractor : Extractor
        An instance of your subclass. It replaces an earlier one of the same name.

    Raises
    ------
    InputError
        If it is no such instance, or if its name or one of its columns is taken or malformed.
    """
    if not isinstance(extractor, Extractor):
        raise InputError(f"Expected an instance of a dasuite.Extractor; got {extractor!r}.")
    name, columns = getattr(extractor, "name", ""), extractor.columns
    if isinstance(columns, str) or not columns:
        raise InputError(f"The view {name!r} needs a tuple of `columns`; got {columns!r}.")
    for word, taken in [(name, _TAKEN), *((column, CLIP_COLUMNS) for column in columns)]:
        if word in taken or not re.fullmatch(r"[a-z][a-z0-9_-]*", word):
            raise InputError(
                f"A view cannot use the name {word!r}: it is taken, or is not made of lower-case "
                "letters, digits, - and _."
            )
    if extractor.has_frames and extractor.revision is None:
        raise InputError(f"The view {name!r} keeps frames in the cache, so it needs a `revision`.")
    EXTRACTORS[name] = extractor
    FILE_COLUMNS.extend(column for column in columns if column not in (*FILE_COLUMNS, TRANSCRIPT))


def part_of(feature: str) -> str:
    """Return the feature's cue or else its view, which a clip has or lacks as a whole."""
    return cue_of(feature) or feature.partition(".")[0].lower()


def extractor_of(feature: str) -> Extractor:
    part = part_of(feature)
    return _BY_CUE.get(part) or EXTRACTORS[part]


def extractors_behind(features: Iterable[str]) -> list[Extractor]:
    """The extractors whose cues or prefixes these features have."""
    parts = dict.fromkeys(map(part_of, features))
    found = (_BY_CUE.get(part) or EXTRACTORS.get(part) for part in parts)
    return list({extractor.name: extractor for extractor in found if extractor}.values())


def cue_extractors(features: Iterable[str]) -> list[Extractor]:
    """Return the extractors of the built-in cues that these features describe."""
    return list(dict.fromkeys(_BY_CUE[cue] for cue in map(cue_of, features) if cue))


def view_notices(features: Iterable[str]) -> list[str]:
    return [extractor.notice for extractor in cue_extractors(features) if extractor.notice]
