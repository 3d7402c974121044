"""Splitting a dot into two of the next size down, and merging two into one of the next size up.

Mass passes from one to the other over some frames, so their sum is always the same.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, inlined, kernel
from ..backend.simd import WIDTH
from ..backend.simd_memory import item
from ..fields.shape import MERGE, SPLIT, SUPPORT, Shape
from ..model.dots import Floats, Ints, Rows
from ..model.inputs.frame_input import Point
from ..model.particles import Particles
from ..sph import blocks as layout
from .growth import Nursery, born

FRAMES = 6  # that a change takes; the dot can't change again meanwhile
CLEARANCE = 0.5 * 2**0.5  # spacings of the merging dots: half of the merged dot's
DIRECTIONS, SHRINKS = 8, 4  # places that a split tries, before it waits for room
NOTHING, SPLITTING = -1, -2  # in a plan; any other entry is a partner to absorb


class Plan(NamedTuple):
    parents: Rows
    apart: Floats  # from each parent to one of its halves; the other lies opposite
    survivors: Rows
    absorbed: Rows  # by each survivor


def planned(
    particles: Particles, room: Floats, spacing: Floats, shape: Shape, levels: int, seed: int
) -> Plan | None:
    """`room` is the feature size in finest supports, `spacing` that of finest dots at each dot."""
    level, steady = particles.level, particles.growth == 0
    scale = np.exp2(level * f32(0.5), dtype=np.float32)
    splits = steady & (level > 0) & (room < SPLIT * scale)
    merges = steady & (level < levels) & (room > MERGE * scale)
    if not (splits.any() or merges.any()):
        return None
    blocks = layout.Blocks(particles, shape.size, float(spacing.min()), 1.0)
    order, own = blocks.order, spacing * scale
    # A dot left over among larger ones looks as far for a partner as they would: half a block.
    extent = np.ptp(blocks.now.reshape(2, -1, WIDTH), axis=2).max(axis=0).repeat(WIDTH)
    far = (SUPPORT * spacing * np.minimum(room / MERGE, f32(2 ** (levels / 2 + 0.5))))[order]
    far = np.minimum(far, np.maximum(extent[: len(order)] / 2, SUPPORT * own[order]))
    reach = blocks.rows[layout.SUPPORT]
    reach[:] = 0
    reach[: len(order)] = far * merges[order] + (own * splits)[order]
    plan, apart = np.where(splits[order], SPLITTING, NOTHING), np.zeros((len(order), 2), np.float32)
    dots = blocks.now, level[order], own[order], reach, merges[order]
    size = float(shape.size[0]), float(shape.size[1])
    _plan(*dots, *blocks.neighbours(), shape.inside, size, seed, plan, apart)
    parents, survivors = np.flatnonzero(plan == SPLITTING), np.flatnonzero(plan >= 0)
    if not len(parents) + len(survivors):
        return None
    return Plan(order[parents], apart[parents], order[survivors], order[plan[survivors]])


def begun(particles: Particles, plan: Plan, nursery: Nursery) -> Particles:
    """With half a frame's change made, so that a twin starts small. Pressure makes room for it."""
    level, dying = _levels_after(particles, plan), particles.dying.copy()
    mass, growth = particles.mass.copy(), particles.growth.copy()
    dying[plan.absorbed] = True
    for rows, change in ((plan.parents, -0.5), (plan.survivors, 1), (plan.absorbed, -1)):
        growth[rows] = abs(change) * mass[rows] / FRAMES
        mass[rows] += np.sign(change) * growth[rows] / 2
    particles = particles.but(level=level, mass=mass, growth=growth, dying=dying)
    twins, rate = particles.position[plan.parents] - 2 * plan.apart, 1 / FRAMES
    return born(particles, twins, level[plan.parents], nursery, rate, rate / 2, plan.parents)


def done_at_once(particles: Particles, plan: Plan) -> Particles:
    """For dots that nobody sees yet. This keeps their momentum and centre of mass too."""
    level = _levels_after(particles, plan)
    position, drift = particles.position.copy(), particles.drift.copy()
    twins = position[plan.parents] - plan.apart
    position[plan.parents] += plan.apart
    for vectors in (position, drift):
        vectors[plan.survivors] = (vectors[plan.survivors] + vectors[plan.absorbed]) / 2
    mass = np.ldexp(particles.mass, level - particles.level)
    mass[plan.absorbed] = 0
    changed = particles.but(position=position, drift=drift, level=level, mass=mass)
    return changed.remapped(np.flatnonzero(mass != 0), plan.parents, position=twins)


def _levels_after(particles: Particles, plan: Plan) -> Ints:
    level = particles.level.copy()
    level[plan.parents] -= 1
    level[plan.survivors] += 1
    return level


@kernel
def _plan(
    now: Floats,
    level: Ints,
    spacing: Floats,
    reach: Floats,
    merging: np.ndarray,
    entries: Ints,
    spans: np.ndarray,
    inside: Floats,
    size: Point,
    seed: int,
    plan: Rows,
    apart: Floats,
) -> None:
    """Dots are in the order of their blocks."""
    for dot in range(len(plan)):
        x, y = now[0, dot], now[1, dot]
        listed = spans[dot // WIDTH, 0], spans[dot // WIDTH, 1]
        if plan[dot] == SPLITTING:
            start, plan[dot] = (dot * 0.618034 + seed * 0.754878) % 1 * math.pi, NOTHING
            for attempt in range(SHRINKS * DIRECTIONS):
                away = (
                    0.35 * spacing[dot] * 0.6 ** (attempt // DIRECTIONS)
                )  # half a child's spacing
                angle = start + attempt * 3 * math.pi / DIRECTIONS
                dx, dy, clear = away * math.cos(angle), away * math.sin(angle), True
                for place in ((x + dx, y + dy), (x - dx, y - dy)):
                    clear = clear and _is_inside(inside, size, place)
                    clear = clear and _is_clear(now, entries, listed, place, away, (dot, dot))
                if clear:
                    plan[dot], apart[dot, 0], apart[dot, 1] = SPLITTING, dx, dy
                    break
        elif merging[dot]:
            best, other = reach[dot] ** 2, -1
            for entry in range(*listed):
                j = item(entries, entry)
                distance = (item(now, j) - x) ** 2 + (item(now, now.shape[1] + j) - y) ** 2
                if distance < best and merging[j] and level[j] == level[dot] and j != dot:
                    best, other = distance, j
            middle = (x + now[0, other]) / 2, (y + now[1, other]) / 2
            if other < 0 or not _is_inside(inside, size, middle):
                continue
            if _is_clear(now, entries, listed, middle, CLEARANCE * spacing[dot], (dot, other)):
                plan[dot], merging[dot], merging[other] = other, False, False


@inlined
def _is_inside(ink: Floats, size: Point, place: Point) -> bool:
    u, v = place[0] / size[0], place[1] / size[1]
    return 0 <= u < 1 and 0 <= v < 1 and ink[int(v * ink.shape[0]), int(u * ink.shape[1])] > 0


@inlined
def _is_clear(
    now: Floats,
    entries: Ints,
    listed: tuple[int, int],
    place: Point,
    radius: float,
    skipped: tuple[int, int],
) -> bool:
    x, y, limit = f32(place[0]), f32(place[1]), f32(radius * radius)
    for entry in range(*listed):
        j = item(entries, entry)
        distance = (item(now, j) - x) ** 2 + (item(now, now.shape[1] + j) - y) ** 2
        if distance < limit and j != skipped[0] and j != skipped[1]:
            return False
    return True
