"""Decides when the viewport shows a sketch of a frame that is far off, and with how many dots."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from ...solver.model.dots import Dots
from ...solver.model.work import Work, finished

if TYPE_CHECKING:
    from ...solver.timeline import Timeline

PROMPT = 0.12  # seconds for a picture, which leaves Blender time to draw it within a fifth of one
FIRST_GUESS, FEWEST, MOST = 20_000, 5000, 640_000  # dots that can settle in that time
SCRUBBING = 6  # times as long: without an edit, the last frame's dots are a fair picture too
WORTH_REFINING = 4  # times the cost of a sketch with all the dots


class Sketcher:
    def __init__(self) -> None:
        self.shown: object = None  # what the mesh holds a sketch of
        self._affordable: float = FIRST_GUESS
        self._dearness = 1.0  # of this shot's frames, over those of plain flow
        self._refining: Work[Dots] | None = None

    def wait_for(self, timeline: Timeline, frame: int) -> float:
        """A guess at the exact frame's time, over `PROMPT`."""
        from ...solver.sketch import STEPS_A_STILL

        if not (steps := timeline.likely_steps_to(frame)):
            return 0.0
        still = timeline.count_on(frame) / self._affordable
        measured = min(timeline.recent_seconds, default=0) / PROMPT  # others have loaded kernels
        step = max(still / STEPS_A_STILL * self._dearness, measured)
        return (steps > frame) * still + min(steps, max(frame, 0)) * step

    def underestimated(self) -> None:
        self._dearness = min(2 * self._dearness, 16)

    def rough(self, timeline: Timeline, frame: int, trail: float) -> Dots:
        """In one go, since the next edit of a drag would never let it finish."""
        from ...solver.sketch import Sketch

        began, count = time.perf_counter(), timeline.count_on(frame)
        sketch = Sketch(timeline, frame, trail)
        share = self._affordable / sketch.cost / count
        dots = finished(sketch.work(share))
        seconds = time.perf_counter() - began
        # By halves, so that the dots don't change in size with each step of a drag.
        if seconds > PROMPT:
            self._affordable = max(self._affordable / 2, FEWEST)
        elif seconds < PROMPT / 3 and share < 1:
            self._affordable = min(self._affordable * 2, MOST)
        is_long = self.wait_for(timeline, frame) * share > WORTH_REFINING
        self._refining = sketch.work(1) if share < 1 and is_long else None
        return dots

    @property
    def is_refining(self) -> bool:
        return self._refining is not None

    def refined(self, seconds: float) -> Dots | None:
        """The same sketch with all the dots, or None if it takes longer."""
        deadline, work, self._refining = time.perf_counter() + seconds, self._refining, None
        assert work
        try:
            next(work)
            while time.perf_counter() < deadline:
                next(work)
        except StopIteration as done:
            dots: Dots = done.value
            return dots
        self._refining = work
        return None

    def forget(self) -> None:
        self.shown = self._refining = None
