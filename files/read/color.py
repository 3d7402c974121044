"""Colour as files tag it, brought to sRGB: ICC profiles, video's tags, and a render's primaries."""

from __future__ import annotations

import io
import os
import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solver.model.srgb import to_display
from .libraries import ffmpeg, vips
from .pixels import array_of, as_floats, filter_graph, quantised, top_of

CHANNELS_OF_SPACE = {b"GRAY": 1, b"RGB ": 3, b"CMYK": 4}
INTERPRETATIONS = {3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}

# Codes of ITU-T H.273. Ordinary video's curves and primaries are shown as they are, as by Blender.
SRGB_CURVE, LINEAR, PQ, HLG = 13, 8, 16, 18
FOREIGN_CURVES = (LINEAR, PQ, 17, HLG)
WIDE_PRIMARIES = (9, 10, 11, 12)
# FFmpeg's table rounds off the corner where white clips, and paper at 253 would get dots.
TO_WHITE = "min(255,max(val,val+(val-243)/3))"

Chromaticities = tuple[float, ...]  # x and y of red, green, blue and white
REC_709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
D50 = [96.42, 100, 82.49]  # the white of Lab in files
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)

_converting = threading.Lock()


def from_profile(pixels: NDArray[Any], profile: bytes | None, cmyk: bool = False) -> NDArray[Any]:
    """Grey, RGB or CMYK, with any alpha last, as sRGB. Ink without a profile is ideal."""
    colors = 4 if cmyk else 1 if pixels.shape[2] < 3 else 3
    if profile and CHANNELS_OF_SPACE.get(profile[16:20]) == colors and _matters(profile):
        color = _transformed(quantised(pixels[..., :colors]), profile)
    elif cmyk:
        paper = 1 - as_floats(pixels[..., :4])
        color = paper[..., :3] * paper[..., 3:]
    else:
        return pixels
    if pixels.shape[2] == colors:
        return color
    return np.dstack([quantised(part, pixels.dtype) for part in (color, pixels[..., colors:])])


@lru_cache(8)
def _matters(profile: bytes) -> bool:
    """Most profiles are sRGB under some name, and converting would only cost time."""
    colors = CHANNELS_OF_SPACE[profile[16:20]]
    if colors == 4:
        return True
    steps = np.arange(0, 256, 15, dtype=np.uint8)
    probe = np.stack(np.meshgrid(*[steps] * colors), axis=-1).reshape(1, -1, colors)
    return bool(abs(_transformed(probe, profile).astype(int) - probe).max() > 1)


def _transformed(color: NDArray[Any], profile: bytes) -> NDArray[Any]:
    pyvips, channels = vips(), color.shape[2]
    if channels == 1:
        levels = np.linspace(0, 255, top_of(color) + 1)
        table = np.interp(levels, np.arange(256), _grey_curve(profile)) * top_of(color) / 255
        return np.rint(table).astype(color.dtype)[color]
    image = pyvips.Image.new_from_array(
        np.ascontiguousarray(color), interpretation=INTERPRETATIONS[channels][color.itemsize - 1]
    ).copy()
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    image = image.icc_transform(  # as Photoshop converts by default
        "srgb", embedded=True, intent="relative", black_point_compensation=True,
        depth=8 * color.itemsize,
    )  # fmt: skip
    return array_of(image)


def _grey_curve(profile: bytes) -> NDArray[Any]:
    """Through Pillow, which can stop lcms from following the curve in only 32 steps."""
    from PIL import Image, ImageCms

    ramp = Image.fromarray(np.arange(256, dtype=np.uint8)[None])
    flags = ImageCms.Flags.NOOPTIMIZE | ImageCms.Flags.BLACKPOINTCOMPENSATION
    profiles = io.BytesIO(profile), ImageCms.createProfile("sRGB")
    with suppress(ImageCms.PyCMSError):  # a broken profile is ignored, as by libvips
        intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
        ramp = ImageCms.profileToProfile(ramp, *profiles, intent, "RGB", flags=flags) or ramp
    return np.asarray(ramp.convert("L"))[0]


def from_lab(lab: NDArray[Any]) -> NDArray[Any]:
    """Lightness from 0 to 100, and a and b around 0, as sRGB from 0 to 1."""
    image = vips().Image.new_from_array(lab.astype(np.float32, order="C"), interpretation="lab")
    xyz = array_of(image.Lab2XYZ(temp=D50)) / np.float32(100)
    matrix = np.linalg.solve(_to_cones(REC_709), BRADFORD / (BRADFORD @ D50 / 100)[:, None])
    return to_display((xyz @ matrix.T.astype(np.float32)).clip(0, 1))


def is_foreign(primaries: int, curve: int) -> bool:
    return primaries in WIDE_PRIMARIES or curve in FOREIGN_CURVES


def frame_in_srgb(frame: Any, layout: str) -> Any:
    """An HDR or wide-gamut frame of FFmpeg's. Diffuse white, 203 nits, becomes white."""
    form = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
    curve = frame.color_trc if frame.color_trc in FOREIGN_CURVES else SRGB_CURVE
    with _converting:
        graph = _converter(form, frame.color_primaries, curve, layout, os.getpid())
        graph.push(frame)
        return graph.pull()


@lru_cache(4)
def _converter(form: tuple[Any, ...], primaries: int, curve: int, layout: str, process: int) -> Any:
    """Kept, as its table takes a second to make. A forked process lacks its threads."""
    scale = (
        f"in_primaries={primaries}:in_transfer={curve}:out_primaries=bt709"
        f":out_transfer={SRGB_CURVE}:intent=relative_colorimetric"
    )
    knee = ":".join(f"{channel}='{TO_WHITE}'" for channel in "rgb")
    return filter_graph(form, ("scale", scale), ("format", layout), ("lutrgb", knee))


def from_tags(pixels: NDArray[Any], primaries: int, curve: int) -> NDArray[Any]:
    """A still that is tagged as video is."""
    colors = 1 if pixels.shape[2] < 3 else 3
    rgb = np.broadcast_to(quantised(pixels[..., :colors], np.uint16), (*pixels.shape[:2], 3))
    frame = ffmpeg().VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb48le")
    frame.color_primaries, frame.color_trc = primaries, curve
    color = frame_in_srgb(frame, "rgb24").to_ndarray()
    return np.dstack([color, quantised(pixels[..., colors:], np.uint8)])


def from_primaries(linear: NDArray[Any], primaries: Chromaticities) -> None:
    """Brings linear RGB to sRGB's primaries and white, in place."""
    if linear.shape[2] >= 3 and not np.allclose(primaries, REC_709, atol=1e-3):
        matrix = np.linalg.solve(_to_cones(REC_709), _to_cones(primaries)).astype(np.float32)
        linear[..., :3] = np.nan_to_num(linear[..., :3], nan=1, posinf=1e4, neginf=0) @ matrix.T


def _to_cones(primaries: Chromaticities) -> NDArray[Any]:
    """From RGB to the eye's responses, each as a share of its response to white."""
    x, y = np.reshape(primaries, (4, 2)).T
    cones = BRADFORD @ np.array([x, y, 1 - x - y])
    shares = cones[:, :3] / cones[:, 3:]
    return shares * np.linalg.solve(shares, np.ones(3))
