"""Scoring a recording with no ground truth, by how consistent our results on it are."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.evaluation.objects import Score, objects_of, pair_up
from scene_graph_ros.evaluation.pixels import psnr
from scene_graph_ros.evaluation.views import AHEAD, regions
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.geometry.poses import invert, separation, transform, yaw_pose
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.localization.changes import in_frame
from scene_graph_ros.localization.places import Places
from scene_graph_ros.mapping.live import LiveMap
from scene_graph_ros.mapping.warmup import warm_up
from scene_graph_ros.rendering.ldi.building import build_ldi
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.messages.common import stamp_of
from scene_graph_ros.sensors.messages.synchronizer import SUPERSEDED
from scene_graph_ros.sensors.recordings.recording import Recording

# The second part is moved by this shift and yaw, so that the identity is not the right answer.
ELSEWHERE = (3.0, -2.0, 0.0), 1.0
RIGHT_POSE = 0.3, 10.0  # metres and degrees
LIVE_SECONDS = 8.0


class LaterView(NamedTuple):
    """One predicted frame.

    `psnr` is our view's, and `unwarped` is that of the earlier frame shown as it is. `picture` has
    the real frame, our view and their difference, side by side.
    """

    number: int
    psnr: float
    unwarped: float
    picture: Array


def predictions(frames: Iterable[Frame], every: int, config: Config) -> Iterator[LaterView]:
    """Predict every `every`th frame from an earlier one, scoring the pixels that both see."""
    recent = deque[Frame](maxlen=AHEAD + 1)
    for number, later in enumerate(frames):
        recent.append(later)
        source = recent[0]
        usable = (
            source.color is not None and later.color is not None and source.camera == later.camera
        )
        if number % every or len(recent) <= AHEAD or not usable:
            continue
        assert source.world_T_camera is not None and later.color is not None
        ldi = build_ldi(source, layers=config.ldi.layers, config=config)
        view = ldi.render(invert(source.world_T_camera) @ later.world_T_camera, later.camera).color
        if (shared := regions(source, later, ldi, ldi)[0]).mean() > 0.3:
            ours, still = (cv2.absdiff(np.asarray(i), later.color) for i in (view, source.color))
            picture = np.hstack([later.color, view, ours * shared[..., None]])
            warped, unwarped = (min(psnr([error[shared]]), 60) for error in (ours, still))
            yield LaterView(number, warped, unwarped, picture)


def agreement(one: SceneGraph, other: SceneGraph) -> dict[str, float]:
    ours, theirs = objects_of(one), objects_of(other)
    pairs = pair_up(ours, theirs, labelled=False)
    nodes = [(one.node(a), other.node(b)) for a, b in pairs.items()]
    alike = [a.label == b.label or a.kind.akin(b.kind) for a, b in nodes]
    if not ours and not theirs:
        return {}
    score = Score(len(pairs), len(ours), len(theirs))
    return {'halves agreement': score.f1, 'halves labels': float(np.mean(alike or [False]))}


def localization(
    first: SceneGraph, last: SceneGraph, config: Config
) -> tuple[dict[str, float], str]:
    """Localize the `last` map in the `first`. Return the figures, and the reason for a failure."""
    if not objects_of(first) or not objects_of(last):
        return {'localized': 0, 'false pose': 0}, 'one part of it has no objects'
    odom_T_map = yaw_pose(*ELSEWHERE)
    with TemporaryDirectory() as folder, Places(Path(folder, 'places.db'), config) as places:
        places.add('first', first)
        match = next(iter(places.localize(in_frame(last, odom_T_map))), None)
    if match is None or match.map_T_query is None:
        return {
            'localized': 0,
            'false pose': 0,
        }, match.reason if match else 'the two maps are too different'
    error, middle = (
        match.map_T_query @ odom_T_map,
        np.mean([n.solid.center for n in objects_of(last)], 0),
    )
    metres, degrees = (
        math.dist(transform(error, middle), middle),
        math.degrees(separation(error, np.eye(4))[1]),
    )
    right = metres < RIGHT_POSE[0] and degrees < RIGHT_POSE[1]
    errors = {'position error': metres, 'heading error': degrees}
    return {'localized': float(right), 'false pose': float(not right), **errors}, ''


def in_real_time(path: Path, config: Config) -> tuple[list[float], float]:
    """Play the recording's start at its own speed through the mapper node's loop.

    Returns each graph's latency in ms, and the share of frames that were dropped.
    """
    with Recording(path, config.input) as recording:
        assert recording.synchronizer
        selection, waiting, first = (
            recording.synchronizer.selection,
            deque[tuple[str, float, object]](),
            0.0,
        )
        for topic, moment, message in recording.messages():
            first = first or moment
            if moment - first > LIVE_SECONDS:
                break
            waiting.append((topic, max(moment - first, 0), message))
        config = config.model_copy(update={'input': recording.settings})
    warm_up()
    live = LiveMap(
        config.changed({'node.autosave_period': 0, 'node.resume': ''}), health := Health()
    )
    arrivals = {stamp_of(m): moment for topic, moment, m in waiting if topic == selection.main}
    start, delays = time.monotonic(), []
    while waiting:
        time.sleep(max(waiting[0][1] - time.monotonic() + start, 0))
        now = time.monotonic() - start
        live.feed(
            selection, [waiting.popleft() for _ in range(sum(row[1] <= now for row in waiting))]
        )
        if (update := live.update()) and update[0].stamp in arrivals:
            delays.append(1000 * (time.monotonic() - start - arrivals.pop(update[0].stamp)))
        if update:
            live.regroup()
    return delays, health.dropped[SUPERSEDED] / max(health.received[selection.main], 1)
