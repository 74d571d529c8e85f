"""Finding a graph or a map among the stored places: by its objects, its surfaces and its images."""

import math
from dataclasses import replace

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import Covariance, Pose, Scores, thin
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.localization.alignment import structure
from scene_graph_ros.localization.alignment.appearance import ImagePose
from scene_graph_ros.localization.alignment.registration import Alignment
from scene_graph_ros.localization.alignment.rooms import (
    align_in_building,
    likely_rooms,
    walls_cross,
)
from scene_graph_ros.localization.alignment.verification import (
    MAP_FURNITURE_SHARE,
    SYMMETRIC,
    PoseCandidate,
    choose,
    map_fits,
)
from scene_graph_ros.localization.image_search import ImageSearch
from scene_graph_ros.localization.match import Match
from scene_graph_ros.localization.outline import Outline
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.storage import terms
from scene_graph_ros.localization.storage.cache import PlaceCache
from scene_graph_ros.localization.surfaces import poses_differ

# Places are aligned if they score this share of the best, up to so many nodes of work.
CONTENDER, WORK, FEWEST = 0.4, 180, 4
# Evidence for a pose, and its lead over any other; calibrated on 3DSSG, as `registration` is.
# More objects have more ways to fit by chance, so each asks for a little more.
ENOUGH, FOR_EACH, ALWAYS_ENOUGH, LEAD = 9.5, 0.35, 21.0, 2.5
MIN_PAIRS, MIN_OBJECTS = 4, 2
MOSTLY = 0.38  # of the objects; offices along one corridor agree in their walls and little else
HALF = 0.5  # with fewer of them, it may be one set of furniture that two rooms both have
LOOSEST = math.radians(4.5)  # the standard deviation of the heading
INDEX_WEIGHT = 12.0  # evidence that the log of the index's score is worth
TOO_FEW = 'too few objects agree on a pose'


class GraphSearch:
    """One query. The index ranks the places, and the best few are aligned by their boxes."""

    def __init__(self, cache: PlaceCache, config: Config, query: PlaceMap, top: int) -> None:
        self._cache, self._config, self._query, self._top = cache, config, query, top
        self._outline = outline = Outline.of(query.graph)
        scores = self._index_scores()
        order = np.argsort(-scores, kind='stable')[: max(top, WORK)]
        self._scores = score = {cache.numbers[i]: float(scores[i]) for i in order if scores[i] > 0}
        tried = list(score)[: max(FEWEST, WORK // max(len(outline.ids), 12))]
        self._fits = {
            number: fit
            for number in tried
            if score[number] >= CONTENDER * score[tried[0]]
            if (fit := align_in_building(outline, cache.outline(number)))
        }
        odds = {n: f.evidence + INDEX_WEIGHT * math.log(score[n]) for n, f in self._fits.items()}
        self._aligned = sorted(odds, key=odds.__getitem__, reverse=True)

    def matches(self) -> list[Match]:
        found, reasons = self._by_objects()
        if not found and self._query.surfaces:
            found, doubts = self._by_measurements()
            reasons |= doubts
        order = list(self._scores)
        if self._config.places.method == 'default':
            order = [*found, *self._aligned, *order]
        scores = [*self._scores.values(), 0.0]  # handed out again, so that they follow the order
        return [
            replace(found[number], score=score)
            if number in found
            else self._unverified(number, score, reasons.get(number) or self._doubt(number))
            for number, score in zip(dict.fromkeys(order), scores[: self._top], strict=False)
        ]

    def _index_scores(self) -> Scores:
        index, store, graph = self._cache.index, self._cache.store, self._query.graph
        if (method := self._config.places.method) == 'default':
            counts = terms.our_terms(graph, self._outline)
            return index.weighted(counts, store.terms(counts))
        counts, (name, _, only) = terms.published_terms(graph), method.partition('-')
        sets = terms.NODES if only else terms.PUBLISHED
        return index.published(counts, store.terms(counts), name == 'jaccard', sets)

    def _by_objects(self) -> tuple[dict[int, Match], dict[int, str]]:
        """The pose that the boxes agree on. If both visits have points, those must agree too."""
        if not self._aligned or self._doubt(number := self._aligned[0]):
            return {}, {}
        fit = self._fits[number]
        pose = fit.map_T_query
        if self._query.surfaces and self._cache.place_map(number).surfaces:
            refined = self._candidate(number, pose).fit
            middle = self._outline.rows[fit.pairs[:, 0], :3].mean(axis=0)
            slid = poses_differ(refined.map_T_query, pose, middle)
            if slid or refined.furniture_share < MAP_FURNITURE_SHARE:
                return {}, {number: 'the boxes agree on a pose, but the points do not'}
            pose = refined.map_T_query
        ids = self._cache.outline(number).ids
        pairs = tuple((self._outline.ids[i], ids[j]) for i, j in fit.pairs.tolist())
        return {number: replace(self._located(number, pose, fit.covariance), pairs=pairs)}, {}

    def _by_measurements(self) -> tuple[dict[int, Match], dict[int, str]]:
        """Look for a pose from surfaces and keyframes, for when the objects give none."""
        query, candidates = self._query.surfaces, []
        for number in list(dict.fromkeys([*self._aligned[:1], *self._scores]))[:FEWEST]:
            if stored := self._cache.place_map(number).surfaces:
                poses = structure.propose(query, stored)
                poses += [self._fits[number].map_T_query] if number in self._fits else []
                candidates += [self._candidate(number, pose) for pose in poses]
        best, reasons = choose(candidates, map_fits, query, self._cache.names)
        if not best and self._config.detector.enabled:  # last, since it runs a network
            candidates += ImageSearch(self._cache, self._config).candidates(self._query)
            best, reasons = choose(candidates, map_fits, query, self._cache.names)
        if not best:
            return {}, reasons
        return {
            best.place: self._located(best.place, best.fit.map_T_query, best.fit.covariance)
        }, {}

    def _candidate(self, number: int, pose: Pose) -> PoseCandidate:
        stored = self._cache.place_map(number).surfaces
        return PoseCandidate.of(
            number, self._query.surfaces, stored, ImagePose(pose, 0), tilting=False
        )

    def _located(self, number: int, pose: Pose, covariance: Covariance) -> Match:
        place, outline = self._cache.place_map(number), self._outline
        things = outline.rows[~outline.structural, :3]
        points = things if len(things) else self._query.surfaces.points
        room = place.room_at(transform(pose, thin(points, 200)))
        match = Match(self._cache.names[number], 0.0, place.graph.frame_id)
        return match.located(pose, covariance, room)

    def _unverified(self, number: int, score: float, reason: str) -> Match:
        place = self._cache.outline(number)
        rooms = likely_rooms([plain(node.label) for node in self._query.graph.nodes], place)
        name = self._cache.names[number]
        return Match(name, score, place.frame_id, reason, room=next(iter(rooms), None))

    def _doubt(self, number: int) -> str:
        """Why the boxes give no pose in this place; empty if they give one."""
        fits, names = self._fits, self._cache.names
        if not self._outline.ids:
            return 'the query has no boxes, so places can only be ranked'
        if (fit := fits.get(number)) is None or not _suffices(fit, self._outline):
            return TOO_FEW
        if _matched_share(fit, self._outline) < HALF and walls_cross(
            self._outline, self._cache.outline(number), fit.map_T_query
        ):
            return 'a group of objects agrees on a pose, but the walls do not'
        rival = max(fits.keys() - {number}, key=lambda other: fits[other].evidence, default=number)
        if rival != number and fits[rival].evidence > _within_reach(fit.evidence):
            alike = fit.evidence > _within_reach(fits[rival].evidence)
            return f'{names[rival]!r} fits {"as well" if alike else "better"}'
        if fit.rival > _within_reach(fit.evidence):
            return SYMMETRIC
        if fit.covariance[5, 5] > LOOSEST**2:
            return 'the objects that agree are too close together to fix the heading'
        return '' if number == self._aligned[0] else f'{names[self._aligned[0]]!r} is more alike'


def _matched_share(fit: Alignment, query: Outline) -> float:
    return float((~query.structural[fit.pairs[:, 0]]).sum() / max((~query.structural).sum(), 1))


def _suffices(fit: Alignment, query: Outline) -> bool:
    objects, matched = (~query.structural).sum(), (~query.structural[fit.pairs[:, 0]]).sum()
    usual = ENOUGH + FOR_EACH * objects if _matched_share(fit, query) >= MOSTLY else math.inf
    enough = len(fit.pairs) >= MIN_PAIRS and matched >= MIN_OBJECTS
    return bool(enough and fit.evidence >= min(usual, ALWAYS_ENOUGH))


def _within_reach(evidence: float) -> float:
    """The least evidence that rivals this much. Noise grows with the size of the room."""
    return evidence - LEAD - 0.08 * evidence
