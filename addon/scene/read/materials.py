"""Whether a material stops a shadow ray."""

from enum import IntEnum
from typing import Any, NamedTuple

import bpy


class Opacity(IntEnum):
    CLEAR = 0  # wholly transparent
    PARTIAL = 1  # may pass light: textured or part alpha, tinted transparency, glass
    OPAQUE = 2


class Material(NamedTuple):
    name: str  # "" for an empty slot
    opacity: Opacity


_TRANSMITTING = frozenset({"BSDF_GLASS", "BSDF_REFRACTION", "BSDF_TRANSLUCENT", "BSDF_RAY_PORTAL"})


def read_material(material: Any, override: Any) -> Material:
    """A slot's material or None. A view layer's `override` is what rays meet in its place."""
    return Material(material.name if material else "", _material_opacity(override or material))


def _material_opacity(material: Any) -> Opacity:
    # From Blender 5.0 every material has nodes, and reading `use_nodes` warns.
    tree = material and material.node_tree
    if tree is None or (bpy.app.version < (5, 0) and not material.use_nodes):
        return Opacity.OPAQUE
    output = tree.get_output_node("CYCLES")
    if output is None:
        return Opacity.OPAQUE
    if not output.inputs["Surface"].is_linked and output.inputs["Volume"].is_linked:
        return Opacity.PARTIAL
    opacity = _shader_opacity(output.inputs["Surface"], ())
    if opacity == Opacity.CLEAR and output.inputs["Volume"].is_linked:
        return Opacity.PARTIAL
    if opacity is None or not material.use_transparent_shadow:
        return Opacity.OPAQUE
    return opacity


def _source(socket: Any, groups: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """Follow an input back through reroutes, muted nodes and groups.

    Ends at the output that computes its value, or at the unlinked input that holds it. `groups`
    are the group nodes that the socket lies within, outermost first.
    """
    while True:
        link = next((link for link in socket.links if link.is_valid and not link.is_muted), None)
        if link is None:
            return socket, groups
        node, output = link.from_node, link.from_socket
        if node.mute:
            inputs = [way.from_socket for way in node.internal_links if way.to_socket == output]
        elif node.type == "REROUTE":
            inputs = [node.inputs[0]]
        elif node.type == "GROUP_INPUT" and groups:
            inputs, groups = _matching(groups[-1].inputs, output), groups[:-1]
        elif node.type == "GROUP" and node.node_tree:
            ends = [end for end in node.node_tree.nodes if end.type == "GROUP_OUTPUT"]
            active = [end for end in ends if end.is_active_output]
            inputs = _matching(active[0].inputs, output) if active else []
            groups = (*groups, node)
        else:
            return output, groups
        if not inputs:
            return socket, groups
        socket = inputs[0]


def _matching(sockets: Any, wanted: Any) -> list[Any]:
    return [socket for socket in sockets if socket.identifier == wanted.identifier]


def _constant(socket: Any, groups: tuple[Any, ...]) -> float | None:
    """What a shadow ray finds at an input (a colour's least channel), or None if it varies."""
    source, _ = _source(socket, groups)
    if source.is_output and source.node.type == "LIGHT_PATH":
        return {"Is Shadow Ray": 1.0, "Is Camera Ray": 0.0}.get(source.name)
    if source.is_output and source.node.type not in ("VALUE", "RGB"):
        return None
    if source.type == "RGBA":
        return min(source.default_value[:3])
    return float(source.default_value) if source.type in ("VALUE", "INT", "BOOLEAN") else None


def _shader_opacity(socket: Any, groups: tuple[Any, ...]) -> Opacity | None:
    """None where no shader is plugged in."""
    source, groups = _source(socket, groups)
    if not source.is_output:
        return None
    node = source.node
    if node.type == "BSDF_TRANSPARENT":
        return Opacity.CLEAR if (_constant(node.inputs[0], groups) or 0) >= 1 else Opacity.PARTIAL
    if node.type == "BSDF_PRINCIPLED":
        alpha = _constant(node.inputs["Alpha"], groups)
        if alpha is not None and alpha <= 0:
            return Opacity.CLEAR
        solid = (alpha or 0) >= 1 and _constant(node.inputs["Transmission Weight"], groups) == 0
        return Opacity.OPAQUE if solid else Opacity.PARTIAL
    if node.type == "ADD_SHADER":
        added = [_shader_opacity(shader, groups) for shader in node.inputs]
        return min((opacity for opacity in added if opacity is not None), default=None)
    if node.type == "MIX_SHADER":
        factor = _constant(node.inputs[0], groups)
        first, second = (_shader_opacity(shader, groups) for shader in node.inputs[1:3])
        if first == second or (factor is not None and factor <= 0):
            return first
        if factor is not None and factor >= 1:
            return second
        return Opacity.OPAQUE if {first, second} == {None, Opacity.OPAQUE} else Opacity.PARTIAL
    return Opacity.PARTIAL if node.type in _TRANSMITTING else Opacity.OPAQUE
