"""Each stage of the mapper by itself."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import BOX, frames, visit

import scene_graph_ros as sg
from scene_graph_ros.fusion.voxels import VOXEL, VoxelMap
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.graph.vocabulary import classes, kind_of
from scene_graph_ros.mapping.frontend.fragments import LAYER, FragmentParams, Fragments
from scene_graph_ros.mapping.frontend.keyframes import Crop
from scene_graph_ros.mapping.frontend.looks import LookParams, ViewSelector
from scene_graph_ros.mapping.naming.labels import Evidence, LabelParams, fuse
from scene_graph_ros.mapping.objects.attributes import color_name
from scene_graph_ros.mapping.objects.boxes import BoxParams, box_parts, measured_box, object_box
from scene_graph_ros.nets import stored
from scene_graph_ros.perception.classes import phrases_of
from scene_graph_ros.perception.sharpness import sharpness_of
from scene_graph_ros.perception.superpixels import SuperpixelParams, superpixels

CHAIR = sg.Box((0, 0, 0.45), (0.5, 0.5, 0.9))


def test_a_layer_follows_its_voxel_and_is_cleared_with_it():
    grid, points = VoxelMap(0.02, ['tag']), np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], 'f4')
    found = grid.fuse(points, points, np.empty((0, 3), 'u1'), np.array([3, 1, 2], 'f4'), 0)
    grid.layers['tag'][found] = 7, 8, 9
    grid.refill(grid.read(found), {'tag': grid.layers['tag'][found]})
    assert grid.layers['tag'][grid.find(points)].tolist() == [7, 8, 9]
    grid.erase(grid.find(points[:1]))
    assert grid.layers['tag'][grid.voxels_for(points + 5, np.ones(3, bool))].tolist() == [0, 0, 0]
    assert not {'owner', 'tracks', 'votes'} & set(VOXEL.names)


def test_superpixels_keep_to_one_object_and_part_a_poster_from_its_wall():
    frame = visit()[10]
    color, truth = frame.color.copy(), frame.masks.ids.astype(int)
    color[10:40, 100:160], truth[10:40, 100:160] = (200, 30, 30), 99
    patches = superpixels(Surface.of(frame.depth, frame.camera), color, None, SuperpixelParams())
    table = np.zeros((patches.max() + 1, 100))
    np.add.at(table, (patches[patches >= 0], truth[patches >= 0]), 1)
    assert table.max(axis=1).sum() > 0.97 * table.sum()
    for thing in (BOX.id, 99):
        assert table[table.argmax(axis=1) == thing, thing].sum() > 0.9 * table[:, thing].sum()


def test_a_still_camera_is_looked_at_whole_then_in_part_and_then_no_more():
    frame, grid = frames()[0], VoxelMap(0.02, [LAYER])
    surface = Surface.of(frame.depth, frame.camera)
    points, normals = surface.placed(frame.world_T_camera)
    seen = grid.fuse(points, normals, np.empty((0, 3), 'u1'), surface.depth.ravel(), 0)
    fragments, views = Fragments(grid), ViewSelector(LookParams(), effort=1)
    patches = superpixels(surface, frame.color, None, SuperpixelParams())
    fragments.cut(patches, seen, surface, np.zeros(3), FragmentParams())
    looks = [views.choose(fragments, seen, surface, float(second), 1) for second in range(60)]
    windows = [window for some in looks for window in some]
    assert windows[0] == Crop()
    assert any(window.side < 1 for window in windows)
    assert not any(looks[40:])


@pytest.mark.parametrize('shape', [(1, 11), (11, 1)])
def test_motion_blur_lowers_sharpness_and_darkness_does_not(shape):
    color = frames()[0].color
    assert sharpness_of(color) == sharpness_of(color // 4) == 1
    assert sharpness_of(cv2.blur(color, shape)) < 0.4


@pytest.mark.parametrize(
    ('evidence', 'label'),
    [
        (Evidence(), 'object'),
        (Evidence(appearance={'office chair': 0.8, 'stool': 0.1}), 'office chair'),
        (Evidence(appearance={'office chair': 0.3, 'armchair': 0.3, 'dining chair': 0.3}), 'chair'),
        (Evidence(appearance={'chair': 0.25, 'stool': 0.25, 'bench': 0.25}), 'seat'),
        (Evidence(appearance={'chair': 0.2, 'plant': 0.2, 'box': 0.2}), 'object'),
        (Evidence(detected={'cell phone': 0.9}), 'object'),
        (Evidence(detected={'chair': 0.3}), 'object'),
        (Evidence(detected={'chair': 0.3}, shape={'chair': 0.6}), 'chair'),
        (Evidence(detected={'stool': 0.9}, shape={'chair': 0.9}), 'stool'),
        (Evidence(appearance={'kneeling chair': 0.9}), 'kneeling chair'),
        (Evidence(appearance={'chair': 1.0}, given='throne'), 'throne'),
        (Evidence(appearance={'chair': 1.0}, taught={'parcel': 0.7}), 'parcel'),
    ],
)
def test_evidence_is_fused_into_the_narrowest_label_that_is_sure(evidence, label):
    assert fuse(evidence, CHAIR, LabelParams()).name == label


def boxed(label, points, normal, walls=()):
    normals, params = np.tile(normal, (len(points), 1)).astype(float), BoxParams()
    measured = measured_box(points, 0.0, params)
    return object_box(measured, kind_of(label), points, normals, 0.0, list(walls), params)


def test_a_chair_seen_from_behind_has_a_chairs_size_and_grows_away_from_the_camera():
    back = np.random.default_rng(0).uniform((0, -0.22, 0.5), (0.03, 0.22, 0.88), (500, 3))
    box = boxed('chair', back, (-1, 0, 0))
    assert box.size == pytest.approx((0.44, 0.44, 0.88), abs=0.04)
    assert box.center == pytest.approx((0.22, 0, 0.44), abs=0.03)


def test_only_a_named_class_is_extended_to_the_floor():
    clutter = np.random.default_rng(0).uniform((0, 0, 0.74), (0.5, 0.6, 0.9), (500, 3))
    assert boxed('furniture', clutter, (0, 0, 1)).bottom == pytest.approx(0.74, abs=0.01)
    assert boxed('desk', clutter, (0, 0, 1)).bottom == pytest.approx(0)


def test_a_chair_whose_back_gave_no_depth_has_a_chairs_height():
    seat = np.random.default_rng(0).uniform((0, 0, 0.43), (0.45, 0.45, 0.46), (500, 3))
    box = boxed('chair', seat, (0, 0, 1))
    assert (box.bottom, box.top) == pytest.approx((0, 0.76), abs=0.02)


def test_an_unnamed_flat_thing_is_not_extended_through_the_desk_under_it():
    books = np.random.default_rng(0).uniform((0, 0, 0.76), (0.5, 0.7, 0.8), (500, 3))
    assert boxed('object', books, (0, 0, 1)).bottom == pytest.approx(0.76, abs=0.01)


def test_a_round_sink_is_square_to_the_wall():
    turn = np.random.default_rng(0).uniform(0, 7, 60)
    rim = np.column_stack([0.2 * np.cos(turn), 0.2 * np.sin(turn), 0.8 + 0.01 * turn])
    wall = sg.Box((-0.35, -0.1, 1), (0.02, 4, 2), 0.3)
    assert boxed('sink', rim, (0, 0, 1), [wall]).yaw == pytest.approx(0.3)


@pytest.mark.parametrize('arms', [1, 2, 3])
def test_a_counter_round_a_corner_has_a_box_for_each_arm(arms):
    spans = [((0, 0, 0), (3, 0.6, 0.9)), ((0, 0, 0), (0.6, 3, 0.9)), ((2.4, 0, 0), (3, 3, 0.9))]
    rng = np.random.default_rng(0)
    points = np.vstack([rng.uniform(low, high, (2000, 3)) for low, high in spans[:arms]])
    parts = box_parts(sg.Box.around(points, 0), points, BoxParams())
    assert len(parts) == (arms if arms > 1 else 0)
    assert not any(part.contains(np.array([[1.5, 1.5, 0.4]]))[0] for part in parts)
    assert arms == 1 or np.any([part.contains(points, 0.05) for part in parts], axis=0).all()


@pytest.mark.parametrize(
    ('rgb', 'name'),
    [
        ((22, 40, 18), 'green'),
        ((14, 15, 14), 'black'),
        ((44, 12, 12), 'red'),
        ((240,) * 3, 'white'),
    ],
)
def test_a_dark_colour_is_still_that_colour(rgb, name):
    assert color_name(np.tile(np.array(rgb, 'u1'), (9, 1))) == name


def test_every_class_has_a_shipped_text_embedding():
    phrases = stored.read(stored.path_of('classes'), 'classes')[1]['phrases']
    assert {phrases_of(kind) for kind in classes() if not kind.broad} == set(map(tuple, phrases))


def test_one_view_is_described_with_or_without_a_pose():
    frame = visit()[10]
    for view in (sg.describe(frame), sg.describe(replace(frame, world_T_camera=None))):
        (box,) = view.graph.find('box')
        truth, ours = (frame.masks.ids == BOX.id) & (frame.depth > 0), view.ids == box.id
        assert (truth & ours).sum() > 0.85 * (truth | ours).sum()
        assert box.box.size[2] == pytest.approx(BOX.box.size[2], abs=0.04)
        assert view.graph.node(view.graph.supports()[box.id].object).label == 'floor'
