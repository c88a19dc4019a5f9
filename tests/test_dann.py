"""The networks' arithmetic and training, on clip vectors."""

import numpy as np
import pytest
from helpers import architecture_of, network_of
from scipy.special import expit, softmax

from dasuite.domain import Domain
from dasuite.methods import DANN
from dasuite.networks.architecture import Training


def start_of(model):
    from dasuite.networks.neural.graph import weight_shapes
    from dasuite.networks.neural.layers import initial_weight

    rng = np.random.default_rng(model.random_state).spawn(1)[0]
    sizes = weight_shapes(architecture_of(model))
    return {name: initial_weight(name, size, rng) for name, size in sizes.items()}


@pytest.mark.parametrize(("norm", "class_weight"), [(0, "none"), (0.5, "none"), (0, "balanced")])
def test_a_step_has_the_hand_derived_gradients(norm, class_weight):
    from dasuite.networks.neural.graph import unpack

    rng, lam = np.random.default_rng(1), 0.7
    X, X_target, y = rng.normal(size=(8, 7)), rng.normal(size=(8, 7)) + 1, np.arange(8) // 6
    sample_weight = np.where(y, 4 / 2, 4 / 6) if class_weight == "balanced" else np.ones(8)
    model = DANN(feature_dim=5, fusion="hadamard", modalities=(3, 4), dropout=0, scale="none")
    model.set_params(epochs=1, lam=lam, optimizer="sgd", learning_rate=1, label_smoothing=0.2)
    model.set_params(max_input_dropout=0, class_weighting=class_weight)
    w = start_of(model.set_params(gradient_norm=norm).fit(X, y, X_target))

    inputs = np.split(np.vstack([X, X_target]), [3], axis=1)
    encoded = [np.maximum(x @ w[f"encoder{m}/kernel"], 0) for m, x in enumerate(inputs)]
    fused = encoded[0][:8] * encoded[1][:8]
    shares, smoothed = softmax(fused @ w["labels/kernel"], axis=1), 0.8 * np.eye(2)[y] + 0.1
    d_logits = sample_weight[:, np.newaxis] * (shares - smoothed) / 8
    expected = {"labels/kernel": fused.T @ d_logits, "labels/bias": d_logits.sum(axis=0)}
    watched = [-np.mean(sample_weight * np.sum(smoothed * np.log(shares), axis=1)), 0]
    for m, own in enumerate(encoded):
        hidden = np.maximum(own @ w[f"domain{m}/hidden/kernel"], 0)
        is_source, said = np.repeat([[1], [0]], 8, axis=0), hidden @ w[f"domain{m}/output/kernel"]
        d_output = (expit(said) - is_source) / 8
        d_hidden = d_output @ w[f"domain{m}/output/kernel"].T * (hidden > 0)
        d_own = -lam * d_hidden @ w[f"domain{m}/hidden/kernel"].T
        d_own[:8] += d_logits @ w["labels/kernel"].T * encoded[1 - m][:8]
        layers = {
            f"domain{m}/output": (hidden, d_output),
            f"domain{m}/hidden": (own, d_hidden),
            f"encoder{m}": (inputs[m], d_own * (own > 0)),
        }
        for name, (below, above) in layers.items():
            expected |= {f"{name}/kernel": below.T @ above, f"{name}/bias": above.sum(axis=0)}
        watched[1] -= np.log(np.abs(1 - is_source - expit(said))).sum() / 8
        watched.append(np.mean(np.sign(said) == 2 * is_source - 1))

    length = np.sqrt(sum(np.sum(gradient**2) for gradient in expected.values()))
    assert length > norm
    for name, stepped in unpack(architecture_of(model), network_of(model).weights_).items():
        step = expected[name] * (norm / length if norm else 1)
        np.testing.assert_allclose(w[name] - stepped, step, atol=1e-6)
    np.testing.assert_allclose(model.pipeline_.curves(), [watched], rtol=1e-5)


@pytest.mark.parametrize("name", ["adam", "sgd", "rmsprop"])
def test_the_optimizers_equal_tensorflows_kernels(name):
    """Stored configs were trained with these kernels. Only RMSprop rounds differently."""
    from dasuite.networks.neural.training import new_optimizer, tf

    weight, expected, first, second = (tf.Variable(tf.zeros(100)) for _ in range(4))
    optimizer, kernels = new_optimizer(name), tf.raw_ops
    optimizer.learning_rate = 0.1
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(6, 100)), 1):
        gradient = tf.constant(gradient, tf.float32)
        optimizer.apply([gradient], [weight])
        common = {"var": expected.handle, "lr": 0.1, "grad": gradient}
        if name == "adam":
            decay = {"beta1": 0.9, "beta2": 0.999}
            decay |= {f"{key}_power": tf.pow(value, float(step)) for key, value in decay.items()}
            kernels.ResourceApplyAdam(
                m=first.handle, v=second.handle, epsilon=1e-7, **decay, **common
            )
        elif name == "sgd":
            kernels.ResourceApplyKerasMomentum(accum=first.handle, momentum=0.9, **common)
        else:
            slots = {"mom": first.handle, "ms": second.handle}
            kernels.ResourceApplyRMSProp(rho=0.9, momentum=0.0, epsilon=1e-7, **slots, **common)
    np.testing.assert_allclose(weight, expected, rtol=0, atol=1e-6 if name == "rmsprop" else 0)


def test_the_rising_schedule_is_ganins():
    from dasuite.networks.neural.training import reversal

    progress = np.linspace(0, 1, 11)
    ours = reversal(Training(1, 1, 0.1, 0, lam=0.5, schedule="rising"), progress)
    np.testing.assert_allclose(ours, 0.5 * (2 / (1 + np.exp(-10 * progress)) - 1), rtol=1e-6)


def test_the_cosine_loss_of_a_worked_case():
    from dasuite.networks.neural.graph import cosine_loss

    features = np.array([[2, 0], [1, 1], [0, 3]], np.float32)
    within, between = 1 - np.sqrt(0.5), (0 + np.sqrt(0.5)) / 2
    assert float(cosine_loss(features, np.eye(2)[[0, 0, 1]])) == pytest.approx(within + between)


def shifted(seed, clips=200):
    """Simulated: every cue tells the label, and the target's equipment offsets half of them."""
    rng, arrays = np.random.default_rng(seed), []
    for offset in (0, 3):
        y = rng.permutation(clips) % 2
        X = 0.8 * (2 * y[:, np.newaxis] - 1) + rng.normal(size=(clips, 16))
        arrays += [X + offset * (np.arange(16) % 2), y]
    return arrays


@pytest.mark.parametrize("fusion", ["attention", "hadamard", "concat"])
def test_the_adversary_removes_a_simulated_shift(fusion):
    def accuracy(lam, seed):
        X, y, X_target, y_target = shifted(seed)
        # Scaling each corpus by itself would remove this shift before the adversary saw it.
        model = DANN(feature_dim=50, fusion=fusion, lam=lam, modalities=(8, 8), scale="source")
        return model.set_params(random_state=seed).fit(X, y, X_target).score(X_target, y_target)

    plain, adapted = ([accuracy(lam, seed) for seed in range(5)] for lam in (0, 1))
    print(f"{fusion}: {np.round(plain, 2)} with λ = 0, {np.round(adapted, 2)} with λ = 1")
    assert np.all(np.greater(adapted, plain))
    assert np.mean(adapted) > np.mean(plain) + 0.25


def test_any_feature_dim_goes_with_any_heads_and_a_seed_fixes_the_weights():
    X, y, X_target, _ = shifted(0, 40)
    fits = [
        DANN(feature_dim=7, heads=3, epochs=2, modalities=(4, 5, 7), random_state=seed).fit(
            X, y, X_target
        )
        for seed in (0, 1, 0)
    ]
    assert fits[0].transform(X_target).shape == (40, 7)
    np.testing.assert_array_equal(network_of(fits[0]).weights_, network_of(fits[2]).weights_)
    assert not np.array_equal(network_of(fits[0]).weights_, network_of(fits[1]).weights_)


def test_a_network_without_an_adversary_is_trained_once_for_itself_and_its_baseline():
    X, y, X_target, _ = shifted(0, 40)
    source, target = Domain(X, "source", y, key="shifted"), Domain(X_target, key="shifted target")
    method, views = DANN(feature_dim=7, epochs=3, lam=0, scale="source"), {"all": 16}
    model, baseline = (
        build(views).fit(source, target) for build in (method.pipeline, method.baseline)
    )
    assert baseline.state()["2/weights_"] is model.state()["2/weights_"]
    anew = method.set_params(scale="per-domain").fit(X, y, X_target)
    np.testing.assert_array_equal(baseline.predict_proba(target), anew.predict_proba(X_target))
    np.testing.assert_array_equal(
        model.predict_proba(target), anew.predict_proba(X_target, "source")
    )


@pytest.mark.parametrize(("factor", "rate"), [(1e30, 0.001), (1, 30)])
def test_a_diverging_loss_is_an_error_with_its_cause(factor, rate):
    X, y, X_target, _ = shifted(0, 40)
    model = DANN(feature_dim=7, epochs=5, scale="none", learning_rate=rate)
    with pytest.raises(FloatingPointError, match=r"diverged in epoch \d: it went from"):
        model.fit(factor * X, y, factor * X_target)


def test_workers_spread_over_the_gpus_before_any_is_shared(monkeypatch, tmp_path):
    from dasuite.workers import gpus

    monkeypatch.setattr(gpus.platformdirs, "user_state_path", lambda _: tmp_path)
    monkeypatch.setattr(gpus, "_claims", [])
    assert [gpus.claim(3) for _ in range(4)] == [0, 1, 2, 0]
    gpus._claims[1].release()
    assert gpus.claim(3) == 1
