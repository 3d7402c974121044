"""Blender's movies and image sequences as footage."""

from __future__ import annotations

import time
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache, partial

from bpy.types import Image, Object

from ...files.read.footage import Footage
from ...files.read.sequence import Numbering
from ...solver.backend.link import Portable
from ...solver.model.inputs.picture import Picture
from ..data.clock import Clock
from .file_versions import FileVersion, FrameKey
from .images import path_of

RECENT_FRAMES = 3  # kept, since reading a frame again costs a seek
CHECKING_SHARE = 0.02  # of playback's time, at most, goes on looking for overwritten files


def is_footage(image: Image | None) -> bool:
    return image is not None and image.source in ("MOVIE", "SEQUENCE")


class ImageFootage:
    """One image's footage, timed as one stipple asks."""

    def __init__(self, image: Image, obj: Object, clock: Clock) -> None:
        props, path = obj.flowing_stipple, path_of(image)
        self.signature = self.signature_of(image, obj, clock)
        self._folder, self._next_check = path.parent, 0.0
        self._files: dict[str, FileVersion] = {}  # of a sequence: those that have been asked for
        self._movie = FileVersion.of(path) if image.source == "MOVIE" else None
        self._recent = lru_cache(RECENT_FRAMES)(lambda picture: picture.load())
        footage = Footage(
            path if self._movie else Numbering.of_member(path).paths(),
            fps=props.footage_fps or None,
            start=props.footage_start - clock.origin,
            offset=props.footage_offset,
            cyclic=props.footage_cyclic,
        )
        self.length = footage.length(clock.fps)
        self._picture_at = footage.retimed(clock.fps)
        self._motion_at = partial(footage.motion_at, fps=clock.fps)
        self._place_at = partial(footage.place, fps=clock.fps)

    @staticmethod
    def signature_of(image: Image, obj: Object, clock: Clock) -> Hashable:
        props, path = obj.flowing_stipple, path_of(image)
        timing = props.footage_start, props.footage_offset, props.footage_cyclic, props.footage_fps
        if image.source == "MOVIE":
            return FileVersion.of(path), timing, clock
        return path, path.parent.is_dir() and path.parent.stat().st_mtime_ns, timing, clock

    def picture_at(self, frame: int) -> Picture:
        picture = self._picture_at(frame)
        if self._movie:
            key = FrameKey(self._movie, int(self._place_at(frame)) + 1, picture.key)
            return Picture(
                key, Portable(partial(self._recent, picture), picture.load), picture.name
            )
        return self._versioned(picture)

    def motion_at(self, frame: int) -> tuple[Picture, ...]:
        return tuple(map(self._versioned, self._motion_at(frame)))

    def _versioned(self, picture: Picture) -> Picture:
        if picture.name not in self._files:
            self._files[picture.name] = FileVersion.of(self._folder / picture.name)
        load = Portable(picture.load, picture.load)
        return replace(picture, key=FrameKey(self._files[picture.name]), load=load)

    def overwritten(self, urgent: bool) -> bool:
        """Whether a file of a sequence has changed since it was first asked for."""
        start = time.perf_counter()
        if not urgent and start < self._next_check:
            return False
        if not all(file.is_current() for file in self._files.values()):
            return True
        self._next_check = start + (time.perf_counter() - start) / CHECKING_SHARE
        return False

    def close(self) -> None:
        self._recent.cache_clear()
