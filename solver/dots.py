"""One frame's result."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .settings import Color

Floats = NDArray[np.floating[Any]]  # always float32, which type checkers lose track of in sums
Ints = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Dots:
    """The dots of one frame, in order of id. The arrays are read-only: frames share them."""

    size: tuple[int, int]  # the canvas: width and height in the picture's pixels
    position: Floats  # N x 2 pixels: x right, y down, from the top left corner
    velocity: Floats  # N x 2 pixels a second
    radius: Floats  # pixels; the dots' area equals the ink's
    color: Floats  # N x 4 RGBA, display-encoded: the picture's colour, or that of the dot's ink
    id: Ints  # stable, and never reused
    ink: Ints  # index into `inks`; 0 for a single ink
    inks: tuple[Color, ...] = ()  # in printing order; empty for a single ink
    paper: Color = (1.0, 1.0, 1.0)  # what the inks are meant to lie on
    level: Ints | None = None  # these three come with `levels` or `outline`
    feature_size: Floats | None = None  # pixels
    surface_distance: Floats | None = None  # pixels
    outline: tuple[Floats, ...] = field(default=())  # closed loops of M x 2 pixels; holes included

    def __post_init__(self) -> None:
        for array in self.arrays():
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.position)

    def arrays(self) -> list[NDArray[np.generic]]:
        return [a for a in (*vars(self).values(), *self.outline) if isinstance(a, np.ndarray)]
