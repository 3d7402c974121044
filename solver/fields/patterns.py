"""Smooth fields over the canvas that shape a move: eddies, the ink, and pictures of the user's."""

from __future__ import annotations

import numpy as np

from ..model.dots import Floats
from ..model.inputs.picture import Picture
from ..numerics.filters import blurred
from ..numerics.grids import corner_means, grid_shape, slopes, vectors_at
from .flow import noise
from .frame import Frame
from .picture_cache import InkKey

EDDY_CELLS, EDDY_SPAN = 160, 3  # across this many of the canvas's longer sides, around its centre
INK_CELLS = 320  # along the longer side; finer would make a relief rough


def eddies_at(frame: Frame, position: Floats, size: float, number: int = 0) -> Floats:
    """Vectors with a mean length of 1, in eddies of `size` times the canvas's longer side."""

    def make() -> Floats:
        places = np.arange(EDDY_CELLS) * (EDDY_SPAN / EDDY_CELLS)
        slope = slopes(noise(frame.settings.seed, 1000 + number, size, places, places), 1, 1)
        field = np.stack([slope[..., 1], -slope[..., 0]], axis=2)
        return field / np.linalg.norm(field, axis=2).mean()

    field = frame.pictures.memo.made("eddies", 8, (frame.settings.seed, size, number), make)
    span = EDDY_SPAN * max(frame.size)
    corner = np.complex64(complex(frame.size[0] - span, frame.size[1] - span) / 2)
    within = (np.ascontiguousarray(position).view(np.complex64) - corner).view(np.float32)
    return vectors_at(field, within, (span, span))


def ink_at(frame: Frame, key: InkKey, position: Floats) -> Floats:
    """Of all inks, from 0 to about 1."""
    pictures = frame.pictures

    def make() -> Floats:
        shape = grid_shape(frame.size, max(frame.size) / INK_CELLS)
        return _on_corners(blurred(pictures.thumbnail(key, shape).sum(axis=0), 4))

    field = pictures.memo.made("smooth ink", 2, pictures.targets_key(key, 1.0), make)
    return vectors_at(field, position, frame.size)[:, 0]


def brightness_at(frame: Frame, picture: Picture, position: Floats) -> Floats:
    """From 0 to 1, with the picture stretched over the canvas."""
    pictures = frame.pictures
    field = pictures.memo.made("smooth", 2, picture, lambda: _on_corners(pictures.mask(picture)))
    return vectors_at(field, position, frame.size)[:, 0]


def relief_at(frame: Frame, key: InkKey, position: Floats) -> Floats | None:
    """The depth of homes there. None if they are flat."""
    if not (relief := frame.settings.relief * frame.size[0]):
        return None
    picture = frame.inputs.relief_picture
    height = brightness_at(frame, picture, position) if picture else ink_at(frame, key, position)
    return height * np.float32(relief)


def _on_corners(cells: Floats) -> Floats:
    return corner_means(cells)[..., None].repeat(2, axis=2)
