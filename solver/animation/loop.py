"""Closing a loop, whatever goes on in it.

Frame 0 of a loop is the end of a short lead-in. Before each seam, that lead-in takes over and is
played again, while what is shown eases from the lap's own dots onto it. So the seam itself is an
ordinary step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..backend.jit import f32
from ..dynamics.free_particles import is_disturbed
from ..fields.frame import Frame
from ..fields.target import Target
from ..model.inputs.periodic import alike, why_open
from ..model.particles import Particles
from ..model.work import Work
from ..numerics.matching import paired
from ..numerics.vectors import bounced, lengths
from ..population import growth
from ..sph.pressure import Gains
from ..sph.relax import relax
from ..sph.row_directions import lining_for
from . import mesh_moves
from .attributes import as_seen
from .state import Lap, State

WINDOW = 20  # frames of easing; fewer would show as a hurry, and more would cost time
SETTLING = 5  # gather times, for springs that forces have softened to forget how they began
LANDED = 2  # frames before the seam, from which nothing is left to ease
EARLY = 2  # pressure holds dots back, so more of the way is tried early
SOFT_START = 3  # frames over which pressure sets in, since the first push is the hardest
NOTICED = 0.2  # spacings from its place, at which a dot's neighbours must make way
SEAM = ("seam_offset", "seam_depth", "seam_radius")
# Soft against shear, so that dots can slip past each other.
YIELDING = [Gains(near=0.06, far=1.3, momentum=0.65)] * 6


def lead_in(first: Frame) -> range | None:
    """Its frames, from one on which the dots are simply in their picture. None if there is none."""
    loop = first.settings.loop_frames
    if not loop or why_open(first.inputs, first.shifted(loop).inputs):
        return None

    def is_calm(frame: Frame) -> bool:
        settings, showing = frame.settings, frame.inputs.showing
        return settings.hold == 1 and not (settings.burst or showing.arrives_in)

    start = loop - _window(loop)
    settling = round(SETTLING * first.shifted(start).settings.gather_time * first.inputs.fps)
    recent = [first.shifted(n).inputs for n in range(max(start - settling - 1, 0), start + 1)]
    if any(is_disturbed(inputs, inputs.settings.hold) or inputs.mask for inputs in recent):
        start -= settling
    elif any(inputs != recent[-1] for inputs in recent):
        start -= 2 * growth.FRAMES
    return range(next((n for n in range(start, 0, -1) if is_calm(first.shifted(n))), 0), loop + 1)


def taken_over(frame: Frame, state: State) -> State:
    """The state to step from. As the window opens it is an earlier lap's, if the inputs agree."""
    loop, lap, before = frame.settings.loop_frames, state.lap, frame.shifted(-1)
    if not loop or before.in_lap != loop - _window(loop):
        return state
    then = before.shifted(lap.frame - before.number) if lap else before
    window = range(_window(loop) + 1)
    if not (lap and all(alike(before.shifted(k).inputs, then.shifted(k).inputs) for k in window)):
        return state.but(lap=Lap(before.number, state.but(lap=None)))
    olds, news = as_seen(before, state).by_ink(), as_seen(then, lap.state).by_ink()
    parts = zip(lap.state.particles.by_ink(), news, olds, strict=True)
    inks, leaving = zip(*(_handed_over(*part) for part in parts), strict=True)
    lap = replace(lap, leaving=Particles.stacked(leaving))
    return lap.state.but(particles=Particles.stacked(inks), lap=lap)


def _handed_over(table: Particles, new: Particles, old: Particles) -> tuple[Particles, Particles]:
    """The `table`, which is seen as `new`, in the likeness of `old`; and the rest of `old`."""
    olds, news = (np.flatnonzero(each.mass > each.full_mass / 2) for each in (old, new))
    pairs = paired(old.places().take(olds, axis=0), new.places().take(news, axis=0))
    olds, news = olds[pairs[0]], news[pairs[1]]
    spare = np.delete(np.arange(len(new)), news)
    numbered = old.remapped(olds, np.zeros_like(spare))
    ids, seen, radius = np.empty_like(new.id), new.position.copy(), np.zeros_like(new.radius)
    ids[np.r_[news, spare]] = numbered.id if len(spare) else old.id[olds]
    seen[news], radius[news] = old.position[olds], old.radius[olds]
    seeds = new.seed.copy()
    seeds[news] = old.seed[olds]
    table = table.but(
        seam_seed=seeds,
        unused_ids=numbered.unused_ids,
        id=ids,
        seam_offset=seen - new.position,
        seam_radius=radius - new.radius,
    )
    if old.depth is not None and new.depth is not None:
        depth = np.zeros_like(new.depth)
        depth[news] = old.depth[olds] - new.depth[news]
        table = table.but(seam_depth=depth)
    leaving = old.take(np.delete(np.arange(len(old)), olds))
    leaving = leaving.but(seam_seed=leaving.seed)
    return table, growth.doomed(leaving, np.arange(len(leaving)))


def eased(frame: Frame, state: State, targets: Sequence[Target]) -> Work[State]:
    """After the frame's own step, with less of the old lap's likeness left."""
    lap, particles = state.lap, state.particles
    if not lap or particles.seam_offset is None:
        return state
    left = -frame.number % frame.settings.loop_frames
    if left <= LANDED:
        particles = particles.but(**dict.fromkeys(SEAM), seam_seed=None)
        return state.but(particles=particles, lap=replace(lap, leaving=None))
    kept = f32((left - LANDED) / (left - LANDED + 1)) ** EARLY
    columns = particles.columns()
    particles = particles.but(**{name: columns[name] * kept for name in columns.keys() & SEAM})
    if state.on_mesh and not state.morph and particles.seam_depth is not None:
        particles = mesh_moves.kept_even(frame, replace(state, particles=particles), _set_in(frame))
    elif targets and frame.settings.method == "even":
        particles = yield from particles.work_on_inks(
            lambda ink, part: _kept_even(frame, state, part, targets[ink])
        )
    lap = replace(lap, leaving=_shrunk(lap.leaving))
    share = (left - LANDED) / (_window(frame.settings.loop_frames) - LANDED)
    return state.but(particles=particles, lap=lap, seam_share=share)


def _kept_even(frame: Frame, state: State, particles: Particles, target: Target) -> Work[Particles]:
    home, offset = particles.position, particles.seam_offset
    if not target.density.dots:
        return particles
    mobility = np.minimum(lengths(offset) / f32(NOTICED * target.spacing), 1)
    if frame.settings.flow_speed:
        mobility = np.maximum(mobility, frame.mask_share("flow", home))
    if particles.free_position is not None:  # evening their homes would do such dots no good
        mobility *= lengths(particles.free_position - home) < NOTICED * target.spacing
    mobility *= _set_in(frame)
    if not mobility.any():
        return particles
    tried = particles.but(position=bounced(home + offset, frame.size), drift=np.zeros_like(home))
    lining = lining_for(frame, state.shown, target, state.phase)
    pushed = yield from relax(tried, target, YIELDING, mobility, lining=lining)
    return particles.but(seam_offset=offset + (pushed.position - tried.position))


def _set_in(frame: Frame) -> float:
    loop = frame.settings.loop_frames
    return min((frame.in_lap - loop + _window(loop)) / SOFT_START, 1)


def _shrunk(leaving: Particles | None) -> Particles | None:
    """They coast on meanwhile."""
    if not leaving:
        return None
    later, position = growth.grown(leaving), leaving.position
    later = later.but(radius=leaving.radius * np.sqrt(later.mass / leaving.mass), earlier=position)
    later = later.but(position=position + (position - leaving.earlier))
    return growth.without_the_dead(later)


def _window(loop: int) -> int:
    return min(WINDOW, max(loop // 2, 1))
