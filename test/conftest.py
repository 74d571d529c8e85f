import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Before anything imports rclpy: stay on loopback, in a domain of our own.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST', ROS_DOMAIN_ID=str(20 + os.getpid() % 40)
)
if os.environ.get('ROS_DISTRO') == 'humble':
    os.environ['ROS_LOCALHOST_ONLY'] = '1'

# With torch imported, the default threshold spends over a twentieth of the time on collections.
gc.set_threshold(50_000)

pytest.register_assert_rewrite('graphs', 'scenes', 'network')
settings.register_profile(
    'seeded',
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile('seeded')


@pytest.fixture(scope='session')
def data():
    """The real recordings."""
    if 'SCENE_GRAPH_DATA' not in os.environ:
        pytest.skip('set SCENE_GRAPH_DATA to run on real data')
    return Path(os.environ['SCENE_GRAPH_DATA']).resolve(strict=True)
