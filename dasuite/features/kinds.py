"""The kinds of features that a corpus table's files can give."""

from collections.abc import Callable
from dataclasses import dataclass

from dasuite.config.extraction import Extraction
from dasuite.features import cues
from dasuite.features.attributes import attribute_names
from dasuite.features.face.layout import FACE_VALUES
from dasuite.workers import Remote

MEL_BANDS = 40

_IS09_DESCRIPTORS = (
    "pcm_RMSenergy_sma{}",
    *(f"pcm_fftMag_mfcc_sma{{}}[{order}]" for order in range(1, 13)),
    *("pcm_zcr_sma{}", "voiceProb_sma{}", "F0_sma{}"),
)
_IS09_FUNCTIONALS = (
    *("max", "min", "range", "maxPos", "minPos", "amean"),
    *("linregc1", "linregc2", "linregerrQ", "stddev", "skewness", "kurtosis"),
)
IS09 = tuple(
    f"{descriptor.format(delta)}_{functional}"
    for delta in ("", "_de")
    for descriptor in _IS09_DESCRIPTORS
    for functional in _IS09_FUNCTIONALS
)


def _pooled(names: list[str]) -> list[str]:
    return [f"{name}_{statistic}" for name in names for statistic in ("mean", "sd")]


def _text_names(settings: Extraction) -> list[str]:
    from dasuite.features.text import encoder

    return [f"e{place:04}" for place in range(encoder(settings.text_model).width)]


@dataclass(frozen=True)
class Kind:
    """Its features are its `cues`' attributes, then the values of its own `view`.

    The first of `columns` that a row fills gives its file. `depends_on` names the settings and
    `packages` the libraries that a cached result rests on.
    """

    columns: tuple[str, ...]
    read: Remote
    cues: tuple[str, ...] = ()
    view: str = ""
    values: Callable[[Extraction], list[str]] = lambda _: []
    depends_on: tuple[str, ...] = ()
    packages: tuple[str, ...] = ("av", "opensmile")

    def cue_names(self, settings: Extraction) -> list[str]:
        attributes = attribute_names(settings.calculators) if self.cues else []
        return [cues.feature_name(cue, name) for cue in self.cues for name in attributes]

    def view_names(self, settings: Extraction) -> list[str]:
        return [f"{self.view}.{name}" for name in self.values(settings)]


_SOUND = ("audio", "video", "opensmile")
KINDS = {
    "audio": Kind(
        _SOUND,
        Remote("dasuite.features.speech", "read_cues"),
        cues.VIEWS["audio"],
        depends_on=("calculators",),
    ),
    "openface": Kind(
        ("openface",),
        Remote("dasuite.features.openface", "read_openface"),
        cues.VIEWS["visual"],
        depends_on=("calculators", "face_rate"),
        packages=(),
    ),
    "mediapipe": Kind(
        ("video",),
        Remote("dasuite.features.face.reader", "read_face"),
        cues.STAND_IN_VIEWS["visual"],
        view="face",
        values=lambda _: _pooled(FACE_VALUES),
        depends_on=("calculators", "face_rate"),
        packages=("av",),
    ),
    "is09": Kind(
        _SOUND,
        Remote("dasuite.features.speech", "read_is09"),
        view="is09",
        values=lambda _: list(IS09),
    ),
    "mel": Kind(
        ("audio", "video"),
        Remote("dasuite.features.mel", "read_mel"),
        view="mel",
        values=lambda _: _pooled([f"band{band + 1:02}" for band in range(MEL_BANDS)]),
    ),
    "text": Kind(
        ("transcript",),
        Remote("dasuite.features.text", "read_text"),
        view="text",
        values=_text_names,
        depends_on=("text_model",),
        packages=(),
    ),
    "opensmile": Kind(
        ("opensmile",),
        Remote("dasuite.features.smile_files", "read_own"),
        view="opensmile",
        depends_on=("calculators",),
        packages=(),
    ),
}

_BY_PART = {part: name for name, kind in KINDS.items() for part in (*kind.cues, kind.view) if part}


def part_of(feature: str) -> str:
    """What a clip has or lacks as a whole: a cue, or a view such as `is09`."""
    return cues.cue_of(feature) or feature.partition(".")[0].lower()


def kind_of(feature: str) -> str:
    return _BY_PART[part_of(feature)]
