"""What the solver derives from pictures. It outlasts edits, since keys hold all that matters."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..backend.memo import Memo
from ..image.colors import Colors
from ..image.density import Density
from ..image.placing import on_canvas
from ..image.separation import separate
from ..image.shading import Shading, shaded
from ..image.tone import brightness, ink_mode, ink_of
from ..model.dots import Floats
from ..model.errors import StippleError
from ..model.inputs.frame_input import FrameInput, Showing
from ..model.inputs.picture import Picture, Pixels
from ..model.inputs.placement import Placement
from ..model.response import Response
from ..model.settings import MAX_DOTS, Settings
from ..numerics.resample import TENT, resized
from .direction import Contours
from .target import ALL_INKS, READ, Target

FEWEST_CELLS, CELLS_PER_DOT = 2**22, 16  # ink is kept at this resolution, and no finer
MASK_CELLS = 2**19
THUMBNAIL = 64, 64
SAMPLE_SIDE = 128  # pixels of a reference frame: enough to tell what a tone does to its ink
NEARLY_BLANK = 0.03  # of the canvas; in such footage, a brief subject is worth a longer search
FEWEST_LOCKED = 1000  # a locked size is a whole count's share of some ink, so round it finely
TONE = ("invert", "black_point", "white_point", "gamma")


class InkKey(NamedTuple):
    """All in a frame's input that decides a picture's ink."""

    picture: Picture
    matte: Picture | None
    tone: tuple[bool, float, float, float]
    references: tuple[Picture, ...]
    response: Response
    placement: Placement

    @classmethod
    def of(cls, showing: Showing, settings: Settings) -> InkKey:
        tone = settings.invert, settings.black_point, settings.white_point, settings.gamma
        references = tuple(reference.picture for reference in showing.references)
        return cls(
            showing.picture,
            showing.matte,
            tone,
            references,
            Response.of(settings),
            showing.placement,
        )

    @property
    def subject(self) -> tuple[object, ...]:
        """What is shown, and where, in whatever tone."""
        return self.picture, self.matte, self.placement

    @classmethod
    def shown_in(cls, inputs: FrameInput) -> InkKey:
        return cls.of(inputs.showing.current, inputs.settings)


class PictureCache:
    def __init__(self, first: FrameInput, memo: Memo) -> None:
        """The input of frame 0 sets the canvas, and the settings that can't be keyed."""
        self.memo, settings = memo, first.settings
        self._first, picture = settings, first.showing.current.picture
        self._opening = first.showing.current
        self.size = first.showing.canvas or self.size_of(picture)
        count = settings.count
        if settings.dot_diameter:
            count = min(round(math.prod(self.size) / self._locked_area(settings)), MAX_DOTS)
        self._cells = max(FEWEST_CELLS, CELLS_PER_DOT * count)
        self._printing = (
            (self.size, self._cells),
            (settings.inks, settings.palette, settings.paper, settings.ink_from),
            (settings.overprint, settings.interlock),
        )

    def size_of(self, picture: Picture) -> tuple[int, int]:
        return self.memo.made("size", 4, picture, lambda: self._pixels(picture).shape[1::-1])

    def with_count(self, settings: Settings) -> Settings:
        """Where the dots' size is locked, with the count that gives that size."""
        if bool(settings.dot_diameter) != bool(self._first.dot_diameter):
            raise StippleError("The dot diameter can't be keyed to or from 0, which unlocks it")
        if not settings.dot_diameter:
            return settings

        def make() -> Settings:
            count = self._locked_worth / self._locked_area(settings)
            _refuse_too_many(count)
            return replace(settings, count=max(round(count), 1))

        return self.memo.made("counted", 4, (settings, self._locked_worth, self.size), make)

    def worth(self, showing: Showing, settings: Settings) -> float:
        """The ink that the count stands for, in square pixels."""
        return self._locked_worth if settings.dot_diameter else self.most_ink(showing, settings)

    @cached_property
    def _locked_worth(self) -> float:
        """The same for every picture, so that their dots are of one size."""
        area = self._locked_area(self._first)
        ink = self.most_ink(self._opening, self._first) or math.prod(self.size) / 2
        return area * max(round(ink / area), FEWEST_LOCKED)

    def _locked_area(self, settings: Settings) -> float:
        return math.pi * (settings.dot_diameter / 200 * max(self.size)) ** 2

    def most_ink(self, showing: Showing, settings: Settings) -> float:
        """That a picture or a clip has, in square pixels.

        The first frame's tone counts too, so that keying the tone lighter takes dots away.
        """
        key, first = InkKey.of(showing, settings), InkKey.of(showing, self._first)
        first = first._replace(response=key.response)
        if not showing.references:
            return max(self.amount(key), self.amount(first))

        def most(frames: tuple[Showing, ...], key: InkKey, ink: Callable[[InkKey], float]) -> float:
            return max(
                ink(key._replace(picture=f.picture, matte=f.matte, placement=f.placement))
                for f in frames
            )

        def measured() -> float:
            frames = showing.references
            if most(frames, first, self.amount) < NEARLY_BLANK * math.prod(self.size):
                frames += showing.more_references
            exact = most(frames, first, self.amount)
            if key.tone == first.tone:
                return exact
            then, now = (most(frames, each, self._sampled_amount) for each in (first, key))
            return max(exact, exact * now / then if then else now)

        known = showing.references, showing.more_references, key[2:], first.tone, self._printing
        return self.memo.made("worth", 4, known, measured)

    def amount(self, key: InkKey) -> float:
        """Of all inks, in square pixels."""
        known = key, self._printing
        return self.memo.made("amount", 128, known, lambda: self._total(self._inks(key)))

    def targets(self, key: InkKey, dot_area: float) -> tuple[Target, ...]:
        """One for each ink."""

        def make() -> tuple[Target, ...]:
            if self._first.dot_diameter:
                _refuse_too_many(self.amount(key) / dot_area)
            inks, areas = self._shading(key)
            tones = [None] * len(inks) if areas is inks else areas
            pairs = zip(inks, tones, strict=True)
            densities = (Density(ink, self.size, dot_area, tone) for ink, tone in pairs)
            return tuple(Target(d, self._first, ink) for ink, d in enumerate(densities))

        return self.memo.made("targets", 2, self.targets_key(key, dot_area), make)

    def joint(self, key: InkKey, dot_area: float) -> Target:
        """All inks as one."""

        def make() -> Target:
            density = Density(self._inks(key).sum(axis=0), self.size, dot_area)
            return Target(density, self._first, ALL_INKS)

        return self.memo.made("joint", 2, self.targets_key(key, dot_area), make)

    def targets_key(self, key: InkKey, dot_area: float) -> tuple[object, ...]:
        return key, dot_area, self._printing, *(getattr(self._first, name) for name in READ)

    def colors(self, key: InkKey, dot_area: float) -> Colors:
        spacing = 2 ** (round(math.log2(dot_area)) / 2 + 0.5)  # in steps, for a keyed count
        picture = key.picture
        known = picture, self.size, spacing, key.placement
        return self.memo.made("colors", 2, known, lambda: Colors(self._pixels(picture), *known[1:]))

    def contours(self, key: InkKey) -> Contours:
        count = self._first.count
        known = key, self._printing, count
        return self.memo.made(
            "contours", 3, known, lambda: Contours.of(self._shading(key).area, self.size, count)
        )

    def exactness(self, key: InkKey) -> float:
        """As `Dots` has it. Dots that fill a shape cover it, and need no deeper colours."""
        exactness, source = key.response.exactness, self._first.ink_from
        if exactness and source == "auto":
            source = self._ink_from(key)
        return (-exactness if key.tone[0] else exactness) if source == "tone" else 0.0

    def mask(self, picture: Picture) -> Floats:
        def make() -> Floats:
            pixels = self._pixels(picture)
            return brightness(pixels, math.ceil(math.sqrt(pixels[..., 0].size / MASK_CELLS)))

        return self.memo.made("mask", 4, picture, make)

    def thumbnail(self, key: InkKey, shape: tuple[int, int] = THUMBNAIL) -> Floats:
        return np.array([resized(ink, shape, TENT) for ink in self._shading(key).area])

    def _total(self, inks: Floats) -> float:
        return sum(float(np.mean(ink)) for ink in inks) * (self.size[0] * self.size[1])

    def _sampled_amount(self, key: InkKey) -> float:
        """Rough, but a keyed tone then needn't decode the reference frames again."""

        def sample(picture: Picture) -> Pixels:
            def make() -> Pixels:
                pixels = self._pixels(picture)
                stride = max(math.isqrt(pixels[..., 0].size) // SAMPLE_SIDE, 1)
                return pixels[::stride, ::stride].copy()

            return self.memo.made("sample", 80, picture, make)

        return self._total(shaded(self._make_inks(key, sample), key.response).density)

    def _inks(self, key: InkKey) -> Floats:
        return self._shading(key).density

    def _shading(self, key: InkKey) -> Shading:
        def make() -> Shading:
            return shaded(self._make_inks(key, self._pixels), key.response)

        return self.memo.made("inks", 3, (key, self._printing), make)

    def _make_inks(self, key: InkKey, pixels_of: Callable[[Picture], Pixels]) -> Floats:
        pixels, ink_from = pixels_of(key.picture), self._first.ink_from
        if ink_from == "auto":
            ink_from = self._ink_from(key) if pixels.shape[2] % 2 == 0 else "tone"
        settings = _toned(self._first, key.tone, ink_from)
        height, width, _ = pixels.shape
        zoom = key.placement.zoom((width, height), self.size)
        cells = self.size[0] * self.size[1] / zoom**2
        shrink = max(int(math.sqrt(cells / self._cells)), 1)
        if settings.inks == "single":
            inks = ink_of(pixels, settings, shrink, key.response.exactness)[None]
        else:
            inks = separate(pixels, settings, shrink)
        if key.matte:
            matte, shape = brightness(pixels_of(key.matte), shrink), inks.shape[1:]
            inks *= matte if matte.shape == shape else resized(matte, (shape[0], shape[1]), TENT)
        return on_canvas(inks, (width, height), key.placement, self.size, self._cells)

    def _ink_from(self, key: InkKey) -> str:
        """Footage is read one way throughout, or a fade to white would turn into a silhouette."""
        invert = key.tone[0]

        def mode(picture: Picture) -> str:
            def make() -> str:
                return ink_mode(self._pixels(picture), Settings(invert=invert))

            return self.memo.made("mode", 64, (picture, invert), make)

        modes = set(map(mode, key.references)) - {"either"} or {mode(key.picture)}
        return "alpha" if modes == {"alpha"} else "tone"

    def _pixels(self, picture: Picture) -> Pixels:
        return self.memo.made("pixels", 3, picture, picture.load)


@lru_cache(4)
def _toned(settings: Settings, tone: tuple[Any, ...], ink_from: str) -> Settings:
    return replace(settings, ink_from=ink_from, **dict(zip(TONE, tone, strict=True)))


def _refuse_too_many(dots: float) -> None:
    if dots > MAX_DOTS:
        raise StippleError(
            f"That dot diameter needs {dots:,.0f} dots; the limit is {MAX_DOTS:,}. Raise it"
        )
