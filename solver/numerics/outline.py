"""The liquid's edge from the dots' distances to it: `phi(x) = d(x) - |x - a(x)|`.

`a` and `d` are kernel-weighted means of the dots' positions and distances. Unlike a blobby sum of
kernels, this is flat along a straight edge and stays put when dots split or merge.
"""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32, kernel, read_only
from ..model.dots import Floats, Size
from .grids import grid_shape

REACH = 3.4  # local spacings
CELL = 0.8  # finest spacings
MOST_CELLS = 2**22
SHORTEST = 4  # corners; a smaller loop is a speck


def outline_of(
    position: Floats, spacing: Floats, distance: Floats, size: Size, finest: float
) -> tuple[Floats, ...]:
    """Closed loops. `spacing` is each dot's own, and `finest` that of the finest solid ink."""
    cell = max(CELL * finest, math.sqrt(size[0] * size[1] / MOST_CELLS))
    shape = grid_shape(size, cell, 1)
    cells = np.array([size[0] / shape[1], size[1] / shape[0]], np.float32)
    sums = np.zeros((shape[0] + 1, shape[1] + 1, 4), np.float32)
    reach = np.maximum(spacing * f32(REACH), f32(1.5 * cell))
    _gather(read_only(position), reach, read_only(distance), cells, sums)
    weight, x, y, depth = sums.transpose(2, 0, 1)
    phi = np.where(weight > 0, (depth - np.sqrt(x * x + y * y)) / (weight + f32(1e-30)), -cell)
    loops = contours(phi.clip(-2 * cell, 2 * cell), cell)
    return tuple((loop * cells).clip(0, f32(size)) for loop in loops)


def contours(phi: Floats, rim: float) -> list[Floats]:
    """Loops around what is above 0, in nodes. Beyond the grid, `phi` is `rim` below 0."""
    points, ends = _traced(np.pad(phi, 1, constant_values=-rim).astype(np.float32))
    return [loop for loop in np.split(points - 1, ends[:-1]) if len(loop) > SHORTEST]


@kernel
def _gather(position: Floats, reach: Floats, distance: Floats, cells: Floats, sums: Floats) -> None:
    wide, tall = cells[0], cells[1]
    for dot in range(len(position)):
        x, y, r = position[dot, 0], position[dot, 1], reach[dot]
        left, right = (
            max(int((x - r) / wide) + 1 - (x < r), 0),
            min(int((x + r) / wide) + 1, sums.shape[1]),
        )
        top, bottom = (
            max(int((y - r) / tall) + 1 - (y < r), 0),
            min(int((y + r) / tall) + 1, sums.shape[0]),
        )
        for j in range(top, bottom):
            for i in range(left, right):
                dx, dy = x - f32(i) * wide, y - f32(j) * tall
                t = max(f32(1) - (dx * dx + dy * dy) / (r * r), f32(0))
                weight, node = t * t * t, sums[j, i]
                node[0] += weight
                node[1] += weight * dx
                node[2] += weight * dy
                node[3] += weight * distance[dot]


@kernel
def _traced(phi: Floats) -> tuple[Floats, np.ndarray]:
    """Marching squares, walking each loop with the inside on one hand. The rim is outside."""
    rows, columns = phi.shape
    inside = phi > 0
    crossings = (inside[:, 1:] != inside[:, :-1]).sum() + (inside[1:] != inside[:-1]).sum()
    points, ends = np.empty((crossings, 2), np.float32), np.empty(crossings, np.int64)
    walked, count, loops = np.zeros((rows, columns), np.bool_), 0, 0
    for row in range(rows):
        for column in range(1, columns):
            if not inside[row, column] or inside[row, column - 1] or walked[row, column]:
                continue
            j, i, dj, di = row, column, 0, -1  # an inner node, and the way to its outer neighbour
            while not (di == -1 and walked[j, i]):
                walked[j, i] |= di == -1
                share = phi[j, i] / (phi[j, i] - phi[j + dj, i + di])
                points[count, 0], points[count, 1] = i + di * share, j + dj * share
                count += 1
                ahead_j, ahead_i = di, -dj
                if not inside[j + ahead_j, i + ahead_i]:
                    dj, di = ahead_j, ahead_i
                elif inside[j + ahead_j + dj, i + ahead_i + di]:
                    j, i, dj, di = j + ahead_j + dj, i + ahead_i + di, -ahead_j, -ahead_i
                else:
                    j, i = j + ahead_j, i + ahead_i
            ends[loops], loops = count, loops + 1
    return points, ends[:loops]
