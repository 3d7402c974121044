"""What changed between two frames of ink, and how it moved. All on one coarse grid."""

from __future__ import annotations

from itertools import permutations
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, kernel
from ..model.dots import Floats
from .filters import blurred

NOISE_MARGIN = 6  # standard deviations
WORST_NOISE = 3 / 255  # of a pixel; a picture that changes by more everywhere really is changing
FAINTEST = 0.1 / 255
WIDE_BLUR, WIDE_GAIN = 12, 3.0  # passes, and how much of the noise they remove
CLEARLY = 5  # times as many cells must speak for a pan as against it
COARSEST, FINEST = 6, 30_000  # cells along a side, and in all; a finer grid would add little
FLATNESS = 1e-4  # squared slope of ink, in full ink a cell, below which motion can't be seen
EXPLAINED = 0.4  # motion must leave less than this share of the squared difference
MILD, DISTORTION = 0.15, 0.3  # strain that is free, and the error that more counts as, in ink


def changed(now: Floats, last: Floats, accepted: Floats, cell_pixels: float) -> np.ndarray:
    """True where the ink has left its `accepted` value by more than noise."""
    step = (now - last)[(now > 0.02) & (now < 0.98)]
    step = step[:: len(step) // 4096 + 1]
    measured = float(np.median(abs(step - np.median(step)))) / 0.6745 if len(step) else np.inf
    noise = min(measured, WORST_NOISE * 2**0.5 / (2.1 * max(cell_pixels, 1)))
    limit = max(NOISE_MARGIN * noise, FAINTEST)
    difference = now - accepted
    faint = blurred(difference.clip(-limit, limit), WIDE_BLUR)
    return (abs(difference) > limit) | (abs(faint) > limit / WIDE_GAIN)


class Motion(NamedTuple):
    u: Floats  # cells along x
    v: Floats
    moved: Floats  # the last frame, as this motion would leave it
    is_pan: bool


def motion(last: Floats, now: Floats) -> Motion:
    """Lucas and Kanade's optical flow. It sees through a fade."""
    both = (last > 0.02 * last.max()) & (now > 0.02 * now.max())
    ratios = now[both] / last[both]
    faded = last * np.median(ratios[:: len(ratios) // 4096 + 1]) if len(ratios) else last
    u, v = _coarse_to_fine(faded, now)
    moved = _warped(faded, u, v)
    along_y, along_x = _gradient(now)
    pan = [np.full_like(now, _dominant(*pair)) for pair in ((u, along_x), (v, along_y))]
    local, resting, panned = ((now - other) ** 2 for other in (moved, faded, _warped(faded, *pan)))
    # Enough distortion explains anything, even a dissolve.
    local += (DISTORTION * np.maximum(now, faded) * (_strain(u, v) - MILD).clip(0)) ** 2
    pans, rests = (
        np.count_nonzero(a < EXPLAINED * b - FLATNESS) for a, b in permutations((panned, resting))
    )
    if pans > CLEARLY * rests and 2 * pans > np.count_nonzero(EXPLAINED * resting > FLATNESS):
        own = blurred(blurred(local, 3) < EXPLAINED * blurred(panned, 3) - FLATNESS, 2)
        return Motion(pan[0] + (u - pan[0]) * own, pan[1] + (v - pan[1]) * own, moved, True)
    # Where nothing differs either way, as inside a flat shape, the surroundings' motion stands.
    trusted = blurred(blurred(local, 3) < EXPLAINED * blurred(resting, 3) + FLATNESS / 10, 2)
    return Motion(u * trusted, v * trusted, moved, False)


def _strain(u: Floats, v: Floats) -> Floats:
    return (abs(_gradient(u)) + abs(_gradient(v))).sum(axis=0)


def _dominant(speed: Floats, slope: Floats) -> float:
    """The median, over the edges that can show motion along this axis."""
    seen = speed[slope * slope > FLATNESS]
    return float(np.median(seen[:: len(seen) // 4096 + 1])) if len(seen) else 0.0


def _coarse_to_fine(last: Floats, now: Floats) -> tuple[Floats, Floats]:
    rows, columns = now.shape
    if min(rows, columns) < 2 * COARSEST:
        u = v = np.zeros_like(now)
    else:
        coarse = _coarse_to_fine(*(blurred(grid, 2)[::2, ::2].copy() for grid in (last, now)))
        u, v = (2 * blurred(c.repeat(2, 0).repeat(2, 1)[:rows, :columns], 2) for c in coarse)
    if now.size > FINEST:
        return u, v
    along_y, along_x = _gradient(now)
    xx, xy, yy = (
        blurred(a * b, 5) for a, b in ((along_x,) * 2, (along_x, along_y), (along_y,) * 2)
    )
    xx, yy = (square + FLATNESS / 10 + 0.01 * (xx + yy) for square in (xx, yy))
    determinant = xx * yy - xy * xy
    for _ in range(2):
        error = _warped(last, u, v) - now
        x, y = blurred(along_x * error, 5), blurred(along_y * error, 5)
        u = u + ((yy * x - xy * y) / determinant).clip(-1, 1)
        v = v + ((xx * y - xy * x) / determinant).clip(-1, 1)
    return u, v


@kernel
def _warped(grid: Floats, u: Floats, v: Floats) -> Floats:
    rows, columns = grid.shape
    out = np.empty_like(grid)
    for j in range(rows):
        for i in range(columns):
            x = min(max(f32(i) - u[j, i], f32(0)), f32(columns - 1))
            y = min(max(f32(j) - v[j, i], f32(0)), f32(rows - 1))
            a, b = np.uint32(min(np.int32(x), columns - 2)), np.uint32(min(np.int32(y), rows - 2))
            x, y = x - f32(a), y - f32(b)
            upper = grid[b, a] + (grid[b, a + 1] - grid[b, a]) * x
            lower = grid[b + 1, a] + (grid[b + 1, a + 1] - grid[b + 1, a]) * x
            out[j, i] = upper + (lower - upper) * y
    return out


@kernel
def _gradient(grid: Floats) -> Floats:
    """As `np.gradient`, which takes several times as long on grids this small."""
    rows, columns = grid.shape
    out = np.empty((2, rows, columns), np.float32)
    for j in range(rows):
        up, down, row = max(j - 1, 0), min(j + 1, rows - 1), grid[j]
        per_row = f32(1 / (down - up))
        for i in range(columns):
            out[0, j, i] = (grid[down, i] - grid[up, i]) * per_row
        for i in range(columns - 2):
            out[1, j, i + 1] = (row[i + 2] - row[i]) * f32(0.5)
        out[1, j, 0], out[1, j, -1] = row[1] - row[0], row[-1] - row[-2]
    return out
