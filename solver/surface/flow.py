"""Flow over a surface that keeps its tone: `d u = n x grad psi`, with `psi = 0` on rims.

As on the canvas, `psi` is the one whose flow is nearest to a wanted pattern, and patterns blend.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ..backend.jit import f32
from ..fields.flow import BLANK, FRINGE, MOST_CYCLES, SAMPLES, WAVES, Blend, Pattern, weighted
from ..model.dots import Floats
from ..model.settings import SPECS
from .poisson import Poisson
from .scaffold import Scaffold
from .topology import RIM

OCTAVES = -0.9, 0.4  # of the waves; longer than on the canvas, as a surface outmeasures its width
TOLERANCE = 1e-2
PINNED = 30.0  # how much harder a rim holds its nodes than their neighbours do
WEAKEST = 0.02  # of a pattern's own speed; flow that is stifled more isn't made up for


class SurfaceFlow:
    """Fields hold `grad psi` and `d` for each node."""

    def __init__(self, scaffold: Scaffold, worth: Floats, shares: Floats, seed: int) -> None:
        geometry, lattice = scaffold.geometry, scaffold.lattice
        self._geometry, self._lattice, self._seed = geometry, lattice, seed
        self._width = float(max(np.ptp(axis) for axis in geometry.points.T))
        self._area = lattice.on_edges(lattice.area)
        ink = lattice.on_nodes(shares)
        scale = f32(lattice.area.sum(dtype=np.float64) / ink.sum(dtype=np.float64))
        self._density = ink * scale / lattice.node_area
        nearby = self._density.take(lattice.neighbours).max(axis=1)
        nearby = np.maximum(nearby.take(lattice.neighbours), nearby[:, None]) + f32(BLANK)
        tone = lattice.on_edges(shares) * scale / (self._area + f32(1e-30))
        edges = self._area / (tone * np.minimum(tone / (FRINGE * nearby), 1) ** 2 + f32(BLANK))
        on_rims = self._on_rims()
        # Between close rims, what is left of the flow is mostly the lattice's error.
        self._weakest = WEAKEST + 4 * float(ink.sum(where=on_rims > 0.01) / ink.sum()) ** 3
        screening = edges.sum(axis=1) * (on_rims * f32(PINNED) + f32(1e-6)) + f32(1e-9)
        self._poisson = Poisson(scaffold.levels, edges, screening)
        running = np.cumsum(worth, dtype=np.float64)
        rows = running.searchsorted((np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
        face, weights, _ = scaffold.samples.take(rows)
        self._normals = geometry.normals(face, weights)
        self._probes = lattice.corners_of_samples(rows, geometry.places(face, weights))
        self._solved: dict[Pattern, Floats] = {}

    def field(self, blend: Blend, once: bool = False) -> Floats:
        """Ink that is shown only `once` isn't worth solving by pattern."""
        if once:
            field = self._nearest(weighted(self._wanted, blend))
        else:
            for name in list(self._solved):
                if name not in blend and len(self._solved) > 7:
                    del self._solved[name]
            for name in blend.keys() - self._solved.keys():
                self._solved[name] = self._nearest(self._wanted(name))
            field = weighted(self._solved.__getitem__, blend)
        return self._of_unit_speed(field)

    def guided(self, stream: Floats, blend: Blend) -> Floats:
        """The flow that is nearest to that of a stream function and the patterns together."""
        return self._of_unit_speed(
            self._nearest(stream + (weighted(self._wanted, blend) if blend else 0))
        )

    def _of_unit_speed(self, field: Floats) -> Floats:
        field[:, 3] = self._density + f32(BLANK)
        seen = np.einsum("nkc,nk->nc", field.take(self._probes[0], axis=0), self._probes[1])
        speed = np.linalg.norm(np.cross(self._normals, seen[:, :3]), axis=1) / seen[:, 3]
        field[:, 3] *= f32(max(speed.mean(), self._weakest))  # for a mean speed of 1
        return field

    def _wanted(self, name: Pattern) -> Floats:
        if name[0] == "contour":
            broad = self._density
            for _ in range(8):
                total = (broad.take(self._lattice.neighbours) * self._area).sum(axis=1)
                broad = (broad + total / (self._area.sum(axis=1) + f32(1e-30))) / 2
            steepness = np.linalg.norm(self._lattice.slopes(broad, self._area), axis=1).mean()
            lines = (broad - broad.mean()) / (steepness + 1e-2 / self._width)
            return f32(lines + 0.1 * self._wanted(("swirl", 0, 0)))  # even ink has no contours
        octave, number = (int(str(each)) for each in name[1:])
        rng = np.random.default_rng([self._seed, 3 * (octave + 16) + number])
        size = SPECS["swirl_size"].default * 2.0**octave * self._width
        total = np.zeros(len(self._density), np.float32)
        for way in rng.standard_normal((WAVES, 3)):
            wave = math.pi / size * 2 ** rng.uniform(*OCTAVES)
            x, y, z = f32(way * wave / np.linalg.norm(way))
            phase = self._places[0] * x + self._places[1] * y + self._places[2] * z
            total += np.sin(phase + f32(rng.uniform(0, math.tau))) / f32(wave)
        return total / f32(math.sqrt(WAVES / 2))

    @cached_property
    def _places(self) -> Floats:
        return self._lattice.node_places().T.copy()

    def _nearest(self, wanted: Floats) -> Floats:
        around = wanted.take(self._lattice.neighbours)
        turning = np.einsum("nk,nk->n", self._area, wanted[:, None] - around)
        stream = self._poisson.solve(turning, MOST_CYCLES, TOLERANCE)
        return self._lattice.slopes(stream, self._area)

    def _on_rims(self) -> Floats:
        """For each node, about the length of rim next to it, in cells."""
        topology, points, lattice = self._geometry.topology, self._geometry.points, self._lattice
        face, side = np.nonzero(topology.across == RIM)
        start, stop = (points[topology.vertices[face, k % 3]] for k in (side, side + 1))
        length = np.linalg.norm(stop - start, axis=1) / f32(lattice.side)
        pieces = (2 * length).astype(np.intp) + 1
        edge = np.arange(len(face)).repeat(pieces)
        along = (np.arange(len(edge)) - (pieces.cumsum() - pieces)[edge] + 0.5) / pieces[edge]
        places = (start[edge] + (stop - start)[edge] * along[:, None]).astype(np.float32)
        cell, within = lattice.located(places, topology.part[face[edge]])
        shares = lattice.splat(cell, within, (length / pieces).astype(np.float32)[edge])
        return np.minimum(lattice.on_nodes(shares), 1) ** 2
