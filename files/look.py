"""How exports draw the dots. In Blender this is the node group's business."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from ..solver.dots import Dots, Floats
from ..solver.errors import StippleError
from ..solver.settings import Color, parse_color

ColorLike = Color | str

MAX_DOT_SIZE = 100


def dot_colors(dots: Dots, color: ColorLike | None) -> Floats:
    """N x 3, display-encoded. Colour inks keep theirs; so do all dots if `color` is None."""
    if dots.inks or color is None:
        return dots.color[:, :3]
    return np.broadcast_to(np.array(parse_color(color), np.float32), (len(dots), 3))


def dot_radii(dots: Dots, dot_size: float) -> Floats:
    return dots.radius * np.float32(within("dot_size", dot_size, 0, MAX_DOT_SIZE))


def within(name: str, value: Any, low: float, high: float) -> float:
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise StippleError(f"{name} must be a number from {low:,} to {high:,}, not {value!r}")
    return float(value)


def hex_color(color: Color) -> str:
    return "#" + bytes(round(255 * part) for part in color).hex()
