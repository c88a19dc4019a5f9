"""An epoch beside Keras, a trial on real frames, and memory over 100 trials."""

import os
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import yaml
from measure import dasuite_command, measure
from real_pairs import DATA
from sklearn.base import clone
from tables import write_simulated

import dasuite
from dasuite.console import Reporter
from dasuite.methods import DANN, Framed
from dasuite.planning.plan import plan_sweep
from dasuite.search.trials import run_trials
from dasuite.workers import Workers


def epochs() -> None:
    """An epoch's cost is the difference between two lengths of training, so set-up is left out."""
    rng, clips = np.random.default_rng(0), 320
    y = np.arange(clips) % 2
    mel, codes, geometry, faces = (
        rng.normal(size=(clips, *size)).astype(np.float32)
        for size in ((192, 40), (4, 8, 8, 48), (4, 161), (4, 2465))
    )
    X = Framed(np.empty((clips, 0)), {"mel": list(mel), "face": list(faces)})
    for encoder, windows in {"conv1d": mel, "dscnn": mel, "scnn": [codes, geometry]}.items():
        model = DANN.from_preset("plain", encoders=[encoder], fusion="concat", lam=0, epochs=1)
        model.fit(X, y)
        from keras_peers import keras_network

        peer = keras_network(encoder, 300, 2)
        fits = {
            "Keras": lambda count, fit=peer.fit, x=windows: fit(x, y, 32, count, verbose=0),
            "dasuite": lambda count, own=model: clone(own).set_params(epochs=count).fit(X, y),
        }
        costs = {}
        for name, fit in fits.items():
            short, long = (min(timeit.repeat(partial(fit, n), number=1, repeat=2)) for n in (2, 14))
            costs[name] = 1000 * (long - short) / 12
        each = ", ".join(f"{name} {cost:.0f} ms" for name, cost in costs.items())
        print(f"{encoder}, an epoch: {each}, {costs['Keras'] / costs['dasuite']:.1f}x")


def trial() -> None:
    os.environ.setdefault("DASUITE_FACE_MODELS", str(DATA / "face-models"))
    table = str(DATA.resolve() / "rlt" / "corpus.csv")
    sides = {"source": "F", "target": "M"}
    config = {side: {"table": table, "where": {"sex": sex}} for side, sex in sides.items()}
    study = {"method": "dann", "view": "mel+face", "params": {"feature_dim": 300}}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "trial.yaml")).write_text(yaml.safe_dump(config | {"studies": study}))
        dasuite.sweep(file, dry_run=True, quiet=True)  # fills the cache
        print(f"One mel+face trial: {measure(dasuite_command('sweep', file), file.parent)}")


def resident() -> int:
    return psutil.Process().memory_info().rss


def memory() -> None:
    """Every trial has an architecture of its own, in random order, and all go to one worker."""
    with tempfile.TemporaryDirectory() as folder, Workers(1) as workers:
        source, target = write_simulated(Path(folder), 60, 1068, 2)
        params = {"feature_dim": {"low": 50, "high": 545, "step": 5}, "epochs": 3}
        study = {"method": "dann", "view": "audio+visual", "params": params}
        config = {"name": "memory", "source": source, "target": target, "studies": study}
        [plan] = plan_sweep(dasuite.SweepConfig.load(config), workers, Reporter(quiet=True))
        about = plan.objective, workers.share(plan.truth)
        for count, point in enumerate(
            np.random.default_rng(0).permutation(plan.study.space.grid()), 1
        ):
            [outcome] = workers.run(run_trials, *about, [point], True)
            assert not outcome.trial.error, outcome.trial.error
            if count in (10, 50, 100):
                size = workers.run(resident) / 1e9
                print(f"A worker after {count} trials: {size:.2f} GB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (trial, memory, epochs)}
    for name in sys.argv[1:] or parts:
        parts[name]()
