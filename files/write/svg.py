"""One frame as SVG at true size: filled marks for print, or ordered strokes for a plotter."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ...solver.model.dots import Dots
from ...solver.model.errors import StippleError, within
from ...solver.model.inks import CMYK, WHITE, multiplies
from ...solver.model.spec import Color, hex_color
from ..look.marks import Marks, marks_of
from ..look.options import AUTO
from ..read.pictures import PathLike
from .atomic import replacing
from .number_text import rows
from .pen import strokes

CMYK_NAMES = ("Cyan", "Magenta", "Yellow", "Black")


def write_svg(
    path: PathLike, dots: Dots, *, width_mm: float = 200, pen_mm: float = 0, **look: Any
) -> None:
    """One layer for each ink. `color=None` takes the picture's colours; `paper=None` is clear.

    With `pen_mm`, each mark is one stroke of that pen, and marks are ordered for short travel.
    """
    dots.require_flat("SVG")
    width = within("width_mm", width_mm, 1, 100_000)
    pen = within("pen_mm", pen_mm, 0, 100) and within("pen_mm", pen_mm, 0.01, 100)
    marks = marks_of(dots, look)
    inks: Any = dots.inks or (marks.ink,)
    if marks.look.color_by != "ink":
        inks = (None,) * len(inks)
    if pen and None in inks:
        raise StippleError("A pen has one colour: choose an ink colour, CMYK or a palette")
    if pen and marks.look.shape == "object":
        raise StippleError("A pen draws dots, dashes and trails, but can't fill an object")
    scale, paper = width / dots.size[0], marks.look.paper
    clear = (
        pen or marks.look.transparent or paper is None or (paper is AUTO and dots.paper == WHITE)
    )
    drawn = _on_canvas(marks)
    places = (
        min(max(3, 2 - math.floor(math.log10(scale * marks.radii.mean()))), 9) if drawn.any() else 3
    )

    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(_header(width, scale * dots.size[1], None if clear else marks.paper).encode())
        if not (pen or marks.are_discs):
            file.writelines(_definitions(marks))
        for index, ink in enumerate(inks):
            chosen = drawn & (dots.ink == index)
            file.write(_layer(index, ink, pen, dots).encode())
            if pen:
                file.writelines(strokes(marks, chosen, scale, pen))
            else:
                order = marks.order
                file.writelines(_filled(marks, order[chosen[order]], scale, ink is None, places))
            file.write(b"</g>\n")
        file.write(b"</svg>\n")


def _on_canvas(marks: Marks) -> Any:
    reach = marks.radii[:, None]
    if not marks.are_discs:
        reach = abs(marks.axes).sum(axis=1) * abs(marks.outlines).max()
    points = marks.centres[None] if marks.paths is None else marks.paths.swapaxes(0, 1)
    inside = ((points >= -reach) & (points - reach <= marks.dots.size)).all(axis=2).any(axis=0)
    return inside & (marks.radii > 0)


def _header(width: float, height: float, paper: Color | None) -> str:
    size = f'width="{width:.8g}" height="{height:.8g}"'
    sheet = "" if paper is None else f'<rect id="paper" {size} fill="{hex_color(paper)}"/>\n'
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<svg xmlns="http://www.w3.org/2000/svg"'
        ' xmlns:xlink="http://www.w3.org/1999/xlink"'
        ' xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
        f' width="{width:.8g}mm" height="{height:.8g}mm" viewBox="0 0 {width:.8g} {height:.8g}">\n'
        f"{sheet}"
    )


def _layer(index: int, ink: Color | None, pen: float, dots: Dots) -> str:
    """A label that starts with its number is what plotter software selects layers by."""
    name = "Picture colours" if ink is None else CMYK_NAMES[index] if dots.inks == CMYK else "Ink"
    paint = "" if ink is None else f' fill="{hex_color(ink)}"'
    if pen and ink:
        paint = (
            f' fill="none" stroke="{hex_color(ink)}" stroke-width="{pen:g}"'
            ' stroke-linecap="round" stroke-linejoin="round"'
        )
    blend = ' style="mix-blend-mode:multiply"' * multiplies(dots.inks, dots.overprint)
    label = f'inkscape:groupmode="layer" inkscape:label="{index + 1} {name}"'
    return f'<g id="layer{index + 1}" {label}{paint}{blend}>\n'


def _definitions(marks: Marks) -> Iterator[bytes]:
    yield b"<defs>\n"
    for number, outline in enumerate(marks.outlines):
        yield b'<path id="mark%d" d="M%bZ"/>\n' % (number, b"".join(rows("{4} {4} ", outline)))
    yield b"</defs>\n"


def _filled(marks: Marks, chosen: Any, scale: float, colored: bool, places: int) -> Iterator[bytes]:
    number, fine = f"{{{places}}}", f"{{{places + 1}}}"
    paint, paints = "", []
    if colored:
        paint, paints = ' fill="rgb({0},{0},{0})"', [255 * marks.colors[chosen]]
    if marks.opacity is not None:
        paint, paints = paint + ' fill-opacity="{3}"', [*paints, marks.opacity[chosen]]
    if (ribbons := marks.ribbons) is not None:
        corners = " ".join([number] * 2 * ribbons.shape[1])
        points = ribbons[chosen].reshape(-1, 2 * ribbons.shape[1]) * scale
        yield from rows(f'<path d="M{corners}Z"{paint}/>\n', points, *paints)
    centres = marks.centres[chosen] * scale
    if marks.are_discs:
        circle = f'<circle cx="{number}" cy="{number}" r="{fine}"{paint}/>\n'
        yield from rows(circle, centres, marks.radii[chosen] * scale, *paints)
    else:
        matrix = " ".join([fine] * 4 + [number] * 2)
        copy = f'<use xlink:href="#mark{{0}}" transform="matrix({matrix})"{paint}/>\n'
        axes = marks.axes[chosen].reshape(-1, 4) * scale
        yield from rows(copy, marks.which[chosen], axes, centres, *paints)
