"""Buttons that set up a common part of a shot in one step."""

from bpy.props import FloatProperty
from bpy.types import Context, Event

from ..scene.data.model_slots import MODEL_TYPES
from ..scene.data.stipple import is_stipple
from ..scene.setup.cinema import add_camera_move, add_glow
from ..scene.setup.glass import pour
from ..scene.setup.moves import blow_away, gather_in, keep_still, retime
from .base import OnStipple, select_only


class GatherIn(OnStipple):
    """Start as dust, and key Hold so that the dots come from nothing and land in the picture"""

    bl_idname = "flowing_stipple.gather_in"
    bl_label = "Gather In"

    def run(self, context: Context) -> None:
        self.report({"INFO"}, f"The dots land on frame {gather_in(context.object, context.scene)}")


class BlowAway(OnStipple):
    """Key Hold and add wind, from the current frame or after the last picture has stayed"""

    bl_idname = "flowing_stipple.blow_away"
    bl_label = "Blow Away"

    def run(self, context: Context) -> None:
        self.report({"INFO"}, f"The dots leave on frame {blow_away(context.object, context.scene)}")


class Pour(OnStipple):
    """Let the dots fall as a liquid, into the other selected objects, or else a new glass"""

    bl_idname = "flowing_stipple.pour"
    bl_label = "Pour"

    def run(self, context: Context) -> None:
        others = [o for o in context.selected_objects if not (is_stipple(o) or o.hide_render)]
        vessels = [other for other in others if other.type in MODEL_TYPES]
        frame = pour(context.object, context.scene, vessels)
        self.report({"INFO"}, f"The dots fall from frame {frame}")


class Retime(OnStipple):
    """Slow or hasten the whole shot, with its keys, footage and camera, and move its last frame"""

    bl_idname = "flowing_stipple.retime"
    bl_label = "Retime Shot"

    length: FloatProperty(
        name="Length", description="Of the shot as it is now", default=150, min=1, max=900,
        precision=0, subtype="PERCENTAGE",
    )  # fmt: skip

    def invoke(self, context: Context, event: Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context) -> None:
        retime(context.scene, self.length)
        self.report({"INFO"}, f"The shot ends on frame {context.scene.frame_end}")


class KeepStill(OnStipple):
    """Add a sphere in which the dots rest. Move and scale it over a face or a logo"""

    bl_idname = "flowing_stipple.keep_still"
    bl_label = "Keep an Area Still"

    def run(self, context: Context) -> None:
        select_only(context, keep_still(context.object, context.scene))


class AddCameraMove(OnStipple):
    """Add a camera that slowly orbits the dots, with depth of field, and make it the active one"""

    bl_idname = "flowing_stipple.add_camera_move"
    bl_label = "Camera Move"

    def run(self, context: Context) -> None:
        add_camera_move(context.object, context.scene)


class AddGlow(OnStipple):
    """Make light dots glow in renders, with a Glare node in the compositor"""

    bl_idname = "flowing_stipple.add_glow"
    bl_label = "Glow"

    def run(self, context: Context) -> None:
        add_glow(context.scene)


CLASSES = (GatherIn, BlowAway, Pour, Retime, KeepStill, AddCameraMove, AddGlow)
