"""What is being edited. It is in the server, so every tab shows the same and none can lose it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from scene_graph_ros.config import Config
from scene_graph_ros.editor.descriptions import goal_view
from scene_graph_ros.editor.scene import box_of
from scene_graph_ros.editor.sources import Source
from scene_graph_ros.errors import InputError
from scene_graph_ros.geometry.box import Box
from scene_graph_ros.graph.model import SceneGraph
from scene_graph_ros.planning.edits import Aim
from scene_graph_ros.planning.goal import Goal, Step
from scene_graph_ros.planning.history import Draft
from scene_graph_ros.planning.history_file import HistoryFile
from scene_graph_ros.planning.moves import Move
from scene_graph_ros.planning.tidying.tidier import tidy

EDIT = 0  # in the order of undoing, where a correction has its own number


class TidyStep(NamedTuple):
    """One step of tidying, and where it would leave its thing."""

    step: Step
    box: Box


class Session:
    """One thread calls its methods, each of which returns a line for the user.

    Edits change the goal, and corrections change the map. One undo takes back both, in order.
    """

    def __init__(self, source: Source, file: HistoryFile, config: Config) -> None:
        self.source, self._file, self._config = source, file, config
        self.goal = file.history.goal(source.graph)
        self._sent: Goal | None = None
        self._remaining: list[Move] = []
        self._suggestions, self._tidy_notes = dict[int, TidyStep](), tuple[str, ...]()
        self._done, self._undone = list[int](), list[int]()

    @property
    def draft(self) -> Draft:
        return self._file.history.draft

    def refresh(self) -> None:
        """Follow the map, and what the command line has done to the history."""
        self.source.refresh()
        if self._file.refresh():
            self._done, self._undone = [], []
        graph, old = self.source.graph, self.goal.before
        self.goal = self._file.history.goal(graph)
        if self._sent and graph is not old and graph.frame_id == self._sent.graph.frame_id:
            self._remaining = self._sent.remaining(graph)

    def view(self) -> dict[str, Any]:
        history = self._file.history
        return {
            'goal': goal_view(self.goal),
            'sent': self._sent and goal_view(self._sent, self._remaining),
            'suggestions': [
                {'id': str(i), 'text': step.text, 'reason': step.reason, 'box': box_of(box)}
                for i, (step, box) in self._suggestions.items()
            ],
            'tidyNotes': self._tidy_notes,
            'corrections': [
                {'number': one.number, 'text': one.text, 'state': one.state}
                for one in self.source.corrections
            ],
            'canUndo': bool(self._done) or history.can_undo,
            'canRedo': bool(self._undone) or history.can_redo,
        }

    def edit(self, edit: Mapping[str, Any] | str, reason: str = '') -> str:
        with self._file.changing() as history:
            earlier = len(history.draft.steps)
            goal = history.apply(self.source.graph, [edit], reason=reason)
        self._did(EDIT)
        return '; '.join(step.text for step in goal.steps[earlier:])

    def place(self, subject: int, holder: int, at: Aim | None = None) -> str:
        """Put a thing on, in or against another, as suits the two."""
        predicate = _holding(self.goal.graph, subject, holder)
        edit = {'op': 'relate', 'subject': subject, 'predicate': predicate, 'object': holder}
        return self.edit(edit | {'at': at})

    def cancel(self) -> str:
        with self._file.changing() as history:
            history.cancel()
        self._did(EDIT)
        return 'Cleared the goal'

    def correct(self, correction: Mapping[str, Any]) -> str:
        outcome = self.source.correct(correction)
        if correction.get('op') in ('undo', 'redo'):  # of one that was picked from the list
            self._done = [number for number in self._done if number != outcome.number]
            self._undone = [number for number in self._undone if number != outcome.number]
        else:
            self._did(outcome.number)
        return outcome.text

    def undo(self) -> str:
        return self._step('undo', self._done, self._undone)

    def redo(self) -> str:
        return self._step('redo', self._undone, self._done)

    def tidy(self) -> str:
        tidied = tidy(self.goal.graph, None, 0, self._config, self.source.tidy_room.recall())
        self._suggestions = {
            (i := step.edit['subject']): TidyStep(step, tidied.graph.node(i).solid)
            for step in tidied.steps
        }
        self._tidy_notes = tidied.notes
        count = len(self._suggestions)
        told = f'{count} suggestion{"s" * (count > 1)}'
        return told if count else '; '.join(['Nothing to tidy', *tidied.notes])

    def accept(self, subject: int) -> str:
        step, box = self._suggestion(subject)
        told = self.edit(step.edit | {'at': (*box.center, box.yaw)}, step.reason)
        del self._suggestions[subject]
        return told

    def reject(self, subject: int) -> str:
        self._suggestion(subject)
        del self._suggestions[subject]
        return ''

    def send(self) -> str:
        """The goal becomes the robot's, and later edits start from the room as it is."""
        if not self.goal.moves:
            raise InputError('the goal has no moves to send; make an edit first')
        self.source.send(self.goal)
        self._sent, self._remaining = self.goal, list(self.goal.moves)
        self.cancel()
        return 'Sent to the robot'

    def withdraw(self) -> str:
        """Stop the robot, or forget a goal that it has reached."""
        if stopped := bool(self._remaining):
            self.source.send(None)
        self._sent, self._remaining = None, []
        return 'Took the goal back from the robot' * stopped

    def _suggestion(self, subject: int) -> TidyStep:
        if subject not in self._suggestions:
            raise InputError('that suggestion has already been answered')
        return self._suggestions[subject]

    def _did(self, action: int) -> None:
        self._done.append(action)
        self._undone.clear()

    def _step(self, op: str, taken_from: list[int], added_to: list[int]) -> str:
        """Undo or redo the last action. With none recorded, try an edit from an earlier session."""
        action, told = taken_from[-1] if taken_from else EDIT, ''
        try:
            if action == EDIT:
                with self._file.changing() as history:
                    history.undo() if op == 'undo' else history.redo()
            else:
                told = self.source.correct({'op': op, 'number': action}).text
        finally:
            del taken_from[-1:]  # one that cannot be taken back must not block those before it
        added_to.append(action)
        return told and f'{op.capitalize()}ne: {told}'


def _holding(graph: SceneGraph, subject: int, holder: int) -> str:
    if (edge := graph.supports().get(subject)) and edge.object == holder:
        return edge.predicate
    base = graph.node(holder)
    if base.is_a('wall') or base.is_a('ceiling'):
        return 'hanging on'
    hollow = base.is_a('container') or base.is_a('sink')
    return f'{graph.node(subject).kind.posture} {"in" if hollow else "on"}'
