"""From the paper that each ink should cover, to the density of its dots and to their size.

    area = cover + what overlap wastes,   swell = area / density

The solver spaces dots by the density. Each dot's area is then multiplied by the swell where it is,
so the tone is the same whichever of the two carries it.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, prange, threaded
from ..backend.workspace import leftovers
from ..model.dots import Floats
from ..model.response import Response, wasted_area
from ..numerics.filters import blurred
from ..numerics.grids import corner_means, vectors_at
from ..numerics.resample import TENT, resized
from .density import Density
from .mixing import AREAS

STEPS = 2**15  # of the table of areas; near black, a grey level is ten of them
MIDTONE = 0.45  # keeps its density as size takes over, so that a liquid keeps about its volume
FAINTEST = 0.03  # below this ink, dots thin out whatever carries the tone, and paper stays blank

# Detail's scales are shares of the canvas, so that a draft has the final's.
GRAIN, FEATURE, SUBJECT = 0.002, 0.012, 0.03
CONTRAST, HALO = 2.0, 0.13  # the gain on faint features, and the contrast at which it is halved
BUSY = 0.03  # the mean contrast of features, where dots are half way to their finest
REFINING = 3.0  # the density in the busiest places, over that in flat ones


class Shading(NamedTuple):
    """Both are inks x H x W. They are the same array while all dots have one size."""

    density: Floats
    area: Floats


def shaded(cover: Floats, response: Response) -> Shading:
    """The cover of several inks allows for overlap already."""
    darkest, weight = 1.0 if len(cover) == 1 else AREAS[-1], f32(1)
    if response.detail:
        weight = f32(REFINING) ** (f32(response.detail) * (_busyness(cover.sum(axis=0)) - 0.5))
        cover = np.stack([_sharpened(ink, response.detail).clip(0, darkest) for ink in cover])
    area = cover
    if response.exactness:
        table = _area_table(response.exactness)
        area, darkest = leftovers(cover.shape, np.float32), float(table[-1])
        _look_up(cover.ravel(), table, area.ravel())
    if not response.sizes_dots:
        return Shading(area, area)
    density = np.minimum(area, f32(response.shadow_cap * darkest))
    if response.size_by_tone:
        density *= (f32(MIDTONE) / np.maximum(density, f32(FAINTEST))) ** f32(response.size_by_tone)
    density *= weight
    return Shading(density, area)


class Swell:
    """One ink's, averaged over about a dot's own patch of paper."""

    def __init__(self, density: Density) -> None:
        self.size = density.size
        cell = max(density.typical_spacing / 3, density.size[0] / density.ink.shape[1])
        grids = (each.at_scale(cell) for each in (density.tone, density))
        means = [corner_means(resized(grid, density.shape_for(cell), TENT)) for grid in grids]
        self._nodes = np.stack(means, axis=2).clip(0) + f32(1e-6)

    def at(self, position: Floats) -> Floats:
        area, density = vectors_at(self._nodes, position, self.size).T
        return area / density


def _sharpened(ink: Floats, amount: float) -> Floats:
    """Unsharp masking that spares strong edges, which would get a halo."""
    feature = ink - _smoothed(ink, FEATURE)
    sharp = ink + feature * f32(CONTRAST * amount) / (1 + np.square(feature / f32(HALO)))
    return sharp * (ink > 0)


def _busyness(ink: Floats) -> Floats:
    """From 0 where the picture is flat towards 1 among features. One strong edge isn't many."""
    contrast = np.minimum(abs(_smoothed(ink, GRAIN) - _smoothed(ink, FEATURE)), f32(HALO))
    busy = np.square(_smoothed(contrast, SUBJECT) / f32(BUSY))
    return busy / (1 + busy)


def _smoothed(grid: Floats, share: float) -> Floats:
    """About a Gaussian of that share of the canvas."""
    rows, columns = grid.shape
    cell = max(share * math.sqrt(grid.size) / 1.5, 1)
    coarse = resized(grid, (math.ceil(rows / cell), math.ceil(columns / cell)), TENT)
    return resized(blurred(coarse, 4) if min(coarse.shape) > 1 else coarse, (rows, columns), TENT)


@lru_cache(4)
def _area_table(exactness: float) -> Floats:
    cover = np.linspace(0, 1, STEPS + 1)
    return (cover + exactness * wasted_area(cover)).astype(np.float32)


@threaded
def _look_up(cover: Floats, table: Floats, area: Floats) -> None:
    for i in prange(len(cover)):
        area[i] = table[np.uint32(min(max(cover[i], f32(0)), f32(1)) * f32(STEPS) + f32(0.5))]
