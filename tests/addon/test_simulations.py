"""A frame's answer must not depend on whether the frames before it were asked for."""

import json
from itertools import pairwise, product

import bpy
import pytest

from raylens.addon import RayScene, at_frames
from raylens.addon.cli import main
from support import blender as b

RAY = (0.1, 0.2, 9), b.DOWN
RAY_OPTIONS = ["--origin", "0.1", "0.2", "9", "--direction", "0", "0", "-1", "--json"]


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


def as_it_is(scene, obj):
    pass


def slowed_down(scene, obj):
    b.assign(scene.render, frame_map_old=100, frame_map_new=200)
    scene.frame_end = 12
    for cache in point_caches(scene, obj):
        cache.frame_end = 12


def sped_up(scene, obj):
    b.assign(scene.render, frame_map_old=200, frame_map_new=100)
    scene.frame_start = 4
    for cache in point_caches(scene, obj):
        cache.frame_start = 4


def with_a_range_of_the_scenes(scene, obj):
    scene.use_custom_simulation_range = True
    b.assign(scene, simulation_frame_start=-3, simulation_frame_end=16)


def with_no_cache(scene, obj):
    obj.use_simulation_cache = False
    scene.frame_end = 10


def saved_midway(scene, obj):
    for frame in range(1, 13):
        scene.frame_set(frame)


def in_a_background_set(scene, obj):
    front = bpy.context.window.scene = bpy.data.scenes.new("Front")
    front.background_set = scene


def point_caches(scene, obj):
    owners = [scene.rigidbody_world, *obj.modifiers]
    return [owner.point_cache for owner in owners if hasattr(owner, "point_cache")]


def distance():
    return RayScene().cast(*RAY).t[0]


@pytest.mark.parametrize(
    ("simulate", "set_up"),
    [
        *product([rigid_body, cloth, simulation_zone], [as_it_is, slowed_down, saved_midway]),
        *product([simulation_zone], [sped_up, with_a_range_of_the_scenes, with_no_cache]),
        (rigid_body, in_a_background_set),
    ],
)
def test_an_unbaked_simulation_is_played_up_to_the_frame(simulate, set_up, tmp_path, capfd):
    obj = b.cube()
    simulate(obj)
    bpy.context.view_layer.update()
    set_up(bpy.context.scene, obj)
    path, played = b.save(tmp_path / "falling.blend"), {}
    bpy.ops.wm.open_mainfile(filepath=str(path))
    first = 1 if set_up is with_no_cache else -5
    for frame in [*range(first, 23)] * 2:  # the second time, Blender blends cached frames
        bpy.context.scene.frame_set(frame)
        played[frame] = distance()
    assert played[20] > played[12] > played[5]
    assert set_up is slowed_down or played[12] > played[1] + 0.3

    for mode in "viewport", "render":
        bpy.ops.wm.open_mainfile(filepath=str(path))
        with RayScene(mode=mode) as rs, at_frames([12, 20, 5, 7.5, 20, 19]) as frames:
            for frame in frames:
                hits = rs.cast(*RAY)
                assert hits.frame == frame
                assert frame == 7.5 or hits.t[0] == pytest.approx(played[frame], abs=1e-4)

        capfd.readouterr()
        assert main(["cast", str(path), *RAY_OPTIONS, "--frame", "20", "--mode", mode]) == 0
        assert json.loads(capfd.readouterr().out)["hit"]["t"] == pytest.approx(played[20], abs=1e-4)


@pytest.mark.parametrize("simulate", [rigid_body, simulation_zone])
def test_commands_play_up_to_the_frame_that_was_saved(simulate, tmp_path, capfd):
    obj = b.cube()
    simulate(obj)
    saved_midway(bpy.context.scene, obj)
    path, played = str(b.save(tmp_path / "falling.blend")), pytest.approx(distance(), abs=1e-4)
    capfd.readouterr()
    assert main(["cast", path, *RAY_OPTIONS]) == 0
    assert json.loads(capfd.readouterr().out)["hit"]["t"] == played
    for command in ["render", path, "--size", "4", "4", "-o", str(tmp_path)], ["audit", path]:
        assert main(command) == 0
        assert distance() == played  # in the scene that the command has left open


def test_playing_up_to_the_present_frame_keeps_the_pose_and_the_simulation():
    falling, posed = b.cube(), b.cube(location=(5, 0, 0))
    simulation_zone(falling)
    with_no_cache(bpy.context.scene, falling)
    b.keyframes(posed, "location", {1: (5, 0, 0)})
    saved_midway(bpy.context.scene, falling)
    posed.location.z = 2
    rays = [(0.1, 0.2, 9), (5, 0, 9)], b.DOWN
    with RayScene() as rs:
        before = rs.cast(*rays).t.tolist()
        with at_frames([12, 3]) as frames:
            now, earlier = (rs.cast(*rays).t.tolist() for _ in frames)
        assert now == before == rs.cast(*rays).t.tolist()
    assert before == pytest.approx([9.2, 6])
    assert earlier == pytest.approx([8.3, 8])
