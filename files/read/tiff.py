"""A TIFF's first full page. libvips decodes its samples, and its tags say what they mean."""

from __future__ import annotations

import io
import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from ...solver.model.inputs.picture import check_size
from . import raster
from .color import from_lab, from_profile
from .disk import unreadable
from .pillow import any_size
from .pixels import array_of, straight, top_of, upright

PLAIN = {PHOTOMETRIC.MINISWHITE: PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.CIELAB: PHOTOMETRIC.RGB}
AS_STORED = (*PLAIN, *PLAIN.values(), PHOTOMETRIC.SEPARATED)

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # an error should be one line


def read(data: bytes, name: str) -> NDArray[Any]:
    stream = io.BytesIO(data)
    with TiffFile(stream) as file:
        if not file.pages:
            raise unreadable(name, "it is damaged or cut off")
        page: Any = next((page for page in file.pages if not page.aspage().is_reduced), None)
        if page is None:
            raise unreadable(name, "it is a camera's raw file, or only a thumbnail")
        check_size(page.imagewidth, page.imagelength, name)
        space, extras = page.tags.valueof("PhotometricInterpretation"), page.extrasamples
        profile, orientation = page.iccprofile, page.tags.valueof("Orientation", 1)
        pixels = _samples(page, stream)
    colors = pixels.shape[2] - len(extras)
    # Other extra channels are saved selections and spot colours.
    alphas = [at for at, kind in enumerate(extras) if kind != EXTRASAMPLE.UNSPECIFIED][:1]
    if len(alphas) < len(extras):
        pixels = pixels[..., [*range(colors), *(colors + at for at in alphas)]]
    if pixels.dtype.kind == "i" or pixels.dtype == np.uint32:
        pixels = pixels / np.float32(np.iinfo(pixels.dtype).max)
    if space == PHOTOMETRIC.CIELAB:
        signed = pixels[..., 1:3].astype(f"i{pixels.itemsize}") / 256 ** (pixels.itemsize - 1)
        pixels = pixels / np.float32(top_of(pixels))
        pixels[..., :3] = from_lab(np.dstack([100 * pixels[..., 0], signed]))
    if alphas and extras[alphas[0]] == EXTRASAMPLE.ASSOCALPHA:
        pixels = straight(pixels)
    if space == PHOTOMETRIC.MINISWHITE:
        pixels[..., 0] = top_of(pixels) - pixels[..., 0]
    return upright(from_profile(pixels, profile, space == PHOTOMETRIC.SEPARATED), orientation)


def _samples(page: Any, stream: io.BytesIO) -> NDArray[Any]:
    """As stored, except that a palette or YCbCr is RGB."""
    space = page.tags.valueof("PhotometricInterpretation")
    if page.is_final and page.axes in ("YX", "YXS") and space in AS_STORED:
        return np.atleast_3d(page.asarray())  # there is nothing to decode
    if space == PHOTOMETRIC.YCBCR:  # libvips converts it only in some layouts
        with any_size():
            image = TiffImageFile(io.BytesIO(stream.getvalue()))
            image.seek(page.index)
            image.getexif().pop(ExifTags.Base.Orientation, None)  # or Pillow would turn it too
            return np.asarray(image.convert("RGB"))
    # libvips gets these tags right at only some depths, so it isn't shown them.
    if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        page.tags["ExtraSamples"].overwrite([EXTRASAMPLE.UNSPECIFIED] * len(page.extrasamples))
    if space in PLAIN:
        page.tags["PhotometricInterpretation"].overwrite(PLAIN[space])
    return array_of(raster.opened(stream.getvalue(), page=page.index))
