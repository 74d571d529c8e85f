"""What a search asks for: the thing in `where is the red mug?`, or a purpose."""

from dataclasses import replace
from typing import NamedTuple

from scene_graph_ros.errors import InputError
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.descriptions import Description
from scene_graph_ros.language.lexicon import Words, occurrences, trimmed, words_of
from scene_graph_ros.language.references import Resolver

_OPENINGS = (
    ',', 'please', 'can you', 'could you', 'find', 'show', 'locate', 'search for', 'look for',
    'get me', 'bring me', 'give me', 'fetch', 'me', 'go to', 'take me to', 'list', 'where is',
    'where are', "where's", 'where did i put', 'where did i leave', 'is there', 'are there',
    'do we have', 'do i have', 'do you see', 'have you seen', 'i need', 'i want', "i'd like",
    'i would like', "i'm looking for", 'i am looking for',
)  # fmt: skip
_CLOSINGS = (',', 'please', 'here', 'in here', 'around', 'anywhere', 'nearby', 'for me')
# A purpose follows one of these.
_LINKS = ('to', 'for', 'that', 'which', 'where', 'used', 'i', 'you', 'we', 'can', 'so')
_VAGUE = (
    *lexicon.ANYTHING, *lexicon.EVERYTHING, 'somewhere', 'anywhere', 'place', 'spot', 'way', 'area',
    'space', 'surface', 'source', 'vessel', 'supplies',
)  # fmt: skip
_PERSONAL = ('where', 'what', 'how', 'i', "i'm", "it's", 'it', 'to', 'for')


class Question(NamedTuple):
    """A parsed search. `purpose` is empty unless it asks for one, as `somewhere to sit` does."""

    thing: Description
    purpose: Words = ()
    remark: str = ''  # why nothing can fit

    @property
    def reading(self) -> str:
        """How the words were read, for the user."""
        thing = self.thing
        if self.purpose:
            return f'a purpose: {" ".join(self.purpose)}'
        if self.remark:
            return f'{thing.text} ({self.remark})'
        if thing.kind and not thing.modifiers and thing.kind.name != thing.noun:
            return f'{thing.text} ({thing.kind.name})'
        return thing.text


def question_of(text: str, scene: Resolver) -> Question:
    typed = words_of(text)
    words = typed if ' '.join(typed) in scene.labels else trimmed(typed, _OPENINGS, _CLOSINGS)
    if not words:
        raise InputError('say what to find, such as "the red mug" or "somewhere to sit"')
    thing = scene.with_room(_read(words, scene))
    if thing.anchor and (remark := scene.missing_room(thing)):
        return Question(thing, remark=remark)
    if scene.candidates(thing) and not (words[0] in _PERSONAL and not thing.anchor):
        return Question(thing)
    links = (at for at, _, _ in occurrences(words, _LINKS) if _starts_purpose(words, at))
    start = next(links, len(words))
    head = _read(words[:start], scene)
    broad = head.noun in _VAGUE or bool(head.kind and head.kind.broad)
    if words[0] in _PERSONAL and not head.anchor:
        return Question(head, words)
    if start < len(words):  # a table to eat at is a table
        return Question(head, () if _is_known(head, scene) and not broad else words[start:])
    if head.modifiers[:1] in (('something',), ('anything',)) and not head.kind:
        rest = (*head.modifiers[1:], head.noun)
        head, broad = replace(head, noun='something', modifiers=rest), True
    doing = tuple(w for w in head.modifiers if w not in lexicon.COLORS | lexicon.EXTREMES)
    return Question(head, doing if broad and not head.anchor else ())  # a cooking appliance


def _read(words: Words, scene: Resolver) -> Description:
    """Parse a noun phrase. A typo is corrected only if the result is a known object."""
    thing = scene.read(words)
    spelt = scene.corrected(thing)
    if spelt == thing:
        return thing
    if (_is_known(spelt, scene) and spelt.noun != thing.noun) or scene.candidates(spelt):
        return spelt
    return thing


def _is_known(thing: Description, scene: Resolver) -> bool:
    return thing.noun not in _VAGUE and (thing.kind is not None or thing.noun in scene.labels)


def _starts_purpose(words: Words, at: int) -> bool:
    """Whether a purpose starts at this word. It does not in `next to the sofa`."""
    inside = (range(start, end) for start, _, end in occurrences(words, lexicon.QUALIFIERS))
    rest = trimmed(words[at:], ('that', 'which', 'is', 'are', 'not'))
    return not any(at in span for span in inside) and not lexicon.leading(rest, lexicon.QUALIFIERS)
