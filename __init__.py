"""Flowing Stipple: a picture becomes dots that behave as a fluid.

This is both a Blender extension and a Python package. Everything loads on first use, so that
enabling the add-on is quick and Python needs no Blender.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .files.api import Simulation as Simulation
    from .files.api import auto_levels as auto_levels
    from .files.api import stipple as stipple
    from .files.mesh import Mesh as Mesh
    from .files.morph import Morph as Morph
    from .files.morph import Placed as Placed
    from .files.read.footage import Footage as Footage
    from .files.write.preview import draw as draw
    from .files.write.preview import write_movie as write_movie
    from .files.write.preview import write_png as write_png
    from .files.write.svg import write_svg as write_svg
    from .files.write.tables import write_csv as write_csv
    from .files.write.tables import write_npz as write_npz
    from .files.write.usd import write_usd as write_usd
    from .solver.model.dots import Dots as Dots
    from .solver.model.errors import StippleError as StippleError
    from .solver.model.errors import StippleWarning as StippleWarning
    from .solver.model.inputs.force import Force as Force
    from .solver.model.inputs.frame_input import Curve as Curve
    from .solver.model.inputs.frame_input import Region as Region

_MODULE_OF = {
    "Curve": ".solver.model.inputs.frame_input",
    "Dots": ".solver.model.dots",
    "Footage": ".files.read.footage",
    "Force": ".solver.model.inputs.force",
    "Mesh": ".files.mesh",
    "Morph": ".files.morph",
    "Placed": ".files.morph",
    "Region": ".solver.model.inputs.frame_input",
    "Simulation": ".files.api",
    "StippleError": ".solver.model.errors",
    "StippleWarning": ".solver.model.errors",
    "auto_levels": ".files.api",
    "draw": ".files.write.preview",
    "stipple": ".files.api",
    "write_csv": ".files.write.tables",
    "write_movie": ".files.write.preview",
    "write_npz": ".files.write.tables",
    "write_png": ".files.write.preview",
    "write_svg": ".files.write.svg",
    "write_usd": ".files.write.usd",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def register() -> None:
    from .ui import register

    register()


def unregister() -> None:
    from .ui import unregister

    unregister()
