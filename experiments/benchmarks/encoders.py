"""Do the convolutional encoders learn anything real? Each is scored on speakers it has not seen."""

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd
from real_pairs import DATA
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold

import dasuite
from dasuite.methods import DANN, DSCNNNet, Framed, GhostNet, Method

OPEN, SHUT = 1.0, 0.1  # OpenFace's AU25, lips part, from 0 to 5
SAMPLES_A_CLIP = 10
Task = tuple[Framed, np.ndarray, np.ndarray]


def emotions() -> Task:
    table = DATA / "ravdess" / "corpus.csv"
    frames = dasuite.frames(table, "mel", quiet=True)
    clips = pd.read_csv(table, index_col="id").loc[list(frames)]
    return Framed.of(mel=frames.values()), *(clips[c].to_numpy(str) for c in ("label", "speaker"))


def mouths(geometry: bool) -> Task:
    """A sample is four frames of one clip, all with an open or all with a shut mouth."""
    table = DATA / "rlt" / "corpus.csv"
    clips, rng, samples = pd.read_csv(table, index_col="id"), np.random.default_rng(0), []
    for clip, frames in dasuite.frames(table, "face", quiet=True).items():
        theirs = pd.read_csv(table.parent / clips["openface"][clip])
        lips = theirs["AU25_r"].where(theirs["success"] == 1)
        lips = np.interp(frames["time"], theirs["timestamp"], lips)
        moments = {"open": np.flatnonzero(lips > OPEN), "shut": np.flatnonzero(lips < SHUT)}
        # A clip gives both classes alike, so that knowing the person tells nothing.
        for label in moments if min(map(len, moments.values())) >= 4 else ():
            for _ in range(SAMPLES_A_CLIP):
                rows = rng.choice(moments[label], 4, replace=False)
                sample = {part: frames[part][rows] * geometry for part in ("shape", "relations")}
                sample |= {"texture": frames["texture"][rows], "time": np.arange(4) / 2}
                samples.append((sample, label, clips["speaker"][clip]))
    faces, labels, speakers = zip(*samples, strict=True)
    return Framed.of(face=faces), np.array(labels), np.array(speakers)


def unseen_uar(model: Method, X: Framed, y: np.ndarray, speakers: np.ndarray) -> float:
    answers = np.empty_like(y)
    for seen, unseen in StratifiedGroupKFold(3, shuffle=True, random_state=0).split(y, y, speakers):
        answers[unseen] = clone(model).fit(X[seen], y[seen]).predict(X[unseen])
    return balanced_accuracy_score(y, answers)


def trials() -> Iterator[tuple[str, Method, Task]]:
    speech, crops = emotions(), mouths(geometry=False)
    for encoder in ("conv1d", "dscnn"):
        yield f"emotion, {encoder}", DANN.from_preset("plain", encoders=[encoder], lam=0), speech
    yield "emotion, dscnn-net", DSCNNNet.from_preset("plain"), speech
    scnn = DANN.from_preset("plain", encoders=["scnn"], lam=0, epochs=12)
    yield "open mouth, scnn", scnn, mouths(geometry=True)
    yield "open mouth, scnn on crops alone", scnn, crops
    yield "open mouth, ghostnet", GhostNet.from_preset("plain", epochs=12), crops


if __name__ == "__main__":
    os.environ.setdefault("DASUITE_FACE_MODELS", str(DATA / "face-models"))
    for title, model, task in trials():
        size = f"{len(task[1])} samples, {len(set(task[2]))} speakers"
        print(f"{title:34}UAR {unseen_uar(model, *task):.3f}  ({size})", flush=True)
