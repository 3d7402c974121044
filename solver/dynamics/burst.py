"""A burst: it kicks the dots, and for as long as it lasts, moves the ends of their springs."""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32, i64, kernel, read_only
from ..fields.frame import Frame
from ..fields.patterns import eddies_at
from ..model.dots import Floats, Ints, Size
from ..model.particles import Particles, Shares
from ..numerics.chance import chances, random_bits
from ..numerics.vectors import bounced, lengths, product, scaled
from .springs import SPRING
from .turns import from_origin, sweep_order

LATEST = 0.1  # seconds by which variation may delay a dot; more would miss the beat
SWEEPING = 0.8  # seconds that a sweep of 1 takes
SHOCK = 0.5  # seconds in which a shock wave crosses half the canvas's diagonal
RAYS = 64  # around the origin, each with its own reach
CORE = 0.04  # of the canvas's longer side: nearer to the origin, a swirl turns as one piece
EDDY = 0.12  # likewise
FULL = 0.1  # widths: a burst of this size takes dots to the whole scatter depth
SPRAY = 0.12  # widths by which a mesh's dots differ in depth, for their ways out of it
SIDEWAYS = 5.0  # a second: how fast a kick is turned aside, so that dots return in an arc


def recent_sizes(frame: Frame) -> list[float]:
    """Of the burst, on this frame and on those before it that may only now reach a dot."""
    settings = frame.settings
    delay = LATEST * settings.variation + SWEEPING * settings.sweep
    delay += 2 * SHOCK * (settings.burst_shape == "shock")
    frames = min(math.ceil(delay * frame.inputs.fps), frame.number)
    return [frame.shifted(-back).settings.burst for back in range(frames + 1)]


def burst(particles: Particles, frame: Frame, first_frame: int) -> tuple[Particles, Floats, Shares]:
    """The dots after this frame's kick, and the places and depths that stand for their homes."""
    settings, size, home, hold = frame.settings, frame.size, particles.position, particles.hold
    luck = chances(particles.seed, settings.seed * 64 + first_frame * 4096 + 1)
    now, before = _sizes(frame, home, luck)
    if settings.burst_shape == "scatter":
        way = _scatter(
            read_only(particles.seed), read_only(home), size, settings.seed + first_frame
        )
    else:
        way = _coherent(frame, home, luck, first_frame)
    lift: Shares = 0.0
    if particles.face is not None:
        way, lift = _in_depth(frame, particles, way, luck)
    offset, rise = scaled(way, now * size[0]), np.maximum((now - before) * size[0], 0)
    kick = scaled(way, rise)
    if settings.burst_shape == "swirl":
        offset = _swirled(frame, home, way, now)
        kick = scaled(offset - _swirled(frame, home, way, before), np.sign(rise))
    goal: Floats = home + offset
    position, velocity = particles.free_position, particles.free_velocity
    if np.any(rise):
        position = position + scaled(kick, hold)
        aside = luck[3] * f32(SIDEWAYS * settings.variation) if settings.variation else 0.0
        velocity = velocity + product(kick, (1 - hold) * f32(SPRING), aside)
    if settings.border == "wall":
        goal, position = bounced(goal, size), bounced(position, size)
    particles = particles.but(free_position=position, free_velocity=velocity)
    if np.ndim(lift):
        particles = particles.but(
            free_depth=particles.free_depth + lift * f32(rise * hold),
            depth_velocity=particles.depth_velocity + lift * f32(rise * (1 - hold) * SPRING),
        )
        lift = lift * f32(now * size[0])
    if not settings.scatter_depth:
        return particles, goal, lift
    reach = (luck[2] + luck[3]) * f32(settings.scatter_depth * size[0] / 2)
    depth, was = (np.minimum(each / FULL, 1, dtype=f32) for each in (now, before))
    free_depth = particles.free_depth + reach * np.maximum(depth - was, 0)
    return particles.but(free_depth=free_depth), goal, reach * depth + lift


def _in_depth(frame: Frame, home: Particles, way: Floats, luck: Floats) -> tuple[Floats, Floats]:
    """A mesh bursts to all sides, so part of each way turns out of the plane."""
    out = lengths(from_origin(frame, home.position))
    angle = np.arctan2(home.depth + luck[3] * f32(SPRAY * max(frame.size)), out)
    return scaled(way, np.cos(angle)), lengths(way) * np.sin(angle)


def _sizes(frame: Frame, home: Floats, luck: Floats) -> tuple[Shares, Shares]:
    """The burst as it reaches each dot now, and as it did a frame ago."""
    settings, recent = frame.settings, recent_sizes(frame)
    recent.append(frame.shifted(-len(recent)).settings.burst)
    now, before = recent[:2]
    if len(recent) > 2 and len(set(recent)) > 1:
        delay = np.square(luck[0]) * f32(LATEST * settings.variation)
        if settings.sweep:
            delay += sweep_order(frame, home) * f32(SWEEPING * settings.sweep)
        if settings.burst_shape == "shock":
            delay += lengths(from_origin(frame, home)) * f32(2 * SHOCK / math.hypot(*frame.size))
        delay = np.minimum(delay * f32(frame.inputs.fps), len(recent) - 2)
        whole, sizes = delay.astype(np.intp), np.array([*recent, recent[-1]], np.float32)
        first, second, third = (sizes[k:].take(whole) for k in range(3))
        part = delay - whole.astype(np.float32)
        now, before = first + (second - first) * part, second + (third - second) * part
    if settings.burst_share < 1:
        taken = chances(luck[0].view(np.int32), 0)[0] < 2 * settings.burst_share - 1
        return f32(now) * taken, f32(before) * taken
    return now, before


def _coherent(frame: Frame, home: Floats, luck: Floats, first_frame: int) -> Floats:
    """Outwards, and about one unit long. Neighbours go much the same way."""
    settings, out = frame.settings, from_origin(frame, home)
    distance, variation = lengths(out) + f32(1e-6), f32(settings.variation)
    reach = 1 + variation * luck[1] * (f32(0.55) + f32(0.35) * luck[1])  # a few fly much farther
    if settings.burst_shape == "radial":
        rays = np.random.default_rng([settings.seed, first_frame]).uniform(0.45, 1.35, RAYS)
        around = np.interp(np.arange(1024) * (RAYS / 1024), np.arange(RAYS), rays, period=RAYS)
        angle = np.arctan2(out[:, 1], out[:, 0]) * f32(511.9 / math.pi) + f32(512)
        reach *= around.astype(np.float32).take(angle.astype(np.intp))
        reach *= distance * f32(2 / max(frame.size)) + f32(0.5)
    way = product(out, reach / distance, luck[2] * f32(0.25) * variation / distance)
    return way + eddies_at(frame, home, EDDY, 2 + first_frame % 5) * f32(0.2)


def _swirled(frame: Frame, home: Floats, way: Floats, size: Shares) -> Floats:
    """The offset of going round the origin, farther where `way` is longer, and a bit outwards."""
    out, travel = (
        from_origin(frame, home),
        lengths(way) ** 2 * f32(np.multiply(size, frame.size[0])),
    )
    angle = travel / (lengths(out) + f32(CORE * max(frame.size))) * f32(-1)
    widened = 1 - angle * f32(0.25)
    return product(out, np.cos(angle) * widened - 1, np.sin(angle) * widened)


@kernel
def _scatter(ids: Ints, position: Floats, size: Size, seed: int) -> Floats:
    """Partly outwards and partly at random, about one unit long."""
    out, per_pixel = np.empty(position.shape, np.float32), f32(1.2 / max(size))
    for i in range(len(ids)):
        mixed = random_bits(ids[i], seed, 2)
        for axis in range(2):  # the sum of two uniform numbers, to round the square off
            half = i64(mixed) >> 32 * axis
            chance = f32((half & 65535) + (half >> 16 & 65535) - 65535) * f32(1.5 / 65535)
            out[i, axis] = chance + (position[i, axis] - f32(size[axis] / 2)) * per_pixel
    return out
