import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tools.build import build
from tools.checkout import make_importable

make_importable()

# Seeded, and with no deadline, since a first example may compile kernels.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks what tools/check.py shares out between its two Pythons."""
    for item in items:
        if "blender_binary" in item.fixturenames:
            item.add_marker("binary")
        elif item.path.parent.name == "blender":
            item.add_marker("both_numpys")


@pytest.fixture(scope="session")
def blender_binary():
    found = shutil.which(os.environ.get("FLOWING_STIPPLE_BLENDER", "blender"))
    if not found:
        pytest.skip("NO BLENDER BINARY: put one on the PATH, or name it in FLOWING_STIPPLE_BLENDER")
    return Path(found)


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    built = os.environ.get("FLOWING_STIPPLE_ZIP")
    return Path(built) if built else build("linux-x64", tmp_path_factory.mktemp("dist"))
