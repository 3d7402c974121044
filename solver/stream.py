"""One frame of dots that flow through a picture, or come to rest in it."""

from __future__ import annotations

import math

import numpy as np

from . import classic
from .cue import Cue
from .dots import Floats
from .flow import blend_for
from .jit import f32
from .relax import FLOWING, MENDING, Carry, relax, relax_classic
from .swarm import Swarm
from .target import Target

STEPS = 4, 24  # in a frame: the fewest, and the most
STEP_TRAVEL = 0.7  # spacings of flow that one step of pressure keeps up with
BRISK = 0.1  # spacings a frame; in slower flow pressure eases off too, or its creep would show
COOLING = 0.75  # of the heat, each frame
COLD = 0.02
MOST_CLASSIC_STEPS = 200

Heat = Floats | float  # how freely pressure moves each dot, from 0 to 1


def cooled(heat: Heat) -> Heat:
    if not np.any(heat > COLD / COOLING):
        return 0.0
    return heat * f32(COOLING) * (heat > COLD / COOLING)


def carry_for(target: Target, cue: Cue, phase: float, once: bool = False) -> Carry | None:
    """The flow of one frame, but for its one-way part."""
    settings = cue.settings
    share = 1 if settings.loop_frames else 1 - settings.flow_directed
    travel = share * settings.flow_speed * target.size[0] / cue.fps
    if not travel or not target.density.dots:
        return None
    return Carry(target.flow.velocity(blend_for(settings, phase), once), target.flow.box, travel)


def streamed(
    swarm: Swarm,
    target: Target,
    cue: Cue,
    carry: Carry | None,
    heat: Heat,
    inside: Floats | float = 1.0,
    mending: int = 0,
) -> tuple[Swarm, Heat]:
    """Without flow or heat, the same swarm comes back.

    `inside` limits the flow to some dots. `mending` is the steps that births and deaths need.
    """
    travel = abs(carry.travel) / target.spacing if carry else 0.0
    stirred: Heat = min(travel / BRISK, 1.0)
    if carry and isinstance(inside, np.ndarray):
        stirred, carry = stirred * inside, carry._replace(share=inside)
    heat = np.maximum(heat, stirred)
    if not np.any(heat):
        return swarm, 0.0
    if cue.settings.method == "classic":
        needed = classic.steps_a_second(cue.settings) / cue.fps
        steps = min(math.ceil(needed), MOST_CLASSIC_STEPS)
        dt = min(needed / steps, 1) / classic.steps_a_second(cue.settings)
        return relax_classic(swarm, target, cue.settings, steps, dt, heat, carry), cooled(heat)
    # Thin strokes carry their dots along rigidly, and need fewer steps than their spacing says.
    travel *= math.sqrt(target.density.typical_spacing / target.density.mean_spacing)
    steps = min(max(math.ceil(travel / STEP_TRAVEL), mending or STEPS[0]), STEPS[1])
    rounds = math.ceil(steps / (mending or STEPS[0] + 1))
    for done in range(rounds):  # sorted afresh each time, as shear mixes the blocks
        some = (done + 1) * steps // rounds - done * steps // rounds
        part = carry._replace(travel=carry.travel * some / steps) if carry else None
        swarm = relax(swarm, target, [MENDING if mending else FLOWING] * some, heat, part)
    return swarm, cooled(heat)
