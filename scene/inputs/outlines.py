"""A mesh's outline on the canvas: its cross-section, its silhouette, or the lines of its wires."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solver.model.inputs.region import Segments

FLAT = 0.02  # pixels: a thinner object is a flat shape, and one that is this near touches
WELD = 4096  # steps to a pixel, within which points are one
NOTHING = np.empty((0, 2, 2))

Array = NDArray[Any]


def outline_of(mesh: Any, points: Array, cuts: bool, must_touch: bool) -> Segments:
    """`points` are the mesh's vertices, in pixels. If it `cuts`, the canvas's plane cuts it."""
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    low, high = points[:, 2].min(), points[:, 2].max()
    touches = low <= FLAT and high >= -FLAT
    if must_touch and not touches:
        return NOTHING
    if not len(triangles):
        edges = np.empty((len(mesh.edges), 2), np.int32)
        mesh.edges.foreach_get("vertices", edges.ravel())
        return _chained(points[edges, :2])
    if cuts and touches and high - low > 2 * FLAT:
        # Just off the plane, where no vertex lies, so that rounding can't change the cut.
        level = np.clip(0.7 * FLAT, low + 0.7 * FLAT, high - 0.7 * FLAT)
        return _chained(_section(points, triangles, level))
    silhouette = _silhouette(points[:, :2], triangles)
    if len(silhouette) or high - low <= 2 * FLAT:
        return silhouette
    return _chained(_section(points, triangles, low + 0.49 * (high - low)))  # it is seen edge on


def _section(points: Array, triangles: Array, level: float) -> Segments:
    """A segment for each triangle that is cut, running as its normal says."""
    above = (points[:, 2] > level)[triangles]
    is_cut = above.any(axis=1) & ~above.all(axis=1)
    triangles, above, rows = triangles[is_cut], above[is_cut], np.arange(is_cut.sum())
    following, ends = np.roll(above, -1, axis=1), []
    for side, down in ((above & ~following, 1), (~above & following, -1)):
        corner = side.argmax(axis=1)
        top, bottom = points[[triangles[rows, corner], triangles[rows, (corner + 1) % 3]][::down],]
        share = (top[:, 2:] - level) / (top[:, 2:] - bottom[:, 2:])
        ends.append(top[:, :2] + (bottom - top)[:, :2] * share)
    return np.stack(ends, axis=1)


def _silhouette(points: Array, triangles: Array) -> Segments:
    """With all triangles wound one way, the sides that two of them share cancel."""
    u, v = (points[triangles[:, k]] - points[triangles[:, 0]] for k in (1, 2))
    area = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
    longest = np.maximum(np.hypot(*u.T), np.hypot(*v.T))
    wound = np.where(area[:, None] > 0, triangles, triangles[:, ::-1])
    wound = wound[abs(area) > longest / WELD].astype(np.int64)
    start, end = wound.ravel(), np.roll(wound, -1, axis=1).ravel()
    key = np.minimum(start, end) * len(points) + np.maximum(start, end)
    sides, which = np.unique(key, return_inverse=True)
    times: Array = np.bincount(which, np.sign(end - start), len(sides)).astype(int)
    pairs = np.stack(np.divmod(sides, len(points)), axis=1)
    pairs = np.where(times[:, None] > 0, pairs, pairs[:, ::-1])
    return points[np.repeat(pairs, np.abs(times).astype(np.intp), axis=0)].reshape(-1, 2, 2)


def _chained(segments: Segments) -> Segments:
    """Closed chains enclose an area, whatever way their parts ran. Open ones are thin walls."""
    places = (segments * WELD).round().astype(np.int64).tolist()
    ends = [(tuple(a), tuple(b)) for a, b in places]
    meeting: dict[Any, list[tuple[int, int]]] = defaultdict(list)
    for k, (a, b) in enumerate(ends):
        if a != b:
            meeting[a].append((k, 0))
            meeting[b].append((k, 1))
    loose = [place for place, there in meeting.items() if len(there) % 2]
    used, parts = set[int](), [NOTHING]
    for start in (*loose, *meeting):
        chain, place = [], start
        while ways := [way for way in meeting[place] if way[0] not in used]:
            k, end = min(ways, key=lambda way: way[1])
            used.add(k)
            chain.append((k, end))
            place = ends[k][1 - end]
        if not chain:
            continue
        rows, turned = np.array(chain).T
        points = np.r_[segments[rows, turned], segments[rows[-1:], 1 - turned[-1:]]]
        points[-1] = points[0] if place == start else points[-1]
        line = np.stack([points[:-1], points[1:]], axis=1)
        if place != start:
            parts += [line, line[:, ::-1]]
        else:
            parts.append(line[:, ::-1] if turned.mean() > 0.5 else line)
    return np.concatenate(parts)
