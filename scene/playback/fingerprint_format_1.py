"""The digest that bakes of format 1 carry.

It spells out that format's fields, defaults, morph timing and reading of force fields, so none of
this may follow a change in the solver's classes.
"""

from __future__ import annotations

import hashlib
import math
from typing import Any

from ...solver.model.inputs.frame_input import Region
from ...solver.model.inputs.picture import Picture
from .. import canvas
from ..inputs.file_versions import FrameKey
from ..inputs.footage import ImageFootage
from ..inputs.reader import Feed, InputReader
from ..inputs.texts import AnimatedText

# Each record's fields in order, with the defaults that were left out. `...` is no default.
SETTINGS = {
    "count": 20_000, "flow_speed": 0.04, "texture": 0.5, "seed": 0, "method": "even",
    "invert": False, "black_point": 0.0, "white_point": 1.0, "gamma": 1.0, "ink_from": "auto",
    "swirl_size": 0.25, "flow_evolution": 0.1, "flow_contour": 0.0, "flow_directed": 0.0,
    "flow_angle": 0.0, "loop_frames": 0, "hold": 1.0, "gather_time": 0.5, "burst": 0.0,
    "gravity": 1.0, "viscosity": 0.2, "border": "wall", "start": "picture", "mask_limits": "hold",
    "mask_invert": False, "mask_softness": 0.05, "morph_hold": 0, "morph_easing": 1.0,
    "morph_stagger": 0.0, "morph_swirl": 0.0, "inks": "single",
    "palette": ((0.0, 0.25, 0.5), (1.0, 0.375, 0.25)), "paper": (1.0, 1.0, 1.0), "levels": 0,
    "crisp_edges": 0.0, "focus_radius": 0.15, "outline": False, "stiffness": 1.0, "exponent": 2.0,
    "ink_pull": 0.0, "sag": 0.0,
}  # fmt: skip
SHOWING = {"picture": ..., "destination": None, "progress": 0.0, "matte": None, "references": ()}
FORCE = {
    "kind": ..., "strength": ..., "position": (0.0, 0.0, 0.0), "axis": (0.0, 0.0, 1.0),
    "power": 0.0, "falloff_length": 100.0, "min_distance": 0.0, "max_distance": math.inf,
    "size": 100.0, "seed": 0,
}  # fmt: skip
FRAME = {
    "settings": ..., "showing": ..., "fps": 24.0, "forces": (), "obstacles": (), "mask": None,
    "importance": None, "focus": None, "view": None,
}  # fmt: skip


class _Record(list[tuple[str, str]]):
    def __init__(self, defaults: dict[str, Any], **values: Any) -> None:
        texts = ((name, _text(values.get(name, default))) for name, default in defaults.items())
        super().__init__((name, text) for name, text in texts if text != _text(defaults[name]))


def digest(reader: InputReader, frames: range) -> str:
    clock = reader.clock
    hashed = hashlib.sha256(repr((clock.origin, clock.pace)).encode())
    for frame in frames:
        inputs = reader.input_at(frame)
        record = _Record(
            FRAME,
            settings=_Record(SETTINGS, **{n: getattr(inputs.settings, n) for n in SETTINGS}),
            showing=_showing(reader, frame, inputs.settings.morph_hold),
            fps=clock.fps,
            forces=_forces(reader, frame),
            obstacles=inputs.obstacles,
            mask=inputs.mask,
            importance=inputs.importance,
            focus=inputs.focus,
            view=inputs.view,
        )
        hashed.update(_text(record).encode())
    return hashed.hexdigest()


def _text(value: Any) -> str:
    if isinstance(value, Picture):
        key: Any = value.key
        if isinstance(key, FrameKey):
            file = key.file
            key = (file.path.name, file.size) if key.number is None else (file.size, key.number)
        return f"Key(content={key!r})"
    if isinstance(value, Region):
        return repr(_Record({"corners": ...}, corners=value.corners))
    if isinstance(value, tuple):
        return f"({','.join(map(_text, value))})"
    return f"{value:.5g}" if isinstance(value, float) else repr(value)


def _showing(reader: InputReader, frame: int, hold: int) -> _Record:
    first, targets, matte, *_ = reader.feeds

    def shown(feed: Feed, frame: int, **more: Any) -> _Record:
        return _Record(SHOWING, picture=_at(feed, frame), matte=_at(matte, frame), **more)

    if targets:
        arrivals = dict([(0, first), *targets])
        left = max((arrival for arrival in arrivals if arrival < frame), default=0)
        coming = min((arrival for arrival in arrivals if arrival >= frame), default=0)
        departure = min(left + hold, coming - 1)
        if not coming or frame <= departure:
            return shown(arrivals[left], frame)
        progress = (frame - departure) / (coming - departure)
        destination = _at(arrivals[coming], frame)
        return shown(arrivals[left], frame, destination=destination, progress=progress)
    lengths = [feed.length for feed in (first, matte) if isinstance(feed, ImageFootage)]
    sampled = sorted({(lengths[0] - 1) * k // 4 for k in range(5)}) if lengths else []
    return shown(first, frame, references=tuple(shown(first, sample) for sample in sampled))


def _at(feed: Feed, frame: int) -> Any:
    return feed.picture_at(frame) if isinstance(feed, ImageFootage | AnimatedText) else feed


def _forces(reader: InputReader, frame: int) -> tuple[_Record, ...]:
    collection = reader.stipple.flowing_stipple.forces
    members = collection.all_objects if collection else ()
    objects = [obj for obj in members if obj.field and obj.field.type != "NONE"]
    if not objects:
        return ()
    graph = reader.graph_at(frame)
    to_local = reader.stipple.evaluated_get(graph).matrix_world.inverted_safe()
    to_pixels = canvas.to_pixels(reader.size()) @ to_local
    return tuple(_force(obj.evaluated_get(graph), to_pixels) for obj in objects)


def _force(obj: Any, to_pixels: Any) -> _Record:
    field, matrix, unit = obj.field, to_pixels @ obj.matrix_world, to_pixels.row[0].xyz.length
    kind = field.type.lower()
    return _Record(
        FORCE,
        kind=kind,
        strength=field.linear_drag if kind == "drag" else field.strength * unit,
        position=tuple(matrix.translation),
        axis=tuple(matrix.col[2].xyz.normalized()),
        power=field.falloff_power,
        falloff_length=unit,
        min_distance=field.distance_min * unit if field.use_min_distance else 0.0,
        max_distance=field.distance_max * unit if field.use_max_distance else math.inf,
        size=(field.size or 1) * unit,
        seed=field.seed if kind == "turbulence" else 0,
    )
