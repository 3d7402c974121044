"""`flowing-stipple PICTURE -o OUT`: how the process starts, reports errors and ends."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FrameType

from ...solver.model.errors import StippleError
from ..write.atomic import UNFINISHED


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    return run(sys.argv[1:])


def run(argv: Sequence[str]) -> int:
    # These load late, so that Ctrl-C is clean from the start.
    from .flags import parser
    from .job import EXTRAS, job_of
    from .outputs import check_output, unread_flags, write

    flags = parser()
    arguments = flags.parse_intermixed_args(argv)
    try:
        inputs = [*arguments.pictures, *(getattr(arguments, name) for name in EXTRAS)]
        for path in arguments.output:
            check_output(path, [path for path in inputs if path])
        with _decoders_silenced():
            job = job_of(arguments)
        for note in job.simulation.notes:
            print("flowing-stipple:", note, file=sys.stderr)
        for path in arguments.output:
            write(path, job)
        for note in unread_flags(arguments, flags.get_default):
            print("flowing-stipple:", note, file=sys.stderr)
    except (StippleError, OSError, MemoryError) as error:
        cause = "Out of memory: try fewer dots" if isinstance(error, MemoryError) else str(error)
        print("flowing-stipple:", *cause.splitlines(), file=sys.stderr)
        return 1
    return 0


@contextmanager
def _decoders_silenced() -> Iterator[None]:
    """OpenEXR prints what it also reports, and an error should be one line."""
    stderr = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _stop(number: int, _: FrameType | None) -> None:
    """Ends at once. The compiler would swallow a KeyboardInterrupt, or bury it in a traceback."""
    for path in UNFINISHED:
        try:
            path.unlink(missing_ok=True)
        except OSError:  # Windows can't remove an open file until the stack unwinds
            sys.exit(128 + number)
    os.write(2, b"\nflowing-stipple: stopped\n")
    os._exit(128 + number)
