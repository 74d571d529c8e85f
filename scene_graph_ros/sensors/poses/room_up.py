"""Which way is up in a finished scan, which has no sensor poses to go by."""

import numpy as np

from scene_graph_ros.geometry.arrays import Directions, Lengths, Points, thin
from scene_graph_ros.geometry.grid import clusters, estimate_normals, one_per_cell
from scene_graph_ros.geometry.poses import UP
from scene_graph_ros.sensors.poses.upright import LEVEL_ENOUGH, PARALLEL, SAMPLE, plane_directions

MIN_FLOOR = 0.03  # of the surfaces
TABLE_HEIGHTS, SEAT_HEIGHT = (0.6, 1.15), 0.35  # lamps hang nearer than 0.6 m to their ceiling
CAMERA_CONE, CAMERA_RANGE = np.cos(np.radians(55)), 8.0


class RoomScan:
    """Finds up in a scan: it points away from the large outer plane that most things stand on."""

    def __init__(self, points: Points) -> None:
        self._expected, self._weight = _expected_up(thin(points, SAMPLE))
        self._points = points[one_per_cell(points - points[0], 0.04)] - points[0]
        self._normals = estimate_normals(self._points, 0.08)
        both = thin(np.vstack([self._normals, -self._normals]), 4 * SAMPLE)
        self._planes = [up for _, up in plane_directions(both[both.any(axis=1)])]

    def up(self) -> Directions:
        """The scan's up direction. It is the object UP itself if the scan is already level."""
        best = self._best_floor()
        # Walls alone were seen: they are upright, and the scan is lower than it is wide.
        walls = all(abs(up @ UP) < 0.3 for up in self._planes)
        if walls and self._expected is UP and self._span(UP) < self._span(best):
            return UP
        # A tripod sees more of the ceiling than of the floor, so tables must tell them apart.
        if best @ self._expected < 0.7 and self._share(-best, -np.inf, 0.12) > MIN_FLOOR / 3:
            tables, reversed_tables = (self._share(up, *TABLE_HEIGHTS) for up in (best, -best))
            if best @ self._expected < -0.7:
                best = best if tables > 2 * reversed_tables + 0.003 else -best
            elif reversed_tables > 2 * tables + 0.003:
                best = -best
        return UP if best @ UP > LEVEL_ENOUGH else best

    def furnished(self) -> float:
        """The share of its surfaces that are level, and as high as seats and tables are."""
        up = self.up()
        return self._share(up, SEAT_HEIGHT, min(TABLE_HEIGHTS[1], 0.6 * self._span(up)))

    def _heights(self, up: Directions) -> Lengths:
        return self._points @ up - np.quantile(thin(self._points, 20 * SAMPLE) @ up, 0.02)

    def _span(self, up: Directions) -> float:
        return float(np.quantile(thin(self._heights(up), 20 * SAMPLE), 0.99))

    def _share(self, up: Directions, low: float, high: float) -> float:
        """The share of points that are on level surfaces between two heights."""
        height, level = self._heights(up), abs(self._normals @ up) > PARALLEL
        return float((level & (height > low) & (height < high)).mean())

    def _best_floor(self) -> Directions:
        heights = [self._heights(up) for up in self._planes]
        contents = np.ones(len(self._points), bool)
        for height in heights:
            contents &= height > 0.1
        lump = clusters(self._points[contents], 0.06)
        best, best_score = UP, 0.0
        for up, height in zip(self._planes, heights, strict=True):
            base, top = self._share(up, -np.inf, 0.12), self._span(up)
            standing = np.isin(lump, lump[height[contents] < 0.25]).sum() / max(len(lump), 1)
            # Table tops and seats are in the lower half of a room, and rooms are not very tall.
            score = (base + 2 * self._share(up, 0.25, min(1.2, top / 2))) * (base > MIN_FLOOR)
            score *= min(1, 3.2 / max(top, 0.1)) ** 2 * (0.2 + standing) ** 2
            score *= self._weight if up @ self._expected > 0.5 else 1
            if score > best_score:
                best, best_score = up, score
        return best


def _expected_up(points: Points) -> tuple[Directions, float]:
    """The likeliest up, and how much likelier: z, unless this is one view in a camera's axes."""
    ranges = np.linalg.norm(points, axis=1)
    for forward in (1, -1):  # optical axes, then OpenGL's
        ahead = (forward * points[:, 2] > CAMERA_CONE * ranges).mean() > 0.99
        if ahead and np.median(ranges) < CAMERA_RANGE:
            return np.array([0.0, -forward, 0]), 3.0
    return UP, 1.6
