"""Measurements and generated footage, shared by the solver's tests and the quality benchmark."""

import numpy as np
from scipy import ndimage

from benchmarks.score import score, tone_errors
from tests import pictures


def masses(dots, finest=None):
    """In finest dots. By default the largest dot counts as one."""
    return (dots.radius.astype(float) / (finest or dots.radius.max())) ** 2


def finest_radius(pixels, count):
    return np.sqrt(pictures.ink(pixels).sum() / count / np.pi)


def scored(pixels, dots, finest=None):
    return score(pictures.ink(pixels), np.c_[dots.position, masses(dots, finest)])


def tone1(pixels, dots):
    return tone_errors(pictures.ink(pixels), dots.position.astype(float), masses(dots))["tone1"]


def own_gap(dots):
    """`gap` against the dots' own blurred density."""
    width, height = dots.size
    x, y = dots.position.T
    counts = np.histogram2d(y, x, (height, width), ((0, height), (0, width)))[0]
    return score(ndimage.gaussian_filter(counts, np.sqrt(width * height / len(x))), dots.position)[
        "gap"
    ]


def distances(a, b):
    return np.linalg.norm(a - b, axis=-1)


def common(before, after):
    """The rows, in each of two frames, of the dots that are in both."""
    return np.intersect1d(before.id, after.id, return_indices=True)[1:]


def steps(before, after):
    old, new = common(before, after)
    return after.position[new] - before.position[old]


def jitter(frames):
    path = np.array([dots.position for dots in frames])
    step, turn = (np.linalg.norm(np.diff(path, n, axis=0), axis=2).mean() for n in (1, 2))
    return turn / step


def same(a, b):
    pairs = zip(a.arrays(), b.arrays(), strict=True)
    return all(np.array_equal(x, y) for x, y in pairs)


def footage(kind, photo, speed, frames=16, noise=0.0):
    """A disc "crossing" the photo or a "pan" over it at `speed` pixels a frame, or a "fade"."""
    rng, (y, x), size = np.random.default_rng(1), np.indices(photo.shape), len(photo)
    made = []
    for k in range(frames):
        if kind == "crossing":
            cover = (0.1 * size - np.hypot(x - 0.3 * size - k * speed, y - 0.6 * size)).clip(0, 1)
            frame = photo + cover * (20 + 30 * np.sin((x - k * speed) / 7) ** 2 - photo)
        elif kind == "pan":
            frame = ndimage.shift(photo.astype(float), (0, -k * speed), order=1, mode="reflect")
        else:
            frame = 255 - (255.0 - photo) * (1 - k / (frames - 1))
        made.append(
            (frame + rng.normal(0, noise, frame.shape)).clip(0, 255).round().astype(np.uint8)
        )
    return made


def dam():
    """A column of water that would stand 100 pixels deep."""
    pixels = np.full((400, 600), 255, np.uint8)
    pixels[100:, :200] = 0
    return pixels


def depths(dots):
    """Of a liquid at rest in `dam`, in six strips: twice the mean height of its dots."""
    x, y = dots.position.T
    return np.array([2 * (400 - y[x // 100 == strip]).mean() for strip in range(6)])


def shape(signed_distance, size=256):
    """A black shape with smooth edges, from a function of x and y that is negative inside."""
    y, x = np.indices((size, size)) + 0.5
    return (signed_distance(x, y) + 0.5).clip(0, 1).astype(np.float32)
