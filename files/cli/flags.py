"""The command line's arguments. Those of the settings derive from their declaration."""

from __future__ import annotations

import argparse
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from ...solver.model.errors import StippleError
from ...solver.model.settings import SPECS
from ...solver.model.spec import Spec, checked_by, hex_color
from ..look import presets
from ..look.options import OPTIONS
from .layout import add_layout

EXAMPLES = """examples:
  flowing-stipple portrait.png --count 20000 -o portrait.svg
  flowing-stipple portrait.png --loop-frames 96 -o loop.mp4 -o loop.gif
  flowing-stipple logo.png --hold 24:1,36:0 --frames 72 -o pour.mp4
  flowing-stipple a.png b.png c.png --arrivals 0 48 120 -o morph.mp4
  flowing-stipple clip.mov --inks cmyk -o 'frame_####.png'
  flowing-stipple scan.jpg --auto-levels --width-mm 420 --pen-mm 0.5 -o plot.svg

A number or choice marked * also takes keys, as FRAME:VALUE,FRAME:VALUE."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # As from Python 3.14, so that keys such as -5:1 and numbers such as -1e-3 are values.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def parser() -> argparse.ArgumentParser:
    result = Parser(
        prog="flowing-stipple",
        usage="%(prog)s PICTURE [PICTURE ...] -o OUT [options]",
        description="Turn a picture into dots that flow like a fluid.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_files_and_time(result)
    add_layout(result)
    _add_look(result)
    groups: dict[str, Any] = {}
    for name, spec in SPECS.items():
        if spec.group not in groups:
            groups[spec.group] = result.add_argument_group(spec.group.lower())
        groups[spec.group].add_argument(
            flag_of(name), default=argparse.SUPPRESS, help=_help(spec), **_form(name, spec)
        )
    return result


def _add_files_and_time(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "pictures", metavar="PICTURE", nargs="+", type=Path,
        help="a picture, a video, or a sequence such as shot_####.png; several make a morph",
    )  # fmt: skip
    add(
        "-o", "--output", metavar="OUT", action="append", required=True, type=Path,
        help="one frame: .svg .png .npz .csv, or every frame with #### in the name; "
        "animated: .gif .mp4 .usdc .usda .usd .blend. May be repeated",
    )  # fmt: skip
    add("-q", "--quiet", action="store_true", help="print no progress and no hints")
    add("--auto-levels", action="store_true", help="set black and white points that clear noise")
    add("--matte", metavar="FILE", type=Path, help="dots go only where this is white")
    add("--mask", metavar="FILE", type=Path, help="where the hold or the flow acts")
    add("--importance", metavar="FILE", type=Path, help="with --levels: finer where white")
    add("--guide", metavar="FILE", type=Path, help="a flow map or grey strokes, for flow and rows")
    add("--sweep-picture", metavar="FILE", type=Path, help="dots go first where it is black")
    add("--relief-picture", metavar="FILE", type=Path, help="with --relief: higher where white")
    add("--origin", metavar=("X", "Y"), type=float, nargs=2, help="of bursts and sweeps, in pixels")
    add("--blender", metavar="PROGRAM", help="writes .blend (default: blender, or the bpy module)")
    add = parser.add_argument_group("time").add_argument
    add(
        "--frame", metavar="N", type=int,
        help="a still's frame, or the first (default: 0, or the first with whole trails)",
    )  # fmt: skip
    add("--frames", metavar="N", type=int, help="how many (default: the loop, morph, clip or 96)")
    add("--fps", metavar="X", type=float, help="frames a second (default: the video's, or 24)")
    add("--arrivals", metavar="N", type=int, nargs="+", help="a morph's frames (default: 0 48 ...)")


def _add_look(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("look").add_argument
    add("--color", metavar="HEX", help="a single ink's, or 'picture' (default: black or white)")
    add("--preset", metavar="NAME", help=f"{', '.join(presets.shipped())}, or a file from Blender")
    add("--transparent", action="store_true", help="leave the paper out of a PNG, SVG or .blend")
    for name, spec in OPTIONS.items():
        still = replace(spec, keyable=False)
        add(flag_of(name), default=argparse.SUPPRESS, help=_help(still), **_form(name, spec))
    add("--pixels", metavar="N", type=int, help="long side (default: PNG 1600, MP4 1080, GIF 640)")
    add("--width-mm", metavar="X", type=float, default=200, help="an SVG's width (default: 200)")
    add("--pen-mm", metavar="X", type=float, default=0, help="an SVG of strokes for a plotter pen")


def _form(name: str, spec: Spec) -> dict[str, Any]:
    if isinstance(spec.default, bool):
        return {"action": argparse.BooleanOptionalAction}
    metavar = {int: "N", float: "X", str: "NAME", tuple: "HEX"}[type(spec.default)]
    return {"type": partial(_parse, name), "metavar": "HEX,HEX" if name == "palette" else metavar}


def _help(spec: Spec) -> str:
    if isinstance(spec.default, bool):
        return spec.help
    choices = "".join(
        f"; {name}: {text[0].lower()}{text[1:]}" for name, text in (spec.choices or {}).items()
    )
    default = f"{written(spec.default)} {spec.unit}".strip().replace("²", "^2")
    return f"{spec.help}{choices} (default: {default}){' *' * spec.keyable}".replace("%", "%%")


def written(value: Any) -> str:
    """A setting's value as the command line takes it."""
    if not isinstance(value, tuple):
        return f"{value:g}" if isinstance(value, float) else str(value)
    return ",".join(map(written, value)) if isinstance(value[0], tuple) else hex_color(value)


def _parse(name: str, text: str) -> Any:
    checked = partial(checked_by, SPECS | OPTIONS)
    try:
        if name == "palette":
            return checked(name, [color.strip() for color in text.split(",")])
        if ":" not in text or name in OPTIONS:
            return checked(name, _number(name, text))
        keys = [re.fullmatch(r"\s*(-?\d+):\s*(\S+)\s*", key) for key in text.split(",")]
        if not all(keys):
            raise StippleError(f"keys are written FRAME:VALUE,FRAME:VALUE, not {text}")
        return {int(key[1]): checked(name, _number(name, key[2])) for key in keys if key}
    except StippleError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _number(name: str, text: str) -> Any:
    """Text that isn't a number stays as it is, for `checked` to name."""
    for kind in (int, float) if (SPECS | OPTIONS)[name].limits else ():
        with suppress(ValueError):
            return kind(text)
    return text
