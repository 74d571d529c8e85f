"""`tidy`: making the edits that put a room's things where they belong."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scene_graph_ros.config import Config
from scene_graph_ros.files import PathLike
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.goal import Goal, Step, steps_of
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.tidying.advice import Adviser
from scene_graph_ros.planning.tidying.belonging.household import Household
from scene_graph_ros.planning.tidying.belonging.preferences import preferences
from scene_graph_ros.planning.tidying.choices import Choice, name_of, yaw_along
from scene_graph_ros.planning.tidying.folding import onto_folded
from scene_graph_ros.planning.tidying.rearranging import Rearrangement
from scene_graph_ros.planning.tidying.receptacles import TRIED
from scene_graph_ros.planning.tidying.restoring.comparison import Restorer
from scene_graph_ros.planning.tidying.stacking import Stacker, is_stackable, onto_stack

EXACTLY = 0.1  # metres from an aim


def tidy(
    graph: SceneGraph,
    household: PathLike | Mapping[str, Any] | Household | None = None,
    seed: int = 0,
    config: Config | None = None,
    remembered: SceneGraph | None = None,
) -> Goal:
    """The room tidied. Its `steps` give each edit's reason, and its `notes` what had to be left.

    `remembered` is a graph of the same room, in the same frame, from when it was tidy. The things
    that have moved since then go back, and those that have not stay.
    """
    config = config or Config()
    say = Household.load(config.goal.household if household is None else household)
    restorer = Restorer(remembered, graph) if remembered else None
    graph = restorer.graph if restorer else graph
    world = World.of(graph)
    adviser = Adviser(graph, world, say, preferences(config), restorer)
    tidier = Tidier(world, adviser, Rearrangement(graph, world, seed))
    tidier.run()
    notes = tidier.notes + [
        'the {} that was at {:.1f}, {:.1f} is missing'.format(old.label, *old.solid.center[:2])
        for old in (restorer.missing if restorer else ())
        if old.kind.name != UNNAMED
    ]
    room = tidier.room
    return Goal(room.graph(), tuple(room.moves), graph, tuple(tidier.steps), tuple(notes))


class Tidier:
    """Follows the adviser as far as there is room."""

    def __init__(self, world: World, adviser: Adviser, room: Rearrangement) -> None:
        self._world, self._adviser, self.room = world, adviser, room
        self.steps: list[Step] = []
        self.notes = list(adviser.orders.notes)

    def run(self) -> None:
        world, notes, waiting = self._world, self.notes, self._waiting()
        pinned = set[int]()
        for kept in sorted(self._adviser.orders.left):
            pinned.update(world.below(kept))
            for i in (i for i in world.below(kept) if waiting.pop(i, None)):
                notes.append(f'{name_of(world.nodes[i])} is under {name_of(world.nodes[kept])}')
        self._stack([n for i, n in world.nodes.items() if i not in waiting and i not in pinned])
        self._put_away(waiting)

    def _put_away(self, waiting: dict[int, Sequence[Choice]]) -> None:
        # Only the best places are tried at first, since clearing other things may free those.
        for best_only in (True, True, False):
            for i, choices in list(waiting.items()):
                if best_only:
                    choices = [choices[0]._replace(within=min(choices[0].within, EXACTLY))]
                ready = (c for c in choices if c.holder.id not in waiting or not best_only)
                if any(self._put(i, one) for choice in ready for one in self._by_kin(i, choice)):
                    del waiting[i]
        for i, choices in waiting.items():
            place = name_of(choices[0].holder)
            self.notes.append(f'there is no room for {name_of(self._world.nodes[i])} at {place}')

    def _waiting(self) -> dict[int, Sequence[Choice]]:
        """The choices of each thing that is to move, from the top of each pile down."""
        world, waiting, unnamed = self._world, dict[int, Sequence[Choice]](), list[str]()
        for node in sorted(world.nodes.values(), key=lambda node: -len(world.below(node.id))):
            advice = self._adviser.advice(node)
            if advice.choices:
                waiting[node.id] = advice.choices[:TRIED]
            elif advice.why_left:
                self.notes.append(f'{name_of(node)} {advice.why_left}')
            elif advice.unnamed:
                unnamed.append(str(node.id))
        if unnamed:
            listed = ', '.join(unnamed)
            self.notes.append(f'unnamed objects on floors and seats are left alone: {listed}')
        return waiting

    def _stack(self, nodes: list[Node]) -> None:
        """Each pile is built on its largest thing that can stay where it lies."""
        stacker = Stacker(self._world, self._adviser.beliefs)

        def make_base(node: Node) -> bool:
            if not all(map(stacker.accepts, self.room.stack_on(node.id)[1:])):
                return False
            if not (squared := stacker.squared(node)) or self._put(node.id, squared):
                return True
            return squared.size == node.solid.size  # askew will do, but spread out will not

        def join(node: Node, base: Node) -> bool:
            onto = onto_stack(node, self.room.stack_on(base.id))
            return onto is not None and self._put(node.id, onto)

        for pile in stacker.piles(filter(self._adviser.is_ours, nodes)):
            while base := next(filter(make_base, pile), None):
                pile = [node for node in pile if node is not base and not join(node, base)]

    def _by_kin(self, node_id: int, choice: Choice) -> Iterator[Choice]:
        """Like with like: on the stack or beside the things of its kind that are already there."""
        node, home_of = self._world.nodes[node_id], self._adviser.sense.home_of
        there = (
            []
            if choice.at or choice.holder.kind.structural
            else self.room.carried(choice.holder.id)
        )
        if piled := onto_folded(choice, there):
            yield piled
        if there and self._adviser.is_ours(node) and (home := home_of(node.label)):
            for kin in [other for other in there if home_of(other.label) is home][:2]:
                stack = self.room.stack_on(kin.id)
                if all(map(is_stackable, [node, *stack])) and (onto := onto_stack(node, stack)):
                    yield onto._replace(reason=f'{choice.reason}; {onto.reason}')
                (x, y, _), height = kin.solid.center, (choice.size or node.solid.size)[2]
                at = x, y, kin.solid.bottom + height / 2, yaw_along(node, kin)
                yield choice._replace(reason=f'{choice.reason}, beside {name_of(kin)}', at=at)
        yield choice

    def _put(self, node_id: int, choice: Choice) -> bool:
        edit = choice.edit(self._world.nodes[node_id])
        if done := self.room.attempt(edit, choice):
            self.steps.append(steps_of([edit])[0]._replace(reason=choice.reason))
        return done
