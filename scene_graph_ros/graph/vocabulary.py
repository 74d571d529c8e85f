"""What we know about each class of thing, read from `vocabulary.yaml`."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import yaml

from scene_graph_ros.geometry.arrays import Array

UNNAMED = 'object'
STRUCTURE = ('floor', 'wall', 'ceiling')

_NOT_INHERITED: dict[str, Any] = {
    'also': (),
    'includes': (),
    'looks': '',
    'broad': False,
    'rarity': 1,
}
_IRREGULAR = {
    'men': 'man',
    'women': 'woman',
    'children': 'child',
    'mice': 'mouse',
    'cacti': 'cactus',
}
_ENDINGS = (('s', ''), ('es', ''), ('ies', 'y'), ('ves', 'f'), ('ves', 'fe'))
# What follows one of these words only describes the thing: a table with drawers.
_QUALIFIER = re.compile(r' (?:with|without|for|on|in|at|by|near|under|from|next to) | ?[(,]')
# A pile of books is books, where a picture of a dog is a picture.
_AMOUNTS = ('pile', 'stack', 'pair', 'set', 'bunch', 'row', 'piece', 'group', 'roll', 'heap')


@dataclass(frozen=True)
class Kind:
    """One class. The fields are described at the top of `vocabulary.yaml`."""

    hierarchy: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    like: str = ''
    looks: str = ''
    broad: bool = False
    rarity: int = 1
    length: tuple[float, float] = (0, math.inf)
    width: tuple[float, float] = (0, math.inf)
    height: tuple[float, float] = (0, math.inf)
    elevation: tuple[float, float] = (-math.inf, math.inf)
    on: tuple[str, ...] = ()
    rests: str = ''
    hangs: str = ''
    holds: str = ''
    flat: str = ''
    fitted: bool = False
    backed: bool = False
    reflects: bool = False
    moves: bool = False
    ranked: bool = False
    parts: tuple[str, ...] = ()
    affords: tuple[str, ...] = ()
    states: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.hierarchy[0]

    @property
    def structural(self) -> bool:
        return 'structure' in self.hierarchy

    @property
    def posture(self) -> str:
        """How it is when it has been set down: standing or lying."""
        return 'lying' if self.rests == 'lying on' else 'standing'

    @cached_property
    def lineage(self) -> tuple[str, ...]:
        """Every class that it counts as, narrowest first: its hierarchy, and that of its `like`."""
        borrowed = kinds()[self.like].hierarchy if self.like else ()
        return (*(name for name in self.hierarchy if name not in borrowed), *borrowed)

    def is_a(self, name: str) -> bool:
        """Whether it counts as this class, under any of that class's names."""
        return _usual_name(name) in self.lineage

    def among(self, names: Iterable[str], broad: bool = True) -> list[str]:
        """Those of the names that it counts as, narrowest first.

        Trained networks and priors know fewer classes than we do, and some under other names.
        Without `broad`, the two broadest classes, such as furniture and object, do not count.
        """
        lineage = self.lineage if broad else self.lineage[:-2] or self.lineage[:1]
        found = (name for name in names if _usual_name(name) in lineage)
        return sorted(found, key=lambda name: lineage.index(_usual_name(name)))

    def akin(self, other: 'Kind') -> bool:
        """Whether one is the other or a sort of it, as an armchair is of a chair."""
        if UNNAMED in (self.name, other.name):
            return self.name == other.name
        return self.is_a(other.name) or other.is_a(self.name)

    def misfit(self, length: float, height: float) -> tuple[float, float]:
        """How many times too small, and too large, such a thing is for this class; 1 if it fits."""
        small = max(1, self.length[0] / max(length, 1e-3), self.height[0] / max(height, 1e-3))
        return small, max(1, length / self.length[1], height / self.height[1])


class Kinds:
    """The classes of many nodes, so that each question is asked once of each class."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._all = [kind_of(label) for label in labels]
        self._distinct = {kind.name: kind for kind in self._all}
        numbers = {name: number for number, name in enumerate(self._distinct)}
        self.numbers = np.array([numbers[kind.name] for kind in self._all], int)

    def __getitem__(self, index: int) -> Kind:
        return self._all[index]

    def having(self, question: Callable[[Kind], Any]) -> Array:
        """The answer for each node."""
        return np.array([question(kind) for kind in self._distinct.values()])[self.numbers]


def plain(text: str) -> str:
    """Lower case with single spaces, so that `Standing_On` reads as `standing on`."""
    return ' '.join(normalize('NFKC', text).replace('_', ' ').casefold().split())


@cache
def kinds() -> dict[str, Kind]:
    """Every class, by each of its names."""
    table: dict[str, Kind] = {}
    text = Path(__file__).with_name('vocabulary.yaml').read_bytes()
    for name, entry in _value(yaml.compose(text, yaml.CBaseLoader)).items():
        parent = table[entry.pop('is')] if 'is' in entry else Kind()
        entry['affords'] = tuple(dict.fromkeys(entry.get('affords', ()) + parent.affords))
        entry['hierarchy'] = (name, *parent.hierarchy)
        kind = Kind(**vars(parent) | _NOT_INHERITED | entry)
        table.update(dict.fromkeys((name, *kind.also, *kind.includes), kind))
    return table


def _value(node: Any, key: str = '') -> Any:
    """A YAML node's value, typed by its field. `yaml.load` takes three times as long."""
    if isinstance(node, yaml.MappingNode):
        return {name.value: _value(value, name.value) for name, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        read = float if key in ('length', 'width', 'height', 'elevation') else str
        return tuple(read(item.value) for item in node.value)
    if key == 'rarity':
        return int(node.value)
    return {'true': True, 'false': False}.get(node.value, node.value)


def classes() -> list[Kind]:
    """Every class once, parents before their children."""
    return [kind for name, kind in kinds().items() if name == kind.name]


def _usual_name(name: str) -> str:
    return kinds()[name].name if name in kinds() else name


def singulars(phrase: str) -> Iterator[str]:
    """The phrase, and then what it may be the plural of."""
    yield phrase
    start, space, last = phrase.rpartition(' ')
    if last in _IRREGULAR:
        yield start + space + _IRREGULAR[last]
    for plural, singular in _ENDINGS:
        if last.endswith(plural) and len(last) > len(plural) + 1:
            yield phrase.removesuffix(plural) + singular


@lru_cache(maxsize=4096)
def named(phrase: str) -> Kind | None:
    """The class of which plain text is a name, in the singular or the plural."""
    spellings = (phrase, phrase.replace('-', ' '), re.sub('[ -]', '', phrase))
    names = (name for spelt in spellings for name in singulars(spelt))
    return next((kinds()[name] for name in names if name in kinds()), None)


def _head(phrase: str) -> Kind | None:
    """The class of a noun phrase: the longest name that ends it, before any qualifier."""
    phrase = _QUALIFIER.split(phrase, maxsplit=1)[0].rstrip('0123456789 #.-')
    words = phrase.split()
    end = words.index('of') if 'of' in words else len(words)
    if 0 < end < len(words) and set(singulars(words[end - 1])).intersection(_AMOUNTS):
        return _head(' '.join(words[end + 1 :]))
    if 'toy' in words[: end - 1] and not named(phrase):
        return kinds()['toy']
    starts = range(max(end - 4, 0), end)
    tails = (' '.join(words[start:stop]) for stop in (len(words), end) for start in starts)
    head = next(filter(None, map(named, tails)), None)
    if head and head.is_a('animal') and {'stuffed', 'plush'}.intersection(words):
        return kinds()['stuffed animal']
    return head


@lru_cache(maxsize=4096)
def kind_of(label: str) -> Kind:
    """The class for any label: a `wooden table` is a table. An unknown one is a new class."""
    if known := named(plain(label)):
        return known
    head = _head(plain(label))
    if head and not head.broad:
        return head
    parent = head or kinds()[UNNAMED]  # a `bread machine` is a new class of appliance
    return replace(parent, **_NOT_INHERITED, hierarchy=(label, *parent.hierarchy))


def spelling(label: str) -> str:
    """A known label in its usual case; any other text as it is."""
    return plain(label) if plain(label) in kinds() else label
