import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
from rclpy.utilities import get_rmw_implementation_identifier
from scenes import (
    CAMERA,
    RAW_COLOR,
    RAW_DEPTH,
    clean,
    image,
    millimetres,
    shot,
    without,
)

from scene_graph_ros.nodes.base.middleware import PROFILE, empty_network_advice, with_remedy
from scene_graph_ros.sensors.health import silence
from scene_graph_ros.sim.bag import COLOR, DEPTH, messages

fast_dds = pytest.mark.skipif(
    'fastrtps' not in get_rmw_implementation_identifier(), reason='needs Fast DDS'
)
# The prefix is that of the server with id 0.
CLIENT_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
<participant profile_name="client" is_default_profile="true"><rtps><builtin><discovery_config>
<discoveryProtocol>CLIENT</discoveryProtocol>
<discoveryServersList><RemoteServer prefix="44.53.00.5f.45.50.52.4f.53.49.4d.41">
<metatrafficUnicastLocatorList><locator><udpv4><address>127.0.0.1</address><port>{port}</port>
</udpv4></locator></metatrafficUnicastLocatorList></RemoteServer></discoveryServersList>
</discovery_config></builtin></rtps></participant></profiles>"""


@pytest.fixture
def server(monkeypatch):
    """The port of a Discovery Server on loopback, which nodes made from now on are clients of."""
    if not shutil.which('fast-discovery-server'):
        pytest.skip('needs fast-discovery-server')
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(('127.0.0.1', 0))
        port = free.getsockname()[1]
    line = ['fast-discovery-server', '-i', '0', '-l', '127.0.0.1', '-p', str(port)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        monkeypatch.setenv('ROS_DISCOVERY_SERVER', f'127.0.0.1:{port}')
        monkeypatch.setenv('ROS_SUPER_CLIENT', 'False')
        yield port
        process.terminate()


@fast_dds
@pytest.mark.parametrize('named_in', ['environment', 'profile'])
def test_the_camera_is_found_through_a_discovery_server(server, robot, named_in):
    (profile := robot.folder / 'client.xml').write_text(CLIENT_PROFILE.format(port=server))
    variables = {'ROS_DISCOVERY_SERVER': '', 'FASTRTPS_DEFAULT_PROFILES_FILE': str(profile)}
    robot.offer(timed := clean()[:13])
    robot.start('mapper', **(variables if named_in == 'profile' else {}))
    robot.step_through(timed)
    assert robot.graph_at(timed[-1][1]).nodes


@fast_dds
def test_a_camera_and_three_of_our_processes_fit_in_64_mb_of_shared_memory(request):
    if shutil.disk_usage('/dev/shm').total > 64 << 20:  # run it again, with a small one of its own
        script = 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"'
        small = ['unshare', '--map-root-user', '--mount', 'sh', '-c', script, 'sh']
        if subprocess.run([*small, 'true']).returncode:
            pytest.skip('cannot make a mount namespace')
        test = f'{__file__}::{request.node.name}'
        line = [*small, sys.executable, '-m', 'pytest', '-p', 'no:cacheprovider', test]
        inner = subprocess.run(
            line,
            capture_output=True,
            text=True,
            env=os.environ | {'FASTRTPS_DEFAULT_PROFILES_FILE': str(PROFILE)},
        )
        assert '1 passed' in inner.stdout, inner.stdout
        return

    robot = request.getfixturevalue('robot')
    frame = replace(shot(0, camera=CAMERA.resized(640, 480)), masks=None)
    timed = without(messages([frame]), COLOR, DEPTH)
    timed.append((RAW_COLOR, frame.stamp, image(frame.stamp, 'rgb8', frame.color)))
    timed.append((RAW_DEPTH, frame.stamp, image(frame.stamp, '16UC1', millimetres(frame))))
    robot.offer(timed, reliable=False)
    robot.start('mapper')
    for name in ('left', 'right'):
        robot.start('hmd_warp', '--ros-args', '-r', f'__node:={name}')
    robot.wait(lambda: {'left', 'right', 'mapper'} <= set(robot.node.get_node_names()))
    robot.wait(lambda: robot.step_through(timed) or (robot.graphs and robot.graphs[-1].nodes))
    assert 'SHM' not in robot.log
    assert shutil.disk_usage('/dev/shm').free > 16 << 20


@pytest.mark.parametrize(
    ('middleware', 'fitting'),
    [
        ('rmw_fastrtps_cpp', {'FASTRTPS', 'Discovery Server at'}),
        ('rmw_cyclonedds_cpp', {'CYCLONEDDS_URI'}),
        ('rmw_zenoh_cpp', {'rmw_zenohd'}),
    ],
)
def test_advice_fits_the_middleware(monkeypatch, middleware, fitting):
    monkeypatch.setenv('ROS_DISCOVERY_SERVER', '127.0.0.1')
    advice = with_remedy(silence('/depth', 'best effort'), middleware)
    advice += empty_network_advice(middleware)
    every = {
        'FASTRTPS',
        'Discovery Server at',
        'CYCLONEDDS_URI',
        'rmw_zenohd',
    }
    assert {words for words in every if words in advice} == fitting
    assert with_remedy(reliable := silence('/depth', 'reliable'), middleware) == reliable
