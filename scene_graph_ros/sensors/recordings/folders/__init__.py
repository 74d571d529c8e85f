"""Capture folders, as the apps and the data sets lay them out, read as if they were bags."""

import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.recordings.folders import datasets, phones
from scene_graph_ros.sensors.recordings.folders.tum import TumFolder
from scene_graph_ros.sensors.recordings.source import MessageSource

_Reader = Callable[[Path, InputConfig, Health], MessageSource]
NAMES = 'TUM, 3D Scanner App, Record3D, Stray Scanner, nerfstudio, Replica'
# Each layout, by a file that only it has.
_LAYOUTS: dict[str, _Reader] = {
    'depth.txt': TumFolder,
    'transforms.json': datasets.nerfstudio,
    'traj.txt': datasets.replica,
    'odometry.csv': phones.stray_scanner,
    'frame_[0-9]*.json': phones.scanner_app,
    'rgbd/*.depth': phones.record3d,
    'depth/*.exr': phones.record3d,
}


def _reader(path: Path) -> _Reader | None:
    return next((reader for mark, reader in _LAYOUTS.items() if any(path.glob(mark))), None)


def is_capture(path: Path) -> bool:
    return _reader(path) is not None if path.is_dir() else path.suffix.lower() == '.r3d'


def open_capture(
    path: Path, config: InputConfig, stack: ExitStack, health: Health
) -> MessageSource:
    """The source for a path that `is_capture`."""
    if reader := _reader(path) if path.is_dir() else None:
        return reader(path, config, health)
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile as error:
        raise InputError('it is not a whole Record3D archive; export it again') from error
    return phones.record3d(zipfile.Path(archive), config, health)
