"""The Source panel: what becomes dots, and where it lies."""

from typing import Any

from ..scene.data import morph_keys, text_layout
from ..scene.data.properties import PICTURE_SLOTS
from ..scene.inputs.footage import is_footage
from ..scene.output.dot_nodes import dots_group
from ..scene.output.nodes import input_slot, modifier_with
from ..solver.model.settings import SPECS
from .model import draw_model
from .section import Section, draw_image, draw_pointer, draw_settings, flat_only


def _source(layout: Any, slot: Any) -> None:
    if slot.model:
        draw_model(layout, slot)
        return
    if slot.image or not slot.text:
        layout.template_ID(slot, "image", open="image.open")
    if not slot.image:
        draw_pointer(layout, slot, "text")
    if not (slot.image or slot.text):
        draw_pointer(layout, slot, "model")


def _placing(layout: Any, slot: Any) -> None:
    if slot.model:
        return
    if text_layout.is_text(slot):
        layout.prop(slot, "in_place")
        if slot.in_place:
            return
    column = layout.column(align=True)
    column.row(align=True).prop(slot, "fit", expand=True)
    column.row(align=True).prop(slot, "position", text="")
    column.prop(slot, "scale")


class Source(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_source"
    bl_label = "Source"
    bl_options: set[str] = set()

    def fill(self, layout: Any, props: Any) -> None:
        if props.shot:
            draw_pointer(layout, props, "shot")
            draw_pointer(layout, props, "passes_folder")
            layout.prop(props, "passes_pixels")
            layout.prop(props, "passes_world")
            layout.operator("flowing_stipple.render_passes", icon="RENDER_ANIMATION")
        else:
            _source(layout, props)
        draw_settings(layout, props, "invert")


class Tone(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_tone"
    bl_label = "Tone"
    bl_parent_id = Source.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_settings(layout, props, "black_point", "white_point")
        layout.operator("flowing_stipple.auto_levels")
        draw_settings(layout, props, "gamma", "detail", "shadow_cap")
        modifier = props.model and modifier_with(props.id_data, dots_group)
        if slot := modifier and input_slot(modifier, "Size by Tone"):  # the look's stands in
            layout.prop(*slot, text="Size by Tone")
        else:
            draw_settings(layout, props, "size_by_tone")
        if props.inks == "single":
            draw_settings(layout, props, "tone_response")
        draw_settings(layout, props, "ink_from")
        draw_image(flat_only(layout, props), props, "matte")


class Layout(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_layout"
    bl_label = "Layout"
    bl_parent_id = Source.bl_idname

    @classmethod
    def applies_to(cls, props: Any) -> bool:
        return not props.model

    def fill(self, layout: Any, props: Any) -> None:
        draw_pointer(layout, props, "canvas")
        if props.canvas == "CUSTOM":
            layout.row(align=True).prop(props, "canvas_size", text="")
        if any(map(text_layout.is_text, (props, *props.morph))):
            layout.prop(props, "text_margin")
        layout.separator()
        _placing(layout, props)


class Morph(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_morph"
    bl_label = "Morph"
    bl_parent_id = Source.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        last = max(map(morph_keys.arrives, props.morph), default=0)
        if props.morph:
            layout.prop(props, "leaves", text="First Picture Leaves")
        for index, target in enumerate(props.morph):
            box = layout.box().column()
            _source(box, target)
            _placing(box, target)
            row = box.row(align=True)
            times = row.column(align=True)
            times.prop(target, "arrives")
            if target.arrives < last:
                times.prop(target, "leaves")
            row.operator("flowing_stipple.remove_morph_target", text="", icon="X").index = index
        layout.operator("flowing_stipple.add_morph_target", icon="ADD")
        if not props.morph:
            return
        left = [props, *(target for target in props.morph if target.arrives < last)]
        unkeyed = any(morph_keys.keyed_leave(slot) is None for slot in left)
        if unkeyed:
            layout.operator("flowing_stipple.key_morph", icon="KEYFRAME")
        layout.separator()
        names = (name for name, spec in SPECS.items() if spec.group == self.bl_label)
        draw_settings(layout, props, *(name for name in names if unkeyed or name != "morph_hold"))


class Footage(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_footage"
    bl_label = "Footage"
    bl_parent_id = Source.bl_idname

    @classmethod
    def applies_to(cls, props: Any) -> bool:
        slots = ("image", "matte", *PICTURE_SLOTS.values())
        return any(is_footage(getattr(props, slot)) for slot in slots)

    def fill(self, layout: Any, props: Any) -> None:
        for name in ("footage_start", "footage_offset", "footage_fps", "footage_cyclic"):
            layout.prop(props, name)


PANELS = (Source, Tone, Layout, Morph, Footage)
