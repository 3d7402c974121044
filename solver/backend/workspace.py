"""Large arrays whose memory is used again, since fresh pages cost more than the work on them."""

from __future__ import annotations

import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

SMALL = 2**18  # bytes; the allocator reuses less than this by itself, and more quickly
CACHE_LINE = 64
MOST_IDLE = 40  # buffers; a frame uses about fifteen, and the frame cache frees some at once

_idle: dict[int, NDArray[np.uint8]] = {}  # longest idle first


def leftovers(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.empty`. Its memory is used again once no view of it is left."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < SMALL:
        return np.empty(shape, dtype)
    # The latest is the likeliest to be in the processor's cache.
    latest = reversed(list(_idle.values()))
    buffer = _idle.pop(next((id(b) for b in latest if size <= len(b) <= 1.25 * size), 0), None)
    if buffer is None:
        fresh = np.empty(size + size // 16 + CACHE_LINE, np.uint8)  # room for a growing count
        buffer = fresh[-fresh.ctypes.data % CACHE_LINE :]
    loan = np.frombuffer(buffer.data, dtype, math.prod(shape))  # every view keeps this alive
    weakref.finalize(loan, _take_back, buffer).atexit = False
    return loan.reshape(shape)


def release() -> None:
    _idle.clear()


def _take_back(buffer: NDArray[np.uint8]) -> None:
    _idle[id(buffer)] = buffer
    if len(_idle) > MOST_IDLE:
        _idle.pop(next(iter(_idle.copy()), 0), None)
