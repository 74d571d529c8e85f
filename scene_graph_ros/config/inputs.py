"""The settings of the sensor input."""

from typing import Annotated, Literal

from pydantic import Field

from scene_graph_ros.config.fields import ANY_CASE, Group, LensText


class InputConfig(Group):
    """Which topics to read, and how."""

    camera: str = Field('', description='Picks one of several sensors by part of its topic names')
    color: str = Field('', description='Colour topic, or none; found when empty')
    depth: str = Field(
        '', description='Depth topic; found when empty. With none, LDIs use predicted depth'
    )
    camera_info: str = Field('', description="The depth image's CameraInfo; found when empty")
    color_info: str = Field('', description="The colour image's CameraInfo; found when empty")
    cloud: str = Field('', description='PointCloud2 topic; used when there is no depth image')
    pose: str = Field(
        '',
        description='Odometry or pose topic, or none; when empty, one is found if TF has no pose',
    )
    masks: str = Field('', description='Label image topic from your own segmenter')
    detections: str = Field('', description='Detection2DArray topic from your own detector')
    mask_names: str = Field(
        '', description='YAML file of class names, for the label image or the detections'
    )
    mask_kind: Annotated[Literal['class', 'instance'], ANY_CASE] = Field(
        'class', description='What a value of the label image stands for: class or instance'
    )
    intrinsics: LensText = Field('', description='fx,fy,cx,cy in pixels, in place of CameraInfo')
    depth_scale: float = Field(
        0.0,
        ge=0,
        le=1e6,
        description='Units to a metre in depth images or a cloud file; 0 goes by the encoding',
    )
    world_frame: str = Field('', description="Frame to map in; when empty, map or the tree's root")
    up: Annotated[Literal['z', '-z', 'y', '-y', 'x', '-x'], ANY_CASE] = Field(
        'z', description="The world's axis that should point up: z, -z for NED, or y for OpenGL"
    )
    trust_up: bool = Field(
        False, description='Take input.up as up, without checking it against the floor'
    )
    check_views: bool = Field(True, description='Stop mapping if overlapping views disagree')
    tf_offset: float = Field(
        0.0, ge=-1e10, le=1e10, description='Seconds added to sensor stamps to reach the TF clock'
    )
    start: float = Field(
        0.0, ge=0, le=1e10, description='Seconds to skip at the start of a recording'
    )
    end: float = Field(
        0.0, ge=0, le=1e10, description='Seconds into a recording at which to stop; 0 reads it all'
    )
