"""From a graph of regions to named objects."""

from dataclasses import dataclass, field, replace

import numpy as np

from scene_graph_ros.geometry.arrays import (
    Ids,
    Indices,
    Probabilities,
    distinct,
    groups,
    thin,
)
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.vocabulary import STRUCTURE, kind_of
from scene_graph_ros.mapping.frontend import tracks as tracking
from scene_graph_ros.mapping.frontend.tracks import Tracks
from scene_graph_ros.mapping.naming.classifier import Classifier
from scene_graph_ros.mapping.naming.labels import Evidence, LabelParams, fuse
from scene_graph_ros.mapping.objects import regions as column
from scene_graph_ros.mapping.objects.affinity_network import affinity_network
from scene_graph_ros.mapping.objects.boxes import BoxParams, measured_box
from scene_graph_ros.mapping.objects.clustering import ClusterParams, cluster
from scene_graph_ros.mapping.objects.layout import IN_PLANE, standing_alone
from scene_graph_ros.mapping.objects.pieces import PieceParams, Segment, assembled
from scene_graph_ros.mapping.objects.region_graph import RegionGraph
from scene_graph_ros.mapping.objects.regions import Regions, RegionSums

OBJECT, SCRAP = -1, -2
TABLE_AREA, TABLE_HEIGHTS = 0.4, (0.65, 0.83)
REMNANT = 0.2  # of what a mask once covered: the rest went to another thing, or away
MIN_AREA = 0.002  # square metres
SURE_OF_CREATURE = 0.9  # a jacket over a chair is a likely person
LEAST_CHANCE = 0.005  # of a class, for it to be kept as evidence


@dataclass(frozen=True)
class SegmentParams:
    weights: str = ''  # a user's folder of trained weights
    cluster: ClusterParams = field(default_factory=ClusterParams)
    label: LabelParams = field(default_factory=LabelParams)
    box: BoxParams = field(default_factory=BoxParams)
    pieces: PieceParams = field(default_factory=PieceParams)
    least_area: float = 0.019  # square metres of voxels, for a thing that was seen from close by
    sharp_range_m: float = 2.0  # from further off it must be larger
    unnamed: float = 4.2  # and this many times larger, if nothing names it
    unseen: float = 2.0  # or if no look has been at it
    alone: float = 0.3  # the share of `least_area` for one that stands by itself; 0 is off
    structure: float = 0.25  # the least probability of being a floor, a wall or a ceiling


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The objects, and for each voxel that was given: its index in STRUCTURE, OBJECT or SCRAP."""

    objects: list[Segment]
    structure: Ids


def segment(
    graph: RegionGraph, tracks: Tracks, classifier: Classifier, params: SegmentParams
) -> Segmentation:
    """Cluster the regions, and keep as objects those that are neither structure nor noise."""
    regions = graph.regions
    for i in np.flatnonzero(regions.tracks * (regions.mean(column.ON_PLANE, 3).sum(axis=1) > 0.5)):
        regions.tracks[i] *= _may_be_flush(tracks[regions.tracks[i]])
    exact = any(tracks[i].exact for i in np.unique(graph.regions.tracks).tolist() if i)
    numbers, clusters, contacts = cluster(
        graph.regions,
        graph.contacts,
        classifier,
        affinity_network(params.weights),
        params.cluster,
        tracks.may_join,
        exact,
    )
    area, seen = clusters.sums[:, column.AREA], clusters.sums[:, column.LOOKED] > 0
    chances = classifier.chances(clusters, contacts) if seen.any() else None
    structure = _structure_kinds(clusters, chances, classifier, params)
    blur = np.maximum(clusters.mean(column.RANGE)[:, 0] / params.sharp_range_m, 1) ** 2
    least = params.least_area * blur * np.where(seen, 1, params.unseen)
    alone = standing_alone(clusters, contacts) & (params.alone > 0)
    least[alone] *= params.alone
    structure[clusters.tracks > 0] = -1
    covered = np.array([tracks[i].area if i else 0 for i in clusters.tracks.tolist()])
    large = area > np.where(clusters.tracks > 0, np.maximum(REMNANT * covered, MIN_AREA), least)
    wanted = np.where(((structure < 0) & large)[numbers], numbers, -1)

    found, members = [], groups(wanted)
    for number, own in groups(wanted[graph.region]).items():
        row = clusters.sums[number]
        ground = row[column.GROUND] / row[column.GROUNDED] if row[column.GROUNDED] else -np.inf
        appearance = {}
        if chances is not None and seen[number]:
            appearance = _things_among(chances[number], classifier)
        evidence = _with_track(appearance, tracks.get(int(clusters.tracks[number])))
        if not seen[number] and _like_a_table(row, ground):
            evidence = replace(evidence, shape={'table': 1.0})
        one = _segment(graph, own, members[number], float(ground), evidence, params)
        kind = kind_of(one.label.name)
        if kind.broad and not (evidence.given or alone[number]):
            kept = area[number] > least[number] * (params.unnamed if seen[number] else 1)
            kept = kept and (seen[number] or _solid(one.box))
        else:
            kept = not kind.moves
        found += [one] if kept else []

    objects = []
    for whole, *pieces in assembled(found, graph.points, params.pieces):
        if pieces:
            own = np.concatenate([one.rows for one in (whole, *pieces)])
            among = distinct(graph.region[own])
            whole = _segment(graph, own, among, whole.ground, whole.evidence, params)
        objects.append(whole)
    kinds = np.where(structure < 0, SCRAP, structure)[numbers][graph.region]
    kinds[np.concatenate([kinds[:0], *(one.rows for one in objects)])] = OBJECT
    return Segmentation(objects, kinds)


def _segment(
    graph: RegionGraph,
    rows: Indices,
    regions: Indices,
    ground: float,
    evidence: Evidence,
    params: SegmentParams,
) -> Segment:
    box = measured_box(graph.points[thin(rows, 3000)], ground, params.box)
    pooled = graph.embeddings[regions].sum(axis=0)
    embedding = pooled / np.linalg.norm(pooled) if pooled.any() else None
    label, serials = fuse(evidence, box, params.label, ground), distinct(graph.serials[regions])
    return Segment(rows, graph.indices[rows], serials, box, ground, evidence, label, embedding)


def _structure_kinds(
    clusters: Regions, chances: Probabilities | None, classifier: Classifier, params: SegmentParams
) -> Ids:
    """For each cluster, its index in STRUCTURE, or -1. With no look at it, the planes decide."""
    shares = clusters.mean(column.ON_PLANE, len(STRUCTURE))
    least = np.full(len(shares), IN_PLANE)
    if chances is not None:
        seen = clusters.sums[:, column.LOOKED] > 0
        shares[seen], least[seen] = chances[seen][:, classifier.priors.structure], params.structure
    return np.where(shares.sum(axis=1) > least, shares.argmax(axis=1), -1)


def _may_be_flush(track: tracking.Track) -> bool:
    """Whether a track may be an object while lying in a plane: a door may, a person may not."""
    kind = kind_of(track.label)
    return track.exact or kind.flat == 'upright' or (kind.flat == 'level' and kind.on[0] == 'floor')


def _things_among(chances: Probabilities, classifier: Classifier) -> dict[str, float]:
    """The likely classes, without structure.

    People and animals are left out of the map, so their classes count only if they are very likely.
    """
    table, moving = classifier.table, classifier.moving
    if (share := chances[moving].sum()) < SURE_OF_CREATURE:
        chances = chances * ~moving / (1 - share)
    likely = np.flatnonzero(chances > LEAST_CHANCE).tolist()
    return {table.labels[c]: float(chances[c]) for c in likely if not table.kinds[c].structural}


def _with_track(appearance: dict[str, float], track: tracking.Track | None) -> Evidence:
    if track and track.exact:
        return Evidence(given=track.label)
    # One view is not enough to be sure, hence the 1.
    detected = {k: v / (track.views + 1) for k, v in track.labels.items()} if track else {}
    return Evidence(appearance=appearance, detected=detected)


def _like_a_table(sums: RegionSums, ground: float) -> bool:
    """Whether a cluster is mostly a large level top, at the height of a table."""
    level = sums[column.TOP]
    if level < max(TABLE_AREA, sums[column.AREA] / 2):
        return False
    return bool(TABLE_HEIGHTS[0] < sums[column.TOP_HEIGHT] / level - ground < TABLE_HEIGHTS[1])


def _solid(box: Box) -> bool:
    """Whether geometry alone shows a thing, and not a strip between two planes."""
    thickness, width, length = sorted(box.size)
    return (
        thickness > 0.035 and width > 0.07 and not (length > 2 and thickness < 0.12 and width < 0.4)
    )
