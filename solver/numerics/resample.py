"""Filtering a canvas-sized grid onto other nodes. The canvas border is a mirror."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, threaded
from ..backend.simd import WIDTH, bits, lowest_bit, magnitude, spread
from ..backend.simd_memory import item, load, store
from ..backend.workspace import leftovers
from ..model.dots import Floats, Ints

# Filters, by their variance in cells squared. A negative one cancels a blur that comes later.
B_SPLINE = 1 / 3
BEFORE_BOXES = -1 / 12
NO_BLUR = 0.0
TENT = 1 / 6  # the one filter here that is not a cubic


class Weights(NamedTuple):
    """One axis of a filter, for groups of sixteen nodes."""

    first: Ints  # the first pixel that each group reads
    matrix: Floats  # groups x pixels read x nodes


@lru_cache
def _running_integral(variance: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the Mitchell-Netravali cubic with B = 3 * variance and B + 2 C = 1."""
    edges = np.linspace(-2, 2, 4097)
    x = abs(edges[1:] + edges[:-1]) / 2
    b, c = 3 * variance, (1 - 3 * variance) / 2
    inner = np.polyval([12 - 9 * b - 6 * c, 12 * b + 6 * c - 18, 0, 6 - 2 * b], x)
    outer = np.polyval([-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c], x)
    height = np.maximum(1 - x, 0) if variance == TENT else np.where(x < 1, inner, outer)
    return edges, np.r_[0, np.cumsum(height)] / height.sum()


@lru_cache(maxsize=128)
def weights(
    pixels: int, origins: tuple[float, ...], cell: float, width: float, variance: float
) -> Weights:
    """For nodes `cell` apart from each origin, under a filter of `width`; all in pixels."""
    nodes = np.array(origins)[:, None, None] + cell * np.arange(WIDTH)[:, None]
    edges = np.floor(nodes - 2 * width) + np.arange(int(4 * width) + 3)
    share = np.diff(np.interp((edges - nodes) / width, *_running_integral(variance)))
    pixel = edges[..., :-1].astype(np.int64) % (2 * pixels)
    pixel = np.minimum(pixel, 2 * pixels - 1 - pixel)
    first = pixel.min(axis=(1, 2))
    span = int((pixel.max(axis=(1, 2)) - first).max()) + 1
    first = np.minimum(first, pixels - span)
    row = pixel + (span * np.arange(len(origins)) - first)[:, None, None]
    slot = row * WIDTH + np.arange(WIDTH)[:, None]
    matrix = np.bincount(slot.ravel(), share.ravel(), len(origins) * span * WIDTH)
    return Weights(first.astype(np.int32), matrix.astype(np.float32).reshape(-1, span, WIDTH))


def resized(grid: Floats, shape: tuple[int, int], variance: float) -> Floats:
    """Means over the cells of another grid on the same canvas."""
    rows, columns = ((0.0, pixels / cells) for pixels, cells in zip(grid.shape, shape, strict=True))
    return resampled(grid, shape, rows, columns, variance)


def resampled(
    grid: Floats,
    shape: tuple[int, int],
    rows: tuple[float, float],
    columns: tuple[float, float],
    variance: float,
) -> Floats:
    """Means over any upright grid, given where its rows and columns start, and their size."""
    axes = []
    for pixels, cells, (start, cell) in zip(grid.shape, shape, (rows, columns), strict=True):
        origins = tuple(start + cell * (k + 0.5) for k in range(0, cells, WIDTH))
        width = max(cell, 1.0) if variance == TENT else cell
        axes.append(weights(pixels, origins, cell, width, variance))
    down, across = axes
    out = leftovers((len(down.first) * WIDTH, len(across.first) * WIDTH), np.float32)
    _filter_all(grid, *down, *across, out)
    return np.ascontiguousarray(out[: shape[0], : shape[1]])


@threaded
def _filter_all(
    grid: Floats, top: Ints, down: Floats, left: Ints, across: Floats, out: Floats
) -> None:
    for j in prange(len(top)):
        for i in range(len(left)):
            corner = (j * out.shape[1] + i) * WIDTH
            filter_block(grid, top[j], down[j], left[i], across[i], out, i64(corner))


@inlined
def filter_block(
    grid: Floats, top: int, down: Floats, left: int, across: Floats, out: Floats, corner: int
) -> None:
    """Write sixteen by sixteen nodes to `out`, from its flat index `corner`."""
    stride = out.shape[1]
    for node in range(WIDTH):
        store(out, corner + node * stride, spread(0))
    last = len(down) - 1
    for row in range(0, len(down), 4):  # four rows at once hide the latency of their sums
        rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        start, a = top * grid.shape[1] + left, spread(0)
        b = c = d = a
        for column in range(len(across)):
            weight = load(across, column * WIDTH)
            a += weight * item(grid, start + rows[0] * grid.shape[1] + column)
            b += weight * item(grid, start + rows[1] * grid.shape[1] + column)
            c += weight * item(grid, start + rows[2] * grid.shape[1] + column)
            d += weight * item(grid, start + rows[3] * grid.shape[1] + column)
        b, c, d = b * f32(row < last), c * f32(row + 1 < last), d * f32(row + 2 < last)
        shares = magnitude(load(down, row * WIDTH))
        for k in range(1, 4):
            shares += magnitude(load(down, rows[k] * WIDTH))
        nodes = bits(shares > 0)
        while nodes:
            node = lowest_bit(nodes)
            nodes &= nodes - 1
            total = a * item(down, row * WIDTH + node) + b * item(down, rows[1] * WIDTH + node)
            total += c * item(down, rows[2] * WIDTH + node) + d * item(down, rows[3] * WIDTH + node)
            store(out, corner + node * stride, load(out, corner + node * stride) + total)
