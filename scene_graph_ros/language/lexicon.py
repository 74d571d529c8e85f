"""The words of the grammar, and the splitting of text into words."""

import re
from collections.abc import Collection, Iterator

from scene_graph_ros.graph.predicates import PREPOSITIONS, RULES
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.limits import check_limit

MAX_CHARACTERS = 1000
Words = tuple[str, ...]


def _meaning(meaning: str, phrases: str) -> dict[str, str]:
    return dict.fromkeys(phrases.split(', '), meaning)


PLACES = {**{name: name for name in RULES}, **PREPOSITIONS}  # where a thing is, or is to go
# These only say where it is to go. What `to` means depends on the two things.
DESTINATIONS = {
    **_meaning('standing on', 'onto, on to'),
    **_meaning('standing in', 'into'),
    **_meaning('close by', 'closer to, nearer to, nearer, toward, towards, up to'),
    'to': 'to',
}
# These pick out a thing by another. The bare `left` of `the left chair` is an extreme instead.
QUALIFIERS = {
    **{k: v for k, v in PLACES.items() if k not in ('left', 'right', 'front', 'cover')},
    **_meaning('standing on', 'from, off, off of, out of'),
    **_meaning('close by', 'at, around, against, adjacent to'),
    **_meaning('under', 'under, underneath, beneath, below'),
    **_meaning('above', 'above, over'),
    **_meaning('nearest', 'nearest, nearest to, closest, closest to'),
    **_meaning('farthest', 'farthest from, furthest from, farther from, further from'),
    **_meaning('farthest', 'farthest away from, furthest away from'),
    **_meaning('far', 'far from, far away from, away from'),
    **_meaning('holding', 'with, holding, has, have, without'),
}
EXCEPTIONS = ('except', 'except for', 'but', 'but not', 'apart from', 'other than')
ARTICLES = ('the', 'this', 'that', 'these', 'those', 'my', 'our', 'your', 'his', 'her', 'their')
INDEFINITE = ('a', 'an', 'some', 'any')
EVERY = ('all', 'every', 'each')
NUMBERS = {
    **{word: count for count, word in enumerate(
        ('one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten', 'eleven',
         'twelve'), start=1)},
    'both': 2, 'couple': 2, 'pair': 2, 'dozen': 12,
}  # fmt: skip
ANYTHING = ('thing', 'object', 'item', 'something', 'one')
EVERYTHING = ('everything', 'anything', 'whatever', 'what', 'stuff')
COLORS = {
    **{name: name for name in (
        'red', 'orange', 'yellow', 'green', 'blue', 'purple', 'pink', 'brown', 'beige', 'white',
        'grey', 'black',
    )},
    'gray': 'grey', 'silver': 'grey', 'violet': 'purple', 'navy': 'blue', 'cream': 'beige',
    'tan': 'beige', 'gold': 'yellow', 'maroon': 'red',
}  # fmt: skip
SHADES = {'dark': ('black', 'brown'), 'pale': ('white', 'beige'), 'light': ('white', 'beige')}
# What people also mean by a word, where nothing has that class.
LOOSELY = {'computer': 'laptop', 'screen': 'laptop'}
ROOMS = {
    name: names.split(', ')[0]
    for names in (
        'room', 'kitchen, kitchenette', 'dining room, diningroom', 'bedroom, bed room, guest room',
        'living room, lounge, sitting room, livingroom, front room, family room, den',
        'bathroom, bath room, restroom, washroom, shower room', 'office, study',
        'meeting room, conference room', 'classroom', 'lab, laboratory',
        'corridor, hall, hallway, passage', 'lobby, foyer, entrance, reception',
        'utility room, laundry room', 'storage room, storeroom, store room, pantry', 'garage',
        'workshop', 'library', 'shop', 'stairwell', 'basement, cellar', 'attic, loft',
        'garden, yard', 'balcony', 'nursery',
    )
    for name in names.split(', ')
}  # fmt: skip
_SHORTHAND = {
    '&': 'and', '->': 'to', '=>': 'to', '\u2192': 'to', 'pls': 'please', 'plz': 'please',
    'thx': 'thanks', 'teh': 'the', 'hte': 'the', 'ontop': 'on top', 'infront': 'in front',
    'nextto': 'next to', "that's": 'that is', 'thats': 'that is', "what's": 'what is',
    'whats': 'what is', "can't": 'can not', 'dont': 'do not', 'wheres': "where's", 'u': 'you',
    "there's": 'there is', 'theres': 'there is',
}  # fmt: skip
# The measure that a word compares things by, and whether it wants the most (1) or the least (-1).
EXTREMES = {
    word: (measure, sign)
    for measure, sign, words in (
        ('volume', 1, 'big bigger biggest large larger largest huge'),
        ('volume', -1, 'small smaller smallest little tiny'),
        ('top', 1, 'tall taller tallest high higher highest upper top'),
        ('top', -1, 'low lower lowest short shorter shortest bottom'),
        ('length', 1, 'long longer longest wide wider widest'),
        ('leftward', 1, 'left leftmost'),
        ('leftward', -1, 'right rightmost'),
    )
    for word in words.split()
}


def split(text: str) -> Words:
    """Lower-case words. Every punctuation mark that separates clauses becomes a comma."""
    spaced = re.sub(r'[,;]|[.!?](?=[\s.!?]|$)', ' , ', plain(text).replace('\u2019', "'"))
    words = re.sub(r'"|#(?=\d)', '', spaced).strip(', ').split()
    spelt = ' '.join(_SHORTHAND.get(word, word) for word in words).replace("n't", ' not')
    return tuple(re.sub(r'\b(\d+) ?x(?= [^\d])', r'\1', spelt).split())


def words_of(text: str) -> Words:
    """The words that a user typed."""
    check_limit(len(text), MAX_CHARACTERS, 'characters in a phrase')
    return split(text)


def occurrences(words: Words, phrases: Collection[str]) -> Iterator[tuple[int, str, int]]:
    """The start, text and end of each phrase in the words, in order. The longest one wins."""
    start = 0
    while start < len(words):
        found = leading(words[start:], phrases)
        end = start + max(len(found.split()), 1)
        if found:
            yield start, found, end
        start = end


def leading(words: Words, phrases: Collection[str]) -> str:
    """The longest of the phrases that the words start with; empty if there is none."""
    starts = (' '.join(words[:end]) for end in range(min(len(words), 6), 0, -1))
    return next((start for start in starts if start in phrases), '')


def trimmed(words: Words, before: Collection[str] = (), after: Collection[str] = ()) -> Words:
    """Strip the `before` phrases from the start of the words, and `after` from the end."""
    while found := leading(words, before):
        words = words[len(found.split()) :]
    while count := next((n for n in (4, 3, 2, 1) if ' '.join(words[-n:]) in after), 0):
        words = words[:-count]
    return words
