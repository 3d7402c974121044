"""Keeps exact tone exact, however the dots happen to pack.

The ink allows for the usual overlap. Resting dots overlap less and fast ones more, which moves the
shadows by ten grey levels or more. So a grid of probes finds how much paper really shows in each
band of tone, and the dots of that band grow or shrink to make up the difference.
"""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, read_only, thread_count, threaded
from ..backend.simd import (
    WIDTH,
    Lanes,
    bits,
    floor,
    greatest,
    lane_numbers,
    lowest_bit,
    sqrt,
    to_ints,
)
from ..backend.simd_memory import gather, gather2, item, store
from ..backend.workspace import leftovers
from ..image.density import Density
from ..model.dots import Floats, Ints
from ..model.response import wasted_area
from ..numerics.filters import blurred
from ..numerics.resample import TENT, resized

Gains = tuple[float, ...]  # on the dots' area, for each band

PROBES = 80_000
BANDS = np.array((0.6, 0.8, 0.92, 1.04, 1.16, 1.32, 9.0))  # their limits, in area of ink
MIDDLES = (0.45, 0.72, 0.86, 0.98, 1.1, 1.24, 1.42)  # at the first, dots never touch
FLAT = 0.1  # the ink's deviation near a probe; at an edge, paper shows for other reasons
LEAST_BARE = 0.0015  # a smaller share is too rare to measure
TRUSTED = 4.0  # probes on bare paper, at which a band gets half of its correction
LEAST, MOST, BUCKETS = 0.8, 1.8, 200  # of the gains
GAINS = np.linspace(MOST, LEAST, BUCKETS + 1)
MOST_PARTS = 8  # threads, which each need all the probes
SHADES = 128  # to an area of 1


class Coverage:
    def __init__(self, density: Density) -> None:
        self.size = density.size
        cell = max(math.sqrt(density.area / PROBES), density.finest_spacing / 2)
        area = resized(density.tone.at_scale(cell / 2), density.shape_for(cell), TENT)
        flat = blurred(area * area, 4) - blurred(area, 4) ** 2 < FLAT**2
        self._shades = (area * SHADES + 0.5).clip(0, 255).astype(np.uint8)
        self._bands = BAND_OF_SHADE.take(self._shades) * flat
        bands, bare = self._bands.ravel(), BARE_OF_SHADE.take(self._shades).ravel()
        self._wanted = np.bincount(bands, bare, len(BANDS))[1:]

    def gains(self, position: Floats, mass: Floats, dot_area: float) -> Gains:
        """With which these dots would leave as much paper bare as their ink should."""
        parts, size = min(thread_count(), MOST_PARTS), (f32(self.size[0]), f32(self.size[1]))
        counts = np.zeros((parts, len(BANDS), BUCKETS + 1), np.int32)
        dots = read_only(position), read_only(mass), f32(dot_area / math.pi)
        _probe(*dots, size, self._bands, leftovers((parts, self._bands.size), np.float32), counts)
        bare = counts.sum(axis=0)[1:, ::-1].cumsum(axis=1)  # as the gain falls
        found = np.array([np.interp(*each, GAINS) for each in zip(self._wanted, bare, strict=True)])
        # A band with few probes leans on the others.
        trust = self._wanted / (self._wanted + TRUSTED)
        usual = 1 + (trust * (found - 1)).sum() / (trust.sum() + 0.5)
        return tuple((usual + trust * (found - usual)).tolist())

    def swell_at(self, position: Floats, gains: Gains) -> Floats:
        table = np.interp(np.arange(256) / SHADES, MIDDLES, (1, *gains)).astype(np.float32)
        swell = leftovers((len(position),), np.float32)
        _read(read_only(position), f32(self.size[0]), f32(self.size[1]), self._shades, table, swell)
        return swell


def _bare_of_shade() -> np.ndarray:
    cover = 1 - np.geomspace(1, LEAST_BARE, 200)
    return 1 - np.interp(np.arange(256) / SHADES, cover + wasted_area(cover), cover)


BAND_OF_SHADE = BANDS.searchsorted(np.arange(256) / SHADES).astype(np.uint8)  # 0 is none
BARE_OF_SHADE = _bare_of_shade()


@threaded
def _probe(
    position: Floats,
    mass: Floats,
    unit: float,
    size: tuple[float, float],
    bands: np.ndarray,
    needed: Floats,
    counts: Ints,
) -> None:
    """Counts each band's probes by the gain at which a dot would first cover them."""
    parts = len(needed)
    for turn in range(2):
        for part in prange(parts):
            if turn == 0:
                blocks, spare = -(-len(mass) // WIDTH), np.empty((2, WIDTH), np.float32)
                span = i64(part) * blocks // parts, (i64(part) + 1) * blocks // parts
                _cover(
                    position,
                    mass,
                    unit,
                    size,
                    span,
                    bands.shape,
                    needed[part],
                    spare,
                    spare.view(np.int32),
                )
            else:
                span = i64(part) * bands.size // parts, (i64(part) + 1) * bands.size // parts
                _tally(needed, bands, span, counts[part])


@inlined
def _cover(
    position: Floats,
    mass: Floats,
    unit: float,
    size: tuple[float, float],
    blocks: tuple[int, int],
    shape: tuple[int, int],
    needed: Floats,
    gains: Floats,
    probes: Ints,
) -> None:
    rows, columns = shape
    wide, tall = size[0] / columns, size[1] / rows
    for at in range(len(needed)):
        needed[at] = MOST
    for first in range(blocks[0] * WIDTH, blocks[1] * WIDTH, WIDTH):
        dots = min(lane_numbers() + first, len(mass) - 1)
        x, y = gather2(position, dots * 2)
        squared = max(gather(mass, dots) * unit, 1e-20)
        reach, inverse = sqrt(squared * MOST), 1 / squared
        left, across = _reached(x, reach, wide)
        top, down = _reached(y, reach, tall)
        for j in range(down):
            for i in range(across):
                u, v = left + i, top + j
                dx, dy = (u + 0.5) * wide - x, (v + 0.5) * tall - y
                gain = (dx * dx + dy * dy) * inverse
                store(gains, 0, gain)
                store(probes, WIDTH, to_ints(v) * columns + to_ints(u))
                covering = bits((gain < MOST) & (u < columns) & (v < rows))
                while covering:
                    lane = lowest_bit(covering)
                    covering &= covering - 1
                    probe = np.uintp(item(probes, WIDTH + lane))
                    needed[probe] = min(needed[probe], item(gains, lane))


@inlined
def _reached(x: Lanes, reach: Lanes, cell: float) -> tuple[Lanes, int]:
    """Along one axis: each dot's first probe, and the most probes that any has."""
    first = max(floor((x - reach) * (1 / cell) + 0.5), 0)
    return first, int(greatest(floor((x + reach) * (1 / cell) + 0.5) - first))


@inlined
def _tally(needed: Floats, bands: np.ndarray, span: tuple[int, int], counts: Ints) -> None:
    for at in range(span[0], span[1]):
        gain = item(needed, at)
        for part in range(1, len(needed)):
            gain = min(gain, item(needed, part * bands.size + at))
        bucket = (gain - f32(LEAST)) * f32(BUCKETS / (MOST - LEAST)) + f32(1e-3)
        counts[item(bands, at), np.uint32(max(bucket, f32(0)))] += bucket >= 0


@threaded
def _read(
    position: Floats, width: float, height: float, shades: np.ndarray, table: Floats, out: Floats
) -> None:
    rows, columns = shades.shape
    per_x, per_y = f32(columns / width), f32(rows / height)
    for dot in prange(len(out)):
        i = min(max(int(position[dot, 0] * per_x), 0), columns - 1)
        j = min(max(int(position[dot, 1] * per_y), 0), rows - 1)
        out[dot] = table[shades[np.uint32(j), np.uint32(i)]]
