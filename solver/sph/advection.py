"""One frame of dots that flow through a picture, or come to rest in it."""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32
from ..fields.flow import Guided, blend_for
from ..fields.frame import Frame
from ..fields.target import Target
from ..model.dots import Floats
from ..model.inputs.frame_input import FrameInput
from ..model.particles import Particles, Shares
from ..model.work import Work
from ..numerics.vectors import shifted
from . import wcsph
from .relax import FINE_FLOWING, FLOWING, MENDING, QUICK_MENDING, Advection, relax, relax_classic
from .rows import Lining

STEPS = 4, 24  # in a frame: the fewest, and the most
STEP_TRAVEL = 0.7  # spacings of flow that one step of pressure keeps up with
FINE_STEP_TRAVEL = 2.8  # likewise, for dots too fine to tell apart
BRISK = 0.1  # spacings a frame; in slower flow pressure eases off too, or its creep would show
COOLING = 0.75  # of the mobility, each frame
COLD = 0.02
MOST_CLASSIC_STEPS = 200


def cooled(mobility: Shares) -> Shares:
    if not np.any(mobility > COLD / COOLING):
        return 0.0
    left = mobility * f32(COOLING) * (mobility > COLD / COOLING)
    return left if np.ndim(left) else float(left)


def wind_of(inputs: FrameInput, width: float) -> tuple[float, float]:
    """The one-way part of the flow, in pixels a frame. In a loop, there is none."""
    settings = inputs.settings
    share = 0 if settings.loop_frames else settings.flow_directed
    travel = share * settings.flow_speed * width * inputs.seconds
    angle = math.radians(settings.flow_angle)
    return travel * math.cos(angle), -travel * math.sin(angle)


def next_phase(before: float, frame: Frame) -> float:
    """Of the flow's evolution, in cycles. A loop has a whole number of them."""
    settings, fps = frame.settings, frame.inputs.fps
    if not (loop := settings.loop_frames):
        return before + settings.flow_evolution * frame.inputs.seconds
    cycles = max(round(settings.flow_evolution * loop / fps), settings.flow_evolution > 0)
    return cycles * frame.in_lap / loop


def advection_for(
    target: Target, inputs: FrameInput, phase: float, once: bool = False
) -> Work[Advection | None]:
    """The flow of one frame, but for its one-way part."""
    travel = _travel(target, inputs)
    if not travel or not target.density.dots:
        return None
    guided, share = _guided(target, inputs), inputs.settings.flow_guided
    flow = target.passing_flow if once and target.is_dense and not guided else target.flow
    if guided and share == 1:
        field, travel = guided.circulating, travel * (1 - guided.streams)
    else:
        field = yield from flow.velocity(blend_for(inputs.settings, phase), once)
        if guided:
            field = field * f32(1 - share) + guided.circulating * f32(share * (1 - guided.streams))
    return Advection(field, flow.box, travel) if travel else None


def stream_of(target: Target, inputs: FrameInput) -> Advection | None:
    """The part of a guide's flow that runs one way, like wind."""
    travel = _travel(target, inputs)
    if not (travel and (guided := _guided(target, inputs)) and guided.streams):
        return None
    share = inputs.settings.flow_guided * guided.streams
    return Advection(guided.streaming, target.flow.box, travel * share)


def runs_one_way(target: Target, inputs: FrameInput) -> bool:
    return any(wind_of(inputs, 1)) or stream_of(target, inputs) is not None


def one_way_at(position: Floats, target: Target, inputs: FrameInput) -> Floats:
    """The flow that takes births and deaths to keep the tone, in pixels a frame."""
    way = np.zeros_like(position)
    if len(position) and (stream := stream_of(target, inputs)):
        way = stream.way_at(position + stream.way_at(position) / 2)
    return shifted(way, *wind_of(inputs, target.size[0]))


def _travel(target: Target, inputs: FrameInput) -> float:
    settings = inputs.settings
    share = 1 if settings.loop_frames else 1 - settings.flow_directed
    return share * settings.flow_speed * target.size[0] * inputs.seconds


def _guided(target: Target, inputs: FrameInput) -> Guided | None:
    if not (inputs.guide and inputs.settings.flow_guided and target.density.dots):
        return None
    return target.flow.guided(inputs.guide, inputs.settings.guide_reach)


def mobility_in(particles: Particles, travel: float, share: Floats | None) -> Shares:
    """In a flow of `travel` spacings a frame, of which each dot gets its `share`."""
    stirred = min(travel / BRISK, 1.0)
    return np.maximum(particles.mobility, stirred if share is None else stirred * share)


def rounds_of(travel: float, mending: int, fine_steps: int = 0) -> list[tuple[int, int]]:
    """Each round's steps, and those of all. Each sorts afresh, as shear mixes the blocks."""
    fewest, most_travel = (fine_steps, FINE_STEP_TRAVEL) if fine_steps else (STEPS[0], STEP_TRAVEL)
    steps = min(max(math.ceil(travel / most_travel), mending or fewest), STEPS[1])
    rounds = math.ceil(steps / (mending or STEPS[0] + 1))
    return [((k + 1) * steps // rounds - k * steps // rounds, steps) for k in range(rounds)]


def advect_and_relax(
    particles: Particles,
    target: Target,
    inputs: FrameInput,
    advection: Advection | None,
    inside: Shares = 1.0,
    mending: int = 0,
    lining: Lining | None = None,
) -> Work[Particles]:
    """Without flow or mobility, nothing moves.

    `inside` limits the flow to some dots. `mending` is the steps that births and deaths need.
    """
    travel = abs(advection.travel) / target.spacing if advection else 0.0
    if advection and isinstance(inside, np.ndarray):
        advection = advection._replace(share=inside)
    mobility = mobility_in(particles, travel, advection.share if advection else None)
    particles = particles.but(mobility=cooled(mobility))
    if not np.any(mobility):
        return particles
    if inputs.settings.method == "classic":
        needed = wcsph.steps_a_second(inputs.settings) * inputs.seconds
        steps = min(math.ceil(needed), MOST_CLASSIC_STEPS)
        dt = min(needed / steps, 1) / wcsph.steps_a_second(inputs.settings)
        return (
            yield from relax_classic(
                particles, target, inputs.settings, steps, dt, mobility, advection
            )
        )
    # Thin strokes carry their dots along rigidly, and need fewer steps than their spacing says.
    crowding = target.density.crowding
    travel /= math.sqrt(crowding)
    # Far pressure's one cycle is rough around paper, so a shape needs more steps than a photograph.
    is_fine = target.is_fine and not (mending or lining)
    fine_steps = min(round(crowding**2), STEPS[0] - 1) * is_fine
    gains = FINE_FLOWING if is_fine else MENDING if mending else FLOWING
    if mending and target.is_dense and not lining:
        gains, mending = QUICK_MENDING, math.ceil(mending / 2)
    for some, steps in rounds_of(travel, mending, fine_steps):
        part = advection._replace(travel=advection.travel * some / steps) if advection else None
        particles = yield from relax(particles, target, [gains] * some, mobility, part, lining)
    return particles
