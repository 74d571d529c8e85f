"""Edits, moves and goals as ROS messages."""

from typing import Any

from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from scene_graph_ros import msg
from scene_graph_ros.errors import InputError
from scene_graph_ros.nodes.convert import box_pose, color_message, vector_message
from scene_graph_ros.nodes.convert.grids import base_message
from scene_graph_ros.planning.goal import Goal, Step
from scene_graph_ros.planning.moves import Move

_FIELDS = ('op', 'subject', 'predicate', 'object', 'label')
ARROW = ColorRGBA(r=1.0, g=0.84, b=0.37, a=1.0)


def edit_of(message: msg.Edit) -> dict[str, Any] | str:
    fields: dict[str, Any] = {
        key: getattr(message, key) for key in _FIELDS if getattr(message, key)
    }
    if any(size := (message.size.x, message.size.y, message.size.z)):
        fields['size'] = size
    if len(message.at):
        fields['at'] = list(message.at)
    if message.phrase and fields:
        raise InputError(f'give the phrase {message.phrase!r} or the other fields, not both')
    return message.phrase or fields


def edit_message(step: Step) -> msg.Edit:
    fields = {key: str(step.edit[key]) for key in _FIELDS if key in step.edit}
    return msg.Edit(**fields, reason=step.reason)


def move_message(move: Move) -> msg.Move:
    message = msg.Move(
        id=move.id, label=move.label, support=move.support or 0, temporary=move.temporary
    )
    for name, box in (('start', move.start), ('end', move.end)):
        if box:
            setattr(message, f'has_{name}', True)
            setattr(message, name, box_pose(box))
            message.size = vector_message(box.size)
    for name, base in (('pick_from', move.pick_from), ('place_from', move.place_from)):
        if base:
            setattr(message, f'has_{name}', True)
            setattr(message, name, base_message(base))
    return message


def ghost_messages(goal: Goal) -> MarkerArray:
    """A see-through box where each thing will end, a red one round each that goes, and arrows."""
    header = Header(frame_id=goal.graph.frame_id)
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, move in enumerate(goal.moves):
        box, common = move.end or move.start, {'header': header, 'id': number}
        assert box
        if not move.temporary:
            color = (
                color_message(goal.graph.node(move.id), 0.45)
                if move.end
                else ColorRGBA(r=1.0, a=0.45)
            )
            pose, scale = box_pose(box), vector_message(box.size)
            markers.append(
                Marker(ns='ghosts', type=Marker.CUBE, pose=pose, scale=scale, color=color, **common)
            )
        if move.start and move.end:
            ends = [box_pose(box).position for box in (move.start, move.end)]
            scale = Vector3(x=0.02, y=0.06, z=0.1)
            markers.append(
                Marker(
                    ns='moves', type=Marker.ARROW, points=ends, scale=scale, color=ARROW, **common
                )
            )
    return MarkerArray(markers=markers)
