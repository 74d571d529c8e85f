"""The U-Nets and the patch discriminator that the image networks are made of (thesis 3.2.4)."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, leaky_relu, pixel_shuffle, pixel_unshuffle, softplus

LEAK = 0.1


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 3, stride, 1)
    nn.init.kaiming_normal_(layer.weight, LEAK)
    return layer


def silent(layer: nn.Conv2d) -> nn.Conv2d:
    """A layer that starts by adding nothing to a prior."""
    for values in layer.parameters():
        nn.init.zeros_(values)
    return layer


class Block(nn.Module):
    """Two convolutions beside a shortcut."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = conv(width, width), silent(conv(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(leaky_relu(self.first(leaky_relu(features, LEAK)), LEAK))


class UNet(nn.Module):
    """From images with even sides to images. `condition` is the size of a vector about each."""

    def __init__(self, inputs: int, outputs: int, width: int, condition: int = 0) -> None:
        super().__init__()
        widths = [width * share // 2 for share in (2, 3, 4, 6)]
        self.stem, self.head = conv(4 * inputs, width), silent(conv(width, 4 * outputs))
        self.down = nn.ModuleList(conv(a, b, 2) for a, b in pairwise(widths))
        self.middle = nn.Sequential(Block(widths[-1]), Block(widths[-1]))
        self.whole = nn.Linear(widths[-1] + condition, widths[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList([conv(width, width), *map(Block, widths[1:-1])])

    def forward(self, images: Tensor, *condition: Tensor) -> Tensor:
        images = pixel_unshuffle(images, 2).contiguous(memory_format=torch.channels_last)
        skips = [leaky_relu(self.stem(images), LEAK)]
        for down in self.down:
            skips.append(leaky_relu(down(skips[-1]), LEAK))
        features = skips.pop()
        whole = self.whole(torch.cat([features.mean(dim=(2, 3)), *condition], dim=1))
        features = self.middle(features + whole[..., None, None])
        for level, skip in reversed(list(enumerate(skips))):
            wide = interpolate(self.narrow[level](features), skip.shape[2:], mode='bilinear')
            features = leaky_relu(self.up[level](wide + skip), LEAK)
        return pixel_shuffle(self.head(features).float(), 2)


class DeepUNet(nn.Module):
    """A U-Net of four levels, whose coarsest attends to the whole image."""

    STRIDE = 16  # an image's sides are multiples of this

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.stem, self.head = conv(4 * inputs, widths[0]), silent(conv(widths[0], 4 * outputs))
        self.down = nn.ModuleList(conv(a, b, 2) for a, b in pairwise(widths))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.before, self.after = (nn.ModuleList(map(Block, widths[1:])) for _ in range(2))
        layer = partial(nn.TransformerEncoderLayer, dropout=0, batch_first=True, norm_first=True)
        self.attention = nn.Sequential(*(layer(widths[-1], 2, 2 * widths[-1]) for _ in range(2)))

    def forward(self, images: Tensor) -> Tensor:
        images = pixel_unshuffle(images, 2).contiguous(memory_format=torch.channels_last)
        skips = [self.stem(images)]
        for down, block in zip(self.down, self.before, strict=True):
            skips.append(block(down(leaky_relu(skips[-1], LEAK))))
        cells = skips.pop().permute(0, 2, 3, 1)
        features = self.attention(cells.flatten(1, 2)).view_as(cells).permute(0, 3, 1, 2)
        for level, skip in reversed(list(enumerate(skips))):
            narrow = self.narrow[level](self.after[level](features))
            features = interpolate(narrow, scale_factor=2.0) + skip
        return pixel_shuffle(self.head(leaky_relu(features, LEAK)), 2).float()


class Critic(nn.Sequential):
    """A logit for each patch of an image: that it is real."""

    def __init__(self, inputs: int, width: int) -> None:
        layers = [conv(a, b, 2) for a, b in pairwise((inputs, width, 2 * width, 3 * width))]
        super().__init__(*(part for layer in layers for part in (layer, nn.LeakyReLU(LEAK))))
        self.append(conv(3 * width, 1))

    def losses(self, real: Tensor, made: Tensor) -> tuple[Tensor, Tensor]:
        """The generator's, and this critic's own."""
        true, false = self(torch.cat([real, made.detach()])).float().chunk(2)
        return softplus(-self(made).float()).mean(), (softplus(-true) + softplus(false)).mean()
