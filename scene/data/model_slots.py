"""Slots that hold a model: an object on whose surface the dots lie."""

from __future__ import annotations

from typing import Any

from bpy.types import Image, Object

MODEL_TYPES = ("MESH", "CURVE", "FONT", "SURFACE", "META")
DENSITIES = [
    ("EVEN", "Even", "The same all over"),
    ("IMAGE", "Image", "An image, a movie or a sequence, through the model's UVs"),
    ("GROUP", "Vertex Group", "The weights of a vertex group"),
    ("ATTRIBUTE", "Attribute", "The darkness of a colour attribute, or a number from 0 to 1"),
    ("LIGHT", "Light", "Dense where lamps leave the surface dark. They cast no shadows"),
]
SHOWN = [
    ("VISIBLE", "Visible", "The model renders with its own materials"),
    ("HOLDOUT", "Holdout", "It hides the dots behind it, and leaves a hole in transparent film"),
    ("HIDDEN", "Hidden", "Only the dots render, those at the back too"),
]


def models_of(obj: Object) -> list[Any]:
    """The slots of a stipple that hold a model."""
    props = obj.flowing_stipple
    return [slot for slot in (props, *props.morph) if slot.model]


def is_lit(slot: Any) -> bool:
    return bool(slot.density == "LIGHT" or (slot.density == "IMAGE" and slot.shaded))


def how_shown(slot: Any) -> int:
    """It is the model's own visibility, so the two can't disagree."""
    model = slot.model
    return 0 if not model else 2 if model.hide_render else int(model.is_holdout)


def show(slot: Any, choice: int) -> None:
    if model := slot.model:
        if choice == 2 or model.hide_render:
            model.display_type = "BOUNDS" if choice == 2 else "TEXTURED"
        model.is_holdout, model.hide_render = choice == 1, choice == 2


def choose_density(slot: Any) -> None:
    """What the model is painted with, if anything."""
    data = slot.model.data
    colors = getattr(data, "color_attributes", None)
    if getattr(data, "uv_layers", None) and (image := _base_image(slot.model)):
        slot.density, slot.image = "IMAGE", image
    elif colors and colors.active_color:
        slot.density, slot.attribute = "ATTRIBUTE", colors.active_color.name


def attribute_names(slot: Any, context: Any, typed: str) -> list[str]:
    """With those that modifiers add."""
    data = slot.model and slot.model.evaluated_get(context.view_layer.depsgraph).data
    usable = ("FLOAT", "FLOAT_COLOR", "BYTE_COLOR", "INT", "BOOLEAN")
    found = getattr(data, "attributes", ())
    return [each.name for each in found if each.data_type in usable and not each.is_internal]


def _base_image(model: Object) -> Image | None:
    """An image that the active material takes a colour from."""
    tree = model.active_material and model.active_material.node_tree
    for link in tree.links if tree else ():
        if link.from_node.type == "TEX_IMAGE" and link.to_socket.name in ("Base Color", "Color"):
            is_color = link.to_node.type != "NORMAL_MAP"
            if is_color and link.from_node.image:
                return link.from_node.image
    return None
