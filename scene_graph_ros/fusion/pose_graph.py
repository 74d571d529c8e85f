"""How far each submap had drifted, given that SLAM has just corrected the newest.

SLAM says only that the end of the path was wrong. Odometry links each submap to the next, and the
surfaces that two submaps both saw must coincide; together they say where the error arose. This is
solved for x, y and yaw, since gravity keeps the rest from drifting far.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from scene_graph_ros.geometry.arrays import (
    Angles,
    Directions,
    Indices,
    Jacobians,
    Lengths,
    Parameters,
    Points,
    Pose,
    Residuals,
    Weights,
)
from scene_graph_ros.geometry.grid import cell_numbers
from scene_graph_ros.geometry.poses import transform

SLIP, SWERVE = 0.02, 0.005  # of odometry over one metre: metres and radians
SLAM_ERROR = 0.01, 0.003  # metres and radians
SURFACE_ERROR = 0.05  # metres; more than a patch's noise, as neighbours err together
ONSETS = (0.0, 0.2, 0.4, 0.6, 0.8)  # shares of the path after which the drift may have begun
ROUNDS = (0.8, 0.6, 0.5, 0.4, 0.3, 0.3, 0.25, 0.25, 0.25, 0.25)  # metres; patches pair within cells
GATE = 0.15  # of a cell; patches that are further apart than this count for little
FACING = 0.9  # the least cosine between the normals of a pair
CLEARLY = 1.02  # times the agreement, for another explanation to beat steady drift
_STIFF = 1e-4


class Patches(NamedTuple):
    """Small pieces of upright surface. `submaps` is the row of each one's submap, or -1."""

    points: Points
    normals: Directions
    submaps: Indices


class _Terms(NamedTuple):
    """Weighted residuals, with the unknowns that each depends on and its slopes along them."""

    residuals: Residuals
    unknowns: Indices
    slopes: Jacobians


@dataclass(frozen=True, eq=False)
class PoseGraph:
    """Submaps in the order of the path. A state is (N, 3): each one's move in x, y and yaw."""

    eyes: Points  # (N, 3); a submap turns about its own
    travel: Lengths  # (N,) metres of path from the one before, or from what does not move
    patches: Patches
    new_T_old: Pose  # the correction at the end of the path

    def solve(self, unless_drifted: Pose) -> Pose:
        """(N, 4, 4): new_T_old for each submap.

        If the surfaces agree best as they are, all get the one transform `unless_drifted`.
        """
        rng, along = np.random.default_rng(0), np.cumsum(self.travel) / (self.travel.sum() + _STIFF)
        # Matching surfaces finds only a nearby optimum, so start from the guess that fits best.
        guesses = [np.where(along > onset, self.travel, 0) for onset in ONSETS]
        states = [*map(self._relaxed, guesses), _as_state(unless_drifted, self.eyes)]
        scores = np.array([self._agreement(state) for state in states])
        best = int(scores.argmax()) if scores.max() > CLEARLY * scores[0] else 0
        if best == len(guesses):
            return np.tile(unless_drifted, (len(along), 1, 1))
        state, guess = states[best], guesses[best]
        for cell in ROUNDS:
            state = _step(state, [*self._links(state, self.travel), self._fits(state, cell, rng)])
        return self._poses(state, np.cumsum(guess) / max(guess.sum(), _STIFF))

    def _relaxed(self, travel: Lengths) -> Parameters:
        """The state from odometry alone, if it could slip over these lengths."""
        state = np.zeros((len(travel), 3))
        for _ in range(2):
            state = _step(state, self._links(state, travel))
        return state

    @property
    def _end(self) -> Parameters:
        return np.asarray(_as_state(self.new_T_old, self.eyes[-1:])[0])

    def _links(self, state: Parameters, travel: Lengths) -> list[_Terms]:
        """Constraints from odometry between submaps, and from SLAM's pose for the last one."""
        rows, own = np.arange(len(state)), np.arange(3)
        before = np.vstack([np.zeros(3), state[:-1]])
        strides = np.diff(self.eyes[:, :2], axis=0, prepend=self.eyes[:1, :2])
        turned = _turned(strides, before[:, 2])
        residuals = state - before - np.pad(turned - strides, ((0, 0), (0, 1)))
        weights = 1 / np.outer(np.sqrt(np.maximum(travel, _STIFF)), (SLIP, SLIP, SWERVE))
        levers = np.column_stack([turned[:, 1], -turned[:, 0], np.zeros(len(rows))])
        slopes = np.dstack([weights, -weights, weights * levers])
        here = 3 * rows[:, None] + own
        unknowns = np.dstack([here, here - 3, here - own - 1])
        trust = 1 / np.take(SLAM_ERROR, (0, 0, 1))
        return [
            _Terms((weights * residuals).ravel(), unknowns.reshape(-1, 3), slopes.reshape(-1, 3)),
            _Terms(trust * (state[-1] - self._end), here[-1:].T, trust[:, None]),
        ]

    def _placed(self, state: Parameters) -> tuple[Points, Directions, Directions]:
        """The patches' points, their level normals, and their offsets from their submaps' eyes."""
        points, normals, rows = self.patches
        moves, eyes = np.vstack([state, np.zeros(3)])[rows], self.eyes[rows, :2]
        arms = _turned(points[:, :2] - eyes, moves[:, 2])
        placed = np.column_stack([eyes + arms + moves[:, :2], points[:, 2]])
        return placed, _turned(normals[:, :2], moves[:, 2]), arms

    def _pairs(
        self, points: Points, normals: Directions, cell: float, rng: np.random.Generator
    ) -> tuple[Indices, Indices, Directions, Lengths]:
        """Pairs of patches that share a cell and face one way, with their normal and gap.

        Pairs are drawn at random, since nearest neighbours would come from the same copy of a
        surface.
        """
        cells = cell_numbers(points + rng.uniform(0, cell, 3), cell)
        sectors = (np.arctan2(normals[:, 1], normals[:, 0]) / (np.pi / 2) + rng.random()) % 4
        order = np.argsort(4 * cells + sectors.astype(int) + rng.random(len(cells)))
        a, b, rows = order[:-1], order[1:], self.patches.submaps
        alike = np.einsum('ij,ij->i', normals[a], normals[b]) > FACING
        paired = alike & (cells[a] == cells[b]) & (rows[a] != rows[b])
        a, b = a[paired], b[paired]
        normal = (normals[a] + normals[b]) / 2
        return a, b, normal, np.einsum('ij,ij->i', normal, (points[a] - points[b])[:, :2])

    def _agreement(self, state: Parameters) -> float:
        points, normals, _ = self._placed(state)
        gaps = self._pairs(points, normals, ROUNDS[2], np.random.default_rng(0))[3]
        return float(_likeness(gaps, SURFACE_ERROR).sum())

    def _fits(self, state: Parameters, cell: float, rng: np.random.Generator) -> _Terms:
        points, normals, arms = self._placed(state)
        a, b, normal, gaps = self._pairs(points, normals, cell, rng)
        weights, unknowns, slopes = _likeness(gaps, GATE * cell) / SURFACE_ERROR, [], []
        for side, sign in ((a, 1), (b, -1)):
            torque = arms[side, 0] * normal[:, 1] - arms[side, 1] * normal[:, 0]
            slopes.append(sign * weights[:, None] * np.column_stack([normal, torque]))
            unknowns.append(3 * self.patches.submaps[side, None] + np.arange(3))
        return _Terms(weights * gaps, np.hstack(unknowns), np.hstack(slopes))

    def _poses(self, state: Parameters, shares: Weights) -> Pose:
        """The state as transforms, each with its share of the correction's rise and tilt."""
        tilt = Rotation.from_matrix(self.new_T_old[:3, :3]) * _about_z(-self._end[2:])
        rise = transform(self.new_T_old, self.eyes[-1])[2] - self.eyes[-1, 2]
        turns = Rotation.from_rotvec(shares[:, None] * tilt.as_rotvec()) * _about_z(state[:, 2])
        moves = np.tile(np.eye(4), (len(state), 1, 1))
        moves[:, :3, :3] = turns.as_matrix()
        shifts = np.column_stack([state[:, :2], shares * rise])
        moves[:, :3, 3] = self.eyes + shifts - turns.apply(self.eyes)
        return moves


def _step(state: Parameters, terms: list[_Terms]) -> Parameters:
    """One step of Gauss-Newton. A negative unknown belongs to something that does not move."""
    parts = []
    for _, unknowns, slopes in terms:
        starts = np.arange(len(slopes) + 1) * slopes.shape[1]
        entries = (slopes * (unknowns >= 0)).ravel(), unknowns.clip(0).ravel(), starts
        parts.append(sparse.csr_array(entries, (len(slopes), state.size)))
    jacobian = sparse.vstack(parts, format='csr')
    gradient = jacobian.T @ np.concatenate([term.residuals for term in terms])
    return np.asarray(state - spsolve((jacobian.T @ jacobian).tocsc(), gradient).reshape(-1, 3))


def _as_state(move: Pose, eyes: Points) -> Parameters:
    shifts, turn = transform(move, eyes) - eyes, np.arctan2(move[1, 0], move[0, 0])
    return np.column_stack([shifts[:, :2], np.full(len(eyes), turn)])


def _likeness(gaps: Lengths, scale: float) -> Weights:
    return np.asarray(1 / (1 + (gaps / scale) ** 2))


def _about_z(angles: Angles) -> Rotation:
    return Rotation.from_rotvec(np.outer(angles, (0, 0, 1)))


def _turned(vectors: Directions, angles: Angles) -> Directions:
    (x, y), cos, sin = vectors.T, np.cos(angles), np.sin(angles)
    return np.column_stack([cos * x - sin * y, sin * x + cos * y])
