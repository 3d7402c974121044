"""A phone's HEIC, decoded by pillow-heif, and AVIF, by libvips. Both turn the picture upright."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray

from ...solver.model.inputs.picture import check_size
from . import raster
from .color import from_profile, from_tags, is_foreign
from .pixels import array_of, straight


def is_sequence(data: bytes) -> bool:
    return pillow_heif.get_file_mimetype(data).endswith("-sequence")


def read(data: bytes, name: str) -> NDArray[Any]:
    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    check_size(file.size[0], file.size[1], name)
    is_avif = raster.opened(data).get("heif-compression") == "av1"
    pixels = array_of(raster.opened(data)) if is_avif else np.atleast_3d(np.array(file))
    if file.premultiplied_alpha:
        pixels = straight(pixels)
    profile, tags = file.info.get("icc_profile"), file.info.get("nclx_profile") or {}
    codes = tags.get("color_primaries", 1), tags.get("transfer_characteristics", 1)
    if is_foreign(*codes) and not profile:
        return from_tags(pixels, *codes)
    return from_profile(pixels, profile)
