"""What a caller chooses: the settings that measure a scene, and the limits that judge it."""

from collections.abc import Sequence

import numpy as np

from .rules import RULES
from .schema import SEVERITIES, Limits, Settings, Severity
from .study.cost import COST_MODEL

DEFAULT_RAYS = 16_384
MAX_RAYS = 1_048_576


def make_settings(
    *,
    mode: str = "render",
    rays: int = DEFAULT_RAYS,
    seed: int = 0,
    camera: str | None = None,
    size: Sequence[int] | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    ignore_rules: Sequence[str] = (),
    ignore_objects: Sequence[str] = (),
) -> Settings:
    """`rays` counts each frame's camera rays. Each hit adds a shadow ray and a bounce ray."""
    if not 1 <= rays <= MAX_RAYS:
        raise ValueError(f"rays must be from 1 to {MAX_RAYS:,}, not {rays:,}")
    if not 0 <= seed < 2**32:
        raise ValueError(f"seed must be from 0 to {2**32 - 1}, not {seed}")
    if size is not None and np.shape(size) != (2,):
        raise ValueError(f"size must be a width and a height, not {size!r}")
    if unknown := sorted(set(_names(ignore_rules)) - RULES.keys()):
        raise ValueError(f"there is no rule {unknown[0]!r}; the rules are {', '.join(RULES)}")
    return Settings(
        cost_model=COST_MODEL,
        mode=mode,
        rays=int(rays),
        seed=int(seed),
        camera=camera,
        size=None if size is None else list(size),
        include=_names(include),
        exclude=_names(exclude),
        ignore_rules=_names(ignore_rules),
        ignore_objects=_names(ignore_objects),
    )


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else sorted(set(names))


def make_limits(
    *,
    fail_on: Severity | None = None,
    only_new: bool = False,
    max_cost: float | None = None,
    max_triangles: int | None = None,
    max_bytes: int | None = None,
) -> Limits:
    """Budgets hold for every frame. With `only_new`, a baseline's findings pass `fail_on`."""
    if fail_on not in (None, *SEVERITIES):
        raise ValueError(f"fail_on must be one of {', '.join(SEVERITIES)}, not {fail_on!r}")
    return Limits(
        fail_on=fail_on,
        only_new=only_new,
        max_cost=max_cost,
        max_triangles=max_triangles,
        max_bytes=max_bytes,
    )
