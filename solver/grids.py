"""Between dots and plain grids that span the canvas."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .density import Size
from .dots import Floats, Ints
from .jit import f32, i64, inlined, kernel, prange, read_only, thread_count, threaded
from .lanes import (
    WIDTH,
    Lanes,
    bits,
    gather,
    gather2,
    gather4,
    interleave,
    item,
    lane_numbers,
    load,
    lowest_bit,
    spread,
    store,
    to_floats,
    to_ints,
)
from .scratch import scratch

_B_SPLINE = np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6
ACROSS = np.tile(_B_SPLINE, 4).astype(np.float32)  # the 4 x 4 weights as lanes, by power of x
DOWN = np.repeat(_B_SPLINE, 4, axis=1).astype(np.float32)


def splat(x: Floats, y: Floats, amount: Floats, size: Size, shape: tuple[int, int]) -> Floats:
    """Spread each dot's amount over cells by a cubic B-spline, mirrored at the border."""
    slots = scratch("slots", (shape[0] + 1, shape[1] + 1, WIDTH), np.float32)
    grid = np.empty((shape[0] + 4, shape[1] + 4), np.float32)
    per_x, per_y = f32(shape[1] / size[0]), f32(shape[0] / size[1])
    _splat(x, y, amount, per_x, per_y, thread_count(), slots, grid)
    return grid[2:-2, 2:-2]


def splat_rows(position: Floats, amount: Floats, size: Size, shape: tuple[int, int]) -> Floats:
    x, y = position.T.copy()
    return splat(x, y, np.array(amount, np.float32), size, shape)


@threaded
def _splat(
    x: Floats,
    y: Floats,
    amount: Floats,
    per_x: float,
    per_y: float,
    threads: int,
    slots: Floats,
    grid: Floats,
) -> None:
    """Each cell sums its dots' sixteen shares as one vector, and then hands them out.

    A thread owns a band of cells, so a cell's sum has one order for any number of threads.
    """
    for band in prange(threads):
        first, stop = (
            i64(band) * len(slots) // threads,
            (i64(band) + 1) * len(slots) // threads,
        )
        block, cells = np.empty((2, WIDTH), np.float32), np.empty(WIDTH, np.int32)
        _fill_slots(x, y, amount, per_x, per_y, first, stop, slots, block, cells)
    for j in prange(len(grid)):
        _hand_out(slots, i64(j), grid)
    _fold(grid.ravel(), grid.shape[0], grid.shape[1], grid.shape[1], 1)
    _fold(grid.ravel(), grid.shape[1], 1, grid.shape[0], grid.shape[1])


@inlined
def _fold(grid: Floats, length: int, stride: int, lines: int, line_stride: int) -> None:
    """Mirror the two outer cells at each end of one axis onto the two inside them."""
    for outer, inner in ((0, 3), (length - 1, length - 4), (1, 2), (length - 2, length - 3)):
        for at in range(0, lines * line_stride, line_stride):
            grid[at + inner * stride] += grid[at + outer * stride]


@inlined
def _fill_slots(
    x: Floats,
    y: Floats,
    amount: Floats,
    per_x: float,
    per_y: float,
    first: int,
    stop: int,
    slots: Floats,
    block: Floats,
    cells: Ints,
) -> None:
    rows, columns = slots.shape[0], slots.shape[1]
    for slot in range(first * columns, stop * columns):
        store(slots, slot * WIDTH, spread(0))
    for start in range(0, len(x), WIDTH):
        if start + WIDTH <= len(x):
            xs, ys = load(x, start), load(y, start)
        else:
            dots = min(lane_numbers() + start, len(x) - 1)
            xs, ys = gather(x, dots), gather(y, dots)
        v = min(max(ys * per_y + 0.5, 0.5), rows - 0.5)
        j = to_ints(v)
        mine = bits((j > first - 1) & (j < stop)) & (1 << min(len(x) - start, WIDTH)) - 1
        if not mine:
            continue
        u = min(max(xs * per_x + 0.5, 0.5), columns - 0.5)
        i = to_ints(u)
        store(block, 0, u - to_floats(i))
        store(block, WIDTH, v - to_floats(j))
        store(cells, 0, j * columns + i)
        while mine:
            lane = lowest_bit(mine)
            mine &= mine - 1
            share = _cubic(ACROSS, item(block, lane)) * _cubic(DOWN, item(block, WIDTH + lane))
            at = item(cells, lane) * WIDTH
            store(slots, at, load(slots, at) + share * item(amount, start + lane))


@inlined
def _hand_out(slots: Floats, j: int, grid: Floats) -> None:
    columns = slots.shape[1]
    for i in range(columns + 3):
        grid[j, i] = 0
    for down in range(max(j + 1 - len(slots), 0), min(j + 1, 4)):
        a = b = c = f32(0)
        for i in range(columns):
            at = ((j - down) * columns + i) * WIDTH + 4 * down
            grid[j, i] += a + item(slots, at)
            a, b, c = b + item(slots, at + 1), c + item(slots, at + 2), item(slots, at + 3)
        grid[j, columns] += a
        grid[j, columns + 1] += b
        grid[j, columns + 2] += c


@inlined
def _cubic(powers: Floats, t: float) -> Lanes:
    value = (load(powers, 0) * t + load(powers, WIDTH)) * t + load(powers, 2 * WIDTH)
    return value * t + load(powers, 3 * WIDTH)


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
    out = np.empty((cells.shape[0] + 1, cells.shape[1] + 1, 2), np.float32)
    _slopes(np.ascontiguousarray(cells), f32(scale_x / 2), f32(scale_y / 2), out)
    return out


@kernel
def _slopes(cells: Floats, scale_x: float, scale_y: float, out: Floats) -> None:
    rows, columns = cells.shape
    for j in range(rows + 1):
        upper, lower = cells[max(j - 1, 0)], cells[min(j, rows - 1)]
        left, rise = upper[0] + lower[0], lower[0] - upper[0]
        for i in range(columns + 1):
            k = np.uintp(min(i, columns - 1))
            right, next_rise = upper[k] + lower[k], lower[k] - upper[k]
            out[j, i, 0], out[j, i, 1] = (right - left) * scale_x, (rise + next_rise) * scale_y
            left, rise = right, next_rise


def corner_means(cells: Floats) -> Floats:
    padded = np.pad(cells, 1, "edge")
    return (padded[1:, 1:] + padded[1:, :-1] + padded[:-1, 1:] + padded[:-1, :-1]) / 4
