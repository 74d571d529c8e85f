"""DINOv2's patch features, which depth prediction and SIMSG both start from."""

import math
from functools import cache

import torch
import transformers
from torch import Tensor

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.nets.pretrained import Pretrained

PATCH, PATCHES = 14, 21 * 16
BLOCKS, CHANNELS = (6, 9, 12), 384


class Features:
    def __init__(self, name: str, device: str) -> None:
        self._net = Pretrained(transformers.AutoModel, name, device, 'images.encoder')
        settings = self._net.model.config
        if (settings.model_type, settings.hidden_size) != ('dinov2', CHANNELS):
            raise InputError(f'our heads need DINOv2-small, and {name} is not; see images.encoder')

    def __call__(self, color: ColorImage) -> Tensor:
        """(1, 3 * CHANNELS, rows, columns) for an RGB image, on about `PATCHES` patches."""
        aspect = min(max(color.shape[1] / color.shape[0], 1 / 4), 4)
        rows, columns = round(math.sqrt(PATCHES / aspect)), round(math.sqrt(PATCHES * aspect))
        image = torch.from_numpy(resized(color, PATCH * columns, PATCH * rows)[None])
        return self._net.run(self._states, image).mT.reshape(1, -1, rows, columns)

    def _states(self, image: Tensor) -> Tensor:
        model = self._net.model
        states = model(
            pixel_values=self._net.pixels(image), output_hidden_states=True
        ).hidden_states
        return torch.cat([model.layernorm(states[block])[:, 1:] for block in BLOCKS], dim=2)


features = cache(Features)
