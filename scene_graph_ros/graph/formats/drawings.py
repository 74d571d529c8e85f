"""Formats for looking at a graph: GraphML and DOT."""

import io
import json
import re
from collections import defaultdict
from typing import Any

from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.building_schema import encode_building
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.predicates import SUPPORT

_NOT_XML = re.compile('[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]')
_BOX_KEYS = ('x', 'y', 'z', 'size_x', 'size_y', 'size_z', 'yaw')


def _printable(text: object) -> str:
    return _NOT_XML.sub('\ufffd', str(text))


def graphml(graph: SceneGraph) -> bytes:
    """GraphML holds only scalars, so boxes and attributes are spread over keys.

    The rooms, doorways and storeys are JSON in three attributes of the graph.
    """
    import networkx

    out = networkx.MultiDiGraph(
        frame_id=_printable(graph.frame_id), stamp=graph.stamp, view_yaw=graph.view_yaw
    )
    for node in graph.nodes:
        fields: dict[str, Any] = {_printable(k): _printable(v) for k, v in node.attributes.items()}
        fields |= dict(zip(_BOX_KEYS, node.box.row.tolist(), strict=True)) if node.box else {}
        fields |= {} if node.confidence is None else {'confidence': node.confidence}
        fields |= {} if node.room is None else {'room': node.room}
        out.add_nodes_from([(node.id, {**fields, 'label': _printable(node.label)})])
    for key, edge in enumerate(graph.edges):
        out.add_edge(edge.subject, edge.object, key, predicate=edge.predicate)
    # As vertices they would change what a node is, and what type its id has.
    out.graph.update({name: json.dumps(layer) for name, layer in encode_building(graph).items()})
    file = io.BytesIO()
    networkx.write_graphml(out, file, named_key_ids=False)
    return file.getvalue()


def dot(graph: SceneGraph) -> bytes:
    """A Graphviz drawing, laid out by the support edges. Other edges are dashed."""
    lines = ['digraph scene {', '  rankdir=TB; node [shape=box, style="rounded,filled"];']
    members = defaultdict(list)
    for node in graph.nodes:
        lines.append(f'  "{node.id}" [{_dot_style(f"{node.label} {node.id}", node)}];')
        members[node.room].append(f'"{node.id}";')
    for room in graph.rooms:
        own = f'"room {room.id}" [shape=house, style=filled, {_dot_style(room.title, room)}];'
        lines.append(f'  subgraph "cluster {room.id}" {{ {" ".join([own, *members[room.id]])} }}')
    for doorway in graph.doorways:
        ends = ' -> '.join(f'"room {side}"' for side in doorway.rooms)
        lines.append(f'  {ends} [label="{doorway.label}", dir=none, penwidth=3, constraint=false];')
    for edge in graph.edges:
        style = '' if edge.predicate in SUPPORT else ', style=dashed, color=gray, constraint=false'
        lines.append(f'  "{edge.subject}" -> "{edge.object}" [label="{edge.predicate}"{style}];')
    return '\n'.join([*lines, '}\n']).encode()


def _dot_style(text: str, one: Node | Room) -> str:
    text = _printable(text).replace('\\', '\\\\').replace('"', '\\"').replace('&', '&amp;')
    return 'label="{}", fillcolor="#{:02x}{:02x}{:02x}"'.format(text, *color_of(one))
