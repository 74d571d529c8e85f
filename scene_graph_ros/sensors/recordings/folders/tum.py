"""The layout of the TUM RGB-D benchmark, whose colour, depth and poses each have their stamps."""

import heapq
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import reading
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages import plain
from scene_graph_ros.sensors.messages.common import COMPRESSED, TF
from scene_graph_ros.sensors.recordings.folders import tables
from scene_graph_ros.sensors.recordings.folders.capture import CAMERA, COLOR, DEPTH
from scene_graph_ros.sensors.recordings.source import MessageSource, Timed, Wanted, everything

DEPTH_SCALE = 5000
LATEST = 2**31  # seconds
_LISTS = {'/tf': 'groundtruth.txt', COLOR: 'rgb.txt', DEPTH: 'depth.txt'}
_POSE = ('timestamp', 'tx', 'ty', 'tz', 'qx', 'qy', 'qz', 'qw')


class TumFolder(MessageSource):
    """`depth.txt`, and if they are there, `rgb.txt`, `groundtruth.txt` and `intrinsics.txt`."""

    def __init__(self, path: Path, config: InputConfig, health: Health) -> None:
        super().__init__(_settings(path, config))
        self._path, self._health = path, health
        self._rows: dict[str, list[tuple[float, Any]]] = {}
        for topic, name in _LISTS.items():
            if (path / name).exists() and (rows := _read_rows(path / name, topic == '/tf')):
                self._rows[topic], self.counts[topic] = rows, len(rows)
                self.types[topic] = TF if topic == '/tf' else COMPRESSED

    def messages(self, topics: Collection[str], wanted: Wanted = everything) -> Iterator[Timed]:
        lists = [
            [(stamp, topic, rest) for stamp, rest in rows]
            for topic, rows in self._rows.items()
            if topic in topics
        ]
        for stamp, topic, rest in heapq.merge(*lists):
            if not wanted(topic, stamp):
                continue
            if topic == '/tf':
                yield topic, stamp, plain.tf(stamp, 'map', CAMERA, rest)
            elif (file := self._path / rest.replace('\\', '/')).is_file():
                yield topic, stamp, plain.compressed(stamp, CAMERA, file.suffix, file.read_bytes())
            else:
                self._health.drop('missing file', f'{file} is listed but is not there')


def _settings(path: Path, config: InputConfig) -> InputConfig:
    file, lens = path / 'intrinsics.txt', config.intrinsics
    if not lens and not file.exists():
        raise InputError(
            'a TUM folder has no calibration; write fx fy cx cy in its intrinsics.txt, or give '
            'them with --intrinsics (input.intrinsics)'
        )
    with reading(file):
        lens = lens or ','.join(map(str, tables.read_lens(file)))
    implied = {'intrinsics': lens, 'depth_scale': config.depth_scale or DEPTH_SCALE}
    return config.model_copy(update=implied)


def _read_rows(path: Path, poses: bool) -> list[tuple[float, Any]]:
    """The stamp of each line, with its pose or its file, in order of time."""
    rows: list[tuple[float, Any]]
    with reading(path):
        if poses:
            rows = [(row[0], row[1:]) for row in tables.read_table(path, _POSE)]
        else:
            rows = [_listed(number, line) for number, line in tables.lines_of(path)]
        if not all(abs(stamp) < LATEST for stamp, _ in rows):
            raise InputError('its timestamps are not seconds; divide nanoseconds by 1e9')
    return sorted(rows)


def _listed(number: int, line: str) -> tuple[float, str]:
    first = next(iter(tables.fields_of(line)), '')
    stamp, name = tables.numbers_of([first]), line.partition(first or line)[2]
    if not stamp or not (name := name.strip(' \t,;"\xa0')):
        raise tables.wrong_line(number, line, 'timestamp filename')
    return stamp[0], name
