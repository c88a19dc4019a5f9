"""Shared work, memoised by its inputs.

Hashing a large array on every call would cost more than it saves. So an array is `freeze`d once,
which makes it read-only and names it by its content, and what a `@shared` function makes from
frozen arrays is frozen in turn, named by the call. With any other array the function just runs.
"""

import functools
import hashlib
import weakref
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from cachetools import LRUCache

P = ParamSpec("P")
T = TypeVar("T")

BUDGET_BYTES = 640 * 2**20

_names: dict[int, str] = {}


def fingerprint(*parts: object) -> str:
    """A short digest of arrays' content and other values' `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:24]


def freeze(array: np.ndarray, name: str | None = None) -> np.ndarray:
    """Make `array` a memo input. The caller must hold no writable view of it."""
    if id(array) not in _names:
        array.flags.writeable = False
        _names[id(array)] = name or fingerprint(array)
        weakref.finalize(array, _names.pop, id(array), None)
    return array


def is_frozen(array: Any) -> bool:
    return id(array) in _names


def unless_frozen(given: Any, checked: np.ndarray) -> np.ndarray:
    """`given` in place of the nameless view of it that input validation returns."""
    same = is_frozen(given) and (given.shape, given.dtype) == (checked.shape, checked.dtype)
    return given if same else checked


def _size(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, bytes):
        return len(value)
    parts = value if isinstance(value, tuple) else getattr(value, "__dict__", {}).values()
    return 1024 + sum(_size(part) for part in parts if isinstance(part, np.ndarray | bytes | tuple))


_results: LRUCache[str, Any] = LRUCache(BUDGET_BYTES, getsizeof=_size)


def shared(function: Callable[P, T]) -> Callable[P, T]:
    """Memoise a pure function of positional arguments: arrays, and values with a full `repr`."""

    @functools.wraps(function)
    def memoised(*args: P.args, **kwargs: P.kwargs) -> T:
        inputs = [_names.get(id(arg)) if hasattr(arg, "shape") else [arg] for arg in args]
        if kwargs or None in inputs:
            return function(*args, **kwargs)
        key = fingerprint(function.__module__, function.__qualname__, inputs)
        if key in _results:
            return _results[key]
        result = function(*args, **kwargs)
        for place, part in enumerate(result if isinstance(result, tuple) else (result,)):
            if isinstance(part, np.ndarray):
                freeze(part, f"{key}.{place}")
        if _size(result) <= BUDGET_BYTES:
            _results[key] = result
        return result

    return memoised
