"""Common sense about where everyday things are kept, from `homes.yaml`."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from scene_graph_ros.files import read_yaml
from scene_graph_ros.graph.vocabulary import Kind, kind_of, named, plain
from scene_graph_ros.planning.tidying.beliefs import SURE
from scene_graph_ros.planning.tidying.belonging.preferences import Preferences

ALIKE = 0.4  # the cosine between two names at which an unknown thing is kept as a known one is


class Home(NamedTuple):
    """One entry of `homes.yaml`, which describes the fields."""

    name: str
    to: tuple[str, ...]
    otherwise: tuple[str, ...]
    fine: tuple[str, ...]
    sure: float

    def suits(self, holder: Kind) -> bool:
        return any(map(holder.is_a, self.to + self.fine))

    def tolerates(self, holder: Kind) -> bool:
        return self.suits(holder) or any(map(holder.is_a, self.otherwise))


@cache
def _homes() -> dict[str, Home]:
    """By the name of each thing."""
    homes: dict[str, Home] = {}
    for name, entry in read_yaml(Path(__file__).with_name('homes.yaml')).items():
        to, otherwise, fine = (tuple(entry.get(key, ())) for key in ('to', 'or', 'fine'))
        home = Home(name, to, otherwise, fine, entry.get('sure', SURE))
        homes |= dict.fromkeys(entry['things'], home)
    return homes


def home_of(label: str, crowd: Preferences) -> Home | None:
    """The home of a label's class. An unknown label gets that of the most similar name."""
    homes, name = _homes(), plain(label)
    if name in homes:
        return homes[name]
    if found := [one for one in kind_of(label).lineage if one in homes]:
        return homes[found[0]]
    if named(name) or not (nearest := crowd.most_like(label, list(homes), ALIKE)):
        return None
    return homes[nearest]
