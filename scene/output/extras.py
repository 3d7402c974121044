"""Attributes that only some looks read: chance, age and trails. A plain frame writes none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from bpy.types import Object

from ...files.look.options import MAX_TRAIL, OPTIONS
from ...solver.model.history import knot_step
from .dot_nodes import dots_group
from .nodes import get_input, modifier_with

# So that a look can change after baking, a bake holds them all, unless that would make it huge.
MOST_DOTS_WITH_SPARES = 50_000
SPARE_TRAIL, SPARE_KNOTS = 1.5, 9  # seconds, in about this many steps
BAKED = "flowing_stipple_baked_extras"  # on a stipple: whether ages are baked, and how long a trail


class Extras(NamedTuple):
    chance: bool = False
    age: bool = False
    trail: float = 0.0  # seconds
    knots: int = 0  # fewer than usual, or 0

    def step(self, fps: float) -> int:
        frames = self.trail * fps
        return max(1, round(frames / self.knots)) if self.knots else knot_step(frames)


NO_EXTRAS = Extras()


def wanted_by(obj: Object) -> Extras:
    """Give it the evaluated object, whose inputs follow their keys during a render."""
    modifier = modifier_with(obj, dots_group)
    if modifier is None:
        return NO_EXTRAS

    def option(name: str) -> Any:
        return get_input(modifier, OPTIONS[name].label)

    uneven = any(option(f"uneven_{what}") for what in ("place", "size", "outline"))
    color_by = option("color_by")
    chance, trail = uneven or color_by == "Chance", option("trail") or 0.0
    return Extras(chance, color_by == "Age", trail)


def to_bake(obj: Object, count: int, on_frames: Iterable[Object]) -> Extras:
    """`on_frames` is the object as evaluated on each frame, whatever animates its trail."""
    wanted = wanted_by(obj)
    trails = [wanted.trail, *(wanted_by(each).trail for each in on_frames), 0.0]
    longest_trail = min(max(trails), MAX_TRAIL)
    wanted = wanted._replace(trail=longest_trail)
    if count > MOST_DOTS_WITH_SPARES:
        return wanted
    if not longest_trail:
        return Extras(True, True, SPARE_TRAIL, SPARE_KNOTS)
    return Extras(True, True, longest_trail)


def missing_from_bake(obj: Object) -> str | None:
    """A note, if the look reads more than the bake holds."""
    wanted, (age, trail) = wanted_by(obj), obj.get(BAKED, (False, 0))
    if wanted.trail > trail + 1e-4:
        held = (
            f"only {trail:g} s of the dots' paths" if trail else "no paths, so trails are straight"
        )
        return f"The bake holds {held}. Bake again"
    return "The bake holds no ages. Bake again" if wanted.age and not age else None
