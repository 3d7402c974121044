"""The one builder of a frame's input, for Python, the command line and Blender alike."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..errors import StippleError
from ..settings import Settings
from .frame_input import FrameInput, Showing
from .morph_timing import after_gather, landing
from .picture import Picture
from .placement import FITTED, Placement

# Frames of a clip that say what the count is worth. Each costs a seek when the clip is added.
REFERENCES, MORE_REFERENCES = 5, 17


@dataclass(frozen=True)
class Clip:
    """Pictures by simulation frame. Start, offset, cycling and retiming are already applied."""

    picture_at: Callable[[int], Any]  # a matte or a mask may be None, and a mask a `Region`
    length: int = 1  # frames in one pass through it
    motion_at: Callable[[int], tuple[Picture, ...]] = lambda frame: ()  # as in `Showing`


Feed = Picture | Clip


@dataclass(frozen=True)
class Slot:
    """A feed with its place on the canvas, and its time in a morph."""

    feed: Feed
    placement_at: Callable[[int], Placement] = lambda frame: FITTED
    moving_frames: int = 0  # over which its placement is keyed
    stay: int | None = None  # frames after it has formed; by default `morph_hold`
    leaves: int | None = None  # the last frame on which it stays, in place of `stay`


class Sources:
    """A stipple's pictures through time. Several, by the frame on which each arrives, morph."""

    def __init__(
        self,
        arrivals: Mapping[int, Feed | Slot],
        matte: Feed | None = None,
        *,
        canvas: tuple[int, int] | None = None,
        settings_at: Callable[[int], Settings] | None = None,
        **others: Any,
    ) -> None:
        """`others` are fields of a `FrameInput`, such as `mask`: each a value, or a `Clip`.

        `settings_at` lets a morph wait for a gather.
        """
        if not arrivals:
            raise StippleError("A morph needs at least one picture")
        self._frames = sorted(arrivals)
        given = (arrivals[frame] for frame in self._frames)
        self._slots = [each if isinstance(each, Slot) else Slot(each) for each in given]
        self._canvas, self._settings_at = canvas, settings_at
        self._landings: dict[int, int | None] = {}
        self._matte, self._others = matte, others
        self._references: dict[int, tuple[tuple[Showing, ...], tuple[Showing, ...]]] = {}

    def frame_input(self, frame: int, settings: Settings, fps: float, **objects: Any) -> FrameInput:
        """`objects` are the other fields of a `FrameInput`, such as its forces."""
        pictures = {name: _at(feed, frame) for name, feed in self._others.items()}
        if obstacle := pictures.pop("obstacle", None):  # a picture, beside any objects
            objects["obstacles"] = (*objects.get("obstacles", ()), obstacle)
        return FrameInput(settings, self.showing(frame, settings, fps), fps, **pictures | objects)

    def showing(self, frame: int, settings: Settings, fps: float) -> Showing:
        coming = bisect_left(self._frames, frame)
        showing = self._one(max(coming - 1, 0), frame)
        if not 0 < coming < len(self._frames):
            return showing
        arrival = self._frames[coming]
        departure = self.departure(coming - 1, settings, fps)
        if frame <= departure:
            return showing
        return replace(
            showing,
            destination=self._one(coming, frame),
            progress=(frame - departure) / (arrival - departure),
            arrives_in=arrival - frame,
        )

    def departure(self, index: int, settings: Settings, fps: float) -> int:
        """The last frame on which a picture, counted in order of arrival, stays."""
        slot, (arrival, following) = self._slots[index], self._frames[index : index + 2]
        stay = settings.morph_hold if slot.stay is None else slot.stay
        departure = arrival + stay if slot.leaves is None else max(slot.leaves, arrival)
        if self._settings_at and settings.morph_stay_from == "landing":
            if index not in self._landings:
                begins = max(arrival, 0) if index else 0
                self._landings[index] = landing(begins, following, self._settings_at, fps)
            if (landed := self._landings[index]) is not None:
                chosen = slot.leaves is None and (stay or slot.stay is not None)
                rested = after_gather(landed, following, stay if chosen else None, fps)
                departure = max(departure, rested)
        return min(max(departure, 0), following - 1)

    def _one(self, index: int, frame: int) -> Showing:
        if index not in self._references:
            self._references[index] = self._sampled(self._slots[index])
        (few, more), feed = self._references[index], self._slots[index].feed
        return self._shown(
            self._slots[index],
            frame,
            references=few,
            motion=feed.motion_at(frame) if isinstance(feed, Clip) else (),
            more_references=more,
            may_be_blank=bool(few) or len(self._slots) > 1,
            canvas=self._canvas,
        )

    def _shown(self, slot: Slot, frame: int, **more: Any) -> Showing:
        picture, matte = _at(slot.feed, frame), _at(self._matte, frame)
        return Showing(picture, matte=matte, placement=slot.placement_at(frame), **more)

    def _sampled(self, slot: Slot) -> tuple[tuple[Showing, ...], tuple[Showing, ...]]:
        """Frames from all through a clip or a move, since its first may be blank or faint."""
        lengths = [clip.length for clip in (slot.feed, self._matte) if isinstance(clip, Clip)]
        if not (lengths or slot.moving_frames):
            return (), ()
        last = max(*lengths[:1], slot.moving_frames, 1) - 1
        few, more = (
            {last * k // (samples - 1) for k in range(samples)}
            for samples in (REFERENCES, MORE_REFERENCES)
        )

        def shown(frames: set[int]) -> tuple[Showing, ...]:
            return tuple(self._shown(slot, frame) for frame in sorted(frames))

        return shown(few), shown(more - few)


def _at(feed: object, frame: int) -> Any:
    return feed.picture_at(frame) if isinstance(feed, Clip) else feed
