"""Where each thing should go: by rules, memory, examples, common sense, and then the crowd."""

from collections.abc import Iterator
from functools import cache, partial

from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.beliefs import Beliefs, family_of
from scene_graph_ros.planning.tidying.choices import Choice, distance, encloses, name_of
from scene_graph_ros.planning.tidying.doubts import Doubts
from scene_graph_ros.planning.tidying.folding import is_foldable, packed_size
from scene_graph_ros.planning.tidying.homes import Home, home_of
from scene_graph_ros.planning.tidying.household import Household
from scene_graph_ros.planning.tidying.orders import Orders
from scene_graph_ros.planning.tidying.preferences import Guess, Preferences, receptacle_of
from scene_graph_ros.planning.tidying.receptacles import Receptacles
from scene_graph_ros.planning.tidying.restoring import Restorer
from scene_graph_ros.planning.tidying.seating import Seating
from scene_graph_ros.planning.tidying.stacking import is_stackable

# A thing is moved when its place has a vote below one of these, and only to one that is voted
# tidy. The crowd would clear every table, so a top has the benefit of the doubt.
UNTIDY, UNTIDY_TOP = -0.22, -0.5
# The likeness at which an example decides: for a thing anywhere, and for one on the floor.
SURELY_ALIKE, RATHER_ALIKE = 0.3, 0.2
LONGEST, TALLEST = 0.8, 0.55  # anything larger is furnishing, not clutter
LONGEST_DRAPED = 1.0  # of clothes, which may hang over a chair
NEVER_CARRIED = ('fixture', 'creature', 'vehicle')
FURNISHINGS = ('furniture', 'equipment', 'curtain', 'carpet', 'plant pot')
PLUGGED_IN = ('cable', 'power strip', 'computer', 'appliance')
IN_USE = ('device', 'decoration')  # on any top
NOT_FOR_STORING = ('fixture', 'oven', 'stove', 'microwave', 'washing machine', 'chair', 'stool')


class Adviser:
    """For the things of one map. `notes` says which are out of place but stay, and why."""

    def __init__(
        self,
        graph: SceneGraph,
        world: World,
        household: Household,
        crowd: Preferences,
        restorer: Restorer | None = None,
    ) -> None:
        self._world, self._restorer, self.beliefs = world, restorer, Beliefs(graph)
        self._doubts = Doubts(world, self.beliefs)
        self.orders = Orders(graph, household)
        self.notes, nodes = self.orders.notes, list(world.nodes.values())
        self._places = Receptacles(graph, world, self.orders.references, self.beliefs)
        self._seating = Seating([n for n in nodes if n.is_a('wall') or self._places.is_trusted(n)])
        self._votes = cache(partial(crowd.votes, furniture=sorted({n.label for n in nodes})))
        self._guess = cache(partial(crowd.by_examples, examples=household.examples))
        self._all_spoken_for = all(
            any(self._places.is_called(node, place) for place in set(household.examples.values()))
            for node in nodes
            if node.kind.holds and node.is_a('furniture')
        )
        self.home_of = cache(partial(home_of, crowd=crowd))

    def is_ours(self, node: Node) -> bool:
        """Whether neither the household nor the remembered room has a say in its place."""
        told = node.id in self.orders.left or node.id in self.orders.rules
        if told or self._restorer is None:
            return not told
        # A small thing on a top may only seem new, because the remembered map missed it.
        holder = self._world.holder(node.id)
        dropped = holder is not None and _is_low(holder)
        return node.id in self._restorer.new and (dropped or node.points is None)

    def choices(self, node: Node) -> list[Choice]:
        """The best first. Empty if it is fine where it is, or is not ours to move."""
        holder = self._world.holder(node.id)
        if node.kind.structural or node.id in self.orders.left:
            return []
        if node.id in self.orders.rules:
            return self._told(node, holder, *self.orders.rules[node.id])
        if self._restorer and node.id in self._restorer.moved:
            found = self._restorer.choices(node)
            return found or self._stays(node, 'has moved, but what it was on is not in this map')
        if not self.is_ours(node):
            return []
        if node.is_a('chair') and holder and holder.is_a('floor'):
            return self._unless(self._doubt_of_family(node), node, self._seating.pushed_in(node))
        if not _is_portable(node, holder):
            return []
        if guess := self._by_examples(node, holder):
            found = self._told(node, holder, guess.example, guess.place)
            return self._unless(self._doubt_of_family(node), node, found)
        if holder is None or not _is_clutter(node, holder):
            return []
        if is_stackable(holder):  # it goes wherever its stack does
            return []
        home = self.home_of(node.label)
        return self._by_sense(node, holder, home) if home else self._by_crowd(node, holder)

    def _by_examples(self, node: Node, holder: Node | None) -> Guess | None:
        if (guess := self._guess(node.label)) is None or guess.likeness >= SURELY_ALIKE:
            return guess
        dropped = holder is not None and holder.is_a('floor') and not node.is_a('furniture')
        # If the examples give every place in the room a use, common sense has none to offer.
        return (
            guess if dropped and (guess.likeness >= RATHER_ALIKE or self._all_spoken_for) else None
        )

    def _voted_tidy(self, node: Node) -> Iterator[Choice]:
        votes = self._votes(node.label)
        usable = [
            (vote, one)
            for label, alike in self._places.by_label.items()
            if (vote := votes.get(receptacle_of(label), 0)) > 0
            if not any(map(alike.nodes[0].is_a, NOT_FOR_STORING))
            for one in self._places.near(node, label)
        ]
        usable.sort(key=lambda p: (p[1].room != node.room, -round(p[0], 1), distance(p[1], node)))
        for vote, one in usable:
            yield Choice(one, f'the {one.label} is voted {vote:+.0%}')

    def _by_sense(self, node: Node, holder: Node, home: Home) -> list[Choice]:
        # The map gives no reason to think that an unnamed thing is a bad place.
        if home.suits(holder.kind) or holder.kind.name in (UNNAMED, 'furniture'):
            return []
        low, tolerated = _is_low(holder) or 'floor' in home.otherwise, home.tolerates(holder.kind)
        places = self._places.of_classes(node, home.to + home.otherwise * (low and not tolerated))
        if not places and tolerated:
            return []

        def goes_too(kind: Kind) -> bool:
            other = self.home_of(kind.name)
            if other is None or other is home:
                return other is home
            welcome = all(other.tolerates(place.kind) for place in places[:1])
            return welcome and not other.tolerates(holder.kind)

        doubt = self._doubts.of_name(node, goes_too, home.sure)
        if doubt := doubt or self._doubts.of_place(node, holder, home.suits):
            return self._stays(node, f'may be out of place, but {doubt}')
        if not places:
            wanted = ' or '.join((home.to or home.otherwise)[:2])
            return self._stays(node, f'is out of place, but the map has no {wanted}')
        why = f'the {holder.label} is no place for {home.name}'
        return [_stored(node, one, f'{why}, and the {one.label} is') for one in places]

    def _by_crowd(self, node: Node, holder: Node) -> list[Choice]:
        votes, tolerance = self._votes(node.label), _tolerance(node, holder)
        if node.kind.broad or (now := votes.get(receptacle_of(holder.label), 0)) > tolerance:
            return []
        doubt = self._doubt_of_family(node) or self._doubts.of_place(
            node, holder, lambda kind: votes.get(receptacle_of(kind.name), -1) > 0
        )
        if doubt:
            return self._stays(node, f'may be out of place, but {doubt}')
        why = f'its place on the {holder.label} is voted {now:+.0%}'
        found = [one._replace(reason=f'{why}; {one.reason}') for one in self._voted_tidy(node)]
        if not found:
            return self._stays(node, 'is out of place, but this room has nowhere for it')
        return [] if found[0].holder is holder else found

    def _doubt_of_family(self, node: Node) -> str:
        family = family_of(node.kind)
        return self._doubts.of_name(node, lambda kind: kind.is_a(family))

    def _unless(self, doubt: str, node: Node, found: list[Choice]) -> list[Choice]:
        return self._stays(node, f'may be out of place, but {doubt}') if doubt and found else found

    def _told(self, node: Node, holder: Node | None, thing: str, place: str) -> list[Choice]:
        if holder and self._places.is_called(holder, place):
            return []
        reason = f'the household keeps {thing} there'
        found = [_stored(node, one, reason) for one in self._places.called(node, place)]
        return found or self._stays(node, f'belongs with {place!r}, which is not in this room')

    def _stays(self, node: Node, why: str) -> list[Choice]:
        self.notes.append(f'{name_of(node)} {why}')
        return []


def _stored(node: Node, holder: Node, reason: str) -> Choice:
    """Clothes are folded to go into something."""
    if is_foldable(node) and encloses(holder):
        return Choice(holder, reason, size=packed_size(node))
    return Choice(holder, reason)


def _is_portable(node: Node, holder: Node | None) -> bool:
    hung = holder is not None and holder.label in ('wall', 'ceiling')
    if node.kind.name == UNNAMED or hung or any(map(node.is_a, NEVER_CARRIED)):
        return False
    if is_foldable(node):
        return max(node.solid.size) <= LONGEST_DRAPED
    return max(node.solid.size) <= LONGEST and node.solid.size[2] <= TALLEST


def _is_clutter(node: Node, holder: Node) -> bool:
    grounded = holder.is_a('floor') and node.kind.on[0] == 'floor'
    return not grounded and not any(map(node.is_a, FURNISHINGS + PLUGGED_IN))


def _is_low(holder: Node) -> bool:
    return holder.is_a('floor') or holder.is_a('carpet') or holder.kind.holds == 'seat'


def _tolerance(node: Node, holder: Node) -> float:
    if _is_low(holder):
        return UNTIDY
    return -1 if any(map(node.is_a, IN_USE)) else UNTIDY_TOP
