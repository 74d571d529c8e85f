"""Where a new object goes: MCMC from the modes, under the goal solver's tests (6.2 and 6.3)."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from scene_graph_ros.geometry.arrays import BoxRows, Polygons, Scores
from scene_graph_ros.geometry.box import Box, box_rows
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.vocabulary import kind_of
from scene_graph_ros.planning.solver.spots import WallFace
from scene_graph_ros.planning.solver.surfaces import Placement, surfaces
from scene_graph_ros.planning.solver.world import World
from scene_graph_ros.planning.synthesis.floorplan import Ways, keep_out
from scene_graph_ros.planning.synthesis.priors import (
    SIDE_BY_SIDE,
    FurnishingPriors,
    Pairing,
    side_gaps,
)

DRAWS, CHAINS, STEPS, TESTED = 120, 40, 5, 25
STRIDE, HEAT = 0.12, 0.15
GAP = 0.015
ROUGH_OUTLINE = 0.15  # metres between a mapped outline and its wall
ALWAYS = 0.65  # a side that is at a wall in this share of rooms has to be
# What each kind of relation weighs in the score of a place.
MODES, TURNS, SIDES, WALLS, MIRRORED = 12.0, 1.0, 0.5, 2.0, 2.5
ELBOW_ROOM = 0.5  # for keeping away from things that it has nothing to do with
ASTRAY = 0.3  # a chair this far from the modes of its table is left out
MOST_RELATED, MOST_WALLS = 4, 32


class Placer:
    """Finds places in a world that its caller keeps adding to."""

    def __init__(
        self,
        world: World,
        room: SceneGraph,
        priors: FurnishingPriors,
        symmetric: bool,
        rng: np.random.Generator,
    ) -> None:
        self._world, self._priors, self._symmetric, self._rng = world, priors, symmetric, rng
        self._ways, self._keep_out = Ways(world), keep_out(room)
        # Where no wall was seen, only the outline ends a mapped room.
        self._outline = room.rooms[0].polygon.buffer(ROUGH_OUTLINE) if room.rooms else None
        self._walls = [node for node in world.nodes.values() if node.is_a('wall')]

    def place(
        self, node: Node, holder: Node, height: float | None, like: str
    ) -> tuple[float, Box] | None:
        """The best valid place on the holder that the chains find, and its score.

        It also follows the pairings of the class `like`, as a hung TV does those of a stand.
        """
        world, hung = self._world, holder.is_a('wall')
        placement = Placement(node.solid, holder, 'hanging on' if hung else 'standing on', height)
        for spots in surfaces(placement):
            if len(rows := spots.draw(DRAWS, self._rng)):
                break
        else:
            return None
        obstacles = world.obstacles(*self._keep_out)
        under = [holder, *(world.nodes[i] for i in world.below(holder.id))]
        related = self._related(node, holder) + self._related(Node(0, like), holder)

        def scores(rows: BoxRows) -> Scores:
            valid = world.faces_the_room(rows) if hung else spots.carries(rows)
            if valid.any() and self._outline:
                valid[valid] = shapely.covers(self._outline, _footprints(rows[valid]))
            if valid.any():
                valid[valid] = obstacles.clear_of(node, rows[valid], under)
            found = np.full(len(rows), -np.inf)
            if valid.any():
                found[valid] = self._scores(node, holder, rows[valid], related)
            return found

        if not hung:
            extra = np.vstack([rows, *self._proposals(node, holder, related)])
            extra[:, 2] = np.resize(rows[:, 2], len(extra))
            rows = extra
        worth = scores(rows) + HEAT * self._rng.gumbel(size=len(rows))
        order = np.argsort(-worth)[: min(4 * CHAINS, np.isfinite(worth).sum())]
        rows, worth = rows[order], worth[order]
        for _ in range(STEPS * bool(len(rows)) * (not hung)):
            trial, sideways = rows[:CHAINS].copy(), self._rng.integers(2, size=len(rows[:CHAINS]))
            heading = trial[:, 6] + sideways * math.pi / 2
            stride = STRIDE * self._rng.normal(size=len(trial))
            trial[:, :2] += np.transpose([stride * np.cos(heading), stride * np.sin(heading)])
            fresh = scores(trial)
            taken = np.flatnonzero(
                fresh - worth[:CHAINS] > HEAT / 3 * np.log(self._rng.random(len(trial)))
            )
            rows[taken], worth[taken] = trial[taken], fresh[taken]
        best = np.argsort(-worth)
        for i in np.append(best[: TESTED // 2], best[TESTED // 2 :: 8]):
            if len(row := spots.settled(rows[[i]])) and obstacles.clear_of(node, row, under)[0]:
                box = Box.from_row(row[0])
                if not holder.is_a('floor') or self._ways.stay_open(
                    [*world.nodes.values(), node.at(box)]
                ):
                    return float(worth[i]), box
        return None

    def _related(self, node: Node, holder: Node) -> list[tuple[Node, Pairing]]:
        """Its holder and what is on that, where the priors pair them. The most salient first."""
        nodes = self._world.nodes
        level = [i for i, n in nodes.items() if n.kind.structural] * holder.kind.structural
        others = [
            holder,
            *(nodes[i] for i, h in self._world.holders.items() if h in (holder.id, *level)),
        ]
        found = [
            (other, p) for other in others if (p := self._priors.pairing(node.label, other.label))
        ]
        if holder.is_a('floor'):  # a picture is hung over a sofa, not a sofa set under a picture
            found = [pair for pair in found if self._world.holders.get(pair[0].id) == holder.id]
        return sorted(found, key=lambda pair: -pair[1].salience)[:MOST_RELATED]

    def _proposals(
        self, node: Node, holder: Node, related: list[tuple[Node, Pairing]]
    ) -> Iterator[BoxRows]:
        assert node.box
        for other, pairing in related:
            assert other.box
            yield pairing.draw(node.box, other.box, DRAWS, self._rng)
        yield self._mirror_images(node, related)
        if holder.is_a('floor'):
            for wall in self._walls[:MOST_WALLS]:
                rows = WallFace(node.box, wall, 0.0).draw(DRAWS, self._rng)
                rows[:, :2] += GAP * np.transpose([np.cos(rows[:, 6]), np.sin(rows[:, 6])])
                yield rows

    def _mirror_images(self, node: Node, related: list[tuple[Node, Pairing]]) -> BoxRows:
        """The mirror images of the node's duplicates, across the object that they stand by."""
        assert node.box
        twins = box_rows(
            n.box
            for n in self._world.nodes.values()
            if n.box and n.label == node.label and n.box.size == node.box.size
        )
        images = [twins[:0]]
        anchors = (one for one, pairing in related if pairing.salience > 0.3)
        anchor = next((one for one in anchors if one.box and one.label != node.label), None)
        if anchor and self._symmetric:
            sideways, lengthways = ((1, -1, 1), 0.0), ((-1, 1, 1), math.pi)
            for flip, turn in (sideways, lengthways) if anchor.is_a('table') else (sideways,):
                images.append(image := twins.copy())
                image[:, :3] = anchor.solid.placed(anchor.solid.local(twins[:, :3]) * flip)
                image[:, 6] = 2 * anchor.solid.yaw + turn - twins[:, 6]
        return np.vstack(images)

    def _scores(
        self, node: Node, holder: Node, rows: BoxRows, related: list[tuple[Node, Pairing]]
    ) -> Scores:
        by_class, anchors, anchored = dict[str, Scores](), self._priors.anchors(node.label), []
        for other, pairing in related:
            assert other.box
            turns = np.rint((rows[:, 6] - other.box.yaw) / (math.pi / 2)).astype(int) % 4
            closeness = pairing.closeness(rows, other.box)
            anchored += [closeness > ASTRAY] * any(kind_of(name) == other.kind for name in anchors)
            score = MODES * pairing.salience**2 * closeness
            score += TURNS * pairing.salience * np.array(pairing.turns or [0] * 4)[turns]
            score += (
                SIDES
                * pairing.salience
                * (side_gaps(rows, other.box) < SIDE_BY_SIDE)
                @ pairing.sides
            )
            by_class[other.label] = np.maximum(by_class.get(other.label, 0), score)
        total = np.zeros(len(rows)) + sum(by_class.values())
        if anchored:
            total[~np.any(anchored, axis=0)] = -np.inf
        if len(images := self._mirror_images(node, related)):
            apart = np.linalg.norm(rows[:, None, :2] - images[:, :2], axis=2)
            total += MIRRORED * (np.exp(-apart / 0.05) * np.cos(rows[:, 6:] - images[:, 6])).max(
                axis=1
            )
        close = {other.id for other, pairing in related if pairing.salience > 0.3} | {holder.id}
        others = box_rows(
            b
            for i in self._world.carried(holder.id)
            if i not in close and (b := self._world.nodes[i].box)
        )
        if len(others):
            apart = (
                np.linalg.norm(rows[:, None, :2] - others[:, :2], axis=2)
                - others[:, 3:5].mean(axis=1) / 2
            )
            total += ELBOW_ROOM * np.tanh(apart.min(axis=1))
        if holder.is_a('floor') and self._walls:
            shares = np.array(self._priors.wall_shares(node.label))
            gaps = side_gaps(rows, *(wall.solid for wall in self._walls))
            total += WALLS * np.exp(-gaps / 0.1) @ shares**2
            total[(gaps[:, shares >= ALWAYS] > SIDE_BY_SIDE / 2).any(axis=1)] = -np.inf
        return total


def _footprints(rows: BoxRows) -> Polygons:
    return shapely.polygons([Box.from_row(row).corners()[:4, :2] for row in rows])
