"""Short scans of crowded rooms, as the mapper's regions, with each region's true object."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from rich.progress import track
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from scene_graph_ros.config import Config
from scene_graph_ros.files import atomic_write, make_folder, npz_file
from scene_graph_ros.geometry.arrays import Counts, DepthImage, Ids
from scene_graph_ros.geometry.poses import pose, transform
from scene_graph_ros.limits import MAX_DECOMPRESSED_BYTES
from scene_graph_ros.mapping.mapper import Mapper
from scene_graph_ros.mapping.objects.regions import Contacts, Regions
from scene_graph_ros.research.training.crowd_views import NOMINAL, photographed, true_ids
from scene_graph_ros.research.training.crowds import crowded_room
from scene_graph_ros.research.training.loop import CONSOLE
from scene_graph_ros.research.training.props import Props
from scene_graph_ros.research.training.shots import viewpoint
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sim.render import SimulatedView
from scene_graph_ros.sim.walk import Noise

FORMAT, VERSION = 'scene_graph_crowd_scan', 1
FIRST_ROOM = 1000  # the instance head has seen none from here on
PAN = 3  # frames from each place


class CrowdScan(NamedTuple):
    """`truth` counts the voxels of each region that lie on each object."""

    regions: Regions
    contacts: Contacts
    truth: Counts


def crowd_scans(folder: Path, count: int, config: Config) -> list[CrowdScan]:
    """Each is kept in `folder`, so that it is made only once. They have no class scores."""
    make_folder(folder)
    files, props = [folder / f'{number}.npz' for number in range(count)], cache(Props)
    for number, file in track(list(enumerate(files)), 'Scanning', console=CONSOLE):
        if not file.exists():
            _save(_scan(number, props(), config), file)
    return list(map(_load, files))


def _save(scan: CrowdScan, path: Path) -> None:
    state = np.frombuffer(json.dumps({'format': FORMAT, 'version': VERSION}).encode(), np.uint8)
    regions, contacts, truth = scan
    arrays = regions.sums, regions.extents, contacts.a, contacts.b, contacts.sums, truth
    with atomic_write(path) as file:
        np.savez(file, *arrays, state=state)


def _load(path: Path) -> CrowdScan:
    with npz_file(path, FORMAT, VERSION, MAX_DECOMPRESSED_BYTES) as (_, arrays):
        sums, extents, a, b, contacts, truth = (arrays[f'arr_{i}'] for i in range(6))
    none, tracks = extents[:, :0], np.zeros(len(sums), np.int64)
    return CrowdScan(Regions(sums, extents, none, none, tracks), Contacts(a, b, contacts), truth)


def _scan(number: int, props: Props, config: Config) -> CrowdScan:
    mapper, points, ids = Mapper(config), [], []
    for frame, truth in _frames(FIRST_ROOM + number, props):
        assert frame.world_T_camera is not None
        mapper.add(frame)
        seen = frame.depth[::3, ::3] > 0
        own = frame.camera.unproject(frame.depth)[::3, ::3][seen]
        points.append(transform(frame.world_T_camera, own))
        ids.append(truth[::3, ::3][seen])
    mapper.graph()
    graph = mapper.scene.regions()
    nearest = KDTree(np.vstack(points), balanced_tree=False).query(graph.points)[1]
    owners = np.concatenate(ids)[nearest]
    counts = sparse.csr_array((np.ones(len(owners), np.float32), (graph.region, owners)))
    return CrowdScan(graph.regions, graph.contacts, counts.toarray())


def _frames(number: int, props: Props) -> Iterator[tuple[Frame, Ids]]:
    """Pans from one to four places, between which the pose drifts. One scan in four is a frame."""
    rng, (room, renderer) = np.random.default_rng([number, 14]), crowded_room(number, props)
    noise, drift, filled = Noise.drawn(rng), rng.uniform(0, 0.02), rng.random() < 0.5
    places, stamp = number % 4 + (number % 4 > 0), 0.0
    for _ in range(max(places, 1)):
        station = viewpoint(room, renderer, rng)
        for _ in range(PAN if places else 1):
            turn = Rotation.from_rotvec(rng.normal(0, (0.08, 0.15, 0.02)))
            world_T_camera = station @ pose(rng.normal(0, 0.08, 3), turn.as_quat())
            view = renderer.view(NOMINAL, world_T_camera)
            color = np.roll(photographed(view, rng), rng.integers(-2, 3, 2), (0, 1))
            error = pose(rng.normal(0, drift, 3), (*rng.normal(0, drift / 8, 3), 1))
            frame = Frame(color=color, depth=_sensed(view, noise, filled, rng), camera=NOMINAL)
            stamp += 0.6
            frame = replace(frame, world_T_camera=world_T_camera @ error, stamp=stamp)
            yield frame, true_ids(view)


def _sensed(
    view: SimulatedView, noise: Noise, filled: bool, rng: np.random.Generator
) -> DepthImage:
    """Depth with holes on black things, or with its holes filled and its edges rounded."""
    depth = noise.spoil(view, rng)[1]
    if not filled:
        faint = cv2.blur(view.color.max(axis=2), (9, 9)) * view.slant < 5 * view.depth
        return np.asarray(depth * ~faint)
    nearest = ndimage.distance_transform_edt(
        depth == 0, return_distances=False, return_indices=True
    )
    return np.asarray(cv2.GaussianBlur(cv2.medianBlur(depth[tuple(nearest)], 5), (0, 0), 1.2))
