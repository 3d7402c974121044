import tracemalloc
from itertools import pairwise

import av
import numpy as np
import pytest
from scipy import ndimage

import flowing_stipple as fs
from flowing_stipple.solver.model.inputs.picture import Picture
from flowing_stipple.solver.numerics.optical_flow import motion
from tests import pictures
from tests.solver.measures import common, footage, masses, scored, shape, steps, tone1

PHOTO, COUNT = pictures.photo(384, 384), 10_000
SPACING = 384 / COUNT**0.5


def played(frames, source=None, **settings):
    simulation = fs.Simulation(fs.Footage(source or frames), count=COUNT, flow_speed=0, **settings)
    return [simulation.frame(frame) for frame in range(len(frames))]


def assert_like_stills(frames, shown, chosen, full=None):
    for k in chosen:
        still = fs.stipple(frames[k], count=round(masses(shown[k], full).sum()))
        scores = scored(frames[k], shown[k], full)
        assert scores["tone1"] < 2.5 * tone1(frames[k], still) and scores["gap"] > 0.83


@pytest.mark.parametrize("noise", [0, 2])
def test_dots_rest_far_from_a_crossing_shape(noise):
    frames, clean = (
        footage("crossing", PHOTO, SPACING, noise=noise),
        footage("crossing", PHOTO, SPACING),
    )
    shown = played(frames)
    assert_like_stills(frames, shown, (1, 6, 15))
    for k in range(1, 16):
        far = ndimage.distance_transform_edt(clean[k] == clean[k - 1]) > 10 * SPACING
        old, new = (
            far[tuple(d.position.astype(int).clip(0, 383).T[::-1])] for d in shown[k - 1 : k + 1]
        )
        kept_old, kept_new = common(shown[k - 1], shown[k])
        moved = np.linalg.norm(steps(shown[k - 1], shown[k]), axis=1)[old[kept_old]]
        assert moved.mean() < 0.02 * SPACING
        assert np.delete(old, kept_old).sum() + np.delete(new, kept_new).sum() < 0.001 * old.sum()


def test_dots_travel_with_a_pan():
    frames = footage("pan", PHOTO, SPACING)
    shown = played(frames)
    assert_like_stills(frames, shown, (1, 6, 15))
    for before, after in pairwise(shown):
        moves = steps(before, after)
        assert len(moves) > 0.95 * len(before)
        assert np.linalg.norm(moves - (-SPACING, 0), axis=1).mean() < 0.15 * SPACING


def test_a_dissolve_is_not_taken_for_motion():
    other = pictures.photo(384, 384, seed=5).astype(float)
    frames = [(PHOTO + (other - PHOTO) * k / 15).round().astype(np.uint8) for k in range(16)]
    assert_like_stills(frames, played(frames), (3, 8, 15))


def test_a_fast_pan_piles_up_no_dots():
    frames = footage("pan", PHOTO, 5 * SPACING, frames=20)
    last = played(frames)[-1]
    assert np.pi * np.square(last.radius).sum() == pytest.approx(
        pictures.ink(frames[-1]).sum(), rel=0.01
    )
    assert tone1(frames[-1], last) < 0.6


def test_a_fade_empties_the_canvas_and_no_dot_pops():
    frames = footage("fade", PHOTO, 0, frames=25)
    frames += frames[::-1]
    shown = played(frames)
    full, seen = shown[0].radius[0], set(shown[0].id)
    assert_like_stills(frames, shown, (1, 8, 16, 19, 21, 22, 26, 27, 28, 30, 37), full)
    assert len(shown[24]) == 0 and masses(shown[12]).sum() == pytest.approx(COUNT / 2, rel=0.02)
    for before, after in pairwise(shown):
        old, new = common(before, after)
        assert np.delete(after.radius, new).max(initial=0) < 0.5 * full
        assert np.delete(before.radius, old).max(initial=0) < 0.5 * full
        assert seen.isdisjoint(np.delete(after.id, new))
        seen.update(after.id)


def test_the_faintest_frames_of_a_slow_fade_keep_their_edges():
    frames = footage("fade", PHOTO, 0, 49)
    shown = played(frames)
    for k in (45, 46, 47):
        assert scored(frames[k], shown[k], shown[0].radius[0])["tone1"] < 1


def test_dots_regain_their_size_when_a_fade_stops_short():
    frames = footage("fade", PHOTO, 0, frames=13)[:11]
    shown = played(frames + frames[-1:] * 48)
    assert shown[10].radius.max() < 0.8 * shown[0].radius[0]
    assert np.allclose(shown[-1].radius, shown[0].radius[0])
    assert len(shown[-1]) == pytest.approx(COUNT / 6, rel=0.02)


def test_a_subject_that_leaves_the_canvas_keeps_the_size_of_its_dots():
    disc = shape(lambda x, y: np.hypot(x - 190, y - 128) - 60)
    frames = [ndimage.shift(disc, (0, 8 * k), order=0, cval=1) for k in range(14)]
    shown = played(frames)
    assert all(dots.radius.max() == pytest.approx(shown[0].radius[0]) for dots in shown)


@pytest.mark.parametrize("darkest", [1, 0.01])
def test_a_fade_is_not_taken_for_motion(darkest):
    ink = ndimage.gaussian_filter(pictures.ink(PHOTO)[::4, ::4], 1).astype(np.float32) * darkest
    u, v, *_ = motion(ink, ink / 2)
    assert np.hypot(u, v).max() < 0.01


def test_cuts_and_blank_frames_are_right_at_once():
    blank, other = np.full_like(PHOTO, 255), pictures.photo(384, 384, seed=5)
    frames = [blank, PHOTO, PHOTO, other, blank]
    shown = played(frames)
    assert len(shown[0]) == len(shown[4]) == 0 and not set(shown[2].id) & set(shown[3].id)
    assert_like_stills(frames, shown, (1, 3))


def test_dots_come_to_a_full_stop_when_the_footage_does():
    frames = footage("crossing", PHOTO, SPACING, frames=6)
    last = played(frames + frames[-1:] * 40)[-1]
    assert not last.velocity.any() and np.ptp(last.radius) == 0


def test_an_encoded_clip_is_followed_as_well(tmp_path):
    with av.open(tmp_path / "clip.mp4", "w") as file:
        stream = file.add_stream("libx264", 24, width=384, height=384, options={"crf": "20"})
        for frame in footage("crossing", PHOTO, SPACING, noise=1):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        file.mux(stream.encode())
    with av.open(tmp_path / "clip.mp4") as file:
        frames = [frame.to_ndarray(format="rgb24")[..., 1] for frame in file.decode(video=0)]
    assert_like_stills(frames, played(frames, tmp_path / "clip.mp4"), (1, 6, 15))


def test_a_matte_cuts_the_subject_out():
    matte = 255 - pictures.silhouette(384, 384)
    cut_out = 255 - (255.0 - PHOTO) * matte / 255
    scores = scored(cut_out, fs.stipple(PHOTO, matte=matte, count=5000))
    assert scores["tone1"] < 0.6 and scores["stray"] == 0


def test_count_and_tone_can_be_keyed():
    simulation = fs.Simulation(PHOTO, count={0: 4000, 20: 6000})
    dots = simulation.frame(40)
    assert masses(dots).sum() == pytest.approx(6000, abs=10) and tone1(PHOTO, dots) < 0.5
    assert len(common(simulation.frame(0), dots)[0]) > 3600
    dots = fs.Simulation(PHOTO, count=4000, flow_speed=0, gamma={0: 1, 20: 2}).frame(40)
    darker = pictures.ink(PHOTO) ** 2
    assert np.pi * np.square(dots.radius).sum() == pytest.approx(darker.sum(), rel=0.01)


def titled(watermark, brief=range(10, 50), fading=False):
    def picture(frame):
        pixels = np.full((144, 256), 255, np.uint8)
        pixels[132:138, 240:250] = 255 - 200 * watermark
        if frame in brief:
            strength = min((frame - brief.start + 1) / 8, 1) if fading else 1
            pixels[40:88, 56:200] = 255 - strength * (255 - pictures.letters(144, 48))
        return pixels

    return [picture(frame) for frame in range(240)]


@pytest.mark.parametrize("watermark", [False, True])
@pytest.mark.parametrize("brief", [range(10, 50), range(17, 28)])  # sampled, and missed
@pytest.mark.parametrize("fading", [False, True])
def test_a_brief_subject_gets_its_count_and_no_frame_far_more(watermark, brief, fading):
    frames = titled(watermark, brief, fading)
    simulation = fs.Simulation(fs.Footage(frames), count=2000)
    assert max(len(simulation.frame(frame)) for frame in range(56)) <= 2500
    last = simulation.frame(brief[-1])
    assert masses(last).sum() == pytest.approx(2000, rel=0.11)
    assert tone1(frames[brief[-1]], last) < 3


def test_a_brief_white_title_on_transparency_gets_dots():
    frames = [np.dstack([np.full_like(f, 255), 255 - f]) for f in titled(False, range(17, 28))]
    assert len(fs.Simulation(fs.Footage(frames), count=2000).frame(17)) == 2000


def test_keyed_tone_reads_no_frame_twice():
    loads = []

    def counted(k, pixels):
        return Picture(k, lambda: loads.append(k) or pixels[..., None])

    clip = [counted(*pair) for pair in enumerate(footage("crossing", PHOTO[::4, ::4], 1, 40))]
    simulation = fs.Simulation(fs.Footage(clip), count=500, gamma={0: 1, 30: 0.5})
    simulation.frame(2)
    loads.clear()
    simulation.frame(20)
    assert loads == list(range(3, 21))


def test_pictures_that_a_function_returns_are_not_kept():
    made = []

    def matte(frame):
        made.append(np.full((500, 500), 255 - frame, np.uint8))
        return made.pop()

    simulation = fs.Simulation(PHOTO[::4, ::4], count=200, matte=matte, memory_mb=0)
    simulation.frame(4)
    tracemalloc.start()
    simulation.frame(44)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 10 * 500 * 500


def test_dots_born_in_footage_get_the_size_that_levels_wants():
    frames = [shape(lambda x, y, k=k: np.hypot(x - 128, y - 128) - 100) for k in range(12)]
    frames = [1 - (1 - frame) * (0.7 + 0.025 * k) for k, frame in enumerate(frames)]
    simulation = fs.Simulation(fs.Footage(frames), count=20_000, levels=3, flow_speed=0)
    before, after = simulation.frame(3), simulation.frame(4)
    newborn = np.delete(after.level, common(before, after)[1])
    assert len(newborn) > 50 and newborn.mean() > 0.9 * before.level.mean() > 2


def test_all_inks_move_as_one():
    wide = pictures.color_photo(300, 200)
    frames = [wide[:, 3 * k :][:, :256] for k in range(4)]
    simulation = fs.Simulation(fs.Footage(frames), count=8000, inks="cmyk", flow_speed=0)
    before, after = simulation.frame(2), simulation.frame(3)
    moves, ink = steps(before, after), before.ink[common(before, after)[0]]
    for k in range(4):
        assert np.median(moves[ink == k], axis=0) == pytest.approx((-3, 0), abs=0.6)
