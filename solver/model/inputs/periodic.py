"""Whether a loop can close: its input at the end must be that at the start."""

from __future__ import annotations

import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from ..settings import SPECS
from .frame_input import FrameInput, Region
from .mesh import Array, Model
from .picture import Picture

LABELS = {
    "showing": "the picture",
    "forces": "the forces",
    "obstacles": "the obstacles",
    "mask": "the mask",
    "importance": "the importance",
    "guide": "the guide",
    "focus": "the focus",
    "view": "the camera",
    "origin": "the origin",
    "sweep_picture": "the sweep picture",
    "relief_picture": "the relief picture",
}


def why_open(first: FrameInput, last: FrameInput) -> str | None:
    """`last` is the input one whole loop after `first`."""
    if first.settings.start != "picture":
        return "The loop can't close on its first frame, where Start scatters the dots"
    if first.emitters or first.drains:
        return "The loop can't close with an emitter or a drain"
    pairs = [(s.label, *(getattr(i.settings, n) for i in (first, last))) for n, s in SPECS.items()]
    for name, label in LABELS.items():
        pairs.append((label, *(_compared(inputs, name) for inputs in (first, last))))
    if not (differing := [label for label, a, b in pairs if not alike(a, b)]):
        return None
    return (
        f"The loop can't close: {', '.join(differing)} must be the same again "
        f"{first.settings.loop_frames} frames after the start"
    )


def alike(first: Any, second: Any) -> bool:
    """Equal, but for the rounding in a sine or a full turn."""
    is_picture = isinstance(first, Picture) and not isinstance(first, Model)
    if first == second or type(first) is not type(second) or is_picture:
        return bool(first == second)
    if isinstance(first, Array):
        size = max(map(abs, first.gist))
        return bool(np.allclose(first.gist, second.gist, rtol=0, atol=1e-4 * size + 1e-7))
    if isinstance(first, float):
        return math.isclose(first, second, rel_tol=1e-4, abs_tol=1e-3)
    if isinstance(first, Region):
        old, new = first.segments(), second.segments()
        return old.shape == new.shape and np.allclose(old, new, rtol=1e-4, atol=0.01)
    if is_dataclass(first):
        names = (each.name for each in fields(first) if each.compare)
        return all(alike(getattr(first, name), getattr(second, name)) for name in names)
    return isinstance(first, tuple) and len(first) == len(second) and all(map(alike, first, second))


def _compared(inputs: FrameInput, name: str) -> Any:
    if name != "showing":
        return getattr(inputs, name)
    now = inputs.showing.current
    return now.picture, now.placement, now.matte, now.progress
