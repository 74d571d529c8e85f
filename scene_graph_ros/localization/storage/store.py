"""The SQLite file. Each change is one transaction, and any number of processes may share it."""

import hashlib
import json
import sqlite3
import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scene_graph_ros.errors import InputError, first_line, unknown
from scene_graph_ros.files import PathLike
from scene_graph_ros.geometry.arrays import Embeddings, Records
from scene_graph_ros.graph import vocabulary
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.outline import Outline
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.storage import terms
from scene_graph_ros.localization.storage.index import POSTING, SETS
from scene_graph_ros.names import check_name, name_key

APPLICATION, VERSION = int.from_bytes(b'SGPL', 'big'), 2
PATIENCE = 30.0  # seconds to wait for another writer
# `graphs` and `maps` are what was stored. `terms` and `indexed` follow from the graphs, by the
# recipe in `meta`. Version 1 had no `maps`.
_MAPS = (
    'CREATE TABLE IF NOT EXISTS maps (id INTEGER PRIMARY KEY REFERENCES places ON DELETE CASCADE, '
    'descriptors BLOB, npz BLOB)',
    f'PRAGMA user_version = {VERSION}',
)
_SCHEMA = (
    'CREATE TABLE places (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, '
    'stored REAL NOT NULL, nodes INTEGER NOT NULL)',
    'CREATE TABLE graphs (id INTEGER PRIMARY KEY REFERENCES places ON DELETE CASCADE, json BLOB)',
    'CREATE TABLE indexed (id INTEGER PRIMARY KEY REFERENCES places ON DELETE CASCADE, '
    'postings BLOB, outline TEXT, boxes BLOB)',
    'CREATE TABLE terms (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE)',
    'CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)',
    f'PRAGMA application_id = {APPLICATION}',
)
DESCRIPTOR = np.dtype(('<f2', 384))


def _stored(term: str) -> str:
    """SQLite's text functions stop at a NUL, which a label may hold."""
    return term.replace('\0', '\N{REPLACEMENT CHARACTER}')


class StoredPlace(NamedTuple):
    """One row of the store's listing. `stored` is in seconds since 1970."""

    name: str
    nodes: int
    stored: float


class Store:
    """The store's tables. Apart from `close`, call its methods inside `transaction`."""

    def __init__(self, path: PathLike) -> None:
        self.path, self._lock = Path(path).expanduser(), threading.RLock()
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self.path, timeout=PATIENCE, isolation_level=None, check_same_thread=False
            )
            self._db.execute('PRAGMA foreign_keys = ON')
            self._db.create_function('name_key', 1, name_key, deterministic=True)
        words = Path(vocabulary.__file__).with_suffix('.yaml').read_bytes()
        recipe = f'{terms.RECIPE} {hashlib.sha256(words).hexdigest()}'
        try:
            with self.transaction():
                current = self._recipe() == recipe
            if not current:
                with self.transaction(write=True):
                    self._prepare(recipe)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (sqlite3.OperationalError, sqlite3.ProgrammingError, OSError) as error:
            raise InputError(f'cannot use {self.path}: {first_line(error)}') from error
        except (sqlite3.DatabaseError, zlib.error, ValueError) as error:
            raise InputError(
                f'{self.path} is damaged, or is not a store of places ({first_line(error)}); '
                'it was left as it is'
            ) from error

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        with self._lock, self._explained(), self._db:
            self._db.execute('BEGIN IMMEDIATE' if write else 'BEGIN')
            yield

    def _value(self, query: str, *arguments: object) -> object:
        return next(iter(self._db.execute(query, arguments).fetchone() or [None]))

    def _recipe(self) -> object:
        """The recipe by which the index was built; None for an empty file."""
        if not self._value('SELECT count(*) FROM sqlite_master'):
            return None
        if self._value('PRAGMA application_id') != APPLICATION:
            raise InputError(f"{self.path} is another program's database; give another file")
        if (version := int(str(self._value('PRAGMA user_version')))) > VERSION:
            raise InputError(
                f'{self.path}: version {version} is newer than {VERSION}; upgrade scene_graph_ros'
            )
        return self._value("SELECT value FROM meta WHERE key = 'recipe'") or ''

    def _prepare(self, recipe: str) -> None:
        """Make a new store, or bring an older one up to date, in one transaction."""
        for statement in (*(_SCHEMA if self._recipe() is None else ['DELETE FROM terms']), *_MAPS):
            self._db.execute(statement)
        for number in self.names():
            self._index(number, self.graph(number))
        self._db.execute("REPLACE INTO meta VALUES ('recipe', ?)", [recipe])

    def revision(self) -> object:
        """A value that changes whenever any process changes the store."""
        self._value('SELECT count(*) FROM meta')  # the next figure is as of the last read
        return self._value('PRAGMA data_version'), self._db.total_changes

    def names(self) -> dict[int, str]:
        """The places' names by number. A number is never reused, even if a place is replaced."""
        return dict(self._db.execute('SELECT id, name FROM places ORDER BY id'))

    def _find(self, name: str) -> int | None:
        """A place's number. An exact match wins, since an older store may hold two spellings."""
        check_name(name, 'a place')
        number = self._value('SELECT id FROM places WHERE name = ?', name)
        if number is None and not name.isascii():
            query = 'SELECT id FROM places WHERE name_key(name) = ?'
            number = self._value(query, name_key(name))
        return None if number is None else int(str(number))

    def number(self, name: str) -> int:
        if (number := self._find(name)) is None:
            raise InputError(unknown('place', name, self.names().values()))
        return number

    def replaced(self, name: str, overwrite: bool) -> int | None:
        """The number of the place that storing under `name` would replace, if it may."""
        if (number := self._find(name)) is not None and not overwrite:
            raise InputError(
                f'there is already a place {name!r}; overwrite it, or use another name'
            )
        return number

    def entries(self) -> list[StoredPlace]:
        rows = self._db.execute('SELECT name, nodes, stored FROM places ORDER BY name')
        return [StoredPlace(*row) for row in rows]

    def put(self, name: str, visit: PlaceMap, descriptors: Embeddings, overwrite: bool) -> None:
        """Store a place. `descriptors` has a row for each of the visit's keyframes, or no rows."""
        graph = visit.graph
        self._db.execute('DELETE FROM places WHERE id = ?', [self.replaced(name, overwrite)])
        row = name, time.time(), len(graph.nodes)
        number = self._db.execute('INSERT INTO places VALUES (NULL, ?, ?, ?)', row).lastrowid
        packed = zlib.compress(graph.to_json().encode(), 1)
        self._db.execute('INSERT INTO graphs VALUES (?, ?)', [number, packed])
        if data := visit.pack():
            described = descriptors.astype(DESCRIPTOR.base).tobytes()
            self._db.execute('INSERT INTO maps VALUES (?, ?, ?)', [number, described, data])
        self._index(number or 0, graph)

    def _index(self, number: int, graph: SceneGraph) -> None:
        outline = Outline.of(graph)
        counts: Counter[str] = terms.published_terms(graph) | terms.our_terms(graph, outline)
        self._db.executemany(
            'INSERT OR IGNORE INTO terms VALUES (NULL, ?)', zip(map(_stored, counts))
        )
        known = self.terms(counts)
        postings = [(known[t], min(n, 2**16 - 1), SETS.index(t[0])) for t, n in counts.items()]
        text = json.dumps([outline.ids, outline.labels, outline.frame_id, outline.rooms])
        row = (
            number,
            np.array(postings, POSTING).tobytes(),
            text,
            outline.rows.astype('<f8').tobytes(),
        )
        self._db.execute('REPLACE INTO indexed VALUES (?, ?, ?, ?)', row)

    def remove(self, name: str) -> None:
        self._db.execute('DELETE FROM places WHERE id = ?', [self.number(name)])

    def terms(self, texts: Iterable[str]) -> dict[str, int]:
        query = 'SELECT text, terms.id FROM json_each(?) JOIN terms ON text = value'
        stored = {text: _stored(text) for text in texts}
        ids = dict(self._db.execute(query, [json.dumps(list(stored.values()))]))
        return {text: ids[term] for text, term in stored.items() if term in ids}

    def postings(self, after: int) -> dict[int, Records]:
        rows = self._db.execute('SELECT id, postings FROM indexed WHERE id > ?', [after])
        return {number: np.frombuffer(data, POSTING) for number, data in rows}

    def outline(self, number: int) -> Outline:
        query = 'SELECT outline, boxes FROM indexed WHERE id = ?'
        text, boxes = self._db.execute(query, [number]).fetchone()
        ids, labels, frame_id, rooms = json.loads(text)
        rows = np.frombuffer(boxes, '<f8').reshape(-1, 7).copy()
        return Outline(ids, labels, rows, frame_id, rooms)

    def descriptors(self) -> dict[int, Embeddings]:
        rows = self._db.execute('SELECT id, descriptors FROM maps WHERE length(descriptors) > 0')
        return {number: np.frombuffer(data, DESCRIPTOR).astype('f4') for number, data in rows}

    def place_map(self, number: int) -> PlaceMap:
        row = self._db.execute('SELECT npz FROM maps WHERE id = ?', [number]).fetchone()
        return PlaceMap.unpack(self.graph(number), row[0] if row else b'')

    def graph(self, number: int) -> SceneGraph:
        (packed,) = self._db.execute('SELECT json FROM graphs WHERE id = ?', [number]).fetchone()
        return SceneGraph.from_dict(json.loads(zlib.decompress(packed)))
