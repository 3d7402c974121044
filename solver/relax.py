"""Steps in a row: carry the dots along the flow, and let pressure even them out."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from . import classic, pressure
from .blocks import CARRIED, FLOW_X, FLOW_Y, MASS, Blocks, read, write
from .dots import Floats
from .grids import sample_vectors, vectors_at
from .jit import f32, i64, prange, threaded
from .lanes import WIDTH, spread
from .pressure import Gains
from .rows import shifted
from .settings import Settings
from .swarm import Swarm
from .target import Target

T = TypeVar("T")
Work = Generator[None, None, T]  # pauses wherever an interface may want to redraw or cancel

ANNEALING = Gains(near=0.14, far=1.0, momentum=0.8)
POLISHING = Gains(near=0.025, far=1.4, momentum=0.77, stiffness=12.0)
FLOWING = Gains(near=0.13, far=1.2, momentum=0.67)
MENDING = Gains(
    near=0.12, far=1.2, momentum=0.55
)  # after a jolt, which would ring at more momentum
SETTLING_ROUNDS = (2, 4, 6, 10, 14, 14, 14)  # steps between sorts; dots move most at first
CRYSTAL_ROUNDS = 24  # more of them, at a texture of 1
POLISHING_STEPS = 16
CLASSIC_SETTLING_STEPS = 100
RELIST_TRAVEL = 3.0  # spacings of flow, after which its shear has outdated the neighbour lists
LISTED = 0.92  # of the support, in flow; a dot beyond that hardly pushes
STRAY_REACH = 4  # mean spacings


class Carry(NamedTuple):
    """The flow during some steps."""

    field: Floats  # with a mean speed of 1
    box: tuple[float, ...]  # that it spans: left, top, width and height
    travel: float  # pixels, in all
    share: Floats | None = None  # of that travel, for each dot

    def way_at(self, position: Floats) -> Floats:
        left, top, *size = self.box
        return vectors_at(self.field, shifted(position, -left, -top), size) * f32(self.travel)


def settled(
    swarm: Swarm, target: Target, settings: Settings, resize: Callable[[Swarm], Swarm] | None = None
) -> Work[Swarm]:
    """Freshly seeded dots, at rest in the picture. `resize` fits their sizes as they settle."""
    if settings.method == "classic":
        swarm = resize(swarm) if resize else swarm
        dt = 1 / classic.steps_a_second(settings)
        for _ in range(CLASSIC_SETTLING_STEPS // 10):
            swarm = relax_classic(swarm, target, settings, 10, dt)
            yield
    else:
        crystal = round(CRYSTAL_ROUNDS * max(2 * target.texture - 1, 0))
        for done, steps in enumerate(SETTLING_ROUNDS + SETTLING_ROUNDS[-1:] * crystal):
            if resize and done < len(SETTLING_ROUNDS) - 2:
                swarm = resize(swarm)
            swarm = relax(swarm, target, [ANNEALING] * steps)
            yield
        swarm = relax(swarm, target, [POLISHING] * POLISHING_STEPS)
    return swarm.but(drift=np.zeros_like(swarm.drift))


def relax(
    swarm: Swarm,
    target: Target,
    steps: Sequence[Gains],
    mobility: Floats | float = 1.0,
    carry: Carry | None = None,
) -> Swarm:
    if not len(swarm):
        return swarm
    density = target.density
    blocks = _laid_out(swarm, target, mobility, carry)
    travel = abs(carry.travel) / target.spacing if carry else 0.0
    lifetime = math.ceil(len(steps) / max(math.ceil(travel / RELIST_TRAVEL), 1))
    mass = blocks.rows[MASS, : len(swarm)]
    wanted = target.far.wanted(mass.sum())
    for step, gains in enumerate(steps):
        _advect(blocks, carry, step, len(steps))
        pressure.read_ink(blocks, target.field)
        if step % lifetime == 0:
            near = blocks.neighbours(LISTED if carry else 1.0)
        if gains.stiffness:
            pressure.tait(blocks, near, target.eta, gains.stiffness)
        x, y = blocks.now[:, : len(swarm)]
        far = target.far.displacement(x, y, mass, wanted)
        pressure.press(blocks, near, target.eta, far, gains)
    return blocks.result(density.ink, STRAY_REACH * density.mean_spacing)


def relax_classic(
    swarm: Swarm,
    target: Target,
    settings: Settings,
    steps: int,
    dt: float,
    mobility: Floats | float = 1.0,
    carry: Carry | None = None,
) -> Swarm:
    if not len(swarm):
        return swarm
    density = target.density
    blocks = _laid_out(swarm, target, mobility, carry)
    for step in range(steps):
        _advect(blocks, carry, step, steps)
        classic.press(blocks, target.rest, settings, dt)
    return blocks.result(density.ink, 4 * STRAY_REACH * density.mean_spacing)


def _laid_out(
    swarm: Swarm, target: Target, mobility: Floats | float, carry: Carry | None
) -> Blocks:
    blocks = Blocks(swarm, target.size, target.density.finest_spacing, mobility)
    if carry and carry.share is not None:
        blocks.set_row(CARRIED, carry.share)
    return blocks


def _advect(blocks: Blocks, carry: Carry | None, step: int, steps: int) -> None:
    if carry:
        way = carry.travel / steps, carry.share is not None, step == 0
        _midpoint(blocks.now, blocks.rows, carry.field, carry.box, blocks.bounds, *way)


@threaded
def _midpoint(
    now: Floats,
    rows: Floats,
    field: Floats,
    box: tuple[float, ...],
    size: tuple[float, float],
    travel: float,
    limited: bool,
    is_first: bool,
) -> None:
    """The last step's velocity is good enough for finding this one's midpoint."""
    per_x, per_y = (field.shape[1] - 1) / box[2], (field.shape[0] - 1) / box[3]
    for block in prange(now.shape[1] // WIDTH):
        at = i64(block) * WIDTH
        x, y = read(now, 0, at), read(now, 1, at)
        way = read(rows, CARRIED, at) * travel if limited else spread(travel)
        u, v = spread(0), spread(0)
        if not is_first:
            u, v = read(rows, FLOW_X, at), read(rows, FLOW_Y, at)
        for _ in range(1 + is_first):
            across, down = x - box[0] + u * way * 0.5, y - box[1] + v * way * 0.5
            u, v = sample_vectors(field, across * per_x, down * per_y)
        write(rows, FLOW_X, at, u)
        write(rows, FLOW_Y, at, v)
        write(now, 0, at, min(max(x + u * way, 0), size[0]))
        write(now, 1, at, min(max(y + v * way, 0), size[1]))
