"""What free dots move through in one frame: each other, as a liquid, and the obstacles' walls."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..backend.jit import f32, i64, prange, read_only, threaded
from ..fields.frame import Frame
from ..model.dots import Floats, Rows
from ..model.particles import NO_ROWS, Particles, Shares
from ..model.settings import falls_whole, is_dust
from ..numerics.vectors import bounced, lengths, scaled
from .body import Pool, liquid_forces, near_push, runniness
from .obstacles import Walls

LOOSE = 0.02  # with less freedom than this, a dot is no liquid
JOLT = 0.12  # widths a second: a shape melts where its velocity has been changed by this much
FLOWING = 3.0  # mean speeds: a home that is faster than this isn't just flowing
NEEDED = {"position", "drift", "level", "mass"}  # the columns that the liquid reads


class Medium:
    """It knows where each dot last was, so no way of moving dots takes them through a wall."""

    def __init__(self, particles: Particles, freedom: Shares, frame: Frame, spacing: float) -> None:
        self.walls = Walls.of(frame, spacing)
        self._frame, self._spacing, self._position = frame, spacing, particles.free_position
        self._freedom = freedom
        self.is_liquid = bool(np.max(self._freedom) > LOOSE) and not is_dust(frame.settings)
        settings, mass = frame.settings, particles.mass
        are_born = particles.presence is not None or bool(particles.growth.any())
        self._may_be_inside = are_born or not self.is_liquid
        self.melted: Any = None
        if self.is_liquid and falls_whole(settings):
            melted = np.zeros_like(mass) if particles.melted is None else particles.melted
            self.melted = melted * (self._freedom > LOOSE)
        elif self.is_liquid:
            self.melted = np.ones_like(mass)
        if particles.presence is not None:  # a drain sucks by taking its dots' room away
            mass = mass * particles.presence.clip(0)
        self._dots = particles.but(mass=mass, **dict.fromkeys(particles.columns().keys() - NEEDED))

    def step(
        self, heading: Floats, velocity: Floats, done: int, steps: int, dt: float
    ) -> tuple[Floats, Floats]:
        """Position and velocity after a step that, left alone, would have ended at `heading`.

        Both arrays that it is given are used up.
        """
        walls = self.walls and self.walls.during(done / steps, (done + 1) / steps)
        pool = Pool(self._frame.size, self._spacing, self._frame.settings, dt, walls)
        is_due = (steps - done) % 2 == 1
        if self.is_liquid and (some := self._in_pool(pool)):
            dots, rows, freedom = some
            change, push = liquid_forces(dots, _of(velocity, rows), pool, is_due)
            shares, jolt = read_only(np.asarray(freedom, np.float32).ravel()), JOLT * pool.size[0]
            which, moving = NO_ROWS if rows is None else rows, (heading, velocity, self.melted)
            _stir(which, change, push, shares, f32(dt), f32(1 / jolt), *moving)
        velocity = self._go(heading, velocity, walls, dt)
        if self.is_liquid and is_due and (some := self._in_pool(pool)):
            dots, rows, freedom = some
            way = near_push(dots, pool, freedom * runniness(dots.melted))
            pushed = _added(self._position, rows, way)
            if walls:
                self._go(pushed, velocity, walls.during(1, 1), dt)
            else:  # pressure keeps within the border
                self._position = pushed
        if walls and done + 1 == steps and (self._may_be_inside or not walls.is_swept):
            self._position = walls.evicted(self._position)
        return self._position, velocity

    def _go(self, heading: Floats, velocity: Floats, walls: Walls | None, dt: float) -> Floats:
        frame = self._frame
        if frame.settings.border == "wall" and (self.is_liquid or walls):
            inside = bounced(heading, frame.size)
            if self.is_liquid:
                velocity = velocity * (inside == heading)
            heading = inside
        if walls:
            heading, velocity, wedged = walls.stopped(
                self._position, heading, velocity, 1 - self._freedom, dt
            )
            self._may_be_inside |= wedged
        self._position = heading
        return velocity

    def _in_pool(self, pool: Pool) -> tuple[Particles, Rows | None, Shares] | None:
        dots = self._dots.but(position=self._position, melted=self.melted)
        inside = dots.mass > 0
        if pool.settings.border != "wall":
            (left, top, right, bottom), (x, y) = pool.limits(), self._position.T
            inside &= (x > left) & (x < right) & (y > top) & (y < bottom)
        if inside.all():
            return dots, None, self._freedom
        rows = np.flatnonzero(inside)
        freedom = self._freedom[rows] if isinstance(self._freedom, np.ndarray) else self._freedom
        return (dots.take(rows), rows, freedom) if len(rows) else None


def let_go(
    velocity: Floats, pace: Floats, holds: tuple[Shares, Shares], frame: Frame, dt: float
) -> Floats:
    """A shape that is freed leaves its inner flow behind, which would warp it as it falls."""
    settings, (before, now) = frame.settings, holds
    released = np.logical_and(np.greater(before, LOOSE), np.less_equal(now, LOOSE))
    if not (falls_whole(settings) and released.any()):
        return velocity
    most = f32(FLOWING * settings.flow_speed * frame.size[0])
    inner = pace - f32([part.mean() for part in pace.T])
    inner = scaled(inner, np.minimum(most / (lengths(inner) + f32(1e-9)), 1))
    inner[:, 1] += settings.gravity * frame.size[0] * dt / 2  # leapfrog starts half a step back
    return velocity - scaled(inner, released.astype(np.float32))


def in_step(particles: Particles, pace: Floats) -> Floats:
    """Velocities with which held dots that are at home stay exactly there, however homes turn."""
    here, home, own, new = (
        np.ascontiguousarray(each).view(np.int64).ravel()
        for each in (particles.free_position, particles.last_home, particles.free_velocity, pace)
    )
    return (
        np.where((here == home) & (particles.hold >= 1), new, own).view(np.float32).reshape(-1, 2)
    )


def _of(values: Floats, rows: Rows | None) -> Floats:
    return values if rows is None else values.take(rows, axis=0)


def _added(values: Floats, rows: Rows | None, more: Floats) -> Floats:
    if rows is None:
        return values + more
    values = values.copy()
    values.view(np.complex64).ravel()[rows] += more.view(np.complex64).ravel()
    return values


@threaded
def _stir(
    rows: Rows,
    change: Floats,
    push: Floats,
    freedom: Floats,
    dt: float,
    per_jolt: float,
    heading: Floats,
    velocity: Floats,
    melted: Floats,
) -> None:
    """Adds the liquid's forces to those `rows`, or without any, to all."""
    for k in prange(len(change)):
        dot, free = rows[k] if len(rows) else i64(k), freedom[min(i64(k), len(freedom) - 1)]
        u, v = change[k, 0] * free, change[k, 1] * free
        heading[dot, 0] += u * dt + push[k, 0] * free
        heading[dot, 1] += v * dt + push[k, 1] * free
        velocity[dot, 0], velocity[dot, 1] = velocity[dot, 0] + u, velocity[dot, 1] + v
        melted[dot] = min(melted[dot] + np.sqrt(u * u + v * v) * per_jolt, f32(1))
