import json
import multiprocessing
import os
import resource
import time

import numpy as np
import pytest
from scenes import BLIND, BOX, ROOM, mapped, node_at, visit

from scene_graph_ros import Config, InputError, SceneGraph
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.mapping.saving.archive import Archive
from scene_graph_ros.sensors.health import Health


def resumed(path):
    mapper = mapped([])
    mapper.resume(path)
    return mapper


def contents(mapper):
    return mapper.graph(), mapper.snapshot()


@pytest.fixture(scope='module')
def mapper():
    return mapped(visit())


def test_a_saved_map_opens_whole(mapper, tmp_path):
    mapper.save(tmp_path / 'map.npz')
    again = resumed(tmp_path / 'map.npz')
    assert again.graph() == mapper.graph()
    assert again.pictures() == mapper.pictures() != {}
    assert np.array_equal(*(np.sort(m.cloud()[0], axis=0) for m in (again, mapper)))


def test_mapping_carries_on_with_the_same_ids(tmp_path):
    first = mapped(visit()[:10])
    first.save(tmp_path / 'map.npz')
    graph = mapped(visit()[10:], resumed(tmp_path / 'map.npz')).graph()
    assert [node_at(graph, i).id for i in ROOM.items] == [
        node_at(first.graph(), i).id for i in ROOM.items
    ]
    assert node_at(graph, BOX).first_seen == visit()[0].stamp


def test_a_damaged_or_newer_map_is_refused(mapper, tmp_path):
    path, (_, arrays) = tmp_path / 'map.npz', contents(mapper)
    mapper.save(path)
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(InputError, match='damaged'):
        resumed(path)
    np.savez(path, **{**arrays, 'state': np.array([os.getcwd], object)})
    with pytest.raises(InputError, match='damaged'):
        resumed(path)
    newer = json.dumps({**json.loads(arrays['state'].tobytes()), 'version': 99})
    np.savez(path, **{**arrays, 'state': np.frombuffer(newer.encode(), np.uint8)})
    with pytest.raises(InputError, match='upgrade'):
        resumed(path)


@pytest.mark.filterwarnings('ignore:.*fork')
def test_the_last_save_opens_after_kill_9_at_any_moment(mapper, tmp_path):
    archive, saved = Archive(tmp_path), contents(mapper)
    archive.save('room', False, *saved)

    def keep_saving():
        while True:
            archive.save('room', True, *saved)

    for delay in np.random.default_rng(0).uniform(0.01, 0.12, 10):
        saver = multiprocessing.get_context('fork').Process(target=keep_saving)
        saver.start()
        time.sleep(delay)
        saver.kill()
        saver.join()
        assert resumed(archive.find('room').path).graph() == saved[0]
        assert SceneGraph.load(tmp_path / 'room.json') == saved[0]
    LiveMap(Config.load(None, {**BLIND, 'node.data_dir': str(tmp_path)}), Health())
    assert sorted(path.name for path in tmp_path.iterdir()) == ['room.json', 'room.npz']


def test_the_last_save_opens_after_the_disk_fills(mapper, tmp_path):
    archive, limits = Archive(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    archive.save('room', False, *contents(mapper))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(InputError, match='cannot write'):
            archive.save('room', True, *contents(mapped(visit()[:5])))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert resumed(archive.find('room').path).graph() == mapper.graph()
    assert sorted(path.name for path in tmp_path.iterdir()) == ['room.json', 'room.npz']


@pytest.mark.parametrize('name', ['../up', '/abs', 'a/b', '', '.', '..', 'a\0', 'latest', 'link'])
def test_a_name_cannot_lead_out_of_the_folder(tmp_path, name):
    (tmp_path / 'maps').mkdir()
    (tmp_path / 'maps/link.json').symlink_to(tmp_path / 'outside')
    with pytest.raises(InputError, match='name'):
        Archive(tmp_path / 'maps').save(name, True, *contents(mapped([])))
    assert sorted(path.name for path in tmp_path.rglob('*')) == ['link.json', 'maps']


def test_a_save_is_not_replaced_unasked(tmp_path):
    archive = Archive(tmp_path)
    archive.save('séjour 1', False, *contents(mapped([])))
    with pytest.raises(InputError, match='already saved'):
        archive.save('séjour 1', False, *contents(mapped([])))
    with pytest.raises(InputError, match="did you mean 'séjour 1'"):
        archive.find('sejour 1')


@pytest.mark.parametrize('name', ['रसोई', 'ห้องนั่งเล่น', '居間\u30001', 'پیش\u200cتخت'])
def test_a_name_may_be_in_any_script(tmp_path, name):
    Archive(tmp_path).save(name, False, *contents(mapped([])))
    assert Archive(tmp_path).find(name).path == tmp_path / f'{name}.npz'


def test_a_name_is_the_same_however_its_accents_are_composed(tmp_path):
    archive = Archive(tmp_path)
    archive.save('se\u0301jour', False, *contents(mapped([])))
    assert archive.find('s\xe9jour').name == 'se\u0301jour'
    with pytest.raises(InputError, match='already saved'):
        archive.save('s\xe9jour', False, *contents(mapped([])))
