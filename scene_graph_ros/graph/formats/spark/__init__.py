"""Hydra's Spark-DSG. We write the JSON of version 1.1.3, and read that of any version."""

import importlib.util
import math
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.errors import InputError, log
from scene_graph_ros.files import PathLike, read_json
from scene_graph_ros.geometry.box import upright_box
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.graph import building_schema
from scene_graph_ros.graph.formats.spark import records, upper_layers
from scene_graph_ros.graph.formats.spark.records import LAYERS, OURS, Attributes, File, Metadata
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.validation import validated

_BINARY_MARK = b'\xdd\x09\x00\x00\x00SPARK_DSG'
_TO_JSON = (
    'import sys, spark_dsg; '
    'spark_dsg.DynamicSceneGraph.load(sys.argv[1]).save(sys.argv[2], include_mesh=False)'
)


def encode(graph: SceneGraph) -> dict[str, Any]:
    """The graph as Spark-DSG JSON, with every node in the object layer.

    The format allows one edge between two nodes, so that edge's metadata lists all of ours.
    """
    data, between = graph.to_dict(), defaultdict(list)
    classes, types = (
        {label: i for i, label in enumerate(sorted({one.label for one in layer}))}
        for layer in (graph.nodes, graph.rooms)
    )
    upper_nodes, upper_edges = upper_layers.encode(graph, types)
    for name in building_schema.LAYERS if graph.rooms else ():
        del data[name]
    for edge in data.pop('edges'):
        between[tuple(sorted((edge['subject'], edge['object'])))].append(edge)
    # Spark-DSG has no loops, so an edge from a node to itself stays in our metadata.
    data['edges'] = [edge for a, b in list(between) if a == b for edge in between.pop((a, b))]
    nodes = [
        _encode_node(n, fields, classes)
        for n, fields in zip(graph.nodes, data.pop('nodes'), strict=True)
    ]
    return {
        'SPARK_DSG_header': {
            'project_name': 'main',
            'version': {'major': 1, 'minor': 1, 'patch': 3},
        },
        'directed': False,
        'multigraph': False,
        'layer_keys': [{'layer': layer, 'partition': 0} for layer in sorted(set(LAYERS.values()))],
        'layer_names': {name: {'layer': layer, 'partition': 0} for name, layer in LAYERS.items()},
        'metadata': {
            'labelspaces': {
                name: [[i, label] for label, i in space.items()]
                for name, space in (('_l2p0', classes), ('_l4p0', types))
                if space
            },
            OURS: data,
        },
        'nodes': nodes + upper_nodes,
        'edges': [
            records.edge(records.symbol('O', a), records.symbol('O', b), edges)
            for (a, b), edges in between.items()
        ]
        + upper_edges,
    }


def _encode_node(node: Node, fields: dict[str, Any], classes: dict[str, int]) -> dict[str, Any]:
    ours = {k: v for k, v in fields.items() if k not in ('id', 'label', 'box', 'points')}
    own = records.attributes('Object', node.label, node.box, color_of(node), ours)
    own |= {
        'semantic_label': classes[node.label],
        'world_R_object': own['bounding_box']['world_R_center'],
        'last_update_time_ns': max(round((node.last_seen or 0) * 1e9), 0),
        'registered': False,
        'mesh_connections': [],
    }
    return records.node(records.symbol('O', node.id), 'OBJECTS', own)


def is_binary(path: PathLike) -> bool:
    """Whether a file is binary Spark-DSG. The oldest such files have no header to tell by."""
    with open(path, 'rb') as file:
        return Path(path).suffix.lower() == '.sparkdsg' or file.read(14) == _BINARY_MARK


def read_binary(path: PathLike) -> Any:
    """Convert a binary file to JSON with Spark-DSG's own reader.

    That reader can crash on a damaged file, so it runs in another process.
    """
    if importlib.util.find_spec('spark_dsg') is None:
        raise InputError(
            'a binary Spark-DSG file needs "pip install spark-dsg"; or save it as .json'
        )
    with tempfile.TemporaryDirectory() as folder:
        source = shutil.copyfile(path, Path(folder, 'in.sparkdsg'))
        target = Path(folder, 'out.json')
        command = [sys.executable, '-c', _TO_JSON, str(source), str(target)]
        if subprocess.run(command, capture_output=True, cwd=folder).returncode:
            raise InputError('Spark-DSG cannot read it; upgrade spark-dsg, or save it as .json')
        return read_json(target)


def decode(data: Any) -> SceneGraph:
    """Its objects and rooms. Places give the rooms their outlines; agents and the mesh are lost."""
    file = validated(File, data)
    metadata = file.metadata or Metadata()
    spaces = {name: dict(pairs) for name, pairs in metadata.labelspaces.items()}
    shared = spaces.get('_l2p0') or spaces.get('mesh', {})
    objects = [node for node in file.nodes if node.is_object]
    building, rooms = upper_layers.decode(file, spaces.get('_l4p0', {}))
    used = sum(n.is_object or (bool(building) and n.layer >= LAYERS['PLACES']) for n in file.nodes)
    if used < len(file.nodes):
        log.warning(f'left out {len(file.nodes) - used} nodes that are neither objects nor rooms')
    ids = records.indices([node.id for node in objects])
    nodes = [
        _decode_node(
            i,
            validated(Attributes, n.attributes),
            spaces.get(f'_l{n.layer}p{n.partition}', shared),
        )
        for i, n in zip(ids, objects, strict=True)
    ]
    known = {room['id'] for room in building.get('rooms', ())}
    for fields, node in zip(nodes, objects, strict=True):
        if type(fields.get('room')) is int and building:
            rooms.setdefault(node.id, fields.pop('room'))
        if rooms.get(node.id) in known:
            fields['room'] = rooms[node.id]
    own = {node.id for node in objects}
    edges = [ours for edge in file.edges if edge.source in own for ours in edge.info.ours(list)]
    loops = metadata.scene_graph_ros.get('edges')
    edges += loops if isinstance(loops, list) else []
    graph = SceneGraph.from_dict(
        {**metadata.scene_graph_ros, **building, 'nodes': nodes, 'edges': edges}
    )
    return graph.located(node.id for node in graph.nodes if node.room is None)


def _decode_node(node_id: int, attributes: Attributes, classes: dict[int, str]) -> dict[str, Any]:
    numbered = (
        f'class {attributes.semantic_label}'
        if 0 <= attributes.semantic_label < records.NO_LABEL
        else UNNAMED
    )
    fields = {
        **attributes.ours(dict),
        'id': node_id,
        'label': attributes.label(classes) or numbered,
    }
    bounds, q = attributes.bounding_box, attributes.bounding_box.world_R_center
    if bounds.type == 'INVALID':
        return fields
    if not 0.5 < math.hypot(q.x, q.y, q.z, q.w) < 2:
        raise InputError(f'the box of node {node_id} has no valid rotation')
    rotation = pose(xyzw=(q.x, q.y, q.z, q.w))[:3, :3]
    center = np.array(bounds.world_P_center)
    size = bounds.dimensions
    if size is None:
        if bounds.min is None or bounds.max is None:
            raise InputError(f'the box of node {node_id} has no dimensions')
        middle = np.add(bounds.min, bounds.max) / 2
        size = tuple(np.subtract(bounds.max, bounds.min))
        center = middle if bounds.type == 'AABB' else center + rotation @ middle
    return {**fields, 'box': vars(upright_box(center, size, rotation))}
