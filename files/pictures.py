"""Picture files, decoded by OpenImageIO, the library that Blender reads them with."""

from __future__ import annotations

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..solver.errors import StippleError
from ..solver.picture import Picture, Pixels, as_pixels, check_size
from .pixels import from_linear, upright

PathLike = str | os.PathLike[str]
PictureLike = PathLike | ArrayLike | Picture


def as_picture(picture: PictureLike, keep: bool = True) -> Picture:
    """A path or an array as a `Picture`. Unless `keep`, a file is decoded anew at each use."""
    if isinstance(picture, Picture):
        return picture
    if not isinstance(picture, str | os.PathLike):
        return Picture.from_array(picture)
    path = Path(picture).absolute()
    key = file_key(path)
    if not keep:
        return Picture(key, lambda: read_pixels(path), path.name)
    pixels = read_pixels(path)
    return Picture(key, lambda: pixels, path.name)


def file_key(path: Path) -> Hashable:
    if not path.is_file():
        raise StippleError(f"There is no file {path}")
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def read_pixels(path: Path) -> Pixels:
    import OpenImageIO as oiio

    config = oiio.ImageSpec()
    config["oiio:UnassociatedAlpha"] = 1
    file = oiio.ImageInput.open(str(path), config)
    if file is None:
        raise _unreadable(path, oiio.geterror())
    try:
        spec = file.spec()
        check_size(spec.width, spec.height, path.name)
        pixels: Any = file.read_image(0, 0, 0, min(spec.nchannels, 4), spec.format)
        if pixels is None or file.has_error:
            raise _unreadable(path, file.geterror())
        orientation = spec.get_int_attribute("Orientation", 1)
    finally:
        file.close()
    if np.issubdtype(pixels.dtype, np.floating):
        return upright(from_linear(pixels), orientation)
    return upright(as_pixels(pixels, path.name), orientation)


def _unreadable(path: Path, cause: str) -> StippleError:
    return StippleError(f"Can't read {path} as a picture: {' '.join(cause.split())}")
