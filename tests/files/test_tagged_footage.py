"""Clips as phones, cameras and browsers save them."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from flowing_stipple import Footage, StippleError
from flowing_stipple.files.read.footage import opened
from flowing_stipple.files.read.sequence import Numbering
from flowing_stipple.solver.model.inputs.picture import Picture
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures
from tests.files.test_footage import card, encode, shown
from tests.files.test_tagged_pictures import pq

pytestmark = pytest.mark.both_numpys

GREYS = np.array([0, 40, 90, 128, 180, 230, 255])


def first_frame(path):
    return Footage(path).retimed(24)(0).load()


def write(path, frame, prepare, codec="libx264", **options):
    with av.open(str(path), "w") as movie:
        stream = movie.add_stream(codec, 25, options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = (
            frame.width,
            frame.height,
            frame.format.name,
        )
        prepare(stream, context)
        for time in range(2):
            frame.pts = time
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())
    return path


def plain(pixels):
    return av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuv420p")


def hlg(linear):
    """With white at 203 nits, on a display of 1,000."""
    scene = (linear * 0.203) ** (1 / 1.2)
    logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


@pytest.mark.parametrize(
    ("code", "curve", "mastering"),
    [
        (18, hlg, ""),
        (16, pq, ""),
        (
            16,
            pq,
            ":master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(10000000,1)",
        ),
    ],
)
def test_hdr_white_is_white(tmp_path, code, curve, mastering):
    luma = np.rint(64 + 876 * curve(to_linear(GREYS / 255))).repeat(16)
    frame = av.VideoFrame(128, 32, "yuv420p10le")
    for plane, values in zip(frame.planes, (np.r_[luma, [940] * 16], 512, 512), strict=True):
        rows = np.zeros((plane.height, plane.line_size // 2), np.uint16)
        rows[:, : plane.width] = values
        plane.update(rows)

    def tag(stream, context):
        context.color_primaries, context.color_trc, context.colorspace = 9, code, 9

    options = {"x265-params": f"lossless=1:log-level=none{mastering}"}
    greys = first_frame(write(tmp_path / "a.mov", frame, tag, "libx265", **options))[16, 8::16]
    np.testing.assert_allclose(greys, np.tile(np.r_[GREYS, 255], (3, 1)).T, atol=2)
    assert (greys[-2:] == 255).all()


def test_hdr_prores_that_is_tagged_only_in_its_container_keeps_its_alpha(tmp_path):
    def tag(stream, context):
        context.color_primaries, context.color_trc, context.colorspace = 9, 18, 9

    white = np.dstack([np.full((32, 64, 3), 191, np.uint8), card(15)[..., 0]])
    frame = av.VideoFrame.from_ndarray(white, "rgba").reformat(format="yuva444p10le")
    pixels = first_frame(write(tmp_path / "a.mov", frame, tag, "prores_ks"))
    assert pixels[16, [8, 56]].tolist() == [[255, 255, 255, 255], [255, 255, 255, 0]]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_display_matrix_and_the_pixels_aspect(tmp_path, degrees, mirrored):
    corner = np.zeros((32, 48, 3), np.uint8)
    corner[:16, :16] = 255

    def tag(stream, context):
        stream.set_display_rotation(degrees, hflip=mirrored)
        context.sample_aspect_ratio = Fraction(2)

    expected = np.rot90(corner.repeat(2, axis=1), degrees // 90)[:, :: -1 if mirrored else 1]
    pixels = first_frame(write(tmp_path / "a.mp4", plain(corner), tag))
    np.testing.assert_array_equal(pixels > 127, expected > 127)


@pytest.mark.parametrize("first", ["tff", "bff"])
def test_interlaced_video_shows_its_first_field(tmp_path, first):
    woven = card(3)
    woven[first == "tff" :: 2] = card(96)[::2]
    options = {"x264-params": f"{first}=1", "flags": "+ildct", "crf": "1"}
    graph = av.filter.Graph()
    source = graph.add_buffer(width=64, height=32, format="yuv420p", time_base=Fraction(1, 25))
    graph.link_nodes(source, graph.add("setfield", first), graph.add("buffersink")).configure()
    graph.push(plain(woven))
    path = write(tmp_path / "a.mov", graph.pull(), lambda *_: None, **options)
    np.testing.assert_allclose(first_frame(path), card(3), atol=8)


def test_a_browsers_recording_keeps_its_times_at_a_usual_rate(tmp_path):
    times = np.cumsum([0, 33, 41, 12, 33, 58, 33, 29, 35, 33]).tolist()
    cards = [card(number) for number in range(10)]
    path = encode(tmp_path / "a.webm", cards, "libvpx", 1000, times, muxer={"live": "1"})
    footage = Footage(path)
    assert footage.fps == 30 and footage.length(30) == 11
    assert shown(footage, times, 1000) == list(range(10))
    assert shown(footage, np.subtract(times[1:], 1), 1000) == list(range(9))


@pytest.mark.parametrize("suffix", ["webp", "png", "gif", "avif"])
def test_an_animated_picture_in_any_order(tmp_path, suffix):
    path, delays = tmp_path / f"a.{suffix}", [500, 100, 100, 40, 100, 100, 300]
    first, *rest = (Image.fromarray(card(number)) for number in range(1, 8))
    first.save(path, save_all=True, append_images=rest, duration=delays, lossless=True)
    footage, order = opened(path), np.random.default_rng(0).permutation(124)
    assert footage.fps == 10 and footage.length(100) == 124
    assert (
        shown(footage, order, 100) == np.repeat(range(1, 8), np.array(delays) // 10)[order].tolist()
    )
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(StippleError, match=path.name):
        opened(path)


def test_content_and_not_the_suffix_says_what_moves(tmp_path):
    for name in ("a.gif", "a.webp", "a.png", "a.avif", "a.bmp"):
        assert isinstance(opened(pictures.save(card(5), tmp_path / name)), Picture)
        assert shown(Footage(tmp_path / name), [0, 9]) == [5, 5]
    pages = [Image.fromarray(card(number)) for number in (1, 2)]
    for name in ("pages.tif", "pair.mpo"):
        pages[0].save(tmp_path / name, save_all=True, append_images=pages[1:])
        assert isinstance(opened(tmp_path / name), Picture)
    clip = encode(tmp_path / "a.3gp", [card(1), card(2)])
    assert shown(opened(clip), [0, 1]) == shown(opened(clip.rename(tmp_path / "clip")), [0, 1])


@pytest.mark.parametrize("digits", [1, 2, 3])
@pytest.mark.parametrize("picked", [3, 10, 101])
def test_any_file_of_a_sequence_names_all_of_it(tmp_path, digits, picked):
    paths = [tmp_path / f"#2 shot_{number:0{digits}}.png" for number in range(1, 103)]
    for path in paths:
        path.touch()
    assert list(Numbering.of_member(paths[picked - 1]).paths()) == paths
