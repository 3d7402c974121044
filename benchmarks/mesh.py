"""Dots on meshes: their quality, and their time and memory against a flat picture's."""

from __future__ import annotations

import gc
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

import flowing_stipple as fs
from benchmarks.files import Timing, best
from benchmarks.targets import frame_seconds
from flowing_stipple.scene.setup.create import key_linearly
from flowing_stipple.solver.backend import workspace
from tests import meshes, pictures
from tests.solver import measures


def shapes() -> Iterator[tuple[str, Any, Any, Any]]:
    ball, torus = meshes.sphere(64), meshes.torus()
    stripes = 0.5 + 0.5 * np.sin(6 * np.arctan2(torus[0][:, 1], torus[0][:, 0]))
    yield "cube", *meshes.cube(), 1.0
    yield "shaded ball", *ball[:2], 0.52 + 0.48 * ball[0][:, 2]
    yield "striped torus", *torus[:2], stripes


def flowing_frame(source: Any, count: int = 250_000) -> tuple[float, float]:
    """CPU seconds, and the peak of the memory that is allocated."""
    gc.collect()
    workspace.release()  # or the last shot's buffers would go uncounted
    tracemalloc.start()
    simulation = fs.Simulation(source, count=count, memory_mb=0)
    simulation.frame(3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    start = time.process_time()
    simulation.frame(23)
    return (time.process_time() - start) / 20, peak


def live(count: int) -> Timing:
    """The torus, flowing and turning in Blender, beside the same at rest in Python."""
    vertices, triangles = meshes.torus()[:2]
    python = frame_seconds(fs.Simulation(fs.Mesh(vertices, triangles), count=count, memory_mb=0))
    bpy.ops.wm.read_homefile(use_empty=True)
    fs.register()
    try:
        bpy.ops.mesh.primitive_plane_add()
        model, scene = bpy.context.object, bpy.context.scene
        model.data.clear_geometry()
        model.data.from_pydata(vertices.tolist(), [], triangles.tolist())
        key_linearly(model, "rotation_euler", {1: (0, 0, 0), 96: (0, 0, 6)})
        bpy.ops.flowing_stipple.add_on_mesh(count=count)
        scene.frame_set(4)
        seconds = np.median([best(lambda k=k: scene.frame_set(k), 1) for k in range(5, 12)])
    finally:
        fs.unregister()
    return Timing(f"a torus in Blender, {count:,} dots", float(seconds), "Python", python)


def everything() -> Iterator[object]:
    photo = pictures.photo(1024, 1024)
    for source in (photo, fs.Mesh(*meshes.cube())):
        fs.Simulation(source, count=1000).frame(1)
    for name, vertices, triangles, ink in shapes():
        mesh = fs.Mesh(vertices, triangles, ink)
        flow = fs.Simulation(mesh, count=10_000)
        scores = (meshes.score(vertices, triangles, flow.frame(k).position, ink) for k in (0, 48))
        quality = " | ".join(f"tone1 {each['tone1']:.2f} gap {each['gap']:.3f}" for each in scores)
        jitter = measures.jitter([flow.frame(k) for k in range(36, 49)])
        seconds, memory = np.divide(flowing_frame(mesh), flowing_frame(photo))
        yield f"{name:14} {quality} | jitter {jitter:.2f} | {seconds:.1f}x time {memory:.1f}x RAM"
    yield from map(live, (5000, 100_000, 1_000_000))
