"""Which settings can act on a frame. The others outdate nothing, and users are told about them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..settings import SPECS, Settings, is_dust
from .frame_input import FrameInput, InputAt, Region
from .mesh import Solid
from .on_mesh import fitted
from .periodic import why_open


class Need(NamedTuple):
    words: str
    is_met: Callable[[FrameInput], object]
    names: tuple[str, ...]  # the settings and other inputs that do nothing without it
    keyed_by: tuple[str, ...] = ()  # inputs that may meet it on some other frame
    lingers: bool = False  # they still act on frames after the one that met it


def _group(group: str) -> tuple[str, ...]:
    return tuple(name for name, spec in SPECS.items() if spec.group == group)


FREED = Need(
    "a hold below 1, or a mask",
    lambda i: i.settings.hold < 1 or i.mask or i.settings.start != "picture",
    ("gravity", "viscosity", *_group("Liquid")),
    ("hold", "mask"),
)
NEEDS = (
    Need("a burst or a sweep", lambda i: False, ("origin",), ("burst", "sweep", "morph_stagger")),
    Need("a burst", lambda i: i.settings.burst, ("burst_shape", "burst_share"), ("burst",), True),
    Need("forces", lambda i: i.forces, ("forces_on",), ("forces",)),
    Need("relief", lambda i: i.settings.relief, ("relief_picture",), ("relief",)),
    Need("another start", lambda i: i.settings.start != "picture", ("dust_shape",)),
    Need(
        "sweep or morph_stagger",
        lambda i: i.settings.sweep or i.settings.morph_stagger,
        ("sweep_by", "sweep_angle", "sweep_reverse", "sweep_picture"),
        ("sweep", "morph_stagger"),
    ),
    Need(
        "stray_shrink or stray_fade",
        lambda i: i.settings.stray_shrink or i.settings.stray_fade,
        ("stray_distance",),
        ("stray_shrink", "stray_fade"),
    ),
    Need(
        "a move: a hold below 1, a mask, a burst, a morph, forces, obstacles or another start",
        lambda i: i.settings.hold < 1 or i.settings.start != "picture",
        (
            "variation",
            "sweep",
            "scatter_depth",
            "stray_shrink",
            "stray_fade",
            "freed_as",
            "dust_drift",
        ),
        ("hold", "mask", "burst", "morph", "forces", "obstacles", "emitters"),
        True,
    ),
    Need(
        "levels above 0",
        lambda i: i.settings.levels,
        ("crisp_edges", "importance", "focus", "view"),
    ),
    Need("a dot_diameter of 0", lambda i: not i.settings.dot_diameter, ("count",)),
    Need("a focus", lambda i: i.focus, ("focus_radius",), ("focus",)),
    Need("a mask", lambda i: i.mask, ("mask_limits", "mask_invert"), ("mask",)),
    Need(
        "a region as the mask",
        lambda i: isinstance(i.mask, Region | Solid),
        ("mask_softness",),
        ("mask",),
    ),
    Need(
        'gravity, or freed_as="liquid"',
        lambda i: not is_dust(i.settings),
        _group("Liquid"),
        ("gravity", "freed_as"),
    ),
    Need("an emitter", lambda i: i.emitters, _group("Emitter"), ("emitters",)),
    Need("a morph", lambda i: i.showing.destination, _group("Morph"), ("morph",)),
    Need('method="classic"', lambda i: i.settings.method == "classic", _group("Classic")),
    Need(
        'method="even"',
        lambda i: i.settings.method == "even",
        ("texture", "rows", "texture_range", "interlock"),
    ),
    Need("several inks", lambda i: i.settings.inks != "single", ("interlock",)),
    Need(
        'inks="palette"', lambda i: i.settings.inks == "palette", ("palette", "paper", "overprint")
    ),
    Need("rows", lambda i: i.settings.rows, ("rows_along",), ("rows",)),
    Need("a guide", lambda i: i.guide, ("flow_guided",), ("guide",)),
    Need(
        "a curve as the guide", lambda i: isinstance(i.guide, tuple), ("guide_reach",), ("guide",)
    ),
    Need("flow_directed", lambda i: i.settings.flow_directed, ("flow_angle",), ("flow_directed",)),
    FREED,
)


def without_idle_settings(inputs: FrameInput, were_freed: bool) -> FrameInput:
    """With the default for each setting that can't act.

    Dots that `were_freed` on an earlier frame may still be on their way home. So may a loop's.
    """
    if inputs.space:
        inputs = replace(inputs, settings=fitted(inputs.settings))
    may_be_free = were_freed or inputs.settings.loop_frames
    unmet = tuple(
        need.names
        for need in NEEDS
        if not (need.lingers or (need is FREED and may_be_free) or need.is_met(inputs))
    )
    settings = _with_defaults(inputs.settings, unmet)
    return inputs if settings == inputs.settings else replace(inputs, settings=settings)


def notes(input_at: InputAt, given: Collection[str] = ()) -> list[str]:
    """A sentence for each `given` input that acts on no frame, and for a loop that can't close."""
    first = input_at(0)
    found = [
        f"{name} has no effect without {need.words}"
        for need in NEEDS
        if not (need.is_met(first) or any(name in given for name in need.keyed_by))
        for name in need.names
        if name in given
    ]
    loop = first.settings.loop_frames
    return [*found, why] if loop and (why := why_open(first, input_at(loop))) else found


@lru_cache(8)
def _with_defaults(settings: Settings, groups: tuple[tuple[str, ...], ...]) -> Settings:
    usual = {name: getattr(DEFAULTS, name) for names in groups for name in names if name in SPECS}
    idle = {name: value for name, value in usual.items() if getattr(settings, name) != value}
    return replace(settings, **idle) if idle else settings


DEFAULTS = Settings()
