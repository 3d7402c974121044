"""Reads any frame's input from the .blend, and notices when the inputs may have changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import Depsgraph, Image, Object, Scene

from ...files.read.pictures import Drawing, fine_enough
from ...solver.model.errors import StippleError
from ...solver.model.inputs.frame_input import FrameInput
from ...solver.model.inputs.mesh import SIDE, Space, affine
from ...solver.model.inputs.picture import Picture
from ...solver.model.inputs.placement import Placement
from ...solver.model.inputs.sources import Clip, Slot, Sources
from ...solver.model.response import fineness
from ...solver.model.settings import MAX_DIAMETER, Settings
from .. import canvas
from ..data import morph_keys, text_layout
from ..data.clock import Clock
from ..data.model_slots import models_of
from ..data.properties import PICTURE_SLOTS
from ..data.stipple import check_format, fixed_settings, keyable_settings
from .effectors import Effectors
from .footage import ImageFootage, is_footage
from .images import Stills
from .models import Choice, ModelFeed, notes_on, watches_of
from .probe import GEOMETRY, TRANSFORM, Probe
from .slots import SlotState
from .texts import AnimatedText, Texts

Feed = Picture | ImageFootage | AnimatedText | tuple[ModelFeed, Any] | None
NO_PICTURE = "Choose a picture or a text"


class InputReader:
    """References to Blender data don't outlive an undo, so call `refresh` before every use."""

    clock: Clock
    stipple: Object
    feeds: tuple[Feed, list[tuple[int, Feed]], Feed, dict[str, Feed]]

    def __init__(self) -> None:
        self._probe = Probe()
        self._probing = False
        self._stills = Stills()
        self._footage: dict[int, ImageFootage] = {}
        self._texts = Texts(self._stills, self.graph_at)
        self._models: dict[object, ModelFeed] = {}
        self._space: Space | None = None
        self._state: object = None
        self._settings: tuple[object, Settings] = (None, Settings())
        self._size: tuple[Picture, tuple[int, int]] | None = None

    def refresh(self, obj: Object, scene: Scene, reread: bool = True) -> bool:
        """Whether any input may differ from before. Only `reread` makes every slow check."""
        check_format(obj)
        before, self._state = self._state, None  # so that the call after a failure reports a change
        props = obj.flowing_stipple
        self.stipple, self._reread, self.clock = obj, reread, Clock.of(obj, scene)
        self._effectors, self._scene = Effectors(obj, scene), scene
        edited = self._follow(obj, scene)
        self._canvas = self._texts.refresh(obj, scene, self.clock, edited)

        self._older_models, self._models = {} if edited else self._models, {}
        on_mesh = bool(models_of(obj))

        self._fixed = fixed_settings(obj)
        self._steady = None if self._probing else keyable_settings(obj)
        first, matte = self._source_feed(props), self._feed(None if on_mesh else props.matte)
        slots = morph_keys.filled_slots(obj)
        targets = [
            (morph_keys.arrives(target) - self.clock.origin, self._source_feed(target))
            for target in slots[1:]
        ]
        unused = {
            "mask": props.mask_object,
            "importance": on_mesh or not props.levels,
            "guide": props.guide_curve,
            "relief_picture": on_mesh,
            "obstacle": on_mesh,
        }
        others = {
            name: None if unused.get(name) else self._feed(getattr(props, slot))
            for name, slot in PICTURE_SLOTS.items()
        }
        feeds = self.feeds = first, targets, matte, others
        layout = self._canvas, [SlotState.of(slot, self.clock) for slot in slots]
        state = self.clock, self._fixed, self._steady, feeds, layout, self._effectors.state()
        if edited or state != before:
            self._space = self._new_space(first) if on_mesh else None
            self._sources = self._new_sources(layout[1], *feeds)
        self._state = state
        return edited or state != before

    def input_at(self, frame: int, share: float = 1.0) -> FrameInput:
        """The frame input of a simulation frame, for `share` of the dots."""
        values, fields = self._steady, {}
        if values is None:
            graph = self.graph_at(frame)
            values = keyable_settings(self.stipple.evaluated_get(graph))
            if self._directed:
                fields = self._effectors.input_fields(graph, self.size(), self._space)
            fields |= {"space": self._space}
        if (known := (values, self._fixed, share, self._texts.reach)) != self._settings[0]:
            count = max(1, round(values["count"] * share))
            merged: dict[str, Any] = {**self._fixed, **values, "count": count}
            diameter = values["dot_diameter"] / self._texts.reach / share**0.5
            merged["dot_diameter"] = min(diameter, MAX_DIAMETER)
            final = fineness(values["count"], values["dot_diameter"] / self._texts.reach)
            settings = Settings(**merged, final_count=final if share < 1 else 0)
            self._settings = known, settings
        return self._sources.frame_input(frame, self._settings[1], self.clock.fps, **fields)

    def graph_at(self, frame: int) -> Depsgraph:
        """The stipple and the objects that it refers to, on a simulation frame."""
        return self._probe.at(self.clock.origin + frame)

    def animated_on(self, frames: Iterable[int]) -> Iterator[Object]:
        """The evaluated stipple on each frame in turn. Nothing, if it can't change."""
        for frame in frames if self._probing and self.stipple.animation_data else ():
            yield self.stipple.evaluated_get(self.graph_at(frame))

    def size(self) -> tuple[int, int]:
        """The canvas, in pixels."""
        if size := self._space.size if self._space else self._canvas:
            return size
        return self._size_of(self._sources.showing(0, self._settings[1], self.clock.fps).picture)

    def _size_of(self, picture: Picture) -> tuple[int, int]:
        if self._size is None or self._size[0] != picture:
            height, width = picture.load().shape[:2]
            self._size = picture, (width, height)
        return self._size[1]

    def notes(self) -> list[str]:
        models = (slot.model for slot in models_of(self.stipple))
        return self._texts.notes(self.size) + [note for each in models for note in notes_on(each)]

    def ignore_own_writes(self) -> None:
        """Writing the dots looks like an edit of the object, and must not count as one."""
        if self._probing:
            self._probe.ignore_edits()

    def close(self) -> None:
        self._probe.close()
        for footage in self._footage.values():
            footage.close()

    def _follow(self, obj: Object, scene: Scene) -> bool:
        props, animation = obj.flowing_stipple, obj.animation_data
        watches = self._effectors.watches()
        self._directed = bool(watches)
        texts = [slot for slot in (props, *props.morph) if text_layout.is_text(slot)]
        watches += [(slot.text, GEOMETRY) for slot in texts]
        if placed := [(slot.text, TRANSFORM) for slot in texts if slot.in_place]:
            watches += [*placed, (obj, TRANSFORM)]
        watches += [watch for slot in models_of(obj) for watch in watches_of(slot, scene)]
        animated = animation and (animation.action or animation.drivers or animation.nla_tracks)
        was_probing, self._probing = self._probing, bool(watches or animated)
        if self._probing:
            return self._probe.follow([(obj, "flowing_stipple.count"), *watches], scene)
        if was_probing:
            self._probe.close()
        return False

    def _new_space(self, first: Feed) -> Space:
        """Around the first model, or where the canvas lies if a picture comes first."""
        if isinstance(first, tuple):
            return Space.around(_as_clip(first).picture_at(0))
        size = self._canvas or self._first_size()
        return Space(affine(canvas.to_pixels(size)), size)

    def _model_feed(self, slot: Any) -> ModelFeed:
        choice = Choice.of(slot, self._scene)
        known = choice, self.clock, affine(canvas.to_object(self.stipple))
        feed = self._models.get(known) or self._older_models.get(known)
        self._models[known] = feed or ModelFeed(
            choice, self.stipple, self.graph_at, self.clock.origin
        )
        return self._models[known]

    def _source_feed(self, slot: Any) -> Feed:
        if slot.model:
            texture = self._feed(slot.image if slot.density == "IMAGE" else None)
            return self._model_feed(slot), texture
        if text_layout.is_text(slot):
            return self._texts.feed(slot, self._canvas or self._first_size)
        return self._feed(slot.image)

    def _first_size(self) -> tuple[int, int]:
        if self.stipple.flowing_stipple.model:
            return SIDE, SIDE
        first = _as_clip(self._source_feed(self.stipple.flowing_stipple))
        if first is None:
            raise StippleError(NO_PICTURE)
        return self._size_of(first.picture_at(0) if isinstance(first, Clip) else first)

    def _new_sources(
        self,
        slots: list[SlotState],
        first: Feed,
        targets: list[tuple[int, Feed]],
        matte: Feed,
        others: dict[str, Feed],
    ) -> Sources:
        if first is None:
            raise StippleError(NO_PICTURE)
        pairs = zip([(0, first), *targets], slots, strict=True)
        arrivals = {frame: self._slot(_as_clip(feed), state) for (frame, feed), state in pairs}
        if len(arrivals) <= len(targets) or min(arrivals) < 0:
            raise StippleError("Each picture of a morph needs its own frame, after the start frame")
        feeds = {name: _as_clip(feed) for name, feed in others.items()}
        return Sources(
            arrivals,
            _as_clip(matte),
            canvas=self._space.size if self._space else self._canvas,
            settings_at=self._settings_at,
            **feeds,
        )

    def _slot(self, feed: Any, state: SlotState) -> Slot:
        def placement_at(frame: int) -> Placement:
            return state.placement or state.keyed(self.stipple.evaluated_get(self.graph_at(frame)))

        return Slot(feed, placement_at, state.moving_frames, state.stay, state.leaves)

    def _settings_at(self, frame: int) -> Settings:
        values = self._steady or keyable_settings(self.stipple.evaluated_get(self.graph_at(frame)))
        return Settings(**self._fixed, **values)

    def _feed(self, image: Image | None) -> Feed:
        if image is None:
            return None
        if not is_footage(image):
            picture = self._stills.image(image, self._reread)
            if not isinstance(picture, Drawing):
                return picture
            first = self._steady or keyable_settings(self.stipple.evaluated_get(self.graph_at(0)))
            return fine_enough(picture, first["count"])
        footage = self._footage.get(image.session_uid)
        signature = ImageFootage.signature_of(image, self.stipple, self.clock)
        if footage is None or footage.signature != signature or footage.overwritten(self._reread):
            if footage:
                footage.close()
            footage = self._footage[image.session_uid] = ImageFootage(
                image, self.stipple, self.clock
            )
        return footage


def _as_clip(feed: Feed) -> Any:
    if isinstance(feed, tuple):
        return feed[0].clip(_as_clip(feed[1]))
    if isinstance(feed, ImageFootage):
        return Clip(feed.picture_at, feed.length, feed.motion_at)
    return Clip(feed.picture_at, feed.length) if isinstance(feed, AnimatedText) else feed
