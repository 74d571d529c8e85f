"""The settings of the live nodes."""

from typing import Annotated

from pydantic import Field

from scene_graph_ros.config.fields import ANY_CASE, Group


class NodeConfig(Group):
    """The live node."""

    publish_rate: float = Field(
        8.0, ge=0.01, le=30, description='Maximum rate of publishing the graph, in Hz'
    )
    data_dir: str = Field(
        '~/.local/share/scene_graph_ros', description='The only folder that the node writes to'
    )
    autosave_period: float = Field(
        60.0, ge=0, le=86400, description='Seconds between saves of the map; 0 turns saving off'
    )
    auto_resume: bool = Field(
        True, description='Carry on from the last autosave once the camera sees the same place'
    )
    resume: str = Field('', description='Name of a saved map to start with instead, or latest')


class ComputeConfig(Group):
    """Where the networks run."""

    device: Annotated[str, ANY_CASE] = Field('auto', description='auto, cpu, cuda or cuda:N')
