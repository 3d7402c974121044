"""Every attribute of one frame's dots, as `.npz` or CSV."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...solver.model.attributes import ATTRIBUTES
from ...solver.model.dots import Dots
from ..read.pictures import PathLike
from .atomic import replacing
from .number_text import rows

FORMAT_VERSION = 1


def write_npz(path: PathLike, dots: Dots) -> None:
    arrays: dict[str, Any] = {
        **_attributes(dots),
        "size": dots.size,
        "inks": np.array(dots.inks, np.float32).reshape(-1, 3),
        "format_version": FORMAT_VERSION,
    }
    if dots.outline:
        arrays["outline"] = np.concatenate(dots.outline)
        arrays["outline_lengths"] = [len(loop) for loop in dots.outline]
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def write_csv(path: PathLike, dots: Dots) -> None:
    attributes = _attributes(dots)
    headings = ",".join(",".join(_headings(*each)) for each in attributes.items())
    template = ",".join("{5}" for _ in headings.split(","))
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(f"{headings}\n".encode())
        file.writelines(rows(f"{template}\n", *attributes.values()))


def _headings(name: str, values: NDArray[Any]) -> tuple[str, ...]:
    headings = ATTRIBUTES[name].headings or (name,)
    on_mesh = values.shape[1:] == (3,) and len(headings) == 2
    return (*headings, f"{headings[0][:-1]}z") if on_mesh else headings


def _attributes(dots: Dots) -> dict[str, NDArray[Any]]:
    used = (n for n, each in ATTRIBUTES.items() if getattr(dots, each.stored or n) is not None)
    return {name: getattr(dots, name) for name in used}
