"""Rooms by name: `the kitchen`, `bedroom 2`, `the big bedroom`, `upstairs`."""

from functools import cached_property

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.building import UNTYPED, Room
from scene_graph_ros.graph.model import NO_ROOMS, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import singulars
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.descriptions import Description

CLEARLY_LARGER = 1.2  # by area
STOREYS = {'upstairs': 1, 'downstairs': -1}


class RoomNames:
    """Finds a graph's rooms by name. A graph with no rooms may still have one `room_type`."""

    def __init__(self, graph: SceneGraph) -> None:
        self._graph = graph
        self.labels = {' '.join(lexicon.split(room.label)) for room in graph.rooms}

    def named(self, name: str) -> list[Room]:
        """The rooms with this label, or else those of the type that it is a word for."""
        forms = set(singulars(name))
        exact = [r for r in self._graph.rooms if ' '.join(lexicon.split(r.label)) in forms]
        if UNTYPED in forms:
            return list(self._graph.rooms)
        return exact or [room for room in self._graph.rooms if _type(room.label) == _type(name)]

    def is_room(self, wanted: Description) -> bool:
        """Whether the words name a room, even one that this graph lacks."""
        return wanted.kind is None and bool(self._parts(wanted)[0])

    def rooms(self, wanted: Description) -> list[Room]:
        name, modifiers = self._parts(wanted)
        found = [room for room in self.named(name) if wanted.id in (None, room.id)]
        for word in modifiers:
            measure, sign = lexicon.EXTREMES.get(word, ('', 0))
            if word in STOREYS:
                found = [room for room in found if room in self.on_storey(word)]
            elif measure == 'volume' and found:
                areas = [room.polygon.area**sign for room in found]
                found = [
                    r for r, a in zip(found, areas, strict=True) if a * CLEARLY_LARGER > max(areas)
                ]
            else:
                return []
        return found

    def on_storey(self, word: str) -> list[Room]:
        """The rooms `upstairs` (above the lowest storey) or `downstairs` (below the highest)."""
        heights = [STOREYS[word] * self._graph.storey_of(r).elevation for r in self._graph.rooms]
        return [r for r, z in zip(self._graph.rooms, heights, strict=True) if z > min(heights)]

    def holds(self, rooms: list[Room], node: Node) -> bool:
        return any(self._homes.get(node.id) == room.id for room in rooms)

    def is_everywhere(self, wanted: Description) -> bool:
        """Whether the whole graph is that room."""
        name, modifiers = self._parts(wanted)
        if self._graph.rooms or modifiers or wanted.id is not None:
            return False
        return name == UNTYPED or _type(name) == _type(self._graph.room_type)

    def absence(self, wanted: Description) -> InputError:
        known = ', '.join(room.title for room in self._graph.rooms[:20])
        here = f'the rooms are {known}' if known else NO_ROOMS
        return InputError(f'there is no room {wanted.text!r:.60}; {here}')

    def _parts(self, wanted: Description) -> tuple[str, lexicon.Words]:
        """The longest name of a room that ends the words, and the words before it."""
        words = tuple(wanted.name.split())
        for start in range(len(words)):
            forms = singulars(' '.join(words[start:]))
            if name := next((f for f in forms if f in self.labels or f in lexicon.ROOMS), ''):
                return name, words[:start]
        return '', words

    @cached_property
    def _homes(self) -> dict[int, int | None]:
        """Each node's room id: its `room` field, or else the room that its box is in."""
        unplaced = [node.id for node in self._graph.nodes if node.room is None]
        graph = self._graph.located(unplaced) if self._graph.rooms and unplaced else self._graph
        return {node.id: node.room for node in graph.nodes}


def _type(name: str) -> str:
    forms = singulars(' '.join(lexicon.split(name)))
    return next((lexicon.ROOMS[form] for form in forms if form in lexicon.ROOMS), name)
