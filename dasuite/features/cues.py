"""The 89 cues, the views that they form, and the names of their features."""

from collections.abc import Iterable

from dasuite.config.extraction import Extraction

EGEMAPS = (
    "Loudness_sma3",
    "alphaRatio_sma3",
    "hammarbergIndex_sma3",
    "slope0-500_sma3",
    "slope500-1500_sma3",
    "spectralFlux_sma3",
    *(f"mfcc{order}_sma3" for order in range(1, 5)),
    "F0semitoneFrom27.5Hz_sma3nz",
    "jitterLocal_sma3nz",
    "shimmerLocaldB_sma3nz",
    "HNRdBACF_sma3nz",
    "logRelF0-H1-H2_sma3nz",
    "logRelF0-H1-A3_sma3nz",
    "F1frequency_sma3nz",
    "F1bandwidth_sma3nz",
    "F1amplitudeLogRelF0_sma3nz",
    "F2frequency_sma3nz",
    "F2amplitudeLogRelF0_sma3nz",
    "F3frequency_sma3nz",
    "F3amplitudeLogRelF0_sma3nz",
)
# MFCC 1-4 are in both sets. They count once, with eGeMAPS's names and values.
MFCC = tuple(
    f"mfcc{order}{kind or ('_sma3' if 1 <= order <= 4 else '')}"
    for kind in ("", "_de", "_de_de")
    for order in range(13)
)
FAU = tuple(
    f"AU{unit:02}_r" for unit in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
)
GAZE = (*(f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"), "gaze_angle_x", "gaze_angle_y")
POSE = tuple(f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz")

VIEWS: dict[str, tuple[str, ...]] = {
    "audio": tuple(dict.fromkeys(EGEMAPS + MFCC)),
    "mfcc": MFCC,
    "egemaps": EGEMAPS,
    "visual": FAU + GAZE + POSE,
    "fau": FAU,
    "gaze": GAZE,
    "pose": POSE,
}

# MediaPipe's cues only approximate OpenFace's, so their names take a prefix.
STAND_IN = "mediapipe_"
# These blendshapes are the nearest in meaning to the action units of FAU, in the same order.
EXPRESSIONS = (
    *("browInnerUp", "browOuterUp", "browDown", "eyeWide", "cheekSquint", "eyeSquint"),
    *("noseSneer", "mouthUpperUp", "mouthSmile", "mouthDimple", "mouthFrown", "mouthShrugLower"),
    *("mouthStretch", "mouthPress", "mouthLowerDown", "jawOpen", "eyeBlink"),
)
# MediaPipe's model never raises these above 1e-4, and scaling would blow their noise up.
DEAD = (STAND_IN + "cheekSquint", STAND_IN + "noseSneer")
STAND_IN_VIEWS = {
    view: tuple(STAND_IN + cue for cue in members)
    for view, members in {
        "visual": EXPRESSIONS + GAZE + POSE,
        "fau": EXPRESSIONS,
        "gaze": GAZE,
        "pose": POSE,
    }.items()
}
VIEWS_OF_CUE = {
    cue: [view for view, members in views.items() if cue in members]
    for views in (VIEWS, STAND_IN_VIEWS)
    for cue in views.get("audio", ()) + views["visual"]
}
MODALITY = {cue: views[0] for cue, views in VIEWS_OF_CUE.items()}

_BY_PREFIX = {f"{modality}.{cue}".lower(): cue for cue, modality in MODALITY.items()}


def feature_name(cue: str, attribute: str) -> str:
    return f"{MODALITY[cue]}.{cue}__{attribute}"


def without_dead(features: Iterable[str], settings: Extraction) -> list[str]:
    return [name for name in features if settings.legacy or cue_of(name) not in DEAD]


def cue_of(feature: str) -> str | None:
    """Return the built-in cue that a feature column describes, or None."""
    return _BY_PREFIX.get(feature.partition("__")[0].lower())
