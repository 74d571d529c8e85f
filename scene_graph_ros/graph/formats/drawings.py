"""Formats for looking at a graph: GraphML, DOT and glTF."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import BOX_LINES
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.building_schema import encode_building
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import DOORWAY, color_of
from scene_graph_ros.graph.predicates import SUPPORT

_NOT_XML = re.compile('[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]')
_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])  # as glTF demands
Meshes = Mapping[int, tuple[Array, Array]]  # vertices and faces, by node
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


def gltf(graph: SceneGraph, kind: str, meshes: Meshes) -> bytes:
    """A glTF node for each box, with its mesh or points, and for each room and doorway.

    The edges, rooms, doorways and storeys are in the scene's extras.
    """
    import trimesh
    from trimesh.path.entities import Line

    edges = [list(edge[:3]) for edge in graph.edges]
    scene = trimesh.Scene(
        metadata={'frame_id': graph.frame_id, 'edges': edges, **encode_building(graph)}
    )

    def draw(name: str, strokes: list[Array], color: tuple[int, int, int]) -> None:
        corner, ends = strokes[0][0], np.cumsum(list(map(len, strokes)))
        runs = np.split(np.arange(ends[-1]), ends[:-1])
        lines = [Line(run, color=(*color, 255)) for run in runs]
        path = trimesh.path.Path3D(lines, np.vstack(strokes) - corner, process=False)
        place = _Y_UP @ trimesh.transformations.translation_matrix(corner)
        scene.add_geometry(path, name, name, transform=place)

    for room in graph.rooms:
        draw(
            f'room {room.id}: {room.label}',
            room.rings(graph.storey_of(room).elevation),
            color_of(room),
        )
    for doorway in graph.doorways:
        draw(f'doorway {doorway.id}: {doorway.label}', [doorway.frame()], DOORWAY)
    for node in graph.nodes:
        if node.box is None:
            continue
        name, place = (
            f'{node.label} {node.id}',
            _Y_UP @ trimesh.transformations.translation_matrix(node.box.center),
        )
        lines = [Line(pair, color=(*color_of(node), 255)) for pair in BOX_LINES]
        box = trimesh.path.Path3D(lines, node.box.corners() - node.box.center, process=False)
        about = {'id': node.id, 'label': node.label}
        about |= {} if node.room is None else {'room': node.room}
        scene.add_geometry(box, name, name, transform=place, metadata=about)
        if node.id in meshes:
            vertices, faces = meshes[node.id]
            mesh = trimesh.Trimesh(vertices - node.box.center, faces, process=False)
            paint = trimesh.visual.material.PBRMaterial(
                baseColorFactor=color_of(node), metallicFactor=0, doubleSided=True
            )
            mesh.visual = trimesh.visual.TextureVisuals(material=paint)
            scene.add_geometry(mesh, f'{name} mesh', f'{name} mesh', transform=place)
        elif node.points is not None and len(node.points):
            colors = (
                np.tile(color_of(node), (len(node.points), 1))
                if node.colors is None
                else node.colors
            )
            linear = np.rint(255 * (colors / 255) ** 2.2).astype(np.uint8)  # glTF's vertex colours
            points = trimesh.PointCloud(node.points - node.box.center, linear)
            scene.add_geometry(points, f'{name} points', f'{name} points', transform=place)
    if scene.is_empty:
        raise InputError(
            'no node has a box, so there is nothing to draw in glTF; use GraphML or DOT'
        )
    if kind == 'glb':
        return bytes(scene.export(file_type='glb'))
    return bytes(scene.export(file_type='gltf', embed_buffers=True)['model.gltf'])
