"""Flow that keeps the picture.

Any velocity with `div(d u) = 0` leaves the tone as it is. With `d u = curl psi`, the `u` nearest to
a wanted field `w` solves `div(grad psi / d) = -curl w`. That is linear in `w`, so a few solved
patterns blend into evolving or looping flow.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, prange, threaded
from ..backend.workspace import leftovers
from ..image.density import Density
from ..model.dots import Floats
from ..model.inputs.frame_input import Guide
from ..model.settings import SPECS, Settings
from ..model.work import Work, finished
from ..numerics.filters import tone_nearby
from ..numerics.grids import corner_means, vectors_at
from ..numerics.multigrid import Poisson
from ..numerics.resample import B_SPLINE, resized
from ..numerics.vectors import lengths, scaled, shifted, unit
from .guide import guide_field

CELL, FINE_CELL, PASSING_CELL = 1.0, 1.6, 2.2  # typical spacings
FEWEST_CELLS, CELLS_PER_DOT = 200_000, 1.0  # the grid may always have this many, and no more
BLANK = 2e-3  # of the mean density: paper conducts this little
FRINGE = 0.4  # of the tone nearby; fainter ink resists, or flow would jet across narrow gaps
FASTEST = 6.0  # mean speeds; only on paper, or through a bottleneck, would the flow pass that
TOLERANCE, MOST_CYCLES = 3e-3, 80  # the first for a `CELL`; a coarser grid is rougher anyway
SAMPLES = 1024  # places at which the mean speed is measured
WAVES = 24
MARGIN = 3  # mean spacings of paper around the ink
STEERING = 3  # solves that each take back some of the flow that crosses a guide
STEERING_CELLS, OVERSTEER = 2500, 1.5
# Mean cosines between a guide and the flow that keeps the tone. Below the second, dots begin to
# stream along the guide instead, and come and go as they must.
FOLLOWED = 0.55, 0.72
LEFT = 0.05, 0.15  # likewise, for the share of the guide's speed that such flow has

Pattern = tuple[Hashable, ...]
Blend = dict[Pattern, float]


class Guided(NamedTuple):
    """A guide's flow on one ink, in two parts that each have a mean speed of 1."""

    circulating: Floats  # keeps the tone by itself
    streaming: Floats  # needs births and deaths
    streams: float  # its share


def noise(seed: int, number: int, size: float, x: np.ndarray, y: np.ndarray) -> Floats:
    """A smooth random stream function on the grid of `x` by `y`, with eddies of about `size`."""
    rng = np.random.default_rng([seed, number])
    angle = (np.arange(WAVES) + rng.random(WAVES)) * (math.pi / WAVES)
    wave = math.pi / size * 2 ** rng.uniform(-0.4, 0.9, WAVES)
    across = np.outer(wave * np.cos(angle), x) + rng.uniform(0, math.tau, (WAVES, 1))
    down = np.outer(wave * np.sin(angle), y)
    rows = (np.r_[np.cos(down), np.sin(down)] / np.r_[wave, wave][:, None]).astype(np.float32)
    columns = np.r_[np.sin(across), np.cos(across)].astype(np.float32)
    return np.einsum("kj,ki->ji", rows, columns) / f32(math.sqrt(WAVES / 2))


def blend_for(settings: Settings, phase: float) -> Blend:
    """The patterns' weights, `phase` cycles into the flow's evolution."""
    turn = math.tau * phase
    # Without a loop, two rates with no common period: the flow never repeats.
    tilt = 0.6 if settings.loop_frames else 0.6 * math.cos(0.382 * turn) + 0.2
    weights = math.cos(tilt) * math.cos(turn), math.cos(tilt) * math.sin(turn), math.sin(tilt)
    octave = round(math.log2(settings.swirl_size / SPECS["swirl_size"].default), 4)
    lower, contour = math.floor(octave), settings.flow_contour
    blend: Blend = {("contour",): contour}
    for size, share in ((lower, 1 + lower - octave), (lower + 1, octave - lower)):
        for number, weight in enumerate(weights):
            blend["swirl", size, number] = (1 - contour) * share * weight
    if settings.loop_frames:  # what streams one way can't come back, so it streams in lanes
        blend = {name: weight * (1 - settings.flow_directed) for name, weight in blend.items()}
        blend["lanes", settings.flow_angle, settings.swirl_size] = settings.flow_directed
    return {name: weight for name, weight in blend.items() if weight}


class Flow:
    """Velocities on the corners of a grid over the ink, so that margins cost it no detail."""

    def __init__(
        self, whole: Density, seed: int, mass: float = 1.0, most: float = 0, cell: float = CELL
    ) -> None:
        """`mass` is a typical dot's. `most` limits the cells, and `cell` is their least size."""
        density, corner = whole.inked_part(MARGIN * whole.mean_spacing)
        self.density, self.seed, self.canvas_width = density, seed, whole.size[0]
        self._whole, self._guided = whole, dict[Hashable, Guided | None]()
        self.box = (*corner, *map(float, density.size))
        self._tolerance = TOLERANCE * (cell / CELL) ** 2
        most = most or max(FEWEST_CELLS, CELLS_PER_DOT * density.dots)
        cell = max(cell * density.typical_spacing * mass**0.25, math.sqrt(density.area / most))
        self.shape = rows, columns = density.shape_for(cell)
        self.wide, self.tall = density.size[0] / columns, density.size[1] / rows
        typical = f32(self.wide * self.tall / density.typical_spacing**2)
        self.ink = np.maximum(density.smoothed(self.shape), 0) / typical
        self.blank = f32(BLANK * self.ink.mean() * density.area / whole.area)
        self.on_corners = corner_means(self.ink + self.blank)
        self._solved: dict[Pattern, tuple[Floats, Floats]] = {}  # whole, and sampled

    def velocity(self, blend: Blend, once: bool = False) -> Work[Floats]:
        """With a mean speed of 1. A picture shown only `once` isn't worth solving by pattern."""
        if once:
            return (yield from self._nearest(weighted(self._wanted, blend)))
        for name in list(self._solved):
            if name not in blend and len(self._solved) > 7:
                del self._solved[name]
        while unsolved := blend.keys() - self._solved.keys():
            field = yield from self._nearest(self._wanted(name := unsolved.pop()))
            self._solved[name] = field, self._sampled(field)
        scale = _per_mean_speed(weighted(lambda name: self._solved[name][1], blend))
        total = leftovers((self.shape[0] + 1, self.shape[1] + 1, 2), np.float32)
        parts = [(self._solved[name][0].ravel(), f32(w * scale)) for name, w in blend.items()]
        parts += [(parts[0][0], f32(0))] * (-len(parts) % 4)
        for first in range(0, len(parts), 4):
            _add(total.ravel(), first > 0, *zip(*parts[first : first + 4], strict=True))
        return total

    def guided(self, guide: Guide, reach: float) -> Guided | None:
        """`reach` is in widths. A guide that is blank over the ink asks for nothing."""
        if (known := (guide, reach)) not in self._guided:
            field = guide_field(guide, self._whole.size).wanted(reach * self.canvas_width)
            self._guided = {known: self._following(field)}
        return self._guided[known]

    def _following(self, on_canvas: Floats) -> Guided | None:
        coarse, canvas = self._coarse, (0, 0, *self._whole.size)
        wanted = self._on_grid(on_canvas, canvas)
        if not (aim := self._sampled(wanted)).any():
            return None
        steering, kept = coarse._steering(coarse._on_grid(on_canvas, canvas))
        field = self._fitted(wanted + self._on_grid(steering, coarse.box))
        agreement = (unit(self._sampled(field)) * aim).sum(axis=1) * lengths(aim)
        cosine = float(agreement.sum()) / max(float(np.square(aim).sum()), 1e-30)
        streams = max(np.interp(cosine, FOLLOWED, (1, 0)), np.interp(kept, LEFT, (1, 0)))
        return Guided(self._of_unit_speed(field), self._of_unit_speed(wanted), float(streams))

    def _steering(self, wanted: Floats) -> tuple[Floats, float]:
        """What to ask for as well, so that less flow crosses the wanted; and how much is left."""
        aim, speed = self._sampled(wanted), lengths(wanted.reshape(-1, 2))
        across = unit(wanted[..., ::-1] * f32([1, -1])).reshape(-1, 2)
        steering, left = np.zeros_like(wanted), []
        for _ in range(STEERING):
            field = self._fitted(wanted + steering)
            left.append((self._sampled(field) * aim).sum() / (np.square(aim).sum() + 1e-30))
            crossing = np.einsum("nc,nc->n", field.reshape(-1, 2), across)
            push = crossing * speed * f32(OVERSTEER / (float(speed.max()) + 1e-30))
            steering -= scaled(across, push).reshape(wanted.shape)
        return steering, float(left[0])

    def _fitted(self, wanted: Floats) -> Floats:
        turning = (wanted[1:-1, 2:, 1] - wanted[1:-1, :-2, 1]) / f32(2 * self.wide)
        turning -= (wanted[2:, 1:-1, 0] - wanted[:-2, 1:-1, 0]) / f32(2 * self.tall)
        return finished(self._with_curl(turning))

    def _on_grid(self, field: Floats, box: tuple[float, ...]) -> Floats:
        places = shifted(self._places, -box[0], -box[1])
        return vectors_at(field, places, box[2:]).reshape(self.shape[0] + 1, -1, 2)

    @cached_property
    def _places(self) -> Floats:
        return np.stack(np.meshgrid(*self._corners()), axis=2, dtype=np.float32).reshape(-1, 2)

    @cached_property
    def _coarse(self) -> Flow:
        return Flow(self._whole, self.seed, most=STEERING_CELLS)

    def _corners(self) -> tuple[np.ndarray, np.ndarray]:
        x = self.box[0] + np.arange(self.shape[1] + 1) * self.wide
        return x, self.box[1] + np.arange(self.shape[0] + 1) * self.tall

    def _wanted(self, name: Pattern) -> Floats:
        """The stream function of a pattern, before it is fitted to the ink."""
        width, (x, y) = self.canvas_width, self._corners()
        match name:
            case ("swirl", int(octave), int(number)):
                size = SPECS["swirl_size"].default * 2.0**octave * width
                return noise(self.seed, 3 * (octave + 16) + number, size, x, y)
            case ("lanes", float(angle), float(size)):
                angle, wave = math.radians(angle), math.pi / (size * width)
                across = math.sin(angle) * x + math.cos(angle) * y[:, None]
                return f32(np.sin(wave * across) / wave)
        corners = len(y), len(x)
        broad = self.density.tone.smoothed(self.density.shape_for(max(width / 64, self.wide)))
        lines = resized(broad - broad.mean(), corners, B_SPLINE)
        steepness = np.hypot(*np.gradient(lines, self.tall, self.wide)).mean()
        # A flat picture has no contours; a trace of swirl keeps its dots moving.
        trace = 0.02 * noise(self.seed, 0, width / 4, x, y)
        return f32(lines / (steepness + 1e-4 * broad.mean() / width) + trace)

    def _nearest(self, wanted: Floats) -> Work[Floats]:
        yield
        inner = wanted[1:-1, 1:-1]
        turning = (2 * inner - wanted[1:-1, 2:] - wanted[1:-1, :-2]) / self.wide**2
        turning += (2 * inner - wanted[2:, 1:-1] - wanted[:-2, 1:-1]) / self.tall**2
        return self._of_unit_speed((yield from self._with_curl(turning)))

    def _with_curl(self, turning: Floats) -> Work[Floats]:
        poisson = self._poisson
        yield
        stream = yield from poisson.solving(turning, MOST_CYCLES, self._tolerance)
        padded = np.pad(stream, 1, "reflect", reflect_type="odd")
        ink = 2 * self.on_corners
        field = np.empty((*stream.shape, 2), np.float32)
        field[..., 0] = (padded[2:, 1:-1] - padded[:-2, 1:-1]) / (ink * self.tall)
        field[..., 1] = (padded[1:-1, :-2] - padded[1:-1, 2:]) / (ink * self.wide)
        return field

    def _of_unit_speed(self, field: Floats) -> Floats:
        return (field * f32(_per_mean_speed(self._sampled(field)))).clip(-FASTEST, FASTEST)

    @cached_property
    def _poisson(self) -> Poisson:
        openness = np.minimum(self.ink / (FRINGE * tone_nearby(self.ink)), 1) ** 2
        cells = self.ink * openness + self.blank
        across = 2 / ((cells[1:] + cells[:-1]) * self.wide**2)
        down = 2 / ((cells[:, 1:] + cells[:, :-1]) * self.tall**2)
        return Poisson(across, down, np.zeros((self.shape[0] - 1, self.shape[1] - 1), np.float32))

    @cached_property
    def _samples(self) -> np.ndarray:
        running = np.cumsum(self.on_corners - self.blank, dtype=np.float64)
        shares = (np.arange(SAMPLES) + np.random.default_rng(0).random(SAMPLES)) / SAMPLES
        return np.searchsorted(running, shares * running[-1]).clip(0, running.size - 1)

    def _sampled(self, field: Floats) -> Floats:
        return field.reshape(-1, 2).take(self._samples, axis=0)


def weighted(values: Callable[[Pattern], Floats], blend: Blend) -> Floats:
    return reduce(np.add, (values(name) * f32(weight) for name, weight in blend.items()))


def _per_mean_speed(velocity: Floats) -> float:
    return 1 / max(float(lengths(velocity).sum()) / len(velocity), 1e-12)


@threaded
def _add(total: Floats, keep: bool, parts: tuple[Floats, ...], weights: tuple[float, ...]) -> None:
    (a, b, c, d), (u, v, w, x) = parts, weights
    for k in prange(len(total)):
        total[k] = (total[k] if keep else f32(0)) + a[k] * u + b[k] * v + c[k] * w + d[k] * x
