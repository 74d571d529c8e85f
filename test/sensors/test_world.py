"""Stamps, TF and which way is up."""

from dataclasses import replace

import numpy as np
import pytest
from recordings import assert_clean, assert_frames, decoded, read
from scenes import (
    BOX,
    ROOM,
    TIMES,
    assert_same,
    clean,
    frames,
    node_at,
    notes,
    pose_at,
    replayed,
    shot,
    swapped,
    without,
)

from scene_graph_ros import InputError
from scene_graph_ros.evaluation.objects import objects_of
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, pose, yaw_pose
from scene_graph_ros.sim.bag import COLOR, OPTICAL, header, messages, tf_message
from scene_graph_ros.sim.walk import START


def tf(times=TIMES, parent='map', delay=0.0, clock=0.0, parent_T_map=None):
    """The robot's poses, recorded `delay` late."""
    parent_T_map = np.eye(4) if parent_T_map is None else parent_T_map
    bases = [parent_T_map @ pose_at(time) @ invert(BODY_T_OPTICAL) for time in times]
    return [
        ('/tf', START + time + delay, tf_message(START + time + clock, parent, 'base_link', base))
        for time, base in zip(times, bases, strict=True)
    ]


@pytest.mark.parametrize(
    'times', [TIMES + 0.004, np.arange(58) / 15 + 0.01], ids=['4 ms later', 'faster']
)
def test_colour_is_paired_by_the_nearest_stamp(times):
    colors = [row for row in messages(map(shot, times)) if row[0] == COLOR]
    timed = swapped('/tf', tf(np.arange(0, 4.1, 0.05)), swapped(COLOR, colors))
    assert_same(replayed(timed).graph)


def test_colour_that_is_slower_than_the_depth_gives_the_same_graph():
    colors = [row for row in clean() if row[0] == COLOR]
    assert_same(replayed(swapped(COLOR, colors[::3])).graph)


@pytest.mark.parametrize(
    ('times', 'delay'),
    [(np.arange(-0.013, 4.1, 0.02), 0.1), (np.arange(-0.1, 4.5, 0.5), 0)],
    ids=['100 ms behind', '2 Hz'],
)
def test_tf_is_awaited_and_interpolated_at_the_images_stamp(times, delay):
    scans, _ = decoded(swapped('/tf', tf(times, delay=delay)))
    poses = [scan.world_T_camera for scan in scans]
    np.testing.assert_allclose(poses, [pose_at(time) for time in TIMES], atol=0.006)


def test_frames_after_the_last_tf_are_dropped_not_given_the_latest():
    result = replayed(swapped('/tf', tf(TIMES[:3]), clean()[:33]))
    assert len(result.path) == 3
    assert result.recording.health.dropped == {'no pose': 5}


def test_early_static_tf_and_leading_slashes_give_the_same_graph():
    static = '/tf_static', START - 600, tf_message(0, '/base_link', f'/{OPTICAL}', BODY_T_OPTICAL)
    timed = swapped('/tf', tf(parent='/map'), swapped('/tf_static', [static]))
    for _, time, message in timed:
        if hasattr(message, 'header'):
            message.header = header(time, f'/{OPTICAL}')
    graph = replayed(timed).graph
    assert graph.frame_id == 'map'
    assert_same(graph)


@pytest.mark.parametrize('root', ['odom', 'world'])
def test_without_a_map_frame_the_root_is_used_and_named(root):
    result = replayed(swapped('/tf', tf(parent=root)))
    assert result.graph.frame_id == root
    assert repr(root) in notes(result)
    assert_same(result.graph)


def test_without_tf_the_camera_is_fixed_and_gravity_comes_from_the_floor():
    still = [replace(shot(time, eye=pose_at(2)), masks=None) for time in TIMES]
    result = replayed(without(messages(still), '/tf', '/tf_static'))
    assert 'taken as fixed' in notes(result)
    assert 'has moved' not in notes(result)
    (floor,) = result.graph.find('floor')
    assert floor.box.top == pytest.approx(-1.4, abs=0.03)
    tops = sorted(node.box.top - floor.box.top for node in objects_of(result.graph))
    assert tops == pytest.approx(sorted(item.box.top for item in ROOM.items), abs=0.04)


def test_a_fixed_camera_that_moves_is_reported_and_leaves_no_smear():
    result = replayed(without(clean(), '/tf', '/tf_static'))
    assert 'has moved' in notes(result)
    assert len(objects_of(result.graph)) <= len(ROOM.items)


@pytest.mark.parametrize(
    'tilted_T_map',
    [
        pose(xyzw=(1, 0, 0, 1)),
        pose(xyzw=(1, 0, 0, 0)),
        invert(pose_at(0)),
        pose(xyzw=(0.1, 0, 0, 1)),
    ],
    ids=['y down', 'z down', 'first camera', '11 degrees'],
)
def test_a_world_whose_z_is_not_up_is_levelled_by_the_floor(tilted_T_map):
    result = replayed(swapped('/tf', tf(parent_T_map=tilted_T_map)))
    assert 'levelled by the floor' in notes(result)
    assert result.graph.frame_id == 'map_level'
    (floor,) = result.graph.find('floor')
    tops = sorted(node.box.top - floor.box.top for node in objects_of(result.graph))
    assert tops == pytest.approx(sorted(item.box.top for item in ROOM.items), abs=0.04)


def test_images_stamped_with_a_body_frame_are_corrected():
    timed = without(clean(), '/tf_static')
    for _, time, message in timed:
        if hasattr(message, 'header'):
            message.header = header(time, 'base_link')
    scans, said = read(timed)
    assert 'body axes' in said
    assert_clean(scans)


@pytest.mark.parametrize('gradual', [True, False], ids=['drift', 'relocalized'])
def test_a_loop_closure_leaves_no_ghosts(gradual):
    """There and back on bad odometry; then SLAM corrects it, and the room is seen again."""
    moments, closure = np.concatenate([TIMES, TIMES[::-1], TIMES]), 2 * len(TIMES)
    rows = without(
        messages(
            replace(frames()[round(5 * time)], stamp=START + i / 5)
            for i, time in enumerate(moments)
        ),
        '/tf',
    )
    for i, time in enumerate(moments):
        share, stamp = min(i / closure, 1) if gradual else 1, START + i / 5
        odom_T_map = yaw_pose((0.45 * share, -0.35 * share, 0), 0.1 * share)
        base = odom_T_map @ pose_at(time) @ invert(BODY_T_OPTICAL)
        correction = invert(odom_T_map) if i >= closure else np.eye(4)
        rows.append(('/tf', stamp, tf_message(stamp, 'odom', 'base_link', base)))
        rows.append(('/tf', stamp, tf_message(stamp, 'map', 'odom', correction)))
    graph = replayed(sorted(rows, key=lambda row: row[1])).graph
    assert_same(graph)
    assert len(graph.find('floor')) == 1


def test_time_that_jumps_back_carries_on():
    again = [(topic, time + 4, message) for topic, time, message in clean()]
    result = replayed(clean() + again)
    assert result.recording.health.scans == 2 * len(TIMES)
    assert_same(result.graph)


def test_simulated_time_may_start_at_zero():
    graph = replayed(list(messages(replace(f, stamp=f.stamp - START) for f in frames()))).graph
    assert_same(graph)
    assert node_at(graph, BOX).first_seen == 0


def test_tf_on_another_clock_names_the_offset_that_then_works():
    timed = swapped('/tf', tf(clock=-3600))
    with pytest.raises(InputError, match=r'input\.tf_offset to -3600\.00'):
        replayed(timed)
    assert_frames(decoded(timed, tf_offset=-3600)[0])


def test_a_misspelt_world_frame_offers_the_nearest():
    with pytest.raises(InputError, match="did you mean 'map'"):
        replayed(clean(), {'input.world_frame': 'mpa'})


def test_a_broken_transform_is_counted_and_skipped():
    rows = tf()
    rows[7][2].transforms[0].transform.translation.x = np.nan
    result = replayed(swapped('/tf', rows))
    assert result.recording.health.dropped == {'bad transform': 1}
    assert_same(result.graph)
