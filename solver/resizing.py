"""Splitting a dot into two of the next size down, and merging two into one of the next size up.

Both keep mass and momentum. A dot splits where the feature size is under 2 of its supports, and
merges where it is over 3; the gap prevents flicker.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .density import Size
from .dots import Floats, Ints
from .jit import inlined, kernel, read_only
from .lanes import item
from .rows import cells_of
from .swarm import Swarm

SPLIT, MERGE = 2.0, 3.0
SUPPORT = 2.5  # spacings
CLEARANCE = 0.5 * 2**0.5  # spacings of the merging dots: half of the merged dot's
DIRECTIONS, SHRINKS = 8, 4
NOTHING, SPLITTING = -1, -2  # in a plan; any other entry is the row of a partner to absorb


class Resized(NamedTuple):
    """Rows are those of the swarm before."""

    swarm: Swarm
    parents: np.ndarray  # each kept its id, and its twin took a new one, in this order
    survivors: np.ndarray
    absorbed: np.ndarray  # by each survivor
    origin: np.ndarray  # of each row of the new swarm


class Ground(NamedTuple):
    ink: Floats  # above 0 inside the fluid
    size: Size


def resized_dots(
    swarm: Swarm,
    room: Floats,
    spacing: Floats,
    free: np.ndarray,
    ground: Ground,
    levels: int,
    next_id: int,
    seed: int,
) -> Resized | None:
    """`room` is the feature size in finest supports, `spacing` that of finest dots at each dot.

    Only `free` dots change. None if no dot does.
    """
    cell = max(float(np.sqrt(ground.size[0] * ground.size[1] / max(len(swarm), 1))) / 2, 1e-3)
    shape = math.ceil(ground.size[1] / cell), math.ceil(ground.size[0] / cell)
    plan, places = np.full(len(swarm), NOTHING, np.int32), swarm.position.copy()
    bins = cells_of(swarm.position, ground.size, shape)
    position, level = read_only(swarm.position), read_only(swarm.level)
    size = float(ground.size[0]), float(ground.size[1])
    _plan(
        position,
        level,
        room,
        spacing,
        free.copy(),
        bins,
        shape,
        ground.ink,
        size,
        levels,
        seed,
        plan,
        places,
    )
    parents, survivors = np.flatnonzero(plan == SPLITTING), np.flatnonzero(plan >= 0)
    if not len(parents) + len(survivors):
        return None
    absorbed = plan[survivors]
    new_level, drift = swarm.level.copy(), swarm.drift.copy()
    new_level[parents] -= 1
    new_level[survivors] += 1
    drift[survivors] = (drift[survivors] + drift[absorbed]) / 2
    mass = np.ldexp(swarm.mass, new_level - swarm.level)
    kept = np.ones(len(swarm), np.bool_)
    kept[absorbed] = False
    origin = np.concatenate([np.flatnonzero(kept), parents])
    result = swarm.but(position=places, level=new_level, drift=drift, mass=mass).take(origin)
    twins = slice(len(origin) - len(parents), None)
    result.position[twins] = 2 * swarm.position[parents] - places[parents]
    result.id[twins] = next_id + np.arange(len(parents))
    return Resized(result, parents, survivors, absorbed, origin)


@kernel
def _plan(
    position: Floats,
    level: Ints,
    room: Floats,
    spacing: Floats,
    free: np.ndarray,
    bins: np.ndarray,
    shape: tuple[int, int],
    ink: Floats,
    size: tuple[float, float],
    levels: int,
    seed: int,
    plan: Ints,
    places: Floats,
) -> None:
    first, following = np.full(shape, -1, np.int32), np.empty(len(bins), np.int32)
    scales = 2 ** (np.arange(levels + 2) / 2)
    for dot in range(len(bins)):
        following[dot], first.ravel()[bins[dot]] = item(first, bins[dot]), dot
        # From here on, `free` dots are those that want to merge.
        if free[dot] and level[dot] > 0 and room[dot] < SPLIT * scales[level[dot]]:
            plan[dot] = SPLITTING
        free[dot] &= level[dot] < levels and room[dot] > MERGE * scales[level[dot]]
    everyone = np.ones(len(bins), np.bool_)
    for dot in range(len(bins)):
        x, y, own = position[dot, 0], position[dot, 1], spacing[dot] * scales[level[dot]]
        if plan[dot] == SPLITTING:
            start = (dot * 0.618034 + seed * 0.754878) % 1 * math.pi
            for attempt in range(SHRINKS * DIRECTIONS + 1):
                away = 0.35 * own * 0.6 ** (attempt // DIRECTIONS)  # half of a child's spacing
                angle = start + attempt * 3 * math.pi / DIRECTIONS
                dx, dy, clear = away * math.cos(angle), away * math.sin(angle), True
                for side in (1, -1):
                    u, v = x + side * dx, y + side * dy
                    clear = clear and _is_inside(ink, size, u, v)
                    clear = (
                        clear
                        and _nearest(
                            position,
                            level,
                            everyone,
                            first,
                            following,
                            size,
                            u,
                            v,
                            away,
                            -1,
                            dot,
                            dot,
                        )
                        < 0
                    )
                if clear:
                    places[dot, 0], places[dot, 1] = x + dx, y + dy
                    break
            else:
                plan[dot] = NOTHING
        elif free[dot]:
            other = _nearest(
                position,
                level,
                free,
                first,
                following,
                size,
                x,
                y,
                SUPPORT * own,
                level[dot],
                dot,
                dot,
            )
            if other >= 0:
                u, v = (x + position[other, 0]) / 2, (y + position[other, 1]) / 2
                crowded = _nearest(
                    position,
                    level,
                    everyone,
                    first,
                    following,
                    size,
                    u,
                    v,
                    CLEARANCE * own,
                    -1,
                    dot,
                    other,
                )
                if crowded < 0 and _is_inside(ink, size, u, v):
                    plan[dot], places[dot, 0], places[dot, 1] = other, u, v
                    free[dot] = free[other] = False


@inlined
def _is_inside(ink: Floats, size: tuple[float, float], x: float, y: float) -> bool:
    on_canvas = 0 <= x < size[0] and 0 <= y < size[1]
    return on_canvas and ink[int(y / size[1] * ink.shape[0]), int(x / size[0] * ink.shape[1])] > 0


@inlined
def _nearest(
    position: Floats,
    level: Ints,
    allowed: np.ndarray,
    first: Ints,
    following: Ints,
    size: tuple[float, float],
    x: float,
    y: float,
    reach: float,
    wanted_level: int,
    skip: int,
    skip_too: int,
) -> int:
    """The nearest allowed dot within reach, of any level if the wanted one is -1. Else -1."""
    per_x, per_y = first.shape[1] / size[0], first.shape[0] / size[1]
    best, found = reach * reach, -1
    for j in range(
        max(int((y - reach) * per_y), 0), min(int((y + reach) * per_y) + 1, first.shape[0])
    ):
        for i in range(
            max(int((x - reach) * per_x), 0), min(int((x + reach) * per_x) + 1, first.shape[1])
        ):
            dot = first[j, i]
            while dot >= 0:
                distance = (position[dot, 0] - x) ** 2 + (position[dot, 1] - y) ** 2
                suits = allowed[dot] and (wanted_level < 0 or level[dot] == wanted_level)
                if distance < best and suits and dot != skip and dot != skip_too:
                    best, found = distance, dot
                dot = following[dot]
    return found
