"""Any `transformers` detection model, run by torch."""

import threading

import torch
import transformers

from scene_graph_ros.geometry.arrays import Array, ColorImage
from scene_graph_ros.nets.pretrained import Pretrained


class TorchDetector:
    """Scores, labels and boxes from an RGB image. `size` is the model's own, if it has one."""

    def __init__(self, name: str, device: str, threads: int, reduced: bool) -> None:
        auto, dtype = transformers.AutoModelForObjectDetection, None if reduced else torch.float32
        self.net = net = Pretrained(auto, name, device, 'detector.model to none, or', dtype)
        self._threads = threads
        labels, fixed = net.model.config.id2label, net.processor.size
        self.names = [labels.get(i, '') for i in range(max(labels) + 1)]
        self.size = (fixed['width'], fixed['height']) if fixed.get('height') else None

    def outputs(self, images: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = self.net.model(pixel_values=self.net.pixels(images))
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        found = self.net.processor.post_process_object_detection(outputs, 0.0)[0]
        return found['scores'], found['labels'], found['boxes']

    def __call__(self, color: ColorImage) -> list[Array]:
        if threading.current_thread() is not threading.main_thread():  # that one is the caller's
            torch.set_num_threads(self._threads)
        return [part.numpy() for part in self.net.run(self.outputs, torch.from_numpy(color[None]))]
