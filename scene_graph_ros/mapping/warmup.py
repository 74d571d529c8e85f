"""Compiling the kernels ahead of the first real frame. After the first run they load from disk."""

from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, pose
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.mapping.frontend.keyframes import Keyframe, Percept
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.perception.detection import Detection
from scene_graph_ros.perception.embedding import INSTANCE_SIZE, ImageEmbeddings
from scene_graph_ros.perception.segmentation import segment
from scene_graph_ros.sensors.frame import Cloud, Frame
from scene_graph_ros.sensors.messages.calibration import register
from scene_graph_ros.sensors.poses.upright import scan_normals


def small_room() -> Frame:
    """A floor, a wall and two panels."""
    camera = Camera(width=160, height=120, fx=100, fy=100, cx=79.5, cy=59.5)
    drop = (np.arange(120) - camera.cy).clip(1e-3) / camera.fy
    depth = np.tile(np.minimum(1 / drop, 2.5)[:, None], (1, 160))
    depth[80:108, 30:70] = depth[80:108, 100:140] = 2.0
    color, eye = np.zeros((120, 160, 3), np.uint8), pose((0, 0, 1)) @ BODY_T_OPTICAL
    return Frame(color=color, depth=depth, camera=camera, world_T_camera=eye)


def _look_at(frame: Frame, scene: Scene) -> None:
    """Preview a look with constant embeddings, which needs no network."""
    assert frame.world_T_camera is not None
    surface = Surface.of(frame.depth, frame.camera)
    size = scene.classifier.table.embeddings.shape[1]
    seen = scene.grid.find(surface.placed(frame.world_T_camera)[0])
    look = ImageEmbeddings(np.ones((4, 4, size), 'f4'), np.ones((8, 8, INSTANCE_SIZE), 'f4'))
    scene.preview([(Keyframe(surface, seen, scene.scan, frame.color, 0), Percept(look))])


def warm_up() -> None:
    """Map a small room, as a frame, after a correction of the pose, and as a cloud."""
    frame = small_room()
    camera, eye = frame.camera, frame.world_T_camera
    assert eye is not None
    segment(frame)
    scan_normals(frame)
    register(frame.depth, camera, camera, np.eye(4))
    found = [Detection('chair', 1.0, (0.18, 0.65, 0.45, 0.91))]
    config = Config.load(None, {'map.voxel_size': 0.03, 'detector.model': 'none'})  # so no torch
    mapper = Mapper(config, detect=lambda _: found)
    mapper.add(replace(frame, world_T_odom=np.eye(4)))
    mapper.graph()
    _look_at(frame, mapper.scene)
    jump = pose((0.1, 0, 0))
    mapper.add(replace(frame, world_T_camera=jump @ eye, world_T_odom=jump, stamp=1.0))
    mapper.add(Cloud(points=camera.unproject(frame.depth).reshape(-1, 3), world_T_sensor=eye))
    mapper.graph()
    mapper.occupancy(0.0)
