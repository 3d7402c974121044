"""A finished bake: a first modifier that holds Blender's own Bake node, and needs no add-on."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...solver.model.errors import StippleError
from ..data.clock import Clock
from ..inputs.file_versions import FileVersion, content_hash
from ..output.nodes import Graph, get_input, modifier_with, shared
from . import fingerprint
from .player import Player

_moved: list[tuple[Any, Path]] = []


@shared("node_groups", version=1)
def bake_group() -> Any:
    graph = Graph.group("Stipple Bake", "Plays a stipple's baked dots")
    graph.socket("Geometry", "Geometry")
    graph.socket("First Frame", "Int", "The first frame that was baked")
    graph.socket("Last Frame", "Int", "The last frame that was baked")

    graph.section("The baked dots")
    node = graph.tree.nodes.new("GeometryNodeBake")
    if not len(node.bake_items):
        node.bake_items.new("GEOMETRY", "Geometry")
    graph.connect(node, {0: graph.input("Geometry")})

    graph.section("Outside the bake show nothing, rather than repeat a frame")
    frame = graph.node("GeometryNodeInputSceneTime").outputs["Frame"]
    early = graph.math("LESS_THAN", frame, graph.input("First Frame"))
    late = graph.math("GREATER_THAN", frame, graph.input("Last Frame"))
    dots = graph.switch("GEOMETRY", graph.math("MAXIMUM", early, late), node.outputs[0], None)
    return graph.finish(Geometry=("Geometry", dots))


def bake_modifier(obj: Object) -> Any:
    return modifier_with(obj, bake_group)


def is_baked(obj: Object, in_render: bool) -> bool:
    modifier = bake_modifier(obj)
    return bool(modifier) and (modifier.show_render if in_render else modifier.show_viewport)


def baked_times(modifier: Any) -> range:
    return range(get_input(modifier, "First Frame"), get_input(modifier, "Last Frame") + 1)


def times_to_bake(obj: Object, scene: Scene) -> range:
    """The scene's range, and a frame on each side for motion blur."""
    span = Clock.of(obj, scene).span(scene)
    return range(span.start - 1, span.stop + 1)


def folder_of(modifier: Any) -> Path | None:
    """Where the bake is on disk, or None if it is packed."""
    bake = modifier.bakes[0]
    if bake.bake_target != "DISK":
        return None
    directory = bake.directory
    if not bake.use_custom_path:  # Blender's own Unpack puts it here
        directory = f"{modifier.bake_directory}/{bake.bake_id}"
    path = bpy.path.abspath(directory, library=modifier.id_data.library)
    return Path(os.path.normpath(path))


def frame_file(folder: Path, time: int) -> Path:
    return folder / "meta" / f"{time:05d}_00000.json"


def baked_count(folder: Path, time: int) -> int:
    """The points in one frame's files. Blender checks neither its writes nor its reads."""
    try:
        (item,) = json.loads(frame_file(folder, time).read_bytes())["items"].values()
        mesh = item["data"].get("mesh", {})
        blobs = (attribute["data"] for attribute in mesh.get("attributes", ()))
        ends = dict(sorted((blob["name"], blob["start"] + blob["size"]) for blob in blobs))
        if any(Path(folder, "blobs", name).stat().st_size < end for name, end in ends.items()):
            raise ValueError
    except (OSError, ValueError) as error:
        raise StippleError(f"Frame {time} of the bake in {folder} is missing or cut") from error
    return mesh.get("num_vertices", 0)


def check_frame(obj: Object, scene: Scene, exposed_frame: int | None) -> None:
    modifier, clock = bake_modifier(obj), Clock.of(obj, scene)
    time = scene.frame_current_final if exposed_frame is None else exposed_frame * clock.pace
    times = baked_times(modifier)
    if not times[0] <= time <= times[-1]:
        raise StippleError(
            f"Frame {time:g} is outside the bake, which covers {times[0] + 1} to {times[-1] - 1}"
        )
    if folder := folder_of(modifier):
        for whole in {math.floor(time), math.ceil(time)}:
            baked_count(folder, whole)
        _check_seal(obj, folder)


def seal(folder: Path) -> str:
    """The name and hash of a new bake's last dots."""
    last = max((folder / "blobs").glob("*.blob"), default=None)
    return f"{last.name} {content_hash(FileVersion.of(last))}" if last else ""


def _check_seal(obj: Object, folder: Path) -> None:
    """Blender's Unpack gives each bake of an object the same folder, and keeps what is there."""
    name, _, expected = obj.flowing_stipple.bake_seal.partition(" ")
    path = folder / "blobs" / name
    if name and not (path.is_file() and content_hash(FileVersion.of(path)) == expected):
        raise StippleError(f"{folder} holds another bake, or part of this one. Bake again")


def is_outdated(obj: Object, scene: Scene, player: Player, reread: bool) -> bool:
    times, needed = baked_times(bake_modifier(obj)), times_to_bake(obj, scene)
    if needed[0] < times[0] or needed[-1] > times[-1]:
        return True
    try:
        player.refresh(obj, scene, reread)
        return not fingerprint.verify(obj, player, times)
    except (StippleError, OSError):
        return True  # the bake still plays, but its pictures are gone


def before_save(objects: list[Object], path: str) -> None:
    """Points bakes at their folders from the file's new place. Blender 4.5 doesn't."""
    modifiers = (bake_modifier(obj) for obj in objects if obj.is_editable)
    on_disk = [(m.bakes[0], folder) for m in modifiers if m and (folder := folder_of(m))]
    remapped = bpy.utils.blend_paths() if on_disk and path else []
    for bake, folder in on_disk if path else ():
        if bake.directory.startswith("//") and bake.directory not in remapped:
            _moved.append((bake, folder))
            _point_at(bake, folder, path)


def after_save() -> None:
    """After Save Copy or a failed save, the open file is still in its old place."""
    while _moved:
        _point_at(*_moved.pop(), bpy.data.filepath)


def _point_at(bake: Any, folder: Path, blend_path: str) -> None:
    directory = relative_to(folder, blend_path)
    if bake.directory != directory:
        bake.directory = directory


def relative_to(folder: Path, blend_path: str) -> str:
    try:
        return "//" + Path(os.path.relpath(folder, Path(blend_path).parent)).as_posix()
    except ValueError:  # on another drive
        return str(folder)
