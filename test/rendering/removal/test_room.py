from dataclasses import replace

import numpy as np
from scenes import BOX, ROOM, pose_at, shot
from scipy.spatial.transform import Rotation

import scene_graph_ros as sg
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.rendering.disparity import reciprocal
from scene_graph_ros.rendering.removal.bare.shell import faces_of, room_in_view, shell_of
from scene_graph_ros.rendering.removal.bare.swatch import tiled_floor
from scene_graph_ros.rendering.removal.hiding import Hider

FRAME, GRAPH = shot(2), ROOM.graph()
BARE = shot(2, replace(ROOM, items=()))


def turned(axis, angle):
    return pose((0, 0, 0), Rotation.from_euler(axis, angle).as_quat())


def test_the_shell_follows_the_frame_despite_drift_and_a_false_floor():
    false = sg.Node(99, 'floor', sg.Box((2, 2, 0.3), (2, 2, 0.02)))
    drifted = pose((0.06, -0.05, 0.04)) @ FRAME.world_T_camera @ turned('x', 0.02)
    frame = replace(FRAME, world_T_camera=drifted)
    faces = faces_of(sg.SceneGraph([*GRAPH.nodes, false]), frame)
    depth = reciprocal(shell_of(frame, reciprocal(frame.depth), faces).disparity)
    assert np.quantile(abs(depth - BARE.depth)[BARE.depth > 0], 0.75) < 0.04


def test_an_upright_view_across_the_room_is_preferred():
    rolled, down = (shot(2, eye=pose_at(2) @ turned(*turn)) for turn in (('z', 0.7), ('x', -0.9)))
    best, *others = (room_in_view(GRAPH, frame) for frame in (FRAME, rolled, down))
    assert best > 2 * max(others)


def test_a_floor_that_is_out_of_sight_is_tiled_from_another_view():
    floor, level = BARE.masks.ids == 1, reciprocal(BARE.depth)
    floor, blind = floor & (level > 0), replace(FRAME, depth=0 * FRAME.depth)
    assert tiled_floor(blind, level, floor, []) is None
    tiles = tiled_floor(blind, level, floor, [shot(3)])[floor]
    assert abs(tiles.mean(axis=0) - BARE.color[floor].mean(axis=0)).max() < 20
    assert tiles.std(axis=0).min() > 1


def test_a_screen_goes_from_the_empty_room_though_it_is_flat_and_upright():
    nodes = [replace(n, label='monitor') if n.id == BOX.id else n for n in GRAPH.nodes]
    view = Hider(FRAME, sg.SceneGraph(nodes), sg.Config(), live=True).room().render(np.eye(4))
    assert np.median(abs(view.depth - BARE.depth)[FRAME.masks.ids == BOX.id]) < 0.05
