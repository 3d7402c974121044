"""Pairs two sets of dots with nearly the least total squared travel.

A sample of both sets is matched first and guides the rest. Then groups of pairs whose paths meet
are solved exactly, over and over, with the groups' borders in new places each time.
"""

from __future__ import annotations

import math

import numpy as np

from .dots import Floats, Ints
from .hilbert import curve_order
from .jit import inlined, prange, threaded
from .lanes import WIDTH, bits, item, least, load, lowest_bit, spread, store, where
from .rows import shifted
from .swarm import Swarm

GROUP = 64
SAMPLE = 4  # dots to one in the sample
PASSES, MOST_PASSES = 5, 24  # samples are cheap, and their errors costly, so they get more
FAR = np.float32(1e30)


def matched(start: Floats, goal: Floats, passes: int = PASSES) -> Ints:
    """For each row of `start`, its row of `goal`."""
    count = len(start)
    partner = np.arange(count, dtype=np.int32)
    if count > GROUP:
        along, goals_along = _along_curve(start), _along_curve(goal)
        sample, goals = (start[along[1::SAMPLE]], goal[goals_along[1::SAMPLE]])
        travel = goals[matched(sample, goals, min(2 * passes, MOST_PASSES))] - sample
        guess = start.copy()
        guess[along] += travel[np.minimum(np.arange(count) // SAMPLE, len(travel) - 1)]
        both = _along_curve(np.concatenate([guess, goal]))
        partner[both[both < count]] = both[both >= count] - count
    for turn in range(passes if count > GROUP else min(count, 1)):
        angle = 2.4 * turn  # near the golden angle, so that no two curves line up
        middle = (start + goal.take(partner, axis=0)).view(np.complex64)
        middle *= np.complex64(complex(math.cos(angle), math.sin(angle)))
        _solve_groups(np.array(start), np.array(goal), _along_curve(middle.view(np.float32)), partner)
    return partner


def paired(start: Swarm, goal: Swarm, next_id: int) -> tuple[Swarm, Swarm]:
    """Both swarms with rows that correspond. `goal` keeps its own ids.

    The smaller swarm is filled up with massless copies, which get new ids in `start`.
    """
    count, known = max(len(start), len(goal)), len(start)
    start, goal = _filled(start, count, goal), _filled(goal, count, start)
    if known < count:
        start = start.but(id=np.r_[start.id[:known], next_id + np.arange(count - known, dtype=np.int32)])
    return start, goal.take(matched(start.position, goal.position))


def nearest_along_curve(known: Floats, asked: Floats) -> np.ndarray:
    """For each place in `asked`, a row of `known` that is close to it."""
    order = _along_curve(np.concatenate([known, asked]))
    is_known = order < len(known)
    before = np.maximum(np.cumsum(is_known) - 1, 0)
    rows = np.empty(len(asked), np.intp)
    rows[order[~is_known] - len(known)] = order[is_known][before[~is_known]]
    return rows


def _filled(swarm: Swarm, count: int, other: Swarm) -> Swarm:
    if not (missing := count - len(swarm)):
        return swarm
    model = swarm if len(swarm) else other
    rows = _along_curve(model.position)[((np.arange(missing) + 0.5) * len(model) / missing).astype(int)]
    copies = model.take(rows)
    aside = np.random.default_rng(0).normal(0, 1e-2, (missing, 2)).astype(np.float32)
    nothing = np.zeros(missing, np.float32)
    return swarm.joined(copies.but(position=abs(copies.position + aside), mass=nothing))


def _along_curve(position: Floats) -> Ints:
    low = np.array([position[:, 0].min(), position[:, 1].min()])
    position = shifted(position, *-low)
    extent = max(float(position.max()), 1e-6)
    return curve_order(position, extent, extent / (4 * math.sqrt(len(position)))).copy()


@threaded
def _solve_groups(start: Floats, goal: Floats, order: Ints, partner: Ints) -> None:
    groups = -(-len(order) // GROUP)
    batches = min(groups, 64)
    for batch in prange(batches):
        cost, work = np.empty((GROUP, GROUP), np.float32), np.empty((4, GROUP), np.float32)
        links = np.empty((4, GROUP), np.int32)
        for group in range(np.int64(batch), groups, batches):
            _solve_group(start, goal, order[group * GROUP : (group + 1) * GROUP], partner, cost, work, links)


@inlined
def _solve_group(
    start: Floats, goal: Floats, rows: Ints, partner: Ints, cost: Floats, work: Floats, links: Ints
) -> None:
    count, goals = len(rows), links[3]
    for k in range(count):
        goals[k] = partner[rows[k]]
    for i in range(GROUP * GROUP // WIDTH):
        store(cost, i * WIDTH, spread(0))
    for axis in range(2):
        # A common shift doesn't change the best pairing, but without one it is found much sooner.
        shift = np.float32(0)
        for k in range(GROUP):
            work[0, k] = goal[goals[k], axis] if k < count else np.float32(1e9)
            shift += (work[0, k] - start[rows[k], axis]) / count if k < count else 0
        for i in range(count):
            for at in range(0, GROUP, WIDTH):
                gap = load(work, at) - (start[rows[i], axis] + shift)
                store(cost, i * GROUP + at, load(cost, i * GROUP + at) + gap * gap)
    _assign(cost, count, work[0], work[1], work[2], work[3], links[0], links[1], links[2])
    for k in range(count):
        partner[rows[k]] = goals[links[0, k]]


@inlined
def _assign(
    cost: Floats,
    count: int,
    price: Floats,
    distance: Floats,
    closed: Floats,
    reached: Floats,
    column_of: Ints,
    row_of: Ints,
    came_from: Ints,
) -> None:
    """The Hungarian method: each row joins by a shortest augmenting path."""
    for k in range(GROUP):
        price[k], row_of[k] = 0, -1
    for new in range(count):
        for at in range(0, GROUP, WIDTH):
            store(distance, at, spread(FAR))
            store(closed, at, spread(0))
            store(reached, at, spread(FAR))
        row, offset, column, nearest = new, np.float32(0), 0, np.float32(0)
        while row >= 0:
            best = spread(FAR)
            for at in range(0, GROUP, WIDTH):
                way = load(cost, row * GROUP + at) - load(price, at) + load(closed, at) + offset
                shorter = way < load(distance, at)
                store(came_from, at, where(shorter, row, load(came_from, at)))
                store(distance, at, min(way, load(distance, at)))
                best = min(best, load(distance, at))
            nearest, others = least(best), 0
            for at in range(0, GROUP, WIDTH):
                others |= bits(load(distance, at) > nearest) << at
            column = lowest_bit(~others)
            reached[column], distance[column], closed[column] = nearest, FAR, 2 * FAR
            row = row_of[column]
            offset = nearest - item(cost, max(row, 0) * GROUP + column) + price[column]
        for at in range(0, GROUP, WIDTH):
            store(price, at, load(price, at) + min(load(reached, at) - nearest, 0))
        while row != new:
            row = came_from[column]
            row_of[column], column_of[row], column = row, column, column_of[row]
