"""What the pages share: their templates, and the data that the 3D viewer draws."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
import numpy as np

from scene_graph_ros.geometry.arrays import Colors, Ids, Points, groups, thin
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.palette import color_of

MAX_POINTS = 600_000
EXTENT_SAMPLE = 10_000  # points from which the view's bounds are taken
LabelledCloud = tuple[Points, Colors, Ids]  # the ids are those of nodes


def rendered(template: str, **values: Any) -> str:
    loader = jinja2.PackageLoader('scene_graph_ros.report')
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters['css'] = lambda node: 'rgb({} {} {})'.format(*color_of(node))
    return environment.get_template(template).render(**values)


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def viewed(
    graph: SceneGraph,
    cloud: LabelledCloud,
    spacing: float,
    path: Sequence[Sequence[float]] = (),
    sparse: Mapping[int, float] = {},
) -> dict[str, Any]:
    """The data for the 3D viewer, centred on the room, with the points grouped by node.

    `sparse` gives the distance between a node's points, as a multiple of `spacing`.
    """
    kept = thin(np.arange(len(cloud[0])), MAX_POINTS)
    runs = groups(cloud[2][kept])
    order = kept[np.concatenate([kept[:0], *runs.values()])]
    points, supports = cloud[0].take(order, axis=0), graph.supports()
    sample = thin(points, EXTENT_SAMPLE) if len(points) else np.zeros((1, 3))
    low, high = np.quantile(sample, (0.002, 0.998), axis=0)
    middle = (low + high) / 2
    points = points - middle
    unit = max(points.max(initial=1), -points.min(initial=0)) / 32767
    points /= unit

    def placed(positions: Any) -> Any:
        return np.round(np.reshape(positions, (-1, 3)) - middle, 3).tolist()

    nodes = []
    for node in graph.nodes:
        if node.box is None:
            continue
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
        'xyz': as_text(np.rint(points, out=points).astype('<i2').tobytes()),
        'rgb': as_text(cloud[1].take(order, axis=0).tobytes()),
        'middle': middle.tolist(),
        'unit': unit,
        'voxel': spacing * (len(cloud[0]) / max(len(kept), 1)) ** 0.5,
        'extent': (high - low).tolist(),
        'runs': [[i, len(rows), sparse.get(i, 1)] for i, rows in runs.items()],
        'nodes': nodes,
        'edges': [edge[:3] for edge in graph.among(n['id'] for n in nodes).edges],
        'path': placed(thin(np.array(path), 2000)),
    }
