"""The tools. Each docstring is what the model is told, and each result is a short text."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from scene_graph_ros.config import Config
from scene_graph_ros.editor.sources import HITS, SavedSource, Source
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import NO_ROOMS, Node, SceneGraph
from scene_graph_ros.language.references import Resolver
from scene_graph_ros.language.text import FEWEST_TOKENS, TOKENS, quoted, room_line, to_text
from scene_graph_ros.limits import MAX_EDITS
from scene_graph_ros.planning.approach.navigator import Navigator, Start, grid_beside
from scene_graph_ros.planning.approach.requests import answer
from scene_graph_ros.planning.approach.results import BasePose
from scene_graph_ros.planning.approach.routes import described
from scene_graph_ros.planning.goal import Goal, imagine
from scene_graph_ros.planning.tidying.tidier import tidy

POSES, LISTED = 3, 12
# From a thing, a room, a start and a purpose, to the way there in words and the poses.
Approaches = Callable[[str, str, Start, str], tuple[str, Sequence[BasePose]]]


class Tools:
    """The tools that a language model may call. None changes the map or moves a robot."""

    def __init__(self, source: Source, approaches: Approaches, config: Config) -> None:
        self._source, self._approaches, self._config = source, approaches, config

    @classmethod
    def saved(cls, path: Path, config: Config) -> 'Tools':
        source, navigators = SavedSource(path, config), list[Navigator]()

        def approaches(
            thing: str, room: str, start: Start, purpose: str
        ) -> tuple[str, Sequence[BasePose]]:
            graph = source.graph
            if not navigators or navigators[0].graph is not graph:
                navigators[:] = [Navigator(graph, grid_beside(source.path, graph), config.robot)]
            _, name, found = answer(navigators[0], thing, room, start, purpose, POSES)
            if start is None:
                return name, found.poses
            way = described(graph, found.rooms, found.doorways)
            return f'{name} is {found.length:.1f} m away{": " * bool(way)}{way}', found.poses

        return cls(source, approaches, config)

    def describe(
        self, question: str = '', tokens: Annotated[int, Field(ge=FEWEST_TOKENS)] = TOKENS
    ) -> str:
        """The scene in at most `tokens`: rooms, things with their ids, and what is on what.

        With a question or a task, only the things that bear on it, with positions and sizes.
        """
        return to_text(self._graph(), tokens, question, self._config)

    def search(self, text: str, top: Annotated[int, Field(ge=1, le=HITS)] = 5) -> str:
        """Find things by name, look, place or purpose, best first.

        For example "the red mug", "chairs in the kitchen", "what is on the desk" or "somewhere to
        sit". Scores are from 0 to 1.
        """
        scene = Resolver(self._graph())
        reading, hits = self._source.search(text)
        nodes = {node.id: node for node in scene.graph.nodes}
        lines = [f'{score:.2f} {_line(scene, nodes[i])}' for i, score in hits if i in nodes]
        head = f'Matches for {reading}:' if lines else f'Nothing here fits {reading}.'
        return '\n'.join([head, *lines[:top], *['There are more.'] * (len(lines) > top)])

    def rooms(self) -> str:
        """Each room's type, id, area and doorways, and the classes of thing that are in it."""
        graph, lines = self._graph(), []
        for room in graph.rooms:
            things = [n for n in graph.in_room(room.id) if not (n.kind.structural or n.kind.broad)]
            things.sort(key=lambda node: -node.box.volume if node.box else 0)
            labels = [quoted(label) for label in dict.fromkeys(node.label for node in things)]
            listed = ', '.join(labels[:LISTED]) + ', ...' * (len(labels) > LISTED)
            lines.append(f'{room_line(graph, room)}: {listed or "nothing named"}')
        return '\n'.join(lines) or f'There are no rooms; {NO_ROOMS}.'

    def approach(
        self,
        thing: str = '',
        room: str = '',
        start: Annotated[list[float], Field(min_length=2, max_length=3)] | None = None,
        purpose: Literal['reach', 'see'] = 'reach',
    ) -> str:
        """Where a mobile base should stand to reach or see a thing, or to be in a room.

        Give a thing, as an id or in words, or else a room, as an id or a type. `start` is x, y in
        metres; a live robot starts where it is. Poses are x, y and yaw in radians, best first.
        """
        frame = quoted(self._graph().frame_id)
        way, poses = self._approaches(thing, room, start, purpose)
        return '\n'.join([f'{way}. Poses in {frame}:', *map(str, poses)])

    def imagine(
        self,
        edits: Annotated[list[str], Field(min_length=1, max_length=MAX_EDITS)],
        seed: Annotated[int, Field(ge=0)] = 0,
    ) -> str:
        """Check that edits can be made, and give the picks and places that make them, in order.

        For example "put cup 9 on the big table", "move the chair to the kitchen", "remove 12" or
        "add 2 plates to the counter". Nothing is moved. Another seed gives other places.
        """
        return _plan(imagine(self._graph(), edits, seed, self._config))

    def tidy(self, rules: dict[str, str] | None = None, leave: list[str] | None = None) -> str:
        """Say what is out of place and why, and give the picks and places that tidy it.

        `rules` say where things belong, such as {"cup": "counter"}, and `leave` names things to
        leave alone. With either, they replace the household's file. Nothing is moved.
        """
        household = {'rules': rules, 'leave': leave} if rules or leave else None
        return _plan(tidy(self._graph(), household, config=self._config))

    def _graph(self) -> SceneGraph:
        self._source.refresh()
        if self._source.problem:
            raise InputError(self._source.problem)
        return self._source.graph


def _line(scene: Resolver, node: Node) -> str:
    return ' '.join(scene.described(node).split())


def _plan(goal: Goal) -> str:
    lines = [f'Edit: {step.text}{f" ({step.reason})" * bool(step.reason)}' for step in goal.steps]
    for number, move in enumerate(goal.moves, start=1):
        thing = f'{quoted(move.label)} {move.id}'
        if move.end is None:
            lines.append(f'{number}. take {thing} away')
            continue
        place = '{:.2f},{:.2f},{:.2f}, yaw {:.2f}'.format(*move.end.center, move.end.yaw)
        holder = f'{quoted(goal.support_of(move).label)} {move.support}'
        verb = 'move' if move.start else 'bring'
        lines.append(
            f'{number}. {verb} {thing} to {holder} at {place}{", for now" * move.temporary}'
        )
    lines += ['No moves are needed.'] * (not goal.moves) + [f'Left: {note}' for note in goal.notes]
    return '\n'.join(' '.join(line.split()) for line in lines)
