import signal
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml
from mcp_client import answers_of, stdio_command
from network import LATCHED, PATIENCE
from rcl_interfaces.srv import DescribeParameters, GetParameters
from scenes import (
    BOX,
    RAW_COLOR,
    RAW_DEPTH,
    ROOM,
    SOFA,
    TABLE,
    VASE,
    assert_same,
    clean,
    cloud,
    frames,
    image,
    millimetres,
    node_at,
    swapped,
    without,
)
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from scene_graph_ros import Config, SceneGraph, msg, srv
from scene_graph_ros.sensors.messages.clouds import decode_cloud
from scene_graph_ros.sim.bag import CAMERA_INFO, COLOR, DEPTH, OPTICAL, messages


def mapping(robot, timed, *arguments, reliable=True):
    robot.offer(timed, reliable)
    robot.start(*arguments)
    robot.step_through(timed)
    return robot.graph_at(timed[-1][1])


def test_a_best_effort_camera_is_found_mapped_drawn_queried_saved_and_reset(robot):
    markers = robot.listen(MarkerArray, '/scene_graph/markers', LATCHED)
    clouds = robot.listen(PointCloud2, '/scene_graph/cloud')
    graph = mapping(robot, clean(), reliable=False)
    assert_same(graph, colors=False)
    assert (graph.frame_id, f'using depth {DEPTH}, colour {COLOR}' in robot.log) == ('map', True)

    table, vase = node_at(graph, TABLE), node_at(graph, VASE)
    robot.wait(lambda: markers and f'table {table.id}' in {m.text for m in markers[-1].markers})
    assert all(0 < m.scale.x < m.scale.z for m in markers[-1].markers if m.text)
    points = decode_cloud(robot.wait(lambda: clouds)[-1])[0][0]
    assert table.box.contains(points).sum() > 500

    found = robot.call(srv.Query, 'query', predicate='standing_on', object_label='table')
    assert [node.id for node in found.nodes] == [edge.subject for edge in found.edges] == [vase.id]
    assert "did you mean 'table'" in robot.call(srv.Query, 'query', label='tabel').message

    found = robot.call(srv.Search, 'search', text='what is on the tabel?')
    assert ([node.id for node in found.nodes], list(found.scores)) == ([vase.id], [1])
    absent, empty = robot.call(srv.Search, 'search', text='piano'), robot.call(srv.Search, 'search')
    assert (absent.success, absent.nodes, empty.success) == (True, [], False)

    client = robot.client(srv.Query, 'query')
    robot.product.send_signal(signal.SIGSTOP)  # so that they all wait at once
    answers = [client.call_async(srv.Query.Request(label='table')) for _ in range(100)]
    robot.product.send_signal(signal.SIGCONT)
    robot.wait(lambda: all(answer.done() for answer in answers))
    assert {answer.result().nodes[0].id for answer in answers} == {table.id}

    done = robot.call(
        srv.Correct, 'correct', op='rename', nodes=['the thing on the table'], label='urn'
    )
    assert list(done.ids) == [vase.id], done.message
    assert done.corrections[0].state == 'applied'
    robot.wait(lambda: 'urn' in {node.label for node in robot.graphs[-1].nodes})
    robot.wait(lambda: any('"urn"' in p.read_text() for p in robot.folder.glob('maps/*.json')))
    calls = ('search', {'text': 'urn'}), ('approach', {'thing': 'urn'}), ('describe', {})
    replies = answers_of(stdio_command(), *calls)[1]
    assert all(not failed and f'urn {vase.id}' in text for failed, text in replies), replies
    assert not robot.call(srv.Correct, 'correct', op='delete', nodes=['piano']).success
    assert robot.call(srv.Correct, 'correct', op='undo').corrections[0].state == 'undone'

    assert not robot.call(srv.Save, 'save', name='../outside').success
    assert robot.call(srv.Save, 'save', name='den').success
    assert_same(SceneGraph.load(robot.folder / 'maps/den.json'))
    assert robot.call(Trigger, 'reset').success
    robot.wait(lambda: not robot.graphs[-1].nodes)
    assert robot.stop() == 0
    assert 'Traceback' not in robot.log
    (kept,) = robot.folder.glob('maps/autosave-*.json')
    assert_same(SceneGraph.load(kept))


def test_remapping_picks_one_of_two_reliable_raw_cameras_and_bad_messages_are_survived(robot):
    colors = [(RAW_COLOR, f.stamp, image(f.stamp, 'rgb8', f.color)) for f in frames()]
    depths = [(RAW_DEPTH, f.stamp, image(f.stamp, '16UC1', millimetres(f))) for f in frames()]
    depths[4][2].height = 9999
    robot.offer([('/rear/depth/image_raw', *depths[0][1:])])
    timed = swapped(DEPTH, depths, swapped(COLOR, colors))
    remap = '--ros-args', '-r', f'depth/image:={RAW_DEPTH}', '-p', 'map.max_depth:=4'
    shared = {'base_frame_id': 'base', 'initial_pose': (0.0, 1.0)}  # AMCL's, as launch writes them
    (path := robot.folder / 'shared.yaml').write_text(
        yaml.dump({'/**': {'ros__parameters': shared}})
    )
    assert_same(mapping(robot, timed, *remap, '--params-file', str(path)), colors=False)
    robot.wait(lambda: robot.status.get(f'received on {RAW_DEPTH}') == '20')
    assert robot.status['dropped: damaged message'] == '1'

    names = list(Config().settings())
    described = robot.call(DescribeParameters, 'mapper/describe_parameters', names=names)
    assert all(descriptor.description for descriptor in described.descriptors)
    (depth,) = robot.call(GetParameters, 'mapper/get_parameters', names=['map.max_depth']).values
    assert depth.double_value == 4


def test_a_point_cloud_topic_is_mapped(robot):
    rows, dtype = without(clean(), COLOR, DEPTH, CAMERA_INFO), [(axis, '<f4') for axis in 'xyz']
    for frame in frames():
        points = frame.camera.unproject(frame.depth)[frame.depth > 0].view(dtype).reshape(1, -1)
        rows.append(('/points', frame.stamp, cloud(frame.stamp, OPTICAL, points)))
    assert_same(mapping(robot, sorted(rows, key=lambda row: row[1]), 'mapper'), colors=False)
    assert 'libtorch' not in Path(f'/proc/{robot.product.pid}/maps').read_text()  # with no network


@pytest.mark.parametrize('ending', [signal.SIGTERM, signal.SIGKILL], ids=['stopped', 'killed'])
def test_a_restarted_node_resumes_and_reports_what_changed(robot, ending):
    period = 0.2 if ending == signal.SIGKILL else 600
    before = mapping(robot, clean(), 'mapper', '--set', f'node.autosave_period={period}')
    if ending == signal.SIGKILL:
        saves = partial(robot.folder.glob, 'maps/autosave-*.json')
        robot.wait(
            lambda: any(SceneGraph.load(path).stamp > before.stamp - 1e-3 for path in saves())
        )
    robot.stop(ending)
    robot.graphs.clear()
    events = robot.listen(msg.Event, '/scene_graph/events', 1000)
    if ending == signal.SIGKILL:
        robot.start('mapper')
        robot.wait(lambda: robot.log.count('ready') == 2 and robot.log.count('using depth') == 2)
    else:
        robot.start('mapper', '--set', 'node.resume=latest')
        assert robot.graph_at(before.stamp).nodes == before.nodes

    later = frames(replace(ROOM, items=(SOFA, TABLE, VASE)))
    robot.step_through(list(messages(replace(frame, stamp=frame.stamp + 100) for frame in later)))
    after = robot.graph_at(before.stamp + 100)
    robot.wait(
        lambda: (msg.Event.REMOVED, node_at(before, BOX).id) in [(e.kind, e.id) for e in events]
    )
    assert node_at(after, SOFA).id == node_at(before, SOFA).id
    assert node_at(before, SOFA).id not in {event.id for event in events}


def implausible():
    rows = [
        (RAW_DEPTH, f.stamp, image(f.stamp, '16UC1', f.depth.astype(np.uint16))) for f in frames()
    ]
    return swapped(DEPTH, rows)


@pytest.mark.parametrize(
    ('recording', 'cause'),
    [
        (lambda: without(clean(), CAMERA_INFO), 'no CameraInfo'),
        (implausible, 'input.depth_scale to 1'),
        (lambda: clean()[:5], 'no messages on'),
    ],
    ids=['no calibration', 'wrong scale', 'silent'],
)
def test_a_node_without_usable_frames_says_why(robot, recording, cause):
    timed = recording()
    robot.offer(timed)
    robot.start('mapper')
    robot.play(timed, speed=1)
    robot.wait(lambda: cause in robot.status['message'])
    assert cause in robot.log
    assert robot.status['frames mapped'] in ('0', '1')


def test_two_cameras_on_the_network_are_listed(robot):
    robot.offer([*clean(), ('/rear/depth/image_raw', 0, image(0, '16UC1', np.ones((2, 2), 'u2')))])
    robot.start('mapper')
    robot.wait(lambda: 'several sensors' in robot.status['message'])
    assert 'or /rear/depth/image_raw' in robot.log


def test_a_misspelt_parameter_stops_the_node_with_the_nearest_name(robot):
    robot.start('--ros-args', '-p', 'map.max_dept:=3.0')
    assert robot.product.wait(PATIENCE) == 1
    assert robot.log == "error: unknown setting 'map.max_dept'; did you mean 'map.max_depth'?\n"


def test_a_parameter_given_twice_stops_the_node(robot):
    (path := robot.folder / 'twice.yaml').write_text(
        '/**:\n  ros__parameters:\n    map.max_depth: 3.0\n    map.max_depth: 4.0\n'
    )
    robot.start('--ros-args', '--params-file', str(path))
    assert robot.product.wait(PATIENCE) == 1
    assert 'twice' in robot.log.replace(str(path), '')


def test_the_doctor_describes_the_live_topics(robot):
    robot.offer(clean(), reliable=False)
    robot.start('--seconds', '5', command='doctor')
    robot.play(clean(), speed=1.5)
    assert robot.product.wait(PATIENCE) == 0
    (row,) = (line for line in robot.log.splitlines() if line.startswith(DEPTH))
    assert row.endswith('best effort')
    assert 'TF chain: map > base_link > camera_color_optical_frame' in robot.log
    assert 'This can be mapped: scene-graph run' in robot.log
