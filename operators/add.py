"""Add > Flowing Stipple."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Image, Object, OperatorFileListElement

from ..scene.data import morph_keys, text_layout
from ..scene.data.model_slots import MODEL_TYPES
from ..scene.data.properties import LETTERING_TYPES
from ..scene.data.property_kinds import setting_property
from ..scene.data.stipple import is_stipple
from ..scene.inputs.footage import is_footage
from ..scene.playback import live
from ..scene.setup.create import all_or_nothing, load_image, new_stipple
from ..scene.setup.title import in_order, keep_dots_apart, lay_out_texts
from ..solver.model.errors import StippleError
from ..solver.model.settings import SPECS
from .base import Reporting, announce_compiling, select_only, viewport_of

HIDDEN = {"HIDDEN", "SKIP_SAVE"}
TAB = "Stipple"
# Only so that Blender also offers pictures that it can't open itself.
MORE_SUFFIXES = (".svg", ".svgz", ".heic", ".heif", ".hif", ".avif", ".apng")


def show_tab() -> None:
    """A sidebar knows its tabs only after it has been drawn."""
    for area in (a for window in bpy.context.window_manager.windows for a in window.screen.areas):
        for region in area.regions if area.type == "VIEW_3D" else ():
            if region.type == "UI":
                with suppress(AttributeError, TypeError):  # it is closed
                    region.active_panel_category = TAB
                region.tag_redraw()


class Adding(Reporting):
    count: setting_property("count")
    invert: setting_property("invert")
    on_surface = False

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.mode == "OBJECT"

    @classmethod
    def has_just_run(cls, context: Context) -> bool:
        """Blender offers the redo panel only while `poll` holds, and the source isn't active."""
        return isinstance(context.active_operator, cls) and is_stipple(context.object)

    def source(self, context: Context) -> Image | Object:
        raise NotImplementedError

    def place(self, context: Context, obj: Object) -> None:
        obj.location = context.scene.cursor.location

    def finish(self, context: Context, obj: Object) -> None:
        """Changes to the user's own objects wait until nothing can fail."""

    def run(self, context: Context) -> None:
        scene, viewport = context.scene, viewport_of(context)
        with all_or_nothing():
            source = self.source(context)
            if self.patient:  # otherwise nothing blocks, and the redraw would cost the redo panel
                announce_compiling(context)
            obj = new_stipple(scene, source, self.on_surface, count=self.count, invert=self.invert)
            self.place(context, obj)
            live.check_start(obj, scene, self.patient)
            keep_dots_apart(obj, scene)
            context.collection.objects.link(obj)
        self.finish(context, obj)
        select_only(context, obj)
        live.show(obj, scene, live.Occasion(self.patient))
        if viewport:
            viewport.show_region_ui = True
            bpy.app.timers.register(show_tab, first_interval=0.05)
        if not scene.render.use_lock_interface:
            scene.render.use_lock_interface = True
            self.report({"INFO"}, "Switched on Render > Lock Interface, which keeps renders safe")


class Add(Adding):
    """Turn a picture, a movie or an image sequence into flowing dots"""

    bl_idname = "flowing_stipple.add"
    bl_label = "Add Stipple"

    filepath: StringProperty(subtype="FILE_PATH", options=HIDDEN)
    directory: StringProperty(subtype="DIR_PATH", options=HIDDEN)  # a drop needs it, with `files`
    files: CollectionProperty(type=OperatorFileListElement, options=HIDDEN)
    sequence: BoolProperty(
        name="Image Sequence",
        description="Play the file's numbered neighbours too. Selecting several does the same",
        options={"SKIP_SAVE"},
    )
    filter_image: BoolProperty(default=True, options=HIDDEN)
    filter_movie: BoolProperty(default=True, options=HIDDEN)
    filter_folder: BoolProperty(default=True, options=HIDDEN)
    filter_glob: StringProperty(default=";".join(f"*{s}" for s in MORE_SUFFIXES), options=HIDDEN)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def source(self, context: Context) -> Image:
        image = load_image(self.filepath, self.sequence or len(self.files) > 1)
        if is_footage(image):
            self.report({"INFO"}, "For dots that rest where the footage does, set Flow Speed to 0")
        return image


_image_items: list[tuple[str, str, str]] = []  # Blender needs Python to keep these strings


def _images(self: Any, context: Context | None) -> list[tuple[str, str, str]]:
    usable = (i for i in bpy.data.images if i.source != "VIEWER" and not i.name.startswith("."))
    _image_items[:] = [(image.name_full, image.name_full, "") for image in usable]
    return _image_items


class AddFromImage(Adding):
    """Turn an image that is already in this file into flowing dots"""

    bl_idname = "flowing_stipple.add_from_image"
    bl_label = "Add Stipple of Image"
    bl_property = "image"

    image: EnumProperty(name="Image", items=_images)

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not _images(self, context):
            return self.fail(StippleError("This file has no images"))
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}

    def source(self, context: Context) -> Image:
        for image in bpy.data.images:
            if image.name_full == self.image:
                return image
        raise StippleError("Choose an image")


class AddFromText(Adding):
    """Turn the selected text or filled curve into flowing dots, in its place. Several morph"""

    bl_idname = "flowing_stipple.add_from_text"
    bl_label = "Add Stipple of Text"

    hide_source: BoolProperty(
        name="Hide Text", description="Hide the original, which would cover the dots", default=True
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a text object or a filled curve first")
        is_lettering = getattr(context.object, "type", "") in LETTERING_TYPES
        return super().poll(context) and (is_lettering or cls.has_just_run(context))

    def source(self, context: Context) -> Object:
        return self._texts(context)[0]

    def place(self, context: Context, obj: Object) -> None:
        graph = context.evaluated_depsgraph_get()
        chosen = self.properties.is_property_set("count", ghost=False)
        if not chosen:
            obj.flowing_stipple.count = SPECS["count"].default  # not that of the last stipple
        lay_out_texts(obj, context.scene, self._texts(context), graph, chosen)
        self.count = obj.flowing_stipple.count  # for the redo panel

    def finish(self, context: Context, obj: Object) -> None:
        slots = morph_keys.filled_slots(obj)
        for slot in slots:
            text_layout.adopt(slot, hide=self.hide_source)
        if (last := morph_keys.arrives(slots[-1])) > context.scene.frame_end:
            self.report({"WARNING"}, f"The last text arrives on frame {last}, after the scene ends")

    def _texts(self, context: Context) -> list[Object]:
        chosen = {context.object, *context.selected_objects}
        if not (texts := [obj for obj in chosen if obj.type in LETTERING_TYPES]):
            raise StippleError("Select a text object or a filled curve first")
        return in_order(texts, context)


class AddOnMesh(Adding):
    """Cover the active object's surface with flowing dots, which follow it as it moves and bends"""

    bl_idname = "flowing_stipple.add_on_mesh"
    bl_label = "Add Stipple on Mesh"
    on_surface = True

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select a mesh, a text or a curve with a surface first")
        model = context.object
        has_surface = getattr(model, "type", "") in MODEL_TYPES and not is_stipple(model)
        return super().poll(context) and (has_surface or cls.has_just_run(context))

    def source(self, context: Context) -> Object:
        if is_stipple(context.object):
            raise StippleError("Select a mesh, a text or a curve with a surface first")
        return context.object

    def place(self, context: Context, obj: Object) -> None:
        """The dots go where the model is, so the object has no place of its own."""
        obj.lock_location = obj.lock_rotation = obj.lock_scale = (True,) * 3


CLASSES = (Add, AddFromImage, AddFromText, AddOnMesh)
