"""Blender's images and text objects as the solver's pictures.

A file is decoded from disk or from its packed bytes, exactly as in Python, and never from
Blender's buffer: so the dots follow what a farm would read. Only painted and generated images,
which exist nowhere else, come from Blender's pixels.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image

from ...files.read.color import from_profile
from ...files.read.pictures import (
    Drawing,
    StoredForm,
    as_picture,
    kind_of_bytes,
    read_pixels,
    stored_form,
)
from ...files.read.pixels import from_linear, upright
from ...solver.backend.link import Portable
from ...solver.model.errors import StippleError
from ...solver.model.inputs.picture import Picture, Pixels, as_pixels, check_size
from .file_versions import FileVersion
from .text import TextShape

DECODED_PICTURES = 4  # both ends of a morph, a matte and a mask


class Stills:
    """The still pictures of one stipple. Each is hashed and decoded as seldom as possible."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Hashable, Picture]] = {}
        self._pixels = lru_cache(DECODED_PICTURES)(_load)

    def image(self, image: Image, reread: bool) -> Picture:
        """Blender doesn't always say when pixels in memory change; `reread` looks at them."""
        in_memory = image.is_dirty or image.source == "GENERATED"
        if image.source not in ("FILE", "GENERATED"):
            raise StippleError(f"{image.name} must be a single image, not {image.source.lower()}")
        on_disk = not (in_memory or image.packed_file)
        signature = FileVersion.of(path_of(image)) if on_disk else in_memory
        known = self._known.get(image.session_uid)
        if known and known[0] == signature and (on_disk or not reread):
            return known[1]
        if in_memory:
            picture = self._from_memory(image)
        elif on_disk:
            path = path_of(image)
            decode = as_picture(path, keep=False).load
            picture = self._from_file(path.read_bytes(), partial(read_pixels, path), path.name)
            picture = replace(picture, load=Portable(picture.load, decode))
        else:
            data = image.packed_file.data
            decode = partial(_on_file, read_pixels, data, _file_name(image))
            picture = self._from_file(data, decode, image.name)
        self._known[image.session_uid] = signature, picture
        return picture

    def lettering(self, shape: TextShape, name: str, *more: Any) -> Picture:
        return self._picture(shape.triangles.tobytes(), shape.pixels, name, *more)

    def _from_file(self, data: bytes, decode: Callable[..., Pixels], name: str) -> Picture:
        picture = self._picture(data, decode, name)
        if kind_of_bytes(data) == "svg":
            return Drawing(picture.key, picture.load, name, draw=decode)
        return picture

    def _from_memory(self, image: Image) -> Picture:
        values = raw_pixels(image)
        linear = image.is_float and not image.colorspace_settings.is_data
        turn, profile = _stored_form(image)
        convert: Any = from_linear if linear else partial(_as_stored, is_float=image.is_float)
        return self._picture(
            values[::-1].data,
            lambda: upright(
                as_pixels(from_profile(convert(values), None if linear else profile)), turn
            ),
            image.name,
            (values.shape, linear, turn),
        )

    def _picture(self, data: Any, load: Callable[[], Pixels], name: str, *more: Any) -> Picture:
        key = (hashlib.sha1(data, usedforsecurity=False).hexdigest(), *more)  # on any machine
        return Picture(key, partial(self._pixels, Picture(key, load, name)), name)


def path_of(image: Image) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(image.filepath, library=image.library)))


def raw_pixels(image: Image) -> Any:
    """Blender's buffer, top row first."""
    width, height = image.size
    check_size(width, height, image.name)
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    return values[::-1]


def _load(picture: Picture) -> Pixels:
    return picture.load()


def _as_stored(values: Any, is_float: bool) -> Pixels:
    """Blender's values, where they are already display-encoded."""
    if is_float:
        return as_pixels(values)
    pixels = np.empty(values.shape, np.uint8)  # the extra half makes truncation exact, in one pass
    return np.multiply(values, np.float32(255.5), out=pixels, casting="unsafe")


def _stored_form(image: Image) -> StoredForm:
    """Blender ignores EXIF and profiles, and painting on a photograph must not turn or tint it."""
    if image.source == "GENERATED":
        return StoredForm()
    if image.packed_file:
        return _on_file(stored_form, image.packed_file.data, _file_name(image))
    return stored_form(path_of(image)) if path_of(image).is_file() else StoredForm()


def _file_name(image: Image) -> str:
    return bpy.path.clean_name(image.name) + path_of(image).suffix


def _on_file(read: Callable[..., Any], data: bytes, name: str, *more: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        return read(path, *more)
