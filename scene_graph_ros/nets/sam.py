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

SETTING = 'images.segmenter'
TILE = 224  # pixels; the encoder's attention windows divide this without padding
CELL = 16  # pixels of the encoder's input to each of its coarsest features
INSIDE, TOP_LEFT, BOTTOM_RIGHT = 1, 2, 3  # the kinds of prompt point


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


class Prompt(NamedTuple):
    """Points on a thing, and its top left and bottom right corners, as fractions of the image."""

    inside: Pixels
    bounds: Pixels | None = None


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

    def masks(self, features: ImageFeatures, prompts: Sequence[Prompt]) -> tuple[Scores, Scores]:
        """The (3N, H, W) logits of three masks for each prompt, and the IoU expected of each.

        The prompts are decoded as one batch, so they must have the same form.
        """
        inside, bounds = prompts[0]
        kinds = ([] if bounds is None else [TOP_LEFT, BOTTOM_RIGHT]) + [INSIDE] * len(inside)
        points = [np.vstack([part for part in one[::-1] if part is not None]) for one in prompts]
        batch = torch.tensor(np.array(points), dtype=torch.float32)
        logits, qualities = self._net.run(
            self._decode, features, batch, torch.tensor([kinds] * len(prompts))
        )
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
        prompts, decoder = model.prompt_encoder, model.mask_decoder
        size = CELL * points.new_tensor(coarse.shape[:1:-1])
        sparse, _ = prompts((points * size)[None], kinds[None], None, None)
        v, u = (torch.arange(n, device=points.device) + 0.5 for n in coarse.shape[2:])
        grid = torch.stack(torch.meshgrid(u, v, indexing='xy'), dim=-1)
        positions = model.shared_image_embedding(grid * CELL / prompts.input_image_size)
        logits, qualities, *_ = decoder(
            image_embeddings=coarse,
            image_positional_embeddings=positions.permute(2, 0, 1)[None],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=prompts.no_mask_embed.weight.view(1, -1, 1, 1),
            multimask_output=True,
            high_resolution_features=[fine, middle],
        )
        return logits[0].flatten(0, 1), qualities[0].flatten()
