"""Pixels to ink: `alpha * tone(1 - grey)`, on display-encoded values."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, read_only, threaded
from ..backend.simd_memory import item
from ..backend.workspace import leftovers
from ..model.dots import Floats
from ..model.inks import LUMINANCE
from ..model.inputs.picture import Pixels
from ..model.settings import Settings
from ..model.srgb import to_display, to_linear

GREYS = 255 * 64  # entries in the tone table, less one; every 8-bit grey is exactly on one
TONELESS = 0.06  # a cut-out with less mean ink than this is a shape, not a picture
CUT_OUT = 0.98  # the most mean alpha that a cut-out has


def ink_of(pixels: Pixels, settings: Settings, shrink: int = 1, exactness: float = 0.0) -> Floats:
    """The share of paper to cover, averaged over boxes of about `shrink` pixels a side.

    With an `exactness` of 1, that mixes to the picture's luminance in linear light.
    """
    if ink_mode(pixels, settings) == "alpha":
        return _ink(pixels, np.ones(GREYS + 1, np.float32), shrink)
    table = tone_table(settings)
    if exactness:
        cover = to_linear(table) if settings.invert else 1 - to_linear(1 - table.astype(np.float64))
        table = (table + exactness * (cover - table)).astype(np.float32)
        pixels = _greys(pixels, exactness) if pixels.shape[2] > 2 else pixels
    return _ink(pixels, table, shrink)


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


def _greys(pixels: Pixels, exactness: float) -> Pixels:
    """With their alpha. A vivid colour gives more light than the grey of its encoded values."""
    height, width, channels = pixels.shape
    greys = leftovers((height, width, channels - 2), pixels.dtype)
    white = 255.0 if pixels.dtype == np.uint8 else 1.0
    _to_grey(read_only(pixels), white, exactness, *_curves(pixels.dtype == np.uint8), greys)
    return greys


@lru_cache(2)
def _curves(is_bytes: bool) -> tuple[Floats, Floats]:
    """To light, and back from its root, which keeps the shadows' steps fine."""
    values, roots = np.linspace(0, 1, 256 if is_bytes else GREYS + 1), np.linspace(0, 1, GREYS + 1)
    return to_linear(values).astype(np.float32), to_display(roots**2).astype(np.float32)


@threaded
def _to_grey(
    pixels: Pixels, white: float, exactness: float, light: Floats, back: Floats, greys: Pixels
) -> None:
    """In passes along a row, so that the arithmetic between the tables is vectorised."""
    (height, width, channels), rounding = pixels.shape, f32(0.5 if white > 1 else 0)
    for y in prange(height):
        row, out = pixels[y], greys[y]
        line, roots = np.empty(width, np.float32), np.empty(width, np.uint32)
        for x in range(width):
            luminance = f32(0)
            for channel in range(3):
                step = _step(item(row, x * channels + channel))
                luminance += f32(LUMINANCE[channel]) * item(light, step)
            line[x] = luminance
        for x in range(width):
            roots[x] = np.int32(np.sqrt(line[x]) * f32(GREYS) + f32(0.5))
        for x in range(width):
            grey = item(back, roots[x]) * f32(white)
            if exactness < 1:
                luma = f32(0)
                for channel in range(3):
                    luma += f32(LUMINANCE[channel]) * f32(item(row, x * channels + channel))
                grey = luma + f32(exactness) * (grey - luma)
            out[x, 0] = grey + rounding
        if channels == 4:
            for x in range(width):
                out[x, 1] = row[x, 3]


@inlined
def _step(value: Any) -> int:
    """A byte is its own step."""
    if isinstance(value, np.uint8):
        return i64(value)
    return i64(value * f32(GREYS) + f32(0.5))


def _ink(pixels: Pixels, table: Floats, shrink: int) -> Floats:
    height, width, channels = pixels.shape
    ink = leftovers((-(-height // shrink), -(-width // shrink)), np.float32)
    flat = read_only(pixels.reshape(height, -1))
    _accumulate(flat, channels, 1 / 255 if pixels.dtype == np.uint8 else 1.0, table, ink)
    return ink


@threaded
def _accumulate(rows: Pixels, channels: int, scale: float, table: Floats, ink: Floats) -> None:
    batches = min(len(ink), 16)
    for batch in prange(batches):
        lines = np.empty((2, rows.shape[1] // channels), np.float32)
        for cell in range(i64(batch) * len(ink) // batches, (i64(batch) + 1) * len(ink) // batches):
            if ink.size * channels == rows.size:
                _read_line(rows[cell], channels, scale, table, ink[cell])
            else:
                _average_lines(rows, channels, scale, table, cell, lines[0], lines[1], ink)


@inlined
def _read_line(row: Pixels, channels: int, scale: float, table: Floats, line: Floats) -> None:
    unit = scale * GREYS
    red, green, blue = f32(0.2126 * unit), f32(0.7152 * unit), f32(0.0722 * unit)
    to_green, to_blue = (1, 2) if channels > 2 else (0, 0)
    if channels < 3 and scale < 1:  # grey bytes, which need no arithmetic
        for x in range(len(line)):
            line[x] = item(table, i64(item(row, x * channels)) * (GREYS // 255))
    else:
        for x in range(len(line)):
            at = x * channels
            grey = red * item(row, at) + green * item(row, at + to_green)
            line[x] = table[np.uint32(grey + blue * item(row, at + to_blue) + f32(0.5))]
    if channels % 2 == 0:
        for x in range(len(line)):
            line[x] *= f32(item(row, x * channels + channels - 1) * scale)


@inlined
def _average_lines(
    rows: Pixels,
    channels: int,
    scale: float,
    table: Floats,
    cell: int,
    line: Floats,
    summed: Floats,
    ink: Floats,
) -> None:
    """Into one row of cells. Overlaps are counted in whole numbers, so that blank stays blank."""
    height, width, (tall, wide) = len(rows), len(line), ink.shape
    for x in range(width):
        summed[x] = 0
    for y in range(cell * height // tall, ((cell + 1) * height + tall - 1) // tall):
        _read_line(rows[y], channels, scale, table, line)
        share = f32(
            (min((y + 1) * tall, (cell + 1) * height) - max(y * tall, cell * height)) / height
        )
        for x in range(width):
            summed[x] += share * line[x]
    column, room, ink[cell, 0] = 0, width, 0
    for x in range(width):
        ink[cell, column] += f32(min(wide, room) / width) * summed[x]
        room -= wide
        if room <= 0 and column + 1 < wide:
            column += 1
            ink[cell, column] = f32(-room / width) * summed[x]
            room += width
