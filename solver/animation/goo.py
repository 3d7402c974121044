"""A gooey morph: on the way, the dots are one incompressible liquid that clings together.

A liquid that is drawn up the blurred density of the dots' paths comes to rest in a level set of it:
the one with the area of their ink. Each frame moves them most of the way there.
"""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32
from ..model.dots import Floats, Size
from ..model.particles import Particles
from ..numerics.filters import gaussian
from ..numerics.grids import corner_means, grid_shape, slopes, splat_rows, vectors_at
from ..numerics.multigrid import Poisson
from ..numerics.vectors import bounced, lengths, scaled
from ..sph import free_pressure
from .state import Step

CELL, MOST_CELLS = 1.5, 128**2  # spacings, and on the canvas
REACH = 0.22  # of the ink's side, as a square: the widest blur, which joins the letters of a word
ONSET = 0.5  # of the morph, over which the goo sets in, and lets go
SUDDEN = 20.0  # times as fast as the blur, the surface forms; a faint one would look like dust
FASTEST = 1.5  # canvases a second, at which goo takes a dot off its path or back
HASTY = 0.7  # seconds. In a shorter morph that speed is less, as it adds to the paths' own dash
MEMORY = 0.95  # of how far a dot is off its path, from frame to frame
EVENING_STEPS = 4
ROUNDS, CYCLES = 3, 5
LONGEST = 2.5  # cells that a dot moves in a round


def cling(step: Step, particles: Particles) -> Particles:
    frame, size = step.frame, step.frame.size
    if not (step.aim.state.morph and frame.settings.morph_goo and len(particles)):
        return particles if particles.goo is None else particles.but(goo=None)
    if not frame.inputs.showing.arrives_in:
        return particles.but(goo=None)
    area, paths = step.aim.state.dot_area, particles.position
    ink = particles.mass * f32(area)
    cell = max(CELL * math.sqrt(float(ink.mean())), math.sqrt(size[0] * size[1] / MOST_CELLS))
    shape = grid_shape(size, cell)
    share = ink * f32(shape[0] * shape[1] / (size[0] * size[1]))
    progress = frame.inputs.showing.progress
    onset = _smooth(min(progress, 1 - progress) / ONSET)
    effect = min(SUDDEN * onset, 1)
    blur = REACH * frame.settings.morph_goo * onset * math.sqrt(float(share.sum()))
    wanted, inward = _level_set(splat_rows(paths, share, size, shape), blur, effect)
    inward *= f32(cell)
    # Dots keep near their paths, and nearer as they arrive, so that none is left far from its home.
    left, position = frame.inputs.showing.arrives_in, paths
    if particles.goo is not None:
        position = bounced(paths + particles.goo * f32(min(MEMORY, left / (left + 3))), size)
    for _ in range(ROUNDS):
        position = position + vectors_at(inward, position, size)
        way = _towards(wanted, splat_rows(position, share, size, shape), size)
        position = bounced(position + vectors_at(way, position, size), size)
    crowd = particles.but(position=position)
    position = free_pressure.pressed(crowd, area**0.5, size, onset, EVENING_STEPS)
    most = FASTEST * max(size) / frame.inputs.fps
    most *= min(step.aim.state.morph.frames / (HASTY * frame.inputs.fps), 1)
    before = np.zeros_like(paths) if particles.goo is None else particles.goo
    goo = before + _limited(scaled(position - paths, effect) - before, most)
    goo = bounced(paths + _limited(goo, most * left), size) - paths
    return particles.but(position=paths + goo, goo=goo)


def _limited(vectors: Floats, most: float) -> Floats:
    return scaled(vectors, np.minimum(f32(most) / (lengths(vectors) + f32(1e-9)), 1))


def _smooth(share: float) -> float:
    share = min(share, 1)
    return share * share * (3 - 2 * share)


def _level_set(density: Floats, blur: float, share: float) -> tuple[Floats, Floats]:
    """Solid ink in place of that share of the `density`, and the way into it from outside."""
    smooth = gaussian(density, blur)
    values, count = smooth.ravel(), min(int(density.sum()), density.size - 1)
    level = np.partition(values, -count - 1)[-count - 1]
    slope = slopes(smooth, 1, 1)
    steepness = np.hypot(slope[..., 0], slope[..., 1]) + f32(1e-6)
    outside = ((level - corner_means(smooth)) / steepness - f32(0.3)).clip(0, LONGEST)
    body = ((smooth - level) / (1.5 * corner_means(steepness)[1:-1, 1:-1]) + f32(0.5)).clip(0, 1)
    body *= density.sum() / (body.sum() + f32(1e-9))
    inward = slope * (outside * f32(share) / steepness)[..., None]
    return density + (body - density) * f32(share), inward


def _towards(wanted: Floats, density: Floats, size: Size) -> Floats:
    """The displacement whose flux `k grad p` turns one density into the other, on the corners."""
    rows, columns = density.shape
    k = (wanted + density) / 2 + f32(0.05)
    across = np.pad((k[:, 1:] + k[:, :-1]) / 2, ((0, 0), (1, 1)))
    down = np.pad((k[1:] + k[:-1]) / 2, ((1, 1), (0, 0)))
    potential = Poisson(across, down, k * f32(1e-4)).solve(density - wanted, CYCLES)[1:-1, 1:-1]
    way = slopes(potential, -1, -1)
    way *= (LONGEST / np.maximum(np.hypot(way[..., 0], way[..., 1]), f32(LONGEST)))[..., None]
    return way * f32([size[0] / columns, size[1] / rows])
