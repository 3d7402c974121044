"""Makes Blender's points, by far the lightest shape, look like flat discs in both engines."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..materials import DOT_TRIM
from ..nodes import shared
from .common import LookGraph

FIRST_PATH_TRACER = 2  # in Blender's list of engines, after Eevee and Workbench


@shared("node_groups", version=1)
def scene_group() -> Any:
    """No node reads render settings, but a driver does, with no add-on and no scripts."""
    graph: Any = LookGraph.group("Stipple Scene", "The scene's render settings")
    graph.section("Driven by the scene")
    engine, film = (_driven(graph, f"render.{name}") for name in ("engine", "film_transparent"))
    in_render = 1 - graph.field(graph("GeometryNodeIsViewport"))
    traced = (engine > FIRST_PATH_TRACER - 0.5) * in_render
    return graph.finish(Cycles=("Bool", traced), Transparent=("Bool", film))


def _driven(graph: Any, path: str) -> Any:
    value = graph("ShaderNodeValue", label=path)
    driver = value.driver_add("default_value").driver
    driver.type = "AVERAGE"
    variable = driver.variables.new()
    variable.type = "CONTEXT_PROP"
    variable.targets[0].context_property, variable.targets[0].data_path = "ACTIVE_SCENE", path
    return graph.field(value)


@shared("node_groups", version=1)
def slant_group() -> Any:
    graph: Any = LookGraph.group("Stipple Slant", "The share of a disc that the camera sees")
    graph.section("The line of sight")
    camera = graph("GeometryNodeInputActiveCamera")
    pose = graph.node("GeometryNodeObjectInfo", {0: camera}, transform_space="RELATIVE").outputs
    axis = graph("FunctionNodeTransformDirection", {0: (0, 0, 1), 1: pose["Transform"]})
    sight = graph.vector("SUBTRACT", pose["Location"], graph("GeometryNodeInputPosition"))
    parallel = graph.node("GeometryNodeCameraInfo", {0: camera}).outputs["Is Orthographic"]
    sight = graph.vector("NORMALIZE", graph.switch("VECTOR", parallel, sight, axis))
    return graph.finish(Share=("Float", np.abs(graph.parts(sight)[2])))


@shared("node_groups", version=2)
def points_group() -> Any:
    graph = LookGraph.on_points("Stipple Points", "Points that are round in both engines")
    graph.socket("Material", "Material")
    graph.socket("Flat Ink", "Bool", "The material can trim points")
    graph.socket("Like Discs", "Bool", "Points are balls. Give them the tone and order of discs")
    graph.socket("Underneath", "Bool", "Below all inks")

    graph.section("A ball, unlike a disc, is as large from any side")
    points, like_discs = graph.input("Points"), graph.field(graph.input("Like Discs"))
    share = np.maximum(graph.field(graph.call(slant_group)[0]), graph.has(points, "normal"))
    seen = graph(
        "GeometryNodeSetPointRadius", {0: points, "Radius": graph.radius() * np.sqrt(share)}
    )
    in_render = 1 - graph.field(graph("GeometryNodeIsViewport"))
    points = graph.switch("GEOMETRY", like_discs * in_render, points, seen)

    graph.section("Each ink lies clear above the last")
    layer = graph.field(graph.switch("FLOAT", graph.input("Underneath"), graph.number("ink"), -1))
    lift = graph.statistic(points, graph.radius(), "Max") * layer * math.sqrt(2)
    lifted = graph("GeometryNodeSetPosition", {0: points, "Offset": graph.combine(0, 0, lift)})
    points = graph.switch(
        "GEOMETRY",
        graph.has(points, "ink")
        * np.maximum(like_discs * graph.input("Flat Ink"), graph.field(graph.input("Underneath"))),
        points,
        lifted,
    )

    graph.section("Eevee draws diamonds: enlarge them, for the material to trim round")
    wide = graph("GeometryNodeSetPointRadius", {0: points, "Radius": graph.radius() * math.sqrt(2)})
    wide = graph.store(wide, DOT_TRIM, "FLOAT", 1)
    in_eevee = 1 - graph.field(graph.call(scene_group)["Cycles"])
    trims = in_eevee * graph.input("Flat Ink") * np.maximum(like_discs, in_render)
    points = graph.switch("GEOMETRY", trims, points, wide)

    graph.section("Diamonds that no material trims get the area of discs")
    radius = graph.radius() * math.sqrt(math.pi / 2)
    grown = graph("GeometryNodeSetPointRadius", {0: points, "Radius": radius})
    untrimmed = in_eevee * like_discs * (1 - graph.field(graph.input("Flat Ink")))
    points = graph.switch("GEOMETRY", untrimmed * in_render, points, grown)
    return graph.finish(Points=("Geometry", graph.inked(points)))
