"""Reads and writes a stipple's look as the keywords that Python takes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...files.look.options import AUTO, OPTIONS, look_of
from ...solver.model.errors import StippleError
from ...solver.model.inks import BLACK, WHITE, is_dark
from ...solver.model.srgb import to_display, to_linear
from .dot_nodes import DOTS_VERSION, dots_group
from .inks import PAPER, match_material, match_paper, match_solid_color, paper_of
from .look_nodes.common import socket_value
from .materials import NODE_COUNT, is_as_built
from .nodes import VERSION, get_input, input_slot, modifier_with, set_input


def read_look(obj: Object) -> dict[str, Any]:
    """Without what older or edited nodes lack."""
    modifier = modifier_with(obj, dots_group)
    if modifier is None:
        return {}
    look: dict[str, Any] = {"keep_tone": False}
    for name, spec in OPTIONS.items():
        value = get_input(modifier, spec.label)
        if spec.choices and isinstance(value, str) and value.lower() in spec.choices:
            look[name] = value.lower()
        elif value is not None and not spec.choices:
            look[name] = display_color(value) if isinstance(spec.default, tuple) else value
    if get_input(modifier, "Picture Colors"):
        look["color"] = None
    elif ink := get_input(modifier, "Ink Color"):
        look["color"] = display_color(ink)
    return look


def export_look(obj: Object) -> dict[str, Any]:
    """With the faces of the object that is the mark, as they are seen from above."""
    look, modifier = read_look(obj), modifier_with(obj, dots_group)
    if look.get("shape") == "object":
        model = get_input(modifier, "Object")
        seen = model and model.evaluated_get(bpy.context.evaluated_depsgraph_get())
        mesh = seen.to_mesh() if seen and seen.type in ("MESH", "CURVE", "FONT") else None
        if not (mesh and mesh.polygons):
            raise StippleError("Shape is Object, so Look needs an object that has faces")
        corners = np.array([vertex.co[:2] for vertex in mesh.vertices]) * (1, -1)
        look["object"] = [corners[list(face.vertices)] for face in mesh.polygons]
        seen.to_mesh_clear()
    return look


def write_look(obj: Object, keywords: Mapping[str, Any]) -> None:
    """Options that aren't given go back to their defaults."""
    look = look_of(keywords)
    modifier = update_nodes(obj)
    for name, spec in OPTIONS.items():
        if input_slot(modifier, spec.label):
            set_input(modifier, spec.label, socket_value(name, getattr(look, name)))
    obj.pop(PAPER, None)
    match_paper(obj, None if look.paper is AUTO else look.paper)
    ink = look.color
    if ink is AUTO or ink is None:
        ink = WHITE if is_dark(paper_of(obj)) else BLACK
    set_input(modifier, "Picture Colors", look.color is None)
    set_input(modifier, "Ink Color", (*to_linear(ink).tolist(), 1.0))
    match_solid_color(obj)


def has_older_nodes(modifier: Any) -> bool:
    return modifier.node_group.get(VERSION, DOTS_VERSION) < DOTS_VERSION


def update_nodes(obj: Object) -> Any:
    """Swaps in today's group, with the same look. The old one is kept, as it may hold edits."""
    modifier = modifier_with(obj, dots_group)
    if modifier is None:
        raise StippleError(f"{obj.name} has no Stipple Dots modifier")
    if has_older_nodes(modifier):
        if modifier.node_group.is_editable:
            modifier.node_group.use_fake_user = True
        shape, keep_tone = (get_input(modifier, name) for name in ("Shape", "Keep Tone"))
        modifier.node_group = dots_group()
        set_input(modifier, "Shape", shape)
        set_input(modifier, "Keep Tone", bool(keep_tone))
        material = get_input(modifier, "Material")
        if material and NODE_COUNT not in material and is_as_built(material):
            set_input(modifier, "Material", None)
        match_material(obj)
    return modifier


def display_color(color: Any) -> tuple[float, ...]:
    return tuple(to_display(np.clip(tuple(color)[:3], 0, 1)).clip(0, 1).tolist())
