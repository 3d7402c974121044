"""A Pillow image as the array that it shows. Its raw array may hold indices, inks or hues."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image
from PIL.WebPImagePlugin import WebPImageFile

from ...solver.model.errors import StippleError
from ...solver.model.inputs.picture import check_size
from .color import from_profile
from .pixels import upright


def read(data: bytes, name: str) -> NDArray[Any]:
    """A WebP. libvips's reader starts threads, which would hang a forked process."""
    with any_size():
        image = WebPImageFile(io.BytesIO(data))
    check_size(*image.size, name)
    return shown_by(image)


@contextmanager
def any_size() -> Iterator[None]:
    """Pillow's own limit on pixels is lower than that of `check_size`."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


def shown_by(image: Image.Image) -> NDArray[Any]:
    try:
        image.load()
    except OSError as error:
        raise StippleError(f"Can't read the picture: {error}") from error
    return upright(_in_srgb(image), image.getexif().get(ExifTags.Base.Orientation, 1))


def _in_srgb(image: Image.Image) -> NDArray[Any]:
    if image.mode in ("I", "F"):  # of no fixed range, so they are checked as arrays are
        return np.asarray(image)
    profile, mode = image.info.get("icc_profile"), image.mode
    if mode.startswith("I;16"):
        return from_profile(np.atleast_3d(np.asarray(image, np.uint16)), profile)
    if mode != "CMYK":
        mode = "L" if Image.getmodebase(mode) == "L" and not image.palette else "RGB"
        mode += "A" * image.has_transparency_data
    return from_profile(
        np.atleast_3d(image if mode == image.mode else image.convert(mode)), profile, mode == "CMYK"
    )
