"""While Blender is idle, has the worker simulate the frames after the playhead."""

from __future__ import annotations

import time
from dataclasses import dataclass

import bpy
from bpy.types import Object, Scene

from ...solver.model.work import Work
from .. import hidden
from . import compiling, working
from .player import Player, players, preference
from .status import is_working, redraw, status_of

SLICE = 0.012  # seconds; the pass that is under way then still has to end
LONGEST_LAG = 0.05
MOST_LAGGING = 3  # frames in a row whose inputs are that slow, after which the shot is left alone
QUIET = 0.3  # seconds after a frame change or an edit, since another is likely to follow
REDRAW = 0.2
FARTHEST = 5000  # frames. Those of resting dots cost no arrays, so the budget would never stop them
BUSY_OPERATORS = ("FLOWING_STIPPLE_OT", "RENDER_OT_opengl", "TRANSFORM_OT", "VIEW3D_OT", "ANIM_OT")


@dataclass
class _Run:
    scene: int  # by session_uid
    playhead: int
    revision: int
    ahead: int = 1
    job: Work[bool] | None = None
    lagging: int = 0
    lagged: bool = False  # during this frame


_runs: dict[int, _Run] = {}  # by the object's session_uid
_idle_from = _drawn = 0.0


def begin(obj: Object, scene: Scene, frame: int) -> None:
    """From the simulation frame that is on screen."""
    global _idle_from
    player, run, frame = players[obj.session_uid], _runs.get(obj.session_uid), max(frame, 0)
    if not run or (run.playhead, run.revision) != (frame, player.revision):
        _runs[obj.session_uid] = _Run(scene.session_uid, frame, player.revision)
        _idle_from = time.perf_counter() + QUIET
    if not (bpy.app.background or bpy.app.timers.is_registered(_tick)):
        bpy.app.timers.register(_tick, first_interval=QUIET)


def end(uid: int) -> None:
    _runs.pop(uid, None)


def end_all() -> None:
    _runs.clear()
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


def fill() -> bool:
    """Works for one slice. Returns whether there is more to do.

    The stipple that is least far ahead goes first, so none has to give up a frame to another.
    """
    if not _runs:
        return False
    uid, began = min(_runs, key=lambda uid: _runs[uid].ahead), time.perf_counter()
    run = _runs[uid]
    obj, scene = hidden.find(bpy.data.objects, uid), hidden.find(bpy.data.scenes, run.scene)
    try:
        with compiling.elsewhere():
            goes_on = obj and scene and _advance(run, players[uid], obj, scene, began + SLICE)
    except compiling.NeedsCompiling:
        run.job, goes_on = None, compiling.is_under_way()
    except Exception:  # the frame that has the error will report it, when it is shown
        goes_on = False
    run.lagged |= time.perf_counter() - began > LONGEST_LAG
    if not goes_on or run.lagging >= MOST_LAGGING:
        end(uid)
    return bool(_runs)


def _advance(run: _Run, player: Player, obj: Object, scene: Scene, deadline: float) -> bool:
    if (status := status_of(obj)) and status.kind != "note":
        return False
    player.refresh(obj, scene, reread=False)
    if run.revision != player.revision:
        run.revision, run.ahead, run.job = player.revision, 1, None
    clock = player.reader.clock
    end_of_range = scene.frame_preview_end if scene.use_preview_range else scene.frame_end
    reach = min(round(end_of_range * clock.pace) - clock.origin - run.playhead, FARTHEST)
    while run.ahead <= reach:
        frame = run.playhead + run.ahead
        run.job = run.job or player.timeline(draft=True).work_ahead(frame, working.stepper())
        try:
            next(run.job)
        except StopIteration as done:
            if not done.value:
                return False
            run.lagging, run.lagged = (run.lagging + 1) * run.lagged, False
            run.ahead, run.job = run.ahead + 1, None
        if time.perf_counter() > deadline:
            return True
    return False


def cached_spans(scene: Scene) -> list[tuple[float, float]]:
    """The first and last scene frames of each stretch that all live stipples can show at once."""
    common: set[int] | None = None
    for player in list(players.values()):
        if player.live_in == scene.session_uid and (frames := player.cached()) is not None:
            times = {frame + player.reader.clock.origin for frame in frames}
            if 0 in frames:  # until then, its dots wait at rest
                times.update(range(player.reader.clock.span(scene).start, min(times)))
            common = times if common is None else common & times
    times = common or set()
    firsts, lasts = (sorted(t for t in times if t + step not in times) for step in (-1, 1))
    pace = scene.render.frame_map_old / scene.render.frame_map_new
    return [(first / pace, last / pace) for first, last in zip(firsts, lasts, strict=True)]


def redraw_timelines(at_once: bool = False) -> None:
    global _drawn
    if at_once or time.perf_counter() > _drawn + REDRAW:
        _drawn = time.perf_counter()
        redraw("DOPESHEET_EDITOR")


def _is_idle() -> bool:
    if time.perf_counter() < _idle_from or compiling.is_under_way() or is_working():
        return False
    manager = bpy.context.window_manager
    return not (
        manager.is_interface_locked
        or bpy.app.is_job_running("RENDER")
        or any(window.screen.is_animation_playing for window in manager.windows)
        or any(
            operator.bl_idname.startswith(BUSY_OPERATORS)
            for window in manager.windows
            for operator in window.modal_operators
        )
    )


def _tick() -> float | None:
    if not preference("fill_ahead", True):
        return None
    if not _is_idle():
        return 0.1
    more = fill()
    redraw_timelines(at_once=not more)
    return 0 if more else None
