"""Array conversions on the per-frame path, where numpy's several passes would cost too much."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..solver.jit import kernel
from ..solver.srgb import to_linear

COLOR_STEPS = 255 * 64  # every 8-bit value falls on a step
LINEAR = to_linear(np.linspace(0, 1, COLOR_STEPS + 1)).astype(np.float32)


@kernel
def place(
    position: Any, velocity: Any, ids: Any, inks: Any, frame: Any, seconds: float, out: Any
) -> None:
    """Pixels to the object's space. `frame` holds the centre, the scale and the layer height."""
    centre_x, centre_y, scale, layer = frame[0], frame[1], frame[2], frame[3]
    dt, grain = np.float32(seconds), np.float32(0.5 / 1024)
    for i in range(len(out) // 3):
        out[3 * i] = (position[2 * i] + velocity[2 * i] * dt - centre_x) * scale
        out[3 * i + 1] = (centre_y - position[2 * i + 1] - velocity[2 * i + 1] * dt) * scale
        # Overlapping discs at one height would shade each other black in Cycles.
        out[3 * i + 2] = layer * (np.float32(inks[i]) + grain * np.float32(ids[i] * 633 & 1023))


@kernel
def turn(velocity: Any, scale: float, out: Any) -> None:
    factor = np.float32(scale)
    for i in range(len(out) // 3):
        out[3 * i] = velocity[2 * i] * factor
        out[3 * i + 1] = -velocity[2 * i + 1] * factor
        out[3 * i + 2] = 0


@kernel
def linearise(color: Any, table: Any, out: Any) -> None:
    steps, half = np.float32(COLOR_STEPS), np.float32(0.5)
    for i in range(len(out) // 4):
        for k in range(4 * i, 4 * i + 3):
            out[k] = table[min(np.uint32(color[k] * steps + half), np.uint32(COLOR_STEPS))]
        out[4 * i + 3] = color[4 * i + 3]
