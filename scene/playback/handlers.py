"""Blender's events, and what each means for the stipples."""

from __future__ import annotations

import locale
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Mesh, Object, Scene

from ...solver.backend import kernel_cache
from .. import hidden
from ..data.migration import upgrade_all
from ..data.stipple import stipples
from ..inputs import passes
from ..inputs.probe import Probe
from ..output import applied_transforms
from ..output.extras import wanted_by
from ..output.inks import describe_material, match_solid_color
from . import bake, baked, compiling, live, main_loop, working
from .live import Occasion
from .player import PACKAGE, player_of, players
from .status import abort_render, redraw

SCRIPT_EDITORS = ("TEXT_EDITOR", "CONSOLE")

_exposed: dict[int, int] = {}  # the frame that each scene is rendering
_render_errors: dict[str, str] = {}  # by object name


@persistent
def _frame_changed(scene: Scene, graph: Depsgraph) -> None:
    """This is the post handler, since only then are a render's animated values evaluated."""
    if hidden.MARK in scene:
        bake.feed(scene)
    else:
        _show_all(scene, graph, edited=False)


@persistent
def _editing(scene: Scene, *unused: Any) -> None:
    if not (hidden.MARK in scene or _exposed or Probe.evaluating):
        applied_transforms.before_evaluation(stipples(), scene)


@persistent
def _edited(scene: Scene, graph: Depsgraph) -> None:
    if hidden.MARK in scene:
        return
    if players:
        _note_edits(blocks := [update.id.original for update in graph.updates])
        passes.note_edits(scene, blocks)
    _show_all(scene, graph, edited=True)


def _show_all(scene: Scene, graph: Depsgraph, edited: bool) -> None:
    final = graph.mode == "RENDER"
    if (_exposed or Probe.evaluating) and not final:  # a render or a caller owns the meshes
        return
    upgrade_all()
    everyone = stipples()
    if not final:
        live.forget(keep=frozenset(obj.session_uid for obj in everyone))
    if threading.current_thread() is threading.main_thread():
        (main_loop.watch if everyone else main_loop.stop_watching)()
    if not everyone:
        return
    _separate_meshes(everyone)
    applied_transforms.absorb(everyone, scene, graph)
    # Only the user's own scrubbing can wait: renders, scripts and exporters read the dots next.
    patient = final or bpy.app.background or _is_busy_elsewhere() or _is_scripted(edited)
    playing = not patient and _is_playing()
    reread = patient or graph.id_type_updated("IMAGE") or not (edited or playing)
    exposed = _exposed.get(scene.session_uid) if final else None
    occasion = Occasion(patient, final, exposed, reread, playing)
    for obj in everyone:
        # This finds instanced and linked stipples too, and skips disabled ones.
        if obj.evaluated_get(graph).is_evaluated:
            match_solid_color(obj)
            describe_material(obj)
            player_of(obj).extras = wanted_by(obj.evaluated_get(graph))
            cause = live.show(obj, scene, occasion)
            if cause and final:
                _fail_render(obj, scene, scene.frame_current if exposed is None else exposed, cause)


def _windows() -> Any:
    return bpy.context.window_manager.windows


def _is_playing() -> bool:
    return any(window.screen.is_animation_playing for window in _windows())


def _is_scripted(edited: bool) -> bool:
    if main_loop.stage != "events":
        return main_loop.stage == "timers"
    if getattr(bpy.context.area, "type", None) in SCRIPT_EDITORS:
        return True
    return not (edited or _is_playing())  # of the interface, only these two come among events


def _is_busy_elsewhere() -> bool:
    """Whether an exporter's job or a viewport render is stepping through frames."""
    return threading.current_thread() is not threading.main_thread() or any(
        "RENDER_OT_opengl" in window.modal_operators for window in _windows()
    )


def _note_edits(blocks: list[Any]) -> None:
    meshes = [block for block in blocks if isinstance(block, Mesh) and not block.is_editmode]
    for obj in stipples() if meshes else ():
        if obj.data in meshes:
            player_of(obj).writer.forget()


def _separate_meshes(objects: list[Object]) -> None:
    """A linked duplicate has its own settings, so it needs its own dots."""
    seen = set()
    for obj in sorted(objects, key=lambda obj: obj.is_editable):
        if obj.data in seen and obj.is_editable and obj.mode == "OBJECT":
            obj.data = obj.data.copy()
        seen.add(obj.data)


def _fail_render(obj: Object, scene: Scene, frame: int, cause: str) -> None:
    if bpy.app.background:
        abort_render(obj, scene, frame, cause)
    _render_errors.setdefault(obj.name, f"From frame {frame}: {cause}")


@persistent
def _render_frame(scene: Scene, *unused: Any) -> None:
    _exposed[scene.session_uid] = scene.frame_current


@persistent
def _render_ended(*unused: Any) -> None:
    _exposed.clear()
    if _render_errors:
        bpy.app.timers.register(_report_render_errors, first_interval=0.5)


def _report_render_errors() -> None:
    lines = [f"{name}: {cause}" for name, cause in _render_errors.items()]
    _render_errors.clear()

    def draw(menu: Any, context: Any) -> None:
        for line in lines:
            menu.layout.label(text=line)

    redraw()
    with bpy.context.temp_override(window=_windows()[-1]):
        bpy.context.window_manager.popup_menu(draw, title="Rendered without dots", icon="ERROR")


@persistent
def _undone(*unused: Any) -> None:
    applied_transforms.remember(stipples())
    passes.note_edits()
    hidden.purge()
    for player in players.values():
        player.writer.forget()


@persistent
def _saving(path: str, *unused: Any) -> None:
    if not _exposed:
        live.take_back_sketches()
        hidden.purge()
    baked.before_save(stipples(), path)
    passes.before_save(stipples(), path)


@persistent
def _saved(*unused: Any) -> None:
    baked.after_save()
    passes.after_save()
    if not _exposed:
        _prepare_readers()


def _prepare_readers() -> None:
    """Hidden scenes are better made now than on a render's thread."""
    for obj in stipples() if bpy.context.scene and not bpy.app.background else ():
        if obj.session_uid in players:
            with suppress(Exception):  # the next frame meets the same error, and reports it
                player_of(obj).refresh(obj, bpy.context.scene, reread=False)


@persistent
def _closing(*unused: Any) -> None:
    passes.note_edits()
    live.forget()
    main_loop.stop_watching()
    _exposed.clear()


@persistent
def _opened(*unused: Any) -> None:
    hidden.purge()  # an autosave has it
    upgrade_all()
    applied_transforms.remember(stipples())
    main_loop.stop_watching()  # in case it began again during the load
    _wake_soon()


def _wake_soon() -> None:
    """Blender calls no handler for a file's first evaluation."""
    if not (bpy.app.background or bpy.app.timers.is_registered(_wake)):
        bpy.app.timers.register(_wake, first_interval=0.1)


def _wake() -> None:
    for obj in stipples():
        obj.update_tag(refresh={"OBJECT"})  # which leads to `_edited`


HANDLERS: dict[str, Callable[..., None]] = {
    "frame_change_post": _frame_changed,
    "depsgraph_update_pre": _editing,
    "depsgraph_update_post": _edited,
    "render_pre": _render_frame,
    "render_complete": _render_ended,
    "render_cancel": _render_ended,
    "undo_post": _undone,
    "redo_post": _undone,
    "save_pre": _saving,
    "save_post": _saved,
    "save_post_fail": _saved,
    "load_pre": _closing,
    "load_post": _opened,
}


def register() -> None:
    if sys.platform == "win32":
        # Blender gives a bake's path to the C library as UTF-8. blender.exe declares that code
        # page, but the `bpy` module runs in python.exe, which doesn't.
        locale.setlocale(locale.LC_CTYPE, ".UTF8")
    with suppress(ValueError):  # not installed as an extension
        kernel_cache.use_folder(bpy.utils.extension_path_user(PACKAGE, path="kernels"))
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)
    main_loop.register()
    _wake_soon()


def unregister() -> None:
    for event, handler in HANDLERS.items():
        with suppress(ValueError):  # a script may have cleared the list
            getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_wake):
        bpy.app.timers.unregister(_wake)
    main_loop.unregister()
    working.end()
    compiling.end()
    _closing()
    if hasattr(bpy.data, "scenes"):  # out of reach while Blender starts or quits
        hidden.purge()
