"""What spares the user a wait: frames filled ahead, sketches, and compiling in another process."""

import shutil
import time

import bpy
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import flowing_stipple as fs
from flowing_stipple.scene.output import convert
from flowing_stipple.scene.playback import compiling, fill_ahead, live, sketching
from flowing_stipple.scene.playback.player import budget, player_of
from flowing_stipple.scene.playback.status import COMPILING, status_of
from flowing_stipple.solver.backend import kernel_cache, kernel_store
from tests.blender.support import add, at, attribute, key, steps_to

same = np.testing.assert_array_equal
BY_HAND = live.Occasion(patient=False)
PLACE = next(each for each in kernel_store.kernels if each.py_func is convert.place.__wrapped__)


@pytest.fixture(autouse=True)
def on_any_machine(monkeypatch):
    monkeypatch.setattr(fill_ahead, "LONGEST_LAG", 1e6)
    monkeypatch.setattr(sketching, "FIRST_GUESS", 500)
    monkeypatch.setattr(sketching, "FEWEST", 500)
    monkeypatch.setattr(sketching, "MOST", 500)


def idle():
    while fill_ahead.fill():
        pass


def catch_up():
    while live._catch_up():
        time.sleep(0.001)


def test_idle_time_fills_the_range_with_the_same_frames(photo, scene):
    obj, scene.frame_end = add(photo), 30
    shown = at(obj, 5)
    assert fill_ahead.cached_spans(scene) == [(1, 5)]
    idle()
    assert fill_ahead.cached_spans(scene) == [(1, 30)] and steps_to(obj, 31) == 1
    same(attribute(obj.data), shown)
    filled = at(obj, 30)
    live.forget()
    same(at(obj, 30), filled)


def test_an_edit_shortens_the_cached_range_and_is_filled_in_again(photo, scene):
    obj, scene.frame_end = add(photo), 30
    key(obj, "flowing_stipple.flow_speed", {1: 0.05, 20: 0.05, 30: 0.1})
    at(obj, 5)
    for _ in range(3):
        fill_ahead.fill()
    key(obj, "flowing_stipple.flow_speed", {30: 0.2})
    at(obj, 5)
    assert fill_ahead.cached_spans(scene)[-1][1] <= 20
    idle()
    assert steps_to(obj, 30) == 0
    filled = at(obj, 30)
    live.forget()
    same(at(obj, 30), filled)


def test_filling_stops_at_the_budget_and_spares_what_is_near(photo, scene, monkeypatch):
    monkeypatch.setattr("flowing_stipple.scene.playback.player.DEFAULT_MEMORY_MB", 4)
    objects, scene.frame_end = [add(photo, 2000), add(photo, 2000, seed=1)], 1000
    at(objects[0], 60)
    idle()
    assert budget().used <= 4 * 2**20
    for obj in objects:
        assert all(steps_to(obj, frame) == 0 for frame in range(55, 66)) and steps_to(obj, 200)


def test_filling_leaves_alone_a_shot_whose_passes_would_lag(photo, scene, monkeypatch):
    monkeypatch.setattr(fill_ahead, "LONGEST_LAG", 0)
    monkeypatch.setattr(fill_ahead, "SLICE", 0)
    at(add(photo), 1)
    idle()
    assert fill_ahead.cached_spans(scene) == [(1, 1 + fill_ahead.MOST_LAGGING)]


def test_many_dots_catch_up_in_the_worker(photo, scene, monkeypatch):
    obj = add(photo)
    expected = at(obj, 40)
    dragged(obj, scene, seed=1)
    live.forget()
    dragged(obj, scene, seed=0)
    monkeypatch.setattr("flowing_stipple.scene.playback.player.MANY", 400)
    monkeypatch.setattr("flowing_stipple.solver.timeline.next_frame", None)
    catch_up()
    assert status_of(obj) is None
    same(attribute(obj.data), expected)


def tone(obj):
    x, y, _ = attribute(obj.data).T
    ink = np.histogram2d(x, y, 12, [(-1, 1)] * 2, weights=attribute(obj.data, "radius") ** 2)[0]
    return gaussian_filter(ink, 0.7)


def dragged(obj, scene, **settings):
    """An edit by hand, which the interface doesn't wait for."""
    for name, value in settings.items():
        setattr(obj.flowing_stipple, name, value)
    live.show(obj, scene, BY_HAND)


@pytest.mark.parametrize("shot", ["flow", "pour", "morph"])
def test_a_sketch_looks_like_the_frame_which_then_follows(photo, scene, shot):
    obj, edit = add(photo, 1500), {"gamma": 3}
    if shot == "pour":
        key(obj, "flowing_stipple.hold", {20: 1, 21: 0})
        edit = {"gravity": -1}
    if shot == "morph":
        target = obj.flowing_stipple.morph.add()
        target.frame, target.image, target.scale = 70, obj.flowing_stipple.image, 0.4
        edit = {"morph_hold": 50}
    at(obj, 60)
    stale = tone(obj)
    dragged(obj, scene, **edit)
    assert "Rough preview" in status_of(obj).text and len(obj.data.vertices) < 1000
    sketched = tone(obj)
    catch_up()
    assert status_of(obj) is None
    assert abs(sketched - tone(obj)).sum() < 0.4 * abs(stale - tone(obj)).sum()
    exact = attribute(obj.data)
    live.forget()
    same(at(obj, 60), exact)


def test_scripts_exports_and_saved_files_never_get_a_sketch(photo, scene, tmp_path):
    obj = add(photo, 1500)
    before = at(obj, 40)
    dragged(obj, scene, seed=1)
    assert player_of(obj).sketcher.shown
    live.take_back_sketches()
    same(attribute(obj.data), before)
    live.show(obj, scene, BY_HAND)
    assert player_of(obj).sketcher.shown
    bpy.ops.flowing_stipple.export_table(filepath=str(tmp_path / "dots.npz"))
    expected = fs.Simulation(photo, count=1500, seed=1).frame(39)
    same(np.load(tmp_path / "dots.npz")["position"], expected.position)
    for seed, occasion in enumerate((live.Occasion(), live.Occasion(final=True)), 2):
        dragged(obj, scene, seed=seed)
        live.show(obj, scene, occasion)
        assert len(obj.data.vertices) == 1500 and not player_of(obj).sketcher.shown


@pytest.fixture
def uncompiled(photo, tmp_path, monkeypatch):
    """A stipple, and its dots, in a Blender that lacks one kernel."""
    obj = add(photo)
    expected = at(obj, 4)
    live.forget()
    monkeypatch.setattr(live, "SLICE", 1e6)
    (folder := tmp_path / "kernels").mkdir()
    shutil.copy(kernel_cache._warm_marker(), folder)
    monkeypatch.setattr(kernel_cache, "_chosen_folder", folder)
    PLACE._reset_overloads()
    yield obj, expected
    compiling.end()


def test_a_missing_kernel_is_compiled_by_another_process(uncompiled, scene):
    obj, expected = uncompiled
    loads = PLACE.stats.cache_hits.total()
    live.show(obj, scene, BY_HAND)
    assert status_of(obj).text == COMPILING and compiling.is_under_way()
    catch_up()
    assert status_of(obj) is None and PLACE.stats.cache_hits.total() == loads + 1
    same(attribute(obj.data), expected)
    helper = compiling._server
    compiling.end()
    assert helper.poll() is not None


def test_without_a_helper_it_is_compiled_here_after_the_message(uncompiled, scene, monkeypatch):
    obj, expected = uncompiled
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    live.show(obj, scene, BY_HAND)
    assert status_of(obj).text == COMPILING and not PLACE.signatures
    catch_up()
    same(attribute(obj.data), expected)
