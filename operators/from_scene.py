"""From Scene, and Render Passes."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context

from ..scene.data.properties import passes_pixels_property, passes_world_property
from ..scene.data.property_kinds import setting_property
from ..scene.playback import live
from ..scene.setup.from_scene import render_passes, stipple_scene
from ..scene.setup.viewport import preview_in
from .add import show_tab
from .base import Stepping, Steps, viewport_of


class AddFromScene(Stepping):
    """Render small passes of the camera's shot, and stipple them in a new scene"""

    bl_idname = "flowing_stipple.add_from_scene"
    bl_label = "Stipple the Scene"
    bl_options = {"UNDO"}

    count: setting_property("count")
    invert: setting_property("invert")
    pixels: passes_pixels_property()
    world: passes_world_property()
    folder: StringProperty(
        name="Folder", description="For the passes. By default, one beside the .blend",
        options={"HIDDEN", "SKIP_SAVE"},
    )  # fmt: skip

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.mode == "OBJECT" and context.window is not None

    def invoke(self, context: Context, event: object) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Render Passes")

    def steps(self, context: Context) -> Steps:
        window, viewport = context.window, viewport_of(context)
        own = {
            "passes_pixels": self.pixels,
            "passes_world": self.world,
            "passes_folder": self.folder,
        }
        scene = yield from stipple_scene(context.scene, own, count=self.count, invert=self.invert)
        window.scene = scene
        live.show(
            scene.view_layers[0].objects.active, scene, live.Occasion(not self.options.is_invoke)
        )
        if viewport:
            preview_in(viewport, context.window.scene)
            viewport.show_region_ui = True
            bpy.app.timers.register(show_tab, first_interval=0.2)


class RenderPasses(Stepping):
    """Render the scene's tone, motion and depth again. Its own render settings stay as they are"""

    bl_idname = "flowing_stipple.render_passes"
    bl_label = "Render Passes"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if not super().poll(context):
            return False
        cls.poll_message_set("Needs a stipple of a scene that isn't linked")
        return bool(context.object.flowing_stipple.shot) and context.object.is_editable

    def steps(self, context: Context) -> Steps:
        yield from render_passes(context.object, context.scene)


CLASSES = (AddFromScene, RenderPasses)
