"""The direction that the user asks for, with curves or with a painted picture."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, kernel
from ..model.dots import Floats, Size
from ..model.inputs.frame_input import Curve, Guide
from ..model.inputs.picture import Pixels
from ..numerics.filters import blurred
from ..numerics.grids import corner_means, grid_shape
from ..numerics.resample import TENT, resized
from ..numerics.vectors import unit
from .direction import Directions, at_all_scales, doubled, facing, halved

CELLS = 128  # along the canvas's longer side
MOST_SAMPLES = 8192  # along all curves
SOFTNESS = 1.5  # cells; a curve's corners are rounded by this much
FLAT = 1e-10  # a squared slope of grey that is only rounding
NEUTRAL = 0.02  # a colour this near to mid-grey points nowhere, and one this pale is a grey


class GuideField(NamedTuple):
    directions: Directions  # everywhere, since bare parts inherit theirs
    painted: Floats | None = None  # a picture's own vectors, on the same grid
    distance: Floats | None = None  # from the nearest curve, in pixels

    def wanted(self, reach: float) -> Floats:
        """The flow that it asks for, of any speed. A curve's fades out over `reach` pixels."""
        if self.painted is not None:
            return self.painted
        assert self.distance is not None
        beyond = (self.distance - self.distance.min()) / f32(reach)
        return self.directions.forwards * np.exp(-np.minimum(beyond * beyond, 20))[..., None]


@lru_cache(2)
def guide_field(guide: Guide, size: Size) -> GuideField:
    shape = grid_shape(size, max(size) / CELLS)
    if isinstance(guide, tuple):
        return _along_curves(guide, size, shape)
    return _painted(guide.load(), size, shape)


def _along_curves(curves: tuple[Curve, ...], size: Size, shape: tuple[int, int]) -> GuideField:
    """Each place takes its direction from the curves' nearest parts."""
    cell = max(size) / CELLS
    lines = [np.array(c.points + c.points[:1] * c.closed) / cell for c in curves]
    runs = [np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()] for line in lines]
    step, pieces = max(sum(run[-1] for run in runs) / MOST_SAMPLES, SOFTNESS), []
    for line, run in zip(lines, runs, strict=True):
        marks = np.linspace(0, run[-1], math.ceil(run[-1] / step) + 3)
        even = np.stack([np.interp(marks, run, part) for part in line.T], axis=1)
        way = np.diff(even, axis=0)
        length = np.hypot(*way.T)[:, None] + 1e-12
        pieces.append(np.c_[even[1:] - way / 2, way, doubled(way) / length])
    x, y = (np.linspace(0, s / cell, n + 1) for s, n in zip(size, shape[::-1], strict=True))
    sums = np.zeros((len(y), 5, len(x)))
    _sum_pieces(np.concatenate(pieces), x, y, sums)
    sums = sums.transpose(0, 2, 1).copy()
    nearness = sums[..., 4:]
    forwards, axes = np.split((sums[..., :4] / nearness**3).astype(np.float32), 2, axis=2)
    # Between curves that run opposite ways, the flow eases through a stop.
    forwards = forwards / np.maximum(np.linalg.norm(axes, axis=2, keepdims=True), f32(1e-12))
    forwards /= np.maximum(np.linalg.norm(forwards, axis=2, keepdims=True), 1)
    distance = np.sqrt(np.maximum(1 / nearness[..., 0] - SOFTNESS**2, 0)) * cell
    return GuideField(Directions(unit(axes), forwards, size), distance=f32(distance))


@kernel
def _sum_pieces(pieces: np.ndarray, x: np.ndarray, y: np.ndarray, sums: np.ndarray) -> None:
    """Each piece's vector and axis by the sixth power of its nearness, and the most nearness."""
    weight = np.empty(len(x))
    for j in range(len(y)):
        for k in range(len(pieces)):
            across, rest = pieces[k, 0], (y[j] - pieces[k, 1]) ** 2 + SOFTNESS**2
            for i in range(len(x)):
                near = 1 / ((x[i] - across) ** 2 + rest)
                weight[i], sums[j, 4, i] = near * near * near, max(sums[j, 4, i], near)
            for part in range(4):
                value = pieces[k, 2 + part]
                for i in range(len(x)):
                    sums[j, part, i] += weight[i] * value


def _painted(pixels: Pixels, size: Size, shape: tuple[int, int]) -> GuideField:
    """A flow map, with red to the right and green up; or, if it is all grey, brush strokes."""
    stride = max(max(pixels.shape[:2]) // (8 * CELLS), 1)
    planes = np.ascontiguousarray(pixels[::stride, ::stride].transpose(2, 0, 1), np.float32)
    planes /= 255 if pixels.dtype == np.uint8 else 1
    colors, alpha = (planes, f32(1)) if len(planes) % 2 else (planes[:-1], planes[-1])
    if (np.ptp(colors, axis=0) * alpha).max() <= NEUTRAL:
        return _along_strokes((colors[0] - f32(0.4)) * alpha, size, shape)
    parts = [resized(part * alpha, shape, TENT) for part in (2 * colors[0] - 1, 1 - 2 * colors[1])]
    painted = np.dstack([corner_means(part) for part in parts])
    painted *= (np.linalg.norm(painted, axis=2, keepdims=True) / NEUTRAL - 1).clip(0, 1)
    axes, forwards = (
        np.dstack([part + _inherited(part) for part in np.moveaxis(field, 2, 0)])
        for field in (doubled(painted), painted)
    )
    return GuideField(Directions(unit(axes), forwards, size), painted)


def _inherited(grid: Floats) -> Floats:
    return at_all_scales(grid) * f32(1e-3)


def _along_strokes(grey: Floats, size: Size, shape: tuple[int, int]) -> GuideField:
    fine = resized(grey, (4 * shape[0], 4 * shape[1]), TENT)
    down, across = np.array(np.gradient(blurred(fine, 4), *np.divide(size[::-1], fine.shape)))
    parts = down * down - across * across, -2 * across * down
    tensor = np.dstack([corner_means(at_all_scales(resized(f32(p), shape, TENT))) for p in parts])
    axes = unit(tensor)
    strength = np.linalg.norm(tensor, axis=2, keepdims=True)
    strength *= strength > FLAT
    forwards = _one_way(halved(axes), strength)
    share = np.sqrt(strength / (strength + f32(0.05 * strength.max() + 1e-12)))
    return GuideField(Directions(axes, forwards, size), forwards * share)


def _one_way(along: Floats, strength: Floats) -> Floats:
    """Strokes have no front. From the clearest place on, each part agrees with its neighbours.

    That spreads along strokes before it crosses blank areas, or a ring's sides would disagree.
    """
    known = np.zeros(strength.shape, np.bool_)
    known.flat[strength.argmax()] = True
    weight = strength / f32(strength.max() + 1e-30) + f32(1e-6)
    while not known.all():
        planes = np.moveaxis(along * known * weight, 2, 0)
        along = facing(along, np.dstack([blurred(plane, 4) for plane in planes]))
        front = (blurred(known[..., 0], 4) > 0)[..., None] & ~known
        known |= front & (weight >= weight[front].max() / 2)
    return along
