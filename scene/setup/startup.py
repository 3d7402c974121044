"""Recognises what Blender's startup file leaves in a scene, while nobody has touched it."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

CAMERA_PLACE = 7.359, -6.926, 4.958
CUBE_GREY, WORLD_GREY = 0.8, 0.051


def is_startup_cube(obj: Object) -> bool:
    """One from the Add menu has no material."""
    if obj.type != "MESH" or len(obj.data.vertices) != 8 or not _is_alone(obj):
        return False
    corners = {tuple(abs(part) for part in vertex.co) for vertex in obj.data.vertices}
    material = obj.active_material
    plain = material and _is_plain(material, "BSDF_PRINCIPLED", CUBE_GREY)
    return bool(plain and obj.matrix_basis.is_identity and corners == {(1, 1, 1)})


def is_startup_camera(obj: Object) -> bool:
    return _is_alone(obj) and bool(np.allclose(obj.location, CAMERA_PLACE, atol=1e-3))


def has_startup_world(scene: Scene) -> bool:
    return scene.world is None or _is_plain(scene.world, "BACKGROUND", WORLD_GREY)


def _is_plain(block: Any, shader: str, grey: float) -> bool:
    nodes = block.node_tree.nodes if block.node_tree else ()
    colors = [node.inputs[0].default_value[:3] for node in nodes if node.type == shader]
    return len(nodes) == 2 and bool(colors and np.allclose(colors, grey, atol=1e-3))


def _is_alone(obj: Object) -> bool:
    """Nothing moves it, and no object, such as a stipple, uses it or its collections."""
    if obj.modifiers or obj.constraints or obj.animation_data or obj.parent or obj.library:
        return False
    users = bpy.data.user_map(subset=[obj, *obj.users_collection])
    return not any(isinstance(user, Object) for each in users.values() for user in each)
