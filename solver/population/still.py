"""A picture's settled dots. They are the same whenever, and however often, it is shown."""

from __future__ import annotations

import numpy as np

from ..fields.frame import Frame
from ..fields.picture_cache import InkKey
from ..model.particles import Particles
from ..model.settings import SPECS
from ..model.work import Work
from ..numerics.seeding import seeded
from ..sph.interlock import settled_together
from ..sph.relax import settled
from ..sph.row_directions import lining_for, rows_key
from .sizing import SizingField, sizing_key

READ = ("method", *(name for name, spec in SPECS.items() if spec.group == "Classic"))


def still(frame: Frame, key: InkKey, dot_area: float) -> Work[Particles]:
    pictures, settings = frame.pictures, frame.settings
    read = (getattr(settings, name) for name in READ)
    known = pictures.targets_key(key, dot_area), sizing_key(frame.inputs), *read
    known += rows_key(frame.inputs)
    if (found := pictures.memo.get("still", known)) is not None:
        return found
    targets, inks = pictures.targets(key, dot_area), []
    for target in targets:
        yield
        rng, masses = np.random.default_rng([settings.seed, target.ink]), round(target.density.dots)
        places = seeded(target.density.ink, target.size, np.ones(masses), rng)
        yield
        resize = SizingField(frame, target.shape).fitted if settings.levels else None
        lining = lining_for(frame, key, target)
        dots = yield from settled(Particles.at_rest(places), target, settings, resize, lining)
        numbered = Particles.at_rest(dots.position, target.ink, len(targets))
        inks.append(numbered.but(level=dots.level, mass=dots.mass))
    dots = Particles.stacked(inks)
    if settings.interlock:
        joint = pictures.joint(key, dot_area)
        dots = yield from settled_together(dots, targets, joint, lining_for(frame, key, joint))
    return pictures.memo.made("still", 2, known, lambda: dots)
