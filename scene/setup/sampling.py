"""Render settings for flat ink, which no light touches: only its edges need samples."""

from __future__ import annotations

from typing import Any

from bpy.types import Object, Scene

from ..data.stipple import is_stipple
from ..output.dot_nodes import dots_group
from ..output.materials import is_as_built
from ..output.nodes import get_input, modifier_with

# Each with its name in the interface. Bounces cost nothing, since flat ink reflects no ray.
CYCLES = {
    "samples": ("Max Samples", 64),
    "adaptive_min_samples": ("Min Samples", 8),
    "adaptive_threshold": ("Noise Threshold", 0.03),
    "min_transparent_bounces": ("Min Transparent Bounces", 16),  # or rays stop by chance
    "use_denoising": ("Denoise", False),
}
EEVEE = {"use_shadows": ("Shadows", False)}
INK_LAYERS = 64  # that a ray may pass, of inks that filter or fade
UNLIT_NODES = (
    "EMISSION", "BSDF_TRANSPARENT", "MIX_SHADER", "OUTPUT_MATERIAL", "RGB", "TEX_IMAGE", "MATH",
    "LAYER_WEIGHT", "FRAME", "REROUTE",
)  # fmt: skip
UNSEEN = ("CAMERA", "LIGHT", "EMPTY", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE")


def sample_for_flat_ink(scene: Scene) -> str:
    """Changes only what is still at Blender's default, and says what it did."""
    cycles = getattr(scene, "cycles", None)
    if cycles and cycles.transparent_max_bounces < INK_LAYERS:
        cycles.transparent_max_bounces = INK_LAYERS
    if lit := next((obj for obj in scene.objects if _needs_light(obj)), None):
        return f"Left the render's sampling alone, since {lit.name} may need light"
    changes = {"Cycles": cycles and _changed(cycles, CYCLES), "Eevee": _changed(scene.eevee, EEVEE)}
    told = [f"{engine}: {', '.join(words)}" for engine, words in changes.items() if words]
    return f"Set for flat ink. {'. '.join(told)}" if told else ""


def _changed(settings: Any, wanted: dict[str, tuple[str, Any]]) -> list[str]:
    words = []
    for name, (label, value) in wanted.items():
        if getattr(settings, name) == settings.bl_rna.properties[name].default:
            setattr(settings, name, value)
            words.append(f"{label} {'off' if value is False else value}")
    return words


def _needs_light(obj: Object) -> bool:
    if obj.hide_render or _is_a_bare_line(obj):
        return False
    if not is_stipple(obj):
        return not (obj.type in UNSEEN or _is_flat(obj)) or obj.instance_type != "NONE"
    modifier = modifier_with(obj, dots_group)
    material = modifier and get_input(modifier, "Material")
    model = modifier and get_input(modifier, "Shape") == "Object" and get_input(modifier, "Object")
    return not (material and is_as_built(material)) or bool(model and model.material_slots)


def _is_a_bare_line(obj: Object) -> bool:
    """As a guide is."""
    if obj.type != "CURVE" or obj.modifiers or obj.instance_type != "NONE":
        return False
    curve = obj.data
    filled = curve.dimensions == "2D" and curve.fill_mode != "NONE"
    return not (filled or curve.extrude or curve.bevel_depth or curve.bevel_object)


def _is_flat(obj: Object) -> bool:
    """A model that only hides the dots behind it. Geometry nodes may bring other materials."""
    materials = [slot.material for slot in obj.material_slots] or [None]
    if any(modifier.type in ("NODES", "PARTICLE_SYSTEM") for modifier in obj.modifiers):
        return False
    return bool(obj.is_holdout) or all(m and m.node_tree and _only_emits(m) for m in materials)


def _only_emits(material: Any) -> bool:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return all(node.type in UNLIT_NODES for node in nodes)
