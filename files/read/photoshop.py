"""A PSD's or a PSB's flattened picture, decoded by psd-tools."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from psd_tools import PSDImage
from psd_tools.api.utils import has_transparency
from psd_tools.constants import ColorMode, Resource

from ...solver.model.inputs.picture import check_size
from ...solver.model.srgb import to_display
from .color import from_lab, from_profile
from .disk import unreadable
from .pixels import quantised


def read(data: bytes, name: str) -> NDArray[Any]:
    document: Any = PSDImage.open(io.BytesIO(data))
    check_size(document.width, document.height, name)
    mode, profile = document.color_mode, document.image_resources.get_data(Resource.ICC_PROFILE)
    if not document.has_preview():
        raise unreadable(name, "it was saved without Maximize Compatibility")
    if mode == ColorMode.MULTICHANNEL:
        raise unreadable(name, "it holds only spot colours")
    if document.depth == 8 and mode == ColorMode.RGB and not has_transparency(document):
        stored = document.low_level  # the usual file, without a detour through floats
        planes = np.frombuffer(stored.image_data.get_data(stored.header, False), np.uint8)
        return from_profile(np.dstack([*planes.reshape(-1, *document.size[::-1])[:3]]), profile)
    color = document.numpy("color")
    if mode == ColorMode.CMYK:
        color = 1 - color  # it stores the paper that shows, not the ink
    elif mode == ColorMode.LAB:
        color, profile = from_lab(color * (100, 255, 255) - (0, 128, 128)), None
    elif document.depth == 32 and not profile:
        color = to_display(color.clip(0, 1))
    pixels = np.dstack([color, document.numpy("shape")]) if has_transparency(document) else color
    pixels = quantised(pixels, np.uint8 if document.depth <= 8 else np.uint16)
    return from_profile(pixels, profile, mode == ColorMode.CMYK)
