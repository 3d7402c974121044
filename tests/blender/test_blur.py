"""Motion blur, measured as the length of streaks in rendered pixels."""

import bpy
import numpy as np
import pytest

from tests import pictures
from tests.blender.support import ENGINES, add, at, attribute, in_pixels, key, look, render, stage

SIDE, REACH, FRAME = 128, 9, 5


def variance(picture, centre, direction):
    """Of the ink near `centre`. A streak of length L adds L * L / 12 to it."""
    rows, columns = np.mgrid[:SIDE, :SIDE] + 0.5
    offsets = np.dstack([columns, rows]) - centre
    ink = (1 - picture[..., 0]) * (np.linalg.norm(offsets, axis=2) < REACH)
    return np.cov((offsets @ direction).ravel(), aweights=ink.ravel(), bias=True)


@pytest.mark.parametrize("shape", ["Discs", "Points"])
@pytest.mark.parametrize("engine", ENGINES)
def test_streaks_are_as_long_as_the_motion_while_the_count_changes(tmp_path, scene, engine, shape):
    grey = pictures.save(np.full((SIDE, SIDE), 250, np.uint8), tmp_path / "grey.png")
    obj = add(grey, flow_speed=1.2, swirl_size=1)
    key(obj, "flowing_stipple.count", {1: 12, 8: 26})
    look(obj, Shape=shape)
    stage((SIDE, SIDE), engine, samples=16 if engine == "CYCLES" else 4)
    assert len({len(at(obj, frame)) for frame in (FRAME - 1, FRAME, FRAME + 1)}) > 1
    centres = in_pixels(at(obj, FRAME), (SIDE, SIDE))
    steps = attribute(obj.data, "velocity")[:, :2] * (1, -1) * SIDE / 2 / 24
    radii = attribute(obj.data, "radius")
    sharp = render(FRAME)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.9
    live = render(FRAME)
    bpy.ops.flowing_stipple.bake()
    baked = render(FRAME)

    gaps = np.linalg.norm(centres - centres[:, None], axis=2) + SIDE * np.eye(len(centres))
    alone = (gaps.min(axis=1) > 2 * REACH) & (
        abs(centres - SIDE / 2).max(axis=1) < SIDE / 2 - REACH
    )
    lengths = 0.9 * np.linalg.norm(steps, axis=1)
    chosen = np.flatnonzero(alone & (lengths > 3) & (lengths < 10) & (radii > 0.9 * radii.max()))
    assert len(chosen) >= 3
    places = [(centres[dot], steps[dot] / np.linalg.norm(steps[dot])) for dot in chosen]
    for blurred in (live, baked):
        added = np.array([variance(blurred, *place) - variance(sharp, *place) for place in places])
        streaks = np.sqrt(12 * added.clip(0))
        assert np.median(streaks / lengths[chosen]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("position", ["START", "CENTER", "END"])
def test_the_count_stays_fixed_while_the_shutter_is_open(photo, scene, position):
    obj = add(photo)
    key(obj, "flowing_stipple.count", {1: 100, 8: 400})
    stage()
    count, seen = len(at(obj, FRAME)), {}
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1.5
    scene.render.motion_blur_position = position
    bpy.app.handlers.frame_change_post.append(
        lambda *unused: seen.update({scene.frame_current_final: len(obj.data.vertices)})
    )
    render(FRAME)
    assert len(seen) >= 3 and set(seen.values()) == {count}
