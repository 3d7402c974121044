"""The paths of a morph. Both ends of each path keep moving with their picture's flow."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..backend.jit import f32, prange, read_only, threaded
from ..fields.picture_cache import InkKey
from ..model.dots import Floats, Ints, Rows
from ..model.work import Work
from ..numerics.matching import along_curve, nearest_along_curve, pairing, spread_over
from ..surface.cache import OnMesh

# Shares of the morph's time, counted from a path's end, at which its place is kept. They lie close
# together near that end, where it counts most. More would cost memory and bring little.
KNOTS = np.array([0, 0.1, 0.3, 0.6, 1])
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Ends:
    """Where paths start, or where they stop, and what a dot is like there."""

    position: Floats
    flow: Floats  # N x knots x 2: how far the flow has taken it at each knot but the first
    depth: Floats
    seed: Ints
    level: Ints
    support: Floats
    color: Ints
    surface: Floats  # see `Shape.measures`; it has no columns unless they are wanted
    face: Ints  # on a mesh; otherwise these two have no columns
    weights: Floats

    def take(self, rows: Rows) -> Ends:
        return Ends(*(array.take(rows, axis=0) for array in vars(self).values()))

    def halfway(self) -> Floats:
        return self.position + np.einsum("k,nkc->nc", _weights(0.5), self.flow)


@dataclass(frozen=True, eq=False)
class Paths:
    """One ink's. There is one for each dot that the morph ever has."""

    start: Ends
    stop: Ends
    rank: Ints  # with n dots alive, the paths of a rank below n are in use

    @classmethod
    def between(
        cls, start: Ends, stop: Ends, dying: np.ndarray, most: int, places: Floats, passes: int
    ) -> Work[Paths]:
        """The first paths are those of `start`, which is matched by its `places`, row by row.

        There are at least `most`.
        """
        living, goals = np.flatnonzero(~dying), stop.halfway()
        if start.weights.size or stop.weights.size:
            places, goals = np.c_[places, start.depth], np.c_[goals, stop.depth]
        starts, stops = yield from pairing(places.take(living, axis=0), goals, passes)
        starts = living[starts]
        stop_only = np.delete(np.arange(len(stop.position)), stops)
        start_only = np.delete(np.arange(len(dying)), starts)
        coming = _far_ends(stop, stops, stop_only, start, starts)
        going = _far_ends(start, starts, start_only, stop, stops)
        yield
        rows = np.r_[np.empty(len(dying), np.intp), stop_only]
        rows[starts], rows[start_only] = stops, len(stop.position) + np.arange(len(start_only))
        start, stop = _joined([start, coming]), _joined([stop, going]).take(rows)
        turns = np.r_[np.ones(len(dying), int), np.ones(len(stop_only), int)]
        turns[starts], turns[np.flatnonzero(dying)] = 0, 3
        if len(turns) and (spare := most - int(np.count_nonzero(turns < 3))) > 0:  # the count peaks
            twins, angle = spread_over(start.position, spare), 2.4 * np.arange(spare)
            aside = np.c_[np.cos(angle), np.sin(angle)] * start.support[twins, None] / 4
            start, stop = (_joined([e, _moved(e.take(twins), aside)]) for e in (start, stop))
            turns = np.r_[turns, np.full(spare, 2)]
        seed = np.r_[start.seed[: len(dying)], ~np.arange(len(dying), len(turns), dtype=np.int32)]
        return cls(replace(start, seed=seed), stop, _ranks(start.position, turns))

    def places(self, rows: Ints, along: Floats, time: float) -> tuple[Floats, Floats]:
        """On the paths `rows`, at that share of the morph's time; and each one's span then."""
        position, span = (np.empty((len(rows), 2), np.float32) for _ in range(2))
        start = self.start.position, self.start.flow, _weights(time)
        stop = self.stop.position, self.stop.flow, _weights(1 - time)
        _on_paths(*map(read_only, (rows, along, *start, *stop)), position, span)
        return position, span


@dataclass(frozen=True, eq=False)
class MorphPaths:
    """All that is decided when a morph begins. Rows of `alive` and `areas` are its frames."""

    inks: tuple[Paths, ...]
    alive: Ints  # how many dots of each ink
    areas: np.ndarray  # the dot area at the start and at the stop
    flowed: Floats  # pixels that the flow takes a dot from the nearer end
    pace: float  # of its frames, for each frame at a time scale of 1
    arrival: tuple[InkKey, float, float]  # the picture, its dot area and its peak ink
    on_mesh: OnMesh | None  # on arrival

    @property
    def frames(self) -> int:
        return len(self.alive) - 1


def _far_ends(near: Ends, matched: Rows, spare: Rows, far: Ends, partners: Rows) -> Ends:
    """For the `spare` rows, which have no partner: they travel beside one that has."""
    own = near.take(spare)
    if not (len(matched) and len(spare)):  # to or from blank paper, they stay where they are
        face = np.zeros((len(spare), *far.face.shape[1:]), far.face.dtype)
        weights = np.zeros((len(spare), far.weights.shape[1]), np.float32)
        return replace(own, flow=np.zeros_like(own.flow), face=face, weights=weights)
    places = np.c_[near.position, near.depth] if near.weights.size else near.position
    guides = nearest_along_curve(places.take(matched, axis=0), places.take(spare, axis=0))
    ends = _moved(far.take(partners[guides]), own.position - near.position[matched[guides]])
    return replace(ends, level=own.level)


def _moved(ends: Ends, offset: Floats) -> Ends:
    return replace(ends, position=ends.position + offset.astype(np.float32))


def _joined(parts: list[Ends]) -> Ends:
    if not any(len(part.position) for part in parts[1:]):
        return parts[0]
    return Ends(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _ranks(position: Floats, turns: Rows) -> Ints:
    """By turn, and within a turn so that any first few are spread evenly."""
    rank, done = np.empty(len(turns), np.int32), 0
    order = along_curve(position) if len(turns) else turns
    for turn in range(4):
        rows = order[turns[order] == turn]
        rank[rows[np.argsort(np.arange(len(rows)) * GOLDEN % 1)]] = done + np.arange(len(rows))
        done += len(rows)
    return rank


def _weights(time: float) -> Floats:
    """Of the knots after the first, for a smooth curve through them all."""
    k = min(int(KNOTS.searchsorted(time, "right")), len(KNOTS) - 1) - 1
    span, value = KNOTS[k + 1] - KNOTS[k], np.eye(len(KNOTS))
    t, slope = (time - KNOTS[k]) / span, _SLOPES * span
    ends = value[k] + (value[k + 1] - value[k]) * t * t * (3 - 2 * t)
    return (ends + t * (1 - t) * ((1 - t) * slope[k] - t * slope[k + 1]))[1:].astype(np.float32)


_SLOPES: Any = np.gradient(np.eye(len(KNOTS)), KNOTS, axis=0, edge_order=2)


@threaded
def _on_paths(
    rows: Ints,
    along: Floats,
    start: Floats,
    start_flow: Floats,
    start_weights: Floats,
    stop: Floats,
    stop_flow: Floats,
    stop_weights: Floats,
    position: Floats,
    span: Floats,
) -> None:
    for dot in prange(len(rows)):
        path, share = np.uint32(rows[dot]), along[dot]
        x, y, u, v = start[path, 0], start[path, 1], stop[path, 0], stop[path, 1]
        for k in range(len(KNOTS) - 1):
            x += start_flow[path, k, 0] * start_weights[k]
            y += start_flow[path, k, 1] * start_weights[k]
            u += stop_flow[path, k, 0] * stop_weights[k]
            v += stop_flow[path, k, 1] * stop_weights[k]
        position[dot, 0] = x * (f32(1) - share) + u * share
        position[dot, 1] = y * (f32(1) - share) + v * share
        span[dot, 0], span[dot, 1] = u - x, v - y
