"""Upgrades stipples that an earlier version saved. Each step takes one format to the next."""

from __future__ import annotations

from collections.abc import Callable

import bpy
from bpy.types import Object

from ...solver.model.settings import SPECS
from ..output import ownership
from ..output.dot_nodes import dots_group, expose_velocity
from ..output.materials import add_velocity_output, color_group
from ..output.nodes import ROLE, VERSION, modifier_with
from .stipple import FORMAT_VERSION, has_stipple_nodes, write_settings


def upgrade_all() -> None:
    """Linked stipples are upgraded in memory, each time that they load."""
    for obj in bpy.data.objects:
        if obj.type == "MESH" and obj.is_property_set("flowing_stipple"):
            while 0 < (version := obj.flowing_stipple.format_version) < FORMAT_VERSION:
                STEPS[version](obj)
                obj.flowing_stipple.format_version = version + 1


def _from_format_1(obj: Object) -> None:
    write_settings(obj, {n: s.in_format_1 for n, s in SPECS.items() if s.in_format_1 is not None})
    for slot in (obj.flowing_stipple, *obj.flowing_stipple.morph):
        slot.in_place = False
    obj.flowing_stipple.object_shape = "CONVEX"
    _claim_mesh(obj)
    _add_shader_velocity(obj)


def _claim_mesh(obj: Object) -> None:
    """Format 1 didn't mark its meshes. Its dots had no edges, and each had a radius."""
    mesh = obj.data
    only_dots = not mesh.edges and (not mesh.vertices or "radius" in mesh.attributes)
    if only_dots and ownership.COUNT not in mesh:
        ownership.stamp(mesh)
    # Format 1 played whatever the mesh held, so these play on, and their old mesh is kept.
    movable = obj.is_editable and obj.mode == "OBJECT"
    if movable and has_stipple_nodes(obj) and ownership.foreign_content(obj):
        ownership.separate(obj, keep_as_object=False)


def _add_shader_velocity(obj: Object) -> None:
    """Only adds nodes, so that a user's edits to the groups stay."""
    modifier = modifier_with(obj, dots_group)
    if modifier and modifier.node_group.get(VERSION) == 1:
        expose_velocity(modifier.node_group)
        modifier.node_group[VERSION] = 2
    for tree in bpy.data.node_groups:
        if (tree.get(ROLE), tree.get(VERSION)) == (color_group.__name__, 1):
            add_velocity_output(tree)
            tree[VERSION] = 2


STEPS: dict[int, Callable[[Object], None]] = {1: _from_format_1}
