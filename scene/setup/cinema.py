"""A moving camera with depth of field, and glow, for dots that leave the plane."""

from __future__ import annotations

import math
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...solver.model.errors import StippleError
from .. import canvas
from ..data.clock import Clock
from ..output.inks import papers_of
from ..output.nodes import ROLE
from .create import key_linearly
from .moves import new_object
from .stage import canvas_size

LENS, SENSOR = 50, 36  # millimetres
APERTURE = 0.03  # of the distance: a dot a sixth of it from the plane is blurred to a few dots
ORBIT = (9, -16), (-3, 11)  # degrees up and sideways, at the start and at the end
PUSH = 1.06, 0.94  # of the distance at which the canvas fills the frame
BACKDROP = 10  # canvases behind the dots, where the paper can hide none of them
GLOW = {"Threshold": 0.05, "Strength": 1.1, "Size": 0.55}


def add_camera_move(obj: Object, scene: Scene) -> None:
    """A slow orbit and push over the scene's frames, in focus on the canvas's centre."""
    (width, height), aspect = canvas_size(obj, scene), canvas.aspect_of(scene)
    span = max(width, height * aspect) / min(aspect, 1) * canvas.pixel_length((width, height))
    pivot = new_object(scene.collection, "Camera Pivot")
    pivot.parent, pivot.matrix_parent_inverse = obj, canvas.to_object(obj)
    pivot.empty_display_size = 0.1
    camera = new_object(scene.collection, "Moving Camera", bpy.data.cameras.new("Moving Camera"))
    camera.parent, lens, distance = pivot, camera.data, span * LENS / SENSOR
    times = Clock.of(obj, scene).span(scene)
    frames = times[0], times[-1]
    turns = [(math.radians(up), math.radians(side), 0) for up, side in ORBIT]
    key_linearly(pivot, "rotation_euler", dict(zip(frames, turns, strict=True)))
    key_linearly(
        camera, "location", {f: (0, 0, distance * p) for f, p in zip(frames, PUSH, strict=True)}
    )
    reach = distance * abs(canvas.world_scale(obj)[2])
    lens.lens, lens.sensor_width = LENS, SENSOR
    lens.clip_start, lens.clip_end = reach / 100, 50 * reach
    lens.dof.use_dof, lens.dof.focus_object = True, pivot
    lens.dof.aperture_fstop = LENS / 1000 / (APERTURE * reach)
    for paper in papers_of(obj):
        paper.location.z, paper.scale = -BACKDROP * canvas.LONGER_SIDE, (4, 4, 4)
    scene.camera = camera


def add_glow(scene: Scene) -> None:
    """Bloom in the compositor, after whatever is there already."""
    tree, output = _compositor(scene)
    if any(node.get(ROLE) == "Glow" for node in tree.nodes):
        return
    if not output.inputs[0].links:
        raise StippleError("The compositor's output has no picture to add glow to")
    glare = tree.nodes.new("CompositorNodeGlare")
    glare[ROLE], glare.label, glare.location = "Glow", "Glow", output.location
    output.location.x += 250
    if "Type" in glare.inputs:  # Blender 5
        glare.inputs["Type"].default_value = "Bloom"
    else:
        glare.glare_type = "BLOOM"
    for name, value in GLOW.items():
        glare.inputs[name].default_value = value
    tree.links.new(output.inputs[0].links[0].from_socket, glare.inputs["Image"])
    tree.links.new(glare.outputs["Image"], output.inputs[0])
    scene.render.use_compositing = True


def _compositor(scene: Scene) -> tuple[Any, Any]:
    """The scene's tree, made if need be, and its output node."""
    if not hasattr(scene, "compositing_node_group"):  # Blender 4.5
        scene.use_nodes = True
        tree = scene.node_tree
    elif not (tree := scene.compositing_node_group):
        tree = bpy.data.node_groups.new("Compositing", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        layers, output = map(tree.nodes.new, ("CompositorNodeRLayers", "NodeGroupOutput"))
        layers.scene, output.location.x, scene.compositing_node_group = scene, 320, tree
        tree.links.new(layers.outputs["Image"], output.inputs[0])
    outputs = [node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT")]
    if not outputs:
        raise StippleError("The compositor has no output node to add glow before")
    return tree, outputs[0]
