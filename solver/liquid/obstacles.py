"""A frame's obstacles, as walls that move from where they were on the frame before."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..fields.frame import Frame
from ..fields.regions import box_around, segments_of, solid
from ..model.dots import Floats
from ..model.inputs.region import Segments
from ..model.particles import Particles, Shares
from ..numerics.polygons import Box, nearest_points
from .collisions import collided

SKIN = 0.45  # spacings that dots keep from a wall
BAND = 0.025  # widths: the rim in which the dots that an obstacle covers wait
CUT = 0.5  # canvases: an obstacle that moves farther in a frame has jumped, and sweeps nothing
FITS, FITTED = 12, 128  # rounds and points that fit an outline to a last one with other corners


class Walls(NamedTuple):
    first: Segments
    last: Segments
    middles: np.ndarray  # of each segment's obstacle
    outline: Callable[[], Any]  # at the end of the frame; made only if it is needed
    box: Box
    skin: float
    band: float
    bounds: Box  # that dots must stay within
    is_swept: bool  # all came here from where they were, so none has appeared over a dot

    @classmethod
    def of(cls, frame: Frame, spacing: float) -> Walls | None:
        areas, pictures = frame.inputs.obstacles, frame.pictures
        walled = frame.settings.border == "wall"
        if not (now := [part for area in areas if len(part := segments_of(area, pictures))]):
            return None
        earlier, middles = frame.shifted(-1).inputs.obstacles, list(map(_middle, now))
        first = last = np.concatenate(now)
        is_swept = True
        if earlier != areas:
            before = [part for area in earlier if len(part := segments_of(area, pictures))]
            pairs = list(zip(_paired(before, now), now, middles, strict=True))
            parts = [_traced_back(*pair, CUT * max(frame.size)) for pair in pairs]
            first = np.concatenate(parts)
            is_swept = len(before) == len(now) and all(map(operator.is_, parts, before))
        box, (width, height) = box_around(last, pictures, 0), map(float, frame.size)
        bounds = (0.0, 0.0, width, height) if walled else (-math.inf, -math.inf, math.inf, math.inf)
        outline = partial(solid, areas, pictures, walled)
        of_segments = np.repeat(middles, list(map(len, now)), axis=0)
        sizes = SKIN * spacing, BAND * width
        return cls(first, last, of_segments, outline, box, *sizes, bounds, is_swept)

    def during(self, start: float, stop: float) -> Walls:
        """Between those shares of the frame."""
        way = self.last - self.first
        return self._replace(first=self.last - way * (1 - start), last=self.last - way * (1 - stop))

    def stopped(
        self, start: Floats, end: Floats, velocity: Floats, hold: Shares, dt: float
    ) -> tuple[Floats, Floats, bool]:
        """Where dots that head for `end` get to, their velocity, and whether any is wedged."""
        return collided(start, end, velocity, hold, self[:3], self.box, self.bounds, self.skin, dt)

    def beside(self, homes: Floats) -> Floats:
        """Homes that are touched move to the rim. The others keep their very bits."""
        return self.outline().pushed_out(homes, self.skin, self.band)

    def evicted(self, position: Floats) -> Floats:
        """For dots that an obstacle has appeared over, or that were crushed between two."""
        return self.outline().pushed_out(position, 0, self.band)


def cleared(particles: Particles, frame: Frame, spacing: float) -> Particles:
    """On the first frame, no dot is inside an obstacle."""
    if not (walls := Walls.of(frame, spacing)):
        return particles
    was = particles.position if particles.free_position is None else particles.free_position
    if np.array_equal(position := walls.beside(was), was):
        return particles
    if particles.free_position is None:
        particles = particles.but(free_velocity=np.zeros_like(position), hold=1.0)
    return particles.but(free_position=position, earlier=particles.earlier + (position - was))


def _middle(segments: Segments) -> np.ndarray:
    length = np.hypot(*(segments[:, 1] - segments[:, 0]).T)[:, None] + 1e-12
    return (segments.mean(axis=1) * length).sum(axis=0) / length.sum()


def _paired(before: list[Segments], now: list[Segments]) -> list[Segments]:
    """What each obstacle was. If some have come or gone, the nearest are the same ones."""
    if len(before) == len(now):
        return before
    paired, middles = list(now), [list(map(_middle, parts)) for parts in (before, now)]
    apart = np.linalg.norm(np.reshape(middles[0], (-1, 1, 2)) - middles[1], axis=2)
    for _ in range(min(apart.shape)):
        old, new = np.unravel_index(apart.argmin(), apart.shape)
        paired[new], apart[old], apart[:, new] = before[old], np.inf, np.inf
    return paired


def _traced_back(before: Segments, now: Segments, middle: np.ndarray, cut: float) -> Segments:
    """Where the segments of `now` were."""
    if math.hypot(*(back := _middle(before) - middle)) > cut:
        return now
    if before.shape == now.shape and _correspond(before, now):
        return before
    # A spinning glass, metaballs or footage: the nearest rigid motion, then the nearest points.
    before = np.ascontiguousarray(before)
    points = np.ascontiguousarray(now + back).view(complex).ravel()
    for _ in range(FITS):
        some = points[:: len(points) // FITTED + 1].copy()
        nearest, centre = nearest_points(before, some), some.mean()
        turn = (np.conj(some - centre) * (nearest - nearest.mean())).sum()
        points = nearest.mean() + (points - centre) * np.exp(1j * np.angle(turn))
    points, which = np.unique(points, return_inverse=True)
    nearest = nearest_points(before, points)
    # What is far from anything that was there is new, and hasn't flown in from there.
    is_near = abs(nearest - points) < np.ptp(before, axis=(0, 1)).max() / 8
    points = np.where(is_near, nearest, points)[which]
    return points.view(float).reshape(now.shape)


def _correspond(before: Segments, now: Segments) -> bool:
    """Whether the same corners have moved: apart from one turn and zoom, sides change little."""
    old, new = (np.diff(each, axis=1).view(complex).ravel() for each in (before, now))
    turn = (np.conj(old) * new).sum() / ((abs(old) ** 2).sum() + 1e-30)
    is_same = abs(new - old * turn).sum() <= 0.3 * abs(new).sum()
    return bool(is_same and abs(np.angle(turn)) < 2)
