"""A render's picture among its passes, decoded by OpenEXR."""

from __future__ import annotations

import io
from collections.abc import Collection
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from numpy.typing import NDArray
from PIL import Image

from ...solver.model.inputs.picture import check_size
from .color import REC_709, from_primaries
from .disk import unreadable
from .pixels import from_linear

D65, ACES_WHITE = REC_709[6:], (0.32168, 0.33767)
PRIMARIES_OF_ID = {  # the Color Interop Forum's names, which Blender 5 writes
    "lin_ap0_scene": (0.7347, 0.2653, 0, 1, 0.0001, -0.077, *ACES_WHITE),
    "lin_ap1_scene": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, *ACES_WHITE),
    "lin_p3d65_scene": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, *D65),
    "lin_rec2020_scene": (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, *D65),
}
EXACT = "flowingStippleVectors"  # in a header: vectors of 0 mean that nothing moves
PICTURE_PASSES = ("", "rgba", "rgb", "combined", "beauty", "composite", "image")


def _parts(path: Path) -> Any:
    parts = OpenEXR.File(str(path), header_only=True).parts
    for part in parts:
        for window in ("displayWindow", "dataWindow"):
            check_size(*_size(part.header[window]), path.name)
    with redirect_stdout(io.StringIO()):  # it prints a warning, and leaves out a damaged part
        expected, parts = len(parts), OpenEXR.File(str(path), separate_channels=True).parts
    if len(parts) < expected:
        raise unreadable(path, "it is damaged or cut off")
    return parts


def vectors(path: Path) -> NDArray[np.float32] | None:
    """Blender's Vector pass as pixels to the next frame, y down, and its Depth pass."""
    headers = [part.header for part in OpenEXR.File(str(path), header_only=True).parts]
    if not any(c.name.endswith("Vector.W") for header in headers for c in header["channels"]):
        return None
    parts = _parts(path)
    planes = {name: (part, part.channels[name].pixels) for part in parts for name in part.channels}
    shown = _picture_pass(parts)[1].rstrip(".").rpartition(".")[0]
    layers = [name.removesuffix("Vector.W") for name in planes if name.endswith("Vector.W")]
    layer = min(layers, key=lambda name: name.rstrip(".") != shown)
    (part, up), left = planes[f"{layer}Vector.W"], planes[f"{layer}Vector.Z"][1]
    header = {**parts[0].header, **part.header}
    if not (left.any() or up.any() or EXACT in header):  # motion blur leaves the pass empty
        return None
    depth = planes.get(f"{layer}Depth.Z", (None, -np.hypot(left, up, dtype=np.float32)))[1]
    found = np.nan_to_num(np.stack([-left, up, depth], axis=-1, dtype=np.float32), copy=False)
    found = _on_canvas(found, header["dataWindow"], header["displayWindow"])[..., :3]
    width = max(1, round(found.shape[1] * header["pixelAspectRatio"]))
    if width != found.shape[1]:
        zoom = width / found.shape[1]
        found = found[:, ((np.arange(width) + 0.5) / zoom).astype(int)]
        found[..., 0] *= zoom
    return found


def _picture_pass(parts: Any) -> tuple[Any, str]:
    passes = [(part, layer) for part in parts for layer in _layers(part.channels)]
    return min(passes, key=lambda found: _rank(*found))


def read(path: Path) -> NDArray[Any]:
    parts = _parts(path)
    part, layer = _picture_pass(parts)
    header = {**parts[0].header, **part.header}
    planes = [part.channels[name].pixels for name in _channels(part.channels, layer)]
    if planes[0].dtype == object:
        raise unreadable(path, "it holds deep pixels")
    linear = np.stack(planes, axis=-1, dtype=np.float32)
    named = PRIMARIES_OF_ID.get(header.get("colorInteropID", ""), REC_709)
    from_primaries(linear, header.get("chromaticities", named))
    pixels = _on_canvas(from_linear(linear), header["dataWindow"], header["displayWindow"])
    return _square_pixels(pixels, header["pixelAspectRatio"])


def _size(window: Any) -> tuple[int, int]:
    width, height = (window[1].astype(np.int64) - window[0] + 1).tolist()
    return width, height


def _layers(names: Collection[str]) -> list[str]:
    return sorted({name[: name.rfind(".") + 1] for name in names})


def _channels(names: Collection[str], layer: str) -> list[str]:
    """A layer's colour and alpha, or else its first channel."""
    own = {name[len(layer) :].upper(): name for name in names if _layers([name]) == [layer]}
    for wanted in ("RGBA", "RGB", "YA", "Y"):
        if all(letter in own for letter in wanted) and not ("X" in own and "Y" in wanted):
            return [own[letter] for letter in wanted]
    return [own[min(own)]]


def _rank(part: Any, layer: str) -> tuple[bool, bool, bool, bool]:
    """Colour before data, and the finished picture before the passes that add up to it."""
    channels = _channels(part.channels, layer)
    name = (layer.rstrip(".") or part.name()).rpartition(".")[2].lower()
    is_data = len(channels) < 3 and channels[0] != "Y"
    return is_data, name not in PICTURE_PASSES, len(channels) < 3, layer != ""


def _on_canvas(pixels: NDArray[Any], data: Any, display: Any) -> NDArray[Any]:
    """Overscan is cut off, and where nothing was rendered the canvas is clear."""
    if np.array_equal(data, display):
        return pixels
    low, high = np.maximum(data[0], display[0]), np.minimum(data[1], display[1]) + 1

    def shared(corner: Any) -> tuple[slice, ...]:
        return tuple(map(slice, (low - corner)[::-1], (np.maximum(low, high) - corner)[::-1]))

    channels = pixels.shape[2]
    canvas = np.zeros((*_size(display)[::-1], channels + channels % 2), np.float32)
    covered = canvas[shared(display[0])]
    covered[..., -1] = 1
    covered[..., :channels] = pixels[shared(data[0])]
    return canvas


def _square_pixels(pixels: NDArray[Any], aspect: float) -> NDArray[Any]:
    size = max(1, round(pixels.shape[1] * aspect)), len(pixels)
    if size[0] == pixels.shape[1]:
        return pixels
    check_size(*size, "The picture")
    planes = map(Image.fromarray, pixels.transpose(2, 0, 1))
    return np.dstack(
        [np.asarray(plane.resize(size, Image.Resampling.BILINEAR)) for plane in planes]
    )
