"""The first stage: the density that a frame wants, and how it differs from the last one's."""

from __future__ import annotations

import math
from statistics import fmean

from ..dynamics.gather import Level
from ..fields.frame import Frame
from ..fields.patterns import relief_at
from ..fields.picture_cache import InkKey
from ..model.errors import StippleError
from ..model.work import Work
from ..population import growth
from ..population.births_and_deaths import MOST_IDLE
from ..population.fade import dot_share, outgrown, parting_scale
from ..population.still import still
from ..sph.advection import runs_one_way
from . import on_mesh
from .motion_vectors import TrueMotion
from .state import Aim, State
from .tracking import Change, Tracking, change_of, true_change


def settled_state(frame: Frame) -> Work[State]:
    """The frame's picture as a still, with no past."""
    if on_mesh.model_of(frame):
        return (yield from on_mesh.settled_state(frame))
    showing, count = frame.inputs.showing.current, frame.settings.count
    key, (worth, peak) = InkKey.shown_in(frame.inputs), _worth(frame, 0.0)
    if not (showing.may_be_blank or frame.pictures.most_ink(showing, frame.settings)):
        raise StippleError(
            f"{showing.picture.name} is blank: it has no ink to make dots of. "
            "If that is a surprise, check Invert, the black and white points, and its position"
        )
    yield
    particles = yield from still(frame, key, worth / count)
    depth, counts = relief_at(frame, key, particles.position), (count,) * growth.FRAMES
    particles, hold = (
        particles.but(depth=depth, earlier_depth=depth),
        Level.steady(frame.settings.hold),
    )
    return State(particles, key, worth / count, counts, peak, hold=hold)


def retargeted(frame: Frame, before: State) -> Work[Aim]:
    if before.on_mesh:
        return (yield from on_mesh.retargeted(frame, before))
    pictures, count = frame.pictures, frame.settings.count
    key, (worth, peak) = InkKey.shown_in(frame.inputs), _worth(frame, before.peak_ink)
    fade, counts = dot_share(frame, before.shown, before.fade, worth), (*before.counts[1:], count)
    dot_area = worth / fmean(counts) * fade
    state = before.but(shown=key, dot_area=dot_area, counts=counts, peak_ink=peak, fade=fade)
    yield
    change = _change(frame, before, state)
    yield
    if change and _is_cut(frame, before, state, change):
        state = state.but(dot_area=worth / count * fade, counts=(count,) * len(counts))
        fresh = yield from still(frame, key, state.dot_area)
        targets = pictures.targets(key, state.dot_area)
        state = state.but(tracking=Tracking.of(targets, count))
        # Dots that live through a cut keep their size on it.
        old, ratio = state.particles, before.dot_area / state.dot_area
        state = state.but(particles=old.but(mass=old.mass * ratio))
        return Aim(state, targets, cut_to=fresh.by_ink())
    state = state.but(tracking=change.tracking.cooled()) if change else state
    parting = parting_scale(frame, fade, worth) if change else 1.0
    targets = pictures.targets(key, dot_area)
    return Aim(state, targets, change, recount=count / before.counts[-1], parting=parting)


def _worth(frame: Frame, peak: float) -> tuple[float, float]:
    """The ink that the count stands for, and the most that footage has needed so far."""
    pictures = frame.pictures
    amount = pictures.amount(InkKey.shown_in(frame.inputs))
    references = pictures.worth(frame.inputs.showing.current, frame.settings)
    worth, peak = outgrown(0 if frame.settings.dot_diameter else amount, references, peak)
    return worth or math.prod(frame.size) / 2, peak


def _change(frame: Frame, before: State, now: State) -> Change | None:
    tracking, count = before.tracking, frame.settings.count
    true = TrueMotion.of(frame)
    is_new = true or (now.shown, now.dot_area) != (before.shown, before.dot_area)
    busy = tracking and (
        tracking.hot.any() or (tracking.idle < MOST_IDLE and before.particles.growth.any())
    )
    if not (is_new or busy or _is_windy(frame, now)):
        return None
    tracking = tracking or Tracking.of(frame.pictures.targets(before.shown, before.dot_area), count)
    if not is_new:
        return Change(tracking)
    targets = frame.pictures.targets(now.shown, now.dot_area)
    if true:
        return true_change(tracking, targets, count, now.dot_area != before.dot_area, true)
    may_move = now.shown.subject != before.shown.subject
    return change_of(tracking, targets, count, may_move, now.dot_area != before.dot_area)


def _is_windy(frame: Frame, state: State) -> bool:
    targets = () if state.unheld else frame.pictures.targets(state.shown, state.dot_area)
    return any(runs_one_way(target, frame.inputs) for target in targets)


def _is_cut(frame: Frame, before: State, now: State, change: Change) -> bool:
    """Another picture, or its negative. Tone and count never cut, however fast they are keyed."""
    pictures, old, new = frame.pictures, before.shown, now.shown
    if old.tone[0] != new.tone[0]:
        return True
    if old.subject == new.subject:
        return not pictures.amount(old) and now.fade < 1
    if not pictures.amount(new) or (not pictures.amount(old) and now.fade < 1):
        return True
    if not change.is_cut or (old.tone, old.response) == (new.tone, new.response):
        return change.is_cut
    count, in_old_tone = frame.settings.count, new._replace(tone=old.tone, response=old.response)
    earlier, later = (pictures.targets(key, now.dot_area) for key in (old, in_old_tone))
    return change_of(Tracking.of(earlier, count), later, count, True, True).is_cut
