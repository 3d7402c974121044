"""The marks' arithmetic. It runs on arrays for previews and SVG, and on fields to build the nodes,
so all of them draw the same marks. Use only the functions that `scene/output/fields.py` knows.

Lengths are in radii of the dot, and y is up. A chance is a number from 0 to 1 that a dot keeps.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

SIDES = 24
RIM = math.sqrt(math.tau / SIDES / math.sin(math.tau / SIDES))  # gives a polygon the area pi
BLOTS = 12  # different uneven outlines
LOBES = {2: 0.17, 3: 0.13, 5: 0.06, 7: 0.03}  # around a blot, and how deep they are
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
CREEP = 0.001  # longer sides a second; slower marks come to lie level, and don't spin
RAMP_SPEED, RAMP_DEPTH, RAMP_AGE = 0.1, 0.5, 2.0  # the span from 0 to 1: longer sides, seconds


def clamped(value: Any, low: float = 0, high: float = 1) -> Any:
    return np.minimum(np.maximum(value, low), high)


def _another_chance(chance: Any, times: int) -> Any:
    """All but unrelated, yet with no jump while a chance eases into another as a loop closes."""
    return np.abs(np.mod(chance * (2 * times), 2) - 1)


def color_chance(chance: Any) -> Any:
    return _another_chance(chance, 17)


def blot_of(chance: Any) -> Any:
    return np.floor(_another_chance(chance, 13) * (BLOTS - 0.001))


def spin_of(chance: Any) -> Any:
    return _another_chance(chance, 11) * math.tau


def lightness(luminance: Any) -> Any:
    return luminance ** (1 / 2.2)


def size_factor(size: Any, contrast: Any, luminance: Any, uneven: Any, chance: Any) -> Any:
    by_tone = 1 + contrast * (1 - 2 * lightness(luminance))
    return size * by_tone * np.sqrt(1 + uneven * (1.8 * chance - 0.9))


def aside(uneven: Any, distance_chance: Any, way_chance: Any) -> tuple[Any, Any]:
    return _polar(uneven * np.sqrt(distance_chance), way_chance * math.tau)


def out_of_register(percent: Any, ink: Any) -> tuple[Any, Any]:
    """In longer sides."""
    return _polar(percent / 100, ink * GOLDEN_ANGLE + 1)


def dash_width(length: Any) -> Any:
    """Half the width of a dash of area pi, which is `length` widths long."""
    return np.sqrt(math.pi / (math.pi + 4 * (length - 1)))


def outline(corner: Any, blot: Any, uneven: Any, length: Any) -> tuple[Any, Any]:
    """A corner of a disc, a blot or a dash. All have the area pi."""
    angle = (corner + 0.5) * (math.tau / SIDES)
    waves = sum(
        depth * np.sin(angle * lobes + blot * (lobes**2 * GOLDEN_ANGLE))
        for lobes, depth in LOBES.items()
    )
    gain = 1 + uneven * uneven * sum(depth**2 / 2 for depth in LOBES.values())
    width = dash_width(length)
    x, y = _polar(RIM * width * (1 + uneven * waves) / np.sqrt(gain), angle)
    return x + np.sign(x) * width * (length - 1), y


def scatter_gain(reach: Any, gap: Any) -> Any:
    """How much more area marks need once they `reach` past the `gap` to the nearest dot.

    Even dots cover their own area. Marks that fall on each other by chance cover 1 - exp(-area).
    The constants here and in `dash_gain` are fitted to drawn greys, with rows and without.
    """
    cover = clamped(2.8 / (gap * gap), 0.01, 0.82)
    by_chance = clamped(1 - (1.18 * gap / reach) ** 0.68)
    return 1 + by_chance * (-np.log(1 - cover) / cover - 1)


def object_growth(length: Any, gap: Any) -> Any:
    """The factor on an object's size that makes up for what its long neighbours hide."""
    return np.sqrt(scatter_gain(length * np.sqrt(scatter_gain(length, gap)), gap))


def dash_squeeze(length: Any, gap: Any, lined_up: Any) -> Any:
    """In a row, a dash that reaches far past the next adds nothing, and blots the row's faults."""
    needed = np.minimum(1.5 * gap / (2 * length * dash_width(length)), 1)
    return 1 + clamped((lined_up - 0.5) / 0.35) * (needed - 1)


def dash_gain(length: Any, gap: Any, lined_up: Any, squeeze: Any) -> Any:
    """Widens a dash by what overlap hides. `lined_up` is the mean of `alignment`.

    Dashes in a row join into a line, whose width must carry the area of each.
    """
    width = dash_width(length)
    in_line = np.maximum(np.minimum(1.72 / gap, 0.9) / width, 1)
    scattered = scatter_gain(2 * length * width * squeeze, gap) / squeeze
    return scattered + 0.54 * clamped(lined_up) ** 2.4 * (in_line - scattered)


def alignment(along: Any, distance: Any) -> Any:
    """1 if the nearest dot lies straight along the mark, -1 if across it, and 0 on average."""
    return 2 * (along / distance) ** 2 - 1


def trail_width(path: Any, gap: Any, taper: Any, weight: Any) -> Any:
    """The radius of a head which, with a tail along its `path`, keeps the dot's tone."""
    half_tail = path * (1 - taper / 2)
    area = math.pi * scatter_gain(half_tail + 2, gap)
    area = math.pi + (area - math.pi) * clamped(path / 2)
    # Under a short tail lies the whole head, and beyond a long one only half of it.
    head = math.pi * (1 - clamped(path / 2) / 2)
    tail = half_tail * clamped(path / 2)
    thin = np.minimum((np.sqrt(tail * tail + head * area) - tail) / head, 1)
    return thin + weight * (1 - thin)


def ramp_share(value: Any, start: Any, end: Any) -> Any:
    span = end - start
    return clamped((value - start) / (span + 1e-9 * (1 - np.abs(np.sign(span)))))


def _polar(distance: Any, angle: Any) -> tuple[Any, Any]:
    return distance * np.cos(angle), distance * np.sin(angle)
