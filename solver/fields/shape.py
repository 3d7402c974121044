"""The form of a fluid: how far each place is from its edge, and how fine its features are."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ..backend.jit import f32
from ..image.density import Density
from ..model.dots import Floats, Size
from ..numerics.distance_field import BARE, Surface, coverage
from ..numerics.filters import blurred, tone_nearby
from ..numerics.grids import grid_shape, splat_rows
from ..numerics.resample import TENT, resized
from ..numerics.seeding import seeded
from ..numerics.vectors import cells_of, shifted

FEWEST_CELLS, CELLS_PER_DOT = 500_000, 4  # the grid may always have this many, and no more
SUPPORT = 2.5  # spacings
# A dot splits where the feature size is under this many of its supports, and merges where it is
# over that many. A narrower gap would fit sizes more closely, and flicker.
SPLIT, MERGE = 2.0, 3.0


class Shape:
    """A fluid, as a grid of ink."""

    def __init__(self, ink: Floats, size: Size, dot_area: float, inside: Floats) -> None:
        """`inside` is a grid that is above 0 wherever a dot may be."""
        self.tone = ink  # as it is seen
        self.ink, self.size, self.dot_area, self.inside = ink, size, dot_area, inside

    @classmethod
    def of_picture(cls, density: Density) -> Shape:
        most = max(FEWEST_CELLS, CELLS_PER_DOT * density.dots)
        # No finer than the pixels, whose corners would count as features.
        cell = max(density.finest_spacing, density.pixel, math.sqrt(density.area / most))
        ink = resized(density.at_scale(cell / 2), density.shape_for(cell), TENT).clip(0)
        shape = cls(ink, density.size, density.dot_area, density.ink)
        if density.tone is not density:
            shape.tone = resized(
                density.tone.at_scale(cell / 2), density.shape_for(cell), TENT
            ).clip(0)
        return shape

    @classmethod
    def of_liquid(
        cls, position: Floats, mass: Floats, size: Size, dot_area: float, levels: int
    ) -> Shape:
        cell = max(math.sqrt(dot_area * 2**levels / 2), math.sqrt(size[0] * size[1] / FEWEST_CELLS))
        shape = grid_shape(size, cell)
        on_canvas = (
            abs(shifted(position, -size[0] / 2, -size[1] / 2)) < np.divide(size, 2) + 1
        ).all(axis=1)
        fill = splat_rows(position, mass * on_canvas, size, shape)
        fill = fill * f32(dot_area * math.prod(shape) / (size[0] * size[1]))
        return cls((2 * fill - 0.5).clip(0, 1), size, dot_area, fill)

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.tone, self.size)

    @cached_property
    def silhouette(self) -> Surface:
        """The outline alone, without tone edges."""
        return Surface(blurred(coverage(self.ink), 2), self.size)

    @cached_property
    def _spacing(self) -> Floats:
        return np.sqrt(f32(self.dot_area) / tone_nearby(self.ink).clip(BARE, 1))

    def typical_mass(self, levels: int) -> float:
        sample = seeded(
            self.ink, self.size, np.ones(256 if self.ink.any() else 0), np.random.default_rng(0)
        )
        if not len(sample):
            return 1.0
        room = self.surface.feature_size_at(sample) / (self.spacing_at(sample) * SUPPORT)
        return float(1 / np.mean(1 / ((room / SPLIT) ** 2 / 1.5).clip(1, 2**levels)))

    def spacing_at(self, position: Floats) -> Floats:
        """Of the finest dots."""
        return self._spacing.take(cells_of(position, self.size, self.ink.shape))

    def measures(self, position: Floats, outline: bool) -> Floats:
        """For each dot: surface distance and feature size, and what an `outline` is traced from."""
        columns = [self.surface.distance_at(position), self.surface.feature_size_at(position)]
        if outline:
            columns += self.silhouette.distance_at(position), self.spacing_at(position)
        return np.stack(columns, axis=1)
