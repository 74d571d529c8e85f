"""`Places`: a store of rooms, and the search for a query among them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import PathLike
from scene_graph_ros.geometry.arrays import ColorImage, Embeddings
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.limits import MAX_PIXELS, MAX_PLACE_NODES, check_limit
from scene_graph_ros.localization.alignment import appearance
from scene_graph_ros.localization.changes import changes, same_objects
from scene_graph_ros.localization.graph_search import GraphSearch
from scene_graph_ros.localization.image_search import ImageSearch
from scene_graph_ros.localization.match import Match as Match
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.storage.cache import PlaceCache, upright_color
from scene_graph_ros.localization.storage.store import Store, StoredPlace
from scene_graph_ros.sensors.frame import Frame

if TYPE_CHECKING:
    from scene_graph_ros.mapping.mapper import Mapper
    from scene_graph_ros.mapping.single import Views


class Places:
    """Rooms or buildings by name, in one file. Threads and processes may share it."""

    def __init__(self, path: PathLike | None = None, config: Config | None = None) -> None:
        self._config = config or Config()
        self._store = Store(store_of(self._config) if path is None else path)
        self._cache = PlaceCache(self._store)
        self._images = ImageSearch(self._cache, self._config)
        with self._store.transaction():
            self._cache.refresh()

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> 'Places':
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(
        self, name: str, graph: 'SceneGraph | Mapper | PlaceMap', overwrite: bool = False
    ) -> None:
        """Store a place. With `overwrite`, it replaces an earlier visit of that name.

        Give the mapper, rather than its graph, to store its keyframes and free space as well.
        """
        self.add_all([(name, graph)], overwrite)

    def add_all(
        self,
        places: Iterable[tuple[str, 'SceneGraph | Mapper | PlaceMap']],
        overwrite: bool = False,
    ) -> None:
        """Store all of them, or none."""
        # The network runs first, so that other writers are not kept waiting for it.
        described = [(name, *self._described(name, source, overwrite)) for name, source in places]
        with self._store.transaction(write=True):
            for name, visit, descriptors in described:
                self._store.put(name, visit, descriptors, overwrite)

    def _described(
        self, name: str, source: 'SceneGraph | Mapper | PlaceMap', overwrite: bool
    ) -> tuple[PlaceMap, Embeddings]:
        visit = PlaceMap.of(source)
        if not visit.graph.nodes:
            raise InputError(f'the graph for {name!r} is empty, so it could never be found')
        check_limit(len(visit.graph.nodes), MAX_PLACE_NODES, 'nodes in a place')
        if keyframes := visit.keyframes if self._config.detector.enabled else ():
            self.check_free(name, overwrite)
        images = map(upright_color, keyframes)
        return visit, np.array([appearance.global_descriptor(one, self._config) for one in images])

    def check_free(self, name: str, overwrite: bool = False) -> None:
        """Refuse now a name that `add` would refuse, before a room is mapped for it."""
        with self._store.transaction():
            self._store.replaced(name, overwrite)

    def remove(self, name: str) -> None:
        with self._store.transaction(write=True):
            self._store.remove(name)

    def entries(self) -> list[StoredPlace]:
        """Each place's name, number of nodes and time of storing."""
        with self._store.transaction():
            return self._store.entries()

    def place_map(self, name: str) -> PlaceMap:
        """All that was stored of a place."""
        with self._store.transaction():
            return self._cache.place_map(self._store.number(name))

    def graph(self, name: str) -> SceneGraph:
        """The graph that was stored."""
        return self.place_map(name).graph

    @cached_property
    def views(self) -> 'Views':
        from scene_graph_ros.mapping.single import Views

        return Views(self._config)

    def localize(
        self,
        query: 'SceneGraph | Mapper | PlaceMap | Frame | ColorImage',
        top: int = 5,
        *,
        compare: bool = True,
    ) -> list[Match]:
        """The likeliest places for a graph, a map, an RGB-D frame or an RGB image, best first.

        At most one has a pose. Without `compare` it lists no changes, which for a frame is faster.
        """
        if top < 1:
            raise InputError(f'top must be at least 1, not {top}')
        if isinstance(query, Frame) and query.color_only:
            assert query.color is not None
            query = query.color
        if isinstance(query, np.ndarray):
            return self._find_photo(query, top)
        if isinstance(query, Frame):
            return self._find_frame(query, top, compare)
        return self._find_map(PlaceMap.of(query), top, compare)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """A read transaction. It blocks writers, so run slow work such as detection outside it."""
        with self._store.transaction():
            self._cache.refresh()
            yield

    def _find_map(self, query: PlaceMap, top: int, compare: bool) -> list[Match]:
        check_limit(len(query.graph.nodes), MAX_PLACE_NODES, 'nodes in a query')
        with self._reading():
            if not (query.graph.nodes and self._cache.names):
                return []
            matches = GraphSearch(self._cache, self._config, query, top).matches()
            for rank, match in enumerate(matches if compare else ()):
                if match.map_T_query is not None:
                    place = self._cache.place_map(self._store.number(match.name))
                    matches[rank] = _with_changes(match, query.moved(match.map_T_query), place)
        return matches

    def _find_photo(self, color: ColorImage, top: int) -> list[Match]:
        if color.ndim != 3 or color.shape[2] != 3 or color.dtype != np.uint8 or not color.size:
            raise InputError(f'an image is (H, W, 3) uint8 RGB, not {color.shape} {color.dtype}')
        check_limit(color.shape[0] * color.shape[1], MAX_PIXELS, 'pixels')
        with self._reading():
            matches = self._images.photo(color, top) if self._cache.descriptors else []
            if self._settled(matches):
                return matches
        graph = self.views.of_image(color)
        return _joined(matches, self._find_map(PlaceMap(graph), top, False), top)

    def _find_frame(self, frame: Frame, top: int, compare: bool) -> list[Match]:
        with self._reading():
            colored = frame.color is not None and self._cache.descriptors
            matches = self._images.frame(frame, top) if colored else []
            settled = self._settled(matches)
        if not settled:
            graph, graph_T_query = self.views.of_frame(frame)
            others = self._find_map(PlaceMap(graph), top, compare)
            return _joined(matches, [match.after(graph_T_query) for match in others], top)
        if compare and matches and (pose := matches[0].map_T_query) is not None:
            own = np.eye(4) if frame.world_T_camera is None else frame.world_T_camera
            view = self._map_of(replace(frame, world_T_camera=pose @ own))
            matches[0] = _with_changes(matches[0], view, self.place_map(matches[0].name))
        return matches

    def _map_of(self, frame: Frame) -> PlaceMap:
        """A posed frame's objects, surfaces and free space."""
        from scene_graph_ros.mapping.mapper import Mapper

        mapper = Mapper(
            self._config.changed({'map.predicted_depth': True}), colored=not frame.masks
        )
        mapper.add(frame)
        return PlaceMap.of(mapper)

    def _settled(self, matches: list[Match]) -> bool:
        """Whether objects need not be tried: appearance found the place, or covered them all."""
        searched = len(self._cache.descriptors) if matches else 0
        return searched == len(self._cache.names) or any(one.recognized for one in matches)


def _with_changes(match: Match, now: PlaceMap, then: PlaceMap) -> Match:
    """The match, with what has changed between two visits that are in the place's frame."""
    pairs = match.pairs or same_objects(now.graph, then.graph)
    found = changes(now.graph, then.graph, pairs, (now.measurements, then.measurements))
    return replace(match, pairs=pairs, changes=tuple(found))


def _joined(by_appearance: list[Match], by_objects: list[Match], top: int) -> list[Match]:
    """A place that appearance has ranked keeps that score, unless its objects give a pose."""
    joined = {match.name: match for match in (*by_objects, *by_appearance)}
    joined |= {match.name: match for match in by_objects if match.recognized}
    return sorted(joined.values(), key=lambda one: (not one.recognized, -one.score))[:top]


def store_of(config: Config) -> Path:
    return Path(config.places.store or Path(config.node.data_dir, 'places.db')).expanduser()
