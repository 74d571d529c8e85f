"""Parsing a noun phrase, such as `both red chairs near the big table`, into its parts."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from scene_graph_ros.graph.vocabulary import Kind, named, singulars
from scene_graph_ros.language import lexicon
from scene_graph_ros.language.lexicon import Words, occurrences, trimmed

_LINKS = (
    'that', 'which', 'is', 'are', 'right', 'just', 'currently', 'sitting', 'lying', 'standing',
    'located', 'directly', 'up', 'over', 'down', 'placed',
)  # fmt: skip
_SIDES = {f'{word} the {side}': side for word in ('on', 'to') for side in ('left', 'right')}
NOT = 'not-'  # marks a modifier that the thing must not have
_OWN = ('noun', 'modifiers', 'id', 'count', 'plural', 'indefinite', 'name')
_DETERMINERS = (*lexicon.ARTICLES, *lexicon.INDEFINITE, *lexicon.EVERY, 'of', 'only', 'just')


@dataclass(frozen=True)
class Description:
    """A parsed noun phrase.

    `noun` is a label or a class in the singular, or else the last word. It is empty if any object
    fits.
    """

    text: str
    noun: str = ''
    modifiers: Words = ()
    id: int | None = None
    count: int | None = None
    plural: bool = False
    indefinite: bool = False
    relation: str = ''
    anchor: 'Description | None' = None  # what it has that relation to
    negated: bool = False  # it does not have the relation
    excepted: 'Description | None' = None
    name: str = ''  # the noun and its modifiers, in their own order

    @property
    def kind(self) -> Kind | None:
        """The noun's class, or None if only a broader class fits, as `vehicle` does for `bus`."""
        kind = named(self.noun)
        return None if kind and self.noun in kind.includes else kind


def description_of(words: Words, labels: Collection[str] = ()) -> Description:
    """Parse a noun phrase. Each of the scene's `labels` is read as one name."""
    text = ' '.join(words)
    if held := re.fullmatch(
        r'(the .+?) (?:where (the .+) (?:is|are)|(?:that )?(the .+) (?:is|are) on)', text
    ):
        words = tuple(f'{held[1]} with {held[2] or held[3]}'.split())
    if not any(_is_name(one, labels) for one in (words, trimmed(words, _DETERMINERS))):
        words = _without_genitive(words)
        for start, _, end in occurrences(words, lexicon.EXCEPTIONS):
            rest, excepted = (description_of(part, labels) for part in (words[:start], words[end:]))
            # In `everything but the book on the table`, nothing that is elsewhere is meant.
            if excepted.anchor and not rest.anchor and (not rest.noun or 'from' in words[end:]):
                rest = replace(excepted, **{key: getattr(rest, key) for key in _OWN})
            return replace(rest, text=text, excepted=excepted)
        if words[-1:] and words[-1] in ('upstairs', 'downstairs') and words[1:]:
            words = (*trimmed(words[:-1], after=_LINKS), 'in', 'the', words[-1], 'rooms')
        for start, word, end in occurrences(words, {*lexicon.QUALIFIERS, *_SIDES}):
            before = trimmed(words[:start], after=_LINKS)
            negated = before[-1:] == ('not',)
            before = trimmed(before[: len(before) - negated], after=_LINKS)
            if not trimmed(before, _DETERMINERS) and before[:1] != ('all',):
                continue
            own = replace(_simple(before, labels), text=text)
            if word in _SIDES and end == len(words) and not negated:
                return replace(own, modifiers=(*own.modifiers, _SIDES[word]))
            if word in lexicon.QUALIFIERS and end < len(words):
                anchor = description_of(
                    trimmed(words[end:], after=('on it', 'in it', 'on top', 'on them')), labels
                )
                relation, negated = lexicon.QUALIFIERS[word], negated != (word == 'without')
                return replace(own, relation=relation, anchor=anchor, negated=negated)
    return _simple(words, labels)


def _without_genitive(words: Words) -> Words:
    """Rewrite `the desk's lamp` and `the contents of the desk` as objects on the desk."""
    text = re.sub(r'^(?:all )?(?:the )?contents of ', 'everything in ', ' '.join(words))
    owned = re.fullmatch(r"(the (?:\S+ ){0,2}(\S+))'s (.+)", text)
    kind = named(owned[2]) if owned else None
    if owned and kind and not kind.moves:
        text = f'the {owned[3]} on {owned[1]}'
    return tuple(text.split())


def _simple(words: Words, labels: Collection[str]) -> Description:
    text, count, number, determiners = ' '.join(words), None, None, set()
    while words and ' '.join(words) not in labels:
        if len(words) > 1 and not _is_name(words, labels) and (given := _count(words)):
            count = given
        elif words[0] not in _DETERMINERS:
            break
        determiners.add(words[0])
        words = words[1:]
    if words and re.fullmatch(r'-?\d{1,19}', words[-1]) and ' '.join(words) not in labels:
        number, words = int(words[-1]), trimmed(words[:-1], after=('number', 'id', 'node'))
    words = words if _is_name(words, labels) else _reordered(words)
    start, end = _noun_in(words, labels)
    said, modifiers = ' '.join(words[start:end]), words[:start] + words[end:]
    noun = next((one for one in singulars(said) if one in labels), '') or singular(said)
    if (count or 1) > 1 and 'pairs' not in modifiers and noun == 'glasses' and noun not in labels:
        noun = 'glass'  # spectacles are counted in pairs
    plural = said != noun or bool(determiners.intersection(lexicon.EVERY)) or (count or 1) > 1
    if said in lexicon.EVERYTHING and said not in labels:
        noun, plural = '', True
    indefinite = bool(determiners.intersection(lexicon.INDEFINITE)) or (
        count is not None and not determiners.intersection(('both', 'the', 'all'))
    )
    name = ' '.join((*words[:start], noun, *words[end:])).strip()
    return Description(text, noun, modifiers, number, count, plural, indefinite, name=name)


def _reordered(words: Words) -> Words:
    """Move adjectives before the noun: `chair that is not red` becomes `not-red chair`."""
    text = re.sub(r'\b(?:not |non[ -])(?=\w)', NOT, ' '.join(words))
    text = re.sub(r'^(.+) (?:that|which) (?:is|are) (?:the )?(\S+)$', r'\2 \1', text)
    text = re.sub(r'^(everything|anything) else$', r'other \1', text)
    text = re.sub(rf'\b(?:light|dark|pale|bright)[ -](?=(?:{"|".join(lexicon.COLORS)}) )', '', text)
    text = re.sub(r'^(everything|anything) (\S+)$', r'\2 \1', text)
    text = re.sub(r'^(\S+) (?:one )?of (?:the )?(?:two |three )?(.+)$', _of_several, text)
    return tuple(re.sub(r'[ -]colou?red\b', '', text).split())


def _of_several(match: re.Match[str]) -> str:
    """Rewrite `larger of the two tables` so that it names one table."""
    return f'{match[1]} {singular(match[2])}' if match[1] in lexicon.EXTREMES else match[0]


def _noun_in(words: Words, labels: Collection[str]) -> tuple[int, int]:
    """The span of the noun: the longest name that ends the words.

    In `picture of a dog`, the noun is `picture`.
    """
    start = next((i for i in range(len(words)) if _is_name(words[i:], labels)), len(words) - 1)
    if 'of' in words[1:start]:
        first, end = _noun_in(words[: words.index('of', 1)], labels)
        if _is_name(words[first:end], labels):
            return first, end
    return max(start, 0), len(words)


def _count(words: Words) -> int | None:
    if words[0] == 'pair' and (kind := named(words[-1])) and kind.name in _PAIRED:
        return 1
    return int(words[0]) if re.fullmatch(r'\d{1,9}', words[0]) else lexicon.NUMBERS.get(words[0])


_PAIRED = ('shoe', 'boots', 'slippers', 'socks', 'gloves', 'glasses', 'scissors', 'trousers')


def singular(noun: str) -> str:
    """The singular of a plural noun. `glasses` and `stairs` stay, since each is one object."""
    if noun == 'ones':
        return 'one'
    kind = named(noun)
    if kind is None or noun == kind.name:
        return noun
    return next((one for one in list(singulars(noun))[1:] if named(one) == kind), noun)


def _is_name(words: Words, labels: Collection[str]) -> bool:
    text = ' '.join(words)
    return named(text) is not None or any(one in labels for one in singulars(text))
