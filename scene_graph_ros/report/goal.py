"""The files that a goal leaves, and its before-and-after page."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
import yaml
from scipy.spatial import KDTree

from scene_graph_ros.config import GoalConfig
from scene_graph_ros.geometry.arrays import Array, thin
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.goals.goal import Goal
from scene_graph_ros.goals.meshes import meshes_of
from scene_graph_ros.graph.formats import write_graph
from scene_graph_ros.graph.formats.drawings import Meshes
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.report.viewer import MAX_POINTS, rendered, viewed

MOVES_FORMAT = {'format': 'scene_graph_moves', 'version': 1}
SPACING = 0.02
SUN = np.array([0.35, 0.55, 0.76])


def write_goal(goal: Goal, folder: Path, title: str, settings: GoalConfig) -> None:
    """goal.json, moves.json, edits.yaml, goal.glb and report.html."""
    graphs = goal.before, goal.graph
    meshes = [meshes_of(goal.before, settings)] * 2
    if goal.moves:
        meshes[1] = meshes_of(goal.graph, settings)
    goal.graph.save(folder / 'goal.json')
    write_graph(goal.graph, folder / 'goal.glb', meshes=meshes[1])
    moves = {'frame_id': goal.graph.frame_id, 'moves': [move.to_dict() for move in goal.moves]}
    (folder / 'moves.json').write_text(json.dumps(MOVES_FORMAT | moves, indent=1))
    edits = yaml.safe_dump(
        [step.edit for step in goal.steps if step.edit], sort_keys=False, allow_unicode=True
    )
    (folder / 'edits.yaml').write_text(edits, 'utf-8')
    boxes = [node.box for node in goal.graph.nodes if node.box]
    area = sum(2 * (x * y + x * z + y * z) for x, y, z in (box.size for box in boxes))
    spacing = max(SPACING, math.sqrt(area / MAX_POINTS))
    scenes = [_scene(*pair, spacing) for pair in zip(graphs, meshes, strict=True)]
    ends = [(m.start.center, m.end.center) for m in goal.moves if m.start and m.end]
    for scene in scenes:
        scene['marked'] = [move.id for move in goal.moves]
        scene['arrows'] = (np.reshape(ends, (-1, 2, 3)) - scene['middle']).tolist()
    page = rendered('goal.html', title=title, goal=goal, scenes=scenes)
    (folder / 'report.html').write_text(page, 'utf-8', 'replace')


def _scene(graph: SceneGraph, meshes: Meshes, spacing: float) -> dict[str, Any]:
    parts = [(np.zeros((0, 3)), np.zeros((0, 3), np.uint8), np.zeros(0, int))]
    for node in graph.nodes:
        if node.box:
            points, colors = _drawn(node, meshes, spacing)
            parts.append((points, colors, np.full(len(points), node.id)))
    points, colors, ids = map(np.concatenate, zip(*parts, strict=True))
    sparse = {
        node.id: max(
            1.0, float(np.quantile(KDTree(own).query(thin(own, 200), [3])[0], 0.7)) / spacing
        )
        for node, own in ((node, node.points) for node in graph.nodes)
        if own is not None and len(own) > 3 and node.id not in meshes
    }
    return viewed(graph, (points, colors, ids), spacing, sparse=sparse)


def _drawn(node: Node, meshes: Meshes, spacing: float) -> tuple[Array, Array]:
    """Its own points; or else shaded ones from its mesh, or from its box."""
    assert node.box
    if node.id not in meshes and node.points is not None and len(node.points):
        plain = np.tile(np.array(color_of(node), np.uint8), (len(node.points), 1))
        return node.points, plain if node.colors is None else node.colors
    if node.id in meshes:
        surface = trimesh.Trimesh(*meshes[node.id], process=False)
    else:
        size = np.maximum(node.box.size, 1e-3)
        surface = trimesh.creation.box(size, yaw_pose(node.box.center, node.box.yaw))
    count = int(min(3 * surface.area / spacing**2, MAX_POINTS)) + 50
    points, faces = trimesh.sample.sample_surface(surface, count, seed=0)[:2]
    light = (0.4 + 0.6 * abs(surface.face_normals[faces] @ SUN)) * (
        0.6 if node.kind.structural else 1
    )
    return points, (light[:, None] * color_of(node)).astype(np.uint8)
