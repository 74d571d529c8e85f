"""The settings that describe the robot."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from scene_graph_ros.config.fields import Group, numbers


def _corners(value: Any) -> str:
    try:
        found = numbers(str(value))
    except ValueError:
        found = [0]
    if len(found) % 2 or len(found) in (2, 4) or not all(abs(n) < 5 for n in found):
        raise ValueError(f'give three or more corners in metres, [[x, y], ...], not {value!r:.60}')
    return ','.join(map(str, found))


class RobotConfig(Group):
    """The base that approach poses are for."""

    radius: float = Field(0.25, ge=0.01, le=3, description='Radius of a round base, in metres')
    footprint: Annotated[str, BeforeValidator(_corners)] = Field(
        '', description="The base's corners, as Nav2 takes them, in place of the radius"
    )
    height: float = Field(
        1.5,
        ge=0.2,
        le=2.5,
        description='Height of the robot in metres; anything higher is no obstacle',
    )
    reach: float = Field(
        0.85, ge=0.05, le=5, description="Metres that the arm reaches out from the base's origin"
    )
    highest: float = Field(
        1.8, ge=0.05, le=10, description='Greatest height that the arm reaches, in metres'
    )
