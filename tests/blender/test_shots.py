"""The example scenes do what their names say."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from PIL import Image

from flowing_stipple.scene.playback.status import status_of
from tests.blender.support import add, at, attribute, look, render, stage
from tools.checkout import ROOT


def shot(name, scene):
    bpy.ops.flowing_stipple.example(shot=name)
    obj = bpy.context.object
    assert bpy.context.scene != scene and not scene.objects and bpy.context.scene.camera
    obj.flowing_stipple.draft = 10
    return obj


def tones(obj, frame):
    """The share of the dots in each cell of a coarse grid."""
    x, y, _ = at(obj, frame).T
    assert status_of(obj) is None
    return np.histogram2d(x, y, (12, 7), ((-1, 1), (-0.57, 0.57)))[0] / len(x)


def difference(obj, a, b):
    return abs(tones(obj, a) - tones(obj, b)).sum() / 2


def test_the_logo_gathers_holds_and_blows_away(scene):
    obj = shot("REVEAL", scene)
    assert np.ptp(at(obj, 1)[:, 1]) > 2 * np.ptp(at(obj, 60)[:, 1])
    assert abs(at(obj, 62) - at(obj, 70)).max() < 1e-3
    at(obj, bpy.context.scene.frame_end)
    assert not attribute(obj.data, "radius").any()


def test_the_title_comes_from_nothing_shows_each_word_clean_and_leaves_nothing(scene):
    obj = shot("TITLE", scene)
    scene, widths = bpy.context.scene, []
    for frame in (1, scene.frame_end):
        at(obj, frame)
        assert not attribute(obj.data, "radius").any()
    for frame in (50, 105, 170):
        place = at(obj, frame)
        widths.append(np.ptp(place[:, 0]))
        assert np.ptp(place[:, 1]) < 0.2 and np.ptp(place[:, 2]) < 0.002
    assert widths[1] < widths[0] / 2 < widths[0] < widths[2] and at(obj, 80)[:, 2].std() > 0.02
    assert scene.camera.data.dof.use_dof and scene.camera.parent.animation_data


def test_glow_lights_the_paper_near_the_dots_and_is_added_once(photo):
    add(photo, 20, invert=True)
    look(bpy.context.object, Size=0.3)
    stage((96, 64))
    plain = render()
    for _ in range(2):
        bpy.ops.flowing_stipple.add_glow()
    gain = render() - plain
    assert gain.min() >= 0 and 0.002 < gain[plain == 0].mean() < 0.05


def test_stirring_heals(scene):
    obj = shot("STIR", scene)
    x, y, _ = (at(obj, 24) - bpy.data.objects["Spoon"].location).T
    assert np.hypot(x, y).min() > 0.1
    assert difference(obj, 1, 96) < 0.1


def test_the_word_lies_level_in_the_glass_and_rises_as_another(scene):
    obj = shot("POUR", scene)
    x, y, _ = (at(obj, 106) - bpy.data.objects["Glass"].location).T
    assert abs(x).max() < 0.75 and y.min() > -0.3 and y.max() < 0.2
    assert abs(at(obj, 156)[:, 1]).max() < 0.4


def test_the_picture_re_forms_between_beats(scene):
    obj = shot("BEAT", scene)
    assert difference(obj, 1, 32) > 2 * difference(obj, 1, 52)


def test_the_morph_keeps_its_dots(scene):
    obj = shot("MORPH", scene)
    assert len(at(obj, 1)) == len(at(obj, 96))
    assert difference(obj, 1, 96) > 0.2 > difference(obj, 96, 108)


def test_the_loop_closes(scene):
    obj = shot("LOOP", scene)
    first, again = (np.sort(at(obj, frame)[:, 0]) for frame in (1, 97))
    np.testing.assert_array_equal(first, again)
    assert (np.sort(at(obj, 96)[:, 0]) != first).any()


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="the demo runs on the newer Blender")
def test_the_demo_renders_an_animation(tmp_path):
    options = "--width=64", "--step=48", "--samples=1", f"--out={tmp_path / 'demo.gif'}"
    subprocess.run([sys.executable, ROOT / "tools" / "demo.py", *options], check=True, timeout=300)
    with Image.open(tmp_path / "demo.gif") as demo:
        assert demo.n_frames == 2 and demo.convert("L").getextrema()[0] < 100


def test_an_area_can_be_kept_still(photo):
    obj = add(photo, count=1500, flow_speed=0.1)
    obj.location, obj.scale = (3, 1, 0), (2, 2, 2)
    bpy.ops.flowing_stipple.keep_still()
    assert bpy.context.object == obj.flowing_stipple.mask_object
    before, after = at(obj, 5), at(obj, 8)
    moved, away = np.linalg.norm(after - before, axis=1), np.linalg.norm(before, axis=1)
    assert not moved[away < 0.25].any() and moved[away > 0.6].mean() > 0.01
    bpy.context.view_layer.objects.active = obj
    with pytest.raises(RuntimeError, match="in use"):
        bpy.ops.flowing_stipple.keep_still()
