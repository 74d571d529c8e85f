"""Rooms from above, as pictures."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scene_graph_ros.geometry.arrays import Points, thin
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.palette import color_of
from scene_graph_ros.graph.vocabulary import UNNAMED
from scene_graph_ros.planning.goal import Goal
from scene_graph_ros.planning.solver.world import footprint_of

PAPER, INK, FAINT = (250, 250, 247), (35, 38, 45), (200, 202, 206)
ADDED = 20, 160, 60
_FINE = 2  # drawn this much larger, and reduced, since Pillow's lines are not smoothed
Color = tuple[int, ...]


class Plan:
    """A top view that is large enough for these graphs, with x to the right and y up."""

    def __init__(self, graphs: Sequence[SceneGraph], side: int, caption: str) -> None:
        corners = [node.box.corners()[:, :2] for g in graphs for node in g.nodes if node.box]
        self._low, span = np.vstack(corners).min(axis=0), np.ptp(np.vstack(corners), axis=0)
        self._margin, self._scale = 24 * _FINE, (side - 48) * _FINE / max(span.max(), 1e-3)
        width, height = (span * self._scale + 2 * self._margin).astype(int).tolist()
        lines = caption.count('\n') + 1
        self._font, self._bottom = ImageFont.load_default(12 * _FINE), height + 16 * _FINE * lines
        self._image = Image.new('RGB', (max(width, side * _FINE * 2 // 3), self._bottom), PAPER)
        self._pen, self._taken = ImageDraw.Draw(self._image, 'RGBA'), list[Sequence[float]]()
        self._pen.text((self._margin, 8 * _FINE), caption, INK, self._font)

    def _at(self, points: Points) -> list[tuple[float, float]]:
        pixels = (np.atleast_2d(points)[:, :2] - self._low) * self._scale + self._margin
        return [(x, self._bottom - y) for x, y in pixels.tolist()]

    def room(self, graph: SceneGraph) -> None:
        """Each box filled with its class's colour, and its front edge drawn heavier."""
        for node in sorted(
            graph.nodes,
            key=lambda node: (
                not node.is_a('floor'),
                round(node.box.bottom, 1) if node.box else 0,
                not node.is_a('chair'),
            ),
        ):
            if node.box is None or node.is_a('ceiling'):
                continue
            corners = self._at(np.array(footprint_of(node).exterior.coords))
            fill = {'floor': (236, 233, 226), 'wall': INK}.get(node.kind.name, color_of(node))
            self._pen.polygon(corners, (*fill, 215), FAINT if node.is_a('floor') else INK)
            if not node.kind.structural:
                self._pen.line([corners[0], corners[3]], INK, 2 * _FINE)

    def outline(self, node: Node, color: Color, width: int = 2) -> None:
        if node.box:
            self._pen.polygon(self._at(node.box.corners()[:4]), None, color, width * _FINE)

    def dots(self, points: Points, color: Color) -> None:
        self._pen.point(self._at(thin(points, 30_000)), color)

    def line(self, start: Sequence[float], end: Sequence[float], color: Color) -> None:
        self._pen.line(self._at(np.array([start, end])), color, 2 * _FINE)

    def labels(self, nodes: Iterable[Node]) -> None:
        """Write the labels, largest node first, skipping any that would cover another."""
        boxed = [
            (n, n.box) for n in nodes if n.box and not n.kind.structural and n.label != UNNAMED
        ]
        for node, box in sorted(boxed, key=lambda pair: -pair[1].volume):
            place, text = self._at(np.array(box.center))[0], ' '.join(node.label.split())[:24]
            a, b, c, d = span = self._pen.textbbox(place, text, self._font, 'mm')
            if not any(
                a < r and left < c and b < low and top < d for left, top, r, low in self._taken
            ):
                self._taken.append(span)
                self._pen.text(
                    place, text, INK, self._font, 'mm', stroke_width=2, stroke_fill=PAPER
                )

    def picture(self) -> Image.Image:
        return self._image.reduce(_FINE)


def sheet(pictures: Sequence[Image.Image], columns: int = 4) -> Image.Image:
    width, height = np.max([picture.size for picture in pictures], axis=0).tolist()
    rows, columns = -(-len(pictures) // columns), min(columns, len(pictures))
    page = Image.new('RGB', (width * columns, height * rows), PAPER)
    for i, picture in enumerate(pictures):
        page.paste(picture, (i % columns * width, i // columns * height))
    return page


def steps_picture(goal: Goal) -> Image.Image:
    """A furnished room after each of its steps, with what that step added outlined."""
    new, pictures = [goal.graph.node(move.id) for move in goal.moves], []
    for number, step in enumerate(goal.steps, start=1):
        plan = Plan([goal.graph], 460, f'{number}. {step.text:.64}')
        nodes = [node for node in new if node.extra['step'] <= number]
        plan.room(SceneGraph([*goal.before.nodes, *nodes]))
        for node in (node for node in nodes if node.extra['step'] == number):
            plan.outline(node, ADDED)
        plan.labels(nodes)
        pictures.append(plan.picture())
    return sheet(pictures)
