"""Writes to arrays that can be taken back."""

from numpy.typing import ArrayLike

from scene_graph_ros.geometry.arrays import Array, Indices


class Journal:
    """The arrays must not be replaced or written in other ways until `undo`."""

    def __init__(self) -> None:
        self._entries: list[tuple[Array, Array, Array]] = []

    def write(self, array: Array, rows: Indices, values: ArrayLike) -> None:
        self._entries.append((array, rows, array[rows]))
        array[rows] = values

    def undo(self) -> None:
        while self._entries:
            array, rows, values = self._entries.pop()
            array[rows] = values
