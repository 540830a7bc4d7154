"""The audit's JSON, as types.

Costs are whole box tests, summed over rays and frames, so that they add up exactly in any order.
"""

from typing import Literal, TypeAlias, TypedDict, get_args

SCHEMA_VERSION = 1

# A merge judges stored reports by these words, so they are part of the format.
NON_FINITE = "non-finite"  # in a `detail`: geometry is missing from the render
MISSING = "is missing"  # ends the `reason` of whatever a broken link has lost

Severity: TypeAlias = Literal["info", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Settings(TypedDict):
    """All that decides what is measured. Only audits with equal settings can be merged."""

    cost_model: int
    mode: str
    rays: int
    seed: int
    camera: str | None
    size: list[int] | None
    include: list[str]
    exclude: list[str]
    ignore_rules: list[str]
    ignore_objects: list[str]


class Sizes(TypedDict):
    instances: int
    meshes: int
    triangles: int
    placed_triangles: int
    bytes: int


class TreeWork(TypedDict):
    """What the trees need to follow the change from the frame before."""

    moved_instances: int
    refit_triangles: int
    rebuilt_triangles: int


class FrameRow(Sizes):
    frame: int
    rays: int
    cost: int
    cost_per_ray: float
    rays_by_kind: dict[str, int]
    cost_by_kind: dict[str, int]
    box_tests: int
    triangle_tests: int
    instance_entries: int
    tree_work: TreeWork | None
    stand_in_views: bool
    stand_in_light: bool


class ObjectRow(TypedDict):
    name: str
    cost_share: float
    cost: int
    frames: int  # in which it is present
    rays_entered: int
    rays_hit: int
    box_tests: int
    triangle_tests: int
    pixels: int  # this and the rest are the most in any one frame
    instances: int
    triangles: int
    placed_triangles: int
    bytes: int


class Observation(TypedDict):
    """What one rule saw in some objects. The first four numbers are sums over frames."""

    rule: str
    objects: list[str]
    frames: int
    cost: int  # at stake
    saved: int | None  # by the fix, where it was tried
    bytes: int  # that the fix frees
    frame: int  # the most telling one, which the rest describe
    value: float
    triangles: int
    instanced: bool
    detail: str


class Picture(TypedDict):
    name: str
    png: str  # base64
    top: float | None  # the value of the ramp's bright end


class Pictures(TypedDict):
    frame: int  # the costliest
    images: list[Picture]


class Skipped(TypedDict):
    name: str
    reason: str


class Measured(TypedDict):
    """What was measured in one file. Everything else in a report is derived from it."""

    file: str
    sha256: str | None
    scene: str
    view_layer: str
    settings: Settings
    objects: list[ObjectRow]
    frames: list[FrameRow]
    skipped: list[Skipped]
    notes: list[str]
    observations: list[Observation]
    pictures: Pictures | None
    timings: dict[str, float]


class Totals(Sizes):
    """Sizes are the most in any one frame."""

    frames: int
    rays: int
    cost: int
    cost_per_ray: float
    peak_cost_per_ray: float


class Case(TypedDict):
    """One object, or one group that is fixed together, within a finding."""

    objects: list[str]
    value: float
    cost_share: float
    triangles: int
    frame: int
    detail: str


class Outcome(TypedDict):
    cost_per_ray: float
    bytes: int


class _Gain(TypedDict, total=False):
    gain: float
    gain_of: Literal["cost", "memory"]
    before: Outcome
    after: Outcome


class Finding(_Gain):
    rule: str
    severity: Severity
    title: str
    objects: list[str]
    value: float
    threshold: float
    unit: str
    cost_share: float
    advice: str
    fix: str | None
    cases: list[Case]


class Change(TypedDict):
    rule: str
    objects: list[str]


class Costlier(TypedDict):
    name: str
    before: float  # its part of the cost per ray
    after: float


class Comparison(TypedDict):
    file: str
    before: Outcome
    comparable: bool  # whether the costs were measured alike
    new: list[Change]
    fixed: list[Change]
    costlier: list[Change]
    costlier_objects: list[Costlier]


class SceneReport(Measured):
    passed: bool
    failures: list[str]
    totals: Totals
    findings: list[Finding]
    baseline: Comparison | None


class Limits(TypedDict):
    """What makes an audit fail."""

    fail_on: Severity | None
    only_new: bool
    max_cost: float | None
    max_triangles: int | None
    max_bytes: int | None


class Unreadable(TypedDict):
    file: str
    error: str


class Report(TypedDict):
    schema_version: int
    passed: bool
    limits: Limits
    scenes: list[SceneReport]
    errors: list[Unreadable]
