"""SGPN's recall at k, for objects, predicates and triplets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Counts, Indices, Mask, Probabilities, Scores
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.naming.point_labels import PointClassifier
from scene_graph_ros.nets.sgpn import Scanned
from scene_graph_ros.nets.tables import PREDICATES

KS = {'objects': (1, 5, 10), 'predicates': (1, 3, 5), 'triplets': (1, 50, 100)}


def ranks(scores: Scores, truth: Mask) -> Counts:
    """For each true entry of each row, how many false ones score at least as much."""
    rows, columns = np.nonzero(truth)
    return np.asarray(
        ((scores[rows] >= scores[rows, columns, None]) & (truth[rows] == 0)).sum(axis=1)
    )


def _triplet_ranks(
    labels: Probabilities, predicates: Probabilities, ends: Indices, named: Mask, truth: Mask
) -> Iterator[int]:
    """A triplet's score is the product of its parts'. Each pair's triplets are ranked together."""
    for (a, b), chances, true in zip(ends.T, predicates, truth, strict=True):
        if true.any() and named[a].any() and named[b].any():
            scores = labels[a][:, None, None] * labels[b][:, None] * chances
            right = named[a][:, None, None] * named[b][:, None] * true
            yield from ranks(scores.reshape(1, -1), right.reshape(1, -1)).tolist()


def unnamed(graph: SceneGraph) -> SceneGraph:
    nodes = [n if n.kind.structural else replace(n, label=UNNAMED) for n in graph.nodes]
    return replace(graph, nodes=nodes, edges=())


def recalls(
    scans: Sequence[SceneGraph], config: Config
) -> tuple[dict[tuple[str, str], dict[int, float]], str]:
    """R@k by method and part, and a line on what was ranked.

    Only the nodes that are whole objects are ranked. Structure and fragments are context.
    """
    net = (run := PointClassifier(config, False).run).net
    found, near, edges = defaultdict[tuple[str, str], list[int]](list), 0, 0
    for graph in scans:
        ids, scanned = Scanned.of(graph)
        kinds, truth = [graph.node(i).kind for i in ids], truth_of(graph, ids, scanned.ends)
        named = np.array(
            [[kind.name == label != UNNAMED for label in net.labels] for kind in kinds]
        )
        things = np.array([not kind.structural and kind.name != UNNAMED for kind in kinds], bool)
        near += truth.sum()
        edges += sum(not graph.node(e[0]).kind.structural for e in graph.edges)
        for method, logits in zip(('SGPN', 'no GCN'), run(net, scanned), strict=True):
            labels = logits.labels.softmax(dim=1).numpy()
            predicates = logits.predicates.sigmoid().numpy()
            labels[:, net.labels.index(UNNAMED)] = 0  # the thesis has no class for a fragment
            unknown = [len(net.labels)] * (things & ~named.any(axis=1)).sum()
            found[method, 'objects'] += ranks(labels[things], named[things]).tolist() + unknown
            found[method, 'predicates'] += ranks(predicates, truth).tolist()
            found[method, 'triplets'] += _triplet_ranks(
                labels, predicates, scanned.ends, named, truth
            )
        by_rules = truth_of(relate(unnamed(graph)), ids, scanned.ends)
        found['rules', 'predicates'] += ranks(by_rules, truth).tolist()
    count, shares = len(found['SGPN', 'objects']), {}
    for (method, part), values in found.items():
        shares[method, part] = {k: float(np.mean(np.less(values, k))) for k in KS[part] if values}
    return (
        shares,
        f'{len(scans)} graphs, {count} objects; {near / max(edges, 1):.0%} of edges are near',
    )


def truth_of(graph: SceneGraph, ids: list[int], ends: Indices) -> Mask:
    """(E, 26): the predicates that the graph gives each of these pairs."""
    rows = {(ids[a], ids[b]): i for i, (a, b) in enumerate(ends.T.tolist())}
    predicates = np.zeros((len(rows), len(PREDICATES)), np.float32)
    for a, name, b, _ in graph.edges:
        if (a, b) in rows:
            predicates[rows[a, b], PREDICATES.index(name)] = 1
    return predicates
