"""Arithmetic on N x 2 arrays. numpy broadcasts a short last axis ten times too slowly."""

from __future__ import annotations

import numpy as np

from .density import Size
from .dots import Floats


def scaled(vectors: Floats, factor: Floats | float) -> Floats:
    """Each row times its own factor."""
    return (_as_complex(vectors) * np.asarray(factor, np.float32)).view(np.float32).reshape(-1, 2)


def shifted(position: Floats, x: float, y: float) -> Floats:
    return (_as_complex(position) + np.complex64(complex(x, y))).view(np.float32).reshape(-1, 2)


def turned(position: Floats, angle: float) -> Floats:
    return (
        (_as_complex(position) * np.complex64(np.exp(1j * angle))).view(np.float32).reshape(-1, 2)
    )


def lengths(vectors: Floats) -> Floats:
    squares = np.square(vectors)
    return np.sqrt(squares[:, 0] + squares[:, 1])


def bounced(position: Floats, size: Size) -> Floats:
    """Mirrored back onto the canvas."""
    inside = np.abs(position)
    for axis in range(2):
        column = inside[:, axis]
        if len(column) and column.max() > size[axis]:
            column[:] = np.minimum(column, 2 * size[axis] - column).clip(0)
    return inside


def cells_of(position: Floats, size: Size, shape: tuple[int, ...]) -> np.ndarray:
    """The flat index of the grid cell under each dot."""
    column, row = (
        (position[:, axis] * np.float32(cells / size[axis])).astype(np.int32).clip(0, cells - 1)
        for axis, cells in enumerate(shape[::-1])
    )
    return row * np.intp(shape[1]) + column


def _as_complex(vectors: Floats) -> np.ndarray:
    return np.ascontiguousarray(vectors).view(np.complex64).ravel()
