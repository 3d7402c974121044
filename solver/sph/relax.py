"""Steps in a row: carry the dots along the flow, and let pressure even them out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, i64, prange, threaded
from ..backend.simd import WIDTH, spread
from ..fields.target import USUAL, Target
from ..model.dots import Floats
from ..model.particles import Particles
from ..model.settings import Settings
from ..model.work import Work
from ..numerics.grids import sample_vectors, vectors_at
from ..numerics.vectors import shifted
from . import pressure, wcsph
from .blocks import CARRIED, FLOW_X, FLOW_Y, MASS, Blocks, read, write
from .pressure import NO_FAR, Gains
from .rows import Lining, line_up, steps_due

ANNEALING = Gains(near=0.14, far=1.0, momentum=0.8)
POLISHING = Gains(near=0.025, far=1.4, momentum=0.77, stiffness=12.0)
FLOWING = Gains(near=0.13, far=1.2, momentum=0.67)
MENDING = Gains(near=0.12, far=1.2, momentum=0.55)  # after a jolt, more momentum would ring
QUICK_MENDING = Gains(near=0.21, far=0.0, momentum=0.55, correction=1.1)  # in half the steps
# For dots too fine to tell apart: a quarter of the steps, for a packing that is a little less even.
FINE_ANNEALING = Gains(near=0.16, far=0.0, momentum=0.7, correction=1.0)
FINE_ROUNDS = 3, 7, 11
FINE_FLOWING = Gains(near=0.157, far=0.0, momentum=0.45, touch=1.09, correction=1.2)
SETTLING_ROUNDS = (2, 4, 6, 10, 14, 14, 14)  # steps between sorts; dots move most at first
CRYSTAL_ROUNDS = 24  # more of them, for each unit of a target's annealing
POLISHING_STEPS = 16
CLASSIC_SETTLING_STEPS = 100
RELIST_TRAVEL = 3.0  # spacings of flow, after which its shear has outdated the neighbour lists
LISTED = 0.92  # of the support, in flow; a dot beyond that hardly pushes
FINE_REACH = 2.1  # spacings; likewise, where a list serves a single step
JOLT = 0.1  # spacings of flow a step, which unsettle dots as births and deaths do
STRAY_REACH = 4  # mean spacings


class Advection(NamedTuple):
    """The flow during some steps."""

    field: Floats  # with a mean speed of 1
    box: tuple[float, ...]  # that it spans: left, top, width and height
    travel: float  # pixels, in all
    share: Floats | None = None  # of that travel, for each dot

    def way_at(self, position: Floats) -> Floats:
        left, top, *size = self.box
        return vectors_at(self.field, shifted(position, -left, -top), size) * f32(self.travel)


def settled(
    particles: Particles,
    target: Target,
    settings: Settings,
    resize: Callable[[Particles], Particles] | None = None,
    lining: Lining | None = None,
) -> Work[Particles]:
    """Freshly seeded dots, at rest in the picture. `resize` fits their sizes as they settle."""
    if settings.method == "classic":
        particles = resize(particles) if resize else particles
        dt = 1 / wcsph.steps_a_second(settings)
        for _ in range(CLASSIC_SETTLING_STEPS // 10):
            particles = yield from relax_classic(particles, target, settings, 10, dt)
    elif target.is_fine and not lining:
        for steps in FINE_ROUNDS:
            particles = yield from relax(particles, target, [FINE_ANNEALING] * steps)
    else:
        crystal = round(CRYSTAL_ROUNDS * target.annealing)
        for done, steps in enumerate(SETTLING_ROUNDS + SETTLING_ROUNDS[-1:] * crystal):
            if resize and done < len(SETTLING_ROUNDS) - 2:
                particles = resize(particles)
            particles = yield from relax(particles, target, [ANNEALING] * steps, lining=lining)
            yield
        particles = yield from relax(
            particles, target, [POLISHING] * POLISHING_STEPS, lining=lining
        )
    return particles.but(drift=np.zeros_like(particles.drift))


def relax(
    particles: Particles,
    target: Target,
    steps: Sequence[Gains],
    mobility: Floats | float = 1.0,
    advection: Advection | None = None,
    lining: Lining | None = None,
) -> Work[Particles]:
    if not len(particles):
        return particles
    density = target.density
    yield from target.prepare()
    blocks = _laid_out(particles, target, mobility, advection)
    travel = abs(advection.travel) / target.spacing if advection else 0.0
    lifetime = math.ceil(len(steps) / max(math.ceil(travel / RELIST_TRAVEL), 1))
    share = min(LISTED if advection else 1.0, FINE_REACH / target.eta if len(steps) == 1 else 1.0)
    mass = blocks.rows[MASS, : len(particles)]
    wanted = target.far.wanted(mass.sum())
    for step, gains in enumerate(steps):
        yield
        _advect(blocks, advection, step, len(steps))
        pressure.read_ink(blocks, target.table)
        if step % lifetime == 0:
            yield
            near = blocks.neighbours(share)
        if gains.stiffness:
            pressure.tait(blocks, near, target.eta, gains.stiffness)
        if lining and (due := steps_due(step, len(steps)) if advection and target.is_dense else 1):
            line_up(blocks, near, target.eta, lining, due)
        yield
        far = target.far.displacement(*blocks.places, mass, wanted) if gains.far else NO_FAR
        yield
        pressure.press(blocks, near, target.eta, far, gripped(gains, target, travel / len(steps)))
        if gains.correction:
            yield
            far = target.far.displacement(*blocks.places, mass, wanted, corrects=True)
            pressure.correct(blocks, target.eta, far, gains.correction)
    yield
    return blocks.result(density.ink, STRAY_REACH * density.mean_spacing)


def gripped(gains: Gains, target: Target, travel: float) -> Gains:
    """For the target's texture, in a step that flows that many spacings."""
    softer = (target.eta / USUAL) ** 3 if gains.correction else 1  # a short kernel is stiff already
    jolt = JOLT * (gains in (MENDING, QUICK_MENDING))
    return gains._replace(near=gains.near * softer * target.grip(travel + jolt))


def relax_classic(
    particles: Particles,
    target: Target,
    settings: Settings,
    steps: int,
    dt: float,
    mobility: Floats | float = 1.0,
    advection: Advection | None = None,
) -> Work[Particles]:
    if not len(particles):
        return particles
    density = target.density
    blocks = _laid_out(particles, target, mobility, advection)
    for step in range(steps):
        _advect(blocks, advection, step, steps)
        wcsph.press(blocks, target.rest, settings, dt)
        yield
    return blocks.result(density.ink, 4 * STRAY_REACH * density.mean_spacing)


def _laid_out(
    particles: Particles, target: Target, mobility: Floats | float, advection: Advection | None
) -> Blocks:
    blocks = Blocks(particles, target.size, target.density.finest_spacing, mobility)
    if advection and advection.share is not None:
        blocks.set_row(CARRIED, advection.share)
    return blocks


def _advect(blocks: Blocks, advection: Advection | None, step: int, steps: int) -> None:
    if advection:
        way = advection.travel / steps, advection.share is not None, step == 0
        _midpoint(blocks.now, blocks.rows, advection.field, advection.box, blocks.bounds, *way)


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
