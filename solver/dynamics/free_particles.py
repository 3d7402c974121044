"""Dots away from the picture.

Every dot has a home: its place in the stipple, which keeps flowing unseen. Hold is a critically
damped spring to that home, so whatever scatters the dots, the picture that re-forms is exact. What
hold leaves free is a liquid, or dust.
"""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..liquid.medium import Medium, in_step, let_go
from ..model.dots import Floats
from ..model.inputs.frame_input import FrameInput
from ..model.particles import Particles, Shares
from ..model.settings import is_dust
from ..numerics.vectors import bounced, scaled
from . import dust, gather
from .burst import burst, recent_sizes
from .forces import accelerations
from .springs import SPRING, Pulls, World, step_springs

LOCKED = 0.01  # spacings from home, within which a held dot stops
SUBSTEP = 1 / 48  # seconds; longer steps would let the liquid compress
MOST_SUBSTEPS = 8
SLIP = 0.2  # seconds: dots of a liquid differ in how far a force carries them, so that it sprays
NO_PUSH = np.zeros((1, 2), np.float32)
COLUMNS = (
    *("last_home", "free_position", "free_velocity", "hold", "own_hold", "color", "strayed"),
    *("last_depth", "free_depth", "depth_velocity", "lifted", "last_pace", "swell", "melted"),
)


def is_disturbed(inputs: FrameInput, hold: Shares) -> bool:
    pushed = inputs.settings.forces_on == "all" and any(force.pushes for force in inputs.forces)
    met = inputs.obstacles or inputs.emitters or inputs.drains
    return bool(pushed or met or inputs.settings.burst or np.min(hold, initial=1) < 1)


def may_stray(frame: Frame, level: gather.Level) -> bool:
    masked = frame.inputs.mask and frame.settings.mask_limits == "hold"
    return bool(masked or is_disturbed(frame.inputs, level.now) or any(recent_sizes(frame)))


def step_free_particles(
    particles: Particles, frame: Frame, level: gather.Level, spacing: float, burst_frame: int
) -> Particles:
    """After their homes have moved on from `last_home`. `spacing` is that of dots that touch."""
    inputs, settings, goal = frame.inputs, frame.settings, particles.position
    held_before = level.before if particles.own_hold is None else particles.own_hold
    last_hold = 1.0 if particles.hold is None else particles.hold
    particles, bursting = gather.held(particles, frame, level), any(recent_sizes(frame))
    disturbed = bursting or is_disturbed(inputs, particles.hold)
    if not len(particles) or (particles.free_position is None and not disturbed):
        return particles.but(**dict.fromkeys(COLUMNS))
    pace = (goal - particles.last_home) * f32(1 / inputs.seconds)
    particles = _loosened(particles, frame, pace)
    if inputs.showing.destination and not (disturbed or gather.is_flying_in(frame, level)):
        # Dots that are still settling travel with their homes. On springs they would arrive late.
        carried = particles.free_position + (goal - particles.last_home)
        particles, pace = particles.but(free_position=carried), np.zeros_like(pace)
    particles = _carried(particles, frame, pace)
    velocity = in_step(particles, pace) if inputs.obstacles else particles.free_velocity
    velocity = let_go(
        velocity, pace, (last_hold, particles.hold), frame, min(inputs.seconds, SUBSTEP)
    )
    before = particles = particles.but(free_velocity=velocity)
    particles = gather.gathered(particles, held_before, frame, level, pace)
    lift: Shares = 0.0
    if bursting:
        particles, goal, lift = burst(particles, frame, burst_frame)
    is_flying_in, grip, freedom = (
        gather.is_flying_in(frame, level),
        particles.hold,
        1 - particles.hold,
    )
    if is_flying_in:  # dots wait for their turn without falling, and fly without springs
        grip = particles.hold * np.greater_equal(particles.own_hold, 1)
        freedom = np.minimum(freedom, 1 - frame.hold_at(particles.position, particles.depth))
    medium = Medium(before, freedom, frame, spacing)
    if medium.walls and np.any(particles.hold):
        goal = medium.walls.beside(goal)
    if settings.scatter_depth:
        particles = dust.drifted_in_depth(particles, frame, 1 - particles.hold)
    push, drag, depth_push = _pushes(particles, frame)
    shares = (np.asarray(each, np.float32).ravel() for each in (grip, freedom, drag))
    pulls = Pulls(goal, pace, push, *shares)
    if particles.free_depth is not None:
        particles = _moved_in_depth(particles, pulls, lift, depth_push, frame, spacing)
    position, velocity = _integrated(particles, pulls, medium, frame, spacing)
    is_level = particles.free_depth is None or not np.any(particles.free_depth - _depth(particles))
    if not disturbed and is_level and np.array_equal(position, particles.position):
        return particles.but(**dict.fromkeys(COLUMNS))
    particles = particles.but(free_position=position, free_velocity=velocity, melted=medium.melted)
    if settings.stray_shrink or settings.stray_fade:
        particles = particles.but(strayed=dust.strayed(particles, frame, is_flying_in))
    elif particles.strayed is not None:
        particles = particles.but(strayed=None)
    return particles.but(last_home=None, last_depth=None)


def _depth(particles: Particles) -> Floats:
    return np.zeros(len(particles), np.float32) if particles.depth is None else particles.depth


def _loosened(particles: Particles, frame: Frame, pace: Floats) -> Particles:
    """With the columns that free dots need. They set off from their homes, at their homes' pace."""
    if particles.free_position is None:
        start = frame.confined(particles.last_home)  # a newborn's may be beyond the walls
        particles = particles.but(free_position=start, free_velocity=pace)
    known = (particles.depth, particles.last_depth, particles.free_depth)
    if not (frame.settings.scatter_depth or frame.inputs.space) and all(
        column is None for column in known
    ):
        return particles
    flat = np.zeros(len(particles), np.float32)
    if particles.last_depth is None:
        particles = particles.but(last_depth=flat)
    if particles.free_depth is None:
        speed = flat if particles.face is None else particles.depth - particles.last_depth
        speed = speed / f32(frame.inputs.seconds)
        particles = particles.but(free_depth=particles.last_depth, depth_velocity=speed)
    return particles


def _carried(particles: Particles, frame: Frame, pace: Floats) -> Particles:
    """Held dots speed up and turn with their mesh. On springs alone they would always trail it."""
    if particles.face is None:
        return particles if particles.last_pace is None else particles.but(last_pace=None)
    now = np.c_[pace, (particles.depth - particles.last_depth) / f32(frame.inputs.seconds)]
    if particles.last_pace is None:
        return particles.but(last_pace=now)
    gain = (now - particles.last_pace) * np.reshape(f32(particles.hold) ** 3, (-1, 1))
    return particles.but(
        last_pace=now,
        free_velocity=particles.free_velocity + gain[:, :2],
        depth_velocity=particles.depth_velocity + gain[:, 2],
    )


def _pushes(particles: Particles, frame: Frame) -> tuple[Floats, Shares, Shares]:
    """The acceleration in the plane, the rate at which speed is lost, and the push in depth."""
    inputs, settings, freedom = frame.inputs, frame.settings, 1 - particles.hold
    push: Floats = NO_PUSH
    drag: Shares = 0.0
    depth_push: Shares = 0.0
    in_air = is_dust(settings) and np.any(freedom)
    if inputs.forces:
        deep = particles.free_depth, particles.depth_velocity
        depth, speed = deep if settings.scatter_depth or inputs.space else (None, None)
        position, velocity = particles.free_position, particles.free_velocity
        push, drag, in_depth = accelerations(inputs.forces, position, depth, velocity, speed)
        share = freedom if settings.forces_on == "freed" else 1.0
        if in_air:
            share = share * (1 + (dust.lightness(particles, frame) - 1) * freedom)
        push = push if np.ndim(share) == 0 and share == 1 else scaled(push, share)
        depth_push = 0.0 if in_depth is None else in_depth * share
    if in_air:
        air = dust.air_push(particles, frame, freedom)
        push, drag = air + push if inputs.forces else air, drag + f32(dust.AIR) * freedom
    return push, drag, depth_push


def _world(frame: Frame, spacing: float, seconds: float) -> World:
    settings, (width, height) = frame.settings, frame.size
    rate, gravity = SPRING / settings.gather_time, settings.gravity * width
    return World(width, height, settings.border == "wall", rate, gravity, LOCKED * spacing, seconds)


def _moved_in_depth(
    particles: Particles, pulls: Pulls, lift: Shares, push: Shares, frame: Frame, spacing: float
) -> Particles:
    """On the same springs, with depth as their x."""

    def as_x(values: Shares) -> Floats:
        pairs = np.zeros((len(particles), 2), np.float32)
        pairs[:, 0] = values
        return pairs

    home, seconds = _depth(particles), frame.inputs.seconds
    pace = (home - particles.last_depth) / f32(seconds)
    pushed = as_x(push) if np.ndim(push) else NO_PUSH
    pulls = pulls._replace(home=as_x(home + lift), pace=as_x(pace), push=pushed)
    world = _world(frame, spacing, seconds)._replace(walled=False, gravity=0)
    moved = step_springs(
        as_x(particles.free_depth), as_x(particles.depth_velocity), pulls, world, 0.0
    )
    return particles.but(free_depth=moved[0][:, 0].copy(), depth_velocity=moved[1][:, 0].copy())


def _integrated(
    particles: Particles, pulls: Pulls, medium: Medium, frame: Frame, spacing: float
) -> tuple[Floats, Floats]:
    position, velocity = particles.free_position, particles.free_velocity
    dt, steps = frame.inputs.seconds, 1
    if medium.is_liquid:
        steps = min(math.ceil(dt / SUBSTEP - 1e-6), MOST_SUBSTEPS) or 1
        dt = min(dt / steps, 2 * SUBSTEP)
    if medium.is_liquid and frame.inputs.forces:
        grain = (particles.seed * np.int32(40503) & 65535).astype(np.float32) / 32768 - 1
        position = position + scaled(pulls.push, grain * pulls.freedom * f32(SLIP * steps * dt))
        position = bounced(position, frame.size) if frame.settings.border == "wall" else position
    world = _world(frame, spacing, dt)
    for done in range(steps):
        heading, velocity = step_springs(position, velocity, pulls, world, (steps - 1 - done) * dt)
        position, velocity = medium.step(heading, velocity, done, steps, dt)
    return position, velocity
