"""When the dots leave one picture of a morph for the next."""

from __future__ import annotations

import math
from collections.abc import Callable

from ..settings import Settings

REST = 0.5  # seconds for which a picture stays after a gather, if nothing else says how long
SHORTEST_TRAVEL = 4  # frames; a gather that ends later is one into the next picture


def landing(
    arrival: int, next_arrival: int, settings_at: Callable[[int], Settings], fps: float
) -> int | None:
    """The frame on which loose dots have gathered into a picture, if they do while it shows."""
    first = settings_at(arrival)
    if first.hold == 1 and (arrival or first.start == "picture"):
        return None
    last, loose = next_arrival - SHORTEST_TRAVEL, arrival
    for frame in range(arrival, last + 1):
        settings = settings_at(frame)
        if not settings.hold:
            loose = frame
        elif settings.hold == 1:
            landed = max(frame, loose + math.ceil(settings.gather_time * fps - 1e-3))
            return landed if landed <= last else None
    return None


def after_gather(landed: int, next_arrival: int, stay: int | None, fps: float) -> int:
    """The departure from a picture that has only just formed. It leaves time to travel."""
    if stay is None:
        stay = min(round(REST * fps), (next_arrival - landed) // 3)
    return min(landed + stay, next_arrival - SHORTEST_TRAVEL)
