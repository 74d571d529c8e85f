"""One depth message, with its colour and its labels, to one unposed frame."""

import cv2
import numpy as np

from scene_graph_ros.config import InputConfig
from scene_graph_ros.errors import InputError, SetupError
from scene_graph_ros.files import read_yaml, reading
from scene_graph_ros.geometry.arrays import ColorImage, DepthImage, Pose
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.sensors.frame import Frame, Masks, NamedBox
from scene_graph_ros.sensors.messages.calibration import GIVE_INTRINSICS, Lens, register
from scene_graph_ros.sensors.messages.common import Message, frame_of
from scene_graph_ros.sensors.messages.detections import decode_detections
from scene_graph_ros.sensors.messages.images import (
    check_scale,
    decode_color,
    decode_depth,
    decode_labels,
    encoding_of,
)
from scene_graph_ros.sensors.topics import Selection, info_topic_of, kinship

WIDEST_COLOR = 1280  # more pixels cost time, and neither the detector nor the map uses them


class EmptyScan(InputError):
    """A depth image or a cloud with no readings."""


class FrameBuilder:
    """Builds frames from image messages, with the latest CameraInfo of each topic."""

    def __init__(self, selection: Selection, config: InputConfig) -> None:
        self.selection, self._config = selection, config
        self.infos: dict[str, Message] = {}
        self.depth_scale = 0.0  # units to a metre; 0 until a depth image has been read
        self._size = 1, 1  # of the last image that a detector would have been given
        self._names = read_names(config.mask_names) if config.mask_names else {}
        if selection.masks and not self._names:
            raise SetupError(
                'label images need class names; set input.mask_names to a YAML file of them'
            )

    def calibrated(self, depth: Message, color: Message | None) -> bool:
        """Whether the CameraInfo for these images has arrived."""
        if not self.selection.depth:
            return bool(self._config.intrinsics or self._color_info(depth))
        own = color is None or frame_of(color) == frame_of(depth) or self._color_info(color)
        return bool(self._config.intrinsics or (self._depth_info(depth) and own))

    def build(
        self, depth: Message, color: Message | None, color_T_depth: Pose
    ) -> tuple[Frame, Lens]:
        """The frame, in the colour camera's view if there is colour, and the lens of that view."""
        metres = self._metres(depth)
        lens = self._lens(self._depth_info(depth), self.selection.depth, metres.shape)
        metres = lens.rectify(metres, blend=False)
        self._size = metres.shape[1], metres.shape[0]
        if color is None:
            return Frame(depth=metres, camera=lens.camera), lens
        rgb, info = decode_color(color), self._color_info(color)
        self._size, rgb = (rgb.shape[1], rgb.shape[0]), _narrowed(rgb)
        if self._config.intrinsics or (not info and frame_of(color) == frame_of(depth)):
            view = Lens(lens.camera.resized(*rgb.shape[1::-1]), lens.distortion, lens.fisheye)
        else:
            view = self._lens(info, self.selection.color, rgb.shape)
        if view.camera != lens.camera or not np.allclose(color_T_depth, np.eye(4), atol=1e-5):
            metres = register(metres, lens.camera, view.camera, color_T_depth)
        return Frame(color=view.rectify(rgb, blend=True), depth=metres, camera=view.camera), view

    def build_plain(self, color: Message) -> tuple[Frame, Lens]:
        """The frame of a camera that has no depth."""
        rgb = decode_color(color)
        lens = self._lens(self._color_info(color), self.selection.color, rgb.shape)
        rgb = _narrowed(lens.rectify(rgb, blend=True))
        return Frame(color=rgb, camera=lens.camera.resized(*rgb.shape[1::-1])), lens

    def masks(self, message: Message, lens: Lens) -> Masks:
        """A label image, which is taken to have the frame's field of view."""
        size = lens.camera.width, lens.camera.height
        ids = cv2.resize(
            decode_labels(message).astype(np.int32), size, interpolation=cv2.INTER_NEAREST_EXACT
        )
        ids = (
            lens.rectify(ids.astype(np.float32), blend=False).astype(np.int32)
            if lens.distortion
            else ids
        )
        return Masks(ids=ids, names=self._names, instances=self._config.mask_kind == 'instance')

    def detections(self, message: Message) -> list[NamedBox]:
        """The boxes of a detector that saw the image of the frame that was built last."""
        return decode_detections(message, self._size, self._names)

    def _metres(self, message: Message) -> DepthImage:
        try:
            depth = decode_depth(message, self._config.depth_scale)
        except SetupError as error:
            base = self.selection.depth.removesuffix('/compressed')
            instead = f' ({base}/compressedDepth)' if base != self.selection.depth else ''
            raise SetupError(f'{self.selection.depth}: {error}{instead}') from error
        if not depth.any():
            raise EmptyScan(f'the depth images on {self.selection.depth} have no valid pixel')
        if not self.depth_scale:
            floats = encoding_of(message).lower()[:3] in ('32f', '64f')
            scale = self._config.depth_scale or (1 if floats else 1000)
            if not self._config.depth_scale:
                check_scale(depth, scale)
            self.depth_scale = scale
        return depth

    def _depth_info(self, image: Message) -> str:
        return self._info_topic(self._config.camera_info, self.selection.depth, frame_of(image))

    def _color_info(self, image: Message) -> str:
        return self._info_topic(self._config.color_info, self.selection.color, frame_of(image))

    def _info_topic(self, named: str, image_topic: str, frame: str) -> str:
        """An image's CameraInfo topic.

        That is the one in the settings, or else the one beside the image, or else the most similar
        name among those in the image's frame.
        """
        own = (named or info_topic_of(image_topic)).lstrip('/')
        exact = [topic for topic in self.selection.infos if topic.lstrip('/') == own]
        others = [
            topic for topic, info in self.infos.items() if frame_of(info) == frame and not named
        ]
        arrived = [topic for topic in exact if topic in self.infos] or others
        return max(arrived, key=lambda topic: kinship(topic, image_topic), default='')

    def _lens(self, topic: str, image_topic: str, shape: tuple[int, ...]) -> Lens:
        if self._config.intrinsics:
            return Lens.given(self._config.intrinsics, shape)
        if not topic:
            raise SetupError(
                f'no CameraInfo for {image_topic} on {info_topic_of(image_topic)}; '
                + GIVE_INTRINSICS
            )
        return Lens.of(
            self.infos[topic], topic, shape, rectified='rect' in image_topic.rpartition('image')[2]
        )


def _narrowed(rgb: ColorImage) -> ColorImage:
    if rgb.shape[1] <= WIDEST_COLOR:
        return rgb
    return resized(rgb, WIDEST_COLOR, max(1, round(WIDEST_COLOR * rgb.shape[0] / rgb.shape[1])))


def read_names(path: str) -> dict[int, str]:
    """Class names by id, from a YAML list or mapping, alone or under `names` as YOLO has them."""
    with reading(path):
        data = read_yaml(path)
        names = data.get('names', data) if isinstance(data, dict) else data
        pairs = dict(enumerate(names)) if isinstance(names, list) else names
        if not isinstance(pairs, dict) or not all(str(key).strip().isdigit() for key in pairs):
            raise InputError('class names are a list, or a mapping such as "1: chair"')
        ignored = ('background', 'unlabeled', 'unlabelled', 'void', 'none', '')
        return {
            int(k): ' '.join(str(v).split())
            for k, v in pairs.items()
            if plain(str(v)) not in ignored
        }
