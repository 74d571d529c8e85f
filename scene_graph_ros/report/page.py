"""The report: one page that needs no network."""

import base64
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, groups, thin
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.replay import Replay

MAX_POINTS = 600_000


def render_page(
    result: Replay, cloud: tuple[Array, Array, Array], title: str, score: str, ldi: Path | None
) -> str:
    graph, health = result.graph, result.recording.health
    loader = jinja2.PackageLoader('scene_graph_ros.report')
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters['css'] = lambda node: 'rgb({} {} {})'.format(*color_of(node))
    objects = sorted((node for node in graph.nodes if not node.kind.structural), key=_prominence)
    supports, carried = graph.supports(), defaultdict(list)
    for node in objects + [node for node in graph.nodes if node.kind.structural]:
        carried[supports[node.id].object if node.id in supports else None].append(node)
    return environment.get_template('report.html').render(
        title=title,
        score=score,
        result=result,
        graph=graph,
        health=health,
        objects=objects,
        classes=Counter(node.label for node in objects if node.label != UNNAMED),
        supports=supports,
        carried=carried,
        pictures={i: _text(jpeg) for i, jpeg in result.mapper.pictures().items()},
        ldi=ldi
        and {
            file.stem: _text(file.read_bytes())
            for file in (*ldi.glob('*.png'), *ldi.glob('*.webp'))
        },
        scene=_scene(graph, cloud, result),
    )


def _prominence(node: Node) -> tuple[bool, float]:
    return node.label == UNNAMED, -(node.box.volume if node.box else 0)


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _scene(graph: SceneGraph, cloud: tuple[Array, Array, Array], result: Replay) -> dict[str, Any]:
    """What the viewer draws, round the middle of the room. Points are in one run for each node."""
    kept = thin(np.arange(len(cloud[0])), MAX_POINTS)
    runs = groups(cloud[2][kept])
    order = kept[np.concatenate([kept[:0], *runs.values()])]
    points, supports = cloud[0][order], graph.supports()
    low, high = np.quantile(points, (0.002, 0.998), axis=0) if len(points) else np.zeros((2, 3))
    middle = (low + high) / 2
    unit = max(abs(points - middle).max(initial=0), 1) / 32767

    def placed(positions: Any) -> Any:
        return np.round(np.reshape(positions, (-1, 3)) - middle, 3).tolist()

    nodes = []
    for node in graph.nodes:
        assert node.box
        holder = graph.node(supports[node.id].object).box if node.id in supports else None
        base = np.array([*node.box.center[:2], node.box.bottom])
        nodes.append({
            'id': node.id,
            'label': node.label,
            'shell': node.kind.structural,
            'color': color_of(node),
            'center': placed(node.box.center)[0],
            'size': node.box.size,
            'yaw': node.box.yaw,
            'corners': placed(node.box.corners()),
            'foot': holder and placed(holder.nearest(base))[0],
        })  # fmt: skip
    return {
        'xyz': _text(np.rint((points - middle) / unit).astype('<i2').tobytes()),
        'rgb': _text(cloud[1][order].tobytes()),
        'colored': result.mapper.scene.colored,
        'unit': unit,
        'voxel': result.mapper.scene.grid.size * (len(cloud[0]) / max(len(kept), 1)) ** 0.5,
        'extent': (high - low).tolist(),
        'runs': [[node_id, len(rows)] for node_id, rows in runs.items()],
        'nodes': nodes,
        'edges': [edge[:3] for edge in graph.edges],
        'path': placed(thin(np.array(result.path), 2000)),
    }
