"""Direction fields, and the one that a picture's contours make.

Rows have no front or back, so a field holds each direction at twice its angle. Opposite
directions are then equal, and can be blurred and interpolated.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, kernel, read_only
from ..model.dots import Floats, Size
from ..numerics.filters import gaussian
from ..numerics.grids import grid_shape, slopes, vectors_at
from ..numerics.resample import TENT, resized
from ..numerics.vectors import unit

CELL = 1.0  # mean spacings
FEWEST_CELLS = 16  # along the longer side
# Blurs in cells, and their weights. Flat areas inherit a direction from the wide ones.
SCALES = {2: 1.0, 5: 0.5, 13: 0.2, 40: 0.01}
FAINTEST = 1e-4  # of the ink, from cell to cell; a picture flatter than this has level rows


class Directions(NamedTuple):
    """On the corners of a grid over the canvas."""

    axes: Floats  # the cosine and sine of twice the angle
    forwards: Floats  # says which of the two ways along an axis is meant
    size: Size

    def at(self, position: Floats) -> Floats:
        """Unit vectors."""
        along = halved(vectors_at(self.axes, position, self.size))
        return facing(along, vectors_at(self.forwards, position, self.size))


@dataclass(frozen=True, eq=False)
class Contours:
    """Every frame's dots keep one, so it holds only coarse ink until it is asked for more."""

    ink: Floats
    size: Size

    @classmethod
    def of(cls, inks: Floats, size: Size, count: int) -> Contours:
        cell = min(CELL * math.sqrt(size[0] * size[1] / count), max(size) / FEWEST_CELLS)
        cell = max(cell, size[0] / inks.shape[2])
        shape = grid_shape(size, cell)
        return cls(np.sum([resized(ink, shape, TENT) for ink in inks], axis=0), size)

    def directions(self) -> Directions:
        return _along_contours(self)

    def __call__(self, position: Floats) -> Floats:
        return self.directions().at(position)


@lru_cache(2)
def _along_contours(contours: Contours) -> Directions:
    """The structure tensor's minor axis. Forwards, the darker side is on the left."""
    ink = contours.ink
    down, across = np.moveaxis(slopes(ink, 1, 1), 2, 0)[::-1]
    cosine, sine = (
        at_all_scales(part) for part in (down * down - across * across, -2 * across * down)
    )
    axes = unit(np.dstack([cosine + f32((FAINTEST * ink.max()) ** 2), sine]))
    forwards = np.dstack([gaussian(part, 5) for part in (-down, across)])
    return Directions(axes, forwards, contours.size)


def at_all_scales(grid: Floats) -> Floats:
    return np.sum([gaussian(grid, blur) * f32(weight) for blur, weight in SCALES.items()], axis=0)


def doubled(vectors: Floats) -> Floats:
    """As axes, with the square of their length."""
    x, y = vectors[..., 0], vectors[..., 1]
    return np.stack([x * x - y * y, 2 * x * y], axis=-1)


def halved(axes: Floats) -> Floats:
    """Unit vectors along the axes, none of which points left."""
    return _halved(read_only(axes).ravel()).reshape(axes.shape)


def facing(vectors: Floats, forwards: Floats) -> Floats:
    """Each one reversed if it points backwards."""
    return _facing(read_only(vectors).ravel(), read_only(forwards).ravel()).reshape(vectors.shape)


@kernel
def _halved(axes: Floats) -> Floats:
    out = np.empty(len(axes), np.float32)
    for i in range(len(axes) // 2):
        cosine, sine = axes[2 * i] + f32(1e-12), axes[2 * i + 1]
        half = min(
            max(f32(0.5) * cosine / np.sqrt(cosine**2 + sine**2 + f32(1e-36)), f32(-0.5)), f32(0.5)
        )
        out[2 * i], out[2 * i + 1] = (
            np.sqrt(f32(0.5) + half),
            np.copysign(np.sqrt(f32(0.5) - half), sine),
        )
    return out


@kernel
def _facing(vectors: Floats, forwards: Floats) -> Floats:
    out = np.empty(len(vectors), np.float32)
    for i in range(len(vectors) // 2):
        x, y = vectors[2 * i], vectors[2 * i + 1]
        sign = f32(-1) if x * forwards[2 * i] + y * forwards[2 * i + 1] < 0 else f32(1)
        out[2 * i], out[2 * i + 1] = x * sign, y * sign
    return out
