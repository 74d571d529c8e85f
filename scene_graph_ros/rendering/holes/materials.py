"""Painting a hole with the materials round it, each up to a clean outline.

Blending all that borders a hole gives the least error, but it smears sockets, cables and clutter
across a bare wall, and the eye finds that at once. So each pixel takes one material: the one that a
random walk from it most often meets (Grady 2006), weighted by how likely that is to go on there.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from scene_graph_ros.geometry.arrays import FeatureRows, Ids, Mask, Pixels, Raster, Weights
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.holes.planes import NO_PLANE, Planes
from scene_graph_ros.rendering.holes.shades import SHADED, Materials, shades_of
from scene_graph_ros.rendering.holes.surroundings import Surroundings
from scene_graph_ros.rendering.smoothing import without_specks

RING = 32  # pixels round the hole, in which the share of each material is measured
LARGE_PLANE = 0.06  # of the hole's rim; a smaller plane is a face of some clutter
BACKDROP = 0.6  # of the share of a plane's commonest material; a rarer one is a thing on it
# Squared distances between shades: up to which a pixel surely shows a material, may show it, or is
# painted with it as one; and that at which a pixel's say in the material's colour is halved.
SURE, NEAR, SAME, BLEND = 0.8, 4, 1.6, 6
# The weight of a material outside its convex hull, and there again if it is no backdrop; beyond a
# crease at which its plane has ended; and behind a plane that need not reach that far.
OUTSIDE, CLUTTER, ENDED, PASSED = 0.1, 0.25, 0.01, 0.3
APART = 0.03  # of their disparity, by which one plane must be before another to hide it
DRAWN = 0.2  # the weight of a pixel of a drawn edge, beside a real one
LEAK = 1e-6  # so that a walk ends even in a part of the hole that touches nothing known


def paint_materials(scene: Surroundings, points: int) -> None:
    """Fill the rest of the hole's `look`, working on a grid of about this many points."""
    step = max(round((scene.hole.sum() / points) ** 0.5), 1)
    window = around(scene.hole, 0, RING)
    grid = tuple(slice(part.start + step // 2, part.stop, step) for part in window)
    apart = cv2.distanceTransform((~scene.hole).view(np.uint8), cv2.DIST_L2, 3)[grid]
    look, known, real = cv2.medianBlur(scene.look, 5)[grid], scene.known[grid], scene.source[grid]
    free = ~known & (apart <= 3 * step)
    rim, ring = known & grown(free, 2), known & (apart < max(RING, 6 * step))
    rows, columns = np.nonzero(scene.hole & ~scene.known)
    if not rim.any() or not len(rows):
        return
    pixels = np.column_stack([columns, rows]).astype(np.float32)
    places = (pixels - np.array([grid[1].start, grid[0].start], np.float32)) / step

    planes = scene.planes.labels[scene.origin[grid][..., 1], scene.origin[grid][..., 0]]
    large = np.bincount(planes[rim], minlength=len(scene.planes.bounds)) > LARGE_PLANE * rim.sum()
    planes, shades = np.where(large[planes], planes, NO_PLANE), shades_of(look)
    materials = Materials.of(SHADED * shades[rim], planes[rim])
    shown = (materials.distances(SHADED * shades, planes) < SURE) & ring[..., None]

    spread, trust = _walks(free, rim), np.where(real[rim], 1, DRAWN)[:, None]
    distances = materials.distances(SHADED * shades[rim], planes[rim])
    members = distances <= distances.min(axis=1, keepdims=True).clip(max=NEAR)
    members &= real[rim][:, None] | (distances < SURE)
    priors, solid = _priors(materials.planes, shown, real)
    scores = _read((spread(trust * members) + LEAK) * priors, places)
    scores *= _unhidden(scene.planes, materials.planes, pixels, _read(solid, places) > 0.5)
    # Materials that hardly differ, or only in their plane, are painted as one, with no seam.
    winners = (materials.distances(materials.shades) < SAME).argmax(axis=1)[scores.argmax(axis=1)]

    kinship = trust * np.exp(-((materials.distances(SHADED * shades[rim]) / SAME) ** 2))
    values = np.column_stack([look[rim], np.ones(len(trust))])
    for number in np.unique(winners):
        own, usual = winners == number, np.median(shades[shown[..., number]], axis=0)
        # What is left of a shadow at the rim must not spread far.
        weights = kinship[:, number] / (1 + ((shades[rim] - usual) ** 2).sum(axis=1) / BLEND)
        weighted = (weights[:, None] + LEAK) * values
        sums = _read(spread(weighted), places[own]) + LEAK * weighted.mean(axis=0)
        painted = sums[:, :-1] / sums[:, -1:]
        # A socket or a cable at the rim makes that rough, but the material itself is not.
        painted[:, 3] = painted[:, 3].clip(max=np.median(look[..., 3][shown[..., number]]))
        scene.look[rows[own], columns[own]] = painted
    scene.look[rows, columns] = cv2.GaussianBlur(scene.look, (3, 3), 0)[rows, columns]


def _priors(planes: Ids, shown: Mask, real: Mask) -> tuple[Raster, Raster]:
    """How likely each material is to go on at each point, given where it is `shown`; and the
    hulls of the backdrops.

    Things are convex more often than not, so a hidden part lies within the hull of the rest.
    A backdrop has one hull, across the hole. Each patch of any other material has its own.
    """
    shares, hulls = shown.mean(axis=(0, 1)), np.zeros(shown.shape, np.float32)
    commonest = (shares * (planes[:, None] == planes)).max(axis=1)
    backdrops = (planes != NO_PLANE) & (shares > BACKDROP * commonest)
    for number, backdrop in enumerate(backdrops):
        inside = without_specks(shown[..., number] & real, 1).view(np.uint8)
        parts = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        for part in [np.vstack(parts)] if parts and backdrop else parts:
            cv2.fillConvexPoly(inside, cv2.convexHull(part), (1,))
        hulls[..., number] = cv2.blur(inside.astype(np.float32), (3, 3))
    outside = np.where(backdrops, OUTSIDE, OUTSIDE * CLUTTER)
    return np.asarray(shares * (hulls + outside), np.float32), hulls * backdrops


def _unhidden(planes: Planes, numbers: Ids, pixels: Pixels, solid: Mask) -> Weights:
    """For each (u, v) and each of some planes, a weight that is low where another is before it.

    A plane hides one that it bounds. It hides any other only where it is known to be `solid`.
    """
    present, columns = np.unique(numbers, return_inverse=True)
    equations, bounds = planes.equations[present], planes.bounds[np.ix_(present, present)]
    levels = equations[:, :2] @ pixels.T + equations[:, 2:]
    weights = np.ones(levels.shape, np.float32)
    for own, other in np.argwhere(bounds):
        weight = ENDED if bounds[other, own] else PASSED
        np.minimum(weights[own], weight, out=weights[own], where=levels[other] > levels[own])
    nearest = (levels[columns] * solid.T).max(axis=0) / (1 + APART)
    weights[(levels < nearest) & (present != NO_PLANE)[:, None]] *= ENDED
    return np.asarray(weights[columns].T)


def _walks(free: Mask, rim: Mask) -> Callable[[FeatureRows], Raster]:
    """A function from values on the rim to an image: their mean where a walk from a pixel ends."""
    count, numbers = int(free.sum()), np.full(free.shape, -1)
    numbers[free], numbers[rim] = np.arange(count), count + np.arange(rim.sum())
    pairs = np.hstack([(one[:-1].ravel(), one[1:].ravel()) for one in (numbers, numbers.T)])
    pairs = pairs[:, pairs.min(axis=0) >= 0]
    size = (count + int(rim.sum()),) * 2
    links = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), size)
    links = (links + links.T)[:count]
    laplacian = sparse.diags_array(links.sum(axis=1) + LEAK) - links[:, :count]
    factors = splu(laplacian.tocsc(), 'MMD_AT_PLUS_A', 0, options={'SymmetricMode': True})

    def spread(values: FeatureRows) -> Raster:
        image = np.zeros((*free.shape, values.shape[1]), np.float32)
        image[rim], image[free] = values, factors.solve(links[:, count:] @ values)
        return image

    return spread


def _read(image: Raster, places: Pixels) -> FeatureRows:
    """Interpolated at each (u, v)."""
    width = 1024  # OpenCV takes a map with short sides only
    maps = np.resize(places, (len(places) // width + 1, width, 2))
    values = cv2.remap(image, maps, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(-1, image.shape[2])[: len(places)]
