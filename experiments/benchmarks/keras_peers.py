"""The peers of our networks, in Keras and adapt. They share no code with dasuite."""

import os
import warnings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
warnings.filterwarnings("ignore", "`shuffle=True` was passed")  # adapt shuffles by itself

import keras  # noqa: E402
import numpy as np  # noqa: E402
from adapt.feature_based import DANN  # noqa: E402
from keras import layers  # noqa: E402


def adapt_dann(
    source: np.ndarray,
    labels: np.ndarray,
    target: np.ndarray,
    *,
    dim: int,
    epochs: int,
    lam: float,
    seed: int,
) -> DANN:
    """Our dense DANN on one modality under `fusion: concat`, with `preset: plain`."""
    keras.utils.set_random_seed(seed)
    classes = labels.max() + 1
    task = [layers.Dropout(0.1), layers.Dense(dim, "relu"), layers.Dense(classes, "softmax")]
    model = DANN(
        keras.Sequential([layers.Dense(dim, "relu")]),
        keras.Sequential(task),
        keras.Sequential([layers.Dense(64, "relu"), layers.Dense(1, "sigmoid")]),
        lambda_=lam,
        loss="categorical_crossentropy",
        optimizer=keras.optimizers.Adam(0.001),
        copy=False,
        random_state=seed,
    )
    rows = source.astype(np.float32), np.eye(classes, dtype=np.float32)[labels]
    return model.fit(*rows, target.astype(np.float32), epochs=epochs, batch_size=32, verbose=0)


def keras_network(encoder: str, dim: int, classes: int) -> keras.Model:
    """Our compact network on one window, under `fusion: concat` and with no adversary."""
    if encoder == "scnn":
        inputs = [keras.Input((4, 8, 8, 48)), keras.Input((4, 161))]
        x = keras.ops.reshape(inputs[0], (-1, 8, 8, 48))
        for channels in (16, 32, 32, 32):
            x = layers.LeakyReLU(0.2)(layers.Conv2D(channels, 3, (2, 1), "same")(x))
            x = layers.Dropout(0.25)(layers.MaxPool2D(2, 1, "same")(x))
        x = keras.ops.reshape(layers.ActivityRegularization(1e-7)(x), (-1, 4, 8 * 32))
        steps = layers.Concatenate()([x, inputs[1]])
    else:
        x = inputs = keras.Input((192, 40))
        if encoder == "conv1d":
            for channels in (16, 32, 32):
                x = layers.Conv1D(channels, 5, 2, "same", activation="relu")(x)
        else:
            x = layers.Reshape((192, 40, 1))(x)
            for channels, filters in ((8, 8), (16, 1), (32, 1)):
                options = {"depth_multiplier": filters, "activation": "relu"}
                x = layers.SeparableConv2D(channels, 3, 2, "same", **options)(x)
        steps = layers.AveragePooling1D(6)(layers.Reshape((24, -1))(x))
    x = layers.GlobalAveragePooling1D()(layers.Dropout(0.1)(layers.Dense(dim, "relu")(steps)))
    model = keras.Model(inputs, layers.Dense(classes, "softmax")(layers.Dense(dim, "relu")(x)))
    model.compile("adam", "sparse_categorical_crossentropy")
    return model
