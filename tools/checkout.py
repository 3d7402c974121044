"""Where the project is, and how to import it whatever its folder is called."""

import os
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"


def make_importable() -> Path:
    """Lets this process and its children import the checkout as `flowing_stipple`."""
    folder = CACHE / "import"
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "flowing_stipple").symlink_to("../..", target_is_directory=True)
    sys.path.insert(0, str(folder))
    paths = [str(folder), str(ROOT), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ["FLOWING_STIPPLE_ROOT"] = str(ROOT)  # debian-blender.sh's launcher mounts it
    return folder
