"""A stipple's whole style as a preset's text, and its transparent background."""

from __future__ import annotations

import math
from contextlib import suppress

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Object, Scene

from ...files.look import presets
from ...files.look.options import OPTIONS
from ...solver.model.errors import StippleError
from ...solver.model.inputs.on_mesh import APPLY
from ...solver.model.inputs.relevance import DEFAULTS
from ...solver.model.settings import SPECS
from ..output.dot_nodes import dots_group
from ..output.inks import paper_materials, paper_of
from ..output.look import display_color, read_look, update_nodes, write_look
from ..output.nodes import ROLE, get_input, modifier_with, set_input
from .clock import Clock
from .dot_size import usual_size
from .stipple import fixed_settings, is_stipple, keyable_settings, write_settings
from .text_layout import is_text


def style_of(obj: Object) -> str:
    settings = fixed_settings(obj) | keyable_settings(obj)
    settings = {name: settings[name] for name in presets.STYLE_SETTINGS}
    settings = {n: value for n, value in settings.items() if value != getattr(DEFAULTS, n)}
    look = read_look(obj)
    if obj.flowing_stipple.inks != "palette":
        settings = {n: value for n, value in settings.items() if n not in presets.OF_A_PALETTE}
    if obj.flowing_stipple.inks == "single":
        sheets = paper_materials(obj)
        ink = sheets and sheets[0].node_tree.nodes["Ink"]
        look["paper"] = display_color(ink.inputs[0].default_value) if ink else paper_of(obj)
    return presets.as_text(settings, look)


def apply_style(obj: Object, text: str, scene: Scene) -> None:
    """What the preset leaves out goes back to its default."""
    if not is_stipple(obj):
        raise StippleError(f"{obj.name} is not a stipple")
    settings, look = presets.parsed(text)
    props, usual = obj.flowing_stipple, {n: SPECS[n].default for n in presets.STYLE_SETTINGS}
    if props.model:
        settings = {name: value for name, value in settings.items() if name in APPLY}
    elif is_text(props):  # a count that suits a photograph would fill its letters in
        settings["count"] = props.count
    update_nodes(obj)
    write_settings(obj, usual | settings)
    write_look(obj, {"dot_size": usual_size(props)} | look)
    start_with_trails(obj, scene)


def copy_style(source: Object, obj: Object, scene: Scene) -> None:
    apply_style(obj, style_of(source), scene)
    theirs = modifier_with(source, dots_group)
    for name in ("Object", "Material") if theirs else ():
        set_input(modifier_with(obj, dots_group), name, get_input(theirs, name))


def expose_long(obj: Object, scene: Scene) -> None:
    modifier = update_nodes(obj)
    settings, look = presets.load("long-exposure")  # its flow and trails, without its colours
    write_settings(obj, {name: value for name, value in settings.items() if "flow" in name})
    set_input(modifier, OPTIONS["trail"].label, look["trail"])
    start_with_trails(obj, scene)


def start_with_trails(obj: Object, scene: Scene) -> None:
    """Enough pre-roll for the first frame to have a past. A loop has one already."""
    props = obj.flowing_stipple
    frames = math.ceil(read_look(obj).get("trail", 0) * Clock.of(obj, scene).fps - 1e-4)
    if frames > props.pre_roll and not props.loop_frames and props.start == "picture":
        props.pre_roll = frames


def is_transparent(scene: Scene) -> bool:
    return scene.render.film_transparent and all(paper.hide_render for paper in _papers_in(scene))


def set_transparent(scene: Scene, clear: bool) -> None:
    scene.render.film_transparent = clear
    for paper in _papers_in(scene):
        paper.hide_render = clear
    if not clear:
        return
    for obj in filter(is_stipple, scene.objects):
        if obj.flowing_stipple.inks != "single" and modifier_with(obj, dots_group):
            update_nodes(obj)  # older ones lay no white under inks that filter
    with suppress(TypeError):  # the file format has no alpha, as the panel then says
        scene.render.image_settings.color_mode = "RGBA"


def _papers_in(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if obj.get(ROLE) == "Paper"]


def register() -> None:
    """Neither property stores anything of its own."""
    Object.flowing_stipple_preset = StringProperty(
        name="Preset",
        description="A stipple's look, and the settings that style its picture, as JSON",
        options={"HIDDEN"},
        get=lambda obj: style_of(obj) if is_stipple(obj) else "",
        set=lambda obj, text: apply_style(obj, text, bpy.context.scene),
    )
    Scene.flowing_stipple_transparent = BoolProperty(
        name="Transparent Background",
        description="Render the ink without its paper, with alpha",
        options=set(),
        get=is_transparent,
        set=set_transparent,
    )


def unregister() -> None:
    del Object.flowing_stipple_preset, Scene.flowing_stipple_transparent
