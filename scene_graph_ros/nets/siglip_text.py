"""SigLIP 2's text tower alone: phrases as unit vectors in the space of its image embeddings.

Through `transformers` it would hold a 786 MB token table and a 400 MB tokenizer. Here the weights
stay mapped from their file, so only the rows of the tokens in use are ever read.
"""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn import functional

from scene_graph_ros.geometry.arrays import Array
from scene_graph_ros.nets.device import choose_device
from scene_graph_ros.nets.eight_bit import has_eight_bits
from scene_graph_ros.nets.hub import model_file
from scene_graph_ros.nets.running import Runner
from scene_graph_ros.nets.siglip import Tower, tower_weights

TOKEN_TABLE = 'embeddings.token_embedding.weight'
REMEMBERED = 4096  # phrases
MERGING_LAYERS = (1, 2, 4, 8)
TWINS = 0.95  # a lower cosine saves a few percent of the time, and begins to cost accuracy
MERGED_TOKENS = 40  # about how many are left


class TextTower(Tower):
    """Its result is read at the last position."""

    @property
    def length(self) -> int:
        return len(self._weights['embeddings/position_embedding/weight'])

    def forward(self, tokens: Tensor) -> Tensor:
        """(N, length, C) token embeddings to (N, D) vectors."""
        states = tokens + self._weights['embeddings/position_embedding/weight']
        last = self._encode(states, slice(-1, None))[:, 0]
        return self._linear(self._norm(last, 'final_layer_norm'), 'head')


class QuickTextTower(TextTower):
    """For a CPU. It agrees with the exact tower to a cosine of about 0.999.

    A phrase is padded to 64 tokens, and the model uses the pads as scratch space, so they cannot be
    left out. But many soon hold the same state, and are merged as in ToMe (Bolya et al., 2023).
    """

    def embed(self, tokens: Tensor, words: int) -> Tensor:
        """(length, C) token embeddings, which are pads after the first `words`, to (1, D)."""
        states = tokens + self._weights['embeddings/position_embedding/weight']
        counts = torch.ones(len(states))
        for number in range(self._layers):
            layer = f'encoder/layers/{number}'
            if number in MERGING_LAYERS:
                shares = _twins(self._norm(states, f'{layer}/layer_norm1'), words) * counts
                counts = shares.sum(dim=1)
                states = shares @ states / counts[:, None]
            normed = self._norm(states, f'{layer}/layer_norm1')
            kept = slice(-1 if number == self._layers - 1 else 0, None)
            heads = (
                self._linear(rows, f'{layer}/self_attn/{role}_proj').unflatten(1, (self._heads, -1))
                for rows, role in ((normed[kept], 'q'), (normed, 'k'), (normed, 'v'))
            )
            query, key, value = (one.swapaxes(0, 1)[None] for one in heads)
            mixed = functional.scaled_dot_product_attention(query, key, value, counts.log()[None])
            mixed = mixed[0].swapaxes(0, 1).flatten(1)
            states = states[kept] + self._linear(mixed, f'{layer}/self_attn/out_proj')
            states += self._mlp(self._norm(states, f'{layer}/layer_norm2'), f'{layer}/mlp')
        return self._linear(self._norm(states, 'final_layer_norm'), 'head')


def _twins(states: Tensor, words: int) -> Tensor:
    """(groups, tokens): each pad with the first that is like it. The last token stays last."""
    pads = functional.normalize(states[words:-1])
    leaders = torch.arange(len(states))
    if len(pads):
        leaders[words:-1] = words + (pads @ pads.T > TWINS).int().argmax(dim=1)
    return functional.one_hot(leaders.unique(return_inverse=True)[1]).T.float()


class TextEmbeddings:
    """Phrases to (N, D) unit float32 vectors. A phrase that was seen lately costs nothing."""

    def __init__(self, name: str, device: str) -> None:
        with tower_weights(name, 'text') as (weights, heads):
            self._tokenizer = SentencePieceProcessor(str(model_file(name, 'tokenizer.model')))
            self._table, self.size = weights.pop(TOKEN_TABLE), len(weights['head.bias'])
            self._weights, self._heads = {k: v.float() for k, v in weights.items()}, heads
            tower = TextTower(self._weights, heads)
        self._run = Runner(tower, f'{name} (text)', choose_device(device))
        self._embedded = lru_cache(REMEMBERED)(self._embed)
        self._quickly = lru_cache(REMEMBERED)(self._embed_quickly)

    def __call__(self, phrases: Sequence[str]) -> Array:
        vectors = [self._embedded(phrase.lower()) for phrase in phrases]
        return np.array(vectors, np.float32).reshape(len(phrases), self.size)

    def quick(self, phrase: str) -> Array:
        """(D,): one phrase, for someone who is waiting. On a CPU it is not quite exact."""
        return (self._quickly if self._run.device.type == 'cpu' else self._embedded)(phrase.lower())

    def _tokens(self, phrase: str) -> tuple[Tensor, int]:
        """Their embeddings with the pads, and their count without."""
        length = self._run.net.length
        ids = [*self._tokenizer.encode(phrase)[: length - 1], self._tokenizer.eos_id()]
        return self._table[ids + [self._tokenizer.pad_id()] * (length - len(ids))].float(), len(ids)

    def _embed(self, phrase: str) -> Array:
        vector = self._run(self._run.net, self._tokens(phrase)[0][None])
        return functional.normalize(vector)[0].numpy()

    def _embed_quickly(self, phrase: str) -> Array:
        return functional.normalize(self._quick_tower.embed(*self._tokens(phrase)))[0].numpy()

    @cached_property
    def _quick_tower(self) -> QuickTextTower:
        tower = QuickTextTower(self._weights, self._heads).requires_grad_(False)
        if has_eight_bits():
            tower.use_eight_bits(MERGED_TOKENS)
        return tower


@cache
def text_embeddings(model_name: str, device: str = 'auto') -> TextEmbeddings:
    """The text tower of a SigLIP 2 model. It is loaded once."""
    return TextEmbeddings(model_name, device)
