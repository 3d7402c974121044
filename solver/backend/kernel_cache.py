"""Where compiled kernels are kept. Importing this file does not load numba."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

SOLVER = Path(__file__).parent.parent
UNUSED = 30 * 86_400  # seconds, after which a file may go
SUFFIXES = (".nbc", ".warm", ".all", ".tmp")

_chosen_folder: Path | None = None


def use_folder(path: str | os.PathLike[str]) -> None:
    global _chosen_folder
    _chosen_folder = Path(path)


def folder() -> Path:
    if _chosen_folder:
        return _chosen_folder
    names = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA")
    root = next(filter(None, map(os.environ.get, names)), os.path.expanduser("~/.cache"))
    return Path(root, "flowing_stipple")


def is_warm() -> bool:
    """False if the first dots may have to wait for the compiler."""
    return os.path.exists(_warm_marker())


def note_kept(module: str) -> None:
    """Called when one of that module's kernels is in the cache. Pressure is the longest wait."""
    if module.endswith(".sph.pressure"):
        is_new, marker = not is_warm(), _warm_marker()
        marker.touch()
        if is_new:  # only an update makes the cache grow
            now = marker.stat().st_mtime  # by the folder's clock, which may be a server's
            _prune(now - UNUSED)


def _prune(before: float) -> None:
    """By last use, since other versions and machines may share the folder.

    It takes no lock: a kernel is read whole, and a missing one is compiled again.
    """
    for path in list(folder().iterdir()):
        with suppress(OSError):  # another process was first, or it is another user's
            if path.suffix in SUFFIXES:
                # A rehearsal's marker is younger than its kernels, but must not outlast them.
                if path.stat().st_mtime < before + 86_400 * (path.suffix == ".all"):
                    path.unlink()
            elif re.fullmatch("[0-9a-f]{16}", path.name) and all(  # a folder of version 0.1
                each.stat().st_mtime < before for each in (path, *path.rglob("*"))
            ):
                shutil.rmtree(path)


def rehearsed_marker() -> Path:
    """It exists once every feature's kernels have been compiled."""
    return _warm_marker().with_suffix(".all")


def _warm_marker() -> Path:
    """A kernel's exact key needs numba loaded, so this stands for all files that hold kernels."""
    compiled = (text for text in sources().values() if b"jit import" in text)
    digest = hashlib.sha256(b"".join((__name__.encode(), sys.version.encode(), *compiled)))
    return folder() / f"{digest.hexdigest()[:16]}.warm"


@cache
def sources() -> dict[str, bytes]:
    """The solver's files as they were at the start, whatever is edited while it runs."""
    paths = sorted(SOLVER.rglob("*.py"))
    return {path.relative_to(SOLVER).as_posix(): path.read_bytes() for path in paths}
