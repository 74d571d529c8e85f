"""The scene graph."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.files import PathLike, atomic_write, read_json, reading
from scene_graph_ros.graph import schema
from scene_graph_ros.graph.building import UNTYPED, Doorway, Room, Storey, rooms_at
from scene_graph_ros.graph.elements import Edge as Edge
from scene_graph_ros.graph.elements import Node as Node
from scene_graph_ros.graph.predicates import RULES, SUPPORT, predicates_meant
from scene_graph_ros.graph.vocabulary import kinds, named, plain

if TYPE_CHECKING:
    import networkx

NO_ROOMS = 'this graph has none, as rooms come from the free space that posed scans show'


@dataclass(frozen=True)
class SceneGraph:
    """Nodes and directed edges, in metres with z up. Directions are as seen along `view_yaw`."""

    nodes: Sequence[Node] = ()
    edges: Sequence[Edge] = ()
    frame_id: str = 'map'
    stamp: float = 0.0
    view_yaw: float = 0.0
    extra: Mapping[str, Any] = field(default_factory=dict)
    embedding_model: str = ''  # the image-text model that made the nodes' embeddings
    rooms: Sequence[Room] = ()
    doorways: Sequence[Doorway] = ()
    storeys: Sequence[Storey] = ()

    def __post_init__(self) -> None:
        for name in ('nodes', 'edges', 'rooms', 'storeys'):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        # A doorway outlives its door.
        doorways = (d if d.node in self._by_id else replace(d, node=None) for d in self.doorways)
        object.__setattr__(self, 'doorways', tuple(doorways))
        if len(self._by_id) != len(self.nodes):
            twice = Counter(node.id for node in self.nodes).most_common(1)[0][0]
            raise InputError(f'two nodes have the id {twice}; give each its own')
        ends = set(chain(*(map(itemgetter(i), self.edges) for i in (0, 2))))
        if absent := ends - self._by_id.keys():
            edge = next(edge for edge in self.edges if absent & {edge.subject, edge.object})
            raise InputError(f'edge {edge[:3]} names a node that is not there; add or drop it')

    @cached_property
    def _by_id(self) -> dict[int, Node]:
        return {node.id: node for node in self.nodes}

    @property
    def room_type(self) -> str:
        """What kind of room its file says that it is, or its only room is; or else empty."""
        typed = len(self.rooms) == 1 and self.rooms[0].label != UNTYPED
        return plain(str(self.extra.get('room_type', self.rooms[0].label if typed else '')))

    def node(self, node_id: int) -> Node:
        """The node with this id."""
        if node_id not in self._by_id:
            raise InputError(f'there is no node {node_id}')
        return self._by_id[node_id]

    def find_rooms(self, name: int | str) -> list[Room]:
        """The rooms of this type, or the one with this id. It is an error if there is none."""
        text = plain(str(name))
        found = [room for room in self.rooms if text in (str(room.id), f'room {room.id}')]
        found = found or [r for r in self.rooms if text in (plain(r.label), plain(r.title))]
        if not found:
            known = ', '.join(room.title for room in self.rooms[:20])
            raise InputError(
                f'there is no room {name!r:.60}; '
                + (f'the rooms are {known}' if known else NO_ROOMS)
            )
        return found

    def room(self, name: int | str) -> Room:
        """The room with this id, or the only one of this type."""
        first, *others = found = self.find_rooms(name)
        if others:
            titles = ', '.join(room.title for room in found[:20])
            raise InputError(f'{name!r} could be {titles}; give its id')
        return first

    def room_at(self, point: ArrayLike) -> Room | None:
        """The room that holds an (x, y, z) point, or else the nearest within a metre."""
        found = rooms_at(self.rooms, self.storeys, np.reshape(point, (1, 3)))[0]
        return None if found is None else self.room(found)

    def storey_of(self, room: Room) -> Storey:
        """A room's storey. One that names none is at z = 0."""
        return next((storey for storey in self.storeys if storey.id == room.storey), Storey(0))

    def in_room(self, name: int | str) -> list[Node]:
        """The nodes in the rooms that `find_rooms` gives."""
        ids = {room.id for room in self.find_rooms(name)}
        return [node for node in self.nodes if node.room in ids]

    def located(self, ids: Iterable[int] | None = None) -> 'SceneGraph':
        """The graph with these nodes, or all, put in the rooms where their boxes now are."""
        chosen = self._by_id.keys() if ids is None else set(ids)
        boxes = {node.id: node.box for node in self.nodes if node.box and node.id in chosen}
        centers = np.array([box.center for box in boxes.values()])
        found = dict(zip(boxes, rooms_at(self.rooms, self.storeys, centers), strict=True))
        nodes = [
            node
            if found.get(node.id, node.room) == node.room
            else replace(node, room=found[node.id])
            for node in self.nodes
        ]
        return replace(self, nodes=nodes)

    def find(self, label: str = '', predicate: str = '', object_label: str = '') -> list[Node]:
        """The nodes of class `label` that have `predicate` to one of class `object_label`.

        An empty argument matches anything: `find('', 'on', 'table')`. A class may be an id.
        """
        subjects = self._of_class(label)
        if predicate or object_label:
            related = {edge.subject for edge in self.find_edges(label, predicate, object_label)}
            subjects &= related
        return [node for node in self.nodes if node.id in subjects]

    def find_edges(
        self, label: str = '', predicate: str = '', object_label: str = ''
    ) -> list[Edge]:
        """The edges that `find` matches."""
        subjects, objects = self._of_class(label), self._of_class(object_label)
        wanted = predicates_meant(predicate) if predicate else RULES
        return [
            edge
            for edge in self.edges
            if edge.predicate in wanted and edge.subject in subjects and edge.object in objects
        ]

    def _of_class(self, label: str) -> set[int]:
        found = {node.id for node in self.nodes if not label or node.is_a(label)}
        found = found or {node.id for node in self.nodes if str(node.id) == label.strip()}
        if label and not found and not named(plain(label)):
            raise InputError(unknown('object', label, [*kinds(), *(n.label for n in self.nodes)]))
        return found

    def among(self, ids: Iterable[int]) -> 'SceneGraph':
        """These nodes, and the edges between them."""
        kept = set(ids)
        edges = [edge for edge in self.edges if edge.subject in kept and edge.object in kept]
        return replace(self, nodes=[node for node in self.nodes if node.id in kept], edges=edges)

    def check_frame(self, frame_id: str, name: str = 'graph') -> None:
        """Refuse to be used with data that is in another frame."""
        if self.frame_id != frame_id:
            raise InputError(f'the {name} is in {self.frame_id!r}, not {frame_id!r}')

    def supports(self) -> dict[int, Edge]:
        """The first support edge of each node that has one."""
        return {edge.subject: edge for edge in reversed(self.edges) if edge.predicate in SUPPORT}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> 'SceneGraph':
        """Read the graph file's structure."""
        return cls(**schema.decode(data))

    def to_dict(self) -> dict[str, Any]:
        """The graph file's structure."""
        return schema.encode(self)

    def to_json(self) -> str:
        """The graph file's text. A graph that could not be read back from it is refused."""
        data = self.to_dict()
        try:
            self.from_dict(data)
            return schema.as_text(data)
        except (InputError, TypeError) as error:
            raise InputError(
                f'not saving a graph that could not be opened again: {error}'
            ) from error

    @classmethod
    def load(cls, path: PathLike) -> 'SceneGraph':
        """Read a graph file."""
        with reading(path):
            return cls.from_dict(read_json(path))

    def save(self, path: PathLike) -> None:
        """Write a graph file. If that fails, the file that was there is untouched."""
        text = self.to_json()
        with atomic_write(path) as file:
            file.write(text.encode())

    def to_networkx(self) -> 'networkx.MultiDiGraph[int]':
        """A multigraph whose edges are keyed by predicate."""
        import networkx

        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
        graph.graph.update(frame_id=self.frame_id, stamp=self.stamp, view_yaw=self.view_yaw)
        graph.graph.update(rooms=self.rooms, doorways=self.doorways, storeys=self.storeys)
        for node in self.nodes:
            graph.add_node(
                node.id,
                label=node.label,
                box=node.box,
                confidence=node.confidence,
                attributes=dict(node.attributes),
                room=node.room,
            )
        for edge in self.edges:
            graph.add_edge(edge.subject, edge.object, edge.predicate, predicate=edge.predicate)
        return graph
