"""Muon (Jordan et al., 2024), which takes a network without normalization further in few steps."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
AS_ADAM = 0.2  # the root mean square of AdamW's usual step, so that one rate serves both
NARROW = 24  # outputs; a narrower layer is a head, which AdamW trains better
QUINTIC = 3.4445, -4.7750, 2.0315  # takes each singular value towards 1


class Muon(torch.optim.AdamW):
    """Orthogonal steps for the hidden layers' weights, and AdamW for the rest.

    PyTorch's own takes no convolutions.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            alike = defaultdict(list)  # weights of one shape are stepped as one batch
            for weight in group['params']:
                if weight.ndim > 1 and len(weight) >= NARROW:
                    alike[weight.shape].append(weight)
            for weights in alike.values():
                slopes = torch.stack([weight.grad for weight in weights])
                state = self.state[weights[0]]
                state.setdefault('step', torch.zeros(()))  # AdamW looks for it as it resumes
                mean = state.setdefault('momentum', torch.zeros_like(slopes))
                ahead = slopes.lerp(mean.lerp_(slopes, 1 - MOMENTUM), MOMENTUM).flatten(2)
                steps = (
                    _orthogonal(ahead).view(slopes.shape) * AS_ADAM * max(ahead.shape[1:]) ** 0.5
                )
                for weight, step in zip(weights, steps, strict=True):
                    weight.mul_(1 - group['lr'] * group['weight_decay']).sub_(
                        step, alpha=group['lr']
                    )
                    weight.grad = None  # so that AdamW passes it over
        return super().step(closure)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Nearly, by five Newton-Schulz steps."""
    a, b, c = QUINTIC
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
