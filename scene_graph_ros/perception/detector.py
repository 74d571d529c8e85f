"""A `transformers` detection model, as a function from an image to named boxes."""

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.geometry.arrays import ColorImage
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.perception.detection import Detection

DUPLICATE_IOU = 0.7
WIDEST = 2.0  # times the shorter side; a panorama is squeezed rather than costing more


class Detector:
    """A `Detect`. Each call uses `threads` cores."""

    def __init__(self, model: str, settings: Config, threads: int) -> None:
        from scene_graph_ros.nets.torch_detector import TorchDetector

        self._config = settings.detector
        self._net = TorchDetector(model, settings.compute.device, threads, self._config.quantize)

    def __call__(self, color: ColorImage) -> list[Detection]:
        sides = np.divide(color.shape[1::-1], min(color.shape[:2])).clip(max=WIDEST)
        width, height = self._net.size or np.rint(self._config.size * sides).astype(int).tolist()
        scores, labels, boxes = self._net(resized(color, width, height))
        spans = np.column_stack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        kept = cv2.dnn.NMSBoxesBatched(
            spans.tolist(), scores.tolist(), labels.tolist(), self._config.threshold, DUPLICATE_IOU
        )
        return [
            Detection(
                self._net.names[labels[i]], float(scores[i]), tuple(boxes[i].clip(0, 1).tolist())
            )
            for i in kept
        ]
