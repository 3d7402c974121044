"""Keeps the dots of different inks apart.

Steps of pressure on each ink alone take turns with steps on all dots against the sum of the inks.
The first keep each ink's tone, and the second fit it into the others' gaps.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..fields.target import Target
from ..model.particles import Particles, Shares
from ..model.work import Work
from ..numerics.vectors import cells_of
from .pressure import Gains
from .relax import relax
from .rows import Lining

TOGETHER = Gains(near=0.12, far=0.0, momentum=0.25)  # at more momentum, flowing dots would shiver
FLOWING_STEPS, SETTLING_STEPS = 5, 9
ALONE = [Gains(near=0.13, far=1.2, momentum=0.67)] * 4
SETTLING_TURNS = 12


def interlocked(
    particles: Particles,
    targets: Sequence[Target],
    joint: Target,
    mobility: Shares = 1.0,
    steps: int = FLOWING_STEPS,
    lining: Lining | None = None,
) -> Work[Particles]:
    """After one turn of all dots together. None is pushed off its own ink."""
    if not (joint.density.dots and np.any(mobility)):
        return particles
    at_rest = particles.but(drift=np.zeros_like(particles.drift))
    relaxed = yield from relax(at_rest, joint, [TOGETHER] * steps, mobility, lining=lining)
    pushed = particles.but(position=relaxed.position)
    for target, old, new in zip(targets, particles.by_ink(), pushed.by_ink(), strict=True):
        ink = target.density.ink
        off = np.flatnonzero(ink.take(cells_of(new.position, target.size, ink.shape)) <= 0)
        new.position[off] = old.position[off]
    return pushed


def settled_together(
    particles: Particles, targets: Sequence[Target], joint: Target, lining: Lining | None = None
) -> Work[Particles]:
    """Inks that have each settled alone."""
    for _ in range(SETTLING_TURNS):
        particles = yield from particles.work_on_inks(
            lambda ink, part: relax(part, targets[ink], ALONE, lining=lining)
        )
        particles = yield from interlocked(
            particles, targets, joint, steps=SETTLING_STEPS, lining=lining
        )
    return particles.but(drift=np.zeros_like(particles.drift))
