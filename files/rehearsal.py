"""Small shots of every feature, which leave all kernels compiled.

Each setting and each look is tried by itself, from its declaration. Other features need a shot in
`_shots`; a test names any kernel that none of them reaches.
"""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..solver.fields.target import DENSE
from ..solver.model.dots import Dots
from ..solver.model.errors import StippleWarning
from ..solver.model.inputs.force import Force
from ..solver.model.inputs.frame_input import Curve, Region
from ..solver.model.settings import SPECS
from ..solver.model.spec import Spec
from .api import Simulation, auto_levels
from .mesh import Mesh
from .morph import Morph, Placed
from .read.footage import Footage
from .write.preview import draw
from .write.svg import write_svg
from .write.tables import write_csv

SIDE, COUNT, FRAMES = 48, 300, 6
RELEASE = {"hold": {1: 1, 2: 0, 3: 0, 4: 1}}


def first_dots() -> Dots:
    return Simulation(_photo(), count=COUNT).frame(1)


def everything() -> Iterator[Callable[[], object]]:
    """What users are likely to reach first comes first."""
    for source, keywords in _shots():
        yield partial(_play, source, FRAMES, **keywords)
    for name, value in _other_values(SPECS):
        freed = {"hold": 0} if SPECS[name].group in ("Hold", "Liquid", "Depth") else {}
        yield partial(_play, _photo(), 1, **freed | {name: value})
    yield partial(auto_levels, _photo())
    yield _export


def _shots() -> Iterator[tuple[Any, dict[str, Any]]]:
    photo, other, disc = _photo(), _photo(9), Region.disc(20, 30, 8)
    cut_out = np.dstack([photo, 255 * (photo[..., 0] < 128).astype(np.uint8)])
    deep = photo / np.float32(255)
    gusts = Force("turbulence", 100)
    yield photo, {"gamma": {0: 1, 3: 1.5}, "count": {2: COUNT, 4: 2 * COUNT}}
    for picture in (cut_out, deep, cut_out / np.float32(255), photo[..., 0], deep[..., 0]):
        yield picture, {}
    yield Morph({0: photo, 5: other}), {"morph_swirl": 0.1, "morph_stagger": 0.2}
    yield Morph({0: photo, 5: Placed(other, scale=0.8)}), {"variation": 0, "levels": 1}
    yield photo, RELEASE
    yield photo, {"start": "scattered", "gravity": 0, "scatter_depth": 0.2, "forces": gusts}
    for shape in SPECS["burst_shape"].choices or ():
        yield photo, {"burst": {1: 0, 2: 0.1, 3: 0}, "burst_shape": shape}
    yield photo, {"forces": gusts, "obstacles": disc}
    yield photo, RELEASE | {"forces": gusts, "obstacles": disc, "levels": 2, "outline": True}
    yield Footage([_photo(shift) for shift in (0, 1, 2, 3, 24)]), {"matte": other}
    yield photo, {"count": DENSE + COUNT, "gamma": {FRAMES - 1: 1, FRAMES: 0.9}, "flow_speed": 0}
    yield Footage([_photo(k) for k in range(3)], motion=np.full((3, SIDE, SIDE, 2), -1.0)), {}
    yield photo, {"hold": 0, "obstacles": lambda frame: cut_out[:, frame : 40 + frame]}
    yield photo, {"hold": 0, "obstacles": lambda f: (disc, Region.box(9, 20, 30, 40))[f % 2]}
    yield photo, {"hold": 0, "emitters": disc, "drains": Region.box(0, 40, 20, SIDE)}
    yield photo, {"loop_frames": FRAMES, "mask": disc, "mask_limits": "flow"}
    yield photo, {"mask": other, "levels": 2, "importance": other, "focus": (9, 9), "view": disc}
    yield photo, {"guide": Curve(((0, 0), (40, 30))), "rows": 1}
    yield photo, {"guide": other, "rows": 1, "rows_along": "flow"}
    for picture in (photo, deep):
        yield picture, {"inks": "cmyk", "interlock": 1}
    yield photo, {"inks": "palette", "overprint": True}
    yield _mesh(), {"loop_frames": FRAMES, "rows": 1}
    yield _mesh(photo, swelling=0.05), RELEASE | {"count": {2: COUNT, 4: 2 * COUNT}}
    yield Morph({0: _mesh(), 5: _mesh(other)}), {"forces": gusts}


def _other_values(specs: Mapping[str, Spec]) -> Iterator[tuple[str, Any]]:
    """Each choice, and a value that switches on each setting that is off by default."""
    for name, spec in specs.items():
        if spec.choices:
            yield from ((name, choice) for choice in spec.choices if choice != spec.default)
        elif spec.default is False:
            yield name, True
        elif not spec.default and spec.limits:
            yield name, type(spec.default)(min((spec.slider or spec.limits)[1], 2))


def _play(source: Any, frames: int, count: Any = COUNT, **keywords: Any) -> Dots:
    with warnings.catch_warnings(action="ignore", category=StippleWarning):
        dots = Simulation(source, count=count, **keywords).frame(frames)
    _ = dots.direction, dots.velocity, dots.color
    return dots


def _export() -> None:
    dots, inks = _play(_photo(), 3, trail=0.1), _play(_photo(), 0, inks="cmyk")
    draw(_play(_photo(), 0, tone_response="exact"), pixels=SIDE, color=None)
    with tempfile.TemporaryDirectory() as folder:
        write_csv(Path(folder, "dots.csv"), dots)
        for look in ({}, {"shape": "dashes", "trail": 0}, {"trail": 0, "contrast": 0.5}):
            for drawn in (dots, inks):
                draw(drawn, pixels=SIDE, **look)
                for pen in (0, 0.3):
                    write_svg(Path(folder, "dots.svg"), drawn, pen_mm=pen, **look)


def _photo(shift: int = 0) -> np.ndarray:
    y, x = np.mgrid[:SIDE, shift : SIDE + shift]
    waves = [np.sin(x / 5 + turn) * np.cos(y / 7) for turn in (0, 0.3, 0.6)]
    return (140 + 160 * np.dstack(waves)).clip(0, 255).astype(np.uint8)


def _mesh(picture: np.ndarray | None = None, swelling: float = 0) -> Mesh:
    corners = np.r_[np.eye(3), -np.eye(3)]
    faces = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])
    inward = np.linalg.det(corners[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    uv = None if picture is None else corners[faces][..., :2] / 2 + 0.5
    vertices = (lambda frame: corners * (1 + swelling * frame, 1, 1)) if swelling else corners
    return Mesh(vertices, faces, uv=uv, picture=picture)
