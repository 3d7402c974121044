"""What a .blend stores about a stipple: `obj.flowing_stipple`.

Annotations here are evaluated, since Blender reads properties from them.
"""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Image, Object, PropertyGroup, Scene

from ...solver.model.inputs.placement import FITS, MAX_OFFSET, MAX_SIDE, SCALES
from ...solver.model.settings import SPECS
from ..output.inks import match_material, match_paper
from . import dot_size, model_slots, morph_keys, text_layout
from .property_kinds import OVERRIDABLE, StippleInk, fixed, list_of, setting_property, touch
from .stipple import is_stipple

LETTERING_TYPES = ("FONT", "CURVE")
IDENTITY = [[float(row == column) for row in range(4)] for column in range(4)]
# The property that holds each of a frame input's other pictures
PICTURE_SLOTS = {
    "mask": "mask_image",
    "obstacle": "obstacle_image",
    "importance": "importance",
    "guide": "guide_image",
    "sweep_picture": "sweep_image",
    "relief_picture": "relief_image",
}


def _inks_changed(self: PropertyGroup, context: bpy.types.Context) -> None:
    match_material(self.id_data)
    match_paper(self.id_data)
    touch(self, context)


def _text_chosen(self: Any, context: bpy.types.Context) -> None:
    text_layout.take_on(self)
    touch(self, context)


def _density_chosen(self: Any, context: bpy.types.Context) -> None:
    if (props := self.id_data.flowing_stipple).model:
        dot_size.resize_if_usual(self.id_data, dot_size.usual_size(props))
    touch(self, context)


def _is_lettering(self: PropertyGroup, obj: Object) -> bool:
    return obj.type in LETTERING_TYPES


def _image() -> Any:
    return fixed(PointerProperty, "Picture", "The image that becomes dots", type=Image)


def _lettering() -> Any:
    help = "A text object or filled curve to use instead of an image"
    return fixed(
        PointerProperty, "Text", help, type=Object, poll=_is_lettering, update=_text_chosen
    )


def bake_target_property(**more: Any) -> Any:
    items = [
        ("PACKED", "Packed", "Inside the .blend"),
        ("DISK", "On Disk", "In a folder beside the .blend, which suits large bakes"),
    ]
    return EnumProperty(name="Store", description="Where a bake is kept", items=items, **more)


def passes_pixels_property(**more: Any) -> Any:
    help = "The longer side of the passes. Raise it for very many dots"
    return IntProperty(
        name="Size", description=help, default=768, min=16, max=8192, subtype="PIXEL", **more
    )


def passes_world_property(**more: Any) -> Any:
    help = "Stipple the background too. Without it, the paper stays blank there"
    return BoolProperty(name="World", description=help, default=True, **more)


class PictureSlot:
    """What the stipple's own picture and each morph target have in common."""

    image: _image()
    text: _lettering()
    model: fixed(
        PointerProperty, "Model", "An object on whose surface the dots lie", type=Object,
        poll=lambda self, obj: obj.type in model_slots.MODEL_TYPES and not is_stipple(obj),
    )  # fmt: skip
    density: fixed(
        EnumProperty, "Density", "What decides how dense the dots are on the model",
        items=model_slots.DENSITIES, update=_density_chosen,
    )  # fmt: skip
    shaded: fixed(BoolProperty, "Shade with Lamps", "Add dots where lamps leave the model dark")
    uv_map: fixed(StringProperty, "UV Map", "Without one, the map that renders use")
    vertex_group: fixed(StringProperty, "Vertex Group", "Dots are dense where its weight is 1")
    attribute: fixed(
        StringProperty, "Attribute", "A colour or a number on the model, or from its modifiers",
        search=model_slots.attribute_names,
    )  # fmt: skip
    lamps: fixed(
        PointerProperty, "Lamps", "The lamps whose light thins the dots. Without a collection, all "
        "in the scene", type=Collection,
    )  # fmt: skip
    model_shown: EnumProperty(
        name="Model", description="How the model itself renders", items=model_slots.SHOWN,
        options=set(), get=model_slots.how_shown, set=model_slots.show,
    )  # fmt: skip
    in_place: fixed(
        BoolProperty, "Keep Place", "The text keeps its size and place in the scene, and its "
        "animation is followed. Otherwise its shape is fitted like a picture", default=True,
    )  # fmt: skip
    fit: fixed(
        EnumProperty, "Fit", "The picture's size on the canvas",
        items=[(value, value.title(), help) for value, help in FITS.items()],
    )  # fmt: skip
    position: FloatVectorProperty(
        name="Position", description="From the canvas's centre, in canvas widths", size=2,
        subtype="XYZ", min=-MAX_OFFSET, max=MAX_OFFSET, soft_min=-1, soft_max=1, step=1,
        precision=3, update=touch, override=OVERRIDABLE,
    )  # fmt: skip
    scale: FloatProperty(
        name="Scale", description="Multiplies the size that Fit gives the picture", default=1,
        min=SCALES[0], max=SCALES[1], soft_min=0.05, soft_max=4, step=1, update=touch,
        override=OVERRIDABLE,
    )  # fmt: skip
    stay: fixed(
        IntProperty, "Stay", "Frames before the dots leave this picture. At -1, the morph's Stay",
        default=-1, min=-1, update=morph_keys.stay_changed,
    )  # fmt: skip
    leaves: IntProperty(
        name="Leaves", description="The last frame on which this picture stays. It is a key that "
        "can be dragged in the timeline", options=set(),
        get=morph_keys.leaves, set=morph_keys.set_leaves,
    )  # fmt: skip
    stays: FloatProperty(
        name="Picture Stays", override=OVERRIDABLE, description="Only the frames of its keys count"
    )


class StippleMorphTarget(PictureSlot, PropertyGroup):
    frame: fixed(
        IntProperty, "Arrives", "The arrival, until its key is dragged",
        update=morph_keys.frame_changed,
    )  # fmt: skip
    arrives: IntProperty(
        name="Arrives", description="The frame on which the dots form this picture. It is a key "
        "that can be dragged in the timeline", options=set(),
        get=morph_keys.arrives, set=morph_keys.set_arrives,
    )  # fmt: skip


class StippleProperties(PictureSlot, PropertyGroup):
    format_version: IntProperty(options={"HIDDEN"})  # 0 on an object that is no stipple
    bake_fingerprint: StringProperty(options={"HIDDEN"}, override=OVERRIDABLE)
    bake_seal: StringProperty(options={"HIDDEN"}, override=OVERRIDABLE)  # identifies its files
    bake_target: bake_target_property(options=set(), override=OVERRIDABLE)
    placement: FloatVectorProperty(
        size=(4, 4), subtype="MATRIX", default=IDENTITY, options={"HIDDEN"}, override=OVERRIDABLE
    )  # of the canvas in the object: the transforms that have been applied

    canvas: fixed(
        EnumProperty, "Canvas", "The shape of the area that the dots live in",
        items=[
            ("PICTURE", "Picture", "That of the first picture, or of the texts and their margin"),
            ("RENDER", "Render", "That of the scene's render"),
            ("CUSTOM", "Custom", "A size of its own"),
        ],
    )  # fmt: skip
    canvas_size: fixed(
        IntVectorProperty, "Size", "The canvas's width and height", size=2, subtype="XYZ",
        default=(1920, 1080), min=1, max=MAX_SIDE,
    )  # fmt: skip
    text_margin: fixed(
        FloatProperty, "Margin", "Blank canvas around the text, as a part of its longer side",
        default=0.1, min=0, max=4, soft_max=1,
    )  # fmt: skip
    matte: fixed(
        PointerProperty, "Matte", "Dots go only where this image or footage is white", type=Image
    )
    morph: list_of(StippleMorphTarget)

    frame_start: fixed(IntProperty, "Start Frame", "The frame on which the dots start", default=1)
    pre_roll: fixed(
        IntProperty, "Pre-Roll", "Frames to simulate before the start frame", min=0, max=100_000
    )
    draft: fixed(
        FloatProperty, "Viewport Dots", "The share of the dots to simulate for the viewport. "
        "Renders, bakes and exports use them all",
        default=100, min=0.1, max=100, subtype="PERCENTAGE", precision=0,
    )  # fmt: skip

    shot: fixed(PointerProperty, "Scene", "The scene whose passes become dots", type=Scene)
    passes_pixels: passes_pixels_property(options=set(), override=OVERRIDABLE)
    passes_world: passes_world_property(options=set(), override=OVERRIDABLE)
    passes_folder: StringProperty(
        name="Folder", description="For the passes. By default, one beside the .blend",
        subtype="DIR_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"}, override=OVERRIDABLE,
    )  # fmt: skip

    footage_start: fixed(IntProperty, "Start", "The frame on which the footage starts", default=1)
    footage_offset: fixed(IntProperty, "Offset", "Frames to skip at the footage's start", min=0)
    footage_cyclic: fixed(BoolProperty, "Cyclic", "Repeat the footage instead of holding its end")
    footage_fps: fixed(
        FloatProperty, "Frame Rate", "The footage's frames a second. At 0 a movie keeps its own "
        "rate, and a sequence takes the scene's", min=0, max=1000,
    )  # fmt: skip

    forces: fixed(
        PointerProperty, "Forces", "Force, wind, vortex, turbulence and drag fields that stir the "
        "dots", type=Collection,
    )  # fmt: skip
    obstacles: fixed(
        PointerProperty, "Obstacles", "Objects that dots can't pass through", type=Collection
    )
    obstacle_image: fixed(
        PointerProperty, "Picture", "An image or footage that is white where dots can't pass",
        type=Image,
    )  # fmt: skip
    emitters: fixed(
        PointerProperty, "Emitters", "Objects that the dots stream from", type=Collection
    )
    drains: fixed(PointerProperty, "Drains", "Objects that take dots away", type=Collection)
    object_shape: fixed(
        EnumProperty, "Outlines", "The shape of obstacles, emitters, drains and masks",
        items=[
            ("AUTO", "Auto", "The cross-section of an object that meets the canvas, and the "
             "silhouette of a mask or of any other object"),
            ("SECTION", "Cross-Section", "Only what lies in the canvas's plane"),
            ("SILHOUETTE", "Silhouette", "As seen from the front of the canvas, at any height"),
            ("CONVEX", "Convex", "The silhouette with its dents and holes filled in"),
        ],
    )  # fmt: skip
    mask_object: fixed(
        PointerProperty, "Object", "An object whose outline is the mask", type=Object
    )
    mask_image: fixed(
        PointerProperty, "Picture", "An image or footage that is white inside the mask", type=Image
    )
    guide_curve: fixed(
        PointerProperty, "Curve", "A curve for the flow and the rows to follow",
        type=Object, poll=lambda self, obj: obj.type == "CURVE",
    )  # fmt: skip
    guide_image: fixed(
        PointerProperty, "Picture", "Grey strokes for the flow and the rows to follow, or a flow "
        "map: red is right and green is up", type=Image,
    )  # fmt: skip
    origin: fixed(
        PointerProperty, "Origin", "Bursts and sweeps spread from this object, and without one "
        "from the centre", type=Object,
    )  # fmt: skip
    sweep_image: fixed(
        PointerProperty, "Picture", "In a sweep, dots go first where this is black", type=Image
    )
    relief_image: fixed(
        PointerProperty, "Picture", "A depth picture that is white where the dots are highest",
        type=Image,
    )  # fmt: skip
    importance: fixed(
        PointerProperty, "Importance", "Dots are finer where this image is white", type=Image
    )
    focus: fixed(PointerProperty, "Focus", "Dots are finer around this object", type=Object)
    view: fixed(
        PointerProperty, "Camera", "Dots are coarser outside this camera's view",
        type=Object, poll=lambda self, obj: obj.type == "CAMERA",
    )  # fmt: skip


StippleProperties.__annotations__ = StippleProperties.__annotations__ | {
    name: setting_property(
        name, update=_inks_changed if name in ("inks", "paper", "overprint") else touch
    )
    for name in SPECS
}
CLASSES = (StippleInk, StippleMorphTarget, StippleProperties)


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    Object.flowing_stipple = PointerProperty(type=StippleProperties, override=OVERRIDABLE)


def unregister() -> None:
    del Object.flowing_stipple
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
