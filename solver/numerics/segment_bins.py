"""Which moving segments come near each cell of a grid. The outer cells reach to infinity."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..backend.jit import inlined, kernel
from ..model.dots import Ints
from ..model.inputs.region import Segments

MOST_PARTS = 4096  # of one segment, each listed by its own bounding box


class Grid(NamedTuple):
    left: float
    top: float
    wide: float  # of a cell
    tall: float
    rows: int  # of cells
    columns: int


@inlined
def cell_at(grid: Grid, x: float, y: float) -> tuple[int, int]:
    u, v = (x - grid.left) * (1 / grid.wide), (y - grid.top) * (1 / grid.tall)
    return int(min(max(v, 0), grid.rows - 1)), int(min(max(u, 0), grid.columns - 1))


@kernel
def binned(first: Segments, last: Segments, grid: Grid, pad: float) -> tuple[Ints, Ints]:
    """Where each cell's list starts, and the lists, of segments that sweep `first` to `last`."""
    cells = grid.rows * grid.columns
    starts, entries = np.zeros(cells + 2, np.int32), np.empty(0, np.int32)
    for is_counted in (False, True):
        latest = np.full(cells, -1, np.int32)
        for k in range(len(first)):
            length = max(abs(last[k, 1, 0] - last[k, 0, 0]), abs(last[k, 1, 1] - last[k, 0, 1]))
            parts = int(min(length / grid.wide, MOST_PARTS)) + 1
            for part in range(parts):
                left, right = _extent(first, last, k, 0, part / parts, (part + 1) / parts)
                top, bottom = _extent(first, last, k, 1, part / parts, (part + 1) / parts)
                j0, i0 = cell_at(grid, left - pad, top - pad)
                j1, i1 = cell_at(grid, right + pad, bottom + pad)
                for j in range(j0, j1 + 1):
                    for cell in range(j * grid.columns + i0, j * grid.columns + i1 + 1):
                        if latest[cell] != k:
                            latest[cell] = k
                            if is_counted:
                                entries[starts[cell + 1]] = k
                            starts[cell + 2 - is_counted] += 1
        if not is_counted:
            for cell in range(cells + 1):
                starts[cell + 1] += starts[cell]
            entries = np.empty(starts[-1], np.int32)
    return starts[:-1], entries


@inlined
def _extent(
    first: Segments, last: Segments, k: int, axis: int, s: float, t: float
) -> tuple[float, float]:
    a, b = first[k, 0, axis], last[k, 0, axis]
    da, db = first[k, 1, axis] - a, last[k, 1, axis] - b
    ends = a + da * s, a + da * t, b + db * s, b + db * t
    return min(ends), max(ends)
