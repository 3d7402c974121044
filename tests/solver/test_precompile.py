"""Other processes compile the kernels that this one goes on to load, and end with it."""

import os
import re
import select
import subprocess
import sys
from contextlib import suppress

import pytest

from tools.checkout import ROOT, make_importable

# Under the name that Blender gives an extension, whose parents the second process can't import.
FIRST_USE = """
import importlib, sys, types
sys.modules["bl_ext"] = types.ModuleType("bl_ext")
sys.modules["bl_ext"].__path__ = [sys.argv[1]]
precompile = importlib.import_module("bl_ext.flowing_stipple.solver.precompile")
assert precompile.begin().wait() == 0
folder = precompile.kernel_cache.folder()
ahead = {path: path.stat().st_ino for path in folder.glob("*.nbc")}  # a save replaces the file
assert precompile.kernel_cache.is_warm()

from tests import pictures
importlib.import_module("bl_ext.flowing_stipple").stipple(pictures.color_photo(64, 64), count=200)
names = {path.name.split("-")[0] for path in ahead}
for path in folder.glob("*.nbc"):
    if (name := path.name.split("-")[0]) in names:
        print(name, "kept" if path.stat().st_ino == ahead.get(path) else "recompiled")
"""


def test_nothing_is_compiled_twice(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_NUM_THREADS": "2"}
    command = [sys.executable, "-c", FIRST_USE, make_importable()]
    report = subprocess.check_output(command, env=environment, text=True)
    assert "pressure._step kept" in report and "multigrid._cycle kept" in report
    assert "recompiled" not in report


LEFT_OUT = """
import importlib, sys
from flowing_stipple.files import rehearsal
from flowing_stipple.scene.playback import compile_helper
from flowing_stipple.solver.backend.kernel_key import _compiled
from flowing_stipple.solver.backend.kernel_store import kernels
for module in sys.argv[1:]:
    importlib.import_module(f"flowing_stipple.{module}")
compile_helper.first_dots()
for scene in rehearsal.everything():
    scene()
reached = {}
for kernel in kernels:
    if kernel.signatures:
        list(_compiled(kernel, reached))  # which notes its callees too
left_out = [kernel.py_func for kernel in kernels if kernel.py_func not in reached]
print(len(kernels), *(f"{each.__module__}.{each.__name__}" for each in left_out))
"""


def shipped_sources():
    folders = (ROOT / name for name in ("solver", "files", "scene", "operators", "ui"))
    paths = [ROOT / "__init__.py", *(path for each in folders for path in each.rglob("*.py"))]
    return {".".join(p.relative_to(ROOT).with_suffix("").parts): p.read_text("utf8") for p in paths}


def test_the_rehearsal_leaves_no_kernel_out():
    modules = [name for name, text in shipped_sources().items() if "jit import" in text]
    report = subprocess.check_output([sys.executable, "-c", LEFT_OUT, *modules], text=True)
    count, *left_out = report.split()
    assert int(count) > 50
    assert not left_out, f"add a shot to files/rehearsal.py that reaches {left_out}"


def test_nothing_shipped_changes_where_python_finds_modules():
    """The extensions platform forbids it."""
    reading = re.compile(r"sys\.modules\.get\(|\*sys\.path\)")
    for name, text in shipped_sources().items():
        assert not re.search(r"sys\.(path|modules|meta_path)\b", reading.sub("", text)), name


CRASH = """
import os
from flowing_stipple.solver.backend import helpers, kernel_cache
helper = helpers.start("scene.playback.compile_helper", "rehearse")
print(helper.pid, flush=True)
os._exit(0)
"""


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="needs Linux")
def test_a_helper_ends_when_its_parent_has_crashed(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    helper = int(subprocess.check_output([sys.executable, "-c", CRASH], env=environment))
    with suppress(ProcessLookupError):  # it has ended already
        assert select.select([os.pidfd_open(helper)], [], [], 120)[0]
    assert not list(tmp_path.glob("*.nbc"))
