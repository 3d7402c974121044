"""Scene objects that direct the dots, as seen on the canvas: forces, obstacles, masks, cameras."""

from __future__ import annotations

import math
from itertools import chain, product
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix, Vector
from numpy.typing import NDArray

from ...solver.model.errors import StippleError
from ...solver.model.inputs.frame_input import Region
from ...solver.model.inputs.mesh import Solid, Space
from .. import canvas
from ..data.model_slots import models_of
from .curves import curves_of
from .force_fields import force_of
from .outlines import outline_of
from .probe import GEOMETRY, TRANSFORM, Watch

SHAPED_TYPES = ("MESH", "CURVE", "FONT", "SURFACE", "META")
_ANGLES = (np.arange(32) + 0.5) * math.tau / 32
COMPASS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])
CUBE = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
AROUND = np.array([way for way in product(range(-2, 3), repeat=3) if math.gcd(*way) == 1], float)
NOWHERE = Region.disc(-1e6, -1e6, 1)
AREAS = ("obstacles", "emitters", "drains")
HORIZON = 100  # how many canvases away a camera's ray ends if it misses the canvas


class Effectors:
    """The objects that one stipple refers to."""

    def __init__(self, stipple: Object, scene: Scene) -> None:
        props = stipple.flowing_stipple
        self._stipple, self._scene = stipple, scene
        self._forces = [o for o in _members(props.forces) if o.field and o.field.type != "NONE"]
        self._areas = {
            role: [o for o in _members(getattr(props, role)) if _has_outline(o) and o != stipple]
            for role in AREAS
        }
        self._shape = props.object_shape
        self._mask = props.mask_object
        points = {"focus": props.focus if props.levels else None, "origin": props.origin}
        self._points = {name: obj for name, obj in points.items() if obj}
        self._camera: Any = props.view if props.levels else None
        self._guide = props.guide_curve
        if models_of(stipple):  # these need a flat canvas
            self._areas, self._camera = {}, None
            self._points.pop("focus", None)
        if self._guide and self._guide.type != "CURVE":
            raise StippleError(f"The guide {self._guide.name} must be a curve")
        if self._mask == stipple:
            raise StippleError("A stipple can't be its own mask")

    def watches(self) -> list[Watch]:
        shapes = [obj for obj in (*chain(*self._areas.values()), self._mask, self._guide) if obj]
        everyone = [
            obj for obj in (*self._forces, *shapes, *self._points.values(), self._camera) if obj
        ]
        return [
            *((obj, TRANSFORM) for obj in everyone),
            *((obj, "field.strength") for obj in self._forces),
            *((obj, GEOMETRY) for obj in shapes if obj.type in SHAPED_TYPES),
            *([(self._camera, "data.lens")] if self._camera else []),
            *([(self._stipple, TRANSFORM)] if everyone else []),
        ]

    def state(self) -> object:
        """What the probe can't see change."""
        render = self._scene.render
        aspect = render.resolution_x, render.resolution_y
        roles = (
            self._forces,
            *self._areas.values(),
            [self._mask],
            self._points.values(),
            [self._camera],
        )
        uids = [[obj.session_uid for obj in role if obj] for role in (*roles, [self._guide])]
        return (
            uids,
            self._shape,
            list(self._points),
            self._camera and (aspect, render.pixel_aspect_x, render.pixel_aspect_y),
        )

    def input_fields(
        self, graph: Depsgraph, size: tuple[int, int], space: Space | None = None
    ) -> dict[str, Any]:
        stipple = self._stipple.evaluated_get(graph)
        to_pixels = Matrix(space.matrix) if space else canvas.to_pixels(size)
        to_pixels @= canvas.to_world(stipple).inverted_safe()
        fields: dict[str, Any] = {
            "forces": tuple(force_of(obj.evaluated_get(graph), to_pixels) for obj in self._forces),
        }
        for role, objects in self._areas.items():
            regions = (_outline(o.evaluated_get(graph), to_pixels, self._shape) for o in objects)
            fields[role] = tuple(filter(None, regions))
        if self._mask and space:
            fields["mask"] = _solid(self._mask.evaluated_get(graph), to_pixels)
        elif self._mask:
            shape = "SILHOUETTE" if self._shape == "AUTO" else self._shape
            fields["mask"] = _outline(self._mask.evaluated_get(graph), to_pixels, shape) or NOWHERE
        if self._guide:
            fields["guide"] = curves_of(self._guide, graph, to_pixels) or None
        for name, obj in self._points.items():
            place = to_pixels @ obj.evaluated_get(graph).matrix_world.translation
            fields[name] = place.x, place.y
        if self._camera:
            fields["view"] = _view(self._camera.evaluated_get(graph), self._scene, to_pixels, size)
        return fields


def _members(collection: Any) -> list[Object]:
    return list(collection.all_objects) if collection else []


def _has_outline(obj: Object) -> bool:
    """Other empties are likely to be parents and controls."""
    is_solid = obj.type == "EMPTY" and obj.empty_display_type in ("SPHERE", "CUBE")
    return is_solid or obj.type in SHAPED_TYPES


def _outline(obj: Object, to_pixels: Matrix, shape: str) -> Region | None:
    """Its `corners` are always the convex outline, which the fingerprints of format 1 hold."""
    matrix, segments = np.array(to_pixels @ obj.matrix_world), None
    if obj.type in SHAPED_TYPES:
        mesh = obj.to_mesh()
        points = vertex_positions(mesh)
        if len(points) and shape != "CONVEX":
            placed = points @ matrix[:3, :3].T + matrix[:3, 3]
            segments = outline_of(mesh, placed, shape != "SILHOUETTE", shape == "SECTION")
        obj.to_mesh_clear()
    elif obj.empty_display_type == "CUBE":
        points = CUBE * obj.empty_display_size
    else:  # a sphere's points that reach farthest in each direction
        points = COMPASS.T @ matrix[:2, :3]
        points *= obj.empty_display_size / np.linalg.norm(points, axis=1)[:, None].clip(1e-20)
    hull = _hull(points @ matrix[:2, :3].T + matrix[:2, 3])
    if segments is None:
        return hull
    return Region.of_segments(segments, hull) if len(segments) else None


def _solid(obj: Object, to_pixels: Matrix) -> Solid:
    """Convex: behind the planes that touch the object, from all around it."""
    matrix = np.array(to_pixels @ obj.matrix_world)[:3]
    normals = AROUND @ np.linalg.pinv(matrix[:, :3])
    normals /= np.linalg.norm(normals, axis=1)[:, None].clip(1e-20)
    ways = normals @ matrix[:, :3]
    if obj.type in SHAPED_TYPES:
        points = vertex_positions(obj.to_mesh())
        obj.to_mesh_clear()
        reach = np.array([(points @ way).max(initial=-1e9) for way in ways])
    else:
        is_cube = obj.empty_display_type == "CUBE"
        reach = np.linalg.norm(ways, 1 if is_cube else 2, axis=1) * obj.empty_display_size
    return Solid(tuple(map(tuple, np.c_[normals, reach + normals @ matrix[:, 3]].tolist())))


def vertex_positions(mesh: Any) -> NDArray[np.float32]:
    positions = np.empty((len(mesh.vertices) if mesh else 0, 3), np.float32)
    if len(positions):
        mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    return positions


def _hull(points: NDArray[Any]) -> Region | None:
    """The convex outline through the outermost points, or None if it has no area."""
    if len(points) < 3:
        return None
    outermost = points[(COMPASS.T @ points.T).argmax(axis=1)]
    corners = outermost[(outermost != np.roll(outermost, 1, axis=0)).any(axis=1)]
    x, y = corners.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return Region(tuple(map(tuple, corners.tolist()))) if area > 1e-6 else None


def _view(camera: Object, scene: Scene, to_pixels: Matrix, size: tuple[int, int]) -> Region | None:
    lens = camera.data
    if lens.type == "PANO":
        return None
    matrix = to_pixels @ camera.matrix_world.normalized()
    reach, corners = HORIZON * max(size), []
    for corner in lens.view_frame(scene=scene):
        start = matrix @ Vector((*corner.xy, 0) if lens.type == "ORTHO" else (0, 0, 0))
        ray = (matrix @ corner - start).normalized()
        distance = min(-start.z / ray.z, reach) if start.z * ray.z < 0 else reach
        corners.append((start + distance * ray).xy)
    return _hull(np.array(corners)) or NOWHERE
