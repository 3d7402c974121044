"""The 3D scene behind the example of From Scene."""

from __future__ import annotations

import math
from typing import Any

import bmesh
import bpy
from bpy.types import Object, Scene

from .create import key_linearly
from .moves import new_object

TITLE, HELP = "Through the Camera", "Dots stick to a turning head, while a ball circles it"
FRAMES = 48
OPTIONS = {"count": 10_000, "pixels": 640}  # for From Scene


def build_shot() -> Scene:
    scene = bpy.data.scenes.new(TITLE)
    scene.frame_end, scene.render.engine = FRAMES, "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 16, False, 1
    scene.view_settings.view_transform = "Standard"
    scene.world = bpy.data.worlds.new(TITLE)
    scene.world.color, scene.render.film_transparent = (0.1, 0.1, 0.1), True

    head = _solid(scene, "Suzanne", bmesh.ops.create_monkey)
    head.modifiers.new("Subdivision", "SUBSURF")
    key_linearly(head, "rotation_euler", {1: (0, 0, -0.8), FRAMES: (0, 0, 0.8)})
    ball = _solid(scene, "Ball", bmesh.ops.create_icosphere, subdivisions=4, radius=0.4)
    ball.parent = orbit = new_object(scene.collection, "Orbit", None)
    ball.location = -1.75, 0, 0
    key_linearly(orbit, "rotation_euler", {1: (0, 0.2, 0), FRAMES + 1: (0, 0.2, math.tau)})
    orbit.rotation_mode = "ZYX"

    sun = new_object(scene.collection, "Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 3, (0.9, 0, -0.8)
    scene.camera = camera = new_object(scene.collection, "Camera", bpy.data.cameras.new("Camera"))
    camera.location, camera.rotation_euler, camera.data.lens = (0, -9, 0), (math.pi / 2, 0, 0), 70
    return scene


def _solid(scene: Scene, name: str, create: Any, **options: Any) -> Object:
    mesh, shape = bpy.data.meshes.new(name), bmesh.new()
    create(shape, **options)
    shape.to_mesh(mesh)
    mesh.shade_smooth()
    return new_object(scene.collection, name, mesh)
