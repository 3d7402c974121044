"""The picture's colours under the dots."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel, prange, read_only, threaded
from ..backend.simd import WIDTH, Lanes, lane_numbers, to_floats, to_ints
from ..backend.simd_memory import blend4, gather2, store
from ..backend.workspace import leftovers
from ..model.dots import RGB_BITS, RGB_MASK, RGB_STEPS, Floats, Ints, Size
from ..model.inputs.picture import Pixels
from ..model.inputs.placement import FITTED, Placement
from ..numerics.grids import grid_shape

SAMPLES = 2  # pixels read along each side of a cell


class Colors:
    """Averaged to about a dot's size, so that a moving dot doesn't flicker with the grain."""

    def __init__(
        self, pixels: Pixels, size: Size, spacing: float, placement: Placement = FITTED
    ) -> None:
        height, width, _ = pixels.shape
        zoom = placement.zoom((width, height), size)
        cell = max(spacing / zoom, 1.0)
        rows, columns = grid_shape((width, height), cell)
        self.grid = np.empty((rows, columns, 4), np.float32)
        _average(read_only(pixels), 1 / 255 if pixels.dtype == np.uint8 else 1.0, self.grid)
        self.scale = columns / (width * zoom), rows / (height * zoom)
        x, y = (offset * size[0] for offset in placement.position)
        self.shift = (
            (columns - 1 - (size[0] + 2 * x) * self.scale[0]) / 2,
            (rows - 1 - (size[1] + 2 * y) * self.scale[1]) / 2,
        )

    def at(self, position: Floats) -> Ints:
        """Packed and opaque: thin ink already has fewer dots."""
        out = leftovers((-(-len(position) // WIDTH) * WIDTH,), np.int32)
        _sample(self.grid, self.scale, self.shift, read_only(position), out)
        return out[: len(position)]


def mixed(start: Ints, goal: Ints, share: Floats | float) -> Ints:
    """Packed colours, each that share of the way. Rounding towards the goal lets them reach it."""
    shares = np.broadcast_to(f32(share), len(start))
    return _mixed(read_only(start), read_only(goal), read_only(shares))


@kernel
def _mixed(start: Ints, goal: Ints, share: Floats) -> Ints:
    out = np.empty(len(start), np.int32)
    for i in range(len(out)):
        rgb = goal[i]
        for shift in (0, RGB_BITS, 2 * RGB_BITS):
            lag = np.int32((start[i] >> shift & RGB_MASK) - (goal[i] >> shift & RGB_MASK))
            rgb += np.int32(f32(lag) * (f32(1) - share[i])) << shift
        out[i] = rgb
    return out


@kernel
def _average(pixels: Pixels, scale: float, grid: Floats) -> None:
    """Premultiplied, so that no colour hidden under transparency bleeds in."""
    height, width, channels = pixels.shape
    rows, columns, _ = grid.shape
    xs = ((np.arange(columns * SAMPLES) + 0.5) * (width / (columns * SAMPLES))).astype(np.uint32)
    green, blue = (1, 2) if channels > 2 else (0, 0)
    grid[:] = 0
    for j in range(rows * SAMPLES):
        row, out = pixels[int((j + 0.5) * height / (rows * SAMPLES))], grid[j // SAMPLES]
        for i in range(columns):
            r = g = b = a = f32(0)
            for k in range(SAMPLES):
                x = xs[i * SAMPLES + k]
                alpha = f32(1 if channels % 2 else row[x, channels - 1] * scale)
                weight = alpha * f32(scale)
                r, g, b = (
                    r + row[x, 0] * weight,
                    g + row[x, green] * weight,
                    b + row[x, blue] * weight,
                )
                a += alpha
            out[i, 0] += r
            out[i, 1] += g
            out[i, 2] += b
            out[i, 3] += a


@threaded
def _sample(
    grid: Floats,
    scale: tuple[float, float],
    shift: tuple[float, float],
    position: Floats,
    out: Ints,
) -> None:
    rows, columns = grid.shape[0], grid.shape[1]
    for block in prange(len(out) // WIDTH):
        first = i64(block) * WIDTH
        x, y = gather2(position, min(lane_numbers() + first, len(position) - 1) * 2)
        u = min(max(x * scale[0] + shift[0], 0), columns - 1)
        v = min(max(y * scale[1] + shift[1], 0), rows - 1)
        i, j = min(to_ints(u), columns - 2), min(to_ints(v), rows - 2)
        r, g, b, a = blend4(
            grid, (j * columns + i) * 4, u - to_floats(i), v - to_floats(j), columns * 4
        )
        rgb = _steps(r, a) | _steps(g, a) << RGB_BITS | _steps(b, a) << 2 * RGB_BITS
        store(out, first, rgb)


@inlined
def _steps(channel: Lanes, alpha: Lanes) -> Lanes:
    return to_ints(max(min(channel / max(alpha, 1e-20), 1), 0) * RGB_STEPS + 0.5)
