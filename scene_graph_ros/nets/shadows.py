"""A network that finds what one thing does to the light round it: its shadow, glow and reflection.

Images are (N, C, H, W), with sides that are multiples of `DeepUNet.STRIDE`.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate

from scene_graph_ros.nets.unet import DeepUNet

MODEL = 'shadows'
DARK = 12  # added to each value from 0 to 255, since a ratio of dark values means little
# These bring the usual differences of light, of log disparity and of its slope to about 1.
CONTRAST, RELIEF, SLOPE = 2.5, 8.0, 200.0


class ShadowNet(nn.Module):
    """`side` is that of the square windows that it learned from."""

    def __init__(self, side: int = 96) -> None:
        super().__init__()
        self.settings, self.side = {'side': side}, side
        self.unet = DeepUNet(8, 3, (24, 32, 48, 64))

    def forward(self, light: Tensor, disparity: Tensor, outline: Tensor) -> Tensor:
        """The RGB log gain that gives a window the light that it would have without a thing.

        `light` is as `light_of` gives it, and `disparity` is 0 where unknown. The thing is roughly
        within `outline`, where the gain means nothing.
        """
        measured = (disparity > 0).float()
        level = _pulled(disparity.clamp(min=1e-3).log(), measured)
        given = [
            CONTRAST * (light - _mean(light, 1 - outline)),
            (RELIEF * (level - _mean(level, outline))).asinh(),
            *((SLOPE * slope).asinh() / 2 for slope in torch.gradient(level, dim=(2, 3))),
            measured,
            2 * outline - 1,
        ]
        gain: Tensor = self.unet(torch.cat(given, dim=1))
        return gain / CONTRAST


def light_of(color: Tensor) -> Tensor:
    """The log of each value, so that a shadow is the same step on any surface."""
    return (color + DARK).log()


def _pulled(values: Tensor, known: Tensor) -> Tensor:
    """Values everywhere, spread from the known pixels by push-pull."""
    if values.shape[2:].numel() == 1:
        return values
    sums = avg_pool2d(torch.cat([values * known, known], dim=1), 2, ceil_mode=True)
    share = sums[:, -1:]
    coarse = _pulled(sums[:, :-1] / share.clamp(min=1e-6), (3 * share).clamp(max=1))
    return interpolate(coarse, values.shape[2:], mode='bilinear').lerp(values, known)


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return (values * where).sum((2, 3), True) / where.sum((2, 3), True).clamp(min=1)
