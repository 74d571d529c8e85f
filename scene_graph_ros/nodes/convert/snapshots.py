"""A graph with its points and embeddings, to and from the `snapshot` service's response."""

import array
from dataclasses import replace

import numpy as np

from scene_graph_ros import srv
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.nodes import convert


def fill_snapshot(response: srv.Snapshot.Response, graph: SceneGraph) -> None:
    response.graph, response.cloud = convert.graph_message(graph), convert.cloud_message(graph)
    known = {i: node.embedding for i, node in enumerate(graph.nodes) if node.embedding is not None}
    rows = np.zeros((len(graph.nodes), max(map(len, known.values()), default=0)), np.float32)
    for i, embedding in known.items():
        rows[i] = embedding
    response.embedding_model = graph.embedding_model
    response.embeddings = array.array('f', rows.tobytes())


def graph_of_snapshot(response: srv.Snapshot.Response) -> SceneGraph:
    """The inverse of `fill_snapshot`, for a graph with at least one node."""
    graph = convert.graph_of(response.graph, response.cloud)
    rows = np.array(response.embeddings, np.float32).reshape(len(graph.nodes), -1)
    nodes = [
        replace(node, embedding=row if row.any() else None)
        for node, row in zip(graph.nodes, rows, strict=True)
    ]
    return replace(graph, nodes=nodes, embedding_model=response.embedding_model)
