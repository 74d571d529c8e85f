"""The files that a goal leaves, and its before-and-after page."""

import json
import math
from pathlib import Path

import numpy as np
import trimesh
import yaml

from scene_graph_ros.config import GoalConfig
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.goals.goal import Goal
from scene_graph_ros.goals.meshes import meshes_of
from scene_graph_ros.graph.formats import write_graph
from scene_graph_ros.graph.formats.drawings import Meshes
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.report.viewer import MAX_POINTS, Cloud, rendered, viewed

MOVES_FORMAT = {'format': 'scene_graph_moves', 'version': 1}
SPACING = 0.02
SUN = np.array([0.35, 0.55, 0.76])


def write_goal(goal: Goal, folder: Path, title: str, settings: GoalConfig) -> None:
    """goal.json, moves.json, edits.yaml, goal.glb and report.html."""
    graphs = goal.before, goal.graph
    meshes = [meshes_of(graph, settings) for graph in graphs]
    goal.graph.save(folder / 'goal.json')
    write_graph(goal.graph, folder / 'goal.glb', meshes=meshes[1])
    moves = {'frame_id': goal.graph.frame_id, 'moves': [move.to_dict() for move in goal.moves]}
    (folder / 'moves.json').write_text(json.dumps(MOVES_FORMAT | moves, indent=1))
    edits = yaml.safe_dump([step.edit for step in goal.steps], sort_keys=False, allow_unicode=True)
    (folder / 'edits.yaml').write_text(edits, 'utf-8')
    boxes = [node.box for node in goal.graph.nodes if node.box]
    area = sum(2 * (x * y + x * z + y * z) for x, y, z in (box.size for box in boxes))
    spacing = max(SPACING, math.sqrt(area / MAX_POINTS))
    scenes = [
        viewed(g, _cloud(g, m, spacing), spacing) for g, m in zip(graphs, meshes, strict=True)
    ]
    ends = [(m.start.center, m.end.center) for m in goal.moves if m.start and m.end]
    for scene in scenes:
        scene['marked'] = [move.id for move in goal.moves]
        scene['arrows'] = (np.reshape(ends, (-1, 2, 3)) - scene['middle']).tolist()
    page = rendered('goal.html', title=title, goal=goal, scenes=scenes)
    (folder / 'report.html').write_text(page, 'utf-8', 'replace')


def _cloud(graph: SceneGraph, meshes: Meshes, spacing: float) -> Cloud:
    parts = [(np.zeros((0, 3)), np.zeros((0, 3), np.uint8), np.zeros(0, int))]
    for node in graph.nodes:
        if node.box:
            points, colors = _drawn(node, meshes, spacing)
            parts.append((points, colors, np.full(len(points), node.id)))
    points, colors, ids = map(np.concatenate, zip(*parts, strict=True))
    return points, colors, ids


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
