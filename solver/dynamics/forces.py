"""Force fields, as accelerations of the dots. The formulas are those of Blender's particles."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..backend.jit import i64, inlined, prange, read_only, threaded
from ..backend.simd import (
    WIDTH,
    Lanes,
    exp2,
    floor,
    lane_numbers,
    log2,
    magnitude,
    spread,
    to_floats,
    to_ints,
    where,
)
from ..backend.simd_memory import gather, gather2, interleave, store
from ..model.dots import Floats
from ..model.inputs.force import FALLOFFS, FORCE_KINDS, MOST_DRAG, SHAPES, Force
from ..numerics.grids import sample_vectors
from .vectors_3d import Vector, added, cross, degrees, inner, norm, times

FORCE, WIND, VORTEX, TURBULENCE, DRAG = range(len(FORCE_KINDS))
POINT, LINE, PLANE = range(len(SHAPES))
SPHERE, TUBE, CONE = range(len(FALLOFFS))
STRONGEST = 1e9  # far past what the speed limit lets through, and far below overflow
TILE, EDDY = 128, 8  # cells in the repeating turbulence, and in one of its eddies
TOUCHING = 2e-3  # pixels: nearer than this to a field's plane or axis, the side is only rounding
NOTHING_GIVEN = read_only(np.empty(0, np.float32))

Row = Any  # a record with the fields that `_row` names


class Accelerations(NamedTuple):
    push: Floats  # N x 2, pixels a second squared
    drag: Floats  # the rate a second at which a dot loses speed
    depth_push: Floats | None  # towards the viewer


def accelerations(
    forces: tuple[Force, ...],
    position: Floats,
    depth: Floats | None = None,
    velocity: Floats | None = None,
    depth_velocity: Floats | None = None,
) -> Accelerations:
    """Without `depth` the dots lie in the plane, and without a velocity they are at rest."""
    count, padded = len(position), -(-len(position) // WIDTH) * WIDTH
    push, drag = np.empty((padded, 2), np.float32), np.empty(padded, np.float32)
    depth_push = np.empty(0 if depth is None else padded, np.float32)
    if not any(f.quadratic_drag or f.flow < 0 or (f.kind == "drag" and f.noise) for f in forces):
        velocity = depth_velocity = None
    given = (position, depth, velocity, depth_velocity)
    arrays = (NOTHING_GIVEN if array is None else read_only(array).ravel() for array in given)
    _accelerate(_table(forces), _eddies(), *arrays, push, drag, depth_push)
    return Accelerations(push[:count], drag[:count], None if depth is None else depth_push[:count])


def _table(forces: tuple[Force, ...]) -> Any:
    numbers = np.array([list(_row(force).values()) for force in forces]).clip(-STRONGEST, STRONGEST)
    return numbers.astype(np.float32).ravel().view(_ROW)


def _row(force: Force) -> dict[str, float]:
    stretch = [math.copysign(min(max(abs(s), 1e-6), 1e6), s) for s in force.stretch]
    axis = [
        min(max(a, -STRONGEST), STRONGEST) * s for a, s in zip(force.axis, stretch, strict=True)
    ]
    length, per_unit = max(math.hypot(*axis), 1e-30), 1 / force.falloff_length
    # Moving turbulence towards the viewer, or reseeding it, shows another part of the pattern.
    anchor, per_cell = force.anchor or force.position, EDDY / max(force.size, 1e-3)
    shift = (force.seed * 41.37 + anchor[2] * stretch[2] * per_cell) % TILE
    u, v = ((force.position[k] - anchor[k]) * stretch[k] * per_cell for k in (0, 1))
    # A plain drag field below 0 only cancels other drag. Speeding dots up is for the keywords.
    is_signed = force.kind != "drag" or not (force.flow or force.quadratic_drag)
    return {
        "kind": FORCE_KINDS.index(force.kind),
        "form": SHAPES.index(force.shape),
        "falloff": FALLOFFS.index(force.falloff),
        "side": {"both": 0, "positive": 1, "negative": -1}[force.z_direction],
        "strength": force.strength if is_signed else max(force.strength, 0),
        **dict(zip("xyz", force.position, strict=True)),
        **{f"axis_{name}": a / length for name, a in zip("xyz", axis, strict=True)},
        **{f"stretch_{name}": s for name, s in zip("xyz", stretch, strict=True)},
        **{f"shrink_{name}": 1 / s for name, s in zip("xyz", stretch, strict=True)},
        "is_local": _is_local(force),
        "per_unit": per_unit,
        "per_radial_unit": 1 if force.falloff == "cone" else per_unit,
        "per_cell": per_cell,
        "u": (u + shift) % TILE,
        "v": (v + 3 * shift) % TILE,
        "noise_seed": force.noise_seed % 65521,
        **{name: getattr(force, name) for name in _COPIED},
    }


def _is_local(force: Force) -> bool:
    """Whether it matters how far a dot is from the field, and on which side."""
    fades = force.power or force.distance_power or force.max_distance < math.inf
    is_aimed = force.falloff != "sphere" or force.z_direction != "both"
    return bool(fades or is_aimed or force.kind in ("force", "vortex"))


_COPIED = (
    "power", "min_distance", "max_distance", "radial_power", "radial_min", "radial_max",
    "distance_power", "spiral", "flow", "quadratic_drag", "noise", "influence",
)  # fmt: skip
_ROW = np.dtype([(name, np.float32) for name in _row(Force("force", 0))])


@lru_cache(1)
def _eddies() -> Floats:
    """Curl noise that repeats, with a mean length of 1."""
    down, across = np.meshgrid(*[np.fft.fftfreq(TILE) * 2 * np.pi] * 2, indexing="ij")
    band = np.exp(-((np.hypot(down, across) * EDDY / np.pi - 1) ** 2) * 3)
    stream = np.fft.fft2(np.random.default_rng(0).standard_normal((TILE, TILE))) * band
    field = np.stack([np.fft.ifft2(1j * k * stream).real for k in (down, -across)], axis=2)
    field /= np.linalg.norm(field, axis=2).mean()
    return np.pad(field, ((0, 1), (0, 1), (0, 0)), "wrap").astype(np.float32)


@threaded
def _accelerate(
    table: Any,
    eddies: Floats,
    position: Floats,
    depth: Floats,
    velocity: Floats,
    depth_velocity: Floats,
    push: Floats,
    drag: Floats,
    depth_push: Floats,
) -> None:
    for block in prange(len(drag) // WIDTH):
        first, deep = i64(block) * WIDTH, len(depth) > 0
        place, going = _read(position, depth, first), _read(velocity, depth_velocity, first)
        ax = ay = az = plain_drag = other_drag = spread(0)
        for k in range(len(table)):
            pushed, plain, other = _field(table[k], eddies, place, going, deep)
            ax, ay, az = ax + pushed[0], ay + pushed[1], az + pushed[2]
            plain_drag, other_drag = plain_drag + plain, other_drag + other
        # Drag is integrated implicitly, which only suits a loss of speed. A gain is a push.
        slowing = max(plain_drag, 0) + other_drag
        gain = min(slowing, 0)
        ax, ay, az = ax - gain * going[0], ay - gain * going[1], az - gain * going[2]
        interleave(push, 2 * first, (_limited(ax), _limited(ay)))
        store(drag, first, max(slowing, 0))
        if deep:
            store(depth_push, first, _limited(az))


@inlined
def _read(in_plane: Floats, in_depth: Floats, first: int) -> Vector:
    x = y = z = spread(0)
    if len(in_plane):
        x, y = gather2(in_plane, min(lane_numbers() + first, len(in_plane) // 2 - 1) * 2)
    if len(in_depth):
        z = gather(in_depth, min(lane_numbers() + first, len(in_depth) - 1))
    return x, y, z


@inlined
def _field(
    row: Row, eddies: Floats, place: Vector, going: Vector, deep: bool
) -> tuple[Vector, Lanes, Lanes]:
    """One field's push, its drag if it is a drag field, and its other drag."""
    zero, axis = spread(0), (spread(row.axis_x), spread(row.axis_y), spread(row.axis_z))
    offset = _stretched(row, (place[0] - row.x, place[1] - row.y, place[2] - row.z))
    away, outward, distance, share = offset, offset, zero, spread(row.influence)
    if row.is_local:
        along = zero
        if row.form != POINT or row.falloff != SPHERE or row.side or row.spiral:
            along = inner(offset, axis)
            along = where(magnitude(along) < TOUCHING, 0, along)
            outward = added(offset, axis, zero - along)
            if row.form != POINT:
                away = outward if row.form == LINE else times(axis, along)
        distance = norm(away)
        share = _falloff(row, distance, along, outward)
    strength, quadratic = spread(row.strength), spread(row.quadratic_drag)
    if row.noise:
        strength += _noise(row, place, 0)
        if row.kind == DRAG:
            strength = min(strength, max(row.strength, MOST_DRAG - row.flow))
            quadratic = min(quadratic + _noise(row, place, 1), max(row.quadratic_drag, MOST_DRAG))
    other_drag = share * row.flow
    if row.quadratic_drag or (row.noise and row.kind == DRAG):
        other_drag += share * quadratic * norm(_stretched(row, going)) * row.per_unit
    faded = strength = _limited(strength * share)
    if row.distance_power == 1:
        strength = _limited(strength * distance * row.per_unit)
    elif row.distance_power:
        strength = _limited(strength * _raised(distance * row.per_unit, row.distance_power))
    if row.kind == DRAG:
        plain = zero if row.noise else strength
        return (zero, zero, zero), plain, other_drag + (strength - plain)
    if row.kind == FORCE:
        pushed = _resized(away, distance, strength)
    elif row.kind == WIND:
        pushed = times(axis, strength)
    elif row.kind == VORTEX:
        around = cross(offset, axis)  # in this order, since y points down
        pushed = _resized(around, norm(around), strength)
        if row.spiral:
            rate = _limited(faded * row.per_unit)
            pushed = added(pushed, outward, zero - rate * rate)
            other_drag += where(share > 0, 1, 0)
    else:
        pushed = times(_turbulence(row, eddies, offset, place[2], deep), strength)
    x, y, z = pushed
    return (x * row.shrink_x, y * row.shrink_y, z * row.shrink_z), zero, other_drag


@inlined
def _falloff(row: Row, distance: Lanes, along: Lanes, outward: Vector) -> Lanes:
    reach = distance if row.falloff == SPHERE else magnitude(along)
    share = _faded(reach, row.min_distance, row.max_distance, row.per_unit, row.power)
    if row.falloff != SPHERE:
        aside = norm(outward)
        if row.falloff == CONE:
            aside = degrees(along, aside)
        share *= _faded(
            aside, row.radial_min, row.radial_max, row.per_radial_unit, row.radial_power
        )
    return where(along * row.side < 0, 0, min(share * row.influence, STRONGEST))


@inlined
def _faded(
    distance: Lanes, nearest: float, farthest: float, per_unit: float, power: float
) -> Lanes:
    share = spread(1)
    if power:
        share = _raised(1 + max(distance - nearest, 0) * per_unit, -power)
    return where(distance > farthest, 0, share)


@inlined
def _noise(row: Row, place: Vector, draw: int) -> Lanes:
    """Blender's lopsided spread. A dot draws by where it is, so again whenever it has moved."""
    mixed = to_ints(spread(row.noise_seed * 2 + draw))
    for part in (place[0], place[1], place[2]):
        mixed = (mixed ^ to_ints((part - floor(part / 8192) * 8192) * 131072)) * 0x2C1B3C6D
        mixed = (mixed ^ mixed >> 15) * 0x297A2D39
        mixed ^= mixed >> 15
    step, divisor = to_floats(mixed & 127), 1 + to_floats(mixed >> 16) * (1 / 65536)
    return where(step > 64, step, 0 - step) / divisor * (row.noise / 128)


@inlined
def _turbulence(row: Row, eddies: Floats, offset: Vector, depth: Lanes, deep: bool) -> Vector:
    """Depth slides the pattern one way, and another way for the push in depth."""
    u, v = offset[0] * row.per_cell + row.u, offset[1] * row.per_cell + row.v
    w, z = depth * (row.stretch_z * row.per_cell), spread(0)
    x, y = _eddy(eddies, u - 0.6 * w, v - 0.8 * w)
    if deep:
        z = _eddy(eddies, u + 0.8 * w + TILE / 2, v - 0.6 * w + TILE / 3)[0]
    return x, y, z


@inlined
def _eddy(eddies: Floats, u: Lanes, v: Lanes) -> tuple[Lanes, Lanes]:
    return sample_vectors(eddies, u - floor(u / TILE) * TILE, v - floor(v / TILE) * TILE)


@inlined
def _raised(base: Lanes, power: float) -> Lanes:
    if power == -1:  # the usual powers are several times quicker this way
        return 1 / base
    if power == -2:
        return 1 / max(base * base, 1 / STRONGEST)
    return exp2(min(log2(base) * power, 30))


@inlined
def _limited(value: Lanes) -> Lanes:
    return min(max(value, -STRONGEST), STRONGEST)


@inlined
def _stretched(row: Row, a: Vector) -> Vector:
    return a[0] * row.stretch_x, a[1] * row.stretch_y, a[2] * row.stretch_z


@inlined
def _resized(a: Vector, length: Lanes, wanted: Lanes) -> Vector:
    return times(a, where(length < TOUCHING / 2, 0, wanted / length))
