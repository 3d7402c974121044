"""One row that says how the stipple is. Its height never changes, so no control moves."""

from typing import Any

from bpy.types import Context, Panel

from ..scene.data.stipple import is_stipple
from ..scene.inputs import passes
from ..scene.output.ownership import foreign_content
from ..scene.playback import baked
from ..scene.playback.status import Status, status_of
from .section import paragraph

UNLOCKED = Status("note", "Renders are safe only with the interface locked")
OLD_PASSES = Status("outdated", "The passes are out of date")


def _news(context: Context) -> Status | None:
    obj = context.object
    if status := status_of(obj):
        return status
    if not context.scene.render.use_lock_interface:
        return UNLOCKED
    if obj.flowing_stipple.shot and passes.are_outdated(obj, fresh=False):
        return OLD_PASSES
    return None


def draw_status(layout: Any, context: Context) -> None:
    row, status = layout.row(align=True), _news(context)
    if status is None and (modifier := baked.bake_modifier(context.object)):
        times = baked.baked_times(modifier)
        row.label(text=f"Baked {times[0] + 1} to {times[-1] - 1}", icon="CHECKMARK")
    elif status is None:
        row.label(text="Live", icon="PARTICLES")
    elif status.kind == "working":
        row.progress(factor=status.progress, text=status.text)
        row.operator("flowing_stipple.stop", text="", icon="X")
    elif status.kind == "stopped":
        row.operator("flowing_stipple.resume", icon="PLAY")
    else:
        row.alert = status.kind == "error"
        row.popover(Details.bl_idname, text=status.text, icon="ERROR")


class Details(Panel):
    """Read all of it"""

    bl_idname = "VIEW3D_PT_flowing_stipple_status"
    bl_label = "Status"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 18

    def draw(self, context: Context) -> None:
        if not (is_stipple(context.object) and (status := _news(context))):
            return
        paragraph(self.layout, context, status.text, "ERROR", 20 * self.bl_ui_units_x)
        if status is UNLOCKED:
            self.layout.prop(context.scene.render, "use_lock_interface")
        elif status.kind == "error" and foreign_content(context.object):
            self.layout.operator("flowing_stipple.separate_mesh", icon="MESH_DATA")
