"""Any frame in any order. A frame is a function of the inputs alone; the cache only saves time."""

from __future__ import annotations

import operator
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import lru_cache

from . import precompile
from .animation.attributes import dots_of
from .animation.state import State
from .animation.step import first_frame, next_frame
from .backend import workspace
from .backend.memo import Memo
from .backend.threads import hold_across_forks
from .fields.frame import Frame
from .fields.picture_cache import PictureCache
from .frame_cache import Budget as Budget
from .kept_frame import KeptFrame
from .model.dots import Dots
from .model.inputs.frame_input import FrameInput, InputAt
from .model.inputs.relevance import FREED, without_idle_settings
from .model.settings import SPECS
from .model.work import Work

FIXED = tuple(name for name, spec in SPECS.items() if not spec.keyable)

_computing = threading.RLock()  # a render's thread and the interface's may both ask for frames
hold_across_forks(_computing)


def stepped(
    number: int, input_at: InputAt, before: State | None, memo: Memo
) -> Work[tuple[State, Dots]]:
    frame = Frame(number, input_at, PictureCache(input_at(0), memo))
    return (yield from next_frame(frame, before) if before else first_frame(frame))


Stepper = Callable[[int, InputAt, State | None, Memo], Work[tuple[State, Dots]]]


class Timeline:
    def __init__(
        self, input_at: Callable[[int], FrameInput], budget: Budget, memo: Memo | None = None
    ) -> None:
        precompile.begin()
        self._input_at, self._inputs = input_at, list[FrameInput]()
        self._freed = list[bool]()  # for each input: whether it or an earlier one frees dots
        self._trusted = self._edition = 0
        self._frames = budget.shelf(KeptFrame)
        self.memo = memo or Memo()
        self._last_given: FrameInput | None = None
        self.recent_seconds = deque[float](maxlen=5)  # that frames after the first have taken
        # A copy, so that what its user unpacks stays out of the cache; the same one while it lasts.
        self._handed_out = lru_cache(1)(copy)
        self._last_remade: tuple[KeptFrame, Dots] | None = None

    def dots(self, frame: int) -> Dots:
        """Frame 0 is settled. Before it, its dots wait at rest."""
        frame = operator.index(frame)
        for _ in self.work(frame):
            pass
        kept = self._frames[max(frame, 0)]
        dots = self._remade(frame, kept) if kept.dots is None else kept.dots
        return self._handed_out(dots) if frame >= 0 else replace(dots, earlier=dots.position)

    def work(self, frame: int, step: Stepper = stepped) -> Iterator[float]:
        """Simulate up to `frame`, yielding progress. It may be abandoned, or interleaved."""
        frame, total = max(frame, 0), 0
        for _ in self._check(frame):
            yield 0.0
        while left := self.steps_to(frame):
            total = max(total, left)
            for _ in self._compute(frame + 1 - left, self._frames.put, step):
                yield 1 - left / total
            if left > 1:
                yield 1 - (left - 1) / total
        self._frames.look_at(frame)

    def work_ahead(self, frame: int, step: Stepper = stepped) -> Work[bool]:
        """Caches a frame while another is being looked at. Returns whether there was room."""
        yield from self._check(frame)
        while left := self.steps_to(frame):
            if (yield from self._compute(frame + 1 - left, self._frames.offer, step)) is False:
                return False
        return True

    def cached(self) -> set[int]:
        """The frames that are known to be ready. It reads no input, so it is safe while drawing."""
        frames = list(self._frames.items())
        return {f for f, kept in frames if kept.is_ready and kept.inputs_read <= self._trusted}

    def likely_steps_to(self, frame: int) -> int:
        """As `steps_to`, without reading all inputs again. 0 while an edit shows at neither end."""
        self._input(0)
        last = min(frame, len(self._inputs) - 1)
        if self._trusted > last:
            return self.steps_to(frame)
        return frame if self.unchecked_input(last, self._freed[last]) != self._inputs[last] else 0

    def unchecked_input(self, frame: int, were_freed: bool = True) -> FrameInput:
        """One frame's input, without those before it."""
        self._input(0)
        return without_idle_settings(self._with_fixed_settings(self._input_at(frame)), were_freed)

    def pictures(self) -> PictureCache:
        return PictureCache(self._input(0), self.memo)

    def count_on(self, frame: int) -> int:
        return self.pictures().with_count(self.unchecked_input(max(frame, 0)).settings).count

    def steps_to(self, frame: int) -> int:
        frame = max(frame, 0)
        if self._is_current(frame) and self._frames[frame].is_ready:
            return 0
        while True:
            start = self._frames.checkpoint_before(frame)
            if start < 0 or self._is_current(start):
                return frame - start

    def recheck(self) -> None:
        """The frame inputs may have changed. They are read again as far as they are needed."""
        self._trusted, self._edition = 0, self._edition + 1

    def close(self) -> None:
        self._frames.clear()
        self._inputs.clear()
        self._freed.clear()
        self._handed_out.cache_clear()
        self._last_remade = None
        self.memo = Memo()
        self.recheck()
        workspace.release()

    def _remade(self, frame: int, kept: KeptFrame) -> Dots:
        if not self._last_remade or self._last_remade[0] is not kept:
            assert kept.state
            with _computing:
                dots = dots_of(Frame(frame, self._input, self.pictures()), kept.state)
            self._last_remade = kept, dots
        return self._last_remade[1]

    def _lighten(self, frame: int) -> None:
        """Once the next frame is there."""
        if frame in self._frames and frame - 1 in self._frames:
            self._frames.add(frame, self._frames[frame].lightened(frame, self._frames[frame - 1]))

    def _check(self, frame: int) -> Iterator[None]:
        """After an edit, reading a long shot's inputs again takes a while."""
        while self._trusted < min(frame + 1, len(self._inputs)):
            self._input(self._trusted)
            yield

    def _is_current(self, frame: int) -> bool:
        if frame in self._frames:
            self._input(self._frames[frame].inputs_read - 1)
        return frame in self._frames

    def _compute(
        self, frame: int, keep: Callable[[int, KeptFrame], bool | None], step: Stepper
    ) -> Work[bool | None]:
        before = self._frames[frame - 1] if frame else None
        read, edition = before.inputs_read if before else 1, self._edition

        def input_at(index: int) -> FrameInput:
            nonlocal read
            read = max(read, index + 1)
            return self._input(index)

        def compute() -> Work[KeptFrame]:
            state, dots = yield from step(
                frame, input_at, before.state if before else None, self.memo
            )
            return KeptFrame(state, dots, read)

        slices, spent = compute(), 0.0
        while edition == self._edition:
            began = time.perf_counter()
            try:
                with _computing:
                    next(slices)
            except StopIteration as done:
                if before:
                    self.recent_seconds.append(spent + time.perf_counter() - began)
                if fits := keep(frame, done.value) is not False:
                    self._lighten(frame - 1)
                return fits
            spent += time.perf_counter() - began
            yield
        return None  # the frame inputs were changed during a pause: start over

    def _input(self, frame: int) -> FrameInput:
        while self._trusted <= frame:
            index = self._trusted
            given = self._input_at(index)
            if index and given == self._last_given:
                inputs, freed = self._inputs[index - 1], self._freed[index - 1]
            else:
                inputs = self._with_fixed_settings(given) if index else given
                freed = bool((index and self._freed[index - 1]) or FREED.is_met(inputs))
                inputs = without_idle_settings(inputs, freed)
            self._freed[index : index + 1] = [freed]
            self._last_given = given
            if index < len(self._inputs) and inputs != self._inputs[index]:
                del self._inputs[index:]
                self._frames.drop(
                    [f for f, kept in self._frames.items() if kept.inputs_read > index]
                )
            self._inputs[index : index + 1] = [inputs]  # if equal, it may bring a fresher loader
            self._trusted += 1
        return self._inputs[frame]

    def _with_fixed_settings(self, inputs: FrameInput) -> FrameInput:
        first = self._inputs[0].settings
        if all(getattr(inputs.settings, name) == getattr(first, name) for name in FIXED):
            return inputs
        return replace(
            inputs, settings=replace(inputs.settings, **{n: getattr(first, n) for n in FIXED})
        )
