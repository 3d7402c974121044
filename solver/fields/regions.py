"""Regions and pictures as outlines on the canvas."""

from __future__ import annotations

import numpy as np

from ..model.dots import Floats
from ..model.inputs.frame_input import Area
from ..model.inputs.region import Region, Segments, loop_segments
from ..numerics.outline import contours
from ..numerics.polygons import Box, Outline
from .picture_cache import PictureCache

REACH = 3  # sizes of the canvas: how far beyond it an obstacle still has an inside
MOST_CELLS = 512**2  # on which a picture is traced


def segments_of(area: Area, pictures: PictureCache) -> Segments:
    """A picture is stretched over the canvas, and white is inside."""
    if isinstance(area, Region):
        return pictures.memo.made("segments", 64, area, area.segments)

    def traced() -> Segments:
        grid = pictures.mask(area)
        step = int(np.ceil((grid.size / MOST_CELLS) ** 0.5))
        rows, columns = grid.shape
        # The outer cells are repeated, so that what meets the border goes on beyond it.
        loops = contours(np.pad(grid[::step, ::step], 2, "edge") - 0.5, 0.5)
        scale = np.divide(pictures.size, (columns, rows))
        parts = [loop_segments(((loop - 2) * step + 0.5) * scale) for loop in loops]
        return (
            Region.of_segments(np.concatenate(parts)).segments() if parts else np.empty((0, 2, 2))
        )

    return pictures.memo.made("traced", 4, area, traced)


def distance_outside(region: Region, position: Floats, pictures: PictureCache) -> Floats:
    """For places on the canvas. Negative inside."""

    def make() -> Outline:
        width, height = pictures.size
        return Outline(region.segments(), (0, 0, width, height), REACH * max(width, height))

    return pictures.memo.made("region", 4, region, make).distance_outside(position)


def box_around(segments: Segments, pictures: PictureCache, pad: float) -> Box:
    reach = REACH * max(pictures.size)
    points = segments.reshape(-1, 2).clip(-reach, np.add(pictures.size, reach))
    (left, top), (right, bottom) = points.min(axis=0) - pad, points.max(axis=0) + pad
    return float(left), float(top), float(right), float(bottom)


def solid(areas: tuple[Area, ...], pictures: PictureCache, walled: bool = False) -> Outline | None:
    """All of them together. On a `walled` canvas, no way out of them leads off it."""

    def make() -> tuple[Outline | None]:
        if not len(segments := np.concatenate([segments_of(area, pictures) for area in areas])):
            return (None,)
        box = box_around(segments, pictures, max(pictures.size) / 16)
        if walled:
            left, top, right, bottom = np.clip(box, 0, pictures.size * 2)
            box = left, top, right, bottom
        return (Outline(segments, box),)

    return pictures.memo.made("solid", 6, (areas, walled), make)[0] if areas else None
