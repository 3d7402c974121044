"""The ink as the SPH kernel sees it: the support `h`, and the pull `h**4 grad(W_h * d) / eta**2`.

Small faces read these at their corners. Each larger one has a grid of its own over its bounding
rectangle, so the mesh needn't be refined. Distances are plain ones in space, as between dots, so
the errors of that shortcut cancel at creases, rims and thin parts.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel, prange, threaded
from ..backend.simd import WIDTH, Lanes, bits, spread, sqrt, to_floats, to_ints, where
from ..backend.simd_memory import gather, gather4, interleave, load
from ..fields.kernel_table import WENDLAND, WENDLAND_SLOPE
from ..model.dots import Floats, Ints, Rows
from ..sph.blocks import MASS
from ..sph.neighbours import find_around
from ..sph.pressure import kernel_sum, slope_sum
from .geometry import APEX, BASE, HEIGHT, ORIGIN, X_AXIS, Y_AXIS
from .scaffold import Scaffold

NODE, ROUGH_NODE = 0.7, 1.0  # local spacings between a face's nodes; births hide the difference
LUMP_LEVELS = 5  # sizes of cube
LUMP = 0.3  # dots' worth of ink that may count as one point
HEADROOM, GROWTH = 1.15, 1.6  # of the search's reach: over a typical support, and at each retry
LARGEST = 6.0  # typical supports; only paper and the faintest ink would want more
SPAREST = 0.7  # of eta. Faint ink has shorter supports, which tie its few dots closer to it
CHUNK, SORTED = 2**14, 2**18  # nodes whose lists are held at once, and that are sorted at once
ROOMS = 320, 1280, 5120


class InkTable(NamedTuple):
    grids: Ints  # for each face: its first node, and its cells along and across; 0 if it has none
    nodes: Floats  # pull x, y and z, and h. The first are the mesh's vertices


class _Ink(NamedTuple):
    lumps: Floats  # rows of x, y, z and mass
    number: int
    eta: float
    typical: float  # support


def ink_table(
    scaffold: Scaffold, worth: Floats, eta: float, spacing: float, node: float
) -> InkTable:
    """`worth` is the dots' worth of ink at each of the scaffold's samples."""
    mesh, vertices = scaffold.geometry, scaffold.geometry.topology.vertices
    lumps, count = _lumped(scaffold.places(), scaffold.sharing, worth, LUMP)
    ink = _Ink(padded(lumps[:count].T), count, eta, eta * spacing)
    del lumps
    corners = np.zeros((len(mesh.points), 4), np.float32)
    corners[:, :3] = mesh.points
    _fill(corners, scaffold.in_order(corners, np.arange(len(corners))), ink, True)
    grids, count = _grids(mesh.planes, vertices, corners, node / eta, ink.typical)
    nodes = np.zeros((count, 4), np.float32)
    nodes[: len(corners)] = corners
    _place_nodes(mesh.planes, vertices, grids, nodes)
    for first in range(len(corners), count, SORTED):
        h = nodes[first : first + SORTED, 3]
        for rows, fit in ((np.flatnonzero(h > 0), False), (np.flatnonzero(h < 0), True)):
            _fill(nodes, scaffold.in_order(nodes, rows + first), ink, fit)
    return InkTable(grids, nodes)


def _fill(nodes: Floats, rows: Rows, ink: _Ink, fit: bool) -> None:
    """Replaces those nodes' places by their pull. Their `h` is given, unless it is to be `fit`."""
    now, masses = ink.lumps[:3], ink.lumps[3 - MASS :]
    kernel_shape = f32(ink.eta), f32(ink.typical)
    chunk = max(CHUNK, ink.number // 12)  # each search first bounds all the ink
    for first in range(0, len(rows), chunk):
        left, reach, least = rows[first : first + chunk], HEADROOM * ink.typical, 0.0
        while len(left):
            asking = padded(nodes.take(left, axis=0).T)
            if fit:
                asking[3] = reach
            x, y, z, h = asking
            near = find_around((x, y, z), h, (now[0], now[1], now[2]), ink.number, ROOMS)
            found = np.empty((asking.shape[1], 4), np.float32)
            _tabulate(asking, now, masses, *near, 2 * fit, f32(least), *kernel_shape, found)
            found = found[: len(left)]
            again = (found[:, 3] >= f32(reach)) & (fit and reach < LARGEST * ink.typical)
            nodes[left[~again]] = found[~again]
            left, reach, least = left[again], reach * GROWTH, reach


def padded(rows: np.ndarray) -> np.ndarray:
    """To whole blocks, with copies of the last column."""
    count = rows.shape[-1]
    out = np.empty((*rows.shape[:-1], -(-count // WIDTH) * WIDTH), rows.dtype)
    out[..., :count], out[..., count:] = rows, rows[..., -1:]
    return out


@inlined
def _least_support(planes: Floats, vertices: Ints, nodes: Floats, face: int) -> float:
    """Of a face's corners; 0 if the face is too large for them to speak for all of it."""
    h = min(nodes[vertices[face, 0], 3], nodes[vertices[face, 1], 3], nodes[vertices[face, 2], 3])
    return h if max(planes[face, BASE], abs(planes[face, APEX]), planes[face, HEIGHT]) < h else 0


@kernel
def _grids(
    planes: Floats, vertices: Ints, corners: Floats, share: float, typical: float
) -> tuple[Ints, int]:
    grids, count = np.zeros((len(planes), 3), np.int32), len(corners)
    for face in range(len(planes)):
        step = share * (_least_support(planes, vertices, corners, face) or typical)
        apex, height = planes[face, APEX], planes[face, HEIGHT]
        width = max(planes[face, BASE], apex) - min(apex, 0)
        if max(width, height) > 1.3 * step:
            along, across = math.ceil(width / step), math.ceil(height / step)
            grids[face, 0], grids[face, 1], grids[face, 2] = count, along, across
            count += (along + 1) * (across + 1)
    return grids, count


@kernel
def _place_nodes(planes: Floats, vertices: Ints, grids: Ints, nodes: Floats) -> None:
    """With the `h` of their face's corners; -1 if it is unknown, and 0 where no dot reads."""
    for face in range(len(planes)):
        plane, first, along, across = planes[face], grids[face, 0], grids[face, 1], grids[face, 2]
        if not along:
            continue
        base, apex, left = plane[BASE], plane[APEX], min(plane[APEX], 0)
        wide, least = (
            (max(base, apex) - left) / along,
            _least_support(planes, vertices, nodes, face),
        )
        a, b, c = nodes[vertices[face, 0]], nodes[vertices[face, 1]], nodes[vertices[face, 2]]
        for j in range(across + 1):
            below, above = max(j - 1.01, 0) / across, min(j + 1.01, across) / across
            low = min(apex * below, apex * above) - 1.01 * wide
            high = base + max((apex - base) * below, (apex - base) * above) + 1.01 * wide
            for i in range(along + 1):
                node, x, v = nodes[first + j * (along + 1) + i], left + i * wide, j / across
                if low <= x <= high:
                    h = a[3] + (b[3] - a[3]) * (x - v * apex) / base + (c[3] - a[3]) * v
                    node[3] = max(h, least / 2) if least else -1
                    for k in range(3):
                        way = x * plane[X_AXIS + k] + v * plane[HEIGHT] * plane[Y_AXIS + k]
                        node[k] = plane[ORIGIN + k] + way


@kernel
def _lumped(places: Floats, sharing: np.ndarray, worth: Floats, most: float) -> tuple[Floats, int]:
    """Rows of x, y, z and mass: the ink in each of the largest cubes that hold the `most`."""
    lumps, count, start = np.empty((len(worth), 4), np.float32), 0, 0
    while start < len(worth):
        end, tried, mass = start, start, 0.0
        for level in range(min(LUMP_LEVELS, sharing[start])):
            while tried < len(worth) and (tried == start or sharing[tried] <= level):
                mass, tried = mass + worth[tried], tried + 1
            if level and mass > most:
                break
            end = tried
        x = y = z = mass = 0.0
        for k in range(start, end):
            x, y = x + worth[k] * np.float64(places[k, 0]), y + worth[k] * np.float64(places[k, 1])
            z, mass = z + worth[k] * np.float64(places[k, 2]), mass + worth[k]
        if mass > 1e-6:
            lumps[count, 0], lumps[count, 1], lumps[count, 2] = x / mass, y / mass, z / mass
            lumps[count, 3], count = mass, count + 1
        start = end
    return lumps, count


@threaded
def _tabulate(
    asking: Floats,
    now: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    rounds: int,
    least: float,
    eta: float,
    typical: float,
    found: Floats,
) -> None:
    for block in prange(len(spans)):
        at, stride, span = i64(block) * WIDTH, asking.shape[1], (spans[block, 0], spans[block, 1])
        x, y, z = load(asking, at), load(asking, stride + at), load(asking, 2 * stride + at)
        h = reach = load(asking, 3 * stride + at)
        for _ in range(rounds):
            held = kernel_sum(now, rows, entries, span, x, y, z, 1 / h, spread(1e-9)) * WENDLAND
            wanted = eta * max(min(sqrt(typical / h), 1), SPAREST)
            h = max(min(h * wanted / sqrt(held), reach), least)
        push = slope_sum(now, rows, entries, span, x, y, z, h, h, False)
        scale = -WENDLAND_SLOPE / (eta * eta) / (h * h * h)
        interleave(found, 4 * at, (push[0] * scale, push[1] * scale, push[2] * scale, h))


@inlined
def grid_cell(
    grids: Ints, face: Lanes, u: Lanes, v: Lanes, base: Lanes, apex: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Its first node, the nodes in a row (1 on a face with no grid), and the place within it."""
    along, across = gather(grids, face * 3 + 1), gather(grids, face * 3 + 2)
    left = min(apex, 0)
    x = max(u * base + v * apex - left, 0) / (max(base, apex) - left) * to_floats(along)
    y = v * to_floats(across)
    i, j = min(to_ints(x), along - 1), min(to_ints(y), across - 1)
    first = gather(grids, face * 3) + j * (along + 1) + i
    return (
        first,
        along + 1,
        where(along > 0, x - to_floats(i), u),
        where(along > 0, y - to_floats(j), v),
    )


@inlined
def read_table(
    table: Floats, vertices: Ints, face: Lanes, first: Lanes, row: Lanes, x: Lanes, y: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a = b = c = d = spread(0)
    for k in range(4):
        share = (x if k & 1 else 1 - x) * (y if k & 2 else 1 - y)
        node = first + row * (k >> 1) + (k & 1)
        if bits(row < 2):
            own = 1 - x - y if k == 0 else x if k == 1 else y if k == 2 else spread(0)
            node = where(row < 2, gather(vertices, face * 3 + min(k, 2)), node)
            share = where(row < 2, own, share)
        seen = gather4(table, node * 4)
        a, b = a + seen[0] * share, b + seen[1] * share
        c, d = c + seen[2] * share, d + seen[3] * share
    return a, b, c, d
