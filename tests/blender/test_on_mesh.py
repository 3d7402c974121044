"""Add > Flowing Stipple > On Mesh, against Blender's own geometry and light."""

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from flowing_stipple.scene.data.stipple import write_settings
from flowing_stipple.scene.playback.status import status_of
from flowing_stipple.solver.model.srgb import to_display
from tests.blender import support
from tests.blender.support import at, attribute, key


def ball(**options):
    bpy.ops.mesh.primitive_uv_sphere_add(**options)
    return bpy.context.object


def stipple(model, count=1000, **settings):
    bpy.context.view_layer.objects.active = model
    bpy.ops.flowing_stipple.add_on_mesh(count=count)
    write_settings(bpy.context.object, settings)
    return bpy.context.object


def surface_of(model):
    seen = model.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = seen.to_mesh()
    points = [seen.matrix_world @ vertex.co for vertex in mesh.vertices]
    return BVHTree.FromPolygons(points, [tuple(face.vertices) for face in mesh.loop_triangles])


def farthest(model, points):
    tree = surface_of(model)
    return max(tree.find_nearest(point)[3] for point in points)


def test_dots_stick_through_motion_shape_keys_and_armatures(scene):
    model = ball()
    model.shape_key_add()
    tall = model.shape_key_add()
    for point in tall.data:
        point.co.z *= 2
    for frame, value in ((1, 0), (8, 1)):
        tall.value = value
        tall.keyframe_insert("value", frame=frame)
    bpy.ops.object.armature_add()
    rig = bpy.context.object
    key(rig, 'pose.bones["Bone"].location', {1: (0, 0, 0), 8: (3, 0, 0)})
    model.vertex_groups.new(name="Bone").add(range(len(model.data.vertices)), 1, "REPLACE")
    model.modifiers.new("Rig", "ARMATURE").object = rig
    key(model, "location", {1: (0, 0, 0), 8: (0, 7, 0)})
    key(model, "scale", {1: (1, 1, 1), 8: (1, 0.5, 1)})
    obj = stipple(model, flow_speed=0)
    first, before, last = at(obj, 1), at(obj, 7), at(obj, 8)
    assert last == pytest.approx(first * (1, 0.5, 2) + (3, 7, 0), abs=1e-4)
    assert attribute(obj.data, "velocity") == pytest.approx((last - before) * 24, abs=1e-2)
    outward = (last - (3, 7, 0)) / (1, 0.25, 4)
    outward /= np.linalg.norm(outward, axis=1)[:, None]
    assert (attribute(obj.data, "normal") * outward).sum(axis=1).mean() > 0.99
    obj.flowing_stipple.flow_speed = 0.1
    assert farthest(model, at(obj, 6)) < 1e-4
    model.data.shape_keys.key_blocks[1].mute = True
    assert farthest(model, at(obj, 6)) < 1e-4


@pytest.mark.parametrize("density", ["IMAGE", "GROUP", "POINT", "CORNER", "FACE"])
def test_density_comes_from_what_is_painted(scene, density):
    model = ball()
    mesh, upper = model.data, [v.index for v in model.data.vertices if v.co.z > 0.01]
    if density == "IMAGE":
        image = bpy.data.images.new("Label", 8, 64)
        image.pixels = np.repeat([[1, 1, 1, 1], [0, 0, 0, 1]], 256, axis=0).ravel()
        mesh.materials.append(material := bpy.data.materials.new("Label"))
        if material.node_tree is None:
            material.use_nodes = True
        tree, node = material.node_tree, material.node_tree.nodes.new("ShaderNodeTexImage")
        node.image = image
        tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    elif density == "CORNER":
        colors = mesh.color_attributes.new("Ink", "BYTE_COLOR", "CORNER")
        for loop, corner in zip(mesh.loops, colors.data, strict=True):
            corner.color = (0, 0, 0, 1) if loop.vertex_index in upper else (1, 1, 1, 1)
        mesh.color_attributes.active_color = colors
    elif density == "GROUP":
        model.vertex_groups.new(name="Ink").add(upper, 1, "REPLACE")
    else:
        places = (
            [p.center for p in mesh.polygons]
            if density == "FACE"
            else [v.co for v in mesh.vertices]
        )
        values = [float(place.z > 0.01) for place in places]
        mesh.attributes.new("Ink", "FLOAT", density).data.foreach_set("value", values)
    props = stipple(model).flowing_stipple
    if props.density == "EVEN":
        assert density not in ("IMAGE", "CORNER")
        props.density = "GROUP" if density == "GROUP" else "ATTRIBUTE"
        props.vertex_group = props.attribute = "Ink"
    heights = at(props.id_data, 4)[:, 2]
    assert len(heights) == 1000 and heights.min() > -0.08
    assert heights.mean() == pytest.approx(0.53, abs=0.05)


@pytest.mark.parametrize(("kind", "energy"), [("SUN", 1), ("POINT", 300), ("AREA", 80)])
def test_ink_is_as_dark_as_cycles_renders_the_light(scene, kind, energy):
    bpy.ops.mesh.primitive_plane_add(size=0.5)
    model = bpy.context.object
    model.data.materials.append(white := bpy.data.materials.new("White"))
    if white.node_tree is None:
        white.use_nodes = True
    matt = white.node_tree.nodes.new("ShaderNodeBsdfDiffuse")
    matt.inputs["Color"].default_value = 1, 1, 1, 1
    white.node_tree.links.new(matt.outputs[0], white.node_tree.nodes["Material Output"].inputs[0])
    bpy.ops.object.light_add(type=kind, location=(0, 3, 4), rotation=(-0.5, 0, 0), radius=0.1)
    bpy.context.object.data.energy = energy
    bpy.ops.object.camera_add(location=(0, 0, 0.3))
    scene.camera, scene.render.engine, scene.cycles.samples = bpy.context.object, "CYCLES", 4
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.view_settings.view_transform, scene.cycles.use_denoising = "Standard", False
    grey = to_display(support.render()[..., :3].mean())
    obj = stipple(model, count=200)
    obj.flowing_stipple.density = "LIGHT"
    at(obj, 1)
    covered = np.pi * np.square(attribute(obj.data, "radius")).sum() / 0.25
    assert 0.2 < grey < 0.8 and covered == pytest.approx(1 - grey, abs=0.02)


def test_forces_masks_and_morphs_act_in_space(scene):
    model = ball(location=(5, 0, 0))
    obj = stipple(model, gravity=0, dust_drift=0, flow_speed=0, variation=0, forces_on="freed")
    props = obj.flowing_stipple
    bpy.ops.object.empty_add(type="CUBE", location=(5, -2, 0), radius=2)
    props.mask_object, props.forces = bpy.context.object, bpy.data.collections.new("Forces")
    bpy.ops.object.effector_add(type="WIND", rotation=(-np.pi / 2, 0, 0))
    bpy.context.object.field.strength = 20
    props.forces.objects.link(bpy.context.object)
    first, moved = at(obj, 1), at(obj, 8) - at(obj, 1)
    assert abs(moved[first[:, 1] < -0.1]).max() < 1e-4
    assert moved[first[:, 1] > 0.1, 1].min() > 0.2 and abs(moved[:, ::2]).max() < 1e-2
    props.mask_object = props.forces = None
    bpy.ops.object.text_add(rotation=(1, 0, 0))
    text, target = bpy.context.object, props.morph.add()
    text.data.extrude, target.frame, target.model = 0.2, 7, text
    assert farthest(text, at(obj, 8)) < 1e-4


def test_a_picture_morphs_onto_a_mesh(scene, photo):
    model = ball(location=(0, 0, 3))
    obj = support.add(photo, flow_speed=0)
    obj.location.x, flat = 2, at(obj, 1)
    target = obj.flowing_stipple.morph.add()
    target.frame, target.model = 6, model
    assert at(obj, 1).mean(axis=0) == pytest.approx(flat.mean(axis=0), abs=0.03)
    assert farthest(model, at(obj, 7) + np.array([2, 0, 0])) < 1e-4


def test_bakes_drafts_and_exports(scene, tmp_path):
    model = ball()
    key(model, "location", {1: (0, 0, 0), 8: (4, 0, 0)})
    obj = stipple(model, count=300, levels=3, dot_diameter=1)  # greyed out, so they don't act
    live = at(obj, 5)
    assert len(live) == 300
    obj.flowing_stipple.draft = 50
    assert len(at(obj, 5)) == 150
    bpy.ops.flowing_stipple.export_usd(filepath=str(tmp_path / "a.usdc"))
    assert support.usd_points(tmp_path / "a.usdc", 5) == pytest.approx(live, abs=1e-5)
    support.look(obj, Shape="Points")
    bpy.ops.flowing_stipple.bake()
    obj = support.reopen(support.save(tmp_path / "a.blend"))
    bpy.context.scene.frame_set(5)
    baked = support.geometry_of(obj)
    assert attribute(baked.pointcloud) == pytest.approx(live, abs=0.04)
    assert status_of(obj) is None
    obj.flowing_stipple.model.data.vertices[0].co.x += 0.5
    bpy.context.scene.frame_set(5)
    assert status_of(obj).kind == "outdated"


def test_what_cant_work_is_said(scene):
    bpy.ops.mesh.primitive_circle_add()
    with pytest.raises(RuntimeError, match="no faces"):
        stipple(bpy.context.object)
    assert len(bpy.data.objects) == 1
    model = ball()
    smoother = model.modifiers.new("Smoother", "SUBSURF")
    for frame, levels in ((1, 0), (5, 1)):
        smoother.levels = levels
        smoother.keyframe_insert("levels", frame=frame)
    scene.frame_set(1)
    obj = stipple(model)
    assert len(at(obj, 2)) and "differs in renders" in status_of(obj).text
    assert not len(at(obj, 6)) and "topology changes on frame" in status_of(obj).text


def test_marks_lie_on_the_model_which_may_hide(scene):
    obj = stipple(ball(), count=600)
    support.stage((64, 36), samples=4)
    scene.render.film_transparent, scene.render.image_settings.color_mode = True, "RGBA"
    covered = {}
    for shown in ("VISIBLE", "HOLDOUT", "HIDDEN"):
        obj.flowing_stipple.model_shown = shown
        covered[shown] = to_display(support.render()[..., 3]).sum()
    assert covered["HOLDOUT"] / covered["VISIBLE"] == pytest.approx(0.7**2, abs=0.04)
    assert covered["HIDDEN"] / covered["VISIBLE"] == pytest.approx(0.74, abs=0.06)


def test_set_up_scene_makes_a_bare_model_paper_and_samples_for_flat_ink(scene):
    bpy.ops.mesh.primitive_cylinder_add()
    model = bpy.context.object
    bpy.ops.flowing_stipple.add_on_mesh(count=500)
    bpy.ops.flowing_stipple.setup_scene()
    assert model.active_material.name.startswith("Stipple Paper") and scene.cycles.samples == 64
