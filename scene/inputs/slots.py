"""Each picture's place on the canvas and its stay, as the .blend has them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ...solver.model.inputs.placement import FITTED, Placement
from ..data import morph_keys, text_layout
from ..data.clock import Clock


@dataclass(frozen=True)
class SlotState:
    path: str  # from the stipple object
    placement: Placement | None  # None if it is keyed or driven
    moving_frames: int
    stay: int | None
    leaves: int | None

    @classmethod
    def of(cls, slot: Any, clock: Clock) -> SlotState:
        placed = text_layout.is_placed(slot) or slot.model
        moving = 0 if placed else _moving_frames(slot, clock)
        placement = None if moving else FITTED if placed else _placement(slot)
        leaves = morph_keys.keyed_leave(slot)
        return cls(
            slot.path_from_id(),
            placement,
            moving,
            None if slot.stay < 0 else slot.stay,
            None if leaves is None else leaves - clock.origin,
        )

    def keyed(self, evaluated: Object) -> Placement:
        return _placement(evaluated.path_resolve(self.path))


def _placement(slot: Any) -> Placement:
    x, y = slot.position
    return Placement(slot.fit, (x, 0.0 - y), slot.scale)


def _moving_frames(slot: Any, clock: Clock) -> int:
    """Up to the last key of its position or scale, or 0 if they stay as they are."""
    animation = slot.id_data.animation_data
    if not animation:
        return 0
    paths = slot.path_from_id("position"), slot.path_from_id("scale")
    ends = [clock.origin for curve in animation.drivers if curve.data_path in paths]
    for curves, scale, shift in morph_keys.channel_lists(slot.id_data):
        ends += [c.range()[1] * scale + shift for c in curves if c.data_path in paths]
    return max(math.ceil(max(ends)) - clock.origin, 0) + 1 if ends else 0
