"""A graph as the page draws it: JSON for the things and rooms, and then their points."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from scene_graph_ros.geometry.arrays import Points, groups, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.report.viewer import LabelledCloud

MAX_POINTS = 1_000_000
FEWEST = 150  # points that a small thing keeps, however large the map is
PROBES = 12  # points whose neighbours say how far apart a node's points are
_POINT = np.dtype([('xyz', '<i2', 3), ('rgb', 'u1', 3)])


def scene_bytes(graph: SceneGraph, cloud: LabelledCloud | None = None) -> bytes:
    """A uint32 length, that much JSON, and a `_POINT` for each point, node after node.

    A point is `center + unit * xyz`, with its own node's centre and unit.
    """
    nodes = list(graph.nodes)
    if cloud:
        points, colors, own = cloud[0], cloud[1], groups(cloud[2])
        nodes = [
            replace(n, points=points[own[n.id]], colors=colors[own[n.id]]) if n.id in own else n
            for n in nodes
        ]
    total = sum(len(node.points) for node in nodes if node.points is not None)
    share, supports = min(MAX_POINTS / max(total, 1), 1), graph.supports()
    things, runs = [], []
    for node in nodes:
        drawn, rows = packed_points(node, share)
        things.append(thing_of(node, supports.get(node.id)) | drawn)
        runs.append(rows)
    text = json.dumps({'things': things, **_building(graph)}).encode()
    return b''.join([len(text).to_bytes(4, 'little'), text, *runs])


def thing_of(node: Node, support: Edge | None) -> dict[str, Any]:
    """A node as JSON. Ids are text, since JavaScript's numbers cannot hold every int64."""
    part = next((name for name in ('floor', 'wall', 'ceiling') if name in node.hierarchy), 'part')
    return {
        'id': str(node.id),
        'label': node.label,
        'named': node.label != UNNAMED,
        'structure': part if node.kind.structural else '',
        'color': color_of(node),
        'box': box_of(node.box),
        'holder': support and str(support.object),
        'room': node.room,
    }


def box_of(box: Box | None) -> dict[str, Any] | None:
    if box is None:
        return None
    row = box.row.round(4).tolist()
    return {'center': row[:3], 'size': row[3:6], 'yaw': row[6]}


def packed_points(node: Node, share: float = 1) -> tuple[dict[str, Any], bytes]:
    """How to read a share of a node's points, and their bytes."""
    if node.box is None or node.points is None or len(node.points) < 4:
        return {'count': 0}, b''
    count = len(node.points)
    kept = thin(np.arange(count), max(int(count * share), FEWEST))
    offsets = (node.points[kept] - node.box.center).astype(np.float32)
    unit = max(float(abs(offsets).max()), 1e-3) / 32767
    rows = np.empty(len(kept), _POINT)
    rows['xyz'] = np.rint(offsets / unit).clip(-32767, 32767)
    rows['rgb'] = color_of(node) if node.colors is None else node.colors[kept]
    return {'count': len(rows), 'unit': unit, 'spacing': _spacing(offsets)}, rows.tobytes()


def _spacing(points: Points) -> float:
    probes = thin(points, PROBES)
    squares = (probes**2).sum(1)[:, None] + (points**2).sum(1) - 2 * probes @ points.T
    third = np.partition(squares, 3, axis=1)[:, 3]
    return round(float(np.sqrt(np.sort(third)[len(third) * 2 // 3].clip(1e-5))), 4)


def _building(graph: SceneGraph) -> dict[str, Any]:
    return {
        'storeys': [{'id': one.id, 'elevation': one.elevation} for one in graph.storeys],
        'rooms': [
            {
                'id': room.id,
                'title': room.title,
                'rings': [room.outline, *room.holes],
                'center': room.center,
                'storey': room.storey,
            }
            for room in graph.rooms
        ],
        'doorways': [{'rooms': one.rooms, 'jambs': one.jambs.tolist()} for one in graph.doorways],
    }
