"""Dots that have been wholly free trade homes, so that gathering takes the least travel."""

from __future__ import annotations

import numpy as np

from ..dynamics.turns import mingled, passes_for
from ..fields.frame import Frame
from ..fields.target import Target
from ..model.particles import Particles
from ..model.work import Work
from ..numerics.hilbert import curve_order
from ..numerics.matching import matching
from ..numerics.seeding import seeded
from ..sph.relax import settled
from .resizing import TAKES
from .state import State


def reassigned(frame: Frame, state: State) -> Work[State]:
    particles, resizing = state.particles, state.resizing
    if state.homes_unfit and not state.morph:
        targets, inks = frame.pictures.targets(state.shown, state.dot_area), []
        for part, target in zip(particles.by_ink(), targets, strict=True):
            inks.append((yield from _resettled(part, target, frame)))
        particles, resizing = Particles.stacked(inks), 2 * TAKES * frame.settings.levels
    particles = yield from particles.work_on_inks(lambda ink, part: _traded(part, frame))
    return state.but(particles=particles, resizing=resizing, unheld=False, homes_unfit=False)


def _traded(particles: Particles, frame: Frame) -> Work[Particles]:
    """Among dots of one size."""
    homes, seen = np.arange(len(particles)), mingled(frame, particles.free_position, particles.seed)
    seen, goals = particles.places(seen, particles.free_depth), particles.places()
    for level in np.unique(particles.level):
        rows = np.flatnonzero((particles.level == level) & (particles.growth == 0))
        passes = passes_for(frame, len(rows))
        homes[rows] = rows[(yield from matching(seen[rows], goals[rows], passes))]
    return particles.with_homes(homes)


def _resettled(particles: Particles, target: Target, frame: Frame) -> Work[Particles]:
    """Homes for the sizes that the dots have now. They split and merge back as they gather."""
    if not len(particles) or not target.density.dots:
        return particles
    order = curve_order(particles.position, max(target.size), target.density.finest_spacing)
    position = np.empty_like(particles.position)
    position[order] = seeded(target.density.ink, target.size, particles.mass[order], frame.rng())
    return (yield from settled(particles.but(position=position), target, frame.settings))
