"""From one frame's state to the next, and from a state to its dots."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from . import loose
from .cue import Cue
from .dots import Dots, Floats, Ints
from .grids import vectors_at
from .homes import CueAt, Stipple, first_stipple, next_stipple
from .inks import ink_colors, paper_color
from .layer import wind_of
from .library import Library, Print
from .loose import Homes, Loose
from .masks import inside_mask
from .matching import matched
from .relax import Work
from .rows import scaled, shifted
from .stream import carry_for
from .swarm import Swarm

RECOLORING = 0.3  # of the way to its home's colour, each frame, for a loose dot that is fully held


@dataclass(frozen=True, eq=False)
class State:
    stipple: Stipple
    order: np.ndarray | None  # the layers' rows by id, where that isn't their own order
    homes: Swarm  # all inks, by id
    loose: Loose | None = None  # None while every dot is at home
    color: Floats | None = None  # of loose dots

    @property
    def position(self) -> Floats:
        return self.loose.position if self.loose else self.homes.position

    def arrays(self) -> list[np.ndarray]:
        return list(_arrays_in(self))


def _arrays_in(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif not isinstance(value, Print) and (isinstance(value, tuple) or is_dataclass(value)):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from _arrays_in(part)


class Solver:
    """Holds no state of the simulation, only what is derived from its pictures."""

    def __init__(self, first: Cue) -> None:
        self.library = Library(first)
        self._steady: tuple[Any, Floats, Ints] | None = None

    def start(self, cue_at: CueAt) -> Work[tuple[State, Dots]]:
        cue = cue_at(0)
        state = _by_id((yield from first_stipple(self.library, cue)), None)
        if cue.settings.start == "picture":
            return state, self._dots(state, cue, self._first_velocity(state, cue))
        dust = Loose.dust(state.homes.id, self.library.size, cue.settings)
        state = _rehomed(replace(state, loose=dust))
        return state, self._dots(state, cue, np.zeros_like(dust.position))

    def advance(self, before: State, frame: int, cue_at: CueAt) -> Work[tuple[State, Dots]]:
        cue, previous = cue_at(frame), cue_at(frame - 1)
        settings, stipple = cue.settings, before.stipple
        if before.loose and before.loose.adrift and settings.hold:
            before = _rehomed(before)
            stipple = before.stipple
        if not (before.loose and before.loose.adrift) or settings.hold:
            stipple = yield from next_stipple(self.library, stipple, frame, cue_at)
        else:  # nobody sees the homes of wholly free dots, so they needn't flow
            unseen = replace(cue, settings=replace(settings, flow_speed=0))
            stipple = yield from next_stipple(
                self.library, stipple, frame, lambda f: unseen if f == frame else cue_at(f)
            )
        state = _by_id(stipple, before)
        hold: Floats | float = settings.hold
        if cue.mask and settings.mask_limits == "hold":
            hold = inside_mask(self.library, cue, state.homes.position) * np.float32(hold)
        if len(state.homes) and (before.loose or loose.is_disturbed(cue, hold)):
            state = self._loosened(state, before, hold, cue, previous)
        was = _carried(before.position, before.homes.id, state.homes.id, state.position)
        velocity = state.position - was
        velocity *= np.float32(cue.fps)
        return state, self._dots(state, cue, velocity)

    def _loosened(self, state: State, before: State, hold: Floats | float, cue: Cue, previous: Cue) -> State:
        now, ids = state.homes, before.homes.id
        was = _carried(before.homes.position, ids, now.id, now.position)
        homes = Homes(now, was, hold, math.sqrt(state.stipple.dot_area))
        if before.loose:
            dots = before.loose.carried_over(homes)
        else:
            dots = Loose(now.id, was, (now.position - was) * np.float32(cue.fps))
        dots = loose.advanced(dots, homes, cue, previous.settings, self.library.size)
        if not loose.is_disturbed(cue, hold) and np.array_equal(dots.position, now.position):
            return state
        color = self._home_colors(state, cue)
        if before.color is not None:  # a dot that has changed homes changes colour by degrees
            lag = _carried(before.color, ids, now.id, color) - color
            color = color + lag * np.float32(1 - RECOLORING * cue.settings.hold)
        keeps_color = before.color is not None or not cue.settings.hold
        return replace(state, loose=dots, color=color if keeps_color else None)

    def _first_velocity(self, state: State, cue: Cue) -> Floats:
        """The flow itself, since there is no step to measure."""
        stipple, size, parts = state.stipple, self.library.size, []
        targets = self.library.targets(stipple.shown, stipple.dot_area)
        for layer, target in zip(stipple.layers, targets, strict=True):
            position = layer.swarm.position
            carry = carry_for(target, cue, 0.0) if len(position) else None
            parts.append(vectors_at(carry.field, position, size) * np.float32(carry.travel) if carry else 0 * position)
        share = inside_mask(self.library, cue, state.position) if cue.mask and cue.settings.mask_limits == "flow" else 1.0
        return scaled(shifted(np.concatenate(parts), *wind_of(cue, size[0])), share * cue.fps)

    def _along(self, state: State) -> Floats:
        """How far each dot is through a morph."""
        along = np.concatenate([la.passage.along for la in state.stipple.layers if la.passage])
        return along if state.order is None else along[state.order]

    def _home_colors(self, state: State, cue: Cue) -> Floats:
        stipple = state.stipple
        if inks := ink_colors(cue.settings):
            counts = [len(layer.swarm) for layer in stipple.layers]
            return np.array([(*ink, 1) for ink in inks], np.float32).repeat(counts, axis=0)
        colors = self.library.colors(stipple.shown.picture, stipple.dot_area)
        if not (passage := stipple.layers[0].passage) or not stipple.heading:
            return colors.at(state.homes.position)
        start, goal = passage.start.position, passage.goal.position
        if state.order is not None:
            start, goal = start.take(state.order, axis=0), goal.take(state.order, axis=0)
        color = colors.at(start)
        arriving = self.library.colors(stipple.heading[0].picture, stipple.heading[1]).at(goal)
        color += (arriving - color) * self._along(state).repeat(4).reshape(-1, 4)
        return color

    def _dots(self, state: State, cue: Cue, velocity: Floats) -> Dots:
        stipple, homes = state.stipple, state.homes
        area: Floats | float = stipple.dot_area
        if stipple.heading:
            area = area + (stipple.heading[1] - area) * self._along(state)
        counts = [len(layer.swarm) for layer in stipple.layers]
        key = homes.mass, area, counts
        if not self._steady or stipple.heading or key[0] is not self._steady[0][0] or key[1:] != self._steady[0][1:]:
            radius = np.sqrt(homes.mass * np.asarray(area / math.pi, np.float32))
            self._steady = key, radius, np.arange(len(counts), dtype=np.int32).repeat(counts)
        _, radius, ink = self._steady
        color = self._home_colors(state, cue) if state.color is None else state.color
        printing = ink_colors(cue.settings), paper_color(cue.settings)
        return Dots(self.library.size, state.position, velocity, radius, color, homes.id, ink, *printing)


def _by_id(stipple: Stipple, before: State | None) -> State:
    """Arrays that haven't changed stay the same objects, so that caches can share them."""
    swarms = [layer.swarm for layer in stipple.layers]
    olds = [layer.swarm for layer in before.stipple.layers] if before else []

    def unchanged(name: str) -> bool:
        return bool(olds) and all(getattr(a, name) is getattr(b, name) for a, b in zip(swarms, olds, strict=True))

    def joined(name: str) -> np.ndarray:
        arrays = [getattr(swarm, name) for swarm in swarms]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    if before and unchanged("id"):
        order = before.order
    else:
        ids = joined("id")
        order = None if (ids[1:] > ids[:-1]).all() else np.argsort(ids, kind="stable")

    def column(name: str) -> np.ndarray:
        if before and unchanged("id") and unchanged(name):
            return getattr(before.homes, name)
        return joined(name) if order is None else joined(name).take(order, axis=0)

    return State(stipple, order, Swarm(*map(column, vars(swarms[0]))))


def _carried(values: Floats, old_ids: Ints, ids: Ints, newborn: Floats) -> Floats:
    """Last frame's values, for this frame's dots."""
    if ids is old_ids:
        return values
    if not len(old_ids):
        return newborn
    rows = np.searchsorted(old_ids, ids).clip(max=len(old_ids) - 1)
    carried, born = values.take(rows, axis=0), np.flatnonzero(old_ids[rows] != ids)
    carried[born] = newborn[born]
    return carried


def _rehomed(state: State) -> State:
    """Give adrift dots the homes that need the least travel, each of its own ink and size."""
    assert state.loose
    layers = []
    for layer in state.stipple.layers:
        swarm, ids = layer.swarm, layer.swarm.id.copy()
        if not (layer.passage or layer.homecoming):
            position = state.loose.position.take(np.searchsorted(state.loose.id, ids), axis=0)
            for level in np.unique(swarm.level):
                rows = np.flatnonzero((swarm.level == level) & (swarm.growth == 0))
                ids[rows[matched(position[rows], swarm.position[rows])]] = swarm.id[rows]
        layers.append(layer.but(swarm=swarm.but(id=ids)))
    rehomed = _by_id(replace(state.stipple, layers=tuple(layers)), None)
    return replace(rehomed, loose=replace(state.loose, adrift=False), color=state.color)
