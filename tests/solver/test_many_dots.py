"""The quicker ways that many dots take, against the ways of few."""

import numpy as np
import pytest

import flowing_stipple as fs
from flowing_stipple.solver.fields import target
from flowing_stipple.solver.frame_cache import Budget
from flowing_stipple.solver.model.inputs.frame_input import FrameInput, Showing
from flowing_stipple.solver.model.inputs.picture import Picture
from flowing_stipple.solver.model.settings import Settings
from flowing_stipple.solver.timeline import Timeline
from tests import pictures
from tests.solver.measures import footage, jitter, same, scored

MANY = 210_000


def test_dots_too_fine_to_tell_apart_stay_even_in_fewer_steps():
    pixels = pictures.photo(512, 512)
    simulation = fs.Simulation(pixels, count=250_000, tone_response="open")
    frames = [simulation.frame(frame) for frame in range(13, 17)]
    scores = scored(pixels, frames[-1])
    assert scores["tone1"] < 0.55 and scores["gap"] > 0.86 and jitter(frames) < 0.1


@pytest.mark.parametrize(
    ("pixels", "more"),
    [
        (pictures.silhouette(), {}),  # thin legs, along which far pressure is slow
        (pictures.black_patch(), {}),  # crowded cells, in which it could ring
        (pictures.photo(seed=3), {"texture": 0}),  # a stiff kernel
    ],
)
def test_fine_flow_keeps_the_tone_of_full_steps(monkeypatch, pixels, more):
    def flowed():
        simulation = fs.Simulation(pixels, count=20_000, flow_speed=0.15, **more)
        return [simulation.frame(frame) for frame in range(57, 61)]

    full = scored(pixels, flowed()[-1])
    monkeypatch.setattr(target, "DENSE", 0)
    monkeypatch.setattr(target, "FINE", 0)
    frames = flowed()
    fine = scored(pixels, frames[-1])
    assert fine["tone1"] < 1.6 * full["tone1"] and fine["gap"] > full["gap"] - 0.02
    assert jitter(frames) < 0.15


@pytest.mark.parametrize("kind", ["pan", "crossing", "one way"])
def test_dense_changing_pictures_lose_little_by_half_the_steps(monkeypatch, kind):
    photo = pictures.photo(seed=5)
    frames = [photo] * 13 if kind == "one way" else footage(kind, photo, 2, 13)

    def last():
        source = photo if kind == "one way" else fs.Footage(frames)
        simulation = fs.Simulation(source, count=10_000, flow_directed=float(kind == "one way"))
        return scored(frames[-1], simulation.frame(12), simulation.frame(0).radius[0])

    full = last()
    monkeypatch.setattr(target, "DENSE", 0)
    quick = last()
    assert quick["tone1"] < 1.2 * full["tone1"] and quick["gap"] > full["gap"] - 0.01


def timeline(settings_at, budget):
    showing = Showing(Picture("photo", pictures.color_photo, "photo"))
    return Timeline(lambda frame: FrameInput(settings_at(frame), showing), budget)


@pytest.mark.parametrize("more", [{}, {"relief": 0.1}])
def test_frames_without_their_state_are_the_same_and_take_less_memory(more):
    speeds, budget = dict.fromkeys(range(20), 0.05), Budget(2**30)
    shot = timeline(lambda k: Settings(count=MANY, flow_speed=speeds[k], **more), budget)
    frames, used = [], []
    for frame in range(18):
        frames.append(shot.dots(frame))
        used.append(budget.used)
    assert (used[17] - used[9]) / 8 / MANY < (22 if more else 11)  # whole: 28 and 24 bytes a dot
    assert shot.cached() == set(range(18))
    for frame in (5, 14, 8, 3):
        assert shot.steps_to(frame) == 0 and same(shot.dots(frame), frames[frame])

    speeds[13] = 0.1
    shot.recheck()
    fresh = timeline(lambda k: Settings(count=MANY, flow_speed=speeds[k], **more), Budget(0))
    assert shot.steps_to(14) == 6 and same(shot.dots(14), fresh.dots(14))
    assert not np.array_equal(shot.dots(14).position, frames[14].position)
