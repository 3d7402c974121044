"""All that one frame hands to the next, and what a stage of the pipeline is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..dynamics.gather import Level
from ..fields.frame import Frame
from ..fields.picture_cache import InkKey
from ..fields.target import Target
from ..model.dots import Floats
from ..model.inputs.region import Point
from ..model.particles import Particles, changed
from ..population.growth import Nursery
from ..sph.relax import Advection
from ..surface.cache import OnMesh
from ..surface.target import SurfaceTarget
from .morph_paths import MorphPaths
from .tracking import Change, Tracking


@dataclass(frozen=True, eq=False)
class State:
    particles: Particles
    shown: InkKey  # what their homes show; in a morph, the picture being left
    dot_area: float  # the ink that a mass of 1 is worth, in square pixels
    counts: tuple[int, ...]  # of the last frames, whose births and deaths are still under way
    peak_ink: float = 0.0  # what the count stands for, if footage has outgrown its references
    fade: float = 1.0  # the dot area, over what it would be but for a fade
    gains: tuple[float, ...] = ()  # that keep exact tone exact; see `Coverage`
    phase: float = 0.0  # of the flow's evolution, in cycles
    resizing: int = 0  # frames for which splits and merges may go on, even if nothing moves
    burst_frame: int = 0  # on which the last burst began, so that no two are alike
    hold: Level = Level()
    unheld: bool = False  # the dots are wholly free, so any home would do for any dot
    homes_unfit: bool = False  # they have split and merged meanwhile
    births: Any = None  # see `history.with_births`
    seam_share: float = 0.0  # how much of the old lap's chances is left
    ride: tuple[Point, Point] = (0, 0), (0, 0)  # pixels from their homes, a frame ago and now
    tracking: Tracking | None = None
    on_mesh: OnMesh | None = None
    morph: MorphPaths | None = None
    morph_time: tuple[float, float] = 0, 0  # its frames that had passed, and that now have
    lap: Lap | None = None

    def but(self, **changes: Any) -> State:
        return changed(self, changes)

    def arrays(self) -> list[np.ndarray]:
        found, parts = [], list[Any]([self])
        for part in parts:
            if part is None:
                continue
            if isinstance(part, np.ndarray):
                found.append(part)
            elif type(part) is tuple:
                parts += part
            elif hasattr(part, "__dataclass_fields__"):
                parts += vars(part).values()
        return found


@dataclass(frozen=True, eq=False)
class Lap:
    """How a loop last came up to its seam."""

    frame: int
    state: State  # on that frame
    leaving: Particles | None = None  # as shown: dots that this lap has too many


class Aim(NamedTuple):
    """What a frame's pictures ask of the particles."""

    state: State  # with the last frame's particles
    targets: Sequence[Target] = ()  # for each ink; a morph has none
    change: Change | None = None  # None while there is nothing to follow
    cut_to: Sequence[Particles] = ()  # for each ink, at a cut
    recount: float = 1.0  # the count, over the last frame's
    parting: float = 1.0  # scales the masses, at the end of a fade
    surface: SurfaceTarget | None = None  # on a mesh, in place of the `targets`
    changed: Floats | None = None  # 1 for each of its cells whose ink has just changed


@dataclass
class Step:
    """One ink's part in a frame."""

    frame: Frame
    aim: Aim
    ink: int
    target: Target | None
    advection: Advection | None

    @cached_property
    def nursery(self) -> Nursery:
        return Nursery(self.frame.size, self.aim.state.dot_area, self.frame.rng(self.ink))
