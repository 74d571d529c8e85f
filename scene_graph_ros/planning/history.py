"""The edit history that the editor, the command line and the goal node share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible, InputError
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.limits import MAX_EDITS, check_limit
from scene_graph_ros.planning.edits import Edit
from scene_graph_ros.planning.goal import Goal, Step, imagine
from scene_graph_ros.planning.outcome import NodeIdentity, anchors_of, chained, on_graph, outcome_of

DEPTH = 100  # of undo


@dataclass(frozen=True)
class Draft:
    """A goal in a form that does not depend on one graph.

    `steps` are what the user asked for. `outcome` has one edit for each changed object, with its
    exact place. On the same graph those give the same goal, and on a newer graph the nearest one.
    """

    steps: tuple[Step, ...] = ()
    outcome: tuple[Edit, ...] = ()
    anchors: tuple[NodeIdentity, ...] = ()
    seed: int = 0


class History:
    """A sequence of goals, each made by editing the one before. Even `cancel` can be undone.

    Each method takes the current graph, since a map grows and is corrected between calls. A method
    that raises changes nothing.
    """

    def __init__(
        self, config: Config | None = None, drafts: Sequence[Draft] = (Draft(),), position: int = 0
    ) -> None:
        self._config, self.drafts, self.position = config or Config(), list(drafts), position
        self._solved: dict[int, Goal] = {}  # by position, and all for one graph

    @property
    def draft(self) -> Draft:
        return self.drafts[self.position]

    @property
    def can_undo(self) -> bool:
        return self.position > 0

    @property
    def can_redo(self) -> bool:
        return self.position < len(self.drafts) - 1

    def goal(self, graph: SceneGraph) -> Goal:
        """The present goal. Its `notes` name any edit that this graph no longer allows."""
        known = self._solved.get(self.position)
        if known is None or known.before is not graph:
            known = self._remember(self._solve(graph))
        return known

    def apply(
        self,
        graph: SceneGraph,
        edits: Iterable[Mapping[str, Any] | str],
        seed: int = 0,
        reason: str = '',
    ) -> Goal:
        """Make more edits. They may name what earlier ones added, and win where they disagree."""
        so_far = self.goal(graph)
        further = imagine(so_far.graph, edits, seed, self._config)
        further = replace(further, steps=tuple(s._replace(reason=reason) for s in further.steps))
        goal = chained(so_far, further, np.random.default_rng(seed))
        check_limit(len({move.id for move in goal.moves}), MAX_EDITS, 'changed things')
        return self.start(goal, seed)

    def start(self, goal: Goal, seed: int = 0) -> Goal:
        """Take a goal in place of the present one."""
        outcome = outcome_of(goal)
        self._push(Draft(goal.steps, outcome, anchors_of(outcome, goal.before), seed))
        return self._remember(goal)

    def cancel(self) -> None:
        """Give the goal up."""
        if self.draft == Draft():
            raise InputError('there is no goal to cancel')
        self._push(Draft())

    def undo(self) -> None:
        if not self.can_undo:
            raise InputError('there is nothing to undo')
        self.position -= 1

    def redo(self) -> None:
        if not self.can_redo:
            raise InputError('there is nothing to redo')
        self.position += 1

    def _push(self, draft: Draft) -> None:
        first = max(self.position + 1 - DEPTH, 0)
        self._solved = {
            i - first: g for i, g in self._solved.items() if first <= i <= self.position
        }
        self.drafts = [*self.drafts[first : self.position + 1], draft]
        self.position = len(self.drafts) - 1

    def _remember(self, goal: Goal) -> Goal:
        self._solved = {i: old for i, old in self._solved.items() if old.before is goal.before}
        self._solved[self.position] = goal
        return goal

    def _solve(self, graph: SceneGraph) -> Goal:
        draft, refused = self.draft, list[Edit]()
        while True:
            left = [edit for edit in draft.outcome if edit not in refused]
            edits = on_graph(left, draft.anchors, graph)
            goal, conflict = Goal(graph, (), graph), list[str]()
            try:
                if edits:
                    wanted = [edit.to_dict() for edit in edits.values()]
                    goal = imagine(graph, wanted, draft.seed, self._config)
            except Infeasible as error:
                conflict = error.edits
            if not conflict:
                lost = [edit.text for edit in draft.outcome if edit not in edits]
                notes = tuple(f'the room no longer allows: {text}' for text in lost)
                return replace(goal, steps=draft.steps, notes=notes)
            blamed = [old for old, new in edits.items() if new.text in conflict]
            refused += blamed[-1:] or list(edits)
