"""One latent space of shapes, with AtlasNet's and DeepSDF's decoders (thesis D.3).

A shape fills the cube from -0.5 to 0.5, with z up, and faces +x.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

MODEL = 'shapes'
OCTAVES = 4


class AtlasNet(nn.Module):
    """Folds unit squares into patches of a surface. Each patch has a small MLP of its own."""

    def __init__(self, code: int, patches: int, width: int = 48) -> None:
        super().__init__()
        self.patches, self._parts = patches, [width, width, 9]
        self.condition = nn.Sequential(
            nn.Linear(code, 256), nn.ReLU(), nn.Linear(256, patches * sum(self._parts))
        )
        self.first = nn.Parameter(torch.randn(patches, 2, width))
        self.second = nn.Parameter(torch.randn(patches, width, width) / math.sqrt(width))
        self.last = nn.Parameter(torch.randn(patches, width, 3) / width)

    def forward(self, codes: Tensor, uv: Tensor) -> Tensor:
        """(B, patches * N, 3) points for (B, code) codes and (N, 2) places on each square."""
        own = self.condition(codes).view(len(codes), self.patches, 1, -1)
        one, two, plane = own.split(self._parts, dim=-1)
        plane, uv = plane.view(len(codes), self.patches, 3, 3), uv - 0.5
        fold = relu(relu(uv @ self.first + one) @ self.second + two) @ self.last
        return (uv @ plane[:, :, :2] + plane[:, :, 2:] + fold).flatten(1, 2)


class DeepSdf(nn.Module):
    """The signed distance to a shape's surface, negative inside."""

    def __init__(self, code: int, width: int, layers: int = 4) -> None:
        super().__init__()
        self.condition = nn.Sequential(
            nn.Linear(code, 256), nn.ReLU(), nn.Linear(256, 2 * layers * width)
        )
        sizes = [3 + 6 * OCTAVES, *[width] * (layers - 1)]
        self.layers = nn.ModuleList(nn.Linear(size, width, bias=False) for size in sizes)
        self.last = nn.Linear(width, 1)

    def forward(self, codes: Tensor, points: Tensor) -> Tensor:
        """(B, N) distances of (B, N, 3) points."""
        waves = torch.cat([points * math.pi * 2**octave for octave in range(OCTAVES)], dim=-1)
        hidden = torch.cat([2 * points, waves.sin(), waves.cos()], dim=-1)
        own = self.condition(codes).view(len(codes), len(self.layers), 2, 1, -1)
        for i, layer in enumerate(self.layers):
            hidden = relu(torch.addcmul(own[:, i, 0], layer(hidden), 1 + own[:, i, 1]))
        return 0.1 * self.last(hidden)[..., 0]


class ShapeSpace(nn.Module):
    """An auto-decoder: each model that it learned has a label, a size in metres and a code."""

    def __init__(
        self,
        labels: Sequence[str],
        sizes: Sequence[Sequence[float]],
        code: int = 48,
        patches: int = 24,
        width: int = 128,
    ) -> None:
        super().__init__()
        self.settings = dict(labels=labels, sizes=sizes, code=code, patches=patches, width=width)  # noqa: C408
        self.labels, self.sizes = labels, sizes
        self.codes = nn.Parameter(0.1 * torch.randn(len(labels), code))
        self.atlas, self.sdf = AtlasNet(code, patches), DeepSdf(code, width)
