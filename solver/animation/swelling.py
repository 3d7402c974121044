"""The factor on each dot's area: for the tone that size carries, and to keep exact tone exact."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..backend.jit import f32, prange, read_only, threaded
from ..backend.workspace import leftovers
from ..fields.frame import Frame
from ..fields.picture_cache import InkKey
from ..model.dots import Floats
from ..model.particles import Particles
from ..sph.advection import COOLING
from .state import State

RESIZING = 0.3  # of the way to its home's size, each frame, for a free dot that is fully held
CORRECTING = 0.6  # of the way to the measured gains, each frame; more would let chance flicker
SELDOM = 4  # frames between measurements, while fine dots flow briskly and so pack the same way


def swollen(frame: Frame, state: State, radius: Floats) -> Floats:
    """The same array while the dots rest, so that Blender needn't write it again."""
    own = state.particles.swell
    if (swell := _at_home(frame, state) if own is None else own) is None:
        return radius
    return frame.pictures.memo.derived("swollen", (radius, swell), lambda: _grown(radius, swell))


def with_gains(frame: Frame, state: State, before: State | None = None) -> State:
    """Measured afresh whenever the homes have moved in their picture."""
    homes, exactness = state.particles, state.shown.response.exactness
    if not exactness or state.morph or state.unheld:
        return state
    if before and before.particles.position is homes.position and before.shown == state.shown:
        return state
    target = frame.pictures.targets(state.shown, state.dot_area)[0]
    if before and target.is_fine and frame.in_lap % SELDOM and _only_flows(before, state):
        return state
    swell = _read(frame, state.shown, state.dot_area, [homes.position], ())
    mass = homes.mass if swell is None else homes.mass * swell
    gains = np.power(target.coverage.gains(homes.position, mass, state.dot_area), exactness)
    if state.gains:
        gains += (1 - CORRECTING) * (state.gains - gains)
    return state.but(gains=tuple(gains.tolist()))


def _only_flows(before: State, state: State) -> bool:
    same = before.shown == state.shown and before.particles.mass is state.particles.mass
    return same and bool(state.gains) and bool(np.all(state.particles.mobility == COOLING))


def reswollen(frame: Frame, state: State) -> Particles:
    """Wholly free dots keep their sizes. They take those of their new homes by degrees."""
    particles, hold = state.particles, frame.settings.hold
    if particles.swell is None:
        is_free = particles.free_position is not None and not hold
        return particles.but(swell=_at_home(frame, state)) if is_free else particles
    if particles.free_position is None:
        return particles.but(swell=None)
    if not hold:
        return particles
    lag = particles.swell - _or_one(_at_home(frame, state))
    return particles.but(swell=particles.swell - lag * f32(RESIZING * hold))


def _at_home(frame: Frame, state: State) -> Floats | None:
    morph, particles = state.morph, state.particles
    keys = (state.shown, morph.arrival[0]) if morph else (state.shown,)
    if not any(key.response.sizes_dots or key.response.exactness for key in keys):
        return None
    parts = particles.by_ink()
    if not morph:
        known = particles.position, frame.pictures.targets(keys[0], state.dot_area), state.gains
        read = frame, keys[0], state.dot_area, [part.position for part in parts], state.gains
        return frame.pictures.memo.derived("swell", known, lambda: _read(*read))
    pairs = list(zip(morph.inks, parts, strict=True))
    starts = [paths.start.position.take(part.path, axis=0) for paths, part in pairs]
    stops = [paths.stop.position.take(part.path, axis=0) for paths, part in pairs]
    start = _or_one(_read(frame, keys[0], float(morph.areas[0, 0]), starts, state.gains))
    stop = _or_one(_read(frame, keys[-1], morph.arrival[1], stops, state.gains))
    return start + (stop - start) * particles.along


def _read(
    frame: Frame, key: InkKey, dot_area: float, places: Sequence[Floats], gains: tuple[float, ...]
) -> Floats | None:
    """At each ink's places."""
    targets, swell = frame.pictures.targets(key, dot_area), None
    if key.response.sizes_dots:
        swell = np.concatenate([t.swell.at(at) for t, at in zip(targets, places, strict=True)])
    if key.response.exactness and gains:
        gain = targets[0].coverage.swell_at(places[0], gains)
        swell = gain if swell is None else swell * gain
    return swell


def _grown(radius: Floats, swell: Floats) -> Floats:
    out = leftovers(radius.shape, np.float32)
    _grow(read_only(radius), read_only(np.broadcast_to(swell, radius.shape)), out)
    return out


@threaded
def _grow(radius: Floats, swell: Floats, out: Floats) -> None:
    for dot in prange(len(out)):
        out[dot] = np.sqrt(swell[dot]) * radius[dot]


def _or_one(swell: Floats | None) -> Floats:
    return f32(1) if swell is None else swell
