"""The files that a goal leaves, and its before-and-after page."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml
from PIL import Image, ImageDraw, ImageFont, ImageOps

from scene_graph_ros.config import Config
from scene_graph_ros.files import as_jpeg
from scene_graph_ros.geometry.arrays import Colors, Points, thin
from scene_graph_ros.geometry.box import BOX_FACES
from scene_graph_ros.geometry.neighbours import nearest
from scene_graph_ros.geometry.triangles import face_areas, sample_faces
from scene_graph_ros.graph.formats import write_graph
from scene_graph_ros.graph.formats.gltf import Meshes
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of, shaded
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.meshes import meshes_of
from scene_graph_ros.report.plans import INK, PAPER, sheet
from scene_graph_ros.report.viewer import MAX_POINTS, rendered, viewed

if TYPE_CHECKING:
    from scene_graph_ros.rendering.goal_image.drawing import GoalImage

MOVES_FORMAT = {'format': 'scene_graph_moves', 'version': 1}
GOAL_FILES = ('goal.json', 'moves.json', 'edits.yaml', 'goal.glb', 'report.html')
PICTURES = ('before.png', 'after.png')
SPACING = 0.02


def write_goal(
    goal: Goal, folder: Path, title: str, config: Config, image: 'GoalImage | None' = None
) -> None:
    """goal.json, edits.yaml and report.html; the `PICTURES`; and in 3D, moves.json and goal.glb."""
    goal.graph.save(folder / 'goal.json')
    edits = yaml.safe_dump(
        [step.edit for step in goal.steps if step.edit], sort_keys=False, allow_unicode=True
    )
    (folder / 'edits.yaml').write_text(edits, 'utf-8')
    pictures = [np.asarray(image.frame.color), image.color] if image else []
    for name, picture in zip(PICTURES, pictures, strict=False):
        Image.fromarray(picture).save(folder / name, compress_level=2)
    scenes = _solid(goal, folder, config) if image is None or image.measured else []
    shown = list(map(as_jpeg, pictures))
    page = rendered('goal.html', title=title, goal=goal, scenes=scenes, image=image, pictures=shown)
    (folder / 'report.html').write_text(page, 'utf-8', 'replace')


def edits_picture(images: Sequence['GoalImage']) -> Image.Image:
    """A column for each goal: its edits in words, the view before, and the view after."""
    columns = []
    for image in images:
        pair = np.vstack([np.asarray(image.frame.color), image.color])
        column = ImageOps.expand(Image.fromarray(pair), (2, 36, 2, 0), PAPER)
        words = '; '.join(step.text for step in image.goal.steps)
        ImageDraw.Draw(column).text((8, 6), words, INK, ImageFont.load_default(20))
        columns.append(column)
    return sheet(columns)


def _solid(goal: Goal, folder: Path, config: Config) -> list[dict[str, Any]]:
    """Write the files that need boxes, and give the viewer's two scenes."""
    graphs = goal.before, goal.graph
    meshes = [meshes_of(goal.before, config)] * 2
    if goal.moves:
        meshes[1] = meshes_of(goal.graph, config)
    write_graph(goal.graph, folder / 'goal.glb', meshes=meshes[1])
    moves = {'frame_id': goal.graph.frame_id, 'moves': [move.to_dict() for move in goal.moves]}
    (folder / 'moves.json').write_text(json.dumps(MOVES_FORMAT | moves, indent=1))
    boxes = [node.box for node in goal.graph.nodes if node.box]
    area = sum(2 * (x * y + x * z + y * z) for x, y, z in (box.size for box in boxes))
    spacing = max(SPACING, math.sqrt(area / MAX_POINTS))
    clouds = {id(node.points): node.points for graph in graphs for node in graph.nodes}
    gaps = {key: _gap(points) for key, points in clouds.items()}  # the graphs share most nodes
    scenes = [_scene(*pair, spacing, gaps) for pair in zip(graphs, meshes, strict=True)]
    ends = [(m.start.center, m.end.center) for m in goal.moves if m.start and m.end]
    for scene in scenes:
        scene['marked'] = [move.id for move in goal.moves]
        scene['arrows'] = (np.reshape(ends, (-1, 2, 3)) - scene['middle']).tolist()
    return scenes


def _gap(points: Points | None) -> float:
    """The usual distance between neighbouring points."""
    if points is None or len(points) <= 3:
        return 0.0
    sample = thin(points, 40)
    second = points[nearest(points, sample, 3)[:, -1]]  # the nearest is the point itself
    return float(np.quantile(np.linalg.norm(second - sample, axis=1), 0.7))


def _scene(
    graph: SceneGraph, meshes: Meshes, spacing: float, gaps: dict[int, float]
) -> dict[str, Any]:
    """A graph as the viewer's data. `gaps` has each cloud's `_gap`, by the array's `id`."""
    parts = [(np.zeros((0, 3)), np.zeros((0, 3), np.uint8), np.zeros(0, int))]
    for node in graph.nodes:
        if node.box:
            points, colors = _drawn(node, meshes, spacing)
            parts.append((points, colors, np.full(len(points), node.id)))
    points, colors, ids = map(np.concatenate, zip(*parts, strict=True))
    plain = (node for node in graph.nodes if node.id not in meshes)
    sparse = {node.id: max(1.0, gaps[id(node.points)] / spacing) for node in plain}
    return viewed(graph, (points, colors, ids), spacing, sparse=sparse)


def _drawn(node: Node, meshes: Meshes, spacing: float) -> tuple[Points, Colors]:
    """Its own points; or else shaded ones from its mesh, or from its box."""
    assert node.box
    if node.id not in meshes and node.points is not None and len(node.points):
        plain = np.tile(np.array(color_of(node), np.uint8), (len(node.points), 1))
        return node.points, plain if node.colors is None else node.colors
    solid = replace(node.box, size=tuple(np.maximum(node.box.size, 1e-3).tolist()))
    surface = meshes.get(node.id) or (solid.corners(), BOX_FACES)
    count = int(min(3 * face_areas(*surface).sum() / spacing**2, MAX_POINTS)) + 50
    points, normals = sample_faces(*surface, count)
    return points, shaded(node, normals)
