"""Tables from matrices of features and vectors of labels: MATLAB, NumPy and svmlight files."""

import math
import re
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dasuite.errors import InputError
from dasuite.tables.limits import check_expansion, check_size
from dasuite.text import listing, name_key

# An svmlight file leaves zeros out, so a table that lacks such a column has zeros in it.
SPARSE_PREFIX = "index_"

# The benchmarks' names for their variables, as in `fts`, `gnd`, `X_src`, `Ys` or `train_labels`.
_FEATURES = "features?|feats?|feas?|fts|data|x"
_LABELS = "labels?|class(?:es)?|gnd|y"


def read_arrays(path: Path, kind: str, known: Collection[str]) -> pd.DataFrame:
    """Read a "MATLAB", "NumPy" or "svmlight" file. A vector without a `known` name is metadata."""
    try:
        if kind == "svmlight":
            return _svmlight(path)
        return _table(path, _matlab(path) if kind == "MATLAB" else _numpy(path), known)
    except InputError:
        raise
    except Exception as error:  # On a damaged file, these readers raise errors of any type.
        if "pickle" in str(error):
            raise InputError(
                f"{path}: is damaged, or holds Python objects, which could run code. Save text "
                "with `.astype(str)`, and a sparse matrix with `.toarray()`."
            ) from error
        raise InputError(f"{path}: not a readable {kind} file ({error}).") from error


def _svmlight(path: Path) -> pd.DataFrame:
    from sklearn.datasets import load_svmlight_file

    with path.open("rb") as file:
        # A column is named by its index as written, so files agree wherever their indices start.
        X, y = load_svmlight_file(file, zero_based=True)
    first = 0 if 0 in X.indices else 1
    return _features(path, X[:, first:], SPARSE_PREFIX, first).assign(label=y)


def _numpy(path: Path) -> dict[str, Any]:
    from scipy import sparse

    if not zipfile.is_zipfile(path):
        return {"X": np.load(path, allow_pickle=False)}
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, sum(part.file_size for part in archive.infolist()) // 8)
    with np.load(path, allow_pickle=False) as file:
        return {"X": sparse.load_npz(path)} if {"format", "shape"} <= set(file) else dict(file)


def _matlab(path: Path) -> dict[str, Any]:
    import h5py
    from scipy import io, sparse

    if h5py.is_hdf5(path):  # This is version 7.3, which stores each matrix transposed.
        with h5py.File(path) as file:
            items = {name: item for name, item in file.items() if not name.startswith("#")}
            for name, item in items.items():
                kind = item.attrs.get("MATLAB_class", b"double").decode()
                if isinstance(item, h5py.Group) or not re.match("double|single|u?int|logic", kind):
                    raise ValueError(f"{name} is no plain array of numbers; save it with '-v7'")
            check_expansion(path, sum(item.size for item in items.values()))
            return {name: item[()].T for name, item in items.items()}
    shapes = (shape for _, shape, kind in io.whosmat(path) if kind != "sparse")
    check_expansion(path, sum(map(math.prod, shapes)))
    variables: dict[str, Any] = {}
    for name, value in io.loadmat(path, simplify_cells=True).items():
        if isinstance(value, dict):  # This is a struct.
            variables |= value
        elif not name.startswith("__"):
            variables[name] = value
    return {name: v if sparse.issparse(v) else np.asarray(v) for name, v in variables.items()}


def _table(path: Path, variables: dict[str, Any], known: Collection[str]) -> pd.DataFrame:
    """One matrix is the features. Of several, each is a `part` with labels of its own."""
    wide = [name for name, value in variables.items() if sum(n > 1 for n in value.shape) > 1]
    # Beside a `y`, a variable such as `classes` only names the classes. So the later one wins.
    ordered = sorted(variables, key=lambda name: "class" not in name.lower())
    labels = {part: name for name in ordered if (part := _part(name, _LABELS)) is not None}
    matrices = [name for name in wide if name not in labels.values()] or wide
    matrices = matrices or [name for name in variables if _part(name, _FEATURES) is not None]
    if len(matrices) > 1:
        matrices = [name for name in matrices if _part(name, _FEATURES) is not None]
    parts = {_part(name, _FEATURES) or "": name for name in matrices}
    if len(matrices) == 1:
        [(part, matrix)] = parts.items()
        usual = (name for name in variables if re.fullmatch(r"targets?|yy|arr_\d", name))
        found = (labels.get(part), labels.get(""), *usual)
        label = next((name for name in found if name not in (None, matrix)), None)
        return _rows(path, variables, matrix, label, known)
    if not parts or len(parts) < len(matrices) or not parts.keys() & labels.keys():
        raise InputError(
            f"{path}: needs one matrix of features, or pairs such as X_src and Y_src. It holds "
            f"{_described(variables, variables)}."
        )
    frames = [
        _rows(path, variables, matrix, labels.get(part), ()).assign(part=part)
        for part, matrix in parts.items()
    ]
    if len({frame.filter(like="feature_").shape[1] for frame in frames}) > 1:
        raise InputError(f"{path}: {_described(variables, matrices)} differ in their features.")
    return pd.concat(frames, ignore_index=True).filter(regex=r"^(feature_\d+|label|part)$")


def _part(name: str, words: str) -> str | None:
    """What a name holds besides one of `words`, such as `src` in `X_src`."""
    match = re.fullmatch(f"(?:{words})_?(.*)|(.*)_(?:{words})", name.lower())
    return match and (match[1] or match[2] or "")


def _rows(
    path: Path, variables: dict[str, Any], matrix: str, label: str | None, known: Collection[str]
) -> pd.DataFrame:
    X, columns = variables[matrix], {}
    if X.dtype.kind not in "biuf":
        raise InputError(f"{path}: {matrix} holds other things than real numbers.")
    if label:
        y = variables[label].squeeze()
        if y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
            y = y.argmax(axis=1)
        # MATLAB users often give each sample a column.
        X = X if X.shape[:1] == y.shape else X.T
        if X.shape[:1] != y.shape:
            found = _described(variables, [matrix, label])
            raise InputError(f"{path}: {found} do not give one label for each row.")
        columns["label"] = y
    for name, value in variables.items():
        if name not in (matrix, label) and max(value.shape, default=0) == value.size == X.shape[0]:
            columns[name if name_key(name) in known else f"meta.{name}"] = value.ravel()
    columns = {name: v.astype(str) if v.dtype.kind in "SO" else v for name, v in columns.items()}
    # Files of one benchmark may call their matrices differently, so the columns are only numbered.
    return _features(path, X, "feature_", 1).assign(**columns)


def _features(path: Path, X: Any, prefix: str, first: int) -> pd.DataFrame:
    rows, width = X.shape[0], math.prod(X.shape[1:])
    check_size(path, rows, width)
    check_expansion(path, rows * width)
    values = X.reshape(rows, width) if isinstance(X, np.ndarray) else X.toarray()
    names = [f"{prefix}{index:05}" for index in range(first, first + width)]
    return pd.DataFrame(values.astype(float, copy=False), columns=names, copy=False)


def _described(variables: dict[str, Any], names: Iterable[str]) -> str:
    shapes = {name: " × ".join(map(str, variables[name].shape)) or "1" for name in names}
    return listing(f"{name} ({shape})" for name, shape in shapes.items()) or "nothing"
