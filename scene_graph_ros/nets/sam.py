"""SAM 2 (Ravi et al., 2024) on an image of any shape, at less than the size it was trained on."""

from typing import NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor

from scene_graph_ros.geometry.arrays import Array, ColorImage
from scene_graph_ros.geometry.camera import resized
from scene_graph_ros.nets.pretrained import Pretrained

SETTING = 'images.segmenter'
TILE = 224  # pixels; the encoder's attention windows divide this without padding
INSIDE, TOP_LEFT, BOTTOM_RIGHT = 1, 2, 3  # the kinds of prompt point


class Embedding(NamedTuple):
    """An image's features at a quarter, an eighth and a sixteenth of the encoder's input size."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor


class Sam:
    """`embed` is slow and runs once for an image. `masks` is quick and runs for each prompt."""

    def __init__(self, name: str, device: str) -> None:
        self._net = Pretrained(transformers.Sam2Model, name, device, SETTING, torch.float32)

    def embed(self, color: ColorImage, tiles: int) -> Embedding:
        """The features of an RGB image, which is resized to about this many tiles."""
        height, width = color.shape[:2]
        rows = min(max(round((tiles * height / width) ** 0.5), 1), tiles)
        small = resized(color, TILE * max(round(tiles / rows), 1), TILE * rows)
        return self._net.run(self._embed, torch.from_numpy(small)[None])

    def masks(self, embedding: Embedding, inside: Array, box: Array | None) -> tuple[Array, Array]:
        """The logits of three candidate masks, and the IoU that the network expects of each.

        `inside` is points on the thing, and `box` its top left and bottom right corners. Each row
        is x and y, as fractions of the image.
        """
        points = inside if box is None else np.vstack([box, inside])
        kinds = ([] if box is None else [TOP_LEFT, BOTTOM_RIGHT]) + [INSIDE] * len(inside)
        prompt = torch.tensor(points, dtype=torch.float32), torch.tensor(kinds)
        logits, qualities = self._net.run(self._decode, embedding, *prompt)
        return np.asarray(logits), np.asarray(qualities)

    def _embed(self, images: Tensor) -> Embedding:
        model = self._net.model
        fine, middle, coarse = model.vision_encoder(self._net.pixels(images)).fpn_hidden_states
        return Embedding(
            model.mask_decoder.conv_s0(fine),
            model.mask_decoder.conv_s1(middle),
            coarse + model.no_memory_embedding.view(1, -1, 1, 1),
        )

    def _decode(self, embedding: Embedding, points: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
        """The model's own `forward` takes only squares of 1024 pixels, so this calls its parts."""
        model, (fine, middle, coarse) = self._net.model, embedding
        prompts, decoder = model.prompt_encoder, model.mask_decoder
        pixels = points[None, None] * prompts.input_image_size
        sparse, _ = prompts(pixels, kinds[None, None], None, None)
        v, u = ((torch.arange(n, device=points.device) + 0.5) / n for n in coarse.shape[2:])
        grid = torch.stack(torch.meshgrid(u, v, indexing='xy'), dim=-1)
        logits, qualities, *_ = decoder(
            image_embeddings=coarse,
            image_positional_embeddings=model.shared_image_embedding(grid).permute(2, 0, 1)[None],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=prompts.no_mask_embed.weight.view(1, -1, 1, 1),
            multimask_output=True,
            high_resolution_features=[fine, middle],
        )
        return logits[0, 0], qualities[0, 0]
