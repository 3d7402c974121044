"""How much ink a mesh has at any places on it, and in what colour."""

from __future__ import annotations

import math

import numpy as np

from ..backend.jit import f32, kernel
from ..backend.memo import Memo
from ..image.tone import ink_of, tone_table
from ..model.dots import Floats, Ints, packed
from ..model.inputs.mesh import Array, Lamp, Model
from ..model.settings import Settings
from ..model.srgb import to_display
from .geometry import blended
from .pose import Pose
from .topology import Topology

MOST_SHRINK = 64
DIMMEST = 0.4  # of a picture's colours, where no lamp shines
LIGHTEST, DARKEST = 0.03, 0.3  # the ink of shading under a picture, which must still be read


def ink_at(pose: Pose, settings: Settings, face: Ints, weights: Floats, memo: Memo) -> Floats:
    """From 0 to 1. The tone settings act on the picture, or else on the light, or else on `ink`."""
    model, topology = pose.model, pose.topology
    ink = np.ones(len(face), np.float32)
    if model.ink:
        ink = _read(model.ink, 1, topology, face, weights)[:, 0].clip(0, 1)
    if model.picture:
        pixels, shrink = _pixels(model, len(face), memo)
        grid = memo.made(
            "mesh ink",
            2,
            (model.picture, settings, shrink),
            lambda: ink_of(pixels, settings, shrink),
        )
        label = _wrapped(grid[..., None], _read(model.uv, 2, topology, face, weights))[:, 0]
        if model.lamps is not None:
            shade = _toned(1 - _lightness(pose, face, weights), settings)
            label += (1 - label) * (f32(LIGHTEST) + f32(DARKEST - LIGHTEST) * shade * shade)
        return ink * label
    if model.lamps is not None:
        return ink * _toned(1 - _lightness(pose, face, weights), settings)
    return _toned(ink, settings) if model.ink else ink


def colors_at(pose: Pose, face: Ints, weights: Floats, dots: int, memo: Memo) -> Ints:
    """Packed. A picture is averaged to about the size of one of so many `dots`."""
    model, topology = pose.model, pose.topology
    if model.color:
        return packed(_read(model.color, 3, topology, face, weights).clip(0, 1))
    if not model.picture:
        if model.lamps is None:
            return np.zeros(len(face), np.int32)
        return packed(_lightness(pose, face, weights)[:, None].repeat(3, axis=1))
    pixels, shrink = _pixels(model, dots, memo)

    def averaged() -> Floats:
        rows, columns = (max(side // shrink, 1) for side in pixels.shape[:2])
        boxes = pixels[: rows * shrink, : columns * shrink]
        boxes = boxes.reshape(rows, -1, columns, min(shrink, pixels.shape[1]), pixels.shape[2])
        some = boxes[:, :: shrink // 2 or 1, :, :: shrink // 2 or 1].astype(np.float32)
        some /= 255 if pixels.dtype == np.uint8 else 1
        alpha = np.ones_like(some[..., :1]) if pixels.shape[2] % 2 else some[..., -1:]
        color = some[..., [0, 1, 2] if pixels.shape[2] > 2 else [0, 0, 0]]
        return np.ascontiguousarray(np.concatenate([color * alpha, alpha], -1).mean(axis=(1, 3)))

    grid = memo.made("mesh colors", 2, (model.picture, shrink), averaged)
    seen = _wrapped(grid, _read(model.uv, 2, topology, face, weights))
    if model.lamps is not None:
        seen[:, :3] *= f32(DIMMEST) + f32(1 - DIMMEST) * _lightness(pose, face, weights)[:, None]
    return packed((seen[:, :3] / np.maximum(seen[:, 3:], f32(1e-6))).clip(0, 1))


def _lightness(pose: Pose, face: Ints, weights: Floats) -> Floats:
    places, normals = pose.places(face, weights), pose.normals(face, weights)
    lights = (_light(lamp, places, normals) for lamp in pose.model.lamps or ())
    return to_display(sum(lights, np.zeros(len(face), np.float32)).clip(0, 1))


def _toned(ink: Floats, settings: Settings) -> Floats:
    table = tone_table(settings)
    return table.take(((1 - ink) * f32(len(table) - 1) + f32(0.5)).astype(np.intp))


def _read(
    array: Array | None, width: int, topology: Topology, face: Ints, weights: Floats
) -> Floats:
    assert array
    values = array.load()
    by_corner = values.ndim == (2 if width == 1 else 3)
    rows = topology.corners if by_corner else topology.vertices
    return blended(values.reshape(-1, width), rows, face, weights)


def _pixels(model: Model, samples: int, memo: Memo) -> tuple[np.ndarray, int]:
    """The picture, and how many of its pixels lie between two of so many samples."""
    assert model.picture and model.uv
    pixels, load = memo.made("pixels", 3, model.picture, model.picture.load), model.uv.load

    def covered() -> float:
        a, b = (load()[:, 1:] - load()[:, :1]).transpose(1, 2, 0)
        return float(abs(a[0] * b[1] - a[1] * b[0]).sum(dtype=np.float64)) / 2

    each = memo.made("uv area", 2, model.uv, covered) * pixels[..., 0].size / max(samples, 1)
    return pixels, min(max(int(math.sqrt(each)), 1), MOST_SHRINK, *pixels.shape[:2])


@kernel
def _wrapped(grid: Floats, uv: Floats) -> Floats:
    """Bilinear. The picture repeats, but its borders don't bleed into each other."""
    rows, columns, channels = grid.shape
    out = np.empty((len(uv), channels), np.float32)
    for k in range(len(uv)):
        u, v = uv[k, 0], uv[k, 1]
        u, v = u if -1e-5 < u < 1.00001 else u % 1, v if -1e-5 < v < 1.00001 else v % 1
        x = min(max(u * columns - 0.5, 0), columns - 1)
        y = min(max((1 - v) * rows - 0.5, 0), rows - 1)
        i, j = int(x), int(y)
        right, below = min(i + 1, columns - 1), min(j + 1, rows - 1)
        for c in range(channels):
            upper = grid[j, i, c] + (grid[j, right, c] - grid[j, i, c]) * (x - i)
            lower = grid[below, i, c] + (grid[below, right, c] - grid[below, i, c]) * (x - i)
            out[k, c] = upper + (lower - upper) * (y - j)
    return out


def _light(lamp: Lamp, places: Floats, normals: Floats) -> Floats:
    axis = np.array(lamp.axis, np.float32)
    if lamp.kind == "sun":
        return np.einsum("nk,k->n", normals, -axis).clip(0) * f32(lamp.strength)
    way = places - np.array(lamp.position, np.float32)
    squared = np.einsum("nk,nk->n", way, way) + f32(1e-12)
    way /= np.sqrt(squared)[:, None]
    light = (-np.einsum("nk,nk->n", normals, way)).clip(0) * f32(lamp.strength) / squared
    ahead = np.einsum("nk,k->n", way, axis)
    if lamp.kind == "spot":
        ahead = ((ahead - lamp.cone[0]) / max(lamp.cone[1] - lamp.cone[0], 1e-6)).clip(0, 1)
        return light * ahead * ahead * (3 - 2 * ahead)
    return light * ahead.clip(0) if lamp.kind == "area" else light
