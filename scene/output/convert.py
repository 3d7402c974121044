"""Array conversions on the per-frame path, where numpy's several passes would cost too much."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...solver.backend.jit import i64, prange, threaded
from ...solver.model.dots import RGB_BITS, RGB_MASK, RGB_STEPS
from ...solver.model.srgb import to_linear

LINEAR = to_linear(np.linspace(0, 1, RGB_STEPS + 1)).astype(np.float32)


@threaded
def place(
    position: Any, earlier: Any, ids: Any, inks: Any, frame: Any, ahead: float, out: Any
) -> None:
    """Pixels to the object's space, `ahead` of their time by some part of a frame.

    `frame` holds the centre, the scale and the layer height.
    """
    centre_x, centre_y, scale, layer = frame[0], frame[1], frame[2], frame[3]
    dt, grain = np.float32(ahead), np.float32(0.5 / 1024)
    for dot in prange(len(out) // 3):
        i = i64(dot)
        x, y = position[2 * i], position[2 * i + 1]
        out[3 * i] = (x + (x - earlier[2 * i]) * dt - centre_x) * scale
        out[3 * i + 1] = (centre_y - y - (y - earlier[2 * i + 1]) * dt) * scale
        # Overlapping discs at one height would shade each other black in Cycles.
        out[3 * i + 2] = layer * (np.float32(inks[i]) + grain * np.float32(ids[i] * 633 & 1023))


@threaded
def velocity(position: Any, earlier: Any, scale: float, out: Any) -> None:
    factor = np.float32(scale)
    for dot in prange(len(out) // 3):
        i = i64(dot)
        out[3 * i] = (position[2 * i] - earlier[2 * i]) * factor
        out[3 * i + 1] = (earlier[2 * i + 1] - position[2 * i + 1]) * factor
        out[3 * i + 2] = 0


@threaded
def linearise(rgb: Any, table: Any, out: Any) -> None:
    for dot in prange(len(rgb)):
        i = i64(dot)
        for channel in range(3):
            out[4 * i + channel] = table[rgb[i] >> channel * RGB_BITS & RGB_MASK]
        out[4 * i + 3] = 1
