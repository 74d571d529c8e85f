"""Sentences as edits: `take the laptop off the couch and put it on the brown table`.

Where a clause can be split in several places, the scene decides: exactly one reading must fit it.
"""

from collections.abc import Iterator
from dataclasses import replace

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.clauses import Clause, clauses_of
from scene_graph_ros.language.descriptions import Description
from scene_graph_ros.language.destinations import Command, Destination, destination
from scene_graph_ros.language.lexicon import Words, occurrences, trimmed, words_of
from scene_graph_ros.language.phrasings import PREPOSITIONS, VERBS, WORDS, plainly
from scene_graph_ros.language.references import Ambiguous, Resolver
from scene_graph_ros.language.typos import corrected
from scene_graph_ros.limits import MAX_EDITS, check_limit

MAX_PREPOSITIONS = 12  # each is a way to split the clause, and is tried
# Between a thing and where it is to go.
_LINKS = (
    'is', 'are', 'go', 'goes', 'belong', 'belongs', 'should', 'must', 'be', 'to be', 'to go',
    'needs', 'need', 'has', 'moved', 'placed', 'put', 'back', 'over', 'down', 'up', 'right',
    'do', 'does', 'sit', 'sits', 'ought', 'stay', 'stays', 'have', 'was', 'were', 'went', 'moving',
    'could', 'can', 'away', 'across', 'somewhere', 'anywhere', 'neatly', 'carefully', 'gently',
    'flat', 'upright', 'directly', 'straight', 'there', 'end up', 'both', 'will',
)  # fmt: skip
_DISPOSALS = ('away', 'out', 'out of the room', 'from the room', 'from the scene', 'out of here')
_NEW = ('new', 'another', 'more', 'extra', 'second', 'third', 'additional')
_OWN_WORDS = WORDS | {word for phrase in (*_LINKS, *_DISPOSALS, *_NEW) for word in phrase.split()}
_BESIDE = ('with', 'at', 'against', 'around')  # these say where to, if no other word does
_OFF = ('off', 'out of', 'from')
_PRONOUNS = (('it',), ('them',))


class Sentence:
    """One sentence, read a clause at a time, so that a clause may name what the last one added."""

    def __init__(self, text: str, scene: Resolver) -> None:
        self._text, self._scene = text, scene
        words = corrected(words_of(text), scene.own_words | _OWN_WORDS)
        self._clauses = clauses_of(plainly(words), scene)
        self._there: Words = ()  # the last destination
        self._holder = self._added = ''  # the last noun for a place, and the last new label
        self._kept: set[int] = set()
        if all(map(self._keeps, self._clauses)):
            raise self._unreadable()

    def __bool__(self) -> bool:
        return bool(self._clauses)

    def next(self, scene: Resolver) -> list[Command]:
        """The commands of the next clause, in the scene as the earlier ones have left it."""
        self._scene = scene
        self._keep()
        commands = self._carried_out(self._clauses.pop(0))
        mentioned = scene.mentioned
        self._keep()  # remove the chairs, but keep the red one
        scene.mentioned = mentioned
        left = [one for one in commands if not (one.subject and one.subject.id in self._kept)]
        if commands and not left:
            raise InputError(f'{self._text!r} both changes a thing and leaves it alone')
        return left

    def _keeps(self, clause: Clause) -> bool:
        return VERBS.get(clause.verb) == 'keep' and not self._has_place(clause.words)

    def _keep(self) -> None:
        """Consume the following clauses that name objects to leave alone."""
        while self._clauses and self._keeps(self._clauses[0]):
            self._kept.update(node.id for node in self._things(self._clauses.pop(0).words))

    def _carried_out(self, clause: Clause) -> list[Command]:
        action, words = VERBS.get(clause.verb, 'put'), clause.words
        if words[-1:] == ('there',) and self._there:
            clause = clause._replace(words=(words := (*words[:-1], *self._there)))
        kept = trimmed(words, after=_DISPOSALS)
        if action == 'remove' and self._goes_on():  # remove the cup from the desk and put it ...
            action = 'take' if any(occurrences(kept, _OFF)) else action
        if action == 'remove' or (action == 'take' and kept != words and not self._goes_on()):
            return [Command('remove', node) for node in self._things(kept)]
        if action == 'replace':
            return self._replacing(clause.verb, words)
        if action == 'take' and self._goes_on():
            listed = [words]
            while self._clauses[0].continues:
                listed.append(self._clauses.pop(0).words)
            things = [self._things(trimmed(one, after=('up', 'out', 'away'))) for one in listed]
            self._scene.mentioned = [node for some in things for node in some]
            if words[:1] == ('everything',):  # it is `it`, though it is several
                self._clauses[0] = self._clauses[0]._replace(
                    words=('them', *self._clauses[0].words[1:])
                )
            return []
        leaves = any(occurrences(words, _OFF)) and not self._has_place(words)
        if leaves or (
            action == 'take'
            and not any(occurrences(words, lexicon.DESTINATIONS))
            and not self._is_placing(clause)
        ):
            return self._taking(words)
        return self._placing(clause)

    def _goes_on(self) -> bool:
        """Whether the next clause says where this one's thing goes: `... and put it on the bed`."""
        following = next((one for one in self._clauses if not one.continues), None)
        return bool(following and following.words[:1] in _PRONOUNS)

    def _has_place(self, words: Words) -> bool:
        return any(self._splits(words))

    def _is_placing(self, clause: Clause) -> bool:
        """Whether `toss the ball on the sofa` gives a destination, or the ball's present place."""
        wanted = self._scene.read(clause.words)
        return self._has_place(clause.words) and not self._scene.candidates(wanted)

    def _things(self, words: Words) -> list[Node]:
        if not words:
            raise self._unreadable()
        wanted = self._scene.read(words)
        self._scene.mentioned, self._holder = self._scene.meant(wanted), self._holder_in(wanted)
        return self._scene.mentioned

    def _holder_in(self, wanted: Description) -> str:
        """The noun for the support in `the cup on the table`, or else the last such noun."""
        noun = wanted.anchor.noun if wanted.anchor else ''
        return self._holder if noun in ('', 'one') else noun

    def _replacing(self, verb: str, words: Words) -> list[Command]:
        for start, _, end in reversed(
            list(occurrences(words, ('with', 'for', 'by', 'into', 'to')))
        ):
            wanted = self._scene.read(words[end:])
            if words[end : end + 1] == ('the',) and self._scene.candidates(wanted):
                return self._swapping([*self._things(words[:start]), *self._things(words[end:])])
            things = self._things(words[:start])
            if wanted.count not in (None, len(things)):
                break
            return [Command('replace', node, label=self._label(wanted)) for node in things]
        else:
            listed = [trimmed(words, ('the places of', 'places of'), ('around', 'round', 'over'))]
            if self._clauses and self._clauses[0].continues:
                listed.append(
                    trimmed(self._clauses.pop(0).words, after=('around', 'round', 'over'))
                )
            if verb in ('swap', 'exchange', 'switch'):
                return self._swapping([node for one in listed for node in self._things(one)])
        raise self._unreadable()

    def _swapping(self, things: list[Node]) -> list[Command]:
        """Commands that put each of two objects on the other's support."""
        graph = self._scene.graph
        holders = [edge.object for node in things if (edge := graph.supports().get(node.id))]
        if not len(things) == len(set(holders)) == 2:
            raise InputError(
                f'{self._text!r}: only two things on different supports can change places'
            )
        targets = (Destination('on', graph.node(holder)) for holder in reversed(holders))
        return [to.commands(node)[0] for node, to in zip(things, targets, strict=True)]

    def _taking(self, words: Words) -> list[Command]:
        """Commands for `take the cup off the table`, which lets the cup go anywhere else."""
        if not any(occurrences(words, _OFF)):
            raise self._unreadable()
        for start, _, end in occurrences(words, ('away from', 'further from', 'farther from')):
            things = self._things(words[:start])
            target = destination(self._scene, 'near', self._scene.read(words[end:]), things)
            return [target._replace(negated=True).commands(node)[0] for node in things]
        things, supports = self._things(words), self._scene.graph.supports()
        if any(node.id not in supports for node in things):
            raise self._unreadable()
        edges = (supports[node.id] for node in things)
        node_of = self._scene.graph.node
        return [Command('unrelate', node_of(e[0]), e.predicate, node_of(e[2])) for e in edges]

    def _placing(self, clause: Clause) -> list[Command]:
        """Commands for a placement. `put the cup and the book on the bed` moves both there."""
        listed = [clause.words]
        while self._clauses and self._clauses[0].continues and self._shares_target(listed[-1]):
            listed.append(self._clauses.pop(0).words)
        adding = VERBS.get(clause.verb) == 'add'
        last, targets = self._reading(listed.pop(), adding)
        commands = [
            command
            for wanted in (*map(self._scene.read, listed), last)
            for target in targets or (None,)
            for command in self._commands(wanted, target, adding)
        ]
        for target in targets:
            self._there, self._holder = lexicon.split(str(target)), plain(target.place.label)
        moved = {command.subject.id: command.subject for command in commands if command.subject}
        self._scene.mentioned = list(moved.values())
        return commands

    def _shares_target(self, words: Words) -> bool:
        if not self._has_place(words):
            return True
        # move the book on the table and the cup to the bed
        moves = [any(occurrences(w, lexicon.DESTINATIONS)) for w in (words, self._clauses[0].words)]
        return moves == [False, True] and bool(self._scene.candidates(self._scene.read(words)))

    def _splits(self, words: Words) -> Iterator[tuple[Words, str, bool, Words]]:
        """Each way to split the words into a subject, a preposition, a negation and a place."""
        spans = list(occurrences(words, {*PREPOSITIONS, *lexicon.QUALIFIERS}))
        check_limit(len(spans), MAX_PREPOSITIONS, 'prepositions in a clause')
        usual = [span for span in spans if span[1] in PREPOSITIONS]
        for start, preposition, end in usual or [span for span in spans if span[1] in _BESIDE]:
            thing = trimmed(words[:start], after=_LINKS)
            negated = thing[-1:] == ('not',)
            thing = trimmed(thing[: len(thing) - negated], after=_LINKS)
            if trimmed(thing, lexicon.ARTICLES) and end < len(words):
                yield thing, preposition, negated, words[end:]

    def _reading(self, words: Words, adding: bool) -> tuple[Description, list[Destination]]:
        scene, splits = self._scene, list(self._splits(words))
        if adding and not splits:
            return scene.read(words), []
        readings, terse, errors = [], [], []
        for thing, preposition, negated, place in splits:
            try:
                wanted = scene.read(thing)
                is_new = adding or self._is_new(wanted)
                if is_new:
                    self._label(wanted)
                things, holder = [] if is_new else scene.meant(wanted), self._holder_in(wanted)
                targets = [
                    destination(scene, preposition, one, things, holder)._replace(negated=negated)
                    for one in self._places(place, is_new)
                ]
            except InputError as error:
                # The error itself would hold this frame, and so the graph, in a reference cycle.
                errors.append((type(error), str(error)))
                continue
            readings.append((wanted, targets))
            if splits[1:] and not (self._is_idle(wanted) or self._is_idle(scene.read(place))):
                terse.append((wanted, targets))
        # With one book and two tables, `the book on the table by the sofa` says which table.
        readings = terse or readings
        if len(readings) > 1:
            ways = (f'{wanted.text!r} {targets[0]}' for wanted, targets in readings)
            raise Ambiguous(f'{self._text!r} could mean {" or ".join(ways)}; give the ids')
        if not readings:
            if not errors:
                raise self._unreadable()
            kind, message = min(errors, key=lambda error: not issubclass(error[0], Ambiguous))
            raise kind(message)
        return readings[0]

    def _places(self, words: Words, is_new: bool) -> list[Description]:
        """The destinations. `on each table` gives several, which only new objects can have."""
        wanted = self._scene.read(words)
        if is_new and wanted.plural and words[0] in (*lexicon.EVERY, 'both'):
            return [Description(str(one.id), id=one.id) for one in self._scene.meant(wanted)]
        return [wanted]

    def _is_idle(self, wanted: Description) -> bool:
        """Whether the description would fit the same nodes without its relation."""
        bare = replace(wanted, anchor=None)
        return bare != wanted and self._scene.candidates(bare) == self._scene.candidates(wanted)

    def _is_new(self, wanted: Description) -> bool:
        """Whether to add an object: for `another cup`, or for `a vase` in a scene with none."""
        if set(wanted.modifiers).intersection(_NEW) or wanted.noun in _NEW:
            return True
        if not (wanted.indefinite and wanted.kind):
            return False
        found = self._scene.candidates(Description(wanted.noun, wanted.noun))
        if found and not any(wanted.kind.name in node.kind.hierarchy for node in found):
            listed = self._scene.listed(found)  # a cup may or may not be `a glass`
            raise Ambiguous(f'{wanted.text!r} could be {listed}, or new; give the id, or say "add"')
        return not found

    def _commands(
        self, wanted: Description, target: Destination | None, adding: bool
    ) -> list[Command]:
        if not (adding or self._is_new(wanted)):
            assert target
            things = self._scene.meant(wanted)
            if wanted.plural:  # `put the books on book 3` leaves that one where it is
                things = [node for node in things if node is not target.place] or things
            return [command for node in things for command in target.commands(node)]
        self._added = label = self._label(wanted)
        if target and target.negated:
            raise self._unreadable()
        if wanted.plural and not wanted.count:
            raise InputError(f'say how many to add, such as "add 2 {wanted.noun}s"')
        check_limit(wanted.count or 1, MAX_EDITS, 'edits')
        command = target.commands(Node(0, label))[0] if target else Command('add')
        return [command._replace(op='add', subject=None, label=label)] * (wanted.count or 1)

    def _label(self, wanted: Description) -> str:
        """The label of a new thing."""
        if wanted.anchor or wanted.excepted or wanted.id is not None or not wanted.noun:
            raise self._unreadable()
        words = trimmed(tuple(wanted.name.split()), _NEW)
        if words in ((), ('one',)):  # add a cup to the desk, and another to the shelf
            if not self._added:
                raise InputError(f'{self._text!r} does not say what to add')
            return self._added
        if words in _PRONOUNS:
            raise self._unreadable()
        return ' '.join(words)

    def _unreadable(self) -> InputError:
        return InputError(
            f'cannot read {self._text!r}; write it as "cup on table", "remove cup" or "add cup"'
        )
