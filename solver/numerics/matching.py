"""Pairs two sets of dots with nearly the least total squared travel.

A sample of both sets is matched first and guides the rest. Then groups of pairs whose paths meet
are solved exactly, over and over, with the groups' borders in new places each time. Sets that
nearly coincide are finished by an auction.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..model.dots import Floats, Ints, Rows
from ..model.work import Work, finished
from .assignment import CHOICES, GROUP, auction, solve_groups
from .hilbert import curve_order
from .hilbert_3d import STEPS, sorted_along_curve
from .vectors import extent, lengths, shifted, turned

SAMPLE = 4  # dots to one in the sample
PASSES, MOST_PASSES = 5, 24  # samples are cheap, and their errors costly, so they get more
CLOSE = 5.0  # spacings of mean travel, under which groups alone leave too much on the table
BID_STEPS, BIDS = (0.2, 0.03), 100  # shares of the mean cost, and bids a dot for each
AT_A_GO = 512 * GROUP  # rows between pauses


def matching(start: Floats, goal: Floats, passes: int = PASSES) -> Work[Ints]:
    """For each row of `start`, its row of `goal`."""
    start, goal = np.array(start), np.array(goal)
    if start.shape[1] == 3:  # groups are less compact on a surface in space, and need more passes
        return (yield from _by_groups(start, goal, 2 * passes))
    partner = yield from _by_groups(start, goal, passes)
    return (yield from _by_auction(start, goal, partner)) if len(start) > GROUP else partner


def _cost(start: Floats, goal: Floats, partner: Ints) -> float:
    return 2 * float(np.square(start - goal.take(partner, axis=0)).mean())


def _by_groups(start: Floats, goal: Floats, passes: int) -> Work[Ints]:
    count = len(start)
    partner = np.arange(count, dtype=np.int32)
    if count > GROUP:
        along, goals_along = along_curve(start), along_curve(goal)
        sample, goals = (start[along[1::SAMPLE]], goal[goals_along[1::SAMPLE]])
        travel = goals[(yield from matching(sample, goals, min(2 * passes, MOST_PASSES)))] - sample
        guess = start.copy()
        guess[along] += travel[np.minimum(np.arange(count) // SAMPLE, len(travel) - 1)]
        both = along_curve(np.concatenate([guess, goal]))
        partner[both[both < count]] = both[both >= count] - count
    for turn in range(passes if count > GROUP else min(count, 1)):
        order = along_curve(start + goal.take(partner, axis=0), turn)
        for first in range(0, count, AT_A_GO):
            yield
            solve_groups(start, goal, order[first : first + AT_A_GO], partner)
    return partner


def _by_auction(start: Floats, goal: Floats, partner: Ints) -> Work[Ints]:
    """Each dot bids for goals near the one it has, and near itself: neighbours along two curves."""
    cost = partial(_cost, start, goal)
    spacing = np.median(lengths(np.diff(goal.take(along_curve(goal), axis=0), axis=0)))
    if not 0 < cost(partner) < (CLOSE * spacing) ** 2:
        return partner
    order = along_curve(start)  # bidders in this order find their lots in the cache
    lots = np.zeros((len(goal), 4), np.float32)
    lots[:, :2] = goal[partner[order]]
    choices = np.empty((len(goal), CHOICES), np.int32)
    for turn in range(CHOICES // 16):
        yield
        curve = along_curve(lots[:, :2], turn)
        around = sliding_window_view(np.pad(curve, 4, "reflect"), 9)
        choices[curve, 8 * turn : 8 * turn + 8] = around[
            :, [0, 1, 2, 3, 5, 6, 7, 8] if turn else slice(8)
        ]
    nearby = nearest_along_curve(lots[:, :2], start[order])
    choices[:, CHOICES // 2 :] = choices[nearby, : CHOICES // 2]
    best, won = partner, np.empty_like(partner)
    for share in BID_STEPS:
        yield
        if not auction(start[order], lots, choices, share * cost(best), BIDS * len(goal), won):
            break
        rows = np.empty_like(partner)
        rows[order] = partner[order[won]]
        best = min(best, rows, key=cost)
    return best


def paired(start: Floats, goal: Floats) -> tuple[Rows, Rows]:
    return finished(pairing(start, goal))


def pairing(start: Floats, goal: Floats, passes: int = PASSES) -> Work[tuple[Rows, Rows]]:
    """Rows of each set that correspond. The larger set's spare rows are spread evenly over it."""
    count = min(len(start), len(goal))
    starts, goals = (np.sort(spread_over(places, count)) for places in (start, goal))
    return starts, goals[
        (yield from matching(start.take(starts, axis=0), goal.take(goals, axis=0), passes))
    ]


def spread_over(position: Floats, count: int, phase: float = 0.5) -> Rows:
    """So many rows, evenly spread among the dots. Rows repeat if there are too few."""
    if count in (0, len(position)):
        return np.arange(count)
    steps = (np.arange(count) + phase) * (len(position) / count)
    return along_curve(position)[steps.astype(np.intp)]


def nearest_along_curve(known: Floats, asked: Floats) -> np.ndarray:
    """For each place in `asked`, a row of `known` that is close to it."""
    order = along_curve(np.concatenate([known, asked]))
    is_known = order < len(known)
    before = np.maximum(np.cumsum(is_known) - 1, 0)
    rows = np.empty(len(asked), np.intp)
    rows[order[~is_known] - len(known)] = order[is_known][before[~is_known]]
    return rows


def along_curve(position: Floats, turn: int = 0) -> Ints:
    """Each `turn` rotates the curve by about the golden angle, so that no two line up."""
    if position.shape[1] == 3:
        axes = np.linalg.qr(np.random.default_rng(turn).standard_normal((3, 3)))[0]
        position = np.einsum("ij,nj->in", axes.astype(np.float32), position, order="C")
        low = position.min(axis=1)
        step = max(float((position.max(axis=1) - low).max()), 1e-6) / STEPS
        return sorted_along_curve(position.T, low, step)[0]
    position = turned(position, 2.4 * turn)
    low, high = extent(position)
    side = max(float((high - low).max()), 1e-6)
    return curve_order(shifted(position, *-low), side, side / (4 * math.sqrt(len(position))))
