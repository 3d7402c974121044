"""Motion blur, measured as the length of streaks in rendered pixels."""

import bpy
import numpy as np
import pytest

from tests import pictures
from tests.blender.support import ENGINES, add, at, attribute, in_pixels, key, look, render, stage

SIDE, REACH, FRAME, SHUTTER = 128, 9, 5, 0.9


def variance(picture, centre, direction):
    """Of the ink near `centre`. A streak of length L adds L * L / 12 to it."""
    rows, columns = np.mgrid[:SIDE, :SIDE] + 0.5
    offsets = np.dstack([columns, rows]) - centre
    ink = (1 - picture[..., 0]) * (np.linalg.norm(offsets, axis=2) < REACH)
    return np.cov((offsets @ direction).ravel(), aweights=ink.ravel(), bias=True)


def dots_by_id(obj, frame):
    positions = in_pixels(at(obj, frame), (SIDE, SIDE))
    return dict(zip(attribute(obj.data, "id"), positions, strict=True))


@pytest.mark.parametrize("shape", ["Discs", "Points"])
@pytest.mark.parametrize("engine", ENGINES)
def test_streaks_are_as_long_as_the_motion_while_the_count_changes(tmp_path, scene, engine, shape):
    grey = pictures.save(np.full((SIDE, SIDE), 250, np.uint8), tmp_path / "grey.png")
    obj = add(grey, flow_speed=1.2, swirl_size=1)
    key(obj, "flowing_stipple.count", {1: 12, 8: 26})
    look(obj, Shape=shape)
    stage((SIDE, SIDE), engine, samples=16 if engine == "CYCLES" else 8)
    before, after, now = (dots_by_id(obj, FRAME + offset) for offset in (-1, 1, 0))
    assert len(before) < len(now) or len(now) < len(after)
    radii = dict(zip(now, attribute(obj.data, "radius"), strict=True))
    sharp = render(FRAME)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, SHUTTER
    live = render(FRAME)
    bpy.ops.flowing_stipple.bake()
    baked = render(FRAME)

    # A bake blends between its frames, except for Cycles' points, which keep to their velocity.
    blends = (engine, shape) != ("CYCLES", "Points")
    ratios = []
    for dot in before.keys() & now.keys() & after.keys():
        centre, step = now[dot], now[dot] - before[dot]
        gap = sorted(np.linalg.norm(other - centre) for other in now.values())[1]
        clear = gap > 2 * REACH and abs(centre - SIDE / 2).max() < SIDE / 2 - REACH
        length = np.linalg.norm(step)
        if clear and 3 < length < 10 and radii[dot] > 0.9 * max(radii.values()):
            along = step / length
            blended = (after[dot] - before[dot]) @ along / 2 if blends else length
            added = [
                variance(p, centre, along) - variance(sharp, centre, along) for p in (live, baked)
            ]
            ratios.append(np.sqrt(12 * np.clip(added, 0, None)) / SHUTTER / (length, blended))
    assert len(ratios) >= 3
    np.testing.assert_allclose(np.median(ratios, axis=0), 1, atol=0.1)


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
