"""Making a stipple, and what its mesh holds."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

import flowing_stipple as fs
from flowing_stipple.scene.data.stipple import fixed_settings, keyable_settings
from flowing_stipple.solver.model.settings import SPECS, Settings
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures
from tests.blender.support import add, at, attribute, in_pixels, run_python, stage

KINDS = ("objects", "meshes", "images", "node_groups", "materials", "scenes", "movieclips")


def test_enabling_loads_no_numba_and_disabling_leaves_nothing():
    done = run_python("""
import flowing_stipple
def handlers():
    return [len(h) for h in bpy.app.handlers if isinstance(h, list)]
before = handlers()
for _ in range(2):
    flowing_stipple.register()
    bpy.context.scene.frame_set(3)
    assert not bpy.context.object.is_property_set("flowing_stipple")
    flowing_stipple.unregister()
assert "numba" not in sys.modules
assert handlers() == before
assert not hasattr(bpy.context.object, "flowing_stipple")
""")
    assert done.returncode == 0, done.stderr


def test_a_script_that_never_disables_the_add_on_still_exits(photo):
    script = f"""
import bpy, flowing_stipple
flowing_stipple.register()
bpy.ops.flowing_stipple.add(filepath={str(photo)!r}, count=100)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=200).returncode == 0


def test_the_mesh_holds_the_dots_that_python_gives(tmp_path):
    path = pictures.save(pictures.color_photo(96, 64), tmp_path / "color.png")
    obj = add(path, 500)
    dots = fs.Simulation(path, count=500).frame(5)
    np.testing.assert_allclose(in_pixels(at(obj, 6), (96, 64)), dots.position, atol=1e-4)
    mesh, pixel = obj.data, 2 / 96
    assert not mesh.edges
    np.testing.assert_array_equal(attribute(mesh, "id"), dots.id)
    np.testing.assert_allclose(attribute(mesh, "radius"), dots.radius * pixel, rtol=1e-6)
    velocity = np.pad(dots.velocity * (pixel, -pixel), ((0, 0), (0, 1)))
    np.testing.assert_allclose(attribute(mesh, "velocity"), velocity, rtol=1e-6)
    linear = to_linear(dots.color[:, :3])
    np.testing.assert_allclose(attribute(mesh, "color")[:, :3], linear, atol=1e-4)


@pytest.mark.parametrize("count", [50, 2000])
def test_the_dots_area_equals_the_inks(photo, count):
    area = np.pi * (attribute(add(photo, count).data, "radius") ** 2).sum()
    assert area == pytest.approx(pictures.ink(pictures.photo(96, 64)).sum() * (2 / 96) ** 2, 0.01)


def test_every_setting_is_a_stored_property_with_a_tooltip(photo):
    bpy.ops.flowing_stipple.add(filepath=str(photo), count=100)
    obj = bpy.context.object
    props = obj.flowing_stipple
    assert Settings(**fixed_settings(obj), **keyable_settings(obj)) == Settings(count=100)
    for name, spec in SPECS.items():
        assert props.is_property_set(name)
        assert props.bl_rna.properties[name].is_animatable == spec.keyable
        assert name == "palette" or spec.help in props.bl_rna.properties[name].description


def test_adding_changes_only_lock_interface(photo, scene):
    def snapshot():
        owners = scene, scene.render, scene.view_settings
        simple = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
        return {
            p.identifier: repr(getattr(owner, p.identifier))
            for owner in owners
            for p in owner.bl_rna.properties
            if p.type in simple
        }

    before = snapshot()
    obj = add(photo)
    assert {name for name, _ in snapshot().items() - before.items()} == {"use_lock_interface"}
    assert list(bpy.data.objects) == [obj] and list(bpy.data.scenes) == [scene]


def test_an_image_in_the_file_can_be_the_source(photo):
    expected = at(add(photo), 2)
    image = bpy.data.images.load(str(photo))
    bpy.ops.flowing_stipple.add_from_image(image=image.name, count=400)
    assert bpy.context.object.flowing_stipple.image == image
    np.testing.assert_array_equal(at(bpy.context.object, 2), expected)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.png", "no file"),
        ("corrupt.png", "Can't read"),
        ("cut.png", "Can't read"),
        ("corrupt.mp4", "Can't read"),
        ("blank.png", "blank|no ink"),
    ],
)
def test_a_bad_picture_gets_a_message_and_leaves_nothing(tmp_path, photo, scene, name, message):
    for corrupt in ("corrupt.png", "corrupt.mp4"):
        (tmp_path / corrupt).write_bytes(b"not a picture" * 20)
    (tmp_path / "cut.png").write_bytes(photo.read_bytes()[:900])
    pictures.save(np.full((8, 8), 255, np.uint8), tmp_path / "blank.png")
    before = [len(getattr(bpy.data, kind)) for kind in KINDS]
    with pytest.raises(RuntimeError, match=message):
        add(tmp_path / name)
    assert [len(getattr(bpy.data, kind)) for kind in KINDS] == before
    assert not scene.render.use_lock_interface


def test_setting_up_twice_reuses_the_camera_and_paper(photo, scene):
    obj = add(photo)
    stage()
    stage()
    assert sorted(child.type for child in obj.children) == ["CAMERA", "MESH"]
    assert scene.camera in obj.children
