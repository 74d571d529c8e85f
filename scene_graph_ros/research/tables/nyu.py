"""`describe` on single real views, against people's labels in NYU Depth v2's 40 classes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError
from scene_graph_ros.files import reading
from scene_graph_ros.geometry.arrays import Ids
from scene_graph_ros.geometry.poses import pose
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import named
from scene_graph_ros.mapping.describe import describe
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.recordings.folders.capture import pixels_of
from scene_graph_ros.sensors.recordings.folders.tables import lines_of, read_lens
from scene_graph_ros.sensors.recordings.pairs import read_pair

CLASSES = 40  # numbered from 1; 0 is unlabelled, and the last is "other prop"
DEPTH_SCALE = 5000


def table(folder: Path, config: Config) -> Iterator[str]:
    """Pixels count if they are labelled and within the mapper's range. A miss counts as wrong."""
    numbers, frames = class_numbers(folder), 0
    confusion = np.zeros((CLASSES + 1, CLASSES + 1))
    for frame, truth in labelled_views(folder, config):
        frames += 1
        view, predicted = describe(frame, config), np.zeros_like(truth)
        for node in view.graph.nodes:
            predicted[view.ids == node.id] = nyu_class(node, numbers)
        counted = (truth > 0) & (frame.depth > 0) & (frame.depth < config.map.max_depth)
        np.add.at(confusion, (truth[counted], predicted[counted]), 1)
    if not confusion.any():
        raise InputError(f'{folder} has no labelled pixel with depth')
    present = confusion.sum(axis=1) > 0
    hits = confusion.diagonal()[present]
    unions = (confusion.sum(axis=0) + confusion.sum(axis=1))[present] - hits
    yield f'{frames} frames, {present.sum()} classes: mean IoU {np.mean(hits / unions):.2f}'
    yield f'Pixels right: {hits.sum() / confusion.sum():.2f}'


def nyu_class(node: Node, numbers: dict[str, int]) -> int:
    """The NYU class of the node's label, or else of the narrowest class above it that NYU names."""
    return next((numbers[name] for name in node.hierarchy if name in numbers), CLASSES)


def class_numbers(folder: Path) -> dict[str, int]:
    """The NYU class of each of our classes that one of NYU's 894 or 40 names stands for."""
    names: dict[str, int] = {}
    for file, column in (('classes894.txt', 1), ('classes40.txt', 0)):
        with reading(folder / file):
            rows = [line.split(maxsplit=column + 1) for _, line in lines_of(folder / file)]
            names |= {row[-1]: int(row[column]) for row in rows}
    names = {name.replace('refridg', 'refrig'): number for name, number in names.items()}  # sic
    kinds = {name: kind.name for name in names if (kind := named(name))}
    return {kind: names[name] for name, kind in kinds.items()} | names  # a synonym yields to a name


def labelled_views(folder: Path, config: Config) -> Iterator[tuple[Frame, Ids]]:
    """Each row of poses.txt is a frame's name, and its camera's x, y, z, qx, qy, qz and qw."""
    lens = read_lens(folder / 'intrinsics.txt')
    settings = config.changed({'input.intrinsics': lens, 'input.depth_scale': DEPTH_SCALE}).input
    with reading(folder / 'poses.txt'):
        rows = [line.split() for _, line in lines_of(folder / 'poses.txt')]
    for name, *fields in rows:
        values = list(map(float, fields))
        frame = read_pair(folder / f'rgb/{name}.jpg', folder / f'depth/{name}.png', settings)
        with reading(file := folder / f'label40/{name}.png'):
            truth = pixels_of(file).astype(int)
        yield replace(frame, world_T_camera=pose(values[:3], values[3:])), truth
