"""The guide's recipes and the answers to a client's notes, from Blender's own startup file."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

import flowing_stipple as fs
from flowing_stipple.files.look import presets
from flowing_stipple.scene.output.look import read_look, write_look
from flowing_stipple.scene.output.materials import flat_material
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures
from tests.blender.support import (
    EEVEE,
    add,
    at,
    attribute,
    geometry_of,
    look,
    read_render,
    render,
    stage,
)

OPS = bpy.ops.flowing_stipple
GREYS = {"ramp_start": "#000000", "ramp_middle": "#bcbcbc", "ramp_end": "#ffffff"}  # even in light


@pytest.fixture
def startup():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    scene.render.engine, scene.render.resolution_percentage, scene.cycles.samples = "CYCLES", 3, 4
    return scene


def word(body="POUR", count=300):
    bpy.ops.object.text_add()
    bpy.context.object.data.body = body
    OPS.add_from_text(count=count)
    return bpy.context.object


def can(radius=0.03, count=600):
    bpy.ops.mesh.primitive_cylinder_add(radius=radius, depth=4 * radius)
    OPS.add_on_mesh(count=count)
    return bpy.context.object


def use_preset(obj, name):
    obj.flowing_stipple_preset = presets.as_text(*presets.load(name))


def in_frame(scene, points):
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(p)) for p in points])
    assert seen.min() > 0 and seen[:, :2].max() < 1
    return np.ptp(seen[:, :2], axis=0).max()


def shades(obj, frame):
    at(obj, frame)
    geometry = geometry_of(obj)
    return attribute(geometry.pointcloud, "dot_color")[:, 0]


def test_the_startup_cube_does_not_fill_a_transparent_background(startup, photo, tmp_path):
    add(photo, 200)
    OPS.setup_scene()
    startup.flowing_stipple_transparent, startup.render.filepath = True, str(tmp_path / "a.png")
    bpy.ops.render.render(write_still=True)
    assert not read_render(tmp_path / "a.png")[:, :3, 3].any()
    bpy.data.objects["Cube"].hide_render = False
    OPS.setup_scene()
    assert not bpy.data.objects["Cube"].hide_render


@pytest.mark.parametrize("part", ["model", "mask", "obstacle", "painted"])
def test_a_cube_that_has_a_part_stays(startup, photo, part):
    cube = bpy.data.objects["Cube"]
    OPS.add_on_mesh(count=50) if part == "model" else add(photo, 50)
    if part == "mask":
        bpy.context.object.flowing_stipple.mask_object = cube
    elif part == "obstacle":
        bpy.context.object.flowing_stipple.obstacles = cube.users_collection[0]
    elif part == "painted":
        cube.active_material.node_tree.nodes["Principled BSDF"].inputs[0].default_value[0] = 0
    OPS.setup_scene()
    assert not cube.hide_render


@pytest.mark.parametrize("gathers", [False, True])
def test_pour_adds_a_glass_that_is_in_the_frame_and_catches_every_dot(startup, gathers):
    obj = word()
    OPS.setup_scene()
    if gathers:
        OPS.gather_in()
    OPS.pour()
    points = [obj.matrix_world @ Vector(point) for point in at(obj, 130 if gathers else 85)]
    glass = bpy.data.objects["Glass"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    x, y, z = np.transpose([glass.matrix_world.inverted() @ point for point in points])
    assert abs(x).max() < 1.1 and y.min() > -0.3 and y.max() < 0.5 and abs(z).max() < 0.01
    assert attribute(obj.data, "radius").min() > 0
    assert in_frame(startup, [glass.matrix_world @ Vector(c) for c in glass.bound_box]) > 0.5


def test_pour_takes_the_selected_objects(scene):
    bpy.ops.mesh.primitive_cube_add(location=(1, -3, 0))
    vessel, obj = bpy.context.object, word()
    vessel.select_set(True)
    OPS.pour()
    assert list(obj.flowing_stipple.obstacles.all_objects) == [vessel]


@pytest.mark.parametrize("frame", ["WIDE", "TALL"])
def test_a_small_product_is_framed_on_its_presets_paper(startup, frame):
    obj = can()
    OPS.setup_scene(frame=frame)
    assert in_frame(startup, at(obj, 1)) > 0.6
    assert render()[0, 0, :3] == pytest.approx([1, 1, 1], abs=0.01)
    obj.flowing_stipple.invert = True
    OPS.setup_scene()
    assert read_look(obj)["color"] == pytest.approx((1, 1, 1)) and not render()[0, 0, :3].any()
    use_preset(obj, "risograph")
    assert obj.flowing_stipple.inks == "single"


def test_lamps_shade_a_label_and_give_lit_dots_a_tone(scene, tmp_path):
    bpy.ops.object.light_add(type="SUN", rotation=(0, np.pi / 2, 0))  # from +x
    bpy.context.object.data.energy = 3
    obj, label = can(1, 2000), np.full((64, 64), 255, np.uint8)
    label[:4] = 0
    props = obj.flowing_stipple
    props.density, props.shaded = "IMAGE", True
    props.image = bpy.data.images.load(str(pictures.save(label, tmp_path / "label.png")))
    x, _, z = at(obj, 1).T
    lit, dark = ((side * x > 0.7) & (abs(z) < 1) for side in (1, -1))
    assert dark.sum() > 4 * lit.sum() > 0
    props.density = "LIGHT"
    x, tone = at(obj, 1)[:, 0], attribute(obj.data, "color")[:, 0]
    assert tone[x < -0.3].max() < 0.01 and tone[x > 0.5].max() > 0.4


def test_a_still_area_begins_on_the_front_of_a_product(scene):
    obj = can(1)
    OPS.keep_still()
    before, moved = at(obj, 3), np.linalg.norm(at(obj, 6) - at(obj, 3), axis=1)
    near = np.linalg.norm(before - (0, -1, 0), axis=1) < 0.5
    assert near.any() and moved[near].max() < 1e-5 < 0.01 < moved.mean()


def test_a_guide_takes_the_flow_round_a_product_and_needs_no_light(scene):
    obj = can(1)
    bpy.ops.curve.primitive_nurbs_path_add(location=(0, -2, 0))  # along +x
    obj.flowing_stipple.guide_curve = bpy.context.object
    bpy.context.view_layer.objects.active = obj
    (x, y, z), velocity = at(obj, 3).T, attribute(obj.data, "velocity")
    along = (velocity[:, 1] * x - velocity[:, 0] * y) / np.linalg.norm(velocity, axis=1)
    assert along[abs(z) < 0.5].mean() > 0.95
    OPS.setup_scene()
    assert scene.cycles.samples == 64


def test_a_guide_in_python_is_in_the_meshs_x_and_z(scene):
    bpy.ops.mesh.primitive_ico_sphere_add(location=(5, 0, 5))
    mesh = bpy.context.object.data
    points = np.add([vertex.co for vertex in mesh.vertices], (5, 0, 5))
    ball = fs.Mesh(points, [face.vertices[:] for face in mesh.polygons])
    dots = fs.Simulation(ball, count=600, guide=fs.Curve([(5, 4), (5, 6)])).frame(2)
    front = dots.velocity[dots.position[:, 1] < -0.9]
    assert (front[:, 2] / np.linalg.norm(front, axis=1)).mean() > 0.9


def test_a_retimed_shot_is_the_same_shot_over_more_frames(scene):
    obj, scene.frame_end = word(), 20
    OPS.gather_in()
    last = at(obj, 20)
    OPS.retime(length=150)
    assert (scene.frame_start, scene.frame_end) == (1, 30)
    np.testing.assert_allclose(at(obj, 30), last, atol=1e-4)
    with pytest.raises(RuntimeError, match="range"):
        OPS.retime(length=900)


def test_a_preset_keeps_a_words_dots_apart(scene):
    obj = word()
    before = read_look(obj)["dot_size"]
    use_preset(obj, "pen-and-ink")
    assert (obj.flowing_stipple.count, read_look(obj)["dot_size"]) == (300, before)


@pytest.mark.parametrize("by", ["speed", "depth"])
def test_ramps_are_the_same_on_a_model_of_any_size(scene, by):
    found = []
    for radius in (2**-5, 8):
        write_look(obj := can(radius), {"shape": "points", "color_by": by, **GREYS})
        found.append(np.quantile(shades(obj, 4), (0.1, 0.5, 0.9)))
    assert found[0] == pytest.approx(found[1], abs=0.03) and np.ptp(found[0]) > 0.3
    OPS.bake()
    assert np.quantile(shades(obj, 4), (0.1, 0.5, 0.9)) == pytest.approx(found[1], abs=1e-3)


def test_speed_is_in_widths_on_a_text_that_outgrew_its_canvas(scene):
    obj = word("I")
    obj.flowing_stipple.text.data.body = "Much longer"
    write_look(obj, {"shape": "points", "color_by": "speed", "ramp_to": 5, **GREYS})
    shade, width = shades(obj, 4), np.ptp(at(obj, 4)[:, 0])
    speed = np.linalg.norm(attribute(obj.data, "velocity"), axis=1)
    assert 1 < speed.mean() / (0.5 * shade.mean()) / width < 2.5 < width / 4


def test_a_ramp_can_be_fitted_to_a_slow_flow(scene, photo):
    obj = add(photo, flow_speed=0.01)
    write_look(obj, {"shape": "points", "color_by": "speed", **GREYS})
    assert shades(obj, 5).max() < 0.5
    OPS.fit_ramp()
    assert np.quantile(shades(obj, 5), (0.03, 0.97)) == pytest.approx((0, 1), abs=0.01)
    look(obj, Color_By="Depth")
    with pytest.raises(RuntimeError, match="all alike"):
        OPS.fit_ramp()


@pytest.mark.parametrize("grey", [60, 130])
def test_long_objects_keep_exact_tone(grey):
    dots = fs.stipple(np.full((100, 100), grey, np.uint8), count=1000, tone_response="exact")
    bar = (-3, -0.5), (3, -0.5), (3, 0.5), (-3, 0.5)
    drawn = fs.draw(dots, pixels=400, shape="object", object=bar)[40:-40, 40:-40, 0]
    assert to_linear(drawn / 255).mean() == pytest.approx(to_linear(grey / 255), abs=0.06)


def test_eevee_keeps_discs_for_your_own_material(photo, monkeypatch):
    for name in ("MOST_DISCS", "MOST_SHADED_DISCS"):
        monkeypatch.setattr(f"flowing_stipple.scene.output.look_nodes.marks.{name}", 5)
    obj = add(photo, 40)
    look(obj, Material=flat_material("Mine", (0, 0, 0)))
    stage((48, 32), EEVEE)
    auto = render()
    look(obj, Shape="Discs")
    assert abs(auto - render()).max() < 0.01 < auto.std()
