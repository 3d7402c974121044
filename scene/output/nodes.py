"""Builds node groups in code, laid out for a designer to read and extend."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy
from bpy.types import NodeSocket, Object

from .fields import Field

ROLE = "flowing_stipple_role"
VERSION = "flowing_stipple_version"
COLUMN, HEADER, LINE = 200, 110, 24

Inputs = dict[Any, Any]  # by socket name or position


def shared(kind: str, version: int) -> Callable[[Callable[[], Any]], Callable[[], Any]]:
    """Builds a data-block once for each file. Older versions stay, with the objects using them.

    The function's name is stored in files as the block's role, so it must not change.
    """

    def decorate(build: Callable[[], Any]) -> Callable[[], Any]:
        @wraps(build)
        def find_or_build() -> Any:
            for block in getattr(bpy.data, kind):
                stamp = block.get(ROLE), block.get(VERSION)
                if stamp == (build.__name__, version) and block.library is None:
                    return block
            block = build()
            block[ROLE], block[VERSION] = build.__name__, version
            return block

        return find_or_build

    return decorate


class Graph:
    """Adds nodes to a tree in titled sections that run from left to right."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self._left = 0.0
        self._frame: Any = None
        self._inputs: Any = None
        self._columns: dict[str, int] = {}
        self._heights: Counter[int] = Counter()

    @classmethod
    def group(cls, name: str, description: str, kind: str = "GeometryNodeTree") -> Graph:
        tree = bpy.data.node_groups.new(name, kind)
        tree.description = description
        return cls(tree)

    def socket(self, name: str, kind: str, help: str = "", **settings: Any) -> Any:
        """Declares an input of the group."""
        socket = self.tree.interface.new_socket(
            name, description=help, socket_type=f"NodeSocket{kind}"
        )
        for key, value in settings.items():
            setattr(socket, key, value)
        return socket

    def extend(self, title: str, columns: int = 3) -> None:
        """Starts a section to the left of a finished tree."""
        self._left = min(node.location_absolute.x for node in self.tree.nodes) - columns * COLUMN
        self.section(title)

    def section(self, title: str) -> None:
        self._left += (len(self._heights) + 0.5) * COLUMN if self._heights else 0
        self._inputs, self._columns, self._heights = None, {}, Counter()
        self._frame = self.tree.nodes.new("NodeFrame")
        self._frame.label = title

    def input(self, name: str) -> NodeSocket:
        self._inputs = self._inputs or self.node("NodeGroupInput")
        return self._inputs.outputs[name]

    def node(self, kind: str, inputs: Inputs | None = None, **settings: Any) -> Any:
        node = self.tree.nodes.new(kind)
        for key, value in settings.items():
            setattr(node, key, value)
        self.connect(node, inputs or {})
        return node

    def __call__(self, kind: str, inputs: Inputs | None = None, **more: Any) -> Any:
        """Adds a node, and returns its first output."""
        return next(socket for socket in self.node(kind, inputs, **more).outputs if socket.enabled)

    def connect(self, node: Any, inputs: Inputs) -> None:
        """Gives each input a value, a link, or a list of links."""
        column = 0
        for key, value in inputs.items():
            value = value.socket if isinstance(value, Field) else value
            links = value if isinstance(value, list) else [value]
            if not isinstance(links[0], NodeSocket):
                node.inputs[key].default_value = value
                continue
            for link in links:
                self.tree.links.new(link, node.inputs[key])
                column = max(column, self._columns.get(link.node.name, -1) + 1)
        if inputs or not node.inputs or node.name not in self._columns:
            self._place(node, column)

    def field(self, socket: Any) -> Any:
        """The socket, for use in arithmetic."""
        return socket if isinstance(socket, Field) else Field(self, socket)

    def set_mode(self, node: Any, setting: str, menu: str, mode: str) -> None:
        """Blender 5 turned some of a node's settings into inputs."""
        if menu in node.inputs:
            node.inputs[menu].default_value = mode
        else:
            setattr(node, setting, mode.upper())

    def math(self, operation: str, *values: Any) -> Any:
        return self("ShaderNodeMath", dict(enumerate(values)), operation=operation)

    def switch(self, kind: str, condition: Any, if_false: Any, if_true: Any) -> Any:
        inputs = {"Switch": condition, "False": if_false, "True": if_true}
        given = {k: v for k, v in inputs.items() if v is not None}
        return self("GeometryNodeSwitch", given, input_type=kind)

    def attribute(self, name: str, kind: str) -> Any:
        return self.node("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind).outputs

    def store(self, geometry: Any, name: str, kind: str, value: Any, **more: Any) -> Any:
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, **more)

    def finish(self, **outputs: tuple[str, Any]) -> Any:
        """Declares and links the group's outputs, each a kind and a socket."""
        for name, (kind, _) in outputs.items():
            self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        self.node("NodeGroupOutput", {name: socket for name, (_, socket) in outputs.items()})
        for node in self.tree.nodes:
            node.select = False
            for socket in node.outputs if node.type == "GROUP_INPUT" else ():
                socket.hide = not socket.is_linked
        return self.tree

    def _place(self, node: Any, column: int) -> None:
        node.parent = self._frame
        node.location = self._left + column * COLUMN, -self._heights[column]
        self._columns[node.name] = column
        # A node has no size until it is drawn. An unlinked vector takes four lines.
        inputs = [s for s in node.inputs if s.enabled]
        vectors = sum(s.type in ("VECTOR", "ROTATION") and not s.is_linked for s in inputs)
        outputs = min(sum(s.enabled for s in node.outputs), 5)
        self._heights[column] += HEADER + LINE * (len(inputs) + 3 * vectors + outputs)


def modifier_with(obj: Object, group: Callable[[], Any]) -> Any:
    """The object's modifier that runs one of the `shared` groups, or a user's copy of it."""
    for modifier in obj.modifiers:
        tree = getattr(modifier, "node_group", None)
        if tree and tree.get(ROLE) == group.__name__:
            return modifier
    return None


def input_slot(modifier: Any, name: str) -> tuple[Any, str] | None:
    """Where a modifier keeps one input, as `UILayout.prop` takes it. Blender 5.2 moved them."""
    items = modifier.node_group.interface.items_tree
    for index in range(max(items.find(name), 0), len(items)):
        item = items[index]  # an output or a panel may share the name
        if item.name == name and item.item_type == "SOCKET" and item.in_out == "INPUT":
            if hasattr(modifier, "properties"):
                return getattr(modifier.properties.inputs, item.identifier), "value"
            return modifier, f'["{item.identifier}"]'
    return None  # the user has edited the group


def get_input(modifier: Any, name: str) -> Any:
    slot = input_slot(modifier, name)
    if slot is None:
        return None
    owner, path = slot
    if path == "value":
        return owner.value
    value = owner[path[2:-2]]
    return next((label for label, n in _menu(owner, path).items() if n == value), value)


def set_input(modifier: Any, name: str, value: Any) -> None:
    slot = input_slot(modifier, name)
    if slot is None:
        raise KeyError(f"{modifier.node_group.name} has no input called {name}")
    owner, path = slot
    if path == "value":
        owner.value = value
    elif isinstance(value, tuple):
        owner[path[2:-2]][:] = value
    else:  # a value of another type would replace the property, and be ignored
        before = owner[path[2:-2]]
        value = _menu(owner, path)[value] if isinstance(value, str) else value
        owner[path[2:-2]] = type(before)(value) if isinstance(before, float | int) else value
    modifier.id_data.update_tag(refresh={"DATA"})


def _menu(modifier: Any, path: str) -> dict[str, int]:
    if not isinstance(modifier[path[2:-2]], int):
        return {}
    items = modifier.id_properties_ui(path[2:-2]).as_dict().get("items") or ()
    return {item[1]: item[4] for item in items}
