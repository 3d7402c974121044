"""The stages that take one ink's homes along their paths. Outside a morph, each does nothing."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..backend.jit import f32
from ..dynamics.turns import own_chances, room_for_variation, sweep_order, turns_of
from ..fields.flow import noise
from ..fields.frame import Frame
from ..fields.patterns import eddies_at
from ..model.dots import Floats, Ints, Size
from ..model.particles import Particles
from ..model.settings import Settings
from ..model.work import Work
from ..numerics.grids import corner_means, grid_shape, slopes, splat, vectors_at
from ..numerics.vectors import bounced, lengths, product, scaled
from ..population import growth
from ..sph import free_pressure
from . import mesh_moves
from .morph_paths import Paths
from .morph_plan import planned
from .state import Aim, State, Step

MEMORY = 0.85  # of the evening-out, from frame to frame; less would keep dots truer to their paths
LEEWAY = 0.45  # supports that a dot may be off its path; more would fray edges
BROAD = 2.0  # supports: the scale above which paths alone decide where dots are
UNRULY = 0.4  # the variation from which dots cross one another's paths, and pressure would jostle
# At a variation of 1, a path bows by these shares of its length, and by this one of the canvas.
SHARED_ARC, OWN_ARC, LEAST_ARC = 0.12, 0.3, 0.05
ARC_SIZE = 0.2  # of the canvas's longer side
SWIRL_CELLS, SWIRL_STEPS = 48, 4


def under_way(frame: Frame, state: State) -> Work[Aim]:
    """A morph's frame has no target: the paths stand in for it."""
    morph, particles = state.morph, state.particles
    if not morph:
        morph = yield from planned(frame, state)
        parts = zip(particles.by_ink(), morph.inks, strict=True)
        particles = Particles.stacked([_leaving(*pair, morph.frames) for pair in parts])
    before = state.morph_time[1] if state.morph else 0.0
    now = before + frame.settings.time_scale * morph.pace
    now = morph.frames if now > morph.frames - 1e-3 else now
    start, stop = morph.areas[math.ceil(now)]
    state = state.but(particles=particles, morph=morph, morph_time=(before, now), tracking=None)
    return Aim(state.but(dot_area=float(start + (stop - start) * now / morph.frames)))


def _leaving(particles: Particles, paths: Paths, frames: int) -> Particles:
    count = len(particles)
    level = paths.stop.level[:count]
    change = abs(np.exp2(level, dtype=np.float32) - particles.mass) / f32(frames)
    return particles.but(
        path=np.arange(count, dtype=np.int32),
        along=np.zeros(count, np.float32),
        leeway=np.zeros(count, np.float32),
        aside=np.zeros_like(particles.position),
        support=paths.start.support[:count],
        level=level,
        growth=np.where(level == particles.level, particles.growth, change),
        drift=np.zeros_like(particles.drift),
        mobility=0.0,
        face=None,
        weights=None,
    )


def travel(step: Step, particles: Particles) -> Particles:
    return particles.but(**_on_paths(step, particles.path)) if step.aim.state.morph else particles


def turn_over(step: Step, particles: Particles) -> Particles:
    """As many paths are in use as the two pictures, the count and the tone now call for."""
    if not (morph := step.aim.state.morph):
        return particles
    paths = morph.inks[step.ink]
    before, now = (morph.alive[math.ceil(time), step.ink] for time in step.aim.state.morph_time)
    rate = 1 / min(growth.FRAMES, morph.frames)
    if now < before:
        rows = np.flatnonzero((paths.rank[particles.path] >= now) & ~particles.dying)
        return growth.doomed(particles, rows, rate)
    if now == before:
        return particles
    path = np.flatnonzero((paths.rank >= before) & (paths.rank < now)).astype(np.int32)
    own = _on_paths(step, path)
    own |= {"path": path, "support": paths.start.support[path], "aside": 0}
    position, level = own.pop("position"), paths.stop.level[path]
    own |= (
        {}
        if particles.free_position is not None
        else {"earlier_depth": 0 if own["depth"] is None else own["depth"]}
    )
    return growth.born(particles, position, level, step.nursery, rate, **own)


def even_out(step: Step, particles: Particles) -> Particles:
    """Pressure at the dots' own density. Both ends are even already, and must be met exactly."""
    frame, morph = step.frame, step.aim.state.morph
    if not (morph and len(particles)) or frame.inputs.space:
        return particles
    elapsed, order = math.ceil(step.aim.state.morph_time[1]), 1 - frame.settings.variation / UNRULY
    path, level = particles.position, particles.level
    if step.aim.state.morph_time[1] == morph.frames or order <= 0:
        return particles
    if frame.settings.levels:
        level = np.rint(np.log2(np.maximum(particles.mass, 1))).astype(np.int32)
    tried = bounced(path + particles.aside * f32(MEMORY), frame.size)
    pushed, support = free_pressure.evened(
        particles.but(position=tried, level=level), particles.support, frame.size
    )
    alive = morph.alive[:, step.ink]
    turnover = abs(alive[elapsed] - alive[[0, -1]]).min() / max(alive[elapsed], 1)
    stirred = particles.leeway + f32(morph.flowed[elapsed] / 2) + support * f32(turnover)
    most, off = (
        np.minimum(stirred, LEEWAY * support) * f32(order),
        _local_part(pushed - path, path, support, frame.size),
    )
    aside = scaled(off, np.minimum(most / (lengths(off) + 1e-9), 1))
    return particles.but(position=bounced(path + aside, frame.size), aside=aside, support=support)


def _local_part(offset: Floats, position: Floats, support: Floats, size: Size) -> Floats:
    """Pressure also spreads dark areas out. That would blur the picture, and use up the leeway."""
    cell = BROAD * float(np.median(support[:: len(support) // 256 + 1]))
    cell = max(cell, math.sqrt(size[0] * size[1] / (len(support) + 4096)))
    shape = grid_shape(size, cell)
    x, y = position.T.copy()
    weight, *sums = (splat(x, y, a, size, shape) for a in (np.ones_like(x), *offset.T.copy()))
    mean = np.stack([corner_means(each) for each in sums], axis=2)
    return offset - vectors_at(mean / (corner_means(weight) + f32(1e-6))[..., None], position, size)


def landed(frame: Frame, state: State) -> State:
    """On its last frame, a morph leaves an ordinary stipple behind."""
    if not state.morph or state.morph_time[1] < state.morph.frames:
        return state
    morph, state = state.morph, mesh_moves.arrived(state)
    particles = state.particles.take(np.flatnonzero(~state.particles.dying))
    particles = particles.but(
        mass=particles.full_mass,
        depth=particles.depth if state.on_mesh or np.any(particles.depth) else None,
        growth=np.zeros_like(particles.growth),
        **dict.fromkeys(("path", "along", "leeway", "aside", "support")),
    )
    shown, dot_area, peak = morph.arrival
    counts = (frame.settings.count,) * len(state.counts)
    state = state.but(particles=particles, shown=shown, dot_area=dot_area, counts=counts)
    return state.but(peak_ink=peak, fade=1.0, morph=None, homes_unfit=False)


def _on_paths(step: Step, rows: Ints) -> dict[str, Any]:
    """The columns that say where dots on those paths are now."""
    frame, morph, settings = step.frame, step.aim.state.morph, step.frame.settings
    assert morph
    paths, progress = morph.inks[step.ink], step.aim.state.morph_time[1] / morph.frames
    sweep, variation = max(settings.sweep, settings.morph_stagger), f32(settings.variation)
    time, width = np.full(len(rows), progress, np.float32), frame.size[0]
    luck = own_chances(frame, paths.start.seed, 4 + step.ink)
    luck = luck if _are_all(rows, paths) else luck.take(rows, axis=1)
    if sweep or variation:
        order = sweep_order(frame, paths.start.position).take(rows) if sweep else 0.0
        uneven = min(settings.variation, room_for_variation(morph.frames * (1 - sweep)))
        time = turns_of(luck, uneven, order, sweep).progress(progress)
    along = time + settings.morph_easing * (time * time * (3 - 2 * time) - time)
    position, span = paths.places(rows, along, progress)
    midway, length = 4 * along * (1 - along), lengths(span)
    if variation:
        middle = position + scaled(span, 0.5 - along)
        position += scaled(_arcs(frame, middle, span, length, luck), midway * variation)
    if swirl := settings.morph_swirl * width:
        way = midway * (swirl / SWIRL_STEPS) * (1 + variation * luck[2])
        position = _swirled(position, way, settings, frame.size)
    own = {
        "position": frame.confined(position),
        "depth": _depths(
            paths, rows, along, midway * (luck[2] - luck[3]), settings.scatter_depth * width
        ),
        "along": along,
        "leeway": midway * (length + f32(swirl)) / 4,
    }
    return mesh_moves.moved_with_meshes(frame, step.aim.state, paths, rows, own)


def _are_all(rows: Ints, paths: Paths) -> bool:
    return len(rows) == len(paths.rank) and bool((rows[1:] > rows[:-1]).all())


def _arcs(frame: Frame, middle: Floats, span: Floats, length: Floats, luck: Floats) -> Floats:
    """How far each path bows out: with its neighbours, in eddies, and on its own."""
    reach = length * f32(SHARED_ARC) + f32(LEAST_ARC * max(frame.size))
    wander = eddies_at(frame, middle, ARC_SIZE, 11)
    wander[:, 0] += luck[2] + luck[1] * luck[3]
    wander[:, 1] += luck[3] - luck[0] * luck[2]
    return scaled(wander, reach) + product(span, 0, luck[3] * f32(OWN_ARC))


def _depths(paths: Paths, rows: Ints, along: Floats, bump: Floats, scatter: float) -> Floats | None:
    if not (scatter or paths.start.depth.any() or paths.stop.depth.any()):
        return None
    start, stop = paths.start.depth.take(rows), paths.stop.depth.take(rows)
    return start * (1 - along) + stop * along + bump * f32(scatter / 4)


def _swirled(position: Floats, step: Floats, settings: Settings, size: Size) -> Floats:
    """Carried along eddies that keep area, and that run along the border."""
    width, height = size
    unit = (np.arange(SWIRL_CELLS) + 0.5) / SWIRL_CELLS
    window = np.sin(math.pi * unit).astype(np.float32)
    eddies = noise(settings.seed, 1, 2 * settings.swirl_size * width, unit * width, unit * height)
    slope = slopes(eddies * np.outer(window, window), SWIRL_CELLS / width, SWIRL_CELLS / height)
    field = np.stack([slope[..., 1], -slope[..., 0]], axis=2)
    field /= np.linalg.norm(field, axis=2).mean()
    for _ in range(SWIRL_STEPS):
        position = position + scaled(vectors_at(field, position, size), step)
    return position
