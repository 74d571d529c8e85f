"""Finding things by name, look or purpose, or by an example picture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Embeddings,
    Indices,
    Probabilities,
    Scores,
    Weights,
)
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import Kind, Kinds, classes, kind_of, named, plain
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.appearance import RARITY, SCALE, Appearance, class_odds, is_seen
from scene_graph_ros.language.descriptions import Description
from scene_graph_ros.language.purposes import related_classes, serving
from scene_graph_ros.language.questions import Question, question_of
from scene_graph_ros.language.references import Resolver, has_word, may_be
from scene_graph_ros.limits import MAX_PIXELS, check_limit
from scene_graph_ros.perception.classes import ClassTable, class_table
from scene_graph_ros.perception.embedding import MODEL, embed_picture

# The lowest score that counts as a match. In the marked rooms, a lower one finds few more objects,
# and reports many that are absent.
LEAST = 0.1
# Small and low-confidence nodes are penalized, since they are more often a fragment of an object.
SLIGHT, SLIGHT_AREA = 0.35, 0.15  # the most that each takes off a score; square metres
LABEL = 0.6  # the score of a label alone; the node's look fills the rest
NEARLY = 0.4  # a label such as `chair` counts this much for an office chair that has no embedding
NEARLY_ODDS = 10.0  # and multiplies the probability of one that has
COLOR_ODDS = 2.0  # as the right colour does
UNSTATED = 0.7  # for a word such as `wooden` that nothing confirms, or a neighbouring colour
# The log odds that a colour word must add to its noun. Half of true colours pass, and 14% of false.
COLOR_GAIN = -1.0
SURE = 0.5  # the probability at which an edit may take an unnamed thing by its look
RIVAL = 0.6  # of the best score: `the big table` is the biggest of those that reach it
# A picture matches a node by the probability of sharing its class, or by their cosine alone.
SAME_CLASS, SAME_THING, UNRELATED = 0.35, 0.86, 0.6
# Colours that pass for each other in a room's light.
ALIKE = (
    {'black', 'grey'}, {'grey', 'white', 'beige'}, {'beige', 'brown', 'yellow', 'orange'},
    {'red', 'orange'}, {'red', 'brown'}, {'red', 'pink', 'purple'}, {'purple', 'blue'},
)  # fmt: skip


@dataclass(frozen=True)
class SearchMatch:
    """A node that fits a search, and its `score` from 0 to 1."""

    node: Node
    score: float


def search(
    graph: SceneGraph, query: str | ColorImage, top: int = 5, config: Config | None = None
) -> list[SearchMatch]:
    """The nodes that fit some words or a picture, best first; none if the thing is not there.

    A picture is (H, W, 3) uint8 RGB, cropped to the thing.
    """
    return index_of(graph, config).search(query, top)


_latest: list['SearchIndex'] = []


def index_of(graph: SceneGraph, config: Config | None = None) -> 'SearchIndex':
    """The graph's index. The last one is cached, since a graph is usually searched many times."""
    device = config.compute.device if config else 'auto'
    for index in _latest[:]:
        if index.graph is graph and index.device == device:
            return index
    fresh = SearchIndex(graph, device)
    _latest[:] = [fresh]
    return fresh


class SearchIndex(Resolver):
    """Searches one graph. Each step scores every node, by its label and by its embedding."""

    def __init__(self, graph: SceneGraph, device: str = 'auto') -> None:
        super().__init__(graph)
        self.device = device
        self._nodes, self._model = graph.nodes, graph.embedding_model or MODEL
        self._kinds = Kinds([node.label for node in graph.nodes])
        self._seen = np.array([is_seen(node) for node in graph.nodes], bool)

    def search(self, query: str | ColorImage, top: int = 5) -> list[SearchMatch]:
        if top < 1:
            raise InputError(f'top is how many matches to return, so it cannot be {top}')
        if isinstance(query, str):
            question = question_of(query, self)
            found = self._answers(question) if self._nodes else []
        else:
            picture = _checked(query)
            found = self._matches(self._pictured(picture)) if self._nodes else []
        return found[:top]

    def surely(self, thing: Description) -> list[Node]:
        """The nodes with only a broad label whose embeddings very likely fit the description."""
        if not thing.kind:
            return []
        chances = self._chances(_narrower(thing.kind))
        return [n for n, p in zip(self._nodes, chances, strict=True) if p >= SURE and n.kind.broad]

    def resembling(self, wanted: Description) -> list[Node]:
        """The nodes that look like a class, for `the cup on the table` if no label says table."""
        if not (wanted.kind and self._seen.any()):
            return []
        return [match.node for match in self._matches(self._of_class(wanted.kind))]

    def _answers(self, question: Question) -> list[SearchMatch]:
        thing = question.thing
        if question.purpose:
            return self._matches(self._serving(question.purpose))
        if self._is_feature(thing):
            words = (*thing.modifiers, *thing.anchor.name.split()) if thing.anchor else ()
            thing = replace(thing, anchor=None, modifiers=words, name=thing.text)
        found = self._matches(self._fitting(thing))
        found = _among(found, self.placed(thing, [match.node for match in found]))
        for word in (word for word in thing.modifiers if word in lexicon.EXTREMES):
            likely = [match.node for match in found if match.score >= RIVAL * found[0].score]
            found = _among(found, self.compared(word, likely, thing.plural))
        return found

    def _is_feature(self, thing: Description) -> bool:
        """Whether a phrase such as `with a lid` describes the object, and names no other node."""
        anchor = thing.anchor
        if not anchor or not thing.noun or thing.negated or thing.relation == 'standing in':
            return False
        if thing.relation == 'holding':
            return not self.candidates(thing)
        return anchor.id is None and not anchor.kind and not self.candidates(anchor)

    def _matches(self, scores: Scores) -> list[SearchMatch]:
        found = [
            (self._nodes[i], float(scores[i])) for i in np.flatnonzero(scores >= LEAST).tolist()
        ]
        matches = [SearchMatch(node, round(score * _prominence(node), 3)) for node, score in found]
        return sorted(matches, key=lambda match: -match.score)

    def _fitting(self, thing: Description) -> Scores:
        """How well each node fits a noun and its modifiers."""
        words = [word for word in thing.modifiers if word not in lexicon.EXTREMES]
        odds = np.ones(len(self._nodes))
        for color in (word for word in words if word in lexicon.COLORS):
            odds[[has_word(node, color) for node in self._nodes]] = COLOR_ODDS
        if thing.kind and thing.noun not in (*lexicon.ANYTHING, *lexicon.EVERYTHING):
            scores = self._of_class(thing.kind, odds)
        else:
            bare = Description(thing.noun, thing.noun, id=thing.id, plural=thing.plural)
            ids = {node.id for node in self.candidates(bare)}
            scores = np.array([node.id in ids for node in self._nodes], float)
            if not ids and thing.noun and self._seen.any():
                return self._appearance.of_text(self._embedded(thing.name))
        if words and (found := np.flatnonzero(scores >= LEAST)).size:
            fitted = scores[found] * self._described(thing, words, found)
            scores[found] = np.where(fitted > 0, fitted.clip(LEAST), 0)
        return scores

    def _of_class(self, wanted: Kind, odds: Weights | float = 1) -> Scores:
        weights = _narrower(wanted)
        labels = self._labelled(weights)
        nearly = self._kinds.having(lambda kind: kind.is_a(wanted.name)) & (labels == 0)
        broader = self._kinds.having(lambda kind: kind.name in wanted.hierarchy[1:])
        for i in np.flatnonzero(broader).tolist():
            nearly[i] = may_be(self._nodes[i], wanted)
        labels[nearly & ~self._seen] = NEARLY * (wanted.rarity < 2)
        return self._fused(labels, weights, odds * np.where(nearly, NEARLY_ODDS, 1))

    def _described(self, thing: Description, words: Sequence[str], found: Indices) -> Weights:
        """A factor for how well each found node fits the adjectives.

        Attributes decide if some node has all of them. Otherwise the embeddings do.
        """
        fits = np.array([[_fit(self._nodes[i], word) for word in words] for i in found]).prod(
            axis=1
        )
        if fits.max() == 1 or not (seen := self._seen[found]).any():
            return fits
        vector = self._embedded(thing.name) - self._bare(thing)
        gains = SCALE * self._appearance.cosines(vector)[found]
        fits[seen & (fits == 0) & (gains > COLOR_GAIN)] = UNSTATED**2
        return np.asarray(fits * np.where(seen, np.exp((gains - gains[seen].max()) / 4), 1))

    def _bare(self, thing: Description) -> Embeddings:
        """The embedding of the noun alone. A known class's stored one saves a network pass."""
        kind, labels = thing.kind, self._table.labels
        if kind and kind.name in labels:
            return np.asarray(self._table.embeddings[labels.index(kind.name)])
        return self._embedded(thing.noun or 'thing')

    def _serving(self, purpose: lexicon.Words) -> Scores:
        weights = serving(purpose) or related_classes(
            purpose, self._embedded(' '.join(purpose)), self._table
        )
        return self._fused(self._labelled(weights), weights)

    def _pictured(self, picture: ColorImage) -> Scores:
        """Each node's similarity to a picture. A node with no embedding is scored by its label."""
        vector = embed_picture(picture, self._model, self.device)
        odds = class_odds(vector[None], self._table)[0]
        weights = dict(zip(self._table.labels, np.exp(odds - odds.max()).tolist(), strict=True))
        cosines = self._appearance.cosines(vector)
        shown = (self._chances(weights) >= SAME_CLASS) | (cosines >= SAME_THING)
        likeness = ((cosines - UNRELATED) / (1 - UNRELATED)).clip(LEAST, 1)
        return np.where(self._seen, shown * likeness, LABEL * self._labelled(weights))

    def _labelled(self, weights: Mapping[str, float]) -> Weights:
        """The weight of each node's class. A user's own class has its parent's."""
        return self._kinds.having(
            lambda kind: float(weights.get(kind.hierarchy[not named(kind.name)], 0))
        )

    def _chances(self, weights: Mapping[str, float]) -> Probabilities:
        if not self._seen.any():
            return np.zeros(len(self._nodes))
        return self._appearance.of_classes(weights)

    def _fused(
        self, labels: Weights, weights: Mapping[str, float], odds: Weights | float = 1
    ) -> Scores:
        """Combine label and embedding with a noisy-or, so that either one is enough for a match.

        The penalty on rare classes is lifted, since the user has asked for this one.
        """
        rarity = min((kind_of(name).rarity for name in weights), default=0)
        chances, odds = self._chances(weights), odds * math.exp(RARITY * rarity)
        chances = odds * chances / (1 + (odds - 1) * chances)
        return np.asarray(1 - (1 - LABEL * labels) * (1 - chances.clip(0, 1)))

    def _embedded(self, phrase: str) -> Embeddings:
        """A phrase's embedding. It gets no prompt template, which found less on NYU's frames."""
        from scene_graph_ros.nets.siglip_text import text_embeddings

        return np.asarray(text_embeddings(self._model, self.device).quick(phrase))

    @cached_property
    def _table(self) -> ClassTable:
        return class_table(self._model, (), self.device)

    @cached_property
    def _appearance(self) -> Appearance:
        return Appearance(self._nodes, self._table)


def _prominence(node: Node) -> float:
    if not (is_seen(node) and node.box):
        return 1
    smallness = SLIGHT_AREA / (SLIGHT_AREA + math.prod(sorted(node.box.size)[1:]))
    return (1 - SLIGHT * smallness) * (1 - SLIGHT * (1 - (node.confidence or 0)))


def _narrower(kind: Kind) -> dict[str, float]:
    return {one.name: 1.0 for one in classes() if kind.name in one.hierarchy}


def _among(matches: Sequence[SearchMatch], nodes: Sequence[Node]) -> list[SearchMatch]:
    ids = {node.id for node in nodes}
    return [match for match in matches if match.node.id in ids]


def _fit(node: Node, word: str) -> float:
    """1 for a word that is one of its attributes, and 0 for a colour that it plainly has not."""
    if has_word(node, word):
        return 1
    colors = {lexicon.COLORS.get(one) for one in (word, plain(str(node.attributes.get('color'))))}
    return UNSTATED if None in colors or any(colors <= alike for alike in ALIKE) else 0


def _checked(picture: object) -> ColorImage:
    color = np.asarray(picture)
    if color.dtype != np.uint8 or color.ndim != 3 or color.shape[2] != 3 or not color.size:
        raise InputError(
            'search takes words, or a picture as (H, W, 3) uint8 RGB, not '
            f'{color.dtype} of shape {color.shape}'
        )
    check_limit(color.size // 3, MAX_PIXELS, 'pixels')
    return color
