"""A pour, and a glass for it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...solver.model.errors import StippleError
from .. import canvas
from ..data.clock import Clock
from ..data.dot_size import resize_if_usual
from ..data.model_slots import models_of
from ..data.stipple import write_settings
from ..output.materials import flat_material
from ..output.nodes import Graph
from ..playback.player import player_of
from .create import key_linearly
from .moves import leaving_frame, new_collection, new_object, play_until
from .stage import canvas_size, refit_camera

LIQUID = {"border": "open", "freed_as": "auto", "viscosity": 0.45, "surface_tension": 0.5}
FALLING = {"gravity": 2.0, "scatter_depth": 0.0, "stray_shrink": 0.0, "stray_fade": 0.0}
POUR_SECONDS = 3
GAP = 0.1  # from the canvas's foot to the rim of a new glass
RADIUS, RIM, BOTTOM, FOOT, WALL = 1.1, 0.65, -0.3, -0.95, 0.03
ROUNDNESS = 1.9  # the bowl's height grows with this power of its radius
TINT = 0.2, 0.27, 0.33  # it shows on white paper and on black
ROOM = 0.8  # the area of ink that it holds, and doesn't spill


def pour(obj: Object, scene: Scene, vessels: Sequence[Object] = ()) -> int:
    """Into the `vessels` and any other obstacles, or else a new glass. Returns the first frame."""
    props, start = obj.flowing_stipple, leaving_frame(obj, scene)
    if models_of(obj):
        raise StippleError("Dots on a mesh can't pour")
    width, height = canvas_size(obj, scene)
    pixel, radii = canvas.pixel_length((width, height)), player_of(obj).dots(0).radius
    props.obstacles = props.obstacles or new_collection(scene, "Obstacles")
    for vessel in set(vessels) - set(props.obstacles.all_objects):
        props.obstacles.objects.link(vessel)
    if not props.obstacles.all_objects:
        glass = new_glass(props.obstacles)
        glass.parent, glass.matrix_parent_inverse = obj, canvas.to_object(obj)
        size = max(math.sqrt(math.pi * float(radii @ radii) * pixel**2 / ROOM), 1)
        glass.scale, glass.location.y = (size,) * 3, -height * pixel / 2 - GAP - RIM * size
    write_settings(obj, LIQUID)
    for name, value in FALLING.items():
        if props.start != "picture" and getattr(props, name) != value:  # the dust needs its own
            keys = {start - 1: getattr(props, name), start: value}
            key_linearly(obj, f"flowing_stipple.{name}", keys)
        setattr(props, name, value)
    key_linearly(obj, "flowing_stipple.hold", {start: 1, start + 1: 0})
    play_until(obj, scene, start + round(POUR_SECONDS * Clock.of(obj, scene).fps))
    resize_if_usual(obj, 1)  # with a glass in the frame, dots that lie apart look pale
    refit_camera(obj, scene)
    return start


def new_glass(collection: Any) -> Any:
    """A profile, turned about its upright axis by a Screw modifier."""
    mesh = bpy.data.meshes.new("Glass")
    shares = [step / 16 for step in range(17)]
    inside = [(RADIUS * share, BOTTOM + (RIM - BOTTOM) * share**ROUNDNESS) for share in shares]
    outside = [(x + WALL, y - WALL * (1 - x / RADIUS) - WALL / 3) for x, y in inside[:0:-1]]
    stem = [(WALL, BOTTOM - 0.12), (WALL, FOOT + 0.12), (0.1, FOOT + 0.05), (0.5, FOOT + 0.02)]
    profile = [*inside, *outside, *stem, (0.5, FOOT), (0, FOOT)]
    sides = [(k, k + 1) for k in range(len(profile) - 1)]
    mesh.from_pydata([(x, y, 0) for x, y in profile], sides, [])
    mesh.materials.append(_outlined())
    glass = new_object(collection, "Glass", mesh)
    screw = glass.modifiers.new("Screw", "SCREW")
    screw.axis, screw.angle, screw.steps, screw.render_steps = "Y", math.tau, 64, 64
    screw.use_merge_vertices = True
    return glass


def _outlined() -> Any:
    """Clear, but for its edges: true refraction would bend the dots out of shape."""
    material = flat_material("Glass", TINT)
    graph, nodes = Graph(material.node_tree), material.node_tree.nodes
    graph.extend("Edges", columns=6)
    facing = graph.field(graph.node("ShaderNodeLayerWeight").outputs["Facing"])
    clear, tint = graph("ShaderNodeBsdfTransparent"), nodes["Ink"].outputs[0]
    output = tint.links[0].to_socket
    mix = graph("ShaderNodeMixShader", {0: 0.04 + 0.9 * facing**3, 1: clear, 2: tint})
    material.node_tree.links.new(mix, output)
    material.diffuse_color[3] = 0.15  # in Solid view
    material.surface_render_method = "BLENDED"
    return material
