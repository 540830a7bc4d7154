"""One function for each rule, which looks at one frame's evidence and names its suspects."""

from collections.abc import Callable, Iterable

from .. import rules
from . import geometry, motion, placement
from .evidence import Evidence, Suspect

CHECKS: dict[rules.Rule, Callable[[Evidence], Iterable[Suspect]]] = {
    rules.DUPLICATE_MESH: placement.duplicate_meshes,
    rules.COINCIDENT: placement.coincident,
    rules.SPARSE_BOUNDS: geometry.sparse_bounds,
    rules.ROTATED_BOUNDS: geometry.rotated_bounds,
    rules.OVERLAP: placement.overlap,
    rules.SLIVERS: geometry.slivers,
    rules.OVER_DETAILED: geometry.over_detailed,
    rules.UNREACHED: placement.unreached,
    rules.ENCLOSING: placement.enclosing,
    rules.DEGENERATE: geometry.degenerate,
    rules.REFIT_DECAY: motion.refit_decay,
    rules.TOPOLOGY_CHURN: motion.topology_churn,
    rules.NEEDLESS_UPDATE: motion.needless_update,
    rules.TREE_HEALTH: geometry.tree_health,
}

__all__ = ["CHECKS", "Evidence", "Suspect"]
