"""What the solver derives from meshes. Like the picture cache, it outlasts edits."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..fields.frame import Frame
from ..model.inputs.mesh import Model
from ..model.settings import Settings
from .ink import ink_at
from .pose import Pose
from .quadrature import samples_on
from .scaffold import Scaffold
from .target import SurfaceTarget

SURVEY = 20_000  # samples that measure the ink
SPARSEST = 16  # times as many samples as even ink would need, however little of the mesh has ink
ALWAYS = 100_000  # dots' worth of samples that a mesh may have in any case
GRADES = 6  # spacings to an octave, so that changing ink keeps its scaffold for a while


class SurfaceKey(NamedTuple):
    """All that decides a target."""

    shape: Model  # that the solver works on
    inking: Model
    tone: Settings
    dots: float


class OnMesh(NamedTuple):
    """What one frame on a mesh hands to the next, besides the dots."""

    key: SurfaceKey
    opening: Model  # the shape on which ink is measured, so that deforming keeps the count
    idle: int  # frames since the ink changed


@lru_cache(8)
def _tone_of(settings: Settings) -> Settings:
    names = "invert", "black_point", "white_point", "gamma", "ink_from"
    return Settings(**{name: getattr(settings, name) for name in names})


class MeshCache:
    def __init__(self, frame: Frame) -> None:
        self._memo, self._settings = frame.pictures.memo, frame.settings

    def pose(self, model: Model) -> Pose:
        return Pose(model, self._memo)

    def key(self, shape: Model, model: Model, dots: float) -> SurfaceKey:
        return SurfaceKey(shape, model.inking, _tone_of(self._settings), dots)

    def cover(self, shape: Model, model: Model, settings: Settings) -> float:
        """The mean ink."""
        return self._survey(shape, model.inking, _tone_of(settings))[0]

    def target(self, key: SurfaceKey) -> SurfaceTarget:
        def make() -> SurfaceTarget:
            geometry, (mean, typical) = self.pose(key.shape).solved, self._survey(*key[:3])
            dense = max(key.dots, 64) * (typical / mean if mean else 1)
            dense = min(dense, max(SPARSEST * key.dots, ALWAYS))
            grade = round(math.log2(geometry.area / dense) * GRADES / 2)
            scaffold = self._memo.made(
                "scaffold", 1, (key.shape, grade), lambda: Scaffold(geometry, 2 ** (grade / GRADES))
            )
            ink = ink_at(self._inked(*key[:2]), key.tone, *scaffold.samples[:2], self._memo)
            return SurfaceTarget(scaffold, ink, key.dots, self._settings)

        known = key, self._settings.texture, self._settings.seed
        return self._memo.made("mesh target", 1, known, make)

    def _inked(self, shape: Model, inking: Model) -> Pose:
        return self.pose(inking if inking.vertices else replace(inking, vertices=shape.vertices))

    def _survey(self, shape: Model, inking: Model, tone: Settings) -> tuple[float, float]:
        """The mean ink of the surface, and that under the dots."""

        def measured() -> tuple[float, float]:
            geometry = self.pose(shape).solved
            face, weights, area = samples_on(geometry, math.sqrt(geometry.area / SURVEY))
            ink = ink_at(self._inked(shape, inking), tone, face, weights, self._memo)
            total, inked, squared = (
                float(each.sum(dtype=np.float64)) for each in (area, area * ink, area * ink * ink)
            )
            return inked / total, squared / (inked or 1)

        return self._memo.made("survey", 32, (shape, inking, tone), measured)
