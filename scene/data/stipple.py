"""Which objects are stipples, and reading and writing their settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
from bpy.types import Object

from ...solver.model.errors import StippleError
from ...solver.model.settings import SPECS, checked
from ..output.nodes import ROLE
from ..output.ownership import foreign_content

# Raise this when stored data changes its meaning, and convert older files in migration.py.
FORMAT_VERSION = 2
DOT_READERS = ("dots_group", "parts_group", "bake_group")
KEYABLE = tuple(name for name, spec in SPECS.items() if spec.keyable)


def is_stipple(obj: Object | None) -> bool:
    # Merely reading the property group would store one on the object.
    return (
        obj is not None
        and obj.type == "MESH"
        and obj.is_property_set("flowing_stipple")
        and obj.flowing_stipple.format_version > 0
        and (has_stipple_nodes(obj) or not _was_converted(obj))
    )


def has_stipple_nodes(obj: Object) -> bool:
    """Whether a modifier runs a group that reads dots, by itself or within the user's own."""
    trees = [getattr(modifier, "node_group", None) for modifier in obj.modifiers]
    readers = [tree for tree in bpy.data.node_groups if tree.get(ROLE) in DOT_READERS]
    return any(tree.contains_tree(reader) for tree in trees if tree for reader in readers)


def _was_converted(obj: Object) -> bool:
    """Its look was applied, and is the user's to keep."""
    if obj.flowing_stipple.format_version == 1:  # until it is upgraded
        return bool(obj.data.edges)
    return foreign_content(obj) is not None


def stipples() -> list[Object]:
    return [obj for obj in bpy.data.objects if is_stipple(obj)]


def check_format(obj: Object) -> None:
    if obj.flowing_stipple.format_version > FORMAT_VERSION:
        raise StippleError("This stipple was saved by a newer Flowing Stipple. Update the add-on")


def initialise(obj: Object) -> None:
    """Stores every value, so that a later change of a default leaves this stipple as it is."""
    props = obj.flowing_stipple
    for prop in props.bl_rna.properties:
        derived = prop.identifier in SPECS or prop.identifier in ("leaves", "model_shown")
        if prop.type in ("BOOLEAN", "INT", "FLOAT", "ENUM") and not derived:
            setattr(props, prop.identifier, getattr(props, prop.identifier))
    write_settings(obj, {name: spec.default for name, spec in SPECS.items()})
    props.format_version = FORMAT_VERSION


def write_settings(obj: Object, settings: Mapping[str, Any]) -> None:
    props = obj.flowing_stipple
    for name, value in {name: checked(name, value) for name, value in settings.items()}.items():
        if name == "palette":
            props.palette.clear()
            for color in value:
                props.palette.add().color = color
        else:
            setattr(props, name, value)


def fixed_settings(obj: Object) -> dict[str, Any]:
    """The settings that take no keyframes."""
    props = obj.flowing_stipple
    values = {name: getattr(props, name) for name in SPECS if name not in KEYABLE}
    palette = tuple(tuple(ink.color) for ink in props.palette)
    return values | {"palette": palette, "paper": tuple(props.paper)}


def keyable_settings(obj: Object) -> dict[str, Any]:
    props = obj.flowing_stipple
    return {name: getattr(props, name) for name in KEYABLE}
