"""The options that several commands share."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from scene_graph_ros.errors import InputError, first_line

if TYPE_CHECKING:
    from scene_graph_ros.cli.output import Output
    from scene_graph_ros.config import Config

_RESULT_SUFFIXES = ('.json', '.npz', '.ply', '.yaml', '.pgm', '.html')  # of what a replay writes


def as_graph_file(path: Path | None) -> Path | None:
    """Lets a replay's output folder stand for its graph.json."""
    from scene_graph_ros.graph.formats import graph_file

    return path and graph_file(path)


def as_scene_file(path: Path) -> Path:
    """The same, where a recording is allowed too. One that holds a graph.json stays a recording."""
    if not os.path.isfile(graph := path / 'graph.json'):
        return path
    # The readers of recordings take a tenth of a second to import, so do without them if possible.
    if all(one.suffix in _RESULT_SUFFIXES and one.is_file() for one in path.glob('[!.]*')):
        return graph
    from scene_graph_ros.sensors.recordings.recording import is_recording

    return path if is_recording(path) else graph


RECORDING = 'A bag, a capture folder, or a cloud or mesh file.'
GRAPH = "A graph file, or a replay's output folder."
GraphPath = Annotated[Path, Argument(help=GRAPH, callback=as_graph_file)]
GraphOrLive = Annotated[Path | None, Argument(help=f'{GRAPH} Without it, the live map is used.')]
SceneInput = Annotated[
    Path,
    Argument(
        metavar='INPUT', help=f'{GRAPH} Or a recording, or a colour image.', callback=as_scene_file
    ),
]
Depth = Annotated[
    Path | None, Argument(help='If INPUT is a colour image, its depth: a 16-bit PNG in mm.')
]
Top = Annotated[int, Option(min=1, help='How many results to list, at most.')]
Seed = Annotated[int, Option(min=0, help='Random seed. Another seed gives another valid goal.')]
Out = Annotated[Path, Option(help='Folder for the results.')]
Overwrite = Annotated[
    bool,
    Option('--overwrite', help='Also replace files that were edited or are from another job.'),
]
# The options that are short for one setting.
SHORTHANDS = {
    'camera': 'input.camera',
    'intrinsics': 'input.intrinsics',
    'start': 'input.start',
    'end': 'input.end',
    'detector': 'detector.model',
    'device': 'compute.device',
    'store': 'places.store',
}


@dataclass(frozen=True)
class Settings:
    """The options that give settings. Each subclass adds some, and a command takes one class."""

    config: Annotated[Path | None, Option(help='YAML settings; see config/mapper.yaml.')] = None
    changes: Annotated[
        list[str] | None,
        Option('--set', metavar='NAME=VALUE', help='Change a setting; may be repeated.'),
    ] = None

    def load(self, node: str = 'mapper') -> 'Config':
        """Apply `--config` as `node` would read it, then the shorthands, then each `--set`."""
        from scene_graph_ros.config import Config

        given = {setting: getattr(self, option, None) for option, setting in SHORTHANDS.items()}
        named = {setting: str(value) for setting, value in given.items() if value is not None}
        for change in self.changes or ():
            name, equals, value = change.partition('=')
            if not equals:
                raise InputError(
                    f'--set takes NAME=VALUE, such as detector.model=none, not {change!r}'
                )
            named[name.removesuffix(':')] = value.strip()
        return Config.load(self.config, named, node)

    def output(self, folder: Path, overwrite: bool, config: 'Config') -> 'Output':
        """Where the results go. The settings' file, and files that settings name, are inputs."""
        from scene_graph_ros.cli.output import Output

        named = [os.path.expanduser(str(value)) for value, _ in config.settings().values()]
        files = [Path(name) for name in (self.config, *named) if name and os.path.isfile(name)]
        return Output(folder, overwrite, files)


@dataclass(frozen=True)
class Sensor(Settings):
    camera: Annotated[str | None, Option(help='Pick a sensor by part of its topic names.')] = None
    intrinsics: Annotated[
        str | None, Option(metavar='FX,FY,CX,CY', help='In pixels; overrides CameraInfo.')
    ] = None


@dataclass(frozen=True)
class RecordingOptions(Sensor):
    """For a command that reads recordings."""

    start: Annotated[
        float | None, Option(metavar='SECONDS', help='Skip this much of the recording.')
    ] = None
    end: Annotated[
        float | None, Option(metavar='SECONDS', help="Stop this long after a recording's start.")
    ] = None


@dataclass(frozen=True)
class Detecting(Settings):
    detector: Annotated[
        str | None, Option(help='A SigLIP 2 or detection model, its folder, or none.')
    ] = None


@dataclass(frozen=True)
class Storing(Settings):
    store: Annotated[
        Path | None, Option(help="The database of places; by default the retrieval node's.")
    ] = None


@dataclass(frozen=True)
class Training(RecordingOptions):
    device: Annotated[str | None, Option(help='Where to train: auto, cpu, cuda or cuda:N.')] = None


@dataclass(frozen=True)
class Live(Detecting, Sensor):
    """For a command that maps what a sensor sees now."""


@dataclass(frozen=True)
class Mapping(Detecting, RecordingOptions):
    """For a command that maps recordings."""


@dataclass(frozen=True)
class Localizing(Storing, Mapping):
    """For a command that maps recordings, and has a store of places."""


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a command's `options`, which is a class of `Settings`."""
    own = dict(inspect.signature(command).parameters)
    group = own.pop('options').annotation
    shared = inspect.signature(group).parameters

    @wraps(command)
    def expanded(**given: Any) -> None:
        options = group(**{name: given.pop(name) for name in shared})
        command(options=options, **given)

    parameters = {**own, **shared}
    expanded.__annotations__ = {name: one.annotation for name, one in parameters.items()}
    expanded.__dict__['__signature__'] = inspect.Signature(list(parameters.values()))
    return expanded


@contextmanager
def needing_ros() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'this command needs ROS 2 and the built messages ({first_line(error)}); source your '
            'ROS install, run colcon build, and source its install/setup.bash'
        ) from error
