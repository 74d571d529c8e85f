"""The classes that an embedding is compared with: the vocabulary's, and the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from scene_graph_ros.geometry.arrays import Embeddings, Mask
from scene_graph_ros.graph.vocabulary import Kind, classes, kind_of, spelling
from scene_graph_ros.nets import stored
from scene_graph_ros.perception.embedding import MODEL

PROMPTS = ('{}', 'a photo of a {}.', 'this is a {}')
SYNONYMS, SYNONYM_WEIGHT = 2, 0.7  # they make up for the quirks of any one word
BASIS = 192  # directions; all 768 tell things apart no better
SHIPPED = 'classes'  # the weights file with the vocabulary's embeddings, for the default model


@dataclass(frozen=True, eq=False)
class ClassTable:
    """A label, its class and a unit text embedding in each row. `own` marks the user's labels."""

    labels: tuple[str, ...]
    kinds: tuple[Kind, ...]
    embeddings: Embeddings
    own: Mask

    @cached_property
    def basis(self) -> Embeddings:
        """(D, BASIS) orthonormal directions: the principal components of the embeddings."""
        spread = self.embeddings - self.embeddings.mean(axis=0)
        return np.ascontiguousarray(np.linalg.svd(spread, full_matrices=False)[2][:BASIS].T)


@cache
def class_table(model: str = MODEL, own: tuple[str, ...] = (), device: str = 'auto') -> ClassTable:
    """Every class that can be recognised. The text tower loads only for what is not shipped."""
    phrases = {kind.name: phrases_of(kind) for kind in classes() if not kind.broad}
    wanted = [spelling(label) for label in own]
    phrases |= {label: (label,) for label in wanted if label not in phrases}
    known: dict[tuple[str, ...], Embeddings] = {}
    if model == MODEL:
        arrays, settings = stored.read(stored.path_of(SHIPPED), SHIPPED)
        known = dict(zip(map(tuple, settings['phrases']), arrays['embeddings'], strict=True))
    known |= {one: _embedded(one, model, device) for one in phrases.values() if one not in known}
    embeddings = np.array([known[one] for one in phrases.values()], np.float32)
    labels = tuple(phrases)
    kinds = tuple(map(kind_of, labels))
    return ClassTable(labels, kinds, embeddings, np.isin(labels, wanted))


def phrases_of(kind: Kind) -> tuple[str, ...]:
    """What its embedding is made from: a description, then some synonyms.

    A class has `looks` because its names are ambiguous, so it gets no synonyms. Nor does
    structure, whose other names are narrower, as `shower floor` is.
    """
    return kind.looks or kind.name, *kind.also[: 0 if kind.looks or kind.structural else SYNONYMS]


def _embedded(phrases: tuple[str, ...], model: str, device: str) -> Embeddings:
    from scene_graph_ros.nets.siglip_text import text_embeddings

    vector, embed = embed_phrases(phrases[:1], model, device)[0], text_embeddings(model, device)
    if synonyms := [embed.quick(PROMPTS[1].format(one)) for one in phrases[1:]]:
        vector = vector + SYNONYM_WEIGHT * np.mean(synonyms, axis=0)
    return np.asarray(vector / np.linalg.norm(vector))


def embed_phrases(phrases: Sequence[str], model: str = MODEL, device: str = 'auto') -> Embeddings:
    """(N, D) unit vectors for noun phrases, each the mean over `PROMPTS`."""
    from scene_graph_ros.nets.siglip_text import text_embeddings

    embed = text_embeddings(model, device)
    total = np.sum([embed([prompt.format(p) for p in phrases]) for prompt in PROMPTS], axis=0)
    return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))
