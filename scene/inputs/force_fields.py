"""Blender's force fields, as the solver's forces on the canvas."""

from __future__ import annotations

import math
from typing import Any

from bpy.types import Object
from mathutils import Matrix

from ...solver.model.errors import StippleError
from ...solver.model.inputs.force import FORCE_KINDS, MOST_DRAG, SHAPES, Force


def force_of(obj: Object, to_pixels: Matrix) -> Force:
    field, matrix = obj.field, to_pixels @ obj.matrix_world
    kind = field.type.lower()
    _refuse_unfelt(obj, kind)
    unit = to_pixels.row[0].xyz.length  # pixels in one of the scene's units
    return Force(
        kind,
        field.linear_drag if kind == "drag" else field.strength * unit,
        position=tuple(matrix.translation),
        axis=tuple(matrix.col[2].xyz.normalized()),
        power=field.falloff_power,
        falloff_length=unit,
        min_distance=field.distance_min * unit if field.use_min_distance else 0.0,
        max_distance=field.distance_max * unit if field.use_max_distance else math.inf,
        size=(field.size or 1) * unit,
        # Blender draws a seed for every field; only turbulence and noise should change with it.
        seed=field.seed if kind == "turbulence" else 0,
        noise_seed=field.seed if field.noise else 0,
        noise=field.noise * (1 if kind == "drag" else unit),
        falloff=field.falloff_type.lower(),
        z_direction=field.z_direction.lower(),
        influence=float(field.apply_to_location),
        stretch=_stretch(to_pixels),
        **_radial_falloff(field, unit),
        **{"shape": field.shape.lower(), "flow": field.flow, **_own_options(field, to_pixels)},
    )


def _refuse_unfelt(obj: Object, kind: str) -> None:
    if kind not in FORCE_KINDS:
        raise StippleError(
            f"{obj.name} is a {kind} field, and dots feel only {', '.join(FORCE_KINDS)}"
        )
    if obj.field.shape.lower() not in SHAPES:
        shape = "Surface" if obj.field.shape == "SURFACE" else "Every Point"
        raise StippleError(
            f"{obj.name}'s field has the Shape {shape}, and dots feel only Point, Line and Plane"
        )
    if obj.field.use_absorption:
        raise StippleError(f"Nothing shields dots from a field. Switch off {obj.name}'s Absorption")


def _own_options(field: Any, to_pixels: Matrix) -> dict[str, Any]:
    if field.type == "FORCE" and field.use_gravity_falloff:
        return {"distance_power": -2.0}
    if field.type == "VORTEX":  # its Plane means a line too
        spiral = field.shape != "POINT"
        return {"distance_power": 1.0, "spiral": spiral, "shape": "line" if spiral else "point"}
    if field.type == "TURBULENCE" and field.use_global_coords:
        return {"anchor": tuple(to_pixels.translation)}
    if field.type == "DRAG":
        # On Blender's particles, Linear acts with the square of the speed and Quadratic with the
        # speed. The strength holds Linear, as bakes record it, so the flow makes up the difference.
        return {
            "flow": min(field.quadratic_drag, MOST_DRAG) - max(field.linear_drag, 0),
            "quadratic_drag": min(field.linear_drag, MOST_DRAG),
        }
    return {}


def _radial_falloff(field: Any, unit: float) -> dict[str, Any]:
    if field.falloff_type == "SPHERE":
        return {}
    scale = unit if field.falloff_type == "TUBE" else 1  # a cone's are degrees
    return {
        "radial_power": field.radial_falloff,
        "radial_min": field.radial_min * scale if field.use_radial_min else 0.0,
        "radial_max": field.radial_max * scale if field.use_radial_max else math.inf,
    }


def _stretch(to_pixels: Matrix) -> tuple[float, ...]:
    x, y, z = (max(to_pixels.row[k].xyz.length, 1e-30) for k in range(3))
    is_mirrored = to_pixels.to_3x3().determinant() > 0  # y points down, so it is negative as a rule
    return 1.0, x / y, -x / z if is_mirrored else x / z
