"""The Reveal panel: how dots come into the picture, and how they leave it."""

from typing import Any

from ..solver.model.settings import is_dust
from .motion import draw_mask
from .section import Section, draw_group, draw_image, draw_pointer, draw_settings


class Reveal(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_reveal"
    bl_label = "Reveal"

    def fill(self, layout: Any, props: Any) -> None:
        row = layout.row(align=True)
        row.operator("flowing_stipple.gather_in")
        row.operator("flowing_stipple.blow_away")
        if not props.model:
            row.operator("flowing_stipple.pour")
        draw_settings(layout, props, "hold", "gather_time", "start")
        if props.start != "picture":
            draw_settings(layout, props, "dust_shape")


class Freed(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_freed"
    bl_label = "Freed Dots"
    bl_parent_id = Reveal.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_settings(layout, props, "gravity", "freed_as", "border")
        if is_dust(props) or props.model:
            draw_settings(layout, props, "dust_drift")
        else:
            draw_settings(layout, props, "viscosity")
            draw_group(layout, props, "Liquid")
        layout.label(text="As Dots Stray")
        draw_settings(layout, props, "stray_shrink", "stray_fade")
        if props.stray_shrink or props.stray_fade:
            draw_settings(layout, props, "stray_distance")


class Mask(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_mask"
    bl_label = "Mask"
    bl_parent_id = Reveal.bl_idname

    @classmethod
    def applies_to(cls, props: Any) -> bool:
        return bool(props.mask_limits == "hold")  # or else it is under Keep Still

    def fill(self, layout: Any, props: Any) -> None:
        draw_mask(layout, props)


class Moves(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_moves"
    bl_label = "Moves and Depth"
    bl_parent_id = Reveal.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_settings(layout, props, "variation", "sweep")
        if props.sweep or props.morph_stagger:
            draw_settings(layout, props, "sweep_by")
            if props.sweep_by == "direction":
                draw_settings(layout, props, "sweep_angle")
            elif props.sweep_by == "origin":
                draw_pointer(layout, props, "origin")
            elif props.sweep_by == "picture":
                draw_image(layout, props, "sweep_image")
            draw_settings(layout, props, "sweep_reverse")
        layout.separator()
        draw_group(layout, props, "Depth")
        if props.relief:
            draw_image(layout, props, "relief_image")


class Burst(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_burst"
    bl_label = "Burst"
    bl_parent_id = Reveal.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_settings(layout, props, "burst", "burst_shape", "burst_share")
        draw_pointer(layout, props, "origin")


class Emitter(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_emitter"
    bl_label = "Emitter and Drain"
    bl_parent_id = Reveal.bl_idname
    needs_canvas = True

    def fill(self, layout: Any, props: Any) -> None:
        draw_pointer(layout, props, "emitters")
        column = layout.column()
        column.active = bool(props.emitters)
        draw_group(column, props, "Emitter")
        draw_pointer(layout, props, "drains")


PANELS = (Reveal, Moves, Freed, Burst, Mask, Emitter)
