"""Builds and validates the extension's zip for each platform, with numba's wheels inside.

python3 tools/run.py tools/build.py [PLATFORM ...]
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from importlib.metadata import files
from pathlib import Path

from tools.checkout import CACHE, ROOT


@dataclass(frozen=True)
class Platform:
    wheel_tags: str
    pythons: tuple[str, ...]  # 3.11 is Blender 4.5, 3.13 is 5.2, 3.14 is Linux distributions'
    packages: tuple[str, ...] = ("numba==0.68.1", "llvmlite==0.50.0")  # numpy is Blender's own


PLATFORMS = {
    "linux-x64": Platform("manylinux_2_28_x86_64 manylinux2014_x86_64", ("3.11", "3.13", "3.14")),
    "windows-x64": Platform("win_amd64", ("3.11", "3.13")),
    "windows-arm64": Platform("win_arm64", ("3.13",)),  # numba has no 3.11 wheel
    "macos-arm64": Platform("macosx_13_0_arm64", ("3.11", "3.13")),
    # Blender 4.5 and numba 0.62 are the last for Intel Macs.
    "macos-x64": Platform("macosx_13_0_x86_64", ("3.11",), ("numba==0.62.1", "llvmlite==0.45.1")),
}


def build(platform: str, folder: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text()
    name = "{id}-{version}-".format(**tomllib.loads(manifest)) + platform.replace("-", "_")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        source, built = Path(scratch) / "source", Path(scratch) / f"{name}.zip"
        (source / "wheels").mkdir(parents=True)
        for file in ("__init__.py", "LICENSE"):
            shutil.copy(ROOT / file, source)
        for package in ROOT.glob("*/__init__.py"):
            shutil.copytree(package.parent, source / package.parent.name)
        bundled = [
            Path(shutil.copy(wheel, source / "wheels"))
            for python in PLATFORMS[platform].pythons
            for wheel in download(platform, python, PLATFORMS[platform].packages)
        ]
        listed = json.dumps([f"./wheels/{wheel.name}" for wheel in bundled])
        (source / "blender_manifest.toml").write_text(
            f'platforms = ["{platform}"]\nwheels = {listed}\n{manifest}'
        )
        extension_tool("build", "--source-dir", source, "--output-filepath", built)
        extension_tool("validate", built)
        return built.replace(folder / built.name)


def download(platform: str, python: str, packages: tuple[str, ...]) -> list[Path]:
    folder = CACHE / "wheels" / "-".join((platform, python, *packages))
    if len(list(folder.glob("*.whl"))) < len(packages):
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={folder}"]
        tags = [f"--platform={tag}" for tag in PLATFORMS[platform].wheel_tags.split()]
        subprocess.run([*pip, *tags, f"--python-version={python}", *packages], check=True)
    return sorted(folder.glob("*.whl"))


def extension_tool(*arguments: str | Path) -> None:
    """`blender -c extension`, which the `bpy` package carries as a plain script."""
    script = next(f.locate() for f in files("bpy") or () if f.name == "blender_ext.py")
    command = [sys.executable, str(script), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(
            f"Blender refused to {arguments[0]} the extension:\n{result.stdout}{result.stderr}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds the extension's zips.")
    parser.add_argument("platforms", nargs="*", help=f"default: {' '.join(PLATFORMS)}")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="default: dist")
    arguments = parser.parse_args()
    for unknown in set(arguments.platforms) - set(PLATFORMS):
        parser.error(f"{unknown} is not one of {', '.join(PLATFORMS)}")
    for platform in arguments.platforms or PLATFORMS:
        print(build(platform, arguments.output))


if __name__ == "__main__":
    main()
