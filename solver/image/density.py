"""The rest density: ink, scaled to dots, at every scale that the solver reads it."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from ..model.dots import Floats, Size
from ..model.errors import StippleError
from ..numerics.grids import grid_shape
from ..numerics.resample import B_SPLINE, BEFORE_BOXES, TENT, resized

VISIBLE_PIXEL = 3  # spacings: a larger pixel would show as a square, so it is smoothed
MAX_SPACINGS = 50_000  # across the canvas; float32 can't space finer dots evenly
STROKES = 3.0  # crowding, above which the ink is small or thin beside a grid's cells
MOSTLY = 0.8  # of the canvas; a larger part isn't worth cutting out


class Density:
    """Ink on a grid that spans the canvas, and the area of ink that one dot is worth."""

    def __init__(
        self, ink: Floats, size: Size, dot_area: float, tone: Floats | None = None
    ) -> None:
        """Give the `tone` too if the dots' size carries some of it."""
        self.size, self.dot_area, self._tone = size, dot_area, tone
        self.area = float(size[0] * size[1])
        self.dots = float(ink.mean(axis=1).mean(dtype=np.float64)) * self.area / dot_area
        self.finest_spacing = math.sqrt(dot_area / (float(ink.max()) or 1))
        self.mean_spacing = math.sqrt(self.area / max(self.dots, 1))
        if max(size) > MAX_SPACINGS * self.finest_spacing:
            raise StippleError(
                f"The ink is too small for so many dots: they would be under 1/{MAX_SPACINGS:,} of "
                "the picture apart. Crop the picture or lower the count"
            )
        self.pixel = size[0] / ink.shape[1]
        pixel = self.pixel / self.finest_spacing
        if pixel > VISIBLE_PIXEL:
            zoom = min(int(pixel), max(int(math.sqrt(16 * self.dots / ink.size)), 1))
            ink = resized(ink, (ink.shape[0] * zoom, ink.shape[1] * zoom), TENT)
        self.ink = ink
        self._pyramid = [ink]

    @property
    def tone(self) -> Density:
        """The ink as it is seen. It has the picture's features, even where the density is flat."""
        return self if self._tone is None else self._seen

    @cached_property
    def _seen(self) -> Density:
        assert self._tone is not None
        tone = self._tone
        if tone.shape != self.ink.shape:
            tone = resized(tone, (self.ink.shape[0], self.ink.shape[1]), TENT)
        return Density(tone, self.size, self.dot_area)

    def at_scale(self, cell: float) -> Floats:
        """The coarsest copy of the ink whose pixels are no larger than `cell`."""
        level = 0
        while True:
            rows, columns = self._pyramid[level].shape
            half = (rows + 1) // 2, (columns + 1) // 2
            if max(self.size[1] / half[0], self.size[0] / half[1]) > cell or rows * columns == 1:
                return self._pyramid[level]
            level += 1
            if level == len(self._pyramid):
                self._pyramid.append(resized(self._pyramid[-1], half, BEFORE_BOXES))

    def inked_part(self, margin: float) -> tuple[Density, tuple[float, float]]:
        """The box that holds all ink and `margin` pixels around it, and its top left corner."""
        if self.ink[[0, -1]].any(axis=1).all() and self.ink[:, [0, -1]].any(axis=0).all():
            return self, (0.0, 0.0)
        pad, spans = math.ceil(margin / self.pixel), []
        for axis in range(2):
            inked = np.flatnonzero(self.ink.max(axis=1 - axis))
            spans.append(slice(max(inked[0] - pad, 0), inked[-1] + pad + 1))
        ink = self.ink[spans[0], spans[1]]
        if ink.size > MOSTLY * self.ink.size:
            return self, (0.0, 0.0)
        tall, wide = self.size[1] / self.ink.shape[0], self.size[0] / self.ink.shape[1]
        size: Any = ink.shape[1] * wide, ink.shape[0] * tall
        corner = float(spans[1].start * wide), float(spans[0].start * tall)
        tone = None if self._tone is None else self.tone.ink[spans[0], spans[1]].copy()
        return Density(ink.copy(), size, self.dot_area, tone), corner

    def shape_for(self, cell: float) -> tuple[int, int]:
        return grid_shape(self.size, cell)

    def smoothed(self, shape: tuple[int, int]) -> Floats:
        """Dots in each cell of a grid, spread as `grids.splat` spreads real dots."""
        pixels = 4 if self.crowding > STROKES else 2  # along a cell; fewer would shift thin strokes
        source = self.at_scale(self.size[0] / shape[1] / pixels)
        return resized(source, shape, B_SPLINE) * (self.area / math.prod(shape) / self.dot_area)

    @property
    def crowding(self) -> float:
        """How much nearer most dots are than if they filled the canvas: little, in a photograph."""
        return self.mean_spacing / self.typical_spacing

    @cached_property
    def typical_spacing(self) -> float:
        """The spacing where most dots are."""
        ink = self.at_scale(self.finest_spacing)
        darkness = float(np.square(ink).sum()) / max(float(ink.sum()), 1e-30)
        return min(math.sqrt(self.dot_area / max(darkness, 1e-9)), self.mean_spacing)
