"""Which dots come and go: where ink has come or gone, and when the count changes."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..backend.jit import f32, i64, kernel
from ..fields.target import Target
from ..model.dots import Floats, Ints, Rows
from ..model.particles import Particles
from ..numerics.filters import blurred
from ..numerics.grids import splat_rows
from ..numerics.hilbert import curve_order
from ..numerics.matching import spread_over
from ..numerics.vectors import cells_of, scaled
from .growth import SMALLEST, Nursery, born, doomed, grown, next_mass

RATES = 0.3, 0.42  # of a full mass, each frame; they differ so that dots don't finish in waves
STRANDED_RATE = 0.7  # on blank paper, where slower dots would leave a trail
SLOWEST = 0.2  # of its rate, for a dot that the picture no longer needs to change
SMOOTHING = 3  # passes of blur; a mismatch on a smaller scale is cheaper to move than to remake
SETTLING = 0.36  # of a lasting mismatch, mended each frame; more would overshoot
SLACK = 1.0  # dots of mismatch that are let be, or resting dots would keep turning over
BARE = 0.05  # dots whose place has less than this share of their ink have nothing left to show
TRIES = 8  # places from which a newborn picks the inkiest
BESIDE = 0.55  # spacings from its parent: about the middle of a gap
# Small newborns can mend a frame's tone at once, but most must then die again. There may be this
# share of the wanted dots too many.
SPARE = 0.4
MOST_DOTS = 1.24  # times the count, with those that are growing in and shrinking out
MOST_IDLE = 24  # frames after the last change, by which births and deaths have died down


class Need(NamedTuple):
    """What one ink's picture asks for, on a coarse grid."""

    wanted: Floats  # mass
    hot: Floats  # 1 where dots may come and go
    fresh: Floats  # 1 where the picture has just changed
    entering: Floats  # 1 where a pan has brought the picture in, whose dots need no growing in
    most_dots: float
    level_at: Callable[[Floats], Ints] | None  # with several sizes of dot


class Cells(Protocol):
    """How a domain divides itself up, for one table of particles."""

    of_dots: Rows  # the flat index of each dot's cell
    curve: Ints  # all cells, each near the one before

    def splat(self, amounts: Floats, rows: Rows | None = None) -> Floats: ...
    def blurred(self, values: Floats) -> Floats: ...
    def newborn(self, cells: Rows, rng: np.random.Generator) -> dict[str, Any]:
        """The columns that place a dot in each of those cells."""


class CanvasCells:
    def __init__(self, target: Target, particles: Particles, shape: tuple[int, ...]) -> None:
        self._target, self._position, self._shape = target, particles.position, (shape[0], shape[1])
        self.of_dots: Rows = cells_of(particles.position, target.size, shape)
        self.curve = _curve(self._shape)

    def splat(self, amounts: Floats, rows: Rows | None = None) -> Floats:
        places = self._position if rows is None else self._position.take(rows, axis=0)
        return splat_rows(places, amounts, self._target.size, self._shape)

    def blurred(self, values: Floats) -> Floats:
        return blurred(values, SMOOTHING)

    def newborn(self, cells: Rows, rng: np.random.Generator) -> dict[str, Any]:
        return {"position": _inkiest(cells, self._shape, self._target, rng)}


def recounted(particles: Particles, ratio: float, target: Target, nursery: Nursery) -> Particles:
    """With `ratio` times as many dots, once they have grown in or shrunk out all over."""
    living, rng = np.flatnonzero(~particles.dying), nursery.rng
    change = int(abs(ratio - 1) * len(living) + rng.random())
    rows = living[spread_over(particles.position.take(living, axis=0), change, rng.random())]
    if ratio < 1 or not change:
        return doomed(particles, rows)
    place, level, ink = particles.position[rows], particles.level[rows], target.density.ink
    tone = ink.take(cells_of(place, target.size, ink.shape)).clip(BARE * ink.max() + 1e-9)
    spacing = np.sqrt(np.exp2(level) * target.density.dot_area / tone)
    angle = 2.4 * np.arange(change)  # siblings follow one another, and so go different ways
    aside = scaled(np.c_[np.cos(angle), np.sin(angle)].astype(np.float32), BESIDE * spacing)
    return born(particles, place + aside, level, nursery, parents=rows)


def rebalanced(particles: Particles, cells: Cells, need: Need, nursery: Nursery) -> Particles:
    """A frame's growth, and new births and deaths towards the wanted mass in each hot cell.

    Where the change is fresh, they mend this frame's tone. Elsewhere they mend the tone that will
    remain, or each would overshoot and call for more.
    """
    wanted, fresh, rng = need.wanted, need.fresh, nursery.rng
    cell, full, held = cells.of_dots, particles.full_mass, cells.splat(particles.mass)
    stranded = ((wanted < BARE * held) & (need.hot > 0)).take(cell)
    hot = need.hot * (wanted >= BARE * held)
    changing = np.flatnonzero(particles.growth != 0)
    before = particles.mass

    # Dots that are changing already go on, but slower where that would overshoot.
    step = next_mass(particles, changing) - before[changing]
    rising, falling = (cells.splat((sign * step).clip(0), changing) for sign in (1, -1))
    excess, pace = cells.blurred((held + rising - falling - wanted) * hot), np.ones_like(step)
    for sign, room in ((1, rising), (-1, falling)):
        slowing = (sign * excess / (cells.blurred(room) + 1e-6)).clip(0, 1 - SLOWEST) * hot
        pace -= (sign * step > 0) * slowing.take(cell[changing])
    particles = grown(particles, changing, pace)
    mass, final = particles.mass[changing], full[changing] * ~particles.dying[changing]
    counted = mass - before[changing] + (final - mass) * (1 - fresh.take(cell[changing]))
    held += cells.splat(counted, changing)

    excess = cells.blurred((held - wanted) * hot)
    weight = np.where(excess > 0, held, wanted.clip(0)) * hot
    smooth = np.where(excess > 0, *(cells.blurred(g * hot) for g in (held, wanted.clip(0))))
    demand = (excess * weight * (fresh + (1 - fresh) * f32(SETTLING)) / (smooth + 1e-6)).ravel()
    level = np.zeros(demand.size, np.int32)
    if need.level_at:
        asking = np.flatnonzero(demand)
        level[asking] = need.level_at(
            _places(asking, wanted.shape[:2], nursery.size, np.full(2, 0.5))[:, 0]
        )
    events = np.zeros(demand.size, np.int32)
    share = np.maximum(need.entering.ravel(), f32(SMALLEST))
    _round_along(cells.curve, demand, level, share, events)

    dying = stranded & ~particles.dying
    keenness = np.where(particles.dying, np.int8(-1), particles.growth != 0)
    _pick(cell, keenness, full, int(rng.integers(2**30)), cells.curve, events.clip(0), dying)
    rows = np.flatnonzero(dying)
    rates = np.where(stranded[rows], STRANDED_RATE, rng.uniform(*RATES, len(rows)))
    particles = grown(doomed(particles, rows, rates), rows)
    kept = np.flatnonzero(particles.mass != 0)
    lacking = wanted.sum() * (1 + SPARE) - full.sum(where=~particles.dying) + 1 / SMALLEST
    asked: Rows = cells.curve.repeat((-events).clip(0)[cells.curve])
    asked = _thinned(asked, min(need.most_dots - len(kept), lacking / np.exp2(level.max())))
    particles = particles.but(mobility=(~stranded).astype(np.float32))
    own, rates = cells.newborn(asked, rng), rng.uniform(*RATES, len(asked))
    own["mobility"] = 1
    position = own.pop("position")
    return born(particles, position, level[asked], nursery, rates, share[asked], kept=kept, **own)


def _thinned(cells: Rows, most: float) -> Rows:
    count = int(max(most, 0))
    return cells if len(cells) <= count else cells[np.arange(count) * len(cells) // max(count, 1)]


def _places(cells: Rows, shape: tuple[int, int], size: tuple[int, int], within: Floats) -> Floats:
    row, column = np.divmod(cells, shape[1])
    places = np.c_[column, row][:, None] + within
    return (places * np.divide(size, shape[::-1])).astype(np.float32)


def _inkiest(
    cells: Rows, shape: tuple[int, int], target: Target, rng: np.random.Generator
) -> Floats:
    """A place in each cell."""
    places, ink = (
        _places(cells, shape, target.size, rng.random((len(cells), TRIES, 2))),
        target.density.ink,
    )
    merit = ink.take(cells_of(places.reshape(-1, 2), target.size, ink.shape)).reshape(-1, TRIES)
    return places[np.arange(len(cells)), (merit * rng.random(merit.shape)).argmax(axis=1)]


@lru_cache(2)
def _curve(shape: tuple[int, int]) -> np.ndarray:
    centres = np.indices(shape, np.float32)[::-1].reshape(2, -1).T + f32(0.5)
    return curve_order(centres, max(shape), 0.5).copy()


@kernel
def _round_along(curve: Ints, demand: Floats, level: Ints, share: Floats, events: Ints) -> None:
    """Whole deaths (positive) and births for each cell. What is left over passes to the next."""
    owed, death = 0.0, (RATES[0] + RATES[1]) / 2
    for cell in curve:
        owed += float(demand[cell])
        slack, birth = SLACK * (1 << level[cell]), share[cell] * (1 << level[cell])
        if demand[cell] > 0 and owed > slack:
            events[cell] = int((owed - slack) / death + 1)
            owed -= events[cell] * death
        elif demand[cell] < 0 and owed < -slack:
            events[cell] = -int((-owed - slack) / birth + 1)
            owed -= events[cell] * birth


@kernel
def _pick(
    cell: Rows,
    keenness: np.ndarray,
    full: Floats,
    start: int,
    curve: Ints,
    deaths: Ints,
    dying: np.ndarray,
) -> None:
    """Mark dots for each cell's deaths: those of keenness 1 first, and never those of -1.

    A cell hands on what it can't pay.
    """
    first, following = np.full(len(deaths), -1, np.int32), np.empty(len(cell), np.int32)
    for turn in (0, 1):
        for k in range(len(cell)):
            dot = k + start % len(cell)
            dot -= len(cell) * (dot >= len(cell))
            if keenness[dot] == turn and not dying[dot]:
                following[dot], first[cell[dot]] = first[cell[dot]], dot
    owed = 0.0
    for here in curve:
        owed += deaths[here]
        dot = i64(first[here])
        while dot >= 0 and owed > full[dot] / 2:
            dying[dot], owed, dot = True, owed - float(full[dot]), following[dot]
        owed = owed if owed < 32 and first[here] >= 0 else min(owed, 4.0)  # not to far-off dots
