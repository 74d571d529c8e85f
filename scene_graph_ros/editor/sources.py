"""Where the editor's map comes from: a saved one here, and the live nodes in `nodes/editor.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.formats import graph_file, read_graph
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.language.questions import question_of
from scene_graph_ros.language.search import index_of
from scene_graph_ros.mapping.corrections.model import Outcome
from scene_graph_ros.mapping.corrections.saved import SavedMap
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.tidying.restoring.memory import TidyMemory
from scene_graph_ros.report.viewer import LabelledCloud

HITS = 50


class Found(NamedTuple):
    """How the words were read, and the id and score of each match."""

    reading: str
    hits: list[tuple[int, float]]


class Source(ABC):
    """`graph` is replaced, never changed. `problem` says why there is none, or no newer one."""

    live = False

    def __init__(self, title: str, tidy_room: TidyMemory, config: Config) -> None:
        self.title, self._config, self.graph = title, config, SceneGraph()
        self.tidy_room, self.problem = tidy_room, ''
        self.corrections: Sequence[Outcome] = ()

    @abstractmethod
    def correct(self, correction: Mapping[str, Any]) -> Outcome:
        """Apply a correction. When this returns, `graph` and `corrections` show the result."""

    def refresh(self) -> None:  # noqa: B027
        """Take in what another process has changed."""

    def cloud(self) -> LabelledCloud | None:
        """The map's full cloud, if there is one, which is denser than the nodes' own points."""
        return None

    def picture(self, node_id: int) -> bytes | None:
        """The JPEG that the map keeps of a node."""
        return None

    def search(self, text: str) -> Found:
        index = index_of(self.graph, self._config)
        hits = [(match.node.id, match.score) for match in index.search(text, HITS)]
        return Found(question_of(text, index).reading, hits)

    def send(self, goal: Goal | None) -> None:
        """Give the robot a goal, or take its goal back."""
        raise InputError('a saved map has no robot; run scene-graph editor with no file for that')


class SavedSource(Source):
    """A graph file. It can be corrected if its map lies beside it."""

    def __init__(self, path: Path, config: Config) -> None:
        self.path = graph_file(path)
        name = self.path.resolve().parent.name if self.path.stem == 'graph' else self.path.stem
        super().__init__(name, TidyMemory.beside(self.path), config)
        self._map: SavedMap | None = None
        self._pictures: Mapping[int, bytes] = {}
        self._cloud: LabelledCloud | None = None
        self._seen = 0
        self.refresh()

    def refresh(self) -> None:
        if self._seen and self._written() in (0, self._seen):
            return
        self._seen = self._written()
        if SavedMap.file_for(self.path):
            self._map = SavedMap(self.path)
            self._show(self._map)
        else:
            self._map, self._cloud, self.graph = None, None, read_graph(self.path)

    def correct(self, correction: Mapping[str, Any]) -> Outcome:
        self.refresh()
        if self._map is None:
            raise InputError(
                f'there is no map beside {self.path.name} to correct; scene-graph replay writes one'
            )
        outcome = self._map.correct(correction)
        self._seen = self._written()
        self._show(self._map)
        return outcome

    def cloud(self) -> LabelledCloud | None:
        return self._cloud

    def picture(self, node_id: int) -> bytes | None:
        return self._pictures.get(node_id)

    def _show(self, saved: SavedMap) -> None:
        self.graph, self._pictures = saved.graph(), saved.pictures()
        self._cloud, self.corrections = saved.cloud(), saved.corrections()

    def _written(self) -> int:
        return self.path.stat().st_mtime_ns if self.path.exists() else 0
