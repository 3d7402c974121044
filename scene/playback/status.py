"""What the user should know about a stipple whose dots aren't simply there."""

from __future__ import annotations

import os
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

import bpy
from bpy.types import Object, Scene

from ...solver.model.errors import StippleError

COMPILING = "Compiling the solver. This happens once"


@dataclass(frozen=True)
class Status:
    kind: Literal["working", "stopped", "error", "outdated", "note"]
    text: str
    progress: float = 0.0


statuses: dict[int, Status] = {}  # by the object's session_uid


def status_of(obj: Object) -> Status | None:
    return statuses.get(obj.session_uid)


def set_status(obj: Object, status: Status | None) -> None:
    if status == status_of(obj):
        return
    if status is None:
        del statuses[obj.session_uid]
    else:
        statuses[obj.session_uid] = status
    redraw()


def redraw(*editors: str) -> None:
    """By default, those that show a status."""
    if bpy.app.is_job_running("RENDER"):
        return
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in (editors or ("VIEW_3D", "PROPERTIES")):
                area.tag_redraw()


def cause_of(error: Exception) -> str:
    if isinstance(error, StippleError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Lower the count, or the cache's memory in the preferences"
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"


def print_error(obj: Object, cause: str) -> None:
    print(f'Error: Flowing Stipple "{obj.name}": {cause}', file=sys.stderr, flush=True)


def abort_render(obj: Object, scene: Scene, frame: int, cause: str) -> NoReturn:
    """Ends the process: after an error in a handler, Blender would write the frame and exit 0."""
    print_error(obj, f"can't render frame {frame}: {cause}")
    placeholder = Path(scene.render.frame_path(frame=frame))
    if scene.render.use_placeholder and placeholder.is_file() and not placeholder.stat().st_size:
        placeholder.unlink()  # or the farm would take this frame for done
    sys.stdout.flush()
    os._exit(1)


def is_working() -> bool:
    return any(status.kind == "working" for status in statuses.values())
