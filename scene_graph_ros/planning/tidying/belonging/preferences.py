"""Where things belong: by Housekeep's crowd, and by a household's own examples."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.files import read_yaml
from scene_graph_ros.geometry.arrays import Embeddings, Parameters, Scores, softmax
from scene_graph_ros.graph.vocabulary import kind_of, named, plain
from scene_graph_ros.nets import stored
from scene_graph_ros.nets.tables import class_rows

MODEL = 'tidy'
# This word's embedding tells whether a model is the one that the weights were fitted to.
PROBE, SAME_MODEL = 'cup', 0.99
# Housekeep's receptacle for each of our classes. A narrower class has its parent's.
RECEPTACLES = {
    **{name: name for name in (
        'bathtub', 'counter', 'shelf', 'sink', 'table', 'toilet', 'basket', 'bed', 'chair', 'sofa',
        'coffee table', 'office chair', 'stool', 'microwave', 'oven', 'stove', 'carpet',
    )},
    'floor': 'carpet', 'cabinet': 'bottom cabinet', 'kitchen cabinet': 'top cabinet',
    'commode': 'chest', 'side table': 'table', 'nightstand': 'table', 'stand': 'console table',
    'armchair': 'sofa chair', 'bench': 'chair', 'washing machine': 'washer',
    'refrigerator': 'fridge',
}  # fmt: skip
# What marks a room as one of Housekeep's.
ROOMS = {
    'bathroom': ('toilet', 'bathtub', 'shower'),
    'bedroom': ('bed',),
    'kitchen': ('stove', 'oven', 'refrigerator', 'microwave'),
    'living room': ('sofa', 'armchair', 'tv'),
    'home office': ('desk', 'office chair'),
    'dining room': ('dining table',),
}
OTHER_ROOMS = 0.15  # the weight of votes about the same receptacle in another kind of room
EXAMPLE_RIDGE = 0.3
CONCEPT_SHARPNESS = 8.0  # nats for a cosine of 1; set on TidyBot's even households
VOTE_RIDGE = 3.0  # times the embeddings' variance; by cross-validation, without the test objects
REFITTED = 300  # labels; Housekeep's own objects come first


def ridge(known: Embeddings, targets: Scores, strength: float) -> tuple[Parameters, Parameters]:
    """The weights and the bias of a linear map from a few (N, D) vectors to their targets."""
    middle, mean = known.mean(axis=0), targets.mean(axis=0)
    offsets = known - middle
    weights = offsets.T @ np.linalg.solve(
        offsets @ offsets.T + strength * np.eye(len(known)), targets - mean
    )
    return weights, mean - middle @ weights


def _unit(vectors: Embeddings) -> Embeddings:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6))


def _power(vectors: Embeddings) -> float:
    """Their mean squared length."""
    return float((vectors**2).sum(axis=1).mean())


@cache
def _concepts() -> list[str]:
    groups = read_yaml(Path(__file__).with_name('concepts.yaml'))
    return [name for names in groups.values() for name in names]


def fit_votes(vectors: Embeddings, votes: Scores) -> dict[str, Parameters]:
    """`weights` and `bias` map an embedding to votes, and `middle` is the mean embedding."""
    weights, bias = ridge(vectors, votes, VOTE_RIDGE * vectors.var(axis=0).sum())
    return {'weights': weights, 'bias': bias, 'middle': vectors.mean(axis=0)}


class Guess(NamedTuple):
    """Where a household's examples would put a thing, and the example that is most like it."""

    place: str
    example: str
    likeness: float


class Preferences:
    """A vote is the share of people who call a place tidy, less the share who call it untidy."""

    def __init__(self, config: Config) -> None:
        settings, self._device = config.goal, config.compute.device
        self._arrays, header = stored.read(stored.path_of(MODEL, settings.weights), MODEL)
        self._places = [place.split('|') for place in header['places']]
        self._known = dict(zip(header['labels'], self._arrays['votes'], strict=True))
        self._embedder = '' if plain(settings.embedder) in ('', 'none') else settings.embedder

    def _embedded(self, labels: Sequence[str]) -> Embeddings:
        from scene_graph_ros.nets.words import words

        return words(self._embedder, self._device)(labels)

    @cached_property
    def _fitted(self) -> dict[str, Parameters]:
        """The map from embeddings to votes. It is fitted again if the text model has changed."""
        own, probe = self._embedded([PROBE])[0], self._arrays['probe']
        if own.shape == probe.shape and own @ probe > SAME_MODEL:
            return self._arrays
        labels = list(self._known)[:REFITTED]
        return fit_votes(self._embedded(labels), self._arrays['votes'][:REFITTED])

    def _offsets(self, labels: Sequence[str]) -> Embeddings:
        """Vectors without what all names of things share, so that unrelated ones are orthogonal."""
        if self._embedder:
            return np.asarray(self._embedded(labels) - self._fitted['middle'])
        classes = sorted({name for one in labels for name in kind_of(one).hierarchy[:-1]})
        return _unit(class_rows(labels, classes))

    def _with_concepts(self, offsets: Embeddings) -> Embeddings:
        """Each offset, beside the square roots of its chances of belonging to each concept."""
        cosines = _unit(offsets) @ _unit(self._offsets(_concepts())).T
        chances = softmax(CONCEPT_SHARPNESS * cosines)
        return np.hstack([offsets, np.sqrt(chances * _power(offsets[:-1]))])

    def votes(self, label: str, furniture: Sequence[str]) -> dict[str, float]:
        """By Housekeep's receptacle, in a room with this furniture. Empty for an unknown thing."""
        kind = kind_of(label)
        names = (plain(label), *(kind.hierarchy[:-1] if named(kind.name) else ()))
        votes = next((self._known[name] for name in names if name in self._known), None)
        if votes is None and self._embedder and not named(kind.name):
            votes = self._embedded([label])[0] @ self._fitted['weights'] + self._fitted['bias']
        if votes is None:
            return {}
        present = {name for label in furniture for name in kind_of(label).hierarchy}
        rooms = {room for room, marks in ROOMS.items() if present.intersection(marks)}
        weights = np.array([1 if room in rooms else OTHER_ROOMS for room, _ in self._places])
        receptacles = np.array([receptacle for _, receptacle in self._places])
        return {
            name: float(np.average(votes, weights=weights * (receptacles == name)))
            for name in set(receptacles.tolist())
        }

    def most_like(self, label: str, names: Sequence[str], least: float) -> str:
        """The name whose meaning is nearest, if its cosine is at `least` so much."""
        if not self._embedder:
            return ''
        vectors = _unit(self._offsets([label, *names]))
        likeness = vectors[1:] @ vectors[0]
        return names[int(likeness.argmax())] if likeness.max() >= least else ''

    def by_examples(self, label: str, examples: dict[str, str]) -> Guess | None:
        """A ridge classifier over the examples. `likeness` is 0 for an unrelated thing."""
        if not examples:
            return None
        labels, places = [*examples, label], sorted(set(examples.values()))
        vectors = self._offsets(labels)
        chosen = np.array([[place == one for place in places] for one in examples.values()], float)
        features = self._with_concepts(vectors) if self._embedder else vectors
        strength = EXAMPLE_RIDGE * max(_power(features[:-1]), 1e-6)
        weights, bias = ridge(features[:-1], chosen, strength)
        best = int(np.argmax(features[-1] @ weights + bias))
        likeness = np.where(chosen[:, best], _unit(vectors[:-1]) @ _unit(vectors[-1]), -1)
        return Guess(places[best], labels[int(likeness.argmax())], float(likeness.max()))


preferences = cache(Preferences)


def receptacle_of(label: str) -> str:
    return next((RECEPTACLES[n] for n in kind_of(label).among(RECEPTACLES)), '')
