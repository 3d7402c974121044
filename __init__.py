"""Flowing Stipple: a picture becomes dots that behave as a fluid.

This is both a Blender extension and a Python package. Everything loads on first use, so that
enabling the add-on is quick and Python needs no Blender.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .files.api import Morph as Morph
    from .files.api import Simulation as Simulation
    from .files.api import stipple as stipple
    from .files.footage import Footage as Footage
    from .solver.cue import Force as Force
    from .solver.cue import Region as Region
    from .solver.dots import Dots as Dots
    from .solver.errors import StippleError as StippleError

_MODULE_OF = {
    "Dots": ".solver.dots",
    "Footage": ".files.footage",
    "Force": ".solver.cue",
    "Morph": ".files.api",
    "Region": ".solver.cue",
    "Simulation": ".files.api",
    "StippleError": ".solver.errors",
    "stipple": ".files.api",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]


def register() -> None:
    from . import ui

    ui.register()


def unregister() -> None:
    from . import ui

    ui.unregister()
