"""The plainly trained DANN beside itself at λ = 0, and beside adapt's, on the real pairs."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from real_pairs import arrays_of, real_pairs
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import scale

from dasuite.methods import DANN
from dasuite.workers import Workers

SEEDS, DIM, EPOCHS = range(5), 100, 30


def scores(source: np.ndarray, y: np.ndarray, target: np.ndarray, truth: np.ndarray) -> pd.Series:
    from keras_peers import adapt_dann

    # adapt's epoch is a pass over the larger corpus, and ours one over the source.
    batches = [math.ceil(len(corpus) / 32) for corpus in (source, target)]
    rows, same_steps = [], round(EPOCHS * max(batches) / batches[0])
    for seed in SEEDS:
        model = DANN.from_preset("plain", feature_dim=DIM, epochs=same_steps, fusion="concat")
        model.set_params(random_state=seed)
        settings = {"dim": DIM, "epochs": EPOCHS, "lam": model.lam, "seed": seed}
        answers = {
            "λ = 0": replace(model, lam=0).fit(source, y, target).predict(target),
            "dasuite": model.fit(source, y, target).predict(target),
            "adapt": adapt_dann(scale(source), y, scale(target), **settings)
            .predict(scale(target), verbose=0)
            .argmax(axis=1),
        }
        rows.append({name: balanced_accuracy_score(truth, own) for name, own in answers.items()})
    table = pd.DataFrame(rows)
    return pd.concat([table.mean(), (table["dasuite"] - table["adapt"]).agg(["mean", "sem"])])


def main() -> None:
    from dann_accuracy import scores  # by a name under which workers can find it

    with Workers() as workers:
        for family, pair, views in real_pairs():
            if family != "Real-Life Trial":
                name, *arrays = arrays_of(pair, views[0])
                workers.submit(name, scores, *arrays)
        table = pd.DataFrame(dict(workers.results())).T.sort_index()
    table.loc["all"] = table.mean()
    table.loc["all", "sem"] = np.hypot.reduce(table["sem"][:-1]) / (len(table) - 1)
    print(
        table.rename(columns={"mean": "difference", "sem": "its standard error"})
        .round(3)
        .to_string()
    )


if __name__ == "__main__":
    main()
