"""Scene audits: what is costly to ray trace, why, and what a fix gains. Needs no Blender.

A `Shot` of each frame is measured by an `Auditor`. Measurements add up (`tally`, `merge`), a report
is derived from their sum (`findings`, `report`), and `writers` turn it into text.
"""

from .measure import Auditor, make_settings
from .merge import merge
from .report import make_limits, make_report
from .rules import RULES
from .schema import SCHEMA_VERSION, Report, read_report
from .shot import Layout, Part, Shot

__all__ = [
    "RULES",
    "SCHEMA_VERSION",
    "Auditor",
    "Layout",
    "Part",
    "Report",
    "Shot",
    "make_limits",
    "make_report",
    "make_settings",
    "merge",
    "read_report",
]
