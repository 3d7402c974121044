"""Brings decoded pixels, Blender's or a library's, to the one form that the solver takes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solver.model.inputs.picture import Pixels
from ...solver.model.srgb import to_display
from .libraries import ffmpeg, vips

BAND_PIXELS = 1 << 16  # converting in bands keeps the temporaries small and in cache
WITH_ALPHA = (2, 4, 5)  # channels: grey, RGB or CMYK, and one more
FETCH_BYTES = 1 << 17


def from_linear(pixels: NDArray[np.floating]) -> Pixels:
    """Linear, premultiplied H x W x C floats as display-encoded, straight ones."""
    return straight(pixels, to_display)


def straight(pixels: NDArray[Any], curve: Callable[[Any], Any] = np.asarray) -> Pixels:
    """Premultiplied pixels as straight ones, with `curve` applied to their colour.

    Values above 1 are white. So is NaN: a broken pixel gets no dots.
    """
    _, width, channels = pixels.shape
    result = np.empty(pixels.shape, np.float32)
    rows = max(1, BAND_PIXELS // width)
    for top in range(0, len(pixels), rows):
        band, out = pixels[top : top + rows].astype(np.float32), result[top : top + rows]
        if pixels.dtype.kind == "u":
            band /= top_of(pixels)
        if channels in WITH_ALPHA:
            alpha = np.fmin(np.fmax(band[..., -1:], 0), 1)
            with np.errstate(over="ignore"):
                band /= np.where(alpha > 0, alpha, 1)
        out[:] = curve(np.fmax(np.fmin(band, 1), 0))
        if channels in WITH_ALPHA:
            out[..., -1:] = alpha
    return result


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Pixels, top row first, turned as an EXIF orientation from 1 to 8 asks."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def top_of(values: NDArray[Any]) -> int:
    """The value that stands for white, or for opaque."""
    return np.iinfo(values.dtype).max if values.dtype.kind == "u" else 1


def as_floats(values: NDArray[Any]) -> NDArray[Any]:
    """From 0 to 1."""
    return values / np.float32(top_of(values)) if values.dtype.kind == "u" else values


def quantised(values: NDArray[Any], kind: Any = None) -> NDArray[Any]:
    """As uint8 or uint16. By default bytes stay bytes, and all else has 16 bits."""
    kind = np.uint8 if np.dtype(kind or values.dtype) == np.uint8 else np.uint16
    if values.dtype == kind:
        return values
    top = top_of(values)
    scaled = np.fmax(np.fmin(values, top), 0) * np.float32(np.iinfo(kind).max / top)
    return np.rint(scaled).astype(kind)


def array_of(image: Any) -> NDArray[Any]:
    """A libvips image, computed on this thread: its own threads would hang a forked process."""
    pyvips = vips()
    kind = pyvips.vimage.FORMAT_TO_TYPESTR[image.format]
    pixels = np.empty((image.height, image.width, image.bands), kind)
    region, rows = pyvips.Region.new(image), max(16, FETCH_BYTES // pixels[0].nbytes // 16 * 16)
    for top in range(0, image.height, rows):
        band = pixels[top : top + rows]
        band.ravel()[:] = np.frombuffer(region.fetch(0, top, image.width, len(band)), kind)
    return pixels


def filter_graph(form: tuple[Any, ...], *filters: tuple[str, str]) -> Any:
    """FFmpeg's filters in a row, for frames of this width, height, layout, matrix and range."""
    graph = ffmpeg().filter.Graph()
    source = "video_size={}x{}:pix_fmt={}:colorspace={}:range={}:time_base=1/1".format(*form)
    steps = [("buffer", source), *filters, ("buffersink", None)]
    graph.link_nodes(*(graph.add(*step) for step in steps)).configure()
    return graph
