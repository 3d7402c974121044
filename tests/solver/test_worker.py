"""Frames that another process steps are the same frames, whatever happens to that process."""

from itertools import islice

import numpy as np
import pytest

import flowing_stipple as fs
from flowing_stipple.solver.worker import Worker
from tests.solver.measures import same
from tests.solver.test_timeline import PHOTO, simulation


@pytest.fixture(scope="module")
def worker():
    yield (worker := Worker())
    worker.end()


def stepped(shot, frame, worker):
    for _ in shot._timeline.work(frame, worker.stepped):
        pass
    return shot.frame(frame)


@pytest.fixture
def only_there(monkeypatch):
    monkeypatch.setattr("flowing_stipple.solver.worker.stepped", None)


@pytest.mark.parametrize("name", ["mesh", "layout", "loop", "vectors", "rows", "poured"])
def test_a_shot_passes_back_and_forth(name, worker, only_there):
    here, mixed = simulation(name), simulation(name)
    assert same(stepped(mixed, 3, worker), here.frame(3))
    assert same(mixed.frame(5), here.frame(5))
    assert same(stepped(mixed, 11, worker), here.frame(11))
    assert np.array_equal(mixed.frame(11).direction, here.frame(11).direction)


def test_its_frames_share_their_arrays(worker, only_there):
    here, there = simulation("flow"), simulation("flow")
    here.frame(9)
    assert stepped(there, 9, worker).contours is there.frame(1).contours
    assert there._timeline._frames.used <= here._timeline._frames.used


def test_work_may_be_abandoned_at_any_pause(worker, only_there):
    shots, expected = [simulation("morph", memory_mb=0) for _ in range(2)], simulation("morph")
    for pauses in range(1, 40):
        list(islice(shots[pauses % 2]._timeline.work(9, worker.stepped), pauses))
    assert all(same(stepped(shot, 9, worker), expected.frame(9)) for shot in shots)


def test_an_error_is_raised_here_and_spares_the_worker(worker):
    with pytest.raises(fs.StippleError, match="blank"):
        stepped(fs.Simulation(np.ones((8, 8))), 0, worker)
    assert worker._process.poll() is None


def test_without_its_process_frames_are_stepped_here(worker):
    shot = fs.Simulation(PHOTO, count=500)
    stepped(shot, 1, worker)
    worker._process.kill()
    assert same(stepped(shot, 4, worker), fs.Simulation(PHOTO, count=500).frame(4))
    assert not worker._process
