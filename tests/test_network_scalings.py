"""Every scaling works for a network, on vectors and on frames. The clips are simulated."""

import numpy as np
import pytest
from sklearn.base import clone

from dasuite.domain import Domain
from dasuite.methods import DANN, DNN, DSCNNNet, Framed, GhostNet
from dasuite.networks.frames import LAYOUTS
from dasuite.steps import Pipeline, Step

NETWORKS = {
    "dnn": (DNN(), {"a": 3}),
    "dscnn-net": (DSCNNNet(), {"mel": 0}),
    "ghostnet": (GhostNet(), {"face": 0}),
    "dann": (DANN(encoders=["dense", "dscnn", "scnn"]), {"a": 3, "mel": 0, "face": 0}),
}


def corpus(levels, views, **fields):
    """Every value of a clip lies about its level."""
    rng = np.random.default_rng(0)

    def noise(*shape):
        return 0.01 * rng.normal(size=shape)

    frames = {
        view: [level + noise(3, LAYOUTS[view].width) for level in levels]
        for view in LAYOUTS
        if view in views
    }
    vectors = levels[:, np.newaxis] + noise(len(levels), sum(views.values()))
    return Domain(Framed(vectors, frames) if frames else vectors, views=views, **fields)


def levels_fed(method, source, target):
    """Each modality's mean of each target clip, as the network gets it, last clip first."""
    pipeline = Pipeline([*method.pipeline(source.views).steps[:-1], Step()]).fit(source, target)
    X = pipeline.restore(pipeline.state()).transform(target).X[::-1]
    X = X if isinstance(X, Framed) else Framed(X, {})
    assert X.vectors.shape[1] == sum(source.views.values())
    frames = [[X.read(view, clip).mean() for clip in range(len(X))] for view in X.frames]
    return [X.vectors.mean(axis=1), *frames] if X.vectors.size else frames


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("scale", ["centre", "per-class", "per-speaker"])
def test_the_network_is_fed_centred_clips(name, scale):
    method, views = NETWORKS[name]
    y = np.arange(40) % 2
    source = corpus(2.0 * y, views, role="source", y=y)
    speakers = np.arange(40) // 20
    if scale == "per-class":  # A quarter of the target is of class 1, and zero lies midway.
        levels = 5 + 2.0 * (np.arange(40) % 4 == 0)
        expected = (levels - 6) / levels.std()
    else:
        levels = 5 + 2.0 * y + 3 * speakers
        expected = levels - levels.mean()
    if scale == "per-speaker":  # The mean of twenty rows is shrunk by 19 / 21.
        expected = (expected - 3 * (speakers - 0.5) * 19 / 21) / levels.std()
    target = corpus(levels, views, speakers=speakers.astype(str))
    fed = levels_fed(clone(method).set_params(scale=scale), source, target)
    # Soft labels find that midpoint only roughly. The plain mean would miss it by 0.58.
    tolerance = 0.15 if scale == "per-class" else 0.05
    np.testing.assert_allclose(fed, [expected[::-1]] * len(views), atol=tolerance)


def test_centring_by_speaker_lets_a_frame_network_tell_the_classes_of_new_speakers():
    y, speakers, views = np.arange(48) % 2, np.arange(48) // 24, {"mel": 0}
    source, target = (
        corpus(y + spread * speakers, views, speakers=speakers.astype(str), **fields)
        for spread, fields in ((0.0, {"role": "source", "y": y}), (2.0, {}))
    )

    def accuracy(scale):
        method = DANN(encoders=["conv1d"], fusion="concat", lam=0, scale=scale)
        method.set_params(feature_dim=8, epochs=15, learning_rate=0.01)
        pipeline = method.pipeline(views).fit(source, target)
        return np.mean(pipeline.predict_proba(target).argmax(axis=1) == y)

    assert accuracy("per-domain") <= 0.75
    assert accuracy("per-speaker") == 1
