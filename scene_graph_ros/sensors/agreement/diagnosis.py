"""Which of the usual mistakes, if any, explains why views disagree."""

import numpy as np

from scene_graph_ros.geometry.arrays import Counts
from scene_graph_ros.sensors.agreement.causes import Cause
from scene_graph_ros.sensors.agreement.overlap import disagreement, overlapping

MEMORY = 0.95  # the weight that earlier evidence keeps at each key view
FEWEST_PAIRS, ENOUGH_PAIRS = 3, 16
SUSPECT = 0.12  # on six real recordings, no repair halves a disagreement above 0.05
CLOSE = 0.08  # a repair that leaves so little needs no other evidence
# The share of the disagreement that a repair may leave: at first; if many views then agree well;
# and once its mistake has been named.
GAIN, SURE_GAIN, LASTING_GAIN = 1 / 3, 0.45, 0.7
LEAP = 15  # times the sensor's range; no recording has such gaps between its views


class Diagnosis:
    """A mistake is named when undoing it makes the views agree. `advice` is empty until then."""

    def __init__(self, causes: list[Cause]) -> None:
        self.causes, self.pairs, self.advice = causes, 0, ''
        self._evidence = np.zeros((len(causes), 3))

    @property
    def disagreement(self) -> float:
        """The share of the recent overlap that disagrees, with the poses as they were given."""
        return float(disagreement(self._evidence[0]))

    @property
    def cleared(self) -> bool:
        """Whether every mistake is ruled out. This is final: none can start in mid-recording."""
        return len(self.causes) == 1

    def add(self, counts: Counts, step: float) -> None:
        """Take in one key view.

        `counts` has its `votes` under each cause. `step` is its distance from the last key view,
        divided by the sensor's typical range.
        """
        self.pairs += 1
        self._evidence = MEMORY * self._evidence + counts
        errors = disagreement(self._evidence)
        if self._explained(errors[0], errors.min(), step):
            doubted = errors + np.array([cause.doubt for cause in self.causes])
            self.advice = self.causes[np.where(errors < errors[0], doubted, np.inf).argmin()].advice
            return
        self.advice = ''
        no_better = (errors > 2 * errors[0] + 0.02) | (errors == errors[0])
        if 2 * self.pairs >= ENOUGH_PAIRS and no_better.all():
            self.causes, self._evidence = self.causes[:1], self._evidence[:1]

    def _explained(self, given: float, repaired: float, step: float) -> bool:
        if self.advice:
            return repaired < LASTING_GAIN * given
        gain = SURE_GAIN if self.pairs >= ENOUGH_PAIRS and repaired < SUSPECT else GAIN
        if self.pairs < FEWEST_PAIRS or given < SUSPECT or repaired > gain * given:
            return False
        # Views that are far apart overlap little, and in a corridor many wrong poses also fit.
        agreeing, conflicting, _ = self._evidence[0]
        contradicted = overlapping(self._evidence[0]) or conflicting > max(agreeing / 2, 50)
        return bool(contradicted or repaired < CLOSE or step > LEAP)
