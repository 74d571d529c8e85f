"""SUN RGB-D's boxes, as a view with a `scene_type` and `objects` that have `corners_xy`."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of, plain, spelling
from scene_graph_ros.validation import Record, validated


class _Object(Record):
    label: str
    corners_xy: Annotated[list[tuple[float, float]], Field(min_length=4, max_length=4)]
    zmin: float
    zmax: float


class _View(Record):
    scene_type: str
    objects: list[_Object]


def decode(data: Any) -> SceneGraph:
    """One view as a graph. SUN RGB-D has no floor or headings, so both are made up.

    The floor goes under the boxes, and each box faces the camera.
    """
    view, nodes = validated(_View, data), list[Node]()
    for one in view.objects:
        corners = np.column_stack(
            [np.tile(one.corners_xy, (2, 1)), np.repeat([one.zmin, one.zmax], 4)]
        )
        x, y, _ = corners[1] - corners[0]
        box = Box.around(corners, float(np.arctan2(y, x)))
        front = np.eye(3)[int(box.size[0] > box.size[1]) ^ kind_of(one.label).is_a('bed')]
        ahead = box.placed(front) - box.center
        box = box.facing(ahead * (-1 if ahead @ box.center > 0 else 1))
        nodes.append(Node(len(nodes) + 2, spelling(one.label), box))
    if boxes := [node.box for node in nodes if node.box]:
        ground = float(np.median([box.bottom for box in boxes]))
        floor = Box.around(np.vstack([box.corners() for box in boxes]), boxes[0].yaw)
        nodes.insert(0, Node(1, 'floor', floor.spanning(ground - 0.02, ground)))
    return SceneGraph(nodes, extra={'room_type': plain(view.scene_type)})
