"""Localization end to end: the first part of each real recording is stored, and the rest found."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.files import make_folder
from scene_graph_ros.geometry.arrays import Points, Pose, thin
from scene_graph_ros.geometry.poses import invert, pose, separation, transform, yaw_pose
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.changes import CHANGED
from scene_graph_ros.localization.match import Match
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.localization.places import Places
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.research.marked_rooms import marked_rooms
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.pairs import read_pair

STORED, EVERY = 0.6, 3  # the share of a recording that is stored; of the rest, each third frame
QUERY_T_MAP = yaw_pose((3, -2, 0.4), 2.1)
ROOM_POSE, FRAME_POSE, ROUGH_POSE = (0.15, 3.0), (0.25, 5.0), (0.5, 10.0)  # metres and degrees
OVERLAP, NEAR = 0.5, 0.1  # a frame overlaps if this share of its points is so near the stored map
NYU_SHOWN = ('0025', '0178')  # NYU's frames of the office and the bedroom, model-labelled


@dataclass(frozen=True)
class SplitRoom:
    name: str
    first: PlaceMap
    rest: PlaceMap  # in another frame
    frames: list[Frame]  # of the rest, with their true poses


def table(data: Path, folder: Path, config: Config) -> Iterator[str]:
    """The localization table. `data` has rooms/*.json and nyu/; maps are cached in `folder`."""
    rooms = list(split_rooms(data, folder, config))
    with TemporaryDirectory() as scratch, Places(Path(scratch, 'places.db'), config) as places:
        places.add_all((room.name, room.first) for room in rooms)
        yield from whole_parts(places, rooms, 'The rest of each room, as a map')
        yield from single_frames(places, rooms)
        yield from other_rooms(places, data / 'nyu', config)
    for title, reduced in (('graph files', graph_only), ('no colour and no names', shape_only)):
        plain = [replace(r, first=reduced(r.first), rest=reduced(r.rest)) for r in rooms]
        with TemporaryDirectory() as scratch, Places(Path(scratch, 'places.db'), config) as places:
            places.add_all((room.name, room.first) for room in plain)
            yield from whole_parts(places, plain, f'The same with {title}')


def split_rooms(data: Path, folder: Path, config: Config) -> Iterator[SplitRoom]:
    make_folder(folder)
    for room in marked_rooms(data / 'rooms'):
        with room.open(config) as recording:
            frames = list(recording.frames())
        cut = int(STORED * len(frames))
        moved = [replace(f, world_T_camera=QUERY_T_MAP @ f.world_T_camera) for f in frames[cut:]]
        first = _mapped(frames[:cut], folder / f'{room.name}-first.json', config)
        rest = _mapped(moved, folder / f'{room.name}-rest.json', config)
        yield SplitRoom(room.name, first, rest, frames[cut::EVERY])


def _mapped(frames: list[Frame], kept: Path, config: Config) -> PlaceMap:
    if not kept.exists():
        mapper = Mapper(config)
        for frame in frames:
            mapper.add(frame)
        visit = PlaceMap.of(mapper)
        kept.with_suffix('.npz').write_bytes(visit.pack())
        visit.graph.save(kept)
    return PlaceMap.unpack(SceneGraph.load(kept), kept.with_suffix('.npz').read_bytes())


def graph_only(visit: PlaceMap) -> PlaceMap:
    return PlaceMap(visit.graph)


def shape_only(visit: PlaceMap) -> PlaceMap:
    """Its surfaces and free space, with every object unnamed."""
    nodes = [n if n.kind.structural else replace(n, label='object') for n in visit.graph.nodes]
    nodes = [replace(node, colors=None) for node in nodes]
    cloud = visit.cloud and replace(visit.cloud, colors=None)
    return PlaceMap(replace(visit.graph, nodes=nodes), cloud, visit.free)


def pose_error(match: Match, name: str, truth: Pose, point: Points) -> tuple[float, float]:
    """A match's error in metres at `point`, and in degrees; infinite if it is the wrong place."""
    if match.name != name or match.map_T_query is None:
        return math.inf, math.inf
    metres, radians = separation(match.map_T_query @ pose(point), truth @ pose(point))
    return metres, math.degrees(radians)


def whole_parts(places: Places, rooms: list[SplitRoom], title: str) -> Iterator[str]:
    yield f'{title}:'
    counts = Counter[str]()
    for room in rooms:
        best = places.localize(room.rest)[0]
        if best.map_T_query is None:
            yield f'  {room.name}: no pose; {best.name!r} is first, and {best.reason}'
            continue
        middle = room.rest.surfaces.points.mean(axis=0)
        error = pose_error(best, room.name, invert(QUERY_T_MAP), middle)
        changes = [f'{one.label} {one.kind}' for one in best.changes if one.kind in CHANGED]
        counts.update(['right' if np.less(error, ROOM_POSE).all() else 'wrong'])
        counts['changes'] += len(changes)
        changed = ', '.join(changes) or 'no change'
        yield f'  {room.name}: {error[0]:.2f} m, {error[1]:.1f} degrees; {changed}'
    yield '  {right} right, {wrong} wrong, {changes} changes'.format_map(counts)


def single_frames(places: Places, rooms: list[SplitRoom]) -> Iterator[str]:
    yield 'Single frames of the rest, with no pose given:'
    total = Counter[str]()
    for room in rooms:
        counts = Counter[str]()
        for frame in room.frames:
            counts.update(_frame_outcomes(places, room, frame))
        total += counts
        yield f'  {room.name}: {_frame_summary(counts)}'
    shares = (total[key] / max(total['overlapping'], 1) for key in ('first', 'posed'))
    yield f'  all: {_frame_summary(total)}'
    yield '  of those that overlap, {:.2f} are first by colour, and {:.2f} are posed'.format(
        *shares
    )


def _frame_outcomes(places: Places, room: SplitRoom, frame: Frame) -> Iterator[str]:
    assert frame.color is not None and frame.world_T_camera is not None
    points = thin(frame.camera.unproject(frame.depth)[frame.depth > 0], 2000)
    distances = room.first.surfaces.distances(transform(frame.world_T_camera, points), NEAR)
    best = places.localize(replace(frame, world_T_camera=None), 1, compare=False)[0]
    error = pose_error(best, room.name, frame.world_T_camera, np.zeros(3))
    right = np.less(error, FRAME_POSE).all()
    yield 'frames'
    if best.recognized and not right:
        yield 'rough' if np.less(error, ROUGH_POSE).all() else 'wrong'
    if np.isfinite(distances).mean() >= OVERLAP:
        photo = places.localize(frame.color, 1)[0]
        first = photo.name == room.name
        outcomes = {'first': first, 'recognized': first and photo.recognized, 'posed': right}
        yield from ('overlapping', *(key for key, met in outcomes.items() if met))


def _frame_summary(counts: Counter[str]) -> str:
    return (
        '{overlapping} of {frames} overlap; from colour {first} are first and {recognized} '
        'recognized; with depth {posed} are posed; of all, {rough} get a rough pose '
        'and {wrong} a wrong one'
    ).format_map(counts)


def other_rooms(places: Places, nyu: Path, config: Config) -> Iterator[str]:
    lens = ','.join((nyu / 'intrinsics.txt').read_text().split())
    settings = config.changed({'input.intrinsics': lens, 'input.depth_scale': 5000}).input
    files = [file for file in sorted(nyu.glob('rgb/*')) if file.stem not in NYU_SHOWN]
    posed, recognized = [], []
    for file in files:
        frame = read_pair(file, nyu / 'depth' / f'{file.stem}.png', settings)
        assert frame.color is not None
        posed += [file.stem] * places.localize(frame, 1, compare=False)[0].recognized
        recognized += [file.stem] * places.localize(frame.color, 1)[0].recognized
    yield (
        f"NYU's {len(files)} frames of other rooms: {len(posed)} get a pose {posed}, and "
        f'{len(recognized)} are recognized from colour {recognized}'
    )
