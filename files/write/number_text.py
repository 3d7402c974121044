"""Millions of numbers as text, ten times as fast as Python formats them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solver.backend.jit import kernel

CHUNK_ROWS = 1 << 14
LONGEST_NUMBER = 21
MINUS, POINT, ZERO = b"-.0"


def rows(template: str, *columns: NDArray[Any]) -> Iterator[bytes]:
    """The template once for each row, in chunks.

    `{3}` stands for the next column, rounded to three decimals, without trailing zeros. An array
    of N x 2 is two columns.
    """
    parts = re.split(r"\{(\d+)\}", template)
    literals = [part.encode() for part in parts[::2]]
    decimals = np.array([int(part) for part in parts[1::2]], np.int64)
    text = np.frombuffer(b"".join(literals), np.uint8)
    ends = np.cumsum([len(literal) for literal in literals], dtype=np.int64)
    out = np.empty(
        min(CHUNK_ROWS, len(columns[0])) * (len(text) + LONGEST_NUMBER * len(decimals)), np.uint8
    )
    for start in range(0, len(columns[0]), CHUNK_ROWS):
        values = np.column_stack([column[start : start + CHUNK_ROWS] for column in columns])
        scaled = np.rint(values * 10.0**decimals).clip(-1e18, 1e18).astype(np.int64, order="C")
        yield out[: _fill(scaled, decimals, text, ends, out)].tobytes()


@kernel
def _fill(
    scaled: NDArray[np.int64],
    decimals: NDArray[np.int64],
    text: NDArray[np.uint8],
    ends: NDArray[np.int64],
    out: NDArray[np.uint8],
) -> int:
    ten, digits, at = np.uint64(10), np.empty(LONGEST_NUMBER, np.uint8), 0
    for row in scaled:
        for column in range(len(ends)):
            for letter in range(ends[column - 1] if column else 0, ends[column]):
                out[np.uintp(at)] = text[np.uintp(letter)]
                at += 1
            if column == len(row):
                break
            left, places, count = np.uint64(abs(row[column])), decimals[column], 0
            while places and not left % ten:
                left, places = left // ten, places - 1
            while left or count <= places:
                digits[count] = ZERO + left % ten
                left, count = left // ten, count + 1
            if row[column] < 0:
                out[at] = MINUS
                at += 1
            for place in range(count - 1, -1, -1):
                if place == places - 1:
                    out[np.uintp(at)] = POINT
                    at += 1
                out[np.uintp(at)] = digits[np.uintp(place)]
                at += 1
    return at
