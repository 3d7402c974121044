"""The Python API: `stipple` and `Simulation`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from os import PathLike
from typing import Any

from ..solver.image.auto_levels import auto_levels as found_levels
from ..solver.model.dots import Dots
from ..solver.model.errors import StippleWarning, within
from ..solver.model.history import knot_step, with_trail
from ..solver.model.inputs.force import Force
from ..solver.model.inputs.frame_input import FrameInput
from ..solver.model.inputs.on_mesh import refuse_unfit, unfit
from ..solver.model.inputs.placement import checked_canvas
from ..solver.model.inputs.relevance import DEFAULTS, notes
from ..solver.model.inputs.sources import Slot, Sources
from ..solver.model.settings import SPECS, Settings, checked
from .arguments import areas_track, feed_of, point, region, setting_track, several
from .inks import with_inks_implied
from .keyframes import is_animated, track, whole_frame
from .look import presets
from .look.options import look_of
from .mesh import Mesh, guide_in_pixels, in_pixels
from .morph import Morph, Placed, Source
from .read.footage import checked_fps
from .read.pictures import PictureLike, as_picture


class Simulation:
    """Dots that flow through a picture, a `Mesh`, a `Morph` or `Footage`.

    Each keyable setting, and each argument from `forces` to `relief_picture`, is a value, a
    `{frame: value}` dict or a `callable(frame)`. Visited frames are cached within `memory_mb`.
    A `preset` gives settings, and a look that its dots carry. `trail` is the seconds of path
    that they hold. `notes` says what can't take effect, and each note is also a `StippleWarning`.
    """

    def __init__(
        self,
        source: Source | Morph,
        *,
        fps: float = 24,
        canvas: tuple[int, int] | None = None,
        forces: Any = (),
        obstacles: Any = (),
        emitters: Any = (),
        drains: Any = (),
        mask: Any = None,
        matte: Any = None,
        importance: Any = None,
        focus: Any = None,
        view: Any = None,
        guide: Any = None,
        origin: Any = None,
        sweep_picture: Any = None,
        relief_picture: Any = None,
        preset: str | PathLike[str] | None = None,
        trail: float | None = None,
        memory_mb: float = 384,
        **settings: Any,
    ) -> None:
        self.fps = checked_fps(fps)
        memory_mb = within("memory_mb", memory_mb, 0, 2**30)
        style = presets.load(preset) if preset is not None else ({}, {})
        own, settings = list(settings), with_inks_implied(presets.under(style, settings))
        look = style[1] | ({} if trail is None else {"trail": trail})
        if settings.get("inks", "single") != "single":
            look.pop("paper", None)
        self._look, self.trail_frames = tuple(look.items()), look_of(look).trail * self.fps
        morph = source if isinstance(source, Morph) else Morph({0: source})
        arrivals = morph.arrivals
        shown = (arrivals[frame].source for frame in sorted(arrivals))
        space = next((each.space for each in shown if isinstance(each, Mesh)), None)
        tracks = {name: setting_track(name, value) for name, value in settings.items()}
        areas = {"obstacles": obstacles, "emitters": emitters, "drains": drains}
        objects = {
            "forces": track("forces", forces, partial(several, Force)),
            **{name: areas_track(name, value, self.fps) for name, value in areas.items()},
            "focus": track("focus", focus, partial(point, "focus")),
            "origin": track("origin", origin, partial(point, "origin", on_mesh=bool(space))),
            "view": track("view", view, partial(region, "view")),
        }
        count = tracks["count"](0) if "count" in tracks else SPECS["count"].default
        feed = partial(feed_of, fps=self.fps, count=count)
        pictures = {"mask": mask, "importance": importance, "guide": guide}
        pictures |= {"sweep_picture": sweep_picture, "relief_picture": relief_picture}
        settings_of = lru_cache(1)(Settings)

        def settings_at(frame: int) -> Settings:
            return settings_of(**{name: at(frame) for name, at in tracks.items()})

        def slot(frame: int, placed: Placed) -> Slot:
            mesh = placed.source if isinstance(placed.source, Mesh) else None
            pictures = feed("source", mesh.picture if mesh else placed.source)
            pictures = mesh.feed(pictures) if mesh else pictures
            return Slot(pictures, placed.placement_at, placed.moving_frames, morph.stays.get(frame))

        sources = Sources(
            {frame: slot(frame, placed) for frame, placed in arrivals.items()},
            feed("matte", matte),
            canvas=space.size if space else checked_canvas(canvas),
            settings_at=settings_at,
            **{name: feed(name, value) for name, value in pictures.items()},
        )

        # Not a method: a cycle through `self` would keep the frames until Python collects it.
        def input_at(frame: int, fps: float = self.fps) -> FrameInput:
            now = settings_at(frame)
            present = {name: at(frame) for name, at in objects.items()}
            present = in_pixels(space, present) if space else present
            inputs = sources.frame_input(frame, now, fps, **present)
            return guide_in_pixels(space, inputs) if space else inputs

        others = pictures | {"focus": focus, "view": view, "origin": origin}
        others |= {"matte": matte, "canvas": canvas, "forces": forces or None}
        given = [name for name, value in others.items() if value is not None]
        given += [name for name, value in areas.items() if is_animated(value) or objects[name](0)]
        given += ["morph"] * (len(arrivals) > 1) + _not_default({n: settings[n] for n in own})
        self.notes = []
        if space:
            refuse_unfit(given, settings)
            if lost := unfit(_not_default(style[0]), settings):
                self.notes.append(f"The preset's {', '.join(lost)} can't be used on a mesh")
        self.notes += notes(input_at, given)
        for note in self.notes:
            warnings.warn(note, StippleWarning, stacklevel=2)

        self._loop = input_at(0).settings.loop_frames if self.trail_frames else 0

        from ..solver.timeline import Budget, Timeline

        self._timeline = Timeline(input_at, Budget(int(memory_mb * 2**20)))

    def frame(self, frame: int) -> Dots:
        """The dots of any frame, asked for in any order. Frame 0 is settled."""
        frame, reach = whole_frame(frame), self.trail_frames
        if reach:
            dots = with_trail(self._timeline.dots, frame, reach, knot_step(reach), self._loop)
        else:
            dots = self._timeline.dots(frame)
        return replace(dots, look=self._look) if self._look else dots

    def work(self, frame: int) -> Iterator[float]:
        """Simulates up to a frame in small slices, yielding the progress from 0 to 1."""
        return self._timeline.work(whole_frame(frame))


def stipple(picture: PictureLike | Placed | Mesh, **settings: Any) -> Dots:
    """A settled still of a path or an array. It takes the keywords of `Simulation`."""
    preset, trail = settings.get("preset"), settings.get("trail")
    if trail or (trail is None and preset is not None and presets.load(preset)[1].get("trail")):
        flowing = Simulation(picture, **settings)  # for long enough to draw its trails
        return flowing.frame(math.ceil(flowing.trail_frames))
    return Simulation(picture, **{"flow_speed": 0, **settings}).frame(0)


def auto_levels(picture: PictureLike) -> dict[str, float]:
    """The `black_point` and `white_point` that clear a picture's paper of noise."""
    black, white = found_levels(as_picture(picture).load())
    return {"black_point": black, "white_point": white}


def _not_default(settings: Mapping[str, Any]) -> list[str]:
    return [
        name
        for name, value in settings.items()
        if is_animated(value) or checked(name, value) != getattr(DEFAULTS, name)
    ]
