"""The peer: an SA sweep as one would glue it from the usual libraries.

Usage: plain_sa_sweep.py SOURCE.csv TARGET.csv
It runs in the current folder, and shares no code with dasuite.
"""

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
from skada import SubspaceAlignmentAdapter
from sklearn import metrics
from sklearn.manifold import TSNE
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

source, target = (pd.read_csv(path) for path in sys.argv[1:3])
columns = source.select_dtypes("number").columns
X = np.vstack([StandardScaler().fit_transform(table[columns]) for table in (source, target)])
domain = np.repeat([1, -2], [len(source), len(target)])
y_source, y_target = ((t["label"] == "deceptive").to_numpy() for t in (source, target))
splitter = StratifiedGroupKFold(3, shuffle=True, random_state=0)
folds = list(splitter.split(source, y_source, source["speaker"]))


def objective(trial: optuna.Trial) -> float:
    dim, k = trial.suggest_int("dim", 1, 10), trial.suggest_int("k", 1, 30)
    aligned = SubspaceAlignmentAdapter(dim, random_state=0).fit_transform(X, sample_domain=domain)
    ours, theirs = aligned[domain > 0], aligned[domain < 0]
    out_of_fold = np.empty(len(ours))
    for train, test in folds:
        model = KNeighborsClassifier(k).fit(ours[train], y_source[train])
        out_of_fold[test] = model.predict_proba(ours[test])[:, 1]
    on_target = KNeighborsClassifier(k).fit(ours, y_source).predict_proba(theirs)[:, 1]
    results = {"source": (y_source, out_of_fold), "target": (y_target, on_target)}

    with mlflow.start_run(nested=True):
        mlflow.log_params(trial.params)
        scores = {}
        for name, (truth, probability) in results.items():
            answer = probability > 0.5
            scores[f"{name}/accuracy"] = metrics.accuracy_score(truth, answer)
            scores[f"{name}/auc"] = metrics.roc_auc_score(truth, probability)
            scores[f"{name}/f1"] = metrics.f1_score(truth, answer, average="weighted")
            scores[f"{name}/uar"] = metrics.balanced_accuracy_score(truth, answer)
        mlflow.log_metrics(scores)

        points = TSNE(init="pca" if dim > 1 else "random", random_state=0).fit_transform(aligned)
        figure, axes = plt.subplots()
        sns.scatterplot(
            x=points[:, 0], y=points[:, 1], hue=np.r_[y_source, y_target], style=domain, ax=axes
        )
        mlflow.log_figure(figure, "tsne.png")
        figure, axes = plt.subplots()
        for name, (truth, probability) in results.items():
            false, true, _ = metrics.roc_curve(truth, probability)
            sns.lineplot(x=false, y=true, estimator=None, label=name, ax=axes)
        mlflow.log_figure(figure, "roc.png")
        plt.close("all")
    return scores["source/uar"]


mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("plain")
with mlflow.start_run():
    grid = optuna.samplers.GridSampler({"dim": range(1, 11), "k": range(1, 31)}, seed=0)
    optuna.create_study(direction="maximize", sampler=grid).optimize(objective, n_trials=300)
