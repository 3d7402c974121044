"""Everything that one frame's step reads. Equal inputs give equal dots.

Positions and lengths are in the picture's pixels, like the dots: x right, y down, and z towards
the viewer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..errors import StippleError
from ..settings import Settings
from .force import Force
from .mesh import Solid, Space
from .picture import Picture
from .placement import FITTED, Placement
from .region import Point as Point
from .region import Region as Region
from .region import as_points

Area = Region | Picture  # a picture is stretched over the canvas, and white is inside


@dataclass(frozen=True)
class Curve:
    """A line through points, in the order of travel. A `closed` one returns to its start."""

    points: tuple[Point, ...]
    closed: bool = False

    def __post_init__(self) -> None:
        points = as_points(self.points)
        if len(set(points)) < 2:
            raise StippleError("A curve needs at least two different points, each an x and a y")
        if not all(abs(x) + abs(y) < 1e12 for x, y in points):
            raise StippleError("A curve's points must be finite")
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "closed", bool(self.closed))


Guide = Picture | tuple[Curve, ...]  # a picture is stretched over the canvas


@dataclass(frozen=True)
class Showing:
    """The pictures of one frame, and their places on the canvas."""

    picture: Picture
    destination: Showing | None = None  # where a morph is heading, as it looks on this frame
    progress: float = 0.0  # of that morph: above 0, and 1 on the arrival frame
    arrives_in: int = 0  # frames
    matte: Picture | None = None  # dots go only where it is white
    references: tuple[Showing, ...] = ()  # of footage: `count` is the inkiest one's worth
    more_references: tuple[Showing, ...] = ()  # read only if those are nearly blank
    may_be_blank: bool = False  # other frames show other pictures
    # One for each picture passed since the last frame. Its floats are each pixel's way to the next
    # picture, x and y, and its depth. It loads as an empty array if they turn out to be unknown.
    motion: tuple[Picture, ...] = ()
    placement: Placement = FITTED
    canvas: tuple[int, int] | None = None  # read on frame 0; by default its picture's size

    @property
    def current(self) -> Showing:
        """The picture that the dots are in, or during a morph the one that they have left."""
        return self.destination if self.destination and not self.arrives_in else self


@dataclass(frozen=True)
class FrameInput:
    settings: Settings
    showing: Showing
    fps: float = 24.0
    forces: tuple[Force, ...] = ()
    obstacles: tuple[Area, ...] = ()
    mask: Area | Solid | None = None
    importance: Picture | None = None  # stretched over the canvas; finer dots where it is white
    focus: Point | None = None  # finer dots around it
    view: Region | None = None  # coarser dots outside it
    origin: Point | None = None  # of bursts and sweeps; by default the canvas's centre
    sweep_picture: Picture | None = None  # stretched like a mask, as is the next
    relief_picture: Picture | None = None
    guide: Guide | None = None  # for the flow and the rows
    space: Space | None = None  # if any source is a mesh
    emitters: tuple[Area, ...] = ()
    drains: tuple[Area, ...] = ()

    @property
    def seconds(self) -> float:
        """Of simulated time, from the last frame to this one."""
        return self.settings.time_scale / self.fps


InputAt = Callable[[int], FrameInput]
