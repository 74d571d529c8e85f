"""Any recording as a series of posed scans: a bag, a capture folder, or a cloud or mesh file."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike, reading
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.synchronizer import PATIENCE, UNUSABLE, FrameSynchronizer
from scene_graph_ros.sensors.poses.gravity import Scan
from scene_graph_ros.sensors.recordings import cloud_files, folders
from scene_graph_ros.sensors.recordings.bags import Bag, bag_files
from scene_graph_ros.sensors.recordings.finished import read_scan
from scene_graph_ros.sensors.recordings.realsense import SdkBag, is_sdk_bag
from scene_graph_ros.sensors.recordings.source import MessageSource, Timed
from scene_graph_ros.sensors.topics import Selection, select

GIVE_UP_AFTER = 10  # unusable frames with none usable


def open_messages(
    path: Path, config: InputConfig, stack: ExitStack, health: Health
) -> MessageSource:
    """A bag or a capture folder."""
    with reading(path):
        path.stat()
        if folders.is_capture(path):
            return folders.open_capture(path, config, stack, health)
        if not bag_files(path):
            raise InputError(
                f'not a bag (.mcap, .db3, .bag), a capture ({folders.NAMES}), or a cloud or a '
                f'mesh ({", ".join(cloud_files.SUFFIXES)})'
            )
    bag = Bag(path, config, stack, health)
    return SdkBag(bag) if is_sdk_bag(bag) else bag


def is_cloud_file(path: Path) -> bool:
    return path.suffix.lower() in cloud_files.SUFFIXES and not path.is_dir()


def is_recording(path: Path) -> bool:
    """Whether it is a bag or a capture."""
    return _is_whole(path) or bool(bag_files(path))


def recordings_in(path: Path) -> list[Path]:
    """The recording at `path`; or, if that is a folder of recordings, each of them."""
    with reading(path):
        path.stat()
        if not path.is_dir() or _is_whole(path):
            return [path]
        entries = [one for one in sorted(path.iterdir()) if not one.name.startswith('.')]
        if not (found := [one for one in entries if is_recording(one)]):
            raise InputError('there is no bag or capture folder in it')
    return found


def fingerprint(path: Path) -> str:
    """A value that changes whenever a recording or a file does."""
    with reading(path):
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        marks = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(f'{path.resolve()}{marks}'.encode()).hexdigest()


def _is_whole(path: Path) -> bool:
    return folders.is_capture(path) or (path / 'metadata.yaml').exists()


class Excerpt:
    """The chosen topics of a source, from `input.start` to `input.end` after its first scan."""

    def __init__(self, source: MessageSource, selection: Selection) -> None:
        self._source, self._selection, config = source, selection, source.settings
        self._start, self._end, self.count = -math.inf, math.inf, source.counts[selection.main]
        if not config.start and not config.end:
            return
        if 0 < config.end <= config.start:
            raise InputError(
                f'--end ({config.end:g}) must be later than --start ({config.start:g})'
            )
        times = source.times(selection.main) or [0]
        slack = 1e-4  # a date in seconds is rounded
        self._start = times[0] + config.start - slack
        self._end = times[0] + (config.end or math.inf) + slack
        self.count = sum(self._start <= time <= self._end for time in times)
        if not self.count:
            raise InputError(
                'no scan is between --start and --end, which count from the first scan; the '
                f'recording lasts {times[-1] - times[0]:.1f} s'
            )

    def sent_once(self) -> Iterator[Timed]:
        """Static TF and each first CameraInfo. They apply from the start, however late they are."""
        infos = self._selection.infos
        for topic in (*infos, *(t for t in self._selection.tfs if t.endswith('tf_static'))):
            yield from islice(self._source.messages([topic]), 1 if topic in infos else None)

    def __iter__(self) -> Iterator[Timed]:
        for row in self._source.messages(set(self._selection), self._wanted):
            if row[1] > self._end + PATIENCE:
                return
            yield row

    def _wanted(self, topic: str, time: float) -> bool:
        if topic == self._selection.main:
            return self._start <= time <= self._end
        # TF is all kept: a link such as map to odom may be sent only now and then.
        return topic not in self._selection.roles.values() or time > self._start - PATIENCE


class Recording(ExitStack):
    """A recording's posed scans. Open it in a `with` block, and iterate over it.

    Iteration raises `InputError` if no scan is usable, or if the views disagree. With `depthless`,
    a colour camera with no depth is accepted.
    """

    def __init__(
        self, path: PathLike, config: InputConfig | None = None, depthless: bool = False
    ) -> None:
        super().__init__()
        self.path, self.health, self.settings = Path(path), Health(), config or InputConfig()
        self._given = self.settings  # the source adds what its format implies
        self.synchronizer: FrameSynchronizer | None = None
        self._scans: list[Scan] = []
        with ExitStack() as stack:
            if is_cloud_file(self.path):
                self._scans = read_scan(self.path, self.settings, self.health)
                self.count, self.description = 1, 'one point cloud'
                self.has_color = True
                return
            source = open_messages(self.path, self.settings, stack, self.health)
            self.settings = source.settings
            selection = select(source.types, self.settings, source.encodings(), depthless)
            self.synchronizer = FrameSynchronizer(selection, self.settings, self.health)
            self.synchronizer.world.preview = self._preview
            self._excerpt = Excerpt(source, selection)
            self.count, self.description = self._excerpt.count, str(selection)
            self.has_color = bool(selection.color or selection.cloud)
            self.enter_context(stack.pop_all())

    @property
    def frame_id(self) -> str:
        return self.synchronizer.world.frame_id if self.synchronizer else 'map'

    def __iter__(self) -> Iterator[Scan]:
        if self.synchronizer is None:
            self.health.scans = len(self._scans)
            yield from self._scans
            return
        synchronizer, health = self.synchronizer, self.health
        for topic, time, message in self.messages():
            synchronizer.feed(topic, message, time)
            yield from synchronizer.take()
            if not health.scans and health.dropped[UNUSABLE] >= GIVE_UP_AFTER:
                break
            self._check_views(ended=False)
        yield from synchronizer.take(flush=True)
        self._check_views(ended=True)
        if not health.scans:
            raise InputError(f'no usable frame in {self.path}: {health.main_problem()}')

    def _preview(self) -> Iterator[Scan]:
        """Read the recording ahead with a second reader, without levelling or checking it."""
        assert self.synchronizer
        health, frame = Health(quiet=True), self.synchronizer.world.frame
        with ExitStack() as stack:
            source = open_messages(self.path, self._given, stack, health)
            ahead = FrameSynchronizer(self.synchronizer.selection, self.settings, health)
            ahead.world.raw = True
            excerpt = Excerpt(source, ahead.selection)
            for topic, time, message in chain(excerpt.sent_once(), excerpt):
                ahead.feed(topic, message, time)
                yield from (scan for scan in ahead.take() if ahead.world.frame == frame)

    def _check_views(self, ended: bool) -> None:
        assert self.synchronizer
        if refusal := self.synchronizer.world.check.refusal(ended):
            raise InputError(f'{self.path}: {refusal}')

    def messages(self) -> Iterator[Timed]:
        """Each message with its topic and time. What is sent only once comes first, at time 0."""
        yield from ((topic, 0.0, message) for topic, _, message in self._excerpt.sent_once())
        self.health.received.clear()
        yield from self._excerpt

    def frames(self) -> Iterator[Frame]:
        """Its scans, which must be images."""
        for scan in self:
            if not isinstance(scan, Frame):
                raise InputError(
                    f'this needs images or an organized cloud, and {self.path} has neither'
                )
            yield scan
