"""Groups that put a disc, a blot, a dash, a sphere or an object on each point."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ....files.look import formulas
from ..nodes import shared
from .common import LookGraph, nearest_group, normal_group
from .points import points_group, scene_group

MOST_DISCS = 40_000  # each is an object to draw, and costs Cycles 2 kB
MOST_SHADED_DISCS = 1_000_000  # in a render, where points would not look the same
MOST_DISCS_IN_EEVEE = 4_000_000  # where points would be diamonds. Each disc costs it 3.4 kB
NEAREST = "dot_nearest"
RAYS = 96  # along each side of an object, to measure what it covers
SHAPING = ("shape", "dash_length", "turn_to", "angle", "keep_tone", "uneven_outline")


@shared("node_groups", version=1)
def outlines_group() -> Any:
    graph: Any = LookGraph.group("Stipple Outlines", "A disc or a dash, or a few uneven ones")
    graph.declare("dash_length", "uneven_outline")
    graph.socket("Material", "Material")

    graph.section("A face for each outline")
    uneven = graph.option("uneven_outline")
    face = graph("GeometryNodeMeshCircle", {"Vertices": formulas.SIDES}, fill_type="NGON")
    face = graph.store(face, "corner", "FLOAT", graph("GeometryNodeInputIndex"))
    amount = graph.switch("INT", uneven, 1, formulas.BLOTS)
    faces = graph.node("GeometryNodeDuplicateElements", {0: face, "Amount": amount}, domain="FACE")
    blot = graph.field(faces.outputs["Duplicate Index"])

    graph.section("Its corners")
    corner = formulas.outline(graph.number("corner"), blot, uneven, graph.option("dash_length"))
    mesh = graph(
        "GeometryNodeSetPosition", {0: faces.outputs[0], "Position": graph.combine(*corner)}
    )
    each = graph(
        "GeometryNodeSplitToInstances", {0: graph.inked(mesh), "Group ID": blot}, domain="FACE"
    )

    graph.section("A plain disc skips all that")
    sides = {"Vertices": formulas.SIDES, "Radius": formulas.RIM}
    disc = graph.inked(graph("GeometryNodeMeshCircle", sides, fill_type="NGON"))
    disc = graph("GeometryNodeGeometryToInstance", {0: disc})
    is_shaped = uneven + np.abs(graph.option("dash_length") - 1)
    return graph.finish(Outlines=("Geometry", graph.switch("GEOMETRY", is_shaped, disc, each)))


@shared("node_groups", version=2)
def turn_group() -> Any:
    graph: Any = LookGraph.group("Stipple Turn", "Lays marks flat, along the rows or the motion")
    graph.declare("turn_to", "angle")
    graph.socket("Is Dash", "Bool", "Auto turns only dashes")

    graph.section("The way to point")
    creep = graph.combine(formulas.CREEP * graph.width(), 0, 0)
    motion = graph.vector("ADD", graph.attribute("velocity", "FLOAT_VECTOR")[0], creep)
    direction = graph.attribute("direction", "FLOAT_VECTOR")
    rows = graph.switch("VECTOR", direction["Exists"], motion, direction[0])
    auto = graph.switch("VECTOR", graph.input("Is Dash"), (1, 0, 0), rows)
    way = graph.choice("turn_to", "VECTOR", auto=auto, rows=rows, motion=motion, nothing=(1, 0, 0))

    graph.section("Flat on the surface")
    axes = {0: graph.call(normal_group)[0], 1: way}
    flat = graph("FunctionNodeAxesToRotation", axes, primary_axis="Z", secondary_axis="X")
    further = graph.combine(0, 0, graph.option("angle") * (math.pi / 180))
    turned = graph("FunctionNodeRotateRotation", {0: flat, 1: further}, rotation_space="LOCAL")
    return graph.finish(Rotation=("Rotation", turned))


@shared("node_groups", version=1)
def dash_scale_group() -> Any:
    graph = LookGraph.on_points("Stipple Dash Scale", "Widens dashes that overlap", "dash_length")
    graph.socket("Rotation", "Rotation", hide_value=True)

    graph.section("How well dashes line up with their neighbours")
    offset = graph.call(nearest_group)["Offset"]
    points = graph.store(graph.input("Points"), NEAREST, "FLOAT_VECTOR", offset)  # to search once
    offset = graph.attribute(NEAREST, "FLOAT_VECTOR")[0]
    along = graph("FunctionNodeRotateVector", {0: (1, 0, 0), 1: graph.input("Rotation")})
    distance = np.maximum(graph.vector("LENGTH", offset), 1e-9)
    each = formulas.alignment(graph.vector("DOT_PRODUCT", offset, along), distance)
    lined_up = graph.statistic(points, each, "Mean")

    graph.section("The width that keeps the tone")
    radius = graph.radius()
    length, gap = graph.option("dash_length"), distance / radius
    squeeze = formulas.dash_squeeze(length, gap, lined_up)
    gain = formulas.dash_gain(length, gap, lined_up, squeeze)
    scale = graph.combine(radius * squeeze, radius * gain, radius)
    return graph.finish(Points=("Geometry", points), Scale=("Vector", scale))


@shared("node_groups", version=2)
def fit_group() -> Any:
    graph: Any = LookGraph.group("Stipple Fit", "The scale at which a shape covers a dot's area")
    graph.socket("Geometry", "Geometry")

    graph.section("Rays through its bounds, from the front")
    mesh = graph("GeometryNodeRealizeInstances", {0: graph.input("Geometry")})
    box = graph.node("GeometryNodeBoundBox", {0: mesh}).outputs
    width, height, _ = graph.parts(graph.vector("SUBTRACT", box["Max"], box["Min"]))
    index = graph.field(graph("GeometryNodeInputIndex"))
    across, up = (index + 0.5) / RAYS**2, np.mod(index * (formulas.GOLDEN_ANGLE / math.tau), 1)
    start = graph.vector("SUBTRACT", box["Max"], graph.combine(across * width, up * height, -1))
    rays = graph("GeometryNodePoints", {"Count": RAYS**2, "Position": start})

    graph.section("The area that they hit")
    hit = graph("GeometryNodeRaycast", {0: mesh, "Ray Length": 1e6})
    area = graph.statistic(rays, hit, "Mean") * width * height
    scale = graph.field(graph.switch("FLOAT", area, 1, np.sqrt(math.pi / area)))
    return graph.finish(Scale=("Float", scale), Length=("Float", scale * np.maximum(width, height)))


@shared("node_groups", version=2)
def marks_group() -> Any:
    graph = LookGraph.on_points("Stipple Marks", "Puts a mark on each dot", *SHAPING)
    graph.socket("Object", "Object")
    graph.socket("Material", "Material")
    graph.socket("Flat Ink", "Bool", "The material is the add-on's, so points look like discs")
    graph.socket("Underneath", "Bool", "Points lie below all inks")

    graph.section("Discs and blots")
    points, radius, chances = graph.input("Points"), graph.radius(), graph.chances()
    uneven, on_mesh = graph.option("uneven_outline"), graph.has(points, "normal")
    blot = formulas.blot_of(chances[1])
    pick = {"Pick Instance": True, "Instance Index": graph.switch("INT", uneven, 0, blot)}
    spin = graph.combine(0, 0, formulas.spin_of(chances[2]))
    spin = graph.switch("ROTATION", uneven, None, spin)
    normal = graph.call(normal_group)[0]
    flat = graph("FunctionNodeAlignRotationToVector", {"Rotation": spin, "Vector": normal})
    flat = graph.switch("ROTATION", on_mesh, spin, flat)
    discs = _copies(graph, graph.call(outlines_group, Dash_Length=1)[0], radius, flat, **pick)

    graph.section("Dashes")
    turn = graph.call(turn_group, Is_Dash=True)[0]
    measured, scale = graph.call(dash_scale_group, graph.input("Points"), Rotation=turn)
    dashes = _copies(graph, graph.call(outlines_group)[0], scale, turn, Points=measured, **pick)

    graph.section("Spheres and objects")
    sphere = graph("GeometryNodeMeshIcoSphere", {"Subdivisions": 3})
    spheres = _copies(graph, graph.inked(graph("GeometryNodeSetShadeSmooth", {0: sphere})), radius)
    model = graph.node("GeometryNodeObjectInfo", {"Object": graph.input("Object")}).outputs
    fit, length = map(graph.field, graph.call(fit_group, Geometry=model["Geometry"]))
    gap = np.maximum(graph.field(graph.call(nearest_group)["Distance"]), 1e-9) / radius
    fit = fit * formulas.object_growth(length, gap)
    fit = graph.field(graph.switch("FLOAT", graph.option("keep_tone"), 1, fit))
    objects = _copies(
        graph, _with_ink(graph, model["Geometry"]), radius * fit, graph.call(turn_group)[0]
    )

    graph.section("Auto takes points where they are quicker and look the same")
    plain = graph.call(points_group, graph.input("Points"))[0]
    count = graph("GeometryNodeAttributeDomainSize", {0: points}, component="POINTCLOUD")
    same = graph.field(graph.input("Flat Ink")) * (1 - on_mesh) * (uneven < 1e-6)
    soon = np.maximum(same, graph.field(graph("GeometryNodeIsViewport")))
    most = graph.switch("INT", soon, MOST_SHADED_DISCS, MOST_DISCS)
    like_discs = graph.call(points_group, graph.input("Points"), Like_Discs=True)[0]
    is_round = np.maximum(graph.field(graph.call(scene_group)["Cycles"]), graph.input("Flat Ink"))
    is_round = np.maximum(is_round, graph("GeometryNodeIsViewport"))  # or must be quick
    most = graph.switch("INT", is_round, MOST_DISCS_IN_EEVEE, most)
    auto = graph.switch("GEOMETRY", graph.field(count) > most, discs, like_discs)
    shapes = {"discs": discs, "spheres": spheres, "object": objects, "dashes": dashes}
    marks = graph.choice("shape", "GEOMETRY", auto=auto, points=plain, **shapes)
    return graph.finish(Marks=("Geometry", marks))


def _with_ink(graph: Any, model: Any) -> Any:
    """An object keeps its own materials, and takes the ink where it has none."""
    bare = graph("GeometryNodeMaterialSelection")
    inputs = {0: model, "Selection": bare, "Material": graph.input("Material")}
    return graph("GeometryNodeSetMaterial", inputs)


def _copies(graph: Any, shape: Any, scale: Any, rotation: Any = None, **more: Any) -> Any:
    inputs: dict[Any, Any] = {
        "Points": graph.input("Points"),
        "Instance": shape,
        "Scale": scale,
    } | more
    turned = {} if rotation is None else {"Rotation": rotation}
    return graph("GeometryNodeInstanceOnPoints", inputs | turned)
