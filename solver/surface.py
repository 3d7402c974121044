"""Distance to the surface, the medial axis and feature size (Adams et al. 2007), in 2D.

They are found on a grid as fine as the finest dots and read at each dot. A still picture then pays
for them once, however its dots move.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from .density import Size
from .dots import Floats, Ints
from .grids import corner_means, vectors_at
from .jit import f32, i64, inlined, kernel
from .lanes import item
from .motion import blurred

STRONG = 0.075  # change in the root of the ink, from cell to cell: a step of about a quarter
BARE = 0.02  # less ink than this is outside the fluid
ACROSS = math.cos(math.radians(60))
TWIG = 2.0  # cells; nearest points closer together than this differ only by sampling
BUCKETS = 2  # to a cell of distance, in the marching queue


class Surface:
    """The outline and the strong tone edges of a grid of ink. The canvas border is neither."""

    def __init__(self, ink: Floats, size: Size) -> None:
        self.ink, self.size, self.cell = ink, size, size[0] / ink.shape[1]
        self._points = _edge_points(ink)
        self._nearest, self._distance = _marched(
            self._points, np.zeros(len(self._points)), ink.shape
        )

    @cached_property
    def _feature_size(self) -> Floats:
        """`elfs(x) = min_y (|x - y| + lfs(y))`, where `lfs` is the distance to the medial axis."""
        medial = self._medial_points()
        if not len(medial):
            return np.full_like(self.ink, sum(self.ink.shape))
        nearest = _marched(medial, np.zeros(len(medial)), self.ink.shape)[0]
        column, row = (
            self._points[:, k].round().astype(int).clip(0, self.ink.shape[1 - k] - 1)
            for k in (0, 1)
        )
        local = np.hypot(*(medial[nearest[row, column]] - self._points).T)
        return _marched(self._points, local, self.ink.shape)[1]

    def _medial_points(self) -> Floats:
        if not len(self._points):
            return self._points
        found = np.zeros((2, *self.ink.shape), np.bool_)
        _find_medial(self.ink, self._points, self._nearest, found)
        down, row, column = np.nonzero(found)
        return np.c_[column + 0.5 * (1 - down), row + 0.5 * down].astype(np.float32)

    @cached_property
    def _field(self) -> Floats:
        grids = self._distance, self._feature_size
        return np.stack([corner_means(grid) * f32(self.cell) for grid in grids], axis=2)

    def at(self, position: Floats) -> tuple[Floats, Floats]:
        """Each dot's distance to the surface, and its feature size, in pixels."""
        distance, feature_size = vectors_at(self._field, position, self.size).T.copy()
        return distance, feature_size

    def distance_at(self, position: Floats) -> Floats:
        """Without the cost of feature sizes."""
        field = corner_means(self._distance)[..., None].repeat(2, axis=2)
        return vectors_at(field, position, self.size)[:, 0] * f32(self.cell)


def _edge_points(ink: Floats) -> Floats:
    """Where the slope peaks, to a fraction of a cell, counted from the first cell's centre."""
    soft = blurred(ink, 1)
    slope = np.hypot(*np.gradient(soft))
    # Against the root, an edge between light tones counts for as much as the eye makes of it.
    strong = slope > 2 * STRONG * np.sqrt(soft.clip(BARE))
    row, column = np.nonzero(strong)
    return _peaks(np.pad(soft, 1, "edge"), np.pad(slope, 1, "edge"), row, column)


@kernel
def _peaks(ink: Floats, slope: Floats, rows: np.ndarray, columns: np.ndarray) -> Floats:
    points, count = np.empty((len(rows), 2), np.float32), 0
    for k in range(len(rows)):
        j, i = rows[k] + 1, columns[k] + 1
        down = int(abs(ink[j + 1, i] - ink[j - 1, i]) > abs(ink[j, i + 1] - ink[j, i - 1]))
        before, here, after = (
            slope[j - down, i - 1 + down],
            slope[j, i],
            slope[j + down, i + 1 - down],
        )
        if here > before and here >= after:
            shift = 0.5 * (before - after) / (before - 2 * here + after)
            points[count, 0], points[count, 1] = i - 1 + shift * (1 - down), j - 1 + shift * down
            count += 1
    return points[:count]


@kernel
def _find_medial(ink: Floats, points: Floats, nearest: Ints, found: np.ndarray) -> None:
    """Between neighbouring cells whose nearest surface points lie over 60 degrees apart."""
    for down in range(2):
        for j in range(ink.shape[0] - down):
            for i in range(ink.shape[1] - 1 + down):
                j2, i2 = j + down, i + 1 - down
                a, b = nearest[j, i], nearest[j2, i2]
                if a != b and max(ink[j, i], ink[j2, i2]) > BARE:
                    ax, ay, bx, by = (
                        points[a, 0] - i,
                        points[a, 1] - j,
                        points[b, 0] - i2,
                        points[b, 1] - j2,
                    )
                    apart = (points[a, 0] - points[b, 0]) ** 2 + (points[a, 1] - points[b, 1]) ** 2
                    lengths = np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by))
                    found[down, j, i] = apart > TWIG**2 and ax * bx + ay * by < ACROSS * lengths


def _marched(points: Floats, head_start: np.ndarray, shape: tuple[int, ...]) -> tuple[Ints, Floats]:
    """For each cell, the point with the least distance plus head start, and that sum."""
    nearest, value = np.zeros(shape, np.int32), np.full(shape, 3 * sum(shape), np.float32)
    _march(points, head_start.astype(np.float32), nearest, value)
    return nearest, value


@kernel
def _march(points: Floats, head_start: Floats, nearest: Ints, value: Floats) -> None:
    """Fast marching: settle the least value, and offer its point to the neighbours.

    The queue is a row of buckets, each a doubly linked ring through the cells.
    """
    rows, columns = value.shape
    cells, buckets = rows * columns, 3 * (rows + columns) * BUCKETS + 1
    after = np.arange(cells + buckets).astype(np.int32)
    before, settled = after.copy(), np.zeros(cells, np.bool_)
    for point in range(len(points)):
        i, j = int(points[point, 0] + 0.5), int(points[point, 1] + 0.5)
        _offer(points, head_start, point, i, j, 0, nearest, value, settled, before, after)
    for bucket in range(buckets):
        while after[cells + bucket] < cells:
            cell = after[cells + bucket]
            after[cells + bucket] = after[cell]
            before[after[cell]] = cells + bucket
            settled[cell] = True
            j, i = divmod(i64(cell), columns)
            _offer(
                points,
                head_start,
                i64(nearest[j, i]),
                i,
                j,
                bucket,
                nearest,
                value,
                settled,
                before,
                after,
            )


@inlined
def _offer(
    points: Floats,
    head_start: Floats,
    point: int,
    column: int,
    row: int,
    earliest: int,
    nearest: Ints,
    value: Floats,
    settled: np.ndarray,
    before: Ints,
    after: Ints,
) -> None:
    rows, columns = value.shape
    x, y, lead = points[point, 0], points[point, 1], head_start[point]
    for j in range(max(row - 1, 0), min(row + 2, rows)):
        for i in range(max(column - 1, 0), min(column + 2, columns)):
            cell = j * columns + i
            offer = f32(np.sqrt((x - i) ** 2 + (y - j) ** 2) + lead)
            if offer < item(value, cell):
                value[j, i], nearest[j, i] = offer, point
                if not settled[cell]:
                    after[before[cell]], before[after[cell]] = after[cell], before[cell]
                    ring = rows * columns + max(int(offer * BUCKETS), earliest)
                    before[cell], after[cell] = ring, after[ring]
                    before[after[ring]] = cell
                    after[ring] = cell
