"""3DSSG's relationships file, with boxes as 3RScan's semseg.v2.json has them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.errors import InputError, log, unknown
from scene_graph_ros.files import read_json, reading
from scene_graph_ros.geometry.arrays import groups, thin
from scene_graph_ros.geometry.box import Box, upright_box
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.graph.building import moved_building
from scene_graph_ros.graph.building_schema import decode_building, encode_building
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import VIEW_YAW, predicate_named
from scene_graph_ros.graph.records import Coordinates, Extents, Id, OpenRecord
from scene_graph_ros.graph.vocabulary import spelling
from scene_graph_ros.validation import Record, validated

PREDICATE_IDS = (
    'none', 'supported by', 'left', 'right', 'front', 'behind', 'close by', 'inside',
    'bigger than', 'smaller than', 'higher than', 'lower than', 'same symmetry as', 'same as',
    'attached to', 'standing on', 'lying on', 'hanging on', 'connected to', 'leaning against',
    'part of', 'belonging to', 'build in', 'standing in', 'cover', 'lying in', 'hanging in',
)  # fmt: skip
_OTHER_PREDICATES = (
    'none', 'same ', 'more ', 'messier', 'cleaner', 'fuller', 'brighter', 'darker', 'closer',
    'farther',
)  # fmt: skip


class _Listed(Record):
    id: Id
    label: str


class _Building(OpenRecord):
    members: dict[Id, Id] = {}  # each object's room


class _Scan(Record):
    scan: str
    split: int | None = None
    objects: dict[Id, str] | list[_Listed] = {}
    relationships: list[tuple[Id, Id, int, str]] = []
    segGroups: list[Any] = []
    building: _Building = _Building()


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
    """The graph as one 3DSSG scan.

    3DSSG's observer always looks along +y, so the scene is rotated to match. The format has no
    rooms, so ours go under a key that its readers ignore.
    """
    turned = yaw_pose((0, 0, 0), VIEW_YAW - graph.view_yaw)
    turn = turned[:3, :3]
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
    if graph.rooms:
        rooms, doorways = moved_building(graph.rooms, graph.doorways, turned)
        members = {str(node.id): node.room for node in graph.nodes if node.room is not None}
        building = encode_building(replace(graph, rooms=rooms, doorways=doorways))
        scan['building'] = {**building, 'members': members}
    return {'scans': [scan]}


def decode(data: Any, wanted: str, objects_file: Path) -> SceneGraph:
    """One scan, with its splits joined. Missing labels come from `objects_file`."""
    scans = _scans(data, objects_file)
    if not wanted and len(scans) != 1:
        raise InputError(
            f'it holds {len(scans)} scans; pick one with --scan, such as {min(scans, default="")}'
        )
    if (name := wanted or min(scans)) not in scans:
        raise InputError(unknown('scan', name, scans))
    return _graphs({name: scans[name]})[0]


def decode_all(data: Any, folder: Path) -> list[SceneGraph]:
    """Every scan. Its boxes and points come from 3RScan's folder for it, if that is in `folder`."""
    graphs = _graphs(_scans(data, folder / 'objects.json'))
    files = {file.parent.name: file for file in folder.rglob('semseg.v2.json')}
    for i, graph in enumerate(graphs):
        if file := files.get(graph.extra['scan']):
            with reading(file):
                graphs[i] = with_boxes(graph, read_json(file), add=False)
            if (mesh := file.with_name('labels.instances.annotated.v2.ply')).exists():
                graphs[i] = _with_points(graphs[i], mesh)
    return graphs


def _with_points(graph: SceneGraph, path: Path) -> SceneGraph:
    """Give each node the vertices of 3RScan's mesh that have its `objectId`."""
    import trimesh

    with reading(path):
        try:
            mesh = trimesh.load(path, process=False)
            ids = np.ravel(mesh.metadata['_ply_raw']['vertex']['data']['objectId']).astype(int)
        except (KeyError, IndexError) as error:
            raise InputError('it is not a PLY file whose vertices have an objectId') from error
    points = {i: np.asarray(mesh.vertices[thin(rows, 4000)]) for i, rows in groups(ids).items()}
    return replace(graph, nodes=[replace(node, points=points.get(node.id)) for node in graph.nodes])


def _scans(data: Any, objects_file: Path) -> dict[str, list[_Scan]]:
    parts, scans = validated(_File, data).scans, dict[str, list[_Scan]]()
    for part in parts:
        scans.setdefault(part.scan, []).append(part)
    if not any(part.objects for part in parts) and any(part.relationships for part in parts):
        with reading(objects_file):
            for part in validated(_File, read_json(objects_file)).scans:
                scans.get(part.scan, []).append(part)
    return scans


def _graphs(scans: dict[str, list[_Scan]]) -> list[SceneGraph]:
    joined = [_joined(name, parts) for name, parts in scans.items()]
    if lost := sum(lost for _, lost in joined):
        log.warning(f'left out {lost} edges that name an absent object, or compare attributes')
    return [graph for graph, _ in joined]


def _joined(name: str, parts: list[_Scan]) -> tuple[SceneGraph, int]:
    """A scan, and how many of its edges were left out."""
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
    building = parts[0].building
    rooms, doorways, storeys = decode_building(dict(building.model_extra or {}), set(labels))
    nodes = [Node(i, spelling(label), room=building.members.get(i)) for i, label in labels.items()]
    edges = [Edge(s, predicate_named(p), o) for s, p, o in known]
    graph = SceneGraph(nodes, edges, view_yaw=VIEW_YAW, extra={'scan': name})
    graph = replace(graph, rooms=rooms, doorways=doorways, storeys=storeys)
    boxes = {'segGroups': [group for part in parts for group in part.segGroups]}
    return with_boxes(graph, boxes, add=False), len(triples) - len(known)


def _beyond_our_26(predicate: str) -> bool:
    """Whether it is one of the full data set's other predicates, such as `same color`."""
    return predicate not in PREDICATE_IDS[1:] and predicate.startswith(_OTHER_PREDICATES)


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
