"""The figures of a recording: what each means, and when a change of one is a regression."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scene_graph_ros.errors import InputError, unknown

TOLERANCE = 0.05


class Metric(NamedTuple):
    """`better` is 1 if higher is better, and -1 if lower is. A tolerance is scaled by `unit`."""

    meaning: str
    better: int = 1
    unit: float = 1.0
    timed: bool = False  # it varies with the machine's load, so it is compared only on request


METRICS = {
    'object precision': Metric('Of our objects, the share that match a true one and its label'),
    'object recall': Metric('Of the true objects, the share that one of ours matches'),
    'box iou': Metric('The mean 3D IoU of those matches'),
    'recall of any label': Metric('Object recall, whatever the label'),
    'edge precision': Metric('Of our edges between matched nodes, the share that are true'),
    'edge recall': Metric('Of the true edges between matched nodes, the share that we have'),
    'objects r@1': Metric("The share of true classes that SGPN ranks first (the thesis's R@k)"),
    'objects r@5': Metric('The same, in its first five'),
    'predicates r@3': Metric('The share of true predicates in its first three'),
    'triplets r@50': Metric('The share of true triplets in its first fifty'),
    'id stability': Metric('How often a true object has the id that it had at the last look'),
    'view psnr': Metric('dB of a later frame, predicted from the LDI of an earlier one', unit=10),
    'view gain': Metric('dB more than showing the earlier frame unwarped', unit=10),
    'halves agreement': Metric('Object F1 between the maps of the even and of the odd frames'),
    'halves labels': Metric('Of the objects that those maps share, the share with like labels'),
    'localized': Metric('1 if the last 40% gets a right pose in the first 60%, else 0'),
    'false pose': Metric('1 if it gets a wrong one', -1),
    'position error': Metric('Metres by which that pose is off', -1),
    'heading error': Metric('Degrees by which it is off', -1, 20),
    'unusable frames': Metric('The share of frames that could not be used at all', -1),
    'latency': Metric("Median ms from a frame's arrival to a graph that has it", -1, 100, True),
    'latency p95': Metric('The same, at the 95th percentile', -1, 100, True),
    'dropped frames': Metric('The share of frames that real time left no room for', -1, 1, True),
}

Figures = Mapping[str, Mapping[str, float]]  # by recording, then by metric


class Difference(NamedTuple):
    """One figure in two runs. `after` is None if the later run lacks it."""

    recording: str
    metric: str
    before: float
    after: float | None
    regressed: bool

    def __str__(self) -> str:
        now = 'is missing' if self.after is None else f'is {self.after:.3g}'
        return f'{self.recording}: {self.metric} {now}, and was {self.before:.3g}'


def tolerances(texts: Sequence[str]) -> dict[str, float]:
    """The loss allowed in each metric.

    A bare number such as `0.02` applies to every metric but the timings. `view psnr=0.5` applies to
    one metric, in its own unit.
    """
    general, own = TOLERANCE, {}
    for text in texts:
        name, _, number = text.rpartition('=')
        name = ' '.join(name.lower().replace('_', ' ').split())
        if name and name not in METRICS:
            raise InputError(unknown('metric', name, METRICS))
        try:
            if not 0 <= (value := float(number)) < 1e9:
                raise ValueError(number)
        except ValueError as error:
            raise InputError(f'--tolerance takes 0.05 or METRIC=0.05, not {text!r}') from error
        if name:
            own[name] = value
        else:
            general = value
    return {name: general * m.unit for name, m in METRICS.items() if not m.timed} | own


def differences(
    before: Figures, after: Figures, allowed: Mapping[str, float]
) -> Iterator[Difference]:
    """Compare every figure of the earlier run. A missing figure counts as a regression."""
    for recording, figures in before.items():
        for name in (name for name in METRICS if name in figures):
            old, new = figures[name], after.get(recording, {}).get(name)
            lost = float('inf') if new is None else (old - new) * METRICS[name].better
            held = name not in allowed or lost <= allowed[name] + 1e-9  # which NaN never is
            yield Difference(recording, name, old, new, not held)
