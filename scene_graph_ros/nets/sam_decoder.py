"""SAM 2's mask decoder, rearranged so that a CPU can answer many prompts on one image.

It has the library's weights and gives the library's masks. A prompt has a few tokens and an image
has hundreds of cells, so each attention projects the tokens into the cells' space, and never the
cells into the tokens'. Cells stay in rows, and are shared until a prompt has changed them.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm


def decode(
    decoder: Any, prompts: Tensor, levels: tuple[Tensor, Tensor, Tensor], positions: Tensor
) -> tuple[Tensor, Tensor]:
    """The (P, 4, H, W) logits of the masks for (P, T, C) prompts, and the IoU expected of each.

    `levels` are the image's features, finest first, and `positions` encodes each coarse cell's.
    """
    fine, middle, coarse = levels
    outputs = decoder.obj_score_token, decoder.iou_token, decoder.mask_tokens
    asked = torch.cat([token.weight for token in outputs]).expand(len(prompts), -1, -1)
    tokens = first = torch.cat([asked, prompts], dim=1)
    cells, net = coarse.flatten(2).mT.contiguous(), decoder.transformer
    for number, layer in enumerate(net.layers):
        placed = (tokens + first if number else tokens)[None]
        mixed = layer.self_attn(placed, placed, tokens[None])[0][0]
        tokens, keys = layer.layer_norm1(tokens + mixed if number else mixed), cells + positions
        read = _read(layer.cross_attn_token_to_image, tokens + first, keys, cells)
        tokens = layer.layer_norm2(tokens + read)
        tokens = layer.layer_norm3(tokens + layer.mlp(tokens))
        written = _written(layer.cross_attn_image_to_token, keys, tokens + first, tokens)
        cells = layer.layer_norm4(written.add_(cells))
    tokens, first = (one[:, 1 : asked.shape[1]] for one in (tokens, first))
    read = _read(net.final_attn_token_to_image, tokens + first, cells + positions, cells)
    quality, *masks = net.layer_norm_final_attn(tokens + read).unbind(1)

    norm = decoder.upscale_layer_norm
    cells = _split(decoder.upscale_conv1, cells, _nested(middle, 1))
    cells = gelu(layer_norm(cells, norm.normalized_shape, norm.weight, norm.bias, norm.eps))
    cells = gelu(_split(decoder.upscale_conv2, cells, _nested(fine, 2)))
    heads = zip(decoder.output_hypernetworks_mlps, masks, strict=True)
    logits = torch.stack([head(token) for head, token in heads], dim=1) @ cells.mT
    logits = logits.unflatten(2, (*coarse.shape[2:], 2, 2, 2, 2)).permute(0, 1, 2, 4, 6, 3, 5, 7)
    return logits.flatten(5).flatten(2, 4), decoder.iou_prediction_head(quality)


def _read(attention: Any, tokens: Tensor, keys: Tensor, cells: Tensor) -> Tensor:
    """What each token takes from the cells. The keys' bias is the same for all, so it cancels."""
    heads = attention.num_attention_heads, -1
    queries = attention.q_proj(tokens).unflatten(2, heads) * attention.scaling
    probes = torch.einsum('pthd,hdc->pthc', queries, attention.k_proj.weight.unflatten(0, heads))
    mixed = (probes.flatten(1, 2) @ keys.mT).softmax(dim=2) @ cells
    values = torch.einsum(
        'pthc,hdc->pthd', mixed.view(probes.shape), attention.v_proj.weight.unflatten(0, heads)
    )
    return torch.as_tensor(attention.o_proj(values.flatten(2) + attention.v_proj.bias))


def _written(attention: Any, cells: Tensor, keys: Tensor, tokens: Tensor) -> Tensor:
    """What each cell takes from the tokens."""
    heads = attention.num_attention_heads, -1
    keys = attention.k_proj(keys).unflatten(2, heads) * attention.scaling
    probes = torch.einsum('pthd,hdc->pthc', keys, attention.q_proj.weight.unflatten(0, heads))
    offsets = (keys * attention.q_proj.bias.view(heads)).sum(dim=3, keepdim=True)
    scores = (probes.flatten(1, 2) @ cells.mT).unflatten(1, keys.shape[1:3]) + offsets
    values = attention.v_proj(tokens).unflatten(2, heads)
    values = torch.einsum('pthd,chd->pthc', values, attention.o_proj.weight.unflatten(1, heads))
    weights = scores.softmax(dim=1).flatten(1, 2)
    return torch.baddbmm(attention.o_proj.bias, weights.mT, values.flatten(1, 2))


def _split(convolution: Any, cells: Tensor, skipped: Tensor) -> Tensor:
    """A transposed 2x2 convolution, which makes four rows of each, plus the encoder's features."""
    rows = cells @ convolution.weight.permute(0, 2, 3, 1).flatten(1)
    return torch.as_tensor(rows.view(len(cells), *skipped.shape).add_(skipped + convolution.bias))


def _nested(level: Tensor, splits: int) -> Tensor:
    """(1, C, H, W) features as rows, in the order that so many calls of `_split` leave."""
    rows = level[0].permute(1, 2, 0)[:, :, None]
    for _ in range(splits):
        rows = rows.unflatten(1, (-1, 2)).unflatten(0, (-1, 2)).transpose(1, 2).flatten(2, 4)
    return rows.flatten(0, 2)
