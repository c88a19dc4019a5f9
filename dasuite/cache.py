"""Work that trials share, kept in memory under an explicit key.

Thirty trials that differ only in `k` need one scaling, one alignment and one neighbour search.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

T = TypeVar("T")

# Anything hashable. None stands for data without a name, on which nothing is cached.
Key = Any

MAX_BYTES = 256 * 2**20


def derive_key(*parts: Key) -> Key:
    """The key of something made from these parts, or None if any of them has no key."""
    return None if None in parts else parts


def cached(key: Key, compute: Callable[[], T], max_bytes: int | None = None) -> T:
    """Return what `compute` gives. The key must name everything that the result depends on."""
    if key is None:
        return compute()
    if key in results:
        return results[key]
    result = compute()
    if isinstance(result, np.ndarray):
        result.flags.writeable = False  # Later trials will be handed the same array.
    if _size(result) <= (max_bytes or MAX_BYTES):
        results[key] = result
    return result


def _size(value: Any) -> int:
    """The bytes in an array, or in the arrays that a tuple or an object holds."""
    if isinstance(value, np.ndarray):
        return 1024 + value.nbytes
    parts = value if isinstance(value, tuple) else getattr(value, "__dict__", {}).values()
    return 1024 + sum(_size(part) for part in parts if isinstance(part, np.ndarray | tuple))


results: LRUCache[Key, Any] = LRUCache(MAX_BYTES, getsizeof=_size)
