"""One frame of a shot, as a small multilayer EXR that plays as footage with true motion."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import OpenEXR

from ...solver.model.srgb import to_linear
from ..read.exr import EXACT
from ..read.pictures import read_pixels
from ..read.pixels import as_floats


def write_passes(path: Path, shown: Path, layers: Path) -> None:
    """The picture as it is `shown`, with the Vector and Depth passes of a render's `layers`."""
    pixels = as_floats(read_pixels(shown))
    alpha = pixels[..., 3] if pixels.shape[2] == 4 else np.ones_like(pixels[..., 0])
    planes = [*(to_linear(pixels[..., k]) * alpha for k in range(3)), alpha]
    channels = {
        f"Shot.Combined.{letter}": plane.astype(np.float16)
        for letter, plane in zip("RGBA", planes, strict=True)
    }
    for part in OpenEXR.File(str(layers), separate_channels=True).parts:
        for name, channel in part.channels.items():
            kind, _, letter = ".".join(name.split(".")[-2:]).partition(".")
            if kind in ("Vector", "Depth"):
                depth = np.float32 if kind == "Depth" else np.float16
                channels[f"Shot.{kind}.{letter}"] = channel.pixels.astype(depth)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage, EXACT: "exact"}
    try:
        OpenEXR.File(header, channels).write(str(path))
    except RuntimeError as error:
        raise OSError(f"Can't write {path}: {error}") from error
