"""From what the rules observed over all frames to findings: one for each rule, with a severity."""

from collections import defaultdict
from collections.abc import Sequence

from .. import rules
from ..rules import LEAST_GAIN, RULES, Rule
from ..schema import NON_FINITE, SEVERITIES, Case, Finding, Measured, Observation, Outcome, Totals

LEAST_MEMORY = (0.02, 10**6)  # worth a note: this share of the scene's memory, or so many bytes

# What makes a warning, and then an error.
GAIN_STEPS = (0.10, 0.40)
MEMORY_STEPS = ((0.25, 10**6), (0.50, 250 * 10**6))  # both the share and the bytes
COST_STEP = (0.25, 20.0)  # both the share and the cost per ray; with no fix tried, never an error
TRIANGLE_STEP = 100_000  # in each frame

_FLATTENED = (
    " Cycles on a CPU merges single-user meshes into one tree anyway, so expect no gain there."
)
_OPPOSED = " Joining and separating are alternatives here: do one, then audit again."


def derive_findings(measured: Measured, totals: Totals) -> list[Finding]:
    """The gravest first, and then the ones with the most at stake."""
    by_rule = defaultdict(list)
    for observation in measured["observations"]:
        by_rule[observation["rule"]].append(observation)
    found = {}
    for rule in RULES.values():
        cases = _standing(rule, by_rule[rule.id], measured)
        if cases and (finding := _finding(rule, cases, measured, totals)):
            found[rule] = finding
    if rules.OVERLAP in found and rules.SPARSE_BOUNDS in found:
        opposed = found[rules.OVERLAP], found[rules.SPARSE_BOUNDS]
        if set(opposed[0]["objects"]) & set(opposed[1]["objects"]):
            min(opposed, key=lambda finding: finding["gain"])["advice"] += _OPPOSED
    return sorted(
        found.values(),
        key=lambda each: (-SEVERITIES.index(each["severity"]), -each.get("gain", 0)),
    )


def _standing(rule: Rule, seen: Sequence[Observation], measured: Measured) -> list[Observation]:
    """The observations that hold over the whole range, the costliest first."""
    if rule is rules.UNREACHED:
        frames = {row["name"]: row["frames"] for row in measured["objects"]}
        seen = [each for each in seen if frames.get(each["objects"][0]) == each["frames"]]
    elif rule in (rules.TOPOLOGY_CHURN, rules.NEEDLESS_UPDATE):
        compared = sum(row["tree_work"] is not None for row in measured["frames"])
        seen = seen if compared and len(measured["frames"]) > 1 else []
        seen = [{**each, "value": round(each["frames"] / compared, 4)} for each in seen]
    elif rule.weighed_by == "gain":
        seen = [each for each in seen if (each["saved"] or 0) > 0]
    seen = [each for each in seen if each["value"] >= rule.threshold]
    if rule.weighed_by in ("memory", "nothing"):
        return sorted(seen, key=lambda each: -each["bytes"])
    return sorted(seen, key=lambda each: (-(each["saved"] or each["cost"]), -each["value"]))


def _finding(
    rule: Rule, seen: Sequence[Observation], measured: Measured, totals: Totals
) -> Finding | None:
    cost, frames = totals["cost"] or 1, totals["frames"]
    memory = sum(row["bytes"] for row in measured["frames"]) / frames
    gain = sum(each["saved"] or 0 for each in seen) / cost
    freed = sum(each["bytes"] for each in seen) / frames
    freed_share, share = freed / (memory or 1), sum(each["cost"] for each in seen) / cost
    advice = rule.advice

    if rule.weighed_by == "gain":
        # Two surfaces in one place are a fault in the picture as well, however cheap.
        if gain < LEAST_GAIN and rule is not rules.COINCIDENT:
            return None
        kept = sum(each["saved"] or 0 for each in seen if each["instanced"]) / cost
        level = sum(gain >= step for step in GAIN_STEPS)
        if rule.flattened and kept < gain / 2:
            level, advice = max(level - 1, 0), advice + _FLATTENED
    elif rule.weighed_by == "memory":
        if freed_share < LEAST_MEMORY[0] and freed < LEAST_MEMORY[1]:
            return None
        level = sum(freed_share >= part and freed >= size for part, size in MEMORY_STEPS)
    elif rule.weighed_by == "cost":
        level = share >= COST_STEP[0] and share * totals["cost_per_ray"] >= COST_STEP[1]
    elif rule.weighed_by == "triangles":
        level = sum(each["triangles"] * each["frames"] for each in seen) >= TRIANGLE_STEP * frames
        level |= any(NON_FINITE in each["detail"] for each in seen)
    else:
        level = 0

    values = [each["value"] for each in seen]
    adds_up = rule in (rules.DUPLICATE_MESH, rules.UNREACHED, rules.DEGENERATE)
    finding = Finding(
        rule=rule.id,
        severity=SEVERITIES[level],
        title=rule.title,
        objects=list(dict.fromkeys(name for each in seen for name in each["objects"])),
        value=sum(values) if adds_up else max(values),
        threshold=float(rule.threshold),
        unit=rule.unit,
        cost_share=round(min(share, 1.0), 4),
        advice=advice,
        fix=rule.fix,
        cases=[_case(each, cost) for each in seen],
    )
    of_cost = rule.weighed_by == "gain" or (rule is rules.UNREACHED and gain >= LEAST_GAIN)
    if seen[0]["saved"] is not None:
        finding["gain"] = float(f"{gain if of_cost else freed_share:.4g}")
        finding["gain_of"] = "cost" if of_cost else "memory"
        finding["before"] = Outcome(cost_per_ray=totals["cost_per_ray"], bytes=round(memory))
        after = round(cost * (1 - gain) / totals["rays"], 2)
        finding["after"] = Outcome(cost_per_ray=after, bytes=round(memory - freed))
    return finding


def _case(observation: Observation, cost: int) -> Case:
    return Case(
        objects=observation["objects"],
        value=observation["value"],
        cost_share=round(observation["cost"] / cost, 4),
        triangles=observation["triangles"],
        frame=observation["frame"],
        detail=observation["detail"],
    )
