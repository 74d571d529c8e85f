"""Which nodes a description refers to. Search, edits and household rules all ask here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.building import Room
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.vocabulary import Kind, kind_of, plain
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.descriptions import NOT, Description, description_of
from scene_graph_ros.language.lexicon import Words, words_of
from scene_graph_ros.language.relations import extreme, related
from scene_graph_ros.language.rooms import RoomNames
from scene_graph_ros.language.typos import corrected

LISTED = 12  # candidates in a message
SQUARE = 1.2  # the ratio of a footprint's sides
MISFIT = 1.1  # a table passes for a coffee table within this factor of that class's sizes


class Ambiguous(InputError):
    """The words fit more nodes than they ask for, as `the cup` does where there are two."""


class Resolver:
    """Finds the nodes and rooms of one graph that a noun phrase refers to.

    With `strict`, each node is judged by its own label and attributes alone. Otherwise a `table` of
    the right size may be `the coffee table`, and `the big table` is the biggest one. If no label
    fits, `resembling` is asked.
    """

    def __init__(self, graph: SceneGraph, strict: bool = False) -> None:
        self.graph, self._strict = graph, strict
        self.mentioned: list[Node] = []  # what `it`, `them` and `the other one` go by
        self.rooms = RoomNames(graph)
        self.labels = defaultdict[str, list[Node]](list)
        for node in graph.nodes:
            self.labels[_as_words(node.label)].append(node)

    @cached_property
    def own_words(self) -> set[str]:
        """The words in the graph's labels, attributes and room types."""
        values = {str(value) for node in self.graph.nodes for value in node.attributes.values()}
        texts = (*self.labels, *map(plain, values), *self.rooms.labels)
        return {word for text in texts for word in text.split()}

    def read(self, words: Words) -> Description:
        return description_of(words, self.labels)

    def read_text(self, text: str) -> Description:
        return self.read(words_of(text))

    def corrected(self, wanted: Description) -> Description:
        return self.read(corrected(lexicon.split(wanted.text), self.own_words))

    def meant(self, wanted: Description) -> list[Node]:
        """The nodes that the words refer to. Too many or too few raise an InputError."""
        return self.counted(wanted, self.candidates(wanted))

    def counted(self, wanted: Description, found: list[Node]) -> list[Node]:
        """Return `found` if the words ask for that many nodes, or raise an InputError."""
        if not found:
            raise InputError(self._absent(wanted))
        pronoun = wanted.text == 'them'
        if len(found) > (wanted.count or (len(found) if wanted.plural or pronoun else 1)) or (
            wanted.indefinite and wanted.plural and not wanted.count
        ):
            raise Ambiguous(f'{wanted.text!r} could be {self.listed(found)}; give the id')
        if len(found) < (wanted.count or 1):
            raise InputError(f'{wanted.text!r} fits only {self.listed(found)}')
        return found

    def is_room(self, wanted: Description) -> bool:
        return wanted.noun not in self.labels and self.rooms.is_room(wanted)

    def room(self, wanted: Description) -> Room:
        """The one room that the words mean, or an InputError."""
        if len(found := self._rooms(wanted)) > 1:
            titles = ', '.join(room.title for room in found[:LISTED])
            raise Ambiguous(f'{wanted.text!r} could be {titles}; give the id')
        if not found:
            raise self.rooms.absence(wanted)
        return found[0]

    def missing_room(self, wanted: Description) -> str:
        """If the words name a room that is not there, the message for that."""
        if self.is_room(wanted) and not (self._rooms(wanted) or self.rooms.is_everywhere(wanted)):
            return str(self.rooms.absence(wanted))
        return self.missing_room(wanted.anchor) if wanted.anchor else ''

    def every(self, text: str) -> list[Node]:
        """Every node that fits, for use as a filter.

        A known class may match nothing. Other words that match nothing raise an InputError.
        """
        wanted = self.read_text(text)
        found = [node for node in self.graph.nodes if node.is_a(text)] or self.candidates(wanted)
        if not found and (
            wanted.kind is None or wanted.id is not None or self.missing_room(wanted)
        ):
            raise InputError(self._absent(wanted))
        return found

    def ids(self, phrases: Iterable[str]) -> list[int]:
        """The nodes that these phrases mean, in their order."""
        return [node.id for text in phrases for node in self.meant(self.read_text(text))]

    def candidates(self, wanted: Description) -> list[Node]:
        """Every node that fits."""
        if wanted.text in ('it', 'them') and wanted.text not in self.labels:
            return self.mentioned
        wanted = self.with_room(wanted)
        found = self._named(wanted)
        for word in wanted.modifiers:
            if word not in lexicon.EXTREMES:
                found = [node for node in found if self._has(node, word)]
        found = self.placed(wanted, found)
        if not self._strict and len(found) > 1:  # the `kitchen counter`, beside a bathroom's
            rooms = self.rooms.named(wanted.noun.rpartition(' ')[0])
            found = [node for node in found if self.rooms.holds(rooms, node)] or found
        for word in wanted.modifiers:
            if word in lexicon.EXTREMES:
                found = self.compared(word, found, wanted.plural)
        return found

    def resembling(self, wanted: Description) -> list[Node]:
        """The nodes that look like a thing that no label names. A subclass may know of some."""
        return []

    def with_room(self, wanted: Description) -> Description:
        """Rewrite `the bedroom chair` as `the chair in the bedroom`."""
        if wanted.anchor and self.is_room(wanted.anchor):  # be it in, from or at the room
            return replace(wanted, relation='standing in')
        words = wanted.modifiers
        for start in range(len(words)) if not wanted.anchor else ():
            said = (
                (*words[start:], 'rooms')
                if words[start:] in (('upstairs',), ('downstairs',))
                else words[start:]
            )
            if not self.is_room(room := self.read(said)):
                continue
            name = ' '.join((*words[:start], wanted.noun))
            if not (self.graph.rooms or self._strict):  # there is no telling, nor any need to
                return replace(wanted, modifiers=words[:start], name=name)
            if self._rooms(room):
                return replace(
                    wanted, modifiers=words[:start], name=name, relation='standing in', anchor=room
                )
        return wanted

    def placed(self, wanted: Description, nodes: Sequence[Node]) -> list[Node]:
        """Keep the nodes that have the description's id and relation, less its exceptions."""
        found = [node for node in nodes if wanted.id in (None, node.id)]
        if anchor := wanted.anchor:
            if self.is_room(anchor):
                rooms, everywhere = self._rooms(anchor), self.rooms.is_everywhere(anchor)
                if not (rooms or everywhere):
                    return []
                kept = [node for node in found if everywhere or self.rooms.holds(rooms, node)]
            elif anchors := self.candidates(anchor):
                kept = related(self.graph, found, wanted.relation, anchors)
            else:
                return []
            found = _without(found, kept) if wanted.negated else kept
        if wanted.excepted:
            excepted = self.candidates(wanted.excepted)
            found = _without(found, excepted) if excepted else []
        return found

    def compared(self, word: str, nodes: Sequence[Node], plural: bool) -> list[Node]:
        """The nodes that a word such as `big` selects, by attribute or by comparison."""
        stated = [node for node in nodes if self._has(node, word)]
        if self._strict:
            return stated
        return extreme(stated or nodes, word, plural, self.graph.view_yaw) or stated

    def listed(self, nodes: Sequence[Node]) -> str:
        """Their labels and ids, with what tells them apart."""
        alike = len({node.label for node in nodes}) < len(nodes)
        names = [self.described(n) if alike else f'{n.label} {n.id}' for n in nodes[:LISTED]]
        return ', '.join(names) + ', ...' * (len(nodes) > LISTED)

    def _rooms(self, wanted: Description) -> list[Room]:
        """The rooms that the words refer to, including phrases such as `the room with the bed`."""
        found = self.rooms.rooms(wanted)
        if wanted.anchor and not self.is_room(wanted.anchor):
            things = self.candidates(wanted.anchor) if wanted.relation == 'holding' else []
            return [room for room in found if any(self.rooms.holds([room], n) for n in things)]
        return found

    def _named(self, wanted: Description) -> list[Node]:
        noun, kind, nodes = wanted.noun, wanted.kind, self.graph.nodes
        if noun == 'other' and self.mentioned:
            return _without(self._named(replace(wanted, noun='one')), self.mentioned)
        if noun == 'one' and self.mentioned:
            noun, kind = '', self.mentioned[0].kind
        elif not noun or noun in lexicon.ANYTHING:
            if wanted.id is not None:
                return list(nodes)
            if not (noun or wanted.plural):
                return []
            return [node for node in nodes if not node.kind.structural]
        if kind is None:
            found = self._with_label(lambda label: f' {label}'.endswith(f' {noun}'))
        else:
            found = self._with_label(lambda label: kind.name in kind_of(label).hierarchy)
            if self._strict or not found or wanted.id is not None:
                found = self._with_label(lambda label: kind_of(label).is_a(kind.name))
            if not self._strict and (not found or wanted.id is not None):
                found += [node for node in nodes if may_be(node, kind) and kind.rarity < 2]
            if not (found or self._strict) and kind.name in lexicon.LOOSELY:
                found = [node for node in nodes if node.is_a(lexicon.LOOSELY[kind.name])]
        return found or self.resembling(wanted)

    def _with_label(self, fits: Callable[[str], bool]) -> list[Node]:
        ids = {node.id for label, nodes in self.labels.items() if fits(label) for node in nodes}
        return [node for node in self.graph.nodes if node.id in ids]

    def _has(self, node: Node, word: str) -> bool:
        if word == 'other':
            return bool(self.mentioned) and all(node.id != one.id for one in self.mentioned)
        return has_word(node, word)

    def described(self, node: Node) -> str:
        """A node in words, such as `cup 8 (red on table 2 at -2.0, 2.0)`."""
        traits = [str(node.attributes['color'])] if 'color' in node.attributes else []
        if edge := self._supports.get(node.id):
            traits.append(f'on {self.graph.node(edge.object).label} {edge.object}')
        if len(self.graph.rooms) > 1 and node.room is not None:
            traits.append(f'in {self.graph.room(node.room).title}')
        if node.box:
            traits.append('at {:.1f}, {:.1f}'.format(*node.box.center[:2]))
        return f'{node.label} {node.id}' + (f' ({" ".join(traits)})' if traits else '')

    @cached_property
    def _supports(self) -> dict[int, Edge]:
        return self.graph.supports()

    def _absent(self, wanted: Description) -> str:
        """The message for words that fit nothing. It suggests nodes of a related class."""
        if (spelt := self.corrected(wanted)) != wanted and self.candidates(spelt):
            return f'unknown object {wanted.text!r}; did you mean {spelt.text!r}?'
        if missing := self.missing_room(wanted):
            return missing
        anchor = wanted.anchor
        if anchor and not self.is_room(anchor) and not self.candidates(anchor):
            return self._absent(anchor)
        near = self._named(wanted) if wanted.noun not in ('', *lexicon.ANYTHING) else []
        parent = (
            kind_of(wanted.kind.hierarchy[1]) if wanted.kind and not wanted.kind.broad else None
        )
        if not near and parent and not parent.broad:
            near = [node for node in self.graph.nodes if node.kind.is_a(parent.name)]
        hint = f'did you mean {self.listed(near)}?' if near else 'give a class, a label or an id'
        return f'unknown object {wanted.text!r}; {hint}'


def may_be(node: Node, kind: Kind) -> bool:
    """Whether its label is only a broader name for this class, and its size suits the class."""
    if node.kind.broad or node.kind.name not in kind.hierarchy[1:]:
        return False
    return not node.box or max(kind.misfit(max(node.box.size[:2]), node.box.size[2])) <= MISFIT


def has_word(node: Node, word: str) -> bool:
    """Whether the word is one of its attributes, or is in its label."""
    own = {plain(str(value)) for value in node.attributes.values()} | set(plain(node.label).split())
    own = {lexicon.COLORS.get(one, one) for one in own}
    if word.startswith(NOT) and word not in own:  # of a thing with no colour, that is not known
        word = word.removeprefix(NOT)
        return not has_word(node, word) and word in lexicon.COLORS and 'color' in node.attributes
    if word in ('square', 'rectangular') and node.box and node.attributes.get('shape') != 'round':
        return (max(node.box.size[:2]) < SQUARE * min(node.box.size[:2])) == (word == 'square')
    return not own.isdisjoint((lexicon.COLORS.get(word, word), *lexicon.SHADES.get(word, ())))


def _without(nodes: Sequence[Node], others: Sequence[Node]) -> list[Node]:
    ids = {node.id for node in others}
    return [node for node in nodes if node.id not in ids]


@lru_cache(maxsize=4096)
def _as_words(label: str) -> str:
    return ' '.join(lexicon.split(label))
