"""Our types as ROS messages."""

import array
import math
from dataclasses import replace

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import KeyValue
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage

from scene_graph_ros import msg
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry import arrays
from scene_graph_ros.geometry.arrays import groups, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.poses import checked_pose, pose, quaternion_xyzw, yaw_pose
from scene_graph_ros.graph.building import Doorway, Room
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.schema import BoxRecord
from scene_graph_ros.mapping.tracking.events import Event
from scene_graph_ros.sensors.messages.common import frame_of, seconds_of, split_stamp, stamp_of
from scene_graph_ros.validation import validated

MAX_CLOUD_POINTS = 500_000
_POINT = np.dtype([('xyz', '<f4', 3), ('bgra', 'u1', 4), ('id', '<u4')])
_TYPES = {**dict.fromkeys(('x', 'y', 'z', 'rgb'), PointField.FLOAT32), 'id': PointField.UINT32}
_FIELDS = [
    PointField(name=n, offset=4 * i, datatype=_TYPES[n], count=1) for i, n in enumerate(_TYPES)
]


def time_message(seconds: float | None) -> Time:
    sec, nanosec = split_stamp(seconds or 0.0)
    return Time(sec=sec, nanosec=nanosec)


def header_of(graph: SceneGraph) -> Header:
    return Header(stamp=time_message(graph.stamp), frame_id=graph.frame_id)


def key_values(pairs: dict[str, object]) -> list[KeyValue]:
    return [KeyValue(key=key, value=str(value)) for key, value in pairs.items()]


def _xyz(values: object) -> dict[str, float]:
    return dict(zip('xyzw', np.asarray(values, float).tolist(), strict=False))


def pose_message(a_T_b: arrays.Pose) -> Pose:
    turn = Quaternion(**_xyz(quaternion_xyzw(a_T_b)))
    return Pose(position=Point(**_xyz(a_T_b[:3, 3])), orientation=turn)


def pose_of(message: Pose, name: str) -> arrays.Pose:
    t, q = message.position, message.orientation
    if not abs(math.hypot(q.x, q.y, q.z, q.w) - 1) < 0.05:
        raise InputError(f'{name} must be rigid, but its quaternion is not of unit length')
    return checked_pose(pose((t.x, t.y, t.z), (q.x, q.y, q.z, q.w)), name)


def graph_of(message: msg.SceneGraph, cloud: PointCloud2 | None = None) -> SceneGraph:
    """A graph that was sent, checked as a file would be, with the points that `cloud` gives it."""

    def box(given: msg.Node | msg.Box) -> dict[str, object]:
        return {**_placement(given.pose), 'size': xyz_of(given.size)}

    def record(node: msg.Node) -> dict[str, object]:
        parts = [validated(BoxRecord, box(part)).model_dump() for part in node.parts]
        return {
            'id': node.id,
            'label': node.label,
            'box': box(node) if node.has_box else None,
            **({'parts': parts} if parts else {}),
            **({'room': node.room} if node.has_room and message.rooms else {}),
            'confidence': node.confidence or None,
            'attributes': {pair.key: pair.value for pair in node.attributes},
            **{k: seconds_of(getattr(node, k)) or None for k in ('first_seen', 'last_seen')},
        }

    graph = SceneGraph.from_dict({
        'frame_id': frame_of(message),
        'stamp': stamp_of(message),
        'view_yaw': message.view_yaw,
        'nodes': list(map(record, message.nodes)),
        'edges': [{k: getattr(e, k) for k in Edge._fields[:3]} for e in message.edges],
        **_building(message),
    })  # fmt: skip
    return _with_points(graph, cloud) if cloud and len(cloud.data) else graph


def xyz_of(given: Point | Vector3) -> tuple[float, float, float]:
    return given.x, given.y, given.z


def _placement(given: Pose) -> dict[str, object]:
    q = given.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)
    return {'center': xyz_of(given.position), 'yaw': yaw}


def _building(message: msg.SceneGraph) -> dict[str, object]:
    """The message's rooms, doorways and storeys, in the form that a graph file has."""
    rooms = [
        {
            'id': room.id,
            'label': room.label,
            'confidence': room.confidence or None,
            'outline': [(p.x, p.y) for p in room.outline.points],
            'holes': [[(p.x, p.y) for p in hole.points] for hole in room.holes],
            'storey': room.storey if room.has_storey else None,
        }
        for room in message.rooms
    ]
    doorways = [
        {
            'id': doorway.id,
            'rooms': list(map(int, doorway.rooms)),
            **_placement(doorway.pose),
            'width': doorway.width,
            'node': doorway.node if doorway.has_node else None,
            'landing': xyz_of(doorway.landing) if doorway.is_stairs else None,
        }
        for doorway in message.doorways
    ]
    storeys = [
        {'id': one.id, 'elevation': one.elevation, 'height': one.height or None}
        for one in message.storeys
    ]
    return {'rooms': rooms, 'doorways': doorways, 'storeys': storeys} if rooms else {}


def _with_points(graph: SceneGraph, cloud: PointCloud2) -> SceneGraph:
    if (
        cloud.fields != _FIELDS
        or cloud.point_step != _POINT.itemsize
        or len(cloud.data) % cloud.point_step
    ):
        raise InputError("the cloud must have the mapper's fields: x, y, z, rgb and id")
    if frame_of(cloud) != graph.frame_id:
        raise InputError(
            f'the cloud is in {frame_of(cloud)!r}, and the graph in {graph.frame_id!r}'
        )
    rows = np.frombuffer(cloud.data, _POINT)
    rows = rows[np.isfinite(rows['xyz']).all(axis=1)]
    runs = {i: rows[run] for i, run in groups(rows['id'].astype(np.int64)).items()}
    nodes = [
        replace(n, points=runs[n.id]['xyz'].astype(float), colors=runs[n.id]['bgra'][:, 2::-1])
        if n.id in runs
        else n
        for n in graph.nodes
    ]
    return replace(graph, nodes=nodes)


def box_pose(box: Box) -> Pose:
    turn = Quaternion(z=math.sin(box.yaw / 2), w=math.cos(box.yaw / 2))
    return Pose(position=Point(**_xyz(box.center)), orientation=turn)


def vector_message(values: object) -> Vector3:
    return Vector3(**_xyz(values))


def color_message(node: Node | Room, alpha: float = 1.0) -> ColorRGBA:
    red, green, blue = (part / 255 for part in color_of(node))
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)


def node_message(node: Node) -> msg.Node:
    message = msg.Node(
        id=node.id,
        label=node.label,
        confidence=float(node.confidence or 0),
        hierarchy=list(node.hierarchy),
        attributes=key_values(dict(node.attributes)),
        affordances=list(node.affordances),
        has_box=node.box is not None,
        parts=[msg.Box(pose=box_pose(one), size=vector_message(one.size)) for one in node.parts],
        first_seen=time_message(node.first_seen),
        last_seen=time_message(node.last_seen),
        has_room=node.room is not None,
        room=node.room or 0,
    )
    if box := node.box:
        message.pose, message.size = box_pose(box), vector_message(box.size)
    return message


def edge_message(edge: Edge) -> msg.Edge:
    return msg.Edge(subject=edge.subject, predicate=edge.predicate, object=edge.object)


def room_message(room: Room, elevation: float) -> msg.Room:
    outline, *holes = (
        msg.Ring(points=[Point(**_xyz((x, y, elevation))) for x, y in corners])
        for corners in (room.outline, *room.holes)
    )
    return msg.Room(
        id=room.id,
        label=room.label,
        confidence=float(room.confidence or 0),
        outline=outline,
        holes=holes,
        has_storey=room.storey is not None,
        storey=room.storey or 0,
    )


def doorway_message(doorway: Doorway) -> msg.Doorway:
    return msg.Doorway(
        id=doorway.id,
        rooms=list(doorway.rooms),
        pose=pose_message(yaw_pose(doorway.center, doorway.yaw)),
        width=float(doorway.width),
        has_node=doorway.node is not None,
        node=doorway.node or 0,
        is_stairs=doorway.landing is not None,
        landing=Point(**_xyz(doorway.landing or (0, 0, 0))),
    )


def graph_message(graph: SceneGraph) -> msg.SceneGraph:
    return msg.SceneGraph(
        header=header_of(graph),
        view_yaw=float(graph.view_yaw),
        nodes=[node_message(node) for node in graph.nodes],
        edges=[edge_message(edge) for edge in graph.edges],
        rooms=[room_message(room, graph.storey_of(room).elevation) for room in graph.rooms],
        doorways=list(map(doorway_message, graph.doorways)),
        storeys=[
            msg.Storey(id=one.id, elevation=float(one.elevation), height=float(one.height or 0))
            for one in graph.storeys
        ],
    )


def event_message(event: Event, frame_id: str) -> msg.Event:
    header = Header(stamp=time_message(event.stamp), frame_id=frame_id)
    return msg.Event(
        header=header, kind=event.kind, id=event.id, label=event.label, detail=event.detail
    )


def tf_message(parent: str, child: str, parent_T_child: arrays.Pose) -> TFMessage:
    transform = Transform(
        translation=Vector3(**_xyz(parent_T_child[:3, 3])),
        rotation=Quaternion(**_xyz(quaternion_xyzw(parent_T_child))),
    )
    header = Header(frame_id=parent)
    return TFMessage(
        transforms=[TransformStamped(header=header, child_frame_id=child, transform=transform)]
    )


def cloud_message(graph: SceneGraph) -> PointCloud2:
    """The nodes' points, with the fields x, y, z, rgb and id."""
    parts = [np.zeros(0, _POINT)]
    for node in graph.nodes:
        if node.points is not None:
            parts.append(np.zeros(len(node.points), _POINT))
            parts[-1]['xyz'], parts[-1]['id'] = node.points, node.id % 2**32
            parts[-1]['bgra'][:, 2::-1] = color_of(node) if node.colors is None else node.colors
    rows = thin(np.concatenate(parts), MAX_CLOUD_POINTS)
    return PointCloud2(
        header=header_of(graph),
        height=1,
        width=len(rows),
        fields=_FIELDS,
        point_step=_POINT.itemsize,
        row_step=_POINT.itemsize * len(rows),
        data=array.array('B', rows.tobytes()),
        is_dense=True,
    )
