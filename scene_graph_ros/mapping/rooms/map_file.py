"""Reading a map that was saved for Nav2's map_server: a YAML file and the image that it names."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from scene_graph_ros.files import PathLike, read_yaml, reading
from scene_graph_ros.geometry.arrays import OccupancyCells, Raster
from scene_graph_ros.sensors.recordings.photos import in_eight_bits, opened_image
from scene_graph_ros.validation import Record, validated

# What map_saver draws for unknown. Older ones also wrote a free_thresh that reads it back as free.
_SAVED_UNKNOWN = 205
_Mode = Annotated[Literal['trinary', 'scale', 'raw'], BeforeValidator(lambda v: str(v).lower())]


class OccupancyMap(NamedTuple):
    """A grid as in nav_msgs/OccupancyGrid. These are the arguments of `floor_plan`."""

    occupancy: OccupancyCells  # (H, W) int8; row 0 is the bottom of the image
    resolution: float
    origin: tuple[float, float, float]  # x, y and yaw of the image's lower left corner


class _Metadata(Record):
    image: str = Field(min_length=1)
    resolution: float = Field(gt=0)
    origin: tuple[float, float, float]
    negate: bool
    free_thresh: float = Field(ge=0, le=1)
    occupied_thresh: float = Field(ge=0, le=1)
    mode: _Mode = 'trinary'

    @model_validator(mode='after')
    def _check_thresholds(self) -> '_Metadata':
        if self.mode != 'raw' and self.free_thresh >= self.occupied_thresh:
            raise ValueError('free_thresh must be less than occupied_thresh')
        return self


def read_map(path: PathLike) -> OccupancyMap:
    """Read a `map.yaml` and its image, as map_server would publish them."""
    path = Path(path).expanduser()
    with reading(path):
        metadata = validated(_Metadata, read_yaml(path))
    grey, alpha = _read_image(path.parent / metadata.image)
    occupancy = _occupancies(metadata)[grey]
    if metadata.mode != 'raw':
        occupancy[alpha < 255] = -1
    return OccupancyMap(occupancy[::-1].copy(), metadata.resolution, metadata.origin)


def _read_image(path: Path) -> tuple[Raster, Raster]:
    """8-bit grey and alpha."""
    with opened_image(path) as image:
        grey, alpha = in_eight_bits(image, 'LA').split()
    return np.array(grey), np.array(alpha)


def _occupancies(metadata: _Metadata) -> OccupancyCells:
    """The occupancy that each of the 256 greys stands for."""
    greys = np.arange(256)
    if metadata.mode == 'raw':
        return np.where(greys <= 100, greys, -1).astype(np.int8)
    chances = (greys if metadata.negate else 255 - greys) / 255
    free, occupied = metadata.free_thresh, metadata.occupied_thresh
    table = np.rint(np.interp(chances, [free, occupied], [0, 100])).astype(np.int8)
    if metadata.mode == 'trinary':
        table[(free < chances) & (chances < occupied)] = -1
        if not metadata.negate and table[_SAVED_UNKNOWN] == 0:
            table[_SAVED_UNKNOWN] = -1
    return table
