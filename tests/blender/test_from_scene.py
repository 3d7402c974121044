"""From Scene, with real renders."""

import math

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from PIL import Image

import flowing_stipple as fs
from flowing_stipple.scene.inputs import passes
from flowing_stipple.scene.inputs.images import path_of
from flowing_stipple.scene.playback.player import player_of
from flowing_stipple.scene.setup import example_shot
from flowing_stipple.scene.setup.from_scene import render_passes, stipple_scene
from tests.blender.support import at, key, render, reopen, save
from tests.solver.measures import common, distances, same, tone1

SIDE = 192


@pytest.fixture
def shot(scene):
    """Suzanne turns 31 degrees in 12 frames."""
    bpy.ops.object.light_add(type="SUN", rotation=(0.9, 0, -0.7))
    bpy.context.object.data.energy = 2.5
    bpy.ops.object.camera_add(location=(0, -5, 0), rotation=(math.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.object.shade_smooth()
    key(bpy.context.object, "rotation_euler", {1: (0, 0, 0), 13: (0, 0, math.radians(31))})
    scene.render.resolution_x = scene.render.resolution_y = 64
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.frame_end, scene.render.use_motion_blur = 2, True
    return scene


def stippled(**options):
    assert bpy.ops.flowing_stipple.add_from_scene(**{"count": 300, "pixels": 32} | options)
    return bpy.context.object


def settings_of(scene):
    owners = scene, scene.render, scene.render.image_settings, scene.cycles, scene.view_layers[0]
    kinds = "BOOLEAN", "INT", "FLOAT", "STRING", "ENUM"
    plain = [(o, p.identifier) for o in owners for p in o.bl_rna.properties if p.type in kinds]
    return {(type(o), name): str(getattr(o, name)) for o, name in plain if name != "users"}


def surface_under(shot, position):
    """By rays through the camera: the object's own coordinates, or None."""
    camera, graph = shot.camera, shot.view_layers[0].depsgraph
    corner = camera.data.view_frame(scene=shot)[0]
    ray = corner.copy()
    ray.xy = corner.x * (2 * position[0] / SIDE - 1), corner.y * (1 - 2 * position[1] / SIDE)
    hit, place, *_, matrix = shot.ray_cast(
        graph, camera.location, camera.matrix_world.to_3x3() @ ray
    )
    return matrix.inverted() @ place if hit else None


def test_dots_stick_to_a_turning_surface(shot):
    shot.frame_end, suzanne = 13, bpy.context.object
    obj = stippled(count=3000, pixels=SIDE, world=False)
    first, last = (player_of(obj).dots(frame) for frame in (0, 12))
    shot.frame_set(1)
    points = [surface_under(shot, position) for position in first.position]
    shot.frame_set(13)
    wanted = np.full_like(first.position, np.nan)
    for row, point in enumerate(points):
        if point:
            x, y, _ = world_to_camera_view(shot, shot.camera, suzanne.matrix_world @ point)
            seen = surface_under(shot, place := (x * SIDE, (1 - y) * SIDE))
            wanted[row] = place if seen and (seen - point).length < 0.01 else np.nan
    in_view, (old, new) = ~np.isnan(wanted[:, 0]), common(first, last)
    assert in_view[old].sum() > 0.8 * in_view.sum() > 1500
    assert (~in_view[old]).sum() < 0.35 * (~in_view).sum()
    slip = distances(last.position[new], wanted[old]) / distances(first.position, wanted)[old]
    assert np.nanmedian(slip) < 0.1

    footage = fs.Footage(path_of(obj.flowing_stipple.image).with_name("pass_####.exr"))
    rgba = footage.retimed(24)(12).load()
    pixels = np.rint(255 - 255 * rgba[..., 3] * (1 - rgba[..., 1])).astype(np.uint8)
    assert tone1(pixels, last) < 2.5 * tone1(pixels, fs.stipple(pixels, count=3000))
    assert same(fs.Simulation(footage, count=3000, flow_speed=0).frame(12), last)


def test_the_stipple_fills_the_frame_and_the_users_settings_stay(shot):
    shot.render.resolution_x, shot.view_settings.exposure = 96, 0.5
    shot.render.use_motion_blur = False
    wanted = render(1)[..., :3].mean(axis=2) ** (1 / 2.2)
    shot.render.use_motion_blur, shot.render.image_settings.file_format = True, "JPEG"
    before = settings_of(shot)
    stippled(count=2000, pixels=96)
    assert settings_of(shot) == before and len(bpy.data.scenes) == 2
    found = render(1)[..., :3].mean(axis=2)
    tiles = [image.reshape(8, 8, 12, 8).mean(axis=(1, 3)).ravel() for image in (found, wanted)]
    assert np.corrcoef(tiles)[0, 1] > 0.95
    assert max(edge.mean() for edge in (found[0], found[-1], found[:, 0], found[:, -1])) < 0.5


def test_cancelling_changes_nothing(shot, tmp_path):
    before, own = settings_of(shot), {"passes_pixels": 16, "passes_folder": str(tmp_path / "a")}
    steps = stipple_scene(shot, own)
    assert [next(steps), next(steps)] == [0, 0.5]
    steps.close()
    assert settings_of(shot) == before and not list(tmp_path.iterdir())
    assert len(bpy.data.scenes) == 1 and len(bpy.data.objects) == 3

    obj = stippled(folder=str(tmp_path / "a"))
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}
    steps = render_passes(obj, bpy.context.scene)
    assert [next(steps), next(steps)] == [0, 0.5]
    steps.close()
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")} == files


@pytest.mark.parametrize("kind", ["FILE", "PACKED", "SEQUENCE", "TILED"])
def test_passes_go_out_of_date_with_a_texture_of_the_same_size(shot, tmp_path, kind):
    def paint(number, color):
        Image.new("RGB", (4, 4), color).save(tmp_path / f"skin.{number}.bmp")

    paint(1001, "red")
    paint(1002, "red")
    image = bpy.data.images.load(str(tmp_path / "skin.1001.bmp"))
    if kind == "PACKED":
        image.pack()
    else:
        image.source = kind
    if kind == "TILED":
        image.tiles.new(1002)
    shot.world = bpy.data.worlds.new("Sky")
    shot.world.use_nodes = True
    shot.world.node_tree.nodes.new("ShaderNodeTexImage").image = image
    obj, changed = stippled(), 1001 if kind in ("FILE", "PACKED") else 1002
    paint(changed, "red")  # as in a copy of the project
    assert not passes.are_outdated(obj)
    paint(changed, "blue")
    if kind == "PACKED":
        assert not passes.are_outdated(obj)
        image.reload()
    assert passes.are_outdated(obj)

    stamp = path_of(obj.flowing_stipple.image).with_name(passes.STAMP)
    stamp.write_text(" ".join(stamp.read_text().split()[:3]))  # as stamps first were
    assert not passes.are_outdated(obj)


def test_passes_go_out_of_date_with_the_shot_alone(shot, tmp_path):
    suzanne = bpy.context.object
    suzanne.data.materials.append(bpy.data.materials.new("Skin"))
    suzanne.data.materials[0].use_nodes = True
    suzanne.modifiers.new("Smooth", "SUBSURF")
    suzanne.shape_key_add()
    bpy.ops.node.new_geometry_nodes_modifier()
    suzanne.modifiers[-1].node_group.interface.new_socket("Size", socket_type="NodeSocketFloat")
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=150, y_subdivisions=150, location=(0, 0, -2))
    obj = stippled()
    dots = at(obj, 2)
    shot.frame_set(9)
    suzanne.select_set(False, view_layer=shot.view_layers[0])
    obj.flowing_stipple.gamma = 1
    assert not passes.are_outdated(obj)
    obj = reopen(save(tmp_path / "shot.blend"))
    assert not passes.are_outdated(obj) and np.array_equal(at(obj, 2), dots)
    assert obj.flowing_stipple.image.filepath.startswith("//shot_passes")

    shot, suzanne = obj.flowing_stipple.shot, bpy.data.objects["Suzanne"]
    curve = suzanne.animation_data.action.layers[0].strips[0].channelbags[0].fcurves[2]
    skin = suzanne.data.materials[0].node_tree.nodes["Principled BSDF"]
    for owner, name in [
        (suzanne.location, "x"),
        (suzanne.data.vertices[7].co, "z"),
        (suzanne.modifiers[0], "render_levels"),
        (curve.keyframe_points[1].co, "y"),
        (skin.inputs["Roughness"], "default_value"),
        (bpy.data.lights[0], "energy"),
        (shot.camera.data, "lens"),
        (shot, "frame_end"),
    ]:
        before = passes.stamp_for(obj)
        setattr(owner, name, getattr(owner, name) + 1)
        assert passes.stamp_for(obj) != before, name
    assert passes.are_outdated(obj)
    bpy.ops.flowing_stipple.render_passes()
    assert not passes.are_outdated(obj) and bpy.context.scene.frame_end == 3
    assert not np.array_equal(at(obj, 2), dots)
    bpy.data.lights[0].energy = 1
    bpy.context.view_layer.update()
    assert passes.are_outdated(obj, fresh=False)


def test_a_scene_without_a_camera_is_refused(scene):
    with pytest.raises(RuntimeError, match="no camera"):
        stippled()
    assert len(bpy.data.scenes) == 1 and not bpy.data.objects


def test_the_example_plays(monkeypatch):
    monkeypatch.setattr(example_shot, "FRAMES", 3)
    monkeypatch.setattr(example_shot, "OPTIONS", {"count": 500, "pixels": 48})
    bpy.ops.flowing_stipple.example(shot="CAMERA")
    assert len(at(bpy.context.object, 3)) > 300
