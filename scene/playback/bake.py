"""Makes and frees bakes.

Blender deletes a bake before it starts the next, so a new one is made by a stand-in object, in a
folder of its own, and replaces the old one only when every frame has been checked.
"""

from __future__ import annotations

import secrets
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...solver.model.dots import Dots
from ...solver.model.errors import StippleError
from .. import canvas, hidden
from ..output.extras import BAKED, Extras, to_bake
from ..output.mesh import MeshWriter
from ..output.nodes import set_input
from ..output.placement_nodes import first_on_canvas
from . import baked, fingerprint
from .live import SLICE
from .player import player_of

# Blender bakes this much in one call, during which the interface waits.
BATCH_FRAMES = 32
BATCH_DOTS = 2_000_000

_feeders: dict[int, Callable[[int], None]] = {}  # by the session_uid of a stand-in's scene


def bake(obj: Object, scene: Scene, on_disk: bool) -> Generator[float, None, None]:
    """Yields progress from 0 to 1. Close it to cancel."""
    player, times = player_of(obj), baked.times_to_bake(obj, scene)
    player.refresh(obj, scene)
    made_from, clock = fingerprint.take(player, times), player.reader.clock
    on_frames = player.reader.animated_on(time - clock.origin for time in times)
    extras = to_bake(obj, player.reader.input_at(0).settings.count, on_frames)
    folder, finished = _new_folder(obj, on_disk), False
    try:
        with _stand_in() as stand_in:
            batch: dict[int, Dots] = {}
            kinds: dict[str, str] = {}
            for done, time in enumerate(times):
                frame = time - clock.origin
                for _ in player.work(obj, scene, frame, SLICE, extras):
                    yield done / len(times)
                dots = batch[time] = player.dots(frame, extras)
                full = len(batch) == BATCH_FRAMES or len(batch) * len(dots) >= BATCH_DOTS
                if full or time == times[-1]:
                    _write_batch(
                        stand_in,
                        batch,
                        clock.pace,
                        canvas.reach(obj),
                        extras,
                        kinds,
                        folder,
                        scene.frame_current,
                    )
                    batch = {}
                yield (done + 1) / len(times)
        player.refresh(obj, scene)
        if not fingerprint.matches(made_from, player, times):
            raise StippleError("The stipple or its picture changed during the bake")
        seal = baked.seal(folder)
        _install(obj, folder, times, on_disk)
        obj.flowing_stipple.bake_seal, obj[BAKED] = seal, [float(extras.age), extras.trail]
        obj.flowing_stipple.bake_fingerprint, finished = made_from, True
    finally:
        if not (finished and on_disk):
            shutil.rmtree(folder, ignore_errors=True)


def feed(scene: Scene) -> None:
    """Gives a stand-in its dots, as Blender's bake steps through the frames of its scene."""
    if feeder := _feeders.get(scene.session_uid):
        feeder(scene.frame_current)


def free(obj: Object, delete_files: bool = False) -> None:
    """Files stay unless asked, since a saved .blend or a copy of the object may use them."""
    modifier = baked.bake_modifier(obj)
    folder = baked.folder_of(modifier) if delete_files else None
    if folder:
        # The path is the user's to edit, so remove nothing but Blender's own kinds of file.
        for part, suffix in (("meta", "json"), ("blobs", "blob")):
            for path in (folder / part).glob(f"*_00000.{suffix}"):
                path.unlink()
        for path in (folder / "meta", folder / "blobs", folder):
            if path.is_dir() and not any(path.iterdir()):
                path.rmdir()
    obj.modifiers.remove(modifier)
    obj.flowing_stipple.bake_fingerprint = obj.flowing_stipple.bake_seal = ""


def _new_folder(obj: Object, on_disk: bool) -> Path:
    if not on_disk:
        return Path(tempfile.mkdtemp(dir=bpy.app.tempdir or None))
    if not bpy.data.filepath:
        raise StippleError("Save the file first: a bake on disk goes beside it")
    blend = Path(bpy.data.filepath)
    parent, name = blend.with_name(f"{blend.stem}_bakes"), bpy.path.clean_name(obj.name)
    parent.mkdir(exist_ok=True)
    # No name is used twice, or a file that was saved with a deleted bake would play the new one.
    folder = parent / f"{name}_{datetime.now():%Y%m%d-%H%M%S}_{secrets.token_hex(3)}"
    folder.mkdir()
    return folder


@contextmanager
def _stand_in() -> Iterator[Object]:
    """Alone in a hidden scene, so that a bake evaluates nothing of the user's."""
    data = bpy.data
    scene = hidden.marked(data.scenes.new(hidden.NAME))
    mesh = hidden.marked(data.meshes.new(hidden.NAME))
    obj = hidden.marked(data.objects.new(hidden.NAME, mesh))
    scene.collection.objects.link(obj)
    _add_modifier(obj)
    uids = [block.session_uid for block in (scene, mesh, obj)]
    try:
        yield obj
    finally:
        blocks = map(hidden.find, (bpy.data.scenes, bpy.data.meshes, bpy.data.objects), uids)
        bpy.data.batch_remove([block for block in blocks if block])


def _add_modifier(obj: Object) -> Any:
    modifier = obj.modifiers.new("Stipple Bake", "NODES")
    modifier.node_group = baked.bake_group()
    settings = modifier.bakes[0]
    settings.bake_mode, settings.bake_target, settings.use_custom_path = "ANIMATION", "DISK", True
    settings.use_custom_simulation_frame_range = True
    return modifier


def _aim(modifier: Any, directory: str, first: int, last: int) -> None:
    settings = modifier.bakes[0]
    settings.directory, settings.frame_start, settings.frame_end = directory, first, last
    set_input(modifier, "First Frame", first)
    set_input(modifier, "Last Frame", last)


def _call(operator: Any, modifier: Any, **context: Any) -> None:
    obj = modifier.id_data
    with bpy.context.temp_override(object=obj, active_object=obj, **context):
        result = operator(
            session_uid=obj.session_uid,
            modifier_name=modifier.name,
            bake_id=modifier.bakes[0].bake_id,
        )
    if result != {"FINISHED"}:
        raise StippleError("Blender refused to bake")


def _keep_attributes(mesh: Any, kinds: dict[str, str]) -> None:
    """Blender crashes between two baked frames if the later one lacks an attribute of the first."""
    for name in kinds.keys() - set(mesh.attributes.keys()) if len(mesh.vertices) else ():
        attribute = mesh.attributes.new(name, kinds[name], "POINT")
        if name == "opacity":
            attribute.data.foreach_set("value", np.ones(len(mesh.vertices), np.float32))
    kinds |= {each.name: each.data_type for each in mesh.attributes if not each.is_internal}


def _write_batch(
    stand_in: Object,
    batch: dict[int, Dots],
    pace: float,
    reach: float,
    extras: Extras,
    kinds: dict[str, str],
    folder: Path,
    users_frame: int,
) -> None:
    scene, modifier, part = stand_in.users_scene[0], stand_in.modifiers[0], folder / "batch"
    writer = MeshWriter()

    def write(time: int) -> None:
        if time in batch:
            writer.write(
                stand_in.data,
                batch[time],
                time,
                0.0,
                pace,
                Matrix.Scale(reach, 4),
                True,
                extras,
                reach,
            )
            _keep_attributes(stand_in.data, kinds)

    _aim(modifier, str(part), min(batch), max(batch))
    modifier.bake_directory = str(part)  # or Blender reports that it has chosen one
    _feeders[scene.session_uid] = write
    try:
        operator = bpy.ops.object.geometry_node_bake_single
        _call(operator, modifier, scene=scene, view_layer=scene.view_layers[0])
    finally:
        del _feeders[scene.session_uid]
        scene.frame_set(users_frame)  # other add-ons' handlers have followed Blender's bake
    for path in list(part.glob("*/*")):
        (folder / path.parent.name).mkdir(exist_ok=True)
        path.rename(folder / path.parent.name / path.name)
    shutil.rmtree(part, ignore_errors=True)
    for time, dots in batch.items():
        try:
            whole = baked.baked_count(folder, time) == len(dots) + sum(map(len, dots.outline))
        except StippleError:
            whole = False
        if not whole:
            raise StippleError(f"Can't write frame {time} to {folder}. Is the disk full?")


def _install(obj: Object, folder: Path, times: range, on_disk: bool) -> None:
    previous, active = baked.bake_modifier(obj), obj.modifiers.active
    modifier = _add_modifier(obj)
    try:
        directory = baked.relative_to(folder, bpy.data.filepath) if on_disk else str(folder)
        _aim(modifier, directory, times[0], times[-1])
        obj.modifiers.move(len(obj.modifiers) - 1, first_on_canvas(obj))
        if not on_disk:
            _call(bpy.ops.object.geometry_node_bake_pack_single, modifier)
            modifier.bakes[0].use_custom_path, modifier.bakes[0].directory = False, ""
    except BaseException:
        obj.modifiers.remove(modifier)
        raise
    obj.modifiers.active = active
    if previous:
        obj.modifiers.remove(previous)
    modifier.name, modifier.show_expanded, modifier.show_in_editmode = "Stipple Bake", False, True
