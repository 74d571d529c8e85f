"""SIMSG (thesis 4.3.3): the spatio-semantic graph network, and a cascaded refinement decoder."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, grid_sample, interpolate, leaky_relu

from scene_graph_ros.nets.features import CHANNELS
from scene_graph_ros.nets.gcn import Gcn, mlp
from scene_graph_ros.nets.graph_to_3d import Batch
from scene_graph_ros.nets.tables import PREDICATES
from scene_graph_ros.nets.unet import LEAK, Block, conv, silent

MODEL = 'simsg'
GRID, MASK, LAYOUT = 10, 30, 12  # cells of a node's features and of its mask; its layout's channels
SURROUNDINGS = 0.4  # of an object's size, on each side of the window that the decoder paints


class Nodes(NamedTuple):
    """(N, 4) boxes as `coded` has them, (N, MASK, MASK) logits, and (N, LAYOUT) features."""

    boxes: Tensor
    masks: Tensor
    layouts: Tensor


def coded(boxes: Tensor) -> Tensor:
    """From left, top, right and bottom to the bottom edge's middle, and each side's log."""
    sides = (boxes[:, 2:] - boxes[:, :2]).clamp(min=0.005).log() / 4 + 0.5
    return 2 * torch.cat([boxes[:, 0::2].mean(1, True) - 0.5, boxes[:, 3:] - 0.5, sides], dim=1)


def decoded(codes: Tensor) -> Tensor:
    (x, y), (width, height) = (codes[:, :2] / 2 + 0.5).T, (2 * codes[:, 2:] - 2).exp().T
    return torch.stack([x - width / 2, y - height, x + width / 2, y], dim=1)


def cropped(features: Tensor, boxes: Tensor) -> Tensor:
    """(N, CHANNELS, GRID, GRID): the visual features in each box, from one image's."""
    steps = (torch.arange(GRID) + 0.5) / GRID
    shares = torch.stack(torch.meshgrid(steps, steps, indexing='xy'), dim=2)
    places = torch.lerp(boxes[:, None, None, :2], boxes[:, None, None, 2:], shares[None])
    grid = 2 * places.reshape(1, -1, GRID, 2) - 1
    found = grid_sample(features[:, -CHANNELS:], grid, padding_mode='border', align_corners=False)
    return found.reshape(CHANNELS, len(boxes), GRID, GRID).transpose(0, 1)


class Simsg(nn.Module):
    """The decoder paints windows of `side` pixels."""

    def __init__(self, classes: Sequence[str], width: int = 32, side: int = 64) -> None:
        super().__init__()
        self.settings = {'classes': classes, 'width': width, 'side': side}
        self.classes, self.side, inner = classes, side, 3 * width
        self.embedding = nn.Linear(len(classes), 32, bias=False)
        nn.init.normal_(self.embedding.weight, std=0.5)
        self.visual = nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(CHANNELS, 2 * width, 1))
        self.gcn = Gcn(32 + 2 * width + 4 + 2, len(PREDICATES), inner, layers=4)
        self.box, self.layout = mlp(inner, inner, 4), mlp(inner + 2 * width, inner, LAYOUT)
        self.shape = nn.Linear(inner, 2 * width)
        self.places = nn.Parameter(0.3 * torch.randn(2 * width, GRID, GRID))
        self.mask = nn.Sequential(
            conv(4 * width, 2 * width), Block(2 * width), nn.Conv2d(2 * width, 9 * 4, 1),
            nn.PixelShuffle(3), nn.LeakyReLU(LEAK), silent(conv(4, 1)),
        )  # fmt: skip
        widths = [0, 2 * width, 2 * width, width, width // 2]
        self.refine = nn.ModuleList(
            nn.Sequential(conv(before + 5 + LAYOUT, own), nn.LeakyReLU(LEAK), conv(own, own))
            for before, own in pairwise(widths)
        )
        self.paint = silent(conv(widths[-1], 6))

    def forward(self, graph: Batch, boxes: Tensor, visual: Tensor, kept: Tensor) -> Nodes:
        """`kept` is (N, 2): whether a node has its box, and whether it has its visual features."""
        cells = self.visual(visual / 2) * kept[:, 1, None, None, None]
        look = cells[..., 2:-2, 2:-2].mean(dim=(2, 3))
        given = [self.embedding(graph.classes), look, coded(boxes) * kept[:, :1], kept]
        nodes = self.gcn(torch.cat(given, dim=1), graph.predicates, graph.ends)[0]
        wanted = self.shape(nodes)[..., None, None] + self.places
        masks = self.mask(torch.cat([cells + wanted, cells * look[..., None, None]], dim=1))[:, 0]
        layouts = self.layout(torch.cat([nodes, look], dim=1))
        return Nodes(self.box(nodes).float(), masks.float(), layouts.float())

    def decode(self, windows: Tensor, layouts: Tensor) -> tuple[Tensor, Tensor]:
        """A gain and an offset for RGB from 0 to 1.

        Each window has that RGB, the object's mask, and the mask again if its own pixels are there.
        """
        color, mask, own = windows.split([3, 1, 1], dim=1)
        given = torch.cat([4 * color - 2, mask, own, mask * layouts[..., None, None]], dim=1)
        features = given[:, :0]
        for level, module in enumerate(self.refine):
            small = avg_pool2d(given, 2 ** (len(self.refine) - 1 - level))
            if level:
                small = torch.cat(
                    [interpolate(features, scale_factor=2, mode='bilinear'), small], 1
                )
            features = leaky_relu(module(small.contiguous(memory_format=torch.channels_last)), LEAK)
        gain, offset = self.paint(features).float().chunk(2, dim=1)
        return (gain / 4).exp(), offset / 4 * (mask - own)
