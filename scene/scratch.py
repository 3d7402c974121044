"""Hidden data that the add-on works in. None of it is saved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

MARK = "flowing_stipple_scratch"
NAME = ".Flowing Stipple"  # Blender's menus skip names that begin with a dot


def marked(block: Any) -> Any:
    block.name = NAME
    block[MARK] = True
    return block


def find(blocks: Any, session_uid: int | None) -> Any:
    """Undo invalidates references to data, but keeps its `session_uid`."""
    return next((block for block in blocks if block.session_uid == session_uid), None)


def purge() -> None:
    data = bpy.data
    kinds = (data.scenes, data.worlds, data.objects, data.meshes, data.images)
    doomed = [block for blocks in kinds for block in blocks if MARK in block]
    if all(MARK in scene for scene in data.scenes):  # the user deleted every other scene
        del data.scenes[0][MARK]
        data.scenes[0].name = "Scene"
        doomed.remove(data.scenes[0])
    if doomed:
        data.batch_remove(doomed)


@contextmanager
def handlers_muted() -> Iterator[None]:
    """Keeps every add-on's handlers from seeing a hidden scene's frames."""
    handlers = bpy.app.handlers
    lists = (
        handlers.frame_change_pre,
        handlers.frame_change_post,
        handlers.depsgraph_update_pre,
        handlers.depsgraph_update_post,
    )
    saved = [functions[:] for functions in lists]
    for functions in lists:
        functions.clear()
    try:
        yield
    finally:
        for functions, before in zip(lists, saved, strict=True):
            functions[:] = before
