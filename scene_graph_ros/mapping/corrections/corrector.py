"""A map's list of corrections: adding to it, undoing, and carrying it to another map."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from scene_graph_ros.errors import InputError
from scene_graph_ros.graph.model import Node, SceneGraph
from scene_graph_ros.graph.predicates import Pairs
from scene_graph_ros.limits import check_limit
from scene_graph_ros.mapping.corrections import anchors
from scene_graph_ros.mapping.corrections.anchors import Anchor
from scene_graph_ros.mapping.corrections.cutting import cut_off
from scene_graph_ros.mapping.corrections.model import MAX_CORRECTIONS, Correction, Outcome, Request
from scene_graph_ros.mapping.corrections.reshaping import Reshaper
from scene_graph_ros.mapping.corrections.stage import CorrectionStage
from scene_graph_ros.mapping.scene import Scene
from scene_graph_ros.validation import validated


class Corrector:
    """`graph` makes the map's graph, and calls `apply` on the way."""

    def __init__(self, scene: Scene, graph: Callable[[], SceneGraph]) -> None:
        self._scene, self._graph = scene, graph
        self.stage = CorrectionStage(scene)
        self.corrections: list[Correction] = []

    def apply(self, nodes: list[Node]) -> list[Node]:
        return self.stage.apply([one for one in self.corrections if not one.undone], nodes)

    def correct(self, given: Mapping[str, Any]) -> Outcome:
        if not isinstance(given, Mapping):
            raise InputError("a correction is a dict: {'op': 'delete', 'nodes': [7]}")
        request = validated(Request, dict(given))
        if request.op in ('undo', 'redo'):
            correction = self._switch(request.number, undo=request.op == 'undo')
            return self._outcome(correction, self._graph())
        check_limit(len(self.corrections) + 1, MAX_CORRECTIONS, 'corrections')
        graph = self._graph()
        nodes = [graph.node(node_id) for node_id in request.nodes]
        self.corrections.append(correction := self._anchored(request, nodes, graph))
        try:
            outcome = self._outcome(correction, self._graph())
            if outcome.state != 'applied':
                raise InputError(_refusal(request, nodes))
        except BaseException:
            self.corrections.pop()
            self._graph()
            raise
        return outcome

    def outcomes(self) -> list[Outcome]:
        graph = self._graph()
        return [self._outcome(correction, graph) for correction in self.corrections]

    def adopt(self, corrections: Iterable[Correction]) -> None:
        """Add the corrections of another map of the same place, whose node ids differ from ours."""
        for correction in corrections:
            if not any(_alike(correction, own) for own in self.corrections):
                held = [
                    replace(one, spare=self._new_id(), follows=0, move=0)
                    for one in correction.anchors
                ]
                self.corrections.append(replace(correction, number=self._number, anchors=held))

    @contextmanager
    def following(self) -> Iterator[None]:
        """Keep the anchors on their things while a correction of the poses moves the map."""
        with anchors.following([a for one in self.corrections for a in one.anchors], self._scene):
            yield
        self.stage.forget()

    def restore(self, corrections: list[Correction]) -> None:
        """Load this map's saved corrections, and reserve the ids that they use."""
        self.corrections = corrections
        held = [anchor.spare + 1 for one in self.corrections for anchor in one.anchors]
        self._scene.fragments.next_serial = max([self._scene.fragments.next_serial, *held])

    @property
    def _number(self) -> int:
        return self.corrections[-1].number + 1 if self.corrections else 1

    def _new_id(self) -> int:
        self._scene.fragments.next_serial += 1
        return self._scene.fragments.next_serial - 1

    def _anchored(self, request: Request, nodes: list[Node], graph: SceneGraph) -> Correction:
        names, label = [f'{node.label} {node.id}' for node in nodes], request.label
        text = f'{request.op} {", ".join(names)}'
        if request.op == 'support':
            if nodes[0].kind.structural:
                raise InputError(f'{names[0]} is part of the building, and takes no support')
            text = f'{names[0]} is {request.predicate or "on"} {names[1]}'
        elif request.op == 'split':
            part, reshaper = cut_off(whole := nodes[0], request), Reshaper(self._scene, [])
            nodes = [
                reshaper.part(whole, ~part, whole.id),
                reshaper.part(whole, part, self._new_id()),
            ]
            text = f'split {label or whole.label} {nodes[1].id} from {names[0]}'
        if request.op == 'merge':
            # Its pieces are not each other's surroundings.
            graph = graph.among({node.id for node in graph.nodes} - {*request.nodes})
        if label and request.op != 'split':
            text += f' {"to" if request.op == "rename" else "as"} {label!r}'
        held = [Anchor.of(node, graph.nodes, self._new_id()) for node in nodes]
        for anchor in held:
            tracked = self._scene.tracker.objects.get(anchor.id)
            anchor.move = tracked.moved[0] if tracked else 0
        if request.op == 'split':
            held[0].others, held[1].others = held[1].points, held[0].points
        return Correction(
            self._number, request.op, text, held, label, request.teach, request.predicate
        )

    def _switch(self, number: int, undo: bool) -> Correction:
        verb = 'undo' if undo else 'redo'
        offered = [one for one in self.corrections if bool(one.undone) != undo]
        if not offered:
            raise InputError(f'there is no correction to {verb}')
        if not (chosen := [one for one in offered if number in (0, one.number)]):
            numbers = ', '.join(str(one.number) for one in offered[-20:])
            raise InputError(f'there is no correction {number} to {verb}; there is {numbers}')
        correction = max(chosen, key=lambda one: (one.undone, one.number))
        correction.undone = 1 + max(one.undone for one in self.corrections) if undo else 0
        return correction

    def _outcome(self, correction: Correction, graph: SceneGraph) -> Outcome:
        said = correction.number, correction.op, correction.text
        if correction.undone:
            return Outcome(*said, (), 'undone')
        operation = self.stage.operation(correction)
        edge = operation.edge
        if edge in self.stage.supports and graph.supports().get(edge.subject) != edge:
            return Outcome(*said, (), 'unmatched')
        return Outcome(*said, tuple(operation.ids), 'applied' if operation.ids else 'unmatched')


def _alike(one: Correction, other: Correction) -> bool:
    return one.text == other.text and np.array_equal(one.anchors[0].points, other.anchors[0].points)


def _refusal(request: Request, nodes: list[Node]) -> str:
    first, last = (f'{node.label} {node.id}' for node in (nodes[0], nodes[-1]))
    if request.op != 'support':
        return f'cannot {request.op} {first}: too little of it has been seen'
    gap = Pairs(nodes[0].solid.row[None], nodes[1].solid.row[None]).gap[0]
    return (
        f'{first} cannot be {request.predicate or "on"} {last} as their boxes are, {gap:.2f} m '
        'apart; to move it there, use imagine'
    )
