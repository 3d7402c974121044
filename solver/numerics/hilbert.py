"""The Hilbert curve, which keeps places that are near in its order near on the canvas."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, read_only, thread_count, threaded
from ..backend.simd import WIDTH, lane_numbers, to_ints
from ..backend.simd_memory import gather, gather2, interleave, item
from ..backend.workspace import leftovers
from ..model.dots import Floats, Ints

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

    Ties keep their order.
    """
    depth = min(max(int(np.ceil(np.log2(extent / cell))), 1), 16)
    passes = -(-2 * depth // 11)
    bits = -(-2 * depth // passes)
    pairs = leftovers((2, len(position) + WIDTH), np.int64)  # a key below its index, twice
    order = leftovers((len(position),), np.int32)
    starts = np.zeros((passes, thread_count(), 1 << bits), np.int32)
    places = read_only(position), f32(65535 / extent)
    _radix_sort(*places, bits, pairs[0].view(np.int32), pairs, starts, order)
    return order


@threaded
def _radix_sort(
    position: Floats,
    scale: float,
    bits: int,
    halves: Ints,
    pairs: np.ndarray,
    starts: Ints,
    order: Ints,
) -> None:
    """Each thread places its own stretch of the dots. The sort is stable, so they all agree."""
    passes, threads, _ = starts.shape
    stretch = -(-len(position) // (threads * WIDTH)) * WIDTH
    for turn in range(2 * passes):
        p = turn // 2
        if turn % 2:
            _accumulate(starts[p])
        for thread in prange(threads):
            span = i64(thread) * stretch, min((i64(thread) + 1) * stretch, len(position))
            source, counts = pairs[p % 2], starts[p, thread]
            if turn == 0:
                _find_keys(position, scale, max(32 - passes * bits, 0), span, halves)
            if turn % 2 == 0:
                _count(source, span, p * bits, counts)
            else:
                _place(source, span, p * bits, counts, p == passes - 1, pairs[1 - p % 2], order)


@inlined
def _find_keys(
    position: Floats, scale: float, dropped: int, span: tuple[int, int], halves: Ints
) -> None:
    for first in range(span[0], span[1], WIDTH):
        dots = lane_numbers() + first
        place = gather2(position, min(dots, len(position) - 1) * 2)
        x = to_ints(min(max(place[0] * scale, 0), 65535))
        y = to_ints(min(max(place[1] * scale, 0), 65535))
        key = entry = x * 0
        for shift in range(12, dropped // 8 * 4 - 1, -4):
            entry = gather(FOUR_LEVELS, entry & 768 | (y >> shift & 15) << 4 | x >> shift & 15)
            key |= (entry & 255) << 2 * shift
        interleave(halves, 2 * first, (key >> dropped, dots))


@inlined
def _digit(pair: int, shift: int, digits: Ints) -> np.uintp:
    return np.uintp((pair & 0xFFFFFFFF) >> shift & len(digits) - 1)


@inlined
def _count(pairs: np.ndarray, span: tuple[int, int], shift: int, counts: Ints) -> None:
    for k in range(span[0], span[1]):
        counts[_digit(item(pairs, k), shift, counts)] += 1


@inlined
def _accumulate(counts: Ints) -> None:
    total = 0
    for digit in range(counts.shape[1]):
        for thread in range(len(counts)):
            counts[thread, digit], total = total, total + counts[thread, digit]


@inlined
def _place(
    pairs: np.ndarray,
    span: tuple[int, int],
    shift: int,
    starts: Ints,
    is_last: bool,
    target: np.ndarray,
    order: Ints,
) -> None:
    for k in range(span[0], span[1]):
        pair = item(pairs, k)
        digit = _digit(pair, shift, starts)
        at = np.uintp(starts[digit])
        starts[digit] += 1
        if is_last:
            order[at] = pair >> 32
        else:
            target[at] = pair
