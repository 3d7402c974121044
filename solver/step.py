"""One frame: the homes move on, the dots follow them or go their own way, and are shown."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from . import adrift, loose
from .colors import mixed
from .cue import Cue
from .dots import Dots, Floats
from .homes import CueAt, first_stipple, next_stipple
from .jit import f32
from .layer import wind_of
from .library import Library
from .look import Look
from .loose import Homes, Loose
from .masks import mask_share
from .relax import Work
from .rows import scaled, shifted
from .state import State, carried
from .stream import carry_for

RECOLORING = 0.3  # of the way to its home's colour, each frame, for a loose dot that is fully held


class Solver:
    """Holds no state of the simulation, only what is derived from its pictures."""

    def __init__(self, first: Cue) -> None:
        self.library = Library(first)
        self.look = Look(self.library)

    def start(self, cue_at: CueAt) -> Work[tuple[State, Dots]]:
        cue = cue_at(0)
        state = State.of((yield from first_stipple(self.library, cue)))
        if cue.settings.start == "picture":
            velocity = self._flow_velocity(state, cue)
        else:
            dust = Loose.dust(state.homes.id, self.library.size, cue.settings)
            state = yield from adrift.rehomed(self.library, replace(state, loose=dust), cue)
            velocity = dust.velocity
        return _showing(state, self.look.dots(state, cue, None, velocity))

    def advance(self, before: State, frame: int, cue_at: CueAt) -> Work[tuple[State, Dots]]:
        cue = cue_at(frame)
        settings = cue.settings
        if before.loose and before.loose.adrift and settings.hold:
            before = yield from adrift.rehomed(self.library, before, cue)
        # Nobody sees the homes of wholly free dots, so they needn't flow.
        unseen = bool(before.loose and before.loose.adrift)
        at_home = replace(cue, settings=replace(settings, flow_speed=0)) if unseen else cue
        stipple = yield from next_stipple(
            self.library, before.stipple, frame, lambda f: at_home if f == frame else cue_at(f)
        )
        state = State.of(stipple, before)
        hold = settings.hold * mask_share(self.library, cue, "hold", state.homes.position)
        if len(state.homes) and (before.loose or loose.is_disturbed(cue, hold)):
            state = self._loosened(state, before, hold, frame, cue_at)
        if state.loose and state.loose.adrift and settings.levels:
            state = adrift.resampled(self.library, state, cue, frame)
        return _showing(state, self.look.dots(state, cue, before))

    def _loosened(
        self, state: State, before: State, hold: Floats | float, frame: int, cue_at: CueAt
    ) -> State:
        cue = cue_at(frame)
        now, ids = state.homes, before.homes.id
        was = carried(before.homes.position, ids, now.id, now.position)
        homes = Homes(now, was, hold, math.sqrt(state.stipple.dot_area))
        if before.loose:
            dots = before.loose.carried_over(homes)
        else:
            dots = Loose(now.id, was, (now.position - was) * f32(cue.fps))
        dots = loose.advanced(dots, homes, frame, cue_at, self.library.size)
        if not loose.is_disturbed(cue, hold) and np.array_equal(dots.position, now.position):
            return state
        if before.rgb is None and cue.settings.hold:
            return replace(state, loose=dots)
        if before.rgb is not None and now.id is ids and not cue.settings.hold:
            return replace(state, loose=dots, rgb=before.rgb)
        rgb = self.look.home_colors(state, cue)
        if before.rgb is not None:  # a dot that has changed homes changes colour by degrees
            rgb = mixed(carried(before.rgb, ids, now.id, rgb), rgb, RECOLORING * cue.settings.hold)
        return replace(state, loose=dots, rgb=rgb)

    def _flow_velocity(self, state: State, cue: Cue) -> Floats:
        """For frame 0, which has no step to measure."""
        stipple, size, parts = state.stipple, self.library.size, []
        targets = self.library.targets(stipple.shown, stipple.dot_area)
        for layer, target in zip(stipple.layers, targets, strict=True):
            position = layer.swarm.position
            carry = carry_for(target, cue, 0.0) if len(position) else None
            parts.append(carry.way_at(position) if carry else np.zeros_like(position))
        share = mask_share(self.library, cue, "flow", state.homes.position) * cue.fps
        return scaled(shifted(state.by_id(parts), *wind_of(cue, size[0])), share)


def _showing(state: State, dots: Dots) -> tuple[State, Dots]:
    return replace(state, shown_id=dots.id, shown_position=dots.position), dots
