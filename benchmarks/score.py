"""Score a stipple against its image, whichever program made it.

    score.py IMAGE POINTS.npy [POINTS.npy ...]

POINTS is an N x 2 array in pixels: x right, y down, (0, 0) the image's top left corner.
An optional third column is each dot's mass, in smallest dots; spacings are the smallest dots'.
In footage, where dots grow in and shrink out, that is (radius / full radius) ** 2.
Ink is alpha * (1 - grey), on the file's stored values. Needs numpy, scipy and pillow.

tone1, tone2, tone4  RMS difference between dots and ink, both blurred by a Gaussian of 1, 2
                     and 4 mean spacings, in percent of the mean ink. Lower is better.
gap, gap1            Nearest-neighbour distance over that of a hexagonal packing at the local
                     ink: the mean and the first percentile. Low means clumps.
lattice              Mean six-fold bond order. About 0.37 for random dots, 1 for a crystal.
rows                 How well dots line up along the contours: 0 for not at all, and 1 at best.
stray                Percent of dots off the canvas, or on blank paper over a pixel from ink.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

Array = NDArray[np.float64]
TONE_SCALES = (1, 2, 4)


def load_ink(path: str | Path) -> Array:
    rgba = np.asarray(Image.open(path).convert("RGBA"), dtype=np.float64) / 255
    grey = rgba[..., :3] @ (0.2126, 0.7152, 0.0722)
    return np.round(rgba[..., 3] * (1 - grey), 9).clip(0, 1)


def tone_errors(ink: Array, points: Array, mass: Array) -> dict[str, float]:
    """Compare in the cosine basis, where the blur is exact and the border mirrors."""
    height, width = ink.shape
    spacing = np.sqrt(ink.size / mass.sum())
    reach = 4 / (min(TONE_SCALES) * spacing)
    wx = np.arange(0, reach, np.pi / width)
    wy = np.arange(0, reach, np.pi / height)

    def pixel_basis(w: Array, size: int) -> Array:
        return np.cos(np.outer(w, np.arange(size) + 0.5)) * np.sinc(w / (2 * np.pi))[:, None]

    error = -pixel_basis(wy, height) @ ink @ pixel_basis(wx, width).T / ink.sum()
    for chunk in np.array_split(np.c_[points, mass / mass.sum()], len(points) // 20_000 + 1):
        x, y, share = chunk.T
        error += (np.cos(np.outer(wy, y)) * share) @ np.cos(np.outer(x, wx))
    power = error**2 * np.outer(np.where(wy, 2, 1), np.where(wx, 2, 1))
    w2 = wy[:, None] ** 2 + wx**2
    return {
        f"tone{k}": float(100 * np.sqrt((power * np.exp(-w2 * (k * spacing) ** 2)).sum()))
        for k in TONE_SCALES
    }


def score(ink: Array, points: Array) -> dict[str, float]:
    points = np.asarray(points, dtype=np.float64)
    mass = points[:, 2] if points.shape[1] > 2 else np.ones(len(points))
    points = points[:, :2]
    height, width = ink.shape
    col = points[:, 0].astype(int).clip(0, width - 1)
    row = points[:, 1].astype(int).clip(0, height - 1)
    smooth = ndimage.gaussian_filter(ink, np.sqrt(ink.sum() / mass.sum()))
    density = smooth[row, col] * mass.sum() / ink.sum() / mass
    distance, neighbour = KDTree(points).query(points, k=7)
    gap = distance[:, 1] * np.sqrt(density * np.sqrt(3) / 2)
    bond = points[neighbour[:, 1:]] - points[:, None]
    order = np.abs(np.exp(6j * np.arctan2(bond[..., 1], bond[..., 0])).mean(axis=1))
    off_canvas = ((points < 0) | (points > (width, height))).any(axis=1)
    on_paper = ndimage.maximum_filter(ink, 3)[row, col] == 0
    return tone_errors(ink, points, mass) | {
        "gap": float(gap.mean()),
        "gap1": float(np.percentile(gap, 1)),
        "lattice": float(order.mean()),
        "stray": float(100 * (off_canvas | on_paper).mean()),
    }


def contour_axes(ink: Array, points: Array) -> NDArray[np.complex128]:
    """At each point, as a complex number at twice the angle of the picture's contours."""
    spacing = np.sqrt(ink.size / len(points))
    down, across = np.gradient(ndimage.gaussian_filter(ink, spacing / 2))
    tensor = -((across + 1j * down) ** 2)
    blurs = ((2, 1), (5, 0.5), (13, 0.2))
    summed = sum(weight * ndimage.gaussian_filter(tensor, k * spacing) for k, weight in blurs)
    return ndimage.map_coordinates(summed, points.T[::-1] - 0.5, order=1, mode="nearest")


def rows(points: Array, axes: NDArray[np.complex128]) -> float:
    """The mean of cos(2 a), for the angle from each axis to its dot's two nearest neighbours."""
    bond = points[KDTree(points).query(points, k=3)[1][:, 1:]] - points[:, None]
    return float(np.cos(2 * np.angle(bond @ (1, 1j)) - np.angle(axes)[:, None]).mean())


def describe(scores: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.3f}" for name, value in scores.items())


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    target = load_ink(sys.argv[1])
    for name in sys.argv[2:]:
        dots = np.load(name)
        scores = score(target, dots) | {
            "rows": rows(dots[:, :2], contour_axes(target, dots[:, :2]))
        }
        print(f"{Path(name).stem:32} n {len(dots):<8} {describe(scores)}")
