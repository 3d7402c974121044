"""Example scenes. Each is a recipe from the guide, and uses only what the panels offer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bmesh
import bpy
from bpy.types import Object, Scene

from ..data import morph_keys, text_layout
from . import example_pictures as pictures
from .cinema import add_camera_move, add_glow
from .create import key_linearly, new_stipple
from .glass import pour
from .moves import blow_away, gather_in, new_collection, new_field, new_object
from .stage import set_stage
from .title import keep_dots_apart, lay_out_texts

BEAT_FRAMES = 24


@dataclass(frozen=True)
class Example:
    title: str
    help: str
    frames: int
    build: Callable[[Scene], Object]
    finish: Callable[[Object, Scene], None] = lambda obj, scene: None  # once the stage is set


def build_example(name: str) -> Scene:
    shot = EXAMPLES[name]
    scene = bpy.data.scenes.new(shot.title)
    scene.frame_end, scene.render.fps = shot.frames, 24
    obj = shot.build(scene)
    scene.collection.objects.link(obj)
    set_stage(obj, scene)
    shot.finish(obj, scene)
    scene.render.use_lock_interface = True
    layer = scene.view_layers[0]
    layer.objects.active = obj
    obj.select_set(True, view_layer=layer)
    return scene


def _title(scene: Scene) -> Object:
    texts = [_text(scene, word) for word in ("DESIGN", "OF", "TOMORROW")]
    obj = new_stipple(scene, texts[0], count=5000, invert=True)
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        lay_out_texts(obj, scene, texts, bpy.context.evaluated_depsgraph_get())
    keep_dots_apart(obj, scene)
    for slot in morph_keys.filled_slots(obj):
        text_layout.adopt(slot, hide=True)
    gather_in(obj, scene)
    blow_away(obj, scene)
    return obj


def _film(obj: Object, scene: Scene) -> None:
    add_camera_move(obj, scene)
    add_glow(scene)


def _text(scene: Scene, word: str) -> Any:
    text = new_object(scene.collection, word.title(), bpy.data.curves.new(word.title(), "FONT"))
    text.data.body, text.data.offset, text.data.space_character = word, 0.025, 1.08
    text.data.align_x = text.data.align_y = "CENTER"
    return text


def _reveal(scene: Scene) -> Object:
    text = _text(scene, "FLOW")
    text.hide_viewport = text.hide_render = True
    obj = new_stipple(scene, text, count=6000)
    obj.flowing_stipple.text_margin = 0.3
    keep_dots_apart(obj, scene)
    gather_in(obj, scene)
    key_linearly(obj, "flowing_stipple.flow_speed", {30: 0.04, 48: 0})
    scene.frame_current = 72
    blow_away(obj, scene)
    scene.frame_current = 1
    return obj


def _stir(scene: Scene) -> Object:
    obj = new_stipple(scene, pictures.as_image("Dunes", pictures.dunes()), flow_contour=0.7)
    props = obj.flowing_stipple
    props.forces, props.obstacles = (
        new_collection(scene, "Forces"),
        new_collection(scene, "Obstacles"),
    )
    spoon = new_object(props.obstacles, "Spoon")
    spoon.empty_display_type, spoon.empty_display_size = "SPHERE", 0.12
    key_linearly(spoon, "location", {1: (-1.15, -0.25, 0), 52: (1.3, 0.05, 0)})
    vortex = new_field(scene, props.forces, "VORTEX")
    vortex.field.falloff_power = 10
    key_linearly(vortex, "field.strength", {44: 0, 54: 95, 64: 95, 70: 0})
    return obj


def _pour(scene: Scene) -> Object:
    texts = [_text(scene, word) for word in ("POUR", "MORE")]
    for text in texts:
        text.hide_viewport = text.hide_render = True
    obj = new_stipple(scene, texts[0], count=2500, gather_time=1.2)
    pour(obj, scene)
    target = obj.flowing_stipple.morph.add()
    target.in_place, target.text, target.frame = False, texts[1], 96
    obj.flowing_stipple.morph_hold = 72
    key_linearly(obj, "flowing_stipple.hold", {108: 0, 144: 1})
    return obj


def _beat(scene: Scene) -> Object:
    obj = new_stipple(
        scene, pictures.as_image("Rings", pictures.rings()), gather_time=0.35, count=10_000
    )
    spikes: dict[int, float] = {}
    for beat in range(6, scene.frame_end, BEAT_FRAMES):
        spikes |= {beat - 1: 0.0, beat + 1: 0.12, beat + 4: 0.0}
    key_linearly(obj, "flowing_stipple.burst", spikes)
    return obj


def _morph(scene: Scene) -> Object:
    ball = pictures.as_image("Ball", pictures.ball())
    obj = new_stipple(scene, ball, count=12_000, morph_hold=12, morph_stagger=0.3, morph_swirl=0.06)
    for frame, draw in ((48, pictures.flower), (96, pictures.planet)):
        target = obj.flowing_stipple.morph.add()
        target.frame, target.image = frame, pictures.as_image(draw.__name__.title(), draw())
    return obj


def _loop(scene: Scene) -> Object:
    planet = pictures.as_image("Planet", pictures.planet())
    return new_stipple(scene, planet, loop_frames=scene.frame_end)


def _on_mesh(scene: Scene) -> Object:
    mesh, shape = bpy.data.meshes.new("Suzanne"), bmesh.new()
    bmesh.ops.create_monkey(shape)
    shape.to_mesh(mesh)
    model = new_object(scene.collection, "Suzanne", mesh)
    model.modifiers.new("Subdivision", "SUBSURF").levels = 2
    key_linearly(model, "rotation_euler", {1: (0, 0, -0.3), 96: (0, 0, 0.8)})
    sun = new_object(scene.collection, "Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 3, (1.0, -0.3, -0.55)
    obj = new_stipple(scene, model, on_surface=True, count=24_000, flow_speed=0.02)
    obj.flowing_stipple.density = "LIGHT"
    keep_dots_apart(obj, scene)
    key_linearly(obj, "flowing_stipple.burst", {63: 0, 66: 0.12, 70: 0})
    return obj


EXAMPLES = {
    "TITLE": Example(
        "Title", "Three words gather, morph and blow away, in depth", 120, _title, _film
    ),
    "REVEAL": Example(
        "Logo Reveal", "Dust gathers into a logo, holds, and blows away", 120, _reveal
    ),
    "STIR": Example("Stir It", "An obstacle and a vortex leave wakes that heal", 96, _stir),
    "POUR": Example("Pour", "A word falls into a glass, and rises as another", 156, _pour),
    "BEAT": Example("Beat", "The picture bursts on each beat and re-forms", 96, _beat),
    "MORPH": Example("Morph", "The same dots travel through three pictures", 108, _morph),
    "ON_MESH": Example("On a Mesh", "A lamp shades a turning head in dots", 96, _on_mesh),
    "LOOP": Example("Loop", "Flow that repeats without a seam", 96, _loop),
}
