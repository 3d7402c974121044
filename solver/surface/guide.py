"""A guide on a mesh. It is seen from the front, and the flow comes back round the far side."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..backend.jit import f32
from ..fields.flow import Blend, blend_for
from ..fields.frame import Frame
from ..fields.guide import guide_field
from ..model.dots import Floats, Size
from ..model.inputs.frame_input import Guide
from ..model.inputs.mesh import Model
from ..numerics.grids import vectors_at
from .pose import Pose
from .target import SurfaceTarget


def flow_on(frame: Frame, target: SurfaceTarget, phase: float, once: bool = False) -> Floats:
    """The frame's field, as `SurfaceFlow` gives it, with the guide's share."""
    inputs, settings = frame.inputs, frame.settings
    blend, share = blend_for(settings, phase), settings.flow_guided
    if not share or (guided := stream_on(frame, target)) is None:
        return target.flow.field(blend, once)
    rest: Blend = {name: weight * (1 - share) for name, weight in blend.items() if share < 1}
    known = target, inputs.guide, settings.guide_reach, _model(frame).shape, tuple(rest.items())
    return frame.pictures.memo.made(
        "mesh guided", 1, known, lambda: target.flow.guided(guided * f32(share), rest)
    )


def stream_on(frame: Frame, target: SurfaceTarget) -> Floats | None:
    """The guide's stream function at the lattice's nodes."""
    guide, space, reach = frame.inputs.guide, frame.inputs.space, frame.settings.guide_reach
    if not (guide and space) or (stream := _stream(guide, space.size, reach)) is None:
        return None
    model, memo, lattice = _model(frame), frame.pictures.memo, target.lattice

    def make() -> Floats:
        face, weights, area = target.scaffold.samples
        seen = Pose(model, memo).on_canvas(face, weights, space)[0]
        values = vectors_at(stream, seen, space.size)[:, 0]
        sums, totals = (
            lattice.on_nodes(lattice.splat_in(lattice.sample_cells, target.scaffold.places(), each))
            for each in (area * values, area)
        )
        return sums / (totals + f32(1e-30))

    return memo.made("mesh stream", 1, (target, guide, reach, model.shape), make)


def _model(frame: Frame) -> Model:
    model = frame.inputs.showing.current.picture
    assert isinstance(model, Model)
    return model


@lru_cache(2)
def _stream(guide: Guide, size: Size, reach: float) -> Floats | None:
    """On the canvas, twice over: the function whose contours best follow the guide."""
    wanted = guide_field(guide, size).wanted(reach * size[0])
    if not wanted.any():
        return None
    rows, columns = wanted.shape[:2]
    right = np.pad(-wanted[..., 1], ((0, rows - 2), (0, columns - 2)), "reflect")
    down = np.pad(wanted[..., 0], ((0, rows - 2), (0, columns - 2)), "reflect")
    right[:, columns:] *= -1  # mirrored, so that the flow may cross the border
    down[rows:] *= -1
    v, u = (2j * np.pi * np.fft.fftfreq(length) for length in right.shape)
    spectrum = (u * np.fft.fft2(right) + v[:, None] * np.fft.fft2(down)) / (
        u**2 + v[:, None] ** 2 - 1e-12
    )
    stream = np.fft.ifft2(spectrum).real[:rows, :columns] * (size[0] / (columns - 1))
    return np.dstack([stream, stream]).astype(np.float32, order="C")
