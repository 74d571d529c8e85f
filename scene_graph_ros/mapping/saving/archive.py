"""The folder of saved maps. Callers give names, never paths."""

import re
import time
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from scene_graph_ros.errors import InputError, log, unknown
from scene_graph_ros.files import atomic_write, read_json, reading
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.occupancy import OccupancyGrid
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.saving import storage
from scene_graph_ros.mapping.saving.grid_files import grid_paths, write_grid
from scene_graph_ros.names import check_file_name, name_key

LATEST = 'latest'
# A row of short runs must not push out the map of a whole building, so the largest stay too.
KEEP_NEWEST, KEEP_LARGEST = 3, 3
# Version 0.1 named no owner, and promised never to delete its autosaves.
_AUTOSAVE = re.compile(r'autosave-\d{8}-\d{6}-[0-9a-f]{4}(?:-(?P<owner>[\w.]+))?')


class Save(NamedTuple):
    """One version of a map's file."""

    path: Path
    modified_ns: int
    size: int

    @property
    def name(self) -> str:
        return self.path.stem


class _Reset(BaseModel):
    """The saves that there were at a node's last reset."""

    format: Literal['scene_graph_reset'] = 'scene_graph_reset'
    version: Literal[1] = 1
    saves: set[str] = set()


def foremost(saves: list[Save], newest: int, largest: int) -> list[Save]:
    """The newest few and the largest few of `saves`. Input and output are sorted newest first."""
    large = sorted(saves, key=lambda save: -save.size)[:largest]
    return [save for rank, save in enumerate(saves) if rank < newest or save in large]


class Archive:
    """NAME.json is a graph, and NAME.npz the map to resume from.

    Several nodes may share the folder. Each is the `owner` of its autosaves, and deletes no others.
    """

    def __init__(self, folder: str, owner: str = 'mapper') -> None:
        self.folder = Path(folder).expanduser().resolve()
        self._owner = owner.strip('/').replace('/', '.')
        self._reset_file = self.folder / f'.{self._owner}.reset'

    def fresh_name(self) -> str:
        """A name for one map's autosaves, so that no run overwrites another's."""
        return f'autosave-{time.strftime("%Y%m%d-%H%M%S")}-{uuid.uuid4().hex[:4]}-{self._owner}'

    def save(
        self,
        name: str,
        overwrite: bool,
        graph: SceneGraph,
        arrays: dict[str, Array],
        grid: OccupancyGrid | None = None,
    ) -> Path:
        """Write a graph, a map's snapshot and its grid under a name. Returns the graph's path."""
        check_file_name(name, 'a saved map')
        if name == LATEST or _AUTOSAVE.fullmatch(name):
            raise InputError(f'{name!r} is reserved for automatic saves; use another name')
        # The same name, typed on another keyboard, may have its accents composed differently.
        name = next((s.name for s in self._saves() if name_key(s.name) == name_key(name)), name)
        paths = *self._paths(name), *grid_paths(self._paths(name)[0])
        if any(path.is_symlink() for path in paths):
            raise InputError(
                f'{name!r} is a link, which may lead out of the data folder; use another name'
            )
        if not overwrite and any(path.exists() for path in paths):
            raise InputError(f'{name!r} is already saved; use another name, or set overwrite')
        path = self.write(name, graph, arrays)
        if grid or paths[2].exists():  # never leave an older map's beside it
            write_grid(grid, paths[2])
        if name in (retired := self._retired()):
            self._retire(retired - {name})
        return path

    def write(self, name: str, graph: SceneGraph, arrays: dict[str, Array]) -> Path:
        """As `save`, for a name that is known to be good."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f'cannot make {self.folder}: {error.strerror}; set node.data_dir'
            ) from error
        graph_path, map_path = self._paths(name)
        storage.write(arrays, map_path)
        graph.save(graph_path)
        return graph_path

    def find(self, name: str) -> Save:
        """The map saved under this name."""
        saves = {save.name: save for save in self._saves()}
        saves = {name_key(name): save for name, save in saves.items()} | saves
        if not (found := saves.get(name) or saves.get(name_key(name))):
            raise InputError(f'in {self.folder}: {unknown("saved map", name, saves)}')
        return found

    def since_reset(self, named: bool) -> list[Save]:
        """This node's autosaves since its last reset, newest first; with `named`, users' too."""
        retired, saves = self._retired(), []
        for save in self._saves():
            automatic = _AUTOSAVE.fullmatch(save.name)
            wanted = automatic['owner'] in (None, self._owner) if automatic else named
            if wanted and save.name not in retired:
                saves.append(save)
        return saves

    def mark_reset(self) -> None:
        """Exclude the existing saves from automatic resuming. They can still be resumed by name."""
        if saves := self._saves():
            self._retire({save.name for save in saves})

    def prune(self, superseded: Collection[Save], spared: Collection[str]) -> None:
        """Delete this node's autosaves that a newer one contains, or that exceed the limit."""
        own = [
            save
            for save in self._saves()
            if (match := _AUTOSAVE.fullmatch(save.name)) and match['owner'] == self._owner
        ]
        kept = foremost([save for save in own if save not in superseded], KEEP_NEWEST, KEEP_LARGEST)
        for save in own:
            if save not in kept and save.name not in spared:
                with suppress(OSError):  # it is tried again after the next save
                    for path in self._paths(save.name):
                        path.unlink(missing_ok=True)

    def _paths(self, name: str) -> tuple[Path, Path]:
        return self.folder / f'{name}.json', self.folder / f'{name}.npz'

    def _saves(self) -> list[Save]:
        """Newest first."""
        saves = []
        for path in self.folder.glob('*.npz'):
            with suppress(OSError):  # a broken link, or another node has just deleted it
                status = path.stat()
                saves.append(Save(path, status.st_mtime_ns, status.st_size))
        return sorted(saves, key=lambda save: (save.modified_ns, save.name), reverse=True)

    def _retired(self) -> set[str]:
        if not self._reset_file.exists():
            return set()
        try:
            with reading(self._reset_file):
                return _Reset.model_validate(read_json(self._reset_file)).saves
        except InputError as error:
            log.warning(f'ignoring the record of the last reset: {error}')
            return set()

    def _retire(self, names: set[str]) -> None:
        with atomic_write(self._reset_file) as file:
            file.write(_Reset(saves=names).model_dump_json().encode())
