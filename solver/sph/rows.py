"""The pair force that lines dots up in rows.

It is the change in a short kernel's repulsion as that kernel is stretched across the row. A
stretch keeps the kernel's integral, so even ink feels no net force and the tone holds. For an
offset `d` in units of the kernel's reach, and the matrix `A` that mirrors in the row:

    push = sum_j m_j (t**4 A d - 4 t**3 (d . A d) d),  t = max(1 - d . d, 0)
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, threaded
from ..backend.simd import WIDTH, Lanes, spread
from ..backend.simd_memory import item
from ..model.dots import Floats, Ints
from ..numerics.grids import sample_vectors
from .blocks import MASS, PRESSURE, PULL_X, PULL_Y, SUPPORT, Blocks, read, write
from .neighbours import Neighbours, images, mirrored
from .pressure import nominal_mass

REACH = 1.4  # local spacings
STRENGTH = 0.54  # with more, flow pulls whole rows apart before they break, which shows in the tone
FAINTEST = 0.2  # of that, below which rows hardly show


class Lining(NamedTuple):
    """How dots are to line up."""

    axes: Floats  # as in `Directions`
    amount: float


def gain_for(amount: float) -> float:
    return f32(STRENGTH * (FAINTEST + (1 - FAINTEST) * amount) * min(10 * amount, 1))


def steps_due(step: int, steps: int) -> int:
    """In flow, every other step has the force of two. The last has none, and mends the tone."""
    return int(step == 0) if (steps - step) % 2 else 2


def line_up(blocks: Blocks, near: Neighbours, eta: float, lining: Lining, steps: int) -> None:
    """Add the force of so many steps to the ink's pull, just before `press`."""
    gain = f32(gain_for(lining.amount) * steps)
    _line_up(blocks.now, blocks.rows, *near, blocks.bounds, lining.axes, gain, f32(REACH / eta))


@threaded
def _line_up(
    now: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    size: tuple[float, float],
    axes: Floats,
    gain: float,
    share: float,
) -> None:
    per_x, per_y = (axes.shape[1] - 1) / size[0], (axes.shape[0] - 1) / size[1]
    for block in prange(len(spans)):
        at = i64(block) * WIDTH
        axis = sample_vectors(axes, read(now, 0, at) * per_x, read(now, 1, at) * per_y)
        reach = read(rows, SUPPORT, at) * share
        push = _push(now, rows, entries, spans, at, size, axis, reach)
        # `press` scales the pull by the mean of 1 and the dot's pressure.
        scale = (2 * gain) / nominal_mass(rows, at)
        scale /= 1 + read(rows, PRESSURE, at)
        write(rows, PULL_X, at, read(rows, PULL_X, at) + push[0] * scale)
        write(rows, PULL_Y, at, read(rows, PULL_Y, at) + push[1] * scale)


@inlined
def _push(
    now: Floats,
    rows: Floats,
    entries: Ints,
    spans: np.ndarray,
    at: int,
    size: tuple[float, float],
    axis: tuple[Lanes, Lanes],
    reach: Lanes,
) -> tuple[Lanes, Lanes]:
    x, y, span = read(now, 0, at), read(now, 1, at), (spans[at // WIDTH, 0], spans[at // WIDTH, 1])
    total_x = total_y = spread(0)
    for image_y in images(y, reach, size[1]):
        seen_y, sign_y = mirrored(y, image_y, size[1])
        for image_x in images(x, reach, size[0]):
            seen_x, sign_x = mirrored(x, image_x, size[0])
            seen = axis[0], axis[1] * (sign_x * sign_y)
            push = row_sum(now, rows, entries, span, seen_x, seen_y, None, None, seen, reach)
            total_x, total_y = total_x + push[0] * sign_x, total_y + push[1] * sign_y
    return total_x, total_y


@inlined
def row_sum(
    now: Floats,
    rows: Floats,
    entries: Ints,
    span: tuple[int, int],
    x: Lanes,
    y: Lanes,
    z: Lanes,
    plane: Any,
    axis: tuple[Lanes, Lanes],
    reach: Lanes,
) -> tuple[Lanes, Lanes]:
    """The push over a list, along the two axes of a `plane`. On the canvas, it and `z` are None."""
    stride, inverse, (cosine, sine) = now.shape[1], 1 / (reach * reach), axis
    twice = sine + sine
    plain_x = plain_y = bent_x = bent_y = spread(0)
    for entry in range(span[0], span[1]):
        j = item(entries, entry)
        dx, dy, squared = _offset(now, j, x - item(now, j), y - item(now, stride + j), z, plane)
        t = max(1 - squared * inverse, 1e-4)
        weight = (t * t) * (t * item(rows, MASS * stride + j))
        plain, bent = weight * t, weight * (cosine * (dx * dx - dy * dy) + twice * (dx * dy))
        plain_x, plain_y = plain_x + plain * dx, plain_y + plain * dy
        bent_x, bent_y = bent_x + bent * dx, bent_y + bent * dy
    return (
        cosine * plain_x + sine * plain_y - 4 * inverse * bent_x,
        sine * plain_x - cosine * plain_y - 4 * inverse * bent_y,
    )


@inlined
def _offset(
    now: Floats, j: int, dx: Lanes, dy: Lanes, z: Lanes, plane: Any
) -> tuple[Lanes, Lanes, Lanes]:
    """From dot `j`, within the plane; and its whole length, squared."""
    if plane is None:
        return dx, dy, dx * dx + dy * dy
    dz, (a, b) = z - item(now, 2 * now.shape[1] + j), plane
    along, across = a[0] * dx + a[1] * dy + a[2] * dz, b[0] * dx + b[1] * dy + b[2] * dz
    return along, across, dx * dx + dy * dy + dz * dz
