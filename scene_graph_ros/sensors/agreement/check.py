"""The check that overlapping views agree. If they do not, a map of them would be ruined."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from scene_graph_ros.geometry.arrays import Pose
from scene_graph_ros.geometry.poses import separation
from scene_graph_ros.sensors.agreement.causes import causes
from scene_graph_ros.sensors.agreement.diagnosis import ENOUGH_PAIRS, SUSPECT, Diagnosis
from scene_graph_ros.sensors.agreement.overlap import RangeImage, disagreement, votes
from scene_graph_ros.sensors.agreement.registration import RegistrationCheck
from scene_graph_ros.sensors.agreement.stretches import RECENT, RUINOUS, Stretches
from scene_graph_ros.sensors.frame import Cloud, Frame
from scene_graph_ros.sensors.health import Health
from scene_graph_ros.sensors.units import float32_damage

DISAGREE = 'views disagree'
# A scan is looked at after this much motion, in metres plus radians; or after less, and a pause.
LARGE_MOVE, SMALL_MOVE, PAUSE = 0.15, 0.02, 0.3
PARALLAX = 0.15  # radians that the scene must shift by, for another key view
NEW_VIEW = 0.5  # or else the disagreement with the last one, poses aside
LAGS = (1, 3)  # key views back; a wrong scale shows only over the longer baseline
REST = 10.0  # seconds without a look, once the views have agreed
_USUAL_FAULTS = (
    "check the odometry, the sensor's transform to its base, its intrinsics, and that TF and the "
    'sensor share a clock; if it is only the scene that moves, turn off input.check_views'
)


@dataclass(frozen=True, eq=False)
class _KeyView:
    image: RangeImage
    poses: Pose  # (causes, 4, 4) world_T_sensor; the first is as given


class ViewCheck:
    """Checks that overlapping views see the same surfaces.

    Each key view is compared with earlier ones, first with its given pose and then with each common
    mistake undone. Severe disagreement with no known cause is also a problem, and so is colour that
    is not registered to depth. A sensor that stands still gives no evidence.
    """

    def __init__(self, health: Health) -> None:
        self._health, self._registration, self._stretches = health, RegistrationCheck(), Stretches()
        self._diagnosis = Diagnosis([])
        self._keys: deque[_KeyView] = deque(maxlen=max(LAGS))
        self._looked_at, self._looked_from = 0.0, np.eye(4)
        self._resting, self._unexplained = False, ''

    @property
    def pairs(self) -> int:
        return self._diagnosis.pairs

    @property
    def agreement(self) -> float:
        """The share of the recent overlap that agrees."""
        return 1 - self._diagnosis.disagreement if self.pairs else 0.0

    @property
    def settled(self) -> bool:
        """Whether enough views have been compared to refuse a recording."""
        return self.pairs >= ENOUGH_PAIRS

    @property
    def problem(self) -> str:
        """Why scans should not be mapped now; empty if they should."""
        return self._named or (self._unexplained if self._stretches.failing else '')

    @property
    def _named(self) -> str:
        advice = self._diagnosis.advice
        return f'overlapping views disagree: {advice}' if advice else self._registration.problem

    def refusal(self, ended: bool) -> str:
        """Why the whole recording should be refused, or empty.

        Until the recording has `ended`, a refusal needs more evidence.
        """
        if self._named and (ended or self.settled):
            return self._named
        if ended and self._stretches.close():
            self._review_stretch()
        enough = ended or len(self._stretches.errors) >= RECENT
        return self._unexplained if enough and self._stretches.mostly_ruined else ''

    def add(self, scan: Frame | Cloud, link: Pose, mount: Pose, depth_scale: float) -> None:
        """Take in a scan. `link` is world_T_link and `mount` is link_T_sensor, as in `Cause`."""
        pose = link @ mount
        self._stretches.count_scan()
        if not self._worth_a_look(scan.stamp, pose):
            return
        self._looked_at, self._looked_from, self._resting = scan.stamp, pose, False
        image = RangeImage.of(scan)
        if len(image.sample) == 0 or (self._keys and not self._is_new(image, pose)):
            return
        if not self._diagnosis.causes:
            self._diagnosis = Diagnosis(causes(depth_scale, image.typical_range))
        poses = [cause.repair(link, mount) for cause in self._diagnosis.causes]
        earlier, view = list(self._keys), _KeyView(image, np.array(poses))
        self._keys.append(view)
        if earlier:
            self._compare(view, [earlier[-lag] for lag in LAGS if lag <= len(earlier)])
        if isinstance(scan, Frame) and scan.color is not None:
            self._registration.add(scan.color, scan.depth)

    def _worth_a_look(self, stamp: float, pose: Pose) -> bool:
        waited = abs(stamp - self._looked_at)
        if not self._keys:
            return not self._resting or waited > REST
        moved = sum(separation(self._looked_from, pose))
        return moved > (SMALL_MOVE if waited > PAUSE else LARGE_MOVE)

    def _is_new(self, image: RangeImage, pose: Pose) -> bool:
        """Whether the view differs enough from the last key view.

        The poses decide first. They may be in the wrong unit, so the readings are compared too.
        """
        last = self._keys[-1]
        distance, angle = separation(last.poses[0], pose)
        if angle + distance / image.typical_range > PARALLAX:
            return True
        return bool(disagreement(votes(last.image, image, np.eye(4))) > NEW_VIEW)

    def _compare(self, view: _KeyView, earlier: list[_KeyView]) -> None:
        counts = np.zeros((len(view.poses), 3))
        for key in earlier:
            key_T_view = np.linalg.solve(key.poses[: len(view.poses)], view.poses)
            counts += votes(key.image, view.image, key_T_view)
        step = separation(earlier[0].poses[0], view.poses[0])[0]
        self._diagnosis.add(counts, step / view.image.typical_range)
        if self._stretches.add(counts[0]):
            self._review_stretch()

    def _review_stretch(self) -> None:
        error = self._stretches.errors[-1]
        found = f'views disagree on {error:.0%} of their overlap'
        if error > RUINOUS:
            rounded = float32_damage(np.array([key.poses[0, :3, 3] for key in self._keys]))
            self._unexplained = f'{found}; {rounded or _USUAL_FAULTS}'
        if self.problem:
            return
        if self._stretches.blurred:
            where = f'near the stamp {self._looked_at:.1f}'
            self._health.note(DISAGREE, f'{found} {where}, which blurs the map')
        elif error < SUSPECT and self._diagnosis.cleared and self.settled:
            self._resting = True
            self._keys.clear()
