"""Other programs' formats."""

import json
from pathlib import Path

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.files import PathLike, atomic_write, read_json, reading
from scene_graph_ros.graph import schema
from scene_graph_ros.graph.formats import drawings, dssg, spark
from scene_graph_ros.graph.model import SceneGraph

BY_SUFFIX = {
    '.json': 'json',
    '.graphml': 'graphml',
    '.dot': 'dot',
    '.gv': 'dot',
    '.glb': 'glb',
    '.gltf': 'gltf',
}
_WRITERS = {
    'graphml': drawings.graphml,
    'dot': drawings.dot,
    'glb': drawings.glb,
    'gltf': drawings.gltf,
    '3dssg': lambda graph: json.dumps(dssg.encode(graph)).encode(),
    'spark-dsg': lambda graph: json.dumps(spark.encode(graph)).encode(),
}


def read_graph(path: PathLike, scan: str = '', boxes: PathLike | None = None) -> SceneGraph:
    """Our own file, or 3DSSG's or Spark-DSG's. `scan` and `boxes` are for 3DSSG."""
    with reading(path):
        data = read_json(path)
        if isinstance(data, dict) and 'scans' in data:
            graph = dssg.decode(data, scan, Path(path).with_name('objects.json'))
        elif isinstance(data, dict) and 'segGroups' in data:
            graph = dssg.with_boxes(SceneGraph(view_yaw=dssg.VIEW_YAW), data, add=True)
        elif isinstance(data, dict) and data.keys() & {
            'SPARK_DSG_header',
            'layer_ids',
            'layer_keys',
        }:
            graph = spark.decode(data)
        else:
            graph = schema.decode(data)
    if boxes is None:
        return graph
    with reading(boxes):
        return dssg.with_boxes(graph, read_json(boxes), add=False)


def write_graph(graph: SceneGraph, path: PathLike, name: str = '') -> None:
    """Write in the format of this name, or else in the one that the path's suffix implies."""
    name = name.lower().replace('_', '-') or BY_SUFFIX.get(Path(path).suffix.lower(), '')
    if name == 'json':
        return graph.save(path)
    if not name:
        raise InputError(
            f'cannot tell a format from {path}; give --format: json, {", ".join(_WRITERS)}'
        )
    if name not in _WRITERS:
        raise InputError(unknown('format', name, ['json', *_WRITERS]))
    data = _WRITERS[name](graph)
    with atomic_write(path) as file:
        file.write(data)
