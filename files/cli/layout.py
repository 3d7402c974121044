"""The command line's canvas, and each picture's place and stay."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from ...solver.model.errors import StippleError
from ...solver.model.inputs.placement import FITS

PLACING = ("fit", "position", "scale")


def add_layout(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("layout (one value for all pictures, or one each)").add_argument
    add("--canvas", metavar="WxH", type=_canvas, help="in pixels (default: the first picture's)")
    add(
        "--fit", metavar="NAME", nargs="+", choices=FITS,
        help="fit (the default) inside the canvas, fill it, or actual pixels",
    )  # fmt: skip
    add(
        "--position", metavar="X,Y", nargs="+", type=_position,
        help="from the centre, in canvas widths; y is down",
    )  # fmt: skip
    add("--scale", metavar="X", nargs="+", type=float, help="multiplies the fitted size")
    add(
        "--stays", metavar="N", nargs="+", type=int,
        help="frames before the dots leave a morph's picture (default: --morph-hold)",
    )  # fmt: skip


def placings(arguments: Namespace) -> list[dict[str, Any]]:
    """The keywords of `Placed`, for each picture."""
    given = {name: _for_each(arguments, name) for name in PLACING if getattr(arguments, name)}
    return [
        {name: values[index] for name, values in given.items()}
        for index in range(len(arguments.pictures))
    ]


def stays(arguments: Namespace, arrivals: list[int]) -> dict[int, int]:
    if not arguments.stays:
        return {}
    if len(arrivals) == 1:
        raise StippleError("--stays is for a morph: give several pictures")
    return dict(zip(arrivals, _for_each(arguments, "stays"), strict=True))


def _for_each(arguments: Namespace, name: str) -> list[Any]:
    values, count = getattr(arguments, name), len(arguments.pictures)
    if len(values) not in (1, count):
        raise StippleError(f"--{name} needs one value, or one for each picture, not {len(values)}")
    return values * (count // len(values))


def _canvas(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d+)x(\d+)", text)):
        raise ArgumentTypeError(f"a canvas is written like 1920x1080, not {text}")
    return int(sides[1]), int(sides[2])


def _position(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError as error:
        raise ArgumentTypeError(f"a position is written like 0.2,-0.1, not {text}") from error
    return x, y
