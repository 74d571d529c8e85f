"""`furnish`: adding objects to a room, a group at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible, InputError
from scene_graph_ros.geometry.box import Box, Vector
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.graph.relations import relate
from scene_graph_ros.graph.vocabulary import STRUCTURE, kind_of, plain
from scene_graph_ros.limits import MAX_EDITS, check_limit
from scene_graph_ros.planning.goal import Goal, Step
from scene_graph_ros.planning.ids import unused_ids
from scene_graph_ros.planning.meshes import with_shape
from scene_graph_ros.planning.moves import Move
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.synthesis.choosing import Chooser
from scene_graph_ros.planning.synthesis.floorplan import PlanPoint, empty_room, mapped_room
from scene_graph_ros.planning.synthesis.placing import Placer
from scene_graph_ros.planning.synthesis.priors import FurnishingPriors, priors

HOLDERS_TRIED = 8
RIM = 0.02  # of a sink, above its counter
REACH = 1.4  # nothing is put on a higher top


def furnish(
    room_type: str,
    size: PlanPoint | None = None,
    count: int = 10,
    seed: int = 0,
    *,
    outline: Sequence[PlanPoint] | None = None,
    doors: Sequence[PlanPoint] = (),
    room: SceneGraph | None = None,
    within: int | str = '',
    config: Config | None = None,
) -> SceneGraph:
    """A room with `count` more objects: an empty one of this `size` or `outline`, or a `room`.

    Of a graph's several rooms, `within` names one. The default is the largest of this type, or
    else the largest. Raises `Infeasible`, and says how many fit, if there is no room for them all.
    """
    room = room_of(size, outline, doors, room)
    return furnished(room_type, room, count, seed, config, within=within).graph


def room_of(
    size: PlanPoint | None,
    outline: Sequence[PlanPoint] | None,
    doors: Sequence[PlanPoint],
    room: SceneGraph | None,
) -> SceneGraph:
    if sum(one is not None for one in (size, outline, room)) != 1 or (room and doors):
        raise InputError('give a size or an outline, with any doors; or else a room')
    if size is not None:
        if len(size) != 2 or not min(size) > 0:
            raise InputError(f'a size is a length and a width in metres, not {size}')
        outline = (0, 0), (size[0], 0), size, (0, size[1])
    return room if room is not None else empty_room(outline if outline is not None else (), doors)


def furnished(
    room_type: str,
    room: SceneGraph,
    count: int,
    seed: int,
    config: Config | None = None,
    knowledge: FurnishingPriors | None = None,
    within: int | str = '',
) -> Goal:
    """`furnish`, as a goal. Each step adds a group of objects, whose nodes note its `step`."""
    config = config or Config()
    check_limit(count, MAX_EDITS, 'objects to add')
    if count < 0 or not any(node.box and node.is_a('floor') for node in room.nodes):
        raise InputError('furnishing takes a count of 0 or more, and a room that has a floor')
    knowledge, best = knowledge or priors(config.goal.weights), None
    part = room
    if room.rooms or within != '':
        rooms = room.rooms if within == '' else [room.room(within)]
        part = mapped_room(
            room, max(rooms, key=lambda r: (r.label == plain(room_type), r.polygon.area))
        )
    for attempt in range(3):  # a first large piece may have spoilt the room for the rest
        work = _Work(
            room_type, room, part, knowledge, config, np.random.default_rng([seed, attempt])
        )
        if work.fill(count):
            return work.goal()
        best = max(best or 0, len(work.moves))
    lack = (
        f'only {best} of the {count} objects fit'
        if best
        else f'not even a {work.kind.defining} fits'
    )
    raise Infeasible(f'{lack} in this {room_type}; ask for fewer, or give a larger room')


class _Work:
    def __init__(
        self,
        room_type: str,
        room: SceneGraph,
        part: SceneGraph,
        knowledge: FurnishingPriors,
        config: Config,
        rng: np.random.Generator,
    ) -> None:
        self.kind = knowledge.room(room_type)
        self._room = room
        self._config = config
        self._rng = rng
        self._world, self._chooser = World.of(part), Chooser(self.kind, knowledge)
        self._within = part.rooms[0].id if part.rooms else None
        self._anchors = knowledge.anchors
        self._twinned = {f.members[0] for f in self.kind.factors if f.relation == 'symmetry'}
        self._placer = Placer(self._world, part, knowledge, bool(self._twinned), rng)
        self.moves, self._groups = list[Move](), list[list[Node]]()

    def _present(self) -> Counter[str]:
        """Count the room's objects, each under the narrowest class that this room type has."""
        kinds = (node.kind for node in self._world.nodes.values())
        return Counter(next(iter(kind.among(self.kind.things)), '') for kind in kinds)

    def fill(self, count: int) -> bool:
        """Add `count` objects, and return whether they fit.

        One that does not fit is replaced by another class, unless it defines the room, as a bed
        does.
        """
        defining, full = self.kind.defining, set[str]()
        if count and not self._present()[defining]:
            self._groups.append([])
            if not self._add(defining):
                return False
        while (missing := count - len(self.moves)) > 0:
            if not (waiting := self._chooser.choose(missing, self._present(), full, self._rng)):
                return False
            waiting.sort(key=self._precedence)
            while waiting:
                self._groups.append([])
                for label in self._group(waiting):
                    if not self._add(label):
                        full.add(label)
        return True

    def _precedence(self, label: str) -> tuple[bool, bool, float]:
        """A sort key: objects on the floor come first, and of those the large and well-related."""
        thing = self.kind.things[label]
        relations = sum(label in factor.members for factor in self.kind.factors)
        area = np.median(np.prod(np.array(thing.sizes)[:, :2], axis=1))
        return (
            thing.holders.get('floor', 0) < 0.5,
            bool(self._anchors(label)),
            float(-area * np.log(3 + relations)),
        )

    def _group(self, waiting: list[str]) -> list[str]:
        """Pop the first label, with its duplicates and the furniture that usually stands by it."""
        first = waiting[0]
        partners = {first, *(label for label in waiting if first in self._anchors(label))} | {
            name
            for factor in self.kind.factors
            if first in factor.members and factor.share > 0.3 and factor.relation != 'support'
            for name in factor.members
            if self._precedence(name)[0] == self._precedence(first)[0]
        }
        partners -= {
            k for k in partners - {first} if set(self._anchors(k)) & set(waiting) - {first}
        }
        group = [label for label in waiting if label in partners]
        waiting[:] = [label for label in waiting if label not in partners]
        return group

    def _sizes(self, label: str) -> list[Vector]:
        """The sizes to try: a matching object's, or else a usual and a small."""
        sizes = sorted(self.kind.things[label].sizes, key=lambda size: size[0] * size[1])
        twins = [
            m.end.size for m in self.moves if m.end and m.label == label and label in self._twinned
        ]
        usual = sizes[len(sizes) // 6 : len(sizes) - len(sizes) // 5]
        return twins[:1] or [usual[self._rng.integers(len(usual))], usual[0]]

    def _holders(self, label: str) -> list[list[Node]]:
        """Possible holders, grouped by class. Classes that often hold it tend to come first."""
        usable = [
            node
            for node in self._world.nodes.values()
            if node.box and not node.is_a('ceiling')
            if node.kind.structural or node.kind.backed or node.box.size[2] < REACH
        ]
        shares = self.kind.things[label].holders
        # A wall or the floor is always there, so it would win too often over a missing stand.
        odds = {
            name: np.log(share) - (name in STRUCTURE) * (share < 0.6)
            for name, share in shares.items()
        }
        order = sorted(odds, key=lambda name: -odds[name] - self._rng.gumbel() / 2)
        return [[node for node in usable if node.is_a(name)][:HOLDERS_TRIED] for name in order]

    def _add(self, label: str) -> bool:
        """Place one object on the likeliest class of holder that has room. False if none has."""
        fresh = next(unused_ids([*self._world.nodes, *(node.id for node in self._room.nodes)]))
        step, heights = sum(map(bool, self._groups[:-1])) + 1, self.kind.things[label].heights
        level = min(floor.top for floor in self._world.floors()) + float(np.median(heights or 1))
        shares = self.kind.things[label].holders
        usual = max(sorted(shares.keys() - STRUCTURE), key=shares.__getitem__, default='')
        for size, holders in product(self._sizes(label), self._holders(label)):
            node = Node(fresh, label, Box((0, 0, 0), size), extra={'step': step}, room=self._within)
            hung = holders and holders[0].is_a('wall')
            height, like = (level, usual) if hung else (None, '')
            found = ((self._placer.place(node, one, height, like), one) for one in holders)
            places = [(*place, holder) for place, holder in found if place]
            if places:
                _, box, holder = max(places, key=lambda place: place[0])
                if node.kind.rests == 'build in' and not holder.kind.structural:
                    box = box.moved(np.array([0, 0, RIM - size[2]]))
                self._world.nodes[fresh] = node = with_shape(node.at(box), self._config)
                self._world.holders[fresh] = holder.id
                self.moves.append(Move(fresh, label, None, node.box, holder.id))
                self._groups[-1].append(node)
                return True
        return False

    def goal(self) -> Goal:
        new, held = [node for group in self._groups for node in group], []
        for node in new:
            holder, kind = self._world.nodes[self._world.holders[node.id]], kind_of(node.label)
            built = kind.rests == 'build in' and not holder.kind.structural
            rests = kind.rests if built else f'{kind.posture} on'
            held.append(Edge(node.id, kind.hangs if holder.is_a('wall') else rests, holder.id))
        graph, ids = replace(self._room, nodes=[*self._room.nodes, *new]), {node.id for node in new}
        beside = [
            e
            for e in relate(graph).edges
            if ids & {e.subject, e.object} and e.predicate not in SUPPORT
        ]
        steps = [
            Step({}, ', '.join(f'{n.label} {n.id}' for n in group))
            for group in self._groups
            if group
        ]
        graph = replace(graph, edges=[*self._room.edges, *held, *beside])
        return Goal(graph, tuple(self.moves), self._room, tuple(steps))
