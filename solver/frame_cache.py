"""Keeps the cached frames of any number of timelines within one amount of memory."""

from __future__ import annotations

import weakref
from bisect import bisect_left, insort
from collections.abc import ItemsView, Iterable
from typing import Any, Generic, TypeVar

import numpy as np

AFTER_EVICTION = 0.9  # of the limit, so that the frames are ranked only now and then
NEAR = 16  # weighs whole frames near the playhead against checkpoints far from it


class Entry:
    is_checkpoint = True  # later frames can be made from it

    def arrays(self) -> list[np.ndarray]:
        raise NotImplementedError

    def slim(self) -> list[np.ndarray]:
        """Drop what a later frame doesn't need, and return it."""
        raise NotImplementedError


E = TypeVar("E", bound=Entry)


class Budget:
    """The frame that each timeline shows stays, even past the limit."""

    def __init__(self, limit_bytes: int) -> None:
        self.limit = limit_bytes
        self._shelves: weakref.WeakSet[Shelf[Any]] = weakref.WeakSet()

    @property
    def used(self) -> int:
        return sum(shelf.used for shelf in self._shelves)

    def shelf(self, kind: type[E]) -> Shelf[E]:
        shelf: Shelf[E] = Shelf(self)
        self._shelves.add(shelf)
        return shelf

    def enforce(self, spared: float = 0) -> None:
        """Frames within `spared` of a playhead stay, as do checkpoints that matter as much."""
        if self.used <= self.limit:
            return
        choices = [(*choice, shelf) for shelf in self._shelves for choice in shelf.evictions()]
        for dispensable, frame, whole, shelf in sorted(choices, key=lambda choice: -choice[0]):
            if self.used <= AFTER_EVICTION * self.limit or dispensable <= spared:
                break
            if whole:
                shelf.drop([frame])
            else:
                shelf.slim(frame)


class Shelf(Generic[E]):
    """One timeline's frames. Frames share arrays, which count once."""

    def __init__(self, budget: Budget) -> None:
        self.used, self._budget, self._playhead = 0, budget, 0
        self._entries: dict[int, E] = {}
        self._order: list[int] = []
        self._holders: dict[int, int] = {}

    def __contains__(self, frame: int) -> bool:
        return frame in self._entries

    def __getitem__(self, frame: int) -> E:
        return self._entries[frame]

    def items(self) -> ItemsView[int, E]:
        return self._entries.items()

    def checkpoint_before(self, frame: int) -> int:
        earlier = (self._order[k] for k in reversed(range(bisect_left(self._order, frame))))
        return next((number for number in earlier if self[number].is_checkpoint), -1)

    def put(self, frame: int, entry: E) -> None:
        self.add(frame, entry)
        self.look_at(frame)

    def offer(self, frame: int, entry: E) -> bool:
        """Keeps a frame that nobody looks at yet, if only farther ones have to make room."""
        self.add(frame, entry)
        self._budget.enforce(spared=abs(frame - self._playhead) + 0.5)
        if not (fits := self._budget.used <= self._budget.limit):
            self.drop([frame])
        return fits

    def add(self, frame: int, entry: E) -> None:
        self.drop([frame] if frame in self else [])
        self._entries[frame] = entry
        insort(self._order, frame)
        self._hold(entry.arrays(), 1)

    def look_at(self, frame: int) -> None:
        self._playhead = frame
        self._budget.enforce()

    def drop(self, frames: Iterable[int]) -> None:
        for frame in frames:
            self._hold(self._entries.pop(frame).arrays(), -1)
            del self._order[bisect_left(self._order, frame)]

    def clear(self) -> None:
        self.drop(list(self._entries))

    def slim(self, frame: int) -> None:
        self._hold(self[frame].slim(), -1)

    def evictions(self) -> list[tuple[float, int, bool]]:
        """How little each frame would be missed, slimmed and dropped whole.

        Whole frames stay near the playhead. Beyond them checkpoints thin out slowly, round frames
        last, so that any frame is only a few steps from one.
        """
        choices = []
        for frame, entry in self._entries.items():
            if not (distance := abs(frame - self._playhead)):
                continue
            if not entry.is_checkpoint:
                choices.append((distance + 0.5, frame, True))
            else:
                roundness = frame & -frame if frame else 2**40
                choices.append((distance + 0.5, frame, False))
                choices.append((min(distance, NEAR * distance**0.5 / roundness), frame, True))
        return choices

    def _hold(self, arrays: list[np.ndarray], change: int) -> None:
        for array in arrays:
            owner = array.base if isinstance(array.base, np.ndarray) else array
            if holders := self._holders.pop(id(owner), 0) + change:
                self._holders[id(owner)] = holders
            if holders == (change > 0):
                self.used += change * owner.nbytes
