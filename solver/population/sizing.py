"""Which size each dot should have: by the features of the fluid, and by where the eye goes."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..fields.regions import distance_outside
from ..fields.shape import MERGE, SUPPORT, Shape
from ..model.dots import Floats, Ints
from ..model.inputs.frame_input import FrameInput
from ..model.inputs.picture import Picture
from ..model.particles import Particles
from ..numerics.filters import sloped
from ..numerics.vectors import cells_of, lengths, shifted
from .split_merge import Plan, done_at_once, planned

UNWATCHED = 2.5  # times the feature size, away from a focus; more would lose the picture there
GRADING = 3.0  # feature sizes of the largest dots, over which importance fades around its picture
SPOTTY = 0.3  # the share of bare paper from which large dots look like spots; in black they don't
GRADED_SIDE = 256  # cells, at least
VIEW_MARGIN = 0.05  # widths outside the view, over which the dots grow to their largest


def sizing_key(inputs: FrameInput) -> tuple[object, ...]:
    """All in a frame's input that sizes the dots, besides the fluid."""
    settings = inputs.settings
    return inputs.importance, inputs.focus, inputs.view, settings.crisp_edges, settings.focus_radius


def _graded(frame: Frame, importance: Picture, reach: float) -> Floats:
    """Next to large dots, fine ones look pale, and the large ones look like spots."""

    def make() -> Floats:
        grid = frame.pictures.mask(importance)
        for axis in range(2):
            grid = grid.repeat(-(-GRADED_SIDE // grid.shape[axis]), axis)
        wide, tall = frame.size[0] / grid.shape[1], frame.size[1] / grid.shape[0]
        return 1 - np.square(sloped(np.sqrt((1 - grid).clip(0)), wide / reach, tall / reach))

    return frame.pictures.memo.made("importance", 2, (importance, frame.size, reach), make)


class SizingField(NamedTuple):
    frame: Frame
    shape: Shape

    def room(self, position: Floats, spacing: Floats) -> Floats:
        """The feature size at each dot, scaled by importance, in supports of the finest dots."""
        frame, shape = self
        inputs, settings, width = frame.inputs, frame.settings, shape.size[0]
        support, most = (spacing * f32(SUPPORT), f32(1.1 * MERGE * 2 ** (settings.levels / 2)))
        room, watched = shape.surface.feature_size_at(position) / support, []
        if inputs.importance:
            reach = GRADING * SUPPORT * float(most) * math.sqrt(shape.dot_area)
            grid = _graded(frame, inputs.importance, 2 ** (round(2 * math.log2(reach)) / 2))
            drawn = frame.pictures.mask(inputs.importance)
            near, on = (g.take(cells_of(position, shape.size, g.shape)) for g in (grid, drawn))
            paper = (1 - f32(shape.dot_area) / np.square(spacing)) / f32(SPOTTY)
            watched.append(on + (near - on) * paper.clip(0, 1))
        if inputs.focus:
            away = lengths(shifted(position, -inputs.focus[0], -inputs.focus[1]))
            watched.append((2 - away / f32(settings.focus_radius * width)).clip(0, 1))
        if watched:
            room = np.minimum(room * f32(UNWATCHED), most) * (1 - np.maximum.reduce(watched))
        if settings.crisp_edges:
            distance = shape.surface.distance_at(position)
            room = np.minimum(room, distance / support + 1 + (1 - settings.crisp_edges) ** 2 * most)
        if inputs.view:
            outside = distance_outside(inputs.view, position, frame.pictures)
            unseen = (outside / f32(VIEW_MARGIN * width)).clip(0, 1)
            room = np.maximum(room, unseen * most)
        return room.astype(np.float32, copy=False)

    def level_at(self, position: Floats) -> Ints:
        """The level at which a dot there stops merging."""
        room = self.room(position, self.shape.spacing_at(position))
        level = np.ceil(2 * np.log2(np.maximum(room / MERGE, 1)))
        return np.minimum(level, self.frame.settings.levels).astype(np.int32)

    def plan(self, particles: Particles, seed: int, ahead: Floats | None = None) -> Plan | None:
        """Dots must fit where they are, and also where they will soon be, `ahead`."""
        if not len(particles):
            return None
        spacing = self.shape.spacing_at(particles.position)
        room = self.room(particles.position, spacing)
        if ahead is not None:
            room = np.minimum(room, self.room(ahead, spacing))
        return planned(particles, room, spacing, self.shape, self.frame.settings.levels, seed)

    def fitted(self, particles: Particles) -> Particles:
        """With every change that is due made at once."""
        settings = self.frame.settings
        for turn in range(2 * settings.levels):
            if not (plan := self.plan(particles, settings.seed + turn)):
                break
            particles = done_at_once(particles, plan)
        return particles
