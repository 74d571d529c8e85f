"""How likely each valid place is in a real room."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, SceneGraph
from scene_graph_ros.planning.synthesis.priors import priors

if TYPE_CHECKING:
    from scene_graph_ros.planning.solver.proposals import Proposer

MODES = 4.0  # log odds for a place in one of the arrangement modes, as a chair at its table is
FACING = 2.0  # and for a seat that looks straight at its table
# The log odds of each box for a node, given the edges that it is to have.
Judge = Callable[[SceneGraph, Sequence[Edge], int, Array], Array]


def network_of(config: Config) -> 'Proposer | None':
    """Graph-to-3D, if `goal.network` is on. Otherwise torch is not loaded."""
    if not config.goal.network:
        return None
    from scene_graph_ros.planning.solver.proposals import proposer

    return proposer(config)


def facing(rows: Array, other: Box) -> Array:
    """The cosine of the angle between where each box looks and where the other is."""
    x, y = (other.center[:2] - rows[:, :2]).T
    return np.asarray(np.cos(rows[:, 6] - np.arctan2(y, x)))


def judge_of(config: Config) -> Judge:
    """It scores places by the arrangement modes, and by Graph-to-3D's critic if that is on."""

    def judge(scene: SceneGraph, edges: Sequence[Edge], node_id: int, rows: Array) -> Array:
        network, node = network_of(config), scene.node(node_id)
        odds = network.scores(scene, edges, node_id, rows) if network else np.zeros(len(rows))
        for other in (scene.node(edge.object) for edge in edges):
            if pairing := priors(config.goal.weights).pairing(node.label, other.label):
                odds = odds + MODES * pairing.salience * pairing.closeness(rows, other.solid)
            if node.is_a('seat') and other.is_a('table'):
                odds = odds + FACING * facing(rows, other.solid)
        return odds

    return judge
