import numpy as np
import pytest
from scipy.special import expit, softmax

from dasuite.methods import DANN


def test_a_step_has_the_hand_derived_gradients():
    from dasuite.methods.architecture import Architecture
    from dasuite.methods.neural import training
    from dasuite.methods.neural.network import unpack, weight_shapes

    rng, lam = np.random.default_rng(1), 0.7
    shape = Architecture((3, 4), 2, feature_dim=5, fusion="hadamard", heads=1, dropout=0)
    X, X_target, y = rng.normal(size=(8, 7)), rng.normal(size=(8, 7)) + 1, np.arange(8) % 2
    start = np.random.default_rng(0).spawn(3)[0]
    w = {name: training.initial_weight(size, start) for name, size in weight_shapes(shape).items()}

    inputs = np.split(np.vstack([X, X_target]), [3], axis=1)
    encoded = [np.maximum(x @ w[f"encoder{m}/kernel"], 0) for m, x in enumerate(inputs)]
    fused = encoded[0][:8] * encoded[1][:8]
    d_logits = (softmax(fused @ w["labels/kernel"], axis=1) - np.eye(2)[y]) / 8
    expected = {"labels/kernel": fused.T @ d_logits, "labels/bias": d_logits.sum(axis=0)}
    for m, own in enumerate(encoded):
        hidden = np.maximum(own @ w[f"domain{m}/hidden/kernel"], 0)
        is_source = np.repeat([[1], [0]], 8, axis=0)
        d_output = (expit(hidden @ w[f"domain{m}/output/kernel"]) - is_source) / 8
        d_hidden = d_output @ w[f"domain{m}/output/kernel"].T * (hidden > 0)
        d_own = -lam * d_hidden @ w[f"domain{m}/hidden/kernel"].T
        d_own[:8] += d_logits @ w["labels/kernel"].T * encoded[1 - m][:8]
        expected[f"domain{m}/output/kernel"] = hidden.T @ d_output
        expected[f"domain{m}/hidden/kernel"] = own.T @ d_hidden
        expected[f"encoder{m}/kernel"] = inputs[m].T @ (d_own * (own > 0))

    settings = {"epochs": 1, "batch_size": 8, "learning_rate": 0.01, "lam": lam, "seed": 0}
    stepped = unpack(shape, training.train(shape, X, y, X_target, **settings))
    first_moments = training._loop_for(shape)._means
    for name, gradient in expected.items():
        np.testing.assert_allclose(first_moments[name].numpy() / 0.1, gradient, atol=1e-6)
        adam_step = 0.01 * gradient / (np.abs(gradient) + 1e-7 / np.sqrt(0.001))
        np.testing.assert_allclose(stepped[name], w[name] - adam_step, atol=1e-4)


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
    np.testing.assert_array_equal(fits[0].weights_, fits[2].weights_)
    assert not np.array_equal(fits[0].weights_, fits[1].weights_)


def test_a_diverging_loss_is_an_error_with_its_cause():
    X, y, X_target, _ = shifted(0, 40)
    with pytest.raises(FloatingPointError, match="diverged"):
        DANN(feature_dim=7, epochs=2, scale="none").fit(1e30 * X, y, 1e30 * X_target)
