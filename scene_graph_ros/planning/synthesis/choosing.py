"""Which objects a room gets: MCMC over the factor graph of instance counts (section 6.1)."""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from scene_graph_ros.geometry.arrays import Counts, Weights
from scene_graph_ros.graph.vocabulary import STRUCTURE
from scene_graph_ros.planning.synthesis.priors import FurnishingPriors, RoomType

STEPS = 500
MISCOUNT = 2.5  # log odds for each object too many or too few
UNSUPPORTED = 8.0
# Artists fill a room with small things, but whoever asks for ten objects wants furniture first.
BULK = 1.3
TOGETHER = 1.5  # times a factor's share of the rooms, added to its weight
# The factors count the same evidence several times, so at 1 most rooms get the same dozen classes.
TEMPERATURE = 1.5


class Chooser:
    """Samples the contents of a room. A state has the number of objects of each class."""

    def __init__(self, room: RoomType, priors: FurnishingPriors) -> None:
        self.labels, things = list(room.things), list(room.things.values())
        self._most = np.array([len(thing.counts) for thing in things])
        self._singles = np.full((len(things), self._most.max() + 1), -np.inf)
        for row, thing in zip(self._singles, things, strict=True):
            exactly = -np.diff([1, *thing.counts, 0]) + 0.03
            bulk = BULK * math.log(np.median(np.max(thing.sizes, axis=1)) / 0.5)
            row[: len(exactly)] = np.log(exactly) + bulk * np.arange(len(exactly)) ** 0.5
        self._needs = np.array(
            [self._counted(Counter(f.members)) for f in room.factors], int
        ).reshape(-1, len(things))
        # A group of four holds several pairs that are factors too, so each counts for less.
        self._weights = np.array(
            [(f.weight / 2 + TOGETHER * f.share) / (len(f.members) - 1) ** 3 for f in room.factors]
        )
        self._weights *= [0.3 if f.relation == 'support' else 1 for f in room.factors]
        self._holders = np.array([self._counted(thing.holders) for thing in things])
        self._grounded = np.array([sum(t.holders.get(s, 0) for s in STRUCTURE) for t in things])
        self._anchors = np.array([np.isin(self.labels, priors.anchors(k)) for k in self.labels])
        self._free, self._classes = ~self._anchors.any(axis=1), np.arange(len(things))

    def _counted(self, counts: Mapping[str, float]) -> Weights:
        return np.array([counts.get(label, 0) for label in self.labels])

    def _score(self, state: Counts, total: int) -> float:
        """The log of the factor graph's joint probability, but for a constant."""
        present = state > 0
        held = (self._grounded + self._holders @ present) * (self._free | self._anchors @ present)
        liking = self._singles[self._classes, state].sum()
        liking += self._weights @ (state >= self._needs).all(axis=1)
        return float(
            liking / TEMPERATURE
            + np.log(held + math.exp(-UNSUPPORTED)) @ state
            - MISCOUNT * abs(state.sum() - total)
        )

    def choose(
        self, count: int, present: Mapping[str, int], full: set[str], rng: np.random.Generator
    ) -> list[str]:
        """The labels of up to `count` more objects, none of a class that is in `full`."""
        least = np.minimum(self._counted(present), self._most).astype(int)
        most = np.where(np.isin(self.labels, list(full)), least, self._most)
        total, state = int(min(least.sum() + count, most.sum())), least
        singles = np.eye(len(state), dtype=int)
        groups, steps = np.vstack([self._needs, singles]), STEPS + 20 * count
        score, found, size = self._score(state, total), least, int(least.sum())
        picks, chances = rng.integers(len(groups), size=(steps, 2)), rng.random((steps, 3)).tolist()
        for (on, off), (chance, which, luck) in zip(groups[picks], chances, strict=True):
            chance, trial = chance + 0.2 * ((size > total) - (size < total)), state
            if chance > 0.3 and size:  # disable a factor, enable one, or do both
                if (state < off).any():
                    present = state.nonzero()[0]
                    off = singles[present[int(which * len(present))]]
                trial = trial - off
            if chance < 0.7:
                trial = np.maximum(trial, on) if on.sum() > 1 else trial + on
            trial = np.minimum(np.maximum(trial, least), most)
            if (fresh := self._score(trial, total)) - score > math.log(1 - luck):
                state, score, size = trial, fresh, int(trial.sum())
                found = state if found.sum() <= size <= total else found
        return [
            label for label, n in zip(self.labels, found - least, strict=True) for _ in range(n)
        ]
