"""A stipple's texts as feeds, and the canvas that holds them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from numpy.typing import NDArray

from ...solver.model.dots import Size
from ...solver.model.inputs.picture import Picture
from .. import canvas
from ..data import morph_keys, text_layout
from ..data.clock import Clock
from ..data.stipple import is_stipple
from .images import Stills
from .text import TextShape, check_filled, transformed, triangles_of

SAMPLES = 9  # frames of a text's animation, from which the canvas is sized
ROUNDING = 4  # decimals of the canvas's reach; the rest would differ between machines


@dataclass(frozen=True)
class AnimatedText:
    key: object
    length: int
    picture_at: Callable[[int], Picture] = field(compare=False)


class Texts:
    """Call `refresh` before every use, as with the reader."""

    def __init__(self, stills: Stills, graph_at: Callable[[int], Depsgraph]) -> None:
        self._stills, self._graph_at = stills, graph_at
        self._state: object = None
        self._feeds: dict[object, Picture | AnimatedText] = {}
        self._bounds: dict[int, NDArray[np.float64]] = {}  # low and high, on the plain canvas
        self.reach = 1.0

    def refresh(self, obj: Object, scene: Scene, clock: Clock, edited: bool) -> Size | None:
        """The canvas in pixels, unless it is the first picture's."""
        props, slots = obj.flowing_stipple, morph_keys.filled_slots(obj)
        self._stipple, self._clock = obj, clock
        self._placed = {s.text.session_uid: s.text for s in slots if text_layout.is_placed(s)}
        state = clock, list(self._placed)
        if edited or state != self._state:
            self._state, self._feeds = None, {}
            self._bounds = {uid: self._swept(text) for uid, text in self._placed.items()}
            self._state = state
        size = {
            "PICTURE": None,
            "RENDER": canvas.of_render(scene),
            "CUSTOM": tuple(props.canvas_size),
        }[props.canvas]
        self.reach = 1.0
        if text_layout.is_placed(props):
            half = half_extent(list(self._bounds.values()), props.text_margin)
            least, size = float(size is not None), size or canvas.of_shape(*half)
            self.reach = max(round(reach_for(half, size), ROUNDING), least, 10**-ROUNDING)
        canvas.set_reach(obj, self.reach)
        return size

    def feed(self, slot: Any, size: Size | Callable[[], Size]) -> Picture | AnimatedText:
        text, margin = slot.text, self._stipple.flowing_stipple.text_margin
        uid = text.session_uid
        if not slot.in_place:
            if (uid, margin) not in self._feeds:
                shape = TextShape.of(text.evaluated_get(self._graph_at(0)), margin)
                self._feeds[uid, margin] = self._stills.lettering(shape, text.name)
            return self._feeds[uid, margin]
        pixels, reach = size() if callable(size) else size, self.reach
        key = uid, pixels, reach

        def picture_at(frame: int) -> Picture:
            shape = TextShape.on_canvas(self._triangles(self._placed[uid], frame) / reach, pixels)
            return self._stills.lettering(shape, self._placed[uid].name, shape.size, reach)

        if key not in self._feeds:
            length = self._length(text)
            self._feeds[key] = AnimatedText(key, length, picture_at) if length else picture_at(0)
        return self._feeds[key]

    def notes(self, size: Callable[[], Size]) -> list[str]:
        still = [text for text in self._placed.values() if not self._length(text)]
        return [
            f"{text.name} is cut off by the canvas. Move or shrink it, or untick Keep Place"
            for text in still
            if reach_for(half_extent([self._bounds[text.session_uid]], 0), size())
            > self.reach * 1.001
        ]

    def _triangles(self, text: Object, frame: int) -> NDArray[np.float64]:
        """Seen from the front, on the plain 2 m canvas."""
        graph = self._graph_at(frame)
        evaluated = text.evaluated_get(graph)
        # A copy of a stipple shares the original's texts, and shows them as the original does.
        owner = text.parent if is_stipple(text.parent) else self._stipple
        if text.parent == owner and text.parent_type == "OBJECT" and not text.constraints:
            local = evaluated.matrix_parent_inverse @ evaluated.matrix_basis  # no rounding errors
        else:
            local = owner.evaluated_get(graph).matrix_world.inverted_safe() @ evaluated.matrix_world
        to_canvas = canvas.placement(owner).inverted_safe() @ local
        return transformed(triangles_of(evaluated), to_canvas)

    def _swept(self, text: Object) -> NDArray[np.float64]:
        last = max(self._length(text) - 1, 0)
        frames = {last * k // (SAMPLES - 1) for k in range(SAMPLES)}
        triangles = np.concatenate([self._triangles(text, frame) for frame in sorted(frames)])
        check_filled(text, triangles)
        return np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])

    def _length(self, text: Object) -> int:
        """Frames up to the last key that may change the text on the canvas, or 0 if none can."""
        movers = [text]
        if not is_stipple(text.parent):
            movers += [*text_layout.ancestors(text), *text_layout.ancestors(self._stipple)]
        blocks = [*movers, text.data, text.data.shape_keys]
        ends = [
            curve.range()[1] * scale + shift
            for block in filter(None, blocks)
            for curves, scale, shift in morph_keys.channel_lists(block)
            for curve in curves
        ]
        driven = any(b and b.animation_data and b.animation_data.drivers for b in blocks)
        follows = any(mover.constraints for mover in movers) or text.modifiers
        follows = follows or getattr(text.data, "follow_curve", None)
        if not (ends or driven or follows):
            return 0
        return max(math.ceil(max(ends, default=0)) - self._clock.origin, 0) + 1


def half_extent(bounds: list[NDArray[np.float64]], margin: float) -> NDArray[np.float64]:
    """Of a box about the origin that holds these boxes and a margin."""
    corners = np.concatenate(bounds)
    return abs(corners).max(axis=0) + margin * np.ptp(corners, axis=0).max()


def reach_for(half: NDArray[np.float64], size: Size) -> float:
    """How many times the plain 2 m canvas of that shape it takes to hold a box."""
    return float(max(2 * half / size) / canvas.pixel_length(size))
