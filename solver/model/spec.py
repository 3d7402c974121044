"""How a setting is declared, and how a value is checked against that."""

from __future__ import annotations

import difflib
import math
import numbers
import re
import struct
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from .errors import StippleError

MAX_INKS = 6

Color = tuple[float, float, float]  # display-encoded sRGB, from 0 to 1


@dataclass(frozen=True)
class Spec:
    """How one setting is shown and checked. Its type is that of its default."""

    default: Any
    group: str
    label: str
    help: str
    limits: tuple[float, float] | None = None
    slider: tuple[float, float] | None = None  # the useful range, where the limits are wider
    unit: str = ""
    choices: Mapping[str, str] | None = None  # value: help
    keyable: bool = True
    in_format_1: Any = None  # how files from before it existed behave, if not as its default


def setting(default: Any, group: str, label: str, help: str, **more: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(default, group, label, help, **more)})


def checked_by(specs: Mapping[str, Spec], name: str, value: Any) -> Any:
    """The value in its one stored form, or an error that says what is allowed."""
    spec = specs.get(name)
    if spec is None:
        hint = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, specs, 1))
        raise StippleError(f"There is no setting called {name}.{hint}")
    if value is spec.default:
        return _as_float32(value) if isinstance(value, float) else value
    if spec.choices:
        if not isinstance(value, str) or value not in spec.choices:
            raise StippleError(f"{name} must be one of {', '.join(spec.choices)}, not {value!r}")
        return value
    if name == "palette":
        if (
            isinstance(value, str)
            or not isinstance(value, Collection)
            or not 2 <= len(value) <= MAX_INKS
        ):
            raise StippleError(f"palette must be a list of 2 to {MAX_INKS} colours")
        return tuple(parse_color(color) for color in value)
    if isinstance(spec.default, tuple):
        return parse_color(value)
    if spec.limits is None:
        if not isinstance(value, Hashable) or value not in (True, False):
            raise StippleError(f"{name} must be True or False, not {value!r}")
        return bool(value)
    return _checked_number(name, value, *spec.limits, whole=isinstance(spec.default, int))


def _checked_number(name: str, value: Any, low: float, high: float, whole: bool) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if whole and low <= number <= high and number.is_integer():
            return int(number)
        if not whole and _as_float32(low) <= _as_float32(number) <= _as_float32(high):
            return _as_float32(number)
    kind = "a whole number" if whole else "a number"
    raise StippleError(f"{name} must be {kind} from {low:,} to {high:,}, not {value!r}")


@lru_cache(1024)
def _as_float32(value: float) -> float:
    """Blender stores float32, so rounding here makes it agree with Python to the bit."""
    return struct.unpack("f", struct.pack("f", value))[0] if abs(value) < 1e38 else math.nan


def hex_color(color: Color) -> str:
    return "#" + bytes(round(255 * part) for part in color).hex()


def parse_color(value: Any) -> Color:
    """A colour from "#rrggbb" or from three numbers between 0 and 1."""
    if isinstance(value, str):
        digits = re.fullmatch(r"#?([0-9a-fA-F]{6})", value)
        parts = [byte / 255 for byte in bytes.fromhex(digits[1])] if digits else []
    else:
        parts = list(value) if hasattr(value, "__len__") else []
    if len(parts) != 3:
        raise StippleError(f'A colour is "#rrggbb" or three numbers from 0 to 1, not {value!r}')
    red, green, blue = (_checked_number("A colour's part", p, 0, 1, whole=False) for p in parts)
    return red, green, blue
