"""Fragments: the small patches of mapped surface that objects are assembled from.

A fragment is a superpixel of the nearest keyframe that showed its voxels, so its outline is as
sharp as that image, whatever the error of later poses. Embeddings from all views collect in it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scene_graph_ros.fusion.voxels import VoxelMap, grown
from scene_graph_ros.geometry.arrays import (
    Embeddings,
    FeatureRows,
    Ids,
    Indices,
    Lengths,
    Points,
    Records,
    Weights,
    kernel,
    thin,
)
from scene_graph_ros.geometry.grid import cell_numbers
from scene_graph_ros.geometry.surface import Surface
from scene_graph_ros.mapping.journal import Journal
from scene_graph_ros.perception.embedding import INSTANCE_SIZE, ImageEmbeddings

LAYER = 'fragment'  # each voxel's row in the table; row 0 stands for none
FRAGMENT = np.dtype([
    ('serial', 'i8'),  # never used again; 0 marks a free row
    ('range', 'f4'),  # of the view that it was cut from
    ('eye', 'f4', 3),  # where that view was taken; NaN if that is not known
    ('area', 'f4'),  # square metres across that view
    ('planned', 'f4'),  # image patches per square metre, over all the looks that were asked for
    ('weight', 'f4'),  # of its embedding: patches per metre, over the looks that have come back
    ('instance', 'f4', INSTANCE_SIZE),  # the mean instance embedding, with the same weights
], align=True)  # fmt: skip
LEAST_WEIGHT = 0.1  # what a fragment inherits below this is only its neighbour's rim
MEAN_SAMPLE = 3000  # fragments
SUPERVOXEL = 4  # voxel sides
NO_VIEW = 1e6  # the range of a supervoxel, so that any image replaces it


@dataclass(frozen=True)
class FragmentParams:
    nearer: float = 0.7  # a view from this share of the range, or less, cuts a surface again
    renewed: float = 0.5  # the share of a superpixel that must be new, or that much nearer


class Fragments:
    """`table` and `embeddings` have one row for each fragment."""

    def __init__(self, grid: VoxelMap, next_serial: int = 1) -> None:
        self._grid, self.next_serial = grid, next_serial
        self.table, self._free = np.zeros(1, FRAGMENT), np.zeros(0, np.intp)
        self.embeddings = np.zeros((1, 0), np.float32)  # weighted means; no columns before a look

    def at(self, voxels: Indices) -> Indices:
        """The row of each voxel's fragment. A voxel of -1 has row 0."""
        layer = self._grid.layers[LAYER]
        return np.where(voxels >= 0, layer[voxels], 0) if len(layer) else np.zeros_like(voxels)

    def cut(
        self, patches: Ids, seen: Indices, surface: Surface, eye: Points, params: FragmentParams
    ) -> None:
        """Make fragments of a keyframe's superpixels. `seen` is the voxel at each pixel, or -1."""
        layer, patch = self._grid.layers[LAYER], np.where(seen >= 0, patches.ravel(), -1)
        if patch.max() < 0:
            return
        old, nearer = self.at(seen), params.nearer * self.table['range']
        totals, runs = _overlaps(patch, old, surface.depth.ravel(), nearer)
        sizes, improved, depths, squares = totals.T
        renewed = improved > params.renewed * sizes
        fresh = np.flatnonzero(renewed)
        shares = sparse.csr_array((runs[2], (runs[0], runs[1])), (len(sizes), len(self.table)))
        shares.data = (shares.data / sizes.repeat(np.diff(shares.indptr))).astype(np.float32)
        inherited = self._inherited(shares[fresh])
        target = _heaviest(shares.indptr, shares.indices, shares.data)
        target[fresh] = rows = self._allocate(len(fresh))
        self.table['range'][rows] = depths[fresh] / sizes[fresh]
        self.table['area'][rows] = squares[fresh] / surface.camera.fx**2
        self.table['eye'][rows] = eye
        self.table['planned'][rows], self.table['weight'][rows] = inherited[:2]
        self.embeddings[rows], self.table['instance'][rows] = inherited[2:]
        taken = (patch >= 0) & ((old == 0) | renewed[patch])
        layer[seen[taken]] = target[patch[taken]]

    def _inherited(
        self, shares: sparse.csr_array
    ) -> tuple[Weights, Weights, Embeddings, Embeddings]:
        """What new fragments take over from those that they cover by these shares."""
        planned, weight = (self.table[name][shares.indices] for name in ('planned', 'weight'))
        layout = shares.indices, shares.indptr
        weighted = sparse.csr_array((shares.data * weight, *layout), shares.shape)
        total = weighted.sum(axis=1)
        known, divisor = total > LEAST_WEIGHT, np.maximum(total, 1e-9)[:, None]
        covered = np.flatnonzero(np.bincount(shares.indices))
        return (
            sparse.csr_array((shares.data * planned, *layout), shares.shape).sum(axis=1),
            total * known,
            weighted @ self.embeddings / divisor,
            weighted[:, covered] @ self.table['instance'][covered] / divisor,
        )

    def cut_supervoxels(self, voxels: Indices, eye: Points | None) -> None:
        """Make fragments without an image: each is the part of a small cube that faces one way."""
        voxels = voxels[self.at(voxels) == 0]
        records = self._grid.read(voxels)
        cells = cell_numbers(records['point'], SUPERVOXEL * self._grid.size)
        codes = 3 * cells + abs(records['normal']).argmax(axis=1)
        sizes = np.bincount(codes)
        rows = self._allocate(int((sizes > 0).sum()))
        self.table['range'][rows], self.table['eye'][rows] = NO_VIEW, np.nan if eye is None else eye
        self.table['area'][rows] = sizes[sizes > 0] * self._grid.size**2
        self._grid.layers[LAYER][voxels] = rows[(np.cumsum(sizes > 0) - 1)[codes]]

    def blend(
        self, rows: Indices, look: ImageEmbeddings, weights: Weights, journal: Journal
    ) -> None:
        """Average one look's embeddings, which have one row for each of these fragments."""
        if self.embeddings.shape[1] == 0:
            self.embeddings = np.zeros((len(self.table), look.semantic.shape[1]), np.float32)
        total = self.table['weight'][rows] + weights
        for means, new in zip((self.embeddings, self.table['instance']), look, strict=True):
            if new is not None:
                old = means[rows]
                journal.write(means, rows, old + (new - old) * (weights / total)[:, None])
        journal.write(self.table['weight'], rows, total)

    def adopt(self, table: Records, embeddings: Embeddings) -> Indices:
        """Copy in rows of another map's fragments, with new serials. Returns their rows here."""
        if self.embeddings.shape[1] == 0:
            self.embeddings = np.zeros((len(self.table), embeddings.shape[1]), np.float32)
        rows, table = self._allocate(len(table)), table.copy()
        table['serial'] = self.table['serial'][rows]
        self.table[rows], self.embeddings[rows, : embeddings.shape[1]] = table, embeddings
        return rows

    def mean_embedding(self) -> Embeddings:
        """Over the map's surface, from a sample of bounded size."""
        rows = thin(np.flatnonzero(self.table['weight']), MEAN_SAMPLE)
        weights = self.table['weight'][rows] * self.table['area'][rows]
        return np.asarray(weights @ self.embeddings[rows] / weights.sum())

    def _allocate(self, count: int) -> Indices:
        if len(self._free) < count:
            self._sweep(count)
            self._free = np.flatnonzero(self.table['serial'][1:] == 0) + 1
        rows, self._free = np.split(self._free, [count])
        self.table['serial'][rows] = self.next_serial + np.arange(count)
        self.next_serial += count
        return rows

    def _sweep(self, wanted: int) -> None:
        """Free the rows that no voxel refers to, and grow if few are."""
        unused = np.bincount(self._grid.layers[LAYER], minlength=len(self.table)) == 0
        self.table[unused], self.embeddings[unused] = np.zeros((), FRAGMENT), 0
        size = (int((~unused).sum()) + wanted) * 4 // 3 + 1024
        if size > len(self.table):
            self.table, self.embeddings = grown(self.table, size), grown(self.embeddings, size)


@kernel
def _overlaps(
    patch: Ids, old: Indices, depth: Lengths, nearer: Lengths
) -> tuple[FeatureRows, Indices]:
    """Sums over each superpixel, and how it covers the `old` fragments. Pixels of -1 are skipped.

    The sums are of pixels, of those that are new or `nearer` than their fragment's, of depth, and
    of its square. Each run of pixels on one fragment gives a column: superpixel, fragment, length.
    """
    totals, runs = np.zeros((patch.max() + 1, 4)), np.empty((3, len(patch)), np.int32)
    last = -1
    for i, own in enumerate(patch):
        if own < 0:
            continue
        totals[own, 0] += 1
        totals[own, 1] += (old[i] == 0) | (depth[i] < nearer[old[i]])
        totals[own, 2] += depth[i]
        totals[own, 3] += depth[i] * depth[i]
        if old[i]:
            if last < 0 or runs[0, last] != own or runs[1, last] != old[i]:
                last += 1
                runs[0, last], runs[1, last], runs[2, last] = own, old[i], 0
            runs[2, last] += 1
    return totals, runs[:, : last + 1]


@kernel
def _heaviest(starts: Indices, columns: Indices, values: Weights) -> Indices:
    """The column of each sparse row's greatest value, or 0."""
    best = np.zeros(len(starts) - 1, np.int64)
    for row in range(len(best)):
        most = 0.0
        for i in range(starts[row], starts[row + 1]):
            if values[i] > most:
                best[row], most = columns[i], values[i]
    return best
