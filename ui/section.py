"""What the sidebar's panels share."""

import textwrap
from typing import Any

from bpy.types import Context, Panel

from ..operators.add import TAB
from ..scene.data.model_slots import models_of
from ..scene.data.stipple import is_stipple
from ..solver.model.inputs.on_mesh import APPLY
from ..solver.model.settings import SPECS

CHARACTER_WIDTH = 7.5  # pixels, at an interface scale of 1


def draw_settings(layout: Any, props: Any, *names: str) -> None:
    whole = layout
    for name in names:
        spec, layout = SPECS[name], whole if name in APPLY else flat_only(whole, props)
        if spec.choices:
            labelled(layout, spec.label).prop(props, name, text="")
        else:
            unit = "" if spec.unit in ("", *spec.label.lower().split()) else f" ({spec.unit})"
            layout.prop(props, name, text=spec.label + unit)


def draw_pointer(layout: Any, owner: Any, name: str) -> None:
    labelled(layout, owner.bl_rna.properties[name].name).prop(owner, name, text="")


def draw_image(layout: Any, owner: Any, name: str) -> None:
    layout.label(text=owner.bl_rna.properties[name].name)
    layout.template_ID(owner, name, open="image.open")


def flat_only(layout: Any, props: Any) -> Any:
    """A part that is greyed out where there is a mesh."""
    if not models_of(props.id_data):
        return layout
    part = layout.column()
    part.enabled = False
    return part


def draw_group(layout: Any, props: Any, group: str) -> None:
    draw_settings(layout, props, *(name for name, spec in SPECS.items() if spec.group == group))


def hint_if_resting(layout: Any, props: Any) -> None:
    """Last in its panel, so that no control moves."""
    if not (props.flow_speed or props.id_data.animation_data or props.morph):
        layout.label(text="Flow Speed is 0", icon="INFO")


def labelled(layout: Any, label: str) -> Any:
    split = layout.split(factor=0.4)
    split.label(text=label)
    return split


def paragraph(layout: Any, context: Context, text: str, icon: str, width: float = 0) -> None:
    width = width or context.region.width / context.preferences.system.ui_scale
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(10, int((width - 70) / CHARACTER_WIDTH))):
        column.label(text=line, icon=icon)
        icon = "BLANK1"


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class Section(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}
    needs_canvas = False

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        return is_stipple(obj) and cls.applies_to(obj.flowing_stipple)

    @classmethod
    def applies_to(cls, props: Any) -> bool:
        return not (cls.needs_canvas and props.model)

    def draw(self, context: Context) -> None:
        layout, props = self.layout.column(), context.object.flowing_stipple
        self.fill(flat_only(layout, props) if self.needs_canvas else layout, props)

    def fill(self, layout: Any, props: Any) -> None:
        draw_group(layout, props, self.bl_label)
