"""Which of a node's points a split cuts off."""

import numpy as np
from scipy.spatial import KDTree

from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import Colors, Mask, Points, Weights, thin
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.geometry.neighbours import components
from scene_graph_ros.graph.model import Node
from scene_graph_ros.mapping.corrections.anchors import points_of
from scene_graph_ros.mapping.corrections.model import Request
from scene_graph_ros.perception.superpixels import paint_of

FEWEST = 8  # points on each side
SAMPLE, NEIGHBOURS = 400, 10
COLOR_STEP = 2.0  # times the median step between neighbours, at which a link is weak
SPECK, SMALLEST = 0.03, 0.08  # the least share of a node that a gap parts, and that a cut does


def cut_off(node: Node, request: Request) -> Mask:
    """A mask of its points: beyond the plane, in the box, or the lesser side of the best cut."""
    points = points_of(node)
    if len(points) < 2 * FEWEST:
        raise InputError(f'{node.label} {node.id} is too small to split')
    if request.box:
        part = Box(request.box.center, request.box.size, request.box.yaw).contains(points)
    elif request.point and request.normal:
        part = (points - request.point) @ np.array(request.normal) > 0
    else:
        part = _best_cut(points, node.colors)
    if min(part.sum(), (~part).sum()) < FEWEST:
        low, high = (', '.join(f'{x:.2f}' for x in end) for end in (points.min(0), points.max(0)))
        raise InputError(
            f'that cut leaves {node.label} {node.id} whole; it spans ({low}) to ({high}), so cut '
            'by a plane or a box within that'
        )
    return np.asarray(part)


def _best_cut(points: Points, colors: Colors | None) -> Mask:
    """At a gap; failing that, the normalized cut (Shi and Malik) by nearness and colour."""
    sample = thin(points, SAMPLE)
    tree = KDTree(sample)
    gaps, near = (side[:, 1:] for side in tree.query(sample, k=NEIGHBOURS + 1))
    cost = (gaps / (2 * np.median(gaps) + 1e-9)) ** 2
    if colors is not None:
        paint = paint_of(np.ascontiguousarray(thin(colors, SAMPLE))[None])[0].astype(float)
        steps = np.linalg.norm(paint[near] - paint[:, None], axis=2)
        cost += (steps / (COLOR_STEP * np.median(steps) + 1e-9)).clip(max=3) ** 2
    links = np.zeros((len(sample), len(sample)))
    np.put_along_axis(links, near, np.exp(-cost.clip(max=12)), axis=1)
    links += links.T
    piece = components(len(links), *np.nonzero(links))
    order = np.argsort(-(sizes := np.bincount(piece)), kind='stable')
    if len(order) > 1 and sizes[order[1]] > SPECK * len(sample):
        side = piece == order[1]
    else:
        main = piece == order[0]
        sample, side = sample[main], _normalized_cut(links[np.ix_(main, main)])
    part = side[KDTree(sample).query(points)[1]]
    return np.asarray(part if 2 * part.sum() <= len(part) else ~part)


def _normalized_cut(links: Weights) -> Mask:
    """The best threshold on any of the first few eigenvectors: the very first may mark a speck."""
    degree, least = links.sum(axis=1), max(round(SMALLEST * len(links)), 1)
    scale = degree**-0.5
    vectors = np.linalg.eigh(links * scale * scale[:, None])[1][:, -6:-1] * scale[:, None]
    offers = []
    for order in np.argsort(vectors, axis=0).T:
        volume = np.cumsum(degree[order])[:-1]
        crossing = volume - 2 * np.cumsum(np.tril(links[np.ix_(order, order)]).sum(axis=1))[:-1]
        cost = (crossing / volume + crossing / (degree.sum() - volume))[
            least - 1 : len(links) - least
        ]
        offers.append((cost.min(), order[: int(cost.argmin()) + least]))
    return np.isin(np.arange(len(links)), min(offers, key=lambda offer: offer[0])[1])
