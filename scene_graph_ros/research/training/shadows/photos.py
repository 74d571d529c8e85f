"""What a real camera and a real segmenter make of a traced view. Each image has its own faults."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, conv2d, grid_sample, interpolate, pad

from scene_graph_ros.nets.shadows import DARK, light_of
from scene_graph_ros.research.training.shadows.pairs import Pair

REACH = 4  # pixels; the radius of the widest blur
GRAIN = 3.5  # levels; the spread of the strongest noise


class Photos(NamedTuple):
    """Noiseless light with the thing and without it, and true geometry."""

    seen: Tensor
    lit: Tensor
    alpha: Tensor
    spread: Tensor  # the alpha as the lens has blurred it
    disparity: Tensor  # with the thing


def _uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """A number for each image of a batch."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).uniform_(low, high)


def _chance(like: Tensor, share: float) -> Tensor:
    """1 for this share of the images, and 0 for the others."""
    return (_uniform(like, 0, 1) < share).float()


def _smooth_noise(like: Tensor, cells: int, channels: int = 1) -> Tensor:
    """With a spread of about 0.7, and so many bumps across the image."""
    coarse = torch.randn(len(like), channels, cells, cells, device=like.device)
    return interpolate(coarse, like.shape[2:], mode='bilinear', align_corners=True)


def _blurred(images: Tensor, radius: int) -> Tensor:
    """The mean of a square round each pixel."""
    side = 2 * radius + 1
    rows = avg_pool2d(images, (side, 1), 1, (radius, 0), count_include_pad=False)
    return avg_pool2d(rows, (1, side), 1, (0, radius), count_include_pad=False)


def reframed(images: Tensor, side: int, least: float) -> Tensor:
    """A window of each image, which spans a share of at `least` this, and may be mirrored."""
    span = _uniform(images, least, 1)[:, 0]
    matrices = torch.zeros(len(images), 2, 3, device=images.device)
    matrices[:, 0, :1] = span[:, 0] * (2 * _chance(images, 0.5)[:, 0, 0] - 1)
    matrices[:, 1, 1:2] = span[:, 0]
    matrices[:, :, 2:] = (1 - span) * _uniform(images, -1, 1, 2)[..., 0]
    grid = affine_grid(matrices, [len(images), 1, side, side], align_corners=False)
    return grid_sample(images, grid, padding_mode='border', align_corners=False)


def photographed(pair: Pair) -> Photos:
    # More bounces would deepen the shadow and the glow.
    change = ((pair.shaded + 1e-3) / (pair.lit + 1e-3)).clamp(max=2).log()
    change = change + _uniform(change, 0, 1.2) * (change - change.amax(dim=1, keepdim=True))
    shaded = pair.lit * (change * (0.9 + _uniform(change, 0, 1).square())).exp()
    seen = pair.thing + (1 - pair.alpha) * shaded
    linear = torch.stack([seen, pair.lit], dim=1)
    balance = (
        _uniform(seen, -0.17, 0.17, 3) + _uniform(seen, 0, 0.3) * _smooth_noise(seen, 3)
    ).exp()
    shuffled = torch.rand(len(seen), 3, device=seen.device).argsort(dim=1)[..., None, None]
    order = torch.where(_chance(seen, 0.25) > 0, shuffled, shuffled.sort(dim=1).values)
    linear = linear.take_along_dim(order[:, None], dim=2) * balance[:, None]
    bright = linear[:, 1, :, ::8, ::8].flatten(1).quantile(0.9, dim=1).view(-1, 1, 1, 1)
    exposure = (_chance(seen, 0.2) * 0.5 - _uniform(seen, 0.2, 1.5).square()).exp() / (
        bright + 0.02
    )
    toned = (linear.flatten(1, 2) * exposure).clamp(0, 1) ** _uniform(seen, 0.42, 0.8)
    images = torch.cat([toned, pair.alpha], dim=1)
    images = _filtered(images, _lens(seen))
    colors, spread = images[:, :6].unflatten(1, (2, 3)), images[:, 6:]
    grey = colors.mean(dim=2)
    # Cameras sharpen brightness, which leaves a halo at each edge, and blur hue.
    sharp = grey + _uniform(seen, -0.5, 1.5).clamp(min=0) * (grey - _blurred(grey, 2))
    hue = (colors - grey[:, :, None]).flatten(1, 2)
    hue = hue.lerp(_blurred(hue, 1), _uniform(seen, 0, 1)) * _uniform(seen, 0.55, 1.25)
    lights = light_of(255 * (hue.unflatten(1, (2, 3)) + sharp[:, :, None]).clamp(0, 1))
    front = torch.where(
        pair.alpha > 0.5, pair.thing_disparity / pair.alpha.clamp(min=0.5), pair.disparity
    )
    return Photos(lights[:, 0], lights[:, 1], pair.alpha, spread, front)


def _lens(like: Tensor) -> Tensor:
    """A Gaussian kernel for each image. Motion stretches some of them."""
    offsets = torch.arange(-REACH, REACH + 1, device=like.device)
    turn, width = _uniform(like, 0, math.pi), 0.25 + _uniform(like, 0, 1).square()
    length = width + _chance(like, 0.3) * _uniform(like, 0, 1.8)
    along = (offsets * turn.cos() + offsets[:, None] * turn.sin()) / length
    across = (offsets * turn.sin() - offsets[:, None] * turn.cos()) / width
    kernels = (-(along.square() + across.square()) / 2).exp()
    return kernels / kernels.sum((2, 3), True)


def _filtered(images: Tensor, kernels: Tensor) -> Tensor:
    padded = pad(images.transpose(0, 1), (REACH,) * 4, 'replicate').contiguous()
    return conv2d(padded, kernels, groups=len(images)).transpose(0, 1)


def grainy(light: Tensor) -> Tensor:
    """With a sensor's noise and compression's blotches."""
    fine, blotches = torch.randn_like(light[:, :1]), _smooth_noise(light, light.shape[-1] // 3, 3)
    noise = _uniform(light, 0, 1).square() * fine + _uniform(light, 0, 1).square() * blotches
    return (light.exp() + GRAIN * noise).clamp(DARK, 255 + DARK).log()


def _misplaced(images: Tensor, most: float) -> Tensor:
    """Shifted and rippled by up to about so many pixels."""
    count, side = len(images), images.shape[-1]
    moves = _uniform(images, -1, 1, 2) + _smooth_noise(images, 12, 2)
    moves = moves * _uniform(images, 0, 1).square() * (2 * most / side)
    grid = affine_grid(torch.eye(2, 3, device=images.device)[None], [1, 1, side, side], False)
    grid = grid.expand(count, -1, -1, -1) + moves.permute(0, 2, 3, 1)
    return grid_sample(images, grid, 'nearest', 'border', align_corners=False)


def measured(disparity: Tensor, alpha: Tensor) -> Tensor:
    """As depth cameras give it: a little off the colour, noisy or smeared, and with gaps.

    Now and then the thing with this `alpha` gives none, as a black screen does.
    """
    level = _misplaced(disparity, 2.5)
    smeared = _blurred(level, 2)
    edges = (smeared - level).abs() > 0.03 * level
    level = level.lerp(smeared, _chance(level, 0.35))
    ripples = _smooth_noise(level, level.shape[-1] // 4) + _smooth_noise(level, 10)
    level = level + _uniform(level, 0, 1).square() * 0.005 * ripples
    steps = _uniform(level, -0.004, 0.004).clamp(min=1e-5)
    gaps = _smooth_noise(level, 8) + 0.3 * _smooth_noise(level, 30) + edges * _uniform(level, 0, 3)
    gaps += 10 * _chance(alpha, 0.08) * alpha.round()
    return (level / steps).round() * steps * (gaps < _uniform(level, 0.7, 5))


def outlined(alpha: Tensor) -> Tensor:
    """A segmenter's mask: off by a pixel or two, and often without the thin parts or a piece."""
    soft = _blurred(alpha, 1).lerp(_blurred(alpha, 4), _chance(alpha, 0.5) * _uniform(alpha, 0, 1))
    mask = _misplaced((soft > _uniform(alpha, 0.3, 0.65)).float(), 1.5)
    missed = (_smooth_noise(alpha, 9) > _uniform(alpha, 0.7, 3)) & (_blurred(alpha, 10) < 0.8)
    return mask * ~missed
