"""Agreement within each stretch of a few key views, to catch faults that come and go."""

import numpy as np

from scene_graph_ros.geometry.arrays import Counts
from scene_graph_ros.sensors.agreement.overlap import disagreement, overlapping

KEY_VIEWS = 8  # in a stretch
# The worst stretch of six real recordings disagrees by 0.47. Poses that are off by 3 cm and 1.5
# degrees in every frame give about 0.3; by 30 cm and 10 degrees, 0.75.
LOOSE, RUINOUS = 0.45, 0.65
RECENT = 8  # stretches


class Stretches:
    """`errors` holds the disagreement of each recent stretch, oldest first."""

    def __init__(self) -> None:
        self.errors: list[float] = []
        self._votes: list[Counts] = []
        self._scans = self._judged = self._ruined = 0  # scans: in the open one, and in the rest

    @property
    def mostly_ruined(self) -> bool:
        """Whether over half of the scans were in stretches that disagree too much to map."""
        return 2 * self._ruined > self._judged

    @property
    def failing(self) -> bool:
        return self.mostly_ruined or (len(self.errors) > 1 and min(self.errors[-2:]) > RUINOUS)

    @property
    def blurred(self) -> bool:
        """Whether to warn: the last stretch is unusable, or it and most others are imprecise."""
        loose = len(self.errors) > 2 and np.median(self.errors) > LOOSE
        return bool(self.errors[-1] > (LOOSE if loose else RUINOUS))

    def count_scan(self) -> None:
        self._scans += 1

    def add(self, counts: Counts) -> bool:
        """Take in a key view's votes, and say whether that ends a stretch."""
        self._votes.append(counts)
        return len(self._votes) == KEY_VIEWS and self.close()

    def close(self) -> bool:
        """End the current stretch, and return whether it had enough overlap to be judged."""
        if len(self._votes) < KEY_VIEWS // 2:
            return False
        counts, self._votes = np.sum(self._votes, axis=0), []
        if not overlapping(counts):
            return False
        self.errors = [*self.errors, float(disagreement(counts))][-RECENT:]
        self._judged += self._scans
        self._ruined += self._scans * (self.errors[-1] > RUINOUS)
        self._scans = 0
        return True
