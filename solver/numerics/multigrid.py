"""Solves `-div(k grad p) + s p = b` on a grid, for far pressure, flow and the free liquid.

Grids carry a rim of zeros. A face to the rim holds `p` at 0 there, or is closed if its `k` is 0.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel, prange, thread_count, threaded
from ..backend.simd_memory import item
from ..model.dots import Floats
from ..model.work import Work, finished
from .conjugate_gradients import conjugate_gradients, inner_product

DAMPING = 0.8  # of Jacobi's method, which vectorises where Gauss-Seidel doesn't
COARSE_SHARE = 0.6  # of the fine faces' sum; 1/2 is right for even k, and 1 is always safe

# All levels lie end to end in each plane. LEFT and ABOVE are `k` on a cell's faces.
PLANES = 7
LEFT, ABOVE, SINK, STEP, SOURCE, GUESS, SPARE = range(PLANES)

# The passes of a V-cycle. Each reads only what the one before wrote, so threads can share its rows.
BEGIN, SMOOTH_TO_GUESS, RESTRICT, PROLONG, SMOOTH_TO_SPARE = range(5)
SHARED = 16_000  # cells; one thread is through a smaller level before the others could start

Level = tuple[int, int, int]  # where it starts in a plane, and its rows and columns, rim included


class Poisson:
    inner = staticmethod(inner_product)

    def __init__(self, across: Floats, down: Floats, sink: Floats) -> None:
        """`across` is rows x (columns + 1) faces, and `down` is (rows + 1) x columns."""
        (rows, columns), length = sink.shape, 0
        levels: list[Level] = []
        while not levels or levels[-1][1:] != (3, 3):
            levels.append((length, rows + 2, columns + 2))
            length += (rows + 2) * (columns + 2)
            rows, columns = (rows + 1) // 2, (columns + 1) // 2
        self._levels, self._planes = np.array(levels), np.zeros((PLANES, length), np.float32)
        _, rows, columns = levels[0]
        self._top = top = self._planes[:, : rows * columns].reshape(PLANES, rows, columns)
        top[LEFT, 1:-1, 1:], top[ABOVE, 1:, 1:-1], top[SINK, 1:-1, 1:-1] = across, down, sink
        _coarsen(self._planes, self._levels)
        self._passes = _passes(tuple(rows * columns for _, rows, columns in levels))

    def solve(self, source: Floats, steps: int, tolerance: float = 0.0) -> Floats:
        return finished(self.solving(source, steps, tolerance))

    def solving(self, source: Floats, steps: int, tolerance: float = 0.0) -> Work[Floats]:
        """Conjugate gradients, preconditioned by a V-cycle. The result keeps its rim."""

        def apply(p: Floats) -> Floats:
            _apply(self._planes, p, self._top[SPARE])
            return self._top[SPARE]

        def estimate(residual: Floats) -> Floats:
            self.source[:] = residual  # another solve may have used the planes during a pause
            return self.estimate()

        residual = np.zeros_like(self.source)
        residual[1:-1, 1:-1] = source
        return conjugate_gradients(apply, estimate, residual, steps, tolerance, self.inner)

    @property
    def source(self) -> Floats:
        """For `estimate`, with its rim."""
        return self._top[SOURCE]

    def estimate(self) -> Floats:
        """One V-cycle: rough, but linear in the `source`. Good until the next call."""
        _cycle(self._planes, self._levels, *self._passes, thread_count())
        return self._top[GUESS]


@kernel
def _coarsen(planes: Floats, levels: np.ndarray) -> None:
    """Each level's steps, and the next level's faces and sinks. A last odd cell has no partner."""
    left, above, sink = planes[LEFT], planes[ABOVE], planes[SINK]
    for depth in range(len(levels)):
        start, rows, columns = levels[depth, 0], levels[depth, 1], levels[depth, 2]
        for j in range(1, rows - 1):
            for at in range(start + j * columns + 1, start + (j + 1) * columns - 1):
                sides = item(left, at + 1) + item(left, at) + item(above, at + columns)
                diagonal = sides + item(above, at) + item(sink, at)
                planes[STEP, np.uintp(at)] = f32(DAMPING) / max(diagonal, f32(1e-20))
        if depth + 1 == len(levels):
            break
        for j in range(1, levels[depth + 1, 1]):
            for i in range(1, levels[depth + 1, 2]):
                y, x = min(2 * j - 1, rows - 1), min(2 * i - 1, columns - 1)
                at, to = (
                    start + y * columns + x,
                    levels[depth + 1, 0] + j * levels[depth + 1, 2] + i,
                )
                if y < rows - 1:
                    left[to] = (left[at] + left[at + columns]) * f32(COARSE_SHARE)
                if x < columns - 1:
                    above[to] = (above[at] + above[at + 1]) * f32(COARSE_SHARE)
                if y < rows - 1 and x < columns - 1:
                    sink[to] = (sink[at] + sink[at + columns]) + (
                        sink[at + 1] + sink[at + columns + 1]
                    )


@lru_cache(8)
def _passes(cells: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each pass's kind, level and whether it is shared; and where the threads must meet."""
    down = [(kind, depth) for depth in range(len(cells)) for kind in (SMOOTH_TO_GUESS, RESTRICT)]
    up = (PROLONG, SMOOTH_TO_SPARE, SMOOTH_TO_GUESS)
    back = [(kind, depth) for depth in reversed(range(len(cells) - 1)) for kind in up]
    passes = np.array(
        [(*each, cells[each[1]] > SHARED) for each in [(BEGIN, 0), *down[:-1], *back]]
    )
    return passes, np.flatnonzero(np.r_[1, passes[1:, 2] | passes[:-1, 2], 1]).copy()


@threaded
def _cycle(
    planes: Floats, levels: np.ndarray, passes: np.ndarray, meetings: np.ndarray, threads: int
) -> None:
    for turn in range(len(meetings) - 1):
        bands = threads if passes[meetings[turn], 2] else 1
        for band in prange(bands):
            for k in range(meetings[turn], meetings[turn + 1]):
                _pass(planes, levels, passes[k, 0], passes[k, 1], i64(band), bands)


@inlined
def _pass(planes: Floats, levels: np.ndarray, kind: int, depth: int, band: int, bands: int) -> None:
    level = start, rows, columns = levels[depth, 0], levels[depth, 1], levels[depth, 2]
    pairs = (rows - 1) // 2  # of rows, which each make a coarser one
    span = 1 + band * pairs // bands * 2, min(1 + (band + 1) * pairs // bands * 2, rows - 1)
    guess, spare = planes[GUESS], planes[SPARE]
    if kind == PROLONG:
        _prolong(guess, level, span, levels[depth + 1, 0])
        return
    first, stop = start + span[0] * columns, start + span[1] * columns
    if kind != BEGIN:
        p, out = (spare, guess) if kind == SMOOTH_TO_GUESS else (guess, spare)
        _smooth(planes, level, span, p, out, kind == RESTRICT)
    if kind == RESTRICT:
        first, stop = _restrict(spare, level, span, planes[SOURCE], levels[depth + 1, 0])
    if kind in (BEGIN, RESTRICT):  # the first smoothing, from a guess of 0
        source, step = planes[SOURCE], planes[STEP]
        for k in range(stop - first):
            spare[np.uintp(first + k)] = item(source, first + k) * item(step, first + k)


@inlined
def _product(planes: Floats, p: Floats, at: int, row: int) -> float:
    """By differences. Rounding a sum of large `k` would act as a sink, of either sign."""
    left, above, own = LEFT * planes.shape[1] + at, ABOVE * planes.shape[1] + at, item(p, at)
    total = item(planes, SINK * planes.shape[1] + at) * own
    total += item(planes, left) * (own - item(p, at - 1))
    total += item(planes, left + 1) * (own - item(p, at + 1))
    total += item(planes, above) * (own - item(p, at - row))
    return total + item(planes, above + row) * (own - item(p, at + row))


@inlined
def _smooth(
    planes: Floats, level: Level, span: tuple[int, int], p: Floats, out: Floats, residual_only: bool
) -> None:
    (start, _, columns), share = level, f32(residual_only)  # a branch would double the code
    for j in range(span[0], span[1]):
        for i in range(1, columns - 1):
            at = start + j * columns + i
            lack = item(planes, SOURCE * planes.shape[1] + at) - _product(planes, p, at, columns)
            better = item(p, at) + item(planes, STEP * planes.shape[1] + at) * lack
            out[np.uintp(at)] = lack * share + better * (f32(1) - share)


@inlined
def _restrict(
    residual: Floats, fine: Level, span: tuple[int, int], source: Floats, coarse_start: int
) -> tuple[int, int]:
    """Returns the stretch of the plane that it wrote."""
    start, _, columns = fine
    wide, top, bottom = (columns - 1) // 2, span[0] // 2, span[1] // 2
    for j in range(top, bottom):
        for i in range(wide):
            at = start + (2 * j + 1) * columns + 2 * i + 1
            upper = item(residual, at) + item(residual, at + 1)
            lower = item(residual, at + columns) + item(residual, at + columns + 1)
            source[np.uintp(coarse_start + (j + 1) * (wide + 2) + i + 1)] = upper + lower
    return coarse_start + (top + 1) * (wide + 2), coarse_start + (bottom + 1) * (wide + 2)


@inlined
def _prolong(guess: Floats, fine: Level, span: tuple[int, int], coarse_start: int) -> None:
    start, _, columns = fine
    wide = (columns - 1) // 2
    for j in range(span[0] - 1, span[1] - 1):
        row, coarse = start + (j + 1) * columns + 1, coarse_start + (j // 2 + 1) * (wide + 2) + 1
        for i in range(wide):
            guess[np.uintp(row + 2 * i)] += item(guess, coarse + i)
            guess[np.uintp(row + 2 * i + 1)] += item(guess, coarse + i)
        guess[row + columns - 2] = 0  # the rim, which an odd width spills onto


@kernel
def _apply(planes: Floats, p: Floats, out: Floats) -> None:
    for j in range(1, p.shape[0] - 1):
        for i in range(p.shape[1] - 2):  # from 0, so that numba knows that no index is negative
            out[j, i + 1] = _product(planes, p, j * p.shape[1] + i + 1, p.shape[1])
