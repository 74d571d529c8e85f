"""Correcting typing errors without changing real words: `bell` must not become `ball`."""

from collections.abc import Collection, Iterator
from functools import cache
from string import ascii_lowercase

from scene_graph_ros.graph.vocabulary import kinds, singulars
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.lexicon import Words

KEYBOARD = ('qwertyuiop', 'asdfghjkl', 'zxcvbnm')
SOUND_ALIKE = ('bp', 'uw', 'ck', 'sz', 'iy')
_SHORT_WORDS = ('as', 'is', 'be', 'me', 'we', 'not', 'for', 'can', 'her', 'sit', 'bit', 'win')
VOWELS = 'aeiou'
SHORTEST, LONGEST = 4, 24  # under four letters, nearly every slip is another word
MISSPELT = 7  # from this length, a wrong vowel seldom makes another word


def corrected(words: Words, own: Collection[str]) -> Words:
    """Replace each unknown word that is one typing error away from exactly one known word.

    The words in `own` are known too, and they win where there is a choice.
    """
    return tuple(_corrected(word, own) for word in words)


def _corrected(word: str, own: Collection[str]) -> str:
    def known(one: str) -> bool:
        return any(form in own or form in _known() for form in singulars(one))

    if not SHORTEST - 2 <= len(word) <= LONGEST or known(word) or "'" in word:
        return word
    if len(word) < SHORTEST:  # `bok` and `blu`, if the scene has such a thing
        doubled = (word[: i + 1] + word[i:] for i in range(1, len(word)))
        found = {*[word + 'e'] * (len(word) > 2), *doubled}.intersection(own)
        return found.pop() if len(found) == 1 and word not in _SHORT_WORDS else word
    found = set(filter(known, _slips(word))) or set(_mistyped(word)).intersection(own)
    found = {one for one in found if sorted(one) == sorted(word)} or found  # the likeliest slip
    found = {one for one in found if one in own} or found & _known() or found
    return found.pop() if len(found) == 1 else word


def _slips(word: str) -> Iterator[str]:
    """The words that one typing error could turn into this one. Its first letter may only move."""
    for i in range(1, len(word) + 1):
        start, rest = word[:i], word[i:]
        yield from (start + letter + rest for letter in ascii_lowercase)
        if rest:
            yield start[:-1] + rest[0] + start[-1] + rest[1:]
            if len(word) > SHORTEST or rest[0] == start[-1]:
                yield start + rest[1:]
            vowels = VOWELS * (rest[0] in VOWELS and len(word) >= MISSPELT)
            neighbours = _neighbours(rest[0]) * (len(word) > SHORTEST)
            yield from (start + letter + rest[1:] for letter in neighbours + vowels)


def _mistyped(word: str) -> Iterator[str]:
    """The word with one key changed to its neighbour. Short words give too many false hits."""
    for i in range(1, len(word)):
        yield from (word[:i] + key + word[i + 1 :] for key in _neighbours(word[i]))


def _neighbours(key: str) -> str:
    rows = (row for row in (*KEYBOARD, *SOUND_ALIKE) if key in row)
    return ''.join(row[max(row.index(key) - 1, 0) : row.index(key) + 2] for row in rows)


@cache
def _known() -> frozenset[str]:
    phrases = (
        *kinds(), *lexicon.PLACES, *lexicon.DESTINATIONS, *lexicon.QUALIFIERS, *lexicon.EXCEPTIONS,
        *lexicon.ARTICLES, *lexicon.INDEFINITE, *lexicon.EVERY, *lexicon.NUMBERS, *lexicon.ANYTHING,
        *lexicon.EVERYTHING, *lexicon.COLORS, *lexicon.EXTREMES, 'other', 'them', 'which', 'number',
        *lexicon.ROOMS, *lexicon.SHADES, 'upstairs', 'downstairs', 'square', 'coloured', 'colored',
    )  # fmt: skip
    return frozenset(word for phrase in phrases for word in phrase.split())
