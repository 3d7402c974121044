"""The passes that a stipple of a scene plays: where they are, and whether they are in date."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from .images import path_of
from .scene_digest import SceneDigest

STAMP = "passes.txt"  # beside the frames, so that it stays true after an undo
FRAMES = "pass_*.exr"

_digests: dict[int, SceneDigest] = {}  # by the scene's session_uid
_moved: list[tuple[Any, Path]] = []


def folder_for(obj: Object, blend: str = "") -> Path:
    """Until the file is saved, a temporary one."""
    props, blend = obj.flowing_stipple, blend or bpy.data.filepath
    if props.passes_folder and (bpy.data.filepath or not props.passes_folder.startswith("//")):
        return Path(os.path.abspath(bpy.path.abspath(props.passes_folder)))
    parent = Path(blend).with_name(f"{Path(blend).stem}_passes") if blend else _temporary()
    return parent / bpy.path.clean_name(obj.name)


def stamp_for(obj: Object) -> str:
    """Of all that the passes are made from."""
    digest, made_from = _read(obj, fresh=True)
    return " ".join((*made_from, digest.file_versions, digest.file_contents()))


def are_outdated(obj: Object, fresh: bool = True) -> bool:
    """Unless `fresh`, the scene is read again only after an edit."""
    if not (image := obj.flowing_stipple.image):
        return True
    try:
        stamp = path_of(image).with_name(STAMP).read_text().split()
        digest, made_from = _read(obj, fresh)
        if stamp[:3] != made_from:
            return True
        files = stamp[3:]  # which an older stamp lacks
        return (
            bool(files) and files[0] != digest.file_versions and files[-1] != digest.file_contents()
        )
    except OSError:
        return True


def _read(obj: Object, fresh: bool) -> tuple[SceneDigest, list[str]]:
    props = obj.flowing_stipple
    if fresh or props.shot.session_uid not in _digests:
        _digests[props.shot.session_uid] = SceneDigest(props.shot)
    digest = _digests[props.shot.session_uid]
    return digest, [digest.text, str(props.passes_pixels), str(props.passes_world)]


def note_edits(scene: Scene | None = None, edited: Any = ()) -> None:
    """An edit outside the scene that is shown comes with no list of what changed."""
    uids = {block.session_uid for block in edited}
    for uid, digest in list(_digests.items()):
        if not (scene and uids) or scene.session_uid == uid or uids & digest.uids:
            del _digests[uid]


def move_in(source: Path, folder: Path) -> None:
    """Replaces the passes in a folder, and leaves its other files alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / STAMP, *folder.glob(FRAMES)):
        path.unlink(missing_ok=True)
    for path in (*source.glob(FRAMES), source / STAMP):
        shutil.move(path, folder / path.name)


def before_save(objects: list[Object], blend: str) -> None:
    """Temporary passes would be gone when the file is next opened."""
    for obj in objects if blend else ():
        image = obj.flowing_stipple.image
        if (
            obj.flowing_stipple.shot
            and image
            and (old := path_of(image)).is_relative_to(_temporary())
        ):
            new = folder_for(obj, blend) / old.name
            if new.parent != old.parent and old.is_file():
                for path in new.parent.glob(FRAMES):
                    path.unlink()
                shutil.copytree(old.parent, new.parent, dirs_exist_ok=True)
                first = not bpy.data.filepath and new.is_relative_to(Path(blend).parent)
                image.filepath_raw = (
                    f"//{new.relative_to(Path(blend).parent)}" if first else str(new)
                )
                _moved.append((image, old))


def after_save() -> None:
    """After Save Copy or a failed save, the open file still has no place."""
    while _moved:
        image, old = _moved.pop()
        if not bpy.data.filepath:
            image.filepath_raw = str(old)


def _temporary() -> Path:
    return Path(os.path.normpath(bpy.app.tempdir), "passes")
