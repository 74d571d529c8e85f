"""Any `transformers` depth model."""

from typing import Any

import cv2
import numpy as np
import transformers
from torch import Tensor

from scene_graph_ros.geometry.arrays import ColorImage, Raster
from scene_graph_ros.nets.pretrained import Pretrained

METRIC = ('zoedepth', 'glpn')  # Depth Anything says in its configuration which it is


class DepthModel:
    def __init__(self, name: str, device: str) -> None:
        auto = transformers.AutoModelForDepthEstimation
        self._net = Pretrained(auto, name, device, 'images.depth_model to nothing, or')
        settings = self._net.model.config
        kind = getattr(settings, 'depth_estimation_type', '')
        self._metric = kind == 'metric' or settings.model_type in METRIC

    def __call__(self, color: ColorImage, ours: Raster) -> Raster:
        """The log of metres. A relative model's disparity is scaled to fit `ours`, also a log."""
        options: dict[str, Any] = (
            {'do_pad': False} if hasattr(self._net.processor, 'do_pad') else {}
        )
        pixels = self._net.processor(color, return_tensors='pt', **options)['pixel_values']
        values = self._net.run(self._predicted, pixels)[0].numpy()
        if not self._metric:
            own, wanted = cv2.resize(values, ours.shape[::-1]), np.exp(-ours)
            scaled = (values - own.mean()) * (wanted.std() / max(own.std(), 1e-9)) + wanted.mean()
            values = 1 / np.maximum(scaled, wanted.min() / 2)
        return np.log(values.clip(1e-3)).astype(np.float32)

    def _predicted(self, pixels: Tensor) -> Tensor:
        return self._net.model(pixel_values=pixels.to(self._net.model.dtype)).predicted_depth
