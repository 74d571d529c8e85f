"""3D scene graphs from RGB-D and point clouds. Each name loads its module when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scene_graph_ros.config import Config as Config
    from scene_graph_ros.errors import Infeasible as Infeasible
    from scene_graph_ros.errors import InputError as InputError
    from scene_graph_ros.geometry.box import Box as Box
    from scene_graph_ros.geometry.camera import Camera as Camera
    from scene_graph_ros.graph.model import Edge as Edge
    from scene_graph_ros.graph.model import Node as Node
    from scene_graph_ros.graph.model import SceneGraph as SceneGraph
    from scene_graph_ros.graph.relations import relate as relate
    from scene_graph_ros.language.search import search as search
    from scene_graph_ros.language.text import to_text as to_text
    from scene_graph_ros.localization.merging import merge_maps as merge_maps
    from scene_graph_ros.localization.places import Places as Places
    from scene_graph_ros.mapping.corrections.saved import SavedMap as SavedMap
    from scene_graph_ros.mapping.describe import describe as describe
    from scene_graph_ros.mapping.mapper import Mapper as Mapper
    from scene_graph_ros.mapping.rooms.division import find_rooms as find_rooms
    from scene_graph_ros.perception.detection import Detection as Detection
    from scene_graph_ros.perception.segmentation import segment as segment
    from scene_graph_ros.planning.approach import Base as Base
    from scene_graph_ros.planning.approach import Navigator as Navigator
    from scene_graph_ros.planning.approach import Unreachable as Unreachable
    from scene_graph_ros.planning.approach import approach as approach
    from scene_graph_ros.planning.approach.stances import with_stances as with_stances
    from scene_graph_ros.planning.collision import collision_shapes as collision_shapes
    from scene_graph_ros.planning.goal import imagine as imagine
    from scene_graph_ros.planning.synthesis.dreaming import complete as complete
    from scene_graph_ros.planning.synthesis.dreaming import dream as dream
    from scene_graph_ros.planning.synthesis.dreaming import surprise as surprise
    from scene_graph_ros.planning.synthesis.furnish import furnish as furnish
    from scene_graph_ros.planning.synthesis.generating import generate as generate
    from scene_graph_ros.planning.tidying.tidier import tidy as tidy
    from scene_graph_ros.rendering.goal_image.drawing import goal_image as goal_image
    from scene_graph_ros.rendering.inpainting import inpaint as inpaint
    from scene_graph_ros.rendering.ldi.building import build_ldi as build_ldi
    from scene_graph_ros.rendering.ldi.image import Ldi as Ldi
    from scene_graph_ros.rendering.ldi.memory import Memory as Memory
    from scene_graph_ros.rendering.prediction import predict_depth as predict_depth
    from scene_graph_ros.rendering.sight import OutOfView as OutOfView
    from scene_graph_ros.sensors.frame import Cloud as Cloud
    from scene_graph_ros.sensors.frame import Frame as Frame
    from scene_graph_ros.sensors.frame import Masks as Masks
    from scene_graph_ros.sensors.recordings.photos import read_photo as read_photo

__version__ = '0.2.0'

_HOMES = {
    'Base': 'planning.approach',
    'Box': 'geometry.box',
    'Camera': 'geometry.camera',
    'Cloud': 'sensors.frame',
    'Config': 'config',
    'Detection': 'perception.detection',
    'Edge': 'graph.model',
    'Frame': 'sensors.frame',
    'Infeasible': 'errors',
    'InputError': 'errors',
    'Ldi': 'rendering.ldi.image',
    'Mapper': 'mapping.mapper',
    'Masks': 'sensors.frame',
    'Memory': 'rendering.ldi.memory',
    'Navigator': 'planning.approach',
    'Node': 'graph.model',
    'OutOfView': 'rendering.sight',
    'merge_maps': 'localization.merging',
    'Places': 'localization.places',
    'SavedMap': 'mapping.corrections.saved',
    'SceneGraph': 'graph.model',
    'Unreachable': 'planning.approach',
    'approach': 'planning.approach',
    'build_ldi': 'rendering.ldi.building',
    'collision_shapes': 'planning.collision',
    'complete': 'planning.synthesis.dreaming',
    'describe': 'mapping.describe',
    'dream': 'planning.synthesis.dreaming',
    'find_rooms': 'mapping.rooms.division',
    'furnish': 'planning.synthesis.furnish',
    'generate': 'planning.synthesis.generating',
    'goal_image': 'rendering.goal_image.drawing',
    'imagine': 'planning.goal',
    'inpaint': 'rendering.inpainting',
    'predict_depth': 'rendering.prediction',
    'read_photo': 'sensors.recordings.photos',
    'relate': 'graph.relations',
    'search': 'language.search',
    'segment': 'perception.segmentation',
    'surprise': 'planning.synthesis.dreaming',
    'tidy': 'planning.tidying.tidier',
    'with_stances': 'planning.approach.stances',
    'to_text': 'language.text',
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
        return getattr(import_module(f'{__name__}.{_HOMES[name]}'), name)

    def __dir__() -> list[str]:
        return __all__
