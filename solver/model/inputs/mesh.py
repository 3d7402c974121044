"""A mesh as the solver takes it, and the space that it shares with the canvas."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import StippleError
from .force import Force
from .picture import Picture

MAX_TRIANGLES = 20_000_000
SIDE = 1024  # pixels in a mesh's width
IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)

Affine = tuple[float, ...]  # three rows of four


def affine(matrix: ArrayLike) -> Affine:
    return tuple(np.asarray(matrix, float)[:3].ravel().tolist())


def transformed(points: NDArray[Any], matrix: Affine) -> NDArray[np.float64]:
    rows = np.reshape(matrix, (3, 4))
    return np.einsum("nj,ij->ni", points, rows[:, :3]) + rows[:, 3]


@dataclass(frozen=True)
class Array:
    """Values that load on demand, like a picture's pixels. Equal keys promise equal values."""

    key: Hashable
    load: Callable[[], NDArray[Any]] = field(compare=False, repr=False)
    gist: tuple[float, ...] = field(default=(), compare=False)  # tells near copies from others

    @classmethod
    def of(cls, values: NDArray[Any], load: Callable[[], NDArray[Any]] | None = None) -> Array:
        """With a `load`, the values aren't kept."""
        digest = hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()[:32]
        some = values.ravel()[:: values.size // 997 + 1].astype(float)
        gist = tuple(float((some * np.cos(np.arange(len(some)) * k)).mean()) for k in (0, 1, 2.4))
        return cls((values.shape, digest), load or (lambda: values), gist)


@dataclass(frozen=True)
class Lamp:
    """It casts no shadows. A `strength` of 1 makes paper white, at a distance of 1 or as a sun."""

    kind: str  # "sun", "point", "spot" or "area"
    strength: float
    position: tuple[float, ...]
    axis: tuple[float, ...]  # the way that it shines
    cone: tuple[float, ...] = (-1.0, 1.0)  # a spot's cosines, where it is dark and fully bright


def _black() -> NDArray[np.uint8]:
    return np.zeros((2, 2, 1), np.uint8)


@dataclass(frozen=True)
class Model(Picture):
    """A mesh on one frame. It goes wherever a source's picture may, as a plain black one."""

    key: Hashable = "mesh"
    load: Callable[[], Any] = field(default=_black, compare=False, repr=False)
    name: str = field(default="The mesh", compare=False)
    triangles: Any = None  # `Array` of T x 3 rows of the vertices; the same on every frame
    rest: Any = None  # `Array`: the vertices of one frame, which decide what is joined
    vertices: Any = None  # `Array` of V x 3
    matrix: Affine = IDENTITY  # from the vertices' space to the dots'
    ink: Array | None = None  # V, or T x 3 for each corner
    color: Array | None = None  # display-encoded RGB, likewise
    uv: Array | None = None  # T x 3 x 2, with v up
    picture: Picture | None = None
    lamps: tuple[Lamp, ...] | None = None

    @property
    def shape(self) -> Model:
        return Model(
            triangles=self.triangles, rest=self.rest, vertices=self.vertices, matrix=self.matrix
        )

    @property
    def inking(self) -> Model:
        """Without what only moves the ink along."""
        if self.lamps is not None:
            return replace(self, color=None)
        return replace(self, vertices=None, matrix=IDENTITY, color=None)


def check_triangles(count: int, name: str) -> None:
    if not count:
        raise StippleError(f"{name} has no faces to put dots on")
    if count > MAX_TRIANGLES:
        raise StippleError(f"{name} has {count:,} triangles; the limit is {MAX_TRIANGLES:,}")


@dataclass(frozen=True)
class Space:
    """Where the canvas lies among meshes. Dots are then given in the meshes' own units."""

    to_pixels: Affine  # it keeps angles
    size: tuple[int, int] = (SIDE, SIDE)

    @classmethod
    def around(cls, model: Model) -> Space:
        """The canvas stands upright in the mesh's bounding box, with z up, and faces -y."""
        local = model.vertices.load()
        for points in (transformed(local, model.matrix), local):  # it may grow from a scale of 0
            low, high = points.min(axis=0), points.max(axis=0)
            if width := float((high - low).max()):
                break
        scale, (x, y, z) = SIDE / (width or 1), (low + high) / 2
        rows = [[1, 0, 0, -x], [0, 0, -1, z], [0, -1, 0, y]]
        return cls(affine(np.multiply(rows, scale) + np.outer([1, 1, 0], [0, 0, 0, SIDE / 2])))

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.r_[np.reshape(self.to_pixels, (3, 4)), [[0, 0, 0, 1]]]

    @property
    def scale(self) -> float:
        """Pixels to a unit."""
        return math.hypot(*self.to_pixels[:3])

    @property
    def facing(self) -> NDArray[np.float64]:
        """The canvas's normal."""
        return self.matrix[2, :3] / self.scale

    def point(self, place: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(transformed(np.array([place]), self.to_pixels)[0].tolist())

    def force(self, force: Force) -> Force:
        """In pixels, from one in the meshes' units."""
        scale, lengths = self.scale, ["falloff_length", "min_distance", "max_distance", "size"]
        lengths += ["radial_min", "radial_max"] if force.falloff == "tube" else []
        lengths += ["strength", "noise"] if force.kind != "drag" else []
        return replace(
            force,
            position=self.point(force.position),
            anchor=force.anchor and self.point(force.anchor),
            axis=tuple((self.matrix[:3, :3] @ force.axis / scale).tolist()),
            **{name: getattr(force, name) * scale for name in lengths},
        )


@dataclass(frozen=True)
class Solid:
    """A convex volume: all that lies behind its planes, each a unit normal and an offset."""

    planes: tuple[tuple[float, ...], ...]

    def distance_outside(self, x: NDArray[Any], y: NDArray[Any], z: Any) -> NDArray[Any]:
        farthest = np.full(len(x), -np.inf, np.float32)
        for a, b, c, offset in np.array(self.planes, np.float32):
            np.maximum(farthest, x * a + y * b + z * c - offset, out=farthest)
        return farthest
