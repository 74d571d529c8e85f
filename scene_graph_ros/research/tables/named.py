"""Our figures for the papers' tables, and the other measures of accuracy, each by its name."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.evaluation import views
from scene_graph_ros.graph.formats import read_graphs
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.research.inputs import frames_of
from scene_graph_ros.research.tables import (
    accuracy,
    approach,
    collision,
    editing,
    flats,
    goals,
    hidden,
    layouts,
    naming,
    nyu,
    real_moves,
    relations,
    relocalization,
    removal,
    restoring,
    retrieval,
    rooms,
    stereo,
    synthesis,
    tidying,
)
from scene_graph_ros.research.training.scans import scans
from scene_graph_ros.research.training.shots import Shot, simulated

# The thesis's numbers for those that it has.
NUMBERS = {
    '3.1': 'backgrounds', '3.2': 'backgrounds', '3.3': 'layers', '3.4': 'layers', '4.1': 'edits',
    '4.4': 'naming', '4.5': 'layouts', '4.6': 'layouts', '4.7': 'cycle', '4.8': 'layouts',
    'a.1': 'retrieval', 'a.2': 'retrieval',
}  # fmt: skip
REAL = (
    'rooms', 'removal', 'goals', 'relations', 'nyu', 'stereo', 'collision', 'tidy', 'moves',
    'retrieval',
    'places',
)  # fmt: skip


class Tables:
    """They run on `data`, or else on simulated rooms, which are kept in `folder`."""

    def __init__(self, data: Path | None, folder: Path, config: Config) -> None:
        self._data, self._folder = data, folder
        self._tables: dict[str, Callable[[], Iterator[str]]] = {
            'masks': lambda: accuracy.with_masks(config.changed({'detector.model': 'none'})),
            'objects': lambda: accuracy.with_detector(config),
            'rooms': lambda: rooms.rooms(data, config),
            'nyu': lambda: nyu.table(data or Path(), config),
            'removal': lambda: removal.table(data or Path(), config),
            'flats': lambda: flats.table(config),
            'approach': lambda: approach.approaches(config),
            'collision': lambda: collision.intrusions(data, config),
            'views': lambda: views.later_frames(frames_of(data, 720 if data else 240, 10, config)),
            'stereo': lambda: stereo.table(data or Path(), config),
            'backgrounds': lambda: hidden.backgrounds(self._shots, config),
            'layers': lambda: hidden.layers(self._shots, config),
            'depth': lambda: hidden.depth_errors(
                frames_of(data, 100, 1, config) if data else [s.frame() for s in self._shots],
                config,
            ),
            'edits': lambda: editing.table(config),
            'naming': lambda: chain(
                naming.recall(self._scans, config), naming.in_the_mapper(self._scans, config)
            ),
            'relations': lambda: relations.cross_validated(self._parts),
            'goals': lambda: goals.table(self._parts, config),
            'layouts': lambda: layouts.tables(self._parts, config),
            'cycle': lambda: naming.cycle(self._parts, config),
            'tidy': lambda: tidying.agreement(data or Path(), config),
            'moves': lambda: real_moves.table(data, self._folder / 'moves', config),
            'restore': lambda: restoring.table(self._folder / 'restore', config),
            'retrieval': lambda: retrieval.tables(self._parts, config),
            'places': lambda: relocalization.table(data or Path(), folder / 'places', config),
            'dreams': lambda: synthesis.dreams(config),
            'furnish': lambda: synthesis.ablations(config),
        }

    def named(self, text: str) -> str:
        """The table that a name or a number stands for."""
        name = NUMBERS.get(text := text.strip().lower(), text)
        if name not in self._tables:
            raise InputError(unknown('table', text, [*self._tables, *NUMBERS]))
        if name in REAL and self._data is None:
            raise InputError(f'{name} needs real data as its INPUT; see docs/evaluation.md')
        if self._data and name not in (*REAL, 'views', 'depth', 'naming', 'layouts', 'cycle'):
            raise InputError(f'{name} needs what only simulated rooms give, so it takes no INPUT')
        return name

    def lines(self, name: str) -> Iterator[str]:
        yield f'{name}, on {self._data or "simulated rooms"}'
        yield from self._tables[name]()

    @cached_property
    def _shots(self) -> list[Shot]:
        return list(map(Shot.load, simulated(self._folder / 'shots', held_out=True)))

    @cached_property
    def _scans(self) -> list[SceneGraph]:
        return (
            read_graphs(self._data) if self._data else scans(self._folder / 'scans', held_out=True)
        )

    @cached_property
    def _parts(self) -> list[SceneGraph]:
        return read_graphs(self._data) if self._data else layouts.held_out_parts()
