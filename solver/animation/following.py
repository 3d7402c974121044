"""The stages by which one ink's homes follow their picture. Without a target, each does nothing."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..backend.jit import f32
from ..fields.flow import FASTEST
from ..fields.frame import Frame
from ..fields.patterns import relief_at
from ..liquid.detour import kept_to_their_side
from ..model.dots import Floats
from ..model.particles import Particles
from ..model.work import Work
from ..numerics.filters import blurred
from ..numerics.grids import vectors_at
from ..numerics.matching import paired
from ..numerics.vectors import bounced, cells_of, lengths, scaled
from ..population import growth
from ..population.births_and_deaths import MOST_DOTS, CanvasCells, Need, rebalanced, recounted
from ..population.sizing import SizingField
from ..sph.advection import COOLING, advect_and_relax, one_way_at, runs_one_way
from ..sph.interlock import interlocked
from ..sph.relax import POLISHING, relax
from ..sph.row_directions import lining_for, rows_key
from .attributes import colors_in_picture
from .state import Aim, Step

LEAVING = 3.0  # spacings beyond the border; nearer dots are mirrored back, and these would pile up
LONGEST_MOVE = 4.0  # mean spacings in a frame; less would blur a fast pan, and more is a jump
FORMING = 8  # frames for which resting dots stay awake after the rows change
SHAKE = 0.35  # spacings, in all, as rows are keyed away
HELD = 0.99  # a dot with less hold lives through a cut
NEW_PICTURE_STEPS, SAME_PICTURE_STEPS = 9, 6  # of pressure after births and deaths; fewer blur tone
POLISHING_STEPS = 6  # after true motion, whose surfaces turn and so shear their dots


def move_with_subject(step: Step, particles: Particles) -> Particles:
    change = step.aim.change
    if not change or change.travel is None:
        return particles
    way = vectors_at(change.travel, particles.position, step.frame.size)
    return particles.but(position=particles.position + way)


def move_with_vectors(step: Step, particles: Particles) -> Particles:
    """A dot that is covered goes at once, as its surface does. A free one shrinks out."""
    if not (step.aim.change and (true := step.aim.change.true)):
        return particles
    position, gone = true.moved(particles.position)
    particles = particles.but(position=position)
    if particles.free_position is not None:
        return growth.doomed(particles, np.flatnonzero(gone & ~particles.dying))
    return particles.remapped(np.flatnonzero(~gone))


def move_with_wind(step: Step, particles: Particles) -> Particles:
    if not (step.target and _is_windy(step)):
        return particles
    frame, position = step.frame, particles.position
    way = one_way_at(position, step.target, frame.inputs)
    return particles.but(position=position + scaled(way, frame.mask_share("flow", position)))


def leave_at_border(step: Step, particles: Particles) -> Particles:
    if not (step.target and step.aim.change):
        return particles
    inside = bounced(particles.position, step.frame.size)
    gone = lengths(particles.position - inside) > LEAVING * step.target.spacing
    particles = particles.but(position=inside)
    return particles.remapped(np.flatnonzero(~gone)) if gone.any() else particles


def cut(step: Step, particles: Particles) -> Particles:
    """Held dots are replaced at once. Free ones stay where they are, and get new homes."""
    if not step.aim.cut_to:
        return particles
    frame, new = step.frame, step.aim.cut_to[step.ink]
    loose = 0 if particles.free_position is None else 1
    hold = step.aim.state.hold.before
    held, replaced = (
        np.broadcast_to(
            hold * frame.shifted(-1).mask_share("hold", table.position) >= loose * HELD, len(table)
        )
        for table in (new, particles)
    )
    particles, free = particles.take(np.flatnonzero(~replaced)), new.take(np.flatnonzero(~held))
    rows, homes = paired(particles.position, free.position)
    position, level = particles.position.copy(), particles.level.copy()
    position[rows], level[rows] = free.position[homes], free.level[homes]
    particles = particles.but(position=position, level=level, dying=np.zeros(len(level), np.bool_))
    particles = particles.but(
        growth=abs(particles.full_mass - particles.mass) / growth.FRAMES,
        last_home=None if particles.last_home is None else position,
        mobility=0.0,
    )
    particles = growth.doomed(particles, np.delete(np.arange(len(particles)), rows))
    more = free.take(np.delete(np.arange(len(free)), homes))
    particles = growth.born(particles, more.position, more.level, step.nursery)
    more = new.take(np.flatnonzero(held))
    own: dict[str, Any] = dict.fromkeys(("earlier", "free_position", "last_home"), more.position)
    own |= dict.fromkeys(("free_velocity", "seam_offset", "strayed"), f32(0))
    own |= {"hold": 1, "own_hold": 1}
    if particles.color is not None:
        own["color"] = colors_in_picture(frame, step.aim.state, more)
    return growth.born(particles, more.position, more.level, step.nursery, 0.0, 1.0, **own)


def recount(step: Step, particles: Particles) -> Particles:
    if not step.target or step.aim.recount == 1:
        return particles
    return recounted(particles, step.aim.recount, step.target, step.nursery)


def grow_and_rebalance(step: Step, particles: Particles) -> Particles:
    """All growth goes on by a frame. Near a change in the picture, more dots come and go."""
    aim, target, size = step.aim, step.target, step.frame.size
    if aim.surface:
        return particles
    if not (aim.change and target):
        grown = growth.grown(particles)
        return particles if grown is particles else growth.without_the_dead(grown)
    tracking = aim.change.tracking
    fresh = np.ones_like(tracking.hot) if _is_windy(step) else tracking.hot
    busy = np.zeros_like(fresh)
    changing = particles.position.take(np.flatnonzero(particles.growth != 0), axis=0)
    busy.ravel()[cells_of(changing, size, fresh.shape)] = 1
    hot = np.maximum(fresh, np.minimum(blurred(busy, 3) * 60, 1))
    share = target.density.dots / max(sum(each.density.dots for each in aim.targets), 1e-9)
    need = Need(
        tracking.last[step.ink] * f32(target.density.area / target.density.dot_area / hot.size),
        (hot > 0).astype(np.float32),
        (fresh > 0).astype(np.float32),
        _entering(step, hot.shape),
        MOST_DOTS * max(aim.state.counts) * share,
        SizingField(step.frame, target.shape).level_at if step.frame.settings.levels else None,
    )
    particles = rebalanced(particles, CanvasCells(target, particles, hot.shape), need, step.nursery)
    if aim.change.true and particles.free_position is None:  # the stranded have lost their surface
        particles = particles.remapped(np.flatnonzero(np.greater(particles.mobility, 0)))
    mobility = hot.take(cells_of(particles.position, size, hot.shape)) * particles.mobility
    mass = particles.mass if aim.parting == 1 else particles.mass * f32(aim.parting)
    return particles.but(mobility=mobility, mass=mass)


def wake_for_rows(step: Step, particles: Particles) -> Particles:
    """Resting dots move again when the rows change."""
    frame, settings = step.frame, step.frame.settings
    turning = settings.rows and settings.rows_along == "flow" and settings.flow_evolution
    now, *earlier = (rows_key(frame.shifted(-ago).inputs) for ago in (0, 1, FORMING))
    changed = turning or any(key != now for key in earlier)
    if not (changed and (step.target or step.aim.surface)):
        return particles
    fall = frame.shifted(-1).settings.rows - settings.rows
    if (
        fall > 0 and step.target and not step.advection
    ):  # unstirred, the rows would stay as a crystal
        shake = frame.rng(step.ink, 1).standard_normal(particles.drift.shape, np.float32)
        particles = particles.but(
            drift=particles.drift + shake * f32(SHAKE * fall**0.5 * step.target.spacing)
        )
    return particles.but(mobility=1.0)


def flow_and_relax(step: Step, particles: Particles) -> Work[Particles]:
    """The flow is the one motion that is made in steps, between those of pressure."""
    frame, target, change = step.frame, step.target, step.aim.change
    if not (target and target.density.dots and len(particles)):
        return particles
    if step.aim.state.unheld and not change:  # nobody sees the homes of wholly free dots
        return particles
    mending = SAME_PICTURE_STEPS if change else 0
    if change and change.is_new:
        # Fewer dots change faster for their number, and leave time for more steps.
        dots = sum(each.density.dots for each in step.aim.targets)
        mending = round(NEW_PICTURE_STEPS * min(max(frame.settings.count / max(dots, 1), 1), 2))
    inside = frame.mask_share("flow", particles.position)
    lining = lining_for(frame, step.aim.state.shown, target, step.aim.state.phase)
    moved = yield from advect_and_relax(
        particles, target, frame.inputs, step.advection, inside, mending, lining
    )
    if frame.inputs.obstacles and step.advection and not change:
        return moved.but(position=kept_to_their_side(particles.position, moved.position, frame))
    if not change:
        return moved
    if change.true and frame.settings.method == "even" and np.any(particles.mobility):
        rested = moved.but(drift=np.zeros_like(moved.drift))
        steps = [POLISHING] * POLISHING_STEPS
        polished = yield from relax(rested, target, steps, particles.mobility, lining=lining)
        moved = rested.but(position=polished.position)
    if step.aim.state.fade < 1:  # no ink comes elsewhere, and the few dots left have far to go
        return moved
    # Far pressure would shoot a dot across paper to where ink has come. Births see to that.
    flow = FASTEST * step.advection.travel if step.advection else 0
    subject = abs(change.travel).max() if change.is_pan and change.travel is not None else 0
    spacing = (target.density.area * target.mass / frame.settings.count) ** 0.5
    most = f32(flow + subject + LONGEST_MOVE * spacing)
    way = moved.position - particles.position
    if not len(rows := np.flatnonzero(lengths(way) > most)):
        return moved
    position = moved.position.copy()
    position[rows] = particles.position[rows] + scaled(way[rows], most / lengths(way[rows]))
    return moved.but(position=position)


def rise_to_relief(step: Step, particles: Particles) -> Particles:
    if not step.target or not (step.frame.settings.relief or particles.depth is not None):
        return particles
    depth = relief_at(step.frame, step.aim.state.shown, particles.position)
    if step.aim.cut_to and depth is not None and particles.free_position is None:
        return particles.but(depth=depth, earlier_depth=depth, last_depth=depth)
    return particles.but(depth=depth)


def interlock(frame: Frame, aim: Aim, particles: Particles) -> Work[Particles]:
    """The one stage for all inks at once. Dots move as freely as they just did in their own."""
    if not (frame.settings.interlock and aim.targets):
        return particles
    joint = frame.pictures.joint(aim.state.shown, aim.state.dot_area)
    lining = lining_for(frame, aim.state.shown, joint, aim.state.phase)
    return (
        yield from interlocked(
            particles, aim.targets, joint, particles.mobility / COOLING, lining=lining
        )
    )


def _entering(step: Step, shape: tuple[int, ...]) -> Floats:
    change, (width, height) = step.aim.change, step.frame.size
    if change and change.bare is not None:
        return change.bare
    if not change or change.travel is None or not change.is_pan:
        return np.zeros(shape, np.float32)
    x, y = (
        (np.arange(n) + 0.5) * side / n
        for n, side in zip(shape[::-1], (width, height), strict=True)
    )
    u, v = change.travel[1:, 1:, 0], change.travel[1:, 1:, 1]
    outside = (u > x) | (u < x - width) | (v > y[:, None]) | (v < y[:, None] - height)
    return outside.astype(np.float32)


def _is_windy(step: Step) -> bool:
    aim, target = step.aim, step.target
    return bool(
        aim.change and target and not aim.state.unheld and runs_one_way(target, step.frame.inputs)
    )
