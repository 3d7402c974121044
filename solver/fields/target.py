"""One ink of one picture, with all that the solver derives from it, each on first use."""

from __future__ import annotations

from functools import cached_property

from ..image.density import Density
from ..image.shading import Swell
from ..model.response import packing
from ..model.settings import Settings
from ..model.work import Work
from .coverage import Coverage
from .far_pressure import FarPressure
from .flow import CELL, FINE_CELL, PASSING_CELL, Flow
from .kernel_table import KernelTable, kernel_table
from .rest_density import RestDensity
from .shape import Shape

ORGANIC, USUAL = 2.0, 2.55  # supports in local spacings, at packings 0 and 1/2
CRYSTAL = 1.5  # above a packing of 1. It holds just one ring of neighbours, which favours hexagons
LOOSEST, CRYSTAL_GRIP = 0.012, 0.85  # a short kernel is stiffer, and would ring at full grip
BRISK = 0.35  # spacings a step, from which even the loosest dots have their full grip
YIELDING = 0.92  # of an ink's own grip, which it gives up to interlock fully
ALL_INKS = -1
DENSE = 60_000  # dots of one ink, from which a changing picture takes the quicker ways
FINE = 240_000  # dots of one ink: about 3 pixels apart in a frame of 1080p
READ = ("texture", "texture_range", "interlock", "inks", "levels", "seed")


class Target:
    def __init__(self, density: Density, settings: Settings, ink: int = 0) -> None:
        """Only the settings in `READ` count here."""
        self.density, self.size, self.ink, self._settings = density, density.size, ink, settings
        order = packing(settings)
        if settings.inks != "single" and order > 0:
            order = min(order, 1) / 2  # the crystals of two inks would beat against each other
        self.eta = ORGANIC + (USUAL - ORGANIC) * min(max(2 * order, 0), 1)
        self._grip = LOOSEST ** max(-2 * order, 0)
        together = settings.interlock**2  # a little already does much
        self._share = together if ink == ALL_INKS else 1 - YIELDING * together
        self.annealing = max(2 * order - 1, 0)  # how much longer a still settles
        if order > 1:
            self.eta, self._grip = CRYSTAL, CRYSTAL_GRIP

    def grip(self, travel: float) -> float:
        """Scales the forces between neighbours, in a step that flows that many spacings.

        Brisk flow loosens the dots by itself, and a slack grip would lose the tone in it.
        """
        shaken = 0 if self.eta == CRYSTAL else travel**2 / BRISK**2
        return self._share * min(self._grip + shaken, 1.0)

    def prepare(self) -> Work[None]:
        """Builds what pressure reads, with a pause after each part."""
        for part in ("mass", "table", "far"):
            if part not in vars(self):
                getattr(self, part)
                yield

    @property
    def is_dense(self) -> bool:
        return self.density.dots > DENSE and not (self._settings.levels or self.annealing)

    @property
    def is_fine(self) -> bool:
        """Its dots are too fine to tell apart, so fewer steps will do."""
        return self.density.dots > FINE and self.is_dense

    @property
    def spacing(self) -> float:
        return self.density.typical_spacing * self.mass**0.5

    @cached_property
    def shape(self) -> Shape:
        return Shape.of_picture(self.density)

    @cached_property
    def mass(self) -> float:
        """Of a typical dot, which sizes the grids."""
        levels = self._settings.levels
        return self.shape.typical_mass(levels) if levels else 1.0

    @cached_property
    def table(self) -> KernelTable:
        return kernel_table(self.density, self.eta, self._settings.levels)

    @cached_property
    def far(self) -> FarPressure:
        return FarPressure(self.density, self.mass)

    @cached_property
    def flow(self) -> Flow:
        cell = FINE_CELL if self.is_fine else CELL
        return Flow(self.density, self._settings.seed, self.mass, cell=cell)

    @cached_property
    def passing_flow(self) -> Flow:
        """For a picture that is shown only once. Births and deaths see to its finer tone."""
        return Flow(self.density, self._settings.seed, self.mass, cell=PASSING_CELL)

    @cached_property
    def swell(self) -> Swell:
        return Swell(self.density)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.density)

    @cached_property
    def rest(self) -> RestDensity:
        return RestDensity.of(self.density)
