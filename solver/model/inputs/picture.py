"""A picture as the solver takes it: pixels that load on demand, behind a key."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import StippleError

MAX_PIXELS = 400_000_000
OVERSHOOT = 0.5  # how far past 0 and 1 sharpening or noise may take floats, which are then clipped

# Height x width x channels (grey, grey and alpha, RGB or RGBA), top row first, contiguous.
# Display-encoded with straight alpha: uint8, or finite float32 from 0 to 1.
Pixels = NDArray[Any]


@dataclass(frozen=True)
class Picture:
    """Equal keys promise equal pixels, so a changed file or image needs a new key.

    `load` must not keep the pixels of footage: a timeline holds every frame's `Picture`.
    """

    key: Hashable
    load: Callable[[], Pixels] = field(compare=False, repr=False)
    name: str = field(default="The picture", compare=False)

    @classmethod
    def from_array(cls, array: ArrayLike) -> Picture:
        array = np.asarray(array)
        _check_range(array)
        pixels = as_pixels(array).copy()  # the caller may reuse its array
        digest = hashlib.sha256(pixels.data).digest()
        return cls((pixels.shape, pixels.dtype.char, digest), lambda: pixels)


def check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise StippleError(f"{name} has no pixels")
    if width * height > MAX_PIXELS:
        raise StippleError(
            f"{name} is {width:,} x {height:,} pixels; the limit is {MAX_PIXELS:,} in all"
        )


def _check_range(array: NDArray[Any]) -> None:
    if array.dtype.kind != "f":
        return
    finite = np.isfinite(array)
    low, high = array.min(initial=0, where=finite), array.max(initial=0, where=finite)
    if low < -OVERSHOOT or high > 1 + OVERSHOOT:
        raise StippleError(
            f"The picture has floats from {low:g} to {high:g}: scale them to lie from 0 to 1"
        )


def as_pixels(array: ArrayLike, name: str = "The picture") -> Pixels:
    """Any grey, RGB or RGBA array in the form of `Pixels`."""
    pixels = np.asarray(array)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4:
        raise StippleError(
            f"{name} must be height x width, with up to 4 channels, not of shape {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0], name)
    if pixels.dtype.type is np.uint16:  # in either byte order
        pixels = pixels / np.float32(65535)
    elif pixels.dtype.kind in "fb":
        pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, nan=1.0).clip(0, 1)
    elif pixels.dtype != np.uint8:
        raise StippleError(f"{name} must be uint8, uint16 or float from 0 to 1, not {pixels.dtype}")
    return np.ascontiguousarray(pixels)
