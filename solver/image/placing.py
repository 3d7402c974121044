"""A picture's ink, laid on the canvas."""

from __future__ import annotations

import math

import numpy as np

from ..model.dots import Floats, Size
from ..model.inputs.placement import FITTED, Placement
from ..numerics.grids import grid_shape
from ..numerics.resample import TENT, resampled


def on_canvas(
    inks: Floats, picture: Size, placement: Placement, canvas: Size, cells: int
) -> Floats:
    """Grids that span the picture become grids that span the canvas, of at most about `cells`."""
    left, top, width, height = placement.box(picture, canvas)
    rows, columns = inks.shape[1:]
    if placement == FITTED:  # whole cells of margin keep every pixel as it is
        margins = [
            round((whole / part - 1) * have / 2)
            for whole, part, have in ((canvas[1], height, rows), (canvas[0], width, columns))
        ]
        return np.pad(inks, [(m, m) for m in (0, *margins)]) if any(margins) else inks
    cell = max(min(width / columns, 1.0), math.sqrt(canvas[0] * canvas[1] / cells))
    shape = grid_shape(canvas, cell, 1)
    down, tall, from_top = _overlap(top / canvas[1], height / canvas[1], rows, shape[0])
    across, wide, from_left = _overlap(left / canvas[0], width / canvas[0], columns, shape[1])
    placed = np.zeros((len(inks), *shape), np.float32)
    if len(tall) and len(wide):
        for ink, out in zip(inks, placed, strict=True):
            part = resampled(ink, (len(tall), len(wide)), from_top, from_left, TENT)
            out[down, across] = part.clip(0, 1) * tall[:, None] * wide
    return placed


def _overlap(
    start: float, length: float, pixels: int, cells: int
) -> tuple[slice, Floats, tuple[float, float]]:
    """Along one axis, for a picture's span as shares of the canvas's.

    The cells that it touches, how much of each it covers, and their start and size in its pixels.
    """
    low, high = start * cells, (start + length) * cells
    first, stop = (min(max(end, 0), cells) for end in (math.floor(low), math.ceil(high)))
    covered = np.diff(np.arange(first, stop + 1).clip(low, high)).astype(np.float32)
    cell = pixels / (high - low)
    return slice(first, stop), covered, ((first - low) * cell, cell)
