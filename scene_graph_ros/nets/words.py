"""Labels as unit vectors, so that like things lie near each other."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
import transformers

from scene_graph_ros.geometry.arrays import Embeddings
from scene_graph_ros.nets.device import choose_device
from scene_graph_ros.nets.hub import model_type
from scene_graph_ros.nets.pretrained import load
from scene_graph_ros.nets.running import Runner

SETTING = 'goal.embedder'
BATCH, MAX_TOKENS = 64, 32


class SentenceEncoder:
    """A `transformers` text encoder, with its tokens averaged. Case is ignored."""

    def __init__(self, name: str, device: str) -> None:
        # A sentence model that is built on T5 has no decoder, which AutoModel would look for.
        is_t5 = model_type(name, SETTING) == 't5'
        encoder = transformers.T5EncoderModel if is_t5 else transformers.AutoModel
        model, self._tokenizer = load(encoder, transformers.AutoTokenizer, name, SETTING)
        self._run = Runner(model.float(), name, choose_device(device))
        self._known: dict[str, Embeddings] = {}

    def __call__(self, labels: Sequence[str]) -> Embeddings:
        labels = [label.lower() for label in labels]
        fresh = sorted(set(labels) - self._known.keys())
        fresh.sort(key=lambda label: len(self._tokenizer.tokenize(label)))  # for little padding
        for some in (fresh[start : start + BATCH] for start in range(0, len(fresh), BATCH)):
            tokens = self._tokenizer(
                some, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors='pt'
            )
            states = (
                self._run(self._run.net, **tokens, return_dict=False)[0]
                * tokens['attention_mask'][..., None]
            )
            vectors = torch.nn.functional.normalize(states.sum(dim=1).float()).numpy()
            self._known.update(zip(some, vectors, strict=True))
        return np.array([self._known[label] for label in labels])


words = cache(SentenceEncoder)
