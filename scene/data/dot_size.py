"""The Look's Size that suits a source, so that solid ink still shows its dots."""

from __future__ import annotations

from typing import Any

from ..output.dot_nodes import dots_group
from ..output.nodes import get_input, modifier_with, set_input
from .text_layout import is_text

SOLID = 0.71  # even ink then covers half of the paper


def usual_size(props: Any) -> float:
    is_solid = props.density not in ("IMAGE", "LIGHT") if props.model else is_text(props)
    return SOLID if is_solid else 1.0


def resize_if_usual(obj: Any, size: float) -> None:
    """A size that the user has chosen stays."""
    modifier = modifier_with(obj, dots_group)
    if modifier and round(get_input(modifier, "Size") or 0, 4) in (SOLID, 1):
        set_input(modifier, "Size", size)
