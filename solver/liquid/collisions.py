"""Dots against moving segments, exactly: a path that would cross one is bent until it doesn't."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..backend.jit import i64, inlined, prange, read_only, threaded
from ..model.dots import Floats, Ints
from ..model.inputs.region import Segments
from ..model.particles import Shares
from ..numerics.polygons import Box, foot
from ..numerics.segment_bins import Grid, binned, cell_at

CELLS = 48  # along the longer side of the walls
TRIES = 8  # bends of one path, before the dot counts as wedged and rides on the wall
DETOUR = 2.0  # of what a wall blocks of a held dot's way home, it goes along the wall instead
OVERLAP = 1e-6  # of a segment's length, so that nothing slips between two

Pair = tuple[float, float]
f64: Any = np.float64


def collided(
    start: Floats,
    end: Floats,
    velocity: Floats,
    hold: Shares,
    walls: tuple[Segments, Segments, np.ndarray],
    box: Box,
    bounds: Box,
    skin: float,
    dt: float,
) -> tuple[Floats, Floats, bool]:
    """`walls` are the segments before and after the step, and the middles of their obstacles.

    They lie within `box`, and dots must stay within `bounds`.
    """
    first, last, _ = walls
    some = end[:: len(end) // 64 + 1]
    (left, top), (right, bottom) = some.min(axis=0).tolist(), some.max(axis=0).tolist()
    left, top = max(left, box[0]), max(top, box[1])
    wide, tall = max(min(right, box[2]) - left, 0), max(min(bottom, box[3]) - top, 0)
    cell = max(max(wide, tall) / CELLS, 2 * skin, 1e-3)
    grid = Grid(
        left - 3 * cell, top - 3 * cell, cell, cell, int(tall / cell) + 7, int(wide / cell) + 7
    )
    bins = binned(first, last, grid, skin)
    end, velocity, holds = end.copy(), velocity.copy(), read_only(np.float32(hold).ravel())
    wedged = np.empty(len(end), np.bool_)
    _collide(read_only(start), end, velocity, wedged, holds, *walls, grid, *bins, bounds, skin, dt)
    return end, velocity, bool(wedged.any())


@threaded
def _collide(
    start: Floats,
    end: Floats,
    velocity: Floats,
    wedged: np.ndarray,
    hold: Floats,
    first: Segments,
    last: Segments,
    middles: np.ndarray,
    grid: Grid,
    starts: Ints,
    entries: Ints,
    bounds: Box,
    skin: float,
    dt: float,
) -> None:
    for dot in prange(len(start)):
        held = hold[min(i64(dot), len(hold) - 1)]
        walls, bins = (first, last, middles), (grid, starts, entries)
        wedged[dot] = _bend(start, end, velocity, i64(dot), held, walls, bins, bounds, skin, dt)


@inlined
def _bend(
    start: Floats,
    end: Floats,
    velocity: Floats,
    dot: int,
    hold: float,
    walls: tuple[Segments, Segments, np.ndarray],
    bins: tuple[Grid, Ints, Ints],
    bounds: Box,
    skin: float,
    dt: float,
) -> bool:
    (first, last, middles), (grid, starts, entries) = walls, bins
    p = f64(start[dot, 0]), f64(start[dot, 1])
    x, y, wedged = f64(end[dot, 0]), f64(end[dot, 1]), -1
    for turn in range(TRIES):
        j0, i0 = cell_at(grid, min(p[0], x), min(p[1], y))
        j1, i1 = cell_at(grid, max(p[0], x), max(p[1], y))
        hit, soonest, side, near, least = -1, 2.0, 0.0, -1, 0.96 * skin * skin
        for j in range(j0, j1 + 1):
            row = j * grid.columns
            for entry in range(starts[row + i0], starts[row + i1 + 1]):
                k = entries[entry]
                time, sign = _crossing(first, last, k, p, (x, y))
                if time < soonest:
                    hit, soonest, side = k, time, sign
                dx, dy, _ = foot(last, k, x, y)
                if dx * dx + dy * dy < least:
                    near, least = k, dx * dx + dy * dy
        if hit < 0 and (near < 0 or (turn > 1 and least > 1e-3 * skin * skin)):
            break
        k = wedged = hit if hit >= 0 else near
        dx, dy, along = foot(last, k, x, y)
        if hit >= 0 or least < 1e-12:
            nx, ny = last[k, 0, 1] - last[k, 1, 1], last[k, 1, 0] - last[k, 0, 0]
            scale = math.copysign(1 / (math.sqrt(nx * nx + ny * ny) + 1e-30), side)
        else:
            nx, ny, scale = dx, dy, 1 / math.sqrt(least)
        nx, ny = nx * scale, ny * scale
        # Less room each time, so that a dot fits where walls are close together.
        depth = max(skin * 0.6 ** max(turn - 1, 0) - (dx * nx + dy * ny), 0.0)
        x, y = x + nx * depth, y + ny * depth
        if not turn:
            aside = (x - middles[k, 0]) * ny - (y - middles[k, 1]) * nx
            blocked = max(depth - skin / 4, 0.0) * hold**3
            detour = math.copysign(DETOUR * blocked, aside)
            x, y = x + ny * detour, y - nx * detour
        x, y = _within(bounds, x, y)
        u, v = _motion(first, last, k, along)
        closing = min((velocity[dot, 0] - u / dt) * nx + (velocity[dot, 1] - v / dt) * ny, 0.0)
        velocity[dot, 0] -= closing * nx
        velocity[dot, 1] -= closing * ny
    else:
        x, y = _riding(first, last, wedged, p)
        x, y = _within(bounds, x, y)
        velocity[dot, 0], velocity[dot, 1] = (x - p[0]) / dt, (y - p[1]) / dt
        end[dot, 0], end[dot, 1] = x, y
        return True
    end[dot, 0], end[dot, 1] = x, y
    return False


@inlined
def _within(box: Box, x: float, y: float) -> Pair:
    return min(max(x, box[0]), box[2]), min(max(y, box[1]), box[3])


@inlined
def _motion(first: Segments, last: Segments, k: int, along: float) -> Pair:
    ax, ay = last[k, 0, 0] - first[k, 0, 0], last[k, 0, 1] - first[k, 0, 1]
    bx, by = last[k, 1, 0] - first[k, 1, 0], last[k, 1, 1] - first[k, 1, 1]
    return ax + (bx - ax) * along, ay + (by - ay) * along


@inlined
def _riding(first: Segments, last: Segments, k: int, p: Pair) -> Pair:
    """Fixed to the segment, so it crosses no part of a rigid obstacle."""
    a, b = complex(first[k, 0, 0], first[k, 0, 1]), complex(first[k, 1, 0], first[k, 1, 1])
    c, d = complex(last[k, 0, 0], last[k, 0, 1]), complex(last[k, 1, 0], last[k, 1, 1])
    turn = (d - c) / (b - a) if 0.25 * abs(d - c) < abs(b - a) else complex(1)
    place = c + (complex(p[0], p[1]) - a) * turn
    return place.real, place.imag


@inlined
def _crossing(first: Segments, last: Segments, k: int, p: Pair, q: Pair) -> Pair:
    """When, from 0 to 1, the path from p to q meets the segment, or 2; and from which side.

    The cross product of the segment and the way from it to the dot is quadratic in time.
    """
    ex, ey = first[k, 1, 0] - first[k, 0, 0], first[k, 1, 1] - first[k, 0, 1]
    rx, ry = p[0] - first[k, 0, 0], p[1] - first[k, 0, 1]
    dex, dey = last[k, 1, 0] - last[k, 0, 0] - ex, last[k, 1, 1] - last[k, 0, 1] - ey
    drx, dry = q[0] - last[k, 0, 0] - rx, q[1] - last[k, 0, 1] - ry
    a, b, c = dex * dry - dey * drx, ex * dry - ey * drx + dex * ry - dey * rx, ex * ry - ey * rx
    if abs(c) > abs(a) + abs(b) or b * b <= 4 * a * c:
        return 2.0, 0.0
    half = -(b + math.copysign(math.sqrt(b * b - 4 * a * c), b)) / 2
    for t in (c / half, half / a):  # the root nearer to 0 first
        if 0 < t <= 1:
            x, y = ex + dex * t, ey + dey * t
            along = ((rx + drx * t) * x + (ry + dry * t) * y) / (x * x + y * y)
            if -OVERLAP <= along <= 1 + OVERLAP:
                return t, -(2 * a * t + b)
    return 2.0, 0.0
