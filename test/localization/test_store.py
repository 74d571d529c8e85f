import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import numpy as np
import pytest
from graphs import NASTY, study

import scene_graph_ros as sg
from scene_graph_ros.localization.place_map import MapCloud, PlaceMap
from scene_graph_ros.sim.rooms import make_room

VERSION_1 = """
CREATE TABLE places (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
    stored REAL NOT NULL, nodes INTEGER NOT NULL);
CREATE TABLE graphs (id INTEGER PRIMARY KEY REFERENCES places ON DELETE CASCADE, json BLOB);
CREATE TABLE indexed (id INTEGER PRIMARY KEY REFERENCES places ON DELETE CASCADE,
    postings BLOB, outline TEXT, boxes BLOB);
CREATE TABLE terms (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
PRAGMA application_id = 1397182540;
PRAGMA user_version = 1;
INSERT INTO places VALUES (7, 'den', 1e9, 31);
INSERT INTO indexed VALUES (7, x'', '[[], [], "map"]', x'');
INSERT INTO meta VALUES ('recipe', '1 0');
"""
WRITER = """
import sys, scene_graph_ros as sg
graph = sg.SceneGraph.load(sys.argv[2])
with sg.Places(sys.argv[1]) as places:
    for number in range(15):
        places.add_all([(f'{number}a', graph), (f'{number}b', graph)])
"""


def test_places_are_added_updated_listed_and_removed_and_come_back_whole(tmp_path):
    path, name = tmp_path / 'mes lieux' / 'a?b#.db', f"'; DROP TABLE places; -- {NASTY}"
    with sg.Places(path) as places:
        assert places.localize(study()) == places.entries() == []
        places.add('den', make_room(0).graph())
        places.add(name, make_room(1).graph())
        with pytest.raises(sg.InputError, match='already a place'):
            places.add(name, study())
        places.add(name, study(), overwrite=True)
        assert places.localize(sg.SceneGraph()) == []
    with sg.Places(path) as places:
        assert [entry[:2] for entry in places.entries()] == [(name, 7), ('den', 31)]
        assert places.graph(name) == study()
        np.testing.assert_allclose(places.graph(name).node(5).points, study().node(5).points, 1e-6)
        assert places.localize(study())[0].name == name
        places.remove(name)
        assert [match.name for match in places.localize(study())] == ['den']
        with pytest.raises(sg.InputError, match="did you mean 'den'"):
            places.remove('dn')
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize('bad', [('', study()), ('two\nlines', study()), ('void', sg.SceneGraph())])
def test_a_failed_change_leaves_nothing(tmp_path, bad):
    with sg.Places(tmp_path / 'places.db') as places:
        with pytest.raises(sg.InputError):
            places.add_all([('good', study()), bad])
        assert places.entries() == places.localize(study()) == []


def altered(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    ('spoil', 'cause'),
    [
        (lambda path: path.write_text('{"nodes": []}' * 20), 'not a store of places'),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), 'damaged'),
        (lambda path: altered(path, 'PRAGMA user_version = 3'), 'version 3 is newer'),
        (lambda path: altered(path, 'PRAGMA application_id = 0'), "another program's"),
        (lambda path: altered(path, "UPDATE graphs SET json = x'00ff'"), 'damaged'),
        (lambda path: altered(path, "UPDATE indexed SET boxes = x'00ff'"), 'damaged'),
        (lambda path: altered(path, "UPDATE indexed SET postings = x'00ff'"), 'damaged'),
    ],
)
def test_a_corrupt_or_newer_file_is_refused_and_untouched(tmp_path, spoil, cause):
    with sg.Places(path := tmp_path / 'places.db') as places:
        places.add('den', make_room(0).graph())
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(sg.InputError, match=cause), sg.Places(path) as places:
        places.localize(make_room(0).graph())
    assert path.read_bytes() == before


def test_a_store_that_was_indexed_another_way_is_indexed_again(tmp_path):
    with sg.Places(path := tmp_path / 'places.db') as places:
        places.add('den', study())
    altered(path, "UPDATE meta SET value = 'older'")
    altered(path, "UPDATE terms SET text = 'x' || text")
    with sg.Places(path) as places:
        assert places.localize(study())[0].score == pytest.approx(1)


def test_a_store_of_version_1_opens_whole_and_takes_maps(tmp_path):
    den = make_room(0).graph()
    with closing(sqlite3.connect(path := tmp_path / 'places.db')) as db, db:
        db.executescript(VERSION_1)
        db.execute('INSERT INTO graphs VALUES (7, ?)', [zlib.compress(den.to_json().encode())])
    cloud = MapCloud(np.eye(3) + 4e6, np.eye(3, dtype=np.uint8), np.ones(3, bool))
    with sg.Places(path) as places:
        assert (places.entries(), places.graph('den')) == ([('den', 31, 1e9)], den)
        assert places.localize(den)[0].recognized
        places.add('study', PlaceMap(study(), cloud))
    with sg.Places(path) as places:
        np.testing.assert_equal(vars(places.place_map('study').cloud), vars(cloud))
    altered(path, "UPDATE maps SET npz = x'00ff'")
    with pytest.raises(sg.InputError, match='damaged'), sg.Places(path) as places:
        places.place_map('study')


def test_a_reader_sees_whole_transactions_of_another_process(tmp_path):
    study().save(tmp_path / 'graph.json')
    line = [sys.executable, '-c', WRITER, tmp_path / 'places.db', tmp_path / 'graph.json']
    with sg.Places(tmp_path / 'places.db') as places, subprocess.Popen(line) as writer:
        while writer.poll() is None:
            assert len(places.localize(study(), top=100)) % 2 == 0
        assert (writer.returncode, len(places.localize(study(), top=100))) == (0, 30)
