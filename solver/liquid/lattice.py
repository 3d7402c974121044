"""The grid of the liquid's pressure, cut by walls.

A dot shares itself among the corners of its cell that it can see. So the two sides of a wall never
mix, however thin it is, and a node holds as much liquid as there is room in its sight. Lengths on
the lattice are in cells, and time is in steps.
"""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel, prange, read_only, threaded
from ..backend.simd import WIDTH, spread
from ..backend.simd_memory import load, store
from ..backend.workspace import leftovers
from ..model.dots import Floats, Ints
from ..model.inputs.region import Segments
from ..numerics.multigrid import Poisson
from ..numerics.polygons import foot
from ..numerics.segment_bins import Grid, binned

SAMPLES, STRIDE = 13, 5  # in a cut cell, on a Fibonacci lattice: no two share a row or a column
ALL = 15  # a bit for each corner: 1 and 2 along the top, 4 and 8 along the bottom
PART, MOST_PARTS = 16_384, 16  # dots that a thread spreads onto a grid of its own
NO_SEGMENTS = np.empty((0, 2, 2))
NUDGE = 1.3e-4  # cells, so that no wall at round numbers runs right through a node

Four = tuple[float, float, float, float]
Cuts = tuple[Segments, Ints, Ints]  # and where each cell's list of them starts, and the lists


class SmallPoisson(Poisson):
    """On a grid so small that numpy's overhead would be most of the time."""

    @staticmethod
    def inner(a: Floats, b: Floats) -> float:
        return _inner(a.ravel(), b.ravel())


@kernel
def _inner(a: Floats, b: Floats) -> float:
    whole, sums = len(a) // WIDTH * WIDTH, spread(0)
    for at in range(0, whole, WIDTH):
        sums += load(a, at) * load(b, at)
    lanes, total = np.empty(WIDTH, np.float32), 0.0
    store(lanes, 0, sums)
    for at in range(whole, len(a)):
        total += a[at] * b[at]
    return float(total + lanes.sum())


class Lattice:
    """Nodes have `room`, and the links `across` and `down` between them are open by a share."""

    def __init__(
        self, grid: Grid, first: Segments = NO_SEGMENTS, last: Segments = NO_SEGMENTS
    ) -> None:
        """The walls are at `first`, and will be at `last` a step later."""
        self.grid, rows, columns = grid, grid.rows + 1, grid.columns + 1
        self.cell = f32([grid.wide, grid.tall])
        self._place = f32([grid.left, grid.top, 1 / grid.wide, 1 / grid.tall])
        walls = (first - (grid.left, grid.top)) / self.cell + NUDGE
        self._cuts = walls, *binned(walls, walls, Grid(0.0, 0.0, 1.0, 1.0, *grid[4:]), 1e-3)
        self.room = np.zeros((rows, columns), np.float32)
        self.across = np.zeros((rows, columns + 1), np.float32)  # left of each node, and one more
        self.down = np.zeros((rows + 1, columns), np.float32)
        self.wall_velocity = np.zeros((2, rows, columns), np.float32)
        motion = (last - first) / self.cell
        _measure(self._cuts, motion, self.room, self.across, self.down, self.wall_velocity)

    def spread(self, position: Floats, mass: Floats, vector: Floats, scalar: Floats) -> Floats:
        """Four planes: the dots' mass, and that times the two parts of `vector`, and `scalar`."""
        # How the dots are shared out among threads mustn't depend on how many there are.
        parts = min(len(position) // PART + 1, MOST_PARTS)
        sums = np.zeros((parts, *self.room.shape, 4), np.float32)
        _spread(*map(read_only, (position, mass, vector, scalar)), self._place, *self._cuts, sums)
        return np.ascontiguousarray(sums.sum(axis=0).transpose(2, 0, 1))

    def gather(
        self, position: Floats, first: Floats, second: Floats, own: Floats, share: float
    ) -> tuple[Floats, Floats]:
        """Two fields of 2 x rows x columns at the dots.

        The first is less a `share` of each dot's `own` vector, where the dot sees any node.
        """
        nodes = np.ascontiguousarray(np.concatenate([first, second]).transpose(1, 2, 0), np.float32)
        out = leftovers(position.shape, np.float32), leftovers(position.shape, np.float32)
        dots = read_only(position), read_only(own), f32(share)
        _gather(*dots, self._place, *self._cuts, nodes, *out)
        return out

    def links(self, scale: Floats) -> tuple[Floats, Floats]:
        """Across and down, each times the lesser `scale` of its nodes."""
        across, down = self.across.copy(), self.down.copy()
        across[:, 1:-1] *= np.minimum(scale[:, 1:], scale[:, :-1])
        down[1:-1] *= np.minimum(scale[1:], scale[:-1])
        return across, down

    def poisson(self, sink: Floats, scale: Floats | None = None) -> Poisson:
        across, down = (self.across, self.down) if scale is None else self.links(scale)
        return SmallPoisson(across, down, sink)

    def inflow(self, velocity: Floats, mass: Floats) -> Floats:
        """Into each node's room, which moves with its walls."""
        return _inflow(velocity, mass, self.wall_velocity, self.across, self.down)

    def slope(self, values: Floats, mass: Floats) -> Floats:
        """Along open links, and above all along those within the liquid."""
        return _slope(np.ascontiguousarray(values), mass, self.across, self.down)

    def blurred(self, values: Floats, passes: int) -> Floats:
        """Not through walls. Each pass adds a variance of 0.4."""
        return _blurred(values.copy(), self.room, self.across, self.down, passes)

    def curvature(self, inward: Floats) -> Floats:
        """Of the level lines that have that slope. They meet walls at right angles."""
        normal = inward / np.sqrt(inward[0] * inward[0] + inward[1] * inward[1] + f32(1e-4))
        flux = _inflow(normal, self.room, np.zeros_like(normal), self.across, self.down)
        return (flux / np.maximum(self.room, f32(0.25))).clip(-1, 1)

    def wall_contact(self) -> Floats:
        """The length of wall at each node."""
        across, down = self.across, self.down
        return np.hypot(across[:, 1:] - across[:, :-1], down[1:] - down[:-1])


@inlined
def _seen(cuts: Cuts, cell: int, j: int, i: int, x: float, y: float) -> int:
    walls, starts, entries = cuts
    seen = ALL
    for entry in range(starts[cell], starts[cell + 1]):
        k = entries[entry]
        ax, ay = walls[k, 0, 0] - x, walls[k, 0, 1] - y
        bx, by = walls[k, 1, 0] - x, walls[k, 1, 1] - y
        side = ax * by - ay * bx
        for corner in range(4):
            cx, cy = i + corner % 2 - x, j + corner // 2 - y
            a, b = ax * cy - ay * cx, cx * by - cy * bx
            if a * side >= 0 and b * side >= 0 and abs(a + b) > abs(side) > 0:
                seen &= ~(1 << corner)
    return seen


@inlined
def _weights(seen: int, u: float, v: float) -> Four:
    one = f32(1)
    a, b, c, d = (one - u) * (one - v), u * (one - v), (one - u) * v, u * v
    if seen == ALL:
        return a, b, c, d
    least = f32(1e-4)
    a, b = (a + least) * f32(seen & 1), (b + least) * f32(seen >> 1 & 1)
    c, d = (c + least) * f32(seen >> 2 & 1), (d + least) * f32(seen >> 3)
    scale = one / (a + b + c + d + f32(1e-20))
    return a * scale, b * scale, c * scale, d * scale


@inlined
def _located(
    position: Floats, dot: int, place: Floats, cuts: Cuts, nodes: Floats
) -> tuple[int, int, Four]:
    rows, columns = nodes.shape[0] - 1, nodes.shape[1] - 1
    x = min(max((position[dot, 0] - place[0]) * place[2], f32(0)), f32(columns))
    y = min(max((position[dot, 1] - place[1]) * place[3], f32(0)), f32(rows))
    i, j = min(int(x), columns - 1), min(int(y), rows - 1)
    seen = _seen(cuts, j * columns + i, j, i, x, y)
    return j, i, _weights(seen, x - f32(i), y - f32(j))


@kernel
def _measure(
    cuts: Cuts, motion: Segments, room: Floats, across: Floats, down: Floats, velocity: Floats
) -> None:
    """Solids have room and links too, but no liquid ever sees them."""
    (walls, starts, entries), columns = cuts, room.shape[1] - 1
    share = f32(1 / SAMPLES)
    nearest = np.full(room.shape, np.inf, np.float32)
    for j in range(room.shape[0] - 1):
        for i in range(columns):
            cell = j * columns + i
            if starts[cell + 1] == starts[cell]:
                for k in range(2):
                    room[j + k, i] += 0.25
                    room[j + k, i + 1] += 0.25
                    across[j + k, i + 1] += 0.5
                    down[j + 1, i + k] += 0.5
                continue
            for sample in range(SAMPLES):
                u, v = f32(sample + 0.5) * share, f32((sample * STRIDE + 2) % SAMPLES + 0.5) * share
                seen = _seen(cuts, cell, j, i, i + u, j + v)
                weights = _weights(seen, u, v)
                for corner in range(4):
                    room[j + corner // 2, i + corner % 2] += share * weights[corner]
                top, bottom = (1 - v) * (seen & 3 == 3), v * (seen & 12 == 12)
                left, right = (1 - u) * (seen & 5 == 5), u * (seen & 10 == 10)
                across[j, i + 1] += share * top / (top + bottom + 1e-20)
                across[j + 1, i + 1] += share * bottom / (top + bottom + 1e-20)
                down[j + 1, i] += share * left / (left + right + 1e-20)
                down[j + 1, i + 1] += share * right / (left + right + 1e-20)
            for entry in range(starts[cell], starts[cell + 1]):
                k = entries[entry]
                for corner in range(4):
                    y, x = j + corner // 2, i + corner % 2
                    dx, dy, along = foot(walls, k, x, y)
                    if dx * dx + dy * dy < min(nearest[y, x], 2):
                        nearest[y, x] = dx * dx + dy * dy
                        for axis in range(2):
                            a, b = motion[k, 0, axis], motion[k, 1, axis]
                            velocity[axis, y, x] = a + (b - a) * along


@threaded
def _spread(
    position: Floats,
    mass: Floats,
    vector: Floats,
    scalar: Floats,
    place: Floats,
    walls: Segments,
    starts: Ints,
    entries: Ints,
    sums: Floats,
) -> None:
    flat, row, count = sums.ravel(), 4 * sums.shape[2], len(position)
    for part in prange(len(sums)):
        nodes, first = sums[part], i64(part) * sums.shape[1] * row
        for dot in range(i64(part) * count // len(sums), (i64(part) + 1) * count // len(sums)):
            j, i, weights = _located(position, dot, place, (walls, starts, entries), nodes)
            m = mass[dot]
            values = m, m * vector[dot, 0], m * vector[dot, 1], m * scalar[dot]
            _hand_out(flat, first + j * row + 4 * i, row, weights, values)


@inlined
def _hand_out(flat: Floats, at: int, row: int, weights: Four, values: Four) -> None:
    for corner in range(4):
        node = at + corner // 2 * row + corner % 2 * 4
        for k in range(4):
            flat[np.uintp(node + k)] += weights[corner] * values[k]


@threaded
def _gather(
    position: Floats,
    own: Floats,
    share: float,
    place: Floats,
    walls: Segments,
    starts: Ints,
    entries: Ints,
    nodes: Floats,
    first: Floats,
    second: Floats,
) -> None:
    flat, row = nodes.ravel(), 4 * nodes.shape[1]
    for dot in prange(len(position)):
        j, i, weights = _located(position, dot, place, (walls, starts, entries), nodes)
        given = share * f32(weights[0] + weights[1] + weights[2] + weights[3] > 0.5)
        for axis in range(2):
            mixed = _mix(flat, j * row + 4 * i + axis, row, weights)
            first[dot, axis] = mixed - given * own[dot, axis]
            second[dot, axis] = _mix(flat, j * row + 4 * i + axis + 2, row, weights)


@inlined
def _mix(flat: Floats, at: int, row: int, w: Four) -> float:
    upper = w[0] * flat[np.uintp(at)] + w[1] * flat[np.uintp(at + 4)]
    return upper + w[2] * flat[np.uintp(at + row)] + w[3] * flat[np.uintp(at + row + 4)]


@kernel
def _inflow(velocity: Floats, mass: Floats, wall: Floats, across: Floats, down: Floats) -> Floats:
    out = np.zeros(mass.shape, np.float32)
    for axis, links in enumerate((across, down)):
        for j in range(axis, mass.shape[0]):
            for i in range(1 - axis, mass.shape[1]):
                y, x = j - axis, i - 1 + axis
                speed = velocity[axis, j, i] * mass[j, i] + velocity[axis, y, x] * mass[y, x]
                speed /= mass[j, i] + mass[y, x] + f32(1e-12)
                out[j, i] += links[j, i] * (speed - wall[axis, j, i])
                out[y, x] -= links[j, i] * (speed - wall[axis, y, x])
    return out


@kernel
def _slope(values: Floats, mass: Floats, across: Floats, down: Floats) -> Floats:
    rows, columns = mass.shape
    out = np.empty((2, rows, columns), np.float32)
    for axis, links in enumerate((across, down)):
        for j in range(rows):
            above, below = max(j - axis, 0), min(j + axis, rows - 1)
            for i in range(columns):
                left, right = max(i - 1 + axis, 0), min(i + 1 - axis, columns - 1)
                back = links[j, i] * (mass[above, left] + f32(1e-3))
                ahead = links[j + axis, i + 1 - axis] * (mass[below, right] + f32(1e-3))
                total = back * (values[j, i] - values[above, left])
                total += ahead * (values[below, right] - values[j, i])
                out[axis, j, i] = total / (back + ahead + f32(1e-12))
    return out


@kernel
def _blurred(values: Floats, room: Floats, across: Floats, down: Floats, passes: int) -> Floats:
    (rows, columns), spare = values.shape, np.empty(values.shape, np.float32)
    for _ in range(passes):
        for j in range(rows):
            above, below = max(j - 1, 0), min(j + 1, rows - 1)
            for i in range(columns):
                own, left, right = values[j, i], across[j, i], across[j, i + 1]
                flux = left * (values[j, max(i - 1, 0)] - own)
                flux += right * (values[j, min(i + 1, columns - 1)] - own)
                flux += down[j, i] * (values[above, i] - own)
                flux += down[j + 1, i] * (values[below, i] - own)
                total = left + right + down[j, i] + down[j + 1, i]
                spare[j, i] = own + flux / max(f32(5) * room[j, i], total, f32(1e-9))
        values, spare = spare, values
    return values
