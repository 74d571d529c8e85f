"""A node made again from other points or under another name, as the mapper would have made it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scene_graph_ros.fusion.integration import geometry_of
from scene_graph_ros.geometry.arrays import Embeddings, Indices, Mask, Points, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node
from scene_graph_ros.mapping.context import FLOOR_REACH
from scene_graph_ros.mapping.corrections.anchors import points_of
from scene_graph_ros.mapping.objects.attributes import attributes, oriented
from scene_graph_ros.mapping.objects.boxes import box_parts, measured_box, object_box
from scene_graph_ros.mapping.scene import NODE_POINTS, Scene
from scene_graph_ros.mapping.structure import structure_box

SUNK = 0.2  # metres by which a thing may reach under its floor


class Reshaper:
    """Fits boxes and pools embeddings. `structure` is the map's floors, walls and ceilings."""

    def __init__(self, scene: Scene, structure: Sequence[Node]) -> None:
        self._scene = scene
        self._floors, self._walls = (
            [node.solid for node in structure if node.label == label] for label in ('floor', 'wall')
        )

    def renamed(self, node: Node, label: str) -> Node:
        """The node under a new label. Its box is fitted again, since that depends on its class."""
        named = replace(node, label=label, confidence=1.0)
        return named if named.kind == node.kind else self._fitted(named)

    def part(self, node: Node, rows: Mask, node_id: int) -> Node:
        colors = None if node.colors is None else node.colors[rows]
        part = replace(node, id=node_id, points=points_of(node)[rows], colors=colors)
        return self._fitted(replace(part, embedding=self._embedding(part)))

    def joined(self, nodes: Sequence[Node]) -> Node:
        """One node, with the first one's id, and the first label that names something."""
        colors = [node.colors for node in nodes if node.colors is not None]
        whole = replace(
            next((node for node in nodes if not node.kind.broad), nodes[0]),
            id=nodes[0].id,
            points=thin(np.vstack([points_of(node) for node in nodes]), NODE_POINTS),
            colors=thin(np.vstack(colors), NODE_POINTS) if len(colors) == len(nodes) else None,
            first_seen=min(node.first_seen or 0.0 for node in nodes),
            last_seen=max(node.last_seen or 0.0 for node in nodes),
        )
        return self._fitted(replace(whole, embedding=self._embedding(whole)))

    def _voxels(self, node: Node) -> Indices:
        return self._scene.grid.find((points_of(node) - self._scene.origin).astype(np.float32))

    def _embedding(self, node: Node) -> Embeddings | None:
        if node.embedding is None:
            return None
        fragments = self._scene.fragments
        rows, counts = np.unique(fragments.at(self._voxels(node)), return_counts=True)
        pooled = (counts * fragments.table['weight'][rows]) @ fragments.embeddings[rows]
        return (pooled / np.linalg.norm(pooled)).astype(np.float32) if pooled.any() else None

    def _fitted(self, node: Node) -> Node:
        points, kind, params = points_of(node), node.kind, self._scene.params.box
        voxels = self._voxels(node)
        normals = geometry_of(self._scene.grid.read(voxels.clip(0)))[1] * (voxels >= 0)[:, None]
        parts: tuple[Box, ...] = ()
        if kind.structural:
            box = structure_box(node.label, points, normals.mean(axis=0), node.solid.yaw)
        else:
            # Boxes are fitted in float32, which is too coarse far from the origin.
            origin, ground = self._scene.origin, self._ground(points) - float(self._scene.origin[2])
            local, walls = points - origin, [wall.moved(-origin) for wall in self._walls]
            box = measured_box(local, ground, params)
            box = object_box(box, kind, local, normals, ground, walls, params)
            box = oriented(box, kind, local, normals, walls)
            parts = tuple(part.moved(origin) for part in box_parts(box, local, params))
            box = box.moved(origin)
        found = attributes(box, kind, points, node.colors)
        return replace(node, box=box, parts=parts, attributes=found)

    def _ground(self, points: Points) -> float:
        foot = points[points[:, 2].argmin()]
        under = [
            floor.top
            for floor in self._floors
            if floor.top < foot[2] + SUNK
            and np.hypot(*(floor.nearest(foot) - foot)[:2]) < FLOOR_REACH
        ]
        return max(under, default=-np.inf)
