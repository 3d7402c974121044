"""Multigrid for `-div(k grad p) + s p = f` on a lattice. Each level merges nodes by eights."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel
from ..backend.simd_memory import item
from ..model.dots import Floats, Ints
from ..model.work import finished
from ..numerics.conjugate_gradients import conjugate_gradients
from .lattice import AXIS_BITS, AXIS_MASK, Lattice, neighbours_of, numbered

# Merged nodes stand for steps, which are twice as stiff as the slopes that they replace. Allowing
# for all of that would overshoot on ragged shapes.
SOFTENING = 0.6
FEWEST = 8  # nodes that are worth a coarser level
ODD = sum(1 << axis * AXIS_BITS for axis in range(3))
PLACE = AXIS_MASK * ODD


class Hierarchy:
    """The nodes of all levels in one row, the finest first."""

    def __init__(self, lattice: Lattice) -> None:
        keys, neighbours, parents = lattice.keys, [lattice.neighbours], []
        starts = [0, len(keys)]
        while len(keys) > FEWEST and (keys & PLACE).any():
            parent, keys, index = numbered(keys & ~PLACE | (keys & PLACE & ~ODD) >> 1)
            parents.append(parent + np.int32(starts[-1]))
            neighbours.append(neighbours_of(keys, index) + np.int32(starts[-1]))
            starts.append(starts[-1] + len(keys))
        self.starts, self.neighbours = np.array(starts), np.concatenate(neighbours)
        self.parents = np.concatenate([*parents, np.empty(0, np.int32)])


class Poisson:
    def __init__(self, levels: Hierarchy, edges: Floats, screening: Floats) -> None:
        """`edges` are the conductances from each node to its six neighbours."""
        nodes = levels.starts, levels.neighbours, levels.parents
        self._system = *nodes, *_coarsened(*nodes, edges, screening)

    def estimate(self, source: Floats) -> Floats:
        """One cycle."""
        return _cycle(*self._system, source)

    def solve(self, source: Floats, most_cycles: int, tolerance: float) -> Floats:
        """By conjugate gradients."""
        _, neighbours, _, edges, inverse = self._system
        solving = conjugate_gradients(
            lambda rows: applied(neighbours, edges, inverse, rows[0])[None],
            lambda rows: self.estimate(rows[0])[None],
            source[None].copy(),
            most_cycles,
            tolerance,
        )
        return finished(solving)[0]


@kernel
def _coarsened(
    starts: np.ndarray, neighbours: Ints, parents: Ints, finest: Floats, screening: Floats
) -> tuple[Floats, Floats]:
    """The edges of all levels, and one over each node's diagonal."""
    edges, own = np.zeros((starts[-1], 6), np.float32), np.zeros(starts[-1], np.float32)
    for node in range(starts[-1]):
        if node < starts[1]:
            own[node] = screening[node]
        total = own[node]
        for k in range(6):
            if node < starts[1]:
                edges[node, k] = finest[node, k]
            total += edges[node, k]
            if node < len(parents) and parents[neighbours[node, k]] != parents[node]:
                edges[parents[node], k] += f32(SOFTENING) * edges[node, k]
        if node < len(parents):
            own[parents[node]] += own[node]
        own[node] = 1 / max(total, 1e-30)
    return edges, own


@inlined
def _inflow(neighbours: Ints, edges: Floats, value: Floats, node: int) -> float:
    total = f32(0)
    for k in range(0, 6, 2):
        at = 6 * node + k
        below = item(edges, at) * item(value, item(neighbours, at))
        total += below + item(edges, at + 1) * item(value, item(neighbours, at + 1))
    return total


@kernel
def applied(neighbours: Ints, edges: Floats, inverse: Floats, value: Floats) -> Floats:
    out = np.empty(len(value), np.float32)
    for node in range(len(value)):
        out[node] = value[node] / inverse[node] - _inflow(neighbours, edges, value, node)
    return out


@kernel
def _cycle(
    starts: np.ndarray,
    neighbours: Ints,
    parents: Ints,
    edges: Floats,
    inverse: Floats,
    finest: Floats,
) -> Floats:
    """Damped Jacobi, whose passes don't wait on their own results as Gauss-Seidel's do."""
    source, value = np.zeros(starts[-1], np.float32), np.empty(starts[-1], np.float32)
    out, damping = np.empty(starts[-1], np.float32), f32(0.8)
    for node in range(starts[1]):
        source[node] = item(finest, node)
    for level in range(len(starts) - 1):
        for node in range(starts[level], starts[level + 1]):
            value[np.uint32(node)] = item(source, node) * item(inverse, node) * damping
        for node in range(starts[level], min(starts[level + 1], len(parents))):
            left = item(source, node) * (f32(1) - damping) + _inflow(neighbours, edges, value, node)
            source[np.uint32(item(parents, node))] += left
    for level in range(len(starts) - 2, -1, -1):
        for node in range(starts[level], min(starts[level + 1], len(parents))):
            value[np.uint32(node)] += item(out, i64(item(parents, node)))
        for node in range(starts[level], starts[level + 1]):
            settled = item(source, node) + _inflow(neighbours, edges, value, node)
            now = item(value, node)
            out[np.uint32(node)] = now + (settled * item(inverse, node) - now) * damping
    return out[: starts[1]]
