"""Which scene and view layer a `RayScene` looks at."""

from typing import Any

import bpy

from .handles import Handle, find_named


class Target:
    """A scene and a view layer, found again after undo or a file load. None is the active one."""

    def __init__(self, scene: Any, view_layer: Any) -> None:
        if isinstance(scene, str):
            scene = find_named(bpy.data.scenes, scene, "scene")
        if isinstance(view_layer, bpy.types.ViewLayer):
            if scene not in (None, view_layer.id_data):
                raise ValueError(f"view layer {view_layer.name!r} belongs to another scene")
            scene, view_layer = view_layer.id_data, view_layer.name
        if not isinstance(scene, bpy.types.Scene | None):
            raise ValueError(f"scene must be a scene or its name, not {type(scene).__name__}")
        if not isinstance(view_layer, str | None):
            kind = type(view_layer).__name__
            raise ValueError(f"view_layer must be a view layer or its name, not {kind}")
        self._scene = scene and Handle(scene.original, "scenes")
        self._layer_name = view_layer
        self._scene_name = scene and scene.name  # as last seen, to find it in another file
        # A view layer has no uid. Its address outlasts a new name, and its name outlasts undo.
        self._layer_address, self._layer_index = 0, -1
        self._layer_names: set[str] = set()  # all that it has had, since undo takes back a name
        self._updating = False
        layers = (scene or bpy.context.scene).view_layers if view_layer else ()
        if view_layer in layers:
            self._find_layer(layers)

    def resolve(self) -> tuple[Any, Any]:
        context = bpy.context
        scene = context.scene
        if self._scene and (scene := self._scene.get()) is None:
            raise ValueError(f"the scene {self._scene.name!r} no longer exists")
        self._scene_name = scene.name
        if self._layer_name is None:
            return scene, context.view_layer if scene == context.scene else scene.view_layers[0]
        return scene, self._find_layer(scene.view_layers)

    def _find_layer(self, layers: Any) -> Any:
        """The one with our name, unless ours is still in its place or none has the name."""
        assert self._layer_name is not None
        for index, layer in enumerate(layers):
            in_place, nameless = index == self._layer_index, self._layer_name not in layers
            renamed = layer.as_pointer() == self._layer_address and (in_place or nameless)
            if renamed or (in_place and nameless and layer.name in self._layer_names):
                self._layer_name = layer.name
        layer = find_named(layers, self._layer_name, "view layer")
        self._layer_address, self._layer_index = layer.as_pointer(), layers.find(layer.name)
        self._layer_names.add(layer.name)
        return layer

    def enter_new_file(self) -> None:
        """Keep to the same names if the file has them, and otherwise follow what is active."""
        scene = self._scene and bpy.data.scenes.get(self._scene_name)
        self._scene, self._layer_address = scene and Handle(scene, "scenes"), 0
        if self._layer_name not in (
            layer.name for layer in (scene or bpy.context.scene).view_layers
        ):
            self._layer_name = None

    def evaluate(self, *, thorough: bool) -> tuple[Any, Any]:
        """Have Blender evaluate whatever is pending. Returns the scene and the view layer.

        Only a `thorough` update tells handlers of edits to objects that the viewport leaves out.
        """
        scene, layer = self.resolve()
        if not thorough and layer == bpy.context.view_layer:
            evaluated = bpy.context.evaluated_depsgraph_get().scene_eval
            # A render or an export moves the frame, and leaves the viewport's depsgraph behind.
            if evaluated.frame_current_final == scene.frame_current_final:
                return scene, layer
        if not self._updating:  # from within a handler, an update calls that handler again
            self._updating = True
            try:
                layer.update()
            finally:
                self._updating = False
        return scene, layer
