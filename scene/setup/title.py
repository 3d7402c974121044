"""Lays a stipple over text objects, and gives its dots a size that suits lettering."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from bpy.types import Context, Depsgraph, Object, Scene
from mathutils import Matrix
from numpy.typing import NDArray

from ...solver.model.errors import StippleError
from ...solver.model.response import Response
from ...solver.model.settings import MAX_DOTS
from .. import canvas
from ..data import morph_keys, text_layout
from ..data.clock import Clock
from ..data.dot_size import usual_size
from ..data.stipple import write_settings
from ..inputs.text import check_filled, transformed, triangles_of, twice_areas
from ..inputs.texts import half_extent, reach_for
from ..output.dot_nodes import dots_group
from ..output.nodes import modifier_with, set_input
from ..playback.player import player_of

FIRST_SECONDS = 2.5  # room for a reveal, and for the first word to be read
TRAVEL_SECONDS, STAY_SECONDS = 1.5, 1.0
LEAST_SPACING = 5 / 1920  # of the canvas; closer dots blur to grey in an HD frame
FEWEST_DOTS = 500
TITLE_MARGIN = 0.25  # leaves the widest word two thirds of the frame


def in_order(texts: Sequence[Object], context: Context) -> list[Object]:
    """As they read, if they lie apart; otherwise as they were made."""
    texts = sorted(texts, key=lambda text: text.session_uid)
    shapes = _in_plane_of_first(texts, context.evaluated_depsgraph_get())
    low, high = ([end(s, axis=(0, 1)) for s in shapes] for end in (np.min, np.max))
    pairs = combinations(range(len(texts)), 2)
    if any((low[a] < high[b]).all() and (low[b] < high[a]).all() for a, b in pairs):
        return texts
    lines_above = [
        sum(bottom[1] > (a[1] + b[1]) / 2 for bottom in low) for a, b in zip(low, high, strict=True)
    ]
    return [texts[i] for i in sorted(range(len(texts)), key=lambda i: (lines_above[i], low[i][0]))]


def lay_out_texts(
    obj: Object,
    scene: Scene,
    texts: Sequence[Object],
    graph: Depsgraph,
    count_is_chosen: bool = False,
) -> None:
    """Several become a morph, on a canvas of the render's shape and with dots of one size."""
    props, shapes = obj.flowing_stipple, _in_plane_of_first(texts, graph)
    props.text, props.in_place = texts[0], True
    if len(texts) > 1:
        props.canvas, props.text_margin = "RENDER", TITLE_MARGIN
        _add_targets(obj, texts[1:], Clock.of(obj, scene).fps)
    corners = np.concatenate(shapes).reshape(-1, 2)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    half = half_extent([corners - centre], props.text_margin)
    size = canvas.of_render(scene) if len(texts) > 1 else canvas.of_shape(*half)
    zoom = reach_for(half, size)
    local = Matrix.Translation((*centre, 0)) @ Matrix.Scale(zoom, 4)
    obj.matrix_world = texts[0].evaluated_get(graph).matrix_world @ local
    ink = max(map(_area, shapes)) / (zoom * canvas.LONGER_SIDE) ** 2
    if not count_is_chosen:
        props.count = min(props.count, max(round(ink / LEAST_SPACING**2), FEWEST_DOTS))
    if len(texts) > 1:
        props.dot_diameter = 200 * math.sqrt(ink / props.count / math.pi)


def keep_dots_apart(obj: Object, scene: Scene) -> None:
    """Sets the Look's Size, so that a logo or a text shows its dots and not a solid shape."""
    from ...solver.image.artwork import separate_dot_size

    props = obj.flowing_stipple
    size = usual_size(props)
    if not (props.model or text_layout.is_text(props)):
        player = player_of(obj)
        player.refresh(obj, scene, reread=False)
        first = player.reader.input_at(0)
        if first.showing.references:
            return
        size = separate_dot_size(first.showing.picture.load(), first.settings)
    set_input(modifier_with(obj, dots_group), "Size", size)


def toggle_size_lock(obj: Object, scene: Scene) -> None:
    """From a count to a diameter, or back. The first picture keeps its look."""
    from ...solver.backend.memo import Memo
    from ...solver.fields.picture_cache import PictureCache

    player = player_of(obj)
    player.refresh(obj, scene)
    first, props = player.reader.input_at(0), obj.flowing_stipple
    if first.settings.tone_response == "auto" and Response.of(first.settings).exactness > 0.5:
        props.tone_response = "exact"  # Auto goes by the count
        player.refresh(obj, scene)
        first = player.reader.input_at(0)
    pictures = PictureCache(first, Memo())
    ink = pictures.most_ink(first.showing, first.settings)
    if not ink:
        raise StippleError("The first picture is blank, so its dots have no size")
    percent = 100 * canvas.reach(obj) / max(pictures.size)
    if props.dot_diameter:
        count = ink / (math.pi * (props.dot_diameter / percent / 2) ** 2)
        write_settings(obj, {"dot_diameter": 0, "count": min(max(round(count), 1), MAX_DOTS)})
    else:
        props.dot_diameter = 2 * math.sqrt(ink / first.settings.count / math.pi) * percent


def _area(triangles: NDArray[np.float64]) -> float:
    """Extruded text has a front and a back, which face opposite ways."""
    areas = twice_areas(triangles) / 2
    return float(max(areas.clip(0).sum(), -areas.clip(None, 0).sum()))


def _add_targets(obj: Object, texts: Sequence[Object], fps: float) -> None:
    slot = obj.flowing_stipple
    leaves = slot.frame_start + round(FIRST_SECONDS * fps)
    for text in texts:
        morph_keys.set_leaves(slot, leaves)
        slot = obj.flowing_stipple.morph.add()
        slot.text = text
        morph_keys.set_arrives(slot, leaves + round(TRAVEL_SECONDS * fps))
        leaves = morph_keys.arrives(slot) + round(STAY_SECONDS * fps)


def _in_plane_of_first(texts: Sequence[Object], graph: Depsgraph) -> list[NDArray[np.float64]]:
    evaluated = [text.evaluated_get(graph) for text in texts]
    to_first = evaluated[0].matrix_world.inverted_safe()
    shapes = [transformed(triangles_of(text), to_first @ text.matrix_world) for text in evaluated]
    for text, shape in zip(texts, shapes, strict=True):
        check_filled(text, shape)
    return shapes
