"""The pipeline. Every frame runs the same stages:

frame input -> target density -> motions -> births and deaths -> pressure -> free dynamics
            -> attributes
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..dynamics.dust import scattered
from ..dynamics.free_particles import may_stray, step_free_particles
from ..dynamics.gather import Level
from ..fields.frame import Frame
from ..liquid.detour import around_obstacles
from ..liquid.emitters import emitted_and_drained, waiting
from ..liquid.obstacles import cleared
from ..model.dots import Dots
from ..model.history import with_births
from ..model.particles import Particles
from ..model.work import Work
from ..numerics.vectors import scaled
from ..sph.advection import advection_for, next_phase, one_way_at
from . import attributes, following, goo, loop, morph, on_mesh, resizing, riding
from .reassignment import reassigned
from .retarget import retargeted, settled_state
from .state import Aim, State, Step
from .swelling import reswollen, with_gains

Stage = Callable[[Step, Particles], Particles | Work[Particles]]  # for one ink's homes

MOTIONS: tuple[Stage, ...] = (
    following.move_with_subject,
    following.move_with_vectors,
    following.move_with_wind,
    morph.travel,
)
BIRTHS_AND_DEATHS: tuple[Stage, ...] = (
    following.leave_at_border,
    following.cut,
    following.recount,
    morph.turn_over,
    following.grow_and_rebalance,
    on_mesh.grow_and_rebalance,
    resizing.in_picture,
)
PRESSURE: tuple[Stage, ...] = (
    following.wake_for_rows,
    following.flow_and_relax,
    on_mesh.flow_and_relax,
    on_mesh.place,
    morph.even_out,
    goo.cling,
    following.rise_to_relief,
)


def first_frame(frame: Frame) -> Work[tuple[State, Dots]]:
    start, *lead_in = loop.lead_in(frame) or [0]
    state = yield from settled_state(frame.shifted(start))
    yield
    state = with_gains(frame.shifted(start), state)
    yield
    for number in lead_in:
        state = yield from _advanced(frame.shifted(number), state)
        yield
    if frame.settings.start != "picture":
        state = state.but(particles=scattered(state.particles, frame), hold=Level.steady(0))
        state = yield from reassigned(frame, state)
    elif not lead_in:
        state = state.but(particles=(yield from _already_flowing(frame, state)))
    particles = cleared(state.particles, frame, math.sqrt(state.dot_area))
    state = state.but(particles=waiting(particles, frame))
    yield
    return state, attributes.dots_of(frame, state)


def next_frame(frame: Frame, state: State) -> Work[tuple[State, Dots]]:
    frame, state = riding.boarded(frame, state)
    births, ids = state.births, state.particles.unused_ids
    state = yield from _advanced(frame, state)
    state = state.but(births=with_births(births, frame.number, ids, state.particles.unused_ids))
    yield
    dots, particles = (
        riding.carried(frame, state, attributes.dots_of(frame, state)),
        state.particles,
    )
    return state.but(particles=particles.but(earlier=particles.position)), dots  # less to keep


def _advanced(frame: Frame, state: State) -> Work[State]:
    state = _remembering(frame, loop.taken_over(frame, state))
    if not frame.inputs.seconds:
        return (yield from loop.eased(frame, on_mesh.stuck(frame, state), ()))
    state = yield from _prepared(frame, state)
    is_morphing = state.morph or frame.inputs.showing.destination
    aim = resizing.scheduled(
        frame, (yield from (morph.under_way if is_morphing else retargeted)(frame, state))
    )
    homes = yield from aim.state.particles.work_on_inks(partial(_homes_moved, frame, aim))
    homes = yield from following.interlock(frame, aim, homes)
    state = with_gains(frame, morph.landed(frame, aim.state.but(particles=homes)), state)
    yield
    state = _freely_moved(frame, state)
    yield
    return (yield from loop.eased(frame, state, aim.targets))


def _remembering(frame: Frame, state: State) -> State:
    """Where the dots were seen, which their velocity is measured from."""
    particles = state.particles
    earlier = attributes.seen_position(frame.shifted(-1), particles)
    particles = particles.but(earlier=earlier, earlier_depth=attributes.seen_depth(particles))
    return state.but(particles=particles)


def _prepared(frame: Frame, state: State) -> Work[State]:
    hold = state.hold.next(frame)
    if state.unheld and hold.now:
        state = yield from reassigned(frame, state)
    particles = state.particles
    if particles.free_position is not None or may_stray(frame, hold):
        particles = particles.but(last_home=particles.position, last_depth=particles.depth)
    begins_burst = frame.settings.burst and not frame.shifted(-1).settings.burst
    return state.but(
        particles=particles,
        hold=hold,
        phase=next_phase(state.phase, frame),
        burst_frame=frame.in_lap if begins_burst else state.burst_frame,
    )


def _homes_moved(frame: Frame, aim: Aim, ink: int, particles: Particles) -> Work[Particles]:
    yield
    target, advection = aim.targets[ink] if aim.targets else None, None
    if target and not aim.state.unheld:  # nobody sees the homes of wholly free dots
        once = bool(aim.cut_to or (aim.change and aim.change.is_new))
        advection = yield from advection_for(target, frame.inputs, aim.state.phase, once)
    if target and advection and frame.inputs.obstacles:
        advection = around_obstacles(advection, target, frame)
    step = Step(frame, aim, ink, target, advection)
    for stage in (*MOTIONS, *BIRTHS_AND_DEATHS, *PRESSURE):
        yield
        moved = stage(step, particles)
        particles = moved if isinstance(moved, Particles) else (yield from moved)
    return particles


def _freely_moved(frame: Frame, state: State) -> State:
    if state.particles.last_home is None:
        return state
    spacing = math.sqrt(state.dot_area)
    particles = step_free_particles(state.particles, frame, state.hold, spacing, state.burst_frame)
    particles = emitted_and_drained(particles, frame)
    unheld = particles.free_position is not None and not state.hold.now
    state = state.but(particles=particles, unheld=unheld)
    state = state.but(particles=reswollen(frame, state))
    return resizing.in_liquid(frame, state.but(particles=attributes.recolored(frame, state)))


def _already_flowing(frame: Frame, state: State) -> Work[Particles]:
    """Frame 0 has no step from which to measure velocity."""
    if state.on_mesh:
        return on_mesh.already_moving(frame, state)
    targets = frame.pictures.targets(state.shown, state.dot_area)

    def moving(ink: int, particles: Particles) -> Work[Particles]:
        position = particles.position
        advection = (
            (yield from advection_for(targets[ink], frame.inputs, 0.0)) if len(position) else None
        )
        way = advection.way_at(position) if advection else np.zeros_like(position)
        way += one_way_at(position, targets[ink], frame.inputs)
        return particles.but(earlier=position - scaled(way, frame.mask_share("flow", position)))

    return (yield from state.particles.work_on_inks(moving))
