"""Our types as ROS messages."""

import array
import math

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import KeyValue
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from scene_graph_ros import msg
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array, thin
from scene_graph_ros.geometry.box import BOX_LINES, Box
from scene_graph_ros.geometry.poses import checked_pose, pose, quaternion_xyzw
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.mapping.events import Event
from scene_graph_ros.sensors.messages import frame_of, split_stamp, stamp_of

MAX_CLOUD_POINTS = 500_000


def time_message(seconds: float | None) -> Time:
    sec, nanosec = split_stamp(seconds or 0.0)
    return Time(sec=sec, nanosec=nanosec)


def header_of(graph: SceneGraph) -> Header:
    return Header(stamp=time_message(graph.stamp), frame_id=graph.frame_id)


def key_values(pairs: dict[str, object]) -> list[KeyValue]:
    return [KeyValue(key=key, value=str(value)) for key, value in pairs.items()]


def _xyz(values: object) -> dict[str, float]:
    return dict(zip('xyzw', np.asarray(values, float).tolist(), strict=False))


def pose_message(a_T_b: Array) -> Pose:
    turn = Quaternion(**_xyz(quaternion_xyzw(a_T_b)))
    return Pose(position=Point(**_xyz(a_T_b[:3, 3])), orientation=turn)


def pose_of(message: Pose, name: str) -> Array:
    t, q = message.position, message.orientation
    if not abs(math.hypot(q.x, q.y, q.z, q.w) - 1) < 0.05:
        raise InputError(f'{name} must be rigid, but its quaternion is not of unit length')
    return checked_pose(pose((t.x, t.y, t.z), (q.x, q.y, q.z, q.w)), name)


def nodes_of(message: msg.SceneGraph) -> SceneGraph:
    """The labels and boxes of a published graph."""

    def box(node: msg.Node) -> Box:
        at, size, turn = node.pose.position, node.size, node.pose.orientation
        return Box((at.x, at.y, at.z), (size.x, size.y, size.z), 2 * math.atan2(turn.z, turn.w))

    nodes = [Node(n.id, n.label, box(n) if n.has_box else None) for n in message.nodes]
    return SceneGraph(nodes, (), frame_of(message), stamp_of(message))


def node_message(node: Node) -> msg.Node:
    message = msg.Node(
        id=node.id,
        label=node.label,
        confidence=float(node.confidence or 0),
        hierarchy=list(node.hierarchy),
        attributes=key_values(dict(node.attributes)),
        affordances=list(node.affordances),
        has_box=node.box is not None,
        first_seen=time_message(node.first_seen),
        last_seen=time_message(node.last_seen),
    )
    if box := node.box:
        turn = Quaternion(**_xyz((0, 0, np.sin(box.yaw / 2), np.cos(box.yaw / 2))))
        message.pose = Pose(position=Point(**_xyz(box.center)), orientation=turn)
        message.size = Vector3(**_xyz(box.size))
    return message


def edge_message(edge: Edge) -> msg.Edge:
    return msg.Edge(subject=edge.subject, predicate=edge.predicate, object=edge.object)


def graph_message(graph: SceneGraph) -> msg.SceneGraph:
    return msg.SceneGraph(
        header=header_of(graph),
        view_yaw=float(graph.view_yaw),
        nodes=[node_message(node) for node in graph.nodes],
        edges=[edge_message(edge) for edge in graph.edges],
    )


def event_message(event: Event, frame_id: str) -> msg.Event:
    header = Header(stamp=time_message(event.stamp), frame_id=frame_id)
    return msg.Event(
        header=header, kind=event.kind, id=event.id, label=event.label, detail=event.detail
    )


def tf_message(parent: str, child: str, parent_T_child: Array) -> TFMessage:
    transform = Transform(
        translation=Vector3(**_xyz(parent_T_child[:3, 3])),
        rotation=Quaternion(**_xyz(quaternion_xyzw(parent_T_child))),
    )
    header = Header(frame_id=parent)
    return TFMessage(
        transforms=[TransformStamped(header=header, child_frame_id=child, transform=transform)]
    )


def marker_messages(graph: SceneGraph) -> MarkerArray:
    """Boxes, labels and support edges. They replace earlier markers, and outlive TF's buffer."""
    header = Header(frame_id=graph.frame_id)
    markers = [Marker(header=header, action=Marker.DELETEALL)]

    def add(group: str, node: Node, kind: int, scale: Vector3, **fields: object) -> None:
        color = ColorRGBA(
            **dict(zip('rgba', [c / 255 for c in (*color_of(node), 255)], strict=True))
        )
        markers.append(
            Marker(
                header=header, ns=group, id=node.id, type=kind, scale=scale, color=color, **fields
            )
        )

    supports = graph.supports()
    for node in graph.nodes:
        if node.box is None:
            continue
        lines = [Point(**_xyz(corner)) for corner in node.box.corners()[BOX_LINES.ravel()]]
        group = 'structure' if node.kind.structural else 'objects'
        add(group, node, Marker.LINE_LIST, Vector3(x=0.01), points=lines)
        if node.kind.structural:
            continue
        above = Pose(position=Point(**_xyz((*node.box.center[:2], node.box.top + 0.08))))
        add(
            'labels',
            node,
            Marker.TEXT_VIEW_FACING,
            Vector3(z=0.1),
            pose=above,
            text=f'{node.label} {node.id}',
        )
        if node.id in supports and (holder := graph.node(supports[node.id].object).box):
            ends = node.box.center, holder.nearest(np.array(node.box.center))
            add(
                'support',
                node,
                Marker.LINE_LIST,
                Vector3(x=0.015),
                points=[Point(**_xyz(p)) for p in ends],
            )
    return MarkerArray(markers=markers)


def cloud_message(graph: SceneGraph) -> PointCloud2:
    """The nodes' points, with the fields x, y, z, rgb and id."""
    layout = np.dtype([('xyz', '<f4', 3), ('bgra', 'u1', 4), ('id', '<u4')])
    parts = [np.zeros(0, layout)]
    for node in graph.nodes:
        if node.points is not None:
            parts.append(np.zeros(len(node.points), layout))
            parts[-1]['xyz'], parts[-1]['id'] = node.points, node.id
            parts[-1]['bgra'][:, 2::-1] = color_of(node) if node.colors is None else node.colors
    rows = thin(np.concatenate(parts), MAX_CLOUD_POINTS)
    kinds = {**dict.fromkeys(('x', 'y', 'z', 'rgb'), PointField.FLOAT32), 'id': PointField.UINT32}
    return PointCloud2(
        header=header_of(graph),
        height=1,
        width=len(rows),
        fields=[
            PointField(name=n, offset=4 * i, datatype=kinds[n], count=1)
            for i, n in enumerate(kinds)
        ],
        point_step=layout.itemsize,
        row_step=layout.itemsize * len(rows),
        data=array.array('B', rows.tobytes()),
        is_dense=True,
    )
