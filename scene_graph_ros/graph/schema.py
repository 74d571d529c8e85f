"""The graph file: JSON, with each node's points and embedding packed as base64."""

import base64
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, ValidationError

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array, Embeddings
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.building_schema import decode_building, encode_building
from scene_graph_ros.graph.elements import Edge, Node
from scene_graph_ros.graph.predicates import predicate_named
from scene_graph_ros.graph.records import Coordinates, Extents, Id, OpenRecord
from scene_graph_ros.graph.vocabulary import plain, spelling
from scene_graph_ros.limits import MAX_NODES
from scene_graph_ros.validation import Record, validated

if TYPE_CHECKING:
    from scene_graph_ros.graph.model import SceneGraph

FORMAT, VERSION = 'scene_graph', 1


class _Header(Record):
    format: str = FORMAT
    version: int = Field(VERSION, ge=1)


class BoxRecord(Record):
    center: Coordinates
    size: Extents
    yaw: float = 0.0


class _Part(BoxRecord):
    model_config = ConfigDict(extra='forbid')


class _Points(Record):
    origin: Coordinates
    xyz: str
    rgb: str | None = None


class _Node(OpenRecord):
    id: Id
    label: Annotated[str, AfterValidator(spelling)]
    box: BoxRecord | None = None
    confidence: float | None = Field(None, ge=0, le=1)
    attributes: dict[str, Any] | None = None
    first_seen: float | None = None
    last_seen: float | None = None
    points: _Points | None = None
    hierarchy: Any = None  # written for other programs; we derive these two from the label
    affordances: Any = None


class _Edge(OpenRecord):
    subject: Id
    predicate: Annotated[str, AfterValidator(predicate_named)]
    object: Id


class _Graph(_Header, OpenRecord):
    frame_id: str = 'map'
    stamp: float = 0.0
    view_yaw: float = 0.0
    nodes: list[_Node] = Field(max_length=MAX_NODES)
    edges: list[_Edge] = []


def decode(data: Any) -> dict[str, Any]:
    """The fields of a `SceneGraph`, from the file's structure."""
    if not isinstance(data, Mapping):
        raise InputError('a scene graph is a JSON object with "nodes" and "edges"')
    header = validated(_Header, {key: data[key] for key in data if key not in ('nodes', 'edges')})
    if plain(header.format) != plain(FORMAT):
        raise InputError(f'its format is {header.format!r}; a scene graph has {FORMAT!r}')
    if header.version > VERSION:
        raise InputError(
            f'version {header.version} is newer than {VERSION}; upgrade scene_graph_ros'
        )
    graph = validated(_Graph, data)
    edges = [Edge(e.subject, e.predicate, e.object, e.model_extra or None) for e in graph.edges]
    extra = dict(graph.model_extra or {})
    rooms, doorways, storeys = decode_building(extra, {node.id for node in graph.nodes})
    room_ids = {room.id for room in rooms}
    nodes = [_decode_node(node, room_ids) for node in graph.nodes]
    name = extra.get('embedding_model')
    model = extra.pop('embedding_model') if name and isinstance(name, str) else ''
    return {
        'nodes': nodes, 'edges': edges, 'rooms': rooms, 'doorways': doorways, 'storeys': storeys,
        'frame_id': graph.frame_id, 'stamp': graph.stamp, 'view_yaw': graph.view_yaw,
        'embedding_model': model, 'extra': extra,
    }  # fmt: skip


def _decode_node(node: _Node, rooms: set[int]) -> Node:
    points = colors = None
    if node.points:
        try:
            points = _unpack(node.points.xyz, '<f4').reshape(-1, 3) + np.array(node.points.origin)
            if node.points.rgb is not None:
                colors = _unpack(node.points.rgb, 'u1').reshape(points.shape)
            np.asarray_chkfinite(points)
        except ValueError as error:
            raise InputError(f'the points of node {node.id} are damaged; remove them') from error
    extra = dict(node.model_extra or {})
    embedding, parts = _take_embedding(extra, node.id), _take_parts(extra)
    return Node(
        node.id,
        node.label,
        Box(node.box.center, node.box.size, node.box.yaw) if node.box else None,
        node.confidence,
        node.attributes or {},
        node.first_seen,
        node.last_seen,
        points,
        colors,
        extra,
        embedding,
        parts,
        _take_room(extra, rooms, node.id),
    )


def _take_room(extra: dict[str, Any], rooms: set[int], node_id: int) -> int | None:
    """Take a node's room out of `extra`. It stays there if it is no id, or there are no rooms."""
    if not (rooms and type(extra.get('room')) is int):
        return None
    if (room := int(extra.pop('room'))) not in rooms:
        raise InputError(f'node {node_id} is in room {room}, which is not there; add or drop it')
    return room


def _take_embedding(extra: dict[str, Any], node_id: int) -> Embeddings | None:
    """Take a node's embedding out of `extra`. One that is not in our form is the user's own."""
    given = extra.get('embedding')
    if not (isinstance(given, Mapping) and list(given) == ['float16']):
        return None
    try:
        vector = _unpack(extra.pop('embedding')['float16'], '<f2').astype(np.float32)
        if abs(np.linalg.norm(np.asarray_chkfinite(vector)) - 1) > 0.01:
            raise ValueError
    except (ValueError, TypeError) as error:
        raise InputError(
            f'the embedding of node {node_id} is not a unit vector; remove it'
        ) from error
    return vector


def _take_parts(extra: dict[str, Any]) -> tuple[Box, ...]:
    """Take a node's parts out of `extra`. Anything but a list of boxes is the user's own."""
    given = extra.get('parts')
    if not (given and isinstance(given, list)):
        return ()
    try:
        parts = [_Part.model_validate(part) for part in given]
    except ValidationError:
        return ()
    del extra['parts']
    return tuple(Box(part.center, part.size, part.yaw) for part in parts)


def encode(graph: 'SceneGraph') -> dict[str, Any]:
    """The file's structure for a graph."""
    rooms = {room.id for room in graph.rooms}
    return {
        'format': FORMAT,
        'version': VERSION,
        'frame_id': graph.frame_id,
        'stamp': float(graph.stamp),
        'view_yaw': float(graph.view_yaw),
        **({'embedding_model': graph.embedding_model} if graph.embedding_model else {}),
        **graph.extra,
        **encode_building(graph),
        'nodes': [_encode_node(node, rooms) for node in graph.nodes],
        'edges': [
            {'subject': e.subject, 'predicate': e.predicate, 'object': e.object, **(e.extra or {})}
            for e in graph.edges
        ],
    }


def _encode_box(box: Box) -> dict[str, Any]:
    center, size = list(map(float, box.center)), list(map(float, box.size))
    return {'center': center, 'size': size, 'yaw': float(box.yaw)}


def _encode_node(node: Node, rooms: set[int]) -> dict[str, Any]:
    fields = {
        'id': node.id,
        'label': node.label,
        'room': node.room if node.room in rooms else None,
        'box': node.box and _encode_box(node.box),
        'parts': list(map(_encode_box, node.parts)) or None,
        'confidence': node.confidence,
        'hierarchy': list(node.hierarchy),
        'attributes': dict(node.attributes) or None,
        'affordances': list(node.affordances) or None,
        'first_seen': node.first_seen,
        'last_seen': node.last_seen,
    }
    if node.embedding is not None:
        fields['embedding'] = {'float16': _pack(node.embedding, '<f2')}
    if node.points is not None and len(node.points):
        origin = np.round(node.points[0])  # keeps float32 exact enough at UTM coordinates
        packed = {'origin': origin.tolist(), 'xyz': _pack(node.points - origin, '<f4')}
        if node.colors is not None:
            packed['rgb'] = _pack(node.colors, 'u1')
        fields['points'] = packed
    return {**{key: value for key, value in fields.items() if value is not None}, **node.extra}


def _pack(rows: Array, dtype: str) -> str:
    return base64.b64encode(rows.astype(dtype).tobytes()).decode()


def _unpack(text: str, dtype: str) -> Array:
    return np.frombuffer(base64.b64decode(text, validate=True), dtype)


def as_text(data: Mapping[str, Any]) -> str:
    """JSON with one node or edge to a line, so that the file can be read, grepped and diffed."""
    parts = [
        f'"{key}": [\n  ' + ',\n  '.join(map(json.dumps, value)) + '\n ]'
        if key in ('nodes', 'edges', 'rooms', 'doorways') and value and isinstance(value, list)
        else f'{json.dumps(key)}: {json.dumps(value)}'
        for key, value in data.items()
    ]
    return '{\n ' + ',\n '.join(parts) + '\n}\n'
