"""`flowing-stipple PICTURE -o OUT`: from arguments to a shot, and how the process ends."""

from __future__ import annotations

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from types import FrameType

from ..solver.errors import StippleError
from ..solver.picture import Picture
from ..solver.settings import SPECS
from .api import Morph, Simulation, auto_levels
from .atomic import UNFINISHED
from .flags import parser
from .footage import Footage, is_footage
from .look import within
from .outputs import Shot, check_output, write
from .pictures import as_picture

FRAMES = 96
MORPH_FRAMES = 48
MAX_FRAME = 1_048_574  # Blender's


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    return run(sys.argv[1:])


def _stop(number: int, _: FrameType | None) -> None:
    """Ends at once. The compiler would swallow a KeyboardInterrupt, or bury it in a traceback."""
    for path in UNFINISHED:
        try:
            path.unlink(missing_ok=True)
        except OSError:  # Windows can't remove an open file until the stack unwinds
            sys.exit(128 + number)
    os.write(2, b"\nflowing-stipple: stopped\n")
    os._exit(128 + number)


def run(argv: Sequence[str]) -> int:
    arguments = parser().parse_intermixed_args(argv)
    try:
        inputs = [*arguments.pictures, arguments.matte, arguments.mask, arguments.importance]
        for path in arguments.output:
            check_output(path, [path for path in inputs if path])
        shot = _shot(arguments)
        for path in arguments.output:
            write(path, shot)
    except (StippleError, OSError, MemoryError) as error:
        cause = "Out of memory: try fewer dots" if isinstance(error, MemoryError) else str(error)
        print("flowing-stipple:", *cause.splitlines(), file=sys.stderr)
        return 1
    return 0


def _shot(arguments: Namespace) -> Shot:
    settings = {name: value for name, value in vars(arguments).items() if name in SPECS}
    paths: list[Path] = arguments.pictures
    arrivals = arguments.arrivals or range(0, MORPH_FRAMES * len(paths), MORPH_FRAMES)
    if len(set(arrivals)) != len(arrivals) or len(arrivals) != len(paths):
        raise StippleError(f"--arrivals needs {len(paths)} different frames, one for each picture")
    pictures = dict(zip(arrivals, paths, strict=True))
    fps = 24 if arguments.fps is None else arguments.fps
    start = int(within("--frame", arguments.frame, 0, MAX_FRAME))

    source: Morph | Footage | Picture
    if len(paths) > 1:
        source = Morph(pictures)
        sample, length = source.pictures[0], max(arrivals) + 1
    elif is_footage(paths[0]):
        source = Footage(paths[0])
        fps = (source.fps or fps) if arguments.fps is None else fps
        length = source.length(fps)
        sample = source.retimed(fps)(length // 2)
    else:
        source = sample = as_picture(paths[0])
        length = start + FRAMES
    if arguments.auto_levels:
        settings = auto_levels(sample) | settings

    count = arguments.frames
    if count is None:
        count = settings.get("loop_frames") or max(length - start, 1)
    frames = range(start, start + int(within("--frames", count, 1, MAX_FRAME)))
    matte = arguments.matte
    simulation = Simulation(
        source,
        fps=fps,
        matte=Footage(matte) if matte and is_footage(matte) else matte,
        mask=arguments.mask,
        importance=arguments.importance,
        **settings,
    )
    return Shot(simulation, frames, pictures, settings, arguments)
