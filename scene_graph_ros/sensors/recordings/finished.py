"""A cloud or a mesh file as one scan, in metres and with z up."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import reading
from scene_graph_ros.geometry.arrays import Points, thin
from scene_graph_ros.geometry.poses import UP, invert, levelling, transform
from scene_graph_ros.limits import MAX_COORDINATE
from scene_graph_ros.sensors.axes import UP_AXES
from scene_graph_ros.sensors.frame import Cloud, Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.clouds import as_scan
from scene_graph_ros.sensors.messages.images import check_scale
from scene_graph_ros.sensors.poses.gravity import GravityAligner, Scan, posed
from scene_graph_ros.sensors.poses.room_up import RoomScan
from scene_graph_ros.sensors.recordings.cloud_files import CloudFile, read_cloud_file
from scene_graph_ros.sensors.units import LENGTH_UNITS, float32_damage

MESH_SPACING = 0.012  # between the points that are drawn from a mesh's faces
MAX_MESH_POINTS = 20_000_000
UNIT_SAMPLE = 300_000  # points to tell the unit by
ROOM_HEIGHTS = 1.0, 4.5  # metres that a scan of a room spans, across its thinnest side
TALLEST_BUILDING, WIDEST_BUILDING = 60, 1000
FURNISHED = 0.006  # the share of a room's surfaces that are seats and table tops, at the least


def read_scan(path: Path, config: InputConfig, health: Health) -> list[Scan]:
    file = read_cloud_file(path)
    with reading(path):
        per_metre = config.depth_scale or file.per_metre
        file = replace(file, points=file.points / (per_metre or 1))
        if view := _camera_view(file, per_metre or 1):
            if not per_metre:
                check_scale(view.depth, 1)
            health.note('world', 'this is one view, so gravity comes from its floor or table')
            aligner = GravityAligner('optical', False, config, health)
            return aligner.push(posed(view, np.eye(4), None, 0.0)) or aligner.flush()
        if damage := float32_damage(file.points):
            raise InputError(damage)
        _check_unit(_cloud(file, UNIT_SAMPLE).points, bool(per_metre), health)
        cloud = _cloud(file, MAX_MESH_POINTS)
    if config.up != 'z':
        cloud = replace(cloud, points=transform(levelling(UP_AXES[config.up]), cloud.points))
    if config.trust_up or (up := RoomScan(cloud.points).up()) is UP:
        return [cloud]
    health.note(
        'up',
        f'the floor says that up is {np.round(up, 2) + 0}, so the cloud is turned to have z up; '
        "if that is wrong, set input.up to the file's upward axis, and input.trust_up to true",
    )
    return [replace(cloud, points=transform(levelling(up), cloud.points))]


def _camera_view(file: CloudFile, per_metre: float) -> Frame | None:
    """An organized cloud as an RGB-D frame, or None if no pinhole camera fits it."""
    if file.rows == 1:
        return None
    shape = file.rows, -1, 3
    points, colors = file.points.reshape(shape), file.colors
    guesses = [points]
    if file.viewpoint is not None:
        metric = np.where(points.any(axis=-1, keepdims=True), points * per_metre, np.nan)
        guesses.append(transform(invert(file.viewpoint), metric) / per_metre)
    scans = (as_scan(p, None if colors is None else colors.reshape(shape))[0] for p in guesses)
    return next((scan for scan in scans if isinstance(scan, Frame)), None)


def _cloud(file: CloudFile, most: int) -> Cloud:
    """The file's valid points. A mesh gives at most `most` points, sampled from its faces."""
    points, colors = file.points, file.colors
    if file.faces is not None:
        import trimesh

        sound = (abs(points).max(axis=1) < MAX_COORDINATE)[file.faces].all(axis=1)
        mesh = trimesh.Trimesh(np.nan_to_num(points), file.faces[sound], process=False)
        if not mesh.area > 0:
            raise InputError('its faces have no area')
        count = int(min(mesh.area / MESH_SPACING**2, most)) + 1
        points, faces = trimesh.sample.sample_surface(mesh, count, seed=0)[:2]
        colors = None if colors is None else colors[sound][faces]
    cloud = as_scan(np.asarray(points)[None], None if colors is None else colors[None])[0]
    assert isinstance(cloud, Cloud)
    if len(cloud.points) == 0:
        raise InputError('it has no valid point')
    return cloud


def _check_unit(points: Points, stated: bool, health: Health) -> None:
    """Refuse a scan whose size or furniture shows that it is not in metres.

    Size alone is not enough: a hall can be as tall in metres as a room is in feet. The hall's
    tables are still at the usual height.
    """
    points = thin(points - points[0], UNIT_SAMPLE)
    sample = thin(points, 9999)
    axes = np.linalg.eigh(np.cov(sample.T, bias=True))[1]
    extents = np.ptp(np.quantile(sample @ np.hstack([np.eye(3), axes]), (0.01, 0.99), 0), axis=0)
    (low, high), height = ROOM_HEIGHTS, extents.min()
    absurd = height > TALLEST_BUILDING or extents.max() > WIDEST_BUILDING
    if not absurd and (stated or height <= high):
        return
    if stated:
        raise InputError(f'it would be {extents.max():.0f} m across; correct input.depth_scale')
    fitting = {unit: n for unit, n in LENGTH_UNITS.items() if low < height / n < high}
    shares = {unit: RoomScan(points / n).furnished() for unit, n in fitting.items()}
    unit = max(shares, key=shares.__getitem__, default='millimetres')
    scale = f'set input.depth_scale to {LENGTH_UNITS[unit]:g}'
    size = f'it would be {height:.1f} m high and {extents.max():.0f} m across'
    in_metres = RoomScan(points).furnished() if shares and not absurd else 0
    if absurd or shares.get(unit, 0) > max(FURNISHED, 3 * in_metres):
        raise InputError(f'{size}; it is probably in {unit}, so {scale} (or to 1 for metres)')
    if shares and in_metres < FURNISHED:
        health.note('unit', f'{size}, with no furniture to go by; if it is in {unit}, {scale}')
