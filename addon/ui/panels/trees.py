"""The trees: one to browse, a list of all, the builders compared, and their upkeep."""

from itertools import groupby
from typing import Any

from bpy.types import Panel, UI_UL_list, UIList

from ....core import REBUILD_DECAY, TreeStats
from ....core.text import listed, size_text
from .. import session
from ..display import MESH_COLUMNS
from ..session import Session
from ..settings import BUILDER_ITEMS
from ..state.trees import Comparison, MeshRow
from ..widgets import cells, fact, facts, paragraph
from .base import Closed, Rows, draw_list, full_width

_NOT_BUILT = "Press Build to see this."
_NAMES_SHOWN = 3


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1e3:.{int(seconds < 0.01)}f} ms"


def _cell(row: MeshRow, column: str) -> str:
    value = getattr(row, column)
    if column == "memory":
        return size_text(value)
    return f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"


class RAYLENS_PT_trees(Closed, Panel):
    bl_label = "Trees"
    bl_order = 60

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        if state is None:
            paragraph(layout, _NOT_BUILT)
            return
        full_width(layout).prop(display, "tree", expand=True)
        if display.tree == "NONE":
            return
        column = layout.column(align=True)
        column.active = not display.leaves_only
        column.prop(display, "tree_depth_min")
        column.prop(display, "tree_depth_max")
        layout.prop(display, "leaves_only")
        if stats := state.trees.shown_stats():
            _draw_stats(facts(layout), stats, "Instances" if display.tree == "TOP" else "Triangles")
        elif display.tree == "OBJECT" and state.trees.painter is None:
            paragraph(layout, "Make an object with faces the active one.", "INFO")


def _draw_stats(column: Any, stats: TreeStats, primitives: str) -> None:
    fact(column, primitives, f"{stats.primitives:,}")
    fact(column, "Nodes", f"{stats.nodes:,}")
    fact(column, "Leaves", f"{stats.leaves:,}")
    fact(column, "Leaf Size", f"{stats.primitives / max(stats.leaves, 1):.1f} mean")
    fact(column, "Depth", f"{stats.max_depth}, mean {stats.mean_depth:.1f}")
    fact(column, "SAH Cost", f"{stats.sah_cost:,.1f}")
    fact(column, "Memory", size_text(stats.bytes))


class RAYLENS_PT_meshes(Closed, Panel):
    bl_label = "Meshes"
    bl_parent_id = "RAYLENS_PT_trees"

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        rows = state.trees.mesh_rows() if state else []
        if not rows:
            paragraph(layout, "There are no meshes." if state else _NOT_BUILT)
            return
        layout.prop(display, "mesh_order")
        draw_list(layout, "mesh", display, 6)
        column, row = facts(layout), rows[min(display.mesh_row, len(rows) - 1)]
        fact(column, "Mesh of", row.name)
        for key, name, _ in MESH_COLUMNS:
            fact(column, name, _cell(row, key))


class RAYLENS_UL_mesh(Rows, UIList):
    def draw_row(self, layout: Any, state: Session, display: Any, index: int) -> None:
        for row in state.trees.mesh_rows()[index : index + 1]:
            split = layout.split(factor=0.6)
            split.label(text=row.name, icon="MESH_DATA", translate=False)
            cells(split, [_cell(row, display.mesh_order)])

    def filter_items(self, context: Any, display: Any, _name: str) -> tuple[list[int], list[int]]:
        """Largest first."""
        state, helper = session.current(context), UI_UL_list
        rows = state.trees.mesh_rows() if state else []
        if len(rows) != len(display.mesh_rows):
            return [], []
        shown = helper.filter_items_by_name(self.filter_name, self.bitflag_filter_item, rows)
        if self.use_filter_sort_alpha:
            return shown, helper.sort_items_by_name(rows)
        sizes = list(enumerate(getattr(row, display.mesh_order) for row in rows))
        return shown, helper.sort_items_helper(sizes, lambda each: each[1], reverse=True)


class RAYLENS_PT_builders(Closed, Panel):
    bl_label = "Builders"
    bl_parent_id = "RAYLENS_PT_trees"

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        layout.prop(settings, "builder")
        layout.prop(settings, "leaf_size")
        if state and state.built_with != (settings.builder, settings.leaf_size):
            layout.operator("raylens.build", text="Rebuild to Apply", icon="FILE_REFRESH")
        layout.operator("raylens.compare", text="Compare on This View", icon="SORTSIZE")
        if state and state.trees.comparison:
            _draw_comparison(layout, state.trees.comparison, state.built_with)


def _draw_comparison(layout: Any, comparison: Comparison, in_use: tuple[str, int]) -> None:
    names = {key: name for key, name, _ in BUILDER_ITEMS}
    column = layout.column(align=True)
    heading = column.split(factor=0.14, align=True)
    heading.label(text="Leaf")
    cells(heading, ["Build", "SAH", "Box", "Tri"])
    for builder, trials in groupby(comparison.trials, lambda trial: trial.builder):
        column.label(text=names[builder])
        for trial in trials:
            split = column.split(factor=0.14, align=True)
            chosen = in_use == (builder, trial.leaf_size)
            use = split.operator("raylens.use_builder", text=str(trial.leaf_size), depress=chosen)
            use.builder, use.leaf_size = builder, trial.leaf_size
            figures = trial.sah_cost, trial.box_tests, trial.triangle_tests
            texts = [f"{figure:.{int(figure < 100)}f}" for figure in figures]
            cells(split, [_duration(trial.seconds).replace(" ", ""), *texts])
    paragraph(layout, f"Box and triangle tests are means over {comparison.rays:,} rays.")


class RAYLENS_PT_animation(Closed, Panel):
    bl_label = "Animation"
    bl_order = 70

    def lay_out(self, layout: Any, state: Session | None, settings: Any, display: Any) -> None:
        layout.prop(settings, "policy")
        if state is None:
            return
        record, names = state.rs.history[-1], state.snapshot.mesh_names
        update = record.update
        column = facts(layout)
        fact(column, "Frame", f"{record.frame:.8g}")
        fact(column, "Time", _duration(record.seconds))
        fact(column, "Top Level", update.top_level.title())
        fact(column, "Meshes Kept", f"{record.kept:,}")
        fact(column, "Refitted", f"{len(update.refit):,}")
        fact(column, "Rebuilt", f"{len(update.rebuilt):,}")
        share = (update.decay - 1) / (REBUILD_DECAY - 1)
        layout.progress(factor=share, text=f"Decay {update.decay:.2f} of {REBUILD_DECAY}")

        if update.top_level != "kept":
            why = update.reasons.get("top_level", "instances moved or changed shape")
            paragraph(layout, f"Top level {update.top_level}: {why}.")
        causes = [("Refitted", "deformed", index) for index in update.refit]
        causes += [("Rebuilt", update.reasons[index], index) for index in update.rebuilt]
        for verb, why in list(dict.fromkeys(cause[:2] for cause in causes))[:_NAMES_SHOWN]:
            meshes = [names[cause[2]] for cause in causes if cause[:2] == (verb, why)]
            paragraph(layout, f"{verb} {listed(meshes, _NAMES_SHOWN)}: {why}.")


CLASSES = (
    RAYLENS_UL_mesh,
    RAYLENS_PT_trees,
    RAYLENS_PT_meshes,
    RAYLENS_PT_builders,
    RAYLENS_PT_animation,
)
