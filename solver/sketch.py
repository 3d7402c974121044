"""A quick likeness of a frame, to look at while the frame itself is simulated.

It is a short shot of its own, with fewer dots and longer steps, from when the dots were last in
their picture. Tone, size and the broad motion are right. No single dot is.
"""

from __future__ import annotations

import math
import time
from dataclasses import replace
from functools import cache

from .dynamics.free_particles import is_disturbed
from .frame_cache import Budget
from .model.dots import Dots
from .model.history import knot_step, with_trail
from .model.inputs.frame_input import FrameInput, InputAt, Showing
from .model.settings import MAX_DIAMETER, Settings
from .model.work import Work
from .timeline import Timeline

STEPS, LONGEST_STEP = 10, 8  # frames; a liquid can't take longer ones
SETTLING = 2.5  # gather times, after which held dots show little of what disturbed them
READING = 0.03  # seconds, after which earlier inputs are only sampled: each may evaluate a mesh
STEPS_A_STILL = 12  # cost as much as settling does


class Sketch:
    def __init__(self, exact: Timeline, frame: int, trail: float = 0) -> None:
        """`trail` is in frames."""
        self._exact, self._frame, self._trail = exact, max(frame, 0), trail
        self._input_at = cache(exact.unchecked_input)
        start = min(_last_at_rest(self._input_at, self._frame), self._frame - math.ceil(trail))
        self._start = max(start, self._frame - STEPS * LONGEST_STEP, 0)
        self._stride = max(math.ceil((self._frame - self._start) / STEPS), 1)
        self._steps = math.ceil((self._frame - self._start) / self._stride)
        self.cost = 1 + self._steps * math.sqrt(self._stride) / STEPS_A_STILL  # in stills

    def work(self, share: float) -> Work[Dots]:
        """With that share of the dots."""
        size = self._exact.pictures().size

        @cache
        def settings_for(given: Settings, burst: float) -> Settings:
            start = "picture" if self._start else given.start
            return replace(_thinned(given, share), loop_frames=0, burst=burst, start=start)

        def input_at(step: int) -> FrameInput:
            inputs, burst = self._strided(step)
            showing = replace(_alone(inputs.showing), canvas=size)
            return replace(inputs, settings=settings_for(inputs.settings, burst), showing=showing)

        shot = Timeline(input_at, Budget(2**62 if self._trail else 0), self._exact.memo)
        for _ in shot.work(self._steps):
            yield
        if reach := self._trail / self._stride:
            return with_trail(shot.dots, self._steps, reach, knot_step(reach))
        return shot.dots(self._steps)

    def _frame_of(self, step: int) -> int:
        return max(self._frame + (step - self._steps) * self._stride, self._start)

    def _strided(self, step: int) -> tuple[FrameInput, float]:
        """A step that passes over a morph's arrival or a burst's peak takes it along."""
        before, now = self._frame_of(step - 1), self._frame_of(step)
        inputs, coming = self._input_at(now), self._input_at(before).showing.arrives_in
        showing = self._input_at(before + coming if 0 < coming <= now - before else now).showing
        passed = range(min(before + 1, now), now + 1)
        burst = max(self._input_at(frame).settings.burst for frame in passed)
        showing = replace(showing, arrives_in=math.ceil(showing.arrives_in / self._stride))
        return replace(inputs, showing=showing, fps=inputs.fps / self._stride), burst


def _alone(showing: Showing) -> Showing:
    """Other frames of a clip only set the dots' size, and would each have to be decoded."""
    destination = showing.destination and _alone(showing.destination)
    return replace(showing, references=(), more_references=(), destination=destination)


def _last_at_rest(input_at: InputAt, frame: int) -> int:
    """From where on the past still shows. Springs forget a push, but loose dots don't."""
    now, start = input_at(frame), frame
    settling = SETTLING * now.settings.gather_time * now.fps
    deadline = time.perf_counter() + READING
    for earlier in range(frame, max(frame - STEPS * LONGEST_STEP, 0) - 1, -1):
        if start - earlier > settling:
            break
        if earlier % LONGEST_STEP and time.perf_counter() > deadline:
            continue
        inputs = input_at(earlier)
        settings = inputs.settings
        masked = inputs.mask and settings.mask_limits == "hold"
        loose = any((settings.hold < 1, masked, inputs.emitters, inputs.drains))
        loose = loose or (not earlier and settings.start != "picture")
        pushed = frame - earlier <= settling and is_disturbed(inputs, 1.0)
        if loose or pushed or settings.time_scale < 1:
            start = max(earlier - 1, 0)
    if (showing := input_at(start).showing).arrives_in:
        start -= round(showing.progress * showing.arrives_in / (1 - showing.progress))
    return start


def _thinned(settings: Settings, share: float) -> Settings:
    if share >= 1:
        return settings
    return replace(
        settings,
        count=max(round(settings.count * share), 1),
        dot_diameter=min(settings.dot_diameter / math.sqrt(share), MAX_DIAMETER),
        final_count=settings.final_count or settings.count,
    )
