"""How far each place is inside the mask."""

from __future__ import annotations

from .cue import Cue, Region
from .dots import Floats
from .jit import f32
from .library import Library
from .rows import cells_of
from .shapes import distance_outside


def mask_share(library: Library, cue: Cue, effect: str, position: Floats) -> Floats | float:
    """How much of "hold" or "flow" reaches each place, from 0 to 1."""
    if not cue.mask or cue.settings.mask_limits != effect:
        return 1.0
    if isinstance(cue.mask, Region):
        softness = max(cue.settings.mask_softness * library.size[0], 1e-3)
        inside = (0.5 - distance_outside(cue.mask, position) / f32(softness)).clip(0, 1)
    else:
        grid = library.mask(cue.mask)
        # White and black as a JPEG saves them count as whole.
        inside = (grid.take(cells_of(position, library.size, grid.shape)) * 1.04 - 0.02).clip(0, 1)
    return 1 - inside if cue.settings.mask_invert else inside
