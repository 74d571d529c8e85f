"""Where things go if the household has not said: by `homes.yaml`, and else by the crowd."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import UNNAMED, Kind
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.beliefs import is_guessed
from scene_graph_ros.planning.tidying.belonging.homes import Home, home_of
from scene_graph_ros.planning.tidying.belonging.preferences import Preferences, receptacle_of
from scene_graph_ros.planning.tidying.choices import Advice, Choice, distance
from scene_graph_ros.planning.tidying.doubts import Doubts
from scene_graph_ros.planning.tidying.folding import folded_in_place, is_foldable, put_away
from scene_graph_ros.planning.tidying.receptacles import Receptacles
from scene_graph_ros.planning.tidying.stacking import is_stackable

# A thing is moved when its place has a vote below one of these, and only to one that is voted
# tidy. The crowd would clear every table, so a top has the benefit of the doubt.
UNTIDY, UNTIDY_TOP = -0.22, -0.5
NOT_BEDDING = 0.85  # the sureness at which a heap is taken off a bed
FURNISHINGS = ('furniture', 'equipment', 'curtain', 'carpet', 'plant pot')
PLUGGED_IN = ('cable', 'power strip', 'computer', 'appliance')
IN_USE = ('device', 'decoration')  # on any top
NOT_FOR_STORING = ('fixture', 'oven', 'stove', 'microwave', 'washing machine', 'chair', 'stool')


class CommonSense:
    """Advises on the objects of one map that the household has said nothing about."""

    def __init__(
        self, world: World, places: Receptacles, doubts: Doubts, crowd: Preferences
    ) -> None:
        self._world, self._places, self._doubts = world, places, doubts
        labels = sorted({node.label for node in world.nodes.values()})
        self._votes = cache(partial(crowd.votes, furniture=labels))
        self.home_of = cache(partial(home_of, crowd=crowd))

    def advice(self, node: Node, holder: Node) -> Advice:
        grounded = holder.is_a('floor') and node.kind.on[0] == 'floor'
        if grounded or any(map(node.is_a, FURNISHINGS + PLUGGED_IN)):
            return Advice()
        # What lies on a stack goes with it. Of an unnamed holder, nothing says that it is wrong.
        if is_stackable(holder) or holder.kind.name in (UNNAMED, 'furniture'):
            return Advice()
        home = self.home_of(node.label)
        return self._by_home(node, holder, home) if home else self._by_crowd(node, holder)

    def _by_home(self, node: Node, holder: Node, home: Home) -> Advice:
        # A pillow may lie on another pillow on the bed.
        under = (self._world.nodes[i] for i in self._world.below(holder.id))
        if home.suits(holder.kind) or any(home.suits(n.kind) and not is_ground(n) for n in under):
            return Advice()
        low, tolerated = is_low(holder) or 'floor' in home.otherwise, home.tolerates(holder.kind)
        places = self._places.of_classes(node, home.to + home.otherwise * (low and not tolerated))
        if not places and (tolerated or not home.to + home.otherwise):
            return Advice()

        def goes_too(kind: Kind) -> bool:
            other = self.home_of(kind.name)
            if other is None or kind.among(FURNISHINGS):
                return False
            if other is home:
                return True
            welcome = all(other.tolerates(place.kind) for place in places[:1])
            return welcome and not other.tolerates(holder.kind)

        heap = holder.is_a('bed') and is_foldable(node.kind)
        if heap and self._doubts.of_name(node, goes_too, NOT_BEDDING):
            return self._as_bedding(node, holder)
        doubt = self._doubts.of_name(node, goes_too, home.sure)
        if doubt := doubt or self._doubts.of_place(node, holder, home.suits):
            return Advice.doubtful(doubt)
        wanted = ' or '.join((home.to or home.otherwise)[:2])
        why = f'the {holder.label} is no place for {home.name}'
        choices = [put_away(node, one, f'{why}, and the {one.label} is') for one in places]
        choices = [_aside(node, holder, one) if is_ground(one.holder) else one for one in choices]
        return Advice.of(choices, f'is out of place, but the map has no {wanted}')

    def _as_bedding(self, node: Node, bed: Node) -> Advice:
        """Fold it where it lies: a crumpled blanket looks like clothes, and this suits either."""
        if doubt := self._doubts.of_name(node, is_foldable):
            return Advice.doubtful(doubt)
        return Advice(folded_in_place(node, bed, 'it may be bedding, so it is folded on the bed'))

    def _by_crowd(self, node: Node, holder: Node) -> Advice:
        # On real maps, a printer that seems to be on a chair is nearly always behind it.
        if node.kind.broad or (is_guessed(node) and not is_ground(holder)):
            return Advice()
        votes = self._votes(node.label)
        if (now := votes.get(receptacle_of(holder.label), 0)) > _tolerance(node, holder):
            return Advice()
        doubt = self._doubts.of_family(node) or self._doubts.of_place(
            node, holder, lambda kind: votes.get(receptacle_of(kind.name), -1) > 0
        )
        if doubt:
            return Advice.doubtful(doubt)
        why = f'by the vote of a crowd, it does not belong on the {holder.label} ({now:+.0%})'
        choices = [
            Choice(one, f'{why}, and does belong at the {one.label} ({vote:+.0%})')
            for vote, one in sorted(
                self._voted_tidy(node),
                key=lambda p: (p[1].room != node.room, -round(p[0], 1), distance(p[1], node)),
            )
        ]
        return Advice.of(choices, 'is out of place, but this room has nowhere for it')

    def _voted_tidy(self, node: Node) -> Iterator[tuple[float, Node]]:
        for label, alike in self._places.by_label.items():
            vote = self._votes(node.label).get(receptacle_of(label), 0)
            if vote > 0 and not any(map(alike.nodes[0].is_a, NOT_FOR_STORING)):
                yield from ((vote, one) for one in self._places.near(node, label))


def is_ground(holder: Node) -> bool:
    return holder.is_a('floor') or holder.is_a('carpet')


def is_low(holder: Node) -> bool:
    """A floor, a seat or a bed: where things are dropped, and not put."""
    return is_ground(holder) or holder.kind.holds == 'seat'


def _aside(node: Node, holder: Node, choice: Choice) -> Choice:
    """Aim a choice at the floor beside the nearer end of the holder, where nobody walks."""
    box, own = holder.solid, holder.solid.local(np.array(node.solid.center))
    axis, spot = int(box.size[1] > box.size[0]), np.zeros(3)
    spot[axis] = math.copysign(box.size[axis] + min(node.solid.size[:2]), own[axis]) / 2
    x, y, _ = box.placed(spot).tolist()
    across = (axis == 1) == (node.solid.size[1] > node.solid.size[0])
    z = choice.holder.solid.top + node.solid.size[2] / 2
    return choice._replace(at=(x, y, z, box.yaw + across * math.pi / 2))


def _tolerance(node: Node, holder: Node) -> float:
    if is_low(holder):
        return UNTIDY
    return -1 if any(map(node.is_a, IN_USE)) else UNTIDY_TOP
