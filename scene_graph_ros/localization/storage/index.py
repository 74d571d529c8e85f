"""An inverted index of the stored places' terms, and the similarities over it."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from scene_graph_ros.geometry.arrays import Counts, Records, Scores, Weights
from scene_graph_ros.localization.storage.terms import EDGES, OURS, PUBLISHED, TRIPLETS

SETS = EDGES + TRIPLETS + OURS
POSTING = np.dtype([('term', '<i4'), ('count', '<u2'), ('set', 'u1')])
CONTAINMENT = 0.85  # 1 would never hold a place's other contents against it, and 0.5 is a cosine


class Index:
    """A query is its terms' counts, and the store's number for each term that it knows."""

    def __init__(self, postings: Sequence[Records]) -> None:
        rows = np.concatenate([np.zeros(0, POSTING), *postings])
        starts = np.cumsum([0, *map(len, postings)])
        terms, counts = np.ascontiguousarray(rows['term']), rows['count'].astype(np.float32)
        shape = len(postings), int(terms.max(initial=0)) + 1
        by_place = sparse.csr_array((counts, terms, starts), shape)
        self._by_term = by_place.tocsc()
        sets = np.full(shape[1], len(SETS))
        sets[terms] = rows['set']
        self._rarity = self._rarity_of(np.diff(self._by_term.indptr))
        self._sizes = {name: by_place @ (sets == SETS.index(name)) for name in PUBLISHED}
        self._weights = {n: by_place @ (self._rarity * (sets == SETS.index(n))) for n in OURS}

    def _rarity_of(self, places: Counts) -> Weights:
        return np.log(1 + (self._by_term.shape[0] + 1) / (places + 0.5))

    def _shared(
        self, counts: Mapping[str, int], known: Mapping[str, int], weighted: bool
    ) -> Weights:
        """The size of each place's intersection with a multiset."""
        found = [term for term in counts if known.get(term, np.inf) < self._by_term.shape[1]]
        numbers = np.array([known[term] for term in found], int)
        columns = self._by_term[:, numbers]
        most = np.repeat([counts[term] for term in found], np.diff(columns.indptr))
        columns.data = np.minimum(columns.data, most)
        return np.asarray(columns @ (self._rarity[numbers] if weighted else np.ones(len(found))))

    def published(
        self, counts: Mapping[str, int], known: Mapping[str, int], jaccard: bool, sets: str
    ) -> Scores:
        """The mean over these multisets of Jaccard's or Szymkiewicz and Simpson's coefficient."""
        total = np.zeros(self._by_term.shape[0])
        for name in sets:
            own = {term: count for term, count in counts.items() if term[0] == name}
            shared = self._shared(own, known, False)
            size = sum(own.values())
            sizes = self._sizes[name]
            total += shared / np.maximum(
                size + sizes - shared if jaccard else np.minimum(size, sizes), 1
            )
        return total / len(sets)

    def weighted(self, counts: Mapping[str, int], known: Mapping[str, int]) -> Scores:
        """The share of the query that each place has, with rare terms counting for more."""
        rarity = np.append(self._rarity, self._rarity_of(np.ones(1)))
        numbers = [min(known.get(term, len(rarity)), len(rarity) - 1) for term in counts]
        own = rarity[numbers] @ np.array(list(counts.values()))
        theirs = sum(self._weights[name] for name in {term[0] for term in counts})
        scale = own**CONTAINMENT * np.maximum(theirs, own) ** (1 - CONTAINMENT)
        return np.asarray(self._shared(counts, known, True) / scale)
