"""Set Up Scene, and how the ink looks in Solid view and to a material."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from flowing_stipple.scene.output.dot_nodes import dots_group
from flowing_stipple.scene.output.materials import color_node, flat_material
from flowing_stipple.scene.output.nodes import get_input, modifier_with
from tests import pictures
from tests.blender.support import add, at, attribute, look, render, reopen, stage

OLD_FILE = Path(__file__).with_name("saved") / "format_1.blend"


def new_camera(scene):
    camera = scene.camera = bpy.data.objects.new("Mine", bpy.data.cameras.new("Mine"))
    scene.collection.objects.link(camera)
    return camera


TOUCHES = {
    "moved": lambda scene: setattr(scene.camera, "location", (1, 2, 3)),
    "zoomed": lambda scene: setattr(scene.camera.data, "ortho_scale", 0.5),
    "perspective": lambda scene: setattr(scene.camera.data, "type", "PERSP"),
    "keyed": lambda scene: scene.camera.data.keyframe_insert("ortho_scale"),
    "constrained": lambda scene: scene.camera.constraints.new("TRACK_TO"),
    "unparented": lambda scene: setattr(scene.camera, "parent", None),
    "chosen": new_camera,
    "replaced": lambda scene: (bpy.data.objects.remove(scene.camera), new_camera(scene)),
}


@pytest.mark.parametrize("touch", TOUCHES)
def test_setting_up_again_leaves_the_users_camera(photo, scene, touch):
    add(photo)
    bpy.ops.flowing_stipple.setup_scene()
    TOUCHES[touch](scene)

    def state():
        camera, lens = scene.camera, scene.camera.data
        return camera, camera.matrix_basis.copy(), lens.type, lens.ortho_scale, len(scene.objects)

    before, scene.render.resolution_x = state(), 500
    bpy.ops.flowing_stipple.setup_scene()
    assert state() == before


def test_an_untouched_camera_is_refitted(photo, scene):
    add(photo).scale = 2, 2, 2
    first = new_camera(scene)
    bpy.ops.flowing_stipple.setup_scene()
    camera, scene.render.resolution_x = scene.camera, 1080
    bpy.ops.object.transform_apply()
    bpy.ops.flowing_stipple.setup_scene()
    assert scene.camera == camera != first and camera.data.ortho_scale == pytest.approx(4.16)


def solid_color(obj):
    return get_input(modifier_with(obj, dots_group), "Material").diffuse_color[:]


def test_solid_view_shows_each_stipples_ink(photo, scene):
    inks = {add(photo): ink for ink in ((1, 1, 1, 1), (1, 0, 0, 1), (0, 0, 0, 1))}
    for obj, ink in inks.items():
        look(obj, Ink_Color=ink)
    for frame in (2, 3):
        scene.frame_set(frame)
        assert {obj: solid_color(obj) for obj in inks} == inks and len(bpy.data.materials) == 3


def test_solid_view_shows_an_old_files_ink():
    reopen(OLD_FILE)
    look(obj := bpy.data.objects["Live"], Ink_Color=(1, 1, 1, 1))
    at(obj, 2)
    assert solid_color(obj) == (1, 1, 1, 1)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("shape", ["Points", "Discs"])
def test_a_cycles_material_reads_each_dots_velocity(photo, shape, old):
    if old:
        reopen(OLD_FILE)
        bpy.data.objects["Baked"].hide_render = True
        obj = bpy.context.view_layer.objects.active = bpy.data.objects["Live"]
    else:
        obj = add(photo, count=40, flow_speed=0.05)
    material = flat_material("Mine", (0, 0, 0))
    tree = material.node_tree
    shifted = tree.nodes.new("ShaderNodeVectorMath")
    shifted.inputs[1].default_value = 0.5, 0.5, 0.5
    tree.links.new(color_node(tree).outputs["Velocity"], shifted.inputs[0])
    tree.links.new(shifted.outputs[0], tree.nodes["Ink"].inputs["Color"])
    look(obj, Shape=shape, Material=material, Size=0.5)
    stage(size=(200, 200))
    bpy.context.scene.cycles.filter_width = 0.01
    x, y, _ = (at(obj, 2) * (100, -100, 0) + 100).astype(int).clip(0, 199).T
    velocity = attribute(obj.data, "velocity")
    error = abs(render(2)[y, x] - (velocity + 0.5).clip(0, 1)).max(axis=1)
    assert np.median(error) < 0.01 < np.median(abs(velocity).max(axis=1))


@pytest.mark.parametrize(("frame", "size"), [("WIDE", (1920, 1080)), ("TALL", (1080, 1920))])
def test_set_up_scene_can_fill_the_frame(tmp_path, frame, size):
    add(pictures.save(np.full((40, 40), 100, np.uint8), tmp_path / "grey.png"), count=4000)
    settings = bpy.context.scene.render
    settings.engine, settings.resolution_percentage = "CYCLES", 5
    bpy.ops.flowing_stipple.setup_scene(frame=frame)
    assert (settings.resolution_x, settings.resolution_y) == size
    light = render()[..., 0]
    for edge in (light[:2], light[-2:], light[:, :2], light[:, -2:]):
        assert edge.mean() == pytest.approx(light.mean(), abs=0.08) and edge.mean() < 0.6


def test_a_camera_move_frames_wide_pixels_as_it_does_square_ones(photo):
    scene, distances = bpy.context.scene, []
    add(photo)
    for width, pixel_aspect in ((1920, 1), (960, 2)):
        scene.render.resolution_x, scene.render.pixel_aspect_x = width, pixel_aspect
        bpy.ops.flowing_stipple.add_camera_move()
        distances.append(scene.camera.location.z)
    assert distances[0] == pytest.approx(distances[1])
