"""The modifier's node group, which gives the dots their look. Nothing here re-simulates."""

from __future__ import annotations

from typing import Any

from ...files.look.options import OPTIONS
from ..canvas import LAYER_HEIGHT
from .look_nodes.common import SHIFT, LookGraph, normal_group
from .look_nodes.dots import coloring_group, place_group, size_group
from .look_nodes.liquid import liquid_group
from .look_nodes.marks import SHAPING, marks_group
from .look_nodes.points import scene_group
from .look_nodes.trails import TRAILING, trails_group
from .materials import DOT_COLOR, DOT_VELOCITY, dot_material
from .nodes import ROLE, Graph, shared
from .ownership import TRAIL

DOTS_VERSION = 4


@shared("node_groups", version=1)
def parts_group() -> Any:
    graph = Graph.group("Stipple Parts", "Splits a stipple's mesh into its dots and its outline")
    graph.socket("Geometry", "Geometry")

    graph.section("Dots")
    mesh, loop = graph.input("Geometry"), graph.attribute("outline", "INT")[0]
    radius = graph.attribute("radius", "FLOAT")[0]
    is_dot = graph("FunctionNodeBooleanMath", {0: loop}, operation="NOT")
    dots = graph("GeometryNodeMeshToPoints", {"Mesh": mesh, "Selection": is_dot, "Radius": radius})

    graph.section("Outline")
    points = graph("GeometryNodeMeshToPoints", {"Mesh": mesh, "Selection": loop, "Radius": 1})
    curves = graph("GeometryNodePointsToCurves", {"Points": points, "Curve Group ID": loop})
    outline = graph("GeometryNodeSetSplineCyclic", {0: curves, "Cyclic": True})
    shape = graph("GeometryNodeFillCurve", {"Curve": outline})
    # With a velocity, Cycles doesn't blur between the unrelated vertices of two frames.
    shape = graph.store(shape, "velocity", "FLOAT_VECTOR", (0, 0, 0))
    return graph.finish(
        Dots=("Geometry", dots), Outline=("Geometry", outline), Shape=("Geometry", shape)
    )


@shared("node_groups", version=DOTS_VERSION)
def dots_group() -> Any:
    graph: Any = LookGraph.group("Stipple Dots", "Gives a stipple's dots their look")
    graph.tree.is_modifier = True
    _declare_inputs(graph)

    graph.section("Size, place and colour")
    parts = graph.call(parts_group)
    points = parts["Dots"]
    for group in (size_group, coloring_group, place_group):
        points = graph.call(group, points)[0]

    graph.section("Marks")
    dots = [graph.call(drawing_group, points)[0], graph.call(underbase_group, points)[0]]
    dots = graph("GeometryNodeJoinGeometry", {0: dots})
    dots = graph.switch("GEOMETRY", graph.input("Show Dots"), None, dots)

    graph.section("Result")
    liquid = graph.call(liquid_group, Outline=parts["Outline"], Fill=parts["Shape"])[0]
    result = graph("GeometryNodeJoinGeometry", {0: [dots, liquid]})
    tree = graph.finish(Geometry=("Geometry", result))
    expose_velocity(tree)
    return tree


@shared("node_groups", version=2)
def drawing_group() -> Any:
    graph = _drawing_graph("Stipple Drawing", "Trails, and a mark at the head of each")
    graph.socket("Underneath", "Bool", "Points lie below all inks")

    graph.section("Trails")
    heads, trails = graph.call(trails_group, graph.input("Points"))
    heads = graph("GeometryNodeRemoveAttribute", {0: heads, "Name": f"{TRAIL}*"})
    graph.set_mode(heads.node, "pattern_mode", "Pattern Mode", "Wildcard")

    graph.section("Marks")
    marks = graph("GeometryNodeJoinGeometry", {0: [graph.call(marks_group, heads)[0], trails]})
    return graph.finish(Geometry=("Geometry", marks))


@shared("node_groups", version=2)
def underbase_group() -> Any:
    """Inks that filter light have none to filter on transparent film."""
    graph = _drawing_graph("Stipple Underbase", "White under overprinting inks, on clear film")
    graph.socket("Overprint", "Bool")

    graph.section("The same marks in white")
    white = graph.store(graph.input("Points"), DOT_COLOR, "FLOAT_COLOR", (1, 1, 1, 1))

    graph.section("Under all the inks: as a layer below the first, and clear of its points")
    down = graph.vector(
        "SCALE", graph.call(normal_group)[0], -(graph.number("ink") + 1) * LAYER_HEIGHT
    )
    white = graph.store(
        white,
        SHIFT,
        "FLOAT_VECTOR",
        graph.vector("ADD", graph.attribute(SHIFT, "FLOAT_VECTOR")[0], down),
    )
    white = graph("GeometryNodeSetPosition", {0: white, "Offset": down})
    marks = graph.call(drawing_group, white, Material=dot_material(), Underneath=True)[0]
    marks = graph("GeometryNodeGeometryToInstance", {0: marks})  # or points would share a material
    needed = graph.field(graph.call(scene_group)["Transparent"]) * graph.input("Overprint")
    return graph.finish(Geometry=("Geometry", graph.switch("GEOMETRY", needed, None, marks)))


def _drawing_graph(name: str, description: str) -> Any:
    graph = LookGraph.on_points(name, description, *SHAPING, *TRAILING)
    for label, kind in (("Object", "Object"), ("Material", "Material"), ("Flat Ink", "Bool")):
        graph.socket(label, kind)
    return graph


def expose_velocity(tree: Any) -> None:
    """Copies the dots' velocity to a name that a Cycles material can read."""
    groups = (node for node in tree.nodes if node.type == "GROUP" and node.node_tree)
    for parts in [node for node in groups if node.node_tree.get(ROLE) == parts_group.__name__]:
        graph, dots = Graph(tree), parts.outputs[0]
        graph.extend("Velocity for materials")
        readers = [link.to_socket for link in dots.links]
        for link in dots.links:
            tree.links.remove(link)
        velocity = graph.attribute("velocity", "FLOAT_VECTOR")[0]
        copied = graph.store(dots, DOT_VELOCITY, "FLOAT_VECTOR", velocity)
        for reader in readers:
            tree.links.new(copied, reader)


def _declare_inputs(graph: Any) -> None:
    """In the order of earlier versions, so that values and keys outlast an update of the group."""
    graph.socket("Geometry", "Geometry")
    graph.declare("shape")
    graph.socket("Object", "Object", "The object to copy when Shape is Object")
    graph.declare("dot_size", "contrast")
    graph.socket("Ink Color", "Color", "The colour of a single ink", default_value=(0, 0, 0, 1))
    graph.socket("Picture Colors", "Bool", "Give each dot the picture's colour instead")
    graph.socket("Material", "Material", "In a shader, the Stipple Color group gives the colour")
    graph.socket("Show Dots", "Bool", "Switch off to see only the outline", default_value=True)
    graph.socket("Fill Outline", "Bool", "Fill the outline with ink, for a liquid look")
    graph.socket("Outline Width", "Float", "The width of a line along the outline", min_value=0)
    graph.tree.interface.remove(graph.socket("Taken by the output", "Bool"))
    graph.declare(*(name for name in OPTIONS if name not in ("shape", "dot_size", "contrast")))
    for name, help in (
        ("Flat Ink", "The material is the add-on's own. The add-on sets this"),
        ("Overprint", "The material filters light. The add-on sets this"),
    ):
        graph.socket(name, "Bool", help, hide_in_modifier=True)
