"""Pixels to ink: `alpha * tone(1 - grey)`, on display-encoded values."""

from __future__ import annotations

import numpy as np

from .dots import Floats
from .jit import f32, kernel, read_only
from .picture import Pixels
from .settings import Settings

GREYS = 255 * 64  # entries in the tone table, less one; every 8-bit grey is exactly on one
TONELESS = 0.06  # a cut-out with less mean ink than this is a shape, not a picture
CUT_OUT = 0.98  # the most mean alpha that a cut-out has


def ink_of(pixels: Pixels, settings: Settings, shrink: int = 1) -> Floats:
    """Ink from 0 to 1, averaged over boxes of about `shrink` pixels a side."""
    if ink_mode(pixels, settings) == "alpha":
        return _ink(pixels, np.ones(GREYS + 1, np.float32), shrink)
    return _ink(pixels, tone_table(settings), shrink)


def ink_mode(pixels: Pixels, settings: Settings) -> str:
    """What `ink_from="auto"` means for this picture: "tone", "alpha", or "either" if empty."""
    if settings.ink_from != "auto":
        return settings.ink_from
    if pixels.shape[2] % 2:
        return "tone"
    stride = max(1, int((pixels.shape[0] * pixels.shape[1]) ** 0.5) // 512)
    sample = np.ascontiguousarray(pixels[::stride, ::stride])
    shape = _ink(sample, np.ones(GREYS + 1, np.float32), 1).mean()
    tone = _ink(sample, tone_table(Settings(invert=settings.invert)), 1).mean()
    if not shape:
        return "either"
    return "alpha" if shape < CUT_OUT and tone < TONELESS * shape else "tone"


def tone_table(settings: Settings) -> Floats:
    """Ink for evenly spaced greys from black to white."""
    # Rounded to entries, so that a point set to a grey clears that very grey.
    black, white = (round(point * GREYS) for point in (settings.black_point, settings.white_point))
    light = ((np.arange(GREYS + 1) - black) / max(white - black, 0.5)).clip(0, 1)
    return ((light if settings.invert else 1 - light) ** settings.gamma).astype(np.float32)


def brightness(pixels: Pixels, shrink: int = 1) -> Floats:
    """A mask's value: 1 where it is white and opaque."""
    return _ink(pixels, np.linspace(0, 1, GREYS + 1, dtype=np.float32), shrink)


def _ink(pixels: Pixels, table: Floats, shrink: int) -> Floats:
    height, width, channels = pixels.shape
    ink = np.zeros((-(-height // shrink), -(-width // shrink)), np.float32)
    flat = read_only(pixels.reshape(height, -1))
    _accumulate(flat, channels, 1 / 255 if pixels.dtype == np.uint8 else 1.0, table, ink)
    return ink


@kernel
def _accumulate(rows: Pixels, channels: int, scale: float, table: Floats, ink: Floats) -> None:
    height, width = rows.shape[0], rows.shape[1] // channels
    tall, wide = ink.shape[0] / height, ink.shape[1] / width
    line, summed = np.empty(width, np.float32), np.zeros(width, np.float32)
    red, green, blue = [f32(share * scale * GREYS) for share in (0.2126, 0.7152, 0.0722)]
    to_green, to_blue = (1, 2) if channels > 2 else (0, 0)
    cell = 0
    for y in range(height):
        row = rows[y]
        for x in range(width):
            at = np.uintp(x * channels)
            grey = red * row[at] + green * row[at + np.uintp(to_green)]
            grey += blue * row[at + np.uintp(to_blue)]
            line[x] = table[np.uint32(grey + f32(0.5))]
        if channels % 2 == 0:
            for x in range(width):
                line[x] *= f32(row[np.uintp(x * channels + channels - 1)] * scale)
        if ink.size == height * width:
            for x in range(width):
                ink[y, x] = line[x]
            continue
        inside = f32(min(tall, cell + 1 - y * tall))
        for x in range(width):
            summed[x] += inside * line[x]
        if (y + 1) * ink.shape[0] >= (cell + 1) * height:
            for x in range(width):
                left = x * ink.shape[1] // width
                share = min(wide, left + 1 - x * wide)
                ink[cell, left] += share * summed[x]
                if (x + 1) * ink.shape[1] > (left + 1) * width:
                    ink[cell, left + 1] += (wide - share) * summed[x]
                summed[x] = line[x] * max(tall - inside, 0) * ((y + 1) * ink.shape[0] % height > 0)
            cell += 1
