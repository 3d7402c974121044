"""Neighbour lists, shared by blocks of sixteen dots that lie together on the Hilbert curve.

A block's list holds every dot within reach of any of its dots. Blocks are found through a tree of
bounding boxes with sixteen children to a node, so uneven density costs nothing extra.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..backend.jit import f32, i64, inlined, kernel, prange, thread_count, threaded
from ..backend.simd import WIDTH, Lanes, bits, count_bits, greatest, least, spread
from ..backend.simd_memory import item, load, store
from ..backend.workspace import leftovers
from ..model.dots import Floats, Ints

BATCH = 32  # blocks that one thread lists in a row, into one stretch of memory
ROOM = (128, 512)  # mean entries for a block: the first try, and the most
RESERVE = 64  # entries that every block is sure of, however crowded its batch
FLAT = np.empty(0, np.float32)  # the third coordinate of dots on the canvas

Axes = tuple[Floats, Floats, Floats]
Asking = tuple[Floats, Floats, Floats, Floats, float]  # axes, reach, and the share of it
Box = tuple[tuple[float, float], ...]  # for each axis, its middle and half its length

SET_BITS = np.array(
    [[k for k in range(8) if m >> k & 1] + [0] * (WIDTH - m.bit_count()) for m in range(256)],
    np.int32,
)


class Neighbours(NamedTuple):
    entries: Ints
    spans: np.ndarray  # for each block, where its entries start and stop


def find_neighbours(
    x: Floats, y: Floats, reach: Floats, count: int, share: float = 1.0
) -> Neighbours:
    """For arrays padded to whole blocks. Lists are cut short only in a pile of hundreds."""
    return find_around((x, y, FLAT), reach, (x, y, FLAT), count, ROOM, share)


def find_around(
    asking: Axes,
    reach: Floats,
    known: Axes,
    count: int,
    rooms: tuple[int, ...] = ROOM,
    share: float = 1.0,
) -> Neighbours:
    """For each block of places, which of the first `count` known ones are within that `share` of
    their reach."""
    blocks, sizes = len(reach) // WIDTH, [len(known[0]) // WIDTH]
    while sizes[-1] > WIDTH:
        sizes.append(-(-sizes[-1] // WIDTH))
    starts = np.cumsum([0] + [-(-size // WIDTH) * WIDTH for size in sizes])
    boxes = leftovers((6, int(starts[-1])), np.float32)
    for axis, along in enumerate(known if len(known[2]) else known[:2]):
        _bound(along, starts, boxes[2 * axis : 2 * axis + 2])
    spans, batches = np.empty((blocks, 2), np.int64), -(-blocks // BATCH)
    search = reach, f32(share), *known, count, boxes, starts
    for room in rooms:
        entries = leftovers((batches, BATCH * room + 2 * WIDTH), np.int32)
        crowded = np.zeros(batches, np.bool_)
        _list_all(*asking, *search, entries, spans, crowded, thread_count())
        if not crowded.any():
            break
    return Neighbours(entries, spans)


@kernel
def _bound(x: Floats, starts: np.ndarray, boxes: Floats) -> None:
    """Rows: the low side, and the negative of the high side, so that each is a minimum."""
    for block in range(starts[1]):
        boxes[0, block] = boxes[1, block] = np.inf
        if block * WIDTH < len(x):
            xs = load(x, block * WIDTH)
            boxes[0, block], boxes[1, block] = least(xs), -greatest(xs)
    for level in range(1, len(starts) - 1):
        for node in range(starts[level + 1] - starts[level]):
            child = starts[level - 1] + node * WIDTH
            for side in range(2):
                bound = least(load(boxes[side], child)) if child < starts[level] else np.inf
                boxes[side, starts[level] + node] = bound


@threaded
def _list_all(
    own_x: Floats,
    own_y: Floats,
    own_z: Floats,
    reach: Floats,
    share: float,
    x: Floats,
    y: Floats,
    z: Floats,
    count: int,
    boxes: Floats,
    starts: np.ndarray,
    entries: Ints,
    spans: np.ndarray,
    crowded: np.ndarray,
    parts: int,
) -> None:
    for part in prange(parts):
        nodes, balls = np.empty((3, starts[1] + WIDTH), np.int32), np.empty(4 * WIDTH, np.float32)
        asking, known = (own_x, own_y, own_z, reach, share), (x, y, z)
        for batch in range(
            i64(part) * len(entries) // parts, (i64(part) + 1) * len(entries) // parts
        ):
            crowded[batch] = _list_batch(
                asking, known, count, boxes, starts, entries, spans, nodes, balls, batch
            )


@inlined
def _list_batch(
    asking: Asking,
    known: Axes,
    count: int,
    boxes: Floats,
    starts: np.ndarray,
    entries: Ints,
    spans: np.ndarray,
    nodes: Ints,
    balls: Floats,
    batch: int,
) -> bool:
    """The blocks of a batch lie together, so they go down the tree together, to its last level."""
    first, stop, is_deep = batch * BATCH, min((batch + 1) * BATCH, len(spans)), len(known[2]) > 0
    nodes[0, 0], parents, row, box = 0, 1, 0, _box(asking, first, stop)
    for level in range(len(starts) - 2, 0, -1):
        parents = _touched(boxes, starts[level], box, is_deep, nodes[row], parents, nodes[1 - row])
        row = 1 - row
    end, crowded = batch * entries.shape[1], False
    limit = end + entries.shape[1] - 2 * WIDTH - BATCH * RESERVE
    for block in range(first, stop):
        spans[block, 0], limit, box = end, limit + RESERVE, _box(asking, block, block + 1)
        _set_balls(asking, block * WIDTH, box, balls)
        for k in range(_touched(boxes, 0, box, is_deep, nodes[row], parents, nodes[2])):
            if end >= limit:
                crowded = True
                break
            child = item(nodes[2], k) * WIDTH
            x, y = load(known[0], child) - box[0][0], load(known[1], child) - box[1][0]
            if is_deep:
                near = _in_balls(balls, x, y, load(known[2], child) - box[2][0])
            else:
                near = _in_balls(balls, x, y, None)
            end = _append(entries, end, child, near & (1 << min(count - child, WIDTH)) - 1)
        spans[block, 1] = end
    return crowded


@inlined
def _box(asking: Asking, first: int, stop: int) -> Box:
    """Around all that these blocks reach."""
    x, y, z, reach, share = asking
    across, down = _extent(x, reach, share, first, stop), _extent(y, reach, share, first, stop)
    return across, down, _extent(z, reach, share, first, stop) if len(z) else across


@inlined
def _extent(x: Floats, reach: Floats, share: float, first: int, stop: int) -> tuple[float, float]:
    low, high = spread(np.inf), spread(-np.inf)
    for at in range(first * WIDTH, stop * WIDTH, WIDTH):
        far = load(reach, at) * share
        low, high = min(low, load(x, at) - far), max(high, load(x, at) + far)
    bottom, top = least(low), greatest(high)
    return (bottom + top) * f32(0.5), (top - bottom) * f32(0.5)


@inlined
def _touched(
    boxes: Floats, start: int, box: Box, is_deep: bool, parents: Ints, count: int, children: Ints
) -> int:
    """Lists the `children` of `count` parents that touch the box, and returns their number."""
    end = 0
    for k in range(count):
        first = item(parents, k) * WIDTH
        apart = max(
            _apart(boxes, 0, start + first, box[0]), _apart(boxes, 1, start + first, box[1])
        )
        if is_deep:
            apart = max(apart, _apart(boxes, 2, start + first, box[2]))
        end = _append(children, end, first, bits(apart < 0))
    return end


@inlined
def _apart(boxes: Floats, axis: int, at: int, extent: tuple[float, float]) -> Lanes:
    low = 2 * axis * boxes.shape[1] + at
    return (
        max(load(boxes, low) - extent[0], load(boxes, low + boxes.shape[1]) + extent[0]) - extent[1]
    )


@inlined
def _append(numbers: Ints, end: int, first: int, chosen: int) -> int:
    """`first + k` for each bit k that is set, without a branch. Returns the new end."""
    store(numbers, end, load(SET_BITS, (chosen & 255) * WIDTH) + first)
    end += count_bits(chosen & 255)
    store(numbers, end, load(SET_BITS, (chosen >> 8) * WIDTH) + (first + 8))
    return end + count_bits(chosen >> 8)


@inlined
def _set_balls(asking: Asking, own: int, box: Box, balls: Floats) -> None:
    """Each dot's reach, as the terms of `|place - dot|**2 - reach**2`."""
    reach = load(asking[3], own) * asking[4]
    constant = reach * reach * -1
    for axis in range(3 if len(asking[2]) else 2):
        offset = load((asking[0], asking[1], asking[2])[axis], own) - box[axis][0]
        store(balls, (1 + axis) * WIDTH, offset * -2)
        constant += offset * offset
    store(balls, 0, constant)


@inlined
def _in_balls(balls: Floats, x: Lanes, y: Lanes, z: Lanes) -> int:
    """Bit k is set if one of the block's dots reaches place k. On the canvas, `z` is None."""
    nearest = spread(np.inf)
    for lane in range(WIDTH):
        beyond = (
            x * item(balls, WIDTH + lane) + item(balls, lane) + y * item(balls, 2 * WIDTH + lane)
        )
        if z is not None:
            beyond += z * item(balls, 3 * WIDTH + lane)
        nearest = min(nearest, beyond)
    if z is not None:
        nearest += z * z
    return bits(nearest + (x * x + y * y) < 0)


@inlined
def images(x: Lanes, reach: Lanes, length: float) -> range:
    """The copies of a mirrored axis that these dots reach into. 0 is the canvas itself."""
    low, high = least(x - reach), greatest(x + reach)
    if low >= 0 and high < length:
        return range(1)
    return range(int(np.floor(low / length)), int(np.floor(high / length)) + 1)


@inlined
def mirrored(x: Lanes, image: int, length: float) -> tuple[Lanes, float]:
    """Where dots would be to see the real canvas as they see that image, and which way it faces.

    Mirroring the dot instead of its neighbours needs no ghosts, and no longer list.
    """
    if image % 2:
        return (image + 1) * length - x, f32(-1)
    return x - image * length, f32(1)
