"""Whether two meshes, or two objects, would render alike."""

import hashlib
from typing import Any

import numpy as np

from ..scene.read.meshes import values_of

# The property, type and width of each kind of attribute's values.
_VALUES: dict[str, tuple[str, type, int]] = {
    "FLOAT": ("value", np.float32, 1),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int32, 1),
    "BOOLEAN": ("value", np.bool_, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "INT16_2D": ("value", np.int32, 2),
    "INT32_2D": ("value", np.int32, 2),
    "QUATERNION": ("value", np.float32, 4),
    "FLOAT4X4": ("value", np.float32, 16),
}
_EDITOR_STATE = (".select", ".hide", ".vs.", ".es.", ".pn.", ".uv_select")
_RENDER_FLAGS = ("is_holdout", "is_shadow_catcher", "pass_index", "lightgroup", "hide_render")


def mesh_signature(obj: Any, *, placed: bool = False) -> tuple[Any, ...]:
    """Equal for meshes that could stand in for each other. `placed` leaves out the positions."""
    mesh, digest = obj.data, hashlib.sha256()
    for attribute in sorted(mesh.attributes, key=lambda each: each.name):
        name, kind = attribute.name, attribute.data_type
        if name.startswith(_EDITOR_STATE) or (placed and name == "position"):
            continue
        if kind not in _VALUES:  # it cannot be compared, so the mesh matches only itself
            return (mesh.session_uid,)
        values = values_of(attribute.data, *_VALUES[kind])
        if values.any() or name not in ("material_index", "sharp_face", "sharp_edge"):
            digest.update(f"{name} {kind} {attribute.domain}".encode() + values.tobytes())
    digest.update(values_of(mesh.polygons, "loop_start", np.int32).tobytes())
    if mesh.has_custom_normals:
        digest.update(values_of(mesh.corner_normals, "vector", np.float32, 3).tobytes())
    if obj.vertex_groups:
        weights = [[(each.group, each.weight) for each in v.groups] for v in mesh.vertices]
        digest.update(repr((obj.vertex_groups.keys(), weights)).encode())
    texture_space = mesh.use_auto_texspace or (mesh.texspace_location[:], mesh.texspace_size[:])
    return (
        digest.digest(),
        tuple(mesh.materials),
        default_layers(mesh),
        texture_space,
        _custom_properties(mesh),
    )


def default_layers(mesh: Any) -> tuple[str, str]:
    """The UV map and the colour attribute that a material gets when it names none."""
    uv = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
    return uv, mesh.attributes.default_color_name


def object_signature(obj: Any) -> tuple[Any, ...]:
    """The object's own settings that show in a render."""
    rays = [name for name in obj.bl_rna.properties.keys() if name.startswith("visible_")]  # noqa: SIM118
    return (*(getattr(obj, name) for name in (*rays, *_RENDER_FLAGS)), obj.color[:])


def _custom_properties(block: Any) -> str:
    def plain(value: Any) -> Any:
        convert = getattr(value, "to_dict", None) or getattr(value, "to_list", None)
        return convert() if convert else value

    return repr(sorted((key, repr(plain(value))) for key, value in block.items()))
