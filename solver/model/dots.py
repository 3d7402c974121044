"""One frame's result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import StippleError
from .spec import Color

Floats = NDArray[np.floating[Any]]  # always float32, which type checkers lose track of in sums
Ints = NDArray[np.int32]
Rows = NDArray[np.integer[Any]]  # indices
Size = tuple[int, int]  # width and height of the canvas, in the picture's pixels

RGB_BITS = 10  # for each channel of a packed colour, red lowest
RGB_MASK = 2**RGB_BITS - 1
RGB_STEPS = 4 * 255  # every 8-bit value falls on a step
CREEP = 0.01  # radii a frame; a slower dot turns from its motion to the contours


def packed(colors: ArrayLike) -> Ints:
    """RGB rows from 0 to 1, as one number each."""
    red, green, blue = np.rint(np.multiply(colors, RGB_STEPS)).astype(np.int32).T
    return red | green << RGB_BITS | blue << 2 * RGB_BITS


class Trail(NamedTuple):
    """The same dots as they were `lag` seconds ago, and at each `step` before that."""

    lag: float
    step: float
    knots: tuple[Dots, ...]


@dataclass(frozen=True, eq=False)
class Dots:
    """The dots of one frame, in order of id. The arrays are read-only: frames share them.

    Velocity and colour are unpacked on demand, which halves the memory of a cached frame.
    """

    size: tuple[int, int]  # the canvas: width and height in the picture's pixels
    position: Floats  # N x 2 pixels: x right, y down, from the top left corner
    earlier: Floats  # the position a frame ago
    fps: float
    radius: Floats  # pixels; the dots' area equals the ink's
    rgb: Ints  # the colour, packed
    id: Ints  # stable, and never reused
    ink: Ints  # index into `inks`; 0 for a single ink
    inks: tuple[Color, ...] = ()  # in printing order; empty for a single ink
    paper: Color = (1.0, 1.0, 1.0)  # what the inks are meant to lie on
    exactness: float = 0.0  # of one ink's tone, from 0 to 1; negative on black paper
    overprint: bool = False  # a palette's inks filter what lies under them
    level: Ints | None = None  # these three come with `levels` or `outline`
    feature_size: Floats | None = None  # pixels
    surface_distance: Floats | None = None  # pixels
    z: Floats | None = None  # `depth`, while any dot is off the plane
    earlier_z: Floats | None = None
    opacity: Floats | None = None  # from 0 to 1, while any dot has faded
    normal: Floats | None = None  # on a mesh, where all vectors are N x 3 and in its units
    mesh_width: float = 0.0  # in those units: the longest side of the first mesh's bounds
    outline: tuple[Floats, ...] = field(default=())  # closed loops of M x 2 pixels; holes included
    bearing: Floats | None = None  # the `direction`, where the solver has set it
    contours: Callable[[Floats], Floats] | None = None  # their direction at any positions
    flowing: bool = False  # all dots move, and their direction is that of their velocity
    trail: Trail | None = None  # this and the rest are for marks: see history.py
    look: tuple[tuple[str, Any], ...] = ()  # keywords with which they are drawn by default
    frame: int = 0
    births: Ints | None = None
    seed: Ints | None = None
    seam_seed: Ints | None = None
    seam_share: float = 0.0

    def __post_init__(self) -> None:
        for array in self.arrays():
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.position)

    @cached_property
    def velocity(self) -> Floats:
        """N x 2 pixels a second."""
        velocity = self.position - self.earlier
        velocity *= np.float32(self.fps)
        velocity.flags.writeable = False
        return velocity

    @cached_property
    def depth(self) -> Floats:
        """N pixels towards the viewer."""
        return np.broadcast_to(np.float32(0), len(self)) if self.z is None else self.z

    @cached_property
    def depth_velocity(self) -> Floats:
        """N pixels a second."""
        earlier = np.float32(0) if self.earlier_z is None else self.earlier_z
        return np.broadcast_to((self.depth - earlier) * np.float32(self.fps), len(self))

    @cached_property
    def color(self) -> Floats:
        """N x 4 RGBA, display-encoded: the picture's colour, or that of the dot's ink."""
        color = np.ones((len(self), 4), np.float32)
        for channel in range(3):
            steps = self.rgb >> channel * RGB_BITS & RGB_MASK
            np.divide(steps, RGB_STEPS, out=color[:, channel], dtype=np.float32)
        if self.opacity is not None:
            color[:, 3] = self.opacity
        color.flags.writeable = False
        return color

    @cached_property
    def direction(self) -> Floats:
        """N x 2 unit vectors: along the rows, or else the motion, or at rest the contours."""
        if self.bearing is not None:
            return self.bearing
        if self.normal is not None:  # along the surface: its motion, or else level
            x, y, z = self.normal.T
            level = np.stack([np.square(z) ** 32 - y, x, 0 * z], axis=1)
            if self.flowing:
                level = self.position - self.earlier + level * (CREEP * self.radius[:, None]) / 10
            level -= self.normal * np.einsum("nk,nk->n", level, self.normal)[:, None]
            return level / np.linalg.norm(level, axis=1, keepdims=True).clip(1e-12)
        way = self.position - self.earlier
        slow = np.flatnonzero(np.hypot(*way.T) <= CREEP * self.radius)
        if len(slow):
            resting = self.contours(self.position[slow]) if self.contours else np.array([1, 0])
            motion = way[slow] / np.maximum(CREEP * self.radius[slow, None], np.float32(1e-12))
            weight = np.maximum(1 - np.hypot(*motion.T), 1e-6)
            weight[(motion * resting).sum(axis=1) < 0] *= -1
            way[slow] = motion + resting * weight[:, None]
        way /= np.hypot(*way.T)[:, None]
        way.flags.writeable = False
        return way

    def require_flat(self, output: str) -> None:
        if self.normal is not None:
            raise StippleError(
                f"Dots on a mesh can't be drawn as {output}: render them, or write USD, CSV or .npz"
            )

    def arrays(self) -> list[NDArray[np.generic]]:
        stored = (*_STORED(self), *self.outline)
        return [array for array in stored if isinstance(array, np.ndarray)]


_STORED = attrgetter(*(each.name for each in fields(Dots)))
