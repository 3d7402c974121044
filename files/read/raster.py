"""JPEG, PNG and GIF, and the headers of all that libvips reads."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from numpy.typing import NDArray

from ...solver.model.inputs.picture import check_size
from .color import from_profile, from_tags, is_foreign
from .libraries import vips
from .pixels import array_of, upright


def read(data: bytes, name: str) -> NDArray[Any]:
    image = opened(data)
    check_size(image.width, image.height, name)
    orientation, profile = orientation_of(image), profile_of(image)
    cmyk = image.interpretation == "cmyk"
    pixels = _samples(image, data)
    tags = png_chunk(data, b"cICP")
    if tags and is_foreign(*tags[:2]):
        return upright(from_tags(pixels, *tags[:2]), orientation)
    return upright(from_profile(pixels, profile, cmyk), orientation)


def _samples(image: Any, data: bytes) -> NDArray[Any]:
    if image.get("vips-loader").startswith("jpeg") and image.bands < 4:
        from simplejpeg import decode_jpeg

        # It decodes straight into the array, in 0.7 of the time, but takes only regular files.
        with suppress(ValueError):
            return decode_jpeg(data, "GRAY" if image.bands == 1 else "RGB")
    return array_of(image)


def opened(data: bytes, **options: Any) -> Any:
    return vips().Image.new_from_buffer(data, "", access="sequential", fail_on="error", **options)


def orientation_of(image: Any) -> int:
    return image.get("orientation") if image.get_typeof("orientation") else 1


def profile_of(image: Any) -> bytes | None:
    return image.get("icc-profile-data") if image.get_typeof("icc-profile-data") else None


def is_clip(data: bytes) -> bool:
    if control := png_chunk(data, b"acTL"):
        return int.from_bytes(control[:4]) > 1
    image = opened(data)
    return bool(image.get_typeof("delay")) and image.get_n_pages() > 1


def png_chunk(data: bytes, kind: bytes) -> bytes | None:
    """A chunk before the pixels, of a kind that libvips passes over."""
    at = 8
    while data.startswith(b"\x89PNG") and data[at + 4 : at + 8] not in (b"IDAT", b""):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if data[at + 4 : at + 8] == kind:
            return data[at + 8 : end]
        at = end + 4
    return None
