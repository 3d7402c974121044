"""Files saved by earlier versions keep working. Add a file for each format; never re-save one."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from flowing_stipple.scene.data.stipple import FORMAT_VERSION
from flowing_stipple.scene.output.dot_nodes import dots_group
from flowing_stipple.scene.output.nodes import get_input, modifier_with
from flowing_stipple.scene.playback.status import status_of
from flowing_stipple.solver.model.settings import Settings
from tests.blender.support import at, attribute, geometry_of, input_at, reopen

SAVED = Path(__file__).with_name("saved")


def test_there_is_a_file_of_the_present_format():
    assert (SAVED / f"format_{FORMAT_VERSION}.blend").is_file()


def test_a_live_stipple_of_format_1_keeps_its_settings():
    reopen(SAVED / "format_1.blend")
    obj = bpy.data.objects["Live"]
    assert len(at(obj, 2)) == pytest.approx(60, rel=0.2) and status_of(obj) is None
    read = input_at(obj, 2)
    expected = {
        "count": 60, "flow_speed": 0.0625, "seed": 7, "texture": 0.25, "border": "open",
        "ink_from": "tone", "mask_limits": "flow", "inks": "palette", "method": "even",
        "tone_response": "open", "texture_range": 0,
        "palette": ["#102040", "#f06040", "#f0d020"],
    }  # fmt: skip
    for name in expected:
        assert getattr(read.settings, name) == getattr(Settings(**expected), name), name
    assert read.showing.progress == 0.75 and [force.kind for force in read.forces] == ["vortex"]
    assert get_input(modifier_with(obj, dots_group), "Size") == 0.5


def test_live_stipples_of_format_2_keep_their_settings():
    reopen(SAVED / "format_2.blend")
    obj, on_mesh = bpy.data.objects["Live"], bpy.data.objects["On Mesh"]
    assert len(at(obj, 2)) == pytest.approx(60, rel=0.2) and status_of(obj) is None
    read = input_at(obj, 2)
    expected = {
        "rows": 0.5, "variation": 0.25, "tone_response": "exact", "size_by_tone": 0.5,
        "sweep_by": "noise", "burst_shape": "swirl", "surface_tension": 0.75,
    }  # fmt: skip
    assert {name: getattr(read.settings, name) for name in expected} == expected
    assert read.guide and read.showing.canvas == (32, 16)
    assert get_input(modifier_with(obj, dots_group), "Shape") == "Dashes"
    assert abs(at(on_mesh, 2)).max(axis=1) == pytest.approx([1] * 60, abs=1e-3)


@pytest.mark.parametrize("version", [1, 2])
def test_a_bake_plays_and_is_not_out_of_date(version):
    reopen(SAVED / f"format_{version}.blend")
    obj = bpy.data.objects["Baked"]
    assert len(at(obj, 2)) == 0 and status_of(obj) is None
    geometry = geometry_of(obj)
    np.testing.assert_array_equal(attribute(geometry.pointcloud).ravel(), obj["frame_2"])


def test_a_linked_stipple_of_format_1_plays(scene):
    with bpy.data.libraries.load(str(SAVED / "format_1.blend"), link=True) as (_, wanted):
        wanted.objects = ["Live"]
    scene.collection.objects.link(obj := wanted.objects[0])
    assert len(at(obj, 2)) == pytest.approx(60, rel=0.2) and status_of(obj) is None


def test_a_stipple_of_format_1_plays_on_and_its_vertex_group_is_kept(scene):
    with bpy.data.libraries.load(str(SAVED / "format_1.blend")) as (_, wanted):
        wanted.objects = ["Live"]
    scene.collection.objects.link(obj := wanted.objects[0])
    obj.vertex_groups.new(name="Mine")
    mesh = obj.data
    assert len(at(obj, 2)) == pytest.approx(60, rel=0.2) and status_of(obj) is None
    assert mesh.use_fake_user and "Mine" in bpy.data.objects.new("Keeper", mesh).vertex_groups
