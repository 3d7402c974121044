"""Ready-made parts of a shot. They only set and key what the panels offer."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ...solver.model.errors import StippleError
from .. import canvas
from ..data import morph_keys
from ..data.clock import Clock
from ..data.stipple import write_settings
from .create import key_linearly

GATHER_SECONDS, STAY_SECONDS, RELEASE_SECONDS, CLEARING_SECONDS = 1.75, 1.0, 1.25, 2.0
WIND, GUSTS, EDDY = 1.1, 1.0, 0.14  # in the canvas's units, of which its longer side has 2
STILL_RADIUS = 0.18  # widths
AS_DUST = {"gravity": 0, "freed_as": "auto", "border": "open"}
FIRST_VALUES = {"scatter_depth": 0.3, "stray_shrink": 1.0, "sweep": 0.4}  # where they are still 0


def gather_in(obj: Object, scene: Scene) -> int:
    """The dots come from nothing. Returns the frame on which they land."""
    start = obj.flowing_stipple.frame_start
    landing = start + round(GATHER_SECONDS * Clock.of(obj, scene).fps)
    _make_dust(obj, start="scattered")
    key_linearly(obj, "flowing_stipple.hold", {start: 0, landing: 1})
    return landing


def blow_away(obj: Object, scene: Scene) -> int:
    """Returns the frame on which the dots leave."""
    props, fps = obj.flowing_stipple, Clock.of(obj, scene).fps
    start = leaving_frame(obj, scene)
    end = start + round(RELEASE_SECONDS * fps)
    _make_dust(obj, forces_on="freed")
    key_linearly(obj, "flowing_stipple.hold", {start: 1, end: 0})
    props.forces = props.forces or new_collection(scene, "Forces")
    wind, gusts = (new_field(scene, props.forces, kind) for kind in ("WIND", "TURBULENCE"))
    wind.location.x, wind.rotation_euler = -1.2, (0, math.radians(75), math.radians(14))
    unit = abs(canvas.world_scale(obj)[0])
    gusts.field.size = EDDY * unit
    for field, strength in ((wind, WIND), (gusts, GUSTS)):
        field.parent, field.matrix_parent_inverse = obj, canvas.to_object(obj)
        key_linearly(field, "field.strength", {start - 1: 0, start: strength * unit})
    play_until(obj, scene, end + round(CLEARING_SECONDS * fps))
    return start


def leaving_frame(obj: Object, scene: Scene) -> int:
    """The current frame, but not before the last picture has stayed."""
    props, fps = obj.flowing_stipple, Clock.of(obj, scene).fps
    last = morph_keys.filled_slots(obj)[-1]
    gathers = last == props and props.start != "picture"
    landed = morph_keys.arrives(last) + GATHER_SECONDS * fps * gathers
    return round(max(scene.frame_current_final, landed + STAY_SECONDS * fps))


def play_until(obj: Object, scene: Scene, time: int) -> None:
    scene.frame_end = max(scene.frame_end, math.ceil(time / Clock.of(obj, scene).pace))


def retime(scene: Scene, percent: float) -> None:
    """Blender's own Time Stretching slows keys, footage and the flow alike."""
    render, before = scene.render, scene.render.frame_map_new
    limits = render.bl_rna.properties["frame_map_new"]
    if not limits.hard_min <= (after := round(before * percent / 100)) <= limits.hard_max:
        raise StippleError("That is beyond the range of Blender's Time Stretching")
    start, end = scene.frame_start - 1, scene.frame_end
    render.frame_map_new = after
    scene.frame_end = round(end * after / before)
    scene.frame_start = min(round(start * after / before) + 1, scene.frame_end)


def keep_still(obj: Object, scene: Scene) -> Any:
    """Returns the new mask object."""
    props = obj.flowing_stipple
    if props.mask_object or props.mask_image:
        raise StippleError("A stipple has one mask, and this one's is in use. Clear it first")
    area = new_object(scene.collection, "Still Area")
    area.empty_display_type, area.show_in_front = "SPHERE", True
    if model := props.model:
        area.parent, area.matrix_parent_inverse = model, model.matrix_world.inverted_safe()
        area.location, area.scale = (
            _front_of(model, scene),
            (STILL_RADIUS * max(model.dimensions),) * 3,
        )
    else:
        area.parent, area.matrix_parent_inverse = obj, canvas.to_object(obj)
        area.scale = (STILL_RADIUS * canvas.LONGER_SIDE,) * 3
    props.mask_object, props.mask_limits, props.mask_invert = area, "flow", True
    return area


def _front_of(model: Object, scene: Scene) -> Vector:
    """Where the camera's line to its middle meets its surface, in the world."""
    seen = model.evaluated_get(bpy.context.evaluated_depsgraph_get())
    world, middle = seen.matrix_world, Vector(np.mean(seen.bound_box, axis=0))
    eye = world @ middle - Vector((0, 2 * max(seen.dimensions), 0))
    eye = world.inverted_safe() @ (scene.camera.matrix_world.translation if scene.camera else eye)
    hit, place, *_ = seen.ray_cast(eye, middle - eye) if seen.type == "MESH" else (False, None)
    return world @ (place if hit else middle)


def _make_dust(obj: Object, **more: Any) -> None:
    unset = {name: v for name, v in FIRST_VALUES.items() if not getattr(obj.flowing_stipple, name)}
    write_settings(obj, AS_DUST | unset | more)


def new_collection(scene: Scene, name: str) -> Any:
    collection = bpy.data.collections.new(name)
    scene.collection.children.link(collection)
    return collection


def new_object(collection: Any, name: str, data: Any = None) -> Any:
    obj = bpy.data.objects.new(name, data)
    collection.objects.link(obj)
    return obj


def new_field(scene: Scene, collection: Any, kind: str) -> Any:
    obj = new_object(collection, kind.title())
    obj.empty_display_size = 0.15
    context = {"scene": scene, "view_layer": scene.view_layers[0], "active_object": obj}
    with bpy.context.temp_override(object=obj, **context):
        bpy.ops.object.forcefield_toggle()  # Python can't make a field in any other way
    obj.field.type, obj.field.seed = kind, 1
    return obj
