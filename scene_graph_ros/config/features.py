"""The settings of passthrough, goals and localization."""

from typing import Annotated, Literal

from pydantic import Field

from scene_graph_ros.config.fields import ANY_CASE, Group, LensText, Place

_Quality = Annotated[Literal['fast', 'learned'], ANY_CASE]


class LdiConfig(Group):
    """Layered depth images."""

    layers: Annotated[Literal['one', 'two', 'objects'], ANY_CASE] = Field(
        'two', description='Layers of an LDI: one, two, or objects (one for each; slower)'
    )
    quality: _Quality = Field(
        'fast', description='How hidden layers are completed: fast or learned'
    )
    memory: bool = Field(True, description='Fill hidden pixels with what earlier frames saw there')


class ImagesConfig(Group):
    """The networks that work on images."""

    inpaint: _Quality = Field(
        'fast', description='learned has networks correct what inpaint fills in; fast does not'
    )
    depth_model: str = Field(
        '', description='A transformers depth model or a folder, for colour alone; ours when empty'
    )
    segmenter: str = Field(
        'facebook/sam2.1-hiera-tiny',
        description='SAM 2 model or folder that outlines what is removed; none for colour edges',
    )
    encoder: str = Field('facebook/dinov2-small', description='DINOv2-small, or a folder with it')
    weights: str = Field(
        '', description='Folder from scene-graph train; the shipped weights when empty'
    )


class HmdConfig(Group):
    """The headset. The head's x is forward, y left and z up."""

    rate: float = Field(72.0, ge=1, le=240, description='Stereo pairs published a second')
    width: int = Field(
        0, ge=0, le=4096, description="Pixels across each eye's image; 0 is the camera's"
    )
    height: int = Field(
        0, ge=0, le=4096, description="Pixels down each eye's image; 0 is the camera's"
    )
    left_eye: Place = Field(
        '0.0,0.0315,0.0', description='The eye in the head frame: x,y,z or x,y,z,roll,pitch,yaw'
    )
    right_eye: Place = Field(
        '0.0,-0.0315,0.0', description='The eye in the head frame: x,y,z or x,y,z,roll,pitch,yaw'
    )
    left_lens: LensText = Field(
        '', description="The eye's fx,fy,cx,cy; the camera's view when empty"
    )
    right_lens: LensText = Field(
        '', description="The eye's fx,fy,cx,cy; the camera's view when empty"
    )
    display_delay: float = Field(
        0.02, ge=0, le=0.1, description='Seconds from the start of a warp to its display'
    )
    stale_after: float = Field(
        0.4,
        ge=0.02,
        le=5,
        description='Seconds without an LDI or a pose before the wearer is warned',
    )


class GoalConfig(Group):
    """Goal scenes."""

    network: bool = Field(
        False,
        description='Let Graph-to-3D propose sizes and places. It takes seconds to load, and helps '
        'only in rooms like those that it was trained on',
    )
    shapes: Annotated[Literal['generated', 'catalogue'], ANY_CASE] = Field(
        'catalogue', description='What a new object looks like: a catalogue model, or generated'
    )
    weights: str = Field(
        '', description='Folder from scene-graph train; the shipped weights when empty'
    )
    household: str = Field('', description="YAML file of the household's rules for tidying")
    embedder: str = Field(
        'sentence-transformers/sentence-t5-base',
        description='Text model or folder that compares labels; none for the class hierarchy alone',
    )


class PlacesConfig(Group):
    """Localization."""

    store: str = Field('', description='The file of places; when empty, places.db in node.data_dir')
    method: Annotated[
        Literal['default', 'jaccard', 'simpson', 'jaccard-labels', 'simpson-labels'], ANY_CASE
    ] = Field(
        'default',
        description='Ranking of places: default, jaccard or simpson; add -labels to ignore edges',
    )
    base_frame: str = Field('base_link', description='The frame whose pose is published')
    publish_tf: bool = Field(
        False, description="Publish the stored frame as the parent of the mapper's, on /tf"
    )
