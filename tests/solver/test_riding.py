"""A picture that only moves takes its dots along, until something on the canvas acts on them."""

from itertools import pairwise

import numpy as np
import pytest

import flowing_stipple as fs
from tests import pictures
from tests.solver.measures import common, distances

SIDE, COUNT = 128, 1500
PHOTO = pictures.color_photo(96, 96, seed=4)
PATCH = np.pad(np.zeros((40, 40)), 44, constant_values=1)


def shot(picture, scale, position, **more):
    placed = fs.Placed(picture, scale=scale, position=position)
    return fs.Simulation(placed, canvas=(SIDE, SIDE), count=COUNT, **more)


@pytest.mark.parametrize("speed", [0, 0.04])
@pytest.mark.parametrize(("picture", "scale"), [(PHOTO, 0.5), (PATCH, 1)], ids=["photo", "paper"])
def test_the_dots_are_those_of_the_picture_at_rest_but_moved(picture, scale, speed):
    positions = {0: (-0.125, 0), 10: (0.125, 0.125)}
    moved, resting = (shot(picture, scale, p, flow_speed=speed) for p in (positions, (-0.125, 0)))
    for frame, moving in ((5, 1), (10, 1), (12, 0)):
        got, want, pace = moved.frame(frame), resting.frame(frame), np.array([3.2, 1.6])
        assert np.array_equal(got.id, want.id) and np.array_equal(got.color, want.color)
        assert np.allclose(got.position - want.position, pace * min(frame, 10), atol=1e-3)
        assert np.allclose(got.velocity - want.velocity, pace * 24 * moving, atol=1e-2)
    assert np.median(abs(got.direction - want.direction)) < 1e-3


@pytest.mark.parametrize(
    ("goal", "more"), [(0.5, {}), (0.2, {"burst": {8: 0, 9: 0.02, 10: 0}, "gather_time": 0.3})]
)
def test_no_dot_jumps_as_the_border_or_a_burst_ends_that(goal, more):
    simulation = shot(PATCH, 1, {0: (0, 0), 20: (goal, 0)}, **more)
    frames = [simulation.frame(frame) for frame in range(40)]
    for before, after in pairwise(frames):
        old, new = common(before, after)
        assert distances(before.position[old], after.position[new]).max() < 0.1 * SIDE
    left = 44 + goal * SIDE
    right, x = min(left + 40, SIDE), frames[-1].position[:, 0]
    assert (x.min(), x.max()) == pytest.approx((left, right), abs=1.5)
    assert len(x) == pytest.approx(COUNT * (right - left) / 40, rel=0.05)
