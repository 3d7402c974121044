"""A colour picture as one map for each ink: the area of its dots per area of canvas.

Seen from a distance, dots mix in linear light. Each ink's dots lie independently of the others',
so two inks that cover the shares `a` and `b` of the paper overlap on `a * b` of it. Inks that
interlock or overprint are looked up in a table instead, which `mixing.py` solves.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..backend.jit import inlined, kernel
from ..model.dots import Floats
from ..model.inks import ink_colors, is_dark, multiplies, paper_color
from ..model.inputs.picture import Pixels
from ..model.settings import Settings
from ..model.spec import Color
from ..model.srgb import to_display, to_linear
from .mixing import AREAS, COVERED, METRIC, Doubles, Press, fitted_cover, mixed_color
from .tone import GREYS, ink_mode, tone_table

STEPS = 4096  # of the table of areas; less than half a step is no ink
GRAIN = 1e-5  # just enough to choose, among exact mixes, the one whose colours differ least
NEAR_BLACK = 0.01  # below this light, hue is mostly noise, and its dots would hide under black
NODES = 17  # along each side of the table of covers, besides the inks' own colours
NO_TABLE = np.empty((0, 0, 0, 0))
HINTS = 32  # cells along each side of the table that remembers which mix suits a colour


def separate(pixels: Pixels, settings: Settings, shrink: int = 1) -> Floats:
    """Inks x H x W, averaged over boxes of about `shrink` pixels a side."""
    height, width, channels = pixels.shape
    inks, paper = ink_colors(settings), paper_color(settings)
    maps = np.zeros((len(inks), -(-height // shrink), -(-width // shrink)), np.float32)
    mixes = np.empty((0, 0, 4)) if multiplies(inks) else _mixes((*inks, paper))
    rows = pixels.reshape(height, -1)
    rows.flags.writeable = False  # one compiled form, whoever owns the pixels
    scale = 1 / 255 if pixels.dtype == np.uint8 else 1.0
    light, table = np.tile(_light_table(pixels, settings), (3, 1)), NO_TABLE
    overprint = settings.overprint and not multiplies(inks)
    if settings.interlock or overprint:
        axes, table = _cover_table(inks, paper, overprint, settings.interlock)
        light = np.array([np.interp(to_display(light[0]), a, np.arange(len(a))) for a in axes])
    _separate(rows, channels, scale, light, mixes, table, _area_table(), maps)
    return maps


@lru_cache(4)
def _cover_table(
    inks: tuple[Color, ...], paper: Color, overprint: bool, interlock: float
) -> tuple[list[Doubles], Doubles]:
    """The paper and the inks lie on nodes, so that flat artwork in them gets no stray dots."""
    own = np.array((*inks, paper))
    axes = [np.union1d(np.linspace(0, 1, NODES), np.rint(255 * part) / 255) for part in own.T]
    nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=3)
    colors, linear = nodes.reshape(-1, 3), to_linear(own)
    press = Press.of(linear[:-1], linear[-1], multiplies(inks, overprint), interlock)
    if overprint:
        start, goal = np.zeros((len(colors), len(inks))), np.minimum(to_linear(colors), linear[-1])
        usable = np.ones_like(start)
    else:  # the same inks and colours as when they lie independently
        palette = Settings(inks="palette", palette=inks, paper=paper, ink_from="tone")
        start = np.interp(
            separate(colors[None].astype(np.float32), palette)[:, 0].T, AREAS, COVERED
        )
        goal, usable = mixed_color(start, press._replace(interlock=0)), np.sign(start)
    cover = fitted_cover(start, usable, goal, press)
    return axes, cover.reshape(*nodes.shape[:3], -1)


def _light_table(pixels: Pixels, settings: Settings) -> Doubles:
    """The linear light to print for each value of a channel, after the tone settings.

    On dark paper the dots are in the light areas already, so Invert has nothing to do.
    """
    dark_paper = is_dark(paper_color(settings))
    tone = Settings(
        invert=settings.invert or dark_paper,
        black_point=settings.black_point,
        white_point=settings.white_point,
        gamma=settings.gamma,
        ink_from=settings.ink_from,
    )
    shape_only = ink_mode(pixels, tone) == "alpha"
    ink = np.ones(GREYS + 1) if shape_only else tone_table(tone).astype(np.float64)
    return to_linear(ink if dark_paper else 1 - ink)


@lru_cache(1)
def _area_table() -> Doubles:
    return np.interp(np.linspace(0, 1, STEPS + 1), COVERED, AREAS)


@lru_cache(16)
def _mixes(colors: tuple[Color, ...]) -> Doubles:
    """For each set of up to four colours, affine functions of the target: shares, then tests.

    The shares `w` minimise `|sum w v - t|^2 + GRAIN sum w |v - t|^2`. A member's test is its share
    and an outsider's is its Lagrange multiplier, so the best set is the one with no negative test.
    """
    points = to_linear(np.array(colors, np.float64)) @ METRIC.T
    count = len(points)
    gram = points @ points.T
    pull = np.c_[(1 + GRAIN) * points @ METRIC, -GRAIN / 2 * gram.diagonal()]
    mixes = []
    for size in (4, 3, 2, 1):
        for members in map(list, combinations(range(count), size)):
            if np.linalg.matrix_rank(np.c_[points[members], np.ones(size)], 1e-4) < size:
                continue
            system = np.pad(gram[np.ix_(members, members)], (0, 1), constant_values=1)
            system[-1, -1] = 0
            solved = np.linalg.solve(system, np.vstack([pull[members], (0, 0, 0, 1)]))
            shares = np.zeros((count, 4))
            shares[members] = solved[:-1]
            tests = (gram @ shares + solved[-1] - pull) / GRAIN
            tests[members] = shares[members]
            mixes.append(np.vstack([shares, tests]))
    return np.array(mixes)


@kernel
def _separate(
    rows: Pixels,
    channels: int,
    scale: float,
    light: Doubles,
    mixes: Doubles,
    table: Doubles,
    area: Doubles,
    maps: Floats,
) -> None:
    height, width = rows.shape[0], rows.shape[1] // channels
    inks, tall, wide = maps.shape
    to_green, to_blue = (1, 2) if channels > 2 else (0, 0)
    hints = np.zeros(HINTS**3, np.uint8)
    cover, line = np.zeros(inks), np.zeros((inks, width), np.float32)
    rows_in_cell = 0
    for y in range(height):
        row = rows[y]
        for x in range(width):
            at = x * channels
            alpha = row[at + channels - 1] * scale if channels % 2 == 0 else 1.0
            red = light[0, np.uint32(row[at] * scale * GREYS + 0.5)]
            green = light[1, np.uint32(row[at + to_green] * scale * GREYS + 0.5)]
            blue = light[2, np.uint32(row[at + to_blue] * scale * GREYS + 0.5)]
            if len(table):
                _cover_from_table(red, green, blue, table, cover)
            elif len(mixes):
                _cover_opaquely(red, green, blue, mixes, hints, cover)
            else:
                _cover_with_cmyk(red, green, blue, cover)
            for ink in range(inks):
                line[ink, x] += alpha * area[np.uint32(cover[ink] * STEPS + 0.5)]
        rows_in_cell += 1
        if (y + 1) * tall // height > y * tall // height:
            _average(line, rows_in_cell, maps, y * tall // height, wide)
            rows_in_cell = 0


@inlined
def _average(line: Floats, rows: int, maps: Floats, y: int, wide: int) -> None:
    """Empties the sums of some rows into one row of cells."""
    inks, width = line.shape
    left = 0
    for cell in range(wide):
        right = cell + 1 if wide == width else (cell + 1) * width // wide
        weight = 1 / (rows * (right - left))
        for ink in range(inks):
            for x in range(left, right):
                maps[ink, y, cell] += weight * line[ink, x]
                line[ink, x] = 0
        left = right


@inlined
def _cover_with_cmyk(red: float, green: float, blue: float, cover: Doubles) -> None:
    """Black does all that it can, so greys have no coloured dots."""
    lightest = max(red, green, blue)
    for ink, channel in enumerate((red, green, blue)):
        cover[ink] = (lightest - channel) / max(lightest, NEAR_BLACK)
    cover[3] = 1 - lightest


@inlined
def _cover_from_table(
    red: float, green: float, blue: float, table: Doubles, cover: Doubles
) -> None:
    """At a place among its nodes. By tetrahedra, so that a grey reads only grey nodes."""
    i, j = min(int(red), table.shape[0] - 2), min(int(green), table.shape[1] - 2)
    k = min(int(blue), table.shape[2] - 2)
    u, v, w = red - i, green - j, blue - k
    most, least = max(u, v, w), min(u, v, w)
    middle = u + v + w - most - least
    second = i + (u == most), j + (v == most), k + (w == most)  # in a tie, its weight is 0
    third = i + (u > least), j + (v > least), k + (w > least)
    for ink in range(len(cover)):
        cover[ink] = (
            table[i, j, k, ink] * (1 - most)
            + table[second[0], second[1], second[2], ink] * (most - middle)
            + table[third[0], third[1], third[2], ink] * (middle - least)
            + table[i + 1, j + 1, k + 1, ink] * least
        )


@inlined
def _cover_opaquely(
    red: float, green: float, blue: float, mixes: Doubles, hints: NDArray[np.uint8], cover: Doubles
) -> None:
    cell = 0
    for channel in (red, green, blue):
        cell = cell * HINTS + int(np.sqrt(channel) * (HINTS - 1))
    best = int(hints[cell])
    margin = _margin(mixes, best, red, green, blue, -np.inf)
    for other in range(len(mixes)):
        if margin > -1e-6:
            break
        others_margin = _margin(mixes, other, red, green, blue, margin)
        if others_margin > margin:
            best, margin = other, others_margin
    hints[cell] = best

    showing = 1.0  # the share that the later inks, which lie on top, leave bare
    for ink in range(len(cover) - 1, -1, -1):
        share = _affine(mixes, best, ink, red, green, blue)
        cover[ink] = min(share / max(showing, 1e-9), 1.0) if share > 0.5 / STEPS else 0.0
        showing -= share


@inlined
def _margin(mixes: Doubles, mix: int, red: float, green: float, blue: float, floor: float) -> float:
    """The least of a mix's tests, or any one of them that is below `floor`."""
    least = np.inf
    for test in range(mixes.shape[1] // 2, mixes.shape[1]):
        least = min(least, _affine(mixes, mix, test, red, green, blue))
        if least <= floor:
            break
    return least


@inlined
def _affine(mixes: Doubles, mix: int, row: int, red: float, green: float, blue: float) -> float:
    colored = mixes[mix, row, 0] * red + mixes[mix, row, 1] * green + mixes[mix, row, 2] * blue
    return colored + mixes[mix, row, 3]
