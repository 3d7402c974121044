"""Pressure at distances beyond the kernel's, which SPH alone would take many steps to cross."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, inlined, prange, threaded
from ..backend.simd_memory import item
from ..backend.workspace import leftovers
from ..image.density import Density
from ..model.dots import Floats
from ..numerics.filters import blurred, tone_nearby
from ..numerics.grids import slopes, splat
from ..numerics.multigrid import Poisson

CELL = 1.5  # mean spacings
BLANK = 0.015  # dots to a cell that paper counts as, so that pressure can cross it
LOCAL = 1.1  # a cell's own excess pushes too, which evens out tone at the scale of the grid
# Likewise in a correction, which must mend all at once. There, the excess over the neighbours'
# makes up for the splat's blur. Crowded cells, which little damps, would ring at the full gain.
CORRECTING, SHARPENING, CROWDED = 0.35, 0.9, 1.6
SPARSE = 2.0  # dots to a cell; where there are fewer, that excess is mostly their grain
RIDGED = 4.0  # times the ink's variance over its mean; a thin stroke would rock from side to side


class FarPressure:
    """The displacement `u` that cancels a mismatch in tone: `div(d u) = dots - d`."""

    def __init__(self, density: Density, mass: float = 1.0) -> None:
        """`mass` is a typical dot's."""
        self.size = density.size
        self.shape = rows, columns = density.shape_for(CELL * density.mean_spacing * mass**0.5)
        self.target = density.smoothed(self.shape)
        self.wide, self.tall = self.size[0] / columns, self.size[1] / rows
        held = np.maximum(self.target, 0) + f32(BLANK * mass)
        across = np.zeros((rows, columns + 1), np.float32)
        down = np.zeros((rows + 1, columns), np.float32)
        across[:, 1:-1] = np.maximum(held[:, 1:], held[:, :-1]) / self.wide**2
        down[1:-1] = np.maximum(held[1:], held[:-1]) / self.tall**2
        self._total = max(self.target.sum(), f32(1e-9))
        self._poisson = Poisson(across, down, held / max(self.size) ** 2)
        damping = SPARSE * mass + RIDGED * (tone_nearby(held) - blurred(held, 4)).clip(0)
        area = min(self.wide, self.tall) ** 2
        self._local = area / (held + damping)
        self._correcting = np.minimum(self._local, area / (CROWDED * held))

    def wanted(self, total: float) -> Floats:
        """No motion can mend a wrong `total` of mass, so aim at the picture's proportions."""
        return self.target * (f32(total) / self._total)

    def displacement(
        self, x: Floats, y: Floats, mass: Floats, wanted: Floats, corrects: bool = False
    ) -> Floats:
        """In pixels, on the grid's corners."""
        excess, potential = self._poisson.source, leftovers(self.shape, np.float32)
        np.subtract(splat(x, y, mass, self.size, self.shape), wanted, out=excess[1:-1, 1:-1])
        scale, *gains = (
            (self._correcting, CORRECTING, SHARPENING) if corrects else (self._local, LOCAL, 0)
        )
        _add_local(self._poisson.estimate(), excess, scale, *map(f32, gains), potential)
        return slopes(potential, -1 / self.wide, -1 / self.tall)


@threaded
def _add_local(
    distant: Floats, excess: Floats, scale: Floats, own: float, sharp: float, out: Floats
) -> None:
    rows, columns = out.shape
    for row in prange(rows):
        j = i64(row)
        lines = excess[max(j, 1)], excess[j + 1], excess[min(j + 2, rows)]
        far, weight, line = distant[j + 1], scale[j], out[j]
        for i in range(columns):
            around = _down(lines, i) + _down(lines, i + 2) + f32(2) * _down(lines, i + 1)
            local = (own + sharp) * item(lines[1], i + 1) - sharp * f32(1 / 16) * around
            line[i] = item(far, i + 1) + weight[i] * local
        for i in (0, columns - 1):  # the rim holds 0, where a mirror would hold the cell again
            line[i] -= weight[i] * sharp * f32(1 / 16) * _down(lines, i + 1)


@inlined
def _down(lines: tuple[Floats, Floats, Floats], i: int) -> float:
    return item(lines[0], i) + item(lines[2], i) + f32(2) * item(lines[1], i)
