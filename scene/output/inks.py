"""Keeps a stipple's material and paper in step with its inks."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from ...solver.model.inks import BLACK, WHITE, is_dark, paper_color
from ...solver.model.settings import Settings
from ...solver.model.spec import Color
from ...solver.model.srgb import to_linear
from .dot_nodes import dots_group
from .ink_material import process_ink_material
from .materials import NODE_COUNT, dot_material, is_as_built
from .nodes import ROLE, VERSION, get_input, modifier_with, set_input

SOLID_COLOR = "flowing_stipple_solid_color"  # the last that the add-on set
PAPER = "flowing_stipple_paper"  # on a stipple: a colour chosen for one ink, and Invert then


def match_material(obj: Object) -> None:
    """Gives the dots the material that suits their inks, unless the user has chosen one."""
    modifier = modifier_with(obj, dots_group)
    if modifier is None:
        return
    current = get_input(modifier, "Material")
    props = obj.flowing_stipple
    filters = props.inks == "cmyk" or (props.inks == "palette" and props.overprint)
    wanted = process_ink_material if filters else dot_material
    if current is None or current.get(ROLE, wanted.__name__) != wanted.__name__:
        set_input(modifier, "Material", wanted())
    describe_material(obj)


def describe_material(obj: Object) -> None:
    """Tells the nodes what they can't find out about the material."""
    modifier = modifier_with(obj, dots_group)
    if modifier is None or not (obj.is_editable or obj.override_library):
        return
    material = get_input(modifier, "Material")
    flat = bool(material) and NODE_COUNT in material and is_as_built(material)
    filters = bool(material) and material.get(ROLE) == process_ink_material.__name__
    for name, value in (("Flat Ink", flat), ("Overprint", filters)):
        if get_input(modifier, name) not in (value, None):
            set_input(modifier, name, value)


def match_solid_color(obj: Object) -> None:
    """Solid view reads no nodes, only a material's one colour, so each ink needs a material."""
    modifier = modifier_with(obj, dots_group)
    material = modifier and get_input(modifier, "Material")
    ink = (
        material
        and material.get(ROLE) == dot_material.__name__
        and get_input(modifier, "Ink Color")
    )
    if not ink:
        return
    color, shown = (*ink[:3], 1.0), tuple(material.diffuse_color)
    if shown == color or shown != tuple(material.get(SOLID_COLOR, (*BLACK, 1))):
        return  # it is right already, or the user's own choice
    if obj.is_editable and (material.users > 1 or material.library):
        if not is_as_built(material):
            return  # the user's shader must stay shared
        material = material.copy()
        material.pop(VERSION, None)  # so that no new stipple takes it
        set_input(modifier, "Material", material)
    material.diffuse_color = material[SOLID_COLOR] = color


def papers_of(obj: Object) -> list[Object]:
    return [child for child in obj.children if child.get(ROLE) == "Paper"]


def paper_materials(obj: Object) -> list[Any]:
    """Of its sheets, and of a model that Set Up Scene has papered."""
    materials = [paper.active_material for paper in papers_of(obj)]
    if model := obj.flowing_stipple.model:
        materials += [
            m for slot in model.material_slots if (m := slot.material) and m.get(ROLE) == "Paper"
        ]
    return [m for m in materials if m and m.node_tree and "Ink" in m.node_tree.nodes]


def paper_of(obj: Object) -> Color:
    """A colour that was chosen for one ink holds until Invert changes."""
    props, chosen = obj.flowing_stipple, obj.get(PAPER)
    if chosen and props.inks == "single" and bool(chosen[3]) == props.invert:
        return chosen[0], chosen[1], chosen[2]
    return paper_color(Settings(inks=props.inks, paper=tuple(props.paper), invert=props.invert))


def match_paper(obj: Object, color: Color | None = None) -> None:
    """Colours the stipple's paper, if it has any, and keeps a black or white ink visible on it."""
    if color:
        obj[PAPER] = (*map(float, color), float(obj.flowing_stipple.invert))
    color = paper_of(obj)
    linear = (*to_linear(color).tolist(), 1)
    papers = paper_materials(obj)
    for material in papers:
        material.node_tree.nodes["Ink"].inputs["Color"].default_value = linear
        material.diffuse_color = linear
    for world in (scene.world for scene in obj.users_scene if obj.flowing_stipple.model):
        if world and ROLE in world:
            world.color = linear[:3]
            for node in world.node_tree.nodes if world.node_tree else ():
                if node.type == "BACKGROUND":
                    node.inputs["Color"].default_value = linear
    modifier = modifier_with(obj, dots_group)
    ink = papers and modifier and get_input(modifier, "Ink Color")
    if ink and tuple(ink)[:3] in (BLACK, WHITE):
        set_input(modifier, "Ink Color", (*(WHITE if is_dark(color) else BLACK), 1.0))
