"""Particles laid out for the kernels: one row to a quantity, in blocks of neighbouring dots."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, read_only, threaded
from ..backend.simd import (
    WIDTH,
    Lanes,
    bits,
    magnitude,
    spread,
    sqrt,
    to_floats,
    to_ints,
)
from ..backend.simd_memory import gather, gather2, item, load, prefetch, store
from ..backend.workspace import leftovers
from ..model.dots import Floats, Ints, Size
from ..model.particles import Particles
from ..numerics.grids import up_to_16
from ..numerics.hilbert import curve_order
from .neighbours import Neighbours, find_neighbours

ROWS = 13
DRIFT_X, DRIFT_Y, MASS, LEVEL, MOBILITY, CARRIED, FLOW_X, FLOW_Y, PRESSURE = range(9)
SUPPORT, PULL_X, PULL_Y, FILL = range(9, ROWS)  # in the order of an ink field's channels
MOST_RINGS = 48  # of ink cells, searched for a stray dot
AHEAD = 4  # blocks, whose data is already being fetched
ANYWHERE = np.ones((1, 1), np.float32)


class Blocks:
    """A step reads `now` and writes `then`, so the order of the blocks doesn't matter.

    The last block is filled up with copies of its last dot, which no list names.
    """

    def __init__(
        self, particles: Particles, size: Size, spacing: float, mobility: Floats | float
    ) -> None:
        self.particles, self.size, self.count = particles, size, len(particles)
        self.bounds = f32(size[0]), f32(size[1])
        self.order = curve_order(particles.position, max(size), 2 * spacing)
        padded = -(-self.count // WIDTH) * WIDTH
        memory = leftovers((4 + ROWS, padded), np.float32)
        self.now, self.then, self.rows = memory[:2], memory[2:4], memory[4:]
        inputs = (
            particles.position,
            particles.drift,
            particles.mass,
            particles.level,
            np.asarray(mobility, np.float32).ravel(),
        )
        _lay_out(self.order, *map(read_only, inputs), self.now, self.rows)

    def neighbours(self, share: float = 1.0) -> Neighbours:
        """Within that share of the `SUPPORT` row."""
        x, y = self.now
        return find_neighbours(x, y, self.rows[SUPPORT], self.count, share)

    @property
    def places(self) -> tuple[Floats, Floats]:
        return self.now[0, : self.count], self.now[1, : self.count]

    def swap(self) -> None:
        self.now, self.then = self.then, self.now

    def result(self, ink: Floats = ANYWHERE, reach: float = 0.0) -> Particles:
        """Dots on blank paper go to the nearest `ink` within `reach` pixels, or else back."""
        position, drift = (leftovers((self.count, 2), np.float32) for _ in range(2))
        per_x, per_y = ink.shape[1] / self.size[0], ink.shape[0] / self.size[1]
        rings = min(int(reach * per_x) + 2, MOST_RINGS)
        search = ink, per_x, per_y, rings, read_only(self.particles.position)
        _put_back(self.order, self.now, self.rows, *search, position, drift)
        return self.particles.but(position=position, drift=drift)

    def set_row(self, row: int, values: Floats) -> None:
        self.rows[row, : self.count] = values[self.order]
        self.rows[row, self.count :] = values[self.order[-1]]

    def row(self, row: int) -> Floats:
        values = np.empty(self.count, np.float32)
        values[self.order] = self.rows[row, : self.count]
        return values


@threaded
def _lay_out(
    order: Ints,
    position: Floats,
    drift: Floats,
    mass: Floats,
    level: Ints,
    mobility: Floats,
    now: Floats,
    rows: Floats,
) -> None:
    for block in prange(now.shape[1] // WIDTH):
        at = i64(block) * WIDTH
        _fetch_soon(order, at, position, drift)
        dot = up_to_16(order, at)
        place, motion = gather2(position, dot * 2), gather2(drift, dot * 2)
        for axis in range(2):
            write(now, axis, at, place[axis])
            write(rows, DRIFT_X + axis, at, motion[axis])
        write(rows, PRESSURE, at, spread(1))
        write(rows, MASS, at, gather(mass, dot))
        write(rows, LEVEL, at, to_floats(gather(level, dot)))
        write(rows, MOBILITY, at, gather(mobility, min(dot, len(mobility) - 1)))


@threaded
def _put_back(
    order: Ints,
    now: Floats,
    rows: Floats,
    ink: Floats,
    per_x: float,
    per_y: float,
    rings: int,
    before: Floats,
    position: Floats,
    drift: Floats,
) -> None:
    for block in prange(now.shape[1] // WIDTH):
        at = i64(block) * WIDTH
        _fetch_soon(order, at, position, drift)
        i = min(to_ints(read(now, 0, at) * per_x), ink.shape[1] - 1)
        j = min(to_ints(read(now, 1, at) * per_y), ink.shape[0] - 1)
        stray = bits((gather(ink, j * ink.shape[1] + i) < 1e-37) & (read(rows, MOBILITY, at) > 0))
        for k in range(at, min(at + WIDTH, len(order))):
            x, y, dot = item(now, k), item(now, now.shape[1] + k), np.uintp(item(order, k))
            if stray >> (k - at) & 1:
                u, v = _nearest_ink(ink, x * per_x, y * per_y, rings)
                if u < 0:  # beside a speck of ink on a wide canvas, a dot can be thrown that far
                    u, v = _nearest_ink(ink, before[dot, 0] * per_x, before[dot, 1] * per_y, 0)
                if u >= 0:
                    x, y = f32(u / per_x), f32(v / per_y)
            position[dot, 0], position[dot, 1] = x, y
            drift[dot, 0], drift[dot, 1] = rows[DRIFT_X, np.uintp(k)], rows[DRIFT_Y, np.uintp(k)]


@inlined
def _fetch_soon(order: Ints, at: int, position: Floats, drift: Floats) -> None:
    """Flow soon scatters a block's dots all over the table."""
    dots = up_to_16(order, at + AHEAD * WIDTH) * 2
    prefetch(position, dots)
    prefetch(drift, dots)


@inlined
def _nearest_ink(ink: Floats, u: float, v: float, rings: int) -> tuple[float, float]:
    """In its cells, or negative if there is none."""
    i, j = min(int(u), ink.shape[1] - 1), min(int(v), ink.shape[0] - 1)
    best, found = np.inf, (-1.0, -1.0)
    for ring in range(rings + 1):
        if best < (ring - 1) ** 2:
            break
        for y in range(max(j - ring, 0), min(j + ring + 1, ink.shape[0])):
            for x in range(i - ring, i + ring + 1, 1 if abs(y - j) == ring else 2 * ring):
                if 0 <= x < ink.shape[1] and ink[y, x] > 0:
                    inside = min(max(u, x + 0.02), x + 0.98), min(max(v, y + 0.02), y + 0.98)
                    distance = (inside[0] - u) ** 2 + (inside[1] - v) ** 2
                    if distance < best:
                        best, found = distance, inside
    return found


@inlined
def read(rows: Floats, row: int, at: int) -> Lanes:
    return load(rows, row * rows.shape[1] + at)


@inlined
def write(rows: Floats, row: int, at: int, value: Lanes) -> None:
    store(rows, row * rows.shape[1] + at, value)


@inlined
def move(
    now: Floats,
    then: Floats,
    rows: Floats,
    at: int,
    drift: tuple[Lanes, Lanes],
    most: Lanes,
    size: tuple[float, float],
) -> None:
    """Move a block by its new drift, up to `most` pixels, bouncing off the border."""
    share = within(drift, most)
    for axis in range(2):
        write(rows, DRIFT_X + axis, at, drift[axis] * share)
        write(then, axis, at, moved(now, rows, axis, at, drift[axis] * share, size))


@inlined
def within(way: tuple[Lanes, Lanes], most: Lanes) -> Lanes:
    """The share of it that is no longer than that."""
    return min(most / sqrt(way[0] * way[0] + way[1] * way[1] + 1e-30), 1)


@inlined
def moved(
    now: Floats, rows: Floats, axis: int, at: int, way: Lanes, size: tuple[float, float]
) -> Lanes:
    place = magnitude(read(now, axis, at) + way * read(rows, MOBILITY, at))
    return max(min(place, 2 * size[axis] - place), 0)
