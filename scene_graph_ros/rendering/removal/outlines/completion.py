"""What the vote of the candidates leaves out of a thing, or takes from its neighbours.

SAM 2 is asked again: for the legs or the pedestal, and for whatever lies at each doubtful place
beside the body. A region that it outlines then goes or stays as a whole.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from scene_graph_ros.geometry.arrays import Indices, Mask, Pixels, Probabilities
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.rendering.removal.outlines.closeup import (
    SURE,
    Answers,
    Closeup,
    Prompt,
    bounds_of,
    means,
    spread,
)
from scene_graph_ros.rendering.removal.outlines.stands import StandSpace, stand_space
from scene_graph_ros.rendering.removal.parts import inset, part_areas, parts_at

LIKELY = 0.4  # the chance at which a pixel is the thing's
UNDOUBTED = 0.85  # and at which it is, even in a neighbour's outline or apart from the body
PROBES = 4  # doubtful places that are asked about
FAINTEST = 0.2  # the least worth of such a place
SMALLEST = 0.005  # of the body; a smaller region is noise on its outline
VERY_SURE = 0.7  # the least confidence of a neighbour's mask
MOST, VOTED = 0.6, 0.25  # a region goes if the map gives the thing this share, or the vote does
WITHIN = 0.85  # of a region, for it to count as inside another
OVERLAP = 0.3  # of the body; a mask that holds more is not of a neighbour alone
OVERGROWN = 0.3  # a region that adds more to the thing's `oversize` is another thing
THIN, WIDE = 5, 11  # cells across a leg that only SAM 2 finds, and across one that depth shows
THIN_VOTES, WIDE_VOTES = 0.25, 0.7
PROUD = 0.03  # the log of the ratio of depths by which a leg is in front of what is on each side
ALIKE = 0.25  # the log of the ratio of two colours of one material
FOOTED = 0.4  # of the place where a pedestal ends, which its foot covers


class Regions(NamedTuple):
    """Connected parts of some masks outside the body, and the number of each one's mask."""

    masks: Mask
    sources: Indices


def completed(closeup: Closeup, first: Answers, chances: Probabilities) -> Probabilities:
    """The chances of the `first` answers' vote, with whole regions added and taken away."""
    if not closeup.own.any():
        return chances
    # If the vote is split among the things in one node, the likeliest and largest is the body.
    chances = chances / max(np.quantile(chances[closeup.own], 0.8), LIKELY)
    if not (areas := part_areas(parts_at(chances > 0.5, closeup.own))).any():
        return chances
    body = 2 * areas >= areas.max()
    stand = closeup.site and stand_space(closeup.site, np.asarray(closeup.points), body)
    whole = chances * grown(
        parts_at(chances > LIKELY, body | closeup.own & (chances > UNDOUBTED)), 1
    )
    asked, places = [first], _doubts(closeup, chances, body)
    if stand and (prompts := _stand_prompts(body, stand)):
        asked.append(closeup.ask(prompts))
        whole = np.maximum(whole, _stand(closeup, asked[-1], body, stand))
        places = ([spread(stand.foot, 1), *places] if stand.foot.any() else places)[:PROBES]
    if places:
        asked.append(closeup.ask([Prompt(place) for place in places]))
    answers = Answers.joined(asked)
    if (regions := _regions(closeup, answers, body)) is None:
        return whole
    going = _belonging(closeup, regions.masks, chances, body, stand)
    going, staying = _settled(answers, regions, going, body)
    for mask, source in zip(regions.masks[going], regions.sources[going], strict=True):
        whole = np.maximum(whole, expit(answers.logits[source]) * grown(mask, 2))
    neighbours = (answers.logits[regions.sources[staying]] > 0).any(axis=0)
    return np.asarray(whole * (~neighbours | (chances > UNDOUBTED)))


def _stand_prompts(body: Mask, stand: StandSpace) -> list[Prompt]:
    """A box that reaches as far as the legs do is enough for SAM 2 to find them."""
    boxes = [bounds_of(body | extent) for extent in stand.extents if extent.any()]
    points = spread(body, 2)
    if stand.foot.any():
        points[1] = spread(stand.foot, 1)[0]
    return [Prompt(points[:0], box) for box in boxes] + [Prompt(points, box) for box in boxes[:1]]


def _stand(closeup: Closeup, answers: Answers, body: Mask, stand: StandSpace) -> Probabilities:
    """Legs and stems, by the vote of some answers and by depth.

    A thin one needs few votes. What is wider may be the floor or the wall between legs, so it needs
    many, and a depth that is under the body.
    """
    votes = np.maximum(expit(2 * answers.logits).mean(axis=0), body)
    thin = cv2.morphologyEx(votes, cv2.MORPH_TOPHAT, np.ones((THIN, THIN), np.uint8))
    wide = votes * grown(stand.filled | closeup.unmeasured, 1)
    ridges = cv2.morphologyEx(closeup.nearness, cv2.MORPH_TOPHAT, np.ones((1, WIDE), np.uint8))
    proud = (ridges > PROUD) & stand.filled & (~closeup.others if stand.foot.any() else closeup.own)
    if closeup.site and closeup.site.kind.is_a('screen'):  # its foot is flat, but has its colour
        bezel = np.median(closeup.light[body & ~grown(body, -2)], axis=0)
        proud |= stand.filled & ~closeup.others & (abs(closeup.light - bezel).max(axis=2) < ALIKE)
    chances = LIKELY * np.max([thin / THIN_VOTES, wide / WIDE_VOTES, np.float32(2) * proud], axis=0)
    found = parts_at((chances > LIKELY) & grown(stand.seen, 1) & ~grown(body, 1), grown(body, 3))
    count, labels = cv2.connectedComponents(found.view(np.uint8))
    parts = labels == np.arange(1, count)[:, None, None]
    return np.asarray(chances * grown(parts[means(parts, closeup.others)[0] < MOST].any(axis=0), 2))


def _doubts(closeup: Closeup, chances: Probabilities, body: Mask) -> list[Pixels]:
    """Points in the largest patches beside the body that the map or the vote gives to the thing."""
    patches = (closeup.claimed | (chances > VOTED)) & ~grown(body, 1)
    patches = parts_at(patches, grown(body, 3) | closeup.own)
    apart, size = cv2.distanceTransform((~body).view(np.uint8), cv2.DIST_L2, 3), body.sum() ** 0.5
    worth = inset(patches) ** 0.5 * (0.5 + closeup.own + chances) / (1 + 3 * apart / size)
    worth, places = cv2.blur(worth, (3, 3)) * patches, list[Pixels]()
    v, u = np.ogrid[: body.shape[0], : body.shape[1]]
    while len(places) < PROBES and worth.max() > FAINTEST:
        row, column = np.unravel_index(worth.argmax(), worth.shape)
        places.append(np.add([[column, row]], 0.5) / body.shape[::-1])
        worth = worth * (np.hypot(v - row, u - column) / max(size / 2, 4)).clip(max=1) ** 2
    return places


def _regions(closeup: Closeup, answers: Answers, body: Mask) -> Regions | None:
    """The parts of sure masks that have edges of their own, and touch the body or hold seeds."""
    outside, near, found = ~grown(body, 1), grown(body, 3) | closeup.own, []
    for source in np.flatnonzero(answers.confidences > SURE):
        rest = (answers.logits[source] > 0) & outside
        labels = np.asarray(cv2.connectedComponents(rest.view(np.uint8))[1], np.int32)
        large = np.bincount(labels.ravel()) >= max(SMALLEST * body.sum(), 4)
        found += [(labels == i, source) for i in np.unique(labels[near & rest]) if large[i]]
    if not found:
        return None
    masks, sources = map(np.array, zip(*found, strict=True))
    crisp = closeup.are_crisp(masks, ~grown(body, 2))
    return Regions(masks[crisp], sources[crisp]) if crisp.any() else None


def _belonging(
    closeup: Closeup, masks: Mask, chances: Probabilities, body: Mask, stand: StandSpace | None
) -> Mask:
    """Which of some regions the map or the vote gives to the thing, or are its pedestal's foot."""
    own, claimed, voted, others, touching = means(
        masks, closeup.own, closeup.claimed, chances, closeup.others, grown(body, 3)
    )
    going = (own > MOST) | (touching > 0) & ((claimed > MOST) | (voted > VOTED))
    going[going] = closeup.oversize(masks[going] | body) < closeup.oversize(body[None]) + OVERGROWN
    if stand and stand.foot.any():
        under = means(masks, grown(stand.filled | stand.seen & closeup.unmeasured, 1))[0]
        going |= (under > WITHIN) & (masks[:, stand.foot].mean(axis=1) > FOOTED) & (others < MOST)
    return np.asarray(going)


def _settled(answers: Answers, regions: Regions, going: Mask, body: Mask) -> tuple[Mask, Mask]:
    """Which regions go after all, and which are whole neighbours.

    No part of a neighbour goes, whatever the map says of it: a cup's node may hold the nearest of
    the pens in a pot.
    """
    masks, sources = regions
    shared = np.count_nonzero(answers.logits[:, body][sources] > 0, axis=1)
    alone = (shared < OVERLAP * body.sum()) & (shared < masks.sum(axis=(1, 2)))
    staying = ~going & alone & (answers.confidences[sources] > VERY_SURE)
    staying &= means(masks, masks[going & alone].any(axis=0))[0] < WITHIN
    return going & (means(masks, masks[staying].any(axis=0))[0] < WITHIN), staying
