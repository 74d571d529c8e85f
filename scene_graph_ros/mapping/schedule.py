"""How a live mapper's time is shared between fusing frames, making graphs and regrouping."""

import math
from time import monotonic

BACKLOG = 0.08  # seconds of work on waiting frames; older ones are passed over
GRAPH_SHARE = 0.8  # of the time, the most that making graphs may take
REGROUP_SHARE = 0.45  # and that regrouping between graphs may
# A graph skips regrouping only if so many frames have queued up within so many seconds, and if
# neither frames nor graphs are further apart than PAUSE seconds.
QUEUED, LATELY, PAUSE = 3, 3.0, 0.3


class Schedule:
    """It is told of each step that has been done, and says when the next is due.

    `regroup_delay` is how many seconds the oldest scan of the last regrouping had waited for it.
    """

    def __init__(self, publish_rate: float) -> None:
        self._period, self._frame_seconds = 1 / publish_rate, BACKLOG / 4
        self._received_at, self._queued_at = monotonic(), -math.inf
        self._graph_at = self._regroup_at = 0.0
        self.regroup_delay, self._ungrouped_since = 0.0, math.inf

    @property
    def silence(self) -> float:
        """Seconds since the last frame."""
        return monotonic() - self._received_at

    @property
    def frames_at_once(self) -> int:
        return max(int(BACKLOG / self._frame_seconds), 1)

    @property
    def graph_due(self) -> bool:
        return monotonic() >= self._graph_at

    @property
    def regroup_due(self) -> bool:
        return monotonic() >= self._regroup_at

    @property
    def quick(self) -> bool:
        """Whether the next graph should skip regrouping."""
        return monotonic() - self._queued_at < LATELY and max(self.silence, self._period) < PAUSE

    def note_received(self, frames: int) -> None:
        if frames:
            self._received_at = monotonic()
        if frames >= QUEUED:
            self._queued_at = self._received_at

    def note_mapped(self, frames: int, start: float) -> None:
        if frames:
            self._frame_seconds += 0.1 * ((monotonic() - start) / frames - self._frame_seconds)

    def note_fused(self) -> None:
        self._ungrouped_since = min(self._ungrouped_since, monotonic())

    def note_graph(self, start: float) -> None:
        self._graph_at = start + max(self._period, (monotonic() - start) / GRAPH_SHARE)

    def note_regrouped(self, start: float | None = None) -> None:
        """`start` is given for a regrouping that was not part of making a graph."""
        if start is not None:
            self._regroup_at = start + (monotonic() - start) / REGROUP_SHARE
        if (delay := monotonic() - self._ungrouped_since) > 0:
            self.regroup_delay, self._ungrouped_since = delay, math.inf

    def hurry(self) -> None:
        """Make the next graph due now."""
        self._graph_at = 0.0
