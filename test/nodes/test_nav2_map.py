import numpy as np
from nav_msgs.msg import OccupancyGrid
from network import LATCHED
from scenes import frames

from scene_graph_ros import Config
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.nodes.convert import pose_message
from scene_graph_ros.nodes.map_interfaces.nav2_map import TOPIC, Nav2Map
from scene_graph_ros.sensors.health import Health


def grid(cells, frame='map'):
    message = OccupancyGrid(data=cells.ravel().tolist())
    message.header.frame_id, message.info.resolution = frame, 0.1
    message.info.height, message.info.width = cells.shape
    message.info.origin = pose_message(pose((20, 30, 0)))
    return message


def test_the_robots_map_gives_rooms_and_one_that_cannot_be_used_is_explained(robot):
    config = Config().changed({'detector.model': 'none', 'node.data_dir': str(robot.folder)})
    live = LiveMap(config, health := Health())
    live.mapper.add(frames()[0])
    live.mapped, nav2 = 1, Nav2Map(robot.node, health, wanted=True)
    publisher = robot.node.create_publisher(OccupancyGrid, TOPIC, LATCHED)

    def answer(message):
        before = health.notes.get(TOPIC)
        publisher.publish(message)
        robot.wait(lambda: nav2.hand_to(live) or health.notes.get(TOPIC) != before)
        return health.notes.get(TOPIC)

    cells = np.zeros((40, 80), np.int8)
    cells[9:, 40] = 100
    assert "is in 'other', not 'map'" in answer(grid(cells, 'other'))
    assert 'no free space' in answer(grid(np.full_like(cells, 100)))
    assert answer(grid(cells)) is None
    graph = live.mapper.graph()
    (doorway,) = (way for way in graph.doorways if way.center[0] > 20)
    assert np.allclose(doorway.center[:2], (24.05, 30.45), atol=0.15)
    assert set(doorway.rooms) == {graph.room_at((x, 32, 1)).id for x in (22, 26)}
