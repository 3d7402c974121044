"""Whether a bake still matches what it was made from.

A fingerprint lists the fields of the frame input that it covers, and is checked on those alone. So
a later version may add fields, with any default. One that matches is renewed, to cover them too.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Any
from weakref import WeakKeyDictionary

from bpy.types import Object

from ...solver.model.inputs.mesh import Model
from ...solver.model.inputs.picture import Picture
from ..inputs.file_versions import FileVersion, FrameKey, content_hash
from ..inputs.reader import InputReader
from . import fingerprint_format_1
from .player import Player

_verdicts: WeakKeyDictionary[Player, tuple[object, bool]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Fingerprint:
    fields: list[str]  # as paths, such as ".settings.count"
    inputs: str  # a hash of those fields on every frame
    file_versions: str  # while the footage's files are untouched, they needn't be read
    file_contents: str  # the same in a moved or copied project


def take(player: Player, times: range) -> str:
    """Of all that the dots at `times` depend on. Refresh the player first."""
    reading = _Reading(player.reader, times)
    return reading.fingerprint(reading.file_contents())


def matches(fingerprint: str, player: Player, times: range) -> bool:
    return _renewed(fingerprint, player.reader, times) is not None


def verify(obj: Object, player: Player, times: range) -> bool:
    """Whether the object's fingerprint matches. It is cheap until something is edited."""
    props, known = obj.flowing_stipple, _verdicts.get(player)
    if known is None or known[0] != (player.revision, times, props.bake_fingerprint):
        renewed = _renewed(props.bake_fingerprint, player.reader, times)
        if renewed and renewed != props.bake_fingerprint and obj.is_editable:
            props.bake_fingerprint = renewed
        known = _verdicts[player] = (player.revision, times, props.bake_fingerprint), bool(renewed)
    return known[1]


def _renewed(fingerprint: str, reader: InputReader, times: range) -> str | None:
    """The fingerprint as it would be taken now, or None if it doesn't match."""
    if not fingerprint:  # a bake that is being installed
        return None
    if not fingerprint.startswith("{"):
        if fingerprint != fingerprint_format_1.digest(reader, _frames(reader, times)):
            return None
        reading = _Reading(reader, times)
        return reading.fingerprint(reading.file_contents())
    stored = _Fingerprint(**json.loads(fingerprint))
    reading = _Reading(reader, times, frozenset(stored.fields))
    if reading.inputs != stored.inputs:
        return None
    touched = reading.file_versions() != stored.file_versions
    if touched and reading.file_contents() != stored.file_contents:
        return None
    if not reading.left_out:
        return reading.fingerprint(stored.file_contents)
    whole = _Reading(reader, times)
    same_files = list(whole.files) == list(reading.files)
    return whole.fingerprint(stored.file_contents if same_files else whole.file_contents())


def _frames(reader: InputReader, times: range) -> range:
    return range(max(1, times.stop - reader.clock.origin))


def _frames_read(reader: InputReader, times: range) -> range:
    """A loop looks ahead to its end, and a morph to its arrival."""
    last = _frames(reader, times)[-1]
    inputs = reader.input_at(last)
    return range(max(last + inputs.showing.arrives_in, inputs.settings.loop_frames) + 1)


def _hashed(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


class _Reading:
    """One pass over the frame inputs. It notes the footage's files, and reads none of them."""

    def __init__(self, reader: InputReader, times: range, only: Collection[str] = ()) -> None:
        self.files: dict[FileVersion, int] = {}
        self.left_out = False
        self._only, self._fields = only, set[str]()
        self._last: dict[str, tuple[Any, str]] = {}
        frames = [self._field(reader.input_at(frame), "") for frame in _frames_read(reader, times)]
        self.inputs = _hashed((reader.clock.origin, reader.clock.pace, frames))

    def file_versions(self) -> str:
        return _hashed([(str(file.path), file.size, file.times) for file in self.files])

    def file_contents(self) -> str:
        return _hashed([content_hash(file) for file in self.files])

    def fingerprint(self, file_contents: str) -> str:
        parts = sorted(self._fields), self.inputs, self.file_versions(), file_contents
        return json.dumps(asdict(_Fingerprint(*parts)))

    def _field(self, value: Any, path: str) -> str:
        """Most fields are as they were on the frame before."""
        if path not in self._last or self._last[path][0] != value:
            self._last[path] = value, _hashed(self._described(value, path))
        return self._last[path][1]

    def _described(self, value: Any, path: str) -> object:
        if isinstance(value, Picture) and not isinstance(value, Model):
            key: Any = value.key
            if isinstance(key, FrameKey):
                return self.files.setdefault(key.file, len(self.files)), key.number
            return key
        if isinstance(value, tuple):
            return [self._described(item, path) for item in value]
        if isinstance(value, float):  # without the last digits, which processors don't share
            return f"{round(value, 6) + 0.0:.5g}"
        if not is_dataclass(value):
            return value
        names = sorted(field.name for field in fields(value) if field.compare)
        parts = []
        for name in names:
            inner = f"{path}.{name}"
            if self._only and inner not in self._only:
                self.left_out = True
            else:
                self._fields.add(inner)
                parts.append((name, self._field(getattr(value, name), inner)))
        return parts
