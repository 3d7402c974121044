"""Outlines of any shape: what is inside them, how far away they are, and the way out.

A grid names the nearest piece of outline at each node. Between nodes, the sign is still exact.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..backend.jit import inlined, kernel, read_only
from ..model.dots import Floats, Ints
from ..model.inputs.region import Segments

Box = tuple[float, float, float, float]  # left, top, right, bottom
CELLS = 48**2
HAIR = 1e-3  # cells
FAR = 1e9


class Tables(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    cell: float
    segments: Segments
    starts: Ints  # for each row of cells, into `crossing`
    crossing: Ints  # the segments that reach into that row
    pieces: np.ndarray  # N x 3 x 2: the ends of short parts that face the open, and their normal
    nearest: Ints  # the piece, at each node
    distance: Floats  # at each node


class Outline:
    """Distances are best within `box`. Segments farther than `reach` from it only say the sign."""

    def __init__(self, segments: Segments, box: Box, reach: float = 0.0) -> None:
        left, top, wide, tall = *map(float, box[:2]), box[2] - box[0], box[3] - box[1]
        cell = float(max(math.sqrt(wide * tall / CELLS), max(wide, tall) / 512, 1e-3))
        shape = int(tall / cell) + 2, int(wide / cell) + 2
        segments = np.ascontiguousarray(segments)
        rows = np.sort((segments[..., 1] - top) // cell).clip(0, shape[0] - 1).astype(np.int64)
        owner, step = repeats(rows[:, 1] - rows[:, 0] + 1)
        order = np.argsort(row := rows[owner, 0] + step, kind="stable")
        starts = row[order].searchsorted(np.arange(shape[0] + 1))
        reach -= HAIR * cell  # a side that lies along the box is no way out
        near = clipped(segments, (left - reach, top - reach, box[2] + reach, box[3] + reach))
        nearest, distance = np.full(shape, -1, np.int32), np.full(shape, FAR, np.float32)
        pieces = cut_up(near, cell / 2)
        grid = left, top, left + float(wide), top + float(tall), cell
        tables = Tables(*grid, segments, starts, owner[order], pieces, nearest, distance)
        self._tables = tables._replace(pieces=pieces[_face_outwards(tables)])
        _fill_nodes(self._tables)

    def distance_outside(self, position: Floats) -> Floats:
        """Negative inside."""
        return _distances(self._tables, read_only(position))

    def pushed_out(self, position: Floats, skin: float, band: float = 0.0) -> Floats:
        """Dots inside, or within `skin`, go just outside. The deepest end up `band` farther out."""
        return _pushed_out(self._tables, read_only(position), float(skin), float(band))


def repeats(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row that many times, and which of those times it is."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


def clipped(segments: Segments, box: Box) -> Segments:
    """Their parts within the box."""
    start, way = segments[:, 0], segments[:, 1] - segments[:, 0]
    ends = (np.reshape(box, (2, 1, 2)) - start) / np.where(way == 0, 1e-30, way)
    enters, leaves = ends.min(axis=0).max(axis=1).clip(0), ends.max(axis=0).min(axis=1).clip(max=1)
    kept = (enters < leaves) & way.any(axis=1)
    return start[kept, None] + way[kept, None] * np.c_[enters, leaves][kept, :, None]


def cut_up(segments: Segments, longest: float) -> np.ndarray:
    """Into short pieces: their two ends, and their normal."""
    way = segments[:, 1] - segments[:, 0]
    length = np.hypot(*way.T).clip(1e-12)[:, None]
    counts = np.ceil(length / longest)
    owner, step = repeats(counts[:, 0].astype(np.int64))
    part = (way / counts)[owner]
    start = segments[owner, 0] + part * step[:, None]
    return np.stack([start, start + part, (way[:, ::-1] * (1, -1) / length)[owner]], axis=1)


@inlined
def foot(lines: np.ndarray, k: int, x: float, y: float) -> tuple[float, float, float]:
    """From the nearest point of line `k` to (x, y), and how far along the line that point is."""
    dx, dy = x - lines[k, 0, 0], y - lines[k, 0, 1]
    ex, ey = lines[k, 1, 0] - lines[k, 0, 0], lines[k, 1, 1] - lines[k, 0, 1]
    along = min(max((dx * ex + dy * ey) / (ex * ex + ey * ey + 1e-30), 0.0), 1.0)
    return dx - ex * along, dy - ey * along, along


@inlined
def _is_inside(t: Tables, x: float, y: float) -> bool:
    row, winding = int(min(max((y - t.top) / t.cell, 0), len(t.starts) - 2)), 0
    for entry in range(t.starts[row], t.starts[row + 1]):
        k = t.crossing[entry]
        ax, ay, by = t.segments[k, 0, 0], t.segments[k, 0, 1], t.segments[k, 1, 1]
        if (ay <= y) != (by <= y) and ax + (t.segments[k, 1, 0] - ax) * (y - ay) / (by - ay) > x:
            winding += 1 if by > ay else -1
    return winding != 0


@inlined
def _is_open(t: Tables, x: float, y: float) -> bool:
    return t.left <= x <= t.right and t.top <= y <= t.bottom and not _is_inside(t, x, y)


@kernel
def _face_outwards(t: Tables) -> np.ndarray:
    """Which pieces aren't buried in an overlap. Their normals are turned to the open side."""
    is_open, hair = np.zeros(len(t.pieces), np.bool_), HAIR * t.cell
    for k, piece in enumerate(t.pieces):
        x, y = (piece[0, 0] + piece[1, 0]) / 2, (piece[0, 1] + piece[1, 1]) / 2
        for _ in range(2):
            if not _is_inside(t, x + hair * piece[2, 0], y + hair * piece[2, 1]):
                is_open[k] = True
                break
            piece[2, 0], piece[2, 1] = -piece[2, 0], -piece[2, 1]
    return is_open


@inlined
def _offer(t: Tables, j: int, i: int, k: int) -> None:
    if k >= 0 and k != t.nearest[j, i]:
        dx, dy, _ = foot(t.pieces, k, t.left + i * t.cell, t.top + j * t.cell)
        if dx * dx + dy * dy < t.distance[j, i] ** 2:
            t.nearest[j, i], t.distance[j, i] = k, math.sqrt(dx * dx + dy * dy)


@inlined
def _cell_of(t: Tables, x: float, y: float) -> tuple[int, int]:
    rows, columns = t.nearest.shape
    u, v = (x - t.left) / t.cell, (y - t.top) / t.cell
    return int(min(max(v, 0), rows - 2)), int(min(max(u, 0), columns - 2))


@kernel
def _fill_nodes(t: Tables) -> None:
    rows, columns = t.nearest.shape
    for k in range(len(t.pieces)):
        row, column = _cell_of(t, t.pieces[k, 0, 0], t.pieces[k, 0, 1])
        for j in range(max(row - 1, 0), min(row + 3, rows)):
            for i in range(max(column - 1, 0), min(column + 3, columns)):
                _offer(t, j, i, k)
    for way in (1, -1):  # down, then up; each row both ways
        for count in range(rows):
            j = count if way > 0 else rows - 1 - count
            for i in range(columns):
                _offer(t, j, i, t.nearest[min(max(j - way, 0), rows - 1), i])
                _offer(t, j, i, t.nearest[j, max(i - 1, 0)])
            for i in range(columns - 2, -1, -1):
                _offer(t, j, i, t.nearest[j, i + 1])
    for j in range(rows):
        inside = False
        for i in range(columns):
            if not i or t.distance[j, i] < 2 * t.cell:
                inside = _is_inside(t, t.left + i * t.cell, t.top + j * t.cell)
            if inside:
                t.distance[j, i] = -t.distance[j, i]


@inlined
def _between_nodes(t: Tables, x: float, y: float) -> tuple[float, bool]:
    """A rough distance, and whether the place is on the grid and clear of the outline."""
    j, i = _cell_of(t, x, y)
    u, v, d = (x - t.left) / t.cell - i, (y - t.top) / t.cell - j, t.distance
    upper = d[j, i] + (d[j, i + 1] - d[j, i]) * u
    lower = d[j + 1, i] + (d[j + 1, i + 1] - d[j + 1, i]) * u
    rough = upper + (lower - upper) * v
    return rough, abs(rough) > t.cell and min(u, v) >= 0 and max(u, v) <= 1


@inlined
def _nearest(t: Tables, x: float, y: float) -> tuple[int, float, float, float]:
    """The piece, the way from it, and the distance."""
    j, i = _cell_of(t, x, y)
    found, way_x, way_y, least = -1, 0.0, 0.0, FAR * FAR
    for corner in range(4):
        k = t.nearest[j + corner // 2, i + corner % 2]
        if k >= 0 and k != found:
            dx, dy, _ = foot(t.pieces, k, x, y)
            if dx * dx + dy * dy < least:
                found, way_x, way_y, least = k, dx, dy, dx * dx + dy * dy
    return found, way_x, way_y, math.sqrt(least)


@kernel
def nearest_points(segments: Segments, points: np.ndarray) -> np.ndarray:
    """Exactly, by trying every segment. Points are complex numbers here."""
    out = points.copy()
    for n, point in enumerate(points):
        least = np.inf
        for k in range(len(segments)):
            dx, dy, _ = foot(segments, k, point.real, point.imag)
            if dx * dx + dy * dy < least:
                out[n], least = point - complex(dx, dy), dx * dx + dy * dy
    return out


@kernel
def _distances(t: Tables, position: Floats) -> Floats:
    out = np.empty(len(position), np.float32)
    for dot in range(len(position)):
        x, y = position[dot, 0], position[dot, 1]
        out[dot], is_clear = _between_nodes(t, x, y)
        if not is_clear:
            out[dot] = _nearest(t, x, y)[3] * (-1 if _is_inside(t, x, y) else 1)
    return out


@kernel
def _pushed_out(t: Tables, position: Floats, skin: float, band: float) -> Floats:
    out, deepest = position.copy(), max(-float(t.distance.min()), t.cell)
    for dot in range(len(position)):
        x, y = position[dot, 0], position[dot, 1]
        if not (t.left <= x <= t.right and t.top <= y <= t.bottom):
            continue
        if _between_nodes(t, x, y)[0] > skin + t.cell:
            continue
        (k, dx, dy, distance), inside = _nearest(t, x, y), _is_inside(t, x, y)
        if k < 0 or (distance >= skin and not inside):
            continue
        x, y, piece, hair = x - dx, y - dy, t.pieces[k], 10 * HAIR * t.cell
        if distance < HAIR * t.cell:
            dx, dy = piece[2, 0], piece[2, 1]
        else:
            dx, dy = (dx / distance, dy / distance)
            dx, dy = (-dx, -dy) if inside else (dx, dy)
        share = min(distance / deepest, 1.0) * inside
        far = skin + hair + min(band, deepest / 2) * share * (2 - share)
        while far > hair / 2 and not _is_open(t, x + dx * far, y + dy * far):  # a narrow gap
            far /= 2
        if far <= hair / 2:  # that end of the piece is buried, but its middle never is
            x, y = (piece[0, 0] + piece[1, 0]) / 2, (piece[0, 1] + piece[1, 1]) / 2
            dx, dy, far = piece[2, 0], piece[2, 1], hair
        out[dot, 0], out[dot, 1] = x + dx * far, y + dy * far
    return out
