"""The options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scene_graph_ros.errors import InputError, first_line

if TYPE_CHECKING:
    from scene_graph_ros.config import Config

ConfigFile = Annotated[
    Path | None, Option('--config', help='YAML settings; see config/mapper.yaml.')
]
Changes = Annotated[
    list[str] | None, Option('--set', metavar='NAME=VALUE', help='Change one setting.')
]
Sensor = Annotated[str | None, Option(help='Part of the topic names of the sensor to use.')]
Intrinsics = Annotated[str | None, Option(metavar='FX,FY,CX,CY', help='In place of CameraInfo.')]
Model = Annotated[str | None, Option(help='A transformers detection model, a folder, or none.')]
Depth = Annotated[Path | None, Argument(help="That colour image's depth: a 16-bit PNG in mm.")]
Seed = Annotated[int, Option(min=0, help='Picks one of the valid goals.')]
Out = Annotated[Path, Option(help='Folder for the results.')]


def settings_of(
    file: Path | None,
    changes: list[str] | None,
    camera: str | None = None,
    intrinsics: str | None = None,
    detector: str | None = None,
) -> 'Config':
    from scene_graph_ros.config import Config

    named = {'input.camera': camera, 'input.intrinsics': intrinsics, 'detector.model': detector}
    for change in changes or ():
        name, equals, value = change.partition('=')
        if not equals:
            raise InputError(f'--set takes NAME=VALUE, such as detector.model=none, not {change!r}')
        named[name.removesuffix(':')] = value.strip()
    return Config.load(file, {name: value for name, value in named.items() if value is not None})


@contextmanager
def needing_ros() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'this command needs ROS 2 and the built messages ({first_line(error)}); source your '
            'ROS install, run colcon build, and source its install/setup.bash'
        ) from error
