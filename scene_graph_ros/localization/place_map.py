"""`PlaceMap`: all that one visit to a place gives to localization."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mode
from typing import TYPE_CHECKING

import numpy as np

from scene_graph_ros.fusion.free_space import SIDE
from scene_graph_ros.fusion.free_volume import FreeVolume
from scene_graph_ros.geometry.arrays import Array, Colors, Mask, Points, Pose
from scene_graph_ros.geometry.grid import one_per_cell
from scene_graph_ros.geometry.poses import checked_pose, pose, transform
from scene_graph_ros.graph.building import rooms_at
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.absence import Measurements
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.localization.surfaces import Surfaces
from scene_graph_ros.mapping.saving.keyframe_store import (
    StoredKeyframe,
    decode_keyframes,
    encode_keyframes,
)

if TYPE_CHECKING:
    from scene_graph_ros.mapping.mapper import Mapper

CELL = 0.03  # metres between the points that are kept of a map


@dataclass(frozen=True, eq=False)
class MapCloud:
    """(N, 3) points, their colours if there are any, and which of them belong to objects."""

    points: Points
    colors: Colors | None
    things: Mask

    @classmethod
    def of(cls, graph: SceneGraph) -> 'MapCloud':
        """The nodes' measured points. Those of a shape that was generated are left out."""
        nodes = [n for n in graph.nodes if n.points is not None and 'shape' not in n.extra]
        points = [node.points for node in nodes if node.points is not None]
        colors = [node.colors for node in nodes if node.colors is not None]
        return cls(
            np.vstack([np.zeros((0, 3)), *points]),
            np.vstack(colors) if nodes and len(colors) == len(nodes) else None,
            np.repeat([not n.kind.structural for n in nodes], list(map(len, points))).astype(bool),
        )


@dataclass(frozen=True, eq=False)
class PlaceMap:
    """A graph and, if it came from a map, that map's points, free space and keyframes.

    All are in the graph's frame. `cloud` also has the points that belong to no node.
    """

    graph: SceneGraph
    cloud: MapCloud | None = None
    free: FreeVolume | None = None
    keyframes: Sequence[StoredKeyframe] = ()

    @classmethod
    def of(cls, source: 'SceneGraph | Mapper | PlaceMap') -> 'PlaceMap':
        if isinstance(source, PlaceMap):
            return source
        return cls(source) if isinstance(source, SceneGraph) else cls.of_map(source, source.graph())

    @classmethod
    def of_map(cls, mapper: 'Mapper', graph: SceneGraph) -> 'PlaceMap':
        """`graph` is the latest that this mapper has made."""
        scene, (points, colors, ids) = mapper.scene, mapper.cloud()
        kept, world_T_map = one_per_cell(points - scene.origin, CELL), pose(scene.origin)
        things = np.isin(ids[kept], [node.id for node in graph.nodes if not node.kind.structural])
        corners, bits = scene.grid.free_space.tiles()
        return cls(
            graph,
            MapCloud(points[kept], colors[kept] if scene.colored else None, things),
            FreeVolume(corners, bits, world_T_map) if len(corners) else None,
            [one.moved(world_T_map) for one in scene.keyframe_store.keyframes],
        )

    @cached_property
    def surfaces(self) -> Surfaces:
        cloud = self.cloud or MapCloud.of(self.graph)
        return Surfaces(cloud.points, cloud.colors, cloud.things, self.free)

    @property
    def measurements(self) -> Measurements:
        return Measurements(self.surfaces, self.keyframes)

    def room_at(self, points: Points) -> int | None:
        """The id of the room that holds a point, or most of some points."""
        found = rooms_at(self.graph.rooms, self.graph.storeys, np.reshape(points, (-1, 3)))
        return mode([room for room in found if room is not None] or [None])

    def moved(self, new_T_old: Pose) -> 'PlaceMap':
        """The visit in a frame that is shifted, and turned about z."""
        return PlaceMap(
            in_frame(self.graph, new_T_old),
            self.cloud and replace(self.cloud, points=transform(new_T_old, self.cloud.points)),
            self.free and self.free.moved(new_T_old),
            [one.moved(new_T_old) for one in self.keyframes],
        )

    def pack(self) -> bytes:
        """All but the graph, as an .npz file. Empty if there is only a graph."""
        if (cloud := self.cloud) is None:
            return b''
        origin = np.round(cloud.points[:1].sum(axis=0))  # keeps float32 exact at UTM coordinates
        arrays = {'origin': origin, 'points': (cloud.points - origin).astype(np.float32)}
        arrays |= {'things': cloud.things, **encode_keyframes(self.keyframes)}
        if cloud.colors is not None:
            arrays['colors'] = cloud.colors
        if free := self.free:
            arrays |= {'corners': free.corners, 'bits': free.bits, 'pose': free.world_T_tiles}
        np.savez(file := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        return file.getvalue()

    @classmethod
    def unpack(cls, graph: SceneGraph, data: bytes) -> 'PlaceMap':
        """Raises ValueError if `data` is not what `pack` gave."""
        if not data:
            return cls(graph)
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as arrays:
                return cls(graph, _cloud(arrays), _free_volume(arrays), decode_keyframes(arrays))
        except Exception as error:  # zipfile and NumPy raise many kinds for wrong bytes
            raise ValueError(f'a map cannot be read: {error}') from error


def _cloud(arrays: Mapping[str, Array]) -> MapCloud:
    points = np.asarray_chkfinite(arrays['points'].reshape(-1, 3) + arrays['origin'])
    colors = arrays['colors'].reshape(points.shape) if 'colors' in arrays else None
    return MapCloud(points, colors, arrays['things'].reshape(len(points)).astype(bool))


def _free_volume(arrays: Mapping[str, Array]) -> FreeVolume | None:
    if 'corners' not in arrays:
        return None
    corners = arrays['corners'].reshape(-1, 3)
    bits = arrays['bits'].reshape(len(corners), SIDE, SIDE)
    return FreeVolume(corners, bits, checked_pose(arrays['pose'], "the free space's pose"))
