"""The Motion panel: how the dots move while the picture holds them."""

from typing import Any

from .section import Section, draw_group, draw_image, draw_pointer, draw_settings, hint_if_resting


def draw_mask(layout: Any, props: Any) -> None:
    draw_pointer(layout, props, "mask_object")
    if not props.mask_object:
        draw_image(layout, props, "mask_image")
    column = layout.column()
    column.active = bool(props.mask_object or props.mask_image)
    draw_group(column, props, "Mask")


class Motion(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_motion"
    bl_label = "Motion"

    def fill(self, layout: Any, props: Any) -> None:
        draw_settings(layout, props, "swirl_size", "flow_evolution", "loop_frames")
        draw_settings(layout, props, "time_scale", "seed")
        layout.operator("flowing_stipple.retime", text="Retime Shot...", icon="TIME")
        if props.mask_limits != "flow" or not (props.mask_object or props.mask_image):
            layout.operator("flowing_stipple.keep_still", icon="PAUSE")


class Steer(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_steer"
    bl_label = "Steer"
    bl_parent_id = Motion.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_settings(layout, props, "flow_contour", "flow_directed")
        if props.flow_directed:
            draw_settings(layout, props, "flow_angle")


class Guide(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_guide"
    bl_label = "Guide"
    bl_parent_id = Motion.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_pointer(layout, props, "guide_curve")
        if not props.guide_curve:
            layout.template_ID(props, "guide_image", new="image.new", open="image.open")
        column = layout.column()
        column.active = bool(props.guide_curve or props.guide_image)
        draw_settings(column, props, "flow_guided")
        if props.guide_curve:
            draw_settings(column, props, "guide_reach")
        hint_if_resting(layout, props)


class KeepStill(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_keep_still"
    bl_label = "Keep Still"
    bl_parent_id = Motion.bl_idname

    @classmethod
    def applies_to(cls, props: Any) -> bool:
        return bool(props.mask_limits == "flow")  # or else it is under Reveal

    def fill(self, layout: Any, props: Any) -> None:
        draw_mask(layout, props)


class Forces(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_forces"
    bl_label = "Forces"
    bl_parent_id = Motion.bl_idname

    def fill(self, layout: Any, props: Any) -> None:
        draw_pointer(layout, props, "forces")
        if props.forces:
            draw_settings(layout, props, "forces_on", "gather_time")


class Obstacles(Section):
    bl_idname = "VIEW3D_PT_flowing_stipple_obstacles"
    bl_label = "Obstacles"
    bl_parent_id = Motion.bl_idname
    needs_canvas = True

    def fill(self, layout: Any, props: Any) -> None:
        draw_pointer(layout, props, "obstacles")
        draw_image(layout, props, "obstacle_image")
        draw_pointer(layout, props, "object_shape")


PANELS = (Motion, Steer, Guide, KeepStill, Forces, Obstacles)
