"""The sidebar: the few controls that every shot needs, then a panel for each kind of wish."""

from itertools import islice

from bpy.types import Context

from ..operators.edit import FRAMES
from ..scene.data.stipple import is_stipple
from . import look, motion, output, packing, reveal, source
from .menus import draw_add_entries
from .section import Sidebar, draw_settings, flat_only
from .status import draw_status

MOST_LISTED = 8  # stipples to go back to, from a mask, a curve or a glass


class Main(Sidebar):
    bl_idname = "VIEW3D_PT_flowing_stipple"
    bl_label = "Flowing Stipple"

    def draw(self, context: Context) -> None:
        obj, layout = context.object, self.layout
        if not is_stipple(obj):
            for each in islice(filter(is_stipple, context.view_layer.objects), MOST_LISTED):
                button = layout.operator("flowing_stipple.select", text=each.name, icon="BACK")
                button.name = each.name
            draw_add_entries(layout.column())
            return
        draw_status(layout, context)
        props, column = obj.flowing_stipple, layout.column()
        row, locked = column.row(align=True), props.dot_diameter > 0
        draw_settings(row, props, "dot_diameter" if locked else "count")
        icon = "LOCKED" if locked else "UNLOCKED"
        flat_only(row, props).operator(
            "flowing_stipple.lock_dot_size", text="", icon=icon, depress=locked
        )
        draw_settings(column, props, "flow_speed")
        column = layout.column(align=True)
        column.operator("flowing_stipple.setup_scene", icon="CAMERA_DATA")
        row = column.row(align=True)
        for frame, (label, _) in FRAMES.items():
            row.operator("flowing_stipple.setup_scene", text=label).frame = frame


CLASSES = (
    Main, *source.PANELS, *look.PANELS, *packing.PANELS, *motion.PANELS, *reveal.PANELS,
    *output.PANELS,
)  # fmt: skip
