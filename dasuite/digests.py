"""Short names for content, which stay the same in every process and version."""

import hashlib
import json
from typing import Any

import numpy as np


def fingerprint(*parts: Any) -> str:
    """A digest of arrays and of values that JSON can hold. Anything else is a `TypeError`."""
    return _digest(json.dumps(parts, default=_describe_array).encode())


def _describe_array(array: Any) -> list[Any]:
    if not isinstance(array, np.ndarray | np.generic) or array.dtype == object:
        raise TypeError(f"cannot name the content of {type(array).__name__}")
    return [array.dtype.str, array.shape, _digest(np.ascontiguousarray(array).data)]


def _digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
