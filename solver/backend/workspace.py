"""Large arrays whose memory is used again, since fresh pages cost more than the work on them."""

from __future__ import annotations

import math
import mmap
import sys
import weakref
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

SMALL = 2**18  # bytes; the allocator reuses less than this by itself, and more quickly
CACHE_LINE, HUGE_PAGE = 64, 2**21
MOST_IDLE = 40  # buffers; a frame uses about fifteen, and the frame cache frees some at once

_idle: dict[int, NDArray[np.uint8]] = {}  # longest idle first


def leftovers(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Like `np.empty`. Its memory is used again once no view of it is left."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < SMALL:
        return np.empty(shape, dtype)
    fitting = [(len(b), key) for key, b in _idle.copy().items() if size <= len(b) <= 1.25 * size]
    buffer = _idle.pop(min(fitting)[1], None) if fitting else None
    if buffer is None:
        buffer = _fresh(size + size // 16)  # room for a growing count
    loan = np.frombuffer(buffer.data, dtype, math.prod(shape))  # every view keeps this alive
    weakref.finalize(loan, _take_back, buffer).atexit = False
    return loan.reshape(shape)


def release() -> None:
    _idle.clear()


def _fresh(size: int) -> NDArray[np.uint8]:
    """Linux hands out a huge page in one fault, where small ones take 512."""
    if sys.platform == "linux" and size > 0.8 * HUGE_PAGE:
        # From the heap, cached frames would take the pages that Blender uses again on each frame.
        pages = mmap.mmap(-1, size + 2 * HUGE_PAGE, mmap.MAP_PRIVATE)
        with suppress(OSError):  # a kernel without them
            pages.madvise(mmap.MADV_HUGEPAGE)
        memory, unit = np.frombuffer(pages, np.uint8), HUGE_PAGE
    else:
        memory, unit = np.empty(size + CACHE_LINE, np.uint8), CACHE_LINE
    return memory[-memory.ctypes.data % unit :][:size]


def _take_back(buffer: NDArray[np.uint8]) -> None:
    _idle[id(buffer)] = buffer
    for key in list(_idle)[:-MOST_IDLE]:
        _idle.pop(key, None)
