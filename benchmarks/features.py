"""A frame of each feature through Python, Blender and the command line, against plain flow.

Python keeps no frames here, so that the cost of fresh memory pages stays out of the ratios.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import av
import bpy
import numpy as np

import flowing_stipple as fs
from benchmarks.files import Timing, best
from benchmarks.targets import frame_seconds
from flowing_stipple.files.cli import main
from flowing_stipple.solver.model.work import finished
from flowing_stipple.solver.numerics.matching import matching
from tests import pictures

FRAMES, LOOP = 12, 96

GLASS = np.array([(200, 380), (350, 900), (670, 900), (820, 380)])
GLASS = np.r_[GLASS, GLASS[::-1] * 0.98 + 10]


class Feature(NamedTuple):
    files: tuple[str, ...] = ("photo.png",)
    settings: dict[str, Any] = {}
    stirred: bool = False
    poured: bool = False  # in Python, into a glass that tilts

    def settings_in(self, folder: Path) -> dict[str, Any]:
        return {n: folder / value if n == "guide" else value for n, value in self.settings.items()}


FEATURES = {
    "flow": Feature(),
    "forces": Feature(stirred=True),
    "burst": Feature(settings={"burst": 0.1}),
    "liquid": Feature(settings={"hold": 0}),
    "liquid in a glass": Feature(settings={"hold": 0}, poured=True),
    "gooey morph": Feature(("photo.png", "other.png"), {"morph_goo": 1}),
    "half hold": Feature(settings={"hold": 0.6}),
    "one-way flow": Feature(settings={"flow_directed": 1}),
    "guide": Feature(settings={"guide": "shape.png"}),
    "rows": Feature(settings={"rows": 1}),
    "morph": Feature(("photo.png", "other.png")),
    "gather in depth": Feature(
        settings={"start": "scattered", "gather_time": 2, "scatter_depth": 0.3, "stray_shrink": 1}
    ),
    "relief": Feature(settings={"relief": 0.1}),
    "loop": Feature(settings={"loop_frames": LOOP}),
    "1080p footage": Feature(("clip.mp4",), {"flow_speed": 0}),
    "CMYK": Feature(settings={"inks": "cmyk"}),
    "CMYK, interlocked": Feature(settings={"inks": "cmyk", "interlock": 1}),
    "open tone": Feature(settings={"tone_response": "open"}),
    "size by tone": Feature(settings={"size_by_tone": 1}),
    "silhouette": Feature(("shape.png",)),
    "silhouette, 3 levels": Feature(("shape.png",), {"levels": 3}),
}


def make_files(folder: Path) -> None:
    pictures.save(pictures.color_photo(1024, 1024, seed=7), folder / "photo.png")
    pictures.save(pictures.color_photo(1024, 1024, seed=8), folder / "other.png")
    pictures.save(pictures.silhouette(1024, 1024), folder / "shape.png")
    wide = pictures.color_photo(2048, 1080, seed=9)
    with av.open(folder / "clip.mp4", "w") as file:
        stream = file.add_stream("libx264", 24, width=1920, height=1080)
        for k in range(FRAMES + 8):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(wide[:, 4 * k :][:, :1920].copy())))
        file.mux(stream.encode())


def in_python(feature: Feature, folder: Path, count: int) -> float:
    paths = [folder / name for name in feature.files]
    source: Any = fs.Morph(dict(zip((0, 48), paths, strict=True))) if len(paths) > 1 else paths[0]
    source = fs.Footage(source) if paths[0].suffix == ".mp4" else source
    more = feature.settings_in(folder)
    if feature.stirred:
        more["forces"] = fs.Force("turbulence", 500), fs.Force("vortex", 500, (500, 500), power=1)
        more["obstacles"] = lambda frame: fs.Region.disc(300 + 5 * frame, 500, 80)
    if feature.poured:
        more["obstacles"] = lambda frame: fs.Region(GLASS + GLASS[:, ::-1] * (frame / 400, 0))
    simulation = fs.Simulation(source, count=count, memory_mb=0, **more)
    if "loop_frames" in more:  # the mean of a whole lap, since closing it is the costly part
        simulation.frame(0)
        return best(lambda: simulation.frame(LOOP), 1) / LOOP
    return frame_seconds(simulation)


def arguments(feature: Feature, folder: Path, count: int) -> list[str]:
    flags = [
        f"--{name.replace('_', '-')}={value}" for name, value in feature.settings_in(folder).items()
    ]
    return [*(str(folder / name) for name in feature.files), "--quiet", f"--count={count}", *flags]


def in_blender(feature: Feature, folder: Path, count: int) -> float:
    path = str(folder / "shot.blend")
    assert main.run([*arguments(feature, folder, count), "-o", path]) == 0
    bpy.ops.wm.read_homefile(use_empty=True)
    fs.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=path)
        scene = bpy.context.scene
        if feature.stirred:
            stipple = next(obj for obj in scene.objects if obj.modifiers)
            stipple.flowing_stipple.forces = fields = bpy.data.collections.new("Fields")
            for kind in ("TURBULENCE", "VORTEX"):
                bpy.ops.object.effector_add(type=kind)
                fields.objects.link(bpy.context.object)
        scene.frame_set(4)
        return float(np.median([best(lambda k=k: scene.frame_set(k), 1) for k in range(5, FRAMES)]))
    finally:
        fs.unregister()


def on_the_command_line(feature: Feature, folder: Path, count: int) -> float:
    program = [
        sys.executable,
        "-c",
        "from flowing_stipple.files.cli.main import main; exit(main())",
    ]
    output = [f"--frame={FRAMES}", "-o", str(folder / "a.npz")]
    return best(
        lambda: subprocess.run([*program, *arguments(feature, folder, count), *output], check=True),
        1,
    )


def everything(counts: Sequence[int] = (5000, 100_000, 250_000, 1_000_000)) -> Iterator[object]:
    with tempfile.TemporaryDirectory() as name:
        make_files(folder := Path(name))
        for count in counts:
            yield (
                f"{count:>9,} dots{'':10}Python ms  x flow  "
                f"Blender ms  command line to frame {FRAMES}, s"
            )
            plain = 0.0
            for label, feature in FEATURES.items():
                python, blender = (
                    in_python(feature, folder, count),
                    in_blender(feature, folder, count),
                )
                plain = plain or python
                command = (
                    ""
                    if feature.stirred
                    else f"{on_the_command_line(feature, folder, count):10.1f}"
                )
                yield (
                    f"{label:24}{1000 * python:9.1f}{python / plain:8.2f}"
                    f"{1000 * blender:12.1f}{command}"
                )
            start, goal = (
                fs.stipple(folder / n, count=count).position for n in FEATURES["morph"].files
            )
            still = best(lambda count=count: fs.stipple(folder / "photo.png", count=count), 2)
            yield Timing(
                "matching a morph",
                best(lambda a=start, b=goal: finished(matching(a, b)), 2),
                "a still",
                still,
            )


if __name__ == "__main__":
    for line in everything([int(count) for count in sys.argv[1:]] or [250_000]):
        print(line, flush=True)
