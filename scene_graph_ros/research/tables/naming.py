"""SGPN's recall, as in the thesis's Tables 4.4 and 4.7."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import trimesh

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.recall import recalls, unnamed
from scene_graph_ros.geometry.poses import yaw_pose
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.mapping.naming.labels import Evidence, LabelParams, fuse
from scene_graph_ros.mapping.naming.point_labels import PointClassifier
from scene_graph_ros.planning.synthesis.generating import generate


def recall(scans: Sequence[SceneGraph], config: Config) -> Iterator[str]:
    shares, summary = recalls(scans, config)
    yield summary
    for (method, part), own in shares.items():
        yield f'  {method}, {part}: ' + ', '.join(f'R@{k} {share:.2f}' for k, share in own.items())


def named_by_points(graph: SceneGraph, config: Config) -> list[Node]:
    """The nodes, labelled as the mapper would with no evidence but SGPN's."""
    things = {node.id for node in graph.nodes if not node.kind.structural}
    labels = {
        i: fuse(Evidence(shape=chances), graph.node(i).solid, LabelParams())
        for i, chances in PointClassifier(config, False).chances(graph, things).items()
    }
    return [
        replace(n, label=labels[n.id].name, confidence=labels[n.id].confidence)
        if n.id in labels
        else n
        for n in graph.nodes
    ]


def in_the_mapper(scans: Sequence[SceneGraph], config: Config) -> Iterator[str]:
    """What is left once unsure names are held back."""
    pairs = [
        (ours, true)
        for graph in scans
        for ours, true in zip(named_by_points(unnamed(graph), config), graph.nodes, strict=True)
        if not true.kind.structural
    ]
    given = [
        (ours.kind.akin(true.kind), true.label == UNNAMED)
        for ours, true in pairs
        if ours.label != UNNAMED
    ]
    (right, pieces), whole = np.sum(given, axis=0), sum(true.label != UNNAMED for _, true in pairs)
    yield f'Of {whole} objects {right} are named right and {len(given) - right - pieces} wrong'
    yield f'Of {len(pairs) - whole} fragments and lumps, {pieces} get a name'


def cycle(graphs: Sequence[SceneGraph], config: Config) -> Iterator[str]:
    """Generate a room from each graph, and have SGPN read the graph back from its points."""

    def with_points(node: Node) -> Node:
        assert node.box
        if node.points is not None:
            return node
        surface = trimesh.creation.box(node.box.size, yaw_pose(node.box.center, node.box.yaw))
        return replace(node, points=trimesh.sample.sample_surface(surface, 500, seed=0)[0])

    scenes = (generate(graph, seed, config) for seed, graph in enumerate(graphs))
    yield from recall([replace(s, nodes=list(map(with_points, s.nodes))) for s in scenes], config)
