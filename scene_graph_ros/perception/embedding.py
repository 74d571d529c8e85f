"""Dense embeddings of an image, from one pass of SigLIP 2."""

import threading
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import cv2
import numpy as np

from scene_graph_ros.geometry.arrays import ColorImage, Embeddings, Scores

if TYPE_CHECKING:
    from torch import Tensor

_Values = TypeVar('_Values', Scores, 'Tensor')
MODEL = 'google/siglip2-base-patch16-224'
PATCHES = 192  # for one image. On NYU, 300 and 588 name regions no better.
INSTANCE_SIZE = 32
WALL_SCALE, WALL_FROM = 10.0, 0.33  # see `wall_odds`


class ImageEmbeddings(NamedTuple):
    """Unit vectors on two even grids over an image, each (rows, columns, size).

    `semantic` says what each patch shows, and can be compared with text. `instance` is finer, and
    says only which cells show the same object. It is None for a model with no instance head.
    """

    semantic: Embeddings
    instance: Embeddings | None


class Embed(Protocol):
    def __call__(self, color: ColorImage) -> ImageEmbeddings:
        """`color` is upright."""


class ImageEmbedder:
    """An `Embed`. It may be called from several threads, and each call uses `threads` cores.

    `weights` is a user's folder for the instance head, or None for no head.
    """

    def __init__(
        self,
        model: str,
        device: str,
        reduced: bool = True,
        threads: int = 0,
        weights: str | None = '',
    ) -> None:
        from scene_graph_ros.nets.dense import DenseEncoder
        from scene_graph_ros.nets.device import choose_device
        from scene_graph_ros.nets.running import Runner

        chosen, encoder = choose_device(device), DenseEncoder(model, weights)
        if reduced:
            encoder.reduce_precision(chosen, PATCHES)
        self.run, self._threads = Runner(encoder, model, chosen), threads

    def __call__(self, color: ColorImage) -> ImageEmbeddings:
        import torch

        if self._threads and threading.current_thread() is not threading.main_thread():
            torch.set_num_threads(self._threads)  # the main thread's setting is the caller's
        semantic, instance = self.run(self.run.net, torch.from_numpy(self.fitted(color)))
        return ImageEmbeddings(semantic.numpy(), None if instance is None else instance.numpy())

    def fitted(self, color: ColorImage) -> ColorImage:
        """The image, resized to a whole number of patches."""
        rows, columns = patch_grid(*color.shape[:2])
        size = columns * self.run.net.patch, rows * self.run.net.patch
        shrinks = color.shape[1] > size[0]
        return cv2.resize(color, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def wall_odds(first: _Values) -> _Values:
    """The log-odds of a bare wall, from the first component of unit instance embeddings.

    Text-aligned embeddings are poor at this, since a bare wall looks like whatever is near it.
    """
    return WALL_SCALE * (first - WALL_FROM)


def patch_grid(height: int, width: int) -> tuple[int, int]:
    """The rows and columns of about `PATCHES` square patches."""
    rows = round((PATCHES * np.clip(height / width, 1 / 4, 4)) ** 0.5)
    return rows, round(PATCHES / rows)


image_embedder = cache(ImageEmbedder)


def embed_picture(color: ColorImage, model: str = MODEL, device: str = 'auto') -> Embeddings:
    """A unit vector for an RGB picture of one thing, comparable with a node's embedding."""
    patches = image_embedder(model, device, weights=None)(color).semantic
    down, across = (np.hanning(side + 2)[1:-1] for side in patches.shape[:2])
    vector = np.einsum('i,j,ijk->k', down, across, patches).astype(np.float32)
    return np.asarray(vector / np.linalg.norm(vector))
