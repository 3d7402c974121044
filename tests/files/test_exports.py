import json
import resource
import subprocess
import sys

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import flowing_stipple as fs
from flowing_stipple.files.write.number_text import rows
from flowing_stipple.solver.model.inks import CMYK
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures
from tests.files.made_dots import made_dots

WRITERS = {
    "a.svg": fs.write_svg,
    "b.svg": lambda path, dots: fs.write_svg(path, dots, pen_mm=0.3),
    "a.npz": fs.write_npz,
    "a.csv": fs.write_csv,
    "a.png": fs.write_png,
    "a.usda": lambda path, dots: fs.write_usd(path, [(0, dots)], fps=24),
    "a.usdc": lambda path, dots: fs.write_usd(path, [(0, dots)]),
    "a.gif": lambda path, dots: fs.write_movie(path, [dots], fps=24, pixels=320),
    "a.mp4": lambda path, dots: fs.write_movie(path, [dots], fps=24, pixels=320),
}

# In a process of its own, because `bpy` brings another build of USD.
READ_USD = """
import json, sys, numpy
from pxr import Usd, UsdGeom
stage = Usd.Stage.Open(sys.argv[1])
points = UsdGeom.Points(stage.GetDefaultPrim())
color = points.GetDisplayColorPrimvar()
print(json.dumps({
    "time": [stage.GetStartTimeCode(), stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()],
    "interpolation": [points.GetWidthsInterpolation(), color.GetInterpolation()],
    **{a.GetName(): [numpy.array(a.Get(t)).tolist() for t in a.GetTimeSamples()]
       for a in points.GetPrim().GetAuthoredAttributes()},
}))
"""


@given(st.lists(st.floats(-1e9, 1e9), max_size=20), st.integers(0, 6))
def test_numbers_read_back_to_their_last_decimal(numbers, decimals):
    text = b"".join(rows(f"<{{{decimals}}}> ", np.array(numbers))).decode()
    read = [float(word.removeprefix("<").removesuffix(">")) for word in text.split()]
    np.testing.assert_allclose(read, numbers, rtol=1e-15, atol=0.5001 / 10**decimals)


def test_numbers_are_short():
    text = b"".join(rows("{3},", np.array([0, -0.0001, 10, -0.05, 1.5, 100.125])))
    assert text == b"0,0,10,-0.05,1.5,100.125,"


@pytest.mark.both_numpys
def test_npz_and_csv_hold_every_attribute(tmp_path):
    dots = made_dots(20_000, inks=CMYK, feature_size=np.arange(20_000))
    fs.write_npz(tmp_path / "a.NPZ", dots)
    fs.write_csv(tmp_path / "a.csv", dots)
    saved = np.load(tmp_path / "a.NPZ")
    names = ("id", "position", "radius", "velocity", "color", "ink", "feature_size", "direction")
    for name in (*names, "size", "inks"):
        np.testing.assert_array_equal(saved[name], getattr(dots, name))
    headings, *lines = (tmp_path / "a.csv").read_text().splitlines()
    assert headings == (
        "id,x,y,radius,velocity_x,velocity_y,red,green,blue,alpha,ink,feature_size,"
        "direction_x,direction_y"
    )
    expected = np.column_stack([getattr(dots, name) for name in names])
    np.testing.assert_allclose(np.loadtxt(lines, delimiter=","), expected, atol=1e-5)


def test_npz_holds_levels_and_the_outline(tmp_path):
    dots = fs.stipple(pictures.letters(), count=3000, levels=2, outline=True)
    fs.write_npz(tmp_path / "a.npz", dots)
    saved = np.load(tmp_path / "a.npz")
    loops = np.split(saved["outline"], saved["outline_lengths"].cumsum()[:-1])
    assert len(loops) == 5  # four letters and the hole in the O
    for loop, expected in zip(loops, dots.outline, strict=True):
        np.testing.assert_array_equal(loop, expected)
    for name in ("level", "feature_size", "surface_distance"):
        np.testing.assert_array_equal(saved[name], getattr(dots, name))


@pytest.mark.parametrize("name", ["a.usda", "a.usd", "é 出.USDC"])
def test_usd_reads_back(tmp_path, name, monkeypatch):
    monkeypatch.setattr("flowing_stipple.files.write.usd.HELD_DOTS", 10)
    frames = [made_dots(count, seed=count) for count in (50, 0, 70)]
    fs.write_usd(tmp_path / name, enumerate(frames, 5), fps=30, width=12, color=None)
    assert (tmp_path / name).read_bytes().startswith(b"#usda" if "usda" in name else b"PXR-USDC")
    read = json.loads(subprocess.check_output([sys.executable, "-c", READ_USD, tmp_path / name]))
    assert read["time"] == [5, 7, 30] and read["interpolation"] == ["vertex", "vertex"]
    assert read["points"][1] == []
    for sample in (0, 2):
        dots, flat = frames[sample], np.array([[0.1, 0, 0], [0, -0.1, 0]])
        expected = {
            "points": (dots.position - (60, 40)) @ flat,
            "velocities": dots.velocity @ flat,
            "primvars:direction": dots.direction @ np.sign(flat),
            "widths": 0.2 * dots.radius,
            "ids": dots.id,
        }
        expected["extent"] = [expected["points"].min(0) - 0.15, expected["points"].max(0) + 0.15]
        for attribute, values in expected.items():
            np.testing.assert_allclose(read[attribute][sample], values, atol=1e-5)
        colors = read["primvars:displayColor"][sample]
        np.testing.assert_allclose(colors, to_linear(dots.color[:, :3]), atol=1e-4)


def test_usd_dots_are_opaque_before_and_after_a_fade(tmp_path):
    frames = made_dots(2), made_dots(3, opacity=[0.5, 0.25, 0]), made_dots(1)
    fs.write_usd(path := tmp_path / "a.usda", enumerate(frames))
    read = json.loads(subprocess.check_output([sys.executable, "-c", READ_USD, path]))
    assert read["primvars:displayOpacity"] == [[1, 1], [0.5, 0.25, 0], [1]]


@pytest.mark.parametrize("radius", [0.2, 0.5, 1, 3])
def test_a_preview_keeps_the_area_of_dots_of_any_size(radius):
    position = np.mgrid[5:200:10, 5:200:10].reshape(2, -1).T
    position = position + np.random.default_rng(0).random(position.shape)
    picture = fs.draw(made_dots(400, (200, 200), radius, position=position), pixels=200)
    assert (1 - picture[..., 0] / 255).sum() == pytest.approx(400 * np.pi * radius**2, rel=0.03)


def test_a_gif_loops_and_keeps_the_pace(tmp_path):
    frames = [made_dots(seed=seed) for seed in range(24)]
    fs.write_movie(tmp_path / "a.gif", frames, fps=24, pixels=240)
    gif = Image.open(tmp_path / "a.gif")
    assert gif.info["loop"] == 0
    assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) == 1000
    last, expected = np.asarray(gif.convert("RGB")), fs.draw(frames[-1], pixels=240)
    assert abs(last - expected.astype(int)).mean() < 1
    assert (last[expected == 255] == 255).all()


def test_an_mp4_has_the_frames_and_colours(tmp_path):
    frames = [made_dots(20, (123, 77), 12, seed=seed) for seed in range(5)]
    look = {"pixels": 123, "color": "#d02020", "paper": "#20c040"}
    fs.write_movie(tmp_path / "a.mp4", frames, fps=30000 / 1001, **look)
    with av.open(str(tmp_path / "a.mp4")) as movie:
        stream = movie.streams.video[0]
        assert (stream.frames, stream.codec_context.colorspace) == (5, 1)
    footage = fs.Footage(tmp_path / "a.mp4")
    assert footage.fps == pytest.approx(29.97, abs=0.001)
    read = footage.retimed(footage.fps)(3).load()[:77, :123]
    assert np.median(abs(read - fs.draw(frames[3], **look).astype(int)), axis=(0, 1)).max() <= 3


@pytest.mark.parametrize("name", WRITERS)
def test_a_blank_frame_can_be_written(tmp_path, name):
    WRITERS[name](tmp_path / name, made_dots(0))
    assert [path.name for path in tmp_path.iterdir() if path.stat().st_size] == [name]


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, made_dots(seed=1))
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(fs.StippleError, match=f"Can't write .*{name}"):
            WRITERS[name](path, made_dots())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    fs.write_csv(link, made_dots())
    assert link.is_symlink() and real.stat().st_size and real.stat().st_mode & 0o777 == 0o600
