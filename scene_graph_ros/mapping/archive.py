"""The folder of saved maps. Callers give names, never paths."""

import re
import time
import uuid
from pathlib import Path

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping import storage

LATEST = 'latest'


class Archive:
    """NAME.json is a graph, and NAME.npz the map to resume from."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser().resolve()

    @staticmethod
    def fresh_name() -> str:
        """A name for one run's automatic saves, so that no run overwrites another's."""
        return f'autosave-{time.strftime("%Y%m%d-%H%M%S")}-{uuid.uuid4().hex[:4]}'

    def save(self, name: str, overwrite: bool, graph: SceneGraph, arrays: dict[str, Array]) -> Path:
        """Write a graph and a map's snapshot, and return the graph's path."""
        if not re.fullmatch(r'\w[\w .-]{0,59}', name) or name == LATEST:
            raise InputError(
                f'{name!r:.80} is not a name to save under; use up to 60 letters, digits, spaces, '
                f'dots and dashes, other than {LATEST!r}'
            )
        paths = self.folder / f'{name}.json', self.folder / f'{name}.npz'
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f'cannot make {self.folder}: {error.strerror}; set node.data_dir'
            ) from error
        if any(path.is_symlink() for path in paths):
            raise InputError(
                f'{name!r} is a link, which may lead out of the data folder; use another name'
            )
        if not overwrite and any(path.exists() for path in paths):
            raise InputError(f'{name!r} is already saved; use another name, or set overwrite')
        storage.write(arrays, paths[1])
        graph.save(paths[0])
        return paths[0]

    def find(self, name: str) -> Path | None:
        """The map saved under this name. `latest` is the newest, or None if there is none yet."""
        maps = {path.stem: path for path in self.folder.glob('*.npz')}
        if name == LATEST:
            return max(maps.values(), key=lambda path: path.stat().st_mtime_ns, default=None)
        if name not in maps:
            raise InputError(f'in {self.folder}: {unknown("saved map", name, maps)}')
        return maps[name]
