"""Adaptive dots and the liquid outline, as nodes receive them."""

import bpy
import numpy as np
import pytest

import flowing_stipple as fs
from tests import pictures
from tests.blender.support import add, at, attribute, geometry_of, look, render, stage

ROWS, COLUMNS = np.mgrid[:96, :96] + 0.5
REACH = np.hypot(ROWS - 48, COLUMNS - 48)
RING = np.where((REACH > 16) & (REACH < 40), 0, 255).astype(np.uint8)


@pytest.fixture
def ring(tmp_path):
    return add(pictures.save(RING, tmp_path / "ring.png"), 3000, levels=2, outline=True)


def test_nodes_get_the_dots_with_their_adaptive_attributes(ring):
    look(ring, Shape="Points")
    at(ring, 3)
    dots = fs.Simulation(RING, count=3000, levels=2, outline=True).frame(2)
    geometry = geometry_of(ring)
    points = geometry.pointcloud
    assert len(points.points) == len(dots) < len(ring.data.vertices) and dots.level.any()
    np.testing.assert_array_equal(attribute(points, "level"), dots.level)
    for name in ("feature_size", "surface_distance"):
        np.testing.assert_allclose(attribute(points, name), getattr(dots, name) / 48, rtol=1e-6)


@pytest.mark.parametrize("baked", [False, True])
def test_the_filled_outline_has_the_shape_and_its_hole(ring, scene, baked):
    look(ring, Fill_Outline=True, Show_Dots=False, Ink_Color=(0, 0, 1, 1))
    stage((96, 96), samples=4)
    scene.render.use_motion_blur = True
    if baked:
        bpy.ops.flowing_stipple.bake()
    picture = render(4)
    assert abs(picture[(REACH > 19) & (REACH < 37)] - (0, 0, 1)).max() < 0.01
    assert picture[(REACH < 13) | (REACH > 43)].min() > 0.99


def test_the_outline_can_be_a_line(ring):
    look(ring, Outline_Width=0.05, Show_Dots=False)
    stage((96, 96), samples=4)
    ink = 1 - render(1)[..., 0]
    assert ink.sum() == pytest.approx(2 * np.pi * (16 + 40) * 0.05 * 48, rel=0.1)
    assert ink[(REACH > 21) & (REACH < 35)].max() == 0
