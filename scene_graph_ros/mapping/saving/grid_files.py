"""The occupancy grid beside a graph file, in the format of Nav2's map_server."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import yaml

from scene_graph_ros.errors import InputError, log
from scene_graph_ros.files import PathLike, atomic_write, read_yaml, reading
from scene_graph_ros.geometry.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyGrid
from scene_graph_ros.mapping.rooms.map_file import read_map
from scene_graph_ros.validation import Record, validated

if TYPE_CHECKING:
    from scene_graph_ros.mapping.mapper import Mapper

GRID_FILES = ('map.yaml', 'map.pgm')
NO_GRID = OccupancyGrid(np.full((1, 1), UNKNOWN, np.int8), 0.05, (0, 0))
_BLACK, _GREY, _WHITE = 0, 205, 254
_FREE_THRESHOLD = 0.196  # just under the grey's 50/255; map_saver's 0.25 would read it as free


class _Storey(Record):
    floor: float | None = None  # our own key, which map_server passes over


def grid_paths(graph_path: Path) -> tuple[Path, Path]:
    """map.yaml and map.pgm beside a graph.json; NAME.map.yaml and so on beside NAME.json."""
    prefix = '' if graph_path.name == 'graph.json' else f'{graph_path.stem}.'
    metadata, image = (graph_path.with_name(prefix + name) for name in GRID_FILES)
    return metadata, image


def grid_to_save(mapper: 'Mapper') -> OccupancyGrid | None:
    """The largest floor's grid. It is None if there is no floor, which must not stop a save."""
    try:
        return mapper.occupancy(height=mapper.config.robot.height)
    except InputError as error:
        log.info(f'the occupancy grid is empty: {error}')
        return None


def write_grid(grid: OccupancyGrid | None, path: PathLike) -> None:
    """Write a YAML file, and a PGM image of the same name. With no grid, nothing is known."""
    path, grid = Path(path), grid or NO_GRID
    cells = grid.cells
    greys = np.select([cells == FREE, cells == OCCUPIED], [_WHITE, _BLACK], _GREY)
    with atomic_write(image := path.with_suffix('.pgm')) as file:
        file.write(b'P5\n%d %d\n255\n' % cells.shape[::-1] + greys[::-1].astype('u1').tobytes())
    metadata = {
        'image': image.name,
        'mode': 'trinary',
        'resolution': float(grid.resolution),
        'origin': [*(round(float(value), 6) for value in grid.origin), 0.0],
        'negate': 0,
        'occupied_thresh': 0.65,
        'free_thresh': _FREE_THRESHOLD,
        'floor': round(float(grid.floor), 4),
    }
    with atomic_write(path) as file:
        file.write(
            yaml.safe_dump(
                metadata, default_flow_style=None, sort_keys=False, allow_unicode=True
            ).encode()
        )


def read_grid(path: PathLike, floor: float = 0.0) -> OccupancyGrid:
    """Any map_server map that is square to the world. It lies at `floor`, unless it says."""
    path = Path(path).expanduser()
    cells, resolution, (x, y, yaw) = read_map(path)
    with reading(path):
        if abs(yaw) > 1e-6:
            raise InputError(f'its origin is turned by {yaw:g} rad; Nav2 too needs a yaw of 0')
        stated = validated(_Storey, read_yaml(path)).floor
    return OccupancyGrid(cells, resolution, (x, y), floor if stated is None else stated)
