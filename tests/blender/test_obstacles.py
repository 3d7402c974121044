"""Objects reach the solver with their true outlines."""

import math

import bpy
import numpy as np
import pytest

from flowing_stipple.scene.setup.create import load_image
from flowing_stipple.scene.setup.glass import new_glass
from flowing_stipple.solver.numerics.polygons import Outline
from tests import pictures
from tests.blender.support import add, at, input_at, key


@pytest.fixture
def obj(photo, scene):
    obj = add(photo)
    obj.flowing_stipple.obstacles = bpy.data.collections.new("Obstacles")
    scene.collection.children.link(obj.flowing_stipple.obstacles)
    return obj


def joined(obj):
    obj.flowing_stipple.obstacles.objects.link(bpy.context.object)
    return bpy.context.object


def covered(regions, *places):
    """Which of those places on the canvas, which is 96 x 64 pixels, are inside."""
    outline = Outline(np.concatenate([region.segments() for region in regions]), (0, 0, 96, 64))
    return (
        outline.distance_outside(np.float32(places) * np.float32([48, -48]) + np.float32([48, 32]))
        < 0
    ).tolist()


def test_a_glass_acts_by_its_cross_section_or_as_chosen(obj):
    props = obj.flowing_stipple
    glass = new_glass(props.obstacles)
    glass.scale = 0.5, 0.5, 0.5
    hollow, foot = (0, 0), (0, -0.38)
    assert covered(input_at(obj, 1).obstacles, hollow, foot) == [False, True]
    props.object_shape = "SILHOUETTE"
    assert covered(input_at(obj, 1).obstacles, hollow, foot) == [True, True]
    props.object_shape, glass.location.z = "SECTION", 2
    assert input_at(obj, 1).obstacles == ()


@pytest.mark.parametrize(("extrude", "height"), [(0, 0), (0.1, 0), (0.1, 3), (0, 3)])
def test_a_letter_has_its_hole_as_an_obstacle_and_as_a_mask(obj, extrude, height):
    bpy.ops.object.text_add(location=(0, 0, height))
    text = obj.flowing_stipple.mask_object = joined(obj)
    text.data.body, text.data.extrude = "O", extrude
    text.data.align_x = text.data.align_y = "CENTER"
    inputs, row = input_at(obj, 1), [(x, 0) for x in np.linspace(-0.6, 0.6, 121)]
    for regions in (inputs.obstacles, [inputs.mask]):
        assert np.diff(covered(regions, *row)).sum() == 4


def test_pieces_of_one_mesh_may_overlap_and_wires_may_enclose(obj):
    bpy.ops.mesh.primitive_cube_add(size=0.4)
    joined(obj).modifiers.new("Overlapping", "ARRAY").relative_offset_displace = 0.5, 0.5, 0
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.2, location=(-0.6, 0, 0))
    joined(obj)
    places = (0.1, 0.1), (0.3, 0.3), (-0.1, 0.3), (-0.6, 0)
    assert covered(input_at(obj, 1).obstacles, *places) == [True, True, False, True]


def test_a_spinning_bowl_without_thickness_holds_what_an_emitter_pours(obj):
    props = obj.flowing_stipple
    bpy.ops.mesh.primitive_cone_add(
        vertices=12, radius1=0.9, depth=0.9, end_fill_type="NOTHING", location=(0, -0.1, 0)
    )
    bowl = joined(obj)
    bowl.rotation_mode = "ZXY"
    key(bowl, "rotation_euler", {1: (math.pi / 2, 0, 0), 40: (math.pi / 2, 0, 5)})
    bpy.ops.object.empty_add(type="CUBE", radius=0.05, location=(0, 0.3, 0))
    props.emitters = bpy.data.collections.new("Emitters")
    props.emitters.objects.link(bpy.context.object)
    props.hold, props.emit_time = 0, 12
    assert len(at(obj, 1)) == 0
    x, y, _ = at(obj, 40).T
    assert len(x) == pytest.approx(props.count * 39 / 24 / 12, abs=8)
    assert (y + 0.55 > abs(x)).all() and np.median(y) < -0.2


def test_a_picture_is_an_obstacle_where_it_is_white(obj, tmp_path):
    pixels = np.zeros((64, 96), np.uint8)
    pixels[20:44, 36:60] = 255
    pictures.save(pixels, tmp_path / "block.png")
    obj.flowing_stipple.obstacle_image = load_image(tmp_path / "block.png")
    assert abs(at(obj, 3)[:, :2]).max(axis=1).min() == pytest.approx(0.27, abs=0.025)
