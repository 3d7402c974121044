"""Motion vectors, from a render's Vector pass or from arrays, in the form of `Showing.motion`."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...solver.model.dots import Floats
from ...solver.model.errors import StippleError
from ...solver.model.inputs.picture import Picture
from .pictures import read_vectors
from .pixels import as_floats

UNKNOWN = np.empty((0, 0, 3), np.float32)


def of_render(picture: Picture, path: Path) -> Picture:
    return Picture(picture.key, partial(_vectors_in, path), picture.name)


def _vectors_in(path: Path) -> Floats:
    found = read_vectors(path)
    return UNKNOWN if found is None else found


class GivenMotion:
    """For each picture, H x W x 2 pixels to the next. A third channel may hold the depth."""

    def __init__(self, vectors: Any, pictures: int) -> None:
        try:
            self._arrays = [_checked(array, number) for number, array in enumerate(vectors)]
        except TypeError as error:
            raise StippleError("motion must hold an array for each picture") from error
        if len(self._arrays) not in (pictures - 1, pictures):
            raise StippleError(
                f"motion has {len(self._arrays)} arrays, but the footage has {pictures} pictures"
            )
        self._keys = [(a.shape, hashlib.sha256(a.data).digest()) for a in self._arrays]

    def between(self, number: int, pictures: Sequence[Picture]) -> Picture:
        """From picture `number` to the next, which are given."""
        key = tuple(self._keys[number : number + 2]), tuple(pictures)
        return Picture(key, lambda: self._load(number, *pictures), "The motion")

    def _load(self, number: int, first: Picture, second: Picture) -> Floats:
        if number >= len(self._arrays):
            return UNKNOWN
        way, before, after = self._arrays[number], first.load(), second.load()
        if way.shape[:2] != before.shape[:2]:
            raise StippleError(
                f"motion {number} is of shape {way.shape}, but its picture is "
                f"{before.shape[0]} x {before.shape[1]}"
            )
        if before.shape != after.shape:
            return UNKNOWN
        if way.shape[2] == 3:
            return way
        # Without depth, the surface in front is the one that looks and moves alike on arrival.
        rows, columns = way.shape[:2]
        x = (way[..., 0] + np.arange(columns) + 0.5).clip(0, columns - 1).astype(np.intp)
        y = (way[..., 1] + np.arange(rows)[:, None] + 0.5).clip(0, rows - 1).astype(np.intp)

        def difference(now: Any, then: Any) -> Any:
            arrived = then.reshape(rows * columns, -1).take(y * columns + x, axis=0)
            return np.einsum("jic->ji", abs(np.subtract(arrived, now, dtype=np.float32)))

        unlike = difference(as_floats(before), as_floats(after))
        for later in self._arrays[number + 1 : number + 2]:
            unlike += 0.1 * difference(way, later) if later.shape == way.shape else 0
        return np.dstack([way, unlike])


def _checked(given: Any, number: int) -> Floats:
    try:
        array = np.array(given, np.float32, order="C")
    except ValueError as error:
        raise StippleError(f"motion {number} must be an array of numbers") from error
    if array.ndim != 3 or array.shape[2] not in (2, 3):
        raise StippleError(f"motion {number} must be height x width x 2, not {array.shape}")
    if not np.isfinite(array[..., :2]).all():
        raise StippleError(f"motion {number} has vectors that aren't finite")
    return array
