"""Choosing between the places that are valid."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Angles, BoxRows, Scores
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, SceneGraph
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.planning.synthesis.priors import priors

if TYPE_CHECKING:
    from scene_graph_ros.planning.solver.proposals import Proposer

MODES = 4.0  # log odds for a place in one of the arrangement modes, as a chair at its table is
FACING = 2.0  # and for a seat that looks straight at its table
RANKED = 200  # of the valid places, the nearest so many are judged
SHARPNESS = 3.0  # times the log odds, so that a place is likely and not just possible
EFFORT = 1.0  # log odds that a metre from its landmarks costs
TURNING = 0.5  # and a radian of turning, where a relation may be a reason for it
SAME_TURN = 0.1  # radians
# The log odds of each box for a node, given the edges that it is to have.
Judge = Callable[[SceneGraph, Sequence[Edge], int, BoxRows], Scores]


def network_of(config: Config) -> 'Proposer | None':
    """Graph-to-3D, if `goal.network` is on. Otherwise torch is not loaded."""
    if not config.goal.network:
        return None
    from scene_graph_ros.planning.solver.proposals import proposer

    return proposer(config)


def facing(rows: BoxRows, other: Box) -> Scores:
    """The cosine of the angle between where each box looks and where the other is."""
    x, y = (other.center[:2] - rows[:, :2]).T
    return np.asarray(np.cos(rows[:, 6] - np.arctan2(y, x)))


def judge_of(config: Config) -> Judge:
    """It scores places by the arrangement modes, and by Graph-to-3D's critic if that is on."""

    def judge(scene: SceneGraph, edges: Sequence[Edge], node_id: int, rows: BoxRows) -> Scores:
        network, node = network_of(config), scene.node(node_id)
        odds = network.scores(scene, edges, node_id, rows) if network else np.zeros(len(rows))
        for other in (scene.node(edge.object) for edge in edges):
            if pairing := priors(config.goal.weights).pairing(node.label, other.label):
                odds = odds + MODES * pairing.salience * pairing.closeness(rows, other.solid)
            if node.is_a('seat') and other.is_a('table'):
                odds = odds + FACING * facing(rows, other.solid)
        return odds

    return judge


def nearest(rows: BoxRows, aim: Aim) -> BoxRows:
    """The box that is nearest to the aim, of those with its heading if there are any."""
    misses = np.linalg.norm(rows[:, :3] - aim[:3], axis=1)
    return rows[np.lexsort((misses, _turns(rows, aim[3]) > SAME_TURN))[0]]


def likeliest(
    rows: BoxRows,
    scene: SceneGraph,
    near: Sequence[Box],
    yaw: float | None,
    judge: Judge | None,
    rng: np.random.Generator,
) -> BoxRows:
    """A box for the scene's first node that is by the `near` ones, and as real rooms have it.

    It is turned from `yaw` no more than it must be, unless it is a seat with something to face.
    """
    node, costs = scene.nodes[0], np.zeros(len(rows))
    turns = np.zeros(len(rows)) if yaw is None else _turns(rows, yaw)
    ranks = turns // SAME_TURN * (len(scene.edges) == 1 or not node.is_a('seat'))
    if near:
        costs = np.linalg.norm(rows[:, :2] - np.mean([b.center[:2] for b in near], axis=0), axis=1)
    best = np.lexsort((costs * rng.uniform(1, 1.5, len(rows)), ranks))[:RANKED]
    if judge and len(rows) > 1:
        odds = judge(scene, scene.edges, node.id, rows[best])
        odds = SHARPNESS * (odds - EFFORT * costs[best] - TURNING * turns[best])
        best = best[np.lexsort((-odds - rng.gumbel(size=len(best)), ranks[best]))]
    return rows[best[0]]


def _turns(rows: BoxRows, yaw: float) -> Angles:
    """Radians from a heading, either way."""
    return np.asarray(abs(np.angle(np.exp(1j * (rows[:, 6] - yaw)))))
