"""The Look panel, its parts, and the menu of presets."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Menu

from ..files.look import presets
from ..files.look.options import OPTIONS
from ..operators.look import PRESET_MENU
from ..scene.output.dot_nodes import dots_group
from ..scene.output.look import has_older_nodes
from ..scene.output.nodes import get_input, input_slot, modifier_with
from .section import Section, hint_if_resting, labelled

TITLES = {"Size by Tone": "Contrast", "Trail": "Length (s)", "Misregister": "Misregister (%)"}
BESIDE_A_LABEL = ("Shape", "Object", "Turn To", "Color By", "Material")


class Presets(Menu):
    bl_idname = PRESET_MENU
    bl_label = "Presets"

    preset_subdir = presets.SUBFOLDER
    preset_operator = "script.execute_preset"

    def draw(self, context: Context) -> None:
        self.draw_preset(context)
        folder = Path(bpy.utils.user_resource("SCRIPTS", path="presets"), self.preset_subdir)
        for number, file in enumerate(sorted(folder.glob("*.py"))):
            if not number:
                self.layout.separator()
                self.layout.operator_context = "INVOKE_DEFAULT"
            text = f"Remove {bpy.path.display_name(file.name, title_case=False)}"
            remove = self.layout.operator("flowing_stipple.add_preset", text=text, icon="X")
            remove.name, remove.remove_name = file.stem, True


class Part(Section):
    """It draws those of the modifier's inputs that can act."""

    def shown(self, props: Any, value: Any) -> dict[str, Any]:
        return {spec.label: True for spec in OPTIONS.values() if spec.group == self.bl_label}

    def fill(self, layout: Any, props: Any) -> None:
        modifier = modifier_with(props.id_data, dots_group)
        if modifier is None:
            layout.label(text="No Stipple Dots modifier")
            return
        for name, acts in self.shown(props, lambda name: get_input(modifier, name)).items():
            if acts and (slot := input_slot(modifier, name)):
                if name in BESIDE_A_LABEL or name.endswith(" Color"):
                    labelled(layout, name).prop(*slot, text="")
                else:
                    layout.prop(*slot, text=TITLES.get(name, name))


class Look(Part):
    bl_idname = "VIEW3D_PT_flowing_stipple_look"
    bl_label = "Look"
    bl_options: set[str] = set()

    def shown(self, props: Any, value: Any) -> dict[str, Any]:
        shape, single = value("Shape"), props.inks == "single"
        plain = single and value("Color By") in ("Ink", None)
        return {
            "Shape": True,
            "Object": shape == "Object",
            "Keep Tone": shape == "Object",
            "Dash Length": shape == "Dashes",
            "Turn To": shape in ("Dashes", "Object"),
            "Angle": shape in ("Dashes", "Object"),
            "Size": True,
            "Size by Tone": single and value("Size by Tone") and not props.model,  # see Tone
            "Ink Color": props.outline or (plain and not value("Picture Colors")),
            "Picture Colors": plain,
            "Material": True,
            "Fill Outline": props.outline,
            "Outline Width": props.outline,
            "Show Dots": props.outline or not value("Show Dots"),
        }

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, context.object
        row = layout.row(align=True)
        row.menu(PRESET_MENU, text="Presets")  # its own label is the last choice in any file
        row.operator("flowing_stipple.add_preset", text="", icon="ADD")
        row.operator("flowing_stipple.copy_look", text="", icon="DUPLICATE")
        super().draw(context)
        if (modifier := modifier_with(obj, dots_group)) and has_older_nodes(modifier):
            layout.operator("flowing_stipple.update_look", icon="FILE_REFRESH")


class NewPart(Part):
    bl_parent_id = Look.bl_idname

    @classmethod
    def poll(cls, context: Context) -> bool:
        modifier = super().poll(context) and modifier_with(context.object, dots_group)
        return bool(modifier and input_slot(modifier, "Trail"))


class Trails(NewPart):
    bl_idname = "VIEW3D_PT_flowing_stipple_trails"
    bl_label = "Trails"

    def fill(self, layout: Any, props: Any) -> None:
        super().fill(layout, props)
        layout.operator("flowing_stipple.long_exposure", icon="FORCE_CURVE")
        hint_if_resting(layout, props)


class Ramp(NewPart):
    bl_idname = "VIEW3D_PT_flowing_stipple_ramp"
    bl_label = "Color Ramp"

    def shown(self, props: Any, value: Any) -> dict[str, Any]:
        return dict.fromkeys(super().shown(props, value), value("Color By") != "Ink") | {
            "Color By": 1
        }

    def fill(self, layout: Any, props: Any) -> None:
        super().fill(layout, props)
        by = get_input(modifier_with(props.id_data, dots_group), "Color By")
        if by in ("Speed", "Tone", "Depth"):
            layout.operator("flowing_stipple.fit_ramp", icon="ARROW_LEFTRIGHT")
        if by == "Speed":
            hint_if_resting(layout, props)


class HandMade(NewPart):
    bl_idname = "VIEW3D_PT_flowing_stipple_hand_made"
    bl_label = "Hand-Made"

    def shown(self, props: Any, value: Any) -> dict[str, Any]:
        return super().shown(props, value) | {
            "Uneven Outline": value("Shape") in ("Auto", "Discs", "Dashes"),
            "Misregister": props.inks != "single",
        }


PANELS = (Look, Trails, Ramp, HandMade)


def register() -> None:
    bpy.utils.register_class(Presets)
    bpy.utils.register_preset_path(str(presets.HOME))


def unregister() -> None:
    bpy.utils.unregister_preset_path(str(presets.HOME))
    bpy.utils.unregister_class(Presets)
