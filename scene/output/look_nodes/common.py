"""What the look's groups share: inputs from the declared options, and a few fields."""

from __future__ import annotations

from typing import Any

from ....files.look.options import OPTIONS
from ....solver.model.srgb import to_linear
from ...canvas import LONGER_SIDE
from ..fields import Field
from ..nodes import Graph, shared
from ..ownership import CHANCE, WIDTH

SHIFT = "dot_shift"
UNIT_WORDS = {"s": "seconds"}


class LookGraph(Graph):
    """A group whose inputs are options of the look. Calling it passes on those that both have."""

    @classmethod
    def on_points(cls, name: str, description: str, *options: str) -> Any:
        graph: Any = cls.group(name, description)
        graph.socket("Points", "Geometry")
        graph.declare(*options)
        return graph

    def declare(self, *options: str) -> None:
        for name in options:
            spec = OPTIONS[name]
            help = spec.help + (f". In {UNIT_WORDS.get(spec.unit, spec.unit)}" * bool(spec.unit))
            value = socket_value(name, spec.default)
            if spec.choices:
                self.socket(spec.label, "Menu", help)
            elif spec.limits:
                low, high = spec.limits
                limits = {"min_value": low, "max_value": high, "default_value": value}
                socket = self.socket(spec.label, "Float", help, **limits)
                if high == 1:
                    socket.subtype = "FACTOR"
            else:
                kind_name = "Bool" if isinstance(value, bool) else "Color"
                self.socket(spec.label, kind_name, help, default_value=value)

    def option(self, name: str) -> Any:
        return Field(self, self.input(OPTIONS[name].label))

    def choice(self, name: str, kind: str, **branches: Any) -> Any:
        """A menu switch on one of the options."""
        menu = self.node("GeometryNodeMenuSwitch", data_type=kind)
        menu.enum_items.clear()
        for value, help in (OPTIONS[name].choices or {}).items():
            menu.enum_items.new(value.title()).description = help
        given = {value.title(): branch for value, branch in branches.items()}
        self.connect(menu, {"Menu": self.option(name), **given})
        return menu.outputs[0]

    def call(self, group: Any, points: Any = None, **inputs: Any) -> Any:
        """The outputs of another group."""
        node = self.node("GeometryNodeGroup", node_tree=group())
        own = {item.name for item in self.inputs()} - {"Points"}
        given = {each.name: self.input(each.name) for each in node.inputs if each.name in own}
        given |= {name.replace("_", " "): value for name, value in inputs.items()}
        self.connect(node, given | ({} if points is None else {"Points": points}))
        return node.outputs

    def inputs(self) -> list[Any]:
        items = self.tree.interface.items_tree
        return [each for each in items if each.item_type == "SOCKET" and each.in_out == "INPUT"]

    def finish(self, **outputs: tuple[str, Any]) -> Any:
        tree = super().finish(**outputs)
        defaults = {spec.label: spec.default.title() for spec in OPTIONS.values() if spec.choices}
        for socket in self.inputs():  # a menu has no items until it is linked
            if socket.name in defaults:
                socket.default_value = defaults[socket.name]
        return tree

    def number(self, name: str) -> Any:
        return Field(self, self.attribute(name, "FLOAT")[0])

    def radius(self) -> Any:
        return Field(self, self("GeometryNodeInputRadius"))

    def width(self) -> Any:
        """The longer side of the canvas, or of the model."""
        width = self.attribute(WIDTH, "FLOAT")
        return Field(self, self.switch("FLOAT", width["Exists"], LONGER_SIDE, width[0]))

    def has(self, points: Any, name: str) -> Any:
        """One value for all points, with which a switch skips the other branch's work."""
        inputs = {"Geometry": points, "Value": self.attribute(name, "FLOAT")["Exists"]}
        return Field(self, self("GeometryNodeSampleIndex", inputs, data_type="BOOLEAN"))

    def sample(self, geometry: Any, kind: str, value: Any, index: Any = None, **more: Any) -> Any:
        index = self("GeometryNodeInputIndex") if index is None else index
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self("GeometryNodeSampleIndex", inputs, data_type=kind, **more)

    def statistic(self, points: Any, value: Any, name: str) -> Any:
        node = self.node("GeometryNodeAttributeStatistic", {"Geometry": points, "Attribute": value})
        return Field(self, node.outputs[name])

    def vector(self, operation: str, *values: Any) -> Any:
        places = (0, "Scale") if operation == "SCALE" else range(len(values))
        inputs = dict(zip(places, values, strict=True))
        result = self("ShaderNodeVectorMath", inputs, operation=operation)
        return Field(self, result) if result.type == "VALUE" else result

    def combine(self, *parts: Any) -> Any:
        return self("ShaderNodeCombineXYZ", dict(enumerate(parts)))

    def parts(self, vector: Any) -> list[Any]:
        return [Field(self, s) for s in self.node("ShaderNodeSeparateXYZ", {0: vector}).outputs]

    def mix(self, kind: str, share: Any, start: Any, end: Any) -> Any:
        first = {"VECTOR": 4, "RGBA": 6}[kind]
        return self("ShaderNodeMix", {0: share, first: start, first + 1: end}, data_type=kind)

    def chances(self) -> list[Any]:
        return self.parts(self.call(chance_group)[0])

    def inked(self, geometry: Any) -> Any:
        return self("GeometryNodeSetMaterial", {0: geometry, "Material": self.input("Material")})


def socket_value(name: str, value: Any) -> Any:
    """An option's value as Blender holds it."""
    if OPTIONS[name].choices:
        return value.title()
    return (*to_linear(value).tolist(), 1.0) if isinstance(value, tuple) else value


@shared("node_groups", version=1)
def chance_group() -> Any:
    graph: Any = LookGraph.group("Stipple Chance", "Three numbers from 0 to 1 that each dot keeps")
    graph.section("The add-on's own repeat with a loop. A bake may lack them")
    own = graph.attribute(CHANCE, "FLOAT_VECTOR")
    by_id = graph("FunctionNodeRandomValue", data_type="FLOAT_VECTOR")
    return graph.finish(Chance=("Vector", graph.switch("VECTOR", own["Exists"], by_id, own[0])))


@shared("node_groups", version=1)
def normal_group() -> Any:
    graph: Any = LookGraph.group("Stipple Normal", "The way that each dot faces")
    graph.section("On a mesh, or on the flat canvas")
    normal = graph.attribute("normal", "FLOAT_VECTOR")
    facing = graph.switch("VECTOR", normal["Exists"], (0, 0, 1), normal[0])
    return graph.finish(Normal=("Vector", facing))


@shared("node_groups", version=1)
def nearest_group() -> Any:
    graph: Any = LookGraph.group("Stipple Nearest", "The way to the nearest dot of the same ink")
    graph.section("The nearest dot")
    position = graph("GeometryNodeInputPosition")
    nearest = graph.node("GeometryNodeIndexOfNearest", {"Group ID": graph.number("ink")}).outputs
    inputs = {"Index": nearest["Index"], "Value": position}
    there = graph("GeometryNodeFieldAtIndex", inputs, data_type="FLOAT_VECTOR")
    way = graph.vector("SUBTRACT", there, position)
    way = graph.switch("VECTOR", nearest["Has Neighbor"], (1000, 1000, 0), way)
    return graph.finish(Offset=("Vector", way), Distance=("Float", graph.vector("LENGTH", way)))
