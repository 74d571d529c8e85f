"""3DSSG's relationships file, with boxes as 3RScan's semseg.v2.json has them."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.errors import InputError, log, unknown
from scene_graph_ros.files import read_json, reading
from scene_graph_ros.geometry.box import Box, upright_box
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import predicate_named
from scene_graph_ros.graph.schema import Coordinates, Extents, Id
from scene_graph_ros.graph.vocabulary import spelling
from scene_graph_ros.validation import Record, validated

VIEW_YAW = math.pi / 2  # its observer looks along +y
PREDICATE_IDS = (
    'none', 'supported by', 'left', 'right', 'front', 'behind', 'close by', 'inside',
    'bigger than', 'smaller than', 'higher than', 'lower than', 'same symmetry as', 'same as',
    'attached to', 'standing on', 'lying on', 'hanging on', 'connected to', 'leaning against',
    'part of', 'belonging to', 'build in', 'standing in', 'cover', 'lying in', 'hanging in',
)  # fmt: skip


class _Listed(Record):
    id: Id
    label: str


class _Scan(Record):
    scan: str
    split: int | None = None
    objects: dict[Id, str] | list[_Listed] = {}
    relationships: list[tuple[Id, Id, int, str]] = []
    segGroups: list[Any] = []


class _File(Record):
    scans: list[_Scan]


class _Obb(Record):
    centroid: Coordinates
    axesLengths: Extents
    normalizedAxes: tuple[float, float, float, float, float, float, float, float, float]


class _Group(Record):
    objectId: Id
    label: str
    obb: _Obb


class _Segments(Record):
    segGroups: list[_Group]


def encode(graph: SceneGraph) -> dict[str, Any]:
    """One scan. The format has no observer of its own, so the room is turned to suit 3DSSG's."""
    turn = yaw_pose((0, 0, 0), VIEW_YAW - graph.view_yaw)[:3, :3]
    groups = [
        {'objectId': node.id, 'id': node.id, 'label': node.label, 'obb': {
            'centroid': (turn @ node.box.center).tolist(),
            'axesLengths': list(node.box.size),
            'normalizedAxes': (turn @ yaw_pose((0, 0, 0), node.box.yaw)[:3, :3]).T.ravel().tolist(),
        }}
        for node in graph.nodes if node.box
    ]  # fmt: skip
    scan = {
        'scan': graph.extra.get('scan', 'scene_graph_ros'),
        'split': 1,
        'objects': {str(node.id): node.label for node in graph.nodes},
        'relationships': [
            [e.subject, e.object, PREDICATE_IDS.index(e.predicate), e.predicate]
            for e in graph.edges
        ],
        'segGroups': groups,
    }
    return {'scans': [scan]}


def decode(data: Any, wanted: str, objects_file: Path) -> SceneGraph:
    """One scan, its splits joined. Labels that it lacks come from `objects.json` beside it."""
    scans = validated(_File, data).scans
    names = list(dict.fromkeys(scan.scan for scan in scans))
    if not wanted and len(names) != 1:
        raise InputError(
            f'it holds {len(names)} scans; pick one with --scan, such as {min(names, default="")}'
        )
    name = wanted or names[0]
    if name not in names:
        raise InputError(unknown('scan', name, names))
    parts = [scan for scan in scans if scan.scan == name]
    if not any(part.objects for part in parts) and any(part.relationships for part in parts):
        with reading(objects_file):
            parts += [s for s in validated(_File, read_json(objects_file)).scans if s.scan == name]
    labels: dict[int, str] = {}
    for part in parts:
        labels |= (
            part.objects
            if isinstance(part.objects, dict)
            else {o.id: o.label for o in part.objects}
        )
    triples = dict.fromkeys(
        (s, p.strip(), o) for part in parts for s, o, _, p in part.relationships
    )
    known = [t for t in triples if t[0] in labels and t[2] in labels and not _beyond_our_26(t[1])]
    if len(known) < len(triples):
        log.warning(
            f'left out {len(triples) - len(known)} edges that name an absent object, '
            'or compare attributes'
        )
    nodes = [Node(i, spelling(label)) for i, label in labels.items()]
    edges = [Edge(s, predicate_named(p), o) for s, p, o in known]
    graph = SceneGraph(nodes, edges, view_yaw=VIEW_YAW, extra={'scan': name})
    return with_boxes(
        graph, {'segGroups': [g for part in parts for g in part.segGroups]}, add=False
    )


def _beyond_our_26(predicate: str) -> bool:
    """The full data set also compares colour, material, state and so on."""
    return predicate not in PREDICATE_IDS[1:] and predicate.startswith(
        (
            'none',
            'same ',
            'more ',
            'messier',
            'cleaner',
            'fuller',
            'brighter',
            'darker',
            'closer',
            'farther',
        )
    )


def with_boxes(graph: SceneGraph, data: Any, add: bool) -> SceneGraph:
    """Give nodes their boxes. With `add`, objects that the graph lacks become nodes too."""
    nodes = {node.id: node for node in graph.nodes}
    for group in validated(_Segments, data).segGroups:
        if add or group.objectId in nodes:
            node = nodes.get(group.objectId) or Node(group.objectId, spelling(group.label))
            nodes[node.id] = replace(node, box=_box(group.obb))
    return replace(graph, nodes=list(nodes.values()))


def _box(obb: _Obb) -> Box:
    return upright_box(obb.centroid, obb.axesLengths, np.reshape(obb.normalizedAxes, (3, 3)).T)
