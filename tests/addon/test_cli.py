"""The cast, render and demo commands, and how every command fails."""

import json
import os
import sys

import bpy
import numpy as np
import pytest

import raylens
from raylens.addon.cli import main
from raylens.addon.files import atomic_path
from raylens.addon.images import write_png
from support import blender as b

RAY = ("--origin", "0.5", "0", "9", "--direction", "0", "0", "-2e0")


@pytest.fixture
def run(capfd):
    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def blend(tmp_path):
    """A cube that rises from z = 0 at frame 0 by 1 a frame, over a floor and under a light."""
    b.grid("Floor", (0, 0, -9), size=20)
    b.cube("Würfel 箱").driver_add("location", 2).driver.expression = "frame"
    b.camera((0, 0, 20), type="ORTHO", ortho_scale=8).rotation_euler = (0, 0, 0)
    b.light("SUN", (0.2, 0, 1), name="Sun")
    b.assign(bpy.context.scene.render, resolution_x=32, resolution_y=24)
    return b.save(tmp_path / "сцена one.blend", compress=True).rename(tmp_path / "сцена one.BLEND")


def test_cast_prints_json_and_nothing_else(blend):
    done = b.run_raylens("cast", blend, *RAY, "--json", "--shadows", "--frame", "-2.5")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    hit = report["hit"]
    assert (hit["object"], hit["face"], hit["position"]) == ("Würfel 箱", 5, [0.5, 0, -1.5])
    assert (hit["t"], hit["distance"], report["frame"]) == (5.25, 10.5, -2.5)
    assert [(each["light"], each["state"]) for each in report["shadows"]] == [("Sun", "lit")]
    assert report["totals"] == {
        "instances": 2,
        "meshes": 2,
        "triangles": 14,
        "placed_triangles": 14,
    }


def test_cast_as_text(blend, run):
    status, out, _ = run("cast", blend, "--pixel", 8, 12, "--shadows")
    assert status == 0
    assert "Hit       Floor, face 0" in out
    assert "Sun: blocked by Würfel 箱" in out
    assert "Miss" in run("cast", blend, "--origin", 0, 0, 9, "--direction", 0, 0, 1)[1]
    assert "Hit       Floor" in run("cast", blend, *RAY, "--exclude", "Würfel 箱")[1]


def test_names_cannot_control_the_terminal(tmp_path, run):
    b.cube("a\x1b[2J\nb")
    assert "a\\x1b[2J\\nb, face" in run("cast", b.save(tmp_path / "a.blend"), *RAY)[1]
    assert "a\\x1b[2J.blend" in run("cast", tmp_path / "a\x1b[2J.blend", *RAY)[2]


def export_glb(path):
    """In a process of its own, which Blender 4.2's exporter crashes as it exits."""
    b.run_python(
        "import bpy, os, sys; bpy.ops.wm.open_mainfile(filepath=sys.argv[1])\n"
        "bpy.ops.export_scene.gltf(filepath=sys.argv[2]); os._exit(0)",
        b.save(f"{path}.blend"),
        path,
    )


EXPORTERS = {
    "obj": lambda path: bpy.ops.wm.obj_export(filepath=path),
    "ply": lambda path: bpy.ops.wm.ply_export(filepath=path),
    "stl": lambda path: bpy.ops.wm.stl_export(filepath=path),
    "glb": export_glb,
    "fbx": lambda path: bpy.ops.export_scene.fbx(filepath=path),
    "usdc": lambda path: bpy.ops.wm.usd_export(filepath=path),
    "abc": lambda path: bpy.ops.wm.alembic_export(filepath=path, start=1, end=1),
}


@pytest.mark.parametrize("suffix", EXPORTERS)
def test_imported_files_whole_and_cut_short(suffix, tmp_path, run):
    b.cube(location=(0, 0, 1))
    EXPORTERS[suffix](str(tmp_path / f"model.{suffix}"))
    path = (tmp_path / f"model.{suffix}").rename(tmp_path / f"мой model.{suffix.upper()}")
    status, out, err = run("cast", path, *RAY, "--json")
    assert (status, err) == (0, "")
    assert json.loads(out)["hit"]["distance"] == pytest.approx(7)

    whole = path.read_bytes()
    for end in (40, -4) if suffix == "obj" else (-200,):
        path.write_bytes(whole[:end])
        assert_refused(run("cast", path, *RAY), "cannot read")


@pytest.mark.parametrize(
    ("ending", "whole"),
    [
        *((end, False) for end in ("v 1 2", "vn", "f 1 2", "f 1/1 2/1 3", "f 1//1 2//1 3//")),
        *((end, True) for end in ("", "v 1 2 3", "f -1 2 3", "f 1 2 3 # top", "# f", "g", "  ")),
    ],
)
def test_an_obj_with_no_final_line_break(ending, whole, tmp_path, run):
    path = tmp_path / "typed.obj"
    path.write_text(f"v -9 0 -9\nv 9 0 -9\nv 0 0 9\nf 1 2 3\n{ending}")
    result = run("cast", path, *RAY, "--json")
    if whole:
        assert json.loads(result[1])["hit"]["distance"] == pytest.approx(9)
    else:
        assert_refused(result, "cut short")


def assert_refused(result, words):
    status, out, err = result
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert err.startswith("raylens: error: ")
    assert words in err


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_truncated_blend(compress, share, tmp_path, run):
    b.cube()
    path = b.save(tmp_path / "cut.blend", compress=compress)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert_refused(run("cast", path, *RAY), "cannot read")


def test_other_unreadable_files(tmp_path, run):
    for name, content, words in (
        ("empty.blend", b"", "is empty"),
        ("text.blend", b"hello", "cannot read"),
        ("future.blend", b"BLENDER17-99v9900" + bytes(100), "cannot read"),
        ("notes.txt", b"hello", "not a known kind of file"),
    ):
        (tmp_path / name).write_bytes(content)
        assert_refused(run("cast", tmp_path / name, *RAY), words)
    assert_refused(run("cast", tmp_path / "absent.blend", *RAY), "No such file")
    assert_refused(run("cast", tmp_path, *RAY), "Is a directory")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("cast", "--origin --pixel is required"),
        ("cast --origin 0 0 0", "--direction"),
        ("cast --origin 0 0 nan --direction 0 0 1", "not a finite number"),
        ("cast --origin 0 0 0 --direction 0 0 0", "must not be zero"),
        ("cast --pixel 32 0", "outside the 32 x 24 image"),
        ("cast --pixel 0 0 --camera Nope", "no camera named 'Nope'"),
        ("cast --pixel 0 0 --camera Floor", "not a camera"),
        ("cast --pixel 0 0 --light Nope", "no light named 'Nope'"),
        ("cast --pixel 0 0 --scene Nope", "no scene named 'Nope'"),
        ("cast --pixel 0 0 --view-layer Nope", "no view layer named 'Nope'"),
        ("cast --pixel 0 0 --frame 1e9", "outside Blender's range"),
        ("render -o out --pass colour", "invalid choice"),
        ("render -o out --frames 5-1", "ends before it starts"),
        ("render -o out --frames one", "not a frame range"),
        ("render -o out --frames 1-999999", "past the limit"),
        ("render -o out --size 0 5", "1 or more"),
        ("render -o out --size 99999 99999", "past the limit"),
        ("render -o out --samples 999999", "past the limit"),
        ("render -o out --camera Nope", "no camera named"),
        ("render -o out --pass depth --light Nope", "no light named"),
        ("render -o taken/out", "cannot write to the folder"),
        ("render -o taken", "it is a file"),
    ],
)
def test_bad_arguments(arguments, words, blend, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    command, *options = arguments.split()
    assert_refused(run(command, blend, *options), words)
    assert not (tmp_path / "out").exists()


def test_scripts_stay_off_unless_asked_for(tmp_path):
    marker = tmp_path / "ran"
    script = b.assign(bpy.data.texts.new("script.py"), use_module=True)
    script.write(f"open({str(marker)!r}, 'w').close()")
    b.cube().driver_add("location", 2).driver.expression = "len(str(frame))"
    path = b.save(tmp_path / "scripted.blend")
    bpy.app.driver_namespace.clear()  # or Blender 4.x would not let this process exit
    done = b.run_raylens("cast", path, *RAY)
    assert done.returncode == 0
    assert "scripts are off" in done.stderr
    assert not marker.exists()
    done = b.run_raylens("cast", path, *RAY, "--run-scripts", "--json")
    assert (json.loads(done.stdout)["hit"]["distance"], done.stderr) == (5, "")
    assert marker.exists()


def test_what_is_skipped_is_reported(tmp_path, run):
    b.add("Wire", b.mesh_of([(0, 0, 0)]))
    status, out, err = run("cast", b.save(tmp_path / "a.blend"), *RAY, "--json")
    assert (status, err) == (0, "raylens: warning: skipped Wire: it has no faces\n")
    assert json.loads(out)["skipped"] == [{"name": "Wire", "reason": "it has no faces"}]


def test_render_writes_every_pass_of_every_frame(blend, run, tmp_path):
    before, out = blend.read_bytes(), tmp_path / "new" / "папка #1"
    status, _, err = run("render", blend, "--frames", "-1-1x2", "-o", out)
    record = json.loads((out / "passes.json").read_text())
    assert (status, record["frames"], record["size"]) == (0, [-1, 1], [32, 24])
    assert "frame -1" in err
    assert len(list(out.iterdir())) == 21
    assert blend.read_bytes() == before

    def load(name, frame="0001"):
        assert b.read_image(out / f"{name}_{frame}.png").shape == (24, 32, 4)
        return np.load(out / f"{name}_{frame}.npy")

    assert (load("depth")[12, 16], load("depth", "-001")[12, 16], load("depth")[0, 0]) == (
        18,
        20,
        29,
    )
    assert [record["objects"][n] for n in load("object")[12, [0, 16]]] == ["Floor", "Würfel 箱"]
    assert (load("normal") == (0, 0, 1)).all()
    assert list(load("shadow")[12, [8, 16, 30]]) == [0, 1, 1]
    assert load("cost")[12, 16] > load("cost")[0, 0] > 0


@pytest.mark.parametrize(("frames", "reads"), [([], 1), (["--frames", "2-4"], 3)])
def test_render_reads_each_frame_once(frames, reads, blend, run, tmp_path, walks):
    assert run("render", blend, *frames, "-o", tmp_path)[0] == 0
    assert len(walks) == reads


def test_render_with_no_camera_and_no_light(tmp_path, run):
    b.sphere(location=(50, 0, 0))
    status, _, err = run("render", b.save(tmp_path / "a.blend"), "--size", 40, 30, "-o", tmp_path)
    shadow, depth = np.load(tmp_path / "shadow_0001.npy"), np.load(tmp_path / "depth_0001.npy")
    assert status == 0
    assert "stand-in sun" in err
    assert (shadow[15, 20], depth[0, 0]) == (1, np.inf)
    np.testing.assert_array_equal(b.read_image(tmp_path / "depth_0001.png")[..., 3], depth < np.inf)


def test_render_of_an_empty_scene(tmp_path, run):
    assert run("render", b.save(tmp_path / "a.blend"), "--size", 4, 3, "-o", tmp_path)[0] == 0
    assert (np.load(tmp_path / "object_0001.npy") == -1).all()


def test_demo(tmp_path, run):
    status, out, _ = run("demo", "-o", tmp_path)
    assert status == 0
    for words in ("Hit     Statue", "Hit     Ball", "refit: Flag", "Sun: lit", "blocked by"):
        assert words in out
    assert (
        "Hit       Ball"
        in run("cast", tmp_path / "demo.blend", "--pixel", 480, 270, "--frame", 24)[1]
    )


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_leaves_only_whole_files(blend, tmp_path):
    out = tmp_path / "out"
    ending = b.interrupt_raylens("render", blend, "--frames", "1-9999", "-o", out)
    assert ending == ("raylens: interrupted\n", 130)
    assert all(path.suffix in (".npy", ".png") and path.name[0] != "." for path in out.iterdir())


def test_with_no_blender_help_works_and_a_command_says_how_to_get_it(tmp_path):
    assert "--pixel" in b.run_raylens("cast", "--help", first=b.WITHOUT_BPY).stdout
    done = b.run_raylens("demo", first=b.WITHOUT_BPY, cwd=tmp_path)
    assert_refused((done.returncode, done.stdout, done.stderr), "pip install '.[blender]'")


@pytest.mark.skipif(sys.platform != "linux", reason="breaks one of Linux's libraries")
def test_a_system_library_that_blender_cannot_load_is_named(tmp_path):
    (tmp_path / "libXi.so.6").touch()
    done = b.run_raylens("demo", cwd=tmp_path, env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})
    assert_refused((done.returncode, done.stdout, done.stderr), "libXi.so.6")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "report.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_png_values_survive_and_no_image_is_left(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 5, 4), np.uint8)
    write_png(tmp_path / "a.png", pixels)
    assert not bpy.data.images
    np.testing.assert_array_equal(np.round(b.read_image(tmp_path / "a.png") * 255), pixels)


def test_an_fbx_with_a_light_is_read(run, tmp_path):
    b.cube()
    b.light()
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "lit.fbx"))
    status, out, _ = run("cast", tmp_path / "lit.fbx", *RAY, "--json")
    assert (status, json.loads(out)["hit"]["distance"]) == (0, pytest.approx(8))


def test_version(run):
    assert run("--version")[:2] == (0, f"raylens {raylens.__version__}\n")
