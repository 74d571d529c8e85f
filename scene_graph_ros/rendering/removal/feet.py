"""The low parts of a thing, which only their colour tells from the surface under them."""

import numpy as np

from scene_graph_ros.geometry.arrays import (
    ColorImage,
    Ids,
    Mask,
    Raster,
    thin,
)
from scene_graph_ros.geometry.masks import around, grown
from scene_graph_ros.rendering.holes.shades import logs_of
from scene_graph_ros.rendering.removal.parts import parts_at, slack
from scene_graph_ros.rendering.removal.seeds import (
    GROUND,
    OWN,
    UNSURE,
    Seeds,
)
from scene_graph_ros.rendering.smoothing import nearest_known, without_specks

UNDER = 0.8  # of a shadow's length from the box, within which a thing's feet end
HALO = 4  # times the slack, within which they end on any surface but the ground
CONTRASTS = 0.12, 0.3, 0.7  # logs of the ratios to a surface's colour at which blots are traced
SCRAP = 0.1  # of the largest surface; a smaller one may be all blot, so it has no usual colour


def feet_of(mask: Mask, seeds: Seeds, color: ColorImage, fast: bool) -> Mask:
    """Castors, straps and deep shadows, which depth cannot tell from the surface under them.

    They differ from it in colour, touch the thing, and end near it, as a skirting board does not.
    """
    feet, seeds = np.zeros_like(mask), _over_gaps(seeds, mask)
    near = (seeds.surfaces > 0) & (seeds.gap < 1) & ~grown(mask, 2)
    if not near.any():
        return feet
    window, far = around(near, 0, 0), seeds.gap > UNDER
    far |= (seeds.surfaces != GROUND) & ~grown(mask, HALO * slack(mask))
    far[[0, -1]] = far[:, [0, -1]] = True
    contrasts = _contrasts(logs_of(color[window]), seeds.surfaces[window] * near[window])
    touching, far = grown(mask, slack(mask))[window], far[window]
    for unlike in (contrasts > least for least in (CONTRASTS[:1] if fast else CONTRASTS)):
        # A seam or a thin line that goes on does not take with it the blot that it touches.
        blots = without_specks(unlike, 2)
        ending = unlike & ~parts_at(unlike, far) | blots
        feet[window] |= parts_at(ending & ~grown(parts_at(blots, grown(far, 3)), 2), touching)
    return feet


def _over_gaps(seeds: Seeds, mask: Mask) -> Seeds:
    """With the ground continued where there is no depth, as on a black and glossy foot."""
    window = around(mask, 0.5, 0)
    surfaces, gap, roles = seeds.surfaces.copy(), seeds.gap.copy(), seeds.roles[window]
    gaps, ground = (roles == UNSURE) & (surfaces[window] == 0), surfaces[window] == GROUND
    known = ~gaps & ~grown(mask[window], slack(mask)) & (roles != OWN)
    if gaps.any() and ground[known].any():
        nearest = nearest_known(np.dstack([ground, gap[window]]), known)[0]
        taken = (gaps | mask[window]) & (nearest[..., 0] > 0)
        surfaces[window][taken], gap[window][taken] = GROUND, nearest[taken, 1]
    return seeds._replace(surfaces=surfaces, gap=gap)


def _contrasts(logs: Raster, surfaces: Ids) -> Raster:
    """How much more each pixel differs from its surface's usual colour than most do."""
    areas = np.bincount(surfaces[surfaces > 0])
    large = areas >= SCRAP * areas.max()
    contrasts, scraps = np.where(surfaces > 0, np.inf, 0), (surfaces > 0) & ~large[surfaces]
    for number in np.flatnonzero(large):
        sample, own = thin(logs[surfaces == number], 500), (surfaces == number) | scraps
        usual = np.median(sample, axis=0)
        spread = np.median(abs(sample - usual).max(axis=1))
        contrasts[own] = np.minimum(contrasts[own], abs(logs[own] - usual).max(axis=1) - 2 * spread)
    return contrasts
