"""The networks of thesis chapter 3 that complete hidden layers. Each corrects a geometric fill.

They read and write RGB-D as four channels: colour from -1 to 1, and a level, which is the log of
a disparity over the usual one of its patch.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from scene_graph_ros.nets.unet import UNet

INPAINT, OBJECTS = 'inpaint', 'objects'
SPREAD = (3.0, 3.0, 3.0, 5.0)  # brings the channels' differences to about 1


def _centred(rgbd: Tensor, reference: Tensor, where: Tensor) -> Tensor:
    mean = (reference * where).sum((2, 3), True) / where.sum((2, 3), True).clamp(min=1)
    return (rgbd - mean) * rgbd.new_tensor(SPREAD)[:, None, None]


def _corrected(prior: Tensor, change: Tensor) -> Tensor:
    return prior + change / prior.new_tensor(SPREAD)[:, None, None]


class Pbo(nn.Module):
    """PBO's separate generators for colour and for depth (3.2.3), on patches of `side` pixels."""

    def __init__(self, width: int = 24, side: int = 96) -> None:
        super().__init__()
        self.settings, self.side = {'width': width, 'side': side}, side
        self.color, self.depth = UNet(6, 3, width), UNet(6, 1, width)

    def forward(self, patches: Tensor) -> Tensor:
        """RGB-D, from the filled RGB-D, the hole, and where depth was measured."""
        prior, hole, known = patches.split([4, 1, 1], dim=1)
        given = torch.cat([_centred(prior, prior, hole), hole, known], dim=1)
        return _corrected(prior, torch.cat([self.color(given), self.depth(given)], dim=1))


class Omld(nn.Module):
    """OMLD's object completion (3.3.2) and layout prediction (3.3.3)."""

    def __init__(self, classes: Sequence[str], width: int = 24, side: int = 64) -> None:
        super().__init__()
        self.settings = {'classes': classes, 'width': width, 'side': side}
        self.classes, self.side, self.room_size = classes, side, (2 * side, 3 * side // 2)
        self.embedding = nn.Linear(len(classes), 16, bias=False)
        self.objects, self.layout = UNet(11, 5, width, 16), UNet(9, 4, width)

    def complete(self, patches: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """An object's whole RGB-D, and the logit of its alpha.

        It is given the object continued everywhere, what was seen, and three masks: the object,
        other objects, and the object's convex hull.
        """
        prior, seen, masks = patches.split([4, 4, 3], dim=1)
        given = [_centred(rgbd, seen, masks[:, :1]).clamp(-4, 4) for rgbd in (prior, seen)]
        out = self.objects(torch.cat([*given, masks], dim=1), self.embedding(classes).float())
        return _corrected(prior, out[:, :4]), 2 * out[:, 4:] + 2 * masks[:, 2:] - 1.5

    def empty(self, patches: Tensor) -> Tensor:
        """The empty room's RGB-D, from its planes continued, what was seen, and the objects."""
        prior, seen, covered = patches.split([4, 4, 1], dim=1)
        given = [_centred(rgbd, prior, 1 - covered) for rgbd in (prior, seen)]
        return _corrected(prior, self.layout(torch.cat([*given, covered], dim=1)))
