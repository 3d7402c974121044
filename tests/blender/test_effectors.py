"""Scene objects reach the solver where they appear on the canvas."""

import math

import bpy
import numpy as np
import pytest

from flowing_stipple.scene.playback.status import status_of
from flowing_stipple.scene.setup.create import load_image
from tests.blender.support import add, at, input_at, key, stage, steps_to

UNIT = 48  # pixels, on the 96 x 64 photo


@pytest.fixture
def obj(photo):
    obj = add(photo)
    props = obj.flowing_stipple
    props.forces, props.obstacles = (bpy.data.collections.new(name) for name in "AB")
    return obj


def joined(collection):
    collection.objects.link(bpy.context.object)
    return bpy.context.object


def bounds(region):
    return [*np.min(region.corners, axis=0), *np.max(region.corners, axis=0)]


def test_a_force_field_brings_its_strength_falloff_and_motion(obj):
    bpy.ops.object.effector_add(type="WIND", rotation=(-math.pi / 2, 0, 0))
    wind = joined(obj.flowing_stipple.forces)
    wind.hide_viewport, field = True, wind.field
    field.falloff_power, field.use_max_distance, field.distance_max = 2, True, 0.5
    key(wind, "location", {1: (0, 0, 0), 5: (1, 0.5, 0)})
    key(wind, "field.strength", {1: 0, 5: 4})
    (force,) = input_at(obj, 3).forces
    assert (force.kind, force.strength, force.power) == ("wind", 2 * UNIT, 2)
    assert (force.falloff_length, force.max_distance) == (UNIT, UNIT / 2)
    assert force.position == pytest.approx((72, 20, 0))
    assert force.axis == pytest.approx((0, -1, 0), abs=1e-6)  # up the picture
    obj.location.x, obj.scale = 0.5, (2, 2, 2)
    (force,) = input_at(obj, 3).forces
    assert (*force.position, force.strength) == pytest.approx((48, 26, 0, UNIT))


def test_wind_blows_freed_dots(obj):
    obj.flowing_stipple.hold = obj.flowing_stipple.gravity = 0
    obj.flowing_stipple.border = "open"
    calm = at(obj, 8).mean(axis=0)
    bpy.ops.object.effector_add(type="WIND", rotation=(-math.pi / 2, 0, 0))
    joined(obj.flowing_stipple.forces).field.strength = 4
    shift = at(obj, 8).mean(axis=0) - calm
    assert shift[1] > 0.05 and abs(shift[0]) < 0.02


def test_moving_a_field_outdates_the_dots_and_moving_a_lamp_does_not(obj):
    bpy.ops.object.effector_add(type="VORTEX")
    vortex = joined(obj.flowing_stipple.forces)
    bpy.ops.object.light_add()
    at(obj, 6)
    bpy.context.object.location.x = 1
    assert steps_to(obj, 6) == 0
    vortex.location.x = 0.2
    assert steps_to(obj, 6) > 0
    at(obj, 6)
    bpy.data.objects.remove(vortex)
    assert input_at(obj, 3).forces == () and steps_to(obj, 6) > 0


def test_other_kinds_of_field_are_refused(obj):
    bpy.ops.object.effector_add(type="MAGNET")
    joined(obj.flowing_stipple.forces)
    assert len(at(obj, 2)) == 0 and "magnet" in status_of(obj).text


def test_an_obstacle_is_its_evaluated_outline_and_clears_the_dots(obj):
    bpy.ops.mesh.primitive_cube_add(size=0.25)
    cube = joined(obj.flowing_stipple.obstacles)
    cube.modifiers.new("Twice as wide", "ARRAY")
    key(cube, "location", {1: (-0.5, 0, 0), 8: (0, 0, 0)})
    (region,) = input_at(obj, 8).obstacles
    assert bounds(region) == pytest.approx([42, 26, 66, 38])
    x, y, _ = at(obj, 12).T
    assert not ((abs(x - 0.125) < 0.22) & (abs(y) < 0.1)).any()
    cube.scale = 0, 0, 0
    assert input_at(obj, 8).obstacles == ()


def test_a_rigid_body_is_refused_rather_than_frozen(obj):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.rigidbody.object_add()
    joined(obj.flowing_stipple.obstacles)
    assert len(at(obj, 2)) == 0 and "Bake to Keyframes" in status_of(obj).text


def test_a_mask_is_an_object_or_else_a_picture(obj, photo):
    props = obj.flowing_stipple
    props.mask_image = load_image(photo)
    assert input_at(obj, 1).mask.load().shape[:2] == (64, 96)
    bpy.ops.object.empty_add(type="SPHERE", radius=0.25, location=(0.5, 0, 3))
    props.mask_object = bpy.context.object
    assert bounds(input_at(obj, 1).mask) == pytest.approx([60, 20, 84, 44], abs=0.1)


def test_focus_importance_and_view(obj, photo, scene):
    stage((48, 24))
    props, camera = obj.flowing_stipple, scene.camera
    bpy.ops.object.empty_add(location=(-0.5, 0.25, 0))
    props.levels, props.focus, props.view = 2, bpy.context.object, camera
    props.importance = load_image(photo)
    key(camera.data, "ortho_scale", {1: 2, 3: 1})
    first, third = input_at(obj, 1), input_at(obj, 3)
    assert first.focus == pytest.approx((24, 20)) and first.importance is not None
    assert bounds(first.view) == pytest.approx([0, 8, 96, 56], abs=1e-3)
    assert bounds(third.view) == pytest.approx([24, 20, 72, 44], abs=1e-3)
    camera.data.type, camera.data.lens, camera.location.z = "PERSP", 36, 1
    assert bounds(input_at(obj, 1).view) == pytest.approx([24, 20, 72, 44], abs=1e-3)
