"""Text-aligned embeddings of an image's patches, from SigLIP 2."""

import threading
from functools import cache
from typing import Protocol

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import Array, ColorImage

MODEL = 'google/siglip2-base-patch16-224'
PATCHES = 192  # for one image. On NYU, 300 and 588 name regions no better.
FLOAT_LAYERS = 1  # in 8 bits, the first layer alone would add as much error as all the others


class Embed(Protocol):
    def __call__(self, color: ColorImage) -> Array:
        """(rows, columns, D) unit vectors, on an even grid over an upright RGB image."""


class ImageEmbedder:
    """An `Embed`. It may be called from several threads, and each call uses `threads` cores."""

    def __init__(self, model: str, device: str, reduced: bool = True, threads: int = 0) -> None:
        import torch

        from scene_graph_ros.nets.device import choose_device, fastest_precision
        from scene_graph_ros.nets.eight_bit import has_eight_bits
        from scene_graph_ros.nets.running import Runner
        from scene_graph_ros.nets.siglip import ImageTower, tower_weights

        chosen = choose_device(device)
        with tower_weights(model, 'vision') as (weights, heads):
            tower = ImageTower(weights, heads)
            self._patch = tower.patch
        precision = fastest_precision(chosen) if reduced else torch.float32
        tower.to(precision)
        if reduced and precision == torch.float32 and chosen.type == 'cpu' and has_eight_bits():
            tower.use_eight_bits(PATCHES, FLOAT_LAYERS)
        self._run, self._threads = Runner(tower, model, chosen), threads

    def __call__(self, color: ColorImage) -> Array:
        import torch

        if self._threads and threading.current_thread() is not threading.main_thread():
            torch.set_num_threads(self._threads)  # the main thread's setting is the caller's
        rows, columns = patch_grid(*color.shape[:2])
        size = columns * self._patch, rows * self._patch
        shrinks = color.shape[1] > size[0]
        image = cv2.resize(
            color, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        )
        return self._run(self._run.net, torch.from_numpy(image)).numpy()


def patch_grid(height: int, width: int) -> tuple[int, int]:
    """The rows and columns of about `PATCHES` square patches."""
    rows = round((PATCHES * np.clip(height / width, 1 / 4, 4)) ** 0.5)
    return rows, round(PATCHES / rows)


image_embedder = cache(ImageEmbedder)


def embed_picture(color: ColorImage, model: str = MODEL, device: str = 'auto') -> Array:
    """A unit vector for an RGB picture of one thing, comparable with a node's embedding."""
    patches = image_embedder(model, device)(color)
    down, across = (np.hanning(side + 2)[1:-1] for side in patches.shape[:2])
    vector = np.einsum('i,j,ijk->k', down, across, patches).astype(np.float32)
    return np.asarray(vector / np.linalg.norm(vector))
