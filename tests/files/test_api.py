import subprocess
import sys

import numpy as np
import pytest

import flowing_stipple as fs
from flowing_stipple.files.keyframes import track
from tests import meshes, pictures

PHOTO = pictures.photo(64, 48)


def test_importing_loads_no_library():
    code = "import sys, flowing_stipple; print({'numpy', 'numba', 'bpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({4: 1.0, 2: 0.0}, [0, 0, 0.5, 1, 1]),
        ({1: 10, 5: 13}, [10, 11, 12, 12, 13]),
        ({1: False, 4: True}, [False, False, False, True, True]),
        ({2: (0.0, 2.0), 4: (2.0, 0.0), 5: None}, [(0, 2), (0, 2), (1, 1), (2, 0), None]),
        (lambda frame: frame**2, [1, 4, 9, 16, 25]),
    ],
)
def test_keys(keys, expected):
    value_at = track("a", keys, lambda value: value)
    assert [value_at(frame) for frame in range(1, 6)] == expected


def test_keys_and_a_function_give_the_same_dots():
    keyed, computed, steady = (
        fs.Simulation(PHOTO, count=300, flow_speed=speed).frame(4).position
        for speed in ({0: 0, 4: 0.25}, lambda frame: min(frame, 4) / 16, 0.25)
    )
    np.testing.assert_array_equal(keyed, computed)
    assert not np.array_equal(keyed, steady)


def test_a_file_and_an_array_give_the_same_dots(tmp_path):
    from_file = fs.stipple(pictures.save(PHOTO, tmp_path / "a.png"), count=300)
    np.testing.assert_array_equal(from_file.position, fs.stipple(PHOTO, count=300).position)


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("ink", [0, 255])
def test_a_logo_on_transparency_whatever_hides_under_it(ink, invert):
    shape = np.zeros((48, 64), np.uint8)
    shape[10:30, 20:50] = 255
    logo = np.dstack([np.where(shape, ink, PHOTO).astype(np.uint8), shape])
    dots = fs.stipple(logo, count=200, invert=invert)
    assert len(dots) == 200 and (abs(dots.position - (35, 20)) <= (16, 11)).all()


def test_a_matte_cuts_the_picture():
    matte = np.zeros((6, 8))
    matte[:, :4] = 1
    assert fs.stipple(PHOTO, count=200, matte=matte).position[:, 0].max() < 37


@pytest.mark.parametrize(("shape", "count"), [((1, 1), 1), ((1, 1), 500), ((20, 10_000), 500)])
def test_extreme_shapes(shape, count):
    dots = fs.stipple(np.full(shape, 0.5), count=count)
    assert len(dots) == count and ((dots.position >= 0) & (dots.position <= dots.size)).all()
    assert np.pi * (dots.radius**2).sum() == pytest.approx(0.5 * np.prod(shape), rel=0.01)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"cont": 5}, "Did you mean count"),
        ({"count": 10**9}, "from 1 to 20,000,000"),
        ({"hold": {0: 1, 900: 2}}, "hold must be a number from 0 to 1"),
        ({"hold": {}}, "at least one frame"),
        ({"hold": {float("nan"): 1}}, "at least one frame"),
        ({"seed": {0: 1}}, "seed can't be animated"),
        ({"fps": 0}, "fps must be"),
        ({"memory_mb": -1}, "memory_mb must be"),
        ({"forces": ["wind"]}, "Expected a Force"),
        ({"focus": (1, 2, 3)}, "focus must be"),
        ({"view": (0, 0, 9, 9)}, "view must be a Region"),
        ({"matte": fs.Region.disc(0, 0, 9)}, "path or an array, not Region"),
        ({"palette": None}, "palette must be a list"),
        ({"invert": PHOTO}, "invert must be True or False"),
        ({"dot_size": 0.5}, "dot_size is part of the look"),
        ({"mask": "gone.png"}, "no file .*gone.png"),
    ],
)
def test_bad_arguments_are_named_at_once(keywords, message):
    with pytest.raises(fs.StippleError, match=message):
        fs.Simulation(PHOTO, **keywords)


@pytest.mark.parametrize(
    "keywords", [{"strength": "3"}, {"size": None}, {"position": 5}, {"axis": (1, 2, 3, 4)}]
)
def test_a_bad_force_is_named(keywords):
    with pytest.raises(fs.StippleError, match=f"force's {next(iter(keywords))} must be"):
        fs.Force(**{"kind": "wind", "strength": 3} | keywords)


def test_an_obstacle_may_be_footage(tmp_path):
    walls = [np.pad(np.ones((48, 8)), ((0, 0), (4 * k, 56 - 4 * k))) for k in range(4)]
    for number, wall in enumerate(walls):
        pictures.save((255 * wall).astype(np.uint8), tmp_path / f"wall_{number}.png")
    called, listed, numbered, still = (
        fs.Simulation(PHOTO, count=300, obstacles=obstacle).frame(3).position
        for obstacle in (walls.__getitem__, fs.Footage(walls), tmp_path / "wall_#.png", walls[0])
    )
    np.testing.assert_array_equal(listed, called)
    np.testing.assert_array_equal(numbered, called)
    assert not np.array_equal(still, called)


def test_what_a_mesh_lacks_of_a_preset_is_said():
    with pytest.warns(fs.StippleWarning, match="preset's inks.* can't be used on a mesh"):
        fs.Simulation(fs.Mesh(*meshes.cube()), preset="risograph")
