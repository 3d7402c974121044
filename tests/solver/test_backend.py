"""The kernel cache, forks, and the checking of bounds."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numba
import pytest

import flowing_stipple as fs
from flowing_stipple.solver import timeline
from flowing_stipple.solver.backend import jit, kernel_cache, threads
from tests import pictures
from tests.solver.measures import same

SAMPLE = {
    "constants.py": "GAIN = 2\nOFFSET = 1\n",
    "plain.py": "NOTE = 'a'\n",
    "pair.py": "from collections import namedtuple\nPair = namedtuple('Pair', 'a b')\n",
    "piece.py": """
from .backend.jit import inlined
from .constants import GAIN
@inlined
def amplified(x):
    return x * GAIN
""",
    "sph/pressure.py": """
from .. import constants, plain
from ..backend.jit import kernel
from ..piece import amplified
@kernel
def outer(pair):
    return amplified(pair.a) + constants.OFFSET
@kernel
def apart(x):
    return x + 7
""",
}
# Imports the sample afresh after each edit, as a new start would, without loading numba again.
EDITS = """
import importlib, pathlib, sys
for edit in sys.argv[1:]:
    name, old, new = edit.split("|")
    path = pathlib.Path("sample/solver", name)
    path.write_text(path.read_text().replace(old, new))
    for module in [module for module in sys.modules if module.startswith("sample")]:
        del sys.modules[module]
    from sample.solver.backend.kernel_cache import is_warm
    warm = is_warm()
    from sample.solver.pair import Pair
    from sample.solver.sph.pressure import apart, outer
    values = outer(Pair(10, 100)), apart(1)
    print(*values, *(len(k.stats.cache_misses) for k in (outer, apart)), warm)
"""


def test_an_edit_recompiles_just_the_kernels_that_it_changes(tmp_path):
    solver = tmp_path / "sample/solver"
    shutil.copytree(Path(jit.__file__).parent, solver / "backend")
    (solver / "sph").mkdir()
    for name, text in SAMPLE.items():
        (solver / name).write_text(text)
    expected = {
        "plain.py|a|b": "21 8 1 1 False",
        "plain.py|b|c": "21 8 0 0 True",
        "constants.py|GAIN = 2|GAIN = 3": "31 8 1 0 True",
        "constants.py|OFFSET = 1|OFFSET = 5": "35 8 1 0 True",
        "piece.py|x * GAIN|x - GAIN": "12 8 1 0 False",
        "pair.py|a b|b a": "102 8 1 0 True",
        "backend/simd.py|1e-9|1e-8": "102 8 1 1 True",
    }
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-B", "-c", EDITS, *expected]
    report = subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)
    assert report.splitlines() == list(expected.values())


def doubled(x):
    return 2 * x


def compiles():
    fresh = jit.kernel(doubled)
    assert fresh(21) == 42
    return bool(fresh.stats.cache_misses)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:500] + bytes(b ^ 255 for b in data[500:600]) + data[600:],
    ],
)
def test_a_damaged_file_heals(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(kernel_cache, "_chosen_folder", tmp_path)
    assert compiles()
    (path,) = tmp_path.iterdir()
    assert len(path.name) < 60
    path.write_bytes(damage(path.read_bytes()))
    assert compiles() and not compiles()


def test_a_new_version_prunes_only_what_has_long_been_unused(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "_chosen_folder", tmp_path)
    assert compiles()
    (used,) = tmp_path.iterdir()
    gone = "a.nbc", "b.warm", "b.all", "c.tmp", f"{'0' * 16}/solver/d.nbi"
    others = "notes.txt", "mine/e.nbc", f"{'1' * 16}/solver/f.nbc"
    recent = "g.nbc", "h.tmp", f"{'1' * 16}/solver/i.nbc"
    for name in (*gone, *others, *recent):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for path in tmp_path.rglob("*"):
        days = 20 if path.relative_to(tmp_path).as_posix() in recent else 40
        os.utime(path, (time.time() - days * 86_400,) * 2)
    assert not compiles()
    kernel_cache.note_kept("solver.sph.pressure")
    assert used.exists() and kernel_cache.is_warm()
    assert all((tmp_path / name).exists() for name in (*others, *recent))
    assert not any((tmp_path / name.split("/")[0]).exists() for name in gone)


@pytest.mark.parametrize("folder", ["file/kernels", "long" * 100])
def test_kernels_run_with_nowhere_to_keep_them(tmp_path, monkeypatch, folder):
    (tmp_path / "file").touch()
    monkeypatch.setattr(kernel_cache, "_chosen_folder", tmp_path / folder)
    assert compiles() and compiles() and not kernel_cache.is_warm()


def test_a_save_that_runs_out_of_room_leaves_nothing(tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(kernel_cache, "_chosen_folder", tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        compiled = compiles()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert compiled and not list(tmp_path.iterdir())


def still(seed):
    return fs.stipple(pictures.photo(64, 64), count=3000, seed=seed)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "lock", [timeline._computing, threads.one_caller, numba.core.compiler_lock.global_compiler_lock]
)
def test_a_forked_pool_gives_the_same_bits_though_another_thread_was_busy(lock):
    expected, busy = [still(0), still(1)], threading.Event()

    def work():
        with lock:
            busy.set()
            time.sleep(0.1)

    threading.Thread(target=work).start()
    busy.wait()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(map(same, pool.map_async(still, [0, 1]).get(60), expected))
    assert same(still(0), expected[0])


def test_no_feature_overruns_an_array_on_a_processor_without_avx():
    environment = os.environ | {
        "FLOWING_STIPPLE_CHECK_BOUNDS": "1",
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
    }
    subprocess.run([sys.executable, "-m", "tests.solver.checked_run"], env=environment, check=True)
