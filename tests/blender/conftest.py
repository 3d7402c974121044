import bpy
import pytest

import flowing_stipple
from tests import pictures
from tests.blender.support import reset


@pytest.fixture(scope="package", autouse=True)
def addon():
    flowing_stipple.register()
    yield
    flowing_stipple.unregister()


@pytest.fixture(autouse=True)
def scene(addon):
    """An empty file. Handlers that a test adds end with it."""
    yield reset()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def photo(tmp_path):
    return pictures.save(pictures.photo(96, 64), tmp_path / "photo.png")
