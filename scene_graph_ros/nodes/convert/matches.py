"""Localization's messages."""

import array
from typing import Any

from geometry_msgs.msg import PoseWithCovariance

from scene_graph_ros import msg, srv
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.localization.match import Match
from scene_graph_ros.localization.place_map import PlaceMap
from scene_graph_ros.nodes import convert
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.messages.calibration import Lens
from scene_graph_ros.sensors.messages.images import decode_color, decode_depth


def pose_message(match: Match) -> PoseWithCovariance:
    if match.map_T_query is None or match.covariance is None:
        return PoseWithCovariance()
    pose = convert.pose_message(match.map_T_query)
    return PoseWithCovariance(pose=pose, covariance=match.covariance.ravel().tolist())


def match_message(match: Match) -> msg.Match:
    return msg.Match(
        name=match.name,
        score=match.score,
        verified=match.map_T_query is not None,
        recognized=match.recognized,
        reason=match.reason,
        frame_id=match.frame_id,
        room=-1 if match.room is None else match.room,
        map_t_query=pose_message(match),
        query_ids=[ours for ours, _ in match.pairs],
        place_ids=[theirs for _, theirs in match.pairs],
        changes=[
            msg.Change(**{key: value for key, value in one._asdict().items() if value is not None})
            for one in match.changes
        ],
    )


def fill_export(response: srv.Export.Response, place: PlaceMap) -> None:
    response.graph = convert.graph_message(place.graph)
    response.cloud = convert.cloud_message(place.graph)
    response.npz = array.array('B', place.pack())


def exported(response: Any) -> PlaceMap:
    return PlaceMap.unpack(convert.graph_of(response.graph, response.cloud), bytes(response.npz))


def image_of(request: srv.Localize.Request, depth_scale: float) -> Frame | ColorImage:
    """A photo, or with depth a frame."""
    color = decode_color(request.color)
    if not request.depth.width:
        return color
    depth = decode_depth(request.depth, depth_scale)
    if depth.shape != color.shape[:2]:
        raise InputError('color and depth differ in size; register one to the other')
    if not request.camera_info.k[0]:
        raise InputError('a depth image needs its camera_info')
    lens = Lens.of(request.camera_info, 'camera_info', depth.shape, rectified=False)
    color, depth = lens.rectify(color, blend=True), lens.rectify(depth, blend=False)
    return Frame(color=color, depth=depth, camera=lens.camera)
