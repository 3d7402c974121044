"""What the Blender tests share."""

import os
import subprocess
import sys
import tempfile

import bpy
import numpy as np
from PIL import Image

from flowing_stipple.scene.data.stipple import write_settings
from flowing_stipple.scene.output.dot_nodes import dots_group
from flowing_stipple.scene.output.nodes import modifier_with, set_input
from flowing_stipple.scene.output.ownership import ATTRIBUTES
from flowing_stipple.scene.playback.player import player_of
from flowing_stipple.scene.setup.create import key_linearly
from flowing_stipple.solver.model.srgb import to_linear

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
ENGINES = ["CYCLES", EEVEE]

key = key_linearly


def reset():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.frame_end = 8
    return scene


def add(path, count=400, **settings):
    bpy.ops.flowing_stipple.add(filepath=str(path), count=count)
    write_settings(bpy.context.object, settings)
    return bpy.context.object


def look(obj, **inputs):
    for name, value in inputs.items():
        set_input(modifier_with(obj, dots_group), name.replace("_", " "), value)


def attribute(geometry, name="position"):
    data = geometry.attributes[name].data
    kind, field = ATTRIBUTES.get(name, ("FLOAT_COLOR", "color"))
    width = {"vector": 3, "color": 4, "value": 1}[field]
    values = np.empty((len(data), width), np.int32 if kind == "INT" else np.float32)
    data.foreach_get(field, values.ravel())
    return values if width > 1 else values[:, 0]


def at(obj, frame, subframe=0.0):
    """The mesh's positions on a frame."""
    bpy.context.scene.frame_set(frame, subframe=subframe)
    return attribute(obj.data) if obj.data.vertices else np.empty((0, 3))


def in_pixels(positions, size):
    return positions[:, :2] * (1, -1) * max(size) / 2 + np.array(size) / 2


def input_at(obj, frame):
    """The frame input of a scene frame."""
    player = player_of(obj)
    player.refresh(obj, bpy.context.scene)
    return player.reader.input_at(frame - player.reader.clock.origin)


def steps_to(obj, frame):
    player = player_of(obj)
    player.refresh(obj, bpy.context.scene)
    return player.steps_to(frame - player.reader.clock.origin, draft=False)


def geometry_of(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).evaluated_geometry()


def stage(size=(48, 32), engine="CYCLES", samples=1):
    """Frames the active stipple's canvas exactly."""
    scene = bpy.context.scene
    render = scene.render
    render.resolution_x, render.resolution_y = size
    render.engine, render.image_settings.color_mode = engine, "RGB"
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    scene.cycles.use_denoising = scene.eevee.use_shadows = False
    bpy.ops.flowing_stipple.setup_scene()
    scene.camera.data.ortho_scale = 2


def read_render(path):
    """Linear light, top row first."""
    return to_linear(np.asarray(Image.open(path)) / 255)


def render(frame=None):
    scene = bpy.context.scene
    if frame is not None:
        scene.frame_current = frame
    before = scene.render.filepath
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/still.png"
        bpy.ops.render.render(write_still=True)
        scene.render.filepath = before
        return read_render(f"{folder}/still.png")


def save(path, **options):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), **options)
    return path


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.object


def run_python(code, timeout=300):
    """Runs `code` in a Blender module of its own."""
    program = f"import bpy, os, sys\n{code}\nsys.stdout.flush()\nos._exit(0)"
    environment = os.environ | {"PWD": os.getcwd()}  # Blender trusts it over the real one
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout)


def usd_points(path, frame):
    """An exported stipple's points in the stage's space, as USD's own library reads them."""
    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdGeom

    stage = Usd.Stage.Open(str(path))
    points = UsdGeom.Points(stage.GetDefaultPrim())
    matrix = np.array(points.ComputeLocalToWorldTransform(frame))
    return np.array(points.GetPointsAttr().Get(frame)) @ matrix[:3, :3] + matrix[3, :3]
