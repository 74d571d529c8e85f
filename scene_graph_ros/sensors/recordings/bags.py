"""ROS 1 and ROS 2 bags of any layout. `metadata.yaml` and message definitions are not needed."""

import re
import shutil
import struct
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.rosbag2 import storage_mcap
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import reading
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES, check_limit
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import IMAGE, TF, Message
from scene_graph_ros.sensors.messages.detections import DEFINITIONS
from scene_graph_ros.sensors.recordings import salvage
from scene_graph_ros.sensors.recordings.salvage import RawMessage, zstd
from scene_graph_ros.sensors.recordings.source import MessageSource, Timed, Wanted, everything

SUFFIXES = ('.mcap', '.db3', '.bag', '.mcap.zstd', '.db3.zstd', '.bag.active')
_OLD_TF = 'tf/msg/tfMessage'
MAX_EXPANSION = 1000  # of a compressed bag file

# rosbags expands a chunk however large it turns out to be, so give it decompressors that stop.
storage_mcap.DECOMPRESSORS.update(
    lz4=lambda data, _: salvage.expand(data, 'lz4'),
    zstd=lambda data, _: salvage.expand(data, 'zstd'),
)
rosbag1.reader.decompressors.update(
    lz4=partial(salvage.expand, codec='lz4'), bz2=partial(salvage.expand, codec='bz2')
)


def bag_files(path: Path) -> list[Path]:
    """The files of a bag, in the order of their numbers."""
    files = [
        f
        for f in (path.iterdir() if path.is_dir() else [path])
        if f.name.lower().endswith(SUFFIXES)
    ]
    files = [
        f
        for f in files
        if not f.name.startswith('.') and not (f.suffix == '.zstd' and f.with_suffix('') in files)
    ]
    # A part's number and time come after its name; since Lyrical, the number comes before.
    if len(stems := {re.sub(r'^\d+_|[-_\d]*\..*', '', file.name) for file in files}) > 1:
        raise InputError(f'it holds {len(stems)} recordings; name one, such as {min(files)}')
    return sorted(files, key=lambda f: [part.zfill(20) for part in re.split(r'(\d+)', f.name)])


@cache
def typestore(ros1: bool) -> Any:
    """The standard message definitions.

    Definitions in a bag are never used, because rosbags would compile them into Python code.
    """
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if TF not in store.types:
        store.register(get_types_from_msg('geometry_msgs/TransformStamped[] transforms', TF))
    for name, text in {} if ros1 else DEFINITIONS.items():
        store.register(get_types_from_msg(text, f'vision_msgs/msg/{name}'))
    return store


class Bag(MessageSource):
    """An open bag, of one file or several."""

    def __init__(self, path: Path, config: InputConfig, stack: ExitStack, health: Health) -> None:
        super().__init__(config)
        self._stack, self._health = stack, health
        self._parts: list[tuple[Path, Callable[[Collection[str]], Iterator[RawMessage]]]] = []
        for file in bag_files(path):
            with reading(file):
                self._open(file)
        if not self.counts:
            raise InputError(f'{path} has no readable messages; check that the recording worked')

    def _open(self, file: Path) -> None:
        source = self._unpacked(file)
        ros1 = '.bag' in source.suffixes[-2:]
        reader = None if Path(f'{source}-wal').exists() else self._indexed(source, ros1)
        if reader is None:
            ros2 = salvage.scan_sqlite if source.suffix.lower() == '.db3' else salvage.scan_mcap
            scan = salvage.scan_ros1 if ros1 else ros2
            for record in self._guarded(file, scan(source)):
                self._count(record.topic, record.type, 1)
            self._parts.append(
                (file, lambda topics: (r for r in scan(source) if r.topic in topics))
            )
            return
        for connection in reader.connections:
            self._count(connection.topic, connection.msgtype, connection.msgcount)
            for profile in getattr(connection.ext, 'offered_qos_profiles', ()):
                self.qos[connection.topic] = profile.reliability.name.lower().replace('_', ' ')

        def records(topics: Collection[str]) -> Iterator[RawMessage]:
            if connections := [c for c in reader.connections if c.topic in topics]:
                for connection, time, data in reader.messages(connections):
                    yield RawMessage(connection.topic, connection.msgtype, time, data, ros1)

        self._parts.append((file, records))

    def _indexed(self, source: Path, ros1: bool) -> Any:
        try:
            return self._stack.enter_context((rosbag1.Reader if ros1 else rosbag2.Reader)(source))
        except Exception:  # whatever is wrong with its index, its messages may still be there
            return None

    def _unpacked(self, file: Path) -> Path:
        """The file itself, or a copy if it must be expanded, or its journal replayed."""
        if file.suffix != '.zstd' and not Path(f'{file}-wal').exists():
            return file
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        if file.suffix != '.zstd':
            shutil.copyfile(f'{file}-wal', folder / f'{file.name}-wal')
            return Path(shutil.copyfile(file, folder / file.name))
        limit = max(MAX_EXPANSION * file.stat().st_size, MAX_DECOMPRESSED_BYTES)
        with zstd.open(file) as packed, (folder / file.stem).open('wb') as out:
            try:
                while block := packed.read1(1 << 20):
                    check_limit(out.tell() + out.write(block), limit, 'decompressed bytes')
            except (EOFError, zstd.ZstdError):
                pass  # what was expanded is read as a bag that is cut off, and reported so
        return folder / file.stem

    def _count(self, topic: str, kind: str, count: int) -> None:
        if count:
            self.types[topic] = TF if kind == _OLD_TF else kind
            self.counts[topic] += count

    def _guarded(self, file: Path, records: Iterator[RawMessage]) -> Iterator[RawMessage]:
        """The records before the first damage, which is reported."""
        first = last = None
        try:
            for last in records:
                first = first or last
                yield last
        except InputError:
            raise
        except Exception:  # each reader and codec has errors of its own for wrong bytes
            where = 'before its first message'
            if first and last:
                where = f'{(last.time - first.time) / 1e9:.1f} s in, at {last.time / 1e9:.3f}'
            if f'cut {file}' not in self._health.notes:
                self._health.note(
                    f'cut {file}',
                    f'{file.name} is cut off or damaged {where}; using all before that',
                )

    def messages(self, topics: Collection[str], wanted: Wanted = everything) -> Iterator[Timed]:
        for file, records in self._parts:
            for topic, _, time, data, ros1 in self._guarded(file, records(topics)):
                if not wanted(topic, time / 1e9):
                    continue
                try:
                    message = (_from_ros1 if ros1 else _from_cdr)(data, self.types[topic])
                except Exception as error:  # generated code fails in whatever way the bytes lead it
                    self._health.drop(
                        'damaged message', f'a message on {topic} is damaged ({first_line(error)})'
                    )
                else:
                    yield topic, time / 1e9, message


def _from_cdr(data: bytes, kind: str) -> Message:
    data = salvage.expand(data, 'zstd' if data[:4] == salvage.ZSTD_MAGIC else '')
    return typestore(ros1=False).deserialize_cdr(data, kind)


def _from_ros1(data: bytes, kind: str) -> Message:
    """Deserialize a ROS 1 message.

    Camera SDKs append fields to an Image. RealSense appends the size of a depth unit in metres.
    """
    end = len(data)
    if kind == IMAGE:
        end = 0
        for before in (12, 8, 5):  # bytes before its frame id, its encoding and its data
            end += before + 4 + struct.unpack_from('<I', data, end + before)[0]
    message = typestore(ros1=True).deserialize_ros1(data[:end], kind)
    if len(data) == end + 4:
        (message.depth_units,) = struct.unpack_from('<f', data, end)
    return message
