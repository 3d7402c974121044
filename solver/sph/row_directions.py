"""What the rows run along on one frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..fields.direction import Directions, doubled
from ..fields.frame import Frame
from ..fields.guide import guide_field
from ..fields.picture_cache import InkKey
from ..fields.target import Target
from ..model.inputs.frame_input import FrameInput
from ..model.settings import SPECS
from ..model.spec import MAX_INKS
from ..model.work import finished
from ..numerics.vectors import unit
from .advection import advection_for, one_way_at
from .rows import Lining

STEERING = [name for name, spec in SPECS.items() if spec.group in ("Flow", "Guide")]


def lining_for(frame: Frame, shown: InkKey, target: Target, phase: float = 0.0) -> Lining | None:
    if not (frame.settings.rows and target.density.dots):
        return None
    if frame.settings.rows_along == "flow":
        return Lining(flow_directions(frame, shown, target, phase).axes, frame.settings.rows)
    return Lining(fixed_directions(frame, shown).axes, frame.settings.rows)


def flow_directions(frame: Frame, shown: InkKey, target: Target, phase: float) -> Directions:
    if not target.density.dots:
        return fixed_directions(frame, shown)
    known = target, frame.inputs.guide, phase, *(getattr(frame.settings, n) for n in STEERING)
    return frame.pictures.memo.made(
        "rows along flow", MAX_INKS, known, lambda: _along_flow(target, frame.inputs, phase)
    )


def fixed_directions(frame: Frame, shown: InkKey) -> Directions:
    if frame.inputs.guide and frame.settings.rows_along == "auto":
        guide = guide_field(frame.inputs.guide, frame.size)
        if guide.painted is None or guide.painted.any():
            return guide.directions
    return frame.pictures.contours(shown).directions()


def rows_key(inputs: FrameInput) -> tuple[object, ...]:
    """All that decides the rows, but for the picture and the flow's phase."""
    settings = inputs.settings
    if not settings.rows:
        return ()
    guide = None if settings.rows_along == "contours" else inputs.guide
    steering = [getattr(settings, name) for name in STEERING if settings.rows_along == "flow"]
    return settings.rows, settings.rows_along, guide, *steering


def _along_flow(target: Target, inputs: FrameInput, phase: float) -> Directions:
    """The flow has a shape even while it has no speed."""
    inputs = replace(inputs, settings=replace(inputs.settings, flow_speed=0.01, time_scale=1))
    (width, height), (rows, columns) = target.size, target.far.shape
    x, y = np.linspace(0, width, columns + 1), np.linspace(0, height, rows + 1)
    corners = np.stack(np.meshgrid(x, y), axis=2, dtype=np.float32).reshape(-1, 2)
    way = one_way_at(corners, target, inputs)
    if advection := finished(advection_for(target, inputs, phase)):
        way += advection.way_at(corners)
    forwards = unit(way).reshape(rows + 1, columns + 1, 2)
    return Directions(doubled(forwards), forwards, target.size)
