"""Each dot's own random numbers. They depend on its seed alone, and not on its row or the frame."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32, inlined, kernel, read_only
from ..model.dots import Floats, Ints


def chances(seeds: Ints, salt: int) -> Floats:
    """4 x N numbers, evenly spread between -1 and 1."""
    out = np.empty((4, len(seeds)), np.float32)
    _hash(read_only(seeds), salt % 2**31, out)
    return out


@inlined
def random_bits(seed: int, salt: int, rounds: int) -> np.uint64:
    mixed = np.uint64(seed + 1 + (salt << 32))
    for _ in range(rounds):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


@kernel
def _hash(seeds: Ints, salt: int, out: Floats) -> None:
    for i in range(len(seeds)):
        mixed = random_bits(seeds[i], salt, 3)
        for k in range(4):
            part = np.int32(mixed >> np.uint64(16 * k) & np.uint64(65535))
            out[k, i] = (f32(part) - f32(32767.5)) * f32(1 / 32768)
