"""The Hilbert curve, which keeps places that are near in its order near on the canvas."""

from __future__ import annotations

import numpy as np

from .dots import Floats, Ints
from .jit import f32, kernel, read_only
from .lanes import WIDTH, gather, gather2, lane_numbers, store, to_ints
from .scratch import scratch

# For each of the curve's four orientations, in the order of travel: the quarter, as 2 * y + x, and
# the orientation inside it.
QUARTERS = np.array([[0, 2, 3, 1], [0, 1, 3, 2], [3, 1, 0, 2], [3, 2, 0, 1]], np.int32)
TURNS = np.array([[1, 0, 0, 3], [0, 1, 1, 2], [3, 2, 2, 1], [2, 3, 3, 0]], np.int32)


def _four_levels() -> Ints:
    """By orientation and four bits each of y and x: the next orientation, and 8 bits of the key."""
    turn, y, x = np.indices((4, 16, 16))
    key = np.zeros_like(x)
    for bit in (3, 2, 1, 0):
        place = np.argsort(QUARTERS)[turn, 2 * (y >> bit & 1) + (x >> bit & 1)]
        key, turn = 4 * key + place, TURNS[turn, place]
    return (turn << 8 | key).astype(np.int32).ravel()


FOUR_LEVELS = _four_levels()


def curve_order(position: Floats, extent: float, cell: float) -> Ints:
    """Indices along the curve through a square of side `extent`, resolved to about `cell`.

    Ties keep their order. The result is scratch memory.
    """
    depth = min(max(int(np.ceil(np.log2(extent / cell))), 1), 16)
    passes = -(-2 * depth // 11)
    work, scale = scratch("order", (3, len(position) + WIDTH), np.int32), f32(65535 / extent)
    _radix_sort(read_only(position), scale, passes, -(-2 * depth // passes), work)
    return work[1 + (passes - 1) % 2, : len(position)]


@kernel
def _radix_sort(position: Floats, scale: float, passes: int, bits: int, work: np.ndarray) -> None:
    keys, digit = work[0], (1 << bits) - 1
    dropped = max(32 - passes * bits, 0)
    starts = np.zeros((3, digit + 1), np.uint32)
    for first in range(0, len(position), WIDTH):
        place = gather2(position, min(lane_numbers() + first, len(position) - 1) * 2)
        x, y = (
            to_ints(min(max(place[0] * scale, 0), 65535)),
            to_ints(min(max(place[1] * scale, 0), 65535)),
        )
        key = entry = x * 0
        for shift in range(12, dropped // 8 * 4 - 1, -4):
            entry = gather(FOUR_LEVELS, entry & 768 | (y >> shift & 15) << 4 | x >> shift & 15)
            key |= (entry & 255) << 2 * shift
        store(keys, first, key >> dropped)
    for i in range(len(position)):
        for p in range(passes):
            starts[p, np.uintp(keys[i] >> p * bits & digit)] += 1
    for p in range(passes):
        total, start = 0, starts[p]
        for k in range(digit + 1):
            start[k], total = total, total + start[k]
        source, target = work[2 - p % 2], work[1 + p % 2]
        for k in range(len(position)):
            index = np.uint32(source[k] if p else k)
            bucket = np.uintp(keys[index] >> p * bits & digit)
            target[start[bucket]] = index
            start[bucket] += 1
