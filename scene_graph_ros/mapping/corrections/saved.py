"""Correcting a map that is on the disk."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike, atomic_write, locked, npz_file
from scene_graph_ros.geometry.arrays import Colors, Ids, Points
from scene_graph_ros.graph.formats import graph_file
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.corrections import records
from scene_graph_ros.mapping.corrections.model import Outcome
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.naming.namer import relabelled
from scene_graph_ros.mapping.saving import storage
from scene_graph_ros.mapping.saving.ply import labelled_ply
from scene_graph_ros.written import amending, check_unchanged

MAP_FILE, GRAPH_FILE, CLOUD_FILE = 'map.npz', 'graph.json', 'cloud.ply'
NO_NETWORKS = {'detector.model': 'none', 'detector.examples': ''}


class _Reopened(Mapper):
    """Takes no scans, so it needs no network: the names that networks gave are in the file."""

    def __init__(self, path: Path) -> None:
        settings = path.with_name('settings.yaml')
        super().__init__(Config.load(settings if settings.is_file() else None, NO_NETWORKS))
        with npz_file(path, storage.FORMAT, storage.VERSION, storage.MAX_BYTES) as (state, arrays):
            self._model = state['graph'].get('embedding_model', self._model)
            labels = json.loads(arrays['labels'].tobytes()) if 'labels' in arrays else []
        self.resume(path)
        objects = self.scene.tracker.objects
        for node_id, label, confidence in labels:
            if one := objects.get(node_id):
                objects[node_id] = replace(one, node=relabelled(one.node, label, confidence))


class SavedMap:
    """A replay's folder, or a map that the node saved, given by any of its files.

    Saving rewrites the map, its graph and its cloud. Unless `overwrite` is set, it refuses to
    replace one of those that has been changed by hand.
    """

    _mapper: Mapper
    _opened: tuple[int, int] | None  # the file's version when it was read or written
    _unsaved: bool

    def __init__(self, path: PathLike, overwrite: bool = False) -> None:
        found = self.required_file(path)
        self.path, self._overwrite = found, overwrite
        own = found.with_suffix('.json')  # which the node writes, even for a map named 'map'
        self.graph_path = own if own.exists() else graph_file(found)
        cloud = found.with_name(CLOUD_FILE)
        self._cloud_paths = [cloud] if self.graph_path != own and cloud.exists() else []
        self._open()

    @staticmethod
    def file_for(path: PathLike) -> Path | None:
        """The map file that belongs to a folder or a graph, if there is one."""
        path = Path(path)
        if path.is_dir():
            offered = [path / MAP_FILE]
        else:
            offered = [
                path.with_suffix('.npz'),
                *[path.with_name(MAP_FILE)] * (path.name == GRAPH_FILE),
            ]
        return next((one for one in offered if one.is_file()), None)

    @classmethod
    def required_file(cls, path: PathLike) -> Path:
        if (found := cls.file_for(path)) is None:
            raise InputError(
                f'there is no saved map for {path}; corrections need the {MAP_FILE} that replay '
                'writes, or the .npz that the node saves'
            )
        return found

    @property
    def mapper(self) -> Mapper:
        """The saved map as a read-only mapper. It has no networks, so it takes no scans."""
        return self._mapper

    def graph(self) -> SceneGraph:
        return self._mapper.graph()

    def cloud(self) -> tuple[Points, Colors, Ids]:
        return self._mapper.cloud()

    def pictures(self) -> dict[int, bytes]:
        return self._mapper.pictures()

    def corrections(self) -> list[Outcome]:
        return self._mapper.corrections()

    def correct(self, correction: Mapping[str, Any], save: bool = True) -> Outcome:
        """As `Mapper.correct`. If saving fails, the map is as it is on the disk."""
        if self._version() != self._opened and not self._unsaved:
            self._open()
        outcome, self._unsaved = self._mapper.correct(correction), True
        if save:
            self.save()
        return outcome

    def save(self) -> None:
        try:
            with locked(self.path.parent):
                self._write()
        except InputError:
            self._open()
            raise
        self._opened, self._unsaved = self._version(), False

    def _write(self) -> None:
        paths = [self.path, self.graph_path, *self._cloud_paths]
        if self._version() != self._opened:
            raise InputError(f'another program has changed {self.path}; make the correction again')
        if not self._overwrite:
            check_unchanged(paths[1:])
        with npz_file(self.path, storage.FORMAT, storage.VERSION, storage.MAX_BYTES) as (_, stored):
            arrays = {**stored, **records.encode(self._mapper.corrector.corrections)}
        with amending(paths):
            storage.write(arrays, self.path)
            self.graph().save(self.graph_path)
            for path in self._cloud_paths:
                with atomic_write(path) as file:
                    file.write(labelled_ply(*self.cloud()))

    def _open(self) -> None:
        self._opened, self._unsaved = self._version(), False
        self._mapper = _Reopened(self.path)

    def _version(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_mtime_ns)
