"""Removing things from real views, against the outlines that people drew in NYU Depth v2."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.arrays import DepthImage, Ids, Mask
from scene_graph_ros.geometry.masks import grown
from scene_graph_ros.mapping.describe import describe
from scene_graph_ros.rendering.goal_image.drawing import goal_image
from scene_graph_ros.research.tables.nyu import labelled_views

# Of NYU's 40 classes. Those above FLOOR are things, and it is damage to change them.
FLOOR, MOVABLE = 2, (5, 18, 25, 27, 29, 33, 35, 37)
SMALLEST, LARGEST, EACH = 2500, 30_000, 2  # pixels of an outline; and outlines from one frame
LEAST_IOU = 0.4  # with the node that stands for an outline
GONE, DAMAGE, RIM = 0.95, 0.15, 15  # shares of the outline's area; pixels round it that are free


def table(folder: Path, config: Config) -> Iterator[str]:
    """An outline is a connected region of one class, so it may hold several touching things."""
    rows = []
    for frame, classes in labelled_views(folder, config):
        if not (outlines := list(_outlines(classes, frame.depth))[:EACH]):
            continue
        view = describe(frame, config)
        for outline in outlines:
            own = view.ids == (node := int(np.bincount(view.ids[outline]).argmax()))
            if not node or (own & outline).sum() < LEAST_IOU * (own | outline).sum():
                continue
            edit = {'op': 'remove', 'subject': node}
            try:
                changed = goal_image(frame, [edit], view.graph, config=config).changed
            except InputError:
                changed = np.zeros_like(own)
            others = (classes > FLOOR) & (classes != classes[outline][0]) & ~grown(outline, RIM)
            spared = (changed & others).sum() <= DAMAGE * outline.sum()
            rows.append((changed[outline].mean() >= GONE, spared))
    if not rows:
        raise InputError(f'{folder} has no outlined thing that the mapper finds')
    (gone, spared), clean = np.mean(rows, axis=0), np.all(rows, axis=1).mean()
    yield f'{len(rows)} things: {gone:.2f} gone, {spared:.2f} with no damage, {clean:.2f} both'


def _outlines(classes: Ids, depth: DepthImage) -> Iterator[Mask]:
    for number in MOVABLE:
        parts, count = ndimage.label(classes == number, np.ones((3, 3)))
        for outline in (parts == i for i in range(1, count + 1)):
            if SMALLEST < outline.sum() < LARGEST and depth[grown(outline, 8)].all():
                yield outline
