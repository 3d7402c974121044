"""Picture files. A file's content, not its name, chooses the library that decodes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from ...solver.model.errors import StippleError
from ...solver.model.inputs.picture import Picture, Pixels, as_pixels
from . import raster, svg
from .disk import damaged, file_key
from .libraries import vips

PathLike = str | os.PathLike[str]
PictureLike = PathLike | ArrayLike | Picture

HEAD_BYTES = 1 << 16  # enough to tell the format, also after a long comment in an SVG
# libvips tells the rest. It would need the whole of a TIFF, whose tags may come last.
SIGNATURES = {b"v/1\x01": "exr", b"8BPS": "psd"}
SIGNATURES |= dict.fromkeys((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "tiff")
KIND_OF_LOADER = {"Heif": "heif", "Svg": "svg", "Webp": "webp"}
MODULE_OF_KIND = {
    "heif": ".heif", "psd": ".photoshop", "raster": ".raster", "tiff": ".tiff", "webp": ".pillow",
}  # fmt: skip


class StoredForm(NamedTuple):
    orientation: int = 1  # as in EXIF
    profile: bytes | None = None


@dataclass(frozen=True)
class Drawing(Picture):
    """A picture that has no pixels of its own, and can be drawn at any size."""

    draw: Callable[[int], Pixels] = field(kw_only=True, compare=False, repr=False)


def as_picture(picture: PictureLike, keep: bool = True) -> Picture:
    """A path or an array as a `Picture`. Unless `keep`, a file is decoded anew at each use."""
    if isinstance(picture, Picture):
        return picture
    if hasattr(picture, "getbands"):
        from .pillow import shown_by

        return Picture.from_array(shown_by(cast(Any, picture)))
    if not isinstance(picture, str | os.PathLike):
        if not hasattr(picture, "__len__") and not np.ndim(picture):
            raise StippleError(f"A picture is a path or an array, not {type(picture).__name__}")
        return Picture.from_array(picture)
    path = Path(picture).absolute()
    key = file_key(path)
    if not keep:
        return Picture(key, partial(_read_unchanged, path, key), path.name)
    pixels = read_pixels(path)
    if kind_of(path) == "svg":
        return Drawing(key, lambda: pixels, path.name, draw=partial(read_pixels, path))
    return Picture(key, lambda: pixels, path.name)


def _read_unchanged(path: Path, key: Hashable) -> Pixels:
    """Frames that were made of the earlier file would be mixed with those of the new one."""
    if file_key(path) != key:
        raise StippleError(f"{path} has changed since it was opened: make a new Footage of it")
    return read_pixels(path)


def fine_enough(source: Any, count: int) -> Any:
    """A drawing with enough pixels for so many dots. Any other source stays as it is."""
    side = svg.side_for(count)
    if not isinstance(source, Drawing) or side == svg.SIDES[0]:
        return source
    return Picture((source.key, side), cache(partial(source.draw, side)), source.name)


def kind_of(path: Path) -> str:
    """The reader for a file: "raster" for the rest of libvips's, and "ffmpeg" for all else."""
    with _reading(path), path.open("rb") as file:
        return kind_of_bytes(file.read(HEAD_BYTES))


def kind_of_bytes(data: bytes) -> str:
    head, pyvips = data[:HEAD_BYTES], vips()
    if head[:4] in SIGNATURES:
        return SIGNATURES[head[:4]]
    loader = pyvips.vips_lib.vips_foreign_find_load_buffer(head, len(head))
    pyvips.vips_lib.vips_error_clear()
    if not loader:
        return "svg" if svg.is_svg(head) else "ffmpeg"
    name = pyvips.ffi.string(loader).decode().removeprefix("VipsForeignLoad").removesuffix("Buffer")
    return KIND_OF_LOADER.get(name, "raster")


def read_pixels(path: Path, side: int = svg.SIDES[0]) -> Pixels:
    """A still, or the first frame of a clip. `side` is the longer side of a drawing."""
    kind = kind_of(path)
    with _reading(path):
        # Each library loads on first use, since most sessions need only one.
        if kind == "ffmpeg":
            from .video import Video

            return Video(path).picture(0).load()
        if kind == "exr":
            from . import exr

            return as_pixels(exr.read(path), path.name)
        if kind == "svg":
            return as_pixels(svg.read(path.read_bytes(), side), path.name)
        read = import_module(MODULE_OF_KIND[kind], __package__).read
        return as_pixels(read(path.read_bytes(), path.name), path.name)


def read_vectors(path: Path) -> Pixels | None:
    """A render's motion, if the file holds it."""
    if kind_of(path) != "exr":
        return None
    with _reading(path):
        from . import exr

        return exr.vectors(path)


def is_clip(path: Path) -> bool:
    """Whether it is a video or an animated picture."""
    kind = kind_of(path)
    with _reading(path):
        if kind == "ffmpeg":
            from .video import has_several_frames

            return has_several_frames(path)
        if kind == "heif":
            from . import heif

            return heif.is_sequence(path.read_bytes())
        return kind in ("raster", "webp") and raster.is_clip(path.read_bytes())


def stored_form(path: Path) -> StoredForm:
    """What Blender overlooks in a file's header."""
    if kind_of(path) not in ("raster", "tiff", "webp"):
        return StoredForm()
    with _reading(path):
        image = raster.opened(path.read_bytes())
        return StoredForm(raster.orientation_of(image), raster.profile_of(image))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    file_key(path)
    if not path.stat().st_size:
        raise StippleError(f"{path} is empty, as if cut off: copy or export it again")
    try:
        yield
    except PermissionError as error:
        raise StippleError(f"Can't read {path}: {error.strerror}") from error
    except (StippleError, MemoryError, ImportError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        cause = getattr(error, "detail", None) or getattr(error, "strerror", None) or str(error)
        raise damaged(path, cause) from error
