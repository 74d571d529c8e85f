"""The settings of mapping and naming."""

from pydantic import Field, field_validator

from scene_graph_ros.config.fields import Group


class MapConfig(Group):
    """The geometry of the map."""

    voxel_size: float = Field(
        0.0, ge=0, le=0.2, description='Voxel side in metres; 0 is 0.02, or more for sparse clouds'
    )
    max_depth: float = Field(
        4.5, ge=0.2, le=30, description='Depth readings beyond this many metres are ignored'
    )
    max_range: float = Field(
        12.0, ge=0.2, le=50, description='Lidar points beyond this many metres are ignored'
    )
    predicted_depth: bool = Field(False, description='Also map frames whose depth was predicted')
    nav2_map: str = Field(
        '', description='A map.yaml to take the rooms from; when empty, the node listens to /map'
    )

    @field_validator('voxel_size')
    @classmethod
    def _not_too_fine(cls, value: float) -> float:
        if 0 < value < 0.01:
            raise ValueError(f'{value} is below the minimum, 0.01')
        return value


class DetectorConfig(Group):
    """What names the objects."""

    model: str = Field(
        'google/siglip2-base-patch16-224',
        description='A SigLIP 2 model, a transformers detection model, a folder with one, or none',
    )
    classes: str = Field(
        '', description='Extra classes, separated by commas, such as: pipette, glove box'
    )
    effort: float = Field(
        1.0, ge=0.5, le=20, description='Scales how often SigLIP 2 runs; higher is slower'
    )
    photo_model: str = Field(
        'facebook/detr-resnet-50', description='The detection model for photos, which have no depth'
    )
    threshold: float = Field(
        0.7, ge=0, le=1, description="Minimum score of a detection model's box"
    )
    size: int = Field(
        480, ge=128, le=1333, description='Shorter image side that a detection model is given'
    )
    quantize: bool = Field(
        True, description='Use 16-bit floats, or 8-bit integers, where that is faster'
    )
    examples: str = Field(
        '', description='Folder with one subfolder of pictures for each new label'
    )
    similarity: float = Field(
        0.65, ge=0, le=1, description='Minimum similarity to a picture in detector.examples'
    )
    embedder: str = Field(
        'facebook/dinov2-small', description='Model that compares the pictures in detector.examples'
    )

    points: bool = Field(
        True, description='Name objects from their points where SigLIP 2 has not seen them'
    )
    weights: str = Field(
        '', description='Folder from scene-graph train; the shipped weights when empty'
    )

    @field_validator('classes', mode='before')
    @classmethod
    def _joined(cls, value: object) -> object:
        return ', '.join(map(str, value)) if isinstance(value, list | tuple) else value

    @property
    def own_classes(self) -> tuple[str, ...]:
        return tuple(filter(None, (word.strip() for word in self.classes.split(','))))

    @property
    def enabled(self) -> bool:
        return self.model.strip().lower() not in ('', 'none')
