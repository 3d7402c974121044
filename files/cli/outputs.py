"""What the command line writes for each suffix. Writers load late, so that --help is quick."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...solver.model.dots import Dots
from ...solver.model.errors import StippleError
from ..look.options import OPTIONS
from ..read.pictures import is_clip
from ..read.sequence import Numbering
from . import layout
from .flags import flag_of
from .job import EXTRAS, Job

STILLS = (".svg", ".png", ".npz", ".csv")
USD = (".usdc", ".usda", ".usd")
ANIMATIONS = (".gif", ".mp4", *USD, ".blend")
PIXELS = {".png": 1600, ".mp4": 1080, ".gif": 640}
DRAWINGS = (".svg", *PIXELS, ".blend")
# The flags that only some outputs read. USD's points have only a size, a place and a colour.
READ_BY = {
    **dict.fromkeys(("color", *OPTIONS), DRAWINGS + USD),
    **dict.fromkeys(("shape", "dash_length", "turn_to", "angle", "uneven_outline"), DRAWINGS),
    **dict.fromkeys(("trail", "trail_taper", "trail_weight"), DRAWINGS),
    **dict.fromkeys(("width_mm", "pen_mm"), (".svg",)),
    "transparent": (".svg", ".png", ".blend"),
    "pixels": tuple(PIXELS),
    "blender": (".blend",),
}


def check_output(path: Path, inputs: list[Path]) -> None:
    """Refuses what can be refused before any work is done."""
    if path.suffix.lower() not in STILLS + ANIMATIONS:
        raise StippleError(f"Can't write {path}: end it in one of {' '.join(STILLS + ANIMATIONS)}")
    if not path.parent.is_dir():
        raise StippleError(f"Can't write {path}: there is no folder {path.parent}")
    pattern = Numbering.of_pattern(path)
    if pattern and path.suffix.lower() in ANIMATIONS:
        raise StippleError(f"Can't number {path}, which holds every frame: leave out the #")
    for source in inputs:
        if _files(path, pattern) & _files(source, Numbering.of_input(source)):
            raise StippleError(f"Writing {path} would replace the input {source}")


def _files(path: Path, pattern: Numbering | None) -> set[tuple[int, int]]:
    """The existing files that a name or a pattern stands for, however they are spelled."""
    paths = pattern.existing().values() if pattern else [path]
    return {(status.st_dev, status.st_ino) for status in (p.stat() for p in paths if p.exists())}


def unread_flags(arguments: Namespace, default_of: Callable[[str], Any]) -> Iterator[str]:
    """A sentence for each given flag that none of the outputs reads."""
    suffixes = {path.suffix.lower() for path in arguments.output}
    for name, readers in READ_BY.items():
        is_given = name in arguments and getattr(arguments, name) != default_of(name)
        if is_given and suffixes.isdisjoint(readers):
            yield f"{flag_of(name)} has no effect without an output in {' '.join(readers)}"
    numbered = any(map(Numbering.of_pattern, arguments.output))
    if (arguments.frames or 1) > 1 and suffixes.isdisjoint(ANIMATIONS) and not numbered:
        yield "--frames has no effect on a still: put #### in its name to write every frame"


def write(path: Path, job: Job) -> None:
    suffix, fps = path.suffix.lower(), job.simulation.fps
    if suffix == ".blend":
        from ..write.blend import write_blend

        (first,) = job.play(range(1), path.name)
        write_blend(path, _blend_job(job, first), job.arguments.blender)
    elif suffix in USD:
        from ..write.usd import write_usd

        played = zip(job.frames, job.play(job.frames, path.name), strict=True)
        write_usd(path, played, fps=fps, **job.look)
    elif suffix in ANIMATIONS:
        from ..write.preview import write_movie

        write_movie(path, job.play(job.frames, path.name), fps=fps, **_preview(suffix, job))
    else:
        pattern = Numbering.of_pattern(path)
        frames = job.frames if pattern else job.frames[:1]
        for frame, dots in zip(frames, job.play(frames, path.name), strict=True):
            _write_still(pattern.path(frame) if pattern else path, dots, job)


def _write_still(path: Path, dots: Dots, job: Job) -> None:
    suffix = path.suffix.lower()
    if suffix == ".png":
        from ..write.preview import write_png

        write_png(path, dots, **_preview(suffix, job))
    elif suffix == ".svg":
        from ..write.svg import write_svg

        width, pen = job.arguments.width_mm, job.arguments.pen_mm
        write_svg(path, dots, width_mm=width, pen_mm=pen, **job.look)
        diameter = (
            2 * dots.radius.max(initial=0) * job.look.get("dot_size", 1) * width / dots.size[0]
        )
        if 0 < diameter < 0.9 * pen:
            fitting = max(1, round(len(dots) * (diameter / pen) ** 2))
            job.say(f"This pen is wider than the dots. About {fitting:,} keep the picture's tone.")
    else:
        from ..write.tables import write_csv, write_npz

        (write_csv if suffix == ".csv" else write_npz)(path, dots)


def _preview(suffix: str, job: Job) -> dict[str, Any]:
    pixels = PIXELS[suffix] if job.arguments.pixels is None else job.arguments.pixels
    return {"pixels": pixels, **job.look}


def _blend_job(job: Job, dots: Dots) -> dict[str, Any]:
    paths = {frame: str(path.absolute()) for frame, path in job.pictures.items()}
    given = {name: getattr(job.arguments, name) for name in EXTRAS}
    extras = {name: str(path.absolute()) for name, path in given.items() if path}
    files = filter(Path.is_file, map(Path, (*paths.values(), *extras.values())))
    return {
        "pictures": paths,
        **extras,
        "movies": [str(path) for path in files if is_clip(path)],
        "size": dots.size,
        "canvas": job.arguments.canvas,
        "placings": dict(zip(paths, layout.placings(job.arguments), strict=True)),
        "stays": layout.stays(job.arguments, list(paths)),
        "settings": job.settings,
        "origin": job.arguments.origin and [job.arguments.origin, dots.size],
        "frames": job.frames.stop,
        "fps": job.simulation.fps,
        "look": job.look,
    }
