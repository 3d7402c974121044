"""What the command line writes for each suffix. Writers load late, so that --help is quick."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..solver.dots import Dots
from ..solver.errors import StippleError
from .footage import is_footage, is_sequence, numbered_files, numbered_path
from .look import ink_color, paper_under
from .shot import Shot

STILLS = (".svg", ".png", ".npz", ".csv")
ANIMATIONS = (".gif", ".mp4", ".usda", ".usd", ".blend")
PIXELS = {".png": 1600, ".mp4": 1080, ".gif": 640}


def check_output(path: Path, inputs: list[Path]) -> None:
    """Refuses what can be refused before any work is done."""
    if path.suffix.lower() not in STILLS + ANIMATIONS:
        raise StippleError(f"Can't write {path}: end it in one of {' '.join(STILLS + ANIMATIONS)}")
    if not path.parent.is_dir():
        raise StippleError(f"Can't write {path}: there is no folder {path.parent}")
    for source in inputs:
        if _files(path) & _files(source):
            raise StippleError(f"Writing {path} would replace the input {source}")


def _files(path: Path) -> set[tuple[int, int]]:
    """The existing files that a name or a pattern stands for, however they are spelled."""
    paths = numbered_files(path).values() if is_sequence(path) else [path]
    return {(status.st_dev, status.st_ino) for status in (p.stat() for p in paths if p.exists())}


def write(path: Path, shot: Shot) -> None:
    suffix, fps = path.suffix.lower(), shot.simulation.fps
    if suffix == ".blend":
        from .blend import write_blend

        (first,) = shot.play(range(1), path.name)
        write_blend(path, _blend_job(shot, first), shot.arguments.blender)
    elif suffix in (".usd", ".usda"):
        from .usd import write_usd

        played = zip(shot.frames, shot.play(shot.frames, path.name), strict=True)
        write_usd(path, played, fps=fps, **shot.look)
    elif suffix in ANIMATIONS:
        from .preview import write_movie

        write_movie(path, shot.play(shot.frames, path.name), fps=fps, **_preview(suffix, shot))
    else:
        numbered = is_sequence(path)
        frames = shot.frames if numbered else shot.frames[:1]
        for frame, dots in zip(frames, shot.play(frames, path.name), strict=True):
            _write_still(numbered_path(path, frame) if numbered else path, dots, shot)


def _write_still(path: Path, dots: Dots, shot: Shot) -> None:
    suffix = path.suffix.lower()
    if suffix == ".png":
        from .preview import write_png

        write_png(path, dots, **_preview(suffix, shot))
    elif suffix == ".svg":
        from .svg import write_svg

        width, pen = shot.arguments.width_mm, shot.arguments.pen_mm
        write_svg(path, dots, width_mm=width, pen_mm=pen, paper=shot.paper, **shot.look)
        diameter = 2 * dots.radius.max(initial=0) * shot.arguments.dot_size * width / dots.size[0]
        if 0 < diameter < 0.9 * pen:
            fitting = max(1, round(len(dots) * (diameter / pen) ** 2))
            shot.say(f"This pen is wider than the dots. About {fitting:,} keep the picture's tone.")
    else:
        from .tables import write_csv, write_npz

        (write_csv if suffix == ".csv" else write_npz)(path, dots)


def _preview(suffix: str, shot: Shot) -> dict[str, Any]:
    pixels = PIXELS[suffix] if shot.arguments.pixels is None else shot.arguments.pixels
    return {"pixels": pixels, "paper": shot.paper, **shot.look}


def _blend_job(shot: Shot, dots: Dots) -> dict[str, Any]:
    paths = {frame: str(path.absolute()) for frame, path in shot.pictures.items()}
    first, *others = paths.values()
    extras = {name: getattr(shot.arguments, name) for name in ("matte", "mask", "importance")}
    return {
        **({"footage": first} if is_footage(Path(first)) and not others else {"pictures": paths}),
        **{name: str(path.absolute()) for name, path in extras.items() if path},
        "settings": shot.settings,
        "frames": shot.frames.stop,
        "fps": shot.simulation.fps,
        "look": {
            "dot_size": shot.look["dot_size"],
            "color": ink_color(dots, shot.look["color"], shot.paper),
            "paper": paper_under(dots, shot.paper),
        },
    }
