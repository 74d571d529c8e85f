"""How likely each class is for a region: its embedding, weighed by the vocabulary's priors."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scene_graph_ros.geometry.arrays import (
    Embeddings,
    Fractions,
    Indices,
    Lengths,
    Probabilities,
    Scores,
    fast_kernel,
    softmax,
)
from scene_graph_ros.graph.vocabulary import STRUCTURE, Kind
from scene_graph_ros.mapping.objects.regions import (
    AREA,
    GROUND,
    GROUNDED,
    INSTANCE,
    LENGTH,
    LEVEL,
    LOOKED,
    NORMAL,
    ON_PLANE,
    POINT,
    Contacts,
    Extents,
    Regions,
    RegionSums,
    union_size,
)
from scene_graph_ros.perception.classes import ClassTable
from scene_graph_ros.perception.embedding import wall_odds

# The priors are tabulated: sizes in steps of a ratio, and heights over the floor in equal steps.
SIZE_BINS, LEAST_SIZE, SIZE_RATIO = 64, 0.02, 1.12
RISE_BINS, RISE_STEP = 40, 0.1
FLAT = 0.9  # the mean normal of a noisy plane is about this long
USUAL_AGREEMENT = 0.75  # the length of the mean of an object's unit `looks`
PICTURES = ('picture', 'poster')
THIN = 0.06  # metres; a class that can be thinner than this may lie in a wall or the floor


class ClassifierParams(NamedTuple):
    """Penalties and bonuses are in nats. One that is 0 is switched off."""

    scale: float = 215.0  # from a cosine to nats
    half_sure: float = 0.035  # the LOOKED sum of an object at which that is halved
    varied: float = 2.6  # and the power of how varied its embeddings are, by which it grows
    parent: float = 0.46  # the share of a class's score that is its parent's
    context: float = 0.23  # the share of what an object's larger neighbours score that is taken off
    rarity: float = 2.4  # for each step of a class's rarity
    machine: float = 1.4  # against a device or an appliance, whose look spreads to its neighbours
    mounted: float = 0.7  # for what is fixed to a wall, which looks much like that wall
    own: float = 1.0  # for a class that the user added
    size_slack_m: float = 0.042
    oversize: float = 60.0  # times the squared log of the ratio to the class's largest
    rise: float = 1.5  # for each metre outside the heights at which a class is found
    flush: float = 3.5  # against a bulky class, for a region that lies in a wall or a floor
    depicted: float = 1.7  # for a picture there, which looks like whatever it shows
    afloat: float = 35.0  # for each metre by which a thing that stands on the floor ends above it
    topless: float = 3.5  # against a table, a sofa or a bed with no level surface
    top_share: float = 0.5  # the share of level surface at which that ends, for a table
    seat_share: float = 0.1  # and for a sofa or a bed
    wall: float = 3.3  # a bare wall looks like whatever is near it, so it needs a start
    bare: float = 1.2  # times the log-odds of a wall by the instance head
    on_level: float = 5.0  # for a floor or a ceiling, in a plane that geometry took for one
    askew: float = 5.5  # against structure whose normals point elsewhere


class Priors(NamedTuple):
    """Log-priors, with a column for each class."""

    base: Scores
    oversize: Scores  # by length, width or height, and then by bin
    fits: Fractions  # the same as factors
    rise: Scores  # by bin; the last is for a region with no floor under it
    flush: Scores  # in a floor, a wall and a ceiling
    structure: Indices  # the columns of those three classes


class Classifier:
    def __init__(self, table: ClassTable, params: ClassifierParams) -> None:
        self.table, self.params, kinds = table, params, table.kinds
        most = np.array([(k.length[1], k.width[1], k.height[1]) for k in kinds]).T
        sizes = LEAST_SIZE * SIZE_RATIO ** np.arange(SIZE_BINS)
        excess = np.log(sizes[:, None] / (most[:, None] + params.size_slack_m).clip(max=1e3))
        oversize = (-params.oversize * excess.clip(0, 1.2) ** 2).astype(np.float32, order='C')
        low, high = np.array([_rises(kind) for kind in kinds]).T
        rises = (np.arange(RISE_BINS)[:, None] + 0.5) * RISE_STEP
        outside = np.maximum(low - rises, rises - high).clip(0, 1.5)
        flush = [[_may_lie_in(plane, kind) for kind in kinds] for plane in STRUCTURE]
        base = np.where(table.own, params.own, [-params.rarity * kind.rarity for kind in kinds])
        self._floors = np.array(['walking on' in kind.affords for kind in kinds])
        rows = {label: row for row, label in enumerate(table.labels)}
        parents = [rows.get(kind.hierarchy[1], row) for row, kind in enumerate(kinds)]
        self._texts = table.embeddings + params.parent * (
            table.embeddings[parents] - table.embeddings
        )
        flush = -params.flush * ~np.array(flush)
        flush[1] += params.depicted * np.isin(table.labels, PICTURES)
        self._biases = np.array([_bias(kind, params) for kind in kinds], np.float32)
        self.moving = np.array([kind.moves for kind in kinds])
        self._level_shares = np.array([_level_share(kind, params) for kind in kinds], np.float32)
        self._highest_foot = np.array([_highest_foot(kind) for kind in kinds], np.float32)
        self.priors = Priors(
            base.astype(np.float32),
            oversize,
            np.exp(oversize),
            (-params.rise * np.vstack([outside, np.zeros(len(kinds))])).astype(np.float32),
            flush.astype(np.float32),
            np.array([table.labels.index(name) for name in STRUCTURE]),
        )

    def scores(self, embeddings: Embeddings) -> Scores:
        """The cosine of each embedding with each class."""
        return embeddings @ self._texts.T

    def directions(self, embeddings: Embeddings) -> Embeddings:
        """Unit vectors in the subspace in which the classes differ; the rest is mostly noise."""
        within = embeddings @ self.table.basis
        return np.asarray(within / (np.linalg.norm(within, axis=1, keepdims=True) + 1e-12))

    def floor_chance(self, embedding: Embeddings) -> float:
        """The probability that a large level surface is a floor, or a covering of one."""
        odds = self.params.scale * self.scores(embedding) + self.priors.base
        odds = np.exp(odds - odds.max()) * self.priors.fits[0, size_bin(1.0)]
        return float(odds[self._floors].sum() / odds.sum())

    def chances(self, regions: Regions, contacts: Contacts) -> Probabilities:
        """(N, classes) probabilities, for regions that are whole objects."""
        params, odds, looked = self.params, np.empty_like(regions.scores), regions.sums[:, LOOKED]
        # Like embeddings are mostly those of the same few patches, whose errors do not cancel.
        agreement = np.linalg.norm(regions.looks, axis=1) / np.maximum(looked, 1e-12)
        varied = (USUAL_AGREEMENT / agreement.clip(0.2)) ** params.varied
        for i in range(len(odds)):
            sharpness = varied[i] * sureness(looked[i], params.half_sure)
            region = regions.sums[i], regions.extents[i], regions.scores[i]
            log_odds(*region, sharpness, self.priors, params, odds[i])
        around = _surroundings(regions, contacts)
        scores = regions.scores / np.maximum(looked, 1e-12).astype('f4')[:, None]
        odds += self._biases - params.context * params.scale * (around @ scores)
        odds[:, self.priors.structure[1]] += params.bare * _bare_wall(regions)
        odds -= params.afloat * (_clearance(regions)[:, None] - self._highest_foot).clip(0, 0.5)
        lacking = (self._level_shares - regions.mean(LEVEL)).clip(0)
        odds -= params.topless * lacking / self._level_shares.clip(1e-6)
        return softmax(odds)


def _surroundings(regions: Regions, contacts: Contacts) -> sparse.csr_array:
    """The share of each region's outline that each neighbour has, weighted towards larger ones."""
    a, b = np.append(contacts.a, contacts.b), np.append(contacts.b, contacts.a)
    length, area = np.tile(contacts.sums[:, LENGTH], 2), regions.sums[:, AREA]
    share = length / np.bincount(a, length)[a] * area[b] / (area[a] + area[b])
    return sparse.csr_array((share.astype('f4'), (a, b)), (len(area),) * 2)


def _bare_wall(regions: Regions) -> Scores:
    """The log-odds that each region is a wall; 0 for one with no instance embedding."""
    vectors = regions.sums[:, INSTANCE:]
    norms = np.linalg.norm(vectors, axis=1)
    return np.where(norms > 0, wall_odds(vectors[:, 0] / norms.clip(1e-30)), 0)


def _clearance(regions: Regions) -> Lengths:
    """The height of each region's lowest point over the floor; 0 where there is no floor."""
    ground, grounded = regions.sums.T[[GROUND, GROUNDED]]
    return (-regions.extents[:, -1] - ground / np.maximum(grounded, 1e-12)) * (grounded > 0)


def _highest_foot(kind: Kind) -> float:
    """How far above the floor this class's visible part may end; infinite if there is no limit."""
    stands = kind.on[:1] == ('floor',) and 'surface' not in kind.on and kind.holds != 'top'
    return 0.55 * kind.height[1] if stands and not kind.is_a('cabinet') else math.inf


def _bias(kind: Kind, params: ClassifierParams) -> float:
    """Makes up for the classes that SigLIP 2 gives to objects too often, or too seldom."""
    machine = bool(kind.among(('device', 'appliance')))
    return params.mounted * (kind.on == ('wall',)) - params.machine * machine


def _level_share(kind: Kind, params: ClassifierParams) -> float:
    """How much of such a thing's surface must face up."""
    if kind.is_a('table'):
        return params.top_share
    return params.seat_share if kind.among(('sofa', 'bed')) else 0.0


def _rises(kind: Kind) -> tuple[float, float]:
    """The heights over the floor between which parts of such a thing are found."""
    low, high = (-math.inf, kind.height[1]) if kind.on == ('floor',) else (-math.inf, math.inf)
    if kind.name == 'floor':
        return -math.inf, 0.3
    if kind.name == 'ceiling':
        return 1.9, math.inf
    half = min(kind.height[1], 3) / 3
    return max(low, kind.elevation[0] - half), min(high, kind.elevation[1] + half)


def _may_lie_in(plane: str, kind: Kind) -> bool:
    if kind.structural:
        return kind.name == plane
    if plane == 'wall':
        return kind.flat == 'upright' or kind.fitted or ('wall' in kind.on and kind.width[0] < THIN)
    return plane in kind.on and kind.height[0] < THIN


@fast_kernel
def sureness(looked: float, half_sure: float) -> float:
    """How much to trust a region's scores, from 0 to 1, given how much it has been looked at."""
    return looked / (looked + half_sure)


@fast_kernel
def size_bin(metres: float) -> int:
    steps = math.log(max(metres, LEAST_SIZE) / LEAST_SIZE) / math.log(SIZE_RATIO)
    return min(int(steps + 0.5), SIZE_BINS - 1)


@fast_kernel
def log_odds(
    sums: RegionSums, extents: Extents, scores: Scores, sharpness: float,
    priors: Priors, params: ClassifierParams, out: Scores,
) -> None:  # fmt: skip
    """Write the log-odds of each class for a region, which may be only part of an object."""
    length, width, height = union_size(extents, extents)
    by_length, by_width = priors.oversize[0, size_bin(length)], priors.oversize[1, size_bin(width)]
    by_height, by_rise = priors.oversize[2, size_bin(height)], priors.rise[-1]
    if sums[GROUNDED] > 0:
        rise = sums[POINT + 2] / sums[AREA] - sums[GROUND] / sums[GROUNDED]
        by_rise = priors.rise[min(max(int(rise / RISE_STEP), 0), RISE_BINS - 1)]
    scale = np.float32(sharpness * params.scale / max(sums[LOOKED], 1e-12))
    for c in range(len(out)):
        out[c] = scale * scores[c] + priors.base[c] + by_rise[c]
        out[c] += by_length[c] + by_width[c] + by_height[c]
    upward = abs(sums[NORMAL + 2]) / sums[AREA]
    sideways = math.hypot(sums[NORMAL], sums[NORMAL + 1]) / sums[AREA]
    for plane in range(3):
        share = np.float32(sums[ON_PLANE + plane] / sums[AREA])
        for c in range(len(out)):
            out[c] += share * share * priors.flush[plane, c]
        if plane == 1:
            bonus, facing = params.wall, sideways
        else:
            bonus, facing = params.on_level * float(share), upward
        out[priors.structure[plane]] += bonus - params.askew * max(FLAT - facing, 0)
