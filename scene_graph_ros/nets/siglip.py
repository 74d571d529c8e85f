"""SigLIP 2 (Tschannen et al., 2025): what its two towers share, and the image tower.

The towers read the published weights directly. `transformers` takes four seconds to import, and
gives one vector for an image where we need one for each patch.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.nets.eight_bit import EightBitLinear
from scene_graph_ros.nets.hub import model_file

TAPS = (3, 6, 8, 10, 12)  # the layers, counted from 1, whose outputs `InstanceHead` reads
HEADS, EPSILON = 12, 1e-6  # where the model's config is silent, as in `transformers`
_ALL = slice(None)
_LINEAR = re.compile(r'((encoder/layers/(?P<layer>\d+)|head)/.*(_proj|fc\d))/weight')


class Tower(nn.Module):
    """A pre-norm transformer with no attention mask."""

    def __init__(self, weights: dict[str, Tensor], heads: int) -> None:
        super().__init__()
        self._weights = nn.ParameterDict({k.replace('.', '/'): v for k, v in weights.items()})
        self._heads = heads
        self._layers = sum(k.startswith('encoder') and k.endswith('fc1.bias') for k in weights)
        self._eight_bit: dict[str, EightBitLinear] = {}

    def use_eight_bits(self, tokens: int, first_layer: int = 0) -> None:
        """Run the linear layers in integers, on inputs of about so many tokens."""
        self.requires_grad_(False)
        self._eight_bit = {
            found[1]: EightBitLinear(*self._affine(found[1]), tokens)
            for found in map(_LINEAR.fullmatch, self._weights)
            if found and int(found['layer'] or first_layer) >= first_layer
        }

    def _encode(self, states: Tensor, wanted: slice) -> Tensor:
        """The final states of the `wanted` positions of (N, length, C) tokens."""
        for number in range(self._layers):
            states = self._layer(states, number, wanted if number == self._layers - 1 else _ALL)
        return states

    def _layer(self, states: Tensor, number: int, kept: slice = _ALL) -> Tensor:
        layer = f'encoder/layers/{number}'
        normed = self._norm(states, f'{layer}/layer_norm1')
        states = states[:, kept] + self._attend(normed[:, kept], normed, f'{layer}/self_attn')
        states += self._mlp(self._norm(states, f'{layer}/layer_norm2'), f'{layer}/mlp')
        return states

    def _attend(self, asking: Tensor, states: Tensor, name: str) -> Tensor:
        query, key, value = (
            self._linear(given, f'{name}/{role}_proj')
            .unflatten(2, (self._heads, -1))
            .swapaxes(1, 2)
            for given, role in ((asking, 'q'), (states, 'k'), (states, 'v'))
        )
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return self._linear(mixed.swapaxes(1, 2).flatten(2), f'{name}/out_proj')

    def _mlp(self, states: Tensor, name: str) -> Tensor:
        # The model was trained with tanh's approximation. The exact GELU is within 0.0005 of
        # that, which is less than the rounding to 8 bits, and takes a quarter of the time.
        approximate = 'none' if self._eight_bit else 'tanh'
        hidden = functional.gelu(self._linear(states, f'{name}/fc1'), approximate=approximate)
        return self._linear(hidden, f'{name}/fc2')

    def _linear(self, states: Tensor, name: str) -> Tensor:
        if name in self._eight_bit:
            return self._eight_bit[name](states)
        return functional.linear(states, *self._affine(name))

    def _norm(self, states: Tensor, name: str) -> Tensor:
        return functional.layer_norm(states, states.shape[-1:], *self._affine(name), EPSILON)

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f'{name}/weight'], self._weights[f'{name}/bias']


class ImageTower(Tower):
    """A text-aligned vector for each patch of an image.

    The pooling head is applied to every patch by itself, as in MaskCLIP. The mean of these under a
    mask names a region better than the head's own attention under that mask, as in TextRegion.
    """

    @property
    def patch(self) -> int:
        return self._weights['embeddings/patch_embedding/weight'].shape[-1]

    @property
    def fingerprint(self) -> str:
        """Tells these weights from another model's, under any name. Read it before a cast."""
        weight = self._weights['post_layernorm/weight'].detach().float()
        return hashlib.sha256(weight.numpy().tobytes()).hexdigest()[:16]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """For a (1, 3, H, W) image from -1 to 1, in whole patches: two (rows, columns, _) grids.

        They are the unit vectors, and the standardized outputs of the `TAPS` side by side.
        """
        kernel, bias = self._affine('embeddings/patch_embedding')
        tokens = functional.conv2d(pixels.to(kernel.dtype), kernel, bias, self.patch)
        grid = tokens.shape[2:]
        table = self._weights['embeddings/position_embedding/weight'].float()
        square = table.T.unflatten(1, (round(len(table) ** 0.5), -1))[None]
        tokens += functional.interpolate(square, grid, mode='bicubic', antialias=True)
        states, taps = tokens.flatten(2).mT.contiguous(), []
        for number in range(self._layers):
            states = self._layer(states, number)
            if number + 1 in TAPS:
                taps.append(functional.layer_norm(states[0].float(), states.shape[-1:]))
        weight, bias = (
            self._weights[f'head/attention/in_proj_{part}'].chunk(3)[2]
            for part in ('weight', 'bias')
        )
        values = functional.linear(self._norm(states[0], 'post_layernorm'), weight, bias)
        vectors = self._linear(values, 'head/attention/out_proj')
        vectors += self._mlp(self._norm(vectors, 'head/layernorm'), 'head/mlp')
        vectors = functional.normalize(vectors.float(), dim=1)
        return vectors.unflatten(0, grid), torch.cat(taps, 1).unflatten(0, grid)


@contextmanager
def tower_weights(model: str, side: str) -> Iterator[tuple[dict[str, Tensor], int]]:
    """The weights of the `text` or `vision` side, mapped from their file, and its count of heads.

    Any failure to read or to use them becomes an InputError.
    """
    try:
        config = json.loads(model_file(model, 'config.json').read_bytes())[f'{side}_config']
        with safe_open(model_file(model, 'model.safetensors'), 'pt') as file:
            keys = [key for key in file.keys() if key.startswith(f'{side}_model.')]  # noqa: SIM118
            weights = {key.partition('.')[2]: file.get_tensor(key) for key in keys}
        yield weights, config.get('num_attention_heads', HEADS)
    except Exception as error:  # the hub and each reader have errors of their own
        raise InputError(
            f'cannot load the {side} side of {model!r} ({first_line(error).partition(". ")[0]}); '
            'it must be a SigLIP 2 model in a folder, or one that huggingface.co can supply'
        ) from error
