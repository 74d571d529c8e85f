"""A graph as multisets of terms. A term's first letter says which multiset it is in."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.graph.vocabulary import kind_of, plain
from scene_graph_ros.localization.outline import Outline, class_of

RECIPE = 2  # raise it when the terms or the outline change; a store is then indexed again
# The thesis's labels, plain edges and triplets (appendix A).
NODES, EDGES, TRIPLETS = PUBLISHED = 'ner'
# Ours: labels too, classes, sizes, edges that need no observer, and distances between things.
OURS = 'ncsud'
NEIGHBOURS, REACH, STEP = 8, 2.4, 0.4
FURNITURE = ('sofa', 'bed', 'chair', 'table', 'cabinet', 'shelf')


def published_terms(graph: SceneGraph) -> Counter[str]:
    label = {node.id: plain(node.label) for node in graph.nodes}
    triples = {edge[:3] for edge in graph.edges}
    return Counter([
        *(NODES + text for text in label.values()),
        *(f'{EDGES}{label[a]}\t{label[b]}' for a, b in {(a, b) for a, _, b in triples}),
        *(f'{TRIPLETS}{label[a]}\t{name}\t{label[b]}' for a, name, b in triples),
    ])  # fmt: skip


def our_terms(graph: SceneGraph, outline: Outline) -> Counter[str]:
    family = {node.id: _family(class_of(node.label)) for node in graph.nodes}
    terms = Counter(f'c{name}' for node in graph.nodes for name in _classes(class_of(node.label)))
    terms.update(NODES + plain(node.label) for node in graph.nodes)
    for a, name, b in {edge[:3] for edge in graph.edges}:
        if name in SUPPORT or (name == 'close by' and family[a] <= family[b]):
            terms[f'u{family[a]}\t{"on" if name in SUPPORT else "by"}\t{family[b]}'] += 1
    terms.update(_measures(outline, [family[i] for i in outline.ids]))
    return terms


def _classes(name: str) -> tuple[str, ...]:
    """A class and its parents, without the broadest ones such as furniture."""
    return kind_of(name).hierarchy[:-2] or (name,)


def _family(name: str) -> str:
    """The broadest class that still tells one sort of thing from another: chair for armchair."""
    hierarchy = kind_of(name).hierarchy
    return next((one for one in FURNITURE if one in hierarchy), hierarchy[-3:][0])


def _measures(outline: Outline, families: list[str]) -> Iterator[str]:
    things = np.flatnonzero(~outline.structural)
    sizes = np.log2(outline.sides[things, 1:] + 0.05) * 2
    for shift in (0, 0.5):  # two grids, so that no size lies on the edge of both
        for i, (long, tall) in zip(things.tolist(), np.floor(sizes + shift).tolist(), strict=True):
            yield f's{families[i]}\t{long + shift}\t{tall + shift}'
    if len(things) < 2:
        return
    centers = outline.rows[things, :3]
    distances, others = KDTree(centers).query(centers, NEIGHBOURS + 1, distance_upper_bound=REACH)
    a, k = np.nonzero(np.isfinite(distances) & (others != np.arange(len(things))[:, None]))
    ends = np.sort([things[a], things[others[a, k]]], axis=0).T.tolist()
    for pair, distance in dict(
        zip(map(tuple, ends), distances[a, k].tolist(), strict=True)
    ).items():
        yield 'd{}\t{}\t{}'.format(*sorted(families[i] for i in pair), int(distance / STEP))
