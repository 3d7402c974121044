"""Reads the objects that dots lie on, as they are on any frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix, Vector
from numpy.typing import NDArray

from ...solver.model.errors import StippleError
from ...solver.model.inks import LUMINANCE
from ...solver.model.inputs.mesh import Array, Lamp, Model, affine, check_triangles
from ...solver.model.inputs.sources import Clip
from .. import canvas, hidden
from ..data.model_slots import MODEL_TYPES, is_lit
from ..data.stipple import is_stipple
from .effectors import vertex_positions
from .probe import GEOMETRY, TRANSFORM, Watch

REWEIGHING = ("VERTEX_WEIGHT", "NODES", "DYNAMIC_PAINT", "DATA_TRANSFER")  # modifiers' types
NUMBERS = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": np.bool_}


@dataclass(frozen=True)
class Choice:
    """What a slot asks for. Objects go by their `session_uid`, which outlasts an undo."""

    model: int
    density: str
    layer: str  # the name of the UV map, the vertex group or the attribute
    lamps: tuple[int, ...]
    is_lit: bool

    @classmethod
    def of(cls, slot: Any, scene: Scene) -> Choice:
        model, density = slot.model, slot.density
        if model.type not in MODEL_TYPES or is_stipple(model):
            raise StippleError(f"{model.name} has no surface to put dots on")
        names = {"IMAGE": slot.uv_map, "GROUP": slot.vertex_group, "ATTRIBUTE": slot.attribute}
        lamps = tuple(lamp.session_uid for lamp in lamps_of(slot, scene))
        return cls(model.session_uid, density, names.get(density, ""), lamps, is_lit(slot))


def lamps_of(slot: Any, scene: Scene) -> list[Object]:
    if not is_lit(slot):
        return []
    lit = slot.lamps.all_objects if slot.lamps else (o for o in scene.objects if not o.hide_render)
    return [obj for obj in lit if obj.type == "LIGHT"]


def watches_of(slot: Any, scene: Scene) -> list[Watch]:
    Choice.of(slot, scene)
    lamps = [(lamp, path) for lamp in lamps_of(slot, scene) for path in (TRANSFORM, "data.energy")]
    return [(slot.model, GEOMETRY), (slot.model, TRANSFORM), (slot.id_data, TRANSFORM), *lamps]


def notes_on(model: Object) -> list[str]:
    """Dots lie on the model as the viewport evaluates it."""
    return [
        f"{model.name}'s modifier {each.name} differs in renders, and dots follow the viewport's"
        for each in model.modifiers
        if each.show_viewport != each.show_render
        or getattr(each, "levels", 0) != getattr(each, "render_levels", 0)
    ]


class ModelFeed:
    """Make a new one after an edit. A frame keeps only keys, and reads arrays again on demand."""

    def __init__(
        self, choice: Choice, stipple: Object, graph_at: Callable[[int], Depsgraph], origin: int
    ) -> None:
        self._choice, self._graph_at, self._origin = choice, graph_at, origin
        self._stipple, model = stipple.session_uid, _found(choice.model)
        self._name = model.name
        self._deforms = bool(
            model.type != "MESH"
            or model.modifiers
            or model.data.shape_keys
            or model.data.animation_data
            or (model.parent and model.parent_type in ("ARMATURE", "LATTICE"))
        )
        self._reweighs = any(each.type.startswith(REWEIGHING) for each in model.modifiers)
        self._frames: dict[int, Model] = {}
        with self._mesh_at(0) as mesh:
            check_triangles(len(mesh.loop_triangles) if mesh else 0, model.name)
            triangles = _values(mesh.loop_triangles, "vertices", 3, np.int32)
            self._corners = _values(mesh.loop_triangles, "loops", 3, np.int32)
            self._joints = _joints(mesh)
            self._first: dict[str, Any] = {}
            self._first = self._arrays(mesh)
        self._last = 0, self._first
        arrays: dict[str, Any] = {name: Array.of(values) for name, values in self._first.items()}
        self._opening = Model(
            name=model.name, triangles=Array.of(triangles), rest=arrays["vertices"], **arrays
        )

    def clip(self, texture: Any) -> Clip:
        """`texture` is a picture, a clip or None."""
        if self._choice.density == "IMAGE" and texture is None:
            raise StippleError(f"Choose an image for {self._name}")

        def model_at(frame: int) -> Model:
            picture = texture.picture_at(frame) if isinstance(texture, Clip) else texture
            return replace(self._model_at(frame), picture=picture)

        return Clip(model_at, texture.length if isinstance(texture, Clip) else self._keyed_frames())

    def _keyed_frames(self) -> int:
        """Over which the ink may change. The count stands for the inkiest of them."""
        if self._choice.density in ("EVEN", "IMAGE"):
            return 1
        objects = [_found(uid) for uid in (self._choice.model, *self._choice.lamps)]
        animations = [block.animation_data for obj in objects for block in (obj, obj.data)]
        ends = [each.action.frame_range[1] for each in animations if each and each.action]
        return max(math.ceil(max(ends, default=0)) - self._origin, 0) + 1

    def _model_at(self, frame: int) -> Model:
        if frame not in self._frames:
            graph = self._graph_at(frame)
            inward = canvas.to_world(_found(self._stipple).evaluated_get(graph)).inverted_safe()
            matrix = inward @ _found(self._choice.model).evaluated_get(graph).matrix_world
            now: dict[str, Any] = {"matrix": affine(matrix)}
            if self._choice.is_lit:
                lamps = (_found(uid).evaluated_get(graph) for uid in self._choice.lamps)
                now["lamps"] = tuple(_lamp(lamp, inward) for lamp in lamps)
            for name, values in self._arrays_at(frame).items() if self._deforms else ():
                if values is not self._first[name]:
                    now[name] = Array.of(values, self._loader(frame, name))
            self._frames[frame] = replace(self._opening, **now)
        return self._frames[frame]

    def _loader(self, frame: int, name: str) -> Callable[[], NDArray[Any]]:
        return lambda: self._arrays_at(frame)[name]

    def _arrays_at(self, frame: int) -> dict[str, Any]:
        if self._last[0] != frame:
            with self._mesh_at(frame) as mesh:
                if not mesh or _joints(mesh) != self._joints:
                    raise StippleError(
                        f"{self._name}'s topology changes on frame {self._origin + frame}. "
                        "Dots need the same vertices and faces throughout"
                    )
                self._last = frame, self._arrays(mesh)
        return self._last[1]

    @contextmanager
    def _mesh_at(self, frame: int) -> Iterator[Any]:
        graph = self._graph_at(frame)
        evaluated = _found(self._choice.model).evaluated_get(graph)
        try:
            yield evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=graph)
        finally:
            evaluated.to_mesh_clear()

    def _arrays(self, mesh: Any) -> dict[str, Any]:
        arrays, density = {"vertices": vertex_positions(mesh)}, self._choice.density
        if not np.isfinite(arrays["vertices"]).all():
            raise StippleError(f"{self._name} has vertices that aren't finite")
        if density == "IMAGE":
            return arrays | {"uv": self._uv(mesh)}
        if density == "GROUP":
            steady = self._first and not self._reweighs
            return arrays | {"ink": self._first["ink"] if steady else self._weights(mesh)}
        return arrays | (self._attribute(mesh) if density == "ATTRIBUTE" else {})

    def _uv(self, mesh: Any) -> NDArray[np.float32]:
        name = self._choice.layer
        layer = next(
            (m for m in mesh.uv_layers if (m.name == name if name else m.active_render)), None
        )
        if layer is None:
            raise StippleError(f"{self._name} has no UV map {name}".strip())
        return np.nan_to_num(_values(layer.uv, "vector", 2, np.float32))[self._corners]

    def _weights(self, mesh: Any) -> NDArray[np.float32]:
        """Blender has no quicker way to them."""
        index = _found(self._choice.model).vertex_groups.find(self._choice.layer)
        if index < 0:
            raise StippleError(f"Choose one of {self._name}'s vertex groups")
        weights = (next((g.weight for g in v.groups if g.group == index), 0) for v in mesh.vertices)
        return np.fromiter(weights, np.float32, len(mesh.vertices))

    def _attribute(self, mesh: Any) -> dict[str, Any]:
        attribute = mesh.attributes.get(self._choice.layer)
        is_color = attribute and attribute.data_type.endswith("COLOR")
        if (
            not (is_color or (attribute and attribute.data_type in NUMBERS))
            or attribute.domain == "EDGE"
        ):
            raise StippleError(
                f"Choose a colour or number attribute of {self._name}'s vertices, faces or corners"
            )
        if is_color:
            values = _values(attribute.data, "color_srgb", 4, np.float32)
        else:
            values = _values(attribute.data, "value", 1, NUMBERS[attribute.data_type])
        values = np.nan_to_num(values.astype(np.float32)).clip(0, 1)
        if attribute.domain == "CORNER":
            values = values[self._corners]
        elif attribute.domain == "FACE":
            faces = _values(mesh.polygons, "loop_total", 1, np.int32)[:, 0]
            values = values.repeat(faces, axis=0)[self._corners]
        if not is_color:
            return {"ink": values[..., 0].copy()}
        grey = (values[..., :3] * np.array(LUMINANCE, np.float32)).sum(axis=-1)
        return {"ink": (1 - grey).clip(0) * values[..., 3], "color": values[..., :3].copy()}


def _found(uid: int) -> Any:
    return hidden.find(bpy.data.objects, uid)


def _values(items: Any, name: str, width: int, kind: Any) -> NDArray[Any]:
    values = np.empty((len(items), width), kind)
    items.foreach_get(name, values.ravel())
    return values


def _joints(mesh: Any) -> object:
    corners = (
        _values(mesh.attributes[".corner_vert"].data, "value", 1, np.int32) if mesh.loops else ()
    )
    return len(mesh.vertices), len(mesh.polygons), Array.of(np.asarray(corners)).key


def _lamp(obj: Object, inward: Matrix) -> Lamp:
    """As bright as Cycles shows it on white paper, if it is small."""
    light, matrix = obj.data, inward @ obj.matrix_world
    power = (
        light.energy * 2 ** getattr(light, "exposure", 0) * float(np.dot(light.color, LUMINANCE))
    )
    spread = {"SUN": 1, "AREA": math.pi}.get(light.type, 4 * math.pi)
    zoom = 1 if light.type == "SUN" else inward.median_scale**2
    axis = (matrix.to_3x3() @ Vector((0, 0, -1))).normalized()
    lamp = Lamp(
        light.type.lower(), power * zoom / (math.pi * spread), (*matrix.translation,), (*axis,)
    )
    if light.type != "SPOT":
        return lamp
    edge = math.cos(light.spot_size / 2)
    return replace(lamp, cone=(edge, edge + (1 - edge) * light.spot_blend))
