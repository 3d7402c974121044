"""Free dots as an incompressible, viscous liquid with a free surface and surface tension.

As in a picture, pressure has a near part (SPH) and a far part (a Poisson solve on a lattice).
Weakly compressible SPH alone would need a step for each support that sound crosses: dozens a frame.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32
from ..model.dots import Floats, Size
from ..model.particles import Particles, Shares
from ..model.settings import Settings
from ..numerics.polygons import Box
from ..numerics.segment_bins import Grid
from ..numerics.vectors import extent, shifted
from ..sph import free_pressure
from .lattice import Lattice
from .obstacles import Walls

CELL = 2.0  # spacings
MOST_CELLS = 96**2  # on the canvas
SNAP = 4  # cells; the lattice covers only the liquid, and its edges move by this many
DAMP, SOAKED = 0.45, 0.8  # shares of the rest density between which air turns to liquid
AIR = 4.0  # how hard an empty node holds the pressure at 0
CYCLES, TOLERANCE = 12, 0.02
RESTORING = 0.7  # of an error in density, each frame
MARGIN = 0.1  # of the canvas: how far beyond an open border or an obstacle there is still pressure
SETTLING, SYRUP = 0.5, 10.0  # rates a second at which the paper drags on the body of the liquid
HONEY = 0.06  # kinematic viscosity, in square widths a second
THIN = 0.05  # square cells a step; less is lost in the viscosity that the lattice has anyway
TENSION = 1.6e-3  # over density, in cubic widths a second squared: drops of about 0.1 widths
CLINGING = 0.3  # square widths a second squared: the potential that draws spray together
STIFFEST = 1.5  # either of those, in cells and steps; more would shake
SURFACE_PASSES = 6  # of blur, before the surface's curvature is measured
WALL_FRICTION = 0.07  # widths a second: a wall's shear stress, over density and slip
SPLASH = 1.0  # widths a second, above which that grows with the square of the slip


class Pool(NamedTuple):
    size: Size
    spacing: float  # at rest, of the finest dots
    settings: Settings
    dt: float
    walls: Walls | None = None

    def limits(self) -> Box:
        """Beyond these, dots fly freely."""
        (width, height), walls = self.size, self.walls
        if self.settings.border == "wall":
            return 0, 0, width, height
        left, top, right, bottom = walls.box if walls else (0, 0, 0, 0)
        x, y = MARGIN * width, MARGIN * height
        return min(left, 0) - x, min(top, 0) - y, max(right, width) + x, max(bottom, height) + y


def liquid_forces(
    particles: Particles, velocity: Floats, pool: Pool, restores: bool
) -> tuple[Floats, Floats]:
    """A step's change in velocity and, if it `restores`, a push back to the rest density."""
    body = Body(particles, velocity, pool)
    calmed = body.with_viscosity(body.with_friction(body.with_pressure(body.with_tension())))
    restoring = body.restoring() if restores else np.zeros_like(calmed)
    own = f32(0.5 * (1 - pool.settings.viscosity))  # of its velocity against its neighbours', kept
    shared = (calmed - own * body.velocity) / body.per_step
    return body.lattice.gather(particles.position, shared, restoring, velocity, 1 - own)


class Body:
    """The liquid on the lattice, in cells and steps."""

    def __init__(self, particles: Particles, velocity: Floats, pool: Pool) -> None:
        grid, settings = _grid_around(particles, pool), pool.settings
        self.lattice = lattice = Lattice(grid, *pool.walls[:2]) if pool.walls else Lattice(grid)
        self.per_step = (f32(pool.dt) / lattice.cell)[:, None, None]
        self._settings, self._dt, self._width = settings, pool.dt, pool.size[0] / grid.wide
        sums = lattice.spread(particles.position, particles.mass, velocity, particles.melted)
        means = sums[1:] / (sums[0] + f32(1e-9))
        self.velocity, self._runny = means[:2] * self.per_step, runniness(means[2])
        mass = sums[0] * f32(pool.spacing**2 / (grid.wide * grid.tall))
        # A canvas that is nearly full has no room to give, so its liquid stays compressed.
        self._mass = mass * f32(0.95 / max(float(mass.sum()) / (grid.rows * grid.columns), 0.95))
        self._fill = lattice.blurred(self._mass / np.maximum(lattice.room, f32(0.05)), 1)
        self._wet = ((self._fill - f32(DAMP)) * f32(1 / (SOAKED - DAMP))).clip(0, 1)
        air = (1 - self._wet) ** 2 * f32(AIR) + f32(1e-4)
        self._poisson = lattice.poisson(air) if self._wet.any() else None
        self._sticky = settings.viscosity if settings.friction == "walls" else 0.0
        tension = TENSION * settings.surface_tension**2 * self._width**3 * pool.dt**2
        self._tension = min(tension, STIFFEST)

    def with_tension(self) -> Floats:
        """As a force `sigma kappa grad c` across a blurred surface (Brackbill et al. 1992)."""
        clinging = CLINGING * max(self._settings.surface_tension, self._sticky) ** 2
        if not (clinging and self._runny.any()):
            return self.velocity
        lattice = self.lattice
        inside = lattice.blurred(np.minimum(self._fill, 1), SURFACE_PASSES)
        inward = lattice.slope(inside, lattice.room)
        # Only half of the blur has dots in it. What is too thin for a surface draws together.
        pull = lattice.curvature(inward) * f32(2 * self._tension)
        clinging = min(clinging * (self._width * self._dt) ** 2, STIFFEST)
        pull += (1 - 2 * inside).clip(0) * f32(clinging)
        return self.velocity + inward * (pull * self._runny)

    def with_pressure(self, velocity: Floats) -> Floats:
        """Without divergence. But thin liquid tears rather than hang from a ceiling."""
        if not self._poisson:
            return velocity
        inflow = self.lattice.inflow(velocity, self._mass) * self._wet
        pressure = self._poisson.solve(inflow, CYCLES, TOLERANCE)[1:-1, 1:-1]
        weight = abs(self._settings.gravity) * (self._width * self._dt) ** 2
        suction = f32(self._sticky**2 * weight + self._tension)
        return velocity - self.lattice.slope(np.maximum(pressure, -suction), self._mass)

    def with_friction(self, velocity: Floats) -> Floats:
        settings, wall = self._settings, self.lattice.wall_velocity
        fill = np.minimum(self._fill, 1)
        slip = np.hypot(*(velocity - wall)) * f32(1 / (SPLASH * self._width * self._dt))
        grip = np.maximum(fill, np.minimum(slip, 2))  # last drops slide off, but spray is caught
        slowing = self.lattice.wall_contact() * grip * f32(WALL_FRICTION * self._width * self._dt)
        drag = SETTLING + SYRUP * settings.viscosity**2 * (settings.friction == "paper")
        kept = np.exp(f32(-drag * self._dt) * self._runny * fill * fill)
        return (wall + (velocity - wall) / (1 + slowing)) * kept

    def with_viscosity(self, velocity: Floats) -> Floats:
        """Solved implicitly, with no slip at walls. A thread then thins as it stretches."""
        if (thickness := HONEY * self._sticky**5 * self._width**2 * self._dt) < THIN:
            return velocity
        lattice, mass = self.lattice, self._mass
        grip = (self._fill * f32(2.5) - f32(0.25)).clip(0, 1) * f32(thickness) * (mass > 0)
        stuck = 2 * grip * lattice.wall_contact()
        poisson = lattice.poisson(mass + stuck + f32(1e-4), grip)
        # About the mean, so that a falling shape has nothing to solve.
        drift = (velocity * mass).sum(axis=(1, 2), keepdims=True) / (mass.sum() + f32(1e-9))
        sources = mass * (velocity - drift) + stuck * (lattice.wall_velocity - drift)
        solved = [poisson.solve(source, CYCLES, TOLERANCE)[1:-1, 1:-1] for source in sources]
        return self.with_pressure(drift + np.stack(solved))

    def restoring(self) -> Floats:
        """The displacement, in pixels, that takes most of the error out of the density."""
        lattice, fill = self.lattice, self._fill
        if not (self._poisson and self._runny.any()):
            return np.zeros_like(self.velocity)
        excess = (fill - 1).clip(-0.03, 1) * (fill > 0.9) * lattice.room * self._runny
        relief = self._poisson.solve(excess * f32(RESTORING), CYCLES, 5 * TOLERANCE)[1:-1, 1:-1]
        return lattice.slope(relief, self._mass) * -lattice.cell[:, None, None]


def near_push(particles: Particles, pool: Pool, mobility: Shares) -> Floats:
    """SPH pressure, which keeps the dots even."""
    position, size = particles.position, pool.size
    if pool.settings.border != "wall":  # in a wider pool, whose walls the liquid never reaches
        left, top, right, bottom = pool.limits()
        pad = MARGIN * max(size)
        position = shifted(position, pad - left, pad - top)
        size = math.ceil(right - left + 2 * pad), math.ceil(bottom - top + 2 * pad)
    moved = free_pressure.pressed(particles.but(position=position), pool.spacing, size, mobility)
    return moved - position


def runniness(melted: Floats) -> Floats:
    """The first half of melting shows nothing, so that a slight jolt leaves a shape whole."""
    return (2 * melted - 1).clip(0, 1)


def _grid_around(particles: Particles, pool: Pool) -> Grid:
    """The part of a fixed grid that holds the dots."""
    size = np.array(pool.size, float)
    typical = pool.spacing * math.sqrt(float(particles.mass.mean()))
    cell = max(CELL * max(typical, pool.spacing), math.sqrt(size.prod() / MOST_CELLS))
    low, high = extent(particles.position)
    while ((high - low) / cell + 1).prod() > 6 * MOST_CELLS:
        cell *= 2
    counts = np.maximum((size / cell).round(), 2)
    first = (low * counts / size - 3) // SNAP * SNAP
    stop = ((high * counts / size + 3) // SNAP + 1) * SNAP
    if pool.settings.border == "wall":
        first, stop = first.clip(0, counts - 1), stop.clip(1, counts)
    columns, rows = map(int, stop - first)
    (left, top), (wide, tall) = (first * size / counts).tolist(), (size / counts).tolist()
    return Grid(left, top, wide, tall, rows, columns)
