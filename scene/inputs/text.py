"""Text objects and filled curves as pictures."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from bpy.types import Object
from mathutils import Matrix
from numpy.typing import NDArray

from ...solver.model.errors import StippleError
from ...solver.model.inputs.picture import Pixels
from .. import canvas
from .effectors import vertex_positions

RESOLUTION = 2048  # pixels along the longer side
SCANLINES = 3  # to a pixel
STEPS = 64  # to a pixel; finer changes of a place are rounding errors


@dataclass(frozen=True)
class TextShape:
    triangles: NDArray[np.float64]  # N x 3 x 2 pixels
    size: tuple[int, int]

    @classmethod
    def of(cls, evaluated: Object, margin: float) -> TextShape:
        """Fitted inside a picture of its own shape."""
        triangles = triangles_of(evaluated)[..., :2]
        check_filled(evaluated, triangles)
        low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
        extent = high - low + 2 * margin * max(high - low)
        scale, centre = RESOLUTION / max(extent), (low + high) / 2
        width, height = (max(1, round(side * scale)) for side in extent)
        pixels = (triangles - centre) * (scale, -scale) + (width / 2, height / 2)
        return cls(pixels, (width, height))

    @classmethod
    def on_canvas(cls, triangles: NDArray[np.float64], size: tuple[int, int]) -> TextShape:
        """From the canvas's own units, as a picture of the whole canvas."""
        times = max(math.ceil(canvas.PIXELS / max(size)), 1)
        width, height = size[0] * times, size[1] * times
        scale = 1 / canvas.pixel_length((width, height))
        pixels = triangles * (scale, -scale) + (width / 2, height / 2)
        return cls(np.rint(pixels * STEPS) / STEPS + 0.0, (width, height))

    def pixels(self) -> Pixels:
        """Black on transparency."""
        pixels = np.zeros((self.size[1], self.size[0], 2), np.uint8)
        if len(self.triangles):
            corners = self.triangles.reshape(-1, 2).clip(0, self.size)
            left, top = np.floor(corners.min(axis=0)).astype(int)
            right, bottom = np.ceil(corners.max(axis=0)).astype(int)
            if right > left and bottom > top:
                alpha = coverage(self.triangles - (left, top), right - left, bottom - top)
                pixels[top:bottom, left:right, 1] = (255 * alpha).round()
        return pixels


def triangles_of(evaluated: Object) -> NDArray[np.float64]:
    """N x 3 x 3, in the object's own space."""
    mesh = evaluated.to_mesh()
    corners = np.empty((len(mesh.loop_triangles) if mesh else 0, 3), np.int32)
    if len(corners):
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    triangles = vertex_positions(mesh)[corners].astype(float)
    evaluated.to_mesh_clear()
    return triangles


def transformed(triangles: NDArray[np.float64], matrix: Matrix) -> NDArray[np.float64]:
    """Their x and y in another space."""
    rows = np.array(matrix)[:2]
    return (triangles[..., None, :] * rows[:, :3]).sum(axis=-1) + rows[:, 3]


def check_filled(text: Object, triangles: NDArray[np.float64]) -> None:
    if not twice_areas(triangles).any():
        raise StippleError(
            f"{text.name} has no filled shape. A curve must be 2D, closed, filled and face on"
        )


def coverage(triangles: NDArray[np.float64], width: int, height: int) -> NDArray[np.float64]:
    """How much of each pixel the triangles cover, by winding numbers along scanlines."""
    start, end = triangles.reshape(-1, 2), np.roll(triangles, -1, axis=1).reshape(-1, 2)
    winding = np.repeat(np.sign(twice_areas(triangles)), 3) * np.sign(start[:, 1] - end[:, 1])
    lines = np.ceil(np.sort([start[:, 1], end[:, 1]], axis=0) * SCANLINES - 0.5)
    first, stop = lines.clip(0, height * SCANLINES).astype(int)
    crossings = stop - first
    edge = np.repeat(np.arange(len(start)), crossings)
    line = np.arange(len(edge)) - (crossings.cumsum() - stop)[edge]
    (x0, y0), (x1, y1) = start[edge].T, end[edge].T
    x = (x0 + (x1 - x0) * ((line + 0.5) / SCANLINES - y0) / (y1 - y0)).clip(0, width)
    column, part = x.astype(int), x % 1
    cell, cells = line // SCANLINES * (width + 2) + column, height * (width + 2)
    steps = np.bincount(cell, winding[edge] * (1 - part), cells)
    steps += np.bincount(cell + 1, winding[edge] * part, cells)
    return (steps.reshape(height, -1).cumsum(axis=1)[:, :width] / SCANLINES).clip(0, 1)


def twice_areas(triangles: NDArray[np.float64]) -> NDArray[np.float64]:
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
