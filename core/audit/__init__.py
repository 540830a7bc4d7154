"""Scene audits: what is costly to ray trace, why, and what a fix gains. Needs no Blender.

An `Auditor` studies a `Shot` of each frame (`study`) and holds it to the `rules` (`checks`). The
`rows` that it returns add up to a report (`reporting`), which `writers` turn into text.
"""

from .measure import Auditor
from .options import make_limits, make_settings
from .reporting.merge import merge
from .reporting.reading import read_report
from .reporting.verdict import make_report
from .rules import RULES
from .schema import SCHEMA_VERSION, Report
from .study.shot import Layout, Part, Shot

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
