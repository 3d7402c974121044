"""Dots that stream from an emitter, and that drains take away.

Every dot keeps its home all the while, so held dots fly straight into the picture. Its `presence`
is the share of its mass that shows: 0 while it waits to be emitted, and negative as it drains.
"""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..fields.regions import segments_of, solid
from ..model.dots import Floats
from ..model.inputs.region import Segments
from ..model.particles import Particles
from ..numerics.polygons import Outline
from ..numerics.vectors import bounced, lengths, scaled
from ..population.growth import SMALLEST
from .obstacles import Walls

GROWTH = (1 - SMALLEST) / 2  # of the presence, each frame
PROBES = 12  # along a dot's way, so that a fast one doesn't skip a thin drain
STEPS = 0.8191725134, 0.6710436067, 0.5497004779  # that cover a cube evenly (the R3 sequence)


def waiting(particles: Particles, frame: Frame) -> Particles:
    """On the first frame: with an emitter, all dots are still inside it."""
    if not frame.inputs.emitters:
        return particles
    return particles.but(presence=np.zeros_like(particles.mass))


def emitted_and_drained(particles: Particles, frame: Frame) -> Particles:
    """After the free dots have moved."""
    inputs, presence = frame.inputs, particles.presence
    if (presence is None and not inputs.drains) or not len(particles):
        return particles
    before = np.ones_like(particles.mass) if presence is None else presence
    presence = np.where(before > 0, np.minimum(before + GROWTH, 1), np.minimum(before + GROWTH, 0))
    presence[(before < -1.01 * SMALLEST) & (presence > -SMALLEST)] = -SMALLEST
    if (drain := solid(inputs.drains, frame.pictures)) and particles.free_position is not None:
        caught = _passed_through(drain, particles.earlier, particles.free_position) & (before > 0)
        presence[caught] = -np.maximum(before[caught] - GROWTH, SMALLEST)
    particles = particles.but(presence=presence.astype(np.float32))
    if inputs.emitters and frame.settings.emit and particles.free_position is not None:
        particles = _emitted(particles, np.flatnonzero(before == 0), frame)
    if not (born := (before == 0) & (particles.presence != 0)).any():
        return particles
    # New ids, so that a dot is as old as its flight, and one that has been drained is another.
    ends = np.cumsum([len(part) for part in particles.by_ink()])
    parts = np.split(born, ends[:-1])
    return particles.for_each_ink(
        lambda ink, part: part.remapped(np.flatnonzero(~parts[ink]), np.flatnonzero(parts[ink]))
    )


def _passed_through(drain: Outline, start: Floats, end: Floats) -> np.ndarray:
    distance, way = drain.distance_outside(end), start - end
    near = np.flatnonzero((distance >= 0) & (distance < lengths(way)))
    for share in np.linspace(0, 1, PROBES + 1, dtype=np.float32) if len(near) else ():
        probe = drain.distance_outside(end[near] + way[near] * share)
        distance[near] = np.minimum(distance[near], probe - lengths(way[near]) / (2 * PROBES))
    return distance < 0


def _emitted(particles: Particles, ready: np.ndarray, frame: Frame) -> Particles:
    settings, seconds, rng = frame.settings, frame.inputs.seconds, frame.rng(1700)
    count = min(int(len(particles) * seconds / settings.emit_time + rng.random()), len(ready))
    outline = solid(frame.inputs.emitters, frame.pictures)
    if not (count and outline):
        return particles
    rows = ready[rng.permutation(len(ready))[:count]]
    segments = np.concatenate([segments_of(e, frame.pictures) for e in frame.inputs.emitters])
    angle, speed = math.radians(settings.emit_angle), settings.emit_speed * frame.size[0]
    velocity: Floats = np.full(
        (count, 2), (speed * math.cos(angle), -speed * math.sin(angle)), np.float32
    )
    # Each has been under way for its own part of the frame, so that the stream has no pulse.
    source, age = _places_in(outline, segments, count, rng)
    place: Floats = source + scaled(velocity, age * f32(seconds))
    freedom = 1 - np.broadcast_to(f32(particles.hold), len(particles))[rows]
    gain = freedom * freedom * age * f32(settings.gravity * frame.size[0] * seconds)
    velocity[:, 1] += gain
    place[:, 1] += gain * age * f32(seconds / 2)
    if walls := Walls.of(frame, 0.01):
        place, velocity, _ = walls.during(1, 1).stopped(source, place, velocity, 0.0, seconds)
    if settings.border == "wall":
        place = bounced(place, frame.size)
    own = {"free_position": place, "free_velocity": velocity, "presence": SMALLEST, "melted": 1}
    own["earlier"] = place - velocity * f32(seconds)
    columns = {name: array.copy() for name, array in particles.columns().items() if name in own}
    for name, array in columns.items():
        array[rows] = own[name]
    return particles.but(**columns)


def _places_in(
    outline: Outline, segments: Segments, count: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Spread evenly over the inside, or along an outline that has next to none; and in time."""
    low, high = segments.min(axis=(0, 1)), segments.max(axis=(0, 1))
    for tries in (2 * count + 16, max(min(64 * count + 4096, 2**22), count)):
        unit = (rng.random(3) + np.arange(tries)[:, None] * STEPS) % 1
        places = (low + unit[:, :2] * (high - low)).astype(np.float32)
        if len(inside := np.flatnonzero(outline.distance_outside(places) < 0)[:count]) == count:
            return places[inside], unit[inside, 2].astype(np.float32)
    length = np.hypot(*(segments[:, 1] - segments[:, 0]).T).cumsum()
    chosen = segments[length.searchsorted(unit[:count, 0] * length[-1])]
    places = chosen[:, 0] + (chosen[:, 1] - chosen[:, 0]) * unit[:count, 1:2]
    return places.astype(np.float32), unit[:count, 2].astype(np.float32)
