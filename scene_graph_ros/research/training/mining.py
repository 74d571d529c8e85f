"""Frequent subgraphs and K-means modes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from scene_graph_ros.geometry.arrays import FeatureRows, Points

LARGEST_GROUP, MOST_MODES, MOST_SAMPLES = 4, 8, 400
TIGHTEST = 0.15  # a mode's least spread
Tree = tuple[str, tuple['Tree', ...]]


def subtrees(labels: Sequence[str], nearest: Sequence[int]) -> set[Tree]:
    """Each connected part of a graph that joins every object to its nearest, in a canonical form.

    Such a graph is a forest, so growing patterns an edge at a time finds what gSpan would.
    """
    links: dict[int, set[int]] = {i: set() for i in range(len(labels))}
    for i, j in enumerate(nearest):
        links[i].add(j)
        links[j].add(i)
    parts, found = {frozenset([i]) for i in links}, set[Tree]()
    for _ in range(LARGEST_GROUP - 1):
        parts = {part | {j} for part in parts for i in part for j in links[i] - part}
        found |= {min(_rooted(i, part, labels, links) for i in part) for part in parts}
    return found


def _rooted(
    root: int, part: frozenset[int], labels: Sequence[str], links: Mapping[int, set[int]]
) -> Tree:
    rest = part - {root}
    return labels[root], tuple(sorted(_rooted(i, rest, labels, links) for i in links[root] & rest))


def members(tree: Tree) -> Iterator[str]:
    yield tree[0]
    for branch in tree[1]:
        yield from members(branch)


def modes(points: Points) -> FeatureRows:
    """(K, D + 2): each centre, its spread and its share. K has the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    points = np.random.default_rng(0).permutation(points)[:MOST_SAMPLES]
    distances = cdist(points, points)
    most = min(MOST_MODES, len(np.unique(points.round(2), axis=0)) // 2)
    tried = [KMeans(k, n_init=2, random_state=0).fit_predict(points) for k in range(2, most + 1)]
    best = max(
        tried,
        key=lambda labels: silhouette_score(distances, labels, metric='precomputed'),
        default=np.zeros(len(points), int),
    )
    clusters = [points[best == k] for k in Counter(best.tolist())]
    return np.array([
        [*c.mean(axis=0), max(np.sqrt(c.var(axis=0).sum()), TIGHTEST), len(c) / len(points)]
        for c in clusters
    ])  # fmt: skip
