"""Where each thing should go: by rules, the remembered room, examples, and then common sense."""

from functools import cache, partial

from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.beliefs import Beliefs
from scene_graph_ros.planning.tidying.belonging.household import Household
from scene_graph_ros.planning.tidying.belonging.orders import Orders
from scene_graph_ros.planning.tidying.belonging.preferences import Guess, Preferences
from scene_graph_ros.planning.tidying.belonging.sense import CommonSense, is_ground, is_low
from scene_graph_ros.planning.tidying.choices import Advice
from scene_graph_ros.planning.tidying.doubts import Doubts
from scene_graph_ros.planning.tidying.folding import is_foldable, put_away
from scene_graph_ros.planning.tidying.receptacles import Receptacles
from scene_graph_ros.planning.tidying.restoring.comparison import Restorer
from scene_graph_ros.planning.tidying.seating import Seating

# The likeness at which an example decides: for a thing anywhere, and for one on the floor.
SURELY_ALIKE, RATHER_ALIKE = 0.3, 0.2
LONGEST, TALLEST = 0.8, 0.55  # metres; anything larger is furnishing, not clutter
LONGEST_DRAPED = 1.0  # of clothes, which may hang over a chair
NEVER_CARRIED = ('fixture', 'creature', 'vehicle')


class Adviser:
    """Decides where each object of one map should go."""

    def __init__(
        self,
        graph: SceneGraph,
        world: World,
        household: Household,
        crowd: Preferences,
        restorer: Restorer | None = None,
    ) -> None:
        self._world, self._restorer, nodes = world, restorer, world.nodes.values()
        self.orders, self.beliefs = Orders(graph, household), Beliefs(graph)
        self._doubts = Doubts(world, self.beliefs)
        self._places = places = Receptacles(graph, world, self.orders.references, self.beliefs)
        self.sense = CommonSense(world, places, self._doubts, crowd)
        self._seating = Seating([n for n in nodes if n.is_a('wall') or places.is_trusted(n)])
        self._guess = cache(partial(crowd.by_examples, examples=household.examples))
        # If the examples give every place in the room a use, common sense has none to offer.
        self._all_spoken_for = all(
            any(places.is_called(node, place) for place in set(household.examples.values()))
            for node in nodes
            if node.kind.holds and node.is_a('furniture')
        )

    def is_ours(self, node: Node) -> bool:
        """Whether neither the household nor the remembered room has a say in its place."""
        told = node.id in self.orders.left or node.id in self.orders.rules
        if told or self._restorer is None:
            return not told
        # A small thing on a top may only seem new, because the remembered map missed it.
        holder = self._world.holder(node.id)
        dropped = holder is not None and is_low(holder)
        return (dropped or node.points is None) and self._restorer.is_surely_new(node)

    def advice(self, node: Node) -> Advice:
        holder = self._world.holder(node.id)
        if node.kind.structural or node.id in self.orders.left:
            return Advice()
        if node.id in self.orders.rules:
            return self._told(node, holder, *self.orders.rules[node.id])
        if self._restorer and node.id in self._restorer.moved:
            why = 'has moved, but what it was on is not in this map'
            return Advice.of(self._restorer.choices(node), why)
        if not self.is_ours(node):
            new = self._restorer and node.id in self._restorer.new and not node.kind.broad
            return Advice(
                why_left='is not in the remembered map, which may have missed it' if new else ''
            )
        if node.is_a('chair') and holder and is_ground(holder):
            return self._if_sure(node, Advice(self._seating.pushed_in(node)))
        if not _is_portable(node, holder):
            return Advice()
        if node.kind.name == UNNAMED:
            dropped = holder is not None and is_low(holder) and node.points is not None
            return Advice(unnamed=dropped)
        if guess := self._by_examples(node, holder):
            return self._if_sure(node, self._told(node, holder, guess.example, guess.place))
        return self.sense.advice(node, holder) if holder else Advice()

    def _by_examples(self, node: Node, holder: Node | None) -> Guess | None:
        if (guess := self._guess(node.label)) is None or guess.likeness >= SURELY_ALIKE:
            return guess
        dropped = holder is not None and is_ground(holder) and not node.is_a('furniture')
        alike = guess.likeness >= RATHER_ALIKE or self._all_spoken_for
        return guess if dropped and alike else None

    def _if_sure(self, node: Node, advice: Advice) -> Advice:
        doubt = self._doubts.of_family(node) if advice.choices else ''
        return Advice.doubtful(doubt) if doubt else advice

    def _told(self, node: Node, holder: Node | None, thing: str, place: str) -> Advice:
        if holder and self._places.is_called(holder, place):
            return Advice()
        reason = f'the household keeps {thing} there'
        choices = [put_away(node, one, reason) for one in self._places.called(node, place)]
        return Advice.of(choices, f'belongs with {place!r}, which is not in this room')


def _is_portable(node: Node, holder: Node | None) -> bool:
    hung = holder is not None and holder.label in ('wall', 'ceiling')
    if hung or any(map(node.is_a, NEVER_CARRIED)):
        return False
    if is_foldable(node.kind):
        return max(node.solid.size) <= LONGEST_DRAPED
    return max(node.solid.size) <= LONGEST and node.solid.size[2] <= TALLEST
