import pytest
from recordings import assert_clean, decoded
from scenes import clean

from scene_graph_ros import Config, InputError
from scene_graph_ros.sensors.messages.common import CLOUD, COMPRESSED, IMAGE
from scene_graph_ros.sensors.topics import select

# Each driver's depth, its colour, and what else it publishes.
DRIVERS = {
    'realsense': [
        '/camera/camera/aligned_depth_to_color/image_raw',
        '/camera/camera/color/image_raw',
        '/camera/camera/depth/image_rect_raw',
        '/camera/camera/aligned_depth_to_infra1/image_raw',
        '/camera/camera/infra1/image_rect_raw',
        '/camera/camera/color/image_raw/compressed',
        '/camera/camera/color/image_raw/compressedDepth',
        '/camera/camera/depth/color/points',
    ],
    'zed': [
        '/zed/zed_node/depth/depth_registered',
        '/zed/zed_node/rgb/image_rect_color',
        '/zed/zed_node/right/image_rect_color',
        '/zed/zed_node/rgb_raw/image_raw_color',
        '/zed/zed_node/confidence/confidence_map',
    ],
    'azure kinect': [
        '/depth_to_rgb/image_raw',
        '/rgb/image_raw',
        '/depth/image_raw',
        '/rgb_to_depth/image_raw',
        '/ir/image_raw',
    ],
    'openni': [
        '/camera/depth_registered/image_raw',
        '/camera/rgb/image_raw',
        '/camera/depth/image',
        '/camera/ir/image',
    ],
    'orbbec': [
        '/camera/depth/image_raw',
        '/camera/color/image_raw',
        '/camera/depth/image_unaligned',
        '/camera/left_ir/image_raw',
        '/camera/depth_registered/points',
    ],
    'oak': [
        '/oak/stereo/image_raw',
        '/oak/rgb/image_rect',
        '/oak/rgb/image_raw',
        '/oak/rgb/preview/image_raw',
        '/oak/left/image_rect',
    ],
    'gazebo': ['/rgbd_camera/depth_image', '/rgbd_camera/image', '/rgbd_camera/points'],
}
TRANSPORTS = ('/compressed', '/compressedDepth', '/zstd', '/theora', '/ffmpeg')


def typed(topics):
    return {
        t: CLOUD if 'points' in t else COMPRESSED if t.endswith(TRANSPORTS) else IMAGE
        for t in topics
    }


@pytest.mark.parametrize('driver', DRIVERS)
def test_a_drivers_topics_are_found(driver):
    chosen = select(typed(DRIVERS[driver]), Config().input)
    assert [chosen.depth, chosen.color] == DRIVERS[driver][:2]


@pytest.mark.parametrize('driver', DRIVERS)
def test_a_drivers_transports_are_one_sensor(driver):
    raw = [topic for topic, kind in typed(DRIVERS[driver]).items() if kind == IMAGE]
    packed = [topic + transport for topic in raw for transport in TRANSPORTS]
    depth, color = DRIVERS[driver][:2]
    chosen = select(typed(DRIVERS[driver] + packed), Config().input)
    assert [chosen.depth, chosen.color] == [depth, color]
    chosen = select(typed(packed), Config().input)
    assert [chosen.depth, chosen.color] == [f'{depth}/compressedDepth', f'{color}/compressed']


def test_a_lidar_beside_its_images_is_read_by_its_cloud():
    images = {f'/ouster/{name}_image': 'mono16' for name in ('range', 'signal', 'reflec', 'nearir')}
    for encodings in (images, {}):
        chosen = select(
            typed([*images, '/ouster/points', '/ouster/points2']), Config().input, encodings
        )
        assert chosen.roles == {'cloud': '/ouster/points'}


def test_an_encoding_tells_depth_where_the_name_does_not():
    topics = {'/oak/stereo/image_raw': '16UC1', '/oak/rgb/image_raw': 'bgr8'}
    chosen = select(typed(topics), Config().input, topics)
    assert [chosen.depth, chosen.color] == list(topics)


def test_two_cameras_are_listed_with_the_option_that_picks_one():
    rear = [(t.replace('/camera', '/rear'), *rest) for t, *rest in clean()[:12] if 'camera' in t]
    timed = sorted(clean() + rear, key=lambda row: row[1])
    with pytest.raises(InputError, match=r'--camera.*/camera/aligned.* or /rear/aligned'):
        decoded(timed)
    assert_clean(decoded(timed, camera='/camera/')[0])


def test_a_misspelt_topic_offers_the_nearest():
    with pytest.raises(InputError, match="did you mean '/rgbd_camera/depth_image'"):
        select(
            typed(DRIVERS['gazebo']), Config.load(None, {'input.depth': '/rgbd/depth_img'}).input
        )
