"""Presets, and the Look panel's buttons."""

import numpy as np
from bl_operators.presets import AddPresetBase
from bpy.types import Context, Event, Operator

from ..files.look.options import OPTIONS
from ..files.look.presets import SUBFOLDER
from ..scene.data import style
from ..scene.data.stipple import is_stipple
from ..scene.output.look import read_look, update_nodes
from ..scene.output.nodes import set_input
from ..scene.playback.player import player_of
from ..solver.model.errors import StippleError
from .base import OnStipple

PRESET_MENU = "VIEW3D_MT_flowing_stipple_presets"
RAMP_ENDS = 0.05, 0.95  # the shares of the dots that lie below them


class AddPreset(AddPresetBase, Operator):
    """Save the active stipple's look as a preset, or remove one of your own"""

    bl_idname = "flowing_stipple.add_preset"
    bl_label = "Save Preset"
    bl_property = "name"  # typed at once

    preset_menu = PRESET_MENU
    preset_subdir = SUBFOLDER
    preset_defines = ["stipple = bpy.context.object"]
    preset_values = ["stipple.flowing_stipple_preset"]

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_stipple(context.object)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.remove_name:  # no undo brings a file back
            return context.window_manager.invoke_confirm(
                self, event, title="Remove this preset?", confirm_text="Remove"
            )
        return super().invoke(context, event)


class CopyLook(OnStipple):
    """Give the other selected stipples the active one's look"""

    bl_idname = "flowing_stipple.copy_look"
    bl_label = "Copy Look to Selected"

    def run(self, context: Context) -> None:
        others = [o for o in context.selected_objects if o != context.object and is_stipple(o)]
        if not others:
            raise StippleError("Select the stipples to change first, and the one to copy last")
        for obj in others:
            style.copy_style(context.object, obj, context.scene)


class LongExposure(OnStipple):
    """Let the dots flow along the picture's contours, and draw their paths"""

    bl_idname = "flowing_stipple.long_exposure"
    bl_label = "Long Exposure"

    def run(self, context: Context) -> None:
        style.expose_long(context.object, context.scene)


class FitRamp(OnStipple):
    """Spread the ramp's colours over the dots of this frame"""

    bl_idname = "flowing_stipple.fit_ramp"
    bl_label = "Fit to This Frame"

    def run(self, context: Context) -> None:
        from ..files.look.marks import marks_of

        obj, scene = context.object, context.scene
        player, modifier = player_of(obj), update_nodes(obj)
        player.refresh(obj, scene)
        frame, _ = player.reader.clock.moment(scene)
        measures = marks_of(player.dots(max(frame, 0)), read_look(obj)).measures
        low, high = np.quantile(measures, RAMP_ENDS) if len(measures) else (0, 0)
        if high - low < 1e-4:
            raise StippleError("The dots are all alike in that on this frame")
        for name, value in (("ramp_from", low), ("ramp_to", high)):
            set_input(modifier, OPTIONS[name].label, float(value))


class UpdateLook(OnStipple):
    """Use today's nodes, with the same settings. The old group stays in the file"""

    bl_idname = "flowing_stipple.update_look"
    bl_label = "Update Nodes"

    def run(self, context: Context) -> None:
        update_nodes(context.object)


CLASSES = (AddPreset, CopyLook, LongExposure, FitRamp, UpdateLook)
