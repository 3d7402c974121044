"""The faint ends of a fade, where the ink changes faster than dots can come and go evenly.

There all dots shrink out or grow in together, and the count changes no faster than `TURNOVER`.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .cue import Cue
from .follow import CUT_IN_TONE
from .library import Library, Print
from .turnover import SMALLEST

TURNOVER = 0.08  # of the dots, each frame
FAINTEST = 0.02  # of a dot's usual area
UNEVEN = 0.5  # the share of a change that may be something other than fading


def dot_share(
    library: Library, before: Print, share: float, cue_at: Callable[[int], Cue], frame: int
) -> float:
    """Of its usual area that a dot has at `frame`, after having `share` of it in `before`."""
    cue = cue_at(frame)
    now = Print.shown_in(cue)
    old, new = library.amount(before), library.amount(now)
    whole = library.dot_area(cue, now.picture) * cue.settings.count
    if not new or abs(new - old) > CUT_IN_TONE * whole:
        return 1.0
    if not old:
        after = Print.shown_in(cue_at(frame + 1))
        enough = min((library.amount(after) - new) / TURNOVER, whole)
        share = new / enough if enough > new and _is_fade(library, now, after) else 1.0
    elif new < old * (1 - TURNOVER) and _is_fade(library, before, now):
        share *= new / old / (1 - TURNOVER * share**2)  # small dots needn't thin out as well
    else:
        share *= max(new / old, 1 / (1 - TURNOVER))
    return min(max(share, FAINTEST), 1.0)


def parting_scale(
    library: Library, share: float, cue_at: Callable[[int], Cue], frame: int
) -> float:
    """For the dots' masses: the last ones must be small a frame before the picture is blank."""
    cue = cue_at(frame)
    now = Print.shown_in(cue)
    whole = library.dot_area(cue, now.picture) * cue.settings.count
    if share <= SMALLEST or not 0 < library.amount(now) <= CUT_IN_TONE * whole:
        return 1.0
    return 1.0 if library.amount(Print.shown_in(cue_at(frame + 1))) else SMALLEST / share


def _is_fade(library: Library, first: Print, second: Print) -> bool:
    old, new = library.thumbnail(first), library.thumbnail(second)
    return bool(np.abs(new - old * (new.sum() / old.sum())).sum() < UNEVEN * abs(new - old).sum())
