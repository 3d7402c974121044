"""Writes dots into a vertex-only mesh."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh
from mathutils import Matrix

from ...solver.model import attributes, history
from ...solver.model.dots import Dots
from .. import canvas, hidden
from .extras import NO_EXTRAS, Extras
from .ownership import (
    AGE,
    ATTRIBUTES,
    CHANCE,
    COUNT,
    EXACTNESS,
    TRAIL,
    TRAIL_TIMES,
    TYPES,
    WIDTH,
    stamp,
)

# Of the dots, where the names differ
FIELDS = {"velocity": "earlier", "color": "rgb", "direction": "bearing"}
FIELDS |= {"depth": "z", "depth_velocity": "earlier_z"}


class MeshWriter:
    """Remembers what the mesh holds, since most arrays are the same from frame to frame.

    It replaces all that is there, so call `ownership.check` first.
    """

    def __init__(self) -> None:
        self._buffer = np.empty(0, np.float32)
        self._placement = Matrix()
        self._at_rest: Dots | None = None
        self._extras, self._reach = NO_EXTRAS, 1.0
        self.forget()

    def forget(self) -> None:
        """Call this when something else may have changed the mesh."""
        self._shown: object = None
        self._sources: dict[str, Any] = {}
        self._layout: object = None

    def write(
        self,
        mesh: Mesh,
        dots: Dots,
        frame: int,
        seconds: float,
        pace: float,
        placement: Matrix | None = None,
        turned: bool = True,
        extras: Extras = NO_EXTRAS,
        reach: float = 1.0,
    ) -> bool:
        """Shows `dots` as they are `seconds` after `frame`. Returns whether the mesh changed.

        Unless marks are `turned`, a direction that only repeats the velocity's is left out.
        Of the `placement`, trails take only the canvas's `reach`.
        """
        if (placement := placement or Matrix()) != self._placement:
            self.forget()
            self._placement = placement
        wanted = mesh.session_uid, mesh.is_editmode, dots, seconds, pace, turned, extras
        if wanted == self._shown:
            return False
        self._shown, self._extras, self._reach = None, extras, reach
        if dots.bearing is None and (turned or not (dots.flowing or dots.normal is not None)):
            dots = self._with_bearing(dots)
        if mesh.is_editmode or not mesh.is_editable:
            self._write_through_bmesh(mesh, dots, frame, seconds, pace)
        else:
            try:
                self._write(mesh, dots, frame, seconds, pace)
            except BaseException:
                self.clear(mesh)  # or half-written dots would pass for the user's geometry
                raise
            stamp(mesh)
        self._shown = wanted
        return True

    def clear(self, mesh: Mesh) -> None:
        self.forget()
        if mesh.is_editmode:
            bmesh.from_edit_mesh(mesh).clear()
            bmesh.update_edit_mesh(mesh)
            mesh[COUNT] = 0
        elif len(mesh.vertices):
            mesh.clear_geometry()
            stamp(mesh)

    def _with_bearing(self, dots: Dots) -> Dots:
        """Resting dots keep one array, which then needn't be written again."""
        last, rests = self._at_rest, dots.earlier is dots.position
        if rests and last and last.position is dots.position and last.contours is dots.contours:
            return replace(dots, bearing=last.bearing)
        dots = replace(dots, bearing=dots.direction)
        self._at_rest = dots if rests else None
        return dots

    def _write(self, mesh: Mesh, dots: Dots, frame: int, seconds: float, pace: float) -> None:
        extras = self._extra_columns(dots, seconds)
        dots, sources = _columns(dots, frame)
        width = (dots.mesh_width or canvas.LONGER_SIDE) * self._reach
        alike = {EXACTNESS: dots.exactness, WIDTH: width * (width != canvas.LONGER_SIDE)}
        names = *sources, *extras, *map(bool, alike.values())
        layout = mesh.session_uid, len(dots), dots.size, pace, names
        if layout != self._layout or len(mesh.vertices) != len(dots):
            self._layout, self._sources = layout, {}
            mesh.clear_geometry()
            mesh.vertices.add(len(dots))
        written, self._sources = self._sources, {}  # should this fail halfway
        for name, source in sources.items() if len(dots) else ():
            attribute = mesh.attributes.get(name)
            moves = name in ("position", "velocity")
            if attribute is None or moves or source is not written.get(name):
                kind, field = ATTRIBUTES[name]
                attribute = attribute or mesh.attributes.new(name, kind, "POINT")
                attribute.data.foreach_set(field, self._values(name, source, dots, seconds, pace))
        for name, value in alike.items():
            if value and not (name in mesh.attributes and written.get(name) == value):
                extras[name] = np.full(len(dots), value, np.float32)
        for name, values in extras.items() if len(dots) else ():
            kind, field = TYPES["vector" if values.ndim > 1 else "number"]
            if outline_points := len(dots) - len(values):
                values = np.pad(values, [(0, outline_points), (0, 0)][: values.ndim])
            attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
            attribute.data.foreach_set(field, values.ravel())
        self._sources = sources | alike
        mesh.update_tag()

    def _extra_columns(self, dots: Dots, seconds: float) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        if self._extras.chance:
            columns[CHANCE] = history.chances(dots)
        if self._extras.age:
            columns[AGE] = history.ages(dots)
        if trail := dots.trail:
            times = np.array([trail.lag + seconds, trail.step, len(trail.knots)], np.float32)
            columns[TRAIL_TIMES] = np.tile(times, (len(dots), 1))
            on_canvas = MeshWriter()
            for number, knot in enumerate(trail.knots):
                places = on_canvas._values("position", knot.position, knot, 0, 1)
                columns[f"{TRAIL}{number}"] = places.reshape(-1, 3) * np.float32(self._reach)
        return columns

    def _write_through_bmesh(self, mesh: Mesh, *what: Any) -> None:
        """Slower, but Blender ignores array writes in Edit Mode and to a linked mesh."""
        carrier = hidden.marked(bpy.data.meshes.new(hidden.NAME))
        try:
            self._write(carrier, *what)
            points = bmesh.from_edit_mesh(mesh) if mesh.is_editmode else bmesh.new()
            points.clear()
            points.from_mesh(carrier)
            if mesh.is_editmode:
                bmesh.update_edit_mesh(mesh)
            else:
                points.to_mesh(mesh)
                mesh.update_tag()
            stamp(mesh, carrier)
        finally:
            bpy.data.meshes.remove(carrier)

    def _values(self, name: str, source: Any, dots: Dots, seconds: float, pace: float) -> Any:
        """Flat and of Blender's own type: anything else takes it fifty times as long."""
        from . import convert

        if name == "outline" or attributes.ATTRIBUTES[name].kind in ("whole", "number"):
            return source
        if dots.normal is not None and name != "color":
            return self._in_space(name, source, dots, seconds, pace)
        if name == "direction":
            return np.pad(source * np.array([1, -1], np.float32), ((0, 0), (0, 1))).ravel()
        scale = canvas.pixel_length(dots.size)
        length = len(dots) * {"position": 3, "velocity": 3, "color": 4}.get(name, 1)
        if len(self._buffer) < length:
            self._buffer = np.empty(4 * len(dots), np.float32)
        out = self._buffer[:length]
        motion = dots.position.ravel(), dots.earlier.ravel()
        if name == "position":
            frame = np.array([*np.divide(dots.size, 2), scale, canvas.LAYER_HEIGHT], np.float32)
            convert.place(*motion, dots.id, dots.ink, frame, seconds * dots.fps, out)
            if dots.z is not None:
                out[2::3] += (dots.z + dots.depth_velocity * np.float32(seconds)) * np.float32(
                    scale
                )
        elif name == "velocity":
            convert.velocity(*motion, scale * pace * dots.fps, out)
            if dots.z is not None:
                np.multiply(dots.depth_velocity, np.float32(scale * pace), out=out[2::3])
        elif name == "color":
            convert.linearise(source, convert.LINEAR, out)
        else:
            np.multiply(source, np.float32(scale), out=out)
        if self._placement != Matrix():
            _transform(name, out, self._placement)
        return out

    def _in_space(self, name: str, source: Any, dots: Dots, seconds: float, pace: float) -> Any:
        """Dots on a mesh have the canvas's own coordinates already."""
        if name == "velocity":
            source = (dots.position - dots.earlier) * np.float32(dots.fps * pace)
        elif name == "position" and seconds:
            source = source + (source - dots.earlier) * np.float32(dots.fps * seconds)
        if self._placement != Matrix():
            _transform(name, source := source.copy(), self._placement)
        return source.ravel()


def _transform(name: str, values: Any, placement: Matrix) -> None:
    matrix = np.array(placement, np.float32)[:3]
    if name in ("position", "velocity"):
        vectors = values.reshape(-1, 3)
        vectors[:] = vectors @ matrix[:, :3].T
        if name == "position":
            vectors += matrix[:, 3]
    elif name in ("normal", "direction"):
        vectors = values.reshape(-1, 3)
        vectors[:] = vectors @ np.array(placement.to_quaternion().to_matrix(), np.float32).T
    elif name == "radius":
        values *= canvas.radius_scale(placement)


def _columns(dots: Dots, frame: int) -> tuple[Dots, dict[str, Any]]:
    """The arrays to write, with the outline's points after the dots."""
    fields = {name: FIELDS.get(name, name) for name in ATTRIBUTES if name != "outline"}
    columns = {name: getattr(dots, field) for name, field in fields.items()}
    columns = {name: array for name, array in columns.items() if array is not None}
    if dots.outline:
        lengths = [len(dots), *map(len, dots.outline)]
        count = sum(lengths[1:])
        # A bake blends points of equal id between frames, and outlines have no such pairs.
        ids = -1 - np.arange(count, dtype=np.int32) - np.int32(frame % 2 << 30)
        points = np.concatenate(dots.outline)
        tails = {"position": points, "velocity": points, "id": ids}
        for name, array in columns.items():
            tail = tails.get(name, np.zeros((count, *array.shape[1:])))
            columns[name] = np.concatenate([array, tail.astype(array.dtype)])
        dots = replace(dots, **{fields[name]: array for name, array in columns.items()})
        columns["outline"] = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    columns.pop("depth_velocity", None)  # it is part of the velocity
    if not dots.inks:
        del columns["ink"]
    return dots, columns
