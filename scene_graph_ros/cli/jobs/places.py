"""`scene-graph places` and `scene-graph localize`."""

import math
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from scene_graph_ros.cli.jobs.replay import mapped
from scene_graph_ros.cli.output import Job, Output
from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.graph.formats import read_graph
from scene_graph_ros.localization.changes import CHANGED
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.places import Match, Places, store_of
from scene_graph_ros.mapping.corrections.saved import SavedMap
from scene_graph_ros.names import check_name
from scene_graph_ros.report.places import MATCH_FILES, draw_alignment, draw_camera, write_matches
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.pairs import read_pair
from scene_graph_ros.sensors.recordings.photos import SUFFIXES, read_color


def _existing(config: Config) -> Places:
    if not (path := store_of(config)).exists():
        raise InputError(f'there is no store at {path}; make one with scene-graph places add')
    return Places(path, config)


def _place_map(path: Path, config: Config) -> PlaceMap:
    """A saved map, a recording, or a graph file with the map that lies beside it."""
    if path.suffix.lower() != '.json':
        return PlaceMap.of(SavedMap(path).mapper if is_saved(path) else mapped(path, config).mapper)
    graph = read_graph(path)
    if SavedMap.file_for(path):
        saved = PlaceMap.of(SavedMap(path).mapper)
        boxes = {node.id: node.solid for node in saved.graph.nodes}
        shared = [(node.box, boxes[node.id]) for node in graph.nodes if node.id in boxes]
        if shared and all(box and math.dist(box.center, old.center) < 0.01 for box, old in shared):
            return replace(saved, graph=graph)
        log.warning(f'{path} no longer fits the map beside it, so only the graph is used')
    return PlaceMap(graph)


def is_saved(path: Path) -> bool:
    """Whether this is a saved map or a replay's folder, and not a recording."""
    named = path.is_dir() or path.suffix.lower() in ('.npz', '.json')
    return named and SavedMap.file_for(path) is not None


def add(name: str, source: Path, overwrite: bool, config: Config) -> None:
    check_name(name, 'a place')
    if store_of(config).exists():
        with Places(None, config) as places:
            places.check_free(name, overwrite)
    place = _place_map(source, config)
    with Places(None, config) as places:
        places.add(name, place, overwrite)
    print(f'Stored {name!r}, with {len(place.graph.nodes)} nodes, in {store_of(config)}')
    if not (place.keyframes and config.detector.enabled):
        print('It has no keyframes to search, so a photo can find it only by the objects in it')


def show(config: Config) -> None:
    with _existing(config) as places:
        entries = places.entries()
    for name, nodes, stored in entries:
        print(f'{name}\t{nodes} nodes\t{time.strftime("%Y-%m-%d %H:%M", time.localtime(stored))}')
    if not entries:
        print(f'There are no places in {store_of(config)}')


def remove(name: str, config: Config) -> None:
    with _existing(config) as places:
        places.remove(name)
    print(f'Removed {name!r}')


def localize_to(source: Path, depth: Path | None, top: int, out: Output, config: Config) -> None:
    job = Job('localize', MATCH_FILES, source, [depth], recorded=source.suffix.lower() != '.json')
    with _existing(config) as places, out.draft(job) as draft:
        query: PlaceMap | Frame | ColorImage
        if depth:
            query = read_pair(source, depth, config.input)
        elif source.suffix.lower() in SUFFIXES:
            query = read_color(source)
        else:
            query = _place_map(source, config)
        matches = locate(places, query, top, draft)
    show_matches(matches, out.folder)


def locate(
    places: Places, query: PlaceMap | Frame | ColorImage, top: int, folder: Path
) -> list[Match]:
    """Write matches.json, and alignment.png if there is a pose."""
    matches = places.localize(query, top)
    if found := _posed(matches):
        place, picture = places.graph(found.name), folder / 'alignment.png'
        if isinstance(query, Frame):
            draw_camera(found, query, place, picture)
        elif isinstance(query, PlaceMap):
            draw_alignment(found, query.graph, place, picture)
    write_matches(matches, folder / 'matches.json')
    return matches


def show_matches(matches: list[Match], out: Path) -> None:
    for rank, match in enumerate(matches, start=1):
        name = match.name if match.room is None else f'{match.name} (room {match.room})'
        print(f'{rank}. {name}, score {match.score:.2f}: {match.reason or "verified"}')
    if found := _posed(matches):
        describe_pose(found)
        print(f'Picture: {(out / "alignment.png").resolve()}')
    elif matches and matches[0].recognized:
        print(f'It shows {matches[0].name!r}')
    else:
        print('No pose, and no place is recognized' if matches else 'No place matches it')


def _posed(matches: list[Match]) -> Match | None:
    return next((match for match in matches if match.map_T_query is not None), None)


def describe_pose(match: Match) -> None:
    assert match.map_T_query is not None and match.covariance is not None
    (x, y, z), turn = match.map_T_query[:3, 3], match.map_T_query[:2, 0]
    metres, radians = np.sqrt([match.covariance[:2, :2].trace(), match.covariance[5, 5]])
    print(
        f"The query's origin is at {x:.2f}, {y:.2f}, {z:.2f} (±{metres:.2f} m) in "
        f'{match.frame_id!r}, turned {math.degrees(math.atan2(turn[1], turn[0])):.1f} '
        f'(±{math.degrees(radians):.1f}) degrees; {len(match.pairs)} nodes match'
    )
    for kind, label, ours, theirs, distance in (c for c in match.changes if c.kind in CHANGED):
        far = f' by {distance:.1f} m' if distance else ''
        print(f'{label} {ours if theirs is None else theirs} was {kind}{far}')
    if unsure := Counter(change.kind for change in match.changes if change.kind not in CHANGED):
        print('; '.join(f'{count} {kind}' for kind, count in unsure.items()))
