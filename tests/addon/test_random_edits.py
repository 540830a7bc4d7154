"""After any run of edits, frame changes and undos, a RayScene answers as a fresh one does."""

import random

import bpy
import numpy as np
import pytest

from raylens.addon import SHADOW, RayScene
from support import blender as b
from support import blender_sources as sources


class Editor:
    """Each public method is one edit. Objects are looked up anew, since undo replaces them."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._undo_steps = 0
        self._push()

    def _push(self):
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push()
        self._undo_steps += 1

    def _any(self, *types):
        found = [obj for obj in bpy.data.objects if not types or obj.type in types]
        return self._random.choice(found) if found else b.cube()

    def _point(self):
        return [self._random.uniform(-3, 3) for _ in range(3)]

    def _group(self):
        return self._random.choice(bpy.context.view_layer.layer_collection.children)

    def _toggle(self, owner, *names):
        name = self._random.choice(names)
        setattr(owner, name, not getattr(owner, name) and self._random.random() < 0.5)

    def move(self):
        self._any().location = self._point()

    def turn_and_scale(self):
        scale = [self._random.choice((1, 1, 1, -1, 0.5, 2, 0)) for _ in range(3)]
        b.assign(self._any(), rotation_euler=self._point(), scale=scale)

    def animate(self):
        b.keyframes(self._any(), "location", {1: self._point(), 10: self._point()})

    def animate_visibility(self):
        b.keyframes(self._any(), "hide_viewport", {1: False, 7: True, 9: False})

    def set_frame(self):
        subframe = self._random.choice((0, 0.5))
        bpy.context.scene.frame_set(self._random.randint(-1, 11), subframe=subframe)

    def assign_frame(self):
        bpy.context.scene.frame_current = self._random.randint(1, 10)

    def move_vertex(self):
        self._random.choice(self._any("MESH").data.vertices).co = self._point()

    def swap_mesh(self):
        self._any("MESH").data = self._any("MESH").data

    def change_modifiers(self):
        modifiers = self._any("MESH").modifiers
        if modifiers:
            self._toggle(modifiers[-1], "show_viewport", "show_render")
        else:
            modifiers.new("Modifier", self._random.choice(("SUBSURF", "WAVE", "BUILD", "MIRROR")))

    def add(self):
        make = self._random.choice((b.cube, b.sphere))
        make(location=self._point(), collection=self._group().collection)

    def add_instances(self):
        b.scatter("Scatter", [self._point(), self._point()], b.cube(size=1))

    def delete(self):
        bpy.data.objects.remove(self._any())
        if bpy.app.version < (5, 2):  # where hidden nodes go on instancing it, and later crash
            for obj in bpy.data.objects:
                obj.update_tag(refresh={"DATA"})

    def rename(self):
        self._any().name = f"Object {self._random.randrange(99)}"

    def set_parent(self):
        child, parent = self._any(), self._any("EMPTY", "MESH")
        if parent != child and parent not in child.children_recursive:
            child.parent = parent

    def toggle_instancing_on_faces(self):
        obj = self._any("MESH")
        obj.instance_type = "FACES" if len(obj.data.polygons) <= 6 else "NONE"
        self._toggle(obj, "show_instancer_for_viewport")

    def toggle_instancing(self):
        obj = self._any("EMPTY")
        obj.instance_collection = bpy.data.collections["Inner"]
        if "Inner" not in (each.name for each in obj.users_collection):
            obj.instance_type = self._random.choice(("NONE", "COLLECTION"))

    def toggle_object(self):
        self._toggle(self._any(), "hide_viewport", "hide_render", "visible_shadow")

    def toggle_eye(self):
        bpy.context.view_layer.update()
        for obj in self._random.sample(list(bpy.context.view_layer.objects), 1):
            obj.hide_set(not obj.hide_get() and self._random.random() < 0.5)

    def toggle_collection(self):
        self._toggle(self._group(), "exclude", "hide_viewport")

    def set_material(self):
        material = b.material("Material", Alpha=self._random.choice((0, 1)))
        self._any("MESH").data.materials.clear()
        self._any("MESH").data.materials.append(material)

    def checkpoint(self):
        self._push()

    def undo(self):
        self._push()
        bpy.ops.ed.undo()
        self._undo_steps -= 1


def answers(rs, origins, directions):
    hits = rs.cast(origins, directions)
    columns = (hits.t, hits.instance, hits.face, hits.object_name, hits.material_name)
    return [*columns, hits.instancer_name, rs.occluded(origins, directions, mask=SHADOW)]


@pytest.mark.parametrize(("mode", "edits"), [("viewport", 500), ("render", 100)])
def test_random_edits(mode, edits, seed=0):
    for name in ("Left", "Right"):
        b.cube(collection=b.collection(name))
    for source in (sources.shape_keys, sources.armature, sources.text, sources.node_instances):
        source()
    sources.collection_instances()
    editor, chooser = Editor(seed), random.Random(seed)
    kinds = [name for name in dir(Editor) if not name.startswith("_")] + ["move", "set_frame"] * 3
    generator = np.random.default_rng(seed)
    rs, hit_count = RayScene(mode=mode), 0
    for step in range(edits):
        done = chooser.choices(kinds, k=chooser.choice((1, 1, 2)))
        for kind in done:
            getattr(editor, kind)()
        origins = generator.normal(size=(24, 3)) * 8
        directions = generator.uniform(-3, 3, (24, 3)) - origins
        kept = answers(rs, origins, directions)
        with RayScene(mode=mode) as fresh:
            for ours, theirs in zip(kept, answers(fresh, origins, directions), strict=True):
                np.testing.assert_array_equal(ours, theirs, f"step {step}: {done}")
            np.testing.assert_array_equal(rs.core.transforms, fresh.core.transforms)
            assert rs.skipped == fresh.skipped
        hit_count += np.isfinite(kept[0]).sum()
    rs.core.validate()
    assert hit_count > 6 * edits
