"""A mesh's ink, with all that the solver derives from it, each on first use."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..backend.jit import f32
from ..fields.target import ORGANIC, USUAL
from ..model.dots import Floats
from ..model.settings import Settings
from ..numerics.hilbert_3d import STEPS
from .flow import SurfaceFlow
from .ink_table import NODE, ROUGH_NODE, InkTable, ink_table
from .poisson import Poisson
from .scaffold import Scaffold

BLANK = 0.2  # of the typical density, added so that far pressure is gentle on faint ink


class SurfaceTarget:
    def __init__(self, scaffold: Scaffold, ink: Floats, dots: float, settings: Settings) -> None:
        """`ink` is given at the samples, and is worth so many `dots`."""
        self.scaffold, self.geometry, self.lattice = scaffold, scaffold.geometry, scaffold.lattice
        self.worth = worth = ink * scaffold.samples.area
        total = float(worth.sum(dtype=np.float64))
        self.dots = dots if total else 0.0
        worth *= f32(dots / (total or 1))
        density = float((worth * ink).sum(dtype=np.float64)) / (total or 1)
        self.spacing = density**-0.5 if density else scaffold.spacing  # where most dots are
        self.texture, self._seed = settings.texture, settings.seed
        self.eta = ORGANIC + (USUAL - ORGANIC) * min(2 * self.texture, 1)

    @cached_property
    def shares(self) -> Floats:
        return self.lattice.splat_in(self.lattice.sample_cells, self.scaffold.places(), self.worth)

    @cached_property
    def wanted(self) -> Floats:
        """Dots in each cell, spread as real ones are."""
        return self.lattice.in_cells(self.shares)

    @cached_property
    def table(self) -> InkTable:
        return ink_table(self.scaffold, self.worth, self.eta, self.spacing, NODE)

    @cached_property
    def rough_table(self) -> InkTable:
        """For ink that has just changed, and is likely to change again."""
        return ink_table(self.scaffold, self.worth, self.eta, self.spacing, ROUGH_NODE)

    @cached_property
    def far(self) -> FarPressure:
        return FarPressure(self.scaffold, self.shares, self.spacing)

    @cached_property
    def flow(self) -> SurfaceFlow:
        return SurfaceFlow(self.scaffold, self.worth, self.shares, self._seed)


class FarPressure:
    """The displacement `u` that cancels a mismatch in tone: `div(d u) = dots - d`."""

    def __init__(self, scaffold: Scaffold, shares: Floats, spacing: float) -> None:
        self.lattice = lattice = scaffold.lattice
        self._target = lattice.on_nodes(shares)
        self._totals = np.bincount(lattice.part, self._target) + 1e-9
        held = shares + lattice.area * f32(BLANK / spacing**2)
        self._edges = lattice.on_edges(held) / f32(lattice.side**2)
        screening = lattice.on_nodes(held) / f32((scaffold.unit * STEPS / 16) ** 2) + f32(1e-9)
        self._poisson = Poisson(scaffold.levels, self._edges, screening)

    def wanted(self, held: Floats) -> Floats:
        """No dot can leave its part, so aim at the ink's proportions within each."""
        part = self.lattice.part
        if len(self._totals) == 1:
            return self._target * f32(held.sum(dtype=np.float64) / self._totals[0])
        return self._target * (np.bincount(part, held) / self._totals).astype(np.float32)[part]

    def displacement(self, excess: Floats) -> Floats:
        return self.lattice.slopes(self._poisson.estimate(excess), self._edges, -1.0)
