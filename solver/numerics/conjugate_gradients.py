"""Preconditioned conjugate gradients, for the Poisson problems of the canvas and of a mesh."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..backend.jit import f32, kernel
from ..model.dots import Floats
from ..model.work import Work

Linear = Callable[[Floats], Floats]  # its result need only last until the next call


def inner_product(a: Floats, b: Floats) -> float:
    """Not through BLAS, whose sums depend on its thread count."""
    return float(np.einsum("ij,ij->i", a, b).sum(dtype=np.float64))


def conjugate_gradients(
    apply: Linear,
    estimate: Linear,
    residual: Floats,
    steps: int,
    tolerance: float,
    inner: Callable[[Floats, Floats], float] = inner_product,
) -> Work[Floats]:
    """Solves `apply(x) = residual`, which it uses up. `estimate` is a rough inverse. All are 2D."""
    answer, direction = np.zeros_like(residual), np.zeros_like(residual)
    first = previous = 0.0
    for _ in range(steps):
        guess = estimate(residual)
        size = inner(residual, guess)
        first = first or size
        if size <= tolerance**2 * first:
            break
        _add_scaled(guess, size / previous if previous else 0.0, direction, direction)
        product = apply(direction)
        if not (curvature := inner(direction, product)) > 0:  # only rounding is left
            break
        length, previous = size / curvature, size
        _add_scaled(answer, length, direction, answer)
        _add_scaled(residual, -length, product, residual)
        yield
    return answer


@kernel
def _add_scaled(base: Floats, scale: float, other: Floats, out: Floats) -> None:
    for j in range(out.shape[0]):
        for i in range(out.shape[1]):
            out[j, i] = base[j, i] + f32(scale) * other[j, i]
