"""Messages that two processes send in turn, through files. Importing this file does not load numba.

Frames share arrays, and caches go by identity. So an array or a record that both sides still have
is sent as a number, and arrives as the very object that the other side knows.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial
from itertools import count
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..model.work import Work

PIECE = 2**21  # bytes that are copied between pauses


@dataclass(frozen=True, eq=False)
class Portable:
    """A call that the other process makes for itself. Any other is lent, and made by its owner."""

    here: Callable[[], Any]
    there: Callable[[], Any]  # it gives the same, and can be pickled

    def __call__(self) -> Any:
        return self.here()

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, (pickle.dumps(self.there),)


def _arrived(pickled: bytes) -> Portable:
    call = pickle.loads(pickled)
    return Portable(call, call)


class Link:
    """One end. `ask` stands in for a lent call: it is given that call, to send back."""

    def __init__(self, folder: Path, side: int, ask: Callable[[Any], Any] | None = None) -> None:
        self._outbox, self._inbox = folder / str(side), folder / str(1 - side)
        self._numbers, self._ask = count(side, 2), ask
        self._shared: WeakValueDictionary[int, Any] = WeakValueDictionary()
        self._promised: dict[int, Any] = {}  # held, since the answer may name any of them
        self._lent: dict[int, Any] = {}

    def has_mail(self) -> bool:
        return self._inbox.exists()

    def send(self, message: Any) -> Work[None]:
        self._promised = promised = dict(self._shared)
        known, new = {id(each): number for number, each in promised.items()}, {}

        def number_of(value: Any) -> int | None:
            if id(value) not in known and _is_local_call(value):
                number = known[id(value)] = next(self._numbers)
                promised[number] = self._lent[number] = value
            elif id(value) not in known and _is_record(value):
                new[id(value)] = value
            return known.get(id(value))

        text, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
        pickler = _Pickler(text, 5, buffer_callback=buffers.append)
        pickler.number_of = number_of
        pickler.dump(message)
        records = {next(self._numbers): value for value in new.values()}
        promised |= records
        pickler.dump((records, list(promised)))  # these are in the pickler's memo by now
        pickler.clear_memo()
        unfinished = self._outbox.with_suffix(".part")
        with unfinished.open("wb") as file:
            pickle.dump((text.getvalue(), [buffer.raw().nbytes for buffer in buffers]), file)
            for buffer in buffers:
                yield from _in_pieces(file.write, buffer.raw())
        unfinished.replace(self._outbox)

    def receive(self) -> Work[Any]:
        with self._inbox.open("rb") as file:
            text, sizes = pickle.load(file)
            buffers = [np.empty(size, np.uint8) for size in sizes]
            for buffer in buffers:
                yield from _in_pieces(file.readinto, buffer.data)
        self._inbox.unlink()
        known, self._promised = self._promised, {}

        def object_of(number: int) -> Any:
            if number not in known:
                assert self._ask
                known[number] = _Borrowed(self._ask)
            return known[number]

        unpickler = _Unpickler(io.BytesIO(text), buffers=buffers)
        unpickler.object_of = object_of
        message, (records, theirs) = unpickler.load(), unpickler.load()
        known |= records
        self._shared = WeakValueDictionary({number: known[number] for number in theirs})
        self._lent = {number: call for number, call in self._lent.items() if number in self._shared}
        return message


class _Borrowed:
    def __init__(self, ask: Callable[[Any], Any]) -> None:
        self._ask = ask

    def __call__(self) -> Any:
        return self._ask(self)


class _Pickler(pickle.Pickler):
    number_of: Callable[[Any], int | None]

    def persistent_id(self, value: Any) -> int | None:
        return self.number_of(value)


class _Unpickler(pickle.Unpickler):
    object_of: Callable[[int], Any]

    def persistent_load(self, number: int) -> Any:
        return self.object_of(number)


def _is_record(value: Any) -> bool:
    return type(value) is np.ndarray or (is_dataclass(value) and not isinstance(value, type))


def _is_local_call(value: Any) -> bool:
    is_closure = isinstance(value, FunctionType) and "<" in value.__qualname__
    return is_closure or isinstance(value, partial | MethodType) or hasattr(value, "cache_clear")


def _in_pieces(copy: Callable[[Any], Any], memory: memoryview) -> Work[None]:
    for start in range(0, len(memory), PIECE):
        copy(memory[start : start + PIECE])
        if len(memory) > PIECE // 8:
            yield
