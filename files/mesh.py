"""`Mesh`: a surface to put dots on, checked once at the border."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..solver.model.errors import StippleError
from ..solver.model.inputs.frame_input import Curve, FrameInput
from ..solver.model.inputs.mesh import Array, Model, Space, check_triangles
from ..solver.model.inputs.picture import Picture
from ..solver.model.inputs.sources import Clip


class Mesh:
    """Triangles, with z up. `vertices` and `ink` may be functions of the frame.

    `ink` runs from 0 to 1 at each vertex. A `picture`, which may be `Footage`, multiplies it. That
    is laid on by `uv`, which holds u and v for each corner of each triangle, with v up.
    """

    def __init__(
        self, vertices: Any, triangles: Any, ink: Any = None, *, uv: Any = None, picture: Any = None
    ) -> None:
        self._points = len(_numbers("vertices", vertices(0) if callable(vertices) else vertices))
        self._vertices, self._ink = _keyed(vertices, self._checked), _keyed(ink, self._checked_ink)
        corners = _numbers("triangles", triangles)
        check_triangles(len(corners), "The mesh")
        if corners.shape[1:] != (3,) or corners.dtype.kind not in "iu":
            raise StippleError(f"triangles must be T x 3 whole numbers, not {_described(corners)}")
        if not 0 <= corners.min() <= corners.max() < self._points:
            raise StippleError(f"triangles must name vertices from 0 to {self._points - 1:,}")
        if (uv is None) != (picture is None):
            raise StippleError("A mesh needs both uv and a picture, or neither")
        self.picture = picture
        self._model = Model(
            triangles=Array.of(np.array(corners, np.int32, order="C")),
            rest=self._vertices(0),
            uv=None if uv is None else Array.of(self._checked_uv(uv, corners)),
        )
        self.space = Space.around(replace(self._model, vertices=self._model.rest))
        self._is_still = not (callable(vertices) or callable(ink))
        self._ink(0)

    def feed(self, pictures: Picture | Clip | None) -> Model | Clip:
        """As `Sources` takes it. `pictures` is the feed of `picture`."""

        def model_at(frame: int) -> Model:
            picture = pictures.picture_at(frame) if isinstance(pictures, Clip) else pictures
            now = {"vertices": self._vertices(frame), "ink": self._ink(frame), "picture": picture}
            return replace(self._model, **now)

        if isinstance(pictures, Clip):
            return Clip(model_at, pictures.length)
        return model_at(0) if self._is_still else Clip(model_at)

    def _checked(self, vertices: Any) -> NDArray[np.float32]:
        points = _floats("vertices", vertices)
        if points.shape[1:] != (3,):
            raise StippleError(f"vertices must be V x 3, not {_described(points)}")
        if len(points) != self._points:
            raise StippleError(
                f"The mesh has {len(points):,} vertices, after {self._points:,} on frame 0. "
                "Its topology must stay the same; to change it, use a Morph"
            )
        return points

    def _checked_ink(self, ink: Any) -> NDArray[np.float32]:
        values = _floats("ink", np.full(self._points, ink) if np.isscalar(ink) else ink)
        if values.shape != (self._points,):
            raise StippleError(
                f"ink must have a number for each of the {self._points:,} vertices, "
                f"not be {_described(values)}"
            )
        if values.min() < -1e-3 or values.max() > 1.001:
            raise StippleError(
                f"ink must lie from 0 to 1, not {values.min():g} to {values.max():g}"
            )
        return values.clip(0, 1)

    def _checked_uv(self, uv: Any, corners: NDArray[Any]) -> NDArray[np.float32]:
        values = _floats("uv", uv)
        if values.shape not in ((len(corners), 3, 2), (corners.size, 2)):
            raise StippleError(f"uv must be {len(corners):,} x 3 x 2, not {_described(values)}")
        return values.reshape(-1, 3, 2)


def in_pixels(space: Space, objects: dict[str, Any]) -> dict[str, Any]:
    """A frame's forces and origin, which are given in the mesh's units."""
    origin, forces = objects["origin"], tuple(map(space.force, objects["forces"]))
    return objects | {
        "space": space,
        "forces": forces,
        "origin": origin and space.point(origin)[:2],
    }


def guide_in_pixels(space: Space, inputs: FrameInput) -> FrameInput:
    """A curve's points are the mesh's x and z."""
    if not isinstance(inputs.guide, tuple):
        return inputs
    curves = (
        Curve(tuple(space.point((x, 0, z))[:2] for x, z in each.points), each.closed)  # type: ignore[misc]
        for each in inputs.guide
    )
    return replace(inputs, guide=tuple(curves))


def _keyed(value: Any, check: Callable[[Any], NDArray[Any]]) -> Callable[[int], Any]:
    """A function is asked again for the values, as a timeline holds the input of every frame."""
    if callable(value):
        return lambda frame: Array.of(check(value(frame)), lambda: check(value(frame)))
    steady = None if value is None else Array.of(check(value))
    return lambda frame: steady


def _numbers(name: str, value: Any) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.empty((), object)
    if not array.ndim or array.dtype.kind not in "biuf":
        raise StippleError(f"{name} must be an array of numbers")
    return array


def _floats(name: str, value: Any) -> NDArray[np.float32]:
    array = _numbers(name, value)
    if not (abs(array.astype(float)) < 1e18).all():
        raise StippleError(f"{name} must be finite")
    return np.array(array, np.float32, order="C")


def _described(array: NDArray[Any]) -> str:
    return f"{' x '.join(map(str, array.shape))} of {array.dtype}"
