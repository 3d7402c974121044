"""Animated points, written by USD's own library."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solver.model.dots import Dots
from ...solver.model.errors import StippleError, within
from ...solver.model.srgb import to_linear
from ..look.marks import Marks, marks_of
from ..read.footage import checked_fps
from ..read.pictures import PathLike
from .atomic import replacing

SUFFIXES = (".usdc", ".usd", ".usda")  # the last is text
HELD_DOTS = 1_000_000  # a binary file is saved as it grows, which frees what was written
OPACITY = "primvars:displayOpacity"


def write_usd(
    path: PathLike,
    frames: Iterable[tuple[int, Dots]],
    *,
    fps: float = 24,
    width: float = 2,
    **look: Any,
) -> None:
    """The canvas is `width` metres wide, upright, centred on the origin and facing +Z.

    Dots on a mesh keep its coordinates, with Z up.
    """
    with usd_writer(path, fps=fps, width=width, **look) as add_frame:
        for frame, dots in frames:
            add_frame(frame, dots)


@contextmanager
def usd_writer(
    path: PathLike,
    *,
    fps: float,
    width: float = 2,
    scale: tuple[float, ...] = (1, 1, 1),
    **look: Any,
) -> Iterator[Callable[[int, Dots], None]]:
    """Takes frames one by one. The file appears if the block succeeds. `scale` is the prim's."""
    fps, width = checked_fps(fps), within("width", width, 0.001, 100_000)
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise StippleError(f"Can't write {path}: end it in one of {' '.join(SUFFIXES)}")
    pxr = _library()
    numbers: list[int] = []
    opaque: dict[int, int] = {}  # the counts of frames on which no dot has faded
    held = 0
    with replacing(path) as scratch:
        layer = pxr.Sdf.Layer.CreateNew(str(scratch))
        try:
            prim = _points_prim(pxr, layer, scale)

            def add_frame(frame: int, dots: Dots) -> None:
                nonlocal held
                numbers.append(int(frame))
                if dots.normal is not None:
                    layer.pseudoRoot.SetInfo("upAxis", "Z")
                for name, (kind, values) in _attributes(dots, width, look).items():
                    _set_sample(pxr, prim, name, kind, int(frame), values)
                if dots.opacity is None:
                    opaque[int(frame)] = len(dots)
                while opaque and OPACITY in prim.attributes:  # or they would show another frame's
                    number, count = opaque.popitem()
                    _set_sample(pxr, prim, OPACITY, "float[]", number, np.ones(count, np.float32))
                held += len(dots)
                if held > HELD_DOTS and suffix != ".usda":
                    layer.Save()
                    held = 0

            yield add_frame
            if not numbers:
                raise StippleError("There are no frames to export")
            layer.startTimeCode, layer.endTimeCode = min(numbers), max(numbers)
            layer.timeCodesPerSecond = layer.framesPerSecond = fps
            layer.Save()
        except pxr.Tf.ErrorException as error:
            raise StippleError(f"Can't write {path}: {error.args[0].commentary}") from error
        finally:
            layer = None  # closes the file, which Windows can't rename while it is open


def _library() -> Any:
    if bpy := sys.modules.get("bpy"):
        bpy.utils.expose_bundled_modules()  # the bpy module hides its own build until asked
    try:
        import pxr.Sdf
        import pxr.Tf
        import pxr.UsdGeom  # which declares the stage's units and axis
    except ImportError as error:
        raise StippleError(
            "USD needs the pxr module, which blender.org's Blender and the usd-core package have, "
            "and this Python lacks. CSV and .npz work without it"
        ) from error
    return pxr


def _points_prim(pxr: Any, layer: Any, scale: tuple[float, ...]) -> Any:
    sdf = pxr.Sdf
    prim = sdf.PrimSpec(layer, "Stipple", sdf.SpecifierDef, "Points")
    layer.defaultPrim = prim.name
    layer.pseudoRoot.SetInfo("metersPerUnit", 1.0)
    layer.pseudoRoot.SetInfo("upAxis", "Y")
    if scale != (1, 1, 1):
        sdf.AttributeSpec(prim, "xformOp:scale", sdf.ValueTypeNames.Float3).default = scale
        kind = sdf.ValueTypeNames.TokenArray
        order = sdf.AttributeSpec(prim, "xformOpOrder", kind, sdf.VariabilityUniform)
        order.default = ["xformOp:scale"]
    return prim


def _set_sample(
    pxr: Any, prim: Any, name: str, kind: str, frame: int, values: NDArray[Any]
) -> None:
    value_type = pxr.Sdf.ValueTypeNames.Find(kind)
    if name not in prim.attributes:
        attribute = pxr.Sdf.AttributeSpec(prim, name, value_type)
        if name.startswith("primvars:") or name in ("widths", "normals"):
            attribute.SetInfo("interpolation", "vertex")
    array = value_type.type.pythonClass.FromNumpy(np.ascontiguousarray(values))
    prim.layer.SetTimeSample(prim.path.AppendProperty(name), frame, array)


def _attributes(
    dots: Dots, width: float, look: dict[str, Any]
) -> dict[str, tuple[str, NDArray[Any]]]:
    marks = marks_of(dots, look | {"trail": 0})  # points have a size, a place and a colour
    if dots.normal is None:
        points, velocities, direction, radii = _upright(marks, width / dots.size[0])
    else:
        points, velocities, direction = dots.position, dots.velocity, dots.direction
        radii = marks.radii
    bounds = [(axis.min(), axis.max()) if len(dots) else (0, 0) for axis in points.T]
    extent = np.transpose(bounds) + np.array([[-1], [1]]) * radii.max(initial=0)
    colors = to_linear(marks.colors)
    attributes = {
        "extent": ("float3[]", extent),
        "points": ("point3f[]", points),
        "velocities": ("vector3f[]", velocities),
        "widths": ("float[]", 2 * radii),
        "ids": ("int64[]", dots.id),
        "primvars:displayColor": ("color3f[]", colors),
    }
    if dots.normal is not None:
        attributes["normals"] = "normal3f[]", dots.normal
    attributes["primvars:direction"] = "vector3f[]", direction
    if dots.opacity is not None:
        attributes[OPACITY] = "float[]", dots.opacity
    if dots.inks:
        attributes["primvars:ink"] = "int[]", dots.ink
    return attributes


def _upright(marks: Marks, scale: float) -> tuple[NDArray[Any], ...]:
    """The points, velocities, directions and radii of dots on a canvas."""
    dots = marks.dots
    radii = marks.radii * scale
    points, velocities = np.zeros((2, len(dots), 3), np.float32)
    points[:, :2] = (marks.centres - np.divide(dots.size, 2)) * (scale, -scale)
    points[:, 2] = dots.ink * radii.max(initial=0)  # later inks lie in front
    points[:, 2] += dots.depth * scale
    velocities[:, 2] = dots.depth_velocity * scale
    velocities[:, :2] = dots.velocity * (scale, -scale)
    return points, velocities, np.pad(dots.direction * (1, -1), ((0, 0), (0, 1))), radii
