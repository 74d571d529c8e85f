"""Other programs' formats."""

import json
from pathlib import Path
from typing import Any

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.files import PathLike, atomic_write, read_json, read_json_lines, reading
from scene_graph_ros.graph.formats import drawings, dssg, gltf, spark, sunrgbd
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import VIEW_YAW

NO_GRAPHS = ('moves.json', 'matches.json', 'results.json')  # our other outputs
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
    '3dssg': lambda graph: json.dumps(dssg.encode(graph)).encode(),
    'spark-dsg': lambda graph: json.dumps(spark.encode(graph)).encode(),
}


def graph_file(path: Path) -> Path:
    """The graph file for a replay's folder, or for a saved map's .npz. Any other path is kept."""
    if path.is_dir() or path.name == 'map.npz':
        return (path if path.is_dir() else path.parent) / 'graph.json'
    return path.with_suffix('.json') if path.suffix == '.npz' else path


def read_graph(path: PathLike, scan: str = '', boxes: PathLike | None = None) -> SceneGraph:
    """Our own file, or 3DSSG's or Spark-DSG's. `scan` and `boxes` are for 3DSSG."""
    with reading(path):
        data = spark.read_binary(path) if spark.is_binary(path) else read_json(path)
        if isinstance(data, dict) and 'scans' in data:
            graph = dssg.decode(data, scan, Path(path).with_name('objects.json'))
        else:
            graph = _decoded(data)
    if boxes is None:
        return graph
    with reading(boxes):
        return dssg.with_boxes(graph, read_json(boxes), add=False)


def read_graphs(path: Path) -> list[SceneGraph]:
    """Every graph in a graph file, a 3DSSG file, a .jsonl file, or a folder of such files."""
    if path.is_dir():
        files = sorted(path.glob('relationships*.json')) or sorted(path.rglob('*.json*'))
        if not (files := [file for file in files if file.name not in NO_GRAPHS]):
            raise InputError(f'there is no .json or .jsonl file in {path}')
        return [graph for file in files for graph in read_graphs(file)]
    with reading(path):
        if path.suffix.lower() == '.jsonl':
            return [_decoded(record) for record in read_json_lines(path)]
        data = read_json(path)
        several = isinstance(data, dict) and 'scans' in data
        return dssg.decode_all(data, path.parent) if several else [_decoded(data)]


def _decoded(data: Any) -> SceneGraph:
    if not isinstance(data, dict):
        return SceneGraph.from_dict(data)
    if isinstance(inner := data.get('graph'), dict):  # a record, whose other keys describe it
        return SceneGraph.from_dict({**{k: v for k, v in data.items() if k != 'graph'}, **inner})
    if 'scene_type' in data and 'objects' in data:
        return sunrgbd.decode(data)
    if 'segGroups' in data:
        return dssg.with_boxes(SceneGraph(view_yaw=VIEW_YAW), data, add=True)
    spark_keys = {'SPARK_DSG_header', 'layer_ids', 'layer_keys'}
    return spark.decode(data) if data.keys() & spark_keys else SceneGraph.from_dict(data)


def write_graph(
    graph: SceneGraph, path: PathLike, name: str = '', meshes: gltf.Meshes | None = None
) -> None:
    """Write in the format of this name, or else in the one that the path's suffix implies."""
    name = name.lower().replace('_', '-') or BY_SUFFIX.get(Path(path).suffix.lower(), '')
    if name == 'json':
        return graph.save(path)
    known = ['json', 'glb', 'gltf', *_WRITERS]
    if not name:
        raise InputError(f'cannot tell a format from {path}; give --format: {", ".join(known)}')
    if name not in known:
        raise InputError(unknown('format', name, known))
    data = (
        gltf.gltf(graph, name, meshes or {}) if name in ('glb', 'gltf') else _WRITERS[name](graph)
    )
    with atomic_write(path) as file:
        file.write(data)
