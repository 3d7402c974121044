"""Makes a viewport show what the camera will render."""

from __future__ import annotations

import math
from typing import Any

import bpy
from bpy.types import Scene, SpaceView3D

from .. import canvas
from ..output.nodes import ROLE

FILL = 0.94  # of the room that the toolbar, the sidebar and the headers leave


def preview_in(viewport: SpaceView3D, scene: Scene) -> None:
    view, overlay = viewport.region_3d, viewport.overlay
    view.view_perspective, view.view_camera_zoom, view.view_camera_offset = "CAMERA", 0, (0, 0)
    viewport.shading.type = "MATERIAL"
    viewport.shading.use_scene_world |= bool(scene.world and ROLE in scene.world)  # it is the paper
    overlay.show_outline_selected = False  # it would paint every dot orange
    overlay.show_floor = overlay.show_ortho_grid = overlay.show_axis_x = overlay.show_axis_y = False
    for area in viewport.id_data.areas:
        if area.spaces.active == viewport:
            _fit_frame(view, {region.type: region for region in area.regions}, scene)


def _fit_frame(view: Any, regions: dict[str, Any], scene: Scene) -> None:
    """Panels lie over the view, and would hide a part of the frame."""
    whole, aspect = regions["WINDOW"], canvas.aspect_of(scene)
    overlaps = bpy.context.preferences.system.use_region_overlap
    left, right = (regions[name].width * overlaps for name in ("TOOLS", "UI"))
    top = sum(regions[name].height * overlaps for name in ("HEADER", "TOOL_HEADER"))
    width = min(whole.width - left - right, (whole.height - top) * aspect)
    if width > 1:
        share = FILL * width / min(aspect, 1) / max(whole.width, whole.height)
        view.view_camera_zoom = 50 * (2 * math.sqrt(share) - math.sqrt(2))  # Blender's own scale
        shift = (right - left) / whole.width, top / whole.height
        view.view_camera_offset = [part / (4 * share) for part in shift]
