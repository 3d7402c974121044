"""Solves `-div(k grad p) + s p = b` on a grid, for far pressure, flow and the free liquid.

Grids carry a rim of zeros. A face to the rim holds `p` at 0 there, or is closed if its `k` is 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .dots import Floats
from .jit import f32, inlined, kernel
from .lanes import item

DAMPING = 0.8  # of Jacobi's method, which vectorises where Gauss-Seidel doesn't
COARSE_SHARE = 0.6  # of the fine faces' sum; 1/2 is right for even k, and 1 is always safe


class _Level(NamedTuple):
    left: Floats  # k on each cell's left face
    above: Floats
    diagonal: Floats
    step: Floats  # damping over the diagonal


class Poisson:
    def __init__(self, across: Floats, down: Floats, sink: Floats) -> None:
        """`across` is rows x (columns + 1) faces, and `down` is (rows + 1) x columns."""
        self.levels = []
        while True:
            diagonal = across[:, 1:] + across[:, :-1] + down[1:] + down[:-1] + sink
            level = _Level(*np.zeros((4, sink.shape[0] + 2, sink.shape[1] + 2), np.float32))
            level.left[1:-1, 1:], level.above[1:, 1:-1] = across, down
            level.diagonal[1:-1, 1:-1] = diagonal
            level.step[1:-1, 1:-1] = DAMPING / np.maximum(diagonal, 1e-20)
            self.levels.append(level)
            if sink.size == 1:
                break
            across = _paired(_alternate(across.T).T) * COARSE_SHARE
            down = _paired(_alternate(down).T).T * COARSE_SHARE
            sink = _paired(_paired(sink).T).T
        self._work = [np.zeros((3, *level.left.shape), np.float32) for level in self.levels]

    def solve(self, right_side: Floats, steps: int, tolerance: float = 0.0) -> Floats:
        """Conjugate gradients, preconditioned by a V-cycle. The result keeps its rim."""
        residual = self._work[0][0]
        residual[1:-1, 1:-1] = right_side
        answer, direction, product = np.zeros((3, *residual.shape), np.float32)
        first = previous = 0.0
        for _ in range(steps):
            guess = self._cycle(0)
            size = _inner(residual, guess)
            first = first or size
            if size <= tolerance**2 * first:
                break
            _add_scaled(guess, size / previous if previous else 0.0, direction, direction)
            _apply(*self.levels[0][:3], direction, product)
            length = size / max(_inner(direction, product), 1e-30)
            _add_scaled(answer, length, direction, answer)
            _add_scaled(residual, -length, product, residual)
            previous = size
        return answer

    def estimate(self, right_side: Floats) -> Floats:
        """One V-cycle: rough, but linear in its input. Good until the next call."""
        self._work[0][0, 1:-1, 1:-1] = right_side
        return self._cycle(0)

    def _cycle(self, depth: int) -> Floats:
        level, (right_side, guess, spare) = self.levels[depth], self._work[depth]
        np.multiply(right_side, level.step, out=spare)
        _smooth(*level, right_side, spare, guess)
        if depth + 1 < len(self.levels):
            _apply(*level[:3], guess, spare)
            _restrict(right_side, spare, self._work[depth + 1][0])
            _prolong(self._cycle(depth + 1), guess)
            _smooth(*level, right_side, guess, spare)
            _smooth(*level, right_side, spare, guess)
        return guess


def _paired(rows: Floats) -> Floats:
    sums = rows[::2].copy()
    sums[: len(rows) // 2] += rows[1::2]
    return sums


def _alternate(faces: Floats) -> Floats:
    return np.concatenate([faces[:-1:2], faces[-1:]])


@inlined
def _product(left: Floats, above: Floats, diagonal: Floats, p: Floats, at: int) -> float:
    row = p.shape[1]
    sideways = item(left, at) * item(p, at - 1) + item(left, at + 1) * item(p, at + 1)
    upright = item(above, at) * item(p, at - row) + item(above, at + row) * item(p, at + row)
    return item(diagonal, at) * item(p, at) - sideways - upright


@kernel
def _apply(left: Floats, above: Floats, diagonal: Floats, p: Floats, out: Floats) -> None:
    for j in range(1, p.shape[0] - 1):
        for i in range(p.shape[1] - 2):  # from 0, so that numba knows that no index is negative
            out[j, i + 1] = _product(left, above, diagonal, p, j * p.shape[1] + i + 1)


@kernel
def _smooth(
    left: Floats,
    above: Floats,
    diagonal: Floats,
    step: Floats,
    right_side: Floats,
    p: Floats,
    out: Floats,
) -> None:
    for j in range(1, p.shape[0] - 1):
        for i in range(p.shape[1] - 2):
            at = j * p.shape[1] + i + 1
            lack = item(right_side, at) - _product(left, above, diagonal, p, at)
            out[j, i + 1] = item(p, at) + item(step, at) * lack


@kernel
def _restrict(right_side: Floats, product: Floats, coarse: Floats) -> None:
    for j in range(coarse.shape[0] - 2):
        for i in range(coarse.shape[1] - 2):
            at, row = (2 * j + 1) * product.shape[1] + 2 * i + 1, product.shape[1]
            total = f32(0)
            for k in (at, at + 1, at + row, at + row + 1):
                total += item(right_side, k) - item(product, k)
            coarse[j + 1, i + 1] = total


@kernel
def _prolong(coarse: Floats, fine: Floats) -> None:
    for j in range(fine.shape[0] - 2):
        for i in range((fine.shape[1] - 1) // 2):
            fine[j + 1, 2 * i + 1] += coarse[(j >> 1) + 1, i + 1]
            fine[j + 1, 2 * i + 2] += coarse[(j >> 1) + 1, i + 1]
        fine[j + 1, -1] = 0


@kernel
def _add_scaled(base: Floats, scale: float, other: Floats, out: Floats) -> None:
    for j in range(out.shape[0]):
        for i in range(out.shape[1]):
            out[j, i] = base[j, i] + f32(scale) * other[j, i]


def _inner(a: Floats, b: Floats) -> float:
    """Not through BLAS, whose sums depend on its thread count."""
    return float(np.einsum("ij,ij->i", a, b).sum(dtype=np.float64))
