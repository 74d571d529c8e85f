"""An edit history on the disk, where the editor and the command line both work on it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, model_validator

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import atomic_write, locked, read_json, reading
from scene_graph_ros.planning.history import DEPTH, Draft, History
from scene_graph_ros.validation import Record, validated

FORMAT, VERSION = 'scene_graph_edits', 1


class _Header(Record):
    format: Literal['scene_graph_edits']
    version: int


class _Stored(_Header):
    model_config = ConfigDict(extra='forbid')

    position: int = Field(ge=0)
    drafts: list[Draft] = Field(max_length=DEPTH + 1)

    @model_validator(mode='after')
    def _within(self) -> '_Stored':
        if self.position >= len(self.drafts):
            raise ValueError('position is past the last draft')
        return self


class HistoryFile:
    """An edit history that is kept in a file. `history` is its state at the last read or write."""

    def __init__(self, path: Path, config: Config) -> None:
        self.path, self._config, self.history = path, config, History(config)
        self._seen: tuple[int, int] | None = None
        self.refresh()

    @classmethod
    def beside(cls, graph: Path, config: Config) -> 'HistoryFile':
        """The history of a graph file: `graph.edits.json` for `graph.json`."""
        return cls(graph.with_suffix('.edits.json'), config)

    def refresh(self) -> bool:
        """Take in what another process has written. False if none has."""
        with reading(self.path):
            if (mark := self._mark()) == self._seen:
                return False
            self.history, self._seen = self._read() if mark else History(self._config), mark
        return True

    @contextmanager
    def changing(self) -> Iterator[History]:
        """Lock and read the history, and write it back afterwards. A failure changes nothing."""
        with locked(self.path.parent):
            self.refresh()
            history = self.history
            before = history.drafts, history.position
            try:
                yield history
                stored = _Stored(
                    format=FORMAT, version=VERSION, position=history.position, drafts=history.drafts
                )
                with atomic_write(self.path) as file:
                    file.write(json.dumps(stored.model_dump()).encode())
            except BaseException:
                if (history.drafts, history.position) != before:
                    self.history = History(self._config, *before)
                raise
            self._seen = self._mark()

    def _mark(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_mtime_ns)

    def _read(self) -> History:
        data = read_json(self.path)
        try:
            version = validated(_Header, data).version
            stored = validated(_Stored, data) if version <= VERSION else None
        except InputError as error:
            raise InputError(f'not an edit history ({error}); move it away') from error
        if stored is None:
            raise InputError(f'version {version} is newer than {VERSION}; upgrade scene_graph_ros')
        return History(self._config, stored.drafts, stored.position)
