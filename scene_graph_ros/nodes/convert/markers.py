"""A scene graph as RViz markers."""

from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from scene_graph_ros.geometry.box import BOX_LINES
from scene_graph_ros.graph.building import DOOR_HEIGHT, Doorway, Room
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import DOORWAY
from scene_graph_ros.nodes.convert import color_message

TEXT_HEIGHT = 0.1
SPACE_WIDTH = 0.06  # RViz reads it from scale.x, and without it makes a space about a metre wide
LIFT = 0.03  # of a room's outline, so that a map on the floor does not hide it
_DOORWAY = ColorRGBA(r=DOORWAY[0] / 255, g=DOORWAY[1] / 255, b=DOORWAY[2] / 255, a=1.0)


def _point(xyz: Iterable[float]) -> Point:
    x, y, z = map(float, xyz)
    return Point(x=x, y=y, z=z)


def marker_messages(graph: SceneGraph) -> MarkerArray:
    """Boxes, labels, supports and rooms. They replace earlier markers, and outlive TF's buffer."""
    header = Header(frame_id=graph.frame_id)
    markers = [Marker(header=header, action=Marker.DELETEALL)]

    def add(
        group: str, node: Node | Room | Doorway, kind: int, scale: Vector3, **fields: object
    ) -> None:
        color = _DOORWAY if isinstance(node, Doorway) else color_message(node)
        markers.append(
            Marker(
                header=header,
                ns=group,
                id=node.id % 2**31,
                type=kind,
                scale=scale,
                color=color,
                **fields,
            )
        )

    supports = graph.supports()
    for node in graph.nodes:
        if node.box is None:
            continue
        lines = [_point(corner) for corner in node.box.corners()[BOX_LINES.ravel()]]
        group = 'structure' if node.kind.structural else 'objects'
        add(group, node, Marker.LINE_LIST, Vector3(x=0.01), points=lines)
        if node.kind.structural:
            continue
        above = Pose(position=_point((*node.box.center[:2], node.box.top + 0.08)))
        add(
            'labels',
            node,
            Marker.TEXT_VIEW_FACING,
            Vector3(x=SPACE_WIDTH, z=TEXT_HEIGHT),
            pose=above,
            text=f'{node.label} {node.id}',
        )
        if node.id in supports and (holder := graph.node(supports[node.id].object).box):
            ends = np.array(node.box.center), holder.nearest(np.array(node.box.center))
            add(
                'support',
                node,
                Marker.LINE_LIST,
                Vector3(x=0.015),
                points=list(map(_point, ends)),
            )
    for room in graph.rooms:
        floor = graph.storey_of(room).elevation
        lines = [_point(p) for ring in room.rings(floor + LIFT) for p in ring.repeat(2, 0)[1:-1]]
        add('rooms', room, Marker.LINE_LIST, Vector3(x=0.04), points=lines)
        above = Pose(position=_point((*room.center, floor + DOOR_HEIGHT)))
        size = Vector3(x=2.5 * SPACE_WIDTH, z=2.5 * TEXT_HEIGHT)
        add('room labels', room, Marker.TEXT_VIEW_FACING, size, pose=above, text=room.title)
    for doorway in graph.doorways:
        lines = list(map(_point, doorway.frame()))
        add('doorways', doorway, Marker.LINE_STRIP, Vector3(x=0.03), points=lines)
    return MarkerArray(markers=markers)
