"""A report as one self-contained page: the verdict, heat maps, objects, findings and frames."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...colors import ramp
from ...text import counted, listed, percent, sentence, size_text
from ..reporting.merge import file_name
from ..schema import Finding, Picture, Report, SceneReport
from ..wording import baseline_lines, findings_text, frames_text, gain_text, notes_of, value_text
from .chart import frame_charts
from .markup import Content, Markup, tag
from .table import rules_by_object

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_OBJECTS = 2000
_OPEN_CASES, _MOST_CASES = 4, 200
_CAPTIONS = {
    "view": ("The view", "what the camera rays hit"),
    "objects": ("Objects", "each one's share of the cost"),
    "camera": ("Camera rays", "cost of each pixel"),
    "secondary": ("Shadow and bounce rays", "by where they start"),
}
_COLUMNS: Any = (
    ("rays_entered", "Entered", "Rays that entered its box", "{:,}".format),
    ("rays_hit", "Hit", "Rays that ended on it", "{:,}".format),
    ("pixels", "Pixels", "Pixels of the final image that it covers", "{:,}".format),
    ("instances", "Instances", "Placements, with all that it instances", "{:,}".format),
    ("triangles", "Triangles", "Unique triangles", "{:,}".format),
    ("bytes", "Memory", "Geometry and trees; users share a mesh's evenly", size_text),
)
_METHOD = (
    "Cost is counted in box tests, with triangle tests, instance entries and memory weighted to "
    "follow Embree's time. It covers finding hits, and not shading. Each gain was measured by "
    "making the change on a copy and casting the same rays again."
)


def to_html(report: Report) -> str:
    style, script = (
        Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js")
    )
    stops = ", ".join(
        f"rgb({r:.0f} {g:.0f} {b:.0f})" for r, g, b in ramp(np.linspace(0, 1, 9)) * 255
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_POLICY}; script-src 'sha256-{digest}'"
    scenes = report["scenes"]
    several = len(scenes) + len(report["errors"]) != 1 or not scenes
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", f"RayLens audit: {listed([file_name(scene) for scene in scenes])}"),
        tag("style", Markup(f"{style}.ramp {{ background: linear-gradient(90deg, {stops}); }}")),
    )
    main = tag(
        "main",
        tag("p.brand", "RayLens audit"),
        _overview(report) if several else None,
        (tag("article", _scene(scene, f"s{n}"), id=f"s{n}") for n, scene in enumerate(scenes)),
        tag("footer", _METHOD),
    )
    body = tag("body", main, tag("script", Markup(script)))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _tone(scene: SceneReport) -> str:
    gravest = scene["findings"][0]["severity"] if scene["findings"] else "info"
    return "error" if not scene["passed"] else "good" if gravest == "info" else gravest


def _verdict(scene: SceneReport) -> str:
    if not scene["passed"]:
        return "Failed"
    if not scene["totals"]["instances"]:
        return "Nothing to trace"
    return "Nothing costly found" if _tone(scene) == "good" else "Worth fixing"


def _overview(report: Report) -> Markup:
    scenes, errors = report["scenes"], report["errors"]
    failed = sum(not scene["passed"] for scene in scenes) + len(errors)
    files = counted(len(scenes) + len(errors), "file")
    rows = [
        tag(
            "tr",
            tag("td.name", tag("a", scene["file"], href=f"#s{number}")),
            tag("td.left", tag(f"span.pill.{_tone(scene)}", _verdict(scene))),
            tag("td.left", findings_text(scene["findings"])),
            _number(scene["totals"]["cost_per_ray"], "{:,.1f}".format),
            _number(scene["totals"]["triangles"], "{:,}".format),
            _number(scene["totals"]["bytes"], size_text),
        )
        for number, scene in enumerate(scenes)
    ]
    names = [_heading(name, left=True) for name in ("File", "Verdict", "Findings")]
    names += map(_heading, ("Cost per ray", "Triangles", "Memory"))
    return tag(
        "header",
        tag("h1", f"{failed:,} of {files} failed" if failed else f"{files} audited"),
        (tag("p.card.verdict.error", "Unreadable: ", error["error"]) for error in errors),
        _table(names, rows),
    )


def _scene(scene: SceneReport, anchor: str) -> Iterator[Content]:
    settings, totals = scene["settings"], scene["totals"]
    yield tag("h1", file_name(scene))
    about = [scene["scene"], frames_text(scene), f"{settings['mode']} geometry"]
    yield tag("p.muted", " · ".join([*about, counted(totals["rays"], "ray")]))
    yield _verdict_card(scene, anchor)
    yield _tiles(scene)
    yield (tag("p.note", note) for note in notes_of(scene))
    if pictures := scene["pictures"]:
        which = f"frame {pictures['frame']}" + (", the costliest" if totals["frames"] > 1 else "")
        yield tag("h2", "Heat maps", tag("small", which))
        yield tag("div.grid", map(_figure, pictures["images"]))
    if objects := scene["objects"]:
        shown = f"the costliest {_MOST_OBJECTS:,} of " if len(objects) > _MOST_OBJECTS else ""
        yield tag("h2", "Objects", tag("small", f"{shown}{len(objects):,}"))
        yield _objects(scene, anchor)
    if scene["findings"]:
        yield tag("h2", "Findings", tag("small", findings_text(scene["findings"])))
        yield (_finding(finding, anchor) for finding in scene["findings"])
    if changes := scene["baseline"]:
        lines = baseline_lines(scene, changes)
        yield tag("h2", "Since the baseline")
        yield tag("dl.card", ([tag(f"dt.{k.lower()}", k), tag("dd", text)] for k, text in lines))
    yield tag("h2", "Frames")
    yield tag("div.grid", frame_charts(scene["frames"]))
    if skipped := scene["skipped"]:
        yield tag("h2", "Skipped", tag("small", "rays do not meet these"))
        yield tag("dl.card", ([tag("dt", e["name"]), tag("dd", e["reason"])] for e in skipped))


def _verdict_card(scene: SceneReport, anchor: str) -> Markup:
    points = [tag("li", tag("b", sentence(failure))) for failure in scene["failures"]]
    for finding in scene["findings"]:
        if finding["severity"] != "info":
            link = tag("a", finding["title"], href=f"#{anchor}-{finding['rule']}")
            points.append(tag("li", link, f": {gain_text(finding) or listed(finding['objects'])}"))
    if changes := scene["baseline"]:
        new, costlier, fixed = map(len, (changes["new"], changes["costlier"], changes["fixed"]))
        counts = f"{new} new, {costlier} costlier, {fixed} fixed"
        points.append(tag("li", f"Findings since the baseline: {counts}"))
    if len(scene["objects"]) > 1:
        top = scene["objects"][0]
        share = f" is the costliest object, with {percent(top['cost_share'])} of the cost"
        points.append(tag("li", tag("b", top["name"]), share))
    heading = tag("h2", _verdict(scene), tag("small", findings_text(scene["findings"])))
    return tag(
        f"section.card.verdict.{_tone(scene)}", heading, tag("ul", points) if points else None
    )


def _tiles(scene: SceneReport) -> Markup:
    totals = scene["totals"]
    peak = f"peak {totals['peak_cost_per_ray']:,.1f}" if totals["frames"] > 1 else "in box tests"
    tiles = (
        ("Cost per ray", f"{totals['cost_per_ray']:,.1f}", peak),
        ("Triangles", f"{totals['triangles']:,}", f"{totals['placed_triangles']:,} placed"),
        (
            "Instances",
            f"{totals['instances']:,}",
            f"of {counted(totals['meshes'], 'mesh', 'meshes')}",
        ),
        ("Memory", size_text(totals["bytes"]), "geometry and trees"),
    )
    cards = (tag("div.card", tag("span", a), tag("b", b), tag("span", c)) for a, b, c in tiles)
    return tag("div.tiles", cards)


def _figure(picture: Picture) -> Markup:
    title, about = _CAPTIONS.get(picture["name"], (picture["name"], ""))
    scale = None
    if (top := picture["top"]) is not None:
        end = percent(top) if picture["name"] == "objects" else f"{top:,g}"
        scale = tag("span.scale", "0", tag("i.ramp"), end)
    return tag(
        "figure.card.picture",
        tag("img", src=f"data:image/png;base64,{picture['png']}", alt=f"{title}: {about}"),
        tag("figcaption", tag("span", tag("b", title), " ", about), scale),
    )


def _objects(scene: SceneReport, anchor: str) -> Markup:
    rules = rules_by_object(scene)
    severity = {finding["rule"]: finding["severity"] for finding in scene["findings"]}
    most = scene["objects"][0]["cost_share"] or 1
    rows = []
    row: Any
    for row in scene["objects"][:_MOST_OBJECTS]:
        name, share = row["name"], row["cost_share"]
        pills = (tag(f"a.pill.{severity[r]}", r, href=f"#{anchor}-{r}") for r in rules[name])
        bar = tag("span.bar", tag("i", style=f"width:{share / most:.1%}"))
        cells = [
            tag("td.name", tag("span", name), pills, data_value=name),
            tag("td.share", bar, tag("span", f"{share:.1%}"), data_value=share),
            *(_number(row[key], text) for key, _, _, text in _COLUMNS),
        ]
        rows.append(tag("tr", cells))
    names = [_heading("Object", left=True), _heading("Cost share", order="descending")]
    return _table(names + [_heading(name, about) for _, name, about, _ in _COLUMNS], rows)


def _heading(
    name: str, about: str | None = None, *, left: bool = False, order: str | None = None
) -> Markup:
    return tag("th.left" if left else "th", tag("button", name, title=about), aria_sort=order)


def _number(value: float, text: Any) -> Markup:
    return tag("td", text(value), data_value=value)


def _table(headings: Content, rows: Content) -> Markup:
    table = tag("table", tag("thead", tag("tr", headings)), tag("tbody", rows))
    return tag("div.card.scrolls", table)


def _finding(finding: Finding, anchor: str) -> Markup:
    severity, cases = finding["severity"], finding["cases"]
    lines = [
        tag("li", tag("b", listed(case["objects"], 6)), " ", tag("span.muted", case["detail"]))
        for case in cases[:_MOST_CASES]
    ]
    more = None
    if len(cases) > _OPEN_CASES:
        cut = tag("p.muted", "The JSON lists them all.") if len(cases) > _MOST_CASES else None
        summary = tag("summary", f"{len(cases) - _OPEN_CASES:,} more")
        more = tag("details", summary, tag("ul", lines[_OPEN_CASES:]), cut)
    gain = None
    if "gain" in finding:
        before, after = finding["before"], finding["after"]
        gain = tag(
            "aside",
            tag(
                "span",
                f"Measured gain in {'memory' if finding['gain_of'] == 'memory' else 'ray cost'}",
            ),
            tag("strong", percent(finding["gain"])),
            tag("span", f"Cost {before['cost_per_ray']:,.1f} → {after['cost_per_ray']:,.1f}"),
            tag("span", f"Memory {size_text(before['bytes'])} → {size_text(after['bytes'])}"),
        )
    text = tag(
        "div",
        tag("h3", tag(f"span.pill.{severity}", severity), finding["title"]),
        tag("ul", lines[:_OPEN_CASES]),
        more,
        tag("p", finding["advice"]),
        tag("p.measure", tag("code", finding["rule"]), value_text(finding)),
    )
    return tag(f"section.card.finding.{severity}", text, gain, id=f"{anchor}-{finding['rule']}")
