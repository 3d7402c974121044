"""Flat artwork, such as a logo or a text. Dots of its whole area would merge into solid shapes."""

from __future__ import annotations

import math

import numpy as np

from ..model.inks import LUMINANCE
from ..model.inputs.picture import Pixels
from ..model.settings import Settings
from .tone import CUT_OUT, TONELESS, tone_table

COVERAGE = 0.5  # of a shape, at which evenly spaced dots are clearly apart
SAMPLE_SIDE = 256
PAPER, LEAST_PAPER = 0.04, 0.1  # the most ink that is bare paper, and the least share of that
TONES, FLAT_TONES, FLAT = 64, 4, 0.8  # a few tones hold this much of artwork's ink


def separate_dot_size(pixels: Pixels, settings: Settings) -> float:
    """The look's size that keeps the dots of flat artwork apart. It is 1 for any other picture."""
    if settings.inks != "single" or settings.outline:
        return 1.0
    ink = _sampled_ink(pixels, settings)
    inked = ink[ink > PAPER]
    if not 0 < len(inked) <= (1 - LEAST_PAPER) * ink.size:
        return 1.0
    tones, _ = np.histogram(inked, TONES, (0, 1), weights=inked)
    if np.sort(tones)[-FLAT_TONES:].sum() < FLAT * tones.sum():
        return 1.0
    darkest = float(np.quantile(inked, 0.9))
    return round(min(math.sqrt(COVERAGE / darkest), 1.0), 2)


def _sampled_ink(pixels: Pixels, settings: Settings) -> np.ndarray:
    """Without kernels, so that adding a stipple needn't wait for the compiler."""
    stride = max(math.isqrt(pixels[..., 0].size) // SAMPLE_SIDE, 1)
    sample = pixels[::stride, ::stride] / (255 if pixels.dtype == np.uint8 else 1)
    channels, table = sample.shape[2], tone_table(settings)
    grey = sample[..., :3] @ LUMINANCE if channels > 2 else sample[..., 0]
    alpha = np.ones_like(grey) if channels % 2 else sample[..., -1]
    ink = alpha * table[np.rint(grey * (len(table) - 1)).astype(int)]
    toneless = alpha.mean() < CUT_OUT and ink.mean() < TONELESS * alpha.mean()
    by_alpha = settings.ink_from == "alpha" or (settings.ink_from == "auto" and toneless)
    return alpha if by_alpha else ink
