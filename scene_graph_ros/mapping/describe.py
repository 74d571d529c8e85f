"""`describe`: the scene graph of one RGB-D view."""

from dataclasses import dataclass, replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Ids, Pose
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, levelling, transform
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.perception.detection import Detect
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.upright import camera_up


@dataclass(frozen=True, eq=False)
class DescribedView:
    """`ids` is the (H, W) node id of each pixel, or 0. `graph_T_camera` places the camera."""

    graph: SceneGraph
    ids: Ids
    graph_T_camera: Pose


def describe(
    frame: Frame, config: Config | None = None, *, detect: Detect | None = None
) -> DescribedView:
    """The objects in one frame, with their names, boxes, edges and pixels.

    Without a pose, the graph's origin is the camera, and its z is up as the frame's own level
    surfaces show it. If there are none, the camera is taken to be held level.
    """
    if frame.color_only:
        raise InputError('describe needs depth; pass a photo through predict_depth first')
    graph_T_camera = frame.world_T_camera
    if graph_T_camera is None:
        up = camera_up(frame)
        graph_T_camera = BODY_T_OPTICAL.copy() if up is None else levelling(up)
    config = (config or Config()).changed({'map.predicted_depth': True})
    mapper = Mapper(config, detect=detect, colored=frame.color is not None and not frame.masks)
    mapper.add(replace(frame, world_T_camera=graph_T_camera))
    measured, ids = frame.depth > 0, np.zeros(frame.depth.shape, np.int32)
    graph, points = mapper.graph(), frame.camera.unproject(frame.depth)[measured]
    ids[measured] = mapper.scene.nodes_at(transform(graph_T_camera, points))
    return DescribedView(graph, ids, graph_T_camera)
