"""Tells a mesh that holds only the add-on's dots from one that holds something of the user's."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...solver.model import attributes
from ...solver.model.errors import StippleError
from ...solver.model.history import MOST_KNOTS

COUNT = "flowing_stipple_count"  # how many vertices were written. Only our meshes have it
LANDMARKS = "flowing_stipple_landmarks"  # where a few of them were put
EDITED = "flowing_stipple_edited"  # it has been in Edit Mode, so its count proves nothing
LANDMARK_COUNT = 12

# Blender's type for each kind of attribute, and the field that holds its values
TYPES = {
    "whole": ("INT", "value"),
    "number": ("FLOAT", "value"),
    "length": ("FLOAT", "value"),
    "vector": ("FLOAT_VECTOR", "vector"),
    "direction": ("FLOAT_VECTOR", "vector"),
    "color": ("FLOAT_COLOR", "color"),
}
ATTRIBUTES = {name: TYPES[each.kind] for name, each in attributes.ATTRIBUTES.items()}
ATTRIBUTES["outline"] = TYPES["whole"]  # 0 on dots; on the outline's points, their loop from 1
# For looks that read them. Knots, from "trail_0", are on the canvas whatever has been applied.
CHANCE, AGE, TRAIL = "chance", "age", "trail_"
TRAIL_TIMES = "trail_times"  # seconds to the first knot, seconds between knots, and their number
EXACTNESS = "exactness"  # see `Dots`; the same on every dot
WIDTH = "canvas_width"  # likewise, unless it is 2 m: the longer side of the canvas or the model
EXTRAS = (
    WIDTH,
    EXACTNESS,
    CHANCE,
    AGE,
    TRAIL_TIMES,
    *(f"{TRAIL}{knot}" for knot in range(MOST_KNOTS + 1)),
)
BLENDERS_OWN = ("material_index", "sharp_face", "sharp_edge")  # which editing adds unasked


def new_mesh(name: str) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    stamp(mesh)
    return mesh


def stamp(mesh: Mesh, written: Mesh | None = None) -> None:
    """Records that all the mesh holds is the add-on's. `written` holds the same, if it can't."""
    written = written or mesh
    mesh[COUNT], mesh[LANDMARKS] = len(written.vertices), landmarks(written)
    mesh[EDITED] = mesh.is_editmode


def landmarks(mesh: Mesh) -> list[float]:
    """The coordinates of a few vertices, in a row."""
    vertices = mesh.vertices
    return [value for index in _spread_over(len(vertices)) for value in vertices[index].co[:]]


@lru_cache(8)
def _spread_over(count: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, LANDMARK_COUNT), dtype=int).tolist()


def check(obj: Object) -> None:
    if obj.data.is_editmode and COUNT in obj.data:
        obj.data[EDITED] = True
    if found := foreign_content(obj):
        raise StippleError(
            f"The mesh holds {found}, which new dots would erase. Press Separate Mesh"
        )


def foreign_content(obj: Object) -> str | None:
    """What the object's mesh holds of the user's, in words. Writing leaves materials alone."""
    mesh = obj.data
    if COUNT not in mesh:
        return "another object's data"
    if obj.vertex_groups:
        return "a vertex group"
    if mesh.shape_keys:
        return "a shape key"
    edited = bmesh.from_edit_mesh(mesh) if mesh.is_editmode else None  # its arrays are then stale
    if len((edited or mesh).edges) or _has_new_vertices(mesh, edited):
        return "your own geometry"
    for name in mesh.attributes.keys():  # noqa: SIM118
        if not (name in (*ATTRIBUTES, *EXTRAS, *BLENDERS_OWN) or name.startswith(".")):
            return f'the attribute "{name}"'
    return None


def separate(obj: Object, keep_as_object: bool = True) -> None:
    """Gives the stipple a new mesh. The old one is kept whole."""
    mesh = obj.data
    obj.data = new_mesh(obj.name)
    for material in mesh.materials:
        obj.data.materials.append(material)
    if mesh.users:
        return
    if not keep_as_object:
        mesh.use_fake_user = True
        return
    keeper = bpy.data.objects.new(f"{obj.name} Mesh", mesh)
    keeper.matrix_world = obj.matrix_world
    for collection in obj.users_collection:
        if not (collection.library or collection.override_library):
            collection.objects.link(keeper)
    if not keeper.users_collection:
        bpy.context.scene.collection.objects.link(keeper)


def _has_new_vertices(mesh: Mesh, edited: Any) -> bool:
    count = len(edited.verts if edited else mesh.vertices)
    if count == 0:
        return False
    if count > mesh[COUNT] or "id" not in mesh.attributes or "radius" not in mesh.attributes:
        return True
    if count == mesh[COUNT] and not (edited or mesh.get(EDITED)):
        return False
    ids, radii = np.empty(count, np.int32), np.empty(count, np.float32)
    if edited:
        layers = edited.verts.layers
        for values, layer in ((ids, layers.int["id"]), (radii, layers.float["radius"])):
            values[:] = [vertex[layer] for vertex in edited.verts]
    else:
        mesh.attributes["id"].data.foreach_get("value", ids)
        mesh.attributes["radius"].data.foreach_get("value", radii)
    # Dots may have been deleted. A copy repeats an id, and a new vertex has 0 for everything.
    blank = count != mesh[COUNT] and ((ids == 0) & (radii == 0)).any()
    return bool(blank or len(np.unique(ids)) < count)
