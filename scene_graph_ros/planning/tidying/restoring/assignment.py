"""Choosing among the possible matches of two maps' things, so that each thing is in one."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scene_graph_ros.planning.tidying.choices import distance
from scene_graph_ros.planning.tidying.restoring.candidates import Candidate
from scene_graph_ros.planning.tidying.restoring.likeness import Overlay

# These settle which match is taken first: a whole before its pieces, then the nearest place.
PER_LOG_VOLUME, PER_METRE = 0.3, 0.03


class Correspondence(NamedTuple):
    new: Candidate
    old: Candidate
    overlay: Overlay
    cost: float

    @property
    def with_travel(self) -> float:
        return self.cost + PER_METRE * min(distance(self.new.node, self.old.node), 10)


def assigned(matches: Iterable[Correspondence]) -> list[Correspondence]:
    """Pair new things with old ones, one to one.

    The best matches first decide which candidates count as things. Those are then paired at the
    least total cost, since a greedy choice for one look-alike may leave a poor match for the next.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and only restoring needs it

    ranked = sorted(matches, key=_rank)
    kept = _exclusive(ranked)
    rows = {id(match.new): i for i, match in enumerate(kept)}
    columns = {id(match.old): i for i, match in enumerate(kept)}
    costs, table = np.full((len(kept), len(kept)), np.inf), {}
    for match in ranked:
        if id(match.new) in rows and id(match.old) in columns:
            cell = rows[id(match.new)], columns[id(match.old)]
            costs[cell], table[cell] = match.with_travel, match
    return [table[cell] for cell in zip(*linear_sum_assignment(costs), strict=True)]


def _rank(match: Correspondence) -> float:
    volume = min(match.new.node.solid.volume, match.old.node.solid.volume)
    return match.with_travel - PER_LOG_VOLUME * math.log(volume + 1e-6)


def _exclusive(ranked: list[Correspondence]) -> list[Correspondence]:
    """Keep matches, best first, that use no points of a match that is already kept."""
    kept: list[Correspondence] = []
    for match in ranked:
        if not any(match.new.shares(one.new) or match.old.overlaps(one.old) for one in kept):
            kept.append(match)
    return kept
