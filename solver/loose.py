"""Dots away from the picture.

Every dot has a home: its place in the stipple, which keeps flowing unseen. Hold is a critically
damped spring to that home, so whatever scatters the dots, the picture that re-forms is exact. What
hold leaves free is a liquid.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from . import liquid
from .cue import Cue
from .density import Size
from .dots import Floats, Ints
from .forces import accelerations
from .jit import kernel, prange, read_only, threaded
from .matching import nearest_along_curve
from .rows import bounced, scaled
from .settings import Settings
from .shapes import pushed_aside
from .swarm import Swarm

SPRING = 8.0  # over the gather time, after which 0.3% of the way is left
YIELD = 0.15  # widths a second squared: a force this strong halves the spring's rate
SOFTEST = 0.2  # of that rate
LOCKED = 0.01  # spacings from home, within which a held dot stops
FASTEST, FARTHEST = 8.0, 50.0  # widths a second, and widths
SUBSTEP = 1 / 48  # seconds
MOST_SUBSTEPS = 8
BURST_ATTACK = 0.7  # of a burst's rise, which takes effect at once
OBSTACLE_SPREAD = 2.0
SLIP = 0.2  # seconds: free dots differ in how far a force carries them, so that they blow like dust


class Homes(NamedTuple):
    """In order of id."""

    swarm: Swarm
    before: Floats  # their positions a frame ago
    hold: Floats | float
    spacing: float  # of dots that touch


@dataclass(frozen=True, eq=False)
class Loose:
    """In order of id."""

    id: Ints
    position: Floats
    velocity: Floats
    bursts: int = 0  # so far, so that no two are alike
    adrift: bool = False  # the dots were wholly free, so any home would do for any dot
    resized: bool = False  # they have split and merged meanwhile, so their homes no longer fit

    @classmethod
    def dust(cls, ids: Ints, size: Size, settings: Settings) -> Loose:
        rng = np.random.default_rng([settings.seed, 1000])
        place = rng.random((len(ids), 2))
        if settings.start == "outside":
            angle = math.tau * place[:, :1]
            way = np.c_[np.cos(angle), np.sin(angle)]
            place = 0.5 + way / abs(way).max(axis=1, keepdims=True) * (0.52 + 0.5 * place[:, 1:])
        position = (place * size).astype(np.float32)
        return cls(ids, position, np.zeros_like(position), adrift=True)

    def carried_over(self, homes: Homes) -> Loose:
        """For the dots that exist now. A newborn starts as far from home as an older dot is."""
        ids = homes.swarm.id
        if ids is self.id or np.array_equal(ids, self.id):
            return self
        if not len(self.id):
            return replace(
                self, id=ids, position=homes.before, velocity=np.zeros_like(homes.before)
            )
        rows = np.searchsorted(self.id, ids).clip(max=len(self.id) - 1)
        position, velocity = self.position.take(rows, axis=0), self.velocity.take(rows, axis=0)
        born = self.id[rows] != ids
        old = np.flatnonzero(~born)
        if born.any() and len(old):
            twin = old[nearest_along_curve(homes.before[old], homes.before[born])]
            position[born] = homes.before[born] + (position[twin] - homes.before[twin])
            velocity[born] = velocity[twin]
        return replace(self, id=ids, position=position, velocity=velocity)


def is_disturbed(cue: Cue, hold: Floats | float) -> bool:
    pushed = any(force.strength and force.kind != "drag" for force in cue.forces)
    return bool(pushed or cue.obstacles or cue.settings.burst or np.min(hold, initial=1) < 1)


def landing(frame: int, cue_at: Callable[[int], Cue]) -> float:
    """A hold that rises for longer than the gather time lands the dots just as it reaches 1."""

    def rises(at: int) -> bool:
        return at > 0 and cue_at(at).settings.hold > cue_at(at - 1).settings.hold

    if not rises(frame):
        return 0.0
    cue = cue_at(frame)
    needed = math.ceil(cue.settings.gather_time * cue.fps - 1e-3)
    first = min(takewhile(rises, range(frame, frame - needed, -1)), default=frame)
    if not all(map(rises, range(frame, first + needed))):
        return 0.0
    return 1 - (1 - cue.settings.hold) / (1 - cue_at(frame - 1).settings.hold)


def advanced(
    loose: Loose, homes: Homes, cue: Cue, previous: Settings, size: Size, landing: float
) -> Loose:
    """`landing` is a share of the way home that held dots go at once."""
    settings, dt, width = cue.settings, 1 / cue.fps, size[0]
    walled = settings.border == "wall"
    position, velocity, bursts = loose.position, loose.velocity, loose.bursts
    goal, was = homes.swarm.position, homes.before
    pace = (goal - was) * np.float32(cue.fps)
    if settings.burst:
        bursts += not previous.burst
        scatter = _scatter(loose.id, goal, size, settings.seed + bursts)
        goal = goal + scatter * np.float32(settings.burst * width)
        rise = max(settings.burst - previous.burst, 0) * BURST_ATTACK * width
        position = position + scaled(scatter, homes.hold * np.float32(rise))
        velocity = velocity + scaled(scatter, (1 - homes.hold) * np.float32(rise * SPRING))
        goal, position = (bounced(p, size) if walled else p for p in (goal, position))
    for obstacle in cue.obstacles:
        goal = pushed_aside(obstacle, goal, OBSTACLE_SPREAD)
    if landing and not settings.burst:
        share = np.float32(landing / settings.hold) * homes.hold
        position = position + scaled(was - position, share)
        velocity = velocity + scaled(pace - velocity, share)

    freedom = 1 - homes.hold
    is_liquid = bool(np.max(freedom) > 0.02)
    substeps = min(math.ceil(dt / SUBSTEP - 1e-6), MOST_SUBSTEPS) if is_liquid else 1
    dt = min(dt / substeps, 2 * SUBSTEP) if is_liquid else dt
    push, drag = accelerations(cue.forces, position) if cue.forces else (_NO_PUSH, _NO_DRAG)
    if is_liquid and cue.forces:
        grain = (loose.id * np.int32(40503) & 65535).astype(np.float32) / 32768 - 1
        position = position + scaled(push, grain * freedom * np.float32(SLIP * substeps * dt))
        position = bounced(position, size) if walled else position
    physics = SPRING / settings.gather_time, settings.gravity * width, LOCKED * homes.spacing
    hold = np.asarray(homes.hold, np.float32).ravel()
    for left in reversed(range(substeps)):
        moved, speed = np.empty_like(position), np.empty_like(position)
        inputs = map(read_only, (position, velocity, goal, pace, hold, push, drag))
        _move(
            *inputs, *physics, dt, left * dt, float(size[0]), float(size[1]), walled, moved, speed
        )
        for obstacle in cue.obstacles:
            clear = pushed_aside(obstacle, moved, 1.0)
            moved, speed = clear, speed + scaled(clear - moved, freedom / np.float32(dt))
        if is_liquid:
            pool = liquid.Pool(size, homes.spacing, walled, settings.viscosity, dt)
            swarm = homes.swarm.but(position=moved)
            moved, speed = liquid.poured(swarm, speed, freedom, pool, near=left % 2 == 0)
        position, velocity = moved, speed
    for obstacle in cue.obstacles if is_liquid else ():
        position = pushed_aside(obstacle, position, 1.0)
    if walled and cue.obstacles:
        position = np.clip(position, 0, np.float32(size))
    return replace(
        loose, position=position, velocity=velocity, bursts=bursts, adrift=not settings.hold
    )


_NO_PUSH, _NO_DRAG = np.zeros((1, 2), np.float32), np.zeros(1, np.float32)


def _scatter(ids: Ints, position: Floats, size: Size, seed: int) -> Floats:
    """Partly outwards and partly at random, about one unit long."""
    out = np.empty_like(position)
    _fill_scatter(read_only(ids), read_only(position), size[0] / 2, size[1] / 2, seed, out)
    return out


@kernel
def _fill_scatter(ids: Ints, position: Floats, x: float, y: float, seed: int, out: Floats) -> None:
    for i in range(len(ids)):
        mixed = np.uint64(ids[i] + 1 + (seed << 32))
        for _ in range(2):
            mixed *= np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        for axis in range(2):  # the sum of two uniform numbers, to round the square off
            a, b = (
                (mixed >> np.uint64(32 * axis)) & np.uint64(65535),
                (mixed >> np.uint64(32 * axis + 16)) & np.uint64(65535),
            )
            outwards = (position[i, axis] - (y if axis else x)) / max(x, y)
            out[i, axis] = 1.5 * ((a + b) / 65535 - 1) + 0.6 * outwards


@threaded
def _move(
    position: Floats,
    velocity: Floats,
    goal: Floats,
    pace: Floats,
    hold: Floats,
    push: Floats,
    drag: Floats,
    spring: float,
    gravity: float,
    locked: float,
    dt: float,
    early: float,
    width: float,
    height: float,
    walled: bool,
    moved: Floats,
    speed: Floats,
) -> None:
    """Exact for a steady force and a home that moves steadily, so no spring is too stiff."""
    for dot in prange(len(position)):
        i = np.int64(dot)
        held, k = hold[min(i, len(hold) - 1)], min(i, len(drag) - 1)
        strain = math.sqrt(push[k, 0] ** 2 + push[k, 1] ** 2) / (YIELD * width)
        rate = spring * held**3 * max(1 / (1 + strain), SOFTEST)
        turn = rate * dt
        decay = 1 / (1 + turn * (1 + turn * (0.5 + turn / 6)))
        slowing = 1 / (1 + drag[k] * dt)
        at_home = held == 1 and strain == 0
        for axis in range(2):
            length = height if axis else width
            home = goal[i, axis] - pace[i, axis] * early
            off = position[i, axis] - (home - pace[i, axis] * dt)
            pull = push[k, axis] + gravity * (1 - held) ** 2 * axis
            v = velocity[i, axis] + pull * dt / (1 + turn * turn / 12) - pace[i, axis]
            v = (v + pace[i, axis] * (1 - held)) * slowing - pace[i, axis] * (1 - held)
            v = min(max(v, -FASTEST * width), FASTEST * width)
            lead = (v + rate * off) * dt
            off, v = (off + lead) * decay, (v - rate * lead) * decay
            if at_home and abs(off) + abs(v) * dt < locked:
                off = v = 0.0
            place, v = home + off, v + pace[i, axis]
            if walled and not 0 <= place <= length:
                was_inside = 0 <= position[i, axis] <= length
                if was_inside:
                    place, v = min(max(-place if place < 0 else 2 * length - place, 0), length), 0.0
            moved[i, axis] = min(max(place, -FARTHEST * width), FARTHEST * width)
            speed[i, axis] = v
