"""The parameters of each of the mapper's stages."""

from dataclasses import dataclass, field

from scene_graph_ros.mapping.frontend.fragments import FragmentParams
from scene_graph_ros.mapping.frontend.looks import LookParams
from scene_graph_ros.mapping.naming.classifier import ClassifierParams
from scene_graph_ros.mapping.objects.segmentation import SegmentParams
from scene_graph_ros.perception.superpixels import SuperpixelParams


@dataclass(frozen=True)
class Stages:
    """Users set none of these; tests and ablations do."""

    superpixels: SuperpixelParams = field(default_factory=SuperpixelParams)
    fragments: FragmentParams = field(default_factory=FragmentParams)
    looks: LookParams = field(default_factory=LookParams)
    classifier: ClassifierParams = field(default_factory=ClassifierParams)
    segments: SegmentParams = field(default_factory=SegmentParams)
    commit_every: int = 16  # fused scans
