"""A mesh as it is seen on one frame, and as the solver works on it."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, kernel, read_only
from ..backend.memo import Memo
from ..backend.simd_memory import item
from ..model.dots import Floats, Ints
from ..model.errors import StippleError
from ..model.inputs.mesh import SIDE, Model, Space, transformed
from .geometry import Geometry
from .topology import Topology, topology_of

SURVEYED = 2048  # faces that tell how a mesh is turned and strained


class Pose:
    def __init__(self, model: Model, memo: Memo) -> None:
        self.model, self._memo, self._joints = model, memo, (model.triangles, model.rest)
        self.topology: Topology = memo.made("topology", 3, self._joints, self._joined)
        self._matrix = np.reshape(model.matrix, (3, 4))

    def places(self, face: Ints, weights: Floats) -> Floats:
        """N x 3, in the dots' units."""
        return _mapped(self._local.places(face, weights), f32(self._matrix), False)

    def on_canvas(self, face: Ints, weights: Floats, space: Space) -> tuple[Floats, Floats]:
        """Positions and depths."""
        return _split(self._local.places(face, weights), self._to_pixels(space))

    def geometry_on_canvas(self, space: Space) -> Geometry:
        points = _mapped(self._local.points, f32(self._to_pixels(space)), False)
        return Geometry(self.topology, points)

    def _to_pixels(self, space: Space) -> np.ndarray:
        whole = np.r_[self._matrix, [[0, 0, 0, 1]]]
        return np.einsum("ij,jk->ik", space.matrix[:3], whole, order="C")

    def normals(self, face: Ints, weights: Floats) -> Floats:
        x, y, z = self._matrix[:, :3].T / (abs(self._matrix[:, :3]).max() or 1)
        turn = np.c_[np.cross(y, z), np.cross(z, x), np.cross(x, y), np.zeros(3)]
        turn *= -1 if (np.cross(x, y) * z).sum() < 0 else 1
        return _mapped(self._local.normals(face, weights), f32(turn), True)

    @property
    def area(self) -> float:
        """In the dots' units. It stays the same to the bit while the mesh only moves and turns."""
        linear = self._matrix[:, :3]
        squares = np.einsum("ki,kj->ij", linear, linear)
        scale = float(f"{squares.max():.5g}") or 1.0
        stretch = np.round(squares / scale, 5) + 0.0

        def measured() -> float:
            values, axes = np.linalg.eigh(stretch)
            matrix = np.c_[(axes * np.sqrt(values.clip(0))).T, np.zeros(3)].copy()
            return Geometry(self.topology, _mapped(self._local.points, f32(matrix), False)).area

        known = self._joints, self.model.vertices, stretch.tobytes()
        return float(f"{self._memo.made('area', 4, known, measured) * scale:.5g}")

    @property
    def solved(self) -> Geometry:
        """Turned back to its rest, so that the flow's pattern turns with it, and `SIDE` wide."""

        def make() -> Geometry:
            rest, points = self._rest, transformed(self._local.points, self.model.matrix)
            rows = self._surveyed.ravel()
            points = points if Geometry(self.topology, f32(points)).area else rest.astype(float)
            now, then = (each[rows] - each[rows].mean(axis=0) for each in (points, rest))
            left, _, right = np.linalg.svd(np.einsum("ni,nj->ij", now, then))
            points = np.einsum("ni,ij->nj", points - points[rows].mean(axis=0), left @ right)
            unused = np.ones(len(points), np.bool_)
            unused[self.topology.vertices] = False
            points[unused] = points[rows[0]]
            points *= SIDE / (max(np.ptp(axis) for axis in points.T) or 1)
            geometry = Geometry(self.topology, np.ascontiguousarray(points, np.float32))
            if geometry.area < 1e-6 * SIDE**2:
                raise StippleError(f"{self.model.name} has no area to put dots on")
            return geometry

        return self._memo.made("solved", 2, self.model.shape, make)

    def strain(self, solved: Geometry) -> float:
        """By how much its sides differ from those of `solved`, but for a common scale."""
        corners = transformed(self._local.points[self._surveyed.ravel()], self.model.matrix)
        now, then = (
            np.linalg.norm(each - np.roll(each, 1, axis=1), axis=2)
            for each in (corners.reshape(-1, 3, 3), solved.points[self._surveyed])
        )
        if not now.any():
            return 0.0
        return float(
            np.sqrt(np.square(now * (then.sum() / now.sum()) - then).sum() / (then**2).sum())
        )

    @property
    def _surveyed(self) -> Ints:
        faces = self.topology.vertices
        return faces[np.linspace(0, len(faces) - 1, min(len(faces), SURVEYED)).astype(np.intp)]

    @property
    def _rest(self) -> Floats:
        return self._memo.made("rest", 2, self.model.rest, self.model.rest.load)

    @property
    def _local(self) -> Geometry:
        known, load = (self._joints, self.model.vertices), self.model.vertices.load
        return self._memo.made("pose", 4, known, lambda: Geometry(self.topology, load()))

    def _joined(self) -> Topology:
        topology = topology_of(self._rest, self.model.triangles.load())
        if not len(topology.part):
            raise StippleError(f"{self.model.name} has no area to put dots on")
        return topology


def in_space(position: Floats, depth: Floats | None, space: Space) -> Floats:
    """N x 3 in the dots' units, from pixels."""
    depth = np.zeros(len(position), np.float32) if depth is None else depth
    return _joined(read_only(position), read_only(depth), np.linalg.inv(space.matrix)[:3].copy())


@kernel
def _mapped(points: Floats, m: Floats, unit: bool) -> Floats:
    out = np.empty(points.shape, np.float32)
    for k in range(len(out)):
        a, b, c = item(points, 3 * k), item(points, 3 * k + 1), item(points, 3 * k + 2)
        x = m[0, 0] * a + m[0, 1] * b + m[0, 2] * c + m[0, 3]
        y = m[1, 0] * a + m[1, 1] * b + m[1, 2] * c + m[1, 3]
        z = m[2, 0] * a + m[2, 1] * b + m[2, 2] * c + m[2, 3] + f32(1e-15) * unit
        scale = f32(1) / np.sqrt(x * x + y * y + z * z) if unit else f32(1)
        out[k, 0], out[k, 1], out[k, 2] = x * scale, y * scale, z * scale
    return out


@kernel
def _split(points: Floats, m: np.ndarray) -> tuple[Floats, Floats]:
    position, depth = np.empty((len(points), 2), np.float32), np.empty(len(points), np.float32)
    for k in range(len(points)):
        a, b, c = item(points, 3 * k), item(points, 3 * k + 1), item(points, 3 * k + 2)
        position[k, 0] = m[0, 0] * a + m[0, 1] * b + m[0, 2] * c + m[0, 3]
        position[k, 1] = m[1, 0] * a + m[1, 1] * b + m[1, 2] * c + m[1, 3]
        depth[k] = m[2, 0] * a + m[2, 1] * b + m[2, 2] * c + m[2, 3]
    return position, depth


@kernel
def _joined(position: Floats, depth: Floats, m: np.ndarray) -> Floats:
    out = np.empty((len(depth), 3), np.float32)
    for k in range(len(depth)):
        a, b, c = item(position, 2 * k), item(position, 2 * k + 1), item(depth, k)
        for axis in range(3):
            out[k, axis] = m[axis, 0] * a + m[axis, 1] * b + m[axis, 2] * c + m[axis, 3]
    return out
