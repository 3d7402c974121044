"""The default method's forces: SPH pressure against the ink as a fluid of negative mass.

    a_i = -sum_j m_j (c_i + c_j) / 2 grad W_ij + (1 + c_i) / 2 grad(W * d)
    c_i = clamp(1 + B (ratio_i ** 2 - 1) / 2, 1/4, 2),  ratio_i = sum_j m_j W_ij / (W * d)

`W` is Wendland's C2 kernel at the dot's own support. The two terms cancel when dots match ink.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, threaded
from ..backend.simd import NOTHING, WIDTH, Lanes, rough_sqrt, spread, to_floats, to_ints, where
from ..backend.simd_memory import item
from ..fields.kernel_table import (
    WENDLAND,
    WENDLAND_SLOPE,
    KernelTable,
    Nodes,
    prefetch_ink,
    sample_ink,
)
from ..model.dots import Floats, Ints
from ..numerics.grids import sample_vectors
from .blocks import (
    DRIFT_X,
    DRIFT_Y,
    FILL,
    LEVEL,
    MASS,
    MOBILITY,
    PRESSURE,
    PULL_X,
    PULL_Y,
    SUPPORT,
    Blocks,
    move,
    moved,
    read,
    within,
    write,
)
from .neighbours import Neighbours, images, mirrored

SELF_BIAS = 1.011  # summed over true density, for evenly spaced dots
AHEAD = 6  # blocks, whose ink is already being fetched
FASTEST, LONGEST_CORRECTION = 0.4, 1.0  # local spacings a step
LASTING = 0.7  # of a correction, which goes into the drift, as the next step will need it again
NO_FAR = np.zeros((2, 2, 2), np.float32)


class Gains(NamedTuple):
    near: float  # of the SPH forces
    far: float  # of far pressure
    momentum: float  # the share of a step's drift that the next one keeps
    stiffness: float = 0.0  # Tait's B. At 0 only the background pressure acts, for half the work
    touch: float = 0.0  # local spacings, within which dots push harder; see `slope_sum`
    correction: float = 0.0  # of far pressure, measured and applied after the step


def read_ink(blocks: Blocks, field: KernelTable) -> None:
    """A loop of its own, so that its cache misses overlap."""
    _read_ink(blocks.now, blocks.rows, *field)


def tait(blocks: Blocks, near: Neighbours, eta: float, stiffness: float) -> None:
    """Set the pressure row, after `read_ink`."""
    _tait(blocks.now, blocks.rows, *near, blocks.bounds, eta, stiffness)


def press(blocks: Blocks, near: Neighbours, eta: float, far: Floats, gains: Gains) -> None:
    """One step, after `read_ink` and, with any stiffness, after the pressure row is set."""
    size = blocks.bounds
    _step(
        blocks.now,
        blocks.then,
        blocks.rows,
        *near,
        far,
        size,
        eta,
        *map(float, gains[:3]),
        gains.stiffness > 0,
        f32(1 - gains.touch / eta if gains.touch else 0),
    )
    blocks.swap()


def correct(blocks: Blocks, eta: float, far: Floats, gain: float) -> None:
    """After a step, by far pressure alone."""
    _correct(blocks.now, blocks.rows, far, blocks.bounds, f32(LONGEST_CORRECTION / eta), f32(gain))


def weigh(blocks: Blocks, near: Neighbours) -> None:
    """Set the fill row to the dots that each kernel holds, counted in dots of its own size."""
    _weigh(blocks.now, blocks.rows, *near, blocks.bounds)


@threaded
def _weigh(
    now: Floats, rows: Floats, entries: Ints, spans: np.ndarray, size: tuple[float, float]
) -> None:
    for block in prange(len(spans)):
        at = i64(block) * WIDTH
        held = held_mass(now, rows, entries, spans, at, read(rows, SUPPORT, at), size)
        write(rows, FILL, at, held / nominal_mass(rows, at))


@threaded
def _read_ink(now: Floats, rows: Floats, nodes: Nodes, leaves: Ints, per_cell: float) -> None:
    for block in prange(now.shape[1] // WIDTH):
        at = i64(block) * WIDTH
        soon = min(at + AHEAD * WIDTH, now.shape[1] - WIDTH)
        level = to_ints(read(rows, LEVEL, soon))
        prefetch_ink(nodes, leaves, per_cell, read(now, 0, soon), read(now, 1, soon), level)
        level = to_ints(read(rows, LEVEL, at))
        seen = sample_ink(nodes, leaves, per_cell, read(now, 0, at), read(now, 1, at), level)
        # A resting dot needs no neighbours.
        write(rows, SUPPORT, at, where(read(rows, MOBILITY, at) > 0, seen[0], 1e-6))
        for channel in range(1, 4):
            write(rows, SUPPORT + channel, at, seen[channel])


@threaded
def _tait(
    now: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    size: tuple[float, float],
    eta: float,
    stiffness: float,
) -> None:
    for block in prange(len(spans)):
        at = i64(block) * WIDTH
        rest = read(rows, FILL, at) * nominal_mass(rows, at) * (eta * eta * SELF_BIAS)
        ratio = held_mass(now, rows, entries, spans, at, read(rows, SUPPORT, at), size) / rest
        pressure = min(max(1 + (ratio * ratio - 1) * (stiffness / 2), 0.25), 2)
        write(rows, PRESSURE, at, where(read(rows, MOBILITY, at) > 0, pressure, 1))


@threaded
def _step(
    now: Floats,
    then: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    far: Floats,
    size: tuple[float, float],
    eta: float,
    near_gain: float,
    far_gain: float,
    momentum: float,
    varies: bool,
    core: float,
) -> None:
    per_x, per_y = (far.shape[1] - 1) / size[0], (far.shape[0] - 1) / size[1]
    for block in prange(len(spans)):
        at = i64(block) * WIDTH
        far_x = far_y = spread(0)
        if far_gain:
            far_x, far_y = sample_vectors(far, read(now, 0, at) * per_x, read(now, 1, at) * per_y)
        h, pull = read(rows, SUPPORT, at), (1 + read(rows, PRESSURE, at)) * (near_gain / 2)
        push_x, push_y = repulsion(now, rows, entries, spans, at, h, size, varies, core)
        push = near_gain / (eta * eta) / nominal_mass(rows, at)
        dx = read(rows, DRIFT_X, at) * momentum + read(rows, PULL_X, at) * pull + far_x * far_gain
        dy = read(rows, DRIFT_Y, at) * momentum + read(rows, PULL_Y, at) * pull + far_y * far_gain
        move(
            now, then, rows, at, (dx + push_x * push, dy + push_y * push), h * (FASTEST / eta), size
        )


@threaded
def _correct(
    now: Floats, rows: Floats, far: Floats, size: tuple[float, float], most: float, gain: float
) -> None:
    per_x, per_y = (far.shape[1] - 1) / size[0], (far.shape[0] - 1) / size[1]
    for block in prange(now.shape[1] // WIDTH):
        at = i64(block) * WIDTH
        way = sample_vectors(far, read(now, 0, at) * per_x, read(now, 1, at) * per_y)
        share = within(way, read(rows, SUPPORT, at) * most) * gain
        for axis in range(2):
            kept = read(rows, DRIFT_X + axis, at) + way[axis] * share * LASTING
            write(rows, DRIFT_X + axis, at, kept)
            write(now, axis, at, moved(now, rows, axis, at, way[axis] * share, size))


@inlined
def nominal_mass(rows: Floats, at: int) -> Lanes:
    return to_floats(1 << to_ints(read(rows, LEVEL, at)))


@inlined
def distance(dx: Lanes, dy: Lanes) -> Lanes:
    return rough_sqrt(dx * dx + 1e-20 + dy * dy)


@inlined
def held_mass(
    now: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    at: int,
    h: Lanes,
    size: tuple[float, float],
) -> Lanes:
    """`h**2 sum_j m_j W_ij`."""
    x, y, inverse, total = read(now, 0, at), read(now, 1, at), 1 / h, spread(0)
    span = spans[at // WIDTH, 0], spans[at // WIDTH, 1]
    for image_y in images(y, h, size[1]):
        seen_y = mirrored(y, image_y, size[1])[0]
        for image_x in images(x, h, size[0]):
            seen_x = mirrored(x, image_x, size[0])[0]
            total = kernel_sum(now, rows, entries, span, seen_x, seen_y, None, inverse, total)
    return total * WENDLAND


@inlined
def repulsion(
    now: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    at: int,
    h: Lanes,
    size: tuple[float, float],
    varies: bool,
    core: float,
) -> tuple[Lanes, Lanes]:
    """`-h**4 sum_j m_j (c_i + c_j) / 2 grad W_ij`. Unless it `varies`, `c` is 1."""
    x, y, own = read(now, 0, at), read(now, 1, at), read(rows, PRESSURE, at)
    span = spans[at // WIDTH, 0], spans[at // WIDTH, 1]
    total_x = total_y = spread(0)
    for image_y in images(y, h, size[1]):
        seen_y, sign_y = mirrored(y, image_y, size[1])
        for image_x in images(x, h, size[0]):
            seen_x, sign_x = mirrored(x, image_x, size[0])
            push_x, push_y, _ = slope_sum(
                now, rows, entries, span, seen_x, seen_y, None, h, own, varies, core
            )
            total_x, total_y = total_x + push_x * sign_x, total_y + push_y * sign_y
    scale = (WENDLAND_SLOPE / 2 if varies else WENDLAND_SLOPE) / (h * h * h)
    return total_x * scale, total_y * scale


@inlined
def kernel_sum(
    now: Floats,
    rows: Floats,
    entries: Ints,
    span: tuple[int, int],
    x: Lanes,
    y: Lanes,
    z: Lanes,
    inverse: Lanes,
    total: Lanes,
) -> Lanes:
    """`total + sum_j m_j t**4 (5 - 4 t)` over a list. On the canvas, `z` is None."""
    for entry in range(span[0], span[1]):
        j = item(entries, entry)
        t = max(1 - _offset(now, j, x, y, z)[3] * inverse, 0)
        total += (t * t) * (t * t) * ((5 - 4 * t) * item(rows, MASS * now.shape[1] + j))
    return total


@inlined
def slope_sum(
    now: Floats,
    rows: Floats,
    entries: Ints,
    span: tuple[int, int],
    x: Lanes,
    y: Lanes,
    z: Lanes,
    h: Lanes,
    own: Lanes,
    varies: bool,
    core: float = 0.0,
) -> tuple[Lanes, Lanes, Lanes]:
    """`sum_j m_j (h - r)**3 offset` over a list, times `c_i + c_j` if the pressure `varies`.

    Where `h - r` passes `core * h`, the push grows faster. The kernel alone is so smooth that it
    takes several steps to part two dots that have come too near.
    """
    stride, edge = now.shape[1], h * core
    push_x = push_y = push_z = spread(0)
    for entry in range(span[0], span[1]):
        j = item(entries, entry)
        dx, dy, dz, r = _offset(now, j, x, y, z)
        t = max(h - r, NOTHING)
        both = spread(item(rows, MASS * stride + j))
        if varies:
            both *= own + item(rows, PRESSURE * stride + j)
        weight = (t * t) * ((t + max(t - edge, 0) if core else t) * both)
        push_x, push_y = push_x + weight * dx, push_y + weight * dy
        if z is not None:
            push_z += weight * dz
    return push_x, push_y, push_z


@inlined
def _offset(now: Floats, j: int, x: Lanes, y: Lanes, z: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """From dot `j`, and its length."""
    dx, dy = x - item(now, j), y - item(now, now.shape[1] + j)
    if z is None:
        return dx, dy, dy, distance(dx, dy)
    dz = z - item(now, 2 * now.shape[1] + j)
    return dx, dy, dz, rough_sqrt(dx * dx + 1e-20 + dy * dy + dz * dz)
