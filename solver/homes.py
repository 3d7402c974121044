"""All inks' homes at a frame: which picture they show, and how they get there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from .adaptive import Attention
from .buds import FRAMES
from .cue import Cue
from .fade import dot_share, parting_scale
from .follow import Change, Memory, change_of, is_cut
from .jit import f32
from .layer import Layer, flowed, resized, still, wind_of
from .library import Library, Print
from .loop import WINDOW, homecoming
from .masks import mask_share
from .morph import Passage
from .relax import Carry, Work
from .rows import scaled
from .stream import carry_for, streamed
from .swarm import Swarm
from .target import Target

CueAt = Callable[[int], Cue]

IDS = 2**31
REFIT_EVERY = FRAMES // 2  # frames; one change still shows while the next begins
REFIT_TAKES = FRAMES + REFIT_EVERY  # frames, at most, for a dot to change by one size


@dataclass(frozen=True, eq=False)
class Stipple:
    layers: tuple[Layer, ...]
    shown: Print  # during a morph, the picture being left
    dot_area: float
    phase: float = 0.0  # of the flow's evolution, in cycles
    heading: tuple[Print, float] | None = None  # a morph's picture and its dot area
    faded: float = 1.0  # the dot area, over what it would be but for a fade


def first_stipple(library: Library, cue: Cue) -> Work[Stipple]:
    library.check_not_blank(cue, cue.showing.picture)
    shown, dot_area = _wanted(library, cue)
    targets, layers = library.targets(shown, dot_area), []
    share = IDS // len(targets) - 1
    for target in targets:
        ids = range(target.ink * share, (target.ink + 1) * share)
        swarm = yield from still(target, library.attention(cue), ids.start)
        layers.append(
            Layer(swarm, ids).holding(swarm, first=swarm if cue.settings.loop_frames else None)
        )
    return Stipple(tuple(layers), shown, dot_area)


def next_stipple(library: Library, stipple: Stipple, frame: int, cue_at: CueAt) -> Work[Stipple]:
    cue = cue_at(frame)
    aged = (layer.but(buds=layer.buds.aged()) if layer.buds else layer for layer in stipple.layers)
    stipple = replace(stipple, layers=tuple(aged))
    if cue.showing.destination:
        return (yield from _morphed(library, stipple, cue))
    if stipple.heading:  # the morph's last frames were skipped
        stipple = _arrived(stipple)
    shown, dot_area = _wanted(library, cue)
    phase = _phase(stipple.phase, frame, cue)
    if not dot_area:  # the tone was keyed from blank to blank
        return stipple
    faded = dot_share(library, stipple.shown, stipple.faded, cue_at, frame)
    dot_area *= faded
    changes = _changes(library, stipple, cue, shown, dot_area)
    targets, layers = library.targets(shown, dot_area), []
    fades_in = faded < 1 and not library.amount(stipple.shown)
    cut = bool(changes) and (
        fades_in or not library.amount(shown) or is_cut(changes, cue.settings.count)
    )
    left = _frames_to_seam(library, stipple, frame, cue_at)
    inside = partial(mask_share, library, cue, "flow")
    dots = sum(target.density.dots for target in targets)
    for layer, target in zip(stipple.layers, targets, strict=True):
        if cut:
            swarm = yield from still(target, library.attention(cue), layer.ids.start)
            layer = layer.holding(
                swarm, heat=0.0, buds=None, memory=Memory.of(target, cue.settings.count)
            )
        elif left is not None:
            layer = yield from _homeward(library, layer, target, frame, left, cue_at)
        else:
            change = changes[target.ink] if changes else None
            carry = carry_for(target, cue, phase, once=bool(change and change.is_new))
            if cue.settings.levels and cue.settings.hold:
                layer = _refitted(library, layer, target, frame, cue_at, bool(change), carry)
            layer = flowed(layer, target, cue, frame, carry, change, inside, dots)
        layers.append(layer)
    if changes and (scale := parting_scale(library, faded, cue_at, frame)) < 1:
        layers = [la.but(swarm=la.swarm.but(mass=la.swarm.mass * f32(scale))) for la in layers]
    return Stipple(tuple(layers), shown, dot_area, phase, faded=faded)


def _refitted(
    library: Library,
    layer: Layer,
    target: Target,
    frame: int,
    cue_at: CueAt,
    changed: bool,
    carry: Carry | None,
) -> Layer:
    """Dots split and merge only while something moves, so that a still picture stays still."""
    cue = cue_at(frame)
    attention = library.attention(cue)
    moved = (
        changed
        or cue.settings.flow_speed
        or attention.key() != Attention(cue_at(frame - 1), None).key()
    )
    # A dot changes one size at a time, so it may need this long to reach its own.
    left = REFIT_TAKES * cue.settings.levels if moved else layer.refitting - 1
    if left < 0:
        return layer
    turn = frame % cue.settings.loop_frames if cue.settings.loop_frames else frame
    if turn % REFIT_EVERY:
        return layer.but(refitting=left)
    now, ahead = layer.swarm.position, None
    if carry:  # else dots would be swept into fine detail sooner than they can split
        ahead = now + scaled(carry.way_at(now), REFIT_TAKES * mask_share(library, cue, "flow", now))
    layer, change = resized(layer, layer.swarm, target.shape, attention, turn, ahead)
    return layer.but(heat=1.0 if change else layer.heat, refitting=left)


def _wanted(library: Library, cue: Cue) -> tuple[Print, float]:
    return Print.shown_in(cue), library.dot_area(cue, cue.showing.picture)


def _phase(before: float, frame: int, cue: Cue) -> float:
    settings = cue.settings
    if not (loop := settings.loop_frames):
        return before + settings.flow_evolution / cue.fps
    cycles = max(round(settings.flow_evolution * loop / cue.fps), settings.flow_evolution > 0)
    return cycles * (frame % loop) / loop


def _changes(
    library: Library, stipple: Stipple, cue: Cue, shown: Print, dot_area: float
) -> list[Change]:
    """Empty while there is nothing to follow."""
    count = cue.settings.count
    is_new = (shown, dot_area) != (stipple.shown, stipple.dot_area)
    busy = any(
        layer.memory and (layer.memory.hot.any() or layer.swarm.growth.any())
        for layer in stipple.layers
    )
    if not (is_new or busy or any(wind_of(cue, library.size[0]))):
        return []
    memories = [
        layer.memory or Memory.of(library.targets(stipple.shown, stipple.dot_area)[ink], count)
        for ink, layer in enumerate(stipple.layers)
    ]
    if not is_new:
        return [Change(memory) for memory in memories]
    pairs = zip(memories, library.targets(shown, dot_area), strict=True)
    return [
        change_of(memory, target, count, stipple.dot_area / dot_area) for memory, target in pairs
    ]


def _morphed(library: Library, stipple: Stipple, cue: Cue) -> Work[Stipple]:
    destination = cue.showing.destination
    assert destination
    if stipple.heading and stipple.heading[0].picture != destination:
        stipple = _arrived(stipple)
    targets = library.targets(stipple.shown, stipple.dot_area)
    if not stipple.heading:
        # A blank picture is a way to bring dots in or take them away.
        heading = (
            Print.of(destination, None, cue.settings),
            library.dot_area(cue, destination) or stipple.dot_area,
        )
        layers = []
        for layer, left, target in zip(
            stipple.layers, targets, library.targets(*heading), strict=True
        ):
            goal = yield from still(target, library.attention(cue), 0)
            passage = Passage.between(layer.swarm, goal, left, layer.ids.start)
            layers.append(
                layer.holding(
                    passage.start, passage=passage, heat=0.0, memory=None, homecoming=None
                )
            )
        stipple = replace(stipple, layers=tuple(layers), heading=heading)
    if cue.showing.progress >= 1:
        return _arrived(stipple)
    layers = []
    for layer, target in zip(stipple.layers, targets, strict=True):
        assert layer.passage
        swarm, passage = layer.passage.advanced(cue.showing.progress, cue.settings, target)
        layers.append(layer.but(swarm=swarm, passage=passage))
    return replace(stipple, layers=tuple(layers))


def _arrived(stipple: Stipple) -> Stipple:
    assert stipple.heading
    layers = (
        layer.but(swarm=layer.passage.goal.without_massless(), passage=None)
        for layer in stipple.layers
        if layer.passage
    )
    return Stipple(tuple(layers), *stipple.heading, stipple.phase)


def _frames_to_seam(library: Library, stipple: Stipple, frame: int, cue_at: CueAt) -> int | None:
    """None unless a loop is closing, on frame 0's picture and with nothing more to change."""
    first = cue_at(0)
    if not (loop := first.settings.loop_frames):
        return None
    left = -frame % loop
    if any(layer.homecoming for layer in stipple.layers):
        return left
    if left >= min(WINDOW, max(loop // 2, 1)):
        return None

    def look(cue: Cue) -> tuple[object, ...]:
        return Print.shown_in(cue), cue.showing.destination, cue.settings.count

    steady = all(look(cue_at(f)) == look(first) for f in range(frame, frame + left + 1))
    return left if steady and (stipple.shown, stipple.dot_area) == _wanted(library, first) else None


def _homeward(
    library: Library, layer: Layer, target: Target, frame: int, left: int, cue_at: CueAt
) -> Work[Layer]:
    assert layer.first is not None

    def back(swarm: Swarm, before_seam: int) -> Swarm:
        step = frame + left - before_seam
        cue = cue_at(step)
        carry = carry_for(target, cue, _phase(0, step, cue)) if len(swarm) else None
        reverse = carry._replace(travel=-carry.travel) if carry else None
        return streamed(
            swarm, target, cue, reverse, 0.0, mask_share(library, cue, "flow", swarm.position)
        )[0]

    coming = layer.homecoming
    if not coming:
        swarm, coming = yield from homecoming(
            layer.swarm, layer.first, left + 1, back, layer.ids.start
        )
        layer = layer.holding(swarm)
    cue = cue_at(frame)
    stirred = cue.settings.method == "even" and cue.settings.flow_speed > 0
    mobility = stirred * mask_share(library, cue, "flow", layer.swarm.position)
    swarm = coming.advanced(layer.swarm, left, target, mobility)
    return layer.but(swarm=swarm, homecoming=coming if left else None, heat=0.0, memory=None)
