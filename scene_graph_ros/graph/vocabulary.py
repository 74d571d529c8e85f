"""What we know about each class of thing, read from `vocabulary.yaml`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import yaml

from scene_graph_ros.geometry.arrays import Array

UNNAMED = 'object'
STRUCTURE = ('floor', 'wall', 'ceiling')


@dataclass(frozen=True)
class Kind:
    """One class. The fields are described at the top of `vocabulary.yaml`."""

    hierarchy: tuple[str, ...] = ()
    length: tuple[float, float] = (0, math.inf)
    height: tuple[float, float] = (0, math.inf)
    on: tuple[str, ...] = ()
    rests: str = ''
    hangs: str = ''
    holds: str = ''
    flat: str = ''
    backed: bool = False
    moves: bool = False
    ranked: bool = False
    parts: tuple[str, ...] = ()
    affords: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    when: dict[str, Any] = field(default_factory=dict, compare=False)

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

    def is_a(self, name: str) -> bool:
        return name in self.hierarchy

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
    for name, entry in yaml.load(text, yaml.CSafeLoader).items():
        parent = table[entry.pop('is')] if 'is' in entry else Kind()
        names = [name, *entry.pop('also', [])]
        own: dict[str, Any] = {'when': {}}
        own |= {key: tuple(v) if isinstance(v, list) else v for key, v in entry.items()}
        own['affords'] = own.get('affords', ()) + parent.affords
        kind = replace(parent, **own, hierarchy=(name, *parent.hierarchy))
        table.update(dict.fromkeys(names, kind))
    return table


@lru_cache(maxsize=4096)
def kind_of(label: str) -> Kind:
    """The class for any label. One that we do not know is a new class of object."""
    root = kinds()[UNNAMED]
    return kinds().get(plain(label)) or replace(root, hierarchy=(label, UNNAMED))


def spelling(label: str) -> str:
    """A known label in its usual case; any other text as it is."""
    return plain(label) if plain(label) in kinds() else label


@lru_cache(maxsize=4096)
def refinements(label: str) -> tuple[Kind, ...]:
    """The narrower classes that size or context can tell from `label`."""
    return tuple({k: None for k in kinds().values() if k.when and k.hierarchy[1] == label})
