"""PBO's joint head for depth and foreground (thesis 3.2.2), on DINOv2's features."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, leaky_relu

from scene_graph_ros.nets.features import BLOCKS, CHANNELS
from scene_graph_ros.nets.unet import LEAK, Block, conv, silent

MODEL = 'depth'
ENLARGED = 6  # pixels of its output to a patch
TYPICAL = 0.9  # the log of the usual depth in metres


class DepthHead(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.settings = {'width': width}
        self.read = nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(len(BLOCKS) * CHANNELS, width, 1))
        self.place, self.whole = nn.Conv2d(3, width, 1), nn.Linear(width, width)
        self.coarse, self.narrow = Block(width), nn.Conv2d(width, width // 3, 1)
        self.context = nn.Sequential(conv(width, width, 2), Block(width))
        self.middle, self.thin = Block(width // 3), nn.Conv2d(width // 3, width // 6, 1)
        self.edges = conv(3, width // 6)
        self.fine, self.out = conv(width // 6, width // 6), silent(conv(width // 6, 2))

    def forward(self, features: Tensor, color: Tensor, focals: Tensor) -> tuple[Tensor, Tensor]:
        """The log of depth and the logit of foreground, at the size of `color` (-1 to 1).

        `focals` is (N, 2): fx over the width, and fy over the height.
        """
        size, (across, down) = features.shape[2:], focals.T[..., None, None]
        v, u = torch.meshgrid(
            *(torch.linspace(-0.5, 0.5, side, device=color.device) for side in size), indexing='ij'
        )
        zoom = (across * down).log() / 2
        rays = torch.stack([u / across, v / down, zoom.expand(-1, *size)], dim=1)
        x = self.read(features / 2) + self.place(3 * rays)
        x = x + self.whole(leaky_relu(x, LEAK).mean(dim=(2, 3)))[..., None, None]
        x = self.coarse(x + interpolate(self.context(x), size, mode='bilinear') / 2)
        x = self.middle(interpolate(self.narrow(x), scale_factor=3, mode='bilinear'))
        x = interpolate(self.thin(x), color.shape[2:], mode='bilinear') + self.edges(color)
        depth, foreground = self.out(x + leaky_relu(self.fine(leaky_relu(x, LEAK)), LEAK)).unbind(1)
        return TYPICAL + depth.float() / 4 + zoom / 2, foreground.float()
