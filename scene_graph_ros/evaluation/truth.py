"""A map against its true graph."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.matching import labelled, true_node
from scene_graph_ros.evaluation.objects import Score, objects_of, pair_up
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import ORDERS
from scene_graph_ros.graph.relations import relate

DIRECTIONS = frozenset(ORDERS[0] + ORDERS[1])


def object_figures(graph: SceneGraph, truth: SceneGraph) -> dict[str, float]:
    found, wanted = objects_of(graph), objects_of(truth)
    pairs, any_label = pair_up(found, wanted), pair_up(found, wanted, labelled=False)
    overlaps = [graph.node(a).solid.iou(truth.node(b).solid) for a, b in pairs.items()]
    return {
        'object precision': len(pairs) / max(len(found), 1),
        'object recall': len(pairs) / max(len(wanted), 1),
        'box iou': float(np.mean(overlaps or [0])),
        'recall of any label': len(any_label) / max(len(wanted), 1),
    }


def predicate_scores(graph: SceneGraph, truth: SceneGraph) -> dict[str, Score]:
    """Score each predicate among the matched nodes, with directions in the truth's `view_yaw`."""
    same = pair_up(objects_of(graph), objects_of(truth), labelled=False)
    for node in (node for node in graph.nodes if node.kind.structural):
        if real := true_node(node, truth):
            same[node.id] = real.id
    turned = relate(replace(graph, view_yaw=truth.view_yaw)).edges
    edges = [e for e in graph.edges if e.predicate not in DIRECTIONS]
    edges += [e for e in turned if e.predicate in DIRECTIONS]
    ours = {(same[a], name, same[b]) for a, name, b, _ in edges if a in same and b in same}
    theirs = {edge[:3] for edge in truth.among(same.values()).edges}
    counts = [Counter(name for _, name, _ in one) for one in (ours & theirs, ours, theirs)]
    return {
        name: Score(*(count[name] for count in counts)) for name in sorted(counts[1] | counts[2])
    }


def ranked_figures(graph: SceneGraph, truth: SceneGraph, config: Config) -> dict[str, float]:
    """Recall at k of SGPN, the network that labels points, when it is run on our nodes."""
    if not objects_of(graph):
        return {}
    from scene_graph_ros.evaluation.recall import recalls  # it loads torch

    shares = recalls([labelled(graph, truth)], config)[0]
    return {
        f'{part} r@{k}': share
        for (method, part), own in shares.items()
        for k, share in own.items()
        if method == 'SGPN'
    }


def id_stability(graphs: Sequence[SceneGraph], truth: SceneGraph) -> float | None:
    """How often a true object keeps its id from one graph of a run to the next.

    None if no true object is in two of the graphs.
    """
    ids = defaultdict(list)
    for graph in graphs:
        for ours, true in pair_up(objects_of(graph), objects_of(truth), labelled=False).items():
            ids[true].append(ours)
    kept = [a == b for own in ids.values() for a, b in pairwise(own)]
    return float(np.mean(kept)) if kept else None
