"""One ink's homes, from frame to frame: the stipple as it would be if nothing disturbed it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .adaptive import Attention, Shape
from .buds import Buds
from .cue import Cue
from .dots import Floats
from .errors import StippleError
from .follow import Change, Memory, followed
from .loop import Homecoming
from .morph import Passage
from .relax import Carry, Work, settled
from .resizing import Resized
from .seeding import seeded
from .stream import Heat, streamed
from .swarm import Swarm
from .target import Target

NEW_PICTURE_STEPS, SAME_PICTURE_STEPS = 9, 6  # of pressure, in a frame with births and deaths


@dataclass(frozen=True, eq=False)
class Layer:
    swarm: Swarm
    ids: range  # not yet given to any dot
    heat: Heat = 0.0
    memory: Memory | None = None  # while the picture changes
    passage: Passage | None = None  # during a morph
    first: Swarm | None = None  # frame 0, for a loop
    homecoming: Homecoming | None = None
    buds: Buds | None = None  # splits and merges that still show
    refitting: int = 0  # frames for which more of them may follow, even if nothing moves

    def but(self, **changes: Any) -> Layer:
        return replace(self, **changes)

    def holding(self, swarm: Swarm, **changes: Any) -> Layer:
        """With a swarm that may have taken new ids."""
        next_id = max(self.ids.start, int(swarm.id.max(initial=-1)) + 1)
        if self.ids.stop - next_id < len(swarm):
            raise StippleError("The shot has used up all dot ids. Split it, or lower the count")
        return replace(self, swarm=swarm, ids=range(next_id, self.ids.stop), **changes)


def still(target: Target, attention: Attention, first_id: int) -> Work[Swarm]:
    """The same dots for the same picture, whenever it is shown."""
    settings = attention.cue.settings
    rng = np.random.default_rng([settings.seed, target.ink])
    swarm = Swarm.at_rest(
        seeded(target.density.ink, target.size, np.ones(round(target.density.dots)), rng)
    )
    resize = (
        partial(attention.fitted, shape=target.shape, seed=settings.seed)
        if settings.levels
        else None
    )
    swarm = yield from settled(swarm, target, settings, resize)
    return swarm.but(id=swarm.id + np.int32(first_id))


def resized(
    layer: Layer,
    swarm: Swarm,
    shape: Shape,
    attention: Attention,
    frame: int,
    ahead: Floats | None = None,
) -> tuple[Layer, Resized | None]:
    """`swarm` is the layer's, with its dots wherever they are seen."""
    free = swarm.growth == 0
    if layer.buds:
        free &= ~np.isin(swarm.id, layer.buds.anchor)
    if not (change := attention.resized(swarm, shape, free, layer.ids.start, frame, ahead)):
        return layer, None
    return layer.holding(
        change.swarm, buds=Buds.of_all([Buds.of(swarm, change), layer.buds])
    ), change


def wind_of(cue: Cue, width: float) -> tuple[float, float]:
    """The one-way part of the flow, in pixels a frame."""
    settings = cue.settings
    travel = (
        0
        if settings.loop_frames
        else settings.flow_directed * settings.flow_speed * width / cue.fps
    )
    angle = math.radians(settings.flow_angle)
    return travel * math.cos(angle), -travel * math.sin(angle)


def flowed(
    layer: Layer,
    target: Target,
    cue: Cue,
    frame: int,
    carry: Carry | None,
    change: Change | None,
    inside: Callable[[Floats], Floats | float],
    dots: float,
) -> Layer:
    """`inside` tells how much of the flow reaches each place. `dots` counts those of all inks."""
    swarm, heat, mending = layer.swarm, layer.heat, 0
    if change:
        # Fewer dots change faster for their number, and leave time for more steps.
        effort = min(max(cue.settings.count / max(dots, 1), 1), 2)
        mending = round(NEW_PICTURE_STEPS * effort) if change.is_new else SAME_PICTURE_STEPS
        rng = np.random.default_rng([cue.settings.seed, target.ink, frame])
        wind, blown = wind_of(cue, target.size[0]), inside(swarm.position)
        swarm, memory, stirred = followed(swarm, change, target, wind, blown, layer.ids.start, rng)
        layer, heat = (
            layer.holding(swarm, memory=memory),
            np.maximum(stirred, heat if np.ndim(heat) == 0 else 0),
        )
    if not len(swarm) or not target.density.dots:
        return layer.but(heat=0.0)
    swarm, heat = streamed(swarm, target, cue, carry, heat, inside(swarm.position), mending)
    return layer.but(swarm=swarm, heat=heat)
