"""What Blender's particles can't answer for: depth, flat dots, and bad input."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowing_stipple as fs
from flowing_stipple.solver.dynamics.forces import accelerations
from flowing_stipple.solver.model.inputs.force import FALLOFFS, FORCE_KINDS, SHAPES, Z_DIRECTIONS
from tests import pictures

PLACES = np.random.default_rng(0).random((4001, 2), np.float32) * 1000
FLAT = np.zeros(len(PLACES), np.float32)
EXTREMES = st.sampled_from([-1e30, -2.0, 0.0, 1.0, 1e30])


@given(
    st.builds(
        fs.Force,
        st.sampled_from(FORCE_KINDS),
        EXTREMES,
        st.sampled_from([tuple(PLACES[0]), (1e30, 0, -1e30)]),
        st.sampled_from([(0, 0, 1), (0, 0, 0), (1, 2, 3)]),
        EXTREMES,
        shape=st.sampled_from(SHAPES),
        falloff=st.sampled_from(FALLOFFS),
        z_direction=st.sampled_from(Z_DIRECTIONS),
        distance_power=EXTREMES,
        flow=EXTREMES,
        quadratic_drag=EXTREMES,
        noise=EXTREMES.map(abs),
        influence=EXTREMES.map(abs),
        stretch=st.sampled_from([(1, 1, 1), (1e30, -1e-30, 1)]),
    )
)
def test_flat_dots_feel_what_dots_at_depth_0_do_and_all_is_finite(force):
    flat = accelerations((force,), PLACES, velocity=PLACES)
    deep = accelerations((force,), PLACES, FLAT, PLACES, FLAT)
    assert flat.depth_push is None and all(np.isfinite(array).all() for array in deep)
    assert np.array_equal(flat.push, deep.push) and np.array_equal(flat.drag, deep.drag)


def test_turbulence_varies_with_depth_as_it_does_across_and_pushes_as_hard_there():
    def pushes(across, depth):
        gusts = (fs.Force("turbulence", 1, size=50),)
        push, _, lift = accelerations(gusts, PLACES + np.float32([across, 0]), FLAT + depth)
        return np.c_[push, lift]

    here = pushes(0, 0)
    assert here.std(axis=0) == pytest.approx([here.std()] * 3, rel=0.15)
    assert abs(np.corrcoef(here.T) - np.eye(3)).max() < 0.15
    for way in (3, 100):
        in_depth, across = (pushes(0, way) - here).std(), (pushes(way, 0) - here).std()
        assert in_depth == pytest.approx(across, rel=0.25)


def test_noise_alone_stirs_held_dots():
    def moved(**options):
        wind = fs.Force("wind", 0, axis=(1, 0), **options)
        shot = fs.Simulation(pictures.photo(64, 64), count=200, flow_speed=0, forces=wind)
        return abs(shot.frame(6).position - shot.frame(0).position).max()

    assert moved(noise=100) > 0.1 > moved(noise=100, influence=0)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"shape": "surface"}, "point, line, plane"),
        ({"falloff": "box"}, "sphere, tube, cone"),
        ({"z_direction": "up"}, "both, positive, negative"),
        ({"flow": math.nan}, "flow must be finite"),
        ({"noise": -1}, "negative"),
        ({"stretch": (1, 0)}, "stretch"),
        ({"position": (1,)}, "two or three"),
        ({"spiral": True}, "vortex"),
        ({"radial_max": 5}, "tube"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(fs.StippleError, match=named):
        fs.Force("wind", 1, **options)
