"""A picture gives the same pixels however it was saved."""

import struct
import zlib

import numpy as np
import OpenImageIO as oiio
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageOps

from flowing_stipple import StippleError
from flowing_stipple.files.read.pictures import as_picture, read_pixels
from flowing_stipple.files.read.pixels import from_linear
from flowing_stipple.solver.model.srgb import to_linear
from tests import pictures

pytestmark = pytest.mark.both_numpys

RGB = pictures.color_photo(48, 32)
RGBA = np.dstack([RGB, pictures.ramp(48, 32)])
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]


def seen(pixels):
    """Colour times alpha, then alpha: what hides under transparency doesn't count."""
    pixels = np.atleast_3d(pixels / 255 if pixels.dtype == np.uint8 else pixels)
    has_alpha = pixels.shape[2] % 2 == 0
    alpha = pixels[..., -1:] if has_alpha else np.ones((*pixels.shape[:2], 1))
    return np.dstack([pixels[..., : pixels.shape[2] - has_alpha] * alpha * np.ones(3), alpha])


def assert_reads_as(path, expected, levels=0.01):
    np.testing.assert_allclose(seen(read_pixels(path)), seen(expected), atol=levels / 255)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(samples, depth, color_type, interlaced=False, chunks=b"", size=None):
    """No library writes every form of PNG."""
    data = b""
    for top, left, down, across in [*ADAM7, (1, 0, 2, 1)] if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
            data += b"\0" + np.packbits(bits.astype(np.uint8)).tobytes()
    header = struct.pack(
        ">IIBBBBB", *(size or samples.shape[1::-1]), depth, color_type, 0, 0, interlaced
    )
    body = chunk(b"IHDR", header) + chunks + chunk(b"IDAT", zlib.compress(data))
    return b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND", b"")


def write_exr(path, pixels, names):
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], len(names), "float")
    spec.channelnames = names
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(pixels.astype(np.float32))
    file.close()
    return path


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("color_type", "channels", "depth"),
    [(0, 1, depth) for depth in (1, 2, 4, 8, 16)]
    + [(*form, depth) for form in ((2, 3), (4, 2), (6, 4)) for depth in (8, 16)],
)
def test_png_of_every_type_and_depth(tmp_path, color_type, channels, depth, interlaced):
    samples = np.random.default_rng(0).integers(0, 2**depth, (9, 13, channels))
    (tmp_path / "a.png").write_bytes(png(samples, depth, color_type, interlaced))
    assert_reads_as(tmp_path / "a.png", samples / (2**depth - 1), 0.001)


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_png_palette_with_transparency(tmp_path, depth):
    rng = np.random.default_rng(0)
    palette, index = (
        rng.integers(0, 256, (2**depth, 4), np.uint8),
        rng.integers(0, 2**depth, (9, 13)),
    )
    chunks = chunk(b"PLTE", palette[:, :3].tobytes()) + chunk(b"tRNS", palette[:, 3].tobytes())
    (tmp_path / "a.png").write_bytes(png(index, depth, 3, chunks=chunks))
    assert_reads_as(tmp_path / "a.png", palette[index])


@pytest.mark.parametrize(("channels", "depth"), [(1, 4), (1, 16), (3, 8), (3, 16)])
def test_png_with_one_transparent_colour(tmp_path, channels, depth):
    samples = np.random.default_rng(0).integers(1, 3, (9, 13, channels))
    key = chunk(b"tRNS", b"\0\1" * channels)
    (tmp_path / "a.png").write_bytes(png(samples, depth, channels - 1, chunks=key))
    alpha = (samples != 1).any(axis=2)
    assert_reads_as(tmp_path / "a.png", np.dstack([samples / (2**depth - 1), alpha]))


@pytest.mark.parametrize("name", ["a.tif", "a.webp", "a.tga", "A.PNG", "é 肖像 #1 %04d.png"])
def test_lossless_files_keep_colour_and_alpha(tmp_path, name):
    Image.fromarray(RGBA).save(tmp_path / name, lossless=True)
    assert_reads_as(tmp_path / name, RGBA)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("alpha", ["unassalpha", "assocalpha"])
def test_tiff_with_straight_or_premultiplied_alpha(tmp_path, kind, alpha):
    values = seen(RGBA) if alpha == "assocalpha" else RGBA / 255
    stored = values if kind is np.float32 else np.rint(values * np.iinfo(kind).max)
    tifffile.imwrite(
        tmp_path / "a.tif", stored.astype(kind), photometric="rgb", extrasamples=[alpha]
    )
    assert_reads_as(tmp_path / "a.tif", RGBA, 0.51)


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [("a.jpg", "RGB", {"progressive": True}), ("a.jpg", "CMYK", {}), ("a.tif", "CMYK", {})],
)
def test_progressive_and_cmyk(tmp_path, name, mode, options):
    best = {"quality": 100, "subsampling": 0} if name == "a.jpg" else {}
    Image.fromarray(RGB).convert(mode).save(tmp_path / name, **best, **options)
    assert_reads_as(tmp_path / name, RGB, 4)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(path, exif=exif)
    assert_reads_as(path, np.asarray(ImageOps.exif_transpose(Image.open(path))), 1.01)


def test_a_jpeg_with_a_wrong_suffix_and_spare_bytes(tmp_path):
    clean = pictures.save(RGB, tmp_path / "a.jpg")
    data = clean.read_bytes()
    (tmp_path / "b.png").write_bytes(data[:-2] + bytes(40) + data[-2:] + b"a phone's trailer")
    assert_reads_as(tmp_path / "b.png", read_pixels(clean))


@pytest.mark.parametrize("layer", ["", "ViewLayer.Combined."])
def test_exr_is_linear_and_premultiplied_among_other_passes(tmp_path, layer):
    linear = seen(np.dstack([to_linear(RGB / 255), RGBA[..., 3] / 255]))
    names = [layer + part for part in "RGBA"] + [f"ViewLayer.AO.{part}" for part in "RGB"]
    assert_reads_as(write_exr(tmp_path / "a.exr", np.dstack([linear, RGB]), names), RGBA)


def test_exr_depth_is_not_alpha_and_wild_values_are_tamed(tmp_path):
    grey = np.array([[7.0, np.nan, np.inf, -1, 0.21586]])
    path = write_exr(tmp_path / "a.exr", np.dstack([grey] * 3 + [np.zeros((1, 5))]), list("RGBZ"))
    assert_reads_as(path, np.array([[255, 255, 255, 0, 128]], np.uint8))


@given(arrays(np.float32, st.tuples(st.integers(1, 3), st.integers(1, 3), st.integers(1, 4))))
def test_any_floats_become_valid_pixels(linear):
    pixels = from_linear(linear)
    assert pixels.shape == linear.shape and ((pixels >= 0) & (pixels <= 1)).all()


def test_white_stays_exactly_white():
    assert (from_linear(np.full((1, 1, 4), 0.3, np.float32))[..., :3] == 1).all()


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_a_cut_off_file_is_refused_by_name(tmp_path, suffix, kept):
    path = pictures.save(pictures.color_photo(96, 96), tmp_path / f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(StippleError, match=rf"^[^\n]*cut\.{suffix}[^\n]*$"):
        as_picture(path)


@pytest.mark.parametrize("mode", ["P", "PA", "CMYK", "HSV", "YCbCr", "LAB", "RGBX", "RGBa"])
def test_a_pillow_image_gives_what_it_shows(mode):
    flat = RGB // 128 * 102 + 51  # few colours, all in Pillow's own palette
    image = Image.fromarray(flat).convert("RGBA" if mode == "RGBa" else "RGB")
    pixels = as_picture((image.convert("P") if mode == "PA" else image).convert(mode)).load()
    levels = 6 if mode == "LAB" else 4  # what eight bits of each can hold
    np.testing.assert_allclose(seen(pixels), seen(flat), atol=levels / 255)


def test_grey_deep_transparent_and_turned_pillow_images():
    grey, alpha = RGB[..., 0], RGBA[..., 3]
    keyed, turned = Image.fromarray(grey), Image.fromarray(np.rot90(RGB))
    keyed.info["transparency"] = int(grey[0, 0])
    turned.getexif()[0x0112] = 6
    for image, expected in [
        (Image.fromarray(grey > 99), 1.0 * (grey > 99)),
        (Image.fromarray(np.dstack([grey, alpha])), np.dstack([grey, alpha])),
        (Image.fromarray(grey * np.uint16(257)), grey),
        (Image.fromarray((grey * np.uint16(257)).astype(">u2")), grey),
        (keyed, np.dstack([grey / 255, grey != grey[0, 0]])),
        (turned, RGB),
    ]:
        np.testing.assert_allclose(seen(as_picture(image).load()), seen(expected), atol=1e-6)


def test_floats_on_another_scale_are_refused_and_overshoot_is_clipped():
    for array in (RGB.astype(float), RGB / 127.5 - 1, Image.fromarray(RGB).convert("F")):
        with pytest.raises(StippleError, match="from 0 to 1"):
            as_picture(array)
    assert as_picture([[-0.1, 1.1, np.nan]]).load().ravel().tolist() == [0, 1, 1]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StippleError, match=r"no file .*gone\.png"):
        as_picture(tmp_path / "gone.png")


def test_an_empty_or_locked_file_is_not_called_damaged(tmp_path, monkeypatch):
    (path := tmp_path / "a.png").touch()
    with pytest.raises(StippleError, match="is empty"):
        read_pixels(path)

    def locked(*unused):
        raise PermissionError(13, "Permission denied")

    pictures.save(RGB, path)
    monkeypatch.setattr(type(path), "open", locked)
    with pytest.raises(StippleError, match=r"a\.png: Permission denied$"):
        read_pixels(path)


@pytest.mark.parametrize(("name", "mode"), [("a.webp", "RGB"), ("a.tif", "YCbCr")])
def test_pillows_lower_limit_on_pixels_does_not_apply(tmp_path, monkeypatch, name, mode):
    Image.fromarray(RGB).convert(mode).save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read_pixels(tmp_path / name).shape == RGB.shape and Image.MAX_IMAGE_PIXELS == 10


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.png").write_bytes(png(np.zeros((1, 1), int), 8, 0, size=(30_000, 20_000)))
    with pytest.raises(StippleError, match="30,000 x 20,000 pixels; the limit"):
        as_picture(tmp_path / "a.png")


def test_a_rewritten_file_gets_a_new_key(tmp_path):
    before = as_picture(pictures.save(RGB, tmp_path / "a.png"))
    assert before == as_picture(tmp_path / "a.png")
    assert before != as_picture(pictures.save(RGB[:9], tmp_path / "a.png"))
