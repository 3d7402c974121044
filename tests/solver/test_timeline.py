"""A frame depends on the frame inputs alone."""

import gc
import os
import re
import subprocess
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import flowing_stipple as fs
from flowing_stipple.solver.frame_cache import Budget
from flowing_stipple.solver.model.inputs import relevance
from flowing_stipple.solver.model.inputs.frame_input import FrameInput, Showing
from flowing_stipple.solver.model.inputs.picture import Picture
from flowing_stipple.solver.model.settings import SPECS, Settings
from flowing_stipple.solver.timeline import Timeline
from tests import meshes, pictures
from tests.solver.measures import footage, same
from tests.solver.test_motion_vectors import MOTION, PICTURES

PHOTO, LETTERS = pictures.color_photo(96, 96), pictures.letters(96, 64)
BALL, FACES, _ = meshes.sphere(8)
WOBBLING = fs.Mesh(lambda f: BALL * (1 + f / 20, 1, 1), FACES, lambda f: abs(BALL[:, f // 4 % 3]))
SHOTS = {
    "flow": lambda: (PHOTO, {"flow_speed": {0: 0.02, 9: 0.2}, "swirl_size": {0: 0.2, 9: 0.7}}),
    "mesh": lambda: (fs.Morph({0: WOBBLING, 11: fs.Mesh(*meshes.cube())}, stays={0: 7}), {}),
    "classic": lambda: (PHOTO, {"method": "classic"}),
    "morph": lambda: (fs.Morph({0: PHOTO, 6: LETTERS, 11: PHOTO}), {"morph_swirl": 0.1}),
    "layout": lambda: (
        fs.Morph({0: fs.Placed(PHOTO, scale={0: 0.6, 9: 0.7}), 11: LETTERS}, stays={0: 5}),
        {"canvas": (128, 72)},
    ),
    "loop": lambda: (PHOTO, {"loop_frames": 8, "levels": 2}),
    "footage": lambda: (fs.Footage(footage("pan", pictures.photo(96, 96), 2)), {"levels": 1}),
    "guide": lambda: (LETTERS, {"guide": lambda frame: fs.Curve([(0, 0), (90, 5 * frame)])}),
    "rows": lambda: (PHOTO, {"rows": {0: 1, 9: 0.5}, "rows_along": {0: "auto", 6: "flow"}}),
    "vectors": lambda: (fs.Footage(PICTURES, motion=MOTION, cyclic=True), {"hold": {7: 1, 9: 0.5}}),
    "inks": lambda: (PHOTO, {"inks": "cmyk", "count": {2: 1200, 8: 900}}),
    "exact": lambda: (
        fs.Morph({0: PHOTO, 6: LETTERS}),
        {
            "tone_response": "exact",
            "size_by_tone": {0: 1, 9: 0.3},
            "detail": 1,
            "hold": {7: 1, 8: 0},
        },
    ),
    "interlock": lambda: (PHOTO, {"inks": "palette", "interlock": 1, "overprint": True}),
    "liquid": lambda: (LETTERS, {"hold": {2: 1, 3: 0, 9: 0, 10: 1}, "levels": 2, "outline": True}),
    "dust": lambda: (
        fs.Morph({0: LETTERS, 11: PHOTO}),
        {"start": "scattered", "gravity": 0, "scatter_depth": 0.2, "relief": 0.1, "stray_fade": 1},
    ),
    "poured": lambda: (
        LETTERS,
        {
            "hold": 0,
            "viscosity": 0.8,
            "emit_time": 0.2,
            "rows": 1,
            "emitters": fs.Region.box(30, 2, 60, 12),
            "drains": fs.Region.disc(60, 30, 6),
            "obstacles": lambda f: fs.Region([(20, 9), (48, 40 - f), (80, 9), (48, 41 - f)]),
        },
    ),
    "goo": lambda: (fs.Morph({0: LETTERS, 9: LETTERS[::-1]}), {"morph_goo": 1}),
    "stirred": lambda: (
        PHOTO,
        {"forces": fs.Force("turbulence", 300), "burst": {4: 0, 5: 0.1, 6: 0}},
    ),
}


def simulation(name, **more):
    source, chosen = SHOTS[name]()
    return fs.Simulation(source, **{"count": 1200, **chosen, **more})


@pytest.mark.parametrize("name", SHOTS)
def test_frames_are_the_same_in_any_order_and_under_any_budget(name):
    played = simulation(name)
    frames = [played.frame(frame) for frame in range(14)]
    for memory_mb in (0, 0.3):
        scrubbed = simulation(name, memory_mb=memory_mb)
        for frame in (13, 4, 9, 0, 10, 7):
            assert same(scrubbed.frame(frame), frames[frame])


def test_the_thread_count_changes_no_bit():
    script = """
import hashlib, numba
from tools.checkout import make_importable
make_importable()
from tests.solver.test_timeline import SHOTS, fs, pictures, simulation
for threads in (1, 3):
    numba.set_num_threads(threads)
    arrays = [a for name in SHOTS for a in simulation(name).frame(11).arrays()]
    arrays += fs.Simulation(pictures.photo(), count=250_000).frame(2).arrays()  # shares its grids
    print(hashlib.sha256(b"".join(a.tobytes() for a in arrays)).hexdigest())
"""
    environment = os.environ | {"NUMBA_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    one, three = subprocess.check_output([sys.executable, "-c", script], env=environment).split()
    assert one == three


class Shot:
    def __init__(self, budget=None, **fixed):
        self.changes, self.fixed, self.showing = {}, fixed, Showing(Picture.from_array(PHOTO))
        self.timeline = Timeline(self.inputs, budget or Budget(2**30))

    def inputs(self, frame):
        return FrameInput(
            Settings(count=500, **self.fixed | self.changes.get(frame, {})), self.showing
        )


def test_a_changed_cue_drops_just_the_frames_from_there_on():
    shot, fresh = Shot(), Shot()
    before = [shot.timeline.dots(frame) for frame in range(11)]
    shot.changes[6] = fresh.changes[6] = {"flow_speed": 0.3}
    shot.timeline.recheck()
    assert shot.timeline.dots(5).position is before[5].position
    assert shot.timeline.steps_to(10) == 5
    assert same(shot.timeline.dots(10), fresh.timeline.dots(10))
    assert not same(shot.timeline.dots(10), before[10])


def test_an_edit_keeps_the_pictures_and_an_idle_setting_keeps_the_frames():
    loads = []
    shot = Shot()
    shot.showing = Showing(Picture("photo", lambda: loads.append(1) or PHOTO))
    first, last = shot.timeline.dots(0), shot.timeline.dots(5)
    shot.fixed["gravity"] = 3
    shot.timeline.recheck()
    assert shot.timeline.dots(5).position is last.position
    shot.fixed["hold"] = 0
    shot.timeline.recheck()
    assert not same(shot.timeline.dots(5), last)
    assert shot.timeline.dots(0).position is first.position and loads == [1]


ENDED = {"hold": {0: 1, 1: 0, 4: 0, 5: 1}, "gather_time": 1}


@pytest.mark.parametrize(
    "chosen",
    [
        ENDED | {"gravity": 3, "viscosity": 0.9, "surface_tension": 0.1, "friction": "paper"},
        ENDED | {"gravity": 0},
        {"hold": {0: 1, 6: 1, 7: 0, 10: 0, 11: 1}, "loop_frames": 12, "gravity": 0},
        {"burst": {2: 0, 3: 0.2, 4: 0}, "gravity": 0, "burst_shape": "shock"},
        {"emitters": fs.Region.box(30, 2, 60, 12), "gravity": 3, "emit_speed": 1},
        {"obstacles": fs.Region.disc(48, 30, 12), "gravity": 0, "friction": "paper"},
        {"morph_goo": 1, "morph_swirl": 0.2, "morph_stagger": 0.5, "sweep_angle": 70},
    ],
)
def test_dropping_idle_settings_moves_no_dot(chosen, monkeypatch):
    source = fs.Morph({0: LETTERS, 6: LETTERS[::-1]}) if "morph_goo" in chosen else LETTERS
    dropped = fs.Simulation(source, count=300, **chosen).frame(10)
    monkeypatch.setattr(relevance, "NEEDS", ())
    assert same(fs.Simulation(source, count=300, **chosen).frame(10), dropped)


def test_a_frame_that_looked_ahead_is_dropped_with_what_it_saw():
    shot, fresh = Shot(loop_frames=12), Shot(loop_frames=12)
    shot.timeline.dots(12)
    shot.changes[11] = fresh.changes[11] = {"flow_speed": 0.3}
    shot.timeline.recheck()
    assert same(shot.timeline.dots(9), fresh.timeline.dots(9))


def test_work_can_be_abandoned_or_overtaken_by_a_change():
    shot, fresh = Shot(), Shot(seed=3)
    work = shot.timeline.work(5)
    next(work)
    shot.fixed["seed"] = 3
    shot.timeline.recheck()
    assert list(work) and same(shot.timeline.dots(5), fresh.timeline.dots(5))


def test_a_long_shot_stays_in_budget_with_checkpoints_all_along():
    budget = Budget(4 * 2**20)
    shot = Shot(budget)
    for frame in range(0, 3001, 10):
        shot.timeline.dots(frame)
        assert budget.used <= budget.limit
    assert shot.timeline.steps_to(2995) == 0
    assert max(shot.timeline.steps_to(frame) for frame in range(3000)) <= 32
    shot.timeline.close()
    assert budget.used == 0


def test_frames_before_the_start_wait_at_rest():
    shot = Shot()
    assert np.array_equal(shot.timeline.dots(-7).position, shot.timeline.dots(0).position)
    assert shot.timeline.dots(0).velocity.any() and not shot.timeline.dots(-7).velocity.any()


def values_of(name, spec):
    if spec.choices:
        return st.sampled_from(list(spec.choices))
    if not spec.limits:
        return st.booleans()
    small = {"count": (1, 2, 17, 900), "loop_frames": (0, 1, 2, 5), "morph_hold": (0, 1, 99)}
    return st.sampled_from(small.get(name, (spec.default, *spec.limits)))


def tracks_of(name, spec):
    values = values_of(name, spec)
    return values | st.fixed_dictionaries({1: values, 4: values}) if spec.keyable else values


ANY_SETTINGS = st.fixed_dictionaries(
    {"count": tracks_of("count", SPECS["count"])},
    optional={
        n: tracks_of(n, s) for n, s in SPECS.items() if n not in ("count", "palette", "paper")
    },
)
ANY_PICTURE = st.sampled_from(
    [
        PHOTO,
        LETTERS,
        np.zeros((1, 1), np.uint8),
        pictures.ramp(700, 2),
        pictures.black_patch(64, 64),
    ]
)
BLANK = np.full((64, 96), 255, np.uint8)
ANY_SOURCE = st.one_of(
    ANY_PICTURE,
    st.builds(lambda a, b: fs.Morph({0: a, 3: b, 5: BLANK, 7: a}), ANY_PICTURE, ANY_PICTURE),
    st.builds(lambda a: fs.Footage([BLANK, a, a, 255 - a, BLANK, a]), st.just(LETTERS)),
)
ANY_FORCE = st.builds(
    fs.Force,
    st.sampled_from(["force", "wind", "vortex", "turbulence", "drag"]),
    st.sampled_from([-1e30, 50.0, 1e30]),
    st.just((20, 20)),
    st.just((1, 0, 1)),
    st.sampled_from([0.0, 10.0]),
)
ANY_REGION = st.sampled_from(
    [fs.Region.disc(30, 30, 20), fs.Region.box(0, 0, 0, 9), fs.Region.disc(0, 0, 1e9)]
)


@pytest.mark.filterwarnings("ignore::flowing_stipple.StippleWarning")
@settings(max_examples=int(os.environ.get("EXAMPLES", 120)))
@given(
    ANY_SOURCE,
    ANY_SETTINGS,
    st.lists(ANY_FORCE, max_size=2),
    st.lists(ANY_REGION, max_size=1),
    st.none() | ANY_REGION,
)
def test_nothing_within_the_limits_blows_up(source, chosen, forces, obstacles, mask):
    try:
        shot = fs.Simulation(source, forces=forces, obstacles=obstacles, mask=mask, **chosen)
        frames = [shot.frame(frame) for frame in range(8)]
    except fs.StippleError as error:
        assert re.search("blank|needs a sweep picture|keyed to or from 0", str(error))
        return
    for dots in frames:
        assert all(np.isfinite(array).all() and array.itemsize == 4 for array in dots.arrays())
        assert (np.diff(dots.id) > 0).all()
        assert (
            len(
                {
                    len(array)
                    for array in (dots.position, dots.radius, dots.color, dots.id, dots.ink)
                }
            )
            == 1
        )
        if "border" not in chosen and "start" not in chosen:
            assert (dots.position >= 0).all() and (dots.position <= np.add(dots.size, 1e-3)).all()


def test_a_dropped_simulation_frees_its_frames_at_once():
    gc.disable()
    try:
        frame = weakref.ref(simulation("flow").frame(3))
        assert frame() is None
    finally:
        gc.enable()


def test_a_morph_can_start_from_a_tone_that_leaves_no_ink():
    more = {"invert": True, "black_point": {1: 1, 4: 0}, "tone_response": "exact"}
    simulation = fs.Simulation(fs.Morph({0: PHOTO, 3: PHOTO[::-1]}), count=300, **more)
    frames = [simulation.frame(frame) for frame in range(20)]
    assert not len(frames[0]) and len(frames[-1]) == pytest.approx(300, rel=0.05)
