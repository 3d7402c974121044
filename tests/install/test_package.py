"""The wheel and a git URL each install a package that does the main job."""

import shutil
import sys
import tomllib

from tools.checkout import ROOT
from tools.machine import uv

STILL = (
    "import flowing_stipple as fs; print(len(fs.stipple('portrait.png', count=500)), fs.__file__)"
)


def test_the_wheel_and_a_git_url(tmp_path, bare_python, outside):
    source = tmp_path / "my-stipple"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "build", "dist", "out", "*.egg-info", "__pycache__"),
    )
    git = ("git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Test"]):
        outside(*git, *step)

    uv("build", "--out-dir", str(tmp_path / "dist"), str(source))
    uv("pip", "install", "--python", str(bare_python), *map(str, tmp_path.glob("dist/*.whl")))
    program = bare_python.with_name("flowing-stipple")
    first = outside(program, "portrait.png", "--count=500", "--frames=2", "-o=a.svg", "-o=a.mp4")
    assert first.stderr.count("Compiling") == 1
    assert (tmp_path / "a.svg").read_text().count("<circle") == 500

    uv("pip", "uninstall", "--python", str(bare_python), "flowing-stipple")
    outside(sys.executable, "-m", "pip", "--python", bare_python, "install", f"git+file://{source}")
    count, place = outside(bare_python, "-c", STILL).stdout.split(maxsplit=1)
    assert count == "500" and place.startswith(str(tmp_path / "venv"))
    assert "--flow-speed" in outside(program, "--help").stdout


def test_the_extension_and_the_package_agree():
    manifest, project = (
        tomllib.loads((ROOT / name).read_text())
        for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
    newest = (ROOT / "CHANGELOG.md").read_text().split("\n## ")[1].split()[0]
    assert newest == manifest["version"]
    inits = (init for top in ROOT.glob("*/__init__.py") for init in top.parent.rglob("__init__.py"))
    folders = {
        ".".join(("flowing_stipple", *init.parent.relative_to(ROOT).parts)) for init in inits
    }
    assert folders | {"flowing_stipple"} == set(project["tool"]["setuptools"]["packages"])
