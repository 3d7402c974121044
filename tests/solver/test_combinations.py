"""Every pair of features, over keys that go 1, 0, 1: no dot jumps or pops, and the tone returns."""

from functools import cache, partial
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import ndimage

import flowing_stipple as fs
from flowing_stipple.solver.image.separation import separate
from flowing_stipple.solver.model.settings import Settings
from tests import pictures
from tests.solver.measures import common, distances, same

pytestmark = pytest.mark.filterwarnings("error")

SIDE, COUNT, FRAMES = 96, 2000, 56
PHOTO, OTHER = pictures.color_photo(SIDE, SIDE), pictures.color_photo(SIDE, SIDE, seed=3)
LEFT = fs.Region.box(-50, -50, 48, 200)


def dip(usual, other):
    """All features come and go within the first 20 frames, and then the dots have time to rest."""
    return {2: usual, 8: other, 12: other, 18: usual}


def swing(frame):
    return np.interp(frame % FRAMES, (2, 10, 18), (0, 1, 0))


def swaying(picture):
    return fs.Footage(
        [ndimage.shift(picture, (0, 5 * swing(k), 0), order=1, mode="reflect") for k in range(20)]
    )


def placed(source, picture):
    return fs.Placed(source(picture), scale=dip(1, 1.04), position=dip((0, 0), (0.02, 0)))


def wipe(frame):
    return (np.arange(SIDE) - 25 * swing(frame) + 8)[None].repeat(SIDE, 0).clip(0, 8) / 8


FEATURES = {
    "footage": {"footage": True},
    "morph": {"morph": True, "morph_hold": 2, "morph_stagger": 0.2, "morph_swirl": 0.03},
    "layout": {"placed": True, "canvas": (SIDE, SIDE), "dot_diameter": 2.2},
    "loop": {"loop_frames": FRAMES},
    "count": {"count": {3: COUNT, 4: 2 * COUNT, 12: 2 * COUNT, 18: COUNT}},
    "tone": {"gamma": dip(1, 1.6), "white_point": dip(1, 0.9)},
    "matte": {"matte": wipe},
    "still": {"flow_speed": dip(0.04, 0)},
    "one way": {"flow_directed": 0.7, "flow_angle": 30},
    "guide": {
        "guide": lambda f: fs.Curve([(0, 20), (48, 40 + 20 * swing(f)), (96, 70)]),
        "guide_reach": 0.5,
    },
    "rows": {"rows": dip(1, 0)},
    "liquid": {"hold": {2: 1, 3: 0, 9: 0, 10: 1}, "gather_time": 0.6},
    "burst": {"burst": {3: 0, 6: 0.06, 9: 0}},
    "dust": {
        "hold": {2: 1, 8: 0, 10: 0, 30: 1},
        "gravity": 0,
        "sweep": 0.15,
        "scatter_depth": 0.2,
        "time_scale": dip(1, 0.3),
        "relief": dip(0.1, 0),
    },
    "forces": {"forces": lambda frame: [fs.Force("turbulence", 150 * swing(frame), size=30)]},
    "obstacle": {
        "obstacles": lambda f: [fs.Region.disc(48, 20 * swing(f) - 12, 10)] * (0 < f < 20)
    },
    "goo": {"morph": True, "morph_goo": 0.5},
    "hold mask": {"mask": {0: None, 3: LEFT, 10: None}},
    "flow mask": {"mask": LEFT, "mask_limits": "flow"},
    "levels": {"levels": 2, "focus": dip((20.0, 20.0), (70.0, 60.0))},
    "outline": {"outline": True},
    "cmyk": {"inks": "cmyk"},
    "interlock": {"inks": "cmyk", "interlock": 1},
    "size by tone": {"size_by_tone": dip(0.6, 0.3), "shadow_cap": 0.7},
    "classic": {"method": "classic"},
}
APART = [("hold mask", "flow mask"), ("rows", "classic"), ("morph", "goo")]
APART += [("interlock", "classic"), ("cmyk", "interlock")]
PAIRS = [pair for pair in combinations(FEATURES, 2) if pair not in APART]


def simulation_of(names, **more):
    settings = {"count": COUNT, "seed": sum(map(len, names))}
    for name in names:
        settings |= FEATURES[name]
    source = swaying if settings.pop("footage", False) else np.asarray
    if settings.pop("placed", False):
        source = partial(placed, source)
        if not isinstance(settings["count"], int):  # a locked size is keyed in its place
            settings["dot_diameter"] = dip(2.2, 1.8)
        del settings["count"]
    if settings.pop("morph", False):
        return fs.Simulation(
            fs.Morph({0: source(PHOTO), 22: source(OTHER), 44: source(PHOTO)}), **settings | more
        )
    return fs.Simulation(source(PHOTO), **settings | more)


@cache
def inks_of_photo(several, interlock):
    if several:
        return separate(PHOTO, Settings(inks="cmyk", interlock=interlock))
    return 1 - (PHOTO @ (0.2126, 0.7152, 0.0722))[None] / 255


def tone_error(dots, interlock=0):
    """In 8 x 8 tiles, against the mean ink."""
    wanted = inks_of_photo(bool(dots.inks), interlock)
    edges, found = np.arange(SIDE + 1), []
    for ink in range(len(wanted)):
        (x, y), area = dots.position[dots.ink == ink].T, np.pi * dots.radius[dots.ink == ink] ** 2
        found.append(np.histogram2d(y, x, (edges, edges), weights=area)[0])
    error = ndimage.gaussian_filter(np.array(found) - wanted, (0, 8, 8))
    return np.sqrt(np.square(error).sum(axis=0).mean()) / wanted.sum(axis=0).mean()


@pytest.mark.parametrize("names", PAIRS, ids=" + ".join)
def test_two_features_together(names):
    simulation = simulation_of(names)
    frames = [simulation.frame(frame) for frame in range(FRAMES + 3)]
    seen = set(frames[0].id)
    for frame, (before, after) in enumerate(pairwise(frames), 1):
        old, new = common(before, after)
        assert (np.diff(after.id) > 0).all() and seen.isdisjoint(np.delete(after.id, new)), frame
        seen.update(after.id)
        for dots, kept in ((before, old), (after, new)):
            size = dots.radius / np.sqrt(2.0 ** (0 if dots.level is None else dots.level))
            inside = (abs(dots.position - SIDE / 2) < SIDE / 2 - 3).all(axis=1)
            assert np.delete(size * inside, kept).max(initial=0) < 0.55 * size.max(), frame
        largest = max(before.radius.max(), after.radius.max())
        assert distances(before.position[old], after.position[new]).max() < 0.2 * SIDE, frame
        assert abs(after.radius[new] ** 2 - before.radius[old] ** 2).max() < 0.8 * largest**2, frame
    assert tone_error(frames[FRAMES], int("interlock" in names)) < (
        0.25 if "classic" in names else 0.02
    )
    assert same(simulation_of(names, memory_mb=0).frame(11), frames[11])
    if "loop" in names:
        first, last = (np.c_[d.position, d.radius, d.color] for d in (frames[0], frames[FRAMES]))
        assert sorted(map(tuple, first)) == sorted(map(tuple, last))
