"""Keeps each stipple's mesh on the scene's frame."""

from __future__ import annotations

import math
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass

import bpy
from bpy.types import Object, Scene

from ...solver.backend import kernel_cache
from ...solver.model.dots import Dots
from ...solver.model.errors import StippleError
from .. import canvas, hidden
from ..output import ownership
from ..output.extras import missing_from_bake
from ..output.turning import may_turn
from . import baked, compiling, fill_ahead
from .player import Player, player_of, players
from .sketching import PROMPT, SCRUBBING
from .status import COMPILING, Status, cause_of, print_error, set_status, status_of, statuses

SLICE = 0.025  # seconds of work between the interface's turns, plus the pass that is under way
SLICES_A_REDRAW = 8  # for the progress alone; drawing many dots can take longer than a slice


@dataclass(frozen=True)
class Occasion:
    """Why the dots are wanted."""

    patient: bool = True  # the caller needs the right dots now, however long they take
    final: bool = False  # for a render: all the dots
    exposed_frame: int | None = None  # the scene frame that is being rendered
    reread: bool = True  # images in memory may have changed
    playing: bool = False


CATCHING_UP = Occasion(patient=False, reread=False)

_targets: dict[int, tuple[int, int, int]] = {}  # by object: scene, frame and revision last wanted


def show(obj: Object, scene: Scene, occasion: Occasion) -> str | None:
    """Writes the scene's frame into the mesh. If it can't, empties it and returns the cause."""
    player = player_of(obj)
    try:
        ownership.check(obj)
        if baked.is_baked(obj, occasion.final):
            _show_bake(obj, scene, player, occasion)
        else:
            _show_simulation(obj, scene, player, occasion)
    except Exception as error:  # Blender would swallow it, and leave stale dots
        cause = cause_of(error)
        player.sketcher.forget()
        if not ownership.foreign_content(obj):
            player.writer.clear(obj.data)
        if status_of(obj) != Status("error", cause) and not occasion.final:
            print_error(obj, cause)
        set_status(obj, Status("error", cause))
        return cause
    return None


def _show_simulation(obj: Object, scene: Scene, player: Player, occasion: Occasion) -> None:
    player.refresh(obj, scene, occasion.reread)
    frame, seconds = player.reader.clock.moment(scene, occasion.exposed_frame)
    target = scene.session_uid, frame, player.revision
    repeated, _targets[obj.session_uid] = _targets.get(obj.session_uid) == target, target
    status = status_of(obj)
    if not occasion.patient and repeated and status and status.kind == "stopped":
        return

    player.live_in = scene.session_uid
    try:
        with nullcontext() if occasion.patient else compiling.elsewhere():
            shown = _try_to_write(obj, player, frame, seconds, occasion)
    except compiling.NeedsCompiling:
        _defer(obj, Status("working", COMPILING))
        return
    if shown:
        notes = player.notes()
        set_status(obj, Status("note", ". ".join(notes)) if notes else None)
    else:
        text = f"Simulating to frame {scene.frame_current}. Esc stops"
        text = f"Rough preview. {text}" if player.sketcher.shown else text
        player.slices += 1
        if not status or status.text != text or player.slices % SLICES_A_REDRAW == 0:
            status = Status("working", text, player.progress)
        _defer(obj, status)
    if not occasion.final and threading.current_thread() is threading.main_thread():
        fill_ahead.redraw_timelines(at_once=shown)
        if shown:
            fill_ahead.begin(obj, scene, frame)
            compiling.rehearse_the_rest()


def _try_to_write(
    obj: Object, player: Player, frame: int, seconds: float, occasion: Occasion
) -> bool:
    """Whether the mesh now has the exact dots. Only the user's own edit or jump gets a sketch."""
    draft, patience = not occasion.final, SLICE
    if occasion.patient or (occasion.playing and frame > 0 and player.steps_to(frame, draft) <= 1):
        patience = math.inf
    elif not occasion.playing and player.sketcher.shown != (frame, player.revision):
        wait = player.sketcher.wait_for(player.timeline(draft), frame)
        edited = player.revision != player.exact_revision
        if wait > (1 if edited or player.sketcher.shown else SCRUBBING):
            _write_sketch(obj, player, frame, seconds)
            return False
        if wait and occasion is not CATCHING_UP:  # the next step of a drag would cut it short
            patience = PROMPT
    elif not occasion.playing and player.sketcher.is_refining:
        if (sketch := player.sketcher.refined(SLICE)) is not None:
            _write(obj, player, sketch, frame, seconds)
        return False
    in_background = patience == SLICE and not occasion.playing
    dots = player.trailed(frame, player.extras, draft, patience, in_background)
    if dots is None:
        if patience == PROMPT and player.revision != player.exact_revision:
            player.sketcher.underestimated()
            _write_sketch(obj, player, frame, seconds)
        return False
    _write(obj, player, dots, frame, seconds)
    player.sketcher.forget()
    player.exact, player.exact_revision = (dots, frame, seconds), player.revision
    return True


def _write_sketch(obj: Object, player: Player, frame: int, seconds: float) -> None:
    trail = player.extras.trail * player.reader.clock.fps
    try:
        dots = player.sketcher.rough(player.timeline(draft=True), frame, trail)
    except StippleError:  # a shot of its own can fail where the real one doesn't
        player.sketcher.forget()
    else:
        _write(obj, player, dots, frame, seconds)
    player.sketcher.shown = frame, player.revision


def _write(obj: Object, player: Player, dots: Dots, frame: int, seconds: float) -> None:
    pace, placement, extras = player.reader.clock.pace, canvas.to_object(obj), player.extras
    if player.writer.write(
        obj.data, dots, frame, seconds, pace, placement, may_turn(obj), extras, canvas.reach(obj)
    ):
        player.reader.ignore_own_writes()


def take_back_sketches() -> None:
    """A saved file's dots are rendered where the add-on is missing, so they must be real ones."""
    for uid, player in players.items():
        if player.sketcher.shown and (obj := hidden.find(bpy.data.objects, uid)):
            player.sketcher.forget()
            if player.exact:
                _write(obj, player, *player.exact)
            else:
                player.writer.clear(obj.data)


def _show_bake(obj: Object, scene: Scene, player: Player, occasion: Occasion) -> None:
    # A Bake node whose files are missing passes its input on, so that must be empty.
    player.writer.clear(obj.data)
    player.sketcher.forget()
    player.live_in = player.exact = None
    fill_ahead.end(obj.session_uid)
    baked.check_frame(obj, scene, occasion.exposed_frame)
    if not occasion.final:
        outdated = baked.is_outdated(obj, scene, player, occasion.reread)
        lack = "The bake is out of date" if outdated else missing_from_bake(obj)
        set_status(obj, Status("outdated", lack) if lack else None)


def check_start(obj: Object, scene: Scene, patient: bool) -> None:
    """Raises if a new stipple can give no dots, without waiting for a large one to settle."""
    player = player_of(obj)
    player.refresh(obj, scene)
    if patient:
        player.advance(0, draft=True)
        return
    if not kernel_cache.is_warm():
        compiling.begin()
    with suppress(compiling.NeedsCompiling), compiling.elsewhere():
        player.advance(0, draft=True, seconds=PROMPT)


def stop() -> None:
    """Cancels catching up. What has been simulated so far is kept."""
    for obj in _working():
        player_of(obj).stop()
        set_status(obj, Status("stopped", "Stopped: these dots are not this frame's"))


def resume() -> None:
    for uid, status in list(statuses.items()):
        if status.kind == "stopped" and (obj := hidden.find(bpy.data.objects, uid)):
            _defer(obj, Status("working", "Simulating"))


def forget(keep: frozenset[int] = frozenset()) -> None:
    """Drops what is known of all other objects."""
    for uid in players.keys() - keep:
        players.pop(uid).close()
        fill_ahead.end(uid)
    for table in (statuses, _targets):
        for uid in table.keys() - keep:
            del table[uid]
    if not keep:
        fill_ahead.end_all()
    if not keep and bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)


def _defer(obj: Object, status: Status) -> None:
    set_status(obj, status)
    if not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up, first_interval=SLICE)


def _working() -> list[Object]:
    uids = [uid for uid, status in statuses.items() if status.kind == "working"]
    return [obj for uid in uids if (obj := hidden.find(bpy.data.objects, uid))]


def _catch_up() -> float | None:
    if bpy.app.is_job_running("RENDER"):
        return 1.0
    waiting = Status("working", COMPILING) if compiling.is_under_way() else None
    ready = [obj for obj in _working() if status_of(obj) != waiting]
    for obj in ready[:1]:
        scene = hidden.find(bpy.data.scenes, _targets[obj.session_uid][0])
        if scene is None:
            set_status(obj, None)
        else:
            show(obj, scene, CATCHING_UP)
    if not _working():
        return None
    return 0.002 if ready else 0.05
