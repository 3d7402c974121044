import os
import subprocess
import sys

import pytest

from tests import pictures
from tools.machine import uv


@pytest.fixture
def bare_python(tmp_path):
    """A Python with nothing installed."""
    uv("venv", "--python", sys.executable, str(tmp_path / "venv"))
    return tmp_path / "venv" / "bin" / "python"


@pytest.fixture
def outside(tmp_path):
    """Runs a command as a new user would: outside the checkout, with no cache and no profile."""
    pictures.save(pictures.photo(64, 64), tmp_path / "portrait.png")
    environment = {
        **{k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "NUMBA_CACHE_DIR")},
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "BLENDER_USER_RESOURCES": str(tmp_path / "profile"),
    }

    def run(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=400
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    return run
