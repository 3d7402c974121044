"""Arithmetic on N x 2 arrays. numpy broadcasts a short last axis ten times too slowly."""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32, inlined, kernel, read_only
from ..backend.simd_memory import item
from ..model.dots import Floats, Size

FOLDED = 512  # rows side by side, which numpy then reduces as vectors


def scaled(vectors: Floats, factor: Floats | float) -> Floats:
    """Each row times its own factor."""
    if not np.ndim(factor):
        return vectors * f32(factor)
    return _scaled(read_only(vectors), read_only(np.asarray(factor, np.float32)))


def shifted(position: Floats, x: float, y: float) -> Floats:
    return _affine(read_only(position), f32(1), f32(0), f32(x), f32(y))


def turned(position: Floats, angle: float) -> Floats:
    return _affine(read_only(position), f32(math.cos(angle)), f32(math.sin(angle)), f32(0), f32(0))


def product(vectors: Floats, along: Floats | float, across: Floats | float) -> Floats:
    """Each row times `along`, plus itself turned a quarter, times `across`."""
    factor = np.empty((len(vectors), 2), np.float32)
    factor[:, 0], factor[:, 1] = along, across
    pairs = factor.view(np.complex64)
    pairs *= np.ascontiguousarray(vectors).view(np.complex64)
    return factor


def lengths(vectors: Floats) -> Floats:
    return _lengths(read_only(vectors))


def extent(position: Floats) -> tuple[Floats, Floats]:
    """The least x and y, and the greatest, of at least one row."""
    whole = len(position) // FOLDED * FOLDED
    folded, rest = position[:whole].reshape(-1, 2 * FOLDED), position[whole:]
    ends = [each(axis=0).reshape(-1, 2) for each in (folded.min, folded.max) if whole]
    x, y = np.concatenate([*ends, rest]).T
    return f32([x.min(), y.min()]), f32([x.max(), y.max()])


def unit(vectors: Floats) -> Floats:
    """Along the last axis. A vector of no length points right."""
    rows = vectors.reshape(-1, 2)
    length = lengths(rows)
    result = scaled(rows, 1 / np.maximum(length, f32(1e-18)))
    result[length < 1e-18] = 1, 0
    return result.reshape(vectors.shape)


def bounced(position: Floats, size: Size) -> Floats:
    """Mirrored back onto the canvas."""
    return _bounced(read_only(position), f32(size[0]), f32(size[1]))


def cells_of(position: Floats, size: Size, shape: tuple[int, ...]) -> np.ndarray:
    """The flat index of the grid cell under each dot, or of the nearest one."""
    return _cells(
        read_only(position), f32(shape[1] / size[0]), f32(shape[0] / size[1]), shape[0], shape[1]
    )


@inlined
def _row(vectors: Floats, i: int) -> tuple[float, float]:
    """With a stride that the compiler can see, so that loops over rows vectorise."""
    return item(vectors, 2 * i), item(vectors, 2 * i + 1)


@inlined
def _set_row(vectors: Floats, i: int, x: float, y: float) -> None:
    vectors.flat[2 * i], vectors.flat[2 * i + 1] = x, y


@kernel
def _scaled(vectors: Floats, factor: Floats) -> Floats:
    out = np.empty(vectors.shape, np.float32)
    for i in range(len(out)):
        x, y = _row(vectors, i)
        _set_row(out, i, x * factor[i], y * factor[i])
    return out


@kernel
def _affine(position: Floats, cos: float, sin: float, right: float, down: float) -> Floats:
    out = np.empty(position.shape, np.float32)
    for i in range(len(out)):
        x, y = _row(position, i)
        _set_row(out, i, x * cos - y * sin + right, x * sin + y * cos + down)
    return out


@kernel
def _lengths(vectors: Floats) -> Floats:
    out = np.empty(len(vectors), np.float32)
    for i in range(len(out)):
        x, y = _row(vectors, i)
        out[i] = np.sqrt(x * x + y * y)
    return out


@kernel
def _bounced(position: Floats, width: float, height: float) -> Floats:
    out = np.empty(position.shape, np.float32)
    for i in range(len(out)):
        x, y = _row(position, i)
        x, y = min(abs(x), width + width - abs(x)), min(abs(y), height + height - abs(y))
        _set_row(out, i, max(x, f32(0)), max(y, f32(0)))
    return out


@kernel
def _cells(position: Floats, per_x: float, per_y: float, rows: int, columns: int) -> np.ndarray:
    out = np.empty(len(position), np.intp)
    for i in range(len(out)):
        x, y = _row(position, i)
        row = np.int32(min(max(y * per_y, f32(0)), f32(rows - 1)))
        out[i] = row * columns + np.int32(min(max(x * per_x, f32(0)), f32(columns - 1)))
    return out
