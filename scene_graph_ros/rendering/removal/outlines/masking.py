"""From a thing's seeds to its outline in the colour image."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, log
from scene_graph_ros.geometry.arrays import ColorImage, DisparityImage, Ids, Mask, thin
from scene_graph_ros.geometry.masks import Window, around, grown, watershed
from scene_graph_ros.graph.vocabulary import plain
from scene_graph_ros.rendering.disparity import NOISE
from scene_graph_ros.rendering.image_key import ImageKey
from scene_graph_ros.rendering.removal.outlines.candidates import (
    FEWEST_SEEDS,
    candidates,
    consensus,
)
from scene_graph_ros.rendering.removal.outlines.closeup import Answers, Closeup
from scene_graph_ros.rendering.removal.outlines.completion import LIKELY, completed
from scene_graph_ros.rendering.removal.outlines.limbs import with_limbs
from scene_graph_ros.rendering.removal.outlines.stands import stand_space
from scene_graph_ros.rendering.removal.parts import bulk, core, part_areas, parts_at, sampled, slack
from scene_graph_ros.rendering.removal.seeds import (
    BACKGROUND,
    FURNITURE,
    LOOSE,
    OWN,
    UNSURE,
    Seeds,
)

if TYPE_CHECKING:
    from scene_graph_ros.nets.sam import ImageFeatures, Sam

FRAME_TILES, CROP_TILES = 6, 4  # SAM's input size; each tile takes 0.2 s on one core
SURROUNDINGS = 0.7  # of the seeds' size, within which the rest of a thing is looked for
GLANCE = 80, 60  # pixels at which the whole frame is searched for the space under a thing
# What is removed had better be whole, so it takes in what only some of the masks have. What is cut
# out to be drawn had better be clean, so it follows the best mask.
DECISIVE, CUT_DECISIVE, CUT_LIKELY = 0.7, 4.0, 0.5
PINHOLE = 0.03  # of a mask; a smaller hole in it is noise, or too small to keep
FLOOD = 2.5  # a mask with this many times as much background as seeds is of a wall or a floor


class Outline:
    """One thing's, by colour edges. `disparity` has no holes."""

    def __init__(self, color: ColorImage, disparity: DisparityImage, seeds: Seeds) -> None:
        self._color, self._disparity, self.seeds = color, disparity, seeds

    @cached_property
    def whole(self) -> Mask:
        """For removing the thing."""
        return self._by_edges()

    @cached_property
    def clean(self) -> Mask:
        """For drawing it elsewhere."""
        return self.whole

    def _by_edges(self) -> Mask:
        """Flood from the seeds and from the background until they meet at a colour edge."""
        own, reach = self.seeds.roles == OWN, slack(self._color)
        mask, window = np.zeros_like(own), around(own, 0.2, 4 * reach)
        own, roles = own[window].copy(), self.seeds.roles[window]
        unsure = grown(own, reach) | (np.isin(roles, (LOOSE, UNSURE)) & grown(own, 3 * reach))
        mask[window] = (watershed(self._color[window], core(own, reach), ~unsure) > 0) | own
        return with_limbs(mask, self.seeds, self._color, self._disparity)


class SamOutline(Outline):
    """By SAM 2. Its masks are empty if the seeds are on a bare wall or floor."""

    def __init__(
        self, sam: 'Sam', crop: bool, color: ColorImage, disparity: DisparityImage, seeds: Seeds
    ) -> None:
        super().__init__(color, disparity, seeds)
        self._sam, self._crop = sam, crop

    @cached_property
    def whole(self) -> Mask:
        if not (mask := self._voted(DECISIVE, LIKELY)).any():
            return mask
        mask |= part_areas(~mask) < PINHOLE * mask.sum()
        mask, site = with_limbs(mask, self.seeds, self._color, self._disparity), self.seeds.site
        leafy = site is None or site.kind.is_a('plant')
        return mask | _thin_parts(mask, self._disparity, self.seeds.roles) if leafy else mask

    @cached_property
    def clean(self) -> Mask:
        mask = grown(grown(self._voted(CUT_DECISIVE, CUT_LIKELY), 2), -2)
        return parts_at(mask, core(mask, 3 * slack(mask)))

    @cached_property
    def _asked(self) -> tuple[Window, Closeup, Answers]:
        sam, color = self._sam, self._color
        window = _window(self._disparity, self.seeds, self._crop)
        if self._crop:
            features = _features(sam, ImageKey(color[window]), CROP_TILES)
        else:  # the whole frame's features serve for every thing in it
            features = _features(sam, ImageKey(color), FRAME_TILES)
            features, window = features.within(window, color.shape[:2])
        closeup = Closeup(sam, features, window, color, self._disparity, self.seeds)
        return window, closeup, candidates(closeup)

    def _voted(self, decisive: float, likely: float) -> Mask:
        (window, closeup, answers), roles = self._asked, self.seeds.roles
        own, mask = roles == OWN, np.zeros(roles.shape, bool)
        chances = completed(closeup, answers, consensus(closeup, answers, decisive))
        mask[window] = cv2.resize(chances, mask[window].shape[::-1]) > likely
        # What has no depth may be the black part of the thing, unless it runs out of the window.
        runs_out = closeup.run_out(chances[None] > likely)[0]
        spilt = (BACKGROUND, FURNITURE, UNSURE) if runs_out else (BACKGROUND,)
        flooded = np.isin(roles[mask], spilt).sum() > FLOOD * own.sum()
        if flooded and _is_flush(own, mask, self._disparity):  # the node is a patch of a surface
            return np.zeros_like(mask)
        if flooded or (mask & own).sum() < FEWEST_SEEDS * own.sum():
            mask = self._by_edges()
        return mask & parts_at(grown(mask, slack(mask)), bulk(own & mask))  # a foot may be apart


def outliner(
    config: Config, crop: bool = False
) -> Callable[[ColorImage, DisparityImage, Seeds], Outline]:
    """SAM 2 if it is to be had.

    With `crop`, only the thing's surroundings are read, which is quicker and finer if nothing else
    in the frame is wanted.
    """
    sam = _segmenter(config.images.segmenter, config.compute.device)
    return partial(SamOutline, sam, crop) if sam else Outline


@lru_cache(1)
def _segmenter(name: str, device: str) -> 'Sam | None':
    if plain(name) in ('', 'none'):
        return None
    from scene_graph_ros.nets.sam import Sam

    try:
        return Sam(name, device)
    except InputError as error:
        log.warning(f'{error}. Until then, things are outlined by colour edges, which is rougher')
        return None


@lru_cache(6)
def _features(sam: 'Sam', image: ImageKey, tiles: int) -> 'ImageFeatures':
    return sam.embed(image.pixels, tiles)


def _window(disparity: DisparityImage, seeds: Seeds, crop: bool) -> Window:
    """Round the seeds, and down to where legs or a pedestal may end."""
    own, reach = bulk(seeds.roles == OWN), slack(disparity)
    covered = np.zeros_like(own)
    covered[around(own, 0.3 if crop else SURROUNDINGS, (4 if crop else 10) * reach)] = True
    if seeds.site:
        points, small = seeds.site.points(disparity, np.s_[:, :], GLANCE), sampled(own, GLANCE)
        if stand := stand_space(seeds.site, points, small):
            covered[around(sampled(stand.seen | small, own.shape[::-1]), 0, 4 * reach)] = True
    return around(covered, 0, 0)


def _is_flush(own: Mask, surface: Mask, disparity: DisparityImage) -> bool:
    """Whether some pixels lie in the plane of the rest of a surface."""
    rest, patch = (thin(np.argwhere(one), 300) for one in (surface & ~own, own))
    plane, *_ = np.linalg.lstsq(np.c_[rest, np.ones(len(rest))], disparity[tuple(rest.T)], None)
    return bool(np.median(disparity[tuple(patch.T)] - patch @ plane[:2] - plane[2]) < NOISE)


def _thin_parts(mask: Mask, disparity: DisparityImage, roles: Ids) -> Mask:
    """Leaves that are too thin for the network: seeds in front of what is on each side."""
    reach = slack(mask)
    square = np.ones((4 * reach + 1,) * 2, np.uint8)
    ridges = cv2.morphologyEx(disparity, cv2.MORPH_TOPHAT, square) > 2 * NOISE
    return parts_at(ridges & (roles == OWN), grown(mask, 2))
