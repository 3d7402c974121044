"""Runs the peers, each in an environment of its own that uv sets up."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from llvmlite.binding import get_host_cpu_features
from PIL import Image
from skimage import color, data

from tests import pictures

COUNTS = {"camera": 20_000, "astronaut": 20_000, "horse": 5000, "ramp": 10_000}
WCSPH_VERSION = "3.0.0" if get_host_cpu_features().get("avx512f") else "2.19.0"  # 3.0.0 needs it


def standard_picture(name: str) -> np.ndarray:
    """In grey. scikit-image ships camera and horse (CC0) and astronaut (NASA, public domain)."""
    if name == "ramp":
        return pictures.ramp(768, 256)
    pixels = getattr(data, name)()
    grey = color.rgb2gray(pixels) if pixels.ndim == 3 else pixels / pixels.max()
    return (255 * grey).round().astype(np.uint8)


def _last_number(script: str, *arguments: object, options: Sequence[str] = ()) -> float:
    command = ["uv", "run", "-q", *options, Path(__file__).with_name(script), *map(str, arguments)]
    return float(subprocess.check_output(command).split()[-1])


@cache
def transport(name: str) -> tuple[float, np.ndarray]:
    """Seconds and dots."""
    with tempfile.TemporaryDirectory() as folder:
        picture, dots = Path(folder, "in.png"), Path(folder, "out.npy")
        Image.fromarray(standard_picture(name)).save(picture)
        floor = 1e-4 if name == "horse" else 1e-5
        return _last_number("transport.py", picture, COUNTS[name], dots, 100, floor), np.load(dots)


@cache
def wcsph(count: int) -> float:
    """Particle-steps a second."""
    return _last_number("wcsph.py", count, options=[f"--with=pysplishsplash=={WCSPH_VERSION}"])
