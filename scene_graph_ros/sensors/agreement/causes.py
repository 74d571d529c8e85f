"""The usual mistakes in poses and units, each with the way to undo it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.poses import BODY_T_OPTICAL, invert, pose, quaternion_xyzw
from scene_graph_ros.sensors.axes import OPENGL_T_OPTICAL
from scene_graph_ros.sensors.units import DEPTH_SCALES, LENGTH_UNITS

USUAL_RANGES = 0.2, 12.0  # metres, for the median of a depth image
LEAST_FACTOR = 1.5  # wheels that slip are off by less than this, and still give a map
OTHER_FACTORS = [1.35**power for power in range(-14, 15) if abs(power) > 1]
RARE, VAGUE = 0.015, 0.04

Repair = Callable[[Pose, Pose], Pose]


@dataclass(frozen=True)
class Cause:
    """One mistake that would make views disagree.

    `repair` undoes it: from world_T_link and link_T_sensor, it gives the sensor's true pose. The
    link is the frame that odometry or SLAM moves. `doubt` is a penalty for a rare cause, so that a
    common one wins a near tie.
    """

    advice: str
    repair: Repair
    doubt: float = 0.0


_MISREADINGS: dict[str, Callable[[Pose], Pose]] = {
    'the quaternions are probably w-first; write them as x, y, z, w': lambda p: _rolled(p, -1),
    'the quaternions were probably taken as w-first; read them as x, y, z, w': (
        lambda p: _rolled(p, 1)
    ),
    "the poses are probably inverted; give the sensor's pose in the world": invert,
    'the rotations are probably inverted (transposed, or JPL quaternions); invert them': (
        lambda p: pose(p[:3, 3], quaternion_xyzw(invert(p)))
    ),
}


def causes(depth_scale: float, typical_range: float) -> list[Cause]:
    """Every mistake to test. The first entry stands for no mistake.

    `depth_scale` is the depth's units to a metre, or 0 for a cloud, which is always in metres.
    """
    found = [
        Cause('', np.matmul),
        *(cause for advice, undo in _MISREADINGS.items() for cause in _either_pose(advice, undo)),
        _other_axes('OpenGL axes (y up, z back)', OPENGL_T_OPTICAL),
        _other_axes('body axes (x forward)', BODY_T_OPTICAL),
        Cause(
            "the poses are probably the sensor's own, but are given as its base's; publish them "
            "for the sensor's frame",
            lambda link, _: link,
        ),
    ]
    low, high = USUAL_RANGES
    for scale in DEPTH_SCALES if depth_scale else ():
        factor = scale / depth_scale
        if low < typical_range / factor < high and max(factor, 1 / factor) > LEAST_FACTOR:
            advice = (
                f'the depth probably has {scale:g} units to a metre, not {depth_scale:g}, so set '
                f'input.depth_scale to {scale:g}'
            )
            doubt = 0 if scale in (1000, 5000) else RARE
            found.append(Cause(advice, _scaled(factor, with_mount=True), doubt))
    for unit, per_metre in LENGTH_UNITS.items():
        advice = f'the positions are probably in {unit}; convert them to metres'
        found.append(Cause(advice, _scaled(1 / per_metre, with_mount=False), RARE))
    for factor in OTHER_FACTORS:
        advice = (
            f'the positions are about {max(factor, 1 / factor):.1f} times too '
            f'{"small" if factor > 1 else "large"} for the depth; give both in metres (poses from '
            'one camera alone have no scale), or correct input.depth_scale'
        )
        found.append(Cause(advice, _scaled(factor, with_mount=False), VAGUE))
    return found


def _either_pose(advice: str, undo: Callable[[Pose], Pose]) -> tuple[Cause, Cause]:
    """Two versions of a mistake: made in the link's pose, and made in the sensor's."""
    return (
        Cause(advice, lambda link, mount: undo(link) @ mount),
        Cause(advice, lambda link, mount: undo(link @ mount)),
    )


def _rolled(link: Pose, places: int) -> Pose:
    return pose(link[:3, 3], np.roll(quaternion_xyzw(link), places))


def _other_axes(name: str, other_T_optical: Pose) -> Cause:
    return Cause(
        f'the poses probably have {name}; give those of the optical frame (y down, z forward)',
        lambda link, mount: link @ mount @ other_T_optical,
    )


def _scaled(factor: float, with_mount: bool) -> Repair:
    stretch = np.ones((4, 4))
    stretch[:3, 3] = factor
    return lambda link, mount: (link @ mount) * stretch if with_mount else (link * stretch) @ mount
