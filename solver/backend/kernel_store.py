"""Saves and loads compiled kernels. Whatever goes wrong here costs a compile and nothing else."""

from __future__ import annotations

import contextlib
import os
import pickle
import uuid
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from numba.core import event, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from . import kernel_cache, kernel_key

kernels: list[Any] = []  # the dispatchers of all modules that have been imported


class KernelStore(NullCache):
    """Stands in for a dispatcher's cache, with one file for each signature, named by its key.

    So there is no index for two processes to race on. Each file starts with a checksum, since
    damaged machine code would load and then crash.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        kernels.append(dispatcher)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path, result = self._path(signature, context.codegen()), None
        with contextlib.suppress(Exception):  # unpickling can raise anything
            data = path.read_bytes()
            if data[:4] == _checksum(data[4:]):
                result = CompileResult._rebuild(context, *pickle.loads(data[4:]))
                with contextlib.suppress(OSError):
                    os.utime(path)  # in use, so not to be pruned
                kernel_cache.note_kept(self._dispatcher.py_func.__module__)
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that only this process has
            return
        path, data = self._path(signature, result.codegen), serialize.dumps(result._reduce())
        partial = path.with_name(f"{uuid.uuid4().hex[:16]}.tmp")
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(_checksum(data) + data)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            kernel_cache.note_kept(self._dispatcher.py_func.__module__)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, (arguments, _) = self._dispatcher.py_func, sigutils.normalize_signature(signature)
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"[:32]
        key = kernel_key.digest(self._dispatcher, arguments, codegen.magic_tuple())
        return kernel_cache.folder() / f"{name}-{key}.nbc"


@contextlib.contextmanager
def before_compiling(hook: Callable[[Path, bytes], None]) -> Iterator[None]:
    """Calls `hook` for a kernel that isn't in the cache. It may raise to prevent the compile.

    It is given the kernel's file, and a request for `compile_requested`.
    """
    with event.install_listener("numba:compile", _Watcher(hook)):
        yield


class _Watcher(event.Listener):
    def __init__(self, hook: Callable[[Path, bytes], None]) -> None:
        self._hook, self._depth = hook, 0

    def on_start(self, details: Any) -> None:
        self._depth += 1
        dispatcher, types = details.data["dispatcher"], tuple(details.data["args"])
        if self._depth == 1 and isinstance(dispatcher._cache, KernelStore):
            file = _file_of(dispatcher, types)
            self._hook(file, pickle.dumps((_name_of(dispatcher), types, file.name)))

    def on_end(self, details: Any) -> None:
        self._depth -= 1


def compile_requested(requests: BinaryIO) -> bool:
    """Waits for another process's next request. Returns whether its kernel is now in the cache."""
    try:
        name, types, file = pickle.load(requests)
    except EOFError:
        return False
    import_module(name[0])
    for dispatcher in list(kernels):
        if _name_of(dispatcher) == name and _file_of(dispatcher, types).name == file:
            dispatcher.compile(types)
    return (kernel_cache.folder() / file).exists()


def _name_of(dispatcher: Any) -> tuple[str, str]:
    return dispatcher.py_func.__module__, dispatcher.py_func.__qualname__


def _file_of(dispatcher: Any, types: Any) -> Path:
    file: Path = dispatcher._cache._path(types, dispatcher.targetctx.codegen())
    return file


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
