"""Which settings apply where there is a mesh. A new one doesn't, until it is named here."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..errors import StippleError
from ..settings import SPECS, Settings

APPLY = {
    *("count", "flow_speed", "texture", "seed"),
    *("invert", "black_point", "white_point", "gamma", "ink_from"),
    *("swirl_size", "flow_evolution", "flow_contour", "loop_frames", "rows", "rows_along"),
    *("hold", "gather_time", "gravity", "start", "dust_shape", "dust_drift", "forces_on"),
    *("burst", "burst_shape", "burst_share", "scatter_depth"),
    *("stray_shrink", "stray_fade", "stray_distance"),
    *(name for name, spec in SPECS.items() if spec.group in ("Guide", "Moves", "Mask", "Morph")),
} - {"morph_goo"}
INPUTS = {"forces", "guide", "mask", "morph", "origin", "sweep_picture"}
# Others act as their defaults, but for these.
FIXED: dict[str, Any] = {"border": "open", "freed_as": "dust", "tone_response": "open"}


def unfit(given: Collection[str], values: Mapping[str, Any]) -> list[str]:
    """Those of the `given` settings and other inputs that don't apply."""
    as_fixed = {name for name, value in FIXED.items() if values.get(name) == value}
    return sorted(set(given) - APPLY - INPUTS - as_fixed)


def refuse_unfit(given: Collection[str], values: Mapping[str, Any]) -> None:
    if names := unfit(given, values):
        raise StippleError(f"{', '.join(names)} can't be used on a mesh")


@lru_cache(8)
def fitted(settings: Settings) -> Settings:
    if settings.sweep_by == "tone" and (settings.sweep or settings.morph_stagger):
        raise StippleError("A sweep by tone can't be used on a mesh: choose another order")
    usual = {name: spec.default for name, spec in SPECS.items() if name not in APPLY}
    return replace(settings, **usual | FIXED)
