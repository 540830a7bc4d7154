"""Audits of plain arrays, and small helpers for reading reports."""

import numpy as np

from raylens.core.audit import Auditor, Layout, Part, Shot, make_report, make_settings
from raylens.core.audit.reporting.tally import sum_measured
from raylens.core.sampling import View
from raylens.core.steps import finish


def shot_of(placements, frame=1, **fields):
    """`placements` are (name, mesh, transform). One Mesh object is one stored mesh."""
    names, meshes, transforms = zip(*placements, strict=True)
    stored = {mesh: index for index, mesh in enumerate(dict.fromkeys(meshes))}
    parts = {pair: i for i, pair in enumerate(dict.fromkeys(zip(names, meshes, strict=True)))}
    mesh_index = np.array([stored[mesh] for mesh in meshes])
    masks = np.full(len(names), 7, np.uint64)
    return Shot(
        frame=frame,
        layout=Layout(tuple(stored), mesh_index, np.array(transforms), masks),
        parts=tuple(Part(name, name) for name, _ in parts),
        part_index=np.array([parts[pair] for pair in zip(names, meshes, strict=True)]),
        **{"size": (320, 240), "view": View.framing(([-4] * 3, [4] * 3), 320, 240), **fields},
    )


def measured(shot, previous=None, start=None, file="scene.blend", **settings):
    settings = make_settings(**{"rays": 2000, **settings})
    row, objects, observations = finish(Auditor(settings).measure(shot, previous, start))
    names = {"file": file, "sha256": "0", "scene": "Scene", "view_layer": "ViewLayer"}
    rest = {"skipped": [], "notes": [], "pictures": None, "timings": {}}
    found = {"objects": objects, "frames": [row], "observations": observations}
    return sum_measured([{**names, "settings": settings, **found, **rest}])


def scene_report(shot, *others, **settings):
    return make_report([measured(shot, *others, **settings)])["scenes"][0]


def by_rule(scene):
    return {finding["rule"]: finding for finding in scene["findings"]}


def without_timings(report):
    return {**report, "scenes": [{**scene, "timings": None} for scene in report["scenes"]]}
