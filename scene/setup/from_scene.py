"""A stipple of a whole shot. It lives in a scene of its own, and plays passes of the user's."""

from __future__ import annotations

import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...solver.model.errors import StippleError
from ..canvas import aspect_of
from ..inputs import passes
from .create import all_or_nothing, load_image, new_stipple
from .stage import refit_camera, set_stage

MOST_SAMPLES = 32  # a dot stands for several pixels, which averages the rest of the noise
# In the order in which they must be set. The first is new in Blender 5.
IMAGE_SETTINGS = (
    *("media_type", "file_format", "color_mode", "color_depth", "color_management", "exr_codec"),
)
LAYERS = "MULTI_LAYER_IMAGE", "OPEN_EXR_MULTILAYER", "RGBA", "32", "FOLLOW_SCENE", "NONE"
FORMAT = (
    *("resolution_x", "resolution_y", "resolution_percentage", "pixel_aspect_x", "pixel_aspect_y"),
    *("fps", "fps_base"),
)


def stipple_scene(
    shot: Scene, own: dict[str, Any], **settings: Any
) -> Generator[float, None, Scene]:
    """Yields progress. `own` are values for the stipple's properties. Close it to cancel."""
    _check(shot)
    with all_or_nothing():
        scene = bpy.data.scenes.new(f"{shot.name} Stipple")
        obj = new_stipple(shot, None, **{"flow_speed": 0, **settings})
        obj.name = obj.data.name = scene.name
        for name, value in {**own, "shot": shot}.items():
            setattr(obj.flowing_stipple, name, value)
        yield from render_passes(obj, scene)
        scene.collection.objects.link(obj)
        if shot.render.engine == "CYCLES":
            scene.render.engine, scene.cycles.device = "CYCLES", shot.cycles.device
        set_stage(obj, scene)
    scene.render.use_lock_interface, scene.render.filepath = True, shot.render.filepath
    scene.frame_current = min(max(shot.frame_current, shot.frame_start), shot.frame_end)
    layer = scene.view_layers[0]
    layer.objects.active = obj
    obj.select_set(True, view_layer=layer)
    return scene


def render_passes(obj: Object, scene: Scene) -> Generator[float, None, None]:
    """Yields progress. Earlier passes stay until the last frame is done."""
    from ...files.write.passes import write_passes

    props, folder = obj.flowing_stipple, passes.folder_for(obj)
    shot, stamp = props.shot, passes.stamp_for(obj)
    _check(shot)
    if obj.name in shot.objects:
        raise StippleError(f"{obj.name} would be in its own passes. Unlink it from {shot.name}")
    frames = range(shot.frame_start, shot.frame_end + 1)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".rendering") as name:
        scratch = Path(name)
        shown, layers = scratch / "shown.png", scratch / "layers.exr"
        with _set_for_passes(shot, props):
            for done, frame in enumerate(frames):
                yield done / len(frames)
                shot.frame_set(frame)
                if bpy.ops.render.render(scene=shot.name) != {"FINISHED"}:
                    raise StippleError(f"Blender refused to render frame {frame}")
                _save_render(shot, shown, "IMAGE", "PNG", "RGBA", "16", "FOLLOW_SCENE")
                _save_render(shot, layers, *LAYERS)
                write_passes(scratch / f"pass_{frame:04d}.exr", shown, layers)
        (scratch / passes.STAMP).write_text(stamp)
        passes.move_in(scratch, folder)
    old, props.image = props.image, load_image(folder / f"pass_{frames[0]:04d}.exr", sequence=True)
    if old and not old.users:
        bpy.data.images.remove(old)
    props.image.name = f"{shot.name} Passes"
    if props.frame_start == props.footage_start:
        props.frame_start = frames[0]
    props.footage_start, scene.frame_start, scene.frame_end = frames[0], frames[0], frames[-1]
    for name in FORMAT:
        setattr(scene.render, name, getattr(shot.render, name))
    refit_camera(obj, scene)


def _check(shot: Scene) -> None:
    if not (shot.camera or any(marker.camera for marker in shot.timeline_markers)):
        raise StippleError(f"{shot.name} has no camera")
    if not any(layer.use for layer in shot.view_layers):
        raise StippleError(f"{shot.name} has no view layer that renders")
    if bpy.app.is_job_running("RENDER"):
        raise StippleError("Wait for the render that is running")


@contextmanager
def _set_for_passes(shot: Scene, props: Any) -> Iterator[None]:
    """Changes the scene itself, since drivers and simulations wouldn't follow a copy."""
    render, aspect = shot.render, aspect_of(shot)
    layer, *others = (layer for layer in shot.view_layers if layer.use)
    side = props.passes_pixels
    changes: list[tuple[Any, dict[str, Any]]] = [
        (render, {"resolution_x": max(round(side * min(aspect, 1)), 4)}),
        (render, {"resolution_y": max(round(side / max(aspect, 1)), 4)}),
        (render, {"resolution_percentage": 100, "pixel_aspect_x": 1, "pixel_aspect_y": 1}),
        # Motion blur leaves no vectors, and the compositor may write files of the user's.
        (render, dict.fromkeys(("use_motion_blur", "use_compositing", "use_sequencer"), False)),
        (render, dict.fromkeys(("use_border", "use_multiview", "use_stamp"), False)),
        (render, {"film_transparent": render.film_transparent or not props.passes_world}),
        (render, {"dither_intensity": 0, "use_single_layer": False}),
        (shot.eevee, {"taa_render_samples": min(shot.eevee.taa_render_samples, MOST_SAMPLES)}),
        (layer, {"use_pass_combined": True, "use_pass_vector": True, "use_pass_z": True}),
        *((other, {"use": False}) for other in others),
    ]
    if render.engine == "CYCLES":
        samples = {
            "samples": min(shot.cycles.samples, MOST_SAMPLES),
            "use_layer_samples": "BOUNDED",
        }
        changes.append((shot.cycles, {**samples, "use_animated_seed": False}))
    with ExitStack() as stack:
        stack.callback(shot.frame_set, shot.frame_current, subframe=shot.frame_subframe)
        for owner, values in changes:
            for name, value in values.items():
                if (before := getattr(owner, name)) != value:
                    stack.callback(setattr, owner, name, before)
                    setattr(owner, name, value)
        yield


def _save_render(shot: Scene, path: Path, *form: str) -> None:
    """Blender finds a render by its scene, and takes the format from that too."""
    settings = shot.render.image_settings
    names = [name for name in IMAGE_SETTINGS if hasattr(settings, name)]
    before = [getattr(settings, name) for name in names]
    try:
        for name, value in zip(IMAGE_SETTINGS, form, strict=False):
            if name in names:
                setattr(settings, name, value)
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        result.save_render(str(path), scene=shot)
    finally:
        for name, value in zip(names, before, strict=True):
            if value and getattr(settings, name) != value:
                setattr(settings, name, value)
