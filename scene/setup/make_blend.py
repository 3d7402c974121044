"""Writes a ready .blend for the command line: `blender -b -P make_blend.py -- job.json`.

It decodes and simulates nothing, so it needs none of the add-on's wheels. The dots appear when the
file opens with the add-on.
"""

from __future__ import annotations

import json
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector


def make_blend(job: dict[str, Any]) -> None:
    from ..canvas import to_pixels
    from ..data import properties
    from ..data.style import set_transparent, start_with_trails
    from ..output.look import write_look
    from .create import key_linearly, new_stipple
    from .stage import set_stage

    bpy.ops.wm.read_factory_settings(use_empty=True)
    properties.register()
    scene = bpy.context.scene
    scene.frame_end, scene.render.use_lock_interface = job["frames"], True
    scene.render.fps = max(1, round(job["fps"]))
    scene.render.fps_base = scene.render.fps / job["fps"]

    pictures = job["pictures"]
    (first_frame, first), *later = sorted((int(frame), path) for frame, path in pictures.items())
    keys = {name: value for name, value in job["settings"].items() if isinstance(value, dict)}
    settings = {name: value for name, value in job["settings"].items() if name not in keys}
    obj = new_stipple(scene, _image(first, job), **settings)
    props = obj.flowing_stipple
    _lay_out(props, str(first_frame), job)
    if job.get("canvas"):
        props.canvas, props.canvas_size = "CUSTOM", job["canvas"]
        scene.render.resolution_x, scene.render.resolution_y = job["canvas"]
    for frame, path in [(first_frame, first)] * (first_frame > 0 and bool(later)) + later:
        target = props.morph.add()
        target.frame, target.image = props.frame_start + frame, _image(path, job)
        _lay_out(target, str(frame), job)
    for name, values in keys.items():
        timed = {props.frame_start + int(frame): value for frame, value in values.items()}
        key_linearly(obj, f"flowing_stipple.{name}", timed)
    for name, slot in {"matte": "matte", **properties.PICTURE_SLOTS}.items():
        if job.get(name):
            setattr(props, slot, _image(job[name], job))

    if job.get("origin"):
        place, size = job["origin"]
        empty = props.origin = bpy.data.objects.new("Origin", None)
        empty.parent, empty.location = obj, to_pixels(size).inverted() @ Vector((*place, 0))
        scene.collection.objects.link(empty)

    scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    obj.select_set(True)
    set_stage(obj, scene, tuple(job["size"]))
    look = job["look"]
    write_look(obj, look)
    start_with_trails(obj, scene)
    set_transparent(scene, look["transparent"])
    _save(job["out"])


def _lay_out(slot: Any, frame: str, job: dict[str, Any]) -> None:
    placing = job.get("placings", {}).get(frame, {})
    x, y = placing.get("position", (0, 0))
    slot.fit, slot.position, slot.scale = (
        placing.get("fit", "fit"),
        (x, -y),
        placing.get("scale", 1),
    )
    slot.stay = job.get("stays", {}).get(frame, -1)


def _image(path: str, job: dict[str, Any]) -> Any:
    from ...files.read.sequence import Numbering
    from .create import load_image

    pattern = Numbering.of_input(Path(path))
    image = load_image(
        next(pattern.paths()) if pattern else path, bool(pattern), path in job["movies"]
    )
    if image.source == "FILE":
        image.pack()
    return image


def _save(path: str) -> None:
    from .. import hidden
    from ..playback import live
    from .viewport import preview_in

    live.forget()
    hidden.purge()
    for screen in bpy.data.screens:
        for space in (area.spaces[0] for area in screen.areas if area.type == "VIEW_3D"):
            preview_in(space, bpy.context.scene)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True, copy=True)


def _main() -> None:
    try:
        job = json.loads(Path(sys.argv[-1]).read_text())
        import_module("flowing_stipple.scene.setup.make_blend").make_blend(job)  # as a module
    except (ValueError, RuntimeError, OSError) as error:
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        os._exit(1)  # Blender's own farewell would hide the cause
    os._exit(0)  # bpy 4.5 hangs at exit while properties are registered


if __name__ == "__main__":
    _main()
