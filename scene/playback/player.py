"""One stipple's run-time state. All of it can be rebuilt from the .blend."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Object, Scene

from ...solver.model.dots import Dots
from ...solver.model.inputs.relevance import notes
from ..inputs.reader import InputReader
from ..output.extras import NO_EXTRAS, Extras
from ..output.mesh import MeshWriter
from . import compiling, working
from .past import Past
from .sketching import Sketcher

if TYPE_CHECKING:
    from ...solver.timeline import Budget, Timeline

PACKAGE = __name__.rsplit(".", 3)[0]
DEFAULT_MEMORY_MB = 1024
MANY = 50_000  # dots. Fewer have short passes, and would spend longer on their way than on a frame

# By the object's session_uid, which survives undo and renaming, and differs on a copy.
players: dict[int, Player] = {}


class Player:
    def __init__(self) -> None:
        self.reader = InputReader()
        self.writer = MeshWriter()
        self.sketcher = Sketcher()
        self.exact: tuple[Dots, int, float] | None = None  # last shown: its frame and seconds too
        self.exact_revision = -1
        self.live_in: int | None = None  # the scene that shows its simulation, by session_uid
        self.extras = NO_EXTRAS  # that the look reads
        self._past = Past()
        self.revision = 0  # rises whenever frame inputs may have changed
        self.progress, self.slices = 0.0, 0
        self._notes: tuple[int, list[str]] = -1, []
        self._share = 1.0
        self._timelines: dict[bool, Timeline] = {}  # by whether it is the draft
        self._job: tuple[object, Any] | None = None

    def refresh(self, obj: Object, scene: Scene, reread: bool = True) -> None:
        """Takes in the user's edits. Call it before `advance`, every time."""
        share = obj.flowing_stipple.draft / 100
        if self.reader.refresh(obj, scene, reread) or share != self._share:
            self.stop()
            self._share, self.revision = share, self.revision + 1
            if share == 1 and True in self._timelines:
                self._timelines.pop(True).close()
            for timeline in self._timelines.values():
                timeline.recheck()

    def notes(self) -> list[str]:
        """What the user should know about settings that can't take effect. Refresh first."""
        if self._notes[0] != self.revision:
            self._notes = self.revision, notes(self.reader.input_at) + self.reader.notes()
        return self._notes[1]

    def steps_to(self, frame: int, draft: bool) -> int:
        return self.timeline(draft).steps_to(frame)

    def cached(self) -> set[int] | None:
        """The viewport's frames that are ready, if it has asked for any."""
        timeline = self._timelines.get(self._share < 1)
        return timeline.cached() if timeline else None

    def advance(
        self,
        frame: int,
        draft: bool = False,
        seconds: float = math.inf,
        in_background: bool = False,
    ) -> Dots | None:
        """A simulation frame's dots, or None if they take longer. The next call carries on."""
        timeline, deadline = self.timeline(draft), time.perf_counter() + seconds
        if seconds < math.inf:
            wanted = timeline, frame, in_background
            if self._job is None or self._job[0] != wanted:
                self.stop()
                self._job = wanted, _work(timeline, frame, in_background)
            # A job that raises must not be resumed, as it would then seem finished.
            job, self._job = self._job, None
            for progress in job[1]:
                if time.perf_counter() > deadline:
                    self._job, self.progress = job, progress
                    return None
        self.stop()
        return timeline.dots(frame)

    def trailed(
        self,
        frame: int,
        extras: Extras,
        draft: bool = False,
        seconds: float = math.inf,
        in_background: bool = False,
    ) -> Dots | None:
        """As `advance`, with the trail that a look reads."""
        if not extras.trail:
            self._past.forget()
            return self.advance(frame, draft, seconds, in_background)
        first, deadline = self.reader.input_at(0), time.perf_counter() + seconds
        return self._past.trailed(
            (self.revision, draft and self._share < 1),
            lambda number: self.advance(
                number, draft, deadline - time.perf_counter(), in_background
            ),
            (frame, extras.trail * first.fps, extras.step(first.fps), first.settings.loop_frames),
        )

    def work(
        self, obj: Object, scene: Scene, frame: int, seconds: float, extras: Extras = NO_EXTRAS
    ) -> Iterator[None]:
        """Yields about every `seconds`, until `dots(frame, extras)` is immediate."""

        def attempt() -> Dots | None:
            self.refresh(obj, scene, reread=False)
            return self.trailed(frame, extras, seconds=seconds)

        while (yield from compiling.without_freezing(attempt)) is None:
            yield

    def dots(self, frame: int, extras: Extras = NO_EXTRAS) -> Dots:
        """All the dots of a simulation frame, however long they take."""
        self.stop()
        dots = self.trailed(frame, extras)
        assert dots is not None
        return dots

    def stop(self) -> None:
        if self._job:
            self._job[1].close()
        self._job, self.progress = None, 0.0

    def close(self) -> None:
        self.stop()
        self.reader.close()
        self.sketcher.forget()
        self._past.forget()
        for timeline in self._timelines.values():
            timeline.close()
        self._timelines.clear()

    def timeline(self, draft: bool) -> Timeline:
        from ...solver.timeline import Timeline

        draft = draft and self._share < 1
        budget().limit = preference("memory_mb", DEFAULT_MEMORY_MB) * 2**20
        if draft not in self._timelines:
            self._timelines[draft] = Timeline(
                lambda frame: self.reader.input_at(frame, self._share if draft else 1), budget()
            )
        return self._timelines[draft]


def _work(timeline: Timeline, frame: int, in_background: bool) -> Iterator[float]:
    if in_background and timeline.count_on(frame) >= MANY:
        return timeline.work(frame, working.stepper())
    return timeline.work(frame)


def preference(name: str, default: Any) -> Any:
    addon = bpy.context.preferences.addons.get(PACKAGE)
    return getattr(addon and addon.preferences, name, default)


@cache
def budget() -> Budget:
    """Shared by all stipples."""
    from ...solver.timeline import Budget

    return Budget(DEFAULT_MEMORY_MB * 2**20)


def player_of(obj: Object) -> Player:
    if obj.session_uid not in players:
        players[obj.session_uid] = Player()
    return players[obj.session_uid]
