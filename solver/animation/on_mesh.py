"""The pipeline's stages for homes on a mesh. Without a mesh, each does nothing.

The solver keeps to one shape of the mesh until that is too far from the true one. Each frame's own
shape only places the dots, so that they follow any motion exactly.
"""

from __future__ import annotations

from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from ..backend.jit import f32
from ..backend.memo import Memo
from ..dynamics.gather import Level
from ..fields.frame import Frame
from ..fields.picture_cache import InkKey
from ..model.dots import Dots, Floats, Ints
from ..model.errors import StippleError
from ..model.inputs.mesh import SIDE, Model, Space
from ..model.particles import Particles, Shares
from ..model.work import Work, finished
from ..population import growth
from ..population.births_and_deaths import MOST_DOTS, MOST_IDLE, Need, rebalanced
from ..population.fade import outgrown
from ..sph.advection import cooled, mobility_in, rounds_of
from ..sph.row_directions import rows_key
from ..surface.cache import MeshCache, OnMesh
from ..surface.guide import flow_on
from ..surface.ink import colors_at
from ..surface.population import SurfaceCells, seeded
from ..surface.pose import in_space
from ..surface.relax import FLOWING, MENDING, SurfaceAdvection, relax, settled
from ..surface.target import SurfaceTarget
from .mesh_rows import lining_on
from .state import Aim, State, Step

STRAINED = 0.02  # how far the sides of a mesh with flow on it may differ from the solver's
NOTICED = 2e-3  # of a cell's dots; a smaller change in its ink leaves them at rest
NEW_INK_STEPS, SAME_INK_STEPS = 9, 6


def model_of(frame: Frame) -> Model | None:
    picture = frame.inputs.showing.current.picture
    return picture if isinstance(picture, Model) else None


def settled_state(frame: Frame) -> Work[State]:
    """The frame's mesh as a still, with no past."""
    model, meshes, settings = model_of(frame), MeshCache(frame), frame.settings
    assert model
    cover, worth, peak = _cover(frame, model.shape, 0.0)
    if not (cover or frame.inputs.showing.current.may_be_blank):
        raise StippleError(
            f"{model.name} is blank: it has no ink to make dots of. "
            "If that is a surprise, check Invert and the black and white points"
        )
    key = meshes.key(model.shape, model, settings.count * cover / worth)
    known, memo = (
        (key, settings.seed, settings.texture, rows_key(frame.inputs)),
        frame.pictures.memo,
    )
    if (particles := memo.get("mesh still", known)) is None:
        target = meshes.target(key)
        yield
        face, weights = seeded(target, round(target.dots), np.random.default_rng([settings.seed]))
        fresh = Particles.at_rest(np.zeros_like(weights)).but(face=face, weights=weights)
        done = yield from settled(fresh, target, lining_on(frame, target))
        particles = memo.made("mesh still", 2, known, lambda: done)
    homes = _homes(frame, particles.face, particles.weights)
    return State(
        particles.but(**homes, earlier=homes["position"], earlier_depth=homes["depth"]),
        InkKey.shown_in(frame.inputs),
        _dot_area(frame, worth / settings.count),
        (settings.count,) * growth.FRAMES,
        peak,
        hold=Level.steady(settings.hold),
        on_mesh=OnMesh(key, model.shape, MOST_IDLE),
    )


def retargeted(frame: Frame, before: State) -> Work[Aim]:
    model, meshes, last = model_of(frame), MeshCache(frame), before.on_mesh
    assert model and last
    shape = last.key.shape
    if frame.settings.flow_speed and model.shape != shape and not before.unheld:
        strain = meshes.pose(model).strain(meshes.pose(shape).solved)
        shape = model.shape if strain > STRAINED else shape
    counts = (*before.counts[1:], frame.settings.count)
    cover, worth, peak = _cover(frame, last.opening, before.peak_ink)
    key = meshes.key(shape, model, fmean(counts) * cover / worth)
    is_new = key[1:] != last.key[1:]
    old = meshes.target(last.key) if is_new else None
    yield
    target = meshes.target(key)
    idle = 0 if is_new else last.idle + 1
    state = replace(
        before,
        shown=InkKey.shown_in(frame.inputs),
        dot_area=_dot_area(frame, worth / fmean(counts)),
        counts=counts,
        peak_ink=peak,
        on_mesh=OnMesh(key, last.opening, idle),
    )
    return Aim(state, surface=target, changed=_changed_cells(old, target, last.key.shape, shape))


def _cover(frame: Frame, shape: Model, peak: float) -> tuple[float, float, float]:
    """The mean ink, that which the count stands for, and the most that it has had to so far."""
    showing, meshes = frame.inputs.showing.current, MeshCache(frame)
    tones = {frame.settings, frame.shifted(-frame.number).settings}
    models: list[Any] = [each.picture for each in showing.references or (showing,)]
    most = max(meshes.cover(shape, model, tone) for model in models for tone in tones)
    cover = meshes.cover(shape, showing.picture, frame.settings)  # type: ignore[arg-type]
    worth, peak = outgrown(cover, most, peak)
    return cover, worth or 0.5, peak


def _dot_area(frame: Frame, share: float) -> float:
    model, space = model_of(frame), frame.inputs.space
    assert model and space
    return max(MeshCache(frame).pose(model).area * space.scale**2 * share, 1e-12)


def _changed_cells(old: SurfaceTarget | None, new: SurfaceTarget, *shapes: Model) -> Floats | None:
    """1 for each cell in or next to which the ink has changed."""
    if old is None:
        return None
    if (shapes[0], old.scaffold.spacing) != (shapes[1], new.scaffold.spacing):
        return np.ones_like(new.wanted)
    change = new.lattice.blurred(abs(new.wanted - old.wanted))
    return (change > NOTICED * new.lattice.blurred(new.wanted)).astype(np.float32)


def _homes(frame: Frame, face: Ints, weights: Floats) -> dict[str, Any]:
    """The same arrays while nothing moves, for cached frames to share."""
    model, memo = model_of(frame), frame.pictures.memo
    assert model
    pose = memo.made("last pose", 1, (model.shape, frame.inputs.space), object)
    placed = memo.derived(
        "homes", (face, weights, pose), lambda: homes_on(frame, model, face, weights)
    )
    return {"face": face, "weights": weights} | placed


def homes_on(frame: Frame, model: Model, face: Ints, weights: Floats) -> dict[str, Any]:
    assert frame.inputs.space
    pose = MeshCache(frame).pose(model)
    position, depth = pose.on_canvas(face, weights, frame.inputs.space)
    return {"position": position, "depth": depth, "normal": pose.normals(face, weights)}


def colors_of(frame: Frame, state: State, homes: Particles) -> Ints:
    model, memo = state.shown.picture, frame.pictures.memo
    assert isinstance(model, Model)
    pose, count = MeshCache(frame).pose(model), frame.settings.count
    lit = model.lamps and (model.lamps, model.shape)
    look = memo.made("last look", 1, (model.color, model.picture, model.uv, count, lit), object)
    varies = model.color or model.picture or lit
    known = (look, homes.face, homes.weights) if varies else (look, homes.id)
    return memo.derived(
        "mesh color", known, lambda: colors_at(pose, homes.face, homes.weights, count, memo)
    )


def stuck(frame: Frame, state: State) -> State:
    """While time stands still, homes go on following their mesh."""
    particles, model = state.particles, model_of(frame)
    if state.morph or not (model and state.on_mesh and model.rest == state.on_mesh.opening.rest):
        return state
    homes = _homes(frame, particles.face, particles.weights)
    if particles.free_position is not None:
        hold = np.broadcast_to(f32(particles.hold), len(particles))
        way = (homes["position"] - particles.position) * hold[:, None]
        homes["free_position"], homes["normal"] = particles.free_position + way, particles.normal
        homes["free_depth"] = particles.free_depth + (homes["depth"] - particles.depth) * hold
    return replace(state, particles=particles.but(**homes))


def in_units(dots: Dots, space: Space, normal: Floats | None, memo: Memo) -> Dots:
    """From pixels and depths to three coordinates in the meshes' own units."""

    def converted(position: Floats, depth: Floats | None) -> Floats:
        key = id(position), id(depth), space  # they are held, so the ids stay theirs
        return memo.made(
            "units", 2, key, lambda: (in_space(position, depth, space), position, depth)
        )[0]

    scale, radius = 1 / space.scale, dots.radius
    return replace(
        dots,
        earlier=converted(dots.earlier, dots.earlier_z),
        position=converted(dots.position, dots.z),
        radius=memo.derived("radius in units", (radius, scale), lambda: radius * f32(scale)),
        normal=np.tile(f32(space.facing), (len(dots), 1)) if normal is None else normal,
        mesh_width=max(space.size) * scale,
        z=None,
        earlier_z=None,
        contours=None,
    )


def grow_and_rebalance(step: Step, particles: Particles) -> Particles:
    """Near a change in the ink, dots come and go. All growth goes on by a frame."""
    aim, frame, target = step.aim, step.frame, step.aim.surface
    if not target:
        return particles
    if not _is_mending(aim):
        return growth.without_the_dead(growth.grown(particles))

    def newborn(face: Ints, weights: Floats) -> dict[str, Any]:
        own, then = (_homes(each, face, weights) for each in (frame, _last_on_mesh(frame)))
        own |= {"position": then["position"], "depth": then["depth"], "last_depth": then["depth"]}
        return own | {"earlier_depth": then["depth"]}

    cells = SurfaceCells(target, particles, newborn)
    fresh = np.zeros_like(target.wanted) if aim.changed is None else aim.changed
    busy = cells.splat((particles.growth != 0).astype(np.float32))
    hot = np.maximum(fresh, busy > 0.02)
    need = Need(target.wanted, hot, fresh, 0 * fresh, MOST_DOTS * max(aim.state.counts), None)
    mobility = cells.blurred(hot * target.lattice.cell_area) / target.lattice.cell_area
    particles = rebalanced(particles, cells, need, step.nursery)
    cells = SurfaceCells(target, particles, newborn)
    return particles.but(
        mobility=(4 * mobility).clip(0, 1).take(cells.of_dots) * particles.mobility
    )


def _is_mending(aim: Aim) -> bool:
    idle = aim.state.on_mesh.idle if aim.state.on_mesh else MOST_IDLE
    return not idle or (idle < MOST_IDLE and bool(aim.state.particles.growth.any()))


def _last_on_mesh(frame: Frame) -> Frame:
    return frame.shifted(-1) if model_of(frame.shifted(-1)) else frame


def flow_and_relax(step: Step, particles: Particles) -> Work[Particles]:
    frame, target, state = step.frame, step.aim.surface, step.aim.state
    if not (target and target.dots and len(particles)):
        return particles
    is_new = step.aim.changed is not None
    advection = None if state.unheld else _advection(frame, target, particles, state.phase, is_new)
    travel = abs(advection.travel) / target.spacing if advection else 0.0
    mobility = mobility_in(particles, travel, advection.share if advection else None)
    particles = particles.but(mobility=cooled(mobility))
    mending = (NEW_INK_STEPS if is_new else SAME_INK_STEPS) * _is_mending(step.aim)
    for some, steps in rounds_of(travel, mending) if np.any(mobility) else ():
        part = advection._replace(travel=advection.travel * some / steps) if advection else None
        gains = [MENDING if mending else FLOWING[k % 2] for k in range(some)]
        lining = lining_on(frame, target, state.phase)
        particles = yield from relax(particles, target, gains, mobility, part, lining, is_new)
    return particles


def _advection(
    frame: Frame, target: SurfaceTarget, particles: Particles, phase: float, once: bool = False
) -> SurfaceAdvection | None:
    if not (travel := frame.settings.flow_speed * SIDE * frame.inputs.seconds):
        return None
    inside: Shares = frame.mask_share("flow", particles.position, particles.depth)
    field = flow_on(frame, target, phase, once)
    return SurfaceAdvection(field, travel, inside if isinstance(inside, np.ndarray) else None)


def place(step: Step, particles: Particles) -> Particles:
    """On this frame's shape. A free dot turns to its home's normal as it is held."""
    if not step.aim.surface:
        return particles
    homes = _homes(step.frame, particles.face, particles.weights)
    if particles.free_position is not None:
        share = np.broadcast_to(f32(particles.hold), len(particles))[:, None] / 2
        homes["normal"] = unit(particles.normal + (homes["normal"] - particles.normal) * share)
    return particles.but(**homes)


def unit(vectors: Floats) -> Floats:
    vectors = vectors + np.array([0, 0, 1e-12], np.float32)
    return vectors / np.sqrt(np.einsum("nk,nk->n", vectors, vectors))[:, None]


def already_moving(frame: Frame, state: State) -> Particles:
    """Frame 0 has no step from which to measure velocity, so it looks at the next frame's mesh."""
    particles, later = state.particles, frame.shifted(1)
    assert state.on_mesh
    target, ahead = MeshCache(frame).target(state.on_mesh.key), particles
    if len(particles) and (advection := _advection(frame, target, particles, 0.0)):
        ahead = finished(relax(particles, target, FLOWING[1:], 0.0, advection))
    then = _homes(frame if later.inputs.showing.destination else later, ahead.face, ahead.weights)
    return particles.but(
        earlier=2 * particles.position - then["position"],
        earlier_depth=2 * particles.depth - then["depth"],
    )
