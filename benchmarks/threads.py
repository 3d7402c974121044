"""What more cores could gain: the time outside threaded kernels, and the work that threads add."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import bpy

import flowing_stipple as fs
from benchmarks import blender
from flowing_stipple.solver.backend import threads
from tests import pictures

COUNT, FRAMES = 250_000, range(5, 69)

WORK = f"""
import sys, time
import flowing_stipple as fs
simulation = fs.Simulation(sys.argv[1], count={COUNT}, memory_mb=0)
simulation.frame({FRAMES.start})
start = time.process_time()
simulation.frame({FRAMES.stop})
print(time.process_time() - start)
"""


class Stopwatch:
    """Stands in for the lock that each threaded kernel takes."""

    seconds = 0.0

    def __enter__(self) -> None:
        self.seconds -= time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self.seconds += time.perf_counter()


def serial_share(name: str, show: Callable[[int], object]) -> str:
    show(FRAMES.start - 1)
    with patch.object(threads, "one_caller", Stopwatch()) as threaded:
        start = time.perf_counter()
        for frame in FRAMES:
            show(frame)
        whole = time.perf_counter() - start
    serial = whole - threaded.seconds
    return f"{name}: {1000 * serial / len(FRAMES):.1f} ms outside threads, {serial / whole:.0%}"


def cpu_seconds(picture: Path, count: int) -> float:
    environment = os.environ | {"NUMBA_NUM_THREADS": str(count), "OMP_WAIT_POLICY": "passive"}
    return float(subprocess.check_output([sys.executable, "-c", WORK, picture], env=environment))


def everything() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        picture = pictures.save(pictures.color_photo(1024, 1024), Path(folder, "photo.png"))
        yield serial_share("Python", fs.Simulation(picture, count=COUNT, memory_mb=0).frame)
        with blender.stipple(picture, COUNT):
            yield serial_share("Blender", bpy.context.scene.frame_set)
        alone = cpu_seconds(picture, 1)
        for count in (2, 8, 32):
            yield f"CPU time on {count} threads: {cpu_seconds(picture, count) / alone:.2f} x one"
