"""A frame as FFmpeg decodes it, to the pixels that a player would show."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...solver.model.inputs.picture import Pixels, as_pixels, check_size
from .color import frame_in_srgb, from_profile, is_foreign
from .libraries import ffmpeg
from .pixels import filter_graph, from_linear, upright

UNSPECIFIED = 2
PADDED_CODECS = ("bmp", "targa")  # their fourth byte is often there only to fill the word


class Presenter:
    """Holds what all the frames of one stream share."""

    def __init__(self, stream: Any) -> None:
        self._codec = stream.codec_context.name
        self._color = stream.codec_context.color_primaries, stream.codec_context.color_trc
        self._aspect = float(stream.sample_aspect_ratio or 1)
        self._converter = ffmpeg().video.reformatter.VideoReformatter()
        self._tags: tuple[int, bytes | None] | None = None

    def pixels(self, frame: Any) -> Pixels:
        # Read once: side data ties its frame in a cycle, which only the garbage collector frees.
        self._tags = self._tags or _tags(frame)
        orientation, profile = self._tags
        pixels = from_profile(self._in_srgb(_progressive(frame)), profile)
        if self._codec in PADDED_CODECS and pixels.shape[2] == 4 and not pixels[..., 3].any():
            pixels = pixels[..., :3]
        return upright(as_pixels(pixels), orientation)

    def _in_srgb(self, frame: Any) -> Any:
        form = frame.format
        if "f32" in form.name:  # Radiance HDR and PFM, which are linear light
            return from_linear(np.atleast_3d(frame.to_ndarray()))
        has_alpha = form.has_palette or any(part.is_alpha for part in form.components)
        layout = "rgba" if has_alpha else "rgb24"
        if frame.color_trc == UNSPECIFIED:  # ProRes may be tagged only in its container
            frame.color_primaries, frame.color_trc = self._color
        if is_foreign(frame.color_primaries, frame.color_trc):
            frame = frame_in_srgb(frame, layout)
        elif form.components[0].bits > 8 and (form.is_rgb or len(form.components) < 3):
            layout = "rgba64le" if has_alpha else "rgb48le"  # scans and renders, such as DPX
        width = max(1, round(frame.width * self._aspect))
        check_size(width, frame.height, "The video")
        return self._converter.reformat(frame, width=width, format=layout).to_ndarray()


def _progressive(frame: Any) -> Any:
    """The first field, with the lines between filled in from it alone, for frames in any order."""
    if not frame.interlaced_frame:
        return frame
    form = frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range
    graph = filter_graph(form, ("estdif", "mode=frame"))
    graph.push(frame)
    graph.push(None)
    return graph.pull()


def _tags(frame: Any) -> tuple[int, bytes | None]:
    """The display matrix as an EXIF orientation, and any ICC profile."""
    matrix, profile = (frame.side_data.get(name) for name in ("DISPLAYMATRIX", "ICC_PROFILE"))
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
    if abs(a) >= abs(b):
        orientation = ((1, 4), (2, 3))[int(a < 0)][int(d < 0)]
    else:
        orientation = ((5, 8), (6, 7))[int(c < 0)][int(b < 0)]
    return orientation, bytes(profile) if profile else None
