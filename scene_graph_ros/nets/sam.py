"""SAM 2 (Ravi et al., 2024) on an image of any shape, at less than the size it was trained on."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor

from scene_graph_ros.geometry.arrays import ColorImage, Pixels, Scores
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.geometry.masks import Window
from scene_graph_ros.nets.pretrained import Pretrained
from scene_graph_ros.nets.sam_decoder import decode

SETTING = 'images.segmenter'
TILE = 224  # pixels; the encoder's attention windows divide this without padding
CELL = 16  # pixels of the encoder's input to each of its coarsest features
PADDING, INSIDE, TOP_LEFT, BOTTOM_RIGHT = -1, 1, 2, 3  # the kinds of prompt point


class ImageFeatures(NamedTuple):
    """An image's features at a quarter, an eighth and a sixteenth of the encoder's input size."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor

    def within(self, window: Window, shape: tuple[int, ...]) -> tuple['ImageFeatures', Window]:
        """The cells that cover a window of an image of this shape, and the window that they fill.

        Decoding costs in proportion to the cells, so a window leaves time for more prompts.
        """
        cells, pixels = [], []
        for part, side, count in zip(window, shape, self.coarse.shape[2:], strict=True):
            start, stop = part.start * count // side, math.ceil(min(part.stop, side) * count / side)
            cells.append((start, stop))
            pixels.append(slice(round(start * side / count), round(stop * side / count)))
        (top, bottom), (left, right) = cells
        parts = (
            level[..., n * top : n * bottom, n * left : n * right]
            for level, n in zip(self, (4, 2, 1), strict=True)
        )
        return ImageFeatures(*parts), (pixels[0], pixels[1])


class Sam:
    """`embed` is slow and runs once for an image. `masks` is quick and runs for each prompt."""

    def __init__(self, name: str, device: str) -> None:
        self._net = Pretrained(transformers.Sam2Model, name, device, SETTING, torch.float32)

    def embed(self, color: ColorImage, tiles: int) -> ImageFeatures:
        """The features of an RGB image, which is resized to about this many tiles."""
        height, width = color.shape[:2]
        rows = min(max(round((tiles * height / width) ** 0.5), 1), tiles)
        small = resized(color, TILE * max(round(tiles / rows), 1), TILE * rows)
        return self._net.run(self._embed, torch.from_numpy(small)[None])

    def masks(
        self, features: ImageFeatures, prompts: Sequence[tuple[Pixels, Pixels | None]]
    ) -> tuple[Scores, Scores]:
        """The (4N, H, W) logits of four masks for each prompt, and the IoU expected of each.

        A prompt is points on a thing, and perhaps its top left and bottom right corners, all as
        fractions of the image.

        The first of the four is meant for a prompt that leaves no doubt. The others are a thing
        and its parts. Prompts are padded to one length, so short ones are quicker on their own.
        """
        longest = max(len(inside) + 2 * (bounds is not None) for inside, bounds in prompts)
        points = torch.zeros(len(prompts), longest, 2)
        kinds = torch.full(points.shape[:2], PADDING)
        for number, (inside, bounds) in enumerate(prompts):
            given = inside if bounds is None else np.vstack([bounds, inside])
            points[number, : len(given)], kinds[number, : len(given)] = torch.tensor(given), INSIDE
            if bounds is not None:
                kinds[number, :2] = torch.tensor([TOP_LEFT, BOTTOM_RIGHT])
        logits, qualities = self._net.run(self._decode, features, points, kinds)
        return np.asarray(logits), np.asarray(qualities)

    def _embed(self, images: Tensor) -> ImageFeatures:
        model = self._net.model
        fine, middle, coarse = model.vision_encoder(self._net.pixels(images)).fpn_hidden_states
        return ImageFeatures(
            model.mask_decoder.conv_s0(fine),
            model.mask_decoder.conv_s1(middle),
            coarse + model.no_memory_embedding.view(1, -1, 1, 1),
        )

    def _decode(
        self, features: ImageFeatures, points: Tensor, kinds: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The model's own `forward` takes only squares of 1024 pixels, so this calls its parts.

        The features are placed in a corner of that square. Stretching them over it would space
        their positions as they never were in training, and spoil the masks of a small window.
        """
        model, (fine, middle, coarse) = self._net.model, features
        prompts = model.prompt_encoder
        size = CELL * points.new_tensor(coarse.shape[:1:-1])
        sparse, _ = prompts((points * size)[None], kinds[None], None, None)
        v, u = (torch.arange(n, device=points.device) + 0.5 for n in coarse.shape[2:])
        grid = torch.stack(torch.meshgrid(u, v, indexing='xy'), dim=-1)
        positions = model.shared_image_embedding(grid * CELL / prompts.input_image_size)
        levels = fine, middle, coarse + prompts.no_mask_embed.weight.view(1, -1, 1, 1)
        logits, qualities = decode(model.mask_decoder, sparse[0], levels, positions.flatten(0, 1))
        return logits.flatten(0, 1), qualities.flatten()
