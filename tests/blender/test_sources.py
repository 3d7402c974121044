"""Images, text and footage give the pixels that Python would read."""

import av
import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from PIL import Image

import flowing_stipple as fs
from flowing_stipple.files.read.footage import opened
from flowing_stipple.files.read.pictures import read_pixels
from flowing_stipple.scene.inputs.text import coverage
from flowing_stipple.scene.playback import fill_ahead, live
from flowing_stipple.scene.playback.status import status_of
from flowing_stipple.scene.setup.create import load_image
from flowing_stipple.solver.image.tone import ink_of
from flowing_stipple.solver.model.settings import Settings
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures
from tests.blender.support import add, at, attribute, input_at, key, reopen, save, steps_to
from tests.files.every_kind import EVERY_KIND
from tests.files.test_footage import encode
from tests.files.test_tagged_pictures import drawing

same = np.testing.assert_array_equal
ALPHA = pictures.ramp(48, 32)[:, ::-1]
RGBA = np.dstack([pictures.color_photo(48, 32), ALPHA])


def ink(obj, frame=1):
    return ink_of(input_at(obj, frame).showing.picture.load(), Settings())


def write_deep(path, values, kind):
    bpy.utils.expose_bundled_modules()
    import OpenImageIO as oiio

    spec = oiio.ImageSpec(48, 32, 4, kind)
    spec["oiio:UnassociatedAlpha"] = 1
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec) and output.write_image(values.astype(np.float32))
    output.close()


def write_turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGBA[..., :3])).save(path, exif=exif, quality=100, subsampling=0)


def write_exr(path):
    alpha = RGBA[..., 3:] / 255
    write_deep(path, np.dstack([to_linear(RGBA[..., :3] / 255) * alpha, alpha]), "float")


WRITERS = {
    "plain é 图.PNG": lambda path: Image.fromarray(RGBA).save(path, "png"),
    "deep.png": lambda path: write_deep(path, RGBA / 255, "uint16"),
    "linear.exr": write_exr,
    "turned.jpg": write_turned,
    "plain.tif": lambda path: Image.fromarray(RGBA).save(path),
    "plain.webp": lambda path: Image.fromarray(RGBA).save(path, lossless=True),
}


@pytest.mark.parametrize("state", ["on disk", "packed", "painted"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_file_gives_the_same_ink(tmp_path, name, state):
    path = tmp_path / name
    WRITERS[name](path)
    obj = add(path, 50)
    in_python, image = ink_of(read_pixels(path), Settings()), obj.flowing_stipple.image
    if state == "packed":
        image.pack()
        path.unlink()
    if state == "painted":
        image.pixels[0] = image.pixels[0]
        assert image.is_dirty
    np.testing.assert_allclose(ink(obj), in_python, atol=0.002 if state == "painted" else 0)
    truth = RGBA[..., :3] if name.endswith("jpg") else RGBA
    np.testing.assert_allclose(ink(obj), ink_of(np.ascontiguousarray(truth), Settings()), atol=0.01)


@pytest.mark.parametrize("name", EVERY_KIND)
def test_every_reader_gives_the_pixels_that_python_gets(tmp_path, name):
    EVERY_KIND[name](path := tmp_path / name)
    obj, source = add(path, 50), opened(path)
    moves = isinstance(source, fs.Footage)
    assert obj.flowing_stipple.image.source == ("MOVIE" if moves else "FILE")
    if not moves:
        obj.flowing_stipple.image.pack()
        path.unlink()
    obj = reopen(save(tmp_path / "a.blend"))
    for frame in (6, 0, 3):
        expected = source.retimed(24)(frame) if moves else source
        same(input_at(obj, frame + 1).showing.picture.load(), expected.load())


def test_painting_keeps_a_profile(tmp_path):
    EVERY_KIND["tagged.jpg"](path := tmp_path / "a.jpg")
    obj = add(path, 50)
    before, image = ink(obj), obj.flowing_stipple.image
    image.pixels[0] = image.pixels[0]
    np.testing.assert_allclose(ink(obj), before, atol=0.01)


def test_an_svg_follows_the_count_on_the_first_frame(tmp_path):
    path = tmp_path / "a.svg"
    path.write_text(drawing('<rect width="40" height="1"/>', 'viewBox="0 0 40 1"'))
    obj = add(path, 50)
    assert ink(obj).shape[1] == 2048
    key(obj, "flowing_stipple.count", {1: 100_000, 5: 50})
    assert ink(obj, 5).shape[1] == 4096 == fs.Simulation(path, count=70_000).frame(0).size[0]


def test_an_unpadded_sequence_starts_at_its_first_file(tmp_path):
    for number in range(12):
        pictures.save(numbered(number), tmp_path / f"shot_{number + 1}.png")
    bpy.ops.flowing_stipple.add(filepath=str(tmp_path / "shot_10.png"), sequence=True, count=50)
    assert [number_shown(bpy.context.object, frame) for frame in (1, 9, 12)] == [0, 8, 11]


def test_packing_keeps_the_cache(photo):
    obj = add(photo)
    at(obj, 6)
    obj.flowing_stipple.image.pack()
    assert steps_to(obj, 6) == 0


@pytest.mark.parametrize("float_buffer", [False, True])
def test_painting_a_generated_image_moves_the_dots(float_buffer):
    image = bpy.data.images.new("Canvas", 32, 32, float_buffer=float_buffer)
    bpy.ops.flowing_stipple.add_from_image(image="Canvas", count=200)
    obj = bpy.context.object
    assert at(obj, 2)[:, 1].min() < -0.8
    image.pixels[: 32 * 16 * 4] = [1.0] * (32 * 16 * 4)  # the bottom half
    assert at(obj, 2)[:, 1].min() > -0.05


def test_auto_levels_clears_scanned_paper(tmp_path):
    grain = np.random.default_rng(0).normal(0, 3, (128, 384))
    scan = (30 + pictures.letters() * 0.75 + grain).astype(np.uint8)
    obj = add(pictures.save(scan, tmp_path / "scan.png"), 1000)
    assert abs(at(obj, 1)[:, 1]).max() > 0.3
    bpy.ops.flowing_stipple.auto_levels()
    assert abs(at(obj, 1)[:, 1]).max() < 0.25


@given(st.lists(st.floats(0, 16), min_size=6, max_size=6))
def test_a_triangle_covers_its_area(numbers):
    a, b, c = triangle = np.reshape(numbers, (3, 2))
    area = abs(np.linalg.det([b - a, c - a])) / 2
    assert coverage(triangle[None], 16, 16).sum() == pytest.approx(area, abs=16 / 6 + 1e-6)


def test_dots_of_a_text_lie_on_the_text_and_follow_its_edits():
    bpy.ops.object.text_add(location=(3, 1, 2), rotation=(1, 0, 0.5), radius=2)
    text = bpy.context.object
    text.data.body = "Lo"
    bpy.ops.flowing_stipple.add_from_text(count=500)
    obj = bpy.context.object
    points = at(obj, 3) * (1, 1, 0)
    shape = text.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    faces = [face.vertices[:] for face in shape.polygons]
    tree = BVHTree.FromPolygons([text.matrix_world @ v.co for v in shape.vertices], faces)
    assert max(tree.find_nearest(obj.matrix_world @ Vector(p))[3] for p in points) < 0.02
    area = np.pi * (attribute(obj.data, "radius") ** 2).sum() * obj.scale.x**2
    assert area == pytest.approx(sum(face.area for face in shape.polygons), rel=0.02)
    assert text.hide_render
    text.data.body = "Longer words"
    assert np.ptp(at(obj, 3)[:, 0]) > 5 * np.ptp(points[:, 0])
    obj.flowing_stipple.in_place = False
    assert np.ptp(at(obj, 3)[:, 1]) < 0.4


def test_a_curve_must_be_filled():
    bpy.ops.curve.primitive_bezier_circle_add()
    with pytest.raises(RuntimeError, match="no filled shape"):
        bpy.ops.flowing_stipple.add_from_text()
    curve = bpy.context.object.data
    curve.dimensions = "2D"
    curve.fill_mode = "BOTH"
    bpy.ops.flowing_stipple.add_from_text(count=300)
    assert np.hypot(*at(bpy.context.object, 1)[:, :2].T).max() == pytest.approx(1 / 1.2, abs=0.06)


def test_a_morph_arrives_on_scene_frames(photo, tmp_path):
    obj = add(photo)
    props = obj.flowing_stipple
    props.frame_start = 11
    bpy.ops.flowing_stipple.add_morph_target()
    assert input_at(obj, 30).showing.destination is None  # an empty slot changes nothing
    props.morph[0].image = load_image(pictures.save(pictures.letters(), tmp_path / "letters.png"))
    props.morph[0].frame = 19
    assert [input_at(obj, frame).showing.progress for frame in (11, 15, 19)] == [0, 0.5, 1]
    assert abs(at(obj, 19)[:, 1]).max() < 0.27 < abs(at(obj, 11)[:, 1]).max()
    props.morph[0].frame = 11
    assert len(at(obj, 12)) == 0 and "own frame" in status_of(obj).text
    bpy.ops.flowing_stipple.remove_morph_target(index=0)
    assert len(at(obj, 12)) == 400


def numbered(number):
    """A bar whose place tells the frame."""
    frame = np.full((32, 96, 3), 255, np.uint8)
    frame[:16, 8 * number : 8 * number + 8] = 0
    return frame


def number_shown(obj, frame):
    return int(ink(obj, frame)[:16].sum(axis=0).reshape(-1, 8).sum(axis=1).argmax())


@pytest.fixture
def sequence(tmp_path):
    for number in range(10):
        pictures.save(numbered(number), tmp_path / f"take2_{number + 95:04d}.png")
    bpy.ops.flowing_stipple.add(filepath=str(tmp_path / "take2_0097.png"), sequence=True, count=100)
    return bpy.context.object


def write_movie(path, frames, codec="libx264", pixel_format="yuv420p", rotation=0):
    height, width, channels = frames[0].shape
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=24, width=width, height=height)
        stream.codec_context.pix_fmt = pixel_format
        stream.set_display_rotation(rotation)
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(frame, "rgb24" if channels == 3 else "rgba")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


@pytest.fixture
def movie(tmp_path):
    return add(write_movie(tmp_path / "clip.mp4", [numbered(n) for n in range(10)]), 100)


@pytest.mark.parametrize("form", [("libx264", "yuv420p", 90), ("prores_ks", "yuva444p10le", 0)])
def test_turned_and_deep_movies_give_the_same_ink_as_in_python(tmp_path, form):
    path = write_movie(tmp_path / "clip.mov", [RGBA] * 2, *form)
    in_python = ink_of(fs.Footage(path).retimed(24)(0).load(), Settings())
    np.testing.assert_allclose(ink(add(path, 50)), in_python, atol=0.02)


@pytest.mark.parametrize("kind", ["sequence", "movie"])
def test_footage_keeps_its_start_offset_cycle_and_rate(request, scene, kind):
    obj = request.getfixturevalue(kind)
    props = obj.flowing_stipple

    def shown(*frames):
        return [number_shown(obj, frame) for frame in frames]

    assert shown(8, 1, 2, 3, 10, 30, 5, 4, 9, 6) == [7, 0, 1, 2, 9, 9, 4, 3, 8, 5]
    props.footage_start, props.footage_offset = 5, 2
    assert shown(1, 5, 6, 12, 13) == [2, 2, 3, 9, 9]
    props.footage_cyclic = True
    assert shown(12, 13, 14) == [9, 2, 3]
    props.footage_fps = 12
    assert shown(5, 6, 7, 8, 9) == [2, 2, 3, 3, 4]
    props.footage_fps, scene.render.fps = 0, 12
    assert shown(5, 6, 7) == ([2, 4, 6] if kind == "movie" else [2, 3, 4])


@pytest.mark.parametrize("kind", ["sequence", "movie"])
def test_dots_follow_footage_in_a_saved_file(request, tmp_path, kind):
    obj = request.getfixturevalue(kind)
    key(obj, "flowing_stipple.flow_speed", {1: 0, 8: 0.02})
    before = at(obj, 8)
    assert np.median(before[:, 0]) == pytest.approx(7.5 / 6 - 1, abs=0.06)
    assert np.median(before[:, 1]) > 0
    at(obj, 1)
    same(at(reopen(save(tmp_path / "a.blend")), 8), before)
    assert not any(image.is_dirty for image in bpy.data.images if image.users)


@pytest.mark.parametrize("kind", ["movie", "sequence"])
def test_footage_is_decoded_and_stepped_by_the_worker(request, scene, monkeypatch, kind):
    obj = request.getfixturevalue(kind)
    at(obj, 1)
    with monkeypatch.context() as here:
        here.setattr(fill_ahead, "LONGEST_LAG", 1e6)
        here.setattr("flowing_stipple.files.read.pictures.read_pixels", None)
        here.setattr("flowing_stipple.files.read.video._reading", None)
        here.setattr("flowing_stipple.solver.timeline.next_frame", None)
        while fill_ahead.fill():
            pass
    assert fill_ahead.cached_spans(scene) == [(1, 8)]
    filled = at(obj, 8)
    live.forget()
    same(at(obj, 8), filled)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_cut_off_movie_is_refused(tmp_path, suffix):
    noise = list(np.random.default_rng(0).integers(0, 256, (24, 32, 64, 3), np.uint8))
    muxer = {"movflags": "faststart"} if suffix == "mp4" else {}
    path = encode(tmp_path / f"cut.{suffix}", noise, muxer=muxer)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(RuntimeError, match="cut off"):
        add(path, 50)


def test_a_missing_frame_is_named(sequence, tmp_path):
    (tmp_path / "take2_0099.png").unlink()
    assert len(at(sequence, 5)) == 0 and "take2_0099.png" in status_of(sequence).text


def test_a_matte_cuts_the_subject_out(photo, tmp_path):
    obj, matte = add(photo), np.zeros((64, 96), np.uint8)
    matte[:, 48:] = 255
    obj.flowing_stipple.matte = load_image(pictures.save(matte, tmp_path / "matte.png"))
    assert at(obj, 3)[:, 0].min() > -0.03
