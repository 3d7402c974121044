"""Any frame of a video, decoded by FFmpeg. Only the last frame read stays in memory."""

from __future__ import annotations

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np

from ...solver.model.errors import StippleError
from ...solver.model.inputs.picture import Picture, Pixels, check_size
from .disk import check_whole, damaged, file_key, unreadable
from .libraries import ffmpeg
from .video_frame import Presenter

av = ffmpeg()

ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own drop WebM's alpha
LAYERED_CODECS = ("gif", "apng", "webp_anim")  # each frame is painted over those before it
OPTIONS = {"pattern_type": "none"}  # or else %d in a name would mean a sequence
JITTER = 0.25  # of a frame: how far a steady clip's times may be rounded

Timed = tuple[int, Any]


class Video:
    """Frames are counted at the rate `fps`: the usual one, where a file's own rate varies."""

    def __init__(self, path: Path) -> None:
        self._path, self._key = path, file_key(path)
        self._keyframes: dict[int, int] = {}  # when each is shown: when it is decoded
        check_whole(path)
        with _reading(path):
            self._open()
            durations = self._index()
        self._starts = sorted(self._keyframes)
        self._times = sorted(time for time in durations if time >= self._starts[0])
        if not (self._times and self._stream.time_base):
            raise unreadable(path, "it has no timed frames")
        second, elapsed = 1 / self._stream.time_base, np.subtract(self._times, self._times[0])
        self.fps = _usual_rate(self._stream.guessed_rate, np.diff(elapsed) / float(second))
        self._ticks = float(second) / self.fps  # in one frame
        places, last = elapsed / self._ticks, durations[self._times[-1]] / self._ticks
        self._steady = _is_steady(places) and self.fps == float(self._stream.guessed_rate or 0)
        if self._steady:
            self.length: float = round(places[-1]) + max(1, round(last))
        else:
            self.length = float(places[-1] + (last if last > JITTER else 1))
        self._presenter = Presenter(self._stream)
        self._coming: Iterator[Timed] = iter(())
        self._last: Timed | None = None

    def picture(self, place: float) -> Picture:
        """What shows so many frames from the start."""
        moment = self._times[0] + (int(place) + 0.5 if self._steady else place) * self._ticks
        time = self._times[bisect_right(self._times, moment) - 1]
        name = f"Frame {int(place)} of {self._path.name}"
        return Picture((self._key, time), partial(self._pixels, time, name), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._path, self._key)

    def _open(self) -> None:
        self._file, self._stream = _opened(self._path)
        self._decoder = _decoder(self._stream)

    def _index(self) -> dict[int, int]:
        """Finds the keyframes, and how long each frame shows."""
        durations, layered = {}, self._decoder.name in LAYERED_CODECS
        for packet in self._file.demux(self._stream):
            if packet.pts is None:
                continue
            if not self._keyframes if layered else packet.is_keyframe:
                self._keyframes[packet.pts] = packet.pts if packet.dts is None else packet.dts
            # An edit list, or a cut made without re-encoding, leaves frames that aren't shown.
            if self._keyframes and not packet.is_discard:
                durations[packet.pts] = packet.duration or 0
        return durations

    def _pixels(self, time: int, name: str) -> Pixels:
        keyframe = self._starts[bisect_right(self._starts, time) - 1]
        last, self._last = self._last, None
        with _reading(self._path):
            if last is None or not keyframe - 2 * self._ticks <= last[0] <= time:
                self._coming, last = self._frames_from(keyframe), None
            if last is None or last[0] < time:
                last = next((timed for timed in self._coming if timed[0] >= time), None)
            if last is None or last[0] != time or last[1].is_corrupt:
                raise StippleError(f"{name} is damaged or missing")
            self._last = last
            return self._presenter.pixels(last[1])

    def _frames_from(self, keyframe: int) -> Iterator[Timed]:
        if len(self._starts) == 1:  # stills and animated pictures can't seek
            self._open()
        else:
            self._file.seek(self._keyframes[keyframe], stream=self._stream)
            self._decoder.flush_buffers()
        decode = self._decoder.decode  # not through `self`, so that the file closes with its video
        packets = dropwhile(lambda packet: packet.pts != keyframe, self._file.demux(self._stream))
        frames = (frame for packet in packets for frame in decode(packet))
        if self._file.format.name == "avi":  # it stores no times, so frames can only be counted
            return zip(self._times[bisect_left(self._times, keyframe) :], frames, strict=False)
        return ((frame.pts, frame) for frame in frames if frame.pts is not None)


@lru_cache(8)
def _reopened(path: Path, key: object) -> Video:
    """In another process, where one decoder then serves all its pictures."""
    return Video(path)


def has_several_frames(path: Path) -> bool:
    check_whole(path)
    file, stream = _opened(path)
    with file:
        return len(list(islice((packet for packet in file.demux(stream) if packet.size), 2))) > 1


def _opened(path: Path) -> tuple[Any, Any]:
    with warnings.catch_warnings(action="ignore"):  # of options that only some formats have
        file = av.open(f"file:{path}", container_options=OPTIONS)
    if not file.streams.video:
        raise unreadable(path, "it holds no picture")
    stream = file.streams.best("video") or file.streams.video[0]
    # FFmpeg would draw a text file as a terminal shows it.
    if not (stream.codec_context and stream.codec_context.width) or file.format.name == "tty":
        raise unreadable(path, "it is damaged, or in an unknown format")
    check_size(stream.codec_context.width, stream.codec_context.height, path.name)
    return file, stream


def _usual_rate(stated: Any, gaps: Any) -> float:
    """A browser's recording or a GIF states only how finely it counts time."""
    if not len(gaps):
        return float(stated or 1)
    usual = 1 / float(np.median(gaps))
    if stated and abs(usual / float(stated) - 1) <= JITTER:
        return float(stated)
    return float(f"{usual:.2g}")


def _is_steady(places: Any) -> bool:
    nearest = places.round()
    return bool(abs(places - nearest).max() <= JITTER and np.diff(nearest).all())


def _decoder(stream: Any) -> Any:
    decoder = stream.codec_context
    if "alpha_mode" in map(str.lower, stream.metadata) and decoder.name in ALPHA_DECODERS:
        decoder = av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
    decoder.thread_type = "AUTO"
    return decoder


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise damaged(path, error.strerror) from error
