"""The picture's flow, led around obstacles.

What their walls block of the flux `d u` is the source of a potential flow through the same ink, so
the tone stays as it is.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..fields.regions import segments_of
from ..fields.target import Target
from ..model.dots import Floats
from ..numerics.grids import grid_shape, vectors_at
from ..numerics.polygons import clipped, cut_up
from ..numerics.resample import TENT, resized
from ..numerics.segment_bins import Grid
from ..numerics.vectors import cells_of
from ..sph.relax import Advection
from .lattice import Lattice
from .obstacles import Walls

CELLS = 64**2
PAPER = 1e-3  # of the darkest ink: paper conducts this little
HAIR = 2e-5  # of the canvas
CYCLES, TOLERANCE = 12, 0.02


def around_obstacles(advection: Advection, target: Target, frame: Frame) -> Advection:
    """Obstacles that touch no ink change nothing."""
    memo, flow = frame.pictures.memo, target.flow
    key = frame.inputs.obstacles, flow
    if not (made := memo.made("detour", 6, key, lambda: _lattices(target, frame))):
        return advection
    cut, whole, poisson = made
    field, even = advection.field, np.ones_like(cut.room)
    coarse = (
        vectors_at(field, memo.made("nodes", 6, even.shape, lambda: _nodes(even.shape)), (1, 1))
        .T.reshape(2, *even.shape)
        .copy()
    )
    blocked = cut.inflow(coarse, even) - whole.inflow(coarse, even)
    pressure = poisson.solve(blocked, CYCLES, TOLERANCE)[1:-1, 1:-1]
    change = np.ascontiguousarray(cut.slope(pressure, even).transpose(1, 2, 0))
    fine = memo.made("nodes", 6, field.shape, lambda: _nodes(field.shape))
    return advection._replace(field=field - vectors_at(change, fine, (1, 1)).reshape(field.shape))


def kept_to_their_side(before: Floats, after: Floats, frame: Frame) -> Floats:
    """Homes that have flowed. One that crept through a wall would strand its dot behind it."""
    if before is after or not (walls := Walls.of(frame, HAIR * max(frame.size))):
        return after
    return walls.during(1, 1).stopped(before, after, after, 0.0, 1.0)[0]


def _lattices(target: Target, frame: Frame) -> tuple[Any, ...]:
    """With and without the walls, both conducting as the ink does."""
    flow = target.flow
    left, top, width, height = flow.box
    cell = math.sqrt(width * height / CELLS)
    rows, columns = grid_shape((width, height), cell)
    grid = Grid(float(left), float(top), width / columns, height / rows, rows, columns)
    walls = np.concatenate([segments_of(area, frame.pictures) for area in frame.inputs.obstacles])
    on_walls = cut_up(clipped(walls, (left, top, left + width, top + height)), cell / 4)[:, 0]
    ink = target.density.ink
    if not ink.take(cells_of(on_walls.astype(np.float32), frame.size, ink.shape)).any():
        return ()
    darkness = np.maximum(resized(flow.ink, (rows + 1, columns + 1), TENT), 0)
    darkness = darkness / darkness.max() + f32(PAPER)
    cut, whole = Lattice(grid, walls, walls), Lattice(grid)
    for lattice in (cut, whole):
        lattice.across, lattice.down = lattice.links(darkness)
    return cut, whole, cut.poisson(darkness * f32(1e-3))


def _nodes(shape: tuple[int, ...]) -> Floats:
    """Of a grid over the unit square."""
    x, y = np.meshgrid(*(np.linspace(0, 1, n, dtype=np.float32) for n in (shape[1], shape[0])))
    return np.c_[x.ravel(), y.ravel()]
