"""A force field. Positions and lengths are in pixels: x right, y down, z towards the viewer."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real

from ..errors import StippleError

FORCE_KINDS = ("force", "wind", "vortex", "turbulence", "drag")
SHAPES = ("point", "line", "plane")
FALLOFFS = ("sphere", "tube", "cone")
Z_DIRECTIONS = ("both", "positive", "negative")

MOST_DRAG = 2.0  # Blender's particles feel no more, linear or quadratic, whatever the noise
_CHOICES = {"shape": SHAPES, "falloff": FALLOFFS, "z_direction": Z_DIRECTIONS}
_NUMBERS = (
    "strength", "power", "min_distance", "radial_power", "radial_min", "distance_power", "flow",
    "quadratic_drag", "noise", "influence",
)  # fmt: skip
_REACHES = ("falloff_length", "size", "max_distance", "radial_max")  # these may be infinite


@dataclass(frozen=True)
class Force:
    """A force field, which fades as `(1 + (distance - min_distance) / falloff_length) ** -power`.

    "force" pushes away from `position` and "wind" along `axis`. "vortex" turns about `axis`,
    anticlockwise on screen by default. "turbulence" stirs in eddies of `size`. `strength` is in
    pixels a second squared, or for "drag" the rate a second at which dots lose speed.

    The keywords give the rest of Blender's fields, with `falloff_length` as the scene's unit:

    shape: distance is from the "point", the "line" along the axis, or the "plane" across it.
        A "force" pushes away from that shape.
    falloff: "sphere" fades with that distance. "tube" and "cone" fade along the axis instead, and
        away from it by `radial_power`, `radial_min` and `radial_max`: pixels, or a cone's degrees.
    z_direction: acts on "both" sides, or on the axis's "positive" or "negative" one.
    distance_power: multiplies the strength by `(distance / falloff_length) ** distance_power`.
        Gravitation is -2, and Blender's vortices are 1.
    spiral: a vortex also pulls inward, and drags at a rate of 1 wherever it reaches.
    flow: a further rate of drag, which fades with the field.
    quadratic_drag: a rate of drag for each `falloff_length` a second of speed.
    noise: varies the strength from dot to dot and frame to frame, by up to this much.
    noise_seed: picks that variation, as `seed` picks the eddies.
    anchor: where the eddies are pinned, if they aren't to move with `position`.
    influence: multiplies the falloff. At 0 the field is off.
    stretch: the canvas's scale along x, y and z, as the field sees it. Negative mirrors it.
    """

    kind: str
    strength: float
    position: tuple[float, ...] = (0.0, 0.0, 0.0)
    axis: tuple[float, ...] = (0.0, 0.0, 1.0)
    power: float = 0.0
    falloff_length: float = 100.0
    min_distance: float = 0.0
    max_distance: float = math.inf
    size: float = 100.0
    seed: int = 0
    _: KW_ONLY
    shape: str = "point"
    falloff: str = "sphere"
    z_direction: str = "both"
    radial_power: float = 0.0
    radial_min: float = 0.0
    radial_max: float = math.inf
    distance_power: float = 0.0
    spiral: bool = False
    flow: float = 0.0
    quadratic_drag: float = 0.0
    noise: float = 0.0
    noise_seed: int = 0
    anchor: tuple[float, ...] | None = None
    influence: float = 1.0
    stretch: tuple[float, ...] = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        if self.kind not in FORCE_KINDS:
            raise StippleError(f"A force is one of {', '.join(FORCE_KINDS)}, not {self.kind!r}")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise StippleError(
                    f"A force's {name} is one of {', '.join(choices)}, not {value!r}"
                )
        for name, z in (("position", 0.0), ("axis", 0.0), ("anchor", 0.0), ("stretch", 1.0)):
            if name != "anchor" or self.anchor is not None:
                object.__setattr__(self, name, _vector(getattr(self, name), z, name))
        for name in (*_NUMBERS, *_REACHES):
            if not isinstance(value := getattr(self, name), Real):
                raise StippleError(f"A force's {name} must be a number, not {value!r}")
            if name in _NUMBERS and not math.isfinite(value):
                raise StippleError(f"A force's {name} must be finite, not {value}")
        if not (self.falloff_length > 0 and self.size > 0 and self.max_distance >= 0):
            raise StippleError("A force's falloff_length, size and max_distance must be positive")
        if not (self.radial_max >= 0 and self.noise >= 0 and self.influence >= 0):
            raise StippleError("A force's radial_max, noise and influence can't be negative")
        if not all(self.stretch):
            raise StippleError("A force's stretch can't be 0")
        if self.spiral and self.kind != "vortex":
            raise StippleError(f"Only a vortex can spiral, not a {self.kind} field")
        radial = self.radial_power, self.radial_min, self.radial_max
        if self.falloff == "sphere" and radial != (0, 0, math.inf):
            raise StippleError('A radial falloff needs falloff="tube" or "cone"')

    @property
    def pushes(self) -> bool:
        """Whether it can move a dot that is at rest."""
        return bool(self.kind != "drag" and (self.strength or self.noise) and self.influence)


def _vector(values: tuple[float, ...], z: float, name: str) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, values))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) not in (2, 3) or not all(map(math.isfinite, numbers)):
        raise StippleError(f"A force's {name} must be finite, and two or three numbers: {values}")
    return (*numbers, z)[:3]
