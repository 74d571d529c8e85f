"""`imagine`: from a graph and edits to a goal and the moves that reach it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from scene_graph_ros.config import Config
from scene_graph_ros.errors import Infeasible, InputError
from scene_graph_ros.graph.bearing import false_loads
from scene_graph_ros.graph.model import Edge, Node, SceneGraph
from scene_graph_ros.graph.predicates import SUPPORT
from scene_graph_ros.graph.relations import REACH
from scene_graph_ros.planning.edits import Edit, resolved
from scene_graph_ros.planning.moves import Move, plan
from scene_graph_ros.planning.nearby import related_near
from scene_graph_ros.planning.progress import Progress
from scene_graph_ros.planning.solver.newcomers import newcomers
from scene_graph_ros.planning.solver.problem import HOLDING, Problem
from scene_graph_ros.planning.solver.ranking import Judge, Preference, judge_of
from scene_graph_ros.planning.solver.search import solve
from scene_graph_ros.planning.solver.world import World


class Step(NamedTuple):
    """An edit as a file has it, in words, and why it was proposed."""

    edit: dict[str, Any]
    text: str
    reason: str = ''


@dataclass(frozen=True)
class Goal:
    """The room after the edits, the moves to make in order, and the room before."""

    graph: SceneGraph
    moves: tuple[Move, ...]
    before: SceneGraph
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()

    def support_of(self, move: Move) -> Node:
        """What a move puts its object on. For a while that may be a thing that the goal lacks."""
        return next(n for n in (*self.graph.nodes, *self.before.nodes) if n.id == move.support)

    def remaining(self, live: SceneGraph) -> list[Move]:
        """The moves whose results a newer graph of the room does not show yet."""
        self.graph.check_frame(live.frame_id, 'goal')
        progress = Progress(self.before, self.graph, live)
        done = {move.id: i for i, move in enumerate(self.moves) if progress.is_done(move)}
        return [move for i, move in enumerate(self.moves) if i > done.get(move.id, -1)]


def imagine(
    graph: SceneGraph,
    edits: Iterable[Mapping[str, Any] | str],
    seed: int = 0,
    config: Config | None = None,
    prefer: Preference | None = None,
) -> Goal:
    """A room in which every edit holds. Only their subjects move, with what stands on them.

    Raises `Infeasible`, and names the edits in conflict, rather than return a wrong scene.
    `prefer` adds log odds to each valid place, which it is given as rows of boxes.
    """
    before, wanted, config = World.of(graph), resolved(graph, edits), config or Config()
    added = {edit.subject for edit in wanted if edit.op == 'add'}
    for edit in wanted:
        for i in {edit.subject, edit.object} - added - before.nodes.keys() - {None}:
            raise InputError(f'{edit.text}: node {i} has no box, so there is nothing to place')
        if edit.subject in before.nodes and before.nodes[edit.subject].kind.structural:
            raise Infeasible(
                f'{edit.text}: floors, walls and ceilings stay as they are', [edit.text]
            )
        if edit.op in ('remove', 'replace') and edit.subject in before.nodes:
            for i in false_loads(graph, before.nodes[edit.subject]):
                before.holders.pop(i, None)

    fresh = newcomers(graph, wanted, config, np.random.default_rng(seed))

    def solved(some: list[Edit], judge: Judge | None = None) -> tuple[Problem, World | None]:
        problem, rng = Problem(before, some, fresh, graph), np.random.default_rng(seed)
        return problem, solve(problem, graph.view_yaw, judge, rng)

    problem, after = solved(wanted, judge_of(config, prefer))
    if after is None:
        for edit in reversed(wanted[:]):  # keep only those without which the rest can be done
            rest = [other for other in wanted if other is not edit]
            needed = edit.op == 'add' and any(edit.subject in (e.subject, e.object) for e in rest)
            wanted = rest if rest and not needed and solved(rest)[1] is None else wanted
        texts = [edit.text for edit in wanted]
        cause = 'no free place satisfies' if len(texts) == 1 else 'these cannot all hold'
        raise Infeasible(f'{cause}: {"; ".join(texts)}', texts)
    if (moves := plan(before, after, np.random.default_rng(seed))) is None:
        raise Infeasible('there is no room to set things down on the way', [e.text for e in wanted])
    return Goal(goal_graph(graph, problem, after), tuple(moves), graph, steps_of(wanted))


def steps_of(edits: Iterable[Edit]) -> tuple[Step, ...]:
    return tuple(Step(edit.to_dict(), edit.text.removeprefix('relate ')) for edit in edits)


def goal_graph(graph: SceneGraph, problem: Problem, after: World) -> SceneGraph:
    """Untouched pairs keep their edges. The others get what was asked, and what the boxes say."""
    before = problem.before
    changed = {i for i, node in after.nodes.items() if node is not before.nodes.get(i)}
    gone = before.nodes.keys() - after.nodes.keys()
    nodes = {n.id: after.nodes.get(n.id, n) for n in graph.nodes if n.id not in gone} | after.nodes
    goal, old = replace(graph, nodes=list(nodes.values()), edges=()), graph.supports()
    computed = related_near(goal, changed | problem.rests.keys(), REACH)
    implied, edges = computed.supports(), []
    for i in sorted(changed | problem.rests.keys()):
        holder = after.holders[i]
        known = [e.predicate for e in (old.get(i), implied.get(i)) if e and e.object == holder]
        asked = problem.rests.get(i, '').replace('inside', 'standing in')
        usual = (
            'hanging on'
            if nodes[holder].is_a('wall') or nodes[holder].is_a('ceiling')
            else 'standing on'
        )
        edges.append(Edge(i, asked or next(iter(known), usual), holder))
    held = {edge.subject for edge in edges}
    edges += [Edge(*demand[:3]) for demand in problem.demands if demand.wanted]
    edges += [
        e for e in computed.edges if changed & {e.subject, e.object} and e.predicate not in HOLDING
    ]
    edges += [
        edge
        for edge in graph.edges
        if not (changed | gone) & {edge.subject, edge.object}
        and not (edge.predicate in SUPPORT and edge.subject in held)
    ]
    banned = {demand[:3] for demand in problem.demands if not demand.wanted}
    edges = list({e[:3]: e for e in edges if e[:3] not in banned}.values())
    return replace(goal, edges=edges).located(changed)
