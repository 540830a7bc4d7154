"""`raylens audit` and `raylens merge`, and the examples of docs/audit.md."""

import json
import os
import re
import runpy
import shlex
from pathlib import Path

import bpy
import pytest

from raylens.addon.audit import audit, save_report
from raylens.addon.cli import main
from support import audit_scenes as scenes
from support import blender as b
from support.audit import by_rule, without_timings


@pytest.fixture
def raylens(capfd, monkeypatch, tmp_path):
    """Runs a command line in a scratch folder, with few rays. Gives status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        capfd.readouterr()
        status = main(shlex.split(line) + ["--rays=600"] * line.startswith("audit"))
        out, err = capfd.readouterr()
        return status, out, [line for line in err.splitlines() if not re.match(r" *\d+% ", line)]

    return run


@pytest.fixture
def shot(tmp_path):
    """Every kind of motion, something that appears, and something to fix."""
    scenes.refit_decay()
    b.grid("Sheet", (0, 0, -4), size=6, cuts=8).modifiers.new("Build", "BUILD").frame_duration = 6
    still = b.sphere("Boulder", (4, 0, 0))
    b.keyframes(still.modifiers.new("Displace", "DISPLACE"), "strength", {1: 0.5, 9: 0.5})
    b.keyframes(b.cube("Ghost", (0, 4, 0)), "hide_render", {1: True, 3: False})
    b.keyframes(b.cube("Mover"), "location", {-2: (0, -4, 0), 6: (3, -4, 2)})
    for _ in range(2):
        b.sphere("Twin", (3, -3, 0), subdivisions=4, radius=2)
    bpy.context.scene.frame_set(4)
    return b.save(tmp_path / "shot.blend")


def loaded(name):
    return without_timings(json.loads(Path(name).read_text()))


def test_an_audit_writes_every_report_and_changes_no_file(shot, raylens):
    original = shot.read_bytes()
    status, out, err = raylens("audit shot.blend --html out/a.html --json a.json --csv a.csv")
    assert (status, err, shot.read_bytes()) == (0, [], original)
    assert "shot.blend, frame 4" in out
    assert "Twin, Twin.001: 1 extra copy" in out
    (scene,) = loaded("a.json")["scenes"]
    assert (scene["totals"]["instances"], scene["totals"]["meshes"]) == (7, 7)
    shares = [row["cost_share"] for row in scene["objects"]]
    assert (shares, sum(shares)) == (sorted(shares, reverse=True), pytest.approx(1))
    assert len(Path("a.csv").read_text().splitlines()) == 8
    assert Path("out/a.html").read_text().count("data:image/png") == 4


def test_merged_ranges_and_jobs_equal_one_run(shot, raylens):
    raylens("audit shot.blend --frames -1-6 --json whole.json --html whole.html")
    for name, frames in zip("abcd", ("5-6", "-1-1", "2", "3-4"), strict=True):
        raylens(f"audit shot.blend --frames {frames} --json {name}.json")
    assert (
        raylens("merge a.json b.json c.json d.json --json merged.json --html merged.html")[0] == 0
    )
    assert raylens("audit shot.blend --frames -1-6 --jobs 2 --json jobs.json")[0] == 0
    assert loaded("merged.json") == loaded("whole.json") == loaded("jobs.json")
    assert Path("merged.html").read_text() == Path("whole.html").read_text()
    found = by_rule(loaded("whole.json")["scenes"][0]).keys()
    assert found >= {"coincident", "refit-decay", "topology-churn", "needless-update"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_file_is_reported_and_the_others_go_on(jobs, shot, raylens):
    Path("-cut é.blend").write_bytes(shot.read_bytes()[:5000])
    status, out, err = raylens(f"audit './-cut é.blend' shot.blend --json a.json --jobs {jobs}")
    report = loaded("a.json")
    assert (status, len(err), "cut é.blend" in err[0]) == (2, 1, True)
    assert [each["file"] for each in report["scenes"] + report["errors"]] == [
        "shot.blend",
        "-cut é.blend",
    ]
    assert "1 unreadable" in out
    assert raylens("merge a.json")[0] == 2


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--fail-on warning", 1),
        ("--fail-on error", 0),
        ("--fail-on warning --ignore-object 'Twin*'", 0),
        ("--fail-on warning --ignore-rule coincident", 0),
        ("--max-cost 5", 1),
        ("--max-triangles 1000", 1),
        ("--max-memory 0.1", 1),
        ("--max-cost 5000 --max-triangles 1e6 --max-memory 100", 0),
    ],
)
def test_what_fails_an_audit_fails_its_merge(options, status, shot, raylens):
    result = raylens(f"audit shot.blend --no-heat-maps --json a.json {options}")
    assert (result[0], "FAILED" in result[1]) == (status, status == 1)
    assert raylens("merge a.json")[0] == status


def test_a_baseline(shot, raylens):
    raylens("audit shot.blend --json old.json")
    bpy.data.objects.remove(bpy.data.objects["Twin.001"])
    b.save(shot.with_name("shot 2.blend"))
    out = raylens("audit 'shot 2.blend' --baseline old.json")[1]
    assert "Fixed    coincident: Twin, Twin.001" in out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("audit absent.blend --json a.json", "absent.blend: No such file"),
        ("audit shot.blend --frames 9-1", "ends before it starts"),
        ("audit shot.blend --frames 1-999999", "past the limit"),
        ("audit shot.blend --camera Nikon", "no camera named 'Nikon'"),
        ("audit shot.blend --scene Two", "no scene named 'Two'"),
        ("audit shot.blend --ignore-rule sliver", "no rule 'sliver'"),
        ("audit shot.blend --max-cost -1", "not a budget"),
        ("audit shot.blend --only-new", "needs --baseline"),
        ("audit shot.blend --baseline absent.json", "absent.json: No such file"),
        ("audit shot.blend --baseline cut.json", "cut.json is not JSON"),
        ("audit shot.blend --baseline shot.blend", "shot.blend is not JSON"),
        ("audit shot.blend --baseline list.json", "not an audit report"),
        ("audit shot.blend --baseline future.json", "schema_version 2"),
        ("audit shot.blend --html cut.json/a.html", "cannot write to the folder"),
        ("audit shot.blend --json shot.blend", "is a scene file"),
        ("audit shot.blend --json a --csv a", "different files"),
        ("merge cut.json --json a.json", "cut.json is not JSON"),
        ("merge hollow.json", "hollow.json is a damaged report: .errors is missing"),
    ],
)
def test_bad_input_gives_one_line(line, words, tmp_path, raylens):
    b.cube()
    b.save(tmp_path / "shot.blend")
    texts = {"cut": '{"a', "list": "[]", "future": '{"schema_version": 2}'}
    for name, text in (texts | {"hollow": '{"schema_version": 1}'}).items():
        Path(f"{name}.json").write_text(text)
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = raylens(line)
    assert (status, out, len(err)) == (2, "", 1)
    assert words in err[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_keeps_the_old_report(shot, tmp_path):
    report = tmp_path / "out" / "a.json"
    report.parent.mkdir()
    report.write_text("old")
    ending = b.interrupt_raylens("audit", shot, "--frames=1-9999", "--json", report)
    assert ending == ("raylens: interrupted\n", 130)
    assert [path.read_text() for path in report.parent.iterdir()] == ["old"]


def test_merge_needs_no_blender(shot, raylens):
    raylens("audit shot.blend --json a.json")
    assert b.run_raylens("merge", "a.json", "--html", "a.html", first=b.WITHOUT_BPY).returncode == 0
    assert "data:image/png" in Path("a.html").read_text()


def test_the_examples_in_the_manual(raylens, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "audit.md").read_text(encoding="utf-8")
    scenes.clean()
    for name in ("shot", "props"):
        b.save(tmp_path / f"{name}.blend")
    lines = re.findall(r"^raylens (.*)$", page, re.MULTILINE)
    assert len(lines) > 5
    assert [raylens(line)[0] for line in lines] == [0] * len(lines)
    Path("page.py").write_text("\n".join(re.findall("```python\n(.*?)```", page, re.DOTALL)))
    assert runpy.run_path("page.py")["report"]["passed"]


@pytest.mark.parametrize("name", ["a.glb", "a.OBJ", "a.blend1"])
def test_a_report_never_takes_the_place_of_a_scene(name, raylens):
    b.cube()
    b.save(Path("shot.blend").absolute())
    Path(name).write_text("a model")
    status, _, err = raylens(f"audit --json {name} shot.blend")
    assert (status, Path(name).read_text()) == (2, "a model")
    assert "is a scene file" in err[0]


def test_limits_cannot_pass_a_scene_whose_library_is_missing(raylens, tmp_path):
    library = tmp_path / "props.blend"
    bpy.data.libraries.write(str(library), {b.cube("Prop")})
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.objects = ["Prop"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    b.save(tmp_path / "shot.blend")
    assert raylens("audit shot.blend --max-triangles 99")[0] == 0
    library.unlink()
    assert raylens("audit shot.blend")[0] == 0
    for limit in "--max-triangles 99", "--fail-on error":
        status, out, _ = raylens(f"audit shot.blend {limit}")
        assert status == 1
        assert "linked data is missing" in out


def test_scripts_save_beside_the_file_and_name_a_baseline_by_path(tmp_path):
    b.cube()
    b.save(tmp_path / "shot.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    save_report(audit(rays=600, heat_maps=False), "//first.json")
    again = audit(rays=600, heat_maps=False, baseline=tmp_path / "first.json")
    assert again["scenes"][0]["baseline"]["new"] == []
    for name, value in ("frames", "1-3"), ("frames", 3), ("size", 512):
        with pytest.raises(ValueError, match=f"{name} must be"):
            audit(**{name: value})
