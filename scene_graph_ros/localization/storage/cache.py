"""What searches need of a store, read when it is first asked for and then kept."""

from functools import lru_cache

import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Embeddings, Records
from scene_graph_ros.localization.alignment.appearance import KeypointView
from scene_graph_ros.localization.alignment.keypoints import Keypoints
from scene_graph_ros.localization.storage.index import Index
from scene_graph_ros.localization.storage.store import Store
from scene_graph_ros.mapping.saving.keyframe_store import StoredKeyframe
from scene_graph_ros.perception.upright import quarter_turns, turned


class PlaceCache:
    """Places go by their numbers in the store. Use it inside a transaction, after `refresh`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.outline = lru_cache(256)(store.outline)
        self.place_map = lru_cache(8)(store.place_map)
        self.view = lru_cache(100)(self._view)
        self._revision: object = None
        self._postings: dict[int, Records] = {}
        self._descriptors: dict[int, Embeddings] | None = None

    def refresh(self) -> None:
        """Take in what any process has changed."""
        if (revision := self.store.revision()) != self._revision:
            self.names = self.store.names()
            known = self._postings | self.store.postings(after=max(self._postings, default=0))
            self._postings = {number: known[number] for number in self.names}
            self.numbers, self.index = list(self.names), Index(list(self._postings.values()))
            self._revision, self._descriptors = revision, None

    @property
    def descriptors(self) -> dict[int, Embeddings]:
        """The global descriptors of each place that has keyframes, one row to a keyframe."""
        if self._descriptors is None:
            self._descriptors = self.store.descriptors()
        return self._descriptors

    def _view(self, number: int, row: int) -> KeypointView:
        return view_of(self.place_map(number).keyframes[row])


def view_of(keyframe: StoredKeyframe) -> KeypointView:
    return KeypointView(
        keyframe.map_T_camera, Keypoints.of(keyframe.color, keyframe.camera, keyframe.depth)
    )


def upright_color(keyframe: StoredKeyframe) -> ColorImage:
    return np.asarray(turned(keyframe.color, quarter_turns(keyframe.map_T_camera)))
