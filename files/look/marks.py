"""Dots and a look, as flat marks in the picture's pixels. In Blender the nodes do this."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...solver.model import history
from ...solver.model.dots import Dots, Floats
from ...solver.model.errors import StippleError
from ...solver.model.inks import BLACK, LUMINANCE, WHITE, is_dark
from ...solver.model.response import in_picture_colors
from ...solver.model.spec import Color
from ...solver.model.srgb import to_display, to_linear
from . import formulas
from .options import AUTO, Look, look_of

FLIP = np.array([1, -1], np.float32)  # the formulas have y up


def marks_of(dots: Dots, keywords: Any) -> Marks:
    return Marks(dots, look_of(dict(dots.look), keywords))


@dataclass(frozen=True, eq=False)
class Marks:
    """Each mark is one of a few `outlines`, multiplied by its `axes` and moved to its centre."""

    dots: Dots
    look: Look

    @property
    def paper(self) -> Color:
        paper = self.look.paper
        return self.dots.paper if paper is None or paper is AUTO else paper

    @property
    def ink(self) -> Color | None:
        """The one colour of all the marks, or None if each has its own."""
        if self.dots.inks or self.look.color_by != "ink":
            return None
        if self.look.color is AUTO:
            return WHITE if is_dark(self.paper) else BLACK
        return self.look.color

    @cached_property
    def colors(self) -> Floats:
        """N x 3, display-encoded."""
        look = self.look
        if look.color_by != "ink":
            share = formulas.ramp_share(self.measures, look.ramp_from, look.ramp_to)
            stops = to_linear([look.ramp_start, look.ramp_middle, look.ramp_end])
            light = np.column_stack([np.interp(share, (0, 0.5, 1), part) for part in stops.T])
            return to_display(light).astype(np.float32)
        if self.ink is None:
            return self._deepened[0] if self._deepened else self.dots.color[:, :3]
        return np.broadcast_to(np.array(self.ink, np.float32), (len(self.dots), 3))

    @property
    def opacity(self) -> Floats | None:
        return self.dots.opacity

    @property
    def order(self) -> Any:
        """Of painting: ink by ink, or from the back."""
        dots = self.dots
        return np.argsort(dots.ink.astype(np.uint8) if dots.z is None else dots.z, kind="stable")

    @property
    def are_discs(self) -> bool:
        look = self.look
        blots = look.uneven_outline and look.shape in ("auto", "discs")
        return not (blots or look.shape in ("dashes", "object"))

    @cached_property
    def sized(self) -> Floats:
        """The radii, before a trail takes its share of the ink."""
        look = self.look
        luminance = self._luminance if look.contrast else 0.0
        chance = self._chances[2] if look.uneven_size else 0.0
        factor = formulas.size_factor(
            look.dot_size, look.contrast, luminance, look.uneven_size, chance
        )
        factor = factor * self._deepened[1] if self._deepened else factor
        return self.dots.radius * np.asarray(factor, np.float32)

    @cached_property
    def _deepened(self) -> tuple[Floats, Floats] | None:
        """The picture's colours and the factors on the radii, for exact tone."""
        if self.ink is not None or self.look.color_by != "ink" or not self.dots.exactness:
            return None
        light = to_linear(self.dots.color[:, :3]).T
        deeper, factor = in_picture_colors(list(light), self.dots.exactness)
        return to_display(np.transpose(deeper).clip(0, 1)).astype(np.float32), factor

    @cached_property
    def radii(self) -> Floats:
        if self.paths is None:
            return self.sized
        look, radius = self.look, np.maximum(self.sized, 1e-9)
        path, gap = self._travelled[:, -1] / radius, self._nearest[1] / radius
        width = formulas.trail_width(path, gap, look.trail_taper, look.trail_weight)
        return (self.sized * width).astype(np.float32)

    @cached_property
    def centres(self) -> Floats:
        dots, look = self.dots, self.look
        shift: Any = 0
        if look.uneven_place:
            aside = formulas.aside(look.uneven_place, *self._chances[:2])
            shift = shift + np.column_stack(aside) * self.sized[:, None]
        if look.misregister and dots.inks:
            slip = formulas.out_of_register(look.misregister, dots.ink)
            shift = shift + np.column_stack(slip) * max(dots.size)
        return (
            dots.position + (shift * FLIP).astype(np.float32) if np.ndim(shift) else dots.position
        )

    @cached_property
    def outlines(self) -> Floats:
        """Outlines x corners x 2."""
        look = self.look
        if look.shape == "object":
            return _object_outline(look)[None]
        blots = np.arange(formulas.BLOTS if look.uneven_outline else 1)[:, None]
        length = look.dash_length if look.shape == "dashes" else 1
        corners = formulas.outline(np.arange(formulas.SIDES), blots, look.uneven_outline, length)
        return (np.stack(corners, axis=-1) * FLIP).astype(np.float32)

    @cached_property
    def which(self) -> Any:
        """Each mark's outline."""
        if len(self.outlines) == 1:
            return np.zeros(len(self.dots), np.intp)
        return formulas.blot_of(self._chances[1]).astype(np.intp)

    @cached_property
    def axes(self) -> Floats:
        """N x 2 x 2: where the outline's x and y point, and their lengths."""
        along = self._along()
        axes = np.stack([along, along[:, ::-1] * -FLIP], axis=1) * self.radii[:, None, None]
        if self.look.shape == "dashes" and len(along):
            offset, distance = self._nearest
            lined_up = formulas.alignment((offset * along).sum(axis=1), distance).mean()
            gap = distance / np.maximum(self.radii, 1e-9)
            squeeze = formulas.dash_squeeze(self.look.dash_length, gap, lined_up)
            gain = formulas.dash_gain(self.look.dash_length, gap, lined_up, squeeze)
            axes *= np.column_stack([squeeze, gain])[..., None]
        elif self.look.shape == "object" and self.look.keep_tone and len(along):
            length = np.ptp(self.outlines[0], axis=0).max()
            gap = self._nearest[1] / np.maximum(self.radii, 1e-9)
            axes *= formulas.object_growth(length, gap)[:, None, None]
        return axes.astype(np.float32)

    @cached_property
    def paths(self) -> Floats | None:
        """N x knots x 2, from each mark back along its trail."""
        trail, length = self.dots.trail, self.look.trail
        if not length:
            return None
        held = trail.lag + trail.step * (len(trail.knots) - 1) if trail else 0
        if trail is None or held < length - 1e-4:
            raise StippleError(
                f"These dots hold no trail of {length:g} s: give Simulation trail={length:g}"
            )
        points, since = [self.dots.position], 0.0
        for number, knot in enumerate(trail.knots):
            until = trail.lag + number * trail.step
            if since < length - 1e-4 or not number:
                share = np.float32(min((length - since) / (until - since), 1))
                points.append(points[-1] + share * (knot.position - points[-1]))
            since = until
        return np.stack(points, axis=1) + (self.centres - self.dots.position)[:, None]

    @cached_property
    def sides(self) -> Floats:
        """From each point of a path to the edge of its ribbon."""
        assert self.paths is not None
        steps = _unit(np.diff(self.paths, axis=1))
        padded = np.pad(steps, ((0, 0), (1, 1), (0, 0)))
        across = _unit(padded[:, 1:] + padded[:, :-1])[..., ::-1] * FLIP
        gone = self._travelled / np.maximum(self._travelled[:, -1:], 1e-9)
        return across * (self.radii[:, None] * (1 - self.look.trail_taper * gone))[..., None]

    @property
    def ribbons(self) -> Floats | None:
        """N x corners x 2."""
        if self.paths is None:
            return None
        edges = self.paths + self.sides, (self.paths - self.sides)[:, ::-1]
        return np.concatenate(edges, axis=1, dtype=np.float32)

    @cached_property
    def _travelled(self) -> Floats:
        assert self.paths is not None
        steps = np.linalg.norm(np.diff(self.paths, axis=1), axis=2)
        return np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))

    @cached_property
    def _chances(self) -> Floats:
        return history.chances(self.dots).T

    @cached_property
    def _nearest(self) -> tuple[Floats, Floats]:
        from .nearest import to_nearest

        offset = to_nearest(self.centres, self.dots.ink)
        return offset, np.maximum(np.hypot(*offset.T), 1e-9)

    @property
    def _luminance(self) -> Floats:
        return (to_linear(self.dots.color[:, :3]) * LUMINANCE).sum(axis=1)

    @property
    def measures(self) -> Any:
        """What the ramp goes by."""
        dots, by = self.dots, self.look.color_by
        side = dots.mesh_width or max(dots.size)
        if by == "speed":
            speed = np.hypot(np.linalg.norm(dots.velocity, axis=1), dots.depth_velocity)
            return speed / (formulas.RAMP_SPEED * side)
        if by == "depth":
            depth = dots.depth if dots.normal is None else _before_the_middle(dots.position[:, 1])
            return depth / (formulas.RAMP_DEPTH * side) + 0.5
        if by == "age":
            return history.ages(dots) / formulas.RAMP_AGE
        if by == "tone":
            return formulas.lightness(self._luminance)
        return formulas.color_chance(self._chances[0])

    def _along(self) -> Floats:
        dots, look = self.dots, self.look
        if look.shape not in ("dashes", "object"):
            angle = -formulas.spin_of(self._chances[2]) * bool(look.uneven_outline)
        elif look.turn_to == "motion":
            creep = formulas.CREEP * max(dots.size)
            angle = np.arctan2(dots.velocity[:, 1], dots.velocity[:, 0] + creep)
        elif look.turn_to == "rows" or (look.turn_to, look.shape) == ("auto", "dashes"):
            angle = np.arctan2(dots.direction[:, 1], dots.direction[:, 0])
        else:
            angle = np.zeros(len(dots))
        angle = angle - math.radians(look.angle) * (look.shape in ("dashes", "object"))
        return np.column_stack([np.cos(angle), np.sin(angle)])


def _before_the_middle(y: Floats) -> Floats:
    """A mesh is seen from the front."""
    return y.mean() - y if len(y) else y


def _unit(vectors: Any) -> Any:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _object_outline(look: Look) -> Floats:
    """All its polygons as one, turning the same way and joined by edges that cancel."""
    from .raster import covered_area

    try:
        several = np.ndim(look.object[0]) == 2
        polygons = [
            np.array(p, np.float32).reshape(len(p), 2)
            for p in (look.object if several else [look.object])
        ]
    except (TypeError, ValueError, LookupError) as error:
        raise StippleError('shape="object" needs object=, the corners of a polygon') from error
    loops = []
    for polygon in polygons:
        x, y = polygon.T
        turning = (x * np.roll(y, -1) - y * np.roll(x, -1)).sum()
        loop = polygon if turning > 0 else polygon[::-1]
        loops += [polygons[0][:1], loop, loop[:1]] if several else [loop]
    outline = np.concatenate(loops)
    area = covered_area(outline) if np.isfinite(outline).all() else 0
    if not area:
        raise StippleError("The object covers no area, seen from the front")
    return outline * np.float32(math.sqrt(math.pi / area) if look.keep_tone else 1)
