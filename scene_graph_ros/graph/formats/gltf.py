"""A graph as a glTF 2.0 scene.

Every goal writes one. trimesh could do it, but would add 0.4 s to each such command.
"""

import base64
import json
import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Array, Faces, Points
from scene_graph_ros.geometry.box import BOX_LINES
from scene_graph_ros.graph.building_schema import encode_building
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import DOORWAY, color_of

Meshes = Mapping[int, tuple[Points, Faces]]  # by node id
POINTS, LINES, TRIANGLES = 0, 1, 4
_COMPONENTS = {'uint8': 5121, 'uint32': 5125, 'float32': 5126}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_LINEAR = (np.arange(256) / 255) ** 2.2  # glTF's colours are linear, and ours are sRGB
_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])  # as glTF demands


def gltf(graph: SceneGraph, kind: str, meshes: Meshes) -> bytes:
    """A glTF node for each box, with its mesh or points, and for each room and doorway.

    `kind` is glb or gltf. The edges, rooms, doorways and storeys are in the scene's extras.
    """
    document = _Document()
    for room in graph.rooms:
        rings = room.rings(graph.storey_of(room).elevation)
        document.strokes(f'room {room.id}: {room.label}', rings, color_of(room))
    for doorway in graph.doorways:
        document.strokes(f'doorway {doorway.id}: {doorway.label}', [doorway.frame()], DOORWAY)
    for node in graph.nodes:
        if node.box:
            _draw(document, node, meshes)
    if not document.lists:
        raise InputError(
            'no node has a box, so there is nothing to draw in glTF; use GraphML or DOT'
        )
    edges = [list(edge[:3]) for edge in graph.edges]
    extras = {'frame_id': graph.frame_id, 'edges': edges, **encode_building(graph)}
    return document.encoded(extras, binary=kind == 'glb')


def _draw(document: '_Document', node: Node, meshes: Meshes) -> None:
    name, center, color = f'{node.label} {node.id}', np.array(node.solid.center), color_of(node)
    about = {'id': node.id, 'label': node.label} | (
        {} if node.room is None else {'room': node.room}
    )
    document.add(name, center, node.solid.corners()[BOX_LINES.ravel()], color, LINES, extras=about)
    if node.id in meshes:
        vertices, faces = meshes[node.id]
        document.add(f'{name} mesh', center, vertices, color, TRIANGLES, faces)
    elif node.points is not None and len(node.points):
        colors = color if node.colors is None else node.colors
        document.add(f'{name} points', center, node.points, colors, POINTS)


class _Document:
    """glTF's lists, such as `nodes` and `accessors`, and the one buffer that they refer to."""

    def __init__(self) -> None:
        self.lists, self._buffer = defaultdict[str, list[dict[str, Any]]](list), bytearray()

    def strokes(self, name: str, strokes: Sequence[Points], color: ArrayLike) -> None:
        ends = [np.repeat(stroke, 2, axis=0)[1:-1] for stroke in strokes]
        self.add(name, strokes[0][0], np.vstack(ends), color, LINES)

    def add(
        self,
        name: str,
        origin: Points,
        vertices: Points,
        colors: ArrayLike,
        mode: int,
        faces: Faces | None = None,
        extras: Mapping[str, Any] | None = None,
    ) -> None:
        """Vertices are stored from `origin`, so that single precision does at any coordinates."""
        linear = _LINEAR.take(np.asarray(colors, np.uint8))
        attributes = {'POSITION': self._accessor((vertices - origin).astype('<f4'))}
        primitive: dict[str, Any] = {'attributes': attributes, 'mode': mode}
        if faces is None:
            rgba = np.full((len(vertices), 4), 255, np.uint8)
            rgba[:, :3] = np.rint(255 * linear)
            attributes['COLOR_0'] = self._accessor(rgba)
        else:
            paint = {'baseColorFactor': [*linear.tolist(), 1], 'metallicFactor': 0}
            material = {'pbrMetallicRoughness': paint, 'doubleSided': True}
            primitive['material'] = self._listed('materials', material)
            primitive['indices'] = self._accessor(faces.astype('<u4').reshape(-1, 1))
        about = {'name': name} | ({'extras': extras} if extras else {})
        mesh, place = self._listed('meshes', about | {'primitives': [primitive]}), _Y_UP.copy()
        place[:3, 3] = _Y_UP[:3, :3] @ origin
        self._listed('nodes', about | {'mesh': mesh, 'matrix': place.T.ravel().tolist()})

    def _accessor(self, rows: Array) -> int:
        """Each row is a whole number of four bytes, so no view needs padding."""
        width = rows.shape[1]
        view = {'buffer': 0, 'byteOffset': len(self._buffer), 'byteLength': rows.nbytes}
        view['target'] = _INDEX_BUFFER if width == 1 else _VERTEX_BUFFER
        self._buffer += rows.tobytes()
        accessor = {
            'bufferView': self._listed('bufferViews', view),
            'componentType': _COMPONENTS[rows.dtype.name],
            'count': len(rows),
            'type': 'SCALAR' if width == 1 else f'VEC{width}',
            'normalized': rows.dtype.name == 'uint8',
        }
        if width == 3:  # positions must state their bounds
            axes = np.ascontiguousarray(rows.T)  # NumPy is slow to reduce down narrow columns
            accessor |= {'min': axes.min(axis=1).tolist(), 'max': axes.max(axis=1).tolist()}
        return self._listed('accessors', accessor)

    def _listed(self, name: str, item: dict[str, Any]) -> int:
        self.lists[name].append(item)
        return len(self.lists[name]) - 1

    def encoded(self, extras: Mapping[str, Any], binary: bool) -> bytes:
        buffer: dict[str, Any] = {'byteLength': len(self._buffer)}
        if not binary:
            text = base64.b64encode(self._buffer).decode()
            buffer['uri'] = f'data:application/octet-stream;base64,{text}'
        scene = {'nodes': list(range(len(self.lists['nodes']))), 'extras': extras}
        head = {'asset': {'version': '2.0'}, 'scene': 0, 'scenes': [scene], 'buffers': [buffer]}
        content = json.dumps(head | self.lists).encode()
        if not binary:
            return content
        content += b' ' * (-len(content) % 4)
        chunks = struct.pack('<I4s', len(content), b'JSON') + content
        chunks += struct.pack('<I4s', len(self._buffer), b'BIN\0') + self._buffer
        return struct.pack('<4sII', b'glTF', 2, 12 + len(chunks)) + chunks
