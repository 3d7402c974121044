"""Pictures with a place on the canvas and in time: `Placed` and `Morph`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..solver.model.errors import StippleError, within
from ..solver.model.inputs.placement import Placement, checked_fit, checked_position, checked_scale
from .keyframes import is_animated, track, whole_frame
from .mesh import Mesh
from .read.footage import Footage, opened
from .read.pictures import PictureLike

MAX_STAY = 1_000_000


class Placed:
    """A picture or `Footage` on the canvas. `fit` is "fit", "fill" or "actual".

    `position` moves it from the centre, in canvas widths with y down, and `scale` multiplies the
    size that `fit` gives it. Both also take `{frame: value}` or a `callable(frame)`.
    """

    def __init__(
        self,
        source: PictureLike | Footage | Mesh,
        *,
        fit: str = "fit",
        position: Any = (0, 0),
        scale: Any = 1,
    ) -> None:
        if isinstance(source, Mesh) and (fit, position, scale) != ("fit", (0, 0), 1):
            raise StippleError("A mesh is placed by its vertices")
        self.source = source if isinstance(source, Mesh) else opened(source)
        self._fit = checked_fit(fit)
        self._position = track("position", position, checked_position)
        self._scale = track("scale", scale, checked_scale)
        keyed = [value for value in (position, scale) if is_animated(value)]
        last = (int(max(value)) if isinstance(value, Mapping) else 0 for value in keyed)
        self.moving_frames = max((max(frame, 0) + 1 for frame in last), default=0)

    def placement_at(self, frame: int) -> Placement:
        return Placement(self._fit, self._position(frame), self._scale(frame))


Source = PictureLike | Footage | Mesh | Placed


class Morph:
    """Pictures, `Footage` or `Placed` by the frame of arrival: `{0: "a.png", 48: "b.png"}`.

    `stays` gives some of them, by that same frame, their own number of frames before the dots
    leave. The others take `morph_hold`.
    """

    def __init__(
        self, arrivals: Mapping[int, Source], stays: Mapping[int, int] | None = None
    ) -> None:
        if not isinstance(arrivals, Mapping) or not arrivals:
            raise StippleError("A morph takes {frame: picture}, with at least one picture")
        self.arrivals = {
            whole_frame(frame): source if isinstance(source, Placed) else Placed(source)
            for frame, source in arrivals.items()
        }
        if not isinstance(stays, Mapping | None):
            raise StippleError(f"stays must be {{arrival frame: frames}}, not {stays!r}")
        self.stays = {frame: self._stay(frame, stay) for frame, stay in (stays or {}).items()}

    def _stay(self, frame: int, stay: int) -> int:
        if frame not in self.arrivals:
            raise StippleError(f"stays names frame {frame!r}, on which no picture arrives")
        stay = whole_frame(within("A stay", stay, 0, MAX_STAY))
        following = min((later for later in self.arrivals if later > frame), default=None)
        if following is not None and frame + stay >= following:
            raise StippleError(
                f"The picture of frame {frame} can't stay for {stay} frames: "
                f"the next arrives on frame {following}"
            )
        return stay
