"""Wholly free dots. No home is theirs any more, so they can trade homes and change size."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .adaptive import Shape
from .buds import FRAMES
from .cue import Cue
from .hilbert import curve_order
from .layer import Layer, resized
from .library import Library
from .matching import matched
from .relax import Work, settled
from .seeding import seeded
from .state import State
from .target import Target


def rehomed(library: Library, state: State, cue: Cue) -> Work[State]:
    """With the homes that need the least travel, each for a dot of its own ink and size."""
    assert state.loose
    stipple, layers = state.stipple, []
    for layer, target in zip(
        stipple.layers, library.targets(stipple.shown, stipple.dot_area), strict=True
    ):
        if not (layer.passage or layer.homecoming):
            if state.loose.resized:
                layer = yield from _resettled(layer, target, cue)
            swarm, ids = layer.swarm, layer.swarm.id.copy()
            position = state.loose.position.take(np.searchsorted(state.loose.id, ids), axis=0)
            for level in np.unique(swarm.level):
                rows = np.flatnonzero((swarm.level == level) & (swarm.growth == 0))
                ids[rows[matched(position[rows], swarm.position[rows])]] = swarm.id[rows]
            layer = layer.but(swarm=swarm.but(id=ids))
        layers.append(layer)
    fresh = State.of(replace(stipple, layers=tuple(layers)))
    loose = replace(state.loose, adrift=False, resized=False)
    return replace(state, stipple=fresh.stipple, order=fresh.order, homes=fresh.homes, loose=loose)


def _resettled(layer: Layer, target: Target, cue: Cue) -> Work[Layer]:
    """Homes for the sizes that the dots have now. They split and merge back as they gather."""
    swarm = layer.swarm
    if not len(swarm) or not target.density.dots:
        return layer
    swarm = swarm.take(curve_order(swarm.position, max(target.size), target.density.finest_spacing))
    rng = np.random.default_rng(cue.settings.seed)
    swarm = swarm.but(position=seeded(target.density.ink, target.size, swarm.mass, rng))
    swarm = yield from settled(swarm, target, cue.settings)
    return layer.but(swarm=swarm, refitting=2 * (FRAMES + 1) * cue.settings.levels)


def resampled(library: Library, state: State, cue: Cue, frame: int) -> State:
    """Split and merged by the liquid's own edge."""
    loose, stipple = state.loose, state.stipple
    assert loose
    if stipple.heading or any(layer.homecoming for layer in stipple.layers):
        return state
    seen = state.homes.but(position=loose.position)
    shape = Shape.of_liquid(seen, library.size, stipple.dot_area, cue.settings.levels)
    layers: list[Layer] = []
    positions, velocities, sources = (list[np.ndarray]() for _ in range(3))
    for layer in stipple.layers:
        rows, homes = np.searchsorted(loose.id, layer.swarm.id), layer.swarm
        # A merge averages drift, so velocity rides in it.
        swarm = homes.but(position=loose.position.take(rows, 0), drift=loose.velocity.take(rows, 0))
        layer, change = resized(layer, swarm, shape, library.attention(cue), frame)
        if change:
            swarm, rows, homes = change.swarm, rows[change.origin], homes.take(change.origin)
            layer = layer.but(swarm=swarm.but(position=homes.position, drift=homes.drift))
        layers.append(layer)
        positions.append(swarm.position)
        velocities.append(swarm.drift)
        sources.append(rows)
    fresh = State.of(replace(stipple, layers=tuple(layers)))
    position, velocity, rows = (fresh.by_id(part) for part in (positions, velocities, sources))
    loose = replace(loose, id=fresh.homes.id, position=position, velocity=velocity, resized=True)
    return replace(fresh, loose=loose, rgb=None if state.rgb is None else state.rgb[rows])
