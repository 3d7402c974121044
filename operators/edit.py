"""Small operators behind the panels' buttons."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Operator

from ..scene.data import morph_keys
from ..scene.data.clock import Clock
from ..scene.output import ownership
from ..scene.playback import live
from ..scene.playback.player import player_of
from ..scene.playback.status import is_working
from ..scene.setup.stage import fill_frame, set_stage
from ..scene.setup.title import STAY_SECONDS, toggle_size_lock
from ..scene.setup.viewport import preview_in
from ..solver.model.errors import StippleError
from ..solver.model.inputs.mesh import Model
from ..solver.model.spec import MAX_INKS
from .base import OnStipple, Reporting, select_only, viewport_of

FRAMES = {
    "WIDE": ("16:9", (1920, 1080)),
    "SQUARE": ("1:1", (1080, 1080)),
    "TALL": ("9:16", (1080, 1920)),
}
MORPH_SECONDS = 2
SPARE_INKS = ((1, 0.82, 0.1), (0.1, 0.6, 0.45), (0.85, 0.15, 0.5), (0.08, 0.08, 0.1))


def _remove(items: Any, index: int) -> None:
    try:
        items.remove(index)
    except TypeError as error:
        raise StippleError("An override can't remove what comes from its library") from error


class SetupScene(OnStipple):
    """Add a framed camera and paper, make white render white, and set sampling for flat ink"""

    bl_idname = "flowing_stipple.setup_scene"
    bl_label = "Set Up Scene"

    frame: EnumProperty(
        name="Frame", description="The render's shape", options={"SKIP_SAVE"},
        items=[
            ("KEEP", "As It Is", "Keep the render's size, and show the whole canvas"),
            *((key, label, f"Render at {x} x {y}, and fill that frame with the picture")
              for key, (label, (x, y)) in FRAMES.items()),
        ],
    )  # fmt: skip

    def run(self, context: Context) -> None:
        if self.frame != "KEEP":
            fill_frame(context.object, context.scene, FRAMES[self.frame][1])
        if changes := set_stage(context.object, context.scene):
            self.report({"INFO"}, changes)
        if viewport := viewport_of(context):
            preview_in(viewport, context.scene)


class Select(Reporting):
    """Select this stipple, to see its settings"""

    bl_idname = "flowing_stipple.select"
    bl_label = "Select Stipple"
    bl_options = {"UNDO", "INTERNAL"}

    name: StringProperty()

    def run(self, context: Context) -> None:
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        select_only(context, context.view_layer.objects[self.name])


class SeparateMesh(OnStipple):
    """Keep the stipple's present mesh as an object of its own, and give the dots a new one"""

    bl_idname = "flowing_stipple.separate_mesh"
    bl_label = "Separate Mesh"

    def run(self, context: Context) -> None:
        if context.object.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        ownership.separate(context.object)


class AutoLevels(OnStipple):
    """Set the black and white points so that paper grain and JPEG ringing get no dots"""

    bl_idname = "flowing_stipple.auto_levels"
    bl_label = "Auto Levels"

    def run(self, context: Context) -> None:
        from ..solver.image.auto_levels import auto_levels

        obj, scene = context.object, context.scene
        player, props = player_of(obj), obj.flowing_stipple
        player.refresh(obj, scene)
        frame, _ = player.reader.clock.moment(scene)
        shown = player.reader.input_at(max(frame, 0)).showing.picture
        if not (picture := shown.picture if isinstance(shown, Model) else shown):
            raise StippleError("Auto Levels needs a picture, or an image on the model")
        props.black_point, props.white_point = auto_levels(picture.load())


class AddMorphTarget(OnStipple):
    """Add a picture for the dots to travel to"""

    bl_idname = "flowing_stipple.add_morph_target"
    bl_label = "Add Picture"

    def run(self, context: Context) -> None:
        obj = context.object
        props, fps = obj.flowing_stipple, Clock.of(obj, context.scene).fps
        last = max([props, *props.morph], key=morph_keys.arrives)
        leaves = morph_keys.arrives(last) if props.morph else props.frame_start
        if morph_keys.keyed_leave(props) is not None:  # the pictures have their own stays
            if morph_keys.keyed_leave(last) is None:
                morph_keys.set_leaves(last, leaves + round(STAY_SECONDS * fps))
            leaves = morph_keys.leaves(last)
        morph_keys.set_arrives(props.morph.add(), leaves + round(MORPH_SECONDS * fps))


class RemoveMorphTarget(OnStipple):
    """Remove this picture from the morph"""

    bl_idname = "flowing_stipple.remove_morph_target"
    bl_label = "Remove Picture"

    index: IntProperty(min=0, options={"HIDDEN"})

    def run(self, context: Context) -> None:
        _remove(context.object.flowing_stipple.morph, self.index)
        morph_keys.close_gap(context.object, self.index)
        context.object.update_tag(refresh={"OBJECT"})


class KeyMorph(OnStipple):
    """Give each picture keys for its arrival and its leaving, to drag in the timeline"""

    bl_idname = "flowing_stipple.key_morph"
    bl_label = "Show in Timeline"

    def run(self, context: Context) -> None:
        *earlier, last = sorted(morph_keys.filled_slots(context.object), key=morph_keys.arrives)
        for slot in earlier:
            morph_keys.set_leaves(slot, morph_keys.leaves(slot))
        if earlier:
            morph_keys.set_arrives(last, morph_keys.arrives(last))


class LockDotSize(OnStipple):
    """Keep the dots' size, or else their count, when the picture changes"""

    bl_idname = "flowing_stipple.lock_dot_size"
    bl_label = "Lock Dot Size"

    def run(self, context: Context) -> None:
        toggle_size_lock(context.object, context.scene)


class AddInk(OnStipple):
    """Add an ink to the palette"""

    bl_idname = "flowing_stipple.add_ink"
    bl_label = "Add Ink"

    def run(self, context: Context) -> None:
        palette = context.object.flowing_stipple.palette
        if len(palette) >= MAX_INKS:
            raise StippleError(f"A palette has at most {MAX_INKS} inks")
        color = SPARE_INKS[(len(palette) - 2) % len(SPARE_INKS)]
        palette.add().color = color


class RemoveInk(OnStipple):
    """Remove this ink from the palette"""

    bl_idname = "flowing_stipple.remove_ink"
    bl_label = "Remove Ink"

    index: IntProperty(min=0, options={"HIDDEN"})

    def run(self, context: Context) -> None:
        palette = context.object.flowing_stipple.palette
        if len(palette) <= 2:
            raise StippleError("A palette has at least 2 inks")
        _remove(palette, self.index)
        context.object.update_tag(refresh={"OBJECT"})


class Stop(Operator):
    """Stop simulating. The frames reached so far are kept"""

    bl_idname = "flowing_stipple.stop"
    bl_label = "Stop Simulating"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_working()

    def execute(self, context: Context) -> set[str]:
        live.stop()
        return {"FINISHED", "PASS_THROUGH"}  # Esc also stops playback


class Resume(Operator):
    """Carry on simulating to the current frame"""

    bl_idname = "flowing_stipple.resume"
    bl_label = "Resume"

    def execute(self, context: Context) -> set[str]:
        live.resume()
        return {"FINISHED"}


CLASSES = (
    SetupScene, SeparateMesh, AutoLevels, AddMorphTarget, RemoveMorphTarget, AddInk, RemoveInk,
    KeyMorph, LockDotSize, Select, Stop, Resume,
)  # fmt: skip
