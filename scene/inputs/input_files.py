"""The files that the open .blend reads, which no export may replace."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...files.read.sequence import Numbering
from ...solver.model.errors import StippleError
from .images import path_of


def refuse_to_overwrite_input(target: Path) -> None:
    """Compares files rather than names, so links and other spellings count."""
    for path in _input_files() if target.is_file() else ():
        if path.is_file() and path.samefile(target):
            raise StippleError(f"Can't write {target}: this scene reads it. Choose another name")


def _input_files() -> Iterator[Path]:
    yield Path(bpy.data.filepath)
    for block in (*bpy.data.libraries, *bpy.data.fonts, *bpy.data.images):
        yield from files_of(block)


def files_of(block: Any) -> list[Path]:
    """Of anything with a `filepath`, with all its frames or tiles. They need not exist."""
    path, source = path_of(block), getattr(block, "source", None)
    if source == "TILED":
        return sorted(path.parent.glob(re.sub("<UDIM>|<UVTILE>", "*", glob.escape(path.name))))
    is_sequence = source == "SEQUENCE" or getattr(block, "is_sequence", False)
    if is_sequence and any(map(str.isdecimal, path.stem)):
        return sorted({path, *Numbering.of_member(path).existing().values()})
    return [path]
