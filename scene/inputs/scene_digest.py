"""A hash of what a scene renders, which is the same on any frame and after the file is reopened.

It reads the data as the user has set it, so the scene needn't be evaluated or even shown.
"""

from __future__ import annotations

import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Scene
from bpy_extras.anim_utils import action_get_channelbag_for_slot

from ..canvas import aspect_of
from ..data.stipple import is_stipple
from .file_versions import FileVersion, content_hash
from .input_files import files_of

OF_SCENE = (
    *("collection", "world", "animation_data", "rigidbody_world", "gravity", "cycles", "eevee"),
    *("view_layers", "view_settings", "display_settings", "frame_start", "frame_end"),
)
OF_RENDER = (
    *("engine", "film_transparent", "frame_map_old", "frame_map_new", "fps", "fps_base"),
    *("use_freestyle", "use_simplify", "simplify_subdivision_render"),
)
# The interface's state, and what Blender derives from the rest.
IGNORED = re.compile(
    r"rna_type|name|tag|original|preview.*|asset_data|library.*|override_library|depsgraph|"
    r"use_(fake|extra)_user|is_(runtime_data|active|valid)|.*select.*|active(?!_render).*|"
    r"show_(?!render).*|hide|hide_viewport|open_.*|lock.*|.*expanded|matrix(?!_parent_inverse).*|"
    r"trail_count|dimensions|bound_box|texspace_.*|.*point_caches?|bakes|pixels|all_objects|internal_links|"
    r"(texture_)?paint_.*|parent_recursive|motion_path|edit_bones|use_pass_.*|panels|users_.*"
)
IGNORED_ON_NODES = re.compile(r"location.*|width|height|label|bl_.*|parent|use_custom_color")
OF_MESH = ("shape_keys", "materials", "animation_data")
PLAIN = ("BOOLEAN", "INT", "FLOAT", "STRING", "ENUM")
MOST_WEIGHTS = 20_000  # vertices of a mesh whose weights are read, one by one


class SceneDigest:
    def __init__(self, scene: Scene) -> None:
        self._hash = hashlib.sha1(usedforsecurity=False)
        self._seen: set[tuple[int, str]] = set()
        self._animated: set[tuple[int, str]] = set()
        self._blocks, self.uids = list[Any](), {scene.session_uid}
        self._files, self._packed = list[FileVersion](), list[int]()
        self._note_animation(scene)
        self._properties(scene, OF_SCENE)
        self._properties(scene.render, OF_RENDER)
        self._add(round(aspect_of(scene), 3))
        cuts = [marker for marker in scene.timeline_markers if marker.camera]
        for owner in cuts or [scene]:
            self._properties(owner, ("camera", "frame"))
        for block in self._blocks:  # which grows meanwhile
            self._block(block)
        self.text = self._hash.hexdigest()
        self.file_versions = _hashed(self._packed, self._files)

    def file_contents(self) -> str:
        """Unlike `file_versions`, the same in a moved or copied project. It reads every file."""
        return _hashed(self._packed, [content_hash(file) for file in self._files])

    def _note_files(self, block: Any) -> None:
        """Textures, and fonts, volumes and caches too."""
        if packed := getattr(block, "packed_file", None):
            tiles = [each.packed_file for each in getattr(block, "packed_files", ())]
            self._packed += [zlib.crc32(each.data) for each in tiles or [packed]]
        elif getattr(block, "filepath", "") and not isinstance(block, bpy.types.Sound):
            self._files += [FileVersion.of(path) for path in files_of(block) if path.is_file()]

    def _add(self, value: object) -> None:
        self._hash.update(repr(value).encode())

    def _block(self, block: Any) -> None:
        self._note_animation(block)
        self._note_files(block)
        if isinstance(block, bpy.types.Image):
            path = Path(bpy.path.abspath(block.filepath, library=block.library))
            size = (
                block.packed_file.size
                if block.packed_file
                else path.is_file() and path.stat().st_size
            )
            self._add((size, block.source, block.colorspace_settings.name))
        elif isinstance(block, bpy.types.Mesh):
            self._properties(block, OF_MESH)
            self._collection(block.attributes)
            points = block.vertices
            some = range(0, len(points), len(points) // MOST_WEIGHTS + 1)
            self._add([group.weight for index in some for group in points[index].groups])
        elif isinstance(block, bpy.types.Object) and is_stipple(block):
            self._struct(block, but="data")
            self._struct(block.flowing_stipple)
        elif not isinstance(block, bpy.types.VectorFont | bpy.types.Sound):
            self._struct(block)

    def _struct(self, struct: Any, but: str = "") -> None:
        if (key := (struct.as_pointer(), struct.bl_rna.identifier)) in self._seen:
            return
        self._seen.add(key)
        if isinstance(struct, bpy.types.Attribute) and not _is_rendered(struct):
            return
        is_node, is_block = isinstance(struct, bpy.types.Node), isinstance(struct, ID)
        names = [
            prop.identifier
            for prop in struct.bl_rna.properties
            if not (IGNORED.fullmatch(prop.identifier) or prop.identifier == but)
            and not (is_node and IGNORED_ON_NODES.fullmatch(prop.identifier))
            and not (prop.is_readonly and prop.type in PLAIN)
            and not (is_block and prop.is_runtime and prop.identifier != "cycles")  # of add-ons
            and not (prop.type == "STRING" and prop.subtype.endswith("_PATH"))  # projects move
        ]
        self._properties(struct, names)
        with suppress(TypeError):  # most kinds have no custom properties
            for name, value in struct.items():
                is_own = name not in struct.bl_rna.properties and not hasattr(value, "to_dict")
                if (is_own or isinstance(value, ID)) and (key[0], name) not in self._animated:
                    self._value(value)

    def _properties(self, struct: Any, names: Any) -> None:
        pointer = struct.as_pointer()
        for name in names:
            if (pointer, name) not in self._animated:
                self._value(getattr(struct, name, None))

    def _value(self, value: Any) -> None:
        if isinstance(value, ID):
            self._add(value.id_type)
            if value.session_uid not in self.uids and not isinstance(value, Scene):
                self.uids.add(value.session_uid)
                self._blocks.append(value)
        elif isinstance(value, bpy.types.bpy_struct):
            self._struct(value)
        elif isinstance(value, bpy.types.bpy_prop_collection):
            self._collection(value)
        elif isinstance(value, set):
            self._add(sorted(value))
        elif hasattr(value, "__len__") and not isinstance(value, str | bytes):
            for item in value:
                self._value(item)
        else:  # a custom property's False may be reopened as 0
            self._add(int(value) if isinstance(value, bool) else value)

    def _collection(self, items: Any) -> None:
        """Points and the values of attributes are read all at once."""
        if not len(items):
            return
        first = items[0]
        kind = first.bl_rna.identifier if isinstance(first, bpy.types.bpy_struct) else ""
        if not (kind.endswith("AttributeValue") or kind in ("ShapeKeyPoint", "Keyframe")):
            for item in items:
                self._value(item)
            return
        for prop in first.bl_rna.properties:
            if prop.type in ("BOOLEAN", "INT", "FLOAT") and not IGNORED.fullmatch(prop.identifier):
                form = {"BOOLEAN": np.bool_, "INT": np.int32, "FLOAT": np.float32}[prop.type]
                values: Any = np.empty(len(items) * max(prop.array_length, 1), form)
                items.foreach_get(prop.identifier, values)
                self._hash.update(values.data)
        if kind == "Keyframe":
            self._add([(key.interpolation, key.easing) for key in items])

    def _note_animation(self, block: Any) -> None:
        """A keyed or driven value changes with the frame, so its curve stands for it."""
        for curve in _curves(getattr(block, "animation_data", None)):
            if parts := re.fullmatch(r'(.*?)(?:\.?(\w+)|\["([^"]*)"\])', curve.data_path):
                with suppress(ValueError, AttributeError):  # the path leads nowhere
                    owner = block.path_resolve(parts[1]) if parts[1] else block
                    self._animated.add((owner.as_pointer(), parts[2] or parts[3]))


def _hashed(*values: object) -> str:
    return hashlib.sha1(repr(values).encode(), usedforsecurity=False).hexdigest()


def _is_rendered(attribute: Any) -> bool:
    return not attribute.name.startswith(".") or attribute.name in (".corner_vert", ".edge_verts")


def _curves(animation: Any) -> Iterator[Any]:
    if animation is None:
        return
    yield from animation.drivers
    for user in (animation, *(strip for track in animation.nla_tracks for strip in track.strips)):
        if user.action and (bag := action_get_channelbag_for_slot(user.action, user.action_slot)):
            yield from bag.fcurves
