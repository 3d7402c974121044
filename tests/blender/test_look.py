"""The look's nodes against the previews, on bakes, on clear film, and through presets."""

from pathlib import Path

import bpy
import numpy as np
import pytest

import flowing_stipple as fs
from flowing_stipple.files.look import presets
from flowing_stipple.files.look.marks import marks_of
from flowing_stipple.scene.output.dot_nodes import dots_group
from flowing_stipple.scene.output.extras import BAKED, wanted_by
from flowing_stipple.scene.output.look import export_look, read_look, write_look
from flowing_stipple.scene.output.nodes import get_input, input_slot, modifier_with, set_input
from flowing_stipple.scene.playback.player import player_of
from flowing_stipple.scene.playback.status import status_of
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures
from tests.blender.support import (
    ENGINES,
    add,
    at,
    attribute,
    geometry_of,
    key,
    look,
    read_render,
    render,
    reopen,
    stage,
    steps_to,
)

LOOKS = {
    "dashes": {"shape": "dashes", "dash_length": 4, "angle": 20},
    "trails": {"trail": 0.3, "trail_weight": 0.3, "uneven_place": 1},
    "blots": {"uneven_outline": 1, "uneven_size": 1},
    "objects": {"shape": "object", "turn_to": "motion"},
}


@pytest.fixture
def many(monkeypatch):
    """Auto takes a few dots for very many."""
    monkeypatch.setattr("flowing_stipple.scene.output.look_nodes.marks.MOST_DISCS", 5)


def preview(obj, frame, pixels):
    dots = player_of(obj).dots(frame - 1, wanted_by(obj))
    return fs.draw(dots, pixels=pixels, transparent=True, **export_look(obj)) / 255


def test_cycles_draws_the_previews_marks(photo):
    bpy.ops.mesh.primitive_circle_add(vertices=3, fill_type="NGON", radius=7, location=(30, 0, 0))
    model, obj = bpy.context.object, add(photo, 60, flow_speed=0.3)
    stage((120, 80), samples=16)
    bpy.context.scene.cycles.filter_width = 1
    look(obj, Object=model)
    for name, options in LOOKS.items():
        write_look(obj, options)
        assert abs(1 - render(10)[..., 0] - preview(obj, 10, 120)[..., 3]).mean() < 0.025, name


@pytest.mark.parametrize("by", ["speed", "tone", "depth", "age", "chance"])
def test_ramps_give_the_previews_colours(photo, by):
    obj = add(photo, 60, relief=0.2)
    write_look(obj, {"shape": "points", "color_by": by})
    at(obj, 8)
    geometry = geometry_of(obj)
    wanted = to_linear(marks_of(player_of(obj).dots(7), read_look(obj)).colors)
    np.testing.assert_allclose(
        attribute(geometry.pointcloud, "dot_color")[:, :3], wanted, atol=0.01
    )


def ribbons(obj, frame):
    at(obj, frame)
    geometry = geometry_of(obj)
    return attribute(geometry.mesh).reshape(len(geometry.pointcloud.points), -1, 2, 3).mean(axis=2)


def test_trails_need_no_simulating_and_work_on_a_bake(photo, scene):
    obj = add(photo, 50, flow_speed=0.2)
    scene.frame_end = 14
    then = at(obj, 1 + 4)
    at(obj, 14)
    look(obj, Shape="Points", Trail=9 / 24)
    assert steps_to(obj, 14) == 0
    np.testing.assert_allclose(ribbons(obj, 14)[:, -1], then, atol=1e-5)
    look(obj, Trail=0)
    bpy.ops.flowing_stipple.bake()
    look(obj, Trail=9 / 24)
    np.testing.assert_allclose(ribbons(obj, 14)[:, -1], then, atol=1e-5)
    assert status_of(obj) is None
    look(obj, Trail=3)
    at(obj, 3)
    assert "only 1.5 s" in status_of(obj).text


def test_a_bake_plays_between_frames_when_an_attribute_goes(photo, scene):
    obj = add(photo, 50)
    key(obj, "flowing_stipple.relief", {2: 0.2, 4: 0})
    look(obj, Shape="Points", Trail=0.8)
    bpy.ops.flowing_stipple.bake()
    for frame in range(1, 8):
        at(obj, frame, 0.5)
        geometry = geometry_of(obj)
        assert "depth" in geometry.pointcloud.attributes and len(geometry.mesh.vertices)


def test_a_text_that_outgrew_its_canvas_bakes_at_its_size(scene):
    bpy.ops.object.text_add()
    text = bpy.context.object
    bpy.ops.flowing_stipple.add_from_text(count=100)
    obj, text.data.body = bpy.context.object, "Much longer than before"
    look(obj, Shape="Points", Trail=2 / 24)
    live = ribbons(obj, 4)
    np.testing.assert_allclose(live[:, -1], at(obj, 2), atol=1e-4)
    bpy.ops.flowing_stipple.bake()
    np.testing.assert_allclose(ribbons(obj, 4), live, atol=1e-4)


@pytest.mark.parametrize("by", ["strip", "driver", "modifier"])
def test_a_bake_holds_the_longest_trail_of_any_animation(photo, scene, by):
    obj, scene.frame_end = add(photo, count=100), 4
    owner, name = input_slot(modifier_with(obj, dots_group), "Trail")
    if by == "driver":
        owner.driver_add(name).driver.expression = "1.8 * (frame == 3)"
    elif by == "strip":
        for frame, trail in (4, 1.8), (1, 0.0):
            set_input(modifier_with(obj, dots_group), "Trail", trail)
            owner.keyframe_insert(name, frame=frame)
        animation = obj.animation_data
        animation.nla_tracks.new().strips.new("Trail", 1, animation.action)
        animation.action = None
    else:
        owner.keyframe_insert(name, frame=1)
        curve = obj.animation_data.action.layers[0].strips[0].channelbags[0].fcurves[0]
        curve.modifiers.new("GENERATOR").coefficients = -0.9, 0.9
        limits = curve.modifiers.new("LIMITS")
        limits.use_max_y, limits.max_y = True, 1.8
    scene.frame_set(1)
    bpy.ops.flowing_stipple.bake()
    assert obj[BAKED][1] == pytest.approx(1.8)


def test_a_keyed_trail_renders_and_bakes(photo, scene):
    obj = add(photo, 200, flow_speed=0.4)
    owner, path = input_slot(modifier_with(obj, dots_group), "Trail")
    for frame, seconds in ((1, 0), (8, 2)):
        look(obj, Trail=seconds, Weight=1)
        owner.keyframe_insert(path, frame=frame)
    stage()
    scene.frame_set(1)
    plain, trailing = render(1), render(8)
    assert trailing.mean() < plain.mean() - 0.03
    scene.frame_set(1)
    bpy.ops.flowing_stipple.bake()
    assert abs(render(8) - trailing).mean() < 0.005 and status_of(obj) is None


@pytest.mark.parametrize("engine", ENGINES)
def test_auto_looks_like_discs_at_any_count(photo, many, engine):
    obj = add(photo, 40, inks="palette")
    stage((96, 64), engine, samples=4)
    assert geometry_of(obj).pointcloud is not None
    points = render()
    look(obj, Shape="Discs")
    assert abs(points - render()).mean() < 0.004


@pytest.mark.parametrize("engine", ENGINES)
def test_transparent_cmyk_is_the_print_without_its_paper(tmp_path, scene, many, engine):
    add(pictures.save(pictures.color_photo(48, 32), tmp_path / "a.png"), 400, inks="cmyk")
    stage((96, 64), engine)
    scene.render.filter_size = scene.cycles.filter_width = 0.01
    on_paper = render()
    scene.flowing_stipple_transparent, scene.render.filepath = True, str(tmp_path / "clear.png")
    bpy.ops.render.render(write_still=True)
    clear = read_render(tmp_path / "clear.png")
    assert abs(clear[..., :3] * clear[..., 3:] + 1 - clear[..., 3:] - on_paper).mean() < 0.004
    assert (clear[..., 3] == 0).mean() == pytest.approx(
        (on_paper.min(axis=2) == 1).mean(), abs=0.01
    )


def test_set_up_scene_samples_for_flat_ink_unless_something_needs_light(photo, scene):
    add(photo)
    stipple = bpy.context.object
    bpy.ops.mesh.primitive_monkey_add()
    monkey, bpy.context.view_layer.objects.active = bpy.context.object, stipple
    bpy.ops.flowing_stipple.setup_scene()
    assert scene.cycles.samples == 4096 and scene.cycles.use_denoising
    monkey.hide_render, scene.cycles.adaptive_threshold = True, 0.5
    bpy.ops.flowing_stipple.setup_scene()
    assert scene.cycles.samples == 64 and not scene.cycles.use_denoising
    assert scene.cycles.adaptive_threshold == 0.5


def test_the_default_cube_needs_no_light(photo):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    add(photo)
    bpy.ops.flowing_stipple.setup_scene()
    assert bpy.context.scene.cycles.samples == 64


def test_presets_apply_save_and_copy(photo, tmp_path, monkeypatch):
    other, obj = add(photo), add(photo, black_point=0.125)
    bpy.ops.flowing_stipple.setup_scene()
    assert [
        Path(p)
        for p in bpy.utils.preset_paths(presets.SUBFOLDER)
        if presets.HOME in Path(p).parents
    ]
    for name in ("risograph", "night-glow"):
        file = str(presets.shipped()[name])
        bpy.ops.script.execute_preset(
            filepath=file, menu_idname="VIEW3D_MT_flowing_stipple_presets"
        )
    props = obj.flowing_stipple
    assert (props.inks, props.invert, props.black_point) == ("single", True, 0.125)
    assert read_look(obj)["misregister"] == 0 and props.pre_roll == 6
    props.count = 300
    monkeypatch.setattr(bpy.utils, "user_resource", lambda *_, **__: str(tmp_path))
    bpy.ops.flowing_stipple.add_preset(name="Mine")
    settings, saved = presets.load(tmp_path / "Mine.py")
    assert settings["count"] == 300 and saved["color_by"] == "tone"
    assert saved["paper"] == pytest.approx((7 / 255, 6 / 255, 26 / 255), abs=1e-4)
    other.select_set(True)
    bpy.ops.flowing_stipple.copy_look()
    assert other.flowing_stipple.count == 300 and read_look(other)["trail"] == 0.25


def test_an_old_file_keeps_its_look_when_its_nodes_are_updated():
    reopen(Path(__file__).with_name("saved") / "format_1.blend")
    obj = bpy.context.view_layer.objects.active = bpy.data.objects["Live"]
    bpy.data.objects["Baked"].hide_render = True
    look(obj, Shape="Spheres", Size_by_Tone=0.25)
    stage()
    before = render(2)
    bpy.ops.flowing_stipple.update_look()
    modifier = modifier_with(obj, dots_group)
    assert modifier.node_group == dots_group() and get_input(modifier, "Size") == 0.5
    assert abs(render(2) - before).max() < 0.01 < before.std()
