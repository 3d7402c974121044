"""`Footage`: a video, a numbered sequence or a list of pictures, and its timing."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ...solver.model.errors import StippleError, within
from ...solver.model.inputs.picture import Picture
from ..keyframes import whole_frame
from .motion import GivenMotion, of_render
from .pictures import PathLike, PictureLike, as_picture, is_clip, kind_of
from .sequence import Numbering

ROUNDING = 1e-6  # of a frame, so that equal rates never slip by one


class Footage:
    """A video's path, a sequence such as "shot_####.png", or a list of paths or arrays.

    `fps` is the footage's own rate. A video's is read from the file, and other footage shows one
    picture a frame. The footage begins on simulation frame `start`, skipping its first `offset`
    pictures. Outside its length it holds, or repeats if `cyclic`.

    `motion` has an H x W x 2 array for each picture: its pixels' way to the next, with y down.
    Dots then move by it exactly. An EXR sequence with a Vector pass brings its own.
    """

    def __init__(
        self,
        frames: PathLike | Iterable[PictureLike],
        *,
        fps: float | None = None,
        start: int = 0,
        offset: int = 0,
        cyclic: bool = False,
        motion: Any = None,
    ) -> None:
        self.fps = None if fps is None else checked_fps(fps)
        self._picture: Callable[[float], Picture]
        total: float
        self._renders: list[Path] = []
        if isinstance(frames, str | os.PathLike):
            if pattern := Numbering.of_input(Path(frames)):
                frames = pattern.paths()
            elif kind_of(Path(frames)) != "ffmpeg" and not is_clip(Path(frames)):
                frames = [frames]
        if isinstance(frames, str | os.PathLike):
            from .video import Video

            video = Video(Path(frames).absolute())
            self._picture, total, self.fps = video.picture, video.length, self.fps or video.fps
        else:
            frames = list(frames)
            pictures = [as_picture(item, keep=False) for item in frames]
            self._picture, total = lambda place: pictures[int(place)], len(pictures)
            paths = [Path(f).absolute() for f in frames if isinstance(f, str | os.PathLike)]
            if paths and len(paths) == total and kind_of(paths[0]) == "exr":
                self._renders = paths
        if not total:
            raise StippleError("Footage needs at least one picture")
        self._start, self._cyclic = whole_frame(start), cyclic
        self._offset = whole_frame(within("offset", offset, 0, math.ceil(total) - 1))
        self._count = total - self._offset
        self._given = None if motion is None else GivenMotion(motion, math.ceil(total))

    def length(self, fps: float) -> int:
        """The frames of a simulation at `fps` up to the footage's end."""
        return max(1, self._start + math.ceil(self._count / self._pace(fps) - ROUNDING))

    def retimed(self, fps: float) -> Callable[[int], Picture]:
        """The picture at each frame of a simulation at `fps`."""
        return lambda frame: self._picture(self.place(frame, fps))

    def motion_at(self, frame: int, fps: float) -> tuple[Picture, ...]:
        """That of each picture passed on the way to a frame."""
        return tuple(map(self._motion, self.passed(frame, fps)))

    def passed(self, frame: int, fps: float) -> list[int]:
        """Those pictures' numbers, if their motion may be known."""
        if not (self._given or self._renders):
            return []
        before, now = (int(self.place(f, fps)) - self._offset for f in (frame - 1, frame))
        count = math.ceil(self._count)
        return [self._offset + (before + k) % count for k in range((now - before) % count)]

    def _motion(self, number: int) -> Picture:
        if not self._given:
            return of_render(self._picture(number), self._renders[number])
        following = number + 1 if number + 1 < self._offset + self._count else self._offset
        return self._given.between(number, [self._picture(number), self._picture(following)])

    def place(self, frame: int, fps: float) -> float:
        """How many of its own frames into the footage a frame of a simulation at `fps` is."""
        place = (frame - self._start) * self._pace(fps) + ROUNDING
        held = min(max(place, 0), self._count - ROUNDING)
        return self._offset + (place % self._count if self._cyclic else held)

    def _pace(self, fps: float) -> float:
        return (self.fps or fps) / checked_fps(fps)


def checked_fps(fps: Any) -> float:
    return within("fps", fps, 0.01, 1000)


def opened(source: PictureLike | Footage) -> Picture | Footage:
    """A path is footage if it names a sequence, or a file of several frames."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if Numbering.of_input(path) or is_clip(path):
            return Footage(path)
    return source if isinstance(source, Footage) else as_picture(source)
