"""A room's type, from how it looks, what is in it, and its shape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import shapely
import yaml
from scipy.special import softmax

from scene_graph_ros.geometry.arrays import Embeddings
from scene_graph_ros.graph.building import UNTYPED
from scene_graph_ros.graph.model import Node
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.nets import stored
from scene_graph_ros.perception.classes import embed_phrases
from scene_graph_ros.perception.embedding import MODEL

SHIPPED = 'rooms'  # the weights file with the phrases' embeddings, for the default model
CENTER = 0.3  # the share of the classes' mean that is taken off a view
# Evidence is in nats.
SCALE = 250.0  # from a cosine; calibrated on NYU's frames
RARITY = 1.0  # for each step
MARK, USUAL = 2.0, 0.7  # for each class that is present, times the confidence of its surest node
PASSAGE = 3.0  # for a corridor, if the room is shaped like one
STEPS = 12.0  # for a stairwell, if stairs fill the room
WIDEST_PASSAGE = 2.2  # metres
SLENDER = 21.0  # the squared perimeter over the area of a rectangle of 3 to 1
LEAST_CHANCE = 0.3  # of the best type, or the room has none


@dataclass(frozen=True)
class RoomClass:
    """The fields are described at the top of `types.yaml`."""

    looks: list[str]
    usual: list[str]
    marks: tuple[str, ...] = ()
    rarity: int = 0


@cache
def room_types() -> dict[str, RoomClass]:
    table = yaml.safe_load(Path(__file__).with_name('types.yaml').read_bytes())
    return {name: RoomClass(**entry) for name, entry in table.items()}


def phrases() -> list[str]:
    return [phrase for one in room_types().values() for phrase in one.looks]


@cache
def _embeddings(model: str, device: str) -> Embeddings:
    """Of the `phrases`. The text tower loads only for what is not shipped."""
    if model == MODEL:
        arrays, settings = stored.read(stored.path_of(SHIPPED), SHIPPED)
        if settings['phrases'] == phrases():
            return arrays['embeddings']
    return embed_phrases(phrases(), model, device)


def likeness(
    view: Embeddings, classes: Embeddings, model: str = MODEL, device: str = 'auto'
) -> dict[str, float]:
    """The cosine of each type with a sum of image patches' embeddings.

    A sum over many things lies near any vague word, such as `shop`, so a share of the mean of all
    the `classes`' embeddings is taken off it.
    """
    centered = view / np.linalg.norm(view) - CENTER * classes.mean(axis=0)
    cosines = iter((_embeddings(model, device) @ centered).tolist())
    return {
        name: round(max(next(cosines) for _ in one.looks), 5) for name, one in room_types().items()
    }


def classify(
    views: Mapping[str, float], nodes: Iterable[Node], outline: shapely.Polygon, steps: float = 0
) -> tuple[str, float | None]:
    """The likeliest type, and its probability. `views` is from `likeness`, or empty.

    `steps` is the share of the room that stairs take up.
    """
    types, present = room_types(), dict[str, float]()
    for node in nodes:
        for name in node.kind.lineage:
            present[name] = max(present.get(name, 0), node.confidence or 0)
    odds = {
        name: SCALE * views.get(name, 0)
        - RARITY * one.rarity
        + MARK * sum(present.get(kind_of(mark).name, 0) for mark in one.marks)
        + USUAL * sum(present.get(kind_of(usual).name, 0) for usual in one.usual)
        for name, one in types.items()
    }
    is_narrow = outline.buffer(-WIDEST_PASSAGE / 2).area < 0.02 * outline.area
    is_narrow &= 'table' not in present
    odds['corridor'] += PASSAGE * (is_narrow and outline.length**2 > SLENDER * outline.area)
    odds['stairwell'] += STEPS * steps
    chances = softmax(list(odds.values()))
    if chances.max() < LEAST_CHANCE and not views:
        return UNTYPED, None
    return list(odds)[chances.argmax()], round(float(chances.max()), 3)
