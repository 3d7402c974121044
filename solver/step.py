"""From one frame's state to the next."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .cue import Cue
from .dots import Dots, Floats
from .grids import vectors_at
from .inks import ink_colors
from .library import Library, Print
from .relax import Work, settled
from .stream import Heat, carry_for, streamed
from .swarm import Swarm


@dataclass(frozen=True, eq=False)
class State:
    swarms: tuple[Swarm, ...]
    heats: tuple[Heat, ...]
    dot_area: float
    phase: float
    position: Floats
    velocity: Floats

    def arrays(self) -> list[np.ndarray]:
        return [self.position, self.velocity] + [a for s in self.swarms for a in vars(s).values()]


def _join(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


class Solver:
    def __init__(self, first: Cue) -> None:
        self.library = Library(first)

    def start(self, cue_at: Callable[[int], Cue]) -> Work[State]:
        cue = cue_at(0)
        self.library.check_not_blank(cue, cue.showing.picture)
        area = self.library.dot_area(cue, cue.showing.picture)
        self.print = Print.of(cue.showing.picture, cue.showing.matte, cue.settings)
        swarms, velocities = [], []
        for k, target in enumerate(self.library.targets(self.print, area)):
            swarm = yield from settled(target, round(target.density.dots), cue.settings, np.random.default_rng([cue.settings.seed, k]))
            swarms.append(swarm.but(id=swarm.id + np.int32(k * 2**28)))
            carry = carry_for(target, cue, 0.0) if len(swarm) else None
            velocities.append(vectors_at(carry.field, swarm.position, target.size) * np.float32(carry.travel * cue.fps) if carry else np.zeros_like(swarm.position))
        return State(tuple(swarms), (0.0,) * len(swarms), area, 0.0, _join([s.position for s in swarms]), _join(velocities))

    def advance(self, state: State, frame: int, cue_at: Callable[[int], Cue]) -> Work[State]:
        cue = cue_at(frame)
        phase = state.phase + cue.settings.flow_evolution / cue.fps
        targets = self.library.targets(self.print, state.dot_area)
        done = [streamed(s, t, cue, carry_for(t, cue, phase) if len(s) else None, h) for s, t, h in zip(state.swarms, targets, state.heats)]
        position = _join([s.position for s, _ in done])
        yield from ()
        return State(*zip(*done), state.dot_area, phase, position, (position - state.position) * np.float32(cue.fps))

    def dots(self, state: State, cue: Cue) -> Dots:
        n, inks = len(state.position), ink_colors(cue.settings)
        ink = np.repeat(np.arange(len(state.swarms), dtype=np.int32), [len(s) for s in state.swarms])
        color = np.float32([(*c, 1) for c in inks])[ink] if inks else self.library.colors(self.print.picture, state.dot_area).at(state.position)
        radius = np.full(n, math.sqrt(state.dot_area / math.pi), np.float32)
        return Dots(self.library.size, state.position, state.velocity, radius, color, _join([s.id for s in state.swarms]), ink, inks)
