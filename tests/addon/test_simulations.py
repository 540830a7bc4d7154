"""A frame's answer must not depend on whether the frames before it were asked for."""

import json
from itertools import pairwise

import bpy
import pytest

from raylens.addon import RayScene, at_frames
from raylens.addon.cli import main
from support import blender as b


def rigid_body(obj):
    with bpy.context.temp_override(object=obj, active_object=obj):
        bpy.ops.rigidbody.object_add()


def cloth(obj):
    obj.modifiers.new("Cloth", "CLOTH")


def simulation_zone(obj):
    tree = bpy.data.node_groups.new("Sink", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "SimulationInput", "SetPosition", "SimulationOutput"
    begin, move, end = (tree.nodes.new(f"GeometryNode{kind}") for kind in kinds)
    begin.pair_with_output(end)
    move.inputs["Offset"].default_value = (0, 0, -0.1)
    chain = [tree.nodes.new("NodeGroupInput"), begin, move, end, tree.nodes.new("NodeGroupOutput")]
    for source, target in pairwise(chain):
        tree.links.new(source.outputs["Geometry"], target.inputs["Geometry"])
    obj.modifiers.new("Sink", "NODES").node_group = tree


@pytest.mark.parametrize("simulate", [rigid_body, cloth, simulation_zone])
def test_an_unbaked_simulation_is_played_up_to_the_frame(simulate, tmp_path, capfd):
    simulate(b.cube())
    path, ray = b.save(tmp_path / "falling.blend"), ((0.1, 0.2, 9), b.DOWN)
    played = {}
    for frame in range(1, 21):
        bpy.context.scene.frame_set(frame)
        played[frame] = RayScene().cast(*ray).t[0]
    assert played[20] > played[12] > played[1] + 0.3

    bpy.ops.wm.open_mainfile(filepath=str(path))
    with RayScene() as rs, at_frames([12, 20, 5]) as frames:
        for frame in frames:
            assert rs.cast(*ray).t[0] == pytest.approx(played[frame], abs=1e-4)

    for mode in "viewport", "render":
        capfd.readouterr()
        ray_options = "--origin 0.1 0.2 9 --direction 0 0 -1 --frame 20 --json --mode"
        assert main(["cast", str(path), *ray_options.split(), mode]) == 0
        assert json.loads(capfd.readouterr().out)["hit"]["t"] == pytest.approx(played[20], abs=1e-4)
