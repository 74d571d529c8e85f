"""`merge_maps`: adding a second visit to the map of the first."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scene_graph_ros.errors import InputError
from scene_graph_ros.localization.changes import CHANGED
from scene_graph_ros.localization.match import Match
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.places import Places
from scene_graph_ros.mapping.mapper import Mapper

FIRST = 'the first map'


def merge_maps(first: Mapper, second: Mapper) -> Match:
    """Localize `second` in `first`, and add it. Returns its pose there, and what had changed.

    `first` keeps its frame, its ids and its corrections. It loses the objects that were seen to be
    gone, and gains what only `second` saw. If no pose is verified, it is left as it was.
    """
    then, now = PlaceMap.of(first), PlaceMap.of(second)
    # Keyframes need a network, so they are used only if objects and surfaces are not enough.
    match = _localized(replace(then, keyframes=()), now, first)
    if not (match and match.recognized) and then.keyframes and now.keyframes:
        match = _localized(then, now, first)
    if match is None or match.map_T_query is None:
        reason = match.reason if match else 'they have no object in common'
        raise InputError(
            f'the second visit was not found in the first map ({reason}); nothing was merged. '
            'Record a visit that shares more of the first'
        )
    real = [one for one in match.changes if one.kind in CHANGED]
    gone = [then.graph.node(one.place_id) for one in real if one.place_id is not None]
    arrived = [now.graph.node(one.query_id) for one in real if one.query_id is not None]
    first.merge(second, match.map_T_query, gone, arrived)
    return match


def _localized(place: PlaceMap, query: PlaceMap, mapper: Mapper) -> Match | None:
    with TemporaryDirectory() as folder, Places(Path(folder, 'places.db'), mapper.config) as places:
        places.add(FIRST, place)
        return next(iter(places.localize(query, top=1)), None)
