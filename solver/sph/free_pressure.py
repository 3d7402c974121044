"""SPH pressure between dots that have no picture to follow: in a morph, or in the free liquid."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, prange, threaded
from ..backend.simd import WIDTH, spread, sqrt
from ..model.dots import Floats, Ints, Size
from ..model.particles import Particles
from . import pressure
from .blocks import FILL, PRESSURE, PULL_X, PULL_Y, SUPPORT, Blocks, read, write
from .pressure import NO_FAR, Gains, held_mass, nominal_mass

ETA = 2.1  # supports are short here: they only keep neighbours apart
EVENING, EVENING_STEPS = Gains(near=0.1, far=0.0, momentum=0.6), 3  # stiffer would jitter
STIFFNESS = 3.0
LIQUID = Gains(near=0.1, far=0.0, momentum=0.0, stiffness=STIFFNESS)
LIQUID_TOUCH = 0.88  # of the rest density, where pressure starts: enough to keep the dots even


def evened(particles: Particles, support: Floats, size: Size) -> tuple[Floats, Floats]:
    """Positions pushed apart at the dots' own density, and supports fitted to that density."""
    blocks = Blocks(particles, size, float(support.min()) / ETA, 1.0)
    blocks.set_row(SUPPORT, support)
    blocks.rows[PULL_X : PULL_Y + 1] = 0
    near = blocks.neighbours()
    pressure.weigh(blocks, near)
    crowding = blocks.rows[FILL] / f32(ETA**2)
    blocks.rows[SUPPORT] *= crowding.clip(0.5, 2) ** f32(-0.5)
    np.minimum(blocks.rows[SUPPORT], min(size), out=blocks.rows[SUPPORT])
    for _ in range(EVENING_STEPS):
        pressure.press(blocks, near, ETA, NO_FAR, EVENING)
    return blocks.result().position, blocks.row(SUPPORT)


def pressed(
    particles: Particles, spacing: float, size: Size, mobility: Floats | float, steps: int = 1
) -> Floats:
    """Positions after steps of pressure that is never negative, so the surface stays free."""
    blocks = Blocks(particles, size, spacing, mobility)
    _as_liquid(blocks.rows, ETA * spacing)
    near = blocks.neighbours()
    for _ in range(steps):
        _squeeze(blocks.now, blocks.rows, *near, blocks.bounds)
        pressure.press(blocks, near, ETA, NO_FAR, LIQUID)
    return blocks.result().position


@threaded
def _as_liquid(rows: Floats, finest_support: float) -> None:
    for block in prange(rows.shape[1] // WIDTH):
        at = i64(block) * WIDTH
        write(rows, SUPPORT, at, sqrt(nominal_mass(rows, at)) * finest_support)
        write(rows, PULL_X, at, spread(0))
        write(rows, PULL_Y, at, spread(0))


@threaded
def _squeeze(
    now: Floats, rows: Floats, entries: Ints, spans: np.ndarray, size: tuple[float, float]
) -> None:
    for block in prange(len(spans)):
        at = i64(block) * WIDTH
        held = held_mass(now, rows, entries, spans, at, read(rows, SUPPORT, at), size)
        excess = held / nominal_mass(rows, at) * (1 / ETA**2) - LIQUID_TOUCH
        write(rows, PRESSURE, at, min(max(excess * STIFFNESS, 0), 2))
