"""The files that a localization leaves."""

import json
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.geometry.arrays import thin
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.localization.places import Match
from scene_graph_ros.report.plans import ADDED, Plan
from scene_graph_ros.sensors.frame import Frame

FORMAT = {'format': 'scene_graph_matches', 'version': 1}
MATCH_FILES = ('matches.json', 'alignment.png')
MATCHED, OTHER = (20, 110, 220), (120, 130, 150)
COLORS = {'added': ADDED, 'removed': (220, 40, 40), 'moved': (240, 140, 0)}


def write_matches(matches: Sequence[Match], path: Path) -> None:
    def plain(match: Match) -> dict[str, Any]:
        fields = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(match).items()}
        return fields | {'changes': [change._asdict() for change in match.changes]}

    path.write_text(json.dumps({**FORMAT, 'matches': list(map(plain, matches))}, indent=1))


def draw_alignment(match: Match, query: SceneGraph, place: SceneGraph, path: Path) -> None:
    """The stored room filled in, and the query's boxes and points over it."""
    assert match.map_T_query is not None
    query = in_frame(query, match.map_T_query)
    legend = 'The query over it. Blue: matched. Green: added. Red: removed. Orange: moved.'
    plan, matched = Plan([query, place], 1000, f'{match.name}\n{legend}'), dict(match.pairs)
    plan.room(place)
    for node in query.nodes:
        if node.kind.name not in ('floor', 'ceiling'):
            if node.points is not None:
                plan.dots(node.points, (*MATCHED, 110))
            plan.outline(node, *((MATCHED, 2) if node.id in matched else (OTHER, 1)))
    for kind, _, ours, theirs, _ in (c for c in match.changes if c.kind in COLORS):
        nodes = [g.node(i) for g, i in ((query, ours), (place, theirs)) if i is not None]
        for node in nodes:
            plan.outline(node, COLORS[kind], 3)
        ends = [node.box.center for node in nodes if node.box]
        plan.line(ends[0], ends[-1], COLORS[kind])
    plan.labels([*place.nodes, *(node for node in query.nodes if node.id not in matched)])
    plan.picture().save(path)


def draw_camera(match: Match, frame: Frame, place: SceneGraph, path: Path) -> None:
    """The stored room, with the points and the field of view of a frame that had no pose."""
    assert match.map_T_query is not None
    plan = Plan([place], 1000, f'{match.name}\nBlue: what the camera sees, and where it is.')
    plan.room(place)
    points = thin(frame.camera.unproject(frame.depth)[frame.depth > 0], 20_000)
    plan.dots(transform(match.map_T_query, points), (*MATCHED, 110))
    half = frame.camera.width / frame.camera.fx / 2
    corners = transform(match.map_T_query, np.array([[0, 0, 0], [-half, 0, 1], [half, 0, 1]]) / 2)
    for start, end in combinations(corners, 2):
        plan.line(start, end, MATCHED)
    plan.labels(place.nodes)
    plan.picture().save(path)
