"""Reading bag files from front to back, with no index, as far as they go.

A recorder writes its index last, so this is how a bag that lost power is read. It also reads ROS 1
messages in MCAP, which rosbags refuses.
"""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, NamedTuple

import lz4.frame

from scene_graph_ros.errors import InputError
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES, check_limit

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

ZSTD_MAGIC = b'\x28\xb5\x2f\xfd'
_DECOMPRESSORS = {
    'zstd': zstd.ZstdDecompressor,
    'lz4': lz4.frame.LZ4FrameDecompressor,
    'bz2': bz2.BZ2Decompressor,
}


class RawMessage(NamedTuple):
    """One message, still serialized. `time` is when it was recorded, in nanoseconds."""

    topic: str
    type: str
    time: int
    data: bytes
    ros1: bool = False  # or else CDR


def expand(data: bytes, codec: str) -> bytes:
    """Decompress as much as possible, even if the data is cut off."""
    if codec in ('', 'none'):
        return data
    out = _DECOMPRESSORS[codec]().decompress(data, max_length=MAX_DECOMPRESSED_BYTES + 1)
    check_limit(len(out), MAX_DECOMPRESSED_BYTES, 'decompressed bytes, or more,')
    return bytes(out)


def _some(file: IO[bytes], size: int) -> bytes:
    return file.read(min(size, MAX_DECOMPRESSED_BYTES))


def _exactly(file: IO[bytes], size: int) -> bytes:
    data = _some(file, size)
    if len(data) < size:
        raise EOFError
    return data


def _sized(file: IO[bytes]) -> bytes:
    return _exactly(file, int.from_bytes(_exactly(file, 4), 'little'))


def _ros2_name(kind: str) -> str:
    return kind if '/msg/' in kind else kind.replace('/', '/msg/')


def scan_mcap(path: Path) -> Iterator[RawMessage]:
    """See https://mcap.dev/spec for the records."""
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str, bool]] = {}

    def records(file: IO[bytes], nested: bool) -> Iterator[RawMessage]:
        while (head := file.read(9)) or not nested:
            op, size = struct.unpack('<BQ', head)
            if op == 0x0F:  # the end of the data
                return
            if op == 0:  # a power cut leaves zeros
                raise EOFError
            body = io.BytesIO(_some(file, size) if op == 0x06 else _exactly(file, size))
            if op == 0x03:
                (schema,) = struct.unpack('<H', body.read(2))
                schemas[schema] = _ros2_name(_sized(body).decode())
            elif op == 0x04:
                channel, schema = struct.unpack('<HH', body.read(4))
                topic, encoding = _sized(body).decode(), _sized(body)
                channels[channel] = topic, schemas.get(schema, ''), encoding == b'ros1'
            elif op == 0x05:
                channel, _, time, _ = struct.unpack('<HIQQ', body.read(22))
                topic, kind, ros1 = channels[channel]
                yield RawMessage(topic, kind, time, body.read(), ros1)
            elif op == 0x06 and not nested:
                body.seek(28)
                codec = _sized(body).decode()
                yield from records(io.BytesIO(expand(body.read()[8:], codec)), nested=True)

    with path.open('rb') as file:
        if file.read(8) != b'\x89MCAP0\r\n':
            raise InputError('it is not an MCAP file')
        yield from records(file, nested=False)


def scan_ros1(path: Path) -> Iterator[RawMessage]:
    """See http://wiki.ros.org/Bags/Format/2.0 for the records."""
    connections: dict[bytes, tuple[str, str]] = {}

    def fields(data: bytes) -> dict[bytes, bytes]:
        file, found = io.BytesIO(data), {}
        while file.tell() < len(data):
            name, _, value = _sized(file).partition(b'=')
            found[name] = value
        return found

    def records(file: IO[bytes], nested: bool) -> Iterator[RawMessage]:
        while length := file.read(4):
            header = fields(_exactly(file, int.from_bytes(length, 'little')))
            if header[b'op'] == b'\x05' and not nested:
                # The size of the chunk that was being written is still 0.
                data = _some(file, int.from_bytes(_exactly(file, 4), 'little') or sys.maxsize)
                chunk = expand(data, header[b'compression'].decode())
                yield from records(io.BytesIO(chunk), nested=True)
                continue
            data = _sized(file)
            if header[b'op'] == b'\x07':
                kind = _ros2_name(fields(data)[b'type'].decode())
                connections[header[b'conn']] = header[b'topic'].decode(), kind
            elif header[b'op'] == b'\x02':
                seconds, nanoseconds = struct.unpack('<II', header[b'time'])
                time = seconds * 10**9 + nanoseconds
                yield RawMessage(*connections[header[b'conn']], time, data, ros1=True)

    with path.open('rb') as file:
        if file.readline(20) != b'#ROSBAG V2.0\n':
            raise InputError('it is not a ROS 1 bag of version 2.0')
        yield from records(file, nested=False)
    raise EOFError  # it had no usable index, so it was not closed


def scan_sqlite(path: Path) -> Iterator[RawMessage]:
    """The messages in the order that they were written, which needs no index."""
    uri = path.resolve().as_uri() + ('' if Path(f'{path}-wal').exists() else '?immutable=1')
    with closing(sqlite3.connect(uri, uri=True)) as database:
        with suppress(sqlite3.Error):
            # This accepts a file that is shorter than its header says.
            database.execute('PRAGMA writable_schema=ON')
        topics = {row[0]: row[1:] for row in database.execute('SELECT id, name, type FROM topics')}
        for topic, time, data in database.execute('SELECT topic_id, timestamp, data FROM messages'):
            yield RawMessage(topics[topic][0], topics[topic][1], time, data)
