"""Where the picture's pixels lie in the stipple object: centred, flat, and facing +Z."""

from __future__ import annotations

from bpy.types import Object, Scene
from mathutils import Matrix, Vector

LONGER_SIDE = 2.0  # like Blender's own plane
PIXELS = 1920  # along the longer side of a canvas of which only the shape is given
LAYER_HEIGHT = 0.001  # between inks, so that they never z-fight


_reaches: dict[int, float] = {}  # by session_uid; the reader derives them from the .blend


def pixel_length(size: tuple[int, int]) -> float:
    return LONGER_SIDE / max(size)


def of_shape(width: float, height: float) -> tuple[int, int]:
    scale = PIXELS / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def of_render(scene: Scene) -> tuple[int, int]:
    """Only the render's shape counts, so that a higher resolution keeps the dots and the bake."""
    render = scene.render
    return of_shape(
        render.resolution_x * render.pixel_aspect_x, render.resolution_y * render.pixel_aspect_y
    )


def aspect_of(scene: Scene) -> float:
    render = scene.render
    return render.resolution_x * render.pixel_aspect_x / render.resolution_y / render.pixel_aspect_y


def placement(obj: Object) -> Matrix:
    """From the canvas to the object's space. They differ once a transform has been applied."""
    return obj.flowing_stipple.placement.copy()


def reach(obj: Object) -> float:
    """How many times 2 m the canvas is. It grows to hold texts, so that they needn't shrink."""
    return _reaches.get(obj.original.session_uid, 1.0)


def set_reach(obj: Object, times: float) -> None:
    _reaches[obj.session_uid] = times


def to_object(obj: Object) -> Matrix:
    return placement(obj.original) @ Matrix.Diagonal((*[reach(obj)] * 3, 1))


def radius_scale(placement: Matrix) -> float:
    """What keeps a dot's share of the canvas's area."""
    return placement.col[0].xyz.cross(placement.col[1].xyz).length ** 0.5


def to_world(obj: Object) -> Matrix:
    return obj.matrix_world @ to_object(obj)


def world_scale(obj: Object) -> Vector:
    """The lengths of the canvas's axes in the world. A mirrored one is negative."""
    matrix = to_world(obj).to_3x3()
    scale = Vector([axis.length for axis in matrix.col])
    if matrix.is_negative:
        scale[min(range(3), key=lambda axis: matrix[axis][axis] / (scale[axis] or 1))] *= -1
    return scale


def to_pixels(size: tuple[int, int]) -> Matrix:
    """From the canvas to pixels: x right, y down, z towards the viewer."""
    scale = 1 / pixel_length(size)
    centre = Matrix.Translation((size[0] / 2, size[1] / 2, 0))
    return centre @ Matrix.Diagonal((scale, -scale, scale, 1))
