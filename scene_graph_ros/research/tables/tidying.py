"""Tidying, against TidyBot's households and Housekeep's crowd."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.files import read_yaml, reading
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.nets.words import words
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.advice import Adviser
from scene_graph_ros.planning.tidying.belonging.household import Household
from scene_graph_ros.planning.tidying.belonging.preferences import fit_votes, preferences
from scene_graph_ros.research.training.tidy import Housekeep

FLOOR, FIRST_ID = 'floor', 100  # `shelf 2` is a name there, and must not be taken for an id
_BOX = Box((0, 0, 0.1), (0.2, 0.2, 0.2))


def tidybot(path: Path, config: Config, which: slice = slice(None)) -> list[float]:
    """For each household, the share of its unseen objects that go where it would put them."""
    with reading(path):
        households = read_yaml(path)[which]
    keys = 'seen_objects', 'unseen_objects'  # one batch is quicker than a name at a time
    words(config.goal.embedder, config.compute.device)(
        [name for home in households for k in keys for name in home[k]]
    )
    return [_share_right(home, config) for home in households]


def _share_right(home: dict[str, Any], config: Config) -> float:
    """Each object lies on the floor, and goes where tidying would first try to put it."""
    things, places = zip(*home['unseen_placements'], strict=True)
    names = [*dict.fromkeys([FLOOR, *home['receptacles']]), *things]
    nodes = [Node(FIRST_ID + i, name, _BOX) for i, name in enumerate(names)]
    loose = nodes[-len(things) :]
    world = World({node.id: node for node in nodes}, {node.id: FIRST_ID for node in loose}, {})
    say = Household.load({'examples': home['seen_placements']})
    adviser = Adviser(SceneGraph(nodes), world, say, preferences(config))
    chosen = [
        next((one.holder.label for one in adviser.advice(node).choices), FLOOR) for node in loose
    ]
    return float(np.mean(np.equal(chosen, places)))


def housekeep(folder: Path, config: Config) -> dict[str, tuple[float, float]]:
    """Fitted without the test objects: the share whose first place most people call tidy, and
    the share of the places with a clear majority that are put on the right side of zero."""
    survey, splits = Housekeep.load(folder), folder / 'housekeep-splits.yaml'
    with reading(splits):
        test = np.isin(survey.objects, list(map(plain, read_yaml(splits)['objects']['test'])))
    vectors = words(config.goal.embedder, config.compute.device)(survey.objects)
    votes = survey.votes
    fitted = fit_votes(vectors[~test], votes[~test])
    guesses = {
        'ours': vectors[test] @ fitted['weights'] + fitted['bias'],
        'the same for every object': votes[~test].mean(axis=0),
    }
    tidy_, untidy = (
        (side[:, test].mean(axis=2).T > 0.5) for side in (survey.ranks > 0, survey.ranks < 0)
    )
    results = {}
    for name, guess in guesses.items():
        guess = np.broadcast_to(guess, tidy_.shape)
        first = tidy_[np.arange(len(guess)), guess.argmax(axis=1)][tidy_.any(axis=1)]
        results[name] = float(first.mean()), float(((guess > 0) == tidy_)[tidy_ | untidy].mean())
    return results


def agreement(folder: Path, config: Config) -> Iterator[str]:
    shares = tidybot(folder / 'tidybot.yml', config)
    halves = f'{np.mean(shares[::2]):.3f} on the even ones, {np.mean(shares[1::2]):.3f} on the odd'
    yield f"TidyBot's unseen objects, {len(shares)} households: {np.mean(shares):.3f}; {halves}"
    for name, (first, sides) in housekeep(folder, config).items():
        yield f"Housekeep's test objects, {name}: first place tidy {first:.2f}, sides {sides:.2f}"
