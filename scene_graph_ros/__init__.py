"""3D scene graphs from RGB-D and point clouds. Each name loads its module when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scene_graph_ros.config import Config as Config
    from scene_graph_ros.errors import Infeasible as Infeasible
    from scene_graph_ros.errors import InputError as InputError
    from scene_graph_ros.furnishing.furnish import furnish as furnish
    from scene_graph_ros.geometry.box import Box as Box
    from scene_graph_ros.geometry.camera import Camera as Camera
    from scene_graph_ros.goals.dreaming import complete as complete
    from scene_graph_ros.goals.dreaming import dream as dream
    from scene_graph_ros.goals.dreaming import surprise as surprise
    from scene_graph_ros.goals.generating import generate as generate
    from scene_graph_ros.goals.goal import imagine as imagine
    from scene_graph_ros.goals.tidying import tidy as tidy
    from scene_graph_ros.graph.model import Edge as Edge
    from scene_graph_ros.graph.model import Node as Node
    from scene_graph_ros.graph.model import SceneGraph as SceneGraph
    from scene_graph_ros.graph.relations import relate as relate
    from scene_graph_ros.imaging.goal_image import goal_image as goal_image
    from scene_graph_ros.imaging.sight import OutOfView as OutOfView
    from scene_graph_ros.layers.building import build_ldi as build_ldi
    from scene_graph_ros.layers.inpainting import inpaint as inpaint
    from scene_graph_ros.layers.ldi import Ldi as Ldi
    from scene_graph_ros.layers.memory import Memory as Memory
    from scene_graph_ros.layers.prediction import predict_depth as predict_depth
    from scene_graph_ros.mapping.mapper import Mapper as Mapper
    from scene_graph_ros.mapping.segmentation import segment as segment
    from scene_graph_ros.places.places import Places as Places
    from scene_graph_ros.sensors.frame import Cloud as Cloud
    from scene_graph_ros.sensors.frame import Frame as Frame
    from scene_graph_ros.sensors.frame import Masks as Masks
    from scene_graph_ros.sensors.photos import read_photo as read_photo

__version__ = '0.1.0'

_HOMES = {
    'Box': 'geometry.box',
    'Camera': 'geometry.camera',
    'Cloud': 'sensors.frame',
    'Config': 'config',
    'Edge': 'graph.model',
    'Frame': 'sensors.frame',
    'Infeasible': 'errors',
    'InputError': 'errors',
    'Ldi': 'layers.ldi',
    'Mapper': 'mapping.mapper',
    'Masks': 'sensors.frame',
    'Memory': 'layers.memory',
    'Node': 'graph.model',
    'OutOfView': 'imaging.sight',
    'Places': 'places.places',
    'SceneGraph': 'graph.model',
    'build_ldi': 'layers.building',
    'complete': 'goals.dreaming',
    'dream': 'goals.dreaming',
    'furnish': 'furnishing.furnish',
    'generate': 'goals.generating',
    'goal_image': 'imaging.goal_image',
    'imagine': 'goals.goal',
    'inpaint': 'layers.inpainting',
    'predict_depth': 'layers.prediction',
    'read_photo': 'sensors.photos',
    'relate': 'graph.relations',
    'segment': 'mapping.segmentation',
    'surprise': 'goals.dreaming',
    'tidy': 'goals.tidying',
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
        return getattr(import_module(f'{__name__}.{_HOMES[name]}'), name)

    def __dir__() -> list[str]:
        return __all__
