"""The method `dann`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

from dasuite.methods.network import LossWeight, Network, Width, presets_with
from dasuite.networks.architecture import FUSIONS, SCHEDULES, VIEW_OF
from dasuite.parameters import Parameter, Params, choice
from dasuite.steps import Pipeline

# The encoders that a view of frames may have, simplest first. The last is its default.
_ENCODERS = {"mel": ("dense", "conv1d", "dscnn"), "face": ("dense", "scnn")}
_ONLY_WITH_VIEWS = {"width": {"mel", "face"}, "sparsity": {"face"}}
_NEEDS_FRAMES = " A convolutional encoder needs the view `mel` or `face`."


@dataclass(kw_only=True, eq=False, repr=False)
class DANN(Network):
    """A domain-adversarial network, with an encoder and an adversary for each modality.

    Each adversary learns to tell the corpora apart, and its encoder learns to defeat it.

    Parameters
    ----------
    encoders : sequence of {"dense", "conv1d", "dscnn", "scnn"}, optional
        One for each modality, by default all dense. The others read frames, so `X` must then be
        a `Framed`.
    fusion : {"attention", "hadamard", "concat"}
        How the encoders' outputs are joined.
    lam : float
        The weight λ of the reversed gradient, called `lambda` in sweep files. 0 adapts nothing.
    schedule : {"constant", "rising"}
        `rising` takes λ from 0 to its full value, as Ganin et al. do.
    heads : int
        The number of attention heads.
    width : float
        Multiplies the convolutions' channels. The published network has 1.
    sparsity : float
        The weight of `scnn`'s L1 penalty.
    feature_dim, epochs, batch_size, optimizer, learning_rate, dropout, label_smoothing, \
gradient_norm, max_input_dropout, averaging, class_weighting, counts, modalities, \
random_state, scale
        As for `Network`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`'s columns.

    References
    ----------
    Ganin et al., "Domain-adversarial training of neural networks", JMLR 2016.
    """

    encoders: Sequence[str] | None = None
    fusion: Annotated[str, Parameter(options=FUSIONS)] = "attention"
    lam: Annotated[float, Parameter(name="lambda", bounds=(0, 1000))] = 0.01
    schedule: Annotated[str, Parameter(options=SCHEDULES)] = "constant"
    heads: Annotated[int, Parameter(bounds=(1, 64))] = 4
    width: Width = 0.0625
    sparsity: LossWeight = 0.001

    adversaries: ClassVar[bool] = True
    presets = presets_with(
        width=1.0,
        optimizer="sgd",
        learning_rate=0.05,
        gradient_norm=15.0,
        dropout=0.1,
        label_smoothing=0.05,
        schedule="constant",
        **{"lambda": 0.01},
    )

    def baseline(self, views: Mapping[str, int]) -> Pipeline:
        return replace(self, lam=0.0, scale="per-domain").pipeline(views)

    def parameters(self, views: Collection[str]) -> list[Parameter]:
        encoders = {f"{view}.encoder": _ENCODERS[view] for view in _ENCODERS if view in views}
        hint = "" if encoders else _NEEDS_FRAMES
        return [
            parameter
            for parameter in super().parameters(views)
            if not set(views).isdisjoint(_ONLY_WITH_VIEWS.get(parameter.name, views))
        ] + [
            Parameter(name=name, kind="str", search=choice(options[-1]), options=options, hint=hint)
            for name, options in (encoders or {"encoder": ("dense",)}).items()
        ]

    def with_params(self, params: Params, views: Collection[str], seed: int) -> Self:
        encoders = tuple(str(params.get(f"{view}.encoder", "dense")) for view in views)
        return replace(super().with_params(params, views, seed), encoders=encoders or None)

    def _encoders(self, n_views: int) -> tuple[str, ...]:
        if unknown := set(self.encoders or ()) - {"dense", *VIEW_OF}:
            raise ValueError(f"encoders must be dense or of {list(VIEW_OF)}, got {unknown}.")
        return tuple(self.encoders or super()._encoders(n_views))
