"""Choosing between the places that are valid."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Angles, BoxRows, Scores
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.planning.solver.bounds import Bounds
from scene_graph_ros.planning.solver.roominess import AHEAD, openness, roominess
from scene_graph_ros.planning.solver.spots import Spots
from scene_graph_ros.planning.solver.surfaces import is_soft
from scene_graph_ros.planning.solver.world import World, is_underfoot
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
ROOMY = 8.0  # log odds for a place with free surface all round it
OPEN = 2.0  # and for a new thing that faces the open room
RAISED = 25.0  # log odds that a metre above a bed's or a seat's lowest place costs, as on a pillow
# The log odds of each box for a node, given the edges that it is to have.
Judge = Callable[[SceneGraph, Sequence[Edge], int, BoxRows], Scores]
Preference = Callable[[BoxRows], Scores]  # the log odds of each box, whatever its edges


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


def judge_of(config: Config, prefer: Preference | None = None) -> Judge:
    """It scores places by the arrangement modes, and by Graph-to-3D's critic if that is on."""

    def judge(scene: SceneGraph, edges: Sequence[Edge], node_id: int, rows: BoxRows) -> Scores:
        network, node = network_of(config), scene.node(node_id)
        odds = network.scores(scene, edges, node_id, rows) if network else np.zeros(len(rows))
        for other in (scene.node(edge.object) for edge in edges):
            if pairing := priors(config.goal.weights).pairing(node.label, other.label):
                odds = odds + MODES * pairing.salience * pairing.closeness(rows, other.solid)
            if node.is_a('seat') and other.is_a('table'):
                odds = odds + FACING * facing(rows, other.solid)
        return odds + prefer(rows) if prefer else odds

    return judge


def preference_for(node: Node, holder: Node, surface: Spots, world: World, new: bool) -> Preference:
    """For roomy places on a surface. A `new` thing should also face the room."""

    def prefer(rows: BoxRows) -> Scores:
        others = [n for n in world.nodes.values() if not (n.is_a('floor') or is_underfoot(n))]
        span = Box.around(rows[:, :3], 0)
        ids = Bounds({n.id: n.solid for n in others}).near(span, max(node.solid.size) + AHEAD[-1])
        near, under = [world.nodes[i] for i in ids], {holder.id, *world.below(holder.id)}
        odds = ROOMY * roominess(rows, surface, (n.solid for n in near if n.id not in under))
        if is_soft(holder):
            odds -= RAISED * rows[:, 2]
        if new:
            walls = [n.solid for n in near if n.is_a('wall')]
            odds += OPEN * openness(rows, walls, [n.solid for n in near if not n.kind.structural])
        return odds

    return prefer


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
    prefer: Preference | None,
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
    best = np.lexsort(((costs + 1e-9) * rng.uniform(1, 1.5, len(rows)), ranks))[:RANKED]
    if judge and len(rows) > 1:
        odds = judge(scene, scene.edges, node.id, rows[best]) + (
            prefer(rows[best]) if prefer else 0
        )
        odds = SHARPNESS * (odds - EFFORT * costs[best] - TURNING * turns[best])
        best = best[np.lexsort((-odds - rng.gumbel(size=len(best)), ranks[best]))]
    return rows[best[0]]


def _turns(rows: BoxRows, yaw: float) -> Angles:
    """Radians from a heading, either way."""
    return np.asarray(abs(np.angle(np.exp(1j * (rows[:, 6] - yaw)))))
