"""Once segments have boxes and names, some turn out to be pieces of others."""

from dataclasses import dataclass

from scene_graph_ros.geometry.arrays import Embeddings, Ids, Indices, Points, thin
from scene_graph_ros.geometry.box import Box, box_rows, near_pairs
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.mapping.naming.labels import Evidence, Label

TOPPED = ('table', 'counter', 'cabinet')
STACKED = 0.6  # metres by which a piece may be under or over its whole
LEVEL = 0.1  # metres between the heights of one top, as poses and clutter spoil them
LEAST_PIECE = 0.45  # metres; what is smaller more often lies on a top than belongs to it
SAMPLE = 300  # points


@dataclass(frozen=True)
class PieceParams:
    within: float = 0.35  # the share of a piece that must lie within its whole's outline; 1 is off
    outline: float = 0.15  # which is this share of its width wider than its box
    overhang_m: float = 0.12  # or this much, between a top and what is under it
    stray: float = 0.25  # a piece of the same class has at most this share of its whole's voxels


@dataclass(frozen=True, eq=False)
class Segment:
    """One object. `voxels` are indices into the map, and `serials` its fragments', oldest first."""

    rows: Indices  # of its voxels, in the region graph
    voxels: Indices
    serials: Ids
    box: Box
    ground: float  # the height of the floor under it, or -inf
    evidence: Evidence
    label: Label
    embedding: Embeddings | None


def assembled(segments: list[Segment], points: Points, params: PieceParams) -> list[list[Segment]]:
    """Each whole object, followed by its pieces. `points` are those of the region graph."""
    segments = sorted(segments, key=lambda one: -len(one.rows))
    wholes = {i: [one] for i, one in enumerate(segments)}
    pairs = near_pairs(box_rows(one.box for one in segments), params.overhang_m)
    for a, b in zip(*(side.tolist() for side in pairs), strict=True):
        large, small = segments[a], segments[b]
        if a > b or a not in wholes or b not in wholes or small.evidence.given:
            continue
        if any(test(large, small, points, params) for test in (_is_a_part, _shares_a_top)):
            wholes[a] += wholes.pop(b)
    return list(wholes.values())


def _is_a_part(large: Segment, small: Segment, points: Points, params: PieceParams) -> bool:
    """Whether `small` is a part of `large`, as a pot or a stray leaf is of a plant."""
    kind, other, box = kind_of(large.label.name), kind_of(small.label.name), large.box
    slight = len(small.rows) < params.stray * len(large.rows)
    # What lies on a table is often taken for it, so only `_shares_a_top` adds to one.
    stray = slight and not other.broad and kind.akin(other) and kind.holds != 'top'
    if kind.broad or not (stray or any(map(other.is_a, kind.parts))):
        return False
    if kind.on[:1] == ('floor',) or not stray:
        box = box.spanning(box.bottom - STACKED, box.top + STACKED * stray)
    return _share(small, box, params.outline * min(box.size[:2]), points) > params.within


def _shares_a_top(large: Segment, small: Segment, points: Points, params: PieceParams) -> bool:
    """Whether both are one piece of furniture with one top, such as a cabinet and its worktop."""
    if abs(large.box.top - small.box.top) > LEVEL or max(small.box.size) < LEAST_PIECE:
        return False
    if not all(kind_of(one.label.name).among(TOPPED) for one in (large, small)):
        return False
    low = min(large.box.bottom, small.box.bottom)
    return any(
        _share(one, other.box.spanning(low, other.box.top), params.overhang_m, points)
        > params.within
        for one, other in ((small, large), (large, small))
    )


def _share(segment: Segment, box: Box, margin: float, points: Points) -> float:
    return float(box.contains(points[thin(segment.rows, SAMPLE)], margin).mean())
