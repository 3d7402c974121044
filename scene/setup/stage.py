"""A camera, paper and colour management under which a render looks like the picture."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector
from numpy.typing import NDArray

from ...solver.model.inks import WHITE
from .. import canvas
from ..data.model_slots import MODEL_TYPES
from ..data.stipple import is_stipple
from ..data.text_layout import is_text
from ..output.inks import match_paper, paper_materials
from ..output.materials import flat_material
from ..output.nodes import ROLE
from ..playback.player import player_of
from .sampling import sample_for_flat_ink
from .startup import has_startup_world, is_startup_camera, is_startup_cube

MARGIN, GLASS_MARGIN = 1.04, 1.12
CAMERA_HEIGHT, PAPER_DEPTH = 0.9, 0.99  # room for the dots that leave the plane
PAPER_SIDE = 20 * canvas.LONGER_SIDE
MODEL_VIEW = 1.35, 0, 0.3  # a new camera's turn: from the front, and a little from above
FIT = "flowing_stipple_fit"  # on a camera: how it was left
CHOSEN = "flowing_stipple_camera"  # on a scene: the name of the camera that was made active


def set_stage(obj: Object, scene: Scene, size: tuple[int, int] | None = None) -> str:
    """Calling it again refits the same paper, and the camera unless the user has touched it.

    Returns what else it did, in words.
    """
    told = [f"Hid the startup file's {cube.name}" for cube in _hide_startup_cubes(scene)]
    if obj.flowing_stipple.model:
        _stage_model(obj, scene)
    else:
        _set_camera_and_paper(obj, scene, size)
    match_paper(obj)
    view = scene.view_settings
    view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
    scene.render.dither_intensity = 0  # or white paper has specks
    # In one step, Eevee only smears the image, and the streaks of small dots fall short.
    scene.eevee.motion_blur_steps = max(scene.eevee.motion_blur_steps, 4)
    return ". ".join(filter(None, [*told, sample_for_flat_ink(scene)]))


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
        _set_camera(obj, scene, canvas_size(obj, scene))
        _keep_paper_behind(obj, scene)


def canvas_size(obj: Object, scene: Scene) -> tuple[int, int]:
    player = player_of(obj)
    player.refresh(obj, scene)
    return player.reader.size()


def _hide_startup_cubes(scene: Scene) -> list[Object]:
    """A stipple begins inside it. One that the user shows again stays."""
    cubes = [o for o in scene.objects if not (ROLE in o or o.hide_render) and is_startup_cube(o)]
    for cube in cubes:
        cube[ROLE], cube.hide_render, cube.hide_viewport = "Startup", True, True
    return cubes


def _set_camera_and_paper(obj: Object, scene: Scene, size: tuple[int, int] | None) -> None:
    _set_camera(obj, scene, size or canvas_size(obj, scene))
    if _child(obj, scene, "Paper") is None:
        sheet = _new_child(obj, scene, "Paper", _paper_mesh)
        sheet.location, sheet.hide_select = (0, 0, -PAPER_DEPTH), True
        sheet.hide_render = scene.render.film_transparent
    _keep_paper_behind(obj, scene)


def _keep_paper_behind(obj: Object, scene: Scene) -> None:
    if (sheet := _child(obj, scene, "Paper")) and len(corners := _vessel_corners(obj, scene)):
        sheet.location.z = min(sheet.location.z, GLASS_MARGIN * corners[:, 2].min())


def _vessel_corners(obj: Object, scene: Scene) -> NDArray[np.float64]:
    """On the canvas, of the obstacles that dots may leave it for."""
    props = obj.flowing_stipple
    if not (props.obstacles and props.border == "open"):
        return np.empty((0, 3))
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        graph = bpy.context.evaluated_depsgraph_get()
    seen = [o for o in props.obstacles.all_objects if o.type in MODEL_TYPES and not o.hide_render]
    return _corners(obj, [each.evaluated_get(graph) for each in seen])


def _corners(obj: Object, others: list[Object]) -> NDArray[np.float64]:
    inward = (obj.matrix_world @ canvas.placement(obj)).inverted_safe()
    corners = [inward @ o.matrix_world @ Vector(corner) for o in others for corner in o.bound_box]
    return np.reshape(corners, (-1, 3))


def _stage_model(obj: Object, scene: Scene) -> None:
    """A camera, a material and a world of the user's own are kept."""
    model, camera = obj.flowing_stipple.model, scene.camera
    if not camera or camera.parent == obj or is_startup_camera(camera):
        _set_camera(obj, scene, (1, 1))
    if model.data.is_editable and not model.material_slots:
        model.data.materials.append(flat_material("Stipple Paper", WHITE))
        model.data.materials[0][ROLE] = "Paper"
    if scene.world is None or (paper_materials(obj) and has_startup_world(scene)):
        scene.world = bpy.data.worlds.new("Stipple Paper")
        scene.world[ROLE] = "Paper"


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
    lens, aspect = camera.data, canvas.aspect_of(scene)
    if obj.flowing_stipple.model:
        _face_model(camera, obj, aspect)
        return
    zoom_x, zoom_y, zoom_z = (abs(zoom) / canvas.reach(obj) for zoom in canvas.world_scale(obj))
    half = np.array([*size, 0]) * canvas.pixel_length(size) * canvas.reach(obj) / 2
    vessels = _vessel_corners(obj, scene)
    low, high = (end(np.r_[[-half, half], vessels], axis=0) for end in (np.min, np.max))
    above = max(CAMERA_HEIGHT, GLASS_MARGIN * high[2])
    camera.matrix_basis = Matrix.Translation((*(low + high)[:2] / 2, above))
    width = max((high - low)[0] * zoom_x, (high - low)[1] * zoom_y * aspect)
    fills = canvas.of_shape(size[0] * zoom_x or 1, size[1] * zoom_y) == canvas.of_render(scene)
    margin = GLASS_MARGIN if len(vessels) else 1 if fills or obj.flowing_stipple.shot else MARGIN
    lens.type, lens.sensor_fit, lens.ortho_scale = "ORTHO", "AUTO", margin * width / min(aspect, 1)
    depth = zoom_z * max(canvas.reach(obj), above)
    lens.clip_start, lens.clip_end, lens.display_size = 0.01 * depth, 10 * depth, 0.2


def _face_model(camera: Any, obj: Object, aspect: float) -> None:
    """With room for it to turn about its upright axis."""
    corners, lens = _corners(obj, [obj.flowing_stipple.model]), camera.data
    x, y, z = np.ptp(corners, axis=0) / 2
    radius, width = (max(x, y) + math.hypot(x, y)) / 2, 2 * math.hypot(x, y, z)
    height = z * math.sin(MODEL_VIEW[0]) + radius * math.cos(MODEL_VIEW[0])
    across = lens.sensor_width / 2 / lens.lens * min(aspect, 1)  # the slope of the view's side
    distance = max(radius / math.sin(math.atan(across)), height * aspect / across + radius)
    camera.rotation_euler = MODEL_VIEW
    back = camera.rotation_euler.to_matrix().col[2] * MARGIN * distance
    camera.location = Vector(corners.mean(axis=0)) + back
    lens.clip_start, lens.clip_end = width / 100, 100 * width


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
