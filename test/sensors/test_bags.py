import shutil
import sqlite3
from contextlib import closing

import cv2
import pytest
from recordings import assert_clean, assert_frames, decoded
from rosbags import rosbag1, rosbag2
from rosbags.convert import convert
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin
from scenes import TIMES, clean, frames, millimetres

from scene_graph_ros import InputError
from scene_graph_ros.geometry.poses import quaternion_xyzw
from scene_graph_ros.sensors.recordings import salvage
from scene_graph_ros.sensors.recordings.bags import typestore
from scene_graph_ros.sim.bag import write_bag


def ros2(path, plugin='MCAP', mode='NONE'):
    store, topics = typestore(ros1=False), {}
    writer = rosbag2.Writer(path, version=8, storage_plugin=StoragePlugin[plugin])
    if mode != 'NONE':
        writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        for topic, time, message in clean():
            kind = message.__msgtype__
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(topics[topic], round(time * 1e9), store.serialize_cdr(message, kind))
    return next(file for file in path.iterdir() if file.name != 'metadata.yaml')


def ros1(path, codec=''):
    plain, target = path.with_name('plain.bag'), path.with_suffix('.bag')
    store = typestore(ros1=False)
    convert([ros2(path).parent], plain, 'sqlite3', 8, None, 'file', store, None, (), (), (), ())
    writer = rosbag1.Writer(target)
    writer.chunk_threshold = 1 << 17
    if codec:
        writer.set_compression(rosbag1.Writer.CompressionFormat[codec])
    with rosbag1.Reader(plain) as reader, writer:
        topics = {
            c.id: writer.add_connection(c.topic, c.msgtype, msgdef=c.msgdef.data, md5sum=c.digest)
            for c in reader.connections
        }
        for connection, time, data in reader.messages():
            writer.write(topics[connection.id], time, data)
    return target


KINDS = {
    'mcap': ros2,
    'mcap chunks': lambda path: ros2(path, mode='STORAGE'),
    'mcap file': lambda path: ros2(path, mode='FILE'),
    'mcap messages': lambda path: ros2(path, mode='MESSAGE'),
    'db3': lambda path: ros2(path, 'SQLITE3'),
    'db3 file': lambda path: ros2(path, 'SQLITE3', 'FILE'),
    'ros1': ros1,
    'ros1 bz2': lambda path: ros1(path, 'BZ2'),
    'ros1 lz4': lambda path: ros1(path, 'LZ4'),
}


@pytest.fixture(scope='module')
def bags(tmp_path_factory):
    return {
        kind: write(tmp_path_factory.mktemp('bags') / 'mon séjour') for kind, write in KINDS.items()
    }


@pytest.mark.parametrize('kind', KINDS)
def test_one_file_of_any_bag_gives_the_same_frames(bags, kind):
    scans, notes = decoded(bags[kind])
    assert_clean(scans)
    assert notes == ''


@pytest.mark.parametrize('plugin', list(StoragePlugin))
def test_a_split_bag_without_metadata_is_read_in_order(tmp_path, plugin):
    timed, folder = clean(), tmp_path / 'bag'
    folder.mkdir()
    for part in range(12):
        write_bag(tmp_path / f'bag_{part}', timed[7 * part : 7 * part + 7], plugin)
        shutil.move(next((tmp_path / f'bag_{part}').glob('bag_*')), folder)
    assert_clean(decoded(folder)[0])


def test_a_humble_bag_has_no_message_definitions(tmp_path):
    file = ros2(tmp_path / 'bag', 'SQLITE3')
    with closing(sqlite3.connect(file)) as database:
        database.executescript("""
            DROP TABLE message_definitions;
            ALTER TABLE topics DROP COLUMN type_description_hash;
            UPDATE schema SET schema_version = 3, ros_distro = 'humble';
        """)
    assert_clean(decoded(file.parent)[0])


@pytest.mark.parametrize('zeros', [0, 9000], ids=['cut', 'cut and zeroed'])
@pytest.mark.parametrize('kind', [kind for kind in KINDS if kind != 'mcap messages'])
def test_a_cut_bag_gives_all_before_the_cut_and_says_where(bags, tmp_path, kind, zeros):
    file = shutil.copytree(bags[kind].parent, tmp_path / 'bag') / bags[kind].name
    content = file.read_bytes()[: file.stat().st_size * 7 // 10] + bytes(zeros)
    file.write_bytes(content)
    scans, notes = decoded(file)
    assert 0.55 * len(TIMES) <= len(scans) <= 0.75 * len(TIMES)
    assert 'is cut off or damaged 2.' in notes
    assert file.read_bytes() == content


def test_a_database_whose_recorder_died_is_read_with_its_journal(tmp_path):
    file, crashed = ros2(tmp_path / 'bag', 'SQLITE3'), tmp_path / 'crashed'
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute('SELECT * FROM messages WHERE id > 20').fetchall()
        database.executescript("""
            DELETE FROM messages WHERE id > 20;
            PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;
        """)
        database.executemany('INSERT INTO messages VALUES (?, ?, ?, ?)', rows)
        database.commit()
        shutil.copytree(file.parent, crashed)
    before = {path: path.read_bytes() for path in crashed.iterdir()}
    assert_clean(decoded(crashed)[0])
    assert {path: path.read_bytes() for path in crashed.iterdir()} == before


def test_a_chunk_that_expands_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(salvage, 'MAX_DECOMPRESSED_BYTES', 1 << 20)
    with pytest.raises(InputError, match='over the limit'):
        salvage.expand(salvage.zstd.compress(bytes(1 << 24)), 'zstd')


@pytest.mark.parametrize('name', ['a.mcap', 'a.db3', 'a.bag', 'a.mcap.zstd', 'a.txt'])
def test_a_file_that_is_no_bag_is_named(tmp_path, name):
    (tmp_path / name).write_text('this is not a recording')
    with pytest.raises(InputError, match=name):
        decoded(tmp_path / name)


def test_a_tum_folder_needs_intrinsics_and_then_gives_the_same_frames(tmp_path):
    lists = {name: ['\ufeff# saved on Windows'] for name in ('rgb', 'depth', 'groundtruth')}
    for i, frame in enumerate(frames()):
        eye = [*frame.world_T_camera[:3, 3], *quaternion_xyzw(frame.world_T_camera)]
        lists['groundtruth'].append(' '.join(map(str, [frame.stamp, *eye])))
        for name, pixels in (('rgb', frame.color[..., ::-1]), ('depth', 5 * millimetres(frame))):
            cv2.imwrite(str(tmp_path / f'{name} {i}.png'), pixels)
            lists[name].append(f'{frame.stamp} {name} {i}.png')
    for name, lines in lists.items():
        (tmp_path / f'{name}.txt').write_bytes('\r\n'.join(lines).encode())
    with pytest.raises(InputError, match='--intrinsics'):
        decoded(tmp_path)
    assert_frames(decoded(tmp_path, intrinsics='230 230 159.5 119.5')[0])


def test_a_database_with_a_ruined_page_gives_what_comes_before_it(tmp_path):
    file = ros2(tmp_path / 'bag', 'SQLITE3')
    with file.open('r+b') as ruined:
        ruined.seek(file.stat().st_size * 7 // 10)
        ruined.write(b'\xff' * 9000)
    assert 'is cut off or damaged 2.' in decoded(file)[1]
