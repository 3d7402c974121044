import numpy as np
import pytest

import flowing_stipple as fs
from benchmarks.score import score
from tests import pictures
from tests.solver.measures import distances, jitter, masses, scored, steps, tone1

PHOTO, ANIMAL = pictures.photo(), pictures.silhouette()


@pytest.mark.both_numpys
@pytest.mark.parametrize(
    ("pixels", "limit"), [(PHOTO, 0.21), (ANIMAL, 0.1), (pictures.ramp(384, 128), 0.95)]
)
def test_a_still_has_accurate_tone_and_even_dots(pixels, limit):
    dots = fs.stipple(pixels, count=5000)
    scores = scored(pixels, dots)
    assert len(dots) == 5000 and list(dots.id) == list(range(5000))
    assert scores["tone1"] < limit and scores["gap"] > 0.875 and scores["stray"] == 0
    assert np.pi * np.square(dots.radius).sum() == pytest.approx(pictures.ink(pixels).sum(), 1e-3)


@pytest.mark.parametrize("count", [5000, 20_000])
def test_dots_stay_centred_on_strokes_thinner_than_far_pressures_cells(count):
    pixels = pictures.line_art(1500, 1000)
    assert tone1(pixels, fs.stipple(pixels, count=count)) < 0.15


def test_small_type_stays_legible_in_flow():
    pixels = pictures.paragraph()
    simulation = fs.Simulation(pixels)
    assert max(tone1(pixels, simulation.frame(k)) for k in (24, 48, 96)) < 1.6
    assert np.linalg.norm(simulation.frame(0).velocity, axis=1).mean() == pytest.approx(77, rel=0.1)


def test_classic_shows_the_picture_but_the_default_beats_it():
    classic = scored(PHOTO, fs.stipple(PHOTO, count=5000, method="classic"))
    even = scored(PHOTO, fs.stipple(PHOTO, count=5000))
    flat = scored(PHOTO, fs.stipple(np.zeros_like(PHOTO), count=5000))
    assert 10 * even["tone1"] < classic["tone1"] < flat["tone1"] / 3
    assert even["gap"] > classic["gap"] + 0.1


def test_texture_runs_from_organic_to_crystalline():
    order = [
        scored(PHOTO, fs.stipple(PHOTO, count=4000, texture=t))["lattice"] for t in (0, 0.5, 1)
    ]
    assert order[0] < 0.55 < order[1] < order[2] - 0.05


def test_invert_inks_the_light_and_never_the_transparent():
    pixels = np.dstack([PHOTO, np.tile(np.repeat(np.uint8([255, 0]), 128), (256, 1))])
    dots = fs.stipple(pixels, count=3000, invert=True)
    assert dots.position[:, 0].max() <= 128
    assert score(PHOTO / 255 * (pixels[..., 1] > 0), dots.position)["tone1"] < 1


def test_a_white_logo_on_transparency_gives_that_logo():
    pixels = np.dstack([np.full_like(ANIMAL, 255), 255 - ANIMAL])
    assert tone1(ANIMAL, fs.stipple(pixels, count=5000)) < 0.1


@pytest.mark.parametrize("pixels", [np.full((8, 8), 255, np.uint8), np.zeros((8, 8, 4), np.uint8)])
def test_a_blank_picture_is_refused(pixels):
    with pytest.raises(fs.StippleError, match="blank"):
        fs.stipple(pixels)


@pytest.mark.parametrize("seed", range(5))
def test_a_small_word_on_a_wide_canvas_keeps_its_tone_and_all_its_dots(seed):
    pixels = np.full((1400, 1900), 255, np.uint8)
    pixels[600:632, 900:996] = pictures.letters()[::4, ::4]
    simulation = fs.Simulation(pixels, count=1500, seed=seed)
    for frame in (0, 12):
        scores = scored(pixels, simulation.frame(frame))
        assert scores["stray"] == 0 and scores["tone1"] < 0.6


def test_a_speck_with_too_many_dots_is_refused():
    pixels = np.full((1000, 1000), 255, np.uint8)
    pixels[5, 5] = 0
    with pytest.raises(fs.StippleError, match="Crop the picture"):
        fs.stipple(pixels, count=1_000_000)


def test_no_pixel_grid_shows_under_many_dots():
    pixels = np.tile(np.uint8([30, 90, 150, 210]), (4, 1))
    x = fs.stipple(pixels, count=40_000).position[:, 0]
    counts = np.histogram(x, 12, (0.5, 3.5))[0]
    falls = -np.diff(counts)
    assert falls.min() > 0.6 * falls.mean()


def test_dots_take_the_colour_under_them_and_none_from_under_transparency():
    pixels = np.zeros((64, 96, 4), np.uint8)
    pixels[:, :32], pixels[:, 32:64], pixels[:, 64:] = (
        (200, 0, 0, 255),
        (0, 255, 0, 0),
        (0, 0, 100, 255),
    )
    dots = fs.stipple(pixels, count=2000)
    expected = np.where(dots.position[:, :1] < 48, (200, 0, 0, 255), (0, 0, 100, 255)) / 255
    assert np.allclose(dots.color, expected, atol=1e-3)


@pytest.mark.parametrize(("pixels", "limit"), [(PHOTO, 0.29), (ANIMAL, 0.22)])
def test_flow_keeps_the_picture_while_dots_really_travel(pixels, limit):
    simulation = fs.Simulation(pixels, count=5000, flow_speed=0.04)
    frames = [simulation.frame(frame) for frame in range(36, 49)]
    for dots in (frames[-1], simulation.frame(2000)):
        scores = scored(pixels, dots)
        assert scores["tone1"] < limit and scores["gap"] > 0.845 and scores["stray"] == 0
        assert np.linalg.norm(dots.velocity, axis=1).mean() == pytest.approx(0.04 * 256, rel=0.1)
    assert jitter(frames) < 0.15
    assert distances(frames[-1].position, simulation.frame(0).position).mean() > 0.6 * 0.08 * 256


@pytest.mark.parametrize(("width", "count"), [(750, 10_000), (3000, 20_000)])
def test_flow_does_not_drain_thin_lines(width, count):
    pixels = pictures.line_art(width, width * 2 // 3)
    scores = scored(pixels, fs.Simulation(pixels, count=count).frame(60))
    assert scores["tone1"] < 1.7 and scores["stray"] == 0


def test_a_draft_moves_like_the_final():
    def coarse_velocity(count):
        dots = fs.Simulation(PHOTO, count=count).frame(12)
        sums = [
            np.histogram2d(*dots.position.T, 6, [(0, 256)] * 2, weights=v)[0]
            for v in dots.velocity.T
        ]
        return np.ravel(sums)

    assert np.corrcoef(coarse_velocity(2000), coarse_velocity(20_000))[0, 1] > 0.97


@pytest.mark.parametrize("method", ["even", "classic"])
def test_at_speed_zero_the_dots_come_to_a_full_stop(method):
    simulation = fs.Simulation(PHOTO, count=2000, method=method, flow_speed={5: 0.1, 6: 0})
    assert simulation.frame(5).velocity.any() and not simulation.frame(24).velocity.any()
    assert np.array_equal(simulation.frame(24).position, simulation.frame(60).position)


def test_flow_can_follow_contours():
    glow = np.hypot(*(np.indices((256, 256)) - 127.5)).clip(0, 110) / 128
    dots = fs.Simulation(glow, count=5000, flow_contour=1).frame(10)
    offset = dots.position - 128
    outwards = (dots.velocity * offset).sum(axis=1) / np.linalg.norm(offset, axis=1)
    assert abs(outwards).mean() < 0.15 * np.linalg.norm(dots.velocity, axis=1).mean()


@pytest.mark.parametrize("pixels", [PHOTO, ANIMAL])
def test_flow_can_go_one_way_and_keep_the_tone(pixels):
    simulation = fs.Simulation(pixels, count=5000, flow_directed=1, flow_angle=90)
    right, down = np.median(steps(simulation.frame(29), simulation.frame(30)), axis=0) * 24 / 256
    assert abs(right) < 0.008 and down == pytest.approx(-0.04, rel=0.3)
    assert tone1(pixels, simulation.frame(30)) < 0.5
    assert masses(simulation.frame(30)).sum() == pytest.approx(5000, rel=0.01)


def test_a_mask_can_limit_the_flow():
    mask = fs.Region.box(-50, -50, 100, 300)
    dots = fs.Simulation(PHOTO, count=4000, mask=mask, mask_limits="flow").frame(20)
    speed, x = np.linalg.norm(dots.velocity, axis=1), dots.position[:, 0]
    assert speed[x < 80].mean() > 4 and not speed[x > 115].any()
