"""An area of the canvas, of any outline: an obstacle, a mask, an emitter or a view."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import StippleError

Point = tuple[float, float]
Segments = NDArray[np.float64]  # N x 2 ends x 2. What they wind around is inside

FARTHEST = 1e12  # pixels
GRAIN = 256  # steps to a pixel in a traced outline, whose last bits processors wouldn't share


@dataclass(frozen=True)
class Region:
    """A polygon, convex or not, by its corners in either order of travel, and its holes'."""

    corners: tuple[Point, ...]
    holes: tuple[tuple[Point, ...], ...] = ()
    traced: bytes = field(default=b"", repr=False)  # the true outline, which `corners` only bound

    def __post_init__(self) -> None:
        object.__setattr__(self, "corners", _checked(self.corners))
        holes = self.holes if isinstance(self.holes, Iterable) else [self.holes]
        object.__setattr__(self, "holes", tuple(map(_checked, holes)))

    @classmethod
    def disc(cls, x: float, y: float, radius: float) -> Region:
        angles = (math.tau * k / 32 for k in range(32))
        return cls(tuple((x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles))

    @classmethod
    def box(cls, left: float, top: float, right: float, bottom: float) -> Region:
        return cls(((left, top), (right, top), (right, bottom), (left, bottom)))

    @classmethod
    def of_segments(cls, segments: Segments, bounds: Region | None = None) -> Region:
        """A line that is there in both directions is a wall without thickness."""
        segments = (segments * GRAIN).round() / GRAIN + 0.0
        bounds = bounds or cls.box(*segments.min(axis=(0, 1)), *segments.max(axis=(0, 1)))
        return cls(bounds.corners, traced=_wound(segments, 1).astype(np.float32).tobytes())

    def segments(self) -> Segments:
        """All regions wind the same way, so those that overlap add up."""
        if self.traced:
            segments = np.frombuffer(self.traced, np.float32).reshape(-1, 2, 2).astype(float)
        else:
            holes = (_wound(loop_segments(hole), -1) for hole in self.holes)
            segments = np.concatenate([_wound(loop_segments(self.corners), 1), *holes])
        return segments.clip(-FARTHEST, FARTHEST)


def loop_segments(corners: Any) -> Segments:
    points = np.array(corners, float).clip(-FARTHEST, FARTHEST)
    return np.stack([points, np.roll(points, -1, axis=0)], axis=1)


def twice_area(segments: Segments) -> float:
    (x0, y0), (x1, y1) = segments.transpose(1, 2, 0)
    return float((x0 * y1 - x1 * y0).sum())


def _wound(segments: Segments, sign: int) -> Segments:
    return segments[:, ::-1] if twice_area(segments) * sign < -1e-3 else segments


def as_points(pairs: Any) -> tuple[Point, ...]:
    """Empty unless each is an x and a y."""
    try:
        return tuple((float(x), float(y)) for x, y in pairs)
    except (TypeError, ValueError):
        return ()


def _checked(corners: Any) -> tuple[Point, ...]:
    points = as_points(corners)
    if len(points) < 3:
        raise StippleError("A region or hole needs at least three corners, each an x and a y")
    for point in points:
        if not all(map(math.isfinite, point)):
            raise StippleError(f"A region's corner must be finite, not {point}")
    return points
