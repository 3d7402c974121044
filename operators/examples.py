"""Add > Flowing Stipple > Example Scene."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context

from ..scene.setup import example_shot
from ..scene.setup.examples import EXAMPLES, build_example
from ..scene.setup.viewport import preview_in
from .base import Reporting, announce_compiling, viewport_of


class Example(Reporting):
    """Build a finished shot in a new scene, to play and take apart"""

    bl_idname = "flowing_stipple.example"
    bl_label = "Example Scene"
    bl_options = {"UNDO"}

    shot: EnumProperty(
        name="Shot",
        items=[(name, shot.title, shot.help) for name, shot in EXAMPLES.items()]
        + [("CAMERA", example_shot.TITLE, example_shot.HELP)],
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.mode == "OBJECT" and context.window is not None

    def run(self, context: Context) -> None:
        if self.shot == "CAMERA":  # its passes take a while, so the user is asked first
            context.window.scene = example_shot.build_shot()
            how = "EXEC_DEFAULT" if self.patient else "INVOKE_DEFAULT"
            bpy.ops.flowing_stipple.add_from_scene(how, **example_shot.OPTIONS)
            return
        viewport = viewport_of(context)
        announce_compiling(context)
        context.window.scene = build_example(self.shot)
        if viewport:
            preview_in(viewport, context.window.scene)


CLASSES = (Example,)
