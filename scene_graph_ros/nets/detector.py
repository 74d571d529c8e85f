"""Any `transformers` object detector, as a function from an image to named boxes."""

import torch
import transformers
from torchvision.ops import batched_nms

from scene_graph_ros.config import DetectorConfig
from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.nets.detection import Detection
from scene_graph_ros.nets.pretrained import Pretrained

DUPLICATE_IOU = 0.7
WIDEST = 2.0  # times the shorter side; a panorama is squeezed rather than costing more


class Detector:
    """Runs in half precision where that is faster, with batch norms folded away."""

    def __init__(self, config: DetectorConfig) -> None:
        auto = transformers.AutoModelForObjectDetection
        self._net = Pretrained(auto, config.model, config.device, 'detector.model (or to none)')
        self._config = config
        self.device = str(self._net.device)

    @torch.inference_mode()
    def __call__(self, color: Array) -> list[Detection]:
        net = self._net
        outputs = net.model(pixel_values=net.pixels([color], *self._input_size(color)))
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        found = net.processor.post_process_object_detection(outputs, self._config.threshold)[0]
        boxes, scores, labels = (found[key].cpu() for key in ('boxes', 'scores', 'labels'))
        names = net.model.config.id2label
        return [
            Detection(names[int(labels[i])], float(scores[i]), tuple(boxes[i].clamp(0, 1).tolist()))
            for i in batched_nms(boxes, scores, labels, DUPLICATE_IOU)
        ]

    def _input_size(self, color: Array) -> tuple[int, int]:
        fixed = self._net.processor.size
        if fixed.get('height') and fixed.get('width'):
            return fixed['width'], fixed['height']
        height, width = color.shape[:2]
        shorter = min(height, width)
        size = [round(self._config.size * min(side / shorter, WIDEST)) for side in (width, height)]
        return size[0], size[1]
