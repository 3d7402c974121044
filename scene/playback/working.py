"""The one worker process that all stipples share. Importing this file does not load numba."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    from ...solver.timeline import Stepper
    from ...solver.worker import Worker

KEPT = 120  # seconds for which it waits for more to do, before it gives its memory back

_worker: Worker | None = None


def stepper() -> Stepper:
    from ...solver.worker import Worker

    global _worker
    _worker = _worker or Worker()
    if not (bpy.app.background or bpy.app.timers.is_registered(_dismiss)):
        bpy.app.timers.register(_dismiss, first_interval=KEPT, persistent=True)
    return _worker.stepped


def end() -> None:
    global _worker
    if _worker:
        _worker.end()
    _worker = None
    if bpy.app.timers.is_registered(_dismiss):
        bpy.app.timers.unregister(_dismiss)


def _dismiss() -> float:
    if _worker and time.monotonic() > _worker.last_used + KEPT:
        _worker.end()
    return KEPT / 4
