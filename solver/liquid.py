"""Free dots as an incompressible, viscous liquid with a free surface.

As in a picture, pressure has a near part (SPH) and a far part (a Poisson solve on a grid). Weakly
compressible SPH alone would need a step for every support that sound crosses: dozens a frame.
"""

from __future__ import annotations

import math

import numpy as np

from . import jostle
from .density import Size
from .dots import Floats
from .grids import corner_means, slopes, splat, vectors_at
from .multigrid import Poisson
from .rows import bounced, scaled, shifted
from .swarm import Swarm

CELL = 1.75  # spacings
MOST_CELLS = 96**2
FULL = 0.9  # of the rest density: a cell this full is under pressure
AIR = 4.0  # how hard an emptier cell holds the pressure at 0
CYCLES = 6
MARGIN = 0.1  # of the canvas: how far beyond an open border the liquid still has pressure
REBOUND = 0.7  # of the speed that pressure gives; all of it would keep the surface fizzing
WATER, SYRUP = 0.35, 12.0  # rates a second at which the body of the liquid loses speed


def poured(
    swarm: Swarm,
    velocity: Floats,
    freedom: Floats | float,
    spacing: float,
    size: Size,
    walled: bool,
    viscosity: float,
    dt: float,
    near: bool,
) -> tuple[Floats, Floats]:
    """Position and velocity after pressure and viscosity. Without `near`, far pressure only."""
    position = swarm.position
    if not walled:
        margin = math.ceil(MARGIN * size[0]), math.ceil(MARGIN * size[1])
        wider = size[0] + 4 * margin[0], size[1] + 4 * margin[1]
        x, y = (abs(position[:, k] - size[k] / 2) < size[k] / 2 + margin[k] for k in range(2))
        rows = np.flatnonzero(x & y)
        if not len(rows):
            return position, velocity
        some = swarm.take(rows)
        some = some.but(position=shifted(some.position, 2 * margin[0], 2 * margin[1]))
        share = freedom[rows] if isinstance(freedom, np.ndarray) else freedom
        moved, speed = poured(some, velocity.take(rows, 0), share, spacing, wider, True, viscosity, dt, near)
        position, velocity = position.copy(), velocity.copy()
        position.view(np.complex64)[rows] += (moved - some.position).view(np.complex64)
        velocity.view(np.complex64)[rows] = speed.view(np.complex64)
        return position, velocity

    typical = spacing * math.sqrt(float(swarm.mass.mean()))
    cell = max(CELL * typical, math.sqrt(size[0] * size[1] / MOST_CELLS))
    shape = max(round(size[1] / cell), 2), max(round(size[0] / cell), 2)
    wide, tall = size[0] / shape[1], size[1] / shape[0]
    x, y = position.T.copy()
    share = swarm.mass * np.float32(spacing**2 / (wide * tall))
    fill = splat(x, y, share, size, shape)
    push = scaled(vectors_at(_far_pressure(fill, wide, tall), position, size), freedom)
    moved = bounced(position + push, size)
    velocity = velocity + push * np.float32(REBOUND / dt)
    if near:
        moved = jostle.pressed(swarm.but(position=moved), spacing, size, freedom)
        momentum = [splat(x, y, share * velocity[:, axis], size, shape) for axis in range(2)]
        velocity = _viscous(position, velocity, freedom, fill, momentum, size, viscosity, dt)
    return moved, velocity


def _far_pressure(fill: Floats, wide: float, tall: float) -> Floats:
    """The displacement that brings the liquid back to its rest density."""
    rows, columns = fill.shape
    across, down = np.zeros((rows, columns + 1), np.float32), np.zeros((rows + 1, columns), np.float32)
    across[:, 1:-1], down[1:-1] = wide**-2, tall**-2
    # A canvas that is nearly full has no room to give, so its liquid stays compressed.
    fill = fill * np.float32(min(0.95 / fill.mean(), 1))
    wet = ((fill - FULL) / (0.5 * (1 - FULL))).clip(0, 1)
    sink = ((1 - wet) ** 2 * AIR + 1e-4) / np.float32(wide * tall)
    potential = Poisson(across, down, sink).solve(wet * np.minimum(fill - 1, 1), CYCLES)
    push = slopes(np.maximum(potential[1:-1, 1:-1], 0), -1 / wide, -1 / tall)
    # Pressure goes on rising right up to a wall; without that, dots would settle out onto it.
    for normal in (push[..., 0].T, push[..., 1]):
        normal[0], normal[-1] = np.maximum(normal[1], 0), np.minimum(normal[-2], 0)
    return push


def _viscous(
    position: Floats,
    velocity: Floats,
    freedom: Floats | float,
    fill: Floats,
    momentum: list[Floats],
    size: Size,
    viscosity: float,
    dt: float,
) -> Floats:
    """Each dot takes on the mean velocity around it. The paper drags on the liquid, not on dust."""
    weight, *sums = (corner_means(grid) for grid in (fill, *momentum))
    drag = np.exp(-2 * dt * (WATER + SYRUP * viscosity**2) * np.minimum(weight, 1) ** 2)
    mean = np.stack([total * drag / (weight + 1e-9) for total in sums], axis=2).astype(np.float32)
    stickiness = freedom * np.float32(0.5 + 0.5 * viscosity)
    return velocity + scaled(vectors_at(mean, position, size) - velocity, stickiness)
