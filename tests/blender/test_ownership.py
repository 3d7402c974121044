"""The add-on writes only to a mesh that it made, and that holds nothing of the user's."""

import bmesh
import bpy
import numpy as np
import pytest
from PIL import Image

from flowing_stipple.scene.data.stipple import is_stipple
from flowing_stipple.scene.playback.status import status_of
from tests.blender.support import add, at, attribute, look, reopen, save

same = np.testing.assert_array_equal


def select(active, *others):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in (active, *others))
    bpy.context.view_layer.objects.active = active


def monkey():
    bpy.ops.mesh.primitive_monkey_add()
    return bpy.context.object


def loose(edges):
    obj = monkey()
    obj.data = bpy.data.meshes.new("Loose")
    obj.data.from_pydata([(0, 0, 1), (1, 0, 1)], edges, [])
    return obj


def join(obj, other):
    select(obj, other)
    bpy.ops.object.join()


def link_data(source, target):
    select(source, target)
    bpy.ops.object.make_links_data(type="OBDATA")


def add_vertex(obj, deleted=0):
    bpy.ops.object.mode_set(mode="EDIT")
    edited = bmesh.from_edit_mesh(obj.data)
    bmesh.ops.delete(edited, geom=list(edited.verts)[10 : 10 + deleted])
    edited.verts.new((5, 5, 5))
    bmesh.update_edit_mesh(obj.data)
    bpy.context.scene.frame_set(3)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert [5, 5, 5] in attribute(obj.data).tolist()


def contents(mesh):
    names = sorted(name for name in mesh.attributes.keys() if name[0] != ".")  # noqa: SIM118
    return (
        attribute(mesh).tolist(),
        len(mesh.edges),
        len(mesh.polygons),
        names,
        bool(mesh.shape_keys),
    )


EDITS = {
    "join faces": lambda obj, photo: join(obj, monkey()),
    "join edges": lambda obj, photo: join(obj, loose([(0, 1)])),
    "join vertices": lambda obj, photo: join(obj, loose([])),
    "join a stipple": lambda obj, photo: join(obj, add(photo, count=50)),
    "link data": lambda obj, photo: link_data(monkey(), obj),
    "link vertices": lambda obj, photo: link_data(loose([]), obj),
    "add a vertex": lambda obj, photo: add_vertex(obj),
    "delete some and add one": lambda obj, photo: add_vertex(obj, deleted=5),
    "replace one": lambda obj, photo: add_vertex(obj, deleted=1),
    "vertex group": lambda obj, photo: obj.vertex_groups.new().add([1], 1, "ADD"),
    "shape key": lambda obj, photo: obj.shape_key_add(),
    "attribute": lambda obj, photo: obj.data.attributes.new("mine", "FLOAT", "POINT"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_users_data_is_kept_and_can_be_separated(photo, tmp_path, edit):
    obj = add(photo)
    dots = at(obj, 5)
    at(obj, 2)
    EDITS[edit](obj, photo)
    select(obj)
    theirs, name, groups = contents(obj.data), obj.data.name, len(obj.vertex_groups)
    assert edit != "join faces" or theirs[2] == 500
    obj = reopen(save(tmp_path / "a.blend"))
    at(obj, 5)
    assert contents(obj.data) == theirs and len(obj.vertex_groups) == groups
    assert "Separate Mesh" in status_of(obj).text
    bpy.ops.flowing_stipple.separate_mesh()
    same(at(obj, 5), dots)
    (keeper,) = (other for other in bpy.context.scene.objects if other.data.name == name)
    assert contents(keeper.data) == theirs and len(keeper.vertex_groups) == groups
    assert status_of(obj) is None


@pytest.mark.parametrize("how", ["convert", "apply"])
def test_an_applied_look_stays_under_later_modifiers(tmp_path, scene, how):
    y, x = np.mgrid[:64, :64]
    disc = np.where(np.hypot(x - 32, y - 32) < 20, 0, 255).astype(np.uint8)
    Image.fromarray(disc).save(tmp_path / "disc.png")
    obj = add(tmp_path / "disc.png", outline=True)
    look(obj, Fill_Outline=True, Show_Dots=False)
    scene.frame_set(2)
    if how == "convert":
        bpy.ops.object.convert(target="MESH")
    else:
        bpy.ops.object.modifier_apply(modifier="Stipple Dots")
    theirs = contents(obj.data)
    for kind in ("SOLIDIFY", "NODES"):
        obj.modifiers.new("Mine", kind)
        scene.frame_set(scene.frame_current + 1)
    assert theirs[2] > 0 and contents(obj.data) == theirs and not is_stipple(obj)


def test_materials_and_sharing_the_dots_do_not_stop_them(photo):
    obj = add(photo)
    dots = at(obj, 5)
    obj.data.materials.append(material := bpy.data.materials.new("Mine"))
    link_data(obj, other := monkey())
    obj.flowing_stipple.count = 100
    assert len(at(obj, 2)) == 100
    obj.flowing_stipple.count = 400
    same(at(obj, 5), dots)
    assert other.data == obj.data and obj.data.materials[:] == [material]


def test_edit_mode_alone_stops_no_kind_of_dots(photo):
    obj = add(photo, inks="cmyk", levels=2)
    dots = at(obj, 6)
    bpy.ops.object.mode_set(mode="EDIT")
    for frame in range(1, 6):
        bpy.context.scene.frame_set(frame)
    bpy.ops.object.mode_set(mode="OBJECT")
    same(at(obj, 6), dots)
