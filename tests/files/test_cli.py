import shlex
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import flowing_stipple as fs
from flowing_stipple.files.cli.flags import flag_of, parser, written
from flowing_stipple.files.cli.main import run
from flowing_stipple.solver.model.settings import SPECS, Settings
from tests import pictures

pytestmark = pytest.mark.usefixtures("picture_folder")
PROGRAM = [sys.executable, "-c", "from flowing_stipple.files.cli.main import main; exit(main())"]


def command(line):
    try:
        return run(["--count", "300", "--pixels", "96", *shlex.split(line)])
    except SystemExit as stop:
        return stop.code


def test_flags_and_keys_reach_the_simulation():
    assert command("a.png --flow-speed 0:0,4:.2 --invert --seed 3 --fps 30 --frame 5 -o a.npz") == 0
    settings = {"flow_speed": {0: 0, 4: 0.2}, "invert": True, "seed": 3}
    expected = fs.Simulation("a.png", count=300, fps=30, **settings).frame(5)
    np.testing.assert_array_equal(np.load("a.npz")["position"], expected.position)


def test_every_setting_has_a_flag_that_takes_its_default():
    valued = {name: s.default for name, s in SPECS.items() if not isinstance(s.default, bool)}
    flags = [word for name, value in valued.items() for word in (flag_of(name), written(value))]
    parsed = vars(parser().parse_args(["a.png", "-o", "a.svg", *flags]))
    for name in valued:
        if name == "palette":
            np.testing.assert_allclose(parsed[name], valued[name], atol=0.5 / 255)
        else:
            assert parsed[name] == getattr(Settings(), name)
    assert all(flag_of(name) in parser().format_help() for name in SPECS)


def test_every_format_in_one_run(picture_folder):
    starts = {"svg": b"<?xml", "PNG": b"\x89PNG", "npz": b"PK", "csv": b"id,", "gif": b"GIF8"}
    starts |= {"usda": b"#usda", "mp4": b"\0\0\0 ftyp"}
    assert command("a.png --frames 3 " + " ".join(f"-o 'é 出.{s}'" for s in starts)) == 0
    for suffix, start in starts.items():
        assert (picture_folder / f"é 出.{suffix}").read_bytes().startswith(start)
    assert Image.open("é 出.gif").n_frames == 3


@pytest.mark.parametrize("flags", ["", "--invert"])
def test_a_preview_looks_like_the_picture(flags):
    assert command(f"a.png --count 3000 {flags} -o out.png") == 0
    drawn, picture = (Image.open(name).convert("L").resize((8, 8)) for name in ("out.png", "a.png"))
    assert abs(np.asarray(drawn, int) - np.asarray(picture)).mean() < 12


def test_a_morph_runs_to_its_last_arrival(picture_folder):
    assert command("a.png b.png --arrivals 0 4 -o 'm_##.npz'") == 0
    assert sorted(p.name for p in picture_folder.glob("m_*")) == [f"m_0{n}.npz" for n in range(5)]
    expected = fs.Simulation(fs.Morph({0: "a.png", 4: "b.png"}), count=300).frame(4)
    np.testing.assert_array_equal(np.load("m_04.npz")["position"], expected.position)


@pytest.mark.parametrize(
    ("name", "written"),
    [(name, [name]) for name in ("Poster #2", "C#", "#ff0000", "No. #", "## a", "a_#2")]
    + [("a_#", ["a_0", "a_1"]), ("a##", ["a00", "a01"]), ("####", ["0000", "0001"])]
    + [("#2 #### #3", ["#2 0000 #3", "#2 0001 #3"])],
)
def test_only_an_unmistakable_pattern_is_a_sequence(picture_folder, name, written):
    assert command(f"a.png --frames 2 -o '{name}.csv'") == 0
    assert sorted(path.stem for path in picture_folder.glob("*.csv")) == written


def test_keys_may_start_before_frame_0():
    parsed = parser().parse_intermixed_args(shlex.split("a.png --hold -5:1,5:0 -o a.svg"))
    assert parsed.hold == {-5: 1, 5: 0}


def test_a_palette_chooses_its_inks_and_paper_lies_under_one_ink_too():
    assert command("a.png --palette 0000ff,ff0000 -o a.npz") == 0
    assert np.load("a.npz")["inks"].tolist() == [[0, 0, 1], [1, 0, 0]]
    assert command("logo.png --paper f8f0e0 -o out.png") == 0
    assert Image.open("out.png").getpixel((0, 0)) == (0xF8, 0xF0, 0xE0)
    assert fs.stipple("a.png", count=50, palette=["#0000ff", "#ff0000"]).inks[1] == (1, 0, 0)
    with pytest.raises(fs.StippleError, match="give the paper when you draw"):
        fs.stipple("a.png", paper="#f8f0e0")


def test_footage_in_a_morph_and_as_a_mask(picture_folder):
    assert command("b.png --fps 30 --frames 5 -o clip.mp4") == 0
    extras = "--mask shot_####.png --importance clip.mp4 --levels 1"
    assert command(f"a.png clip.mp4 --arrivals 0 2 {extras} -o m_##.npz") == 0
    assert len(list(picture_folder.glob("m_*"))) == 5
    clip, shot = fs.Footage("clip.mp4"), fs.Footage("shot_####.png")
    expected = fs.Simulation(
        fs.Morph({0: "a.png", 2: clip}), count=300, fps=30, mask=shot, importance=clip, levels=1
    )
    np.testing.assert_array_equal(np.load("m_04.npz")["position"], expected.frame(4).position)


def test_a_video_keeps_its_rate_and_length():
    assert command("a.png --fps 30 --frames 5 -o clip.mp4") == 0
    assert command("clip.mp4 -o again.mp4") == 0
    again = fs.Footage("again.mp4")
    assert (again.fps, again.length(30)) == (30, 5)


def test_a_pen_that_is_too_wide_gets_a_count_that_fits(capsys):
    assert command("a.png --width-mm 20 --pen-mm 2 -o a.svg") == 0
    fitting = 400 * pictures.ink(np.asarray(Image.open("a.png"))).mean() / np.pi
    assert f"About {fitting:.0f} " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("gone.png -o x.svg", 1, "gone.png"),
        ("junk.png -o x.svg", 1, "junk.png"),
        ("model.obj -o x.csv", 1, "On Mesh in Blender, or with fs.Mesh"),
        ("blank.png -o x.mp4", 1, "blank.png"),
        ("a.png -o x.pdf", 1, ".svg .png"),
        ("a.png -o nowhere/x.svg", 1, "no folder nowhere"),
        ("a.png -o x.svg -o ./a.png", 1, "would replace the input"),
        ("'shot_####.png' -o 'shot_####.png'", 1, "would replace the input"),
        ("a.png b.png --arrivals 3 3 -o x.gif", 1, "--arrivals"),
        ("a.png --frames 0 -o x.gif", 1, "--frames"),
        ("a.png --seed 0:1,5:2 -o x.gif", 1, "seed can't be animated"),
        ("'shot_000#.png' -o x.svg", 1, "no file"),
        ("a.png -o 'x_####.mp4'", 1, "leave out the #"),
        ("a.png --inks cmyk --palette 102040,e04020 -o x.svg", 1, "palette needs inks"),
        ("a.png --inks single --palette 102040,e04020 -o x.svg", 1, "palette needs inks"),
        ("a.png --inks cmyk --paper f8f0e0 -o x.svg", 1, "paper needs inks"),
        ("a.png --inks cmyk --color ff0000 -o x.svg", 1, "single ink"),
        ("a.png --color blue -o x.png", 1, "#rrggbb"),
        ("a.png --blender nothing -o x.blend", 1, "no program nothing"),
        ("a.png --count 99999999999 -o x.svg", 2, "20,000,000"),
        ("a.png --hold 0:1,x -o x.svg", 2, "FRAME:VALUE"),
        ("a.png", 2, "-o"),
    ],
)
def test_errors_are_one_line_and_change_nothing(picture_folder, capfd, line, status, message):
    (picture_folder / "junk.png").write_bytes((picture_folder / "a.png").read_bytes()[:900])
    (picture_folder / "model.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    pictures.save(np.full((9, 9), 255, np.uint8), "blank.png")
    before = {path: path.read_bytes() for path in picture_folder.iterdir()}
    assert command(f"{line} --quiet") == status
    (error,) = capfd.readouterr().err.splitlines()
    assert error.startswith("flowing-stipple: ") and message in error
    assert before == {path: path.read_bytes() for path in picture_folder.iterdir()}


def test_progress_shows_and_ctrl_c_is_clean(picture_folder):
    (picture_folder / "old.mp4").write_text("yesterday's")
    before = set(picture_folder.iterdir())
    arguments = ["a.png", "--count", "300", "--frames", "999999", "-o", "old.mp4"]
    with open(log := picture_folder.with_suffix(".log"), "w") as stderr:
        process = subprocess.Popen([*PROGRAM, *arguments], stderr=stderr)
    try:
        deadline = time.monotonic() + 300
        while "%" not in log.read_text() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
    assert "%" in log.read_text() and "Traceback" not in log.read_text()
    assert set(picture_folder.iterdir()) == before
    assert (picture_folder / "old.mp4").read_text() == "yesterday's"


def test_a_loop_that_cannot_close_says_why(capsys):
    assert command("a.png --loop-frames 4 --gamma 0:1,2:2 --quiet -o a.gif") == 0
    assert "The loop can't close: Gamma" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "unread"),
    [
        ("--pen-mm 0.5 -o x.png", ["--pen-mm"]),
        ("--frames 2 --shape dashes -o x.csv", ["--shape", "--pixels", "--frames"]),
        ("--frames 2 --pen-mm 0.5 --shape dashes -o x.svg -o x_###.png", []),
    ],
)
def test_a_flag_that_no_output_reads_is_named(capsys, line, unread):
    assert command(f"a.png -q {line}") == 0
    assert [note.split()[1] for note in capsys.readouterr().err.splitlines()] == unread
