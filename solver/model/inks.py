"""Which inks print a picture, and how they lie on each other."""

from __future__ import annotations

from .settings import Settings
from .spec import Color

LUMINANCE = (0.2126, 0.7152, 0.0722)
WHITE: Color = (1.0, 1.0, 1.0)
BLACK: Color = (0.0, 0.0, 0.0)

# Ideal process inks: each takes away one primary, so together they reach every sRGB colour.
CMYK: tuple[Color, ...] = ((0.0, 1.0, 1.0), (1.0, 0.0, 1.0), (1.0, 1.0, 0.0), BLACK)


def ink_colors(settings: Settings) -> tuple[Color, ...]:
    """In printing order; empty for a single ink."""
    return {"single": (), "cmyk": CMYK, "palette": settings.palette}[settings.inks]


def paper_color(settings: Settings) -> Color:
    if settings.inks == "palette":
        return settings.paper
    return BLACK if settings.invert and settings.inks == "single" else WHITE


def is_dark(paper: Color) -> bool:
    return sum(part * weight for part, weight in zip(paper, LUMINANCE, strict=True)) < 0.5


def multiplies(inks: tuple[Color, ...], overprint: bool = False) -> bool:
    """Whether inks filter what lies under them. Else they are opaque, so light shows on dark."""
    return inks == CMYK or (overprint and bool(inks))
