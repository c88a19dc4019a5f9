"""The peer: a sweep as one would glue it from the usual libraries. It shares no code with dasuite.

Usage: plain_sweep.py SOURCE.csv TARGET.csv sa|dann TRIALS NAME=LOW:HIGH:STEP ...
It runs in the current folder: a grid if that fits TRIALS, and TPE if not.
"""

import math
import os
import sys

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MPLBACKEND"] = "agg"

import matplotlib.pyplot as plt
import mlflow
import numpy as np
import optuna
import pandas as pd
import seaborn as sns
from sklearn import metrics
from sklearn.manifold import TSNE
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

source, target = (pd.read_csv(path) for path in sys.argv[1:3])
method, budget = sys.argv[3], int(sys.argv[4])
ranges = {
    name: list(map(int, span.split(":"))) for name, span in (a.split("=") for a in sys.argv[5:])
}
columns = source.select_dtypes("number").columns.drop("label", errors="ignore")
X_source, X_target = (StandardScaler().fit_transform(table[columns]) for table in (source, target))
classes = np.unique(source["label"])
y_source, y_target = (np.searchsorted(classes, table["label"]) for table in (source, target))
domain = np.repeat([1, -2], [len(source), len(target)])
splitter = StratifiedGroupKFold if "speaker" in source else StratifiedKFold
folds = list(
    splitter(3, shuffle=True, random_state=0).split(source, y_source, source.get("speaker"))
)
Fitted = tuple[np.ndarray, np.ndarray, np.ndarray]


def sa(dim: int, k: int) -> Fitted:
    from skada import SubspaceAlignmentAdapter

    adapter = SubspaceAlignmentAdapter(dim, random_state=0)
    aligned = adapter.fit_transform(np.vstack([X_source, X_target]), sample_domain=domain)
    ours, theirs = aligned[domain > 0], aligned[domain < 0]
    out_of_fold = np.empty((len(ours), len(classes)))
    for train, test in folds:
        model = KNeighborsClassifier(k).fit(ours[train], y_source[train])
        out_of_fold[test] = model.predict_proba(ours[test])
    return out_of_fold, KNeighborsClassifier(k).fit(ours, y_source).predict_proba(theirs), aligned


def dann(feature_dim: int) -> Fitted:
    from keras_peers import adapt_dann

    settings = {"dim": feature_dim, "epochs": 100, "lam": 0.01, "seed": 0}
    out_of_fold = np.empty((len(source), len(classes)))
    for train, test in folds:
        model = adapt_dann(X_source[train], y_source[train], X_target, **settings)
        out_of_fold[test] = model.predict(X_source[test], verbose=0)
    model = adapt_dann(X_source, y_source, X_target, **settings)
    features = model.transform(np.vstack([X_source, X_target]))
    return out_of_fold, model.predict(X_target, verbose=0), features


def objective(trial: optuna.Trial) -> float:
    point = {
        name: trial.suggest_int(name, a, b, step=step) for name, (a, b, step) in ranges.items()
    }
    out_of_fold, on_target, features = {"sa": sa, "dann": dann}[method](**point)
    results = {"source": (y_source, out_of_fold), "target": (y_target, on_target)}
    one_hot = np.eye(len(classes))

    with mlflow.start_run(nested=True):
        mlflow.log_params(trial.params)
        scores = {}
        for name, (truth, shares) in results.items():
            answer = shares.argmax(axis=1)
            scores[f"{name}/accuracy"] = metrics.accuracy_score(truth, answer)
            scores[f"{name}/auc"] = metrics.roc_auc_score(one_hot[truth], shares)
            scores[f"{name}/f1"] = metrics.f1_score(truth, answer, average="weighted")
            scores[f"{name}/uar"] = metrics.balanced_accuracy_score(truth, answer)
        mlflow.log_metrics(scores)

        # Like dasuite, it embeds at most 400 clips of each corpus.
        rng = np.random.default_rng(0)
        shown = np.concatenate(
            [rng.permutation(np.flatnonzero(domain == d))[:400] for d in (1, -2)]
        )
        start = "pca" if features.shape[1] > 1 else "random"
        x, y = TSNE(init=start, random_state=0).fit_transform(features[shown]).T
        figure, axes = plt.subplots()
        hue = np.r_[y_source, y_target][shown]
        sns.scatterplot(x=x, y=y, hue=hue, style=domain[shown], ax=axes)
        mlflow.log_figure(figure, "tsne.png")
        figure, axes = plt.subplots()
        for name, (truth, shares) in results.items():
            false, true, _ = metrics.roc_curve(one_hot[truth].ravel(), shares.ravel())
            sns.lineplot(x=false, y=true, estimator=None, label=name, ax=axes)
        mlflow.log_figure(figure, "roc.png")
        plt.close("all")
    return scores["source/uar"]


grid = {name: range(low, high + 1, step) for name, (low, high, step) in ranges.items()}
fits = math.prod(map(len, grid.values())) <= budget
sampler = optuna.samplers.GridSampler(grid, seed=0) if fits else optuna.samplers.TPESampler(seed=0)
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("plain")
with mlflow.start_run():
    optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, n_trials=budget)
