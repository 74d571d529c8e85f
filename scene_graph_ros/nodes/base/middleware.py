"""What differs between ROS's middlewares: how Fast DDS is set up, and what advice fits each."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from scene_graph_ros.sensors.health import LOST_IN_TRANSPORT

PROFILE = Path(__file__).with_name('fastdds.xml')
SHARED_MEMORY = '/dev/shm'
# Each process takes a share of what is free, so there is room for the next, even after a crash.
SEGMENT_SHARE = 8
SEGMENT_BYTES = 1 << 19, 1 << 25  # Fast DDS's default, and ten 720p images
_PROFILE_VARIABLES = ('FASTDDS_DEFAULT_PROFILES_FILE', 'FASTRTPS_DEFAULT_PROFILES_FILE')
_OUR_SEGMENT = re.compile(rb'(large_shared_memory</transport_id>.*?<segment_size>)\d+', re.S)
_CLIENT = re.compile(rb'(<discoveryProtocol>\s*)(CLIENT\b)')


@contextmanager
def fast_dds_settings() -> Iterator[None]:
    """The environment to make this process's first node in. Other middlewares ignore it.

    A Discovery Server tells a plain client only of the topics that it already uses, so no camera
    could be found. We always ask to be a super client, whether the server is named in the
    environment or in the user's profile.
    """
    before = {name: os.environ.get(name) for name in (*_PROFILE_VARIABLES, 'ROS_SUPER_CLIENT')}
    source = next(filter(None, map(before.get, _PROFILE_VARIABLES)), PROFILE)
    os.environ['ROS_SUPER_CLIENT'] = 'TRUE'
    with tempfile.NamedTemporaryFile(suffix='.xml', buffering=0) as copy:
        with suppress(OSError):  # Fast DDS itself reports a profile that it cannot read
            copy.write(_fitted(Path(source).read_bytes()))
            os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, copy.name))
        try:
            yield
        finally:
            for name, value in before.items():
                os.environ.pop(name, None)
                os.environ.update({} if value is None else {name: value})


def _fitted(profile: bytes) -> bytes:
    least, most = SEGMENT_BYTES
    free = shutil.disk_usage(SHARED_MEMORY).free if os.path.isdir(SHARED_MEMORY) else 0
    size = min(max(free // SEGMENT_SHARE, least), most)
    profile = _OUR_SEGMENT.sub(rb'\g<1>%d' % size, profile, count=1)
    return _CLIENT.sub(rb'\1SUPER_\2', profile)


def with_remedy(problem: str, middleware: str = '') -> str:
    """`problem`, with what a middleware offers against lost images. By default it is our own."""
    remedy = _against_loss(middleware or get_rmw_implementation_identifier())
    return problem.replace(LOST_IN_TRANSPORT, f'{LOST_IN_TRANSPORT}, or {remedy}')


def _against_loss(middleware: str) -> str:
    if 'fastrtps' in middleware:
        return f'start the camera with FASTRTPS_DEFAULT_PROFILES_FILE={PROFILE}'
    if 'cyclonedds' in middleware:
        return 'raise net.core.rmem_max, and SocketReceiveBufferSize in CYCLONEDDS_URI, to 10 MB'
    return 'have the camera publish reliably'


def empty_network_advice(middleware: str = '') -> str:
    """What to check when no other node can be seen. By default, for our own middleware."""
    middleware = middleware or get_rmw_implementation_identifier()
    domain = os.environ.get('ROS_DOMAIN_ID') or '0'
    advice = f'check that the robot has ROS_DOMAIN_ID={domain} and RMW_IMPLEMENTATION={middleware}'
    if 'zenoh' in middleware:
        return f'{advice}, and that a router is running: ros2 run rmw_zenoh_cpp rmw_zenohd'
    if 'fastrtps' in middleware and (server := os.environ.get('ROS_DISCOVERY_SERVER')):
        return f'{advice}, and that it uses the Discovery Server at {server}, which must be running'
    return advice
