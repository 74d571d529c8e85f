"""Every setting. The dotted names are also the ROS parameters and the keys of `--set`."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, field_validator
from pydantic.fields import FieldInfo

from scene_graph_ros.errors import InputError, unknown
from scene_graph_ros.files import PathLike, read_yaml, reading
from scene_graph_ros.validation import Record, validated

_ANY_CASE = BeforeValidator(lambda value: str(value).strip().lower())


def numbers(text: str) -> list[float]:
    """The numbers in a setting such as `1, 2, 3`."""
    return [float(part) for part in text.translate(str.maketrans(',;[]()', '      ')).split()]


def _listing(counts: tuple[int, ...], positive: int, meaning: str) -> BeforeValidator:
    def check(value: Any) -> str:
        try:
            found = numbers(str(value))
        except ValueError:
            found = [math.nan]
        if (
            len(found) not in counts
            or not all(abs(n) < 1e6 for n in found)
            or min(found[:positive], default=1) <= 0
        ):
            raise ValueError(f'give {meaning}, not {value!r}')
        return ','.join(map(str, found))

    return BeforeValidator(check)


_Lens = Annotated[str, _listing((0, 4), 2, 'four numbers, fx,fy,cx,cy')]
_Quality = Annotated[Literal['fast', 'learned'], _ANY_CASE]
_Place = Annotated[str, _listing((3, 6), 0, 'x,y,z or x,y,z,roll,pitch,yaw')]


class _Group(Record):
    model_config = ConfigDict(extra='forbid', frozen=True, coerce_numbers_to_str=True)


class InputConfig(_Group):
    """Which topics to read, and how."""

    camera: str = Field(
        '', description='Part of the topic names of the sensor to use, if there are several'
    )
    color: str = Field('', description='Colour topic, or none; found when empty')
    depth: str = Field(
        '', description='Depth topic; found when empty. For LDIs, none predicts depth instead'
    )
    camera_info: str = Field('', description="The depth image's CameraInfo; found when empty")
    color_info: str = Field('', description="The colour image's CameraInfo; found when empty")
    cloud: str = Field('', description='PointCloud2 topic; used when there is no depth image')
    masks: str = Field('', description='Label image topic from your own segmenter')
    mask_names: str = Field('', description='YAML file that names the values of the label image')
    mask_kind: Annotated[Literal['class', 'instance'], _ANY_CASE] = Field(
        'class', description='What a value of the label image stands for: class or instance'
    )
    intrinsics: _Lens = Field('', description='fx,fy,cx,cy in pixels, in place of CameraInfo')
    depth_scale: float = Field(
        0.0,
        ge=0,
        le=1e6,
        description='Units in a metre, of depth or a cloud file; 0 follows the encoding',
    )
    world_frame: str = Field('', description="Frame to map in; when empty, map or the tree's root")
    trust_up: bool = Field(False, description="Take the world's z as up, whatever the floor says")
    tf_offset: float = Field(
        0.0, ge=-1e10, le=1e10, description='Seconds added to sensor stamps to reach the TF clock'
    )


class MapConfig(_Group):
    """The geometry of the map."""

    voxel_size: float = Field(
        0.0, ge=0, le=0.2, description='Voxel side in metres; 0 is 0.02, or more for sparse clouds'
    )
    max_depth: float = Field(
        4.5, ge=0.2, le=30, description='Depth images are mapped to this range'
    )
    max_range: float = Field(
        12.0, ge=0.2, le=50, description='Lidar sweeps are mapped to this range'
    )
    predicted_depth: bool = Field(False, description='Also map frames whose depth was predicted')

    @field_validator('voxel_size')
    @classmethod
    def _not_too_fine(cls, value: float) -> float:
        if 0 < value < 0.01:
            raise ValueError(f'{value} is finer than the least size, 0.01')
        return value


class DetectorConfig(_Group):
    """What names the objects."""

    model: str = Field(
        'facebook/detr-resnet-50', description='A transformers detection model, a folder, or none'
    )
    threshold: float = Field(0.7, ge=0, le=1, description='Least score of a detection')
    size: int = Field(
        480, ge=128, le=1333, description='Shorter image side that the model is given'
    )
    quantize: bool = Field(True, description='Run the default model in 8 bits on a CPU')
    examples: str = Field(
        '', description='Folder with one subfolder of pictures for each new label'
    )
    similarity: float = Field(
        0.65, ge=0, le=1, description='Least likeness to one of those pictures'
    )
    embedder: str = Field('facebook/dinov2-small', description='Model that compares those pictures')

    points: bool = Field(
        True, description='Also name objects by their points, unless model is none'
    )
    weights: str = Field('', description='Folder that train sgpn wrote; ours when empty')

    @property
    def enabled(self) -> bool:
        return self.model.strip().lower() not in ('', 'none')


class NodeConfig(_Group):
    """The live node."""

    publish_rate: float = Field(8.0, ge=0.01, le=30, description='Most graphs published a second')
    data_dir: str = Field(
        '~/.local/share/scene_graph_ros', description='The only folder that the node writes to'
    )
    autosave_period: float = Field(
        60.0, ge=0, le=86400, description='Seconds between saves of the map; 0 turns saving off'
    )
    resume: str = Field('', description='Name of a saved map to carry on from, or latest')


class LdiConfig(_Group):
    """Layered depth images."""

    layers: Annotated[Literal['one', 'two', 'objects'], _ANY_CASE] = Field(
        'two', description='one, two, or objects, which is slower'
    )
    quality: _Quality = Field(
        'fast', description='How hidden layers are completed: fast or learned'
    )
    memory: bool = Field(True, description='Fill hidden pixels with what earlier frames saw there')


class ImagesConfig(_Group):
    """The networks that work on images."""

    inpaint: _Quality = Field('learned', description='How inpaint fills a hole: fast or learned')
    depth_model: str = Field(
        '', description='A transformers depth model or a folder, for colour alone; ours when empty'
    )
    encoder: str = Field('facebook/dinov2-small', description='DINOv2-small, or a folder with it')
    weights: str = Field('', description='Folder that scene-graph train wrote; ours when empty')


class ComputeConfig(_Group):
    """Where the networks run."""

    device: Annotated[str, _ANY_CASE] = Field('auto', description='auto, cpu, cuda or cuda:N')


class HmdConfig(_Group):
    """The headset. The head's x is forward, y left and z up."""

    rate: float = Field(72.0, ge=1, le=240, description='Stereo pairs a second')
    width: int = Field(0, ge=0, le=4096, description="Of each eye's image; 0 is the camera's")
    height: int = Field(0, ge=0, le=4096, description="Of each eye's image; 0 is the camera's")
    left_eye: _Place = Field(
        '0.0,0.0315,0.0', description='In the head frame: x,y,z, and roll,pitch,yaw if turned'
    )
    right_eye: _Place = Field(
        '0.0,-0.0315,0.0', description='In the head frame: x,y,z, and roll,pitch,yaw if turned'
    )
    left_lens: _Lens = Field('', description="fx,fy,cx,cy; when empty, the camera's field of view")
    right_lens: _Lens = Field('', description="fx,fy,cx,cy; when empty, the camera's field of view")
    display_delay: float = Field(
        0.02, ge=0, le=0.1, description='Seconds from the start of a warp to its display'
    )
    stale_after: float = Field(
        0.4,
        ge=0.02,
        le=5,
        description='Seconds without an LDI or a pose before the wearer is warned',
    )


class GoalConfig(_Group):
    """Goal scenes."""

    network: bool = Field(
        True, description='Let Graph-to-3D propose places and shapes; if not, new things are boxes'
    )
    shapes: Annotated[Literal['generated', 'catalogue'], _ANY_CASE] = Field(
        'generated', description='What a new object looks like: generated or catalogue'
    )
    weights: str = Field('', description='Folder that scene-graph train wrote; ours when empty')
    household: str = Field('', description="YAML file of the household's rules for tidying")
    embedder: str = Field(
        'sentence-transformers/all-mpnet-base-v2',
        description='Text model or folder that compares labels; none for the class hierarchy alone',
    )


class PlacesConfig(_Group):
    """Localization."""

    store: str = Field('', description='The file of places; when empty, places.db in node.data_dir')
    method: Annotated[
        Literal['default', 'jaccard', 'simpson', 'jaccard-labels', 'simpson-labels'], _ANY_CASE
    ] = Field(
        'default',
        description="default, or the thesis's jaccard or simpson; add -labels for no edges",
    )
    base_frame: str = Field('base_link', description='The frame whose pose is published')
    publish_tf: bool = Field(
        False, description="Publish the stored frame as the parent of the mapper's, on /tf"
    )


class Config(_Group):
    """All settings: `Config.load('my.yaml', {'detector.model': 'none'})`."""

    input: InputConfig = InputConfig()
    map: MapConfig = MapConfig()
    detector: DetectorConfig = DetectorConfig()
    node: NodeConfig = NodeConfig()
    ldi: LdiConfig = LdiConfig()
    images: ImagesConfig = ImagesConfig()
    compute: ComputeConfig = ComputeConfig()
    hmd: HmdConfig = HmdConfig()
    goal: GoalConfig = GoalConfig()
    places: PlacesConfig = PlacesConfig()

    @classmethod
    def load(cls, path: PathLike | None = None, changes: Mapping[str, Any] = {}) -> 'Config':
        """The defaults, then a YAML file (plain, or a ROS parameter file), then dotted names."""
        config = cls()
        if path is not None:
            with reading(path):
                config = config.changed(dict(_dotted(_parameters(read_yaml(path) or {}))))
        return config.changed(changes)

    def changed(self, changes: Mapping[str, Any]) -> 'Config':
        """A copy with these dotted names set."""
        data, known = self.model_dump(), self.settings()
        for given, value in changes.items():
            name = given.strip().lower().replace('-', '_')
            if name not in known:
                raise InputError(unknown('setting', given, known))
            group, key = name.split('.')
            data[group][key] = '' if value is None else value
        return validated(Config, data)

    def settings(self) -> dict[str, tuple[Any, FieldInfo]]:
        """The value and the description of each dotted name."""
        return {
            f'{name}.{key}': (getattr(group, key), info)
            for name, group in self
            for key, info in type(group).model_fields.items()
        }


def _parameters(data: Any) -> Mapping[str, Any]:
    """The settings inside a file, without the node name that a ROS parameter file wraps them in."""
    if not isinstance(data, Mapping):
        raise InputError('settings are a YAML mapping, such as "detector: {model: none}"')
    wrapped = [(name.partition('ros__parameters.')[2], value) for name, value in _dotted(data)]
    return {name: value for name, value in wrapped if name not in ('', 'use_sim_time')} or data


def _dotted(data: Mapping[str, Any], prefix: str = '') -> Iterator[tuple[str, Any]]:
    if prefix.count('.') > 6:
        raise InputError(f'{prefix} is nested too deeply to be a setting')
    for key, value in data.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f'{prefix}{key}.'.lower())
        elif value is not None or str(key).lower() not in Config.model_fields:
            yield f'{prefix}{key}', value
