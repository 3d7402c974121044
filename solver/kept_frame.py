"""What the cache keeps of a frame.

With many dots, only each eighth frame keeps its whole state. That leaves room for two or three
times the frames, and saves as much of the time in which the system finds fresh pages.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .animation.state import State
from .frame_cache import Entry
from .model.dots import Dots

CHECKPOINTS = 8
MANY = 60_000
VERY_MANY = 200_000  # in plain flow, their sizes and colours are read off the picture again


@dataclass(eq=False)
class KeptFrame(Entry):
    state: State | None
    dots: Dots | None  # a checkpoint drops them first when memory is short
    inputs_read: int  # the frame depends on this many frame inputs
    is_checkpoint: bool = True  # if not, any state only serves to make the dots again

    @property
    def is_ready(self) -> bool:
        return self.dots is not None or not self.is_checkpoint

    def arrays(self) -> list[np.ndarray]:
        return self._state_arrays + (self.dots.arrays() if self.dots is not None else [])

    def slim(self) -> list[np.ndarray]:
        dots, self.dots = self.dots, None
        return dots.arrays() if dots is not None else []

    def lightened(self, frame: int, before: KeptFrame) -> KeptFrame:
        """For a frame that the next one has been made from."""
        state, dots = self.state, self.dots
        if not (frame % CHECKPOINTS and state and dots is not None and len(dots) > MANY):
            return self
        table, old = state.particles, set(map(id, before.arrays()))
        new = set(map(id, self.arrays())) - old
        if not new:  # resting dots cost nothing
            return self
        flowed = {id(table.position), id(table.drift), id(dots.radius), id(dots.rgb)}
        is_plain = new <= flowed and before.state and before.state.shown == state.shown
        if not (is_plain and len(dots) > VERY_MANY):
            return KeptFrame(None, dots, self.inputs_read, False)
        table = table.but(drift=None, earlier=dots.earlier)
        return KeptFrame(state.but(particles=table), None, self.inputs_read, False)

    @cached_property
    def _state_arrays(self) -> list[np.ndarray]:
        return self.state.arrays() if self.state else []
