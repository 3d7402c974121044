"""Other processes that import this package. Importing this file does not load numba."""

from __future__ import annotations

import atexit
import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from . import kernel_cache

ROOT = kernel_cache.SOLVER.parent
PACKAGE = __name__.rsplit(".", 3)[0]
MARK = "FLOWING_STIPPLE_HELPER"

Helper = subprocess.Popen[bytes]
_started: list[Helper] = []


def write_alias(folder: Path, name: str) -> None:
    """With `folder` on its PYTHONPATH, a process imports this package's modules under `name`."""
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        file = folder.joinpath(*parts[:depth], "__init__.py")
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            partial = file.with_name(f"{os.getpid()}.tmp")
            partial.write_text(f"__path__ = [{str(ROOT)!a}]\n" if depth == len(parts) else "")
            partial.replace(file)


def start(
    module: str, *arguments: str, in_spare_time: bool = False, threaded: bool = False
) -> Helper | None:
    """Runs one of the package's modules, which is given the kernel cache's folder first.

    Compiled code records its module's name, so the helper uses the names that this process does.
    """
    if not sys.executable or MARK in os.environ:
        return None
    kernels = kernel_cache.folder().absolute()
    alias = kernels / hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:6]
    ignored = "PYTHON" if sys.flags.ignore_environment else "PYTHONPATH"
    environment = {name: os.environ[name] for name in os.environ if not name.startswith(ignored)}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, (alias, *sys.path)))
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    flags |= getattr(subprocess, "IDLE_PRIORITY_CLASS", 0) * in_spare_time
    try:
        write_alias(alias, PACKAGE)
        helper = subprocess.Popen(
            [sys.executable, "-s", "-P", "-m", f"{PACKAGE}.{module}", kernels, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment | {MARK: "1"} | ({} if threaded else {"NUMBA_NUM_THREADS": "1"}),
            creationflags=flags,
        )
    except OSError:
        return None
    _started.append(helper)
    if in_spare_time and hasattr(os, "setpriority"):
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, helper.pid, 19)
    return helper


def end(helper: Helper) -> None:
    """Kernels are saved whole or not at all, so this is safe at any moment."""
    if helper in _started:
        _started.remove(helper)
        with suppress(OSError), helper:
            helper.kill()


@atexit.register
def end_all() -> None:
    for helper in list(_started):
        end(helper)


def end_if_orphaned() -> None:
    """For a helper to call now and then. A parent that crashed has closed its end of the pipe."""
    try:
        os.write(1, b".")
    except OSError:
        os._exit(1)


if hasattr(os, "fork"):
    os.register_at_fork(after_in_child=_started.clear)
