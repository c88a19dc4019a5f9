"""False alarms and power of the test for the same people, on simulated and real speakers."""

import itertools
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import dasuite
from dasuite.corpora.people import same_people

DATA = Path(os.environ.get("DASUITE_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
SPEECH = ("ravdess", "emodb", "nemo", "urdu", "emotiontts", "rlt")
STRANGERS = {
    "20 speakers": {},
    "class and sex go with the number, and a shift": {"traits": 2, "shift": 1},
    "8 hidden groups go with the number": {"speakers": 40, "traits": 2, "groups": 8},
    "4 speakers": {"speakers": 4},
    "4 speakers, one of each class and sex": {"speakers": 4, "traits": 2},
    "60 speakers of one row": {"speakers": 60, "rows": 1, "traits": 1},
    "3 features": {"width": 3, "effect": 5, "traits": 5},
}
SAME = {
    "20 speakers": {"shared": 20},
    "with class, sex and a shift": {"shared": 20, "traits": 2, "shift": 1},
    "effect 0.5": {"shared": 20, "effect": 0.5},
    "60 speakers of one row": {"shared": 60, "speakers": 60, "rows": 1},
    "6 speakers": {"shared": 6, "speakers": 6},
    "4 speakers": {"shared": 4, "speakers": 4},
    "5 of 20": {"shared": 5},
    "other names": {"shared": 20, "renamed": True},
    "other names, effect 2": {"shared": 20, "renamed": True, "effect": 2},
}


def simulated(
    rng: np.random.Generator,
    speakers: int = 20,
    rows: int = 3,
    width: int = 20,
    effect: float = 1,
    traits: float = 0,
    groups: int = 2,
    shift: float = 0,
    shared: int = 0,
    renamed: bool = False,
) -> bool:
    """Whether the test fires on two tables whose first `shared` speakers are the same people."""
    speaker = np.repeat(np.arange(speakers), rows)
    labels = 2 * speaker // speakers
    people = effect * rng.normal(size=(2, speakers, width))
    people[1, :shared] = people[0, :shared]
    common = (
        rng.normal(size=(2, width))[labels] + rng.normal(size=(groups, width))[speaker % groups]
    )
    X_a, X_b = people[:, speaker] + traits * common + rng.normal(size=(2, len(speaker), width))
    X_b = X_b * np.exp(0.3 * shift * rng.normal(size=width)) + shift * rng.normal(size=width)
    names_b = (speaker + speakers * renamed).astype(str)
    return bool(same_people(X_a, speaker.astype(str), labels, X_b, names_b))


def real(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    X_a, X_b = (table.select_dtypes("float").to_numpy() for table in (a, b))
    names_a, names_b = (table["speaker"].to_numpy(str) for table in (a, b))
    return bool(same_people(X_a, names_a, a["label"].to_numpy(), X_b, names_b))


def renumbered(table: pd.DataFrame, rng: np.random.Generator, most: int = 100) -> pd.DataFrame:
    """Up to `most` speakers, numbered so that namesakes in two tables have the same sex."""
    people = table.drop_duplicates("speaker").sample(frac=1, random_state=rng)[:most]
    numbers = 2 * people.groupby("meta.sex").cumcount() + (people["meta.sex"] == "F")
    kept = table[table["speaker"].isin(people["speaker"])].copy()
    return kept.assign(
        speaker=kept["speaker"].map(dict(zip(people["speaker"], numbers, strict=True)))
    )


def extracted(name: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = DATA / name / "corpus.csv", Path(folder, "features.parquet")
        return dasuite.extract(corpus, output, views=["egemaps"], quiet=True).dropna()


def main() -> None:
    rng = np.random.default_rng(0)
    for kind, settings, runs in (("strangers", STRANGERS, 1000), ("same people", SAME, 200)):
        for name, options in settings.items():
            fired = sum(simulated(rng, **options) for _ in range(runs))
            print(f"simulated {kind}, {name}: {fired} of {runs}", flush=True)

    tables = [extracted(name) for name in SPEECH]
    results = {}
    for a, b in itertools.permutations(tables, 2):
        for most in (100, 4, 4, 6, 6):
            fired = real(renumbered(a, rng, most), renumbered(b, rng, most))
            results.setdefault(f"two corpora, up to {most} speakers", []).append(fired)
    for table, _ in itertools.product(tables, range(10)):
        apart = table["speaker"].isin(rng.permutation(table["speaker"].unique())[::2])
        half = rng.random(len(table)) < 0.5
        renamed = table[~half].copy().assign(speaker=lambda rows: "new " + rows["speaker"])
        for name, pair in {
            "one corpus split by speaker": [renumbered(table[s], rng) for s in (apart, ~apart)],
            "one corpus split by row": (table[half], table[~half]),
            "one corpus split by row, other names": (table[half], renamed),
        }.items():
            results.setdefault(name, []).append(real(*pair))
    for name, fired in results.items():
        print(f"real, {name}: {sum(fired)} of {len(fired)}")


if __name__ == "__main__":
    main()
