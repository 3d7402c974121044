"""Black and white points that clear a picture's paper of noise, such as JPEG ringing or grain."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..model.dots import Floats
from ..model.inks import LUMINANCE
from ..model.inputs.picture import Pixels

SAMPLE_SIDE = 1024
CLIPPED = 0.002  # the share of pixels given up at an end that has no paper

# Paper is a peak in the histogram that stands clear of the picture's tones.
FLAT_SHARE = 0.2  # of all pixels, for a peak that is three greys wide
NOISY_SHARE = 0.5  # for a wider one, which might be a photograph's sky or shadows
PEAK_FOOT = 0.01  # it falls below this share of its height
REACH = 0.45  # within this share of the tonal range
LEVEL_STRETCH = 12  # greys over which the histogram stops falling: the picture's own tones


def auto_levels(pixels: Pixels) -> tuple[float, float]:
    """The black point and the white point. Either end may be paper, since ink can be inverted."""
    stride = max(1, round((pixels.shape[0] * pixels.shape[1]) ** 0.5 / SAMPLE_SIDE))
    sample = pixels[::stride, ::stride].astype(np.float32)
    if pixels.dtype != np.uint8:
        sample *= 255
    grey = (
        sample[..., :3] @ np.array(LUMINANCE, np.float32) if sample.shape[2] > 2 else sample[..., 0]
    )
    seen = sample[..., -1] > 127 if sample.shape[2] % 2 == 0 else np.ones(grey.shape, bool)
    if not seen.any():
        return 0.0, 1.0
    black, white = 255 - _white_point(255 - grey, seen), _white_point(grey, seen)
    return (black / 255, white / 255) if white - black >= 8 else (0.0, 1.0)


def _white_point(grey: Floats, seen: NDArray[np.bool_]) -> int:
    darker = _histogram(grey[seen]).cumsum() / seen.sum()
    darkest, lightest = np.searchsorted(darker, (1e-5, 1 - CLIPPED)).tolist()
    floor = int(lightest - REACH * (lightest - darkest))

    # The soft edges of marks have every grey, and would hide where the paper's noise ends.
    marks = np.pad(grey < floor, 1)
    height, width = grey.shape
    near = [marks[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    light = _histogram(grey[seen & ~np.logical_or.reduce(near)])
    foot = _foot_of_peak(light, floor)
    flat = np.convolve(light, np.ones(3)).max() >= FLAT_SHARE * seen.sum()
    if foot and (flat or light[foot:].sum() >= NOISY_SHARE * seen.sum()):
        return min(foot, lightest)
    return lightest


def _foot_of_peak(counts: NDArray[np.intp], floor: int) -> int | None:
    """Where the tallest peak ends on its dark side, or None if it merges with the other tones."""
    smooth = np.convolve(counts, np.ones(7), "same")
    foot = peak = int(smooth.argmax())
    for level in range(peak, floor, -1):
        if smooth[foot] > PEAK_FOOT * smooth[peak] or smooth[level] < 0.8 * smooth[foot]:
            foot = level
        elif foot - level > LEVEL_STRETCH:
            break
    return foot if smooth[foot] <= PEAK_FOOT * smooth[peak] else None


def _histogram(greys: Floats) -> NDArray[np.intp]:
    return np.bincount((greys + 0.5).astype(np.intp), minlength=256)
