"""Reading, merging, comparing and writing reports, none of which needs Blender."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from raylens.core.audit import RULES, make_limits, make_report, merge, read_report
from raylens.core.audit.writers import WRITERS, summary_lines, to_csv, to_html, to_json
from support import shapes
from support.audit import by_rule, measured, shot_of
from support.shapes import placed

VERSION_1 = Path(__file__).parents[1] / "data" / "audit-v1.json"
HOSTILE = ["<img src=x onerror=alert(1)>", '"></td></script><b>&amp;', "=1+1", " @SUM(A1)", "箱\n,"]
BALL = shapes.sphere(10)


def twins(frame=1, names=("A", "B"), **settings):
    return measured(shot_of([(n, BALL, placed(scale=3)) for n in names], frame), **settings)


def test_a_version_1_report_still_opens():
    report = read_report(VERSION_1)
    (scene,) = report["scenes"]
    assert by_rule(scene)["coincident"]["objects"] == ["Statue", "Statue.001"]
    again = make_report(merge([scene]), report["limits"], baseline=report)
    assert again["scenes"][0]["totals"] == scene["totals"]
    assert again["scenes"][0]["baseline"]["costlier_objects"] == []
    assert all("Statue" in write(again) for write in WRITERS.values())


def places_in(value, path=()):
    """The path to everything in a JSON value, through the first item of each list."""
    items = value.items() if isinstance(value, dict) else enumerate(value[:1])
    for key, each in items:
        yield (*path, key)
        if isinstance(each, dict | list):
            yield from places_in(each, (*path, key))


@pytest.mark.parametrize("damage", ["missing", None, "text", -1, 0, 1e308, [], {}])
def test_a_damaged_report_is_refused_or_harmless(damage, tmp_path):
    text, path, refused = VERSION_1.read_text(), tmp_path / "report.json", 0
    for *parents, last in places_in(json.loads(text)):
        holder = data = json.loads(text)
        for key in parents:
            holder = holder[key]
        if damage == "missing":
            del holder[last]
        else:
            holder[last] = damage
        path.write_text(json.dumps(data))
        try:
            report = read_report(path)
        except ValueError as error:
            refused += str(path) in str(error)
            continue
        again = make_report(merge(report["scenes"]), report["limits"], report)
        assert all([*(write(again) for write in WRITERS.values()), [*summary_lines(again), ""]])
    assert refused > 30


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_survives_other_tools(encoding, tmp_path):
    report = make_report([twins(names=HOSTILE)])
    rewritten = re.sub(r"(\d)\.0\b(?=,?\n)", r"\1", to_json(report | {"added_later": 1}))
    (tmp_path / "a.json").write_text(rewritten, encoding=encoding, newline="\r\n")
    assert read_report(tmp_path / "a.json") == report


def test_merging_is_the_same_in_any_order_and_grouping():
    a, b, c = (twins(frame) for frame in (-1, 0, 1))
    assert merge([a, b, c]) == merge([c, *merge([b, a])])
    assert len(merge([a, b, twins(file="other.blend")])) == 2


def test_one_file_under_two_mounts_is_one_and_two_copies_are_two():
    here = twins(1, file="/mnt/a.blend")
    assert len(merge([here, twins(2, file="Z:\\shots\\a.blend")])) == 1
    assert len(merge([here, twins(1, file="/backup/a.blend")])) == 2


def test_what_cannot_be_merged():
    for other, words in (
        (twins(1), "frame 1 is in more than one"),
        (twins(2, seed=5), "one has seed 0, and another 5"),
        (twins(2) | {"sha256": "1"}, "the file changed"),
    ):
        with pytest.raises(ValueError, match=words):
            merge([twins(1), other])


def test_the_baseline_shows_what_is_new_fixed_and_costlier():
    before = make_report([twins(names="ABC")])
    changes = make_report([twins(names="ABDEF")], baseline=before)["scenes"][0]["baseline"]
    assert {"rule": "coincident", "objects": ["D", "E", "F"]} in changes["new"]
    assert changes["fixed"] == [{"rule": "coincident", "objects": ["C"]}]
    assert [change["rule"] for change in changes["costlier"]] == ["coincident"]
    same = make_report([twins(names="ABC", seed=9)], baseline=before)["scenes"][0]["baseline"]
    assert not any(same[key] for key in ("new", "fixed", "costlier", "costlier_objects"))


def test_only_new_lets_known_findings_pass():
    known, strict = make_report([twins()]), make_limits(fail_on="warning")
    lenient = strict | {"only_new": True}
    assert not make_report([twins()], strict, known)["passed"]
    assert make_report([twins()], lenient, known)["passed"]
    assert not make_report([twins(names="ABC")], lenient, known)["passed"]


def test_an_ignored_object_or_rule_has_no_finding():
    for settings in ({"ignore_rules": ["coincident"]}, {"ignore_objects": ["B*"]}):
        scene = make_report([twins(names=["A", "B.001"], **settings)])["scenes"][0]
        assert (scene["findings"], len(scene["objects"])) == ([], 2)


def test_names_stay_text_in_csv():
    text = to_csv(make_report([twins(names=HOSTILE)])).removeprefix("\ufeff")
    names = {row["name"] for row in csv.DictReader(io.StringIO(text, newline=""))}
    assert names == {*HOSTILE[:2], "'=1+1", "' @SUM(A1)", HOSTILE[4]}


def test_every_rule_is_documented_with_its_threshold():
    page = (Path(__file__).parents[2] / "docs" / "audit.md").read_text(encoding="utf-8")
    for rule in RULES.values():
        row = next(line for line in page.splitlines() if line.startswith(f"| `{rule.id}` |"))
        share = rule.unit.startswith("share")
        assert (f"{rule.threshold:.0%}" if share else f"{rule.threshold:,}") in row.split("|")[3]


DRIVER = """<iframe srcdoc="%s" width="1200" onload="
const page = this.contentDocument, table = page.querySelector('article table');
const names = () => [...table.querySelectorAll('td.name span')].map((each) => each.textContent);
const click = (text) => {
  [...table.querySelectorAll('button')].find((each) => each.textContent == text).click();
  return names();
};
document.body.textContent = encodeURIComponent(JSON.stringify({
  first: names(), falling: click('Triangles'), rising: click('Triangles'),
  headings: [...page.querySelectorAll('article:first-of-type h2')].map((h) => h.firstChild.data),
  widths: [...page.images].map((image) => image.naturalWidth),
  bars: page.querySelectorAll('svg rect').length,
  scripts: page.scripts.length,
  overflow: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  fetched: this.contentWindow.performance.getEntriesByType('resource').length,
}));
"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_chromium(tmp_path):
    balls = [
        (name, shapes.sphere(3 + 2 * i), placed((i - 2, 0, 0))) for i, name in enumerate(HOSTILE)
    ]
    scene = measured(shot_of([*balls, ("Twin", *balls[0][1:])]), file=HOSTILE[0])
    scene["pictures"] = read_report(VERSION_1)["scenes"][0]["pictures"]
    errors = [{"file": HOSTILE[0], "error": HOSTILE[0]}]
    report = make_report([scene], make_limits(max_triangles=5), errors=errors)
    page = tmp_path / "driver.html"
    page.write_text(f"<meta charset=utf-8>{DRIVER % html.escape(to_html(report))}", "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", page.as_uri()]
    dom = subprocess.run([shutil.which("chromium"), *flags], capture_output=True, timeout=120)
    seen = json.loads(unquote(re.search("<body>(.*)</body>", dom.stdout.decode())[1]))

    assert seen["first"] == [row["name"] for row in scene["objects"]]
    assert seen["falling"][:4] == HOSTILE[:0:-1]
    assert seen["rising"][2:] == HOSTILE[1:]
    assert seen["headings"] == ["Failed", "Heat maps", "Objects", "Findings", "Frames"]
    assert (len(seen["widths"]), min(seen["widths"]) > 0, seen["bars"]) == (4, True, 5)
    assert (seen["scripts"], seen["overflow"], seen["fetched"]) == (1, False, 0)
