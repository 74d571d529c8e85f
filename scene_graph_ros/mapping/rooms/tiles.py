"""An unbounded grid on the world's lattice of cells, which shares its tiles with its copies."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scene_graph_ros.geometry.arrays import Cells, Mask, Raster
from scene_graph_ros.geometry.occupancy import UNKNOWN, PlanArea
from scene_graph_ros.mapping.rooms.floor import CELL

SIDE = 128
CHUNK = 4 * SIDE  # the widest span that is worked on in one go
_BLANK = np.full((SIDE, SIDE), UNKNOWN, np.int8)


class Span(NamedTuple):
    """A rectangle of cells; the second corner is not in it."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, points: ArrayLike) -> 'Span':
        """Round (N, 2) or (N, 3) points, in metres."""
        cells = np.floor(np.asarray(points)[:, :2] / CELL).astype(np.int64)
        return cls(*cells.min(axis=0).tolist(), *(cells.max(axis=0) + 1).tolist())

    @property
    def corner(self) -> Cells:
        return np.array([self.x0, self.y0])

    @property
    def shape(self) -> tuple[int, int]:
        return self.y1 - self.y0, self.x1 - self.x0

    @property
    def window(self) -> PlanArea:
        return self.x0 * CELL, self.y0 * CELL, self.x1 * CELL, self.y1 * CELL

    def grown(self, metres: float) -> 'Span':
        cells = round(metres / CELL)
        return Span(self.x0 - cells, self.y0 - cells, self.x1 + cells, self.y1 + cells)

    def joined(self, *others: 'Span') -> 'Span':
        x0, y0, x1, y1 = zip(self, *others, strict=True)
        return Span(min(x0), min(y0), max(x1), max(y1))

    def meets(self, other: 'Span') -> bool:
        return (
            self.x0 < other.x1 and other.x0 < self.x1 and self.y0 < other.y1 and other.y0 < self.y1
        )

    def holds(self, cells: Cells) -> Mask:
        """Which of the (N, 2) cells are in it."""
        return ((cells >= self[:2]) & (cells < self[2:])).all(axis=1)

    def part(self, other: 'Span') -> tuple[slice, slice]:
        """Where an image of this span shows the other."""
        return (
            slice(max(other.y0 - self.y0, 0), max(other.y1 - self.y0, 0)),
            slice(max(other.x0 - self.x0, 0), max(other.x1 - self.x0, 0)),
        )

    def of_part(self, rows: slice, columns: slice) -> 'Span':
        return Span(
            self.x0 + columns.start,
            self.y0 + rows.start,
            self.x0 + columns.stop,
            self.y0 + rows.stop,
        )


@dataclass(frozen=True, eq=False)
class Tiles:
    """int8 cells, UNKNOWN where nothing was written."""

    tiles: Mapping[tuple[int, int], Raster] = field(default_factory=dict)

    def read(self, span: Span) -> Raster:
        image = np.full(span.shape, UNKNOWN, np.int8)
        for key, own in _covering(span):
            if key in self.tiles:
                image[span.part(own)] = self.tiles[key][own.part(span)]
        return image

    def written(self, span: Span, image: Raster) -> 'Tiles':
        tiles = dict(self.tiles)
        for key, own in _covering(span):
            part = image[span.part(own)]
            if key in tiles or (part != UNKNOWN).any():
                tiles[key] = tiles.get(key, _BLANK).copy()
                tiles[key][own.part(span)] = part
        return Tiles(tiles)

    def spans(self) -> list[Span]:
        return [_span(*key) for key in self.tiles]

    def arrays(self) -> tuple[Cells, Raster]:
        """The tiles' numbers and their cells, for `from_arrays`."""
        cells = np.array(list(self.tiles.values()), np.int8).reshape(-1, SIDE, SIDE)
        return np.array(list(self.tiles), np.int64).reshape(-1, 2), cells

    @classmethod
    def from_arrays(cls, keys: Cells, cells: Raster) -> 'Tiles':
        tiles = cells.astype(np.int8).reshape(len(keys), SIDE, SIDE)
        return cls({(x, y): tile for (x, y), tile in zip(keys.tolist(), tiles, strict=True)})


def chunks(spans: Iterable[Span]) -> list[Span]:
    """Small spans, joined into few of about `CHUNK` cells a side."""
    joined: dict[tuple[int, int], Span] = {}
    for span in spans:
        key = span.x0 // CHUNK, span.y0 // CHUNK
        joined[key] = span.joined(joined.get(key, span))
    return [joined[key] for key in sorted(joined)]


def _span(x: int, y: int) -> Span:
    return Span(x * SIDE, y * SIDE, (x + 1) * SIDE, (y + 1) * SIDE)


def _covering(span: Span) -> Iterator[tuple[tuple[int, int], Span]]:
    columns, rows = (range(low // SIDE, -(-high // SIDE)) for low, high in (span[::2], span[1::2]))
    return ((key, _span(*key)) for key in product(columns, rows))
