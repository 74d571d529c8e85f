"""What the page says of a thing and of a goal."""

import base64
import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from scene_graph_ros.editor.scene import box_of, packed_points, thing_of
from scene_graph_ros.geometry.grid import estimate_normals
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import shaded
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.language.appearance import Appearance, is_seen
from scene_graph_ros.perception.classes import class_table
from scene_graph_ros.perception.embedding import MODEL
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.moves import Move
from scene_graph_ros.rendering.sight import changes_of

NAMES, LEAST_CHANCE = 5, 0.02


def details_of(graph: SceneGraph, node_id: int) -> dict[str, Any]:
    """A thing's names, attributes and edges. Its support comes first."""
    node = graph.node(node_id)
    own = [edge for edge in graph.edges if edge.subject == node_id]
    held = [e.subject for e in graph.edges if e.object == node_id and e.predicate in SUPPORT]
    return {
        'id': str(node_id),
        'confidence': node.confidence,
        'classes': node.hierarchy,
        'names': _names(node, graph.embedding_model or MODEL),
        'attributes': [str(value) for value in node.attributes.values()],
        'affordances': node.affordances,
        'edges': [
            {'predicate': e.predicate, 'object': str(e.object), 'support': e.predicate in SUPPORT}
            for e in sorted(own, key=lambda e: (e.predicate not in SUPPORT, e.predicate))
        ],
        'holds': list(map(str, held)),
    }


def _names(node: Node, model: str) -> list[tuple[str, float]]:
    """The classes that it looks most like, with their probabilities."""
    if not is_seen(node):
        return []
    table = class_table(model)
    look = Appearance([node], table)
    nearest = np.argsort(-table.embeddings @ node.embedding)[: 6 * NAMES]
    chances = {table.labels[i]: float(look.of_classes({table.labels[i]: 1})[0]) for i in nearest}
    best = sorted(chances.items(), key=lambda pair: -pair[1])[:NAMES]
    return [(label, round(chance, 2)) for label, chance in best if chance >= LEAST_CHANCE]


def goal_view(goal: Goal, remaining: Collection[Move] | None = None) -> dict[str, Any]:
    """Its steps, its moves, and each thing that it changes. Moves not `remaining` are done."""
    supports, changes = goal.graph.supports(), []
    holders = {i: edge.object for i, edge in goal.before.supports().items()}  # until it moves
    left = {move.id for move in (goal.moves if remaining is None else remaining)}
    for change in changes_of(goal):
        old, new = change
        if new is None and old and old.id in left:
            changes.append({'op': 'remove', 'id': str(old.id)})
        elif new and new.id in left:
            shown = thing_of(new, supports.get(new.id))
            op = 'move' if change.is_move else 'replace' if old else 'add'
            changes.append(shown | {'op': op} | ({} if change.is_move else _shape(new)))
    return {
        'steps': [{'text': step.text, 'reason': step.reason} for step in goal.steps],
        'notes': goal.notes,
        'changes': changes,
        'moves': [
            {
                'id': str(move.id),
                'text': _told(goal, move, holders.pop(move.id, None)),
                'end': box_of(move.end),
                'done': remaining is not None and move not in remaining,
            }
            for move in goal.moves
        ],
    }


def _told(goal: Goal, move: Move, was_on: int | None) -> str:
    if move.end is None:
        return f'Take {move.label} {move.id} away'
    thing = f'Move {move.label} {move.id}' if move.start else f'Bring a new {move.label}'
    holder = goal.support_of(move)
    way = 'to'
    if move.start and was_on == holder.id:
        way = f'{math.dist(move.start.center, move.end.center):.2f} m across'
    return f'{thing} {way} {holder.label} {holder.id}' + ', for now' * move.temporary


def _shape(node: Node) -> dict[str, Any]:
    """The points of a made-up thing, lit so that its shape shows."""
    if node.points is not None and node.colors is None and len(node.points) > 3:
        normals = estimate_normals(node.points, max(node.solid.size) / 8)
        node = replace(node, colors=shaded(node, normals))
    drawn, rows = packed_points(node)
    return drawn | {'points': base64.b64encode(rows).decode()}
