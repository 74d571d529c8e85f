"""Instance embeddings: vectors that are alike on one object, and differ between its neighbours.

A vision transformer's middle layers know which patches belong together, though its output says
only what they show. This small head reads that out, so it adds little to the cost of a pass.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

MODEL = 'instances'
CELLS = 4  # along each side of a patch


class InstanceHead(nn.Module):
    """It fits only the image tower that it was trained on, whose fingerprint is `tower`."""

    def __init__(self, channels: int, hidden: int, size: int, tower: str = '') -> None:
        super().__init__()
        self.settings = {'channels': channels, 'hidden': hidden, 'size': size, 'tower': tower}
        self.tower, fine = tower, 24
        self.mean: Tensor
        self.register_buffer('mean', torch.zeros(channels))  # of the training set's tokens
        self.read = nn.Linear(channels, hidden)
        self.mix = nn.Sequential(
            nn.GELU(),
            nn.Conv2d(hidden, hidden, 3, padding=1, groups=hidden),
            nn.Conv2d(hidden, hidden, 1),
            nn.GELU(),
        )
        self.coarse = nn.Conv2d(hidden, size, 1)
        self.layout = nn.Sequential(nn.Conv2d(hidden, 8 * CELLS**2, 1), nn.PixelShuffle(CELLS))
        self.colors = nn.Sequential(nn.Conv2d(3, 16, 8, 4, 2), nn.GELU())
        self.guide = nn.Conv2d(size + 8 + 16, fine, 1)
        self.choose = nn.Sequential(
            nn.GELU(),
            nn.Conv2d(fine, fine, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(fine, fine, 3, padding=2, dilation=2),
            nn.GELU(),
            nn.Conv2d(fine, 9, 1),
        )

    def forward(self, tokens: Tensor, pixels: Tensor) -> Tensor:
        """(N, rows, columns, C) tokens and (N, 3, H, W) pixels from -1 to 1, to unit vectors.

        The result is (N, size, CELLS * rows, CELLS * columns). Each cell takes a weighted mean of
        the vectors of nine places round it, so that outlines follow the image's edges.
        """
        hidden = self.read(tokens - self.mean).permute(0, 3, 1, 2)
        hidden = hidden + self.mix(hidden)
        smooth = functional.interpolate(self.coarse(hidden), scale_factor=CELLS, mode='bilinear')
        pixels = functional.interpolate(pixels, [16 * side for side in hidden.shape[2:]])
        guides = torch.cat([smooth, self.layout(hidden), self.colors(pixels)], 1)
        weights = self.choose(self.guide(guides)).softmax(1)
        height, width = smooth.shape[2:]
        padded, steps = functional.pad(smooth, (3,) * 4, 'replicate'), (0, 3, 6)
        around = (padded[..., y : y + height, x : x + width] for y in steps for x in steps)
        mixed = torch.zeros_like(smooth)
        for weight, values in zip(weights.split(1, dim=1), around, strict=True):
            mixed = mixed.addcmul(weight, values)
        return functional.normalize(mixed, dim=1)
