"""Finding a photo, an RGB-D frame or a map's keyframes among the stored keyframes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import ColorImage, Directions, thin
from scene_graph_ros.geometry.camera import Camera, resized
from scene_graph_ros.geometry.poses import invert, levelling, transform
from scene_graph_ros.localization.alignment import appearance, structure
from scene_graph_ros.localization.alignment.appearance import ImagePose, KeypointView
from scene_graph_ros.localization.alignment.keypoints import Keypoints
from scene_graph_ros.localization.alignment.verification import PoseCandidate, choose, view_fits
from scene_graph_ros.localization.match import Match
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.storage.cache import PlaceCache, upright_color, view_of
from scene_graph_ros.localization.surfaces import Surfaces
from scene_graph_ros.mapping.saving.keyframe_store import StoredKeyframe
from scene_graph_ros.perception.upright import quarter_turns, turned
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.poses.upright import camera_up

UNLIKE = 0.5  # the cosine between the descriptors of unrelated rooms, which scores 0
FAMILIAR = 0.8  # and the cosine that they seldom pass
FRAME_PAIRS, PHOTO_PAIRS = 10, 6  # the likest stored keyframes, whose keypoints are matched
MAP_VIEWS, MAP_PAIRS = 40, 4  # of a map's own keyframes, and stored ones for each
FEWEST_INLIERS, PHOTO_INLIERS = 4, 12  # to try a pose, and to recognize a photo
NO_DEPTH = 'a photo has no depth, so it gets no pose'
UNCONFIRMED = 'it looks alike, but too few keypoints match to be sure'
UNKNOWN = 'the photo does not look like this place'
UNVERIFIED = 'no pose makes its keypoints or its surfaces agree with the map'


class _Hit(NamedTuple):
    """A stored keyframe, and the cosine between its descriptor and a query image's."""

    cosine: float
    place: int
    row: int


class ImageSearch:
    """Searches by appearance, among the places that were stored with keyframes."""

    def __init__(self, cache: PlaceCache, config: Config) -> None:
        self._cache, self._config = cache, config

    def photo(self, color: ColorImage, top: int) -> list[Match]:
        hits = self._hits(color)
        height, width = color.shape[:2]
        side = max(height, width)
        lens = Camera(width=width, height=height, fx=side, fy=side, cx=width / 2, cy=height / 2)
        keypoints = Keypoints.of(color, lens)
        inliers = {
            hit: appearance.photo_inliers(keypoints, self._view(hit).keypoints)
            for hit in hits[:PHOTO_PAIRS]
        }
        shown = [hit for hit, count in inliers.items() if count >= PHOTO_INLIERS]
        reasons = {hit.place: UNCONFIRMED for hit in hits if hit.cosine > FAMILIAR}
        reasons |= {hit.place: NO_DEPTH for hit in shown}
        return [
            replace(
                match, reason=(reason := reasons.get(place, UNKNOWN)), recognized=reason == NO_DEPTH
            )
            for place, match in self._ranked([*shown, *hits], top).items()
        ]

    def frame(self, frame: Frame, top: int) -> list[Match]:
        """Matches for an RGB-D frame. The query is the frame's world, or its camera if unposed."""
        assert frame.color is not None
        posed = frame.world_T_camera
        hits = self._hits(
            frame.color if posed is None else turned(frame.color, quarter_turns(posed))
        )
        view = KeypointView(np.eye(4), Keypoints.of(frame.color, frame.camera, frame.depth))
        small = StoredKeyframe.of(frame.color, frame.depth, frame.camera, np.eye(4))
        near = (small.depth > 0) & (small.depth < self._config.map.max_depth)
        points = small.camera.unproject(small.depth)[near]
        colors = resized(frame.color, *near.shape[::-1])[near]
        # A view has no objects of its own, so whatever lies on stored furniture counts as such.
        surfaces = Surfaces(points, colors, np.ones(len(points), bool))
        candidates = list[PoseCandidate]()
        if surfaces:
            candidates += self._candidates([(view, h) for h in hits[:FRAME_PAIRS]], surfaces, True)
        if surfaces and not any(one.convincing for one in candidates):
            up = camera_up(frame) if posed is None else posed[2, :3]
            candidates += () if up is None else self._by_shape(hits[0].place, surfaces, up)
        best, reasons = choose(candidates, view_fits, surfaces, self._cache.names)
        own = [hit for hit in hits if best and hit.place == best.place]
        matches = [
            replace(match, reason=reasons.get(place, UNVERIFIED))
            for place, match in self._ranked([*own[:1], *hits], top).items()
        ]
        if best:
            matches[0] = self._located(matches[0], best)
        return matches if posed is None else [match.after(invert(posed)) for match in matches]

    def candidates(self, query: PlaceMap) -> list[PoseCandidate]:
        """Poses for a whole map, from its keyframes."""
        rows = thin(np.arange(len(query.keyframes)), MAP_VIEWS) if self._cache.descriptors else ()
        pairs = []
        for keyframe in (query.keyframes[row] for row in rows):
            view = view_of(keyframe)
            pairs += [(view, hit) for hit in self._hits(upright_color(keyframe))[:MAP_PAIRS]]
        return list(self._candidates(pairs, query.surfaces, tilting=False))

    def _hits(self, color: ColorImage) -> list[_Hit]:
        """The most similar keyframes of every place, best first."""
        descriptor, hits = appearance.global_descriptor(color, self._config), []
        for place, stored in self._cache.descriptors.items():
            cosines = stored @ descriptor
            rows = np.argsort(-cosines)[:FRAME_PAIRS].tolist()
            hits += [_Hit(float(cosines[row]), place, row) for row in rows]
        return sorted(hits, reverse=True)

    def _view(self, hit: _Hit) -> KeypointView:
        return self._cache.view(hit.place, hit.row)

    def _candidates(
        self, pairs: Iterable[tuple[KeypointView, _Hit]], query: Surfaces, tilting: bool
    ) -> Iterator[PoseCandidate]:
        by_place = defaultdict(list)
        for view, hit in pairs:
            by_place[hit.place].append((view, self._view(hit)))
        for place, views in by_place.items():
            for proposal in appearance.propose(views, tilting):
                if proposal.inliers >= FEWEST_INLIERS:
                    stored = self._cache.place_map(place).surfaces
                    yield PoseCandidate.of(place, query, stored, proposal, tilting)

    def _by_shape(self, place: int, query: Surfaces, up: Directions) -> Iterator[PoseCandidate]:
        """Poses from the view's shape, which may work from a viewpoint where keypoints fail."""
        level_T_camera, stored = levelling(up), self._cache.place_map(place).surfaces
        for pose in structure.propose(Surfaces(transform(level_T_camera, query.points)), stored):
            yield PoseCandidate.of(place, query, stored, ImagePose(pose @ level_T_camera, 0), True)

    def _ranked(self, hits: list[_Hit], top: int) -> dict[int, Match]:
        """A match for each place's first hit. Scores are reordered, so that they never rise."""
        first: dict[int, _Hit] = {}
        for hit in hits:
            first.setdefault(hit.place, hit)
        cosines = sorted((hit.cosine for hit in first.values()), reverse=True)[:top]
        matches = {}
        for (_, place, row), cosine in zip(first.values(), cosines, strict=False):
            score = float(np.clip((cosine - UNLIKE) / (1 - UNLIKE), 0, 1))
            visit = self._cache.place_map(place)
            room = visit.room_at(visit.keyframes[row].map_T_camera[:3, 3])
            matches[place] = Match(self._cache.names[place], score, visit.graph.frame_id, room=room)
        return matches

    def _located(self, match: Match, best: PoseCandidate) -> Match:
        pose = best.fit.map_T_query
        room = self._cache.place_map(best.place).room_at(pose[:3, 3])
        return match.located(pose, best.fit.covariance, room)
