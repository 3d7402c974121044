"""The arguments of `Simulation`, checked, and each in the form that a frame's input takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from ..solver.model.errors import StippleError
from ..solver.model.inputs.frame_input import Area, Curve, Region
from ..solver.model.inputs.picture import Picture
from ..solver.model.inputs.sources import Clip
from ..solver.model.settings import SPECS, checked
from .keyframes import is_animated, track
from .look.options import KEYWORDS
from .read.footage import Footage, opened
from .read.pictures import as_picture, fine_enough


def feed_of(name: str, value: Any, fps: float, count: int) -> Any:
    """A picture, footage, keys or a function of the frame, as `Sources` takes it."""

    def check(item: Any, keep: bool = False) -> Any:
        if name == "guide" and isinstance(item, Curve | list | tuple):
            items = (item,) if isinstance(item, Curve) else item
            return several(Curve, items) or None
        as_it_is = item is None or (name == "mask" and isinstance(item, Region))
        return item if as_it_is else fine_enough(as_picture(item, keep), count)

    def called(frame: int) -> Any:
        """Asks again for the pixels, as a timeline holds the input of every frame."""
        item = check(value(frame))
        if not isinstance(item, Picture):
            return item
        return replace(item, load=lambda: check(value(frame)).load())

    if isinstance(value, str | PathLike):
        value = opened(value)
    if isinstance(value, Footage):
        return Clip(value.retimed(fps), value.length(fps), partial(value.motion_at, fps=fps))
    if isinstance(value, Mapping):
        return Clip(track(name, value, check), int(max(value)) + 1)
    return Clip(called) if callable(value) else check(value, keep=True)


def setting_track(name: str, value: Any) -> Callable[[int], Any]:
    if name in KEYWORDS and name not in SPECS:
        raise StippleError(f"{name} is part of the look: give it when you draw or write the dots")
    if name in SPECS and is_animated(value) and not SPECS[name].keyable:
        raise StippleError(f"{name} can't be animated: give it one value")
    return track(name, value, partial(checked, name))


def areas_track(name: str, value: Any, fps: float) -> Callable[[int], tuple[Area, ...]]:
    """Regions, pictures and footage, or one of them."""
    items_at = track(name, value, _areas)
    return lambda frame: tuple(
        item.retimed(fps)(frame) if isinstance(item, Footage) else item for item in items_at(frame)
    )


def _areas(value: Any) -> tuple[Area | Footage, ...]:
    is_one = isinstance(value, str | np.ndarray) or not isinstance(value, Iterable)
    items = () if value is None else (value,) if is_one else tuple(value)
    for item in items:
        if isinstance(item, Real | tuple | list):
            raise StippleError(f"Expected a Region or a picture, not {item!r}")
    return tuple(item if isinstance(item, Region) else opened(item) for item in items)


def several(kind: type, value: Any) -> tuple[Any, ...]:
    items = tuple(value) if isinstance(value, Iterable) else () if value is None else (value,)
    for item in items:
        if not isinstance(item, kind):
            raise StippleError(f"Expected a {kind.__name__}, not {item!r}")
    return items


def point(name: str, value: Any, on_mesh: bool = False) -> tuple[float, ...] | None:
    if value is None:
        return None
    parts = tuple(value) if isinstance(value, Iterable) else ()
    if len(parts) != 2 + on_mesh or not all(
        isinstance(p, Real) and math.isfinite(p) for p in parts
    ):
        form = "an x, a y and a z on a mesh" if on_mesh else "an x and a y in pixels"
        raise StippleError(f"{name} must be {form}, not {value!r}")
    return tuple(map(float, parts))


def region(name: str, value: Any) -> Region | None:
    if not (value is None or isinstance(value, Region)):
        raise StippleError(f"{name} must be a Region, not {value!r}")
    return value
