"""The ink as the SPH kernel sees it, tabulated in a quadtree of tiles.

Each node holds the support `h` at which the kernel covers `eta**2` dots' worth of ink, the ink's
pull `h**4 grad(W_h * d) / eta**2`, and how full the kernel really is. Tiles are fine only where
the dots are dense, so time and memory follow the count and not the canvas.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..backend.jit import f32, i64, inlined, prange, threaded
from ..backend.simd import (
    NOTHING,
    WIDTH,
    Lanes,
    bits,
    floor,
    greatest,
    lane_numbers,
    spread,
    sqrt,
    to_floats,
    to_ints,
    where,
)
from ..backend.simd_memory import blend4, gather, interleave, item, load, prefetch, store
from ..backend.workspace import leftovers
from ..image.density import Density
from ..model.dots import Floats, Ints
from ..numerics.resample import NO_BLUR, filter_block, weights

CELLS = WIDTH - 1  # along a tile; neighbouring tiles share their edge nodes
CHANNELS = 4
LINE = WIDTH * CHANNELS
TILE_SIZE = WIDTH * LINE
MARGIN = 7  # nodes of ink around a tile
PATCH = 2 * WIDTH
DEPTH_BITS = 5
NEWTON_STEPS = 4
WENDLAND = 7 / math.pi  # W h^2 = WENDLAND t^4 (5 - 4 t), with t = 1 - r / h
WENDLAND_SLOPE = 20 * WENDLAND  # |grad W| h^4 = WENDLAND_SLOPE t^3 r
SMALLEST_SUPPORT = 4.0  # in a tile's cells; the tile serves up to twice that
# Steps read the field faster than memory can bring it, so it is kept in 16 bits: these many units
# to one of the tile's own cells, and to a full kernel.
PER_CELL, PER_FILL = 256.0, 4096.0
LARGEST = 32767

Nodes = NDArray[np.int16]


class KernelTable(NamedTuple):
    nodes: Nodes  # tiles x 16 x 16 x (h, pull x, pull y, fill)
    leaves: Ints  # by dot size and finest tile's place: the tile that serves it, then its depth
    per_cell: np.float32  # finest cells in a pixel


def kernel_table(density: Density, eta: float, levels: int = 0) -> KernelTable:
    """The field for dots of mass 1, 2, 4 and so on, up to `2 ** levels`."""
    finest = 0.98 * eta * density.finest_spacing / SMALLEST_SUPPORT
    tiles: list[Nodes] = []
    leaves = [_grow_tree(density, finest, eta**2 * 2**level, tiles) for level in range(levels + 1)]
    nodes = np.concatenate(tiles, out=leftovers((sum(map(len, tiles)), TILE_SIZE), np.int16))
    return KernelTable(nodes, np.stack(leaves), f32(1 / finest))


def _grow_tree(density: Density, finest: float, held: float, tiles: list[Nodes]) -> Ints:
    """Append to `tiles`, from coarse to fine, for a kernel that holds `held` dots."""
    width, height = (1.0001 * length for length in density.size)  # the far border is inside too
    top = max(math.ceil(math.log2(max(width, height) / (CELLS * finest))), 0)
    leaves, wanted = np.zeros((1, 1), np.int32), np.ones((1, 1), np.bool_)
    coarser = np.zeros((1, TILE_SIZE), np.int16)
    for depth in range(top, -1, -1):
        cell, first = finest * 2**depth, sum(map(len, tiles))
        shape = math.ceil(height / (CELLS * cell)), math.ceil(width / (CELLS * cell))
        leaves = np.ascontiguousarray(leaves.repeat(2, 0).repeat(2, 1)[: shape[0], : shape[1]])
        rows, columns = np.nonzero(wanted[: shape[0], : shape[1]])
        wanted = np.zeros((2 * shape[0], 2 * shape[1]), np.bool_)
        if not len(rows):
            continue
        ink = density.at_scale(cell)
        axes: list[np.ndarray] = []
        for count, pixels, length in zip(shape, ink.shape, density.size[::-1], strict=True):
            step = cell * pixels / length
            origins = (step * (CELLS * block - MARGIN) for block in range(count + 1))
            axes += weights(pixels, tuple(origins), step, step, NO_BLUR)
        parents = (leaves[rows, columns] >> DEPTH_BITS) - (first - len(coarser))
        places = np.stack([rows, columns, np.where(depth < top, parents, -1)], axis=1)
        needed = np.zeros((shape[0] + 1, shape[1] + 1), np.bool_)
        for below, beside in np.ndindex(2, 2):
            needed[rows + below, columns + beside] = True
        slots = np.where(needed, needed.cumsum().reshape(needed.shape) - 1, -1)
        blocks = leftovers((int(needed.sum()) * WIDTH, WIDTH), np.float32)
        nodes = leftovers((len(rows), TILE_SIZE), np.int16)
        worth = cell**2 / (density.dot_area * held)
        _fill_tiles(ink, *axes, slots, blocks, places, coarser, worth, nodes, wanted)
        leaves[rows, columns] = (first + np.arange(len(rows))) << DEPTH_BITS | depth
        tiles.append(coarser := nodes)
    return leaves


@inlined
def sample_ink(
    nodes: Nodes, leaves: Ints, per_cell: float, x: Lanes, y: Lanes, level: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Support, pull and fill at places on the canvas."""
    tile, u, v, zoom = _locate(leaves, per_cell, x, y, level)
    at, u, v = _corner(tile, u, v)
    h, pull_x, pull_y, fill = blend4(nodes, at, u, v, LINE)
    unit = zoom * (1 / (per_cell * PER_CELL))
    return h * unit, pull_x * unit, pull_y * unit, fill * (1 / PER_FILL)


@inlined
def prefetch_ink(
    nodes: Nodes, leaves: Ints, per_cell: float, x: Lanes, y: Lanes, level: Lanes
) -> None:
    tile, u, v, _ = _locate(leaves, per_cell, x, y, level)
    at = _corner(tile, u, v)[0]
    prefetch(nodes, at)
    prefetch(nodes, at + LINE)


@inlined
def _locate(
    leaves: Ints, per_cell: float, x: Lanes, y: Lanes, level: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Where the tile starts, the place in its cells, and their size in finest cells."""
    x, y = x * per_cell, y * per_cell
    column, row = to_ints(x * (1 / CELLS)), to_ints(y * (1 / CELLS))
    leaf = gather(leaves, (level * leaves.shape[1] + row) * leaves.shape[2] + column)
    depth = leaf & (2**DEPTH_BITS - 1)
    zoom = to_floats(1 << depth)
    shrink = 1 / zoom
    u = x * shrink - to_floats(column >> depth) * CELLS
    v = y * shrink - to_floats(row >> depth) * CELLS
    return (leaf >> DEPTH_BITS) * TILE_SIZE, u, v, zoom


@inlined
def _corner(tile: Lanes, u: Lanes, v: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    i, j = min(to_ints(u), CELLS - 1), min(to_ints(v), CELLS - 1)
    return tile + j * LINE + i * CHANNELS, u - to_floats(i), v - to_floats(j)


@threaded
def _fill_tiles(
    ink: Floats,
    top: Ints,
    down: Floats,
    left: Ints,
    across: Floats,
    slots: np.ndarray,
    blocks: Floats,
    places: np.ndarray,
    coarser: Nodes,
    worth: float,
    nodes: Nodes,
    refine: np.ndarray,
) -> None:
    """A tile and its margin span four blocks of filtered ink, which its neighbours share."""
    batches = min(len(nodes), 64)
    for batch in prange(batches):
        for k in range(i64(batch), slots.size, batches):
            j, i = k // slots.shape[1], k % slots.shape[1]
            if slots[j, i] >= 0:
                filter_block(
                    ink, top[j], down[j], left[i], across[i], blocks, slots[j, i] * WIDTH**2
                )
    for batch in prange(batches):
        patch, rings = (
            np.empty((PATCH, PATCH), np.float32),
            np.empty((3 * len(RADII), WIDTH), np.float32),
        )
        exact = np.zeros((CHANNELS * WIDTH + 2, WIDTH), np.float32)
        for tile in range(i64(batch), len(nodes), batches):
            row, column, parent = places[tile, 0], places[tile, 1], places[tile, 2]
            _assemble(blocks, slots, row, column, patch)
            _solve_tile(patch, rings, worth, row, column, exact, refine)
            _write_tile(exact, coarser, parent, row, column, nodes[tile])


@inlined
def _assemble(blocks: Floats, slots: np.ndarray, row: int, column: int, patch: Floats) -> None:
    for part in range(4):
        j, i = part // 2, part % 2
        first, corner = slots[row + j, column + i] * WIDTH, (j * PATCH + i) * CELLS
        for line in range(WIDTH):
            store(patch, corner + line * PATCH, load(blocks, (first + line) * WIDTH))


@inlined
def _solve_tile(
    patch: Floats,
    rings: Floats,
    worth: float,
    row: int,
    column: int,
    exact: Floats,
    refine: np.ndarray,
) -> None:
    for line in range(WIDTH):
        node = _solve_line(patch, (line + MARGIN) * PATCH + MARGIN, rings, worth)
        for channel in range(CHANNELS):
            store(exact, (1 + channel * WIDTH + line) * WIDTH, node[channel])
        too_coarse = bits(node[0] < 1.0001 * SMALLEST_SUPPORT)
        for half in range(2):  # both halves of a tile lean on its two middle nodes
            if too_coarse >> 7 * half & 511:
                refine[2 * row + (line > 8), 2 * column + half] = True
                refine[2 * row + (line > 6), 2 * column + half] = True


@inlined
def _write_tile(
    exact: Floats, coarser: Nodes, parent: int, row: int, column: int, nodes: Nodes
) -> None:
    """Where the kernel is too wide for this tile, its parent's answer stands."""
    lane = to_floats(lane_numbers())
    for line in range(WIDTH):
        h, pull_x = _sharpened(exact, 0, line) * PER_CELL, _sharpened(exact, 1, line) * PER_CELL
        pull_y, fill = _sharpened(exact, 2, line) * PER_CELL, _sharpened(exact, 3, line) * PER_FILL
        too_wide = load(exact, (1 + line) * WIDTH) > 1.999 * SMALLEST_SUPPORT
        if parent >= 0 and bits(too_wide):
            u, v = (lane + column % 2 * CELLS) * 0.5, spread((line + row % 2 * CELLS) * 0.5)
            at, u, v = _corner(to_ints(spread(0)) + parent * TILE_SIZE, u, v)
            wide = blend4(coarser, at, u, v, LINE)
            h, pull_x = where(too_wide, 2 * wide[0], h), where(too_wide, 2 * wide[1], pull_x)
            pull_y, fill = where(too_wide, 2 * wide[2], pull_y), where(too_wide, wide[3], fill)
        node = _whole(max(h, PER_CELL)), _whole(pull_x), _whole(pull_y), _whole(max(fill, 1))
        interleave(nodes, line * LINE, node)


@inlined
def _whole(value: Lanes) -> Lanes:
    return floor(min(max(value, -LARGEST), LARGEST) + 0.5)


@inlined
def _sharpened(exact: Floats, channel: int, line: int) -> Lanes:
    """Cancels the mean error of bilinear interpolation, which would leak dots over sharp edges."""
    at = (1 + channel * WIDTH + line) * WIDTH
    value, lane = load(exact, at), lane_numbers()
    bend = load(exact, at - 1) + load(exact, at + 1) - 2 * value
    bend = where((lane > 0) & (lane < CELLS), bend, 0)
    if 0 < line < CELLS:
        bend += load(exact, at - WIDTH) + load(exact, at + WIDTH) - 2 * value
    return value - bend * (1 / 12)


# Offsets in an eighth of the kernel, nearest first. Each stands for its mirror images too.
_EIGHTH = [(j, i) for j in range(MARGIN + 1) for i in range(j + 1) if math.hypot(j, i) < 7.7]
RINGS = np.array(sorted(_EIGHTH, key=lambda offset: math.hypot(*offset)), np.int64)
RADII = np.hypot(*RINGS.T).astype(np.float32)
SHARES = np.array([1 / 8 if not j else 1 / 2 if i in (0, j) else 1 for j, i in RINGS], np.float32)


@inlined
def _solve_line(
    patch: Floats, centre: int, rings: Floats, worth: float
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Newton's method on the root of the fill, which is linear in `h` where the ink is even."""
    nearby = spread(0)
    for ring in range(3):
        nearby += _sum_ring(patch, centre, ring, rings)
    h = sqrt(f32(9 / worth) / max(nearby, 1e-9))  # right where the ink is even
    h, fill, summed = min(max(h, SMALLEST_SUPPORT), 2 * SMALLEST_SUPPORT), spread(0), 3
    for step in range(NEWTON_STEPS + 1):
        reach = greatest(h)
        while summed < len(RADII) and item(RADII, summed) < reach:
            _sum_ring(patch, centre, summed, rings)
            summed += 1
        fill, slope, inverse = spread(0), spread(0), 1 / h
        for ring in range(summed):
            q = inverse * item(RADII, ring)
            t = max(1 - q, NOTHING)
            cubed = t * t * (t * load(rings, 3 * ring * WIDTH))
            fill += cubed * (t * (1 + 4 * q))
            slope += cubed * (q * q)
        fill, slope = max(fill * (WENDLAND * worth), 1e-6), slope * (WENDLAND * worth)
        better = h * (1 + (sqrt(fill) - fill) / max(10 * slope, 1e-9))
        better = min(max(better, SMALLEST_SUPPORT), 2 * SMALLEST_SUPPORT)
        if step == NEWTON_STEPS or greatest((better - h) * (better - h)) < 1e-3:
            break
        h = better

    pull_x = pull_y = spread(0)
    inverse = 1 / h
    for ring in range(summed):
        t = max(1 - inverse * item(RADII, ring), NOTHING)
        pull_x += t * t * t * load(rings, (3 * ring + 1) * WIDTH)
        pull_y += t * t * t * load(rings, (3 * ring + 2) * WIDTH)
    return h, pull_x * (WENDLAND_SLOPE * worth), pull_y * (WENDLAND_SLOPE * worth), fill


@inlined
def _sum_ring(patch: Floats, centre: int, ring: int, rings: Floats) -> Lanes:
    """The ink on a ring. It is stored too, with its moments along x and y."""
    held = along_x = along_y = spread(0)
    for flipped in range(2):
        j, i = item(RINGS, 2 * ring + flipped), item(RINGS, 2 * ring + 1 - flipped)
        below, above = centre + j * PATCH, centre - j * PATCH
        a, b = load(patch, below + i), load(patch, below - i)
        c, d = load(patch, above + i), load(patch, above - i)
        held += (a + b) + (c + d)
        along_x += ((a - d) + (c - b)) * i
        along_y += ((a - d) - (c - b)) * j
    share = item(SHARES, ring)
    store(rings, 3 * ring * WIDTH, held * share)
    store(rings, (3 * ring + 1) * WIDTH, along_x * share)
    store(rings, (3 * ring + 2) * WIDTH, along_y * share)
    return held * share
