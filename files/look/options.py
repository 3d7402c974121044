"""The look's options, declared once. Node inputs, keywords, flags and the reference derive from
here. None of them re-simulates.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

from ...solver.model.spec import Color, Spec, checked_by, parse_color, setting

AUTO: Any = object()  # the dots' own paper, or black or white ink, whichever shows on it
MAX_DOT_SIZE = 100
MAX_TRAIL = 10  # seconds


@dataclass(frozen=True)
class Look:
    """A label is also the name of the modifier's input, so it must not change."""

    shape: str = setting(
        "auto", "Marks", "Shape", "What each dot is",
        choices={  # stored by position, so new choices go last
            "auto": "Flat discs, drawn in the quickest way",
            "discs": "Flat discs, each an instance",
            "spheres": "Spheres",
            "object": "Copies of an object",
            "points": "Blender's own points. Eevee draws them as diamonds in your own material",
            "dashes": "Strokes with round ends, which join into lines along rows",
        },
    )
    dot_size: float = setting(
        1.0, "Marks", "Size", "At 1 the marks keep the picture's tone",
        limits=(0, MAX_DOT_SIZE), slider=(0, 3),
    )
    contrast: float = setting(
        0.0, "Marks", "Size by Tone", "Above 0 enlarges dots in dark areas; below 0, in light ones",
        limits=(-1, 1),
    )
    dash_length: float = setting(
        3.0, "Marks", "Dash Length", "A dash's length over its width",
        limits=(1, 30), slider=(1, 12)
    )
    turn_to: str = setting(
        "auto", "Marks", "Turn To", "What dashes and objects point along",
        choices={
            "auto": "Rows for dashes, and nothing for objects",
            "rows": "The rows. Without rows, the motion, or at rest the contours",
            "motion": "The way that each dot moves",
            "nothing": "The same angle everywhere",
        },
    )
    angle: float = setting(
        0.0, "Marks", "Angle", "Turns dashes and objects further, anticlockwise",
        limits=(-36_000, 36_000), slider=(-180, 180), unit="degrees",
    )
    keep_tone: bool = setting(
        True, "Marks", "Keep Tone",
        "Scale an object to cover the dot's area. Otherwise its size of 1 is the dot's radius",
    )

    trail: float = setting(
        0.0, "Trails", "Trail", "How much of its past path each dot draws",
        limits=(0, MAX_TRAIL), slider=(0, 3), unit="s",
    )
    trail_taper: float = setting(
        1.0, "Trails", "Taper", "From an even line (0) to one that ends in a point (1)",
        limits=(0, 1),
    )
    trail_weight: float = setting(
        0.0, "Trails", "Weight", "From thin enough to keep the tone (0) to as wide as the dot (1)",
        limits=(0, 1),
    )

    color_by: str = setting(
        "ink", "Color Ramp", "Color By", "What picks each dot's colour from the ramp",
        choices={
            "ink": "No ramp",
            "speed": "From rest (0) to a tenth of the longer side a second (1)",
            "tone": "From the picture's black (0) to its white (1)",
            "depth": "From a quarter of the longer side behind the canvas (0) to as far before (1)",
            "age": "From birth (0) to two seconds (1)",
            "chance": "A number from 0 to 1 that each dot keeps",
        },
    )
    ramp_start: Color = setting((0.1, 0.4, 0.95), "Color Ramp", "Start Color", "The first colour")
    ramp_middle: Color = setting((0.9, 0.2, 0.5), "Color Ramp", "Middle Color", "The one halfway")
    ramp_end: Color = setting((1.0, 0.65, 0.1), "Color Ramp", "End Color", "The last colour")
    ramp_from: float = setting(
        0.0, "Color Ramp", "Start At", "The value at which the ramp starts",
        limits=(-1000, 1000), slider=(0, 2),
    )
    ramp_to: float = setting(
        1.0, "Color Ramp", "End At", "The value at which it ends",
        limits=(-1000, 1000), slider=(0, 2)
    )

    uneven_place: float = setting(
        0.0, "Hand-Made", "Uneven Place", "Moves each dot aside, by up to its radius", limits=(0, 1)
    )
    uneven_size: float = setting(
        0.0, "Hand-Made", "Uneven Size", "Varies the dots' areas, and keeps their sum",
        limits=(0, 1)
    )
    uneven_outline: float = setting(
        0.0, "Hand-Made", "Uneven Outline", "Makes discs and dashes into blots of the same area",
        limits=(0, 1),
    )
    misregister: float = setting(
        0.0, "Hand-Made", "Misregister", "Shifts each of several inks its own way",
        limits=(0, 10), slider=(0, 1), unit="% of the longer side",
    )

    # These have no one input in Blender.
    color: Any = AUTO  # of a single ink; None for the picture's colours
    paper: Any = AUTO
    transparent: bool = False
    object: Any = None  # for shape="object": a polygon's corners, or several polygons; y is down

    def __post_init__(self) -> None:
        for name in OPTIONS:
            object.__setattr__(self, name, checked_by(OPTIONS, name, getattr(self, name)))
        for name in ("color", "paper"):
            if (value := getattr(self, name)) is not None and value is not AUTO:
                object.__setattr__(self, name, parse_color(value))


OPTIONS: dict[str, Spec] = {f.name: f.metadata["spec"] for f in fields(Look) if f.metadata}
KEYWORDS = tuple(f.name for f in fields(Look))


def look_of(*layers: Any) -> Look:
    """From mappings of keywords, the later ones first in rank."""
    given = {name: value for layer in layers for name, value in layer.items()}
    for name in given.keys() - set(KEYWORDS):
        checked_by(OPTIONS, name, None)  # which suggests a name
    return Look(**given)
