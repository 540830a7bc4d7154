"""Cycles as an oracle: its passes for the current scene, as arrays with the top row first."""

import bpy
import numpy as np

from support.blender import assign, read_image


def set_up(width, height):
    scene = bpy.context.scene
    assign(scene.render, engine="CYCLES", resolution_x=width, resolution_y=height)
    assign(scene.render, resolution_percentage=100, compositor_device="CPU")
    assign(scene.render.image_settings, file_format="OPEN_EXR", color_depth="32")
    assign(scene.cycles, samples=1, max_bounces=0, filter_width=0.01, use_light_tree=False)
    assign(
        scene.cycles, use_denoising=False, use_adaptive_sampling=False, light_sampling_threshold=0
    )
    passes = ("position", "z", "object_index", "diffuse_direct")
    assign(bpy.context.view_layer, **{f"use_pass_{name}": True for name in passes})


def render_pass(folder, *socket_names):
    """(height, width, 3) from whichever of these Render Layers sockets this Blender has."""
    scene = bpy.context.scene
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        tree.nodes.clear()
        output = tree.nodes.new("CompositorNodeComposite")
    else:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Out", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
    layers = tree.nodes.new("CompositorNodeRLayers")
    tree.links.new(next(s for s in layers.outputs if s.name in socket_names), output.inputs[0])
    scene.render.filepath = str(folder / "cycles.exr")
    bpy.ops.render.render(write_still=True)
    return read_image(folder / "cycles.exr")[..., :3]


def away_from_edges(labels):
    """The pixels whose eight neighbours all have the same label."""
    padded = np.pad(labels, 1, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
    return (windows == labels[..., None, None]).all(axis=(2, 3))
