"""Planning a morph. It looks ahead to the arrival, so that keyed count, tone and footage land."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import fmean

import numpy as np

from ..backend.jit import f32, i64, prange, read_only, threaded
from ..backend.simd import WIDTH, lane_numbers, spread
from ..backend.simd_memory import gather, gather2, interleave
from ..dynamics.turns import mingled, passes_for
from ..fields.frame import Frame
from ..fields.picture_cache import InkKey
from ..fields.target import Target
from ..model.dots import Floats, Ints
from ..model.particles import Particles
from ..model.work import Work
from ..numerics.grids import sample_vectors, vectors_at
from ..numerics.vectors import cells_of, scaled
from ..population import growth
from ..sph import free_pressure
from ..sph.advection import advection_for, next_phase, one_way_at
from .attributes import colors_in_picture
from .mesh_moves import ends_on_mesh
from .morph_paths import KNOTS, Ends, MorphPaths, Paths
from .retarget import settled_state
from .state import State
from .tracking import Tracking, change_of

TRACE_STEPS = 3  # between two knots; more would follow fast flow better, and delay the morph
COASTING = 8.0  # frames in which wind and a subject's motion die away, since they leave the ink


def planned(frame: Frame, state: State) -> Work[MorphPaths]:
    """`frame` is the first on which dots are under way."""
    pictures = frame.pictures
    frames = [frame.shifted(later) for later in range(-1, frame.inputs.showing.arrives_in + 1)]
    phases = list(accumulate(frames[2:], next_phase, initial=state.phase))
    # The morph keeps its frames, so a speed ramp only shares its time out differently.
    scale = fmean(f.settings.time_scale for f in frames[1:]) if frames[-1].inputs.seconds else 1.0
    timed = [(_at_scale(f, scale), phase) for f, phase in zip(frames[1:], phases, strict=True)]
    coming = frames[-2].inputs.showing.destination or frames[-1].inputs.showing.current
    starts = yield from _ends(state, timed, 1, InkKey.of(frame.inputs.showing, frames[0].settings))
    goal = yield from settled_state(frames[-1])
    stops = yield from _ends(goal, timed[::-1], -1, InkKey.of(coming, frames[-1].settings))
    alive, areas = _schedule(frames, state, goal)
    inks = []
    for start, stop, part, most in zip(
        starts, stops, state.particles.by_ink(), alive.max(axis=0), strict=True
    ):
        places = mingled(frame, start.halfway(), start.seed)
        passes = passes_for(frame, len(part))
        inks.append((yield from Paths.between(start, stop, part.dying, int(most), places, passes)))
        yield
    travel = np.cumsum([0] + [f.settings.flow_speed * f.inputs.seconds for f, _ in timed])
    flowed = np.minimum(travel, travel[-1] - travel) * pictures.size[0]
    arrival = goal.shown, goal.dot_area, goal.peak_ink
    return MorphPaths(tuple(inks), alive, areas, flowed, 1 / scale, arrival, goal.on_mesh)


def _at_scale(frame: Frame, scale: float) -> Frame:
    if frame.settings.time_scale != scale:
        frame = copy(frame)
        frame.settings = replace(frame.settings, time_scale=scale)
        frame.inputs = replace(frame.inputs, settings=frame.settings)
    return frame


def _schedule(frames: list[Frame], start: State, stop: State) -> tuple[Ints, np.ndarray]:
    """How many dots each ink has on each frame, and the dot area at either end."""
    pictures, length = frames[0].pictures, len(frames) - 1
    # The last births and deaths come early, to be over on arrival.
    early, elapsed = min(growth.FRAMES, length) - 1, np.arange(length + 1)
    ahead = np.minimum(np.rint(elapsed + early * (elapsed / (length - early)) ** 3), length)
    ahead = ahead.astype(int)
    counts = np.array([frame.settings.count for frame in frames])
    recent = np.r_[start.counts, counts[ahead[1:]]]
    grown = np.convolve(recent, np.ones(len(start.counts)) / len(start.counts), "valid")
    dots, areas = [], []
    for state, end in ((start, 0), (stop, -1)):
        showing = frames[end].inputs.showing.current
        amount = np.array([pictures.amount(InkKey.of(showing, f.settings)) for f in frames])
        worth = [max(pictures.worth(showing, f.settings), state.peak_ink) for f in frames]
        worth = [each or max(worth) or 1.0 for each in worth]  # a keyed tone can blank a frame
        if state.on_mesh:  # its ink is taken as it is at that end
            amount, worth = np.ones(len(frames)), [1.0] * len(frames)
        wanted = amount / worth * counts
        living = [np.count_nonzero(~part.dying) for part in state.particles.by_ink()]
        dots.append(np.outer(wanted[ahead] / (wanted[end] or np.inf), living))
        areas.append(state.dot_area * np.divide(worth, worth[end]) * np.mean(state.counts) / grown)
    for end, state in enumerate((start, stop)):
        areas[end] = areas[end] if len(state.particles) else areas[1 - end]
    alive = dots[0] + (dots[1] - dots[0]) * (ahead / length)[:, None]
    return np.rint(alive).astype(np.int32), np.stack(areas, axis=1)


def _ends(
    state: State, timed: Sequence[tuple[Frame, float]], sign: int, neighbour: InkKey
) -> Work[list[Ends]]:
    """For each ink. `timed` leads away from this end, and `neighbour` is its picture a frame on."""
    frame = timed[0][0]
    if state.on_mesh:
        return [ends_on_mesh(frame, state)]
    pictures, settings = frame.pictures, frame.settings
    targets, subject = pictures.targets(state.shown, state.dot_area), None
    if neighbour.subject != state.shown.subject:
        tracking, then = (
            Tracking.of(targets, settings.count),
            pictures.targets(neighbour, state.dot_area),
        )
        change = change_of(tracking, then, settings.count, True, False)
        subject = None if change.is_cut else change.travel
    ends = []
    for particles, target in zip(state.particles.by_ink(), targets, strict=True):
        position = particles.position
        way = one_way_at(position, target, frame.inputs) * f32(sign)
        way = scaled(way, frame.mask_share("flow", position))
        way = way if subject is None else way + vectors_at(subject, position, frame.size)
        flow = yield from _traced(position, target, timed, sign)
        for knot, share in enumerate(KNOTS[1:]) if way.any() else ():
            flow[:, knot] += way * f32(COASTING * -np.expm1(-share * len(timed) / COASTING))
        surface = np.empty((len(position), 0), np.float32)
        if settings.levels or settings.outline:
            surface = target.shape.measures(position, settings.outline)
        color = colors_in_picture(frame, state.but(particles=particles), particles)
        depth = np.zeros(len(position), np.float32) if particles.depth is None else particles.depth
        own = depth, particles.seed, particles.level, _supports(particles, target), color, surface
        ends.append(Ends(position, flow, *own, *np.empty((2, len(position), 0), np.float32)))
    return ends


def _traced(
    start: Floats, target: Target, timed: Sequence[tuple[Frame, float]], sign: int
) -> Work[Floats]:
    """How far the flow has carried each place at each knot, forwards or backwards in time."""
    flow, position = np.zeros((len(start), len(KNOTS) - 1, 2), np.float32), start
    moved = np.empty((2, -(-len(start) // WIDTH) * WIDTH, 2), np.float32)
    for knot, span in enumerate(pairwise(KNOTS * len(timed)) if len(start) else ()):
        for begin, end in pairwise(np.linspace(*span, TRACE_STEPS + 1)):
            frame, phase = timed[int((begin + end) / 2)]
            if advection := (yield from advection_for(target, frame.inputs, phase)):
                share = frame.mask_share("flow", position) * f32(sign * (end - begin))
                way = np.asarray(share * f32(advection.travel), np.float32).ravel()
                box, size, moved = advection.box, f32(target.size), moved[::-1]
                _carry(
                    read_only(position), read_only(advection.field), f32(box), way, size, moved[0]
                )
                position = moved[0][: len(start)]
            yield
        flow[:, knot] = position - start
    return flow


@threaded
def _carry(
    position: Floats, field: Floats, box: Floats, travel: Floats, size: Floats, moved: Floats
) -> None:
    """One step by the midpoint rule. `travel` is for each place, or one number for all."""
    per_x, per_y = (field.shape[1] - 1) / box[2], (field.shape[0] - 1) / box[3]
    for block in prange(len(moved) // WIDTH):
        dot = min(lane_numbers() + i64(block) * WIDTH, len(position) - 1)
        (x, y), way = gather2(position, dot * 2), gather(travel, min(dot, len(travel) - 1))
        u = v = spread(0)
        for _ in range(2):
            across, down = x - box[0] + u * way * 0.5, y - box[1] + v * way * 0.5
            u, v = sample_vectors(field, across * per_x, down * per_y)
        place = min(max(x + u * way, 0), size[0]), min(max(y + v * way, 0), size[1])
        interleave(moved, 2 * i64(block) * WIDTH, place)


def _supports(particles: Particles, target: Target) -> Floats:
    far = target.far
    dots = far.target.take(cells_of(particles.position, target.size, far.shape)).clip(0.1)
    spacing = np.sqrt(far.wide * far.tall * particles.full_mass / dots)
    return (np.maximum(spacing, target.density.finest_spacing) * free_pressure.ETA).astype(f32)
