"""Where the picture's pixels lie in the stipple object: centred, flat, and facing +Z."""

from __future__ import annotations

from mathutils import Matrix

LONGER_SIDE = 2.0  # like Blender's own plane
LAYER_HEIGHT = 0.001  # between inks, so that they never z-fight


def pixel_length(size: tuple[int, int]) -> float:
    return LONGER_SIDE / max(size)


def to_pixels(size: tuple[int, int]) -> Matrix:
    """From the object's space to pixels: x right, y down, z towards the viewer."""
    scale = 1 / pixel_length(size)
    centre = Matrix.Translation((size[0] / 2, size[1] / 2, 0))
    return centre @ Matrix.Diagonal((scale, -scale, scale, 1))
