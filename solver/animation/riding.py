"""A picture that only moves takes its dots along. They go on flowing where it was, and are shown
where it is, so nothing is tabulated afresh and no dot comes or goes.

That holds while its ink is clear of the border, and nothing that stays on the canvas acts on them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ..dynamics.free_particles import may_stray
from ..fields.frame import Frame
from ..fields.picture_cache import InkKey
from ..model.dots import Dots, Floats
from ..model.inputs.placement import FITTED, Placement
from ..model.inputs.region import Point
from ..numerics.vectors import shifted
from .state import State

HOME = 0.0, 0.0
JUMP = 0.15  # widths in a frame, from which a move is no travel, but may be a cut
SURVEY = 256, 256  # cells in which a picture's ink is looked for


def boarded(frame: Frame, state: State) -> tuple[Frame, State]:
    """The frame as the stages are to see it. As a ride ends, homes move to where they showed."""
    was, now, width = state.ride[1], frame.inputs.showing.placement, frame.size[0]
    anchor = state.shown.placement
    if was == HOME and now.position == anchor.position:
        return frame, state if state.ride[0] == HOME else state.but(ride=(HOME, HOME))
    x, y = ((a - b) * width for a, b in zip(now.position, anchor.position, strict=True))
    if frame.inputs.seconds and math.dist((x, y), was) < JUMP * width and _may_ride(frame, state):
        frame, showing = copy(frame), replace(frame.inputs.showing, placement=anchor)
        frame.inputs = replace(frame.inputs, showing=showing)
        return frame, state.but(ride=(was, (x, y)))
    if was == HOME:
        return frame, state.but(ride=(HOME, HOME))
    shown = state.shown._replace(placement=frame.shifted(-1).inputs.showing.placement)
    particles = state.particles.but(
        position=frame.confined(shifted(state.particles.position, *was))
    )
    return frame, state.but(particles=particles, shown=shown, tracking=None, ride=(HOME, HOME))


def carried(frame: Frame, state: State, dots: Dots) -> Dots:
    if state.ride == (HOME, HOME):
        return dots
    (was, now), memo = state.ride, frame.pictures.memo

    def moved(position: Floats, way: Point) -> Floats:
        """Frames go on sharing their arrays. These are held, so the ids stay theirs."""
        known = id(position), way
        return memo.made("ridden", 2, known, lambda: (shifted(position, *way), position))[0]

    contours = dots.contours
    assert contours
    return replace(
        dots,
        earlier=moved(dots.earlier, was),
        position=moved(dots.position, now),
        outline=tuple(loop + np.array(now, np.float32) for loop in dots.outline),
        contours=memo.derived("ridden contours", (contours, *now), lambda: _Moved(contours, now)),
    )


@dataclass(frozen=True, eq=False)
class _Moved:
    contours: Callable[[Floats], Floats]
    way: Point

    def __call__(self, position: Floats) -> Floats:
        return self.contours(shifted(position, -self.way[0], -self.way[1]))


def _may_ride(frame: Frame, state: State) -> bool:
    inputs, anchor, now = frame.inputs, state.shown.placement, frame.inputs.showing.placement
    fixed = inputs.mask, inputs.guide, inputs.importance, inputs.focus, inputs.view
    if any(fixed) or inputs.relief_picture or inputs.space or inputs.showing.motion:
        return False
    if state.morph or inputs.showing.destination or frame.settings.loop_frames:
        return False
    if state.particles.free_position is not None or may_stray(frame, state.hold.next(frame)):
        return False
    if replace(now, position=anchor.position) != anchor:
        return False
    key, size = InkKey.shown_in(inputs), frame.pictures.size_of(inputs.showing.picture)

    def fits(part: tuple[float, ...]) -> bool:
        return all(_is_on_canvas(part, each, size, frame) for each in (anchor, now))

    if fits((0, 0, 1, 1)):
        return True
    is_same = key._replace(placement=anchor) == state.shown
    return is_same and fits(_inked_part(frame, key._replace(placement=FITTED), size))


def _is_on_canvas(
    part: tuple[float, ...], placement: Placement, picture: tuple[int, int], frame: Frame
) -> bool:
    """`part` is a left, top, right and bottom, as shares of the picture."""
    left, top, width, height = placement.box(picture, frame.size)
    corners = np.reshape(part, (2, 2)) * (width, height) + (left, top)
    return bool((corners[0] > -1e-6).all() and (corners[1] < np.add(frame.size, 1e-6)).all())


def _inked_part(frame: Frame, fitted: InkKey, picture: tuple[int, int]) -> tuple[float, ...]:
    def measured() -> tuple[float, ...]:
        inked = frame.pictures.thumbnail(fitted, SURVEY).any(axis=0)
        if not inked.any():
            return 0, 0, 1, 1
        x, y = (np.flatnonzero(inked.any(axis=axis))[[0, -1]] + (0, 1) for axis in (0, 1))
        left, top, *size = FITTED.box(picture, frame.size)
        corners = (np.c_[x, y] / SURVEY * frame.size - (left, top)) / size
        return tuple(corners.clip(0, 1).ravel().tolist())

    return frame.pictures.memo.made(
        "inked part", 2, frame.pictures.targets_key(fitted, 0), measured
    )
