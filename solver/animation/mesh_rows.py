"""What the rows run along on a mesh, and which way its dots then point."""

from __future__ import annotations

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..model.dots import Floats
from ..model.inputs.mesh import Model
from ..model.particles import Particles
from ..sph.row_directions import rows_key
from ..surface.cache import MeshCache
from ..surface.guide import flow_on, stream_on
from ..surface.rows import SurfaceLining, along_contours, along_flow, steps_along
from ..surface.target import SurfaceTarget
from .state import State


def lining_on(frame: Frame, target: SurfaceTarget, phase: float = 0.0) -> SurfaceLining | None:
    settings = frame.settings
    if not (settings.rows and target.dots):
        return None
    flows = settings.rows_along == "flow"
    stream = None if settings.rows_along == "contours" else stream_on(frame, target)

    def make() -> SurfaceLining:
        if flows:
            return along_flow(flow_on(frame, target, phase))
        if stream is not None:
            return along_flow(target.flow.guided(stream, {}))
        return along_contours(target)

    pose = stream is not None and (
        rows_key(frame.inputs),
        frame.inputs.showing.current.picture,
        settings.guide_reach,
    )
    known = target, flows and (rows_key(frame.inputs), phase), pose
    return frame.pictures.memo.made("mesh rows", 1, known, make)._replace(amount=settings.rows)


def bearing_on_mesh(frame: Frame, state: State, seen: Particles) -> Floats | None:
    """N x 3 in the mesh's units, across each dot's normal."""
    model = frame.inputs.showing.current.picture
    if not (frame.settings.rows and state.on_mesh and isinstance(model, Model) and len(seen)):
        return None
    meshes = MeshCache(frame)
    target = meshes.target(state.on_mesh.key)
    if state.morph or seen.face is None or not (lining := lining_on(frame, target, state.phase)):
        return None
    face, weights, pose = seen.face, seen.weights, meshes.pose(model)
    ahead = weights + steps_along(target, lining, face, weights)
    way = pose.places(face, ahead) - pose.places(face, weights)
    way -= seen.normal * np.einsum("nk,nk->n", way, seen.normal)[:, None]
    way[:, 0] += f32(1e-18)  # on a mesh that has been scaled to nothing
    return way / np.sqrt(np.einsum("nk,nk->n", way, way))[:, None]
