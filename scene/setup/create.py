"""Makes a stipple object."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Object, Scene
from bpy_extras.anim_utils import action_get_channelbag_for_slot

from ...files.read.pictures import is_clip
from ...solver.model.errors import StippleError
from ..data import model_slots
from ..data.stipple import initialise, write_settings
from ..output.dot_nodes import dots_group
from ..output.inks import match_material
from ..output.ownership import new_mesh
from ..playback import live
from ..playback.baked import relative_to
from ..playback.player import players

KINDS = ("scenes", "cameras", "objects", "meshes", "images", "node_groups", "materials", "actions")


def new_stipple(
    scene: Scene, source: Image | Object | None, on_surface: bool = False, **settings: Any
) -> Object:
    """A stipple of an image, a text or an object's surface, not yet in any collection."""
    name = f"{Path(source.name).stem} Stipple" if source else "Stipple"
    obj = bpy.data.objects.new(name, new_mesh(name))
    modifier = obj.modifiers.new("Stipple Dots", "NODES")
    modifier.node_group = dots_group()
    initialise(obj)
    write_settings(obj, settings)
    props = obj.flowing_stipple
    props.frame_start = props.footage_start = scene.frame_start
    if isinstance(source, Image):
        props.image = source
    elif on_surface:
        props.model = source
        model_slots.choose_density(props)
    elif source:
        props.in_place, props.text = False, source  # until the stipple is laid over it
    match_material(obj)
    return obj


def key_linearly(obj: Object, path: str, values: Mapping[int, Any]) -> None:
    """Keyframes a property of the object, such as "location" or "flowing_stipple.hold"."""
    parent, _, name = path.rpartition(".")
    for frame, value in values.items():
        setattr(obj.path_resolve(parent) if parent else obj, name, value)
        obj.keyframe_insert(path, frame=frame)
    animation = obj.animation_data
    for curve in action_get_channelbag_for_slot(animation.action, animation.action_slot).fcurves:
        for point in curve.keyframe_points if curve.data_path == path else ():
            point.interpolation = "LINEAR"


def load_image(path: str | Path, sequence: bool = False, movie: bool | None = None) -> Image:
    """Blender takes a file for a movie by its suffix. Here its content decides, or else `movie`."""
    file = Path(bpy.path.abspath(str(path)))
    if not file.is_file():
        raise StippleError(f"There is no file {path}")
    movie = is_clip(file) if movie is None and not sequence else movie
    try:
        image = bpy.data.images.load(str(path))
    except RuntimeError as error:
        raise StippleError(f"Can't read {path}") from error
    image.source = "SEQUENCE" if sequence else "MOVIE" if movie else "FILE"
    if bpy.data.filepath and bpy.context.preferences.filepaths.use_relative_paths:
        image.filepath_raw = relative_to(file, bpy.data.filepath)
    return image


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Removes the data made inside it, if that ends in an error."""

    def blocks() -> set[Any]:
        return {block for kind in KINDS for block in getattr(bpy.data, kind)}

    before = blocks()
    try:
        yield
    except BaseException:
        live.forget(keep=frozenset(players.keys() & {block.session_uid for block in before}))
        bpy.data.batch_remove(blocks() - before)
        raise
