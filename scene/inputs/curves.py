"""A curve object's splines as lines on the canvas, whatever its bevel or fill."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix
from mathutils.geometry import interpolate_bezier
from numpy.typing import NDArray

from ...solver.model.inputs.frame_input import Curve

STEPS = 12  # from one control point to the next


def curves_of(obj: Object, graph: Depsgraph, to_pixels: Matrix) -> tuple[Curve, ...]:
    """With its shape keys and hooks. Splines of no length are left out."""
    evaluated = obj.evaluated_get(graph)
    matrix = np.array(to_pixels @ evaluated.matrix_world)[:2]
    try:
        splines = evaluated.to_curve(graph, apply_modifiers=True).splines
        lines = [(_points(s), s.use_cyclic_u) for s in splines if s.point_count_u > 1]
    finally:
        evaluated.to_curve_clear()
    placed = ((points @ matrix[:, :3].T + matrix[:, 3], closed) for points, closed in lines)
    return tuple(Curve(p.tolist(), closed) for p, closed in placed if np.ptp(p, axis=0).any())


def _points(spline: Any) -> NDArray[np.float64]:
    if spline.type == "BEZIER":
        knots = list(spline.bezier_points)
        pairs = zip(knots, knots[1:] + knots[:1] * spline.use_cyclic_u, strict=False)
        parts = [
            interpolate_bezier(a.co, a.handle_right, b.handle_left, b.co, STEPS + 1)
            for a, b in pairs
        ]
        return np.concatenate(parts, dtype=np.float64)
    controls = np.array([point.co for point in spline.points])
    return _nurbs(controls, spline) if spline.type == "NURBS" else controls[:, :3]


def _nurbs(controls: NDArray[np.float64], spline: Any) -> NDArray[np.float64]:
    """By de Boor's algorithm. Blender evaluates a spline only into its finished mesh."""
    degree = min(spline.order_u, len(controls)) - 1
    controls[:, :3] *= controls[:, 3:]
    if spline.use_cyclic_u:
        controls = np.r_[controls, controls[:degree]]
    knots = np.arange(len(controls) + degree + 1)
    if spline.use_bezier_u:
        knots = (knots - (1 if spline.use_endpoint_u else 2)) // degree
    if spline.use_endpoint_u and not spline.use_cyclic_u:
        knots = knots.clip(knots[degree], knots[len(controls)])
    spans = [k for k in range(degree, len(controls)) if knots[k + 1] > knots[k]]
    span = np.repeat(spans, STEPS + 1).astype(int)
    time = knots[span] + np.tile(np.linspace(0, 1, STEPS + 1), len(spans))
    points = [controls[span - degree + k] for k in range(degree + 1)]
    for depth in range(1, degree + 1):
        for k in range(degree, depth - 1, -1):
            start, stop = knots[span - degree + k], knots[span + 1 + k - depth]
            share = ((time - start) / (stop - start))[:, None]
            points[k] = points[k - 1] + (points[k] - points[k - 1]) * share
    found = points[degree] if spans else controls
    return found[:, :3] / found[:, 3:]
