"""Any frame in any order. A frame is a function of the cues alone; the cache only saves time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from . import head_start, scratch
from .budget import Budget as Budget
from .budget import Entry
from .cue import Cue
from .dots import Dots
from .relax import Work
from .settings import SPECS
from .state import State
from .step import Solver

FIXED = tuple(name for name, spec in SPECS.items() if not spec.keyable)


@dataclass(eq=False)
class _Frame(Entry):
    state: State
    dots: Dots | None  # dropped first when memory is short; the state is then a checkpoint
    cues_read: int  # the frame depends on this many cues

    def arrays(self) -> list[np.ndarray]:
        return self._checkpoint + (self.dots.arrays() if self.dots is not None else [])

    def slim(self) -> list[np.ndarray]:
        dots, self.dots = self.dots, None
        return dots.arrays() if dots is not None else []

    @cached_property
    def _checkpoint(self) -> list[np.ndarray]:
        return self.state.arrays()


class Timeline:
    def __init__(self, cue_at: Callable[[int], Cue], budget: Budget) -> None:
        head_start.begin()
        self._cue_at, self._cues = cue_at, list[Cue]()
        self._trusted = self._edition = 0
        self._frames = budget.shelf(_Frame)
        self._solver: Solver | None = None
        # A copy, so that what its user unpacks stays out of the cache; the same one while it lasts.
        self._handed_out = lru_cache(1)(copy)

    def dots(self, frame: int) -> Dots:
        """Frame 0 is settled. Before it, its dots wait at rest."""
        frame = operator.index(frame)
        for _ in self.work(frame):
            pass
        dots = self._frames[max(frame, 0)].dots
        assert dots is not None
        return self._handed_out(dots) if frame >= 0 else replace(dots, earlier=dots.position)

    def work(self, frame: int) -> Iterator[float]:
        """Simulate up to `frame`, yielding progress. It may be abandoned, or interleaved."""
        frame, total = max(frame, 0), 0
        while left := self.steps_to(frame):
            total = max(total, left)
            for _ in self._compute(frame + 1 - left):
                yield 1 - left / total
            if left > 1:
                yield 1 - (left - 1) / total
        self._frames.look_at(frame)

    def steps_to(self, frame: int) -> int:
        frame = max(frame, 0)
        if self._is_current(frame) and self._frames[frame].dots is not None:
            return 0
        while True:
            start = self._frames.last_before(frame)
            if start < 0 or self._is_current(start):
                return frame - start

    def recheck(self) -> None:
        """The cues may have changed. They are read again as far as they are needed."""
        self._trusted, self._edition = 0, self._edition + 1

    def close(self) -> None:
        self._frames.clear()
        self._cues.clear()
        self._handed_out.cache_clear()
        self._solver = None
        self.recheck()
        scratch.release()

    def _is_current(self, frame: int) -> bool:
        if frame in self._frames:
            self._cue(self._frames[frame].cues_read - 1)
        return frame in self._frames

    def _compute(self, frame: int) -> Iterator[None]:
        before = self._frames[frame - 1] if frame else None
        read, edition = before.cues_read if before else 1, self._edition

        def cue_at(index: int) -> Cue:
            nonlocal read
            read = max(read, index + 1)
            return self._cue(index)

        def compute() -> Work[_Frame]:
            first = cue_at(0)
            self._solver = solver = self._solver or Solver(first)
            step = solver.advance(before.state, frame, cue_at) if before else solver.start(cue_at)
            state, dots = yield from step
            return _Frame(state, dots, read)

        slices = compute()
        while edition == self._edition:  # else the cues were changed during a pause: start over
            try:
                with scratch.lock:
                    next(slices)
            except StopIteration as done:
                self._frames.put(frame, done.value)
                return
            yield

    def _cue(self, frame: int) -> Cue:
        while self._trusted <= frame:
            index = self._trusted
            cue = self._with_fixed_settings(self._cue_at(index)) if index else self._cue_at(0)
            if index < len(self._cues) and cue != self._cues[index]:
                del self._cues[index:]
                self._solver = self._solver if index else None
                self._frames.drop([f for f, kept in self._frames.items() if kept.cues_read > index])
            if index and cue == self._cues[index - 1]:
                cue = self._cues[index - 1]
            self._cues[index : index + 1] = [cue]  # an equal cue may bring a fresher loader
            self._trusted += 1
        return self._cues[frame]

    def _with_fixed_settings(self, cue: Cue) -> Cue:
        first = self._cues[0].settings
        if all(getattr(cue.settings, name) == getattr(first, name) for name in FIXED):
            return cue
        return replace(cue, settings=replace(cue.settings, **{n: getattr(first, n) for n in FIXED}))
