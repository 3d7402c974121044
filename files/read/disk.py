"""A file on disk: its key, whether it is whole, and what to say if it can't be read."""

from __future__ import annotations

import os
from collections.abc import Hashable
from pathlib import Path
from typing import BinaryIO

from ...solver.model.errors import StippleError

MODEL_SUFFIXES = (
    ".abc", ".blend", ".dae", ".fbx", ".glb", ".gltf", ".obj", ".ply", ".stl", ".usd", ".usda",
    ".usdc", ".usdz",
)  # fmt: skip


def file_key(path: Path) -> Hashable:
    if not path.is_file():
        raise StippleError(f"There is no file {path}")
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def unreadable(path: Path | str, cause: str) -> StippleError:
    if Path(path).suffix.lower() in MODEL_SUFFIXES:
        return StippleError(
            f"Can't read {path}: it holds a 3D model, not a picture. "
            "Stipple it with On Mesh in Blender, or with fs.Mesh in Python"
        )
    return StippleError(f"Can't read {path}: {cause}. Save it as PNG, or as MP4 if it moves")


def damaged(path: Path, detail: str) -> StippleError:
    detail = detail.strip().partition("\n")[0].rstrip(".")
    return unreadable(path, f"it is damaged, or in an unknown format ({detail})")


def check_whole(path: Path) -> None:
    """FFmpeg would play a movie whose end is missing as a shorter one."""
    with path.open("rb") as file:
        if _is_cut_off(file, path.stat().st_size):
            raise StippleError(f"{path} is cut off: copy or export it again")


def _is_cut_off(file: BinaryIO, size: int) -> bool:
    """Containers state their own length."""
    head = file.read(128)
    if head.startswith(b"GIF8"):
        file.seek(-min(size, 16), os.SEEK_END)
        return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")
    if head.startswith(b"\x89PNG"):
        return b"IEND" not in file.read() and b"IEND" not in head
    if head.startswith(b"RIFF"):
        return size < 8 + int.from_bytes(head[4:8], "little") < 2**32
    if head.startswith(b"\x1a\x45\xdf\xa3"):  # Matroska and WebM
        at = head.find(b"\x18\x53\x80\x67") + 4
        width = 9 - int.from_bytes(head[at : at + 1]).bit_length()
        unknown = 2 ** (7 * width) - 1  # as in a live recording
        length = int.from_bytes(head[at : at + width]) & unknown
        return length != unknown and at + width + length > size
    at = 0
    while head[4:8].isalpha():  # the boxes of an MP4 or a MOV
        length = int.from_bytes(head[:4])
        length = int.from_bytes(head[8:16]) if length == 1 else length
        if length < 8 or at + length > size:
            return length >= 8 and head[4:8] in (b"mdat", b"moov", b"moof")
        at = file.seek(at + length)
        head = file.read(16)
    return False
