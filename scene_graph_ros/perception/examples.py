"""Labels taught from a few pictures each, by comparing DINOv2 embeddings."""

from pathlib import Path

import cv2
import numpy as np
import torch
import transformers

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import ColorImage, Embeddings
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.graph.vocabulary import spelling
from scene_graph_ros.nets.pretrained import Pretrained
from scene_graph_ros.sensors.recordings.photos import SUFFIXES, read_color

SIDE = 224


class Examples:
    """A folder with one subfolder of pictures for each label."""

    def __init__(self, settings: Config) -> None:
        config = settings.detector
        folder = Path(config.examples).expanduser()
        files = [
            file
            for file in sorted(folder.glob('*/*'))
            if file.suffix.lower() in SUFFIXES and not file.name.startswith('.')
        ]
        if not files:
            raise InputError(
                f'no example pictures in {folder}; put them in as {folder}/LABEL/1.jpg'
            )
        self._net = Pretrained(
            transformers.AutoModel, config.embedder, settings.compute.device, 'detector.embedder'
        )
        self._threshold = config.similarity
        self._labels = [spelling(file.parent.name) for file in files]
        self._embeddings = np.array([self.embed(read_color(file)) for file in files])

    def embed(self, color: ColorImage) -> Embeddings:
        """A unit vector for an RGB picture of one object."""
        scale = SIDE / max(color.shape)  # whole patches of 14 pixels, in the picture's own shape
        width, height = (14 * max(4, round(side * scale / 14)) for side in color.shape[1::-1])
        token = self._net.run(self._token, torch.from_numpy(resized(color, width, height)[None]))
        return torch.nn.functional.normalize(token, dim=0).numpy()

    def _token(self, image: torch.Tensor) -> torch.Tensor:
        return self._net.model(pixel_values=self._net.pixels(image)).last_hidden_state[0, 0]

    def __call__(self, jpeg: bytes) -> dict[str, float]:
        """The label of the most similar example and the similarity, if that is high enough."""
        color = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))[..., ::-1]
        similarity = self._embeddings @ self.embed(color)
        best = int(similarity.argmax())
        likeness = min(float(similarity[best]), 1.0)
        return {self._labels[best]: likeness} if likeness >= self._threshold else {}
