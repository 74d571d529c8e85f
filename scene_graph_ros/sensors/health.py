"""What came in, what was dropped and why, and what the user should know."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field

from scene_graph_ros.errors import log

LOST_IN_TRANSPORT = 'Large best-effort images can be lost in transport: use its compressed topics'


@dataclass
class Health:
    """Message counts for each topic, and drop counts for each reason.

    `advice` holds the latest explanation of each reason, and `notes` holds warnings by subject.
    """

    received: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    advice: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    scans: int = 0
    quiet: bool = False  # whether notes are kept from the log

    def drop(self, reason: str, advice: str = '') -> None:
        self.dropped[reason] += 1
        if advice:
            self.advice[reason] = advice

    def note(self, subject: str, text: str) -> None:
        """Record a warning, and log it if its subject is new."""
        if subject not in self.notes and not self.quiet:
            log.warning(text)
        self.notes[subject] = text

    def main_problem(self) -> str:
        """The advice for the commonest reason for a drop; empty if there is none."""
        return next((self.advice[r] for r, _ in self.dropped.most_common() if r in self.advice), '')


def silence(topic: str, qos: str) -> str:
    """The advice for a topic that has a publisher but no messages."""
    advice = f'no messages on {topic}; check that the sensor is running'
    if qos == 'best effort':
        advice += f'. {LOST_IN_TRANSPORT}'
    return advice


class Watch:
    """Explains why a live stream has produced nothing lately."""

    QUIET = 3.0  # seconds

    def __init__(self) -> None:
        self._scans, self._dropped, self._since = 0, Counter[str](), time.monotonic()
        self._received, self._heard = 0, -math.inf

    def problem(self, health: Health, topic: str, qos: str, results: int) -> str:
        """Empty while the count of `results` is rising. Call it about once a second."""
        now, dropped = time.monotonic(), health.dropped.copy()
        if health.received[topic] != self._received:
            self._received, self._heard = health.received[topic], now
        if results != self._scans:
            self._scans, self._dropped, self._since = results, dropped, now
        if now - self._since < self.QUIET:
            return ''
        recent = Health(dropped=dropped - self._dropped, advice=health.advice).main_problem()
        if now - self._heard > self.QUIET - 0.5:
            return silence(topic, qos) + (f'; before that, {recent}' if recent else '')
        return recent or f'the messages on {topic} are waiting for TF, colour or CameraInfo'
