"""Marks as the strokes of a plotter's pen, in an order that keeps its travel short."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ...solver.model.dots import Floats
from ..look import formulas
from ..look.marks import Marks
from .number_text import rows
from .tour import short_tour

RING_STEP = 0.85  # in pen widths: rings overlap a little, so that no paper shows between them
ROUNDING_MM = 0.02  # more than a stroke's rounded numbers can add to its reach


def strokes(marks: Marks, chosen: Any, scale: float, pen: float) -> Iterator[bytes]:
    """A pen must never leave its sheet. Dots that have left the canvas are not drawn."""
    sheet, centres = scale * np.array(marks.dots.size), marks.centres * scale
    chosen = np.flatnonzero(chosen & ((centres >= 0) & (centres <= sheet)).all(axis=1))
    chosen = chosen[short_tour(centres[chosen])]
    if marks.are_discs:
        parts = [_discs(centres[chosen], marks.radii[chosen] * scale, sheet, pen)]
    else:
        spine, outline = _heads(marks, chosen)
        parts = [_filled(spine * scale, outline * scale, sheet, pen)]
    if marks.paths is not None and marks.ribbons is not None:
        path = marks.paths[chosen] * scale
        spine = np.concatenate([path, path[:, ::-1]], axis=1)
        parts.append(_filled(spine, marks.ribbons[chosen] * scale, sheet, pen))
    for part in zip(*parts, strict=True):
        yield from (b'<path d="M%b"/>\n' % stroke for stroke in part)


def _lines(template: str, *columns: Any) -> Iterator[bytes]:
    return (line for chunk in rows(f"{template}\n", *columns) for line in chunk.splitlines())


def _discs(centres: Floats, radii: Floats, sheet: Any, pen: float) -> Iterator[bytes]:
    """A dot at the edge moves in by the width of its ink, and keeps its tone."""
    radii = np.minimum(radii, sheet.min() / 2)
    reach = np.minimum(np.maximum(radii, pen / 2) + ROUNDING_MM, sheet.min() / 2)[:, None]
    filling = cache(lambda microns: _filling(microns / 1000, pen).encode())
    starts = _lines("{3} {3}", centres.clip(reach, sheet - reach))
    for start, microns in zip(starts, np.rint(1000 * radii).tolist(), strict=True):
        yield start + filling(microns)


def _heads(marks: Marks, chosen: Any) -> tuple[Any, Any]:
    """Each corner of the marks, after the point of the mark's middle line that is nearest it."""
    corners, length = marks.outlines[marks.which[chosen]], marks.look.dash_length
    reach = formulas.dash_width(length) * (length - 1) * (marks.look.shape == "dashes")
    spine = np.sign(corners) * (reach, 0)
    axes, centres = marks.axes[chosen], marks.centres[chosen, None]
    return centres + spine @ axes, centres + corners @ axes


def _filled(spine: Any, outline: Any, sheet: Any, pen: float) -> Iterator[bytes]:
    """Along the middle line, then around it in rings out to the outline, without lifting."""
    outwards = outline - spine
    width = np.maximum(np.linalg.norm(outwards, axis=2, keepdims=True), 1e-9)
    reach = np.maximum(width - pen / 2, 0)
    rings = np.ceil(reach.max(axis=(1, 2), initial=0) / (RING_STEP * pen) - 0.01).astype(int)
    outwards *= reach / width
    margin = min(pen / 2 + ROUNDING_MM, sheet.min() / 2)
    found = np.empty(len(spine), object)
    for count in np.unique(rings):
        these = np.flatnonzero(rings == count)
        middle = spine[these][:, : spine.shape[1] // 2 + 1]
        middle = middle[:, np.r_[True, np.diff(middle, axis=1).any(axis=(0, 2))]]
        laps = [spine[these] + outwards[these] * (ring + 1) / count for ring in range(count)]
        points = np.concatenate(
            [middle[:, ::-1], *(np.r_["1", lap, lap[:, :1]] for lap in laps)], 1
        )
        points = points.clip(margin, sheet - margin).reshape(len(these), -1)
        found[these] = list(_lines(" ".join(["{3}"] * points.shape[1]) + "h0.01", points))
    return iter(found)


def _filling(radius: float, pen: float) -> str:
    """A stroke that inks a disc, from its centre and back, so that the pen comes down once."""
    outermost = radius - pen / 2
    if outermost < 0.01:
        return "h0.01"  # software drops a stroke of no length
    rings = math.ceil(outermost / (RING_STEP * pen))
    step = round(outermost / rings, 4)
    stroke = ""
    for ring in range(1, rings + 1):
        r = f"{ring * step:.4f}"
        stroke += f"h{step:g}" + "".join(
            f"a{r} {r} 0 0 0 {across * ring * step:.4f} 0" for across in (-2, 2)
        )
    return f"{stroke}h{-rings * step:.4f}"
