"""Shortens the first wait: a second process compiles the step of pressure, while this one compiles
what comes before it. They share only the kernel cache, so if it fails, that costs time alone."""

from __future__ import annotations

import sys
from functools import cache

import numpy as np

from .backend import helpers, kernel_cache, kernel_store
from .backend.jit import thread_count
from .image.colors import Colors
from .model.particles import Particles
from .numerics.grids import slopes
from .numerics.multigrid import Poisson
from .sph import pressure
from .sph.blocks import SUPPORT, Blocks
from .sph.relax import POLISHING


@cache
def begin() -> helpers.Helper | None:
    """Does nothing once the kernels are compiled."""
    if kernel_cache.is_warm() or thread_count() < 2:
        return None
    return helpers.start("solver.precompile")


def rehearse() -> None:
    """Calls half the kernels on a few dots, each before a still comes to need it."""
    size, ones = (1, 1), np.ones((5, 5), np.float32)
    particles = Particles.at_rest(np.random.default_rng(0).random((32, 2), np.float32))
    excess = np.ones((4, 4), np.float32)
    Poisson(ones[1:], ones[:, 1:], ones[1:, 1:]).solve(excess, 1)
    blocks = Blocks(particles, size, 0.2, 1.0)
    blocks.rows[SUPPORT:] = 0.5
    near = blocks.neighbours()
    pressure.press(blocks, near, 2.0, slopes(excess, 1, 1), POLISHING)
    blocks.result(ones)
    pressure.tait(blocks, near, 2.0, POLISHING.stiffness)
    Colors(np.ones((2, 2, 3), np.uint8), size, 1.0).at(particles.position)


if __name__ == "__main__":
    kernel_cache.use_folder(sys.argv[1])
    with kernel_store.before_compiling(lambda *unused: helpers.end_if_orphaned()):
        rehearse()
