"""The canvas, and where a picture lies on it."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from ..dots import Size
from ..errors import StippleError, within

FITS = {
    "fit": "As large as fits inside the canvas",
    "fill": "As small as covers the canvas. The rest is cut off",
    "actual": "Each of its pixels is one of the canvas's",
}
MAX_SIDE = 16_384  # pixels
SCALES = 0.001, 100.0
MAX_OFFSET = 100.0  # widths


@dataclass(frozen=True)
class Placement:
    fit: str = "fit"
    position: tuple[float, float] = (0.0, 0.0)  # from the centre, in widths; y is down
    scale: float = 1.0

    def box(self, picture: Size, canvas: Size) -> tuple[float, float, float, float]:
        """The picture's left, top, width and height, in the canvas's pixels."""
        zoom = self.zoom(picture, canvas)
        width, height = picture[0] * zoom, picture[1] * zoom
        x, y = (offset * canvas[0] for offset in self.position)
        return x + (canvas[0] - width) / 2, y + (canvas[1] - height) / 2, width, height

    def zoom(self, picture: Size, canvas: Size) -> float:
        """The canvas's pixels to one of the picture's."""
        ratios = canvas[0] / picture[0], canvas[1] / picture[1]
        return {"fit": min(ratios), "fill": max(ratios), "actual": 1.0}[self.fit] * self.scale


FITTED = Placement()


def checked_canvas(value: Any) -> Size | None:
    if value is None:
        return None
    sides = tuple(value) if hasattr(value, "__iter__") else ()
    if len(sides) != 2 or not all(
        isinstance(s, Integral) and 1 <= int(s) <= MAX_SIDE for s in sides
    ):
        raise StippleError(
            f"canvas must be a width and a height, from 1 to {MAX_SIDE:,} pixels, not {value!r}"
        )
    return int(sides[0]), int(sides[1])


def checked_fit(value: Any) -> str:
    if not isinstance(value, str) or value not in FITS:
        raise StippleError(f"fit must be one of {', '.join(FITS)}, not {value!r}")
    return value


def checked_position(value: Any) -> tuple[float, float]:
    parts = tuple(value) if hasattr(value, "__iter__") else ()
    if len(parts) != 2:
        raise StippleError(f"position must be an x and a y in widths, not {value!r}")
    x, y = (within("position", part, -MAX_OFFSET, MAX_OFFSET) for part in parts)
    return x, y


def checked_scale(value: Any) -> float:
    return within("scale", value, *SCALES)
