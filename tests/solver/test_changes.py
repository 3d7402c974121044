"""Count, tone, cuts and loops: what changes over time, and what must carry on through it."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowing_stipple as fs
from flowing_stipple.solver.backend.workspace import leftovers
from flowing_stipple.solver.model.particles import Particles
from tests import pictures
from tests.solver.measures import common, distances, footage, masses, steps, tone1

PHOTO, LETTERS = pictures.photo(128, 128), pictures.letters(128, 128)
BLANK = np.full_like(PHOTO, 255)


def ink_area(dots):
    return np.pi * np.square(dots.radius.astype(float)).sum()


def assert_no_pops(frames):
    full = max(dots.radius.max(initial=0) for dots in frames)
    for before, after in pairwise(frames):
        for dots, kept in zip((before, after), common(before, after), strict=True):
            assert np.delete(dots.radius, kept).max(initial=0) < 0.5 * full


@pytest.mark.parametrize(
    "keys", [{0: 2000, 48: 8000}, {0: 8000, 48: 2000}, {0: 2000, 24: 6000, 48: 2000}]
)
def test_count_ramps_through_a_morph(keys):
    simulation = fs.Simulation(fs.Morph({0: PHOTO, 48: LETTERS}), count=keys)
    frames = [simulation.frame(frame) for frame in range(51)]
    wanted = np.interp(range(51), list(keys), list(keys.values()))
    assert np.allclose([len(dots) for dots in frames], wanted, rtol=0.2)
    assert len(frames[48]) == keys[48] and np.array_equal(frames[48].id, frames[50].id)
    assert tone1(LETTERS, frames[48]) < 1.01 * tone1(LETTERS, fs.stipple(LETTERS, count=keys[48]))
    assert_no_pops(frames)


@pytest.mark.parametrize("tone", [{"gamma": {0: 1, 24: 2.5}}, {"white_point": {0: 1, 24: 0.6}}])
def test_tone_ramps_through_a_morph(tone):
    other = pictures.photo(128, 128, seed=4)
    simulation = fs.Simulation(fs.Morph({0: PHOTO, 24: other}), count=4000, **tone)
    first, halfway, last, after = (simulation.frame(frame) for frame in (0, 12, 24, 25))
    goal = fs.stipple(other, **{name: keys[24] for name, keys in tone.items()})
    assert ink_area(last) == pytest.approx(ink_area(goal), rel=0.01)
    assert 0.9 * len(first) > len(halfway) > 1.1 * len(last) and np.array_equal(last.id, after.id)


@pytest.mark.parametrize("other", [PHOTO, LETTERS])
def test_dots_keep_flowing_through_a_morph(other):
    simulation = fs.Simulation(fs.Morph({0: PHOTO, 54: other}), count=4000, morph_hold=6)
    velocity = np.array([simulation.frame(frame).velocity for frame in range(58)])
    assert np.linalg.norm(velocity, axis=2).mean(axis=1).min() > 0.85 * 0.04 * 128
    for before, after in (velocity[6:8], velocity[54:56]):
        assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.75


def test_a_morph_goes_to_and_from_footage_through_a_matte():
    clip, matte = footage("pan", PHOTO, 1, frames=40), np.uint8([[255, 255, 255, 0]]).repeat(32, 1)
    source = fs.Morph({0: LETTERS, 12: fs.Footage(clip), 36: LETTERS})
    simulation = fs.Simulation(source, count=4000, morph_hold=8, matte=matte, flow_speed=0)
    for frame, pixels in ((0, LETTERS), (12, clip[12]), (20, clip[20]), (36, LETTERS)):
        assert tone1(np.where(matte, pixels, 255), simulation.frame(frame)) < 1


def test_dots_leave_and_join_footage_at_its_own_speed():
    clip = fs.Footage(footage("pan", pictures.photo(), 3, frames=64))
    simulation = fs.Simulation(
        fs.Morph({0: clip, 60: clip}), count=8000, morph_hold=4, flow_speed=0
    )
    for frame in (4, 5, 60, 61):
        moves = steps(simulation.frame(frame - 1), simulation.frame(frame))
        assert np.median(moves[:, 0]) == pytest.approx(-3, abs=0.6)


def test_a_morph_comes_from_blank_paper_and_returns_to_it():
    simulation = fs.Simulation(fs.Morph({0: BLANK, 20: LETTERS, 40: BLANK}), count=2000)
    frames = [simulation.frame(frame) for frame in range(42)]
    assert [len(frames[k]) for k in (0, 20, 40, 41)] == [0, 2000, 0, 0]
    assert 800 < len(frames[10]) < 1200 and tone1(LETTERS, frames[20]) < 0.5
    assert_no_pops(frames)


@pytest.mark.parametrize("ratio", [4, 0.25])
def test_a_step_in_count_grows_and_shrinks_the_dots(ratio):
    simulation = fs.Simulation(PHOTO, count={3: 4000, 4: round(4000 * ratio)})
    frames = [simulation.frame(frame) for frame in range(20)]
    assert len(common(frames[3], frames[19])[0]) > 0.9 * min(4000, 4000 * ratio)
    assert len(frames[19]) == pytest.approx(4000 * ratio, rel=0.02)
    assert np.allclose([ink_area(dots) for dots in frames], ink_area(frames[0]), rtol=0.04)
    assert tone1(PHOTO, frames[19]) < 0.6
    assert_no_pops(frames)


@pytest.mark.parametrize("source", [PHOTO, fs.Footage(footage("pan", PHOTO, 1))])
def test_a_step_in_tone_is_no_cut(source):
    simulation = fs.Simulation(source, count=4000, gamma={3: 1, 4: 3, 9: 3, 10: 1})
    for frame in (4, 10):
        before, after = simulation.frame(frame - 1), simulation.frame(frame)
        assert len(common(before, after)[0]) > 0.6 * len(before)
    assert masses(simulation.frame(30)).sum() == pytest.approx(4000, rel=0.05)


@pytest.mark.parametrize(
    ("source", "count"),
    [
        (fs.Footage([LETTERS] * 61 + [LETTERS[::-1].T]), 2000),
        (fs.Footage([LETTERS] * 61 + [pictures.silhouette(128, 128)]), 4000),
        (LETTERS, {60: 2000, 61: 5000}),
    ],
)
def test_a_pool_stays_where_it_is(source, count):
    simulation = fs.Simulation(source, count=count, hold={0: 0, 90: 0, 91: 1}, flow_speed=0)
    before, after = simulation.frame(60), simulation.frame(61)
    assert len(common(before, after)[0]) == len(before)
    assert np.linalg.norm(steps(before, after), axis=1).mean() < 1
    assert after.position[:, 1].min() > before.position[:, 1].min() - 3
    assert_no_pops([simulation.frame(frame) for frame in range(60, 70)])
    last = LETTERS if source is LETTERS else source.retimed(24)(99).load()[..., 0]
    assert tone1(last, simulation.frame(130)) < 1


def test_a_cut_replaces_the_held_dots_and_leaves_the_free_ones():
    source, left = fs.Footage([PHOTO] * 9 + [PHOTO[::-1, ::-1]]), fs.Region.box(-9, -9, 64, 200)
    simulation = fs.Simulation(source, count=3000, mask=left, mask_softness=0, flow_speed=0)
    first, after = simulation.frame(0), simulation.frame(9)
    assert np.array_equal(np.isin(first.id, after.id), first.position[:, 0] > 64)


def test_levels_return_from_a_liquid_under_a_flow_mask():
    mask, hold = fs.Region.box(0, 0, 64, 128), {2: 1, 3: 0, 9: 0, 10: 1}
    simulation = fs.Simulation(
        LETTERS, count=4000, levels=2, hold=hold, mask=mask, mask_limits="flow"
    )
    assert ink_area(simulation.frame(40)) == pytest.approx(ink_area(simulation.frame(0)), rel=1e-3)


def wave(frame):
    return np.sin(2 * np.pi * frame / 48)


@pytest.mark.parametrize(
    "keywords",
    [
        {
            "source": fs.Footage(
                [np.roll(LETTERS, round(5 * wave(2 * k)), 0) for k in range(24)], cyclic=True
            )
        },
        {"source": fs.Morph({0: PHOTO, 24: LETTERS, 48: PHOTO})},
        {"gamma": lambda frame: 1.3 + 0.3 * wave(frame)},
        {"count": lambda frame: round(3000 + 600 * wave(frame))},
        {"burst": lambda frame: 0.1 * (frame % 24 == 21)},
        {"forces": fs.Force("vortex", 100, (64, 64))},
        {"forces": lambda frame: fs.Force("wind", 100 * wave(frame), axis=(1, 0))},
        {"hold": lambda frame: float(frame % 48 < 30 and frame % 48 > 4)},
    ],
)
def test_a_loop_closes_whenever_its_inputs_repeat(keywords):
    simulation = fs.Simulation(**{"source": PHOTO, "count": 3000, "loop_frames": 48} | keywords)
    frames = [simulation.frame(frame) for frame in range(50)]
    first, last = (np.c_[d.position, d.velocity, d.radius] for d in (frames[0], frames[48]))
    assert not simulation.notes and sorted(map(tuple, first)) == sorted(map(tuple, last))
    plain = fs.Simulation(**{"source": PHOTO, "count": 3000} | keywords)
    for frame in range(26, 49):
        ours, usual = (np.linalg.norm(s.frame(frame).velocity, axis=1) for s in (simulation, plain))
        assert ours.mean() < 1.5 * usual.mean() + 3, frame


@pytest.mark.parametrize(
    ("keywords", "note"),
    [
        ({"loop_frames": 12, "gamma": {0: 1, 9: 2}}, "loop can't close: Gamma must"),
        ({"loop_frames": 12, "source": fs.Footage([PHOTO, LETTERS])}, "the picture must"),
        ({"loop_frames": 12, "source": fs.Placed(PHOTO, scale={0: 1, 9: 2})}, "the picture must"),
        ({"loop_frames": 12, "start": "scattered"}, "Start scatters"),
        ({"focus": (3, 4)}, "focus has no effect without levels"),
        ({"mask_invert": True}, "without a mask"),
        ({"morph_swirl": 0.1}, "without a morph"),
        ({"sag": 1}, "classic"),
    ],
)
def test_what_cannot_take_effect_is_said(keywords, note):
    with pytest.warns(fs.StippleWarning, match=note):
        fs.Simulation(**{"source": PHOTO} | keywords)


@given(st.integers(0, 9), st.lists(st.integers(0, 8), max_size=5), st.integers(0, 99))
def test_a_remap_keeps_each_dots_columns_together(count, parents, seed):
    rng = np.random.default_rng(seed)
    place = rng.random((count, 2), np.float32)
    table = Particles.at_rest(place).but(free_position=place + 1, support=place[:, 0].copy())
    kept, parents = np.flatnonzero(rng.random(count) < 0.6), np.intp(parents) % max(count, 1)
    homes = rng.random((len(parents), 2), np.float32)
    after = table.remapped(kept, parents, position=homes)
    assert after.id.tolist() == [*kept, *range(count, count + len(parents))]
    assert np.allclose(after.free_position, after.position + bool(count), atol=1e-6)
    assert count == 0 or np.array_equal(after.support, place[np.r_[kept, parents], 0])
    assert distances(after.position[len(kept) :], homes).max(initial=0) == 0


def test_working_memory_is_used_again_only_when_no_view_of_it_is_left():
    view = leftovers((12_345, 7), np.float32)[5:].T
    address, other = view.ctypes.data - 140, leftovers((12_345, 7), np.float32)
    assert not np.shares_memory(view, other)
    del view
    assert leftovers((12_345, 7), np.float32).ctypes.data == address
