"""Writing a live map's autosaves in the background."""

import ctypes
import platform
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from scene_graph_ros.errors import first_line, log
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.mapping.saving.archive import Archive, Save


class _Pending(NamedTuple):
    graph: SceneGraph
    arrays: dict[str, Array]
    supersedes: list[Save]
    spared: set[str]


class Autosaver:
    """Each map has one file. A snapshot that cannot be written is kept, and tried again."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._thread = ThreadPoolExecutor(1, 'saver')
        self._writing: Future[None] | None = None
        self._pending: dict[str, _Pending] = {}  # only the thread touches it
        self.error = ''
        self.begin()

    def begin(self, resumed: Save | None = None, same_file: bool = False) -> None:
        """Start autosaving another map. Its first save supersedes `resumed`."""
        if not same_file:
            self._name = self._archive.fresh_name()
        self._supersedes = [resumed] if resumed else []

    @property
    def busy(self) -> bool:
        return self._writing is not None and not self._writing.done()

    def save(self, graph: SceneGraph, arrays: dict[str, Array], spared: set[str]) -> None:
        """Write the map, and then delete old autosaves other than those named in `spared`."""
        pending = {self._name: _Pending(graph, arrays, self._supersedes, spared)}
        self._writing = self._thread.submit(self._write, pending)
        self._thread.submit(_return_free_memory)

    def retry(self) -> None:
        self._writing = self._thread.submit(self._write, {})

    def wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, new: dict[str, _Pending]) -> None:
        self._pending |= new
        try:
            for name, (graph, arrays, supersedes, spared) in list(self._pending.items()):
                self._archive.write(name, graph, arrays)
                del self._pending[name]
                self._archive.prune(supersedes, {name, *spared})
            self.error = ''
        except Exception as error:  # nobody else would hear of it, in this thread
            self.error = f'the map is not being saved: {first_line(error)}'
            log.error(self.error)


def _return_free_memory() -> None:
    """glibc keeps what snapshots and map updates have freed, so the process would seem to leak."""
    if platform.libc_ver()[0] == 'glibc':
        ctypes.CDLL(None).malloc_trim(0)
