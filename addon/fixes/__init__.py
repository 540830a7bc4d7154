"""The audit's edits to a scene. Each runs only on request, and refuses where it could do harm."""

from collections.abc import Callable
from typing import Any, NamedTuple

import bpy

from ...core.audit.schema import Case, Finding
from ...core.text import listed
from ..audit.names import objects_by_name
from ..scene.track.handles import Handle
from .detail import reduce
from .guards import Guards, Refusal
from .reshaping import join, realign, split
from .sharing import hide, link


class Fix(NamedTuple):
    label: str
    about: str
    apply: Callable[[list[Any], Case, Guards], None]  # checks all before it changes any


FIXES = {
    "link": Fix("Link Data", "Share one mesh among objects that match in every way", link),
    "hide": Fix("Hide Extras", "Disable all but one of each set in renders", hide),
    "split": Fix("Separate Clusters", "Make an object of each cluster of pieces", split),
    "realign": Fix("Realign Axes", "Turn each object's axes to follow its shape", realign),
    "join": Fix("Join", "Join each pile into one object", join),
    "reduce": Fix("Reduce Detail", "Lower the render subdivision, or add a Decimate", reduce),
}


class Outcome(NamedTuple):
    fixed: int  # cases
    refusals: list[str]


def apply_fix(finding: Finding) -> Outcome:
    """Fix each of the finding's cases that can be. The others are left as they are."""
    if finding["fix"] not in FIXES:
        raise ValueError(f"the rule {finding['rule']} has no fix to apply")
    if bpy.context.mode != "OBJECT":
        raise ValueError("fixes run in Object Mode")
    bpy.context.view_layer.update()
    handles = {name: Handle(obj) for name, obj in objects_by_name().items()}
    guards, refusals = Guards(), []
    for case in finding["cases"]:
        objects = [name in handles and handles[name].get() for name in case["objects"]]
        try:
            if not all(objects):
                raise Refusal(f"{listed(case['objects'])}: renamed or deleted since the audit")
            FIXES[finding["fix"]].apply(objects, case, guards)
        except Refusal as refusal:
            refusals.append(str(refusal))
    return Outcome(len(finding["cases"]) - len(refusals), refusals)
