"""The frame that is being computed, as every stage sees it."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32
from ..model.dots import Floats
from ..model.inputs.frame_input import InputAt, Region
from ..model.inputs.mesh import Solid, affine, transformed
from ..model.particles import Shares
from ..numerics.vectors import bounced, cells_of
from .picture_cache import PictureCache
from .regions import distance_outside, solid

JPEG_WHITE = 0.02  # this near to white or black, a mask counts as whole


class Frame:
    def __init__(self, number: int, input_at: InputAt, pictures: PictureCache) -> None:
        self.number, self._input_at, self.pictures = number, input_at, pictures
        self.inputs = input_at(number)
        self.settings, self.size = pictures.with_count(self.inputs.settings), pictures.size
        loop = self.settings.loop_frames
        self.in_lap = number % loop if loop else number  # chance goes by this, so that laps agree

    def shifted(self, frames: int) -> Frame:
        """A later or earlier frame. This one then depends on its input too."""
        return Frame(max(self.number + frames, 0), self._input_at, self.pictures)

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, *purpose, self.in_lap])

    def mask_share(self, effect: str, position: Floats, depth: Floats | None = None) -> Shares:
        """How much of "hold" or "flow" reaches each place, from 0 to 1."""
        mask, settings = self.inputs.mask, self.settings
        if not mask or settings.mask_limits != effect:
            return 1.0
        if isinstance(mask, Region | Solid):
            softness = max(settings.mask_softness * self.size[0], 1e-3)
            inside = 0.5 - self._outside(mask, position, depth) / f32(softness)
        else:
            grid = self.pictures.mask(mask)
            inside = grid.take(cells_of(position, self.size, grid.shape))
            inside = inside * (1 + 2 * JPEG_WHITE) - JPEG_WHITE
        return 1 - inside.clip(0, 1) if settings.mask_invert else inside.clip(0, 1)

    def hold_at(self, home: Floats, depth: Floats | None = None) -> Shares:
        return self.settings.hold * self.mask_share("hold", home, depth)

    def confined(self, position: Floats) -> Floats:
        """Mirrored back onto the canvas. Among meshes, it has no border."""
        return position if self.inputs.space else bounced(position, self.size)

    def _outside(self, mask: Region | Solid, position: Floats, depth: Floats | None) -> Floats:
        """Pixels. Among meshes, a region lies in their x and y."""
        space = self.inputs.space
        if not space and isinstance(mask, Region):
            return distance_outside(mask, position, self.pictures)
        depth = np.zeros(len(position), np.float32) if depth is None else depth
        if isinstance(mask, Solid):
            return mask.distance_outside(position[:, 0], position[:, 1], depth)
        assert space
        plan = transformed(np.c_[position, depth], affine(np.linalg.inv(space.matrix)))[:, :2]
        enlarged = solid((Region.of_segments(mask.segments() * space.scale),), self.pictures)
        assert enlarged
        return enlarged.distance_outside(np.ascontiguousarray(plan * space.scale, np.float32))
