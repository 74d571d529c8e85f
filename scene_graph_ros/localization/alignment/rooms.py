"""What the rooms and the walls of a stored map say about a query's alignment."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import Points, Pose
from scene_graph_ros.geometry.poses import transform
from scene_graph_ros.localization.alignment.registration import Alignment, align, label_odds
from scene_graph_ros.localization.outline import Outline, class_of
from scene_graph_ros.localization.surfaces import poses_differ

ROOMS_TRIED = 4
OVERHANG = 0.7  # metres by which a wall's box may run on past its corner


def likely_rooms(labels: Sequence[str], place: Outline) -> list[int]:
    """The ids of a place's rooms, by how well their contents explain a query's labels."""
    rooms = sorted({room for room in place.rooms if room is not None})
    if len(rooms) < 2 or not labels:
        return rooms
    wanted, (names, columns) = Counter(labels), np.unique(place.labels, return_inverse=True)
    odds = np.array([[label_odds(a, b) for b in names.tolist()] for a in wanted]).clip(0)
    counts = np.array(list(wanted.values()))[:, None]
    scores = {}
    for room in rooms:
        # Each of the room's objects may explain only one of the query's that share a label.
        best = -np.sort(-odds[:, columns[place.rows_in(room)]], axis=1)
        scores[room] = best[np.arange(best.shape[1]) < counts].sum() - 0.05 * best.shape[1]
    return sorted(rooms, key=lambda room: -scores[room])


def align_in_building(query: Outline, place: Outline) -> Alignment | None:
    """As `align`. In a whole building, like objects of other rooms crowd out the right pairs.

    So the likeliest rooms are also tried alone, and each is a rival to the others.
    """
    fits = [fit] if (fit := align(query, place)) else []
    if len(rooms := likely_rooms(query.labels, place)) > 1:
        for room in rooms[:ROOMS_TRIED]:
            rows = place.rows_in(room)
            if fit := align(query, place.among(rows)):
                pairs = np.column_stack([fit.pairs[:, 0], rows[fit.pairs[:, 1]]])
                fits.append(fit._replace(pairs=pairs))
    if len(fits) < 2:
        return fits[0] if fits else None
    best, middle = max(fits, key=lambda one: one.evidence), query.rows[:, :3].mean(axis=0)
    rivals = [
        one.evidence if poses_differ(one.map_T_query, best.map_T_query, middle) else one.rival
        for one in fits
    ]
    return best._replace(rival=max(rivals))


def walls_cross(query: Outline, place: Outline, map_T_query: Pose) -> bool:
    """Whether this pose puts one of the query's walls right through one of the place's."""
    ours, theirs = transform(map_T_query, _wall_ends(query))[..., :2], _wall_ends(place)[..., :2]
    headings = [np.arctan2(*(ends[:, 1] - ends[:, 0]).T) for ends in (ours, theirs)]
    across = abs(np.sin(headings[0][:, None] - headings[1])) > 0.5
    meet = shapely.intersects(shapely.linestrings(ours)[:, None], shapely.linestrings(theirs))
    return bool((across & meet).any())


def _wall_ends(outline: Outline) -> Points:
    """(N, 2, 3): the middle line of each wall, less the OVERHANG at each end."""
    reach = outline.sides[:, 1] / 2 - OVERHANG
    walls = np.array([class_of(label) == 'wall' for label in outline.labels]) & (reach > 0)
    heading = outline.lengthways[walls]
    half = np.column_stack([np.cos(heading), np.sin(heading), 0 * heading]) * reach[walls, None]
    return np.stack([outline.rows[walls, :3] - half, outline.rows[walls, :3] + half], axis=1)
