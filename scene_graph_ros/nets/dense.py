"""One pass over an image: SigLIP 2's image tower, and the instance head on top of it."""

import torch
from torch import Tensor, nn

from scene_graph_ros.errors import log
from scene_graph_ros.nets import instances, stored
from scene_graph_ros.nets.device import fastest_precision
from scene_graph_ros.nets.eight_bit import has_eight_bits
from scene_graph_ros.nets.instances import InstanceHead
from scene_graph_ros.nets.siglip import ImageTower, tower_weights

FLOAT_LAYERS = 1  # in 8 bits, the first layer alone would add as much error as all the others


class DenseEncoder(nn.Module):
    """`weights` is a user's folder of trained weights, empty for the shipped head, or None."""

    def __init__(self, model: str, weights: str | None) -> None:
        super().__init__()
        with tower_weights(model, 'vision') as (arrays, heads):
            self.tower = ImageTower(arrays, heads)
            self.patch, self.fingerprint = self.tower.patch, self.tower.fingerprint
        self.head = None if weights is None else self._head(model, weights)

    def _head(self, model: str, weights: str) -> InstanceHead | None:
        path = stored.path_of(instances.MODEL, weights)
        head = stored.read_net(path, instances.MODEL, InstanceHead)
        if head.tower == self.fingerprint:
            return head
        log.warning(
            f'the instance head was not trained for {model}, so objects are separated less '
            f'well; run scene-graph train {instances.MODEL} --set detector.model={model}'
        )
        return None

    def reduce_precision(self, device: torch.device, patches: int) -> None:
        """Use the tower's fastest number format on this device, for about so many patches."""
        self.tower.to(precision := fastest_precision(device))
        if precision == torch.float32 and device.type == 'cpu' and has_eight_bits():
            self.tower.use_eight_bits(patches, FLOAT_LAYERS)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor | None]:
        """For (H, W, 3) uint8 RGB in whole patches: its semantic and its instance embeddings."""
        semantic, tokens = self.tower(pixels := as_pixels(image[None]))
        if self.head is None:
            return semantic, None
        return semantic, self.head(tokens[None], pixels)[0].permute(1, 2, 0)

    def tokens(self, image: Tensor) -> Tensor:
        """What the head reads, for training it."""
        return self.tower(as_pixels(image[None]))[1]


def as_pixels(images: Tensor) -> Tensor:
    """(N, H, W, 3) uint8 as (N, 3, H, W) from -1 to 1."""
    return images.permute(0, 3, 1, 2) / 127.5 - 1
