"""Where the room that was remembered as tidy is kept."""

from dataclasses import dataclass
from pathlib import Path

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import make_folder
from scene_graph_ros.graph.model import SceneGraph


@dataclass(frozen=True)
class TidyMemory:
    """The file of a remembered room. It is an ordinary graph file, with points."""

    path: Path

    @classmethod
    def beside(cls, graph_file: Path) -> 'TidyMemory':
        """The memory for a saved graph. Another replay into that folder leaves it in place."""
        return cls(graph_file.with_name(f'{graph_file.stem}.tidy.json'))

    @classmethod
    def of_robot(cls, config: Config, namespace: str) -> 'TidyMemory':
        name = '-'.join(['tidy', *filter(None, namespace.split('/'))])
        return cls(Path(config.node.data_dir, 'remembered', f'{name}.json').expanduser())

    def recall(self) -> SceneGraph | None:
        return SceneGraph.load(self.path) if self.path.exists() else None

    def remember(self, graph: SceneGraph) -> str:
        things = [node for node in graph.nodes if node.box and not node.kind.structural]
        if not things:
            raise InputError('there is nothing in the map to remember yet')
        make_folder(self.path.parent)
        graph.save(self.path)
        return f'the places of {len(things)} things are remembered as tidy, in {self.path}'

    def forget(self) -> str:
        """Forget the room. Its file is renamed rather than deleted, in case this is a mistake."""
        if not self.path.exists():
            return 'no room was remembered'
        kept = self.path.replace(self.path.with_suffix('.forgotten.json'))
        return f'the tidy room is forgotten; its file is now {kept}'
