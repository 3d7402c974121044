"""Any frame of a video, decoded by FFmpeg. Only the last frame read stays in memory."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from ..solver.errors import StippleError
from ..solver.picture import Picture, Pixels, check_size
from .pictures import file_key


class Video:
    """Frames are numbered at the steady rate `fps`, also where the file's own rate varies."""

    def __init__(self, path: Path) -> None:
        self._path, self._key = path, file_key(path)
        with self._reading():
            self._file = av.open(f"file:{path}")
            if not self._file.streams.video:
                raise StippleError(f"{path} holds no video")
            self._stream = stream = self._file.streams.video[0]
            check_size(stream.width, stream.height, path.name)
            stream.thread_type = "AUTO"
            packets = [
                (packet.pts, packet.is_keyframe, packet.duration or 0, packet.is_discard)
                for packet in self._file.demux(stream)
                if packet.pts is not None
            ]
        shown = sorted((pts, duration) for pts, _, duration, discard in packets if not discard)
        if not (shown and stream.guessed_rate and stream.time_base):
            raise StippleError(f"{path} has no timed frames: save it as MP4, MOV or MKV")
        self.fps = float(stream.guessed_rate)
        self._times = [pts for pts, _ in shown]
        self._keyframes = sorted(pts for pts, is_keyframe, _, _ in packets if is_keyframe)
        self._ticks = float(1 / (stream.guessed_rate * stream.time_base))  # in one frame
        last = round((self._times[-1] - self._times[0]) / self._ticks)
        self.length = last + max(1, round(shown[-1][1] / self._ticks))
        self._decoded: Iterator[av.VideoFrame] = iter(())
        self._frame: av.VideoFrame | None = None

    def picture(self, index: int) -> Picture:
        moment = self._times[0] + (index + 0.5) * self._ticks
        time = self._times[bisect_right(self._times, moment) - 1]
        name = f"Frame {index} of {self._path.name}"
        return Picture((self._key, time), lambda: self._pixels(time, name), name)

    def _pixels(self, time: int, name: str) -> Pixels:
        with self._reading():
            frame = self._frame_at(time)
        if frame is None or frame.is_corrupt:
            raise StippleError(f"{name} is damaged or missing")
        has_alpha = frame.format.has_palette or any(c.is_alpha for c in frame.format.components)
        pixels = frame.to_ndarray(format="rgba" if has_alpha else "rgb24")
        return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))

    def _frame_at(self, time: int) -> av.VideoFrame | None:
        keyframe = self._keyframes[max(bisect_right(self._keyframes, time) - 1, 0)]
        frame, self._frame = self._frame, None
        if frame is None or frame.pts is None or not keyframe <= frame.pts <= time:
            self._file.seek(keyframe, stream=self._stream)
            self._decoded = self._file.decode(self._stream)
            frame = next(self._decoded, None)
        while frame is not None and (frame.pts or 0) < time:
            frame = next(self._decoded, None)
        self._frame = frame
        return frame if frame is not None and frame.pts == time else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise StippleError(f"Can't read {self._path} as a video: {error.strerror}") from error
