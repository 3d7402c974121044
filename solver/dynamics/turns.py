"""Whose turn it is: when, within a move, each dot sets off and when it arrives."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..fields.patterns import brightness_at, eddies_at, ink_at
from ..fields.picture_cache import InkKey
from ..model.dots import Floats, Ints
from ..model.errors import StippleError
from ..model.inputs.frame_input import Point
from ..model.particles import Shares
from ..numerics.chance import chances
from ..numerics.matching import PASSES
from ..numerics.vectors import lengths, shifted

# At a variation of 1: the share of a move by which a dot may be late, and by which it may be
# quicker than the slowest. More of either would make each dot's own flight a dash.
DELAY, PACE = 0.55, 0.3
SHORTEST_TURN = 8  # frames; a dot that crosses the canvas in fewer seems to jump
MINGLING = 0.45  # of the dots' spread, at a variation of 1; more would make all paths long
BLURRED = 150  # variation times the root of the count: a blur of about 30 spacings
PATCHES = 0.12  # of the canvas's longer side, in a sweep by noise


class Turns(NamedTuple):
    """As shares of the whole move."""

    start: Shares
    length: Shares

    def progress(self, whole: Shares) -> Floats:
        """Each dot's own. All are exactly 0 when the whole move is, and 1 when it is."""
        own = np.divide(np.subtract(whole, self.start, dtype=f32), self.length, dtype=f32)
        return np.maximum(own.clip(0, 1), np.greater_equal(whole, 1))


def own_chances(frame: Frame, seeds: Ints, purpose: int) -> Floats:
    """4 x N numbers from -1 to 1 that a dot keeps for life."""
    salt = frame.settings.seed * 64 + purpose
    return frame.pictures.memo.derived(
        f"chances {purpose}", (seeds, float(salt)), lambda: chances(seeds, salt)
    )


def turns_of(luck: Floats, variation: float, order: Shares = 0.0, sweep: float = 0.0) -> Turns:
    """`luck` is two rows of chances, and `order` runs from 0 for the first dots to 1."""
    own = f32(1 - sweep)
    start = f32(sweep) * order + (luck[0] + 1) * (own * f32(DELAY * variation / 2))
    length = (1 - (luck[1] + 1) * f32(PACE * variation / 2)) * (own * f32(1 - DELAY * variation))
    return Turns(start, length)


def room_for_variation(frames: float) -> float:
    """The most that leaves each dot its shortest turn in a move of so many frames."""
    return max(1 - SHORTEST_TURN / max(frames, 1), 0) / (DELAY + PACE)


def sweep_order(frame: Frame, position: Floats) -> Floats:
    """From 0 for the dots that go first to 1 for the last."""
    settings, inputs = frame.settings, frame.inputs
    if settings.sweep_by == "direction":
        angle = math.radians(settings.sweep_angle)
        order = position[:, 0] * f32(math.cos(angle)) - position[:, 1] * f32(math.sin(angle))
    elif settings.sweep_by == "origin":
        order = lengths(from_origin(frame, position))
    elif settings.sweep_by == "tone":
        order = -ink_at(frame, InkKey.shown_in(inputs), position)
    elif settings.sweep_by == "noise":
        order = np.tanh(eddies_at(frame, position, PATCHES, 1)[:, 0])
    elif inputs.sweep_picture:
        order = brightness_at(frame, inputs.sweep_picture, position)
    else:
        raise StippleError("A sweep by a picture needs a sweep picture")
    if len(order):
        order = (order - order.min()) / max(np.ptp(order), f32(1e-6))
    return 1 - order if settings.sweep_reverse else order


def mingled(frame: Frame, position: Floats, seeds: Ints) -> Floats:
    """Places to match by. Matched by their true ones, dots would part in slabs, with cracks."""
    if not (variation := frame.settings.variation) or not len(position):
        return position
    luck = chances(seeds, frame.settings.seed * 64 + 3)
    reach = (
        MINGLING * variation * float(np.hypot(*position[:: len(position) // 999 + 1].std(axis=0)))
    )
    return position + (luck[:2] + luck[2:]).T * f32(reach)


def passes_for(frame: Frame, count: int) -> int:
    """Of matching. Places that `mingled` has blurred over many spacings need no fine one."""
    blur = frame.settings.variation * math.sqrt(count)
    return min(math.ceil(BLURRED / blur), PASSES) if blur else PASSES


def from_origin(frame: Frame, position: Floats) -> Floats:
    origin: Point = frame.inputs.origin or (frame.size[0] / 2, frame.size[1] / 2)
    return shifted(position, -origin[0], -origin[1])
