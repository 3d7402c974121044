"""What morphs and loops need from a mesh: the ends of paths, and evening out on the surface."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..backend.jit import f32
from ..fields.frame import Frame
from ..model.dots import Ints
from ..model.inputs.mesh import Model
from ..model.particles import Particles, Shares
from ..model.work import finished
from ..sph.pressure import Gains
from ..surface.cache import MeshCache
from ..surface.relax import relax
from .morph_paths import KNOTS, Ends, Paths
from .on_mesh import colors_of, homes_on, unit
from .state import State

YIELDING = [Gains(near=0.06, far=0.6, momentum=0.65)] * 6


def ends_on_mesh(frame: Frame, state: State) -> Ends:
    """They don't flow meanwhile, but `moved_with_meshes` keeps them on their mesh as it moves."""
    table, count = state.particles, len(state.particles)
    return Ends(
        position=table.position,
        flow=np.zeros((count, len(KNOTS) - 1, 2), np.float32),
        depth=table.depth,
        seed=table.seed,
        level=table.level,
        support=np.full(count, 2 * state.dot_area**0.5, np.float32),
        color=colors_of(frame, state, table),
        surface=np.empty((count, 0), np.float32),
        face=table.face,
        weights=table.weights,
    )


def moved_with_meshes(
    frame: Frame, state: State, paths: Paths, rows: Ints, own: dict[str, Any]
) -> dict[str, Any]:
    """The `own` columns of dots on those paths, with their normals."""
    showing, space, morph = frame.inputs.showing, frame.inputs.space, state.morph
    if not (space and morph):
        return own
    position, depth = own["position"], 0 * own["along"] if own["depth"] is None else own["depth"]
    ends = (
        (paths.start, state.shown.picture, showing.picture, 1 - own["along"]),
        (
            paths.stop,
            morph.arrival[0].picture,
            (showing.destination or showing).picture,
            own["along"],
        ),
    )
    normals = []
    for end, then, now, share in ends:
        normal = np.broadcast_to(f32(space.facing), (len(rows), 3))
        if isinstance(then, Model):
            now = now if isinstance(now, Model) and now.triangles == then.triangles else then
            where = end.face.take(rows), end.weights.take(rows, axis=0)
            old, new = (homes_on(frame, model, *where) for model in (then, now))
            position = position + (new["position"] - old["position"]) * share[:, None]
            depth, normal = depth + (new["depth"] - old["depth"]) * share, new["normal"]
        normals.append(normal * share[:, None])
    return own | {"position": position, "depth": depth, "normal": unit(normals[0] + normals[1])}


def arrived(state: State) -> State:
    """At the end of a morph, dots on a mesh have its faces again."""
    assert state.morph
    stop, particles = state.morph.inks[0].stop, state.particles
    if not state.morph.on_mesh:
        return replace(state, particles=particles.but(normal=None), on_mesh=None)
    face, weights = stop.face.take(particles.path), stop.weights.take(particles.path, axis=0)
    particles = particles.but(face=face, weights=weights)
    return replace(state, particles=particles, on_mesh=state.morph.on_mesh)


def kept_even(frame: Frame, state: State, mobility: Shares) -> Particles:
    """While a loop closes, the places that are shown stay evenly spaced, and on the surface."""
    particles, meshes, model = state.particles, MeshCache(frame), state.shown.picture
    assert state.on_mesh and frame.inputs.space and isinstance(model, Model)
    target = meshes.target(state.on_mesh.key)
    offset = np.c_[particles.seam_offset, particles.seam_depth]
    share = np.linalg.norm(offset, axis=1) / f32(0.2 * state.dot_area**0.5)
    share = np.minimum(share, 1) * f32(mobility)
    if particles.free_position is not None:  # evening their homes would do such dots no good
        share *= particles.hold >= 1
    if not (target.dots and share.max(initial=0) > 0.01):
        return particles
    posed = meshes.pose(model).geometry_on_canvas(frame.inputs.space)
    face, weights = posed.walked(particles.face, particles.weights, offset)
    tried = particles.but(face=face, weights=weights, drift=np.zeros_like(weights))
    tried = finished(relax(tried, target, YIELDING, share))
    shown = homes_on(frame, model, tried.face, tried.weights)
    way = np.c_[shown["position"] - particles.position, shown["depth"] - particles.depth] - offset
    offset += way * share[:, None]
    return particles.but(
        seam_offset=offset[:, :2].copy(), seam_depth=offset[:, 2].copy(), normal=shown["normal"]
    )
