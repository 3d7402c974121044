"""Between dots and plain grids that span the canvas."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel, prange, read_only, thread_count, threaded
from ..backend.simd import (
    WIDTH,
    Lanes,
    bits,
    greatest,
    lane_numbers,
    least,
    lowest_bit,
    spread,
    to_floats,
    to_ints,
)
from ..backend.simd_memory import gather, gather2, gather4, interleave, item, load, outer4, store
from ..backend.workspace import leftovers
from ..model.dots import Floats, Ints, Size
from .hilbert import curve_order

STRIP_CELLS = 48_000  # whose sums stay in the processor's cache
LOWEST_STRIP = 16  # rows; the dots of three more are spread twice
RUN = 8 * WIDTH  # dots in a row, which a strip skips at once if they lie elsewhere


def grid_shape(size: tuple[float, float], cell: float, fewest: int = 2) -> tuple[int, int]:
    """The rows and columns of about that side which span a width and a height."""
    return max(round(size[1] / cell), fewest), max(round(size[0] / cell), fewest)


def splat(x: Floats, y: Floats, amount: Floats, size: Size, shape: tuple[int, int]) -> Floats:
    """Spread each dot's amount over cells by a cubic B-spline, mirrored at the border."""
    grid, threads = leftovers((shape[0] + 4, shape[1] + 4), np.float32), thread_count()
    height = max(min(STRIP_CELLS // shape[1], -(-len(grid) // threads)), LOWEST_STRIP)
    threads = min(threads, -(-len(grid) // height))
    slots = leftovers((threads, height + 3, shape[1] + 1, WIDTH), np.float32)
    per_x, per_y = f32(shape[1] / size[0]), f32(shape[0] / size[1])
    _splat(x, y, amount, per_x, per_y, np.empty((-(-len(x) // RUN), 2), np.float32), slots, grid)
    return grid[2:-2, 2:-2]


def splat_rows(position: Floats, amount: Floats, size: Size, shape: tuple[int, int]) -> Floats:
    """For dots in any order. `splat` is quick only if neighbours follow one another."""
    order = curve_order(position, max(size), max(size) / 32)
    x, y = position.take(order, axis=0).T.copy()
    return splat(x, y, np.asarray(amount, np.float32).take(order), size, shape)


@threaded
def _splat(
    x: Floats,
    y: Floats,
    amount: Floats,
    per_x: float,
    per_y: float,
    runs: Floats,
    slots: Floats,
    grid: Floats,
) -> None:
    """Each cell sums its dots' sixteen shares as one vector, and then hands them out.

    A thread makes whole strips of the grid, so a sum has one order for any number of threads.
    """
    threads, height, last_row = len(slots), slots.shape[1] - 3, len(grid) - 4
    for turn in range(2):
        for thread in prange(threads):
            if turn == 0:
                _find_rows(y, per_y, last_row, i64(thread), threads, runs)
                continue
            own, shares = slots[thread], np.empty((2, WIDTH, 4), np.float32)
            cells = np.empty(WIDTH, np.int32)
            for top in range(i64(thread) * height, len(grid), threads * height):
                rows = top - 3, min(top + height, len(grid)), last_row
                _fill_slots(x, y, amount, per_x, per_y, rows, runs, own, shares, cells)
                for j in range(top, rows[1]):
                    _hand_out(own, j - top + 3, grid[j])
    _fold(grid.ravel(), grid.shape[0], grid.shape[1], grid.shape[1], 1)
    _fold(grid.ravel(), grid.shape[1], 1, grid.shape[0], grid.shape[1])


@inlined
def _fold(grid: Floats, length: int, stride: int, lines: int, line_stride: int) -> None:
    """Mirror the two outer cells at each end of one axis onto the two inside them."""
    for outer, inner in ((0, 3), (length - 1, length - 4), (1, 2), (length - 2, length - 3)):
        for at in range(0, lines * line_stride, line_stride):
            grid[at + inner * stride] += grid[at + outer * stride]


@inlined
def _find_rows(y: Floats, per_y: float, last_row: int, part: int, parts: int, runs: Floats) -> None:
    """The least and the greatest, of each run."""
    for run in range(part * len(runs) // parts, (part + 1) * len(runs) // parts):
        low, high = spread(np.inf), spread(0)
        for start in range(run * RUN, min((run + 1) * RUN, len(y)), WIDTH):
            v = _in_cells(y, start, per_y, last_row)
            low, high = min(low, v), max(high, v)
        runs[run, 0], runs[run, 1] = least(low), greatest(high)


@inlined
def _in_cells(places: Floats, start: int, per_cell: float, last: int) -> Lanes:
    return min(max(up_to_16(places, start) * per_cell + 0.5, 0.5), last + 0.5)


@inlined
def _fill_slots(
    x: Floats,
    y: Floats,
    amount: Floats,
    per_x: float,
    per_y: float,
    rows: tuple[int, int, int],
    runs: Floats,
    slots: Floats,
    shares: Floats,
    cells: Ints,
) -> None:
    (first, stop, last_row), columns = rows, slots.shape[1]
    for slot in range((stop - first) * columns):
        store(slots, slot * WIDTH, spread(0))
    for run in range(len(runs)):
        if item(runs, 2 * run) >= stop or item(runs, 2 * run + 1) < first:
            continue
        for start in range(run * RUN, min((run + 1) * RUN, len(x)), WIDTH):
            v = _in_cells(y, start, per_y, last_row)
            j = to_ints(v)
            mine = bits((j > first - 1) & (j < stop)) & (1 << min(len(x) - start, WIDTH)) - 1
            if not mine:
                continue
            u = _in_cells(x, start, per_x, columns - 1)
            i = to_ints(u)
            interleave(shares, 0, _b_spline(u - to_floats(i), up_to_16(amount, start)))
            interleave(shares, 4 * WIDTH, _b_spline(v - to_floats(j), spread(1)))
            store(cells, 0, (j - first) * columns + i)
            while mine:
                lane = lowest_bit(mine)
                mine &= mine - 1
                at = item(cells, lane) * WIDTH
                store(slots, at, load(slots, at) + outer4(shares, 4 * lane, 4 * (WIDTH + lane)))


@inlined
def up_to_16(values: Floats | Ints, start: int) -> Lanes:
    """Past the end, the last one repeats."""
    if start + WIDTH <= len(values):
        return load(values, start)
    return gather(values, min(lane_numbers() + start, len(values) - 1))


@inlined
def _hand_out(slots: Floats, j: int, line: Floats) -> None:
    columns = slots.shape[1]
    for i in range(columns + 3):
        line[i] = 0
    for down in range(4):
        a = b = c = f32(0)
        for i in range(columns):
            at = ((j - down) * columns + i) * WIDTH + 4 * down
            line[i] += a + item(slots, at)
            a, b, c = b + item(slots, at + 1), c + item(slots, at + 2), item(slots, at + 3)
        line[columns] += a
        line[columns + 1] += b
        line[columns + 2] += c


@inlined
def _b_spline(t: Lanes, amount: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    s, sixth = 1 - t, amount * (1 / 6)
    inner = (3 * t - 6) * t * t + 4, (3 * s - 6) * s * s + 4
    return s * s * s * sixth, inner[0] * sixth, inner[1] * sixth, t * t * t * sixth


@inlined
def sample_vectors(field: Floats, u: Lanes, v: Lanes) -> tuple[Lanes, Lanes]:
    """Bilinear, between the nodes of a rows x columns x 2 grid, at places given in cells."""
    rows, columns = field.shape[0], field.shape[1]
    u, v = min(max(u, 0), columns - 1), min(max(v, 0), rows - 1)
    i, j = min(to_ints(u), columns - 2), min(to_ints(v), rows - 2)
    u, v = u - to_floats(i), v - to_floats(j)
    at = (j * columns + i) * 2
    a, b = gather4(field, at), gather4(field, at + 2 * columns)
    left_x, right_x = a[0] + (b[0] - a[0]) * v, a[2] + (b[2] - a[2]) * v
    left_y, right_y = a[1] + (b[1] - a[1]) * v, a[3] + (b[3] - a[3]) * v
    return left_x + (right_x - left_x) * u, left_y + (right_y - left_y) * u


def vectors_at(field: Floats, position: Floats, size: Sequence[float]) -> Floats:
    """Read a field whose nodes are the corners of a grid over the canvas."""
    out = np.empty((-(-len(position) // WIDTH) * WIDTH, 2), np.float32)
    per_x, per_y = (field.shape[1] - 1) / size[0], (field.shape[0] - 1) / size[1]
    _sample_all(field, read_only(position), per_x, per_y, out)
    return out[: len(position)]


@kernel
def _sample_all(field: Floats, position: Floats, per_x: float, per_y: float, out: Floats) -> None:
    for first in range(0, len(position), WIDTH):
        x, y = gather2(position, min(lane_numbers() + first, len(position) - 1) * 2)
        interleave(out, 2 * first, sample_vectors(field, x * per_x, y * per_y))


def slopes(cells: Floats, scale_x: float, scale_y: float) -> Floats:
    """The scaled change from cell to cell, on the corners. The border is a mirror."""
    out = leftovers((cells.shape[0] + 1, cells.shape[1] + 1, 2), np.float32)
    _slopes(np.ascontiguousarray(cells), f32(scale_x / 2), f32(scale_y / 2), out)
    return out


@threaded
def _slopes(cells: Floats, scale_x: float, scale_y: float, out: Floats) -> None:
    rows, columns = cells.shape
    for row in prange(rows + 1):
        upper, lower, line = cells[max(i64(row) - 1, 0)], cells[min(i64(row), rows - 1)], out[row]
        for i in range(columns - 1):
            across, back = lower[i + 1] - upper[i], upper[i + 1] - lower[i]
            line[i + 1, 0], line[i + 1, 1] = (across + back) * scale_x, (across - back) * scale_y
        for end in (0, -1):
            line[end, 0], line[end, 1] = 0, 2 * (lower[end] - upper[end]) * scale_y


def corner_means(cells: Floats) -> Floats:
    padded = np.pad(cells, 1, "edge")
    return (padded[1:, 1:] + padded[1:, :-1] + padded[:-1, 1:] + padded[:-1, :-1]) / 4
