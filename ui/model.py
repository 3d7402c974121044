"""The model that a slot's dots lie on, and what their density comes from."""

from typing import Any

import bpy

from ..scene.data.model_slots import is_lit
from .section import labelled


def draw_model(layout: Any, slot: Any) -> None:
    labelled(layout, "Model").prop(slot, "model", text="")
    labelled(layout, "Density").prop(slot, "density", text="")
    model = slot.model
    if slot.density == "IMAGE":
        layout.template_ID(slot, "image", open="image.open")
        if model.type == "MESH":
            labelled(layout, "UV Map").prop_search(slot, "uv_map", model.data, "uv_layers", text="")
        layout.prop(slot, "shaded")
    elif slot.density == "GROUP":
        labelled(layout, "Group").prop_search(slot, "vertex_group", model, "vertex_groups", text="")
    elif slot.density == "ATTRIBUTE":
        labelled(layout, "Attribute").prop(slot, "attribute", text="")
    if is_lit(slot):
        labelled(layout, "Lamps").prop(slot, "lamps", text="")
    layout.row().prop(slot, "model_shown", expand=True)
    if slot.model_shown == "HOLDOUT":
        layout.prop(bpy.context.scene.render, "film_transparent", text="Transparent Film")
