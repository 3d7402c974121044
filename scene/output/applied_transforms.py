"""Notices Apply Transforms and Set Origin, which move a mesh that the next frame rewrites.

Blender tells of neither. A few vertices show how the mesh was moved. An empty mesh, as under a
bake, shows nothing; but these operators alone move the evaluated object ahead of its evaluation.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from .. import canvas
from . import ownership
from .placement_nodes import place

PRECISION = 4e-6  # of float32 positions, after a few operations

_poses: dict[int, Matrix] = {}  # by object, as last seen
_bases: dict[int, Matrix] = {}
_moved_early: set[int] = set()
_origin_shifts: dict[int, Matrix] = {}  # Affect Only Origins moves the mesh one update later


def remember(objects: list[Object]) -> None:
    _moved_early.clear()
    _poses.clear()
    _bases.clear()
    _bases.update({obj.session_uid: obj.matrix_basis.copy() for obj in objects})
    _poses.update({obj.session_uid: _pose(obj) for obj in objects})


def before_evaluation(objects: list[Object], scene: Scene) -> None:
    graphs = [layer.depsgraph for layer in scene.view_layers if layer.depsgraph]
    for obj in objects:
        if obj.data.vertices or _poses.get(obj.session_uid) in (None, _pose(obj)):
            continue
        copies = (obj.evaluated_get(graph) for graph in graphs)
        if any(copy.is_evaluated and _is_ahead(copy, obj) for copy in copies):
            _moved_early.add(obj.session_uid)


def _is_ahead(copy: Object, obj: Object) -> bool:
    if obj.matrix_basis == _bases[obj.session_uid]:  # applied along with its parent, or not at all
        return bool(np.allclose(copy.matrix_world, _pose(obj), rtol=0, atol=1e-6))
    # Applying clears the deltas too, but not on the copy.
    deltas = *obj.delta_location, *obj.delta_rotation_euler, *obj.delta_scale
    channels = "location", "rotation_euler", "rotation_quaternion", "scale"
    return copy.matrix_basis == obj.matrix_basis or (
        deltas == (0,) * 6 + (1,) * 3
        and all(getattr(copy, name)[:] == getattr(obj, name)[:] for name in channels)
    )


def absorb(objects: list[Object], scene: Scene, graph: Depsgraph) -> None:
    """Moves each canvas as its mesh was moved. Call it before writing dots."""
    for obj in objects:
        if obj.is_editable and not obj.data.is_editmode and ownership.COUNT in obj.data:
            seen = _poses.get(obj.session_uid)
            shift = Matrix() if seen in (None, _pose(obj)) else _pose(obj).inverted_safe() @ seen
            if obj.data.vertices:
                move = _move_of_vertices(obj, shift)
            else:
                move = _move_of_empty_mesh(obj, shift, scene, graph)
            if move is not None:
                place(obj, move @ canvas.placement(obj))
                ownership.stamp(obj.data)
    remember(objects)


def _move_of_empty_mesh(
    obj: Object, shift: Matrix, scene: Scene, graph: Depsgraph
) -> Matrix | None:
    earlier = _origin_shifts.pop(obj.session_uid, None)
    touched = any(update.id.original == obj.data for update in graph.updates)
    if shift == Matrix():
        return earlier if touched else None
    if touched and obj.session_uid in _moved_early:
        return shift
    if scene.tool_settings.use_transform_data_origin and not touched:
        _origin_shifts[obj.session_uid] = shift
    return None


def _move_of_vertices(obj: Object, shift: Matrix) -> Matrix | None:
    mesh = obj.data
    stamped, found = list(mesh.get(ownership.LANDMARKS, ())), ownership.landmarks(mesh)
    if stamped == found or len(mesh.vertices) != mesh[ownership.COUNT]:
        return None
    if len(stamped) != len(found) or ownership.foreign_content(obj):
        return None
    before, after = np.reshape(stamped, (-1, 3)), np.reshape(found, (-1, 3))
    points = np.c_[before, np.ones(len(before))]
    reach = np.abs([*before, *after, _pose(obj).translation]).max(initial=1)

    def explains(matrix: Any) -> bool:
        return bool(abs(points @ np.array(matrix)[:3].T - after).max() < PRECISION * reach)

    # Dots lie nearly in a plane, so a fit is the least exact, and comes last.
    for move in (shift, Matrix.Translation((after - before).mean(axis=0))):
        if explains(move):
            return move
    fit = np.linalg.lstsq(points, after, rcond=None)[0].T
    enough = len(points) == ownership.LANDMARK_COUNT  # or any move of a few dots would fit
    return Matrix([*fit.tolist(), (0, 0, 0, 1)]) if enough and explains(fit) else None


def _pose(obj: Object) -> Matrix:
    """Like `matrix_world` without constraints, but right before the object is evaluated too."""
    if obj.parent is None:
        return obj.matrix_basis.copy()
    return _pose(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis
