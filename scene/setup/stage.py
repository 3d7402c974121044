"""A camera, paper and colour management under which a render looks like the picture."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene, SpaceView3D
from mathutils import Matrix, Vector

from ...solver.model.inks import WHITE, paper_color
from ...solver.model.srgb import to_linear
from .. import canvas
from ..data.properties import is_stipple
from ..data.text_layout import is_text
from ..output.inks import match_paper
from ..output.materials import flat_material
from ..output.nodes import ROLE
from ..playback.player import player_of
from .sampling import sample_for_flat_ink

MARGIN = 1.04
CAMERA_HEIGHT = 0.9  # inside the default cube, which so stays out of the picture
PAPER_DEPTH = 0.99  # likewise, and behind the dots that leave the plane
PAPER_SIDE = 20 * canvas.LONGER_SIDE
MODEL_DISTANCE = 2.1  # diagonals of a model's bounding box, from it to a new camera
FIT = "flowing_stipple_fit"  # on a camera: how it was left
CHOSEN = "flowing_stipple_camera"  # on a scene: the name of the camera that was made active


def set_stage(obj: Object, scene: Scene, size: tuple[int, int] | None = None) -> str:
    """Calling it again refits the same paper, and the camera unless the user has touched it.

    Returns what it did to the render's sampling.
    """
    if model := obj.flowing_stipple.model:
        _face_model(model, scene)
        if model.data.is_editable and not model.material_slots:
            paper = to_linear(np.array(paper_color(obj.flowing_stipple)))
            model.data.materials.append(flat_material("Stipple Paper", tuple(paper)))
    else:
        _set_camera_and_paper(obj, scene, size)
    match_paper(obj)
    view = scene.view_settings
    view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
    scene.render.dither_intensity = 0  # or white paper has specks
    # In one step, Eevee only smears the image, and the streaks of small dots fall short.
    scene.eevee.motion_blur_steps = max(scene.eevee.motion_blur_steps, 4)
    return sample_for_flat_ink(scene)


def fill_frame(obj: Object, scene: Scene, resolution: tuple[int, int]) -> None:
    """Pictures are cropped to the frame. Texts, which must be read, stay whole."""
    render, props = scene.render, obj.flowing_stipple
    render.resolution_x, render.resolution_y = resolution
    render.pixel_aspect_x = render.pixel_aspect_y = 1
    if props.model:
        return
    props.canvas = "RENDER"
    for slot in (props, *props.morph):
        if not (is_text(slot) or slot.model):
            slot.fit = "fill"


def refit_camera(obj: Object, scene: Scene) -> None:
    """If the scene looks through the stipple's own camera."""
    if scene.camera and scene.camera.parent == obj:
        player = player_of(obj)
        player.refresh(obj, scene)
        _set_camera(obj, scene, player.reader.size())


def preview_in(viewport: SpaceView3D) -> None:
    """Makes a viewport show what the camera will render."""
    view, overlay = viewport.region_3d, viewport.overlay
    view.view_perspective, view.view_camera_zoom, view.view_camera_offset = "CAMERA", 22, (0, 0)
    viewport.shading.type = "MATERIAL"
    overlay.show_outline_selected = False  # it would paint every dot orange
    overlay.show_floor = overlay.show_ortho_grid = overlay.show_axis_x = overlay.show_axis_y = False


def _set_camera_and_paper(obj: Object, scene: Scene, size: tuple[int, int] | None) -> None:
    if size is None:
        player = player_of(obj)
        player.refresh(obj, scene)
        size = player.reader.size()
    _set_camera(obj, scene, size)
    if _child(obj, scene, "Paper") is None:
        sheet = _new_child(obj, scene, "Paper", _paper_mesh)
        sheet.location, sheet.hide_select = (0, 0, -PAPER_DEPTH), True
        sheet.hide_render = scene.render.film_transparent


def _face_model(model: Object, scene: Scene) -> None:
    """A scene that has a camera and a world keeps them."""
    if scene.camera is None:
        corners = np.array([model.matrix_world @ Vector(corner) for corner in model.bound_box])
        width = float(np.linalg.norm(np.ptp(corners, axis=0)))
        scene.camera = bpy.data.objects.new("Stipple Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.rotation_euler, scene.camera.data.clip_end = (1.35, 0, 0.3), 100 * width
        back = scene.camera.rotation_euler.to_matrix().col[2]
        scene.camera.location = Vector(corners.mean(axis=0)) + back * (MODEL_DISTANCE * width)
    if scene.world is None:
        scene.world = bpy.data.worlds.new("Stipple Paper")
        scene.world.color = WHITE
        for node in scene.world.node_tree.nodes if scene.world.node_tree else ():
            if node.type == "BACKGROUND":
                node.inputs["Color"].default_value = (*WHITE, 1)


def _set_camera(obj: Object, scene: Scene, size: tuple[int, int]) -> None:
    active, camera = scene.camera, _child(obj, scene, "Camera")
    staged = CHOSEN in scene or any(
        other.get(ROLE) in ("Camera", "Paper") for other in scene.objects
    )
    ours = active and active.name == scene.get(CHOSEN) and _is_untouched(active)
    if active and staged and not ours:
        return
    if camera is None or _is_untouched(camera):
        camera = camera or _new_child(obj, scene, "Camera", bpy.data.cameras.new)
        _frame_camera(camera, obj, scene, size)
        camera[FIT] = _fit(camera)
    scene.camera, scene[CHOSEN] = camera, camera.name


def _is_untouched(camera: Object) -> bool:
    rigged = camera.animation_data or camera.data.animation_data or camera.constraints
    if rigged or FIT not in camera or not is_stipple(camera.parent):
        return False
    return bool(np.allclose(_fit(camera), camera[FIT], atol=1e-4))


def _fit(camera: Any) -> list[float]:
    """Its place over the canvas, which applying the stipple's transform keeps, and its lens."""
    local = camera.matrix_parent_inverse @ camera.matrix_basis
    pose, lens = canvas.placement(camera.parent).inverted_safe() @ local, camera.data
    framing = lens.ortho_scale, lens.shift_x, lens.shift_y, lens.clip_start, lens.clip_end
    return [*np.ravel(pose).tolist(), *framing, float(lens.type == "ORTHO")]


def _frame_camera(camera: Any, obj: Object, scene: Scene, size: tuple[int, int]) -> None:
    camera.matrix_parent_inverse = canvas.placement(obj)
    camera.matrix_basis = Matrix.Translation((0, 0, CAMERA_HEIGHT))
    lens, aspect = camera.data, canvas.aspect_of(scene)
    zoom_x, zoom_y, zoom_z = map(abs, canvas.world_scale(obj))
    width = max(size[0] * zoom_x, size[1] * zoom_y * aspect) * canvas.pixel_length(size)
    fills = canvas.of_shape(size[0] * zoom_x or 1, size[1] * zoom_y) == canvas.of_render(scene)
    margin = 1.0 if fills or obj.flowing_stipple.shot else MARGIN
    lens.type, lens.sensor_fit, lens.ortho_scale = "ORTHO", "AUTO", margin * width / min(aspect, 1)
    lens.clip_start, lens.clip_end, lens.display_size = 0.01 * zoom_z, 10 * zoom_z, 0.2


def _paper_mesh(name: str) -> Any:
    mesh, half = bpy.data.meshes.new(name), PAPER_SIDE / 2
    corners = [(-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0)]
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    mesh.materials.append(flat_material(name, WHITE))
    return mesh


def _child(obj: Object, scene: Scene, role: str) -> Any:
    for child in obj.children:
        if child.get(ROLE) == role and scene in child.users_scene:
            return child
    return None


def _new_child(obj: Object, scene: Scene, role: str, new_data: Any) -> Any:
    name = f"Stipple {role}"
    child = bpy.data.objects.new(name, new_data(name))
    child[ROLE], child.parent = role, obj
    child.matrix_parent_inverse = canvas.placement(obj)
    scene.collection.objects.link(child)
    return child
