"""Steps in a row on a surface: the flow and pressure give each dot a way, and it walks that way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..backend.jit import i64, inlined, prange, read_only, threaded
from ..backend.simd import WIDTH, Lanes, bits, floor, lowest_bit, magnitude, spread, sqrt, where
from ..backend.simd_memory import gather, gather2, gather4, item, load, prefetch, store
from ..backend.workspace import leftovers
from ..dynamics.vectors_3d import inner
from ..fields.flow import FASTEST as FASTEST_FLOW
from ..fields.kernel_table import WENDLAND_SLOPE
from ..model.dots import Floats, Ints
from ..model.particles import Particles, Shares
from ..model.work import Work
from ..numerics.hilbert_3d import sorted_along_curve
from ..sph.blocks import CARRIED, DRIFT_X, DRIFT_Y, MASS, MOBILITY, read, write
from ..sph.neighbours import find_around
from ..sph.pressure import FASTEST, Gains, slope_sum
from ..sph.relax import CRYSTAL_ROUNDS, LISTED, RELIST_TRAVEL
from ..sph.rows import REACH, gain_for
from .geometry import APEX, BASE, HEIGHT, ORIGIN, PLANE, X_AXIS, Y_AXIS, walk
from .ink_table import grid_cell, padded, read_table
from .lattice import NOWHERE, locate, sample_both
from .rows import SurfaceLining, line_up
from .target import SurfaceTarget

# After the rows that dots on the canvas have too. Drift and way lie in the face's plane.
U, V, WAY_X, WAY_Y, SUPPORT, PULL = range(CARRIED + 1, CARRIED + 7)
WITHIN = PULL + 3
CUBE = WITHIN + 3  # the lattice's cube that each dot was last in
LINED = CUBE + 3  # the force of rows, in the face's plane
ROWS = LINED + 2
BATCH = 8 * WIDTH  # dots whose cache misses overlap
ROOMS = 128, 384, 1024
NO_FIELD = np.empty((0, 4), np.float32)

ANNEALING = Gains(near=0.14, far=0.5, momentum=0.78)
CALMING = Gains(near=0.14, far=1.0, momentum=0.55)
# Far pressure changes slowly, so in flow every other step has it.
FLOWING = Gains(near=0.15, far=0.8, momentum=0.55), Gains(near=0.15, far=0.0, momentum=0.55)
MENDING = Gains(near=0.12, far=0.8, momentum=0.55)
SETTLING_ROUNDS = (2, 4, 8, 12, 12, 12, 12, 12)  # steps between sorts; dots move most at first
CALMING_STEPS = 12


class SurfaceAdvection(NamedTuple):
    """The flow during some steps."""

    field: Floats  # with a mean speed of 1
    travel: float  # pixels, in all
    share: Floats | None = None  # of that travel, for each dot


def settled(
    particles: Particles, target: SurfaceTarget, lining: SurfaceLining | None = None
) -> Work[Particles]:
    """Freshly seeded dots, at rest in the ink."""
    crystal = round(CRYSTAL_ROUNDS * max(2 * target.texture - 1, 0))
    for steps in SETTLING_ROUNDS + SETTLING_ROUNDS[-1:] * crystal:
        particles = yield from relax(particles, target, [ANNEALING] * steps, lining=lining)
    particles = yield from relax(particles, target, [CALMING] * CALMING_STEPS, lining=lining)
    return particles.but(drift=np.zeros_like(particles.drift))


def relax(
    particles: Particles,
    target: SurfaceTarget,
    steps: Sequence[Gains],
    mobility: Shares = 1.0,
    advection: SurfaceAdvection | None = None,
    lining: SurfaceLining | None = None,
    is_new: bool = False,
) -> Work[Particles]:
    """Moves `face` and `weights`. Positions are left to whoever knows the mesh's pose."""
    if not (count := len(particles)):
        return particles
    own, lattice, mesh = target.scaffold, target.lattice, target.geometry
    places = mesh.places(particles.face, particles.weights)
    order = padded(sorted_along_curve(places, own.origin, own.unit)[0])
    memory = leftovers((3 + ROWS, len(order)), np.float32)
    now, rows = memory[:3], memory[3:]
    face, cell = leftovers((2, len(order)), np.int32)
    share = 1.0 if not advection or advection.share is None else advection.share
    shares = (np.asarray(each, np.float32).ravel() for each in (mobility, share))
    columns = particles.face, particles.weights, particles.drift, particles.mass, *shares
    _lay_out(order, *map(read_only, columns), face, rows)
    surface = mesh.planes, mesh.topology.across, mesh.topology.vertices, mesh.topology.part
    fields = *(target.rough_table if is_new else target.table), lattice.frame, lattice.index
    flow, travel = advection[:2] if advection else (NO_FIELD, 0.0)
    lists = max(math.ceil(abs(travel) / target.spacing / RELIST_TRAVEL), 1)
    spot, wanted = leftovers((2, len(order)), np.int32), None
    _walk(now, rows, face, cell, spot, *surface, *fields, True)
    for step, gains in enumerate(steps):
        yield
        if step % math.ceil(len(steps) / lists) == 0:
            axes = now[0], now[1], now[2]
            reach = rows[SUPPORT] * np.float32(LISTED if advection else 1)
            near = find_around(axes, reach, axes, count, ROOMS)
        yield
        far = NO_FIELD
        if gains.far:
            held = lattice.on_nodes(lattice.splat(cell, rows[WITHIN:CUBE], rows[MASS, :count]))
            wanted = target.far.wanted(held) if wanted is None else wanted
            far = target.far.displacement(held - wanted)
        yield
        if lining:
            rows[LINED:] = 0
            dots = face, cell, rows[WITHIN:CUBE], rows[LINED:], rows[SUPPORT]
            force = lining[:2], gain_for(lining.amount), np.float32(REACH / target.eta)
            line_up(now, rows, *dots, *near, mesh.planes, lattice.nodes, *force)
        pace = target.eta, travel / len(steps), *map(float, gains[:3])
        _push(
            now, rows, face, cell, *near, mesh.planes, lattice.nodes, far, flow, *pace, bool(lining)
        )
        _walk(now, rows, face, cell, spot, *surface, *fields, step + 1 < len(steps))
    faces, weights, drift = map(np.empty_like, (particles.face, particles.weights, particles.drift))
    _put_back(order, face, rows, faces, weights, drift)
    return particles.but(face=faces, weights=weights, drift=drift)


@threaded
def _lay_out(
    order: Ints,
    faces: Ints,
    weights: Floats,
    drift: Floats,
    mass: Floats,
    mobility: Floats,
    carried: Floats,
    face: Ints,
    rows: Floats,
) -> None:
    for block in prange(len(order) // WIDTH):
        at = i64(block) * WIDTH
        dot = load(order, at)
        store(face, at, gather(faces, dot))
        place, motion = gather2(weights, dot * 2), gather2(drift, dot * 2)
        for axis in range(2):
            write(rows, U + axis, at, place[axis])
            write(rows, DRIFT_X + axis, at, motion[axis])
            write(rows, WAY_X + axis, at, spread(0))
        for axis in range(3):
            write(rows, WITHIN + axis, at, spread(0))
            write(rows, CUBE + axis, at, spread(NOWHERE))
        write(rows, MASS, at, gather(mass, dot))
        write(rows, MOBILITY, at, gather(mobility, min(dot, len(mobility) - 1)))
        write(rows, CARRIED, at, gather(carried, min(dot, len(carried) - 1)))


@threaded
def _put_back(
    order: Ints, face: Ints, rows: Floats, faces: Ints, weights: Floats, drift: Floats
) -> None:
    for k in prange(len(faces)):
        dot = np.uint32(order[k])
        faces[dot], weights[dot, 0], weights[dot, 1] = face[k], rows[U, k], rows[V, k]
        drift[dot, 0], drift[dot, 1] = rows[DRIFT_X, k], rows[DRIFT_Y, k]


@inlined
def _axis(planes: Floats, face: Lanes, which: int) -> tuple[Lanes, Lanes, Lanes]:
    return gather4(planes, face * PLANE + which)[:3]


@threaded
def _push(
    now: Floats,
    rows: Floats,
    face: Ints,
    cell: Ints,
    entries: Ints,
    spans: np.ndarray,
    planes: Floats,
    nodes: Ints,
    far: Floats,
    flow: Floats,
    eta: float,
    travel: float,
    near_gain: float,
    far_gain: float,
    momentum: float,
    is_lined: bool,
) -> None:
    for block in prange(len(spans)):
        at, span = i64(block) * WIDTH, (spans[block, 0], spans[block, 1])
        h, x, y, z = read(rows, SUPPORT, at), read(now, 0, at), read(now, 1, at), read(now, 2, at)
        along, across = _axis(planes, load(face, at), X_AXIS), _axis(planes, load(face, at), Y_AXIS)
        near = slope_sum(now, rows, entries, span, x, y, z, h, h, False)
        scale = WENDLAND_SLOPE / (eta * eta) / (h * h * h)
        x, y, z = read(rows, WITHIN, at), read(rows, WITHIN + 1, at), read(rows, WITHIN + 2, at)
        distant, stream = sample_both(far, flow, nodes, load(cell, at), x, y, z)
        pull = read(rows, PULL, at), read(rows, PULL + 1, at), read(rows, PULL + 2, at)
        dx = (inner(near, along) * scale + inner(pull, along)) * near_gain
        dy = (inner(near, across) * scale + inner(pull, across)) * near_gain
        if is_lined:
            dx, dy = (
                dx + read(rows, LINED, at) * near_gain,
                dy + read(rows, LINED + 1, at) * near_gain,
            )
        dx += read(rows, DRIFT_X, at) * momentum + inner(distant, along) * far_gain
        dy += read(rows, DRIFT_Y, at) * momentum + inner(distant, across) * far_gain
        share = min(h * (FASTEST / eta) / sqrt(dx * dx + dy * dy + 1e-30), 1)
        write(rows, DRIFT_X, at, dx * share)
        write(rows, DRIFT_Y, at, dy * share)
        share *= read(rows, MOBILITY, at)
        dx, dy = dx * share, dy * share
        if len(flow):
            u, v = 0 - inner(stream[:3], across), inner(stream[:3], along)
            slowness = max(stream[3], sqrt(u * u + v * v) / FASTEST_FLOW)
            way = read(rows, CARRIED, at) * travel / slowness
            dx, dy = dx + u * way, dy + v * way
        write(rows, WAY_X, at, dx)
        write(rows, WAY_Y, at, dy)


@threaded
def _walk(
    now: Floats,
    rows: Floats,
    face: Ints,
    cell: Ints,
    spot: Ints,
    planes: Floats,
    across: Ints,
    vertices: Ints,
    part: Ints,
    grids: Ints,
    table: Floats,
    frame: Floats,
    index: np.ndarray,
    goes_on: bool,
) -> None:
    """If it `goes_on`, each dot then reads the ink where it has arrived, and finds its cell."""
    for batch in prange(-(-len(face) // BATCH)):
        blocks = range(i64(batch) * BATCH, min((i64(batch) + 1) * BATCH, len(face)), WIDTH)
        for at in blocks:
            _walk_block(rows, face, planes, across, at)
            if goes_on:
                _arrive(now, rows, face, spot, planes, grids, table, at)
        for at in blocks:  # by when the table's nodes have been fetched
            if goes_on:
                _find_cells(now, rows, face, cell, part, frame, index, at)
                _read_ink(rows, face, spot, vertices, table, at)


@inlined
def _arrive(
    now: Floats,
    rows: Floats,
    face: Ints,
    spot: Any,
    planes: Floats,
    grids: Ints,
    table: Floats,
    at: int,
) -> None:
    """Until the next push, the way's rows hold each dot's place in its cell of the ink table."""
    here, u, v = load(face, at), read(rows, U, at), read(rows, V, at)
    origin = gather4(planes, here * PLANE + ORIGIN)
    along, up = gather4(planes, here * PLANE + X_AXIS), gather4(planes, here * PLANE + Y_AXIS)
    base, apex, height = origin[BASE], along[APEX - X_AXIS], up[HEIGHT - Y_AXIS]
    for k in range(3):
        write(now, k, at, origin[k] + along[k] * (u * base + v * apex) + up[k] * (v * height))
    first, row, x, y = grid_cell(grids, here, u, v, base, apex)
    prefetch(table, first * 4 + 4)
    prefetch(table, (first + row) * 4 + 4)
    write(spot, 0, at, first)
    write(spot, 1, at, row)
    write(rows, WAY_X, at, x)
    write(rows, WAY_Y, at, y)


@inlined
def _read_ink(rows: Floats, face: Ints, spot: Any, vertices: Ints, table: Floats, at: int) -> None:
    x, y = read(rows, WAY_X, at), read(rows, WAY_Y, at)
    seen = read_table(table, vertices, load(face, at), read(spot, 0, at), read(spot, 1, at), x, y)
    for k in range(3):
        write(rows, PULL + k, at, seen[k])
    # A resting dot needs no neighbours.
    write(rows, SUPPORT, at, where(read(rows, MOBILITY, at) > 0, max(seen[3], 1e-3), 1e-3))


@inlined
def _walk_block(rows: Floats, face: Ints, planes: Floats, across: Ints, at: int) -> None:
    """Most dots stay on their faces. The others go one by one."""
    first = load(face, at) * PLANE
    base, apex = gather(planes, first + BASE), gather(planes, first + APEX)
    u, v, dv = read(rows, U, at), read(rows, V, at), read(rows, WAY_Y, at)
    dv /= gather(planes, first + HEIGHT)
    du = (read(rows, WAY_X, at) - dv * apex) / base
    leaves = min(min(u + du, v + dv), 1 - (u + du) - (v + dv)) < 0
    write(rows, U, at, where(leaves, u, u + du))
    write(rows, V, at, where(leaves, v, v + dv))
    lanes = bits(leaves)
    while lanes:
        dot, lanes = np.uint32(at + lowest_bit(lanes)), lanes & lanes - 1
        way, drift = (rows[WAY_X, dot], rows[WAY_Y, dot]), (rows[DRIFT_X, dot], rows[DRIFT_Y, dot])
        face[dot], (rows[U, dot], rows[V, dot]), (rows[DRIFT_X, dot], rows[DRIFT_Y, dot]) = walk(
            planes, across, i64(face[dot]), (rows[U, dot], rows[V, dot]), way, drift
        )


@inlined
def _find_cells(
    now: Floats,
    rows: Floats,
    face: Ints,
    cell: Ints,
    part: Ints,
    frame: Floats,
    index: np.ndarray,
    at: int,
) -> None:
    """Only a dot in another cube is looked up, as is one whose cube has no cell of its own."""
    lanes = 0
    for k in range(3):
        steps = (read(now, k, at) - frame[k]) * frame[3]
        lanes |= bits(magnitude(floor(steps) - read(rows, CUBE + k, at)) > 0)
        write(rows, CUBE + k, at, floor(steps))
        write(rows, WITHIN + k, at, steps - floor(steps))
    while lanes:
        dot, lanes = at + lowest_bit(lanes), lanes & lanes - 1
        place = item(now, dot), item(now, len(face) + dot), item(now, 2 * len(face) + dot)
        found, within = locate(frame, index, item(part, item(face, dot)), place)
        cell[np.uint32(dot)] = found
        for k in range(3):
            if within[k] != rows[WITHIN + k, np.uint32(dot)]:
                rows[WITHIN + k, np.uint32(dot)], rows[CUBE, np.uint32(dot)] = within[k], NOWHERE
