"""Scoring the nodes of a graph by their image embeddings.

A node's embedding is pooled over a region, so its cosine with any text is low. A text is therefore
scored by how far it beats the vocabulary's classes for the same node.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Embeddings, Probabilities, Scores, softmax
from scene_graph_ros.graph.model import Node
from scene_graph_ros.perception.classes import ClassTable

RARITY = 0.5  # nats, for each step of a class's rarity
SCALE = 90.0  # from a cosine to nats. Softer than the mapper's, so that second guesses count.
# Log odds added to a word outside the vocabulary, which competes with several similar classes.
NOVELTY = 1.5


def is_seen(node: Node) -> bool:
    """Whether to use its embedding. A wall's is not used: it shows the objects near it."""
    return node.embedding is not None and not node.kind.structural


class Appearance:
    """Each method returns one value for each node, and 0 where `is_seen` is false."""

    def __init__(self, nodes: Sequence[Node], table: ClassTable) -> None:
        self._table, self._seen = table, np.array([is_seen(node) for node in nodes])
        self._nodes = [node for node in nodes if is_seen(node)]
        size = table.embeddings.shape[1:]
        for node in (node for node in self._nodes if np.asarray(node.embedding).shape != size):
            raise InputError(
                f"the embedding of node {node.id} is not of the model's size, {size[0]}; correct "
                "the graph's embedding_model"
            )
        vectors = [node.embedding for node in self._nodes]
        self._vectors = np.array(vectors, np.float32).reshape(-1, *size)
        odds = class_odds(self._vectors, table)
        self._chances = softmax(odds)
        self._rivals = odds.max(axis=1) - np.log(self._chances.max(axis=1))  # their log-sum-exp

    def of_classes(self, weights: Mapping[str, float]) -> Probabilities:
        """The probability of being one of these classes, each counted by its weight."""
        columns = np.array([weights.get(label, 0) for label in self._table.labels], np.float32)
        return self._spread(_times(self._chances, columns))

    def of_text(self, vector: Embeddings) -> Probabilities:
        """The probability that each node is what a text says, with the text as one more class."""
        odds = SCALE * _times(self._vectors, vector) + NOVELTY - self._rivals
        return self._spread(np.exp(-np.logaddexp(0, -odds)))

    def cosines(self, vector: Embeddings) -> Scores:
        return self._spread(_times(self._vectors, vector))

    def _spread(self, values: Scores) -> Scores:
        spread = np.zeros(len(self._seen))
        spread[self._seen] = values
        return spread


def _times(rows: Embeddings, vector: Embeddings) -> Scores:
    """A matrix-vector product without BLAS, whose idle threads would slow the text encoder."""
    return np.asarray(np.einsum('ij,j->i', rows, vector))


def class_odds(vectors: Embeddings, table: ClassTable) -> Scores:
    """(N, classes) log-odds for image embeddings."""
    rarities = np.array([kind.rarity for kind in table.kinds], np.float32)
    return np.asarray(SCALE * vectors @ table.embeddings.T - RARITY * rarities)
