"""The graph as a short text for a language model: rooms, things, and what holds each."""

import json
import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.model import Node, SceneGraph

TOKENS, FEWEST_TOKENS = 1500, 150
LARGE = 0.7  # metres; a thing this long is a landmark, whose position is worth its tokens
COUNTED = 8  # classes that are named among the things left out
_PIECES = re.compile(r'[A-Z]?[a-z]{1,6}| (?=[^A-Za-z])|[^ ]')
_PLAIN = re.compile(r"[^\W\d_](?:[^\W\d_]|[ '-](?=\w)){0,59}")
# What may be said: that a `room` or a `thing` is there, or a thing's `look`, `by`, `at` or `size`.
Fact = tuple[str, int]


def to_text(
    graph: SceneGraph, tokens: int = TOKENS, question: str = '', config: Config | None = None
) -> str:
    """As much of the graph as fits in `tokens`, or only what bears on a `question`.

    Things that are left out are counted, so that the reader knows that they are there.
    """
    if tokens < FEWEST_TOKENS:
        raise InputError(f'a scene takes at least {FEWEST_TOKENS} tokens, not {tokens}')
    writer, note, focus = _Writer(graph), '', list[Node]()
    if question.strip():
        from scene_graph_ros.language.topics import relevant

        focus = relevant(graph, question, config)
        note = 'Only what bears on the question is listed.'
        note = note if focus else 'Nothing here fits the question.'
    facts = list(dict.fromkeys(writer.facts_about(focus) if focus else writer.facts()))

    def cost(count: int) -> int:
        return count_tokens(writer.text(set(facts[:count]), note))

    fitting = bisect_right(range(1, min(len(facts), tokens) + 1), tokens, key=cost)
    return writer.text(set(facts[:fitting]), note)


def count_tokens(text: str) -> int:
    """An upper estimate of the token count, since some tokenizers spend one on each digit."""
    return sum(1 if piece.isascii() else len(piece.encode()) for piece in _PIECES.findall(text))


def quoted(label: str) -> str:
    """The label on one line, in quotes if it could be mistaken for an id or for syntax."""
    return (
        label
        if _PLAIN.fullmatch(label)
        else json.dumps(label[:60], ensure_ascii=not label.isprintable())
    )


def room_line(graph: SceneGraph, room: Room) -> str:
    """`kitchen 1 (16 m2, at 2.0,2.0; doorway to hall 2)`"""
    ways = defaultdict[str, list[str]](list)
    for doorway in (one for one in graph.doorways if room.id in one.rooms):
        other = graph.room(doorway.rooms[doorway.rooms[0] == room.id])
        ways[doorway.label].append(f'{quoted(other.label)} {other.id}')
    traits = [f'{room.polygon.area:.0f} m2', 'at {:.1f},{:.1f}'.format(*room.center)]
    traits += [f'storey {room.storey}'] * (len(graph.storeys) > 1 and room.storey is not None)
    links = (f'; {way} to {", ".join(dict.fromkeys(rooms))}' for way, rooms in ways.items())
    return f'{quoted(room.label)} {room.id} ({", ".join(traits)}{"".join(links)})'


class _Writer:
    """Ranks the facts of a graph, and writes any set of them."""

    def __init__(self, graph: SceneGraph) -> None:
        self._graph, self._supports = graph, graph.supports()
        self._rooms = {room.id: room_line(graph, room) for room in graph.rooms}
        things = [node for node in graph.nodes if node.label not in ('floor', 'wall', 'ceiling')]
        self._things = sorted(things, key=lambda node: -_length(node))
        self._landmarks: dict[int, Node] = {}  # the largest named thing that each is next to
        for edge in (edge for edge in graph.edges if edge.predicate == 'close by'):
            node, other = graph.node(edge.subject), graph.node(edge.object)
            if not other.kind.broad and _length(other) > _length(
                self._landmarks.get(node.id, node)
            ):
                self._landmarks[node.id] = other

    def facts(self) -> Iterator[Fact]:
        """Facts, most useful first. Each class in each room gets one before any gets a second."""
        seen, rank = Counter[tuple[int | None, str]](), {}
        for node in self._things:
            rank[node.id] = seen[node.room, node.label]
            seen[node.room, node.label] += 1
        things = sorted(self._things, key=lambda node: rank[node.id])
        named = [node for node in things if not node.kind.broad]
        large = [node for node in named if _length(node) > LARGE]
        yield from (('room', room_id) for room_id in self._rooms)
        for fact, nodes in (
            ('thing', named), ('look', named), ('by', named), ('at', large), ('thing', things),
            ('look', things), ('at', things), ('by', things), ('size', things),
        ):  # fmt: skip
            yield from ((fact, node.id) for node in nodes)

    def facts_about(self, focus: Sequence[Node]) -> Iterator[Fact]:
        """All facts about these nodes, and then about what they rest on, carry or stand near."""
        ids = {node.id for node in focus}
        around = [self._supports[node.id].object for node in focus if node.id in self._supports]
        around += [i for i, edge in self._supports.items() if edge.object in ids]
        around += [self._landmarks[node.id].id for node in focus if node.id in self._landmarks]
        around += [i for i, landmark in self._landmarks.items() if landmark.id in ids]
        for node in focus:
            yield from [('room', node.room)] if node.room is not None else ()
            yield from ((fact, node.id) for fact in ('thing', 'look', 'by'))
        yield from ((fact, node.id) for node in focus for fact in ('at', 'size'))
        yield from (('room', room_id) for room_id in self._rooms)
        yield from ((fact, i) for i in around for fact in ('thing', 'look', 'by'))
        yield from (('at', i) for i in around)

    def text(self, facts: Collection[Fact], note: str) -> str:
        listed = defaultdict[int | None, dict[str, list[str]]](lambda: defaultdict(list))
        left_out = Counter[str]()
        for node in self._things:
            room = node.room if node.room in self._rooms else None
            if ('thing', node.id) in facts and (room is None or ('room', room) in facts):
                listed[room][self._place(node)].append(self._thing(node, facts))
            else:
                left_out[node.label] += 1
        lines = [
            f'Each thing is a label and an id. "by" names a neighbour\'s id, "at" is x,y in '
            f'{quoted(self._graph.frame_id)}, and sizes are in metres. {note}'.strip()
        ]
        shown = [room_id for room_id in self._rooms if ('room', room_id) in facts]
        for room in (*shown, None):
            if self._rooms and (room is not None or listed[room]):
                lines.append('# in no room' if room is None else f'# {self._rooms[room]}')
            lines += [f'{place}: {"; ".join(things)}' for place, things in listed[room].items()]
        counts = [f'{len(self._rooms) - len(shown)} rooms'] * (len(shown) < len(self._rooms))
        common = [
            pair
            for pair in left_out.most_common(COUNTED)
            if _PLAIN.fullmatch(pair[0]) and count_tokens(pair[0]) < 5
        ]
        counts += [f'{count} {label}' for label, count in common]
        if rest := left_out.total() - sum(count for _, count in common):
            counts.append(f'{rest} other things')
        return '\n'.join([*lines, *[f'Not listed: {", ".join(counts)}'] * bool(counts), ''])

    def _place(self, node: Node) -> str:
        if not (edge := self._supports.get(node.id)):
            return 'support unknown'
        holder = self._graph.node(edge.object)
        if holder.label in ('wall', 'ceiling'):
            return 'on walls' if holder.label == 'wall' else 'on the ceiling'
        word = 'in' if edge.predicate.endswith(' in') else 'on'
        word = edge.predicate if edge.predicate == 'leaning against' else word
        return f'{word} {quoted(holder.label)} {holder.id}'

    def _thing(self, node: Node, facts: Collection[Fact]) -> str:
        words = [quoted(node.label), str(node.id)]
        if ('look', node.id) in facts:
            looks = (node.attributes.get(key) for key in ('state', 'color'))
            words[:0] = [quoted(str(look)) for look in looks if look]
        if ('by', node.id) in facts and (landmark := self._landmarks.get(node.id)):
            words += [f'by {landmark.id}'] * (('thing', landmark.id) in facts)
        if node.box and ('at', node.id) in facts:
            words.append('at {:.1f},{:.1f}'.format(*node.box.center[:2]))
        if node.box and ('size', node.id) in facts:
            words.append('size ' + 'x'.join(f'{side:.2g}' for side in node.box.size))
        return ' '.join(words)


def _length(node: Node) -> float:
    return math.hypot(*node.box.size) if node.box else 0.0
