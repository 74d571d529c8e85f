"""What came in, what was dropped and why, and what the user should know."""

import logging
from collections import Counter
from dataclasses import dataclass, field

log = logging.getLogger('scene_graph_ros')


@dataclass
class Health:
    """Counts for each topic and each reason for a drop. `advice` has each reason's last message."""

    received: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    advice: dict[str, str] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    scans: int = 0

    def drop(self, reason: str, advice: str = '') -> None:
        self.dropped[reason] += 1
        if advice:
            self.advice[reason] = advice

    def note(self, subject: str, text: str) -> None:
        """Say something once."""
        if subject not in self.notes:
            log.warning(text)
        self.notes[subject] = text

    def main_problem(self) -> str:
        """The advice for the commonest reason for a drop; empty if there is none."""
        return next((self.advice[r] for r, _ in self.dropped.most_common() if r in self.advice), '')
